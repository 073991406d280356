use press_records::{
    BaselineOrigin, Conditions, DropUnit, Error, InputsOrigin, Metrics, Quality, ScoreResult, Scores, Speed,
};

use crate::{Judgement, quality::capitalised, units, verdict};

const ON_AN_NVIDIA_GPU: &str = " Each call copies its inputs to the GPU and its outputs back. \
    From Ampere on, float32 is multiplied as TF32 unless the model's settings turn that off.";
/// Sizes this close are called the same.
const SAME_SIZE_WITHIN: f64 = 1.05;

/// What was gained and what it cost. Damage comes first, and so does a doubt.
pub fn sentence(metrics: &Metrics, scores: &Scores, judgement: &Judgement, conditions: Option<&Conditions>) -> String {
    let quality = conditions.and_then(|conditions| quality(scores, conditions));
    let rate = |rate: Option<f64>, unit: &str| rate.map(|rate| units::three_figures(rate) + unit);
    let generation = rate(metrics.times_real_time, "× real time").or(rate(metrics.tokens_per_second, " tokens/s"));
    let first_token = metrics.time_to_first_token_ms.filter(|_| conditions.is_some_and(|it| it.by_generation));
    let first_token = first_token.map(|ms| format!("the first in {}", units::milliseconds(ms)));
    let gains = [speed(metrics, verdict::speed(metrics)), generation, first_token, size(metrics)].into_iter().flatten();
    let word = if judgement.quality == Quality::Degraded { "degraded" } else { "unknown" };
    let lead = match (judgement.finding_beside(scores.main()), &quality) {
        (Some(finding), Some(figures)) => format!("{finding} ({figures})"),
        (_, Some(figures)) if judgement.quality == Quality::Degraded => figures.clone(),
        (_, None) if conditions.is_some_and(|it| it.baseline.is_some()) => "no score could be measured".to_owned(),
        _ => return capitalised(&gains.chain(quality).collect::<Vec<_>>().join(", ")),
    };
    format!("Quality {word}: {lead}; {}", gains.collect::<Vec<_>>().join(", ")).trim_end_matches([';', ' ']).to_owned()
}

/// Against what, on what, and how a measurement was taken.
pub fn method(conditions: &Conditions) -> String {
    let against = match &conditions.baseline {
        Some(BaselineOrigin::Input) => "in turn with the input model".to_owned(),
        Some(BaselineOrigin::Pass { pass }) => format!("in turn with the full-precision ONNX model from `{pass}`"),
        Some(BaselineOrigin::Framework) => "in turn with the input model in its own framework".to_owned(),
        Some(BaselineOrigin::Chosen) => "in turn with the other models".to_owned(),
        None => "alone".to_owned(),
    };
    let Conditions { inputs, rounds, provider, threads, .. } = conditions;
    let source = match inputs.origin {
        InputsOrigin::File => format!("inputs from {}", inputs.name),
        InputsOrigin::Recipe => format!("batches of the recipe's data `{}`", inputs.name),
        InputsOrigin::Synthesised => format!("synthesised inputs ({})", inputs.name),
    };
    let blocks = conditions.blocks.map(|blocks| format!(" in {blocks} blocks, with one model in memory at a time"));
    let blocks = blocks.unwrap_or_default();
    let on_a_gpu = conditions.gpu.as_ref().map_or("", |_| ON_AN_NVIDIA_GPU);
    let settings = match conditions.spins.zip(conditions.calls_per_visit) {
        Some((false, _)) => " The machine was busy, so thread spinning was off.".to_owned(),
        Some((_, 1)) => " The runtime had its default settings.".to_owned(),
        Some((_, calls)) => {
            format!(" The runtime had its default settings, and the models took turns of {calls} calls.")
        }
        None => String::new(),
    };
    let generation = if conditions.by_generation { " The speed-up is that of generating tokens." } else { "" };
    format!(
        "Timed {against} for {rounds} rounds{blocks}, on {} {source}, at batch size {}, on {provider} with {threads} {}.{settings}{generation}{on_a_gpu}",
        inputs.count,
        inputs.batch_size,
        if *threads == 1 { "thread" } else { "threads" },
    )
}

pub fn busy_server() -> Error {
    Error::new(
        "disturbed",
        "An Olive Press server answered requests during the timing, so its latencies may be too high.",
    )
    .hint("Stop the server, and measure again.")
}

/// A note, if other programs took enough of the machine to slow the timing.
pub fn disturbance(conditions: &Conditions) -> Option<Error> {
    if conditions.beside_a_server {
        return Some(busy_server());
    }
    let tolerated = (f64::from(conditions.machine.cores.unwrap_or(1)) / 10.0).max(0.25);
    let load = conditions.other_load.filter(|load| *load > tolerated)?;
    let message = format!("Other programs kept {load:.1} cores busy during the timing, so its latencies are too high.");
    Some(Error::new("disturbed", message).hint("Speed-ups are affected less. Measure again on a quiet machine."))
}

fn speed(metrics: &Metrics, verdict: Speed) -> Option<String> {
    let (Some(estimate), Some(low), Some(high)) = (metrics.speedup, metrics.speedup_low, metrics.speedup_high) else {
        return metrics.latency_ms.map(|ms| format!("{} a call", units::milliseconds(ms)));
    };
    Some(match verdict {
        Speed::Faster => format!("{estimate:.2}× faster ({low:.2} to {high:.2})"),
        Speed::Slower => format!("{:.2}× slower ({:.2} to {:.2})", 1.0 / estimate, 1.0 / high, 1.0 / low),
        Speed::Same => format!("the same speed ({low:.2}× to {high:.2}×)"),
        Speed::Unknown => format!("speed too noisy to call ({low:.2}× to {high:.2}×)"),
    })
}

fn size(metrics: &Metrics) -> Option<String> {
    let times = |ratio: f64| format!("{ratio:.1}").trim_end_matches(".0").to_owned();
    Some(match metrics.compression {
        Some(ratio) if ratio > SAME_SIZE_WITHIN => format!("{}× smaller", times(ratio)),
        Some(ratio) if 1.0 / ratio > SAME_SIZE_WITHIN => format!("{}× larger", times(1.0 / ratio)),
        Some(_) => "the same size".to_owned(),
        None => units::bytes(metrics.size_bytes?),
    })
}

/// The main score, with the agreements where its values alone tell little, as a perplexity's do.
fn quality(scores: &Scores, conditions: &Conditions) -> Option<String> {
    let inputs = if conditions.inputs.origin == InputsOrigin::Synthesised { "synthesised inputs" } else { "inputs" };
    let phrase = |ScoreResult { value, baseline, score, .. }: &ScoreResult| {
        let values = Vec::from_iter(baseline.iter().chain([value]).map(|it| units::score(*it, score.format)));
        let text = score.phrase.replace("{value}", &values.join(" → ")).replace("{inputs}", inputs);
        text.trim_end_matches(" on inputs").trim_end_matches(" in the inputs").to_owned()
    };
    let main = scores.main()?;
    let others = scores.0.iter().filter(|it| it.score.is_agreement && main.score.unit == DropUnit::Percent);
    let text = Vec::from_iter([main].into_iter().chain(others).map(phrase)).join(", ");
    Some(if inputs == "inputs" || text.contains(inputs) { text } else { format!("{text} on {inputs}") })
}

#[cfg(test)]
mod tests {
    use press_records::{AgreementKind, Inputs, Machine, Settings};

    use super::*;

    fn conditions(origin: InputsOrigin, kind: AgreementKind) -> Conditions {
        Conditions {
            task: None,
            baseline: Some(BaselineOrigin::Pass { pass: "convert".into() }),
            inputs: Inputs {
                origin,
                name: "dev.tsv".into(),
                count: 872,
                batch_size: 1,
                shape: String::new(),
                digest: None,
            },
            agreement_kind: Some(kind),
            provider: "CPUExecutionProvider".into(),
            gpu: None,
            runtime: String::new(),
            threads: 2,
            rounds: 240,
            other_load: None,
            blocks: None,
            calls_per_visit: Some(4),
            spins: Some(true),
            by_generation: false,
            beside_a_server: false,
            machine: Machine { name: "a".into(), os: "b".into(), cpu: None, cores: None, memory_bytes: None },
        }
    }

    #[test]
    fn the_method_says_what_a_call_on_a_gpu_includes() {
        let on_cpu = conditions(InputsOrigin::File, AgreementKind::TopClass);
        let on_gpu = method(&Conditions { gpu: Some("L4".into()), ..on_cpu.clone() });
        assert!(
            on_gpu.contains("copies its inputs") && on_gpu.contains("TF32") && method(&on_cpu).ends_with("of 4 calls.")
        );
    }

    fn say(speedup: [f64; 3], compression: f64, accuracy: Option<f64>, agreement: f64, on: &Conditions) -> String {
        let metrics = Metrics {
            speedup_low: Some(speedup[0]),
            speedup: Some(speedup[1]),
            speedup_high: Some(speedup[2]),
            compression: Some(compression),
            agreement: Some(agreement),
            accuracy,
            ..Metrics::default()
        };
        let baseline = Metrics { accuracy: accuracy.map(|_| 0.9106), ..Metrics::default() };
        let scores = Scores::of_metrics(&metrics, &baseline, on);
        sentence(&metrics, &scores, &Judgement::of(&scores, &Settings::default()), Some(on))
    }

    #[test]
    fn a_good_result_leads_with_its_gain() {
        let on = conditions(InputsOrigin::File, AgreementKind::TopClass);
        assert_eq!(
            say([1.72, 1.76, 1.80], 3.98, Some(0.9048), 0.978, &on),
            "1.76× faster (1.72 to 1.80), 4× smaller, accuracy 91.1% → 90.5%"
        );
        assert_eq!(
            method(&on),
            "Timed in turn with the full-precision ONNX model from `convert` for 240 rounds, on 872 inputs from dev.tsv, \
             at batch size 1, on CPUExecutionProvider with 2 threads. \
             The runtime had its default settings, and the models took turns of 4 calls."
        );
    }

    #[test]
    fn damage_comes_first() {
        assert_eq!(
            say([0.64, 0.68, 0.72], 10.0, None, 0.473, &conditions(InputsOrigin::Recipe, AgreementKind::TopClass)),
            "Quality degraded: same top class on 47.3% of inputs; 1.47× slower (1.39 to 1.56), 10× smaller"
        );
    }

    #[test]
    fn synthesised_inputs_are_named() {
        assert_eq!(
            say([0.99, 1.0, 1.01], 1.0, None, 0.99991, &conditions(InputsOrigin::Synthesised, AgreementKind::Cosine)),
            "Quality unknown: it was measured by one cosine alone, which can hide damage (cosine similarity 0.9999 on \
             synthesised inputs); the same speed (0.99× to 1.01×), the same size"
        );
    }
}
