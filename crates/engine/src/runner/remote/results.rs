//! Makes what a worker found this job's own: its paths, its id and its clock.

use std::fs;

use press_recipe::walk::strings_mut;
use press_records::{BaselineOrigin, Context, Measurement, Result, Timestamp, Usage};
use serde_json::Value;

use crate::{
    cluster::{
        depot::below,
        parcel::Parcel,
        protocol::{Findings, Results},
    },
    runner::attempt::Attempt,
};

/// Olive's description of its result, which other tools load the model by.
const DESCRIPTION: &str = "model_config.json";

pub async fn adopt(
    attempt: &Attempt<'_>,
    parcel: &Parcel,
    results: Results,
    ahead: Timestamp,
) -> Result<Vec<Measurement>> {
    let Attempt { job, folder, tracker, shift, .. } = attempt;
    let ours = |theirs: &str| {
        let inside = |folder: &str| {
            let rest = theirs.strip_prefix(folder)?.replace('\\', "/");
            (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_start_matches('/').to_owned())
        };
        let output = inside(&results.output_folder).and_then(|rest| below(&folder.output(), &rest).ok());
        output.or_else(|| parcel.places.get(&inside(&results.input_folder)?).cloned())
    };
    let bring_home = |mut value: Value| {
        strings_mut(&mut value, "", &mut |_, text| {
            ours(text.as_str().unwrap_or_default())
                .into_iter()
                .for_each(|path| *text = path.display().to_string().into());
        });
        value
    };
    let Findings { outcome, mut measurements, lineage, usage } =
        serde_json::from_value(bring_home(serde_json::to_value(&results.findings)?))?;
    for file in results.files.iter().filter(|file| file.path.rsplit('/').next() == Some(DESCRIPTION)) {
        let file = folder.output().join(&file.path);
        if let Ok(described) = serde_json::from_slice(&fs::read(&file).doing("read", &file)?) {
            fs::write(&file, format!("{:#}", bring_home(described))).doing("write", &file)?;
        }
    }
    if let Some(mut lineage) = lineage {
        // The results of earlier passes stay in the worker's pass store.
        lineage.steps.clear();
        lineage.baseline = lineage.baseline.filter(|it| !matches!(it.origin, BaselineOrigin::Pass { .. }));
        fs::write(folder.lineage(), serde_json::to_vec(&lineage)?).doing("write", folder.lineage())?;
    }
    fs::write(folder.sources(), serde_json::to_vec(&parcel.sources)?).doing("write", folder.sources())?;
    for sample in usage {
        shift.store.add_usage(job.id, &Usage { at: sample.at - ahead, ..sample }).await?;
    }
    for measurement in &mut measurements {
        (measurement.id, measurement.taken_at) = (None, measurement.taken_at - ahead);
        measurement.candidates.iter_mut().for_each(|subject| subject.job = Some(job.id));
    }
    tracker.record(|own| *own = outcome);
    Ok(measurements)
}
