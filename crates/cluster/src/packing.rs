//! Packs a job for a worker. Its files keep their places among each other, so that relative paths hold there.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Component, Path, PathBuf},
};

use press_home::Home;
use press_recipe::{
    belongings::{Belongings, tidy},
    walk::strings_mut,
};
use press_records::{Context, Job, Remote, Result};
use press_runtime::protocol::Stamp;
use serde_json::{Value, json};

use crate::{file_cache::Entry, protocol::Order};

pub struct PackedJob {
    pub order: Order,
    /// Each content once, with a file that has it.
    pub contents: Vec<(Entry, PathBuf)>,
    /// Absent where the result depends on something else too.
    pub sources: Option<Vec<Stamp>>,
    /// Our files and folders, by what the worker calls them.
    pub places: HashMap<String, PathBuf>,
    /// Our folder that those names start in. Files on several drives have none.
    pub root: Option<String>,
}

pub fn pack(job: &Job, remote: &Remote, home: &Home) -> Result<PackedJob> {
    let (folder, options, own) = (tidy(job.working_folder.as_ref()), &job.options, home.job(job.id));
    let mut found = Belongings::of(&job.recipe, &folder)?;
    let code = options.code.iter().flat_map(|code| &code.items).map(|item| PathBuf::from(&item.name));
    found.files.extend(code.filter(|file| file.is_absolute() && file.is_file()));
    for path in &remote.send {
        Path::new(path).metadata().doing("read", path)?;
        found.add(path.as_ref())?;
    }
    let stamps = found.files.iter().chain(&found.folders).map(|path| Stamp::of(path));
    let sources = stamps.collect::<Option<_>>().filter(|_| options.code.as_ref().is_none_or(|code| code.pinned));

    let summary = options.data.as_ref().filter(|_| options.measure);
    let rows = summary.map(|_| fs::read(own.data()).doing("read", own.data())).transpose()?;
    let mut rows = rows.map(|bytes| serde_json::from_slice::<Value>(&bytes)).transpose()?;
    each_file_of(&mut rows, |file| {
        found.files.insert(tidy(file.as_ref()));
        None
    });
    let names = Names::of(found.files.iter().chain([&folder]));
    each_file_of(&mut rows, |file| Some(names.of_path(&tidy(file.as_ref()))));

    let mut contents = Vec::new();
    for file in &found.files {
        contents.push((Entry::of(file, names.of_path(file), &home.digests())?, file.clone()));
    }
    let files = Vec::from_iter(contents.iter().map(|(entry, _)| entry.clone()));
    let mut data = None;
    if let Some((rows, summary)) = rows.zip(summary) {
        let file = own.work().join("data.json");
        fs::write(&file, rows.to_string()).doing("write", &file)?;
        let entry = Entry::of(&file, "data.json".to_owned(), &home.digests())?;
        contents.push((entry.clone(), file));
        data = Some((entry, summary.clone()));
    }
    let mut seen = BTreeSet::new();
    contents.retain(|(entry, _)| seen.insert(entry.digest.clone()));

    let (mut recipe, working_folder) = (job.recipe.clone(), names.of_path(&folder));
    let places = HashMap::from_iter(found.files.iter().chain(&found.folders).map(|it| (names.of_path(it), it.clone())));
    strings_mut(&mut recipe, "", &mut |_, value| {
        let written = Path::new(value.as_str().unwrap_or_default());
        let path = tidy(&folder.join(written));
        let is_sent = found.files.contains(&path) || found.folders.contains(&path);
        // The worker may lack the folder that a `..` leads out of.
        let goes_up = written.components().any(|part| part == Component::ParentDir);
        let is_ours = written.is_absolute() && (is_sent || path.starts_with(&folder));
        if is_ours || (is_sent && goes_up) {
            let up = "../".repeat(working_folder.split_terminator('/').count());
            *value = format!("{}{}", if up.is_empty() { "./" } else { &up }, names.of_path(&path)).into();
        }
    });
    let root = folder.ancestors().find(|it| names.shared > 0 && parts(it).len() == names.shared);
    let (root, batch) = (root.map(|it| it.display().to_string()), options.batch.as_ref());
    let order = Order {
        name: job.name.clone(),
        batch: batch.map(|it| it.name.clone()).unwrap_or_default(),
        model_bytes: batch.map_or(0, |it| it.model_bytes),
        provider: options.target.provider.clone(),
        requirements: options.requirements.as_ref().map(|file| names.of_path(&tidy(file.as_ref()))),
        extra_packages: options.extra_packages.clone(),
        task: options.task.clone(),
        metric: options.metric.clone(),
        measure: options.measure,
        reuse: options.reuse,
        build_only: options.build_only,
        passes: pass_keys(&job.recipe, &folder),
        secrets: Default::default(),
        recipe,
        working_folder,
        files,
        data,
    };
    Ok(PackedJob { order, contents, sources, places, root })
}

/// Visits the pictures or arrays that evaluation data names, and renames those for which `change` has a name.
pub fn each_file_of(rows: &mut Option<Value>, mut change: impl FnMut(&str) -> Option<String>) {
    let mut visit = |key: &str, value: &mut Value| {
        if let Some(name) = value.as_str().filter(|_| key == "file").and_then(&mut change) {
            *value = name.into();
        }
    };
    rows.iter_mut().for_each(|rows| strings_mut(rows, "", &mut visit));
}

/// They only steer a job to a worker. Whether a result is reused is for that worker's pass store to say.
fn pass_keys(recipe: &Value, folder: &Path) -> Vec<String> {
    let mut digest = blake3::Hasher::new();
    digest.update(json!([recipe["input_model"], folder]).to_string().as_bytes());
    let passes = recipe["passes"].as_object().into_iter().flat_map(|all| all.values());
    passes.map(|pass| digest.update(pass.to_string().as_bytes()).finalize().to_hex()[..24].to_owned()).collect()
}

/// Names paths from the deepest folder that holds them all. On Windows a drive counts as a folder.
struct Names {
    shared: usize,
}

impl Names {
    fn of<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Self {
        let common = paths.map(|path| parts(path)).reduce(|mut common, next| {
            common.truncate(common.iter().zip(&next).take_while(|(a, b)| a == b).count());
            common
        });
        Self { shared: common.map_or(0, |common| common.len()) }
    }

    fn of_path(&self, path: &Path) -> String {
        parts(path).get(self.shared..).unwrap_or_default().join("/")
    }
}

fn parts(path: &Path) -> Vec<String> {
    let named = path.components().filter(|part| *part != Component::RootDir);
    let text = |part: Component| match part {
        Component::Prefix(drive) => drive.as_os_str().to_string_lossy().replace(|it: char| !it.is_alphanumeric(), "_"),
        _ => part.as_os_str().to_string_lossy().into_owned(),
    };
    named.map(text).collect()
}
