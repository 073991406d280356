//! The kinds of job, and how their requests and results lie in the JSON and in the database.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Capacity, Findings, JobId, Load, Search};

/// What a job does. Only a build runs its recipe. The others take their environment and their inputs from it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredRequest", into = "StoredRequest")]
pub enum Kind {
    /// Its request is the recipe, and its result is the job's outputs.
    #[default]
    Build,
    /// Measures models that exist, together. Its result is the job's measurements.
    Measurement(MeasuredModels),
    /// `jobs` are the builds that it has queued.
    Search {
        request: Search,
        jobs: Vec<JobId>,
        findings: Option<Findings>,
    },
    /// `jobs` are the damaged job, and then the builds that the repair has queued.
    Repair {
        job: JobId,
        max_quality_drop: f64,
        jobs: Vec<JobId>,
        findings: Option<Findings>,
    },
    LoadTest {
        job: JobId,
        load: Load,
        capacity: Option<Capacity>,
    },
}

impl Kind {
    pub fn is_build(&self) -> bool {
        matches!(self, Self::Build)
    }

    /// The jobs whose models it reads.
    pub fn reads(&self) -> &[JobId] {
        match self {
            Self::Build => &[],
            Self::Measurement(MeasuredModels { jobs, .. }) | Self::Search { jobs, .. } | Self::Repair { jobs, .. } => {
                jobs
            }
            Self::LoadTest { job, .. } => std::slice::from_ref(job),
        }
    }

    pub fn measured_models(&self) -> Option<&MeasuredModels> {
        if let Self::Measurement(models) = self { Some(models) } else { None }
    }

    pub fn findings(&self) -> Option<&Findings> {
        if let Self::Search { findings, .. } | Self::Repair { findings, .. } = self { findings.as_ref() } else { None }
    }

    pub fn capacity(&self) -> Option<&Capacity> {
        if let Self::LoadTest { capacity, .. } = self { capacity.as_ref() } else { None }
    }

    /// The database keeps a result apart from its request.
    pub fn take_result(&mut self, stored_findings: Option<Findings>, stored_capacity: Option<Capacity>) {
        match self {
            Self::Build | Self::Measurement(_) => {}
            Self::Search { findings, .. } | Self::Repair { findings, .. } => *findings = stored_findings,
            Self::LoadTest { capacity, .. } => *capacity = stored_capacity,
        }
    }
}

/// The models that a job measures together.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct MeasuredModels {
    /// The jobs that built the models.
    pub jobs: Vec<JobId>,
    /// The models' paths.
    pub models: Vec<String>,
    pub timing: Timing,
}

/// The user's word on how models are timed. What is absent is chosen as for any job.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Timing {
    pub batch_size: Option<u32>,
    /// The shape of an input, or the one size of a free dimension, by its name.
    pub shapes: BTreeMap<String, Vec<u32>>,
    pub threads: Option<u32>,
    /// Sampling ends then, even if the intervals are still wide.
    pub seconds: Option<u32>,
    /// Models that would take more than this together are loaded one at a time.
    pub memory_bytes: Option<u64>,
    /// Also time each type of operator.
    pub profile: bool,
}

/// A kind's request, under the names that were released. A build has neither field, and a measurement only the first.
#[derive(Default, Serialize, Deserialize, Type)]
#[serde(default)]
pub(crate) struct StoredRequest {
    #[serde(rename = "study")]
    models: Option<MeasuredModels>,
    #[serde(rename = "inquiry")]
    tagged: Option<TaggedRequest>,
}

#[derive(Serialize, Deserialize, Type)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum TaggedRequest {
    Optimize(Search),
    Repair { job: JobId, max_quality_drop: f64 },
    Capacity { job: JobId, load: Load },
}

impl From<StoredRequest> for Kind {
    fn from(StoredRequest { models, tagged }: StoredRequest) -> Self {
        let Some(tagged) = tagged else { return models.map_or(Self::Build, Self::Measurement) };
        let jobs = models.unwrap_or_default().jobs;
        match tagged {
            TaggedRequest::Optimize(request) => Self::Search { request, jobs, findings: None },
            TaggedRequest::Repair { job, max_quality_drop } => {
                Self::Repair { job, max_quality_drop, jobs, findings: None }
            }
            TaggedRequest::Capacity { job, load } => Self::LoadTest { job, load, capacity: None },
        }
    }
}

impl From<Kind> for StoredRequest {
    fn from(kind: Kind) -> Self {
        let models = Some(MeasuredModels { jobs: kind.reads().to_vec(), ..MeasuredModels::default() });
        let tagged = match kind {
            Kind::Build => return Self::default(),
            Kind::Measurement(own) => return Self { models: Some(own), tagged: None },
            Kind::Search { request, .. } => TaggedRequest::Optimize(request),
            Kind::Repair { job, max_quality_drop, .. } => TaggedRequest::Repair { job, max_quality_drop },
            Kind::LoadTest { job, load, .. } => TaggedRequest::Capacity { job, load },
        };
        Self { models, tagged: Some(tagged) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn each_kind_is_written_as_it_was_read() {
        let study = |jobs: &[JobId]| json!({ "jobs": jobs, "models": [], "timing": Timing::default() });
        let search = json!({ "kind": "optimize", "goal": "size", "max_quality_drop": 1.0, "max_size_bytes": null,
            "max_latency_ms": null, "seconds": 60 });
        let load = json!({ "slo_ms": 5.0, "bursty": true, "seed": 1, "wait_ms": 0.0, "seconds": 2, "rate": null,
            "serving": null });
        for (jobs, inquiry, name) in [
            (None, json!(null), "Build"),
            (Some(vec![1, 2]), json!(null), "Measurement"),
            (Some(vec![3, 4]), search, "Search"),
            (Some(vec![1, 5]), json!({ "kind": "repair", "job": 1, "max_quality_drop": 0.5 }), "Repair"),
            (Some(vec![2]), json!({ "kind": "capacity", "job": 2, "load": load }), "LoadTest"),
        ] {
            let stored = json!({ "study": jobs.as_deref().map(study), "inquiry": inquiry });
            let kind: Kind = from_value(stored.clone()).unwrap();
            assert!(format!("{kind:?}").starts_with(name), "{kind:?}");
            assert_eq!((kind.reads(), json!(kind)), (jobs.unwrap_or_default().as_slice(), stored));
        }
        assert_eq!(from_value::<Kind>(json!({})).unwrap(), Kind::Build);
    }
}
