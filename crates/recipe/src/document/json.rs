use jsonc_parser::{
    CollectOptions, ParseOptions, ast,
    common::Ranged,
    errors::{ParseError, ParseErrorKind},
};
use serde_json::Value;

use super::node::{Fault, Node, Reading};

pub(super) fn read(text: &str, reading: &mut Reading) -> Result<Option<Node>, Fault> {
    // A missing comma may be a lost line, and an unknown escape a regular expression that would lose its backslash.
    let options =
        ParseOptions { allow_missing_commas: false, allow_extended_string_escapes: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options);
    parsed.map_err(|fault| explain(&fault, text))?.value.map(|value| node(value, 1, reading)).transpose()
}

fn node(value: ast::Value, depth: usize, reading: &mut Reading) -> Result<Node, Fault> {
    let range = value.start()..value.end();
    reading.count(1, depth, range.start)?;
    Ok(match value {
        ast::Value::NullKeyword(_) => Node::new(Value::Null, range),
        ast::Value::BooleanLit(boolean) => Node::new(boolean.value.into(), range),
        ast::Value::StringLit(string) => Node::new(string.value.into(), range),
        ast::Value::NumberLit(written) => {
            let number = super::yaml::number(written.value);
            Node::new(number.ok_or_else(|| Fault::not_finite(range.start, written.value))?, range)
        }
        ast::Value::Array(array) => {
            let items = array.elements.into_iter().map(|item| node(item, depth + 1, reading));
            Node::list(items.collect::<Result<_, _>>()?, range)
        }
        ast::Value::Object(object) => {
            let mut fields = Vec::new();
            for ast::ObjectProp { name, value, .. } in object.properties {
                let field = node(value, depth + 1, reading)?.keyed(name.start()..name.end());
                fields.push((name.into_string(), field));
            }
            reading.note_duplicates(&fields);
            Node::object(fields, range)
        }
    })
}

fn explain(fault: &ParseError, text: &str) -> Fault {
    let at = fault.range().start;
    if matches!(fault.kind(), ParseErrorKind::NestingDepthExceeded) {
        return Fault::too_deep(at);
    }
    let line = text.lines().nth(fault.line_display().saturating_sub(1)).unwrap_or_default();
    let word = text.get(at..).unwrap_or_default();
    let hint = if line.contains(['“', '”']) {
        "Use straight quotation marks."
    } else if ["True", "False", "None"].iter().any(|python| word.starts_with(python)) {
        "JSON spells them true, false and null."
    } else if line.contains('\\') {
        "In JSON a backslash is written twice; a forward slash works on Windows too."
    } else {
        "Look for a missing comma, bracket or quotation mark there or just before."
    };
    Fault::syntax(at, format!("This is not valid JSON: {}.", fault.kind()), hint)
}
