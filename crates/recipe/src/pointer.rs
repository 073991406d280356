use serde::{Deserialize, Serialize};
use serde_json::Value;
use specta::Type;

/// The keys and list positions that lead to a value.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Pointer(pub Vec<String>);

impl Pointer {
    #[must_use]
    pub fn join(&self, step: impl ToString) -> Self {
        Self(self.0.iter().cloned().chain([step.to_string()]).collect())
    }

    pub fn to(steps: &[&str]) -> Self {
        Self(steps.iter().map(ToString::to_string).collect())
    }

    /// As in `passes.quantize.per_channel`.
    pub fn dotted(path: &str) -> Self {
        Self(path.split('.').map(str::to_owned).collect())
    }

    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    /// The nearest step that is not a position in a list.
    pub fn key(&self) -> &str {
        self.0.iter().rfind(|step| step.parse::<usize>().is_err()).map_or("", String::as_str)
    }

    pub fn find_mut<'a>(&self, root: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(root, |value, step| match value {
            Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
            _ => value.get_mut(step),
        })
    }
}

/// A value with its pointer. What is absent is null, with the pointer that it would have.
#[derive(Debug, Clone)]
pub(crate) struct Spot<'a> {
    pub value: &'a Value,
    pub at: Pointer,
}

impl<'a> Spot<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, at: Pointer::default() }
    }

    pub fn get(&self, key: &str) -> Self {
        Self { value: &self.value[key], at: self.at.join(key) }
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value.as_str()
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    /// A setting that may stand flat or under `nest`, which wins.
    pub fn nested(&self, nest: &str, key: &str) -> Self {
        let is_nested =
            self.value[nest].get(key).is_some() || (self.value[nest].is_object() && self.value.get(key).is_none());
        if is_nested { self.get(nest).get(key) } else { self.get(key) }
    }

    pub fn setting(&self, key: &str) -> Self {
        self.nested("config", key)
    }

    pub fn fields(&self) -> Vec<(&'a str, Self)> {
        let fields = self.value.as_object().into_iter().flatten();
        fields.map(|(key, value)| (key.as_str(), Self { value, at: self.at.join(key) })).collect()
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| Self { value, at: self.at.join(index) }).collect()
    }

    /// The items of a list, or else the value itself.
    pub fn one_or_many(&self) -> Vec<Self> {
        if self.value.is_array() { self.items() } else { vec![self.clone()] }
    }

    /// Every value below this one that is wanted, in the order written. `wanted` gets its nearest key and its object.
    pub fn search(&self, wanted: impl Fn(&str, &Value, &Value) -> bool) -> Vec<Self> {
        fn visit<'a>(
            (key, value, owner): (&str, &'a Value, &Value),
            at: &mut Pointer,
            found: &mut Vec<Spot<'a>>,
            wanted: &impl Fn(&str, &Value, &Value) -> bool,
        ) {
            if wanted(key, value, owner) {
                found.push(Spot { value, at: at.clone() });
            }
            let fields =
                value.as_object().into_iter().flatten().map(|(key, field)| (key.clone(), (&**key, field, value)));
            let items = value.as_array().into_iter().flatten().enumerate();
            for (step, inner) in fields.chain(items.map(|(index, item)| (index.to_string(), (key, item, owner)))) {
                at.0.push(step);
                visit(inner, at, found, wanted);
                at.0.pop();
            }
        }
        let mut found = Vec::new();
        visit(("", self.value, &Value::Null), &mut self.at.clone(), &mut found, &wanted);
        found
    }
}
