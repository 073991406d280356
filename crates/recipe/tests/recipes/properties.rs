use press_recipe::{
    check_text,
    document::{Document, Syntax},
    edit, outline,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;

use crate::{Folder, with};

const WORDS: &str = "type|config|target|host|systems|engine|accelerators|execution_providers|device|pass_flows|passes|\
    input_model|model_path|data_configs|evaluator|metrics|name|q|0|hf_config|search_strategy|OnnxConversion|cuda";

fn json_of(key: &'static str, leaf: impl Strategy<Value = Value> + 'static) -> impl Strategy<Value = Value> {
    let object = move |inner| prop::collection::vec((key, inner), 0..4).prop_map(Value::from_iter);
    let value = leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
    });
    object(value.boxed())
}

fn recipe_like() -> impl Strategy<Value = Value> {
    json_of(WORDS, prop_oneof![Just(Value::Null), any::<i8>().prop_map(Value::from), WORDS.prop_map(Value::from)])
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = "[ -~é😀\n\t]{0,8}|yes|no|null|1e3|010|1_0|~".prop_map(Value::from);
    let numbers = prop_oneof![any::<i64>().prop_map(Value::from), any::<f64>().prop_map(Value::from)];
    json_of("[a-z0-9 é:#]{0,5}", prop_oneof![Just(Value::Null), any::<bool>().prop_map(Value::from), numbers, text])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_in_its_order(value in any_json()) {
        let yaml = serde_saphyr::to_string(&value).unwrap();
        for (text, syntax) in [(format!("{value:#}"), Syntax::Json), (value.to_string(), Syntax::Json), (yaml, Syntax::Yaml)] {
            prop_assert_eq!(Document::parse(&text, syntax).unwrap().value.to_string(), value.to_string(), "{}", text);
        }
    }

    #[test]
    fn an_upgraded_recipe_reads_back_the_same_and_its_fixes_apply(extra in recipe_like()) {
        let folder = Folder::new();
        let first = folder.check(&with(extra));
        let mut value = first.recipe.unwrap().value;
        prop_assert_eq!(folder.check(&value).recipe.unwrap().value.to_string(), value.to_string());
        prop_assert_eq!(outline(&value).passes.len(), first.report.passes.len());
        for change in first.report.problems.iter().flat_map(|problem| &problem.fix).flat_map(|fix| &fix.edits) {
            prop_assert!(edit(&mut value, change, &folder.root()).err().is_none_or(|error| error.code == "duplicate-key"));
        }
    }

    #[test]
    fn damaged_text_gives_problems_within_it(
        extra in recipe_like(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), "[\"\\\\{}\\[\\]:,&*!|>#<é\n '-]{0,3}"), 1..4),
    ) {
        let recipe = with(extra);
        for (text, syntax) in [(format!("{recipe:#}"), Syntax::Json), (serde_saphyr::to_string(&recipe).unwrap(), Syntax::Yaml)] {
            let mut parts: Vec<String> = text.chars().map(String::from).collect();
            damage.iter().for_each(|(place, new)| place.get_mut(&mut parts).clone_from(new));
            let text = parts.concat();
            for problem in check_text(&text, syntax, "r".as_ref(), None).report.problems {
                let line = text.split('\n').nth(problem.line - 1);
                prop_assert!(line.is_some_and(|line| problem.column <= line.chars().count() + 1), "{:?} {}", problem, text);
            }
        }
    }
}
