//! Writes the messages as Python types, which mypy holds the launcher to.

use std::{fs, path::Path};

use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::{Enough, Event, Folders, HttpRequest, VERSION, schemas};

const HEAD: &str = r#""""The messages between the runner and the launcher. Generated from crates/runtime/src/protocol: edit those."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing import NotRequired
"#;
const KEYWORDS: [&str; 2] = ["pass", "import"];

fn annotation(schema: &Value) -> String {
    let union = |members: Vec<String>| members.join(" | ");
    if let Some(name) = schema["$ref"].as_str() {
        return name.trim_start_matches("#/$defs/").to_owned();
    }
    if let Some(members) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return union(members.iter().map(annotation).collect());
    }
    if let Some(values) = schema.get("enum").cloned().or(schema.get("const").map(|only| json!([only]))) {
        return format!("Literal{values}");
    }
    let of_type = |kind: &Value| match kind.as_str() {
        Some("string") => "str".to_owned(),
        Some("integer") => "int".to_owned(),
        Some("number") => "float".to_owned(),
        Some("boolean") => "bool".to_owned(),
        Some("null") => "None".to_owned(),
        Some("array") => format!("list[{}]", annotation(&schema["items"])),
        Some("object") => format!("dict[str, {}]", annotation(&schema["additionalProperties"])),
        _ => "Any".to_owned(),
    };
    schema["type"]
        .as_array()
        .map_or_else(|| of_type(&schema["type"]), |kinds| union(kinds.iter().map(of_type).collect()))
}

fn fields(schema: &Value) -> Vec<(String, String)> {
    let field = |(name, own): (&String, &Value)| {
        let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        (name.clone(), if is_required { annotation(own) } else { format!("NotRequired[{}]", annotation(own)) })
    };
    schema["properties"].as_object().into_iter().flatten().map(field).collect()
}

fn typed_dict(name: &str, fields: &[(String, String)]) -> String {
    if fields.iter().any(|(key, _)| KEYWORDS.contains(&key.as_str())) {
        let fields = Vec::from_iter(fields.iter().map(|(key, kind)| format!("{key:?}: {kind:?}")));
        return format!("\n\n{name} = TypedDict({name:?}, {{{}}})\n", fields.join(", "));
    }
    let lines = String::from_iter(fields.iter().map(|(key, kind)| format!("    {key}: {kind}\n")));
    let lines = if fields.is_empty() { "    pass\n" } else { &lines };
    format!("\n\nclass {name}(TypedDict):\n{lines}")
}

fn definition(name: &str, schema: &Value) -> String {
    let alias = |target: String| format!("\n\n{name}: TypeAlias = {target:?}\n");
    match schema["oneOf"].as_array().filter(|variants| variants[0]["type"] == "object") {
        Some(variants) => {
            let names = Vec::from_iter((0..variants.len()).map(|at| format!("_{name}{at}")));
            let own =
                names.iter().zip(variants).map(|(own, it)| typed_dict(own, &[fields(schema), fields(it)].concat()));
            String::from_iter(own) + &alias(names.join(" | "))
        }
        None if schema["type"] == "object" => typed_dict(name, &fields(schema)),
        None => alias(annotation(schema)),
    }
}

fn module() -> String {
    let mut all = SchemaGenerator::default();
    let requests = schemas(&mut all).into_iter().map(|(name, request, answer)| {
        format!("    {name:?}: ({:?}, {:?}),\n", annotation(request.as_value()), annotation(answer.as_value()))
    });
    let requests = String::from_iter(requests);
    all.subschema_for::<(Event, Folders, Enough, HttpRequest)>();
    let types = String::from_iter(all.definitions().iter().map(|(name, schema)| definition(name, schema)));
    format!(
        "{HEAD}\nVERSION = {VERSION}\n# The types of each request and of its answer.\nREQUESTS = {{\n{requests}}}\n{types}"
    )
}

#[test]
fn the_launchers_bindings_are_current() {
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../python/launcher/press_launcher/messages.py");
    if std::env::var_os("UPDATE_BINDINGS").is_some() {
        fs::write(&committed, module()).unwrap();
    }
    let is_current = fs::read_to_string(&committed).unwrap() == module();
    assert!(is_current, "messages.py is stale. Run: UPDATE_BINDINGS=1 cargo test --workspace bindings");
}
