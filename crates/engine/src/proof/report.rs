//! A proof in Markdown, for a bug report.

use press_home::logs;
use press_records::{JobId, Result};

use super::{ProofStep, SkippedProvider};
use crate::{
    Engine,
    report::{LOG_BYTES, fenced},
};

impl Engine {
    /// What there is to show of a provider that failed: its job, or else the building of its environment.
    pub(super) async fn evidence_of(&self, job: Option<JobId>, own: &Self) -> Result<String> {
        let Some(id) = job else {
            let log = logs::tail(&own.home.environment_log(), LOG_BYTES);
            return Ok(format!("The end of the environments' log:\n\n{}", fenced("", &log)));
        };
        self.report(id).await
    }

    pub(super) fn proof_report(
        &self,
        steps: &[ProofStep],
        skipped: &[SkippedProvider],
        evidence: &[(&str, String)],
    ) -> String {
        let taken = steps.iter().map(|ProofStep { provider, name, detail, problem }| match problem {
            Some(it) => format!("{provider}, {name}: FAILED [{}] {} {}\n", it.code, it.message, it.hint),
            None => format!("{provider}, {name}: {detail}\n"),
        });
        let skipped = skipped.iter().map(|it| format!("{}: skipped. {}\n", it.provider, it.reason));
        let failures = evidence.iter().map(|(provider, text)| format!("\n## The failure of {provider}\n\n{text}"));
        self.without_secrets(format!(
            "## Olive Press {}: proof of the providers\n\n{}\n{}{}",
            env!("CARGO_PKG_VERSION"),
            fenced("", &self.machine_facts()),
            fenced("", &String::from_iter(taken.chain(skipped))),
            String::from_iter(failures),
        ))
    }
}
