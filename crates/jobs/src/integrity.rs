//! Whether a job's result is still what was verified. Whatever saves or measures one asks that first.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use press_home::{Home, JobFolder};
use press_recipe::{digests, onnx_file};
use press_records::{Context, Error, Job, JobId, Model, ModelFormat, Result};
use press_runtime::{aside, protocol::Stamp};
use press_store::Store;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

/// The digest of each file, by its path within the output folder.
type Digests = BTreeMap<String, String>;

/// For a job whose outputs have just been verified.
pub async fn record(home: &Home, id: JobId) -> Result<()> {
    let (folder, memory) = (home.job(id), home.digests());
    aside(move || {
        let (output, mut all) = (folder.output(), Digests::new());
        for entry in WalkDir::new(&output).follow_links(true) {
            let entry = entry.map_err(io::Error::from).doing("read", &output)?;
            if entry.file_type().is_file() && entry.file_name() != JobFolder::DESCRIPTION {
                let (path, name) = (entry.path(), press_files::relative(entry.path(), &output));
                all.insert(name, digests::of_file(path, Some(&memory)).doing("read", path)?.to_string());
            }
        }
        press_files::replace(&folder.verified(), serde_json::to_vec(&all)?)
    })
    .await
}

pub async fn require_intact(home: &Home, store: &Store, job: &Job) -> Result<()> {
    if job.output_removed {
        return Err(Error::new(
            "output-removed",
            format!("The model of job {} ({}) has been removed.", job.id, job.name),
        )
        .hint("Rerun the job to build it again."));
    }
    let (folder, memory) = (home.job(job.id), home.digests());
    let changed = if folder.verified().exists() {
        aside(move || {
            let recorded: Digests =
                serde_json::from_slice(&fs::read(folder.verified()).doing("read", folder.verified())?)?;
            let mut files = recorded.into_iter().map(|(name, digest)| (folder.output().join(name), digest));
            let holds =
                |file: &Path, was: &str| digests::of_file(file, Some(&memory)).is_ok_and(|it| it.to_string() == was);
            Ok(files.find(|(file, digest)| !holds(file, digest)).map(|(file, _)| file))
        })
        .await?
    } else {
        changed_since_measured(store, job).await?
    };
    let Some(file) = changed else { return Ok(()) };
    let (code, state) = if file.exists() {
        ("output-changed", "is not the file that was verified")
    } else {
        ("missing-file", "has gone")
    };
    Err(Error::new(
        code,
        format!("The model of job {} ({}) cannot be used: {} {state}.", job.id, job.name, file.display()),
    )
    .hint("Rerun the job to build it again. To measure a file as it is now, give `compare` its path."))
}

/// Whether it would be built the same today, from sources that have not changed, and is still intact.
pub async fn is_up_to_date(home: &Home, store: &Store, job: &Job) -> bool {
    let stored = fs::read(home.job(job.id).sources()).ok();
    let sources = stored.and_then(|bytes| serde_json::from_slice::<Option<Vec<Stamp>>>(&bytes).ok()?);
    sources.is_some_and(|all| all.iter().all(Stamp::holds)) && require_intact(home, store, job).await.is_ok()
}

/// The first release recorded nothing but the digest of a model that it measured.
async fn changed_since_measured(store: &Store, job: &Job) -> Result<Option<PathBuf>> {
    if let Some(gone) = job.outputs.iter().map(PathBuf::from).find(|path| !path.exists()) {
        return Ok(Some(gone));
    }
    let Some(own) = store.own_measurement(job.id).await? else { return Ok(None) };
    let subject = store.measurement(own).await?.candidates.into_iter().find(|it| it.job == Some(job.id));
    let Some(model) = subject.map(|it| it.model).filter(has_plain_digest) else { return Ok(None) };
    aside(move || {
        let file = PathBuf::from(model.path);
        Ok((digest_as_measured(&file).ok() != model.digest).then_some(file))
    })
    .await
}

/// Whether a model that was measured is this job's output, or a copy of it.
pub fn is_output_of(model: &Model, job: &Job) -> bool {
    let Some(output) = job.output.as_ref().filter(|_| model.size_bytes == job.metrics.size_bytes) else { return false };
    *output == model.path || (has_plain_digest(model) && digest_as_measured(output.as_ref()).ok() == model.digest)
}

/// Whether its digest covers the graph with its external data, and nothing else.
fn has_plain_digest(model: &Model) -> bool {
    let others = ["inference_settings", "external_initializers_file_name", "constant_inputs_file_name"];
    model.format == ModelFormat::Onnx
        && model.digest.is_some()
        && others.iter().all(|key| model.olive["config"][key].is_null())
}

/// As `measuring/output_cache.py` works it out.
fn digest_as_measured(graph: &Path) -> io::Result<String> {
    let beside = onnx_file::read(graph).locations.iter().map(|name| graph.with_file_name(name)).collect::<Vec<_>>();
    let mut all = beside.iter().map(PathBuf::as_path).chain([graph]).map(sha256).collect::<io::Result<Vec<_>>>()?;
    all.sort();
    Ok(hex(Sha256::new_with_prefix(format!("[{all:?}, null]")))[..16].to_owned())
}

pub fn sha256(file: &Path) -> io::Result<String> {
    let (mut file, mut hash, mut block) = (fs::File::open(file)?, Sha256::new(), vec![0; 1 << 20]);
    while let length @ 1.. = file.read(&mut block)? {
        hash.update(&block[..length]);
    }
    Ok(hex(hash))
}

fn hex(hash: Sha256) -> String {
    String::from_iter(hash.finalize().iter().map(|byte| format!("{byte:02x}")))
}
