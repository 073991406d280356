//! What the pinned Olive accepts. `scripts/catalogue` generates the data, and `corrections` mends it.

mod corrections;

pub use corrections::catalogue;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use specta::Type;

#[derive(Debug, Serialize, Deserialize, Type)]
pub struct Catalogue {
    /// Olive's version.
    pub olive: String,
    pub recipe_keys: Vec<String>,
    /// These may stand at the top of a recipe too.
    pub engine: Vec<Parameter>,
    pub models: Vec<ModelKind>,
    pub metric_types: Vec<String>,
    pub data_containers: Vec<String>,
    pub surgeons: Vec<String>,
    pub passes: Vec<PassKind>,
}

/// A type of `input_model`.
#[derive(Debug, Serialize, Deserialize, Type)]
pub struct ModelKind {
    pub name: String,
    pub keys: Vec<String>,
    pub required: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, Type)]
pub struct PassKind {
    pub name: String,
    pub group: String,
    pub help: String,
    /// Model formats.
    pub takes: Vec<String>,
    pub gives: Vec<String>,
    /// The targets that its output suits. Empty for any.
    pub providers: Vec<String>,
    /// Whether it needs a CUDA GPU on the machine that runs it, whatever the target.
    #[serde(default)]
    pub needs_gpu: bool,
    pub parameters: Vec<Parameter>,
}

#[derive(Debug, Default, Serialize, Deserialize, Type)]
#[serde(default)]
pub struct Parameter {
    pub name: String,
    pub accepts: Vec<Shape>,
    pub required: bool,
    pub default: Value,
    /// The default depends on other parameters.
    pub default_varies: bool,
    /// In a search, a list of values means "try each".
    pub searchable: bool,
    /// The values that a search tries by default. Others may be valid.
    pub usual: Vec<Value>,
    pub is_path: bool,
    pub help: String,
}

#[derive(Debug, Serialize, Deserialize, Type)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Shape {
    Any,
    Boolean,
    Integer,
    Number,
    String,
    Object,
    /// The name of one of the recipe's `data_configs`.
    Data,
    List {
        items: Vec<Shape>,
    },
    Choice {
        choices: Vec<Value>,
        any_case: bool,
    },
}

impl Catalogue {
    pub fn pass(&self, name: &str) -> Option<&PassKind> {
        self.passes.iter().find(|pass| pass.name.eq_ignore_ascii_case(name))
    }

    pub fn nearest_pass(&self, written: &str) -> Option<&str> {
        crate::nearest(written, self.passes.iter().map(|pass| pass.name.as_str()))
    }

    /// The pass, or an error that suggests one.
    pub fn require_pass(&self, name: &str) -> press_records::Result<&PassKind> {
        self.pass(name).ok_or_else(|| {
            let hint = self.nearest_pass(name).map(|right| format!("Did you mean `{right}`?"));
            press_records::Error::new("unknown-pass", format!("Olive {} has no pass `{name}`.", self.olive))
                .hint(hint.unwrap_or_else(|| "`olive-press passes` lists them.".to_owned()))
        })
    }
}

impl PassKind {
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }
}

impl Parameter {
    pub fn admits(&self, value: &Value) -> bool {
        self.accepts.iter().any(|shape| shape.admits(value))
    }

    /// As in "a whole number or a list".
    pub fn describe(&self) -> String {
        self.accepts.iter().map(Shape::describe).collect::<Vec<_>>().join(" or ")
    }
}

impl Shape {
    /// As lenient as Pydantic, which takes "4" for a number and "yes" for true.
    fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Boolean => as_boolean(value).is_some(),
            Self::Integer => as_number(value).is_some_and(|number| number.fract() == 0.0),
            Self::Number => as_number(value).is_some(),
            Self::String => value.is_string(),
            Self::Object => value.is_object(),
            Self::Data => value.is_string() || value.is_object(),
            Self::List { items } => value
                .as_array()
                .is_some_and(|list| list.iter().all(|item| items.iter().any(|shape| shape.admits(item)))),
            Self::Choice { choices, any_case } => {
                choices.iter().any(|choice| match (choice.as_str(), value.as_str()) {
                    (Some(choice), Some(text)) => choice == text || (*any_case && choice.eq_ignore_ascii_case(text)),
                    (Some(_), None) => false,
                    (None, _) => choice.as_f64() == as_number(value),
                })
            }
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Any => "any value".to_owned(),
            Self::Boolean => "true or false".to_owned(),
            Self::Integer => "a whole number".to_owned(),
            Self::Number => "a number".to_owned(),
            Self::String => "text".to_owned(),
            Self::Object => "an object".to_owned(),
            Self::Data => "the name of a data config".to_owned(),
            Self::List { items } => match items.as_slice() {
                [Self::Any] | [] => "a list".to_owned(),
                _ => format!("a list (each {})", items.iter().map(Self::describe).collect::<Vec<_>>().join(" or ")),
            },
            Self::Choice { choices, .. } => {
                format!("one of {}", choices.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

pub(crate) fn as_boolean(value: &Value) -> Option<bool> {
    match value.as_str().map(str::to_lowercase).as_deref() {
        Some("true" | "t" | "yes" | "y" | "on" | "1") => Some(true),
        Some("false" | "f" | "no" | "n" | "off" | "0") => Some(false),
        Some(_) => None,
        None => as_number(value).filter(|number| [0.0, 1.0].contains(number)).map(|number| number == 1.0),
    }
}

pub(crate) fn as_number(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(boolean) => Some(f64::from(*boolean)),
        Value::String(text) => text.trim().replace('_', "").parse().ok(),
        _ => value.as_f64(),
    }
}
