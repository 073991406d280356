//! Makes what a worker found this job's own: its paths, its id and its clock.

use std::{fs, path::Path};

use press_home::JobFolder;
use press_recipe::{belongings::tidy, walk::strings_mut};
use press_records::{BaselineOrigin, Context, Error, Measurement, Result, Timestamp};
use press_store::Outcome;
use serde_json::Value;

use crate::{
    connections::RemoteJob,
    file_cache::below,
    packing::PackedJob,
    protocol::{Findings, Results},
};

pub fn adopt(
    sent: &RemoteJob<'_>,
    packed: &PackedJob,
    results: Results,
    ahead: Timestamp,
) -> Result<(Outcome, Vec<Measurement>)> {
    let (job, folder) = (sent.job, sent.home.job(sent.job.id));
    let ours = |theirs: &str| {
        let inside = |folder: &str| {
            let rest = theirs.strip_prefix(folder)?.replace('\\', "/");
            (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_start_matches('/').to_owned())
        };
        let output = inside(&results.output_folder).and_then(|rest| below(&folder.output(), &rest).ok());
        output.or_else(|| packed.places.get(&inside(&results.input_folder)?).cloned())
    };
    let bring_home = |mut value: Value| {
        strings_mut(&mut value, "", &mut |_, text| {
            ours(text.as_str().unwrap_or_default())
                .into_iter()
                .for_each(|path| *text = path.display().to_string().into());
        });
        value
    };
    let Findings { outcome, mut measurements, lineage } =
        serde_json::from_value(bring_home(serde_json::to_value(&results.findings)?))?;
    for file in results.files.iter().filter(|file| file.path.rsplit('/').next() == Some(JobFolder::DESCRIPTION)) {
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
    fs::write(folder.sources(), serde_json::to_vec(&packed.sources)?).doing("write", folder.sources())?;
    for measurement in &mut measurements {
        (measurement.id, measurement.taken_at) = (None, measurement.taken_at - ahead);
        measurement.candidates.iter_mut().for_each(|subject| subject.job = Some(job.id));
    }
    Ok((outcome, measurements))
}

/// Names our files in place of the worker's copies, and tells a file that was left behind from one that is missing.
pub fn adopt_failure(error: Error, input_folder: &str, packed: &PackedJob, working_folder: &Path) -> Error {
    let message = packed.root.as_ref().map_or(error.message.clone(), |root| error.message.replace(input_folder, root));
    let missed = message.split_once("No such file or directory: '").and_then(|(_, rest)| rest.split_once('\''));
    let missed = missed.map(|(path, _)| tidy(&working_folder.join(path)));
    match missed.filter(|path| path.exists() && !packed.places.values().any(|sent| sent == path)) {
        Some(path) => Error::new("not-sent", format!("{} was not sent to the worker. {message}", path.display())).hint(
            "List it under `send` in the batch's `dask:` block, read it by a relative path, and run the batch again.",
        ),
        None => Error { message, ..error },
    }
}
