//! What differs between the models' recipes, packages and measurements, and nothing that does not.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::Value;
use specta::Type;

use super::evidence::{Member, conditions};

/// A job's own folders replace these.
const IGNORED: [&str; 3] = ["output_dir", "cache_dir", "clean_cache"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct Difference {
    /// `recipe`, `package` or `measurement`.
    pub group: &'static str,
    pub name: String,
    /// One for each row; absent where it has no such thing.
    pub values: Vec<Option<String>>,
}

type Facts = Vec<(String, String)>;

pub fn among(members: &[Member]) -> Vec<Difference> {
    type Reader = fn(&Member) -> Facts;
    let groups: [(&str, Reader); 3] = [
        ("recipe", |member| recipe(&member.entry.recipe)),
        ("package", |member| member.entry.packages.clone().into_iter().collect()),
        ("measurement", measurement),
    ];
    let mut found = Vec::new();
    for (group, facts_of) in groups {
        let facts = Vec::from_iter(members.iter().map(facts_of));
        let by_name =
            Vec::from_iter(facts.iter().map(|own| BTreeMap::from_iter(own.iter().map(|(name, value)| (name, value)))));
        let mut seen = HashSet::new();
        for (name, _) in facts.iter().flatten().filter(|(name, _)| seen.insert(name)) {
            // A model with no recipe at all does not differ in each of its keys.
            let distinct: HashSet<_> = by_name.iter().filter(|own| !own.is_empty()).map(|own| own.get(name)).collect();
            if distinct.len() > 1 {
                let values = by_name.iter().map(|own| own.get(name).map(|value| (*value).clone())).collect();
                found.push(Difference { group, name: name.clone(), values });
            }
        }
    }
    found
}

fn measurement(member: &Member) -> Facts {
    let Some(taken) = &member.session.conditions else { return Vec::new() };
    let all = conditions(taken).into_iter().chain([("system", taken.machine.os.clone())]);
    all.map(|(name, value)| (name.to_owned(), value)).collect()
}

fn recipe(recipe: &Value) -> Facts {
    let order =
        recipe["passes"].as_object().map(|passes| Vec::from_iter(passes.keys().map(String::as_str)).join(" → "));
    let mut facts = Vec::from_iter(order.map(|order| ("passes".to_owned(), order)));
    for (key, value) in recipe.as_object().into_iter().flatten().filter(|(key, _)| !IGNORED.contains(&key.as_str())) {
        flatten(key.clone(), value, &mut facts);
    }
    facts
}

fn flatten(path: String, value: &Value, facts: &mut Facts) {
    match value {
        Value::Object(inner) => inner.iter().for_each(|(key, value)| flatten(format!("{path}.{key}"), value, facts)),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().enumerate().for_each(|(at, item)| flatten(format!("{path}.{at}"), item, facts));
        }
        Value::String(text) => facts.push((path, text.clone())),
        other => facts.push((path, other.to_string())),
    }
}
