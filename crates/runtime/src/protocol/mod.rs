//! What the runner and the launcher say to each other, one JSON object a line.
//!
//! This is the one definition. The launcher's `messages.py` is generated from it.

mod building;
mod measuring;
#[cfg(test)]
mod python;
mod searching;
mod setting_up;
mod using;

use std::{path::Path, time::Duration};

pub use building::{Build, Built, Stamp, TryInput, Verified, Verify};
pub use measuring::{
    Generate, InspectData, KeptOutputs, Measure, Measured, Memory, ModelToMeasure, PeakMemory, Placement, Prepare,
    Prepared, Profile, Sampled,
};
use press_recipe::candidates::Weights;
use press_records::{
    Capacity, Disagreements, Error, Generation, Intake, NodeError, OperatorTime, Packaged, StageKind, Tried,
};
use schemars::JsonSchema;
pub use searching::{Calibrate, Census, Describe, Described, FindCapacity, RankNodes};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
pub use setting_up::{CompareWithCpu, Download, Downloaded, Probe, Probed, Prove};
pub(crate) use using::AnswerRequests;
pub use using::{
    Answered, DriveEndpoint, FindDisagreements, HttpRequest, LoadPair, LoadServer, ModelInUse, Package, Route,
    ServedModel, TryOne,
};

pub const VERSION: u32 = 1;

pub trait Request: Serialize {
    const NAME: &'static str;
    type Answer: DeserializeOwned;

    /// For each model, whether its timing may end with these samples.
    fn have_enough(&self, latency_ns: &[Vec<u64>], _calls_per_visit: u32) -> Vec<bool> {
        vec![true; latency_ns.len()]
    }
}

macro_rules! requests {
    ($($name:literal: $request:ty => $answer:ty $({ $($own:item)* })?,)*) => {
        $(impl Request for $request {
            const NAME: &'static str = $name;
            type Answer = $answer;
            $($($own)*)?
        })*

        #[cfg(test)]
        fn schemas(all: &mut schemars::SchemaGenerator) -> Vec<(&'static str, schemars::Schema, schemars::Schema)> {
            vec![$(($name, all.subschema_for::<$request>(), all.subschema_for::<$answer>())),*]
        }
    };
}

requests! {
    "probe": Probe => Probed,
    "prove": Prove<'_> => (),
    "compare_with_cpu": CompareWithCpu<'_> => f64,
    "download": Download<'_> => Downloaded,
    "build": Build<'_> => Built,
    "verify": Verify<'_> => Verified,
    "try_input": TryInput<'_> => (),
    "inspect_data": InspectData<'_> => (),
    "prepare": Prepare<'_> => Prepared,
    "measure": Measure<'_> => Measured {
        fn have_enough(&self, latency_ns: &[Vec<u64>], calls_per_visit: u32) -> Vec<bool> {
            (self.have_enough)(latency_ns, calls_per_visit)
        }
    },
    "memory": Memory<'_> => PeakMemory,
    "profile": Profile<'_> => Vec<Vec<OperatorTime>>,
    "generate": Generate<'_> => Vec<Vec<Generation>>,
    "describe": Describe<'_> => Described,
    "census": Census<'_> => Weights,
    "calibrate": Calibrate<'_> => Value,
    "rank_nodes": RankNodes<'_> => Vec<NodeError>,
    "find_capacity": FindCapacity<'_> => Capacity,
    "drive_endpoint": DriveEndpoint<'_> => Capacity,
    "package": Package<'_> => Packaged,
    "load_pair": LoadPair<'_> => Intake,
    "try_one": TryOne<'_> => Tried,
    "find_disagreements": FindDisagreements => Disagreements,
    "load_server": LoadServer<'_> => ServedModel,
    "answer_requests": AnswerRequests => (),
}

/// The first line that a launcher reads. It may have been started before its job was known.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Folders<'a> {
    pub working_folder: &'a Path,
    pub temporary_folder: &'a Path,
}

/// The answer to `Event::Sampled`.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Enough {
    pub enough: Vec<bool>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Message {
    pub v: u32,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    /// The id of the process that does the work.
    Ready {
        process: u32,
    },
    /// The stage has spent this long waiting for another job.
    Waited {
        seconds: f64,
    },
    /// The launcher waits for an answer, which comes when the machine is free for the stage.
    StageStarted {
        kind: StageKind,
        name: String,
        detail: String,
        alone: bool,
    },
    Progress {
        fraction: Option<f64>,
        detail: String,
    },
    /// The launcher waits for the word which models have enough.
    Sampled {
        latency_ns: Vec<Vec<u64>>,
        calls_per_visit: u32,
    },
    StageFinished {
        cached: bool,
        failed: bool,
    },
    Note {
        note: Error,
    },
    Answered {
        answered: Answered,
    },
    Done {
        result: Value,
    },
    Failed {
        error: Error,
    },
}

/// Follows a request as it runs.
pub trait Observer {
    fn started(&self, kind: StageKind, name: &str, detail: &str);
    /// So that a stage's time does not count its waiting.
    fn waited(&self, _time: Duration) {}
    fn progress(&self, fraction: Option<f64>, activity: &str);
    fn finished(&self, cached: bool, failed: bool);
    fn note(&self, note: Error);
    /// During a stage that was to have the machine to itself.
    fn saw_a_busy_server(&self) {}
}
