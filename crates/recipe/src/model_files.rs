//! What a Hugging Face model's own files say of how it is to be loaded and exported.

use std::path::Path;

use serde_json::{Value, json};

use crate::{Edit, edit::put, pointer::Spot};

/// The ending of an architecture's name, and the task that loads it.
const TASKS: [(&str, &str); 9] = [
    ("ForSequenceClassification", "text-classification"),
    ("ForTokenClassification", "token-classification"),
    ("ForQuestionAnswering", "question-answering"),
    ("ForMaskedLM", "fill-mask"),
    ("ForImageClassification", "image-classification"),
    ("ForObjectDetection", "object-detection"),
    ("ForCausalLM", "text-generation-with-past"),
    ("LMHeadModel", "text-generation-with-past"),
    ("Model", "feature-extraction"),
];
/// How the name of an encoder with a decoder ends.
const GENERATORS: [&str; 3] = ["ForConditionalGeneration", "MTModel", "WithLMHeadModel"];

/// Whether a Transformers model can be loaded for it, with a cache or without.
pub fn is_transformers_task(name: &str) -> bool {
    TASKS.iter().any(|(_, task)| task.starts_with(name))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelSettings {
    pub task: &'static str,
    /// Of a classifier's pictures. With none, Olive would export it at 64×64, and for one picture at a time.
    picture_shape: Option<[u64; 4]>,
    is_timm: bool,
    /// In place of those of a timm config. Transformers fails where they hold the number of classes, as timm saves them.
    model_args: Option<Value>,
}

impl ModelSettings {
    /// `file` reads one of the model's JSON files by its name. Nothing, if they name no task that we know.
    pub fn of(file: impl Fn(&str) -> Option<Value>) -> Option<Self> {
        let config = file("config.json")?;
        let task = task_of(&config, &file)?;
        let picture_shape = (task == "image-classification").then(|| picture_shape(&config, &file)).flatten();
        let mut model_args = config["model_args"].as_object().cloned().filter(|_| is_timm(&config)).unwrap_or_default();
        let model_args = model_args.shift_remove("num_classes").map(|_| model_args.into());
        Some(Self { task, picture_shape, is_timm: is_timm(&config), model_args })
    }

    pub(crate) fn in_folder(folder: &Path) -> Option<Self> {
        Self::of(|name| serde_json::from_str(&press_text::read(&folder.join(name), "a config", 4).ok()?).ok())
    }

    /// An `io_config` that the recipe has already is kept.
    pub fn edits(&self, recipe: &Value) -> Vec<Edit> {
        let model = Spot::root(recipe).get("input_model");
        let io_config = self.picture_shape.filter(|_| !model.setting("io_config").is_set()).map(|shape| {
            json!({
                "input_names": ["pixel_values"], "input_shapes": [shape], "output_names": ["logits"],
                "dynamic_axes": { "pixel_values": { "0": "batch_size" }, "logits": { "0": "batch_size" } },
            })
        });
        let all = [
            (model.setting("task"), Some(self.task.into())),
            (model.setting("io_config"), io_config),
            // So that the recipe alone says which packages it needs.
            (model.setting("model_attributes").get("library_name"), self.is_timm.then(|| "timm".into())),
            (model.setting("load_kwargs").get("model_args"), self.model_args.clone()),
        ];
        all.into_iter().filter_map(|(spot, value)| Some(Edit::Set { at: spot.at, value: value? })).collect()
    }

    pub(crate) fn write(&self, recipe: &mut Value) {
        for edit in self.edits(recipe) {
            if let Edit::Set { at, value } = edit {
                put(recipe, &at, value);
            }
        }
    }
}

fn is_timm(config: &Value) -> bool {
    config["pretrained_cfg"].is_object()
}

fn task_of(config: &Value, file: &impl Fn(&str) -> Option<Value>) -> Option<&'static str> {
    let architecture = config["architectures"][0].as_str().unwrap_or_default();
    if architecture.ends_with("ForCTC") {
        return Some("automatic-speech-recognition");
    }
    if config["is_encoder_decoder"] == true && GENERATORS.iter().any(|ending| architecture.ends_with(ending)) {
        let listens = file("preprocessor_config.json").is_some_and(|it| it["sampling_rate"].is_number());
        return Some(if listens { "automatic-speech-recognition-with-past" } else { "text2text-generation-with-past" });
    }
    if is_timm(config) && config["num_classes"] != 0 {
        return Some("image-classification");
    }
    match TASKS.iter().find(|(ending, _)| architecture.ends_with(ending)).map(|(_, task)| *task) {
        // Many models of sentence-transformers keep the architecture that they were first trained with.
        None | Some("fill-mask" | "text-generation-with-past")
            if file("modules.json").is_some_and(|modules| modules.to_string().contains("Pooling")) =>
        {
            Some("feature-extraction")
        }
        task => task,
    }
}

fn picture_shape(config: &Value, file: &impl Fn(&str) -> Option<Value>) -> Option<[u64; 4]> {
    if is_timm(config) {
        let size = |axis: usize| config["pretrained_cfg"]["input_size"][axis].as_u64();
        return Some([1, size(0)?, size(1)?, size(2)?]);
    }
    let pictures = file("preprocessor_config.json").unwrap_or_default();
    let crop = (pictures["do_center_crop"] == true).then(|| &pictures["crop_size"]);
    let size = crop.into_iter().chain([&pictures["size"], &config["image_size"]]).find(|size| !size.is_null())?;
    let side = |name: &str| [size, &size[name], &size["shortest_edge"]].into_iter().find_map(Value::as_u64);
    Some([1, config["num_channels"].as_u64().unwrap_or(3), side("height")?, side("width")?])
}
