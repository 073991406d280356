//! The machine, its environments and their plans as text for people.

use press_engine::{Diagnosis, EnvironmentState, Proof, ProofStep, ProviderState, Review, TokenSource, units::bytes};
use press_records::{Gpu, Hardware, Plan, Usage};
use serde::Serialize;

use crate::print::table;

const MOST_NEEDS: usize = 25;

#[derive(Serialize)]
pub struct Planned {
    #[serde(flatten)]
    pub review: Review,
    /// With `--resolve`.
    pub packages: Option<Vec<String>>,
}

pub fn diagnosis(found: &Diagnosis) -> String {
    let providers = found.providers.iter().map(|provider| {
        let (mark, state) = match provider.state {
            ProviderState::Working => ('✓', "working"),
            ProviderState::Broken => ('✗', "broken"),
            ProviderState::NotSetUp => ('·', "not set up"),
            ProviderState::Absent => ('–', "absent"),
        };
        let detail = provider.download_bytes.map_or(provider.detail.clone(), |size| {
            format!("olive-press env prepare --provider {} (downloads an estimated {})", provider.name, bytes(size))
        });
        vec![format!("  {mark} {}", provider.name), state.to_owned(), detail]
    });
    let problems = found.problems.iter().map(|finding| {
        let fix = finding.repair.as_ref().map(|id| format!("\n    olive-press env repair {id}")).unwrap_or_default();
        format!("  ✗ {}\n    {}{fix}", finding.problem.message, finding.problem.hint)
    });
    let problems =
        if found.problems.is_empty() { "  None found.".to_owned() } else { Vec::from_iter(problems).join("\n") };
    format!(
        "Machine\n{}\n\nProviders\n{}\n\nEnvironments\n{}\n\nHugging Face\n  {}\n\nProblems\n{problems}",
        hardware(&found.hardware, &found.data_folder),
        table(&Vec::from_iter(providers)),
        environments(&found.environments),
        token(found.hub_token),
    )
}

pub fn proof_step(ProofStep { provider, name, detail, problem }: &ProofStep) -> String {
    match problem {
        Some(it) => format!("✗ {provider:<9} {name:<12} {}\n  {:22} {}", it.message, "", it.hint),
        None => format!("✓ {provider:<9} {name:<12} {detail}"),
    }
}

/// What follows its steps.
pub fn proof(proof: &Proof) -> String {
    let skipped = proof.skipped.iter().map(|it| format!("– {:<9} {:<12} {}\n", it.provider, "skipped", it.reason));
    let result = if proof.passed { "Every step passed." } else { "A step failed." };
    format!("{}\n{result} The report, which holds no secrets, is {}", String::from_iter(skipped), proof.report_file)
}

pub fn environments(all: &[EnvironmentState]) -> String {
    let rows = all.iter().map(|it| {
        let state = match (it.ready, it.busy) {
            (true, true) => "in use",
            (true, false) => "ready",
            (false, true) => "being built",
            (false, false) => "needs repair",
        };
        let versions = it.contents.as_ref().map(|contents| {
            format!(
                "Python {}, Olive {}",
                contents.python,
                contents.packages.get("olive-ai").map_or("?", String::as_str)
            )
        });
        vec![format!("  {}", it.id), state.to_owned(), versions.unwrap_or_default(), it.purpose.clone()]
    });
    if all.is_empty() {
        "  None yet. A job builds the one that it needs.".to_owned()
    } else {
        table(&Vec::from_iter(rows))
    }
}

pub fn plans(all: &[Planned]) -> String {
    let one = |Planned { review, packages }: &Planned| {
        let mut lines = vec![review.path.clone()];
        lines.extend(review.plan.as_ref().map(plan));
        lines.extend(packages.as_ref().map(|packages| format!("It resolves to: {}", packages.join(" "))));
        lines
            .extend(review.error.iter().chain(&review.absent_provider).map(|it| format!("{} {}", it.message, it.hint)));
        lines.join("\n")
    };
    all.iter().map(one).collect::<Vec<_>>().join("\n\n")
}

pub fn plan(plan: &Plan) -> String {
    let cost = match (plan.ready, plan.download_bytes, plan.download_is_partial) {
        (true, ..) => "is ready".to_owned(),
        (_, 0, false) => "will be built from packages that other environments hold".to_owned(),
        (_, 0, true) => "will be built, with downloads whose size is not known beforehand".to_owned(),
        (_, size, false) => format!("will be built, with an estimated {} of downloads at most", bytes(size)),
        (_, size, true) => {
            format!("will be built, with an estimated {} of downloads, and more of unknown size", bytes(size))
        }
    };
    let row = |package: &str, reason: &str| vec![format!("  {package}"), reason.to_owned()];
    let mut rows: Vec<_> = plan.needs.iter().take(MOST_NEEDS).map(|need| row(&need.package, &need.reason)).collect();
    rows.extend(
        (plan.needs.len() > MOST_NEEDS).then(|| row(&format!("and {} more", plan.needs.len() - MOST_NEEDS), "")),
    );
    format!("The environment {} {cost}.\n{}", plan.environment, table(&rows))
}

pub fn token(source: Option<TokenSource>) -> &'static str {
    match source {
        Some(TokenSource::Variable) => "The token in HF_TOKEN is used.",
        Some(TokenSource::Keyring) => "The token in the system keyring is used.",
        Some(TokenSource::Login) => "Your `hf auth login` is used.",
        None => "No token, which is enough for public models. For gated ones: olive-press token set",
    }
}

pub fn usage(peak: &Usage) -> String {
    let gpus = peak.gpus.iter().map(|gpu| {
        let figures = [
            gpu.load_percent.map(|it| format!("{it}%")),
            gpu.memory_bytes.map(bytes),
            gpu.celsius.map(|it| format!("{it} °C")),
            gpu.watts.map(|it| format!("{it:.0} W")),
        ];
        format!("; GPU {}: {}", gpu.index, joined(figures))
    });
    format!("{:.1} cores, {} of memory{}", peak.cpu_cores, bytes(peak.memory_bytes), gpus.collect::<String>())
}

fn hardware(hardware: &Hardware, data_folder: &str) -> String {
    let machine = &hardware.machine;
    let free = |amount: Option<u64>| amount.map(|it| format!("{} free", bytes(it)));
    let cores = machine.cores.map(|it| format!("{it} logical cores"));
    let driver = hardware
        .driver
        .as_ref()
        .map(|it| joined([Some(it.version.clone()), it.cuda.as_ref().map(|it| format!("up to CUDA {it}"))]));
    let mut rows = vec![
        ("System".to_owned(), format!("{}, {}", machine.name, machine.os)),
        ("CPU".to_owned(), joined([machine.cpu.clone(), cores, Some(hardware.cpu_features.join(" "))])),
        ("Memory".to_owned(), joined([machine.memory_bytes.map(bytes), free(hardware.available_memory_bytes)])),
        ("Data folder".to_owned(), joined([Some(data_folder.to_owned()), free(hardware.free_disk_bytes)])),
        ("NVIDIA driver".to_owned(), driver.unwrap_or_else(|| "none".to_owned())),
    ];
    rows.extend(hardware.gpus.iter().map(|Gpu { index, name, memory_bytes, compute_capability, .. }| {
        let capability = compute_capability.map(|(major, minor)| format!("compute capability {major}.{minor}"));
        (format!("GPU {index}"), joined([Some(name.clone()), memory_bytes.map(bytes), capability]))
    }));
    table(&rows.into_iter().map(|(name, value)| vec![format!("  {name}"), value]).collect::<Vec<_>>())
}

fn joined<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}
