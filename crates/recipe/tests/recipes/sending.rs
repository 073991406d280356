//! What goes to a worker with a recipe, and what a batch may say to a cluster.

use press_recipe::{
    batch::{BatchFile, Overrides, expand},
    belongings::Belongings,
};
use serde_json::json;

use crate::{Folder, with};

/// A field of a protocol buffer that holds text or a message.
fn field(number: u8, content: &str) -> String {
    format!("{}{}{content}", char::from(number << 3 | 2), char::from(content.len() as u8))
}

#[test]
fn a_model_goes_with_its_weights_and_tokenizer_and_nothing_that_merely_lies_near() {
    let folder = Folder::new();
    let tensor = |file: &str| field(9, "raw") + &field(13, &(field(1, "location") + &field(2, file)));
    let constant = field(1, &field(5, &field(5, &tensor("constant"))));
    let graph = [field(5, &tensor("w/0.bin")), field(5, &tensor("../../secret")), constant].concat();
    folder.write("repo/onnx/model.onnx", &field(7, &graph));
    let wanted = ["data/a.csv", "pictures/cat/1.png", "repo/onnx/constant", "repo/onnx/w/0.bin", "repo/tokenizer.json"];
    let others = ["secret", "data/b.txt", "pictures/.env", "repo/onnx/other.onnx", "out/model.onnx", "cpu/notes"];
    wanted.iter().chain(&others).for_each(|name| _ = folder.write(name, ""));
    let recipe = with(json!({
        "input_model": { "type": "ONNXModel", "model_path": "./data/../repo/onnx/model.onnx" },
        "data_configs": [{ "name": "cpu", "data_files": "data/*.csv", "data_dir": "pictures" }],
        "output_dir": "out",
    }));
    let mut expected = Vec::from_iter(wanted.iter().chain(&["repo/onnx/model.onnx"]).map(|it| folder.root().join(it)));
    expected.sort();
    assert_eq!(Vec::from_iter(Belongings::of(&recipe, &folder.root()).unwrap().files), expected);
}

#[test]
fn a_file_cannot_choose_what_listens_or_runs_or_put_a_line_into_a_job_script() {
    let text = "b:\n  inputs: [m.onnx]\n  dask:\n    listen: 0.0.0.0\n    send_token: true\n    send: [absent]\n  \
                slurm:\n    program: /bin/sh\n    memory: 16\n  lsf: { queue: \"a\\nreboot\" }\n";
    let folder = Folder::new();
    let found =
        expand(&mut [BatchFile::parse(text, &folder.root().join("b.yaml"))], &[], Overrides::default()).unwrap();
    let problems = Vec::from_iter(found.problems[0].1.iter().map(|it| (it.line, &*it.code)));
    let (unknown, wrong) = ("unknown-key", "wrong-type");
    assert_eq!(problems, [(4, unknown), (5, unknown), (6, wrong), (8, unknown), (9, wrong), (10, wrong)]);
}

#[test]
fn a_mistake_names_the_entry_or_the_name_that_is_at_fault() {
    let folder = Folder::new();
    folder.write("n.txt", "");
    let said = |text: &str| {
        let file = BatchFile::parse(text, &folder.root().join("b.yaml"));
        let found = expand(&mut [file], &[], Overrides::default()).unwrap();
        String::from_iter(found.problems[0].1.iter().map(|it| it.message.clone()))
    };
    let sent = said("b:\n  inputs: [m.onnx]\n  dask: { send: ['*.txt', n.txt] }\n");
    assert!(sent.contains("\"*.txt\" is not a file") && !sent.contains("n.txt"), "{sent}");
    assert!(said("data:\n  inputs: [m.onnx]\n").contains("no batch can have that name"));
}
