//! What a release gave that today's program does not. Whatever today's program adds is allowed.

use serde_json::{Value, json};

/// Statistics are worked out again from samples, and the last digits of a logarithm depend on the system's library.
const ROUNDING: f64 = 1e-9;

pub fn of_values(released: &Value, today: &Value) -> Vec<String> {
    values_at("", released, Some(today))
}

fn values_at(path: &str, released: &Value, today: Option<&Value>) -> Vec<String> {
    let Some(today) = today else { return vec![format!("{path} has gone")] };
    let is_kept = match (released, today) {
        (Value::Object(fields), Value::Object(now)) => {
            return fields.iter().flat_map(|(key, it)| values_at(&format!("{path}/{key}"), it, now.get(key))).collect();
        }
        (Value::Array(items), Value::Array(now)) if items.len() == now.len() => {
            let items = items.iter().enumerate();
            return items.flat_map(|(at, it)| values_at(&format!("{path}/{at}"), it, now.get(at))).collect();
        }
        (Value::String(_), Value::Array(timings)) if path.ends_with("/latency_ns") => *released == abridged(timings),
        (_, Value::Number(_)) if path == "/made_at" => true,
        (Value::Number(was), Value::Number(now)) if was.is_f64() => {
            let (was, now) = (was.as_f64().unwrap(), now.as_f64().unwrap());
            (was - now).abs() <= ROUNDING * was.abs().max(1.0)
        }
        _ => released == today,
    };
    if is_kept {
        vec![]
    } else {
        vec![format!("{path} was {:.300}, and is {:.300}", released.to_string(), today.to_string())]
    }
}

/// As the fixture's maker writes them.
fn abridged(timings: &[Value]) -> Value {
    let sum: u64 = timings.iter().zip(1..).map(|(it, place)| it.as_u64().unwrap() * place).sum();
    json!(format!("{} with the weighted sum {sum}", timings.len()))
}

/// `released` gives the type at each path, in which `*` is any item. Null is no change, since it means "none here".
pub fn of_fields(released: &Value, today: &Value) -> Vec<String> {
    let loss = |(path, was): (&String, &Value)| {
        let found = path.split('/').skip(1).fold(vec![today], |owners, key| match key {
            "*" => owners.into_iter().filter_map(Value::as_array).flatten().collect(),
            _ => owners.into_iter().filter_map(|owner| owner.get(key)).collect(),
        });
        let is_kept = found.iter().any(|it| was == "null" || it.is_null() || was == kind(it));
        (!is_kept).then(|| format!("{path} has gone, or is no longer of the type {was}"))
    };
    released.as_object().unwrap().iter().filter_map(loss).collect()
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The words of each released line must be on one of today's, in their order, so a table may gain rows and columns.
pub fn of_lines<'a>(released: impl Iterator<Item = &'a str>, today: &str) -> Vec<String> {
    let is_kept = |line: &str| {
        today.lines().any(|now| {
            let mut words = now.split_whitespace();
            line.split_whitespace().all(|word| words.any(|it| it == word))
        })
    };
    released.filter(|line| !is_kept(line)).map(|line| format!("this line has gone: {line:.300}")).collect()
}
