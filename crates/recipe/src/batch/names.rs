//! From names, wildcards and aliases to batches.

use std::collections::{HashMap, HashSet};

use press_records::{Error, Result};

use super::file::{BatchFile, with_nearest};
use crate::{Finding, Pointer, pointer::Spot};

const MOST_NESTING: usize = 64;

/// A file's place among the others, and a name in it.
type Named = (usize, String);

#[derive(Default)]
struct Names {
    batches: Vec<Named>,
    /// Where each is defined, and its members with their places.
    aliases: HashMap<String, (usize, Vec<(String, Pointer)>)>,
    resolved: HashMap<String, Vec<usize>>,
    problems: Vec<(usize, Finding)>,
}

/// Each batch once, in the order in which it is first named. Every alias is checked, whether or not it is wanted.
pub fn resolve(files: &mut [BatchFile], wanted: &[String]) -> Result<Vec<Named>> {
    let (mut names, mut aliases, mut defined) = (Names::default(), Vec::new(), HashMap::new());
    for (at, file) in files.iter().enumerate() {
        let block = Spot::root(&file.root).get("aliases");
        if block.is_set() && !block.value.is_object() {
            names
                .problems
                .push((at, Finding::error("wrong-type", &block.at, "`aliases` maps names to lists of batches.")));
        }
        let own = file
            .batches()
            .map(|name| (name, None))
            .chain(block.fields().into_iter().map(|(name, spot)| (name, Some(spot))));
        for (name, members) in own {
            let place = members.as_ref().map_or_else(|| Pointer::to(&[name]), |spot| spot.at.clone());
            if let Some(first) = defined.insert(name, at) {
                let message = format!("`{name}` is already defined in {}.", files[first].path.display());
                names
                    .problems
                    .push((at, Finding::error("duplicate-name", &place, message).on_key().hint("Rename one of them.")));
            } else if let Some(spot) = members {
                let member = |it: Spot| (it.text().map_or_else(|| it.value.to_string(), str::to_owned), it.at);
                names.aliases.insert(name.to_owned(), (at, spot.one_or_many().into_iter().map(member).collect()));
                aliases.push(name.to_owned());
            } else {
                names.batches.push((at, name.to_owned()));
            }
        }
    }
    for alias in &aliases {
        names.alias(alias, &mut Vec::new());
    }

    let mut chosen = Ok(Vec::from_iter((0..names.batches.len()).filter(|_| wanted.is_empty())));
    for name in wanted {
        let by_alias =
            aliases.iter().filter(|alias| matches(name, alias)).flat_map(|alias| names.resolved[alias].clone());
        let found = Vec::from_iter(names.matching(name).chain(by_alias));
        if found.is_empty() {
            let Finding { message, hint, .. } = names.unknown(name, &Pointer::default());
            chosen = Err(Error::new("unknown-batch", message).hint(hint));
        } else if let Ok(all) = &mut chosen {
            all.extend(found);
        }
    }
    names.problems.into_iter().for_each(|(at, finding)| files[at].problems.add(finding));
    Ok(once_each(chosen?).into_iter().map(|at| names.batches[at].clone()).collect())
}

impl Names {
    fn matching(&self, pattern: &str) -> impl Iterator<Item = usize> {
        let glob = glob(pattern);
        (0..self.batches.len()).filter(move |&at| {
            self.batches[at].1 == pattern || glob.as_ref().is_some_and(|it| it.is_match(&self.batches[at].1))
        })
    }

    fn unknown(&self, name: &str, at: &Pointer) -> Finding {
        let known = self.batches.iter().map(|(_, name)| name).chain(self.aliases.keys()).map(String::as_str);
        with_nearest(Finding::error("unknown-batch", at, format!("No batch or alias matches `{name}`.")), name, known)
    }

    /// A wildcard in an alias matches only batches, so that `all: ["*"]` does not hold itself.
    fn alias(&mut self, name: &str, path: &mut Vec<String>) -> Vec<usize> {
        if let Some(known) = self.resolved.get(name) {
            return known.clone();
        }
        let (file, members) = self.aliases[name].clone();
        let (own, from) = (Pointer::to(&["aliases", name]), path.iter().position(|earlier| earlier == name));
        if from.is_some() || path.len() > MOST_NESTING {
            let message = match from {
                Some(from) => format!("These aliases form a cycle: {} → {name}.", path[from..].join(" → ")),
                None => format!("Aliases nest more than {MOST_NESTING} deep here, the limit."),
            };
            self.problems
                .push((file, Finding::error("alias-cycle", &own, message).on_key().hint("Take one out of another.")));
            return Vec::new();
        }
        path.push(name.to_owned());
        let mut found = Vec::new();
        for (member, at) in members {
            if self.aliases.contains_key(&member) {
                found.extend(self.alias(&member, path));
            } else if self.matching(&member).next().is_some() {
                found.extend(self.matching(&member));
            } else {
                self.problems.push((file, self.unknown(&member, &at)));
            }
        }
        path.pop();
        self.resolved.entry(name.to_owned()).or_insert(once_each(found)).clone()
    }
}

fn glob(pattern: &str) -> Option<globset::GlobMatcher> {
    Some(globset::Glob::new(pattern.contains(['*', '?', '[']).then_some(pattern)?).ok()?.compile_matcher())
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern == name || glob(pattern).is_some_and(|it| it.is_match(name))
}

fn once_each(mut places: Vec<usize>) -> Vec<usize> {
    let mut seen = HashSet::new();
    places.retain(|at| seen.insert(*at));
    places
}
