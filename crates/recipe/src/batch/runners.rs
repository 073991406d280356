//! What a batch says to each runner, in its `local`, `dask`, `slurm` and `lsf` blocks.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use press_records::{Cluster, Manager};
use serde_json::Value;

use super::file::{Problems, Settings, local_path};
use crate::{Finding, pointer::Spot};

const LIMITS: [&str; 2] = ["concurrency", "timeout"];
/// What listens, which program runs and whether a token is sent are the user's to say, and not a file's.
const ANY_CLUSTER: [&str; 3] = ["wait", "worker", "send"];
const EXISTING: [&str; 4] = ["address", "tls_ca_file", "tls_cert", "tls_key"];
const FOR_A_MANAGER: [&str; 6] = ["queue", "account", "memory", "cores", "gpus", "walltime"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Runners {
    /// Only its concurrency and time limit.
    pub local: Cluster,
    pub dask: Cluster,
    /// Those that it has a block for, its own before its file's.
    pub managers: Vec<Cluster>,
    /// Files and folders for a worker, beside those that the recipes name.
    pub send: Vec<PathBuf>,
}

pub(super) fn read(settings: &Settings, folder: &Path, problems: &mut Problems) -> Runners {
    let mut send = Vec::new();
    let mut block = |name: &str, keys: &[&[&str]]| {
        let layers = settings.layers(name).into_iter().filter(Spot::is_set);
        let read = layers.map(|spot| Block { spot, folder, problems }.read(&keys.concat(), &mut send));
        read.reduce(Cluster::over)
    };
    let local = block("local", &[&LIMITS]).unwrap_or_default();
    let dask = block("dask", &[&LIMITS, &ANY_CLUSTER, &EXISTING, &FOR_A_MANAGER]).unwrap_or_default();
    let mut named = [("slurm", Manager::Slurm), ("lsf", Manager::Lsf)];
    named.sort_by_key(|(name, _)| !settings.own.get(name).is_set());
    let managers = named.into_iter().filter_map(|(name, manager)| {
        Some(Cluster { manager: Some(manager), ..block(name, &[&LIMITS, &ANY_CLUSTER, &FOR_A_MANAGER])? })
    });
    Runners { local, dask, managers: managers.collect(), send }
}

/// With units, or as Slurm writes it: `[D-]HH:MM:SS`. `04:00` is refused, being minutes to Slurm and hours to LSF.
pub fn length_of_time(written: &str) -> Option<Duration> {
    let (days, clock) = written.split_once('-').unwrap_or(("0", written));
    let spelt = match Vec::from_iter(clock.split(':'))[..] {
        [hours, minutes, seconds] => &format!("{days}d {hours}h {minutes}m {seconds}s"),
        _ => written,
    };
    humantime::parse_duration(spelt).ok()
}

struct Block<'a> {
    spot: Spot<'a>,
    folder: &'a Path,
    problems: &'a mut Problems,
}

impl Block<'_> {
    fn read(mut self, keys: &[&str], send: &mut Vec<PathBuf>) -> Cluster {
        self.problems.only_keys(&self.spot, keys);
        if !self.spot.value.is_object() {
            self.problems.wrong(&self.spot.at, "a mapping, as in { concurrency: 2 }");
        }
        let folder = self.folder;
        let existing = |value: &Value| dunce::canonicalize(folder.join(local_path(value.as_str()?))).ok();
        for spot in self.spot.get("send").one_or_many().into_iter().filter(Spot::is_set) {
            if let Some(path) = existing(spot.value) {
                send.push(path);
            } else {
                let finding = Finding::error(
                    "wrong-type",
                    &spot.at,
                    format!("{} is not a file or folder that can be sent.", spot.value),
                );
                self.problems.add(finding.hint("It is relative to the batch file, and takes no wildcards."));
            }
        }
        let [tls_ca_file, tls_cert, tls_key] = ["tls_ca_file", "tls_cert", "tls_key"].map(|key| {
            self.take(key, "a file that exists, relative to the batch file", existing)
                .map(|it| it.display().to_string())
        });
        let [address, queue, account, worker] = ["address", "queue", "account", "worker"].map(|key| {
            self.take(key, "text", |it| it.as_str().map(str::to_owned).or(it.as_u64().map(|it| it.to_string())))
        });
        let whole = |count: Option<u64>| u32::try_from(count?).ok().filter(|count| *count > 0);
        let [concurrency, cores, gpus] = ["concurrency", "cores", "gpus"]
            .map(|key| self.take(key, "a whole number from 1", |it| whole(it.as_u64())));
        let seconds = |it: &Value| whole(it.as_u64().or_else(|| Some(length_of_time(it.as_str()?)?.as_secs())));
        let [time_limit_seconds, walltime_seconds, wait_seconds] = ["timeout", "walltime", "wait"]
            .map(|key| self.take(key, "whole seconds, or a time such as 90m or 01:30:00", seconds));
        let memory_bytes = self.take("memory", "a size with its unit, such as 16GB", |it| {
            let written = it.as_str().filter(|text| text.ends_with(char::is_alphabetic))?;
            written.parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64())
        });
        let cluster = Cluster {
            address,
            queue,
            account,
            memory_bytes,
            cores,
            gpus,
            walltime_seconds,
            concurrency,
            time_limit_seconds,
            wait_seconds,
            worker,
            tls_ca_file,
            tls_cert,
            tls_key,
            ..Cluster::default()
        };
        if let Err(fault) = cluster.validate() {
            self.problems.add(Finding::error("wrong-type", &self.spot.at, fault.message));
        }
        cluster
    }

    fn take<T>(&mut self, key: &str, expected: &str, parse: impl Fn(&Value) -> Option<T>) -> Option<T> {
        let spot = Some(self.spot.get(key)).filter(Spot::is_set)?;
        let found = parse(spot.value);
        found.is_none().then(|| self.problems.wrong(&spot.at, expected));
        found
    }
}
