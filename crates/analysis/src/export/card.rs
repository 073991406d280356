//! A saved model's README, in the format of Hugging Face's model cards.

use press_records::{BaseModel, Conditions, Error, InputKind, InputsOrigin, Packaged, Quality, Saved};
use serde_json::{Value, json};

use super::{
    Compared,
    markdown::{escaped, table},
    tables::{STATISTICS, date},
};
use crate::{
    Judgement,
    compare::Row,
    units::{self, bytes, signed},
};

pub struct Card<'a> {
    pub compared: &'a Compared,
    pub saved: &'a Saved,
    /// For one that is not on the hub.
    pub base_name: &'a str,
    pub packaged: Option<&'a Packaged>,
    pub notes: &'a [Error],
}

impl Card<'_> {
    fn judged_row(&self) -> Option<(&Row, Judgement)> {
        let row = self.compared.comparison.rows.iter().find(|row| row.job == Some(self.saved.job))?;
        Some((row, row.judgement.clone().with_notes(self.notes)))
    }

    pub fn quality(&self) -> Option<Quality> {
        self.judged_row().map(|(_, judgement)| judgement.quality)
    }

    pub fn markdown(&self) -> String {
        let Some((row, judgement)) = self.judged_row() else { return String::new() };
        let (session, base) =
            (&self.compared.sessions[row.place.0], self.packaged.map(|it| it.base.clone()).unwrap_or_default());
        let (entry, conditions) = (row.entry(&self.compared.sessions), session.conditions.as_ref());
        let figures = crate::sentence(&row.metrics, &row.scores, &judgement, conditions);
        let verdict = match judgement.quality {
            Quality::Kept => "Its quality is kept.",
            Quality::Degraded => "Its quality is degraded.",
            Quality::Unknown => "It is not known whether it has kept its quality.",
        };
        let lead = if conditions.is_some() { format!("{figures}.") } else { "It was not measured.".to_owned() };
        let reasons = judgement.sentences();
        let flags =
            row.flags.iter().filter(|flag| conditions.is_some() && reasons.iter().all(|it| it.code != flag.code));
        let remarks = reasons
            .iter()
            .filter(|it| !it.is_said_in(&lead))
            .chain(self.notes)
            .chain(flags)
            .cloned()
            .chain(conditions.and_then(crate::disturbance))
            .map(|it| it.message);
        let olive = entry.packages.get("olive-ai").map(|it| format!(" {it}")).unwrap_or_default();
        let recipe = format!("{:#}", entry.recipe);
        // Longer than any run of backticks in the recipe.
        let fence = "`".repeat(recipe.split(|it| it != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let files = self.saved.files.iter().map(|it| vec![it.path.clone(), bytes(it.size_bytes), it.sha256.clone()]);
        let files = Vec::from_iter([["File", "Size", "SHA-256"].map(str::to_owned).into()].into_iter().chain(files));
        let parts = [
            self.metadata(row, &base, conditions),
            format!("# {}", escaped(&row.name)),
            format!("**{}** {verdict}", escaped(&lead)),
            list(remarks),
            self.usage(),
            format!("## Base model\n\n{}", self.origin(&base)),
            conditions.map(|it| self.results(row, it, session.taken_at.map(date))).unwrap_or_default(),
            format!(
                "## Recipe\n\nOlive{olive} built it from `recipe.json`. Paths in that are cut to their last parts."
            ),
            format!("{fence}json\n{recipe}\n{fence}"),
            format!("## Files\n\n{}", table(&files, "---")),
        ];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n") + "\n"
    }

    /// JSON is YAML too, and keeps any text a text.
    fn metadata(&self, row: &Row, base: &BaseModel, conditions: Option<&Conditions>) -> String {
        let is_openvino = self.saved.files.iter().any(|it| it.path.ends_with(".xml"));
        let pipeline = self.packaged.and_then(|it| match (it.intake.task.as_str(), it.intake.kind) {
            ("reranking", _) => Some("text-ranking"),
            ("multi-label-classification" | "regression", InputKind::Text) => Some("text-classification"),
            ("multi-label-classification" | "regression" | "tensors", _) => None,
            (task, _) => Some(task),
        });
        let scores = row.scores.0.iter().filter(|it| !it.score.is_agreement);
        let scores =
            Vec::from_iter(scores.map(|it| json!({ "type": it.score.key, "name": it.score.label, "value": it.value })));
        let index = pipeline.zip(conditions).filter(|_| !scores.is_empty()).map(|(task, Conditions { inputs, .. })| {
            let data = json!({ "name": inputs.name, "type": "custom" });
            json!([{ "name": row.name, "results": [{ "task": { "type": task }, "dataset": data, "metrics": scores }] }])
        });
        let library = if is_openvino { "openvino" } else { "onnx" };
        let fields = [
            ("base_model", json!(base.hub_name)),
            ("license", json!(base.licence)),
            ("license_name", json!(base.licence_name)),
            ("license_link", json!(base.licence_link)),
            ("library_name", json!(library)),
            ("pipeline_tag", json!(pipeline)),
            ("tags", json!([library, "olive", "olive-press"])),
            ("model-index", json!(index)),
        ];
        let lines = fields.iter().filter(|it| !it.1.is_null()).map(|(key, value)| format!("{key}: {}\n", yaml(value)));
        format!("---\n{}---", String::from_iter(lines))
    }

    fn usage(&self) -> String {
        let Some(Packaged { folder, checked_rows, loader, .. }) = self.packaged else { return String::new() };
        let mut parts = Vec::new();
        if !self.saved.commands.is_empty() {
            parts.push(format!("```sh\n{}\n```", self.saved.commands.join("\n")));
            let checked = format!(
                " When it was saved, it was run on the first {checked_rows} rows of the data, and gave the model the same inputs as the measurement did."
            );
            parts.push(format!(
                "`predict.py` prints a line of JSON for each input. It has the job's provider and session settings.{}",
                if *checked_rows > 0 { &checked } else { "" }
            ));
        }
        if let Some((module, class)) = loader.as_ref().and_then(|it| it.rsplit_once('.')) {
            let (library, method) = if module.starts_with("optimum") {
                ("Optimum", ".from_pretrained")
            } else {
                ("ONNX Runtime GenAI", "")
            };
            parts.push(format!(
                "With {library}:\n\n```python\nfrom {module} import {class}\n\nmodel = {class}{method}({})\n```",
                json!(folder)
            ));
        }
        if parts.is_empty() { String::new() } else { format!("## Use\n\n{}", parts.join("\n\n")) }
    }

    fn origin(&self, base: &BaseModel) -> String {
        let commit = base.hub_name.as_ref().map(|_| base.commit.as_deref().unwrap_or("not recorded"));
        let stated = [&base.licence, &base.licence_name, &base.licence_link].map(Option::as_deref);
        let licence = match Vec::from_iter(stated.into_iter().flatten()).join(", ") {
            own if own.is_empty() => {
                "Licence: none was found with the base model. Look it up before you share this one.".to_owned()
            }
            own => format!("Licence, as the base model states it: {own}"),
        };
        let name = format!("Name: {}", base.hub_name.as_deref().unwrap_or(self.base_name));
        list([Some(name), commit.map(|it| format!("Commit: {it}")), Some(licence)].into_iter().flatten())
    }

    fn results(&self, row: &Row, conditions: &Conditions, when: Option<String>) -> String {
        let of = &self.compared.comparison;
        let baseline = of.rows.iter().find(|it| it.is_baseline && it.name != row.name);
        let cell = |row: &Row, at: usize| row.cells[at].with_detail();
        let mut rows = vec![["", "Original", "This model", "Drop"].map(str::to_owned).to_vec()];
        for it in &row.scores.0 {
            let (value, unit) = (|value| units::score(value, it.score.format), it.score.unit.suffix());
            let drop = it.drop.zip(it.drop_low.zip(it.drop_high));
            let drop =
                drop.map(|(drop, (low, high))| format!("{}{unit} ({} to {})", signed(drop), signed(low), signed(high)));
            rows.push(vec![
                it.score.label.clone(),
                it.baseline.map(value).unwrap_or_default(),
                value(it.value),
                drop.unwrap_or_default(),
            ]);
        }
        for (at, column) in of.columns.iter().enumerate() {
            if row.cells[at].value.is_some() && row.scores.get(&column.key).is_none() && column.key != "quality_drop" {
                rows.push(vec![
                    column.label.clone(),
                    baseline.map(|it| cell(it, at)).unwrap_or_default(),
                    cell(row, at),
                    String::new(),
                ]);
            }
        }
        let Conditions { inputs, machine, .. } = conditions;
        let kind = if inputs.origin == InputsOrigin::Synthesised { "made-up inputs" } else { "inputs" };
        let digest = inputs.digest.as_ref().map(|it| format!(", with the digest {it}")).unwrap_or_default();
        let (cores, memory) = (machine.cores.map(|it| format!("{it} cores")), machine.memory_bytes.map(bytes));
        let parts = [conditions.gpu.clone(), machine.cpu.clone(), cores, memory, Some(machine.os.clone())];
        let facts = [
            format!("Data: {} {kind} from {}{digest}", inputs.count, inputs.name),
            format!("Machine: {}", Vec::from_iter(parts.into_iter().flatten()).join(", ")),
            format!("Runtime: {}", conditions.runtime),
            format!("Method: {}", crate::method(conditions).replace('`', "")),
            format!("Date: {}", when.unwrap_or_default()),
        ];
        format!(
            "## Results\n\n{}\n\n{}\n\n{STATISTICS} `results.json` has every sample.",
            table(&rows, "--:"),
            list(facts)
        )
    }
}

fn list(lines: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(lines.into_iter().map(|line| format!("- {}", escaped(&line)))).join("\n")
}

/// A plain name needs no quotes.
fn yaml(value: &Value) -> String {
    let is_plain = |text: &&str| {
        text.starts_with(|it: char| it.is_ascii_alphabetic())
            && text.chars().all(|it| it.is_ascii_alphanumeric() || "._/-".contains(it))
            && !["true", "false", "null", "yes", "no", "on", "off"].contains(&text.to_lowercase().as_str())
    };
    value.as_str().filter(is_plain).map_or_else(|| value.to_string(), str::to_owned)
}
