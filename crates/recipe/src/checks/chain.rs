//! Each pass's input format, against what comes before it.

use super::{Checks, Step};
use crate::{Edit, Finding, catalogue::PassKind, walk::type_of};

const TORCH: [&str; 4] = ["hf", "pytorch", "distributedhf", "diffusers"];

impl Checks<'_> {
    pub(super) fn chain(&mut self, steps: &[Step]) {
        let input = type_of(self.recipe.get("input_model").value);
        let input = input.trim_end_matches("model");
        // The formats that the model may have by now. None where there is no telling.
        let mut formats = title(input).map(|_| vec![input]);
        let mut giver = "the input model is".to_owned();
        for (place, step) in steps.iter().enumerate() {
            let Some(kind) = step.kind.filter(|_| step.is_alone) else {
                formats = None;
                continue;
            };
            let takes = |format: &&str| kind.takes.iter().any(|taken| taken == format);
            // A pass that does not take a composite is run on each of its components.
            let is_composite = formats.as_ref().is_none_or(|formats| formats.contains(&"composite"));
            let given = formats.unwrap_or_default();
            if !is_composite && !given.iter().any(takes) {
                self.mismatch(step, kind, &given, &giver, place);
            }
            let kept: Vec<&str> = given.iter().copied().filter(takes).collect();
            let keeps_format =
                kind.takes == kind.gives && !kept.is_empty() && !kind.takes.contains(&"composite".into());
            let mut next = if keeps_format { kept } else { kind.gives.iter().map(String::as_str).collect() };
            if is_composite || given.contains(&"diffusers") && kind.name == "OnnxConversion" {
                next.push("composite");
            }
            (formats, giver) = (Some(next), format!("`{}` gives", step.name));
        }
    }

    fn mismatch(&mut self, step: &Step, kind: &PassKind, given: &[&str], giver: &str, place: usize) {
        let takes: Vec<&str> = kind.takes.iter().map(String::as_str).collect();
        let is_torch = |formats: &[&str]| formats.iter().any(|format| TORCH.contains(format));
        let list = |formats: &[&str]| formats.iter().filter_map(|it| title(it)).collect::<Vec<_>>().join(" or ");
        let wanted = if list(&takes).is_empty() { "one of several components".to_owned() } else { list(&takes) };
        let message = format!("The pass `{}` takes a model that is {wanted}, but {giver} {}.", step.name, list(given));
        let mut finding = Finding::error("wrong-input", &step.spot.at.join("type"), message);
        finding = match (is_torch(given), takes.contains(&"onnx"), is_torch(&takes)) {
            (true, true, _) => {
                let edit = Edit::AddPass { kind: "OnnxConversion".to_owned(), place: Some(place) };
                finding.hint("Convert the model first.").fix("Add OnnxConversion before it", [edit])
            }
            (false, _, true) => finding.hint("Move it before the conversion, or start from the PyTorch model."),
            _ => finding.hint("Put a pass before it that gives such a model."),
        };
        // PyTorch's handlers stand in for each other often enough, and so do ONNX's.
        let is_sure = !(given.contains(&"distributedonnx") || (is_torch(given) && is_torch(&takes)));
        self.add_by_catalogue(finding.only_if_sure(is_sure));
    }
}

fn title(format: &str) -> Option<&'static str> {
    Some(match format {
        "hf" => "Hugging Face",
        "pytorch" => "PyTorch",
        "diffusers" => "Diffusers",
        "onnx" => "ONNX",
        "openvino" => "OpenVINO",
        "tensorflow" => "TensorFlow",
        "qnn" => "QNN",
        "qairt" => "QAIRT",
        "qairtprepared" => "prepared for QAIRT",
        _ => return None,
    })
}
