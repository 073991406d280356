use std::{fs, path::Path};

use press_recipe::{Kind, Requirements, check, code_of, find};
use serde_json::json;

use crate::{Folder, with};

#[test]
fn recipes_are_picked_out_and_the_rest_is_passed_over() {
    let folder = Folder::new();
    let recipe = with(json!({})).to_string();
    let evaluation = with(json!({ "passes": {}, "evaluator": { "metrics": [] } })).to_string();
    for name in ["b/r.JSON", ".git/r.json", "venv/r.json", "cache/w/olive_config.json", "r.json.config"] {
        folder.write(name, &recipe);
    }
    for name in ["venv/pyvenv.cfg", "cache/w/runs/x", "cache/w/evaluations/x", "empty/x.json"] {
        folder.write(name, "");
    }
    folder.write("a/eval.yml", &evaluation);
    folder.write("broken.json", &recipe[..40]);
    folder.write("notes.yaml", "about: the input_model key\n");
    fs::File::create(folder.root().join("tokenizer.json")).unwrap().set_len(5_000_000).unwrap();
    #[cfg(unix)]
    for (target, link) in [(".", "b/loop"), ("/", "everything"), ("b", "again")] {
        std::os::unix::fs::symlink(target, folder.root().join(link)).unwrap();
    }

    let roots = [folder.root()];
    assert_eq!(find(&roots).unwrap(), ["a/eval.yml", "b/r.JSON", "broken.json"].map(|name| folder.root().join(name)));
    let found: Vec<_> = check(&roots).unwrap().iter().map(|it| (it.report.kind, it.report.has_errors())).collect();
    assert_eq!(found, [(Kind::Evaluation, false), (Kind::Recipe, false), (Kind::Recipe, true)]);
    assert_eq!(find(&[folder.root().join("empty")]).unwrap_err().code, "no-recipes");
    assert_eq!(find(&["absent.json".into()]).unwrap(), [Path::new("absent.json")]);
}

#[test]
fn the_public_recipes_are_read_as_their_table_says() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    let Ok(table) = fs::read_to_string(data.join("olive-recipes.tsv")) else {
        return eprintln!("SKIPPED: {} is absent", data.display());
    };
    let root = data.join("olive-recipes");
    let all = check(std::slice::from_ref(&root)).unwrap();
    let recipes: Vec<_> = all.iter().filter(|checked| checked.report.kind == Kind::Recipe).collect();
    assert_eq!(recipes.len(), table.lines().count() - 1);
    for row in table.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let checked = recipes.iter().find(|it| Path::new(&it.report.path) == root.join(cells[0])).expect(row);
        let has = |code: &str| checked.report.problems.iter().any(|problem| problem.code == code);
        assert_eq!(checked.report.passes.join(","), cells[1]);
        assert_eq!((has("unknown-pass"), has("placeholder")), (!cells[2].is_empty(), !cells[4].is_empty()), "{row}");

        let recipe = checked.recipe.as_ref().unwrap();
        assert!(cells[3].is_empty() || recipe.provider == cells[3], "{row}");
        let requirements = Requirements::find(&recipe.source, &recipe.working_folder);
        let requirements = requirements.and_then(|file| Requirements::read(&file).ok());
        let code = code_of(&recipe.value, &recipe.working_folder, requirements.as_ref(), None).expect(row);
        assert_eq!(has("runs-code"), code.is_some(), "{row}");
    }
}
