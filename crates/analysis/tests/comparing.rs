use press_analysis::{
    chart::{Axes, front},
    compare::{Budgets, Comparison, Entry, Goal, Pairing, Question, Session, compare, regressions},
    export::{Card, Compared},
};
use press_records::{Error, Metrics, OperatorTime, Samples, Saved, Settings};
use serde_json::{Value, json};

const ROUNDS: u64 = 200;
const ROWS: usize = 1000;

/// It takes `microseconds` give or take 2%, and gets the first `wrong` rows wrong. Its name stands for its content.
fn model(name: &str, microseconds: u64, megabytes: u64, wrong: usize) -> Entry {
    let seed = name.bytes().map(u64::from).sum::<u64>();
    let samples = Samples {
        latency_ns: (0..ROUNDS).map(|round| microseconds * (980 + (round * round + seed * round) % 41)).collect(),
        classes: (0..ROWS).map(|row| i64::from(row >= wrong)).collect(),
        ..Samples::default()
    };
    let metrics = Metrics { size_bytes: Some(megabytes * 1_000_000), ..Metrics::default() };
    Entry {
        name: name.into(),
        job: None,
        is_baseline: false,
        digest: Some(name.into()),
        recipe: Value::Null,
        packages: [].into(),
        metrics,
        samples,
        unused_data: None,
    }
}

fn session(models: &[Entry]) -> Session {
    let conditions = json!({
        "inputs": { "origin": "file", "name": "dev.tsv", "count": ROWS, "batch_size": 1, "digest": "0123456789" },
        "agreement_kind": "top_class", "provider": "CPUExecutionProvider", "runtime": "ONNX Runtime 1", "threads": 2,
        "rounds": ROUNDS, "machine": { "name": "a", "os": "Linux", "cores": 2 },
    });
    let baseline = Entry { is_baseline: true, ..model("fp32", 20_000, 267, 90) };
    let (mut models, conditions) = ([&[baseline], models].concat(), serde_json::from_value(conditions).unwrap());
    let first = models[0].samples.classes.clone();
    for Entry { samples, is_baseline, .. } in &mut models {
        let same = samples.classes.iter().zip(&first).map(|(own, first)| f64::from(own == first));
        samples.agreement = same.filter(|_| !*is_baseline).collect();
        samples.upgrade(&[1; ROWS], &conditions);
    }
    Session { taken_at: Some(0), conditions: Some(conditions), labels: vec![1; ROWS], models, imported_from: None }
}

fn variants() -> [Entry; 3] {
    [model("int8", 10_000, 67, 96), model("int4", 25_000, 37, 94), model("broken", 5000, 67, 500)]
}

fn ask(sessions: &[Session], question: Question) -> Comparison {
    compare(sessions, &question, &Settings::default()).unwrap()
}

fn within(budgets: Budgets) -> Question {
    Question { budgets, ..Question::default() }
}

#[test]
fn the_winner_follows_the_goal_and_the_budgets_and_is_never_a_damaged_model() {
    let sessions = [session(&variants())];
    let found = ask(&sessions, Question::default());
    assert!(
        found.sentence.starts_with("int8 is the fastest: 2.00× faster (")
            && found.sentence.ends_with("4× smaller, accuracy 91.0% → 90.4%."),
        "{}",
        found.sentence
    );
    assert!(found.meets_budgets() && found.row("broken").unwrap().misses == ["its quality is degraded"]);
    let on_front = front(&found, Axes { x: None, y: Some("size_bytes".into()) }.columns(&found).unwrap().unwrap());
    assert_eq!(Vec::from_iter(on_front.iter().map(|row| &row.name)), ["int4", "int8"]);

    assert_eq!(ask(&sessions, Question { goal: Goal::Size, ..Question::default() }).winners, ["int4"]);
    let strict = ask(
        &sessions,
        within(Budgets { max_quality_drop: Some(0.4), max_size_bytes: Some(100_000_000), ..Budgets::default() }),
    );
    assert_eq!((strict.meets_budgets(), strict.winners.as_slice()), (false, ["int4".to_owned()].as_slice()));
    assert_eq!(strict.row("int8").unwrap().misses, ["its quality drop of 0.60 pt is over 0.40 pt"]);
    assert_eq!(strict.row("int4").unwrap().flags[0].code, "near-budget");
    let unknown = ask(&sessions, within(Budgets { max_vram_bytes: Some(u64::MAX), ..Budgets::default() }));
    assert_eq!(unknown.sentence, "No model meets the budgets.");
    assert!(unknown.columns.iter().all(|column| column.key != "peak_vram_bytes"));
}

#[test]
fn leaders_that_cannot_be_told_apart_are_all_named() {
    let sessions = [session(&[model("a", 10_000, 67, 91), model("b", 10_200, 67, 90), model("c", 11_000, 67, 108)])];
    assert_eq!(ask(&sessions, Question::default()).sentence, "a and b lead, and cannot be told apart in speed.");
    assert_eq!(ask(&sessions, Question { goal: Goal::Quality, ..Question::default() }).winners, ["fp32", "b", "a"]);
    assert_eq!(
        ask(&[session(&variants()[1..2])], Question::default()).sentence,
        "Nothing beats the baseline, fp32, in speed."
    );
}

#[test]
fn models_that_were_timed_apart_meet_through_their_baseline_whatever_the_machine_did_in_between() {
    let mut sessions = variants().map(|one| session(&[one]));
    sessions[1].models.iter_mut().flat_map(|it| &mut it.samples.latency_ns).for_each(|time| *time *= 3);
    let found = ask(&sessions, Question { baseline: Some("int4".into()), ..Question::default() });
    assert_eq!(Vec::from_iter(found.rows.iter().map(|row| &row.name)), ["fp32", "int8", "int4", "broken"]);
    let (fp32, int8) = (&found.rows[0], &found.rows[1]);
    assert_eq!((fp32.pairing, int8.pairing), (Pairing::Together, Pairing::Chained));
    assert!((fp32.metrics.speedup.unwrap() - 1.25).abs() < 0.02 && (int8.metrics.speedup.unwrap() - 2.5).abs() < 0.03);
    assert_eq!((int8.metrics.quality_drop, int8.metrics.agreement), (Some(0.2), Some(0.998)));
}

#[test]
fn a_model_that_was_measured_under_other_conditions_is_flagged_and_does_not_win() {
    for (pointer, value, word) in [
        ("/machine/name", json!("b"), "machine b, not a"),
        ("/threads", json!(8), "threads 8, not 2"),
        ("/inputs/batch_size", json!(4), "batch size 4, not 1"),
        ("/inputs/digest", json!("abcdefgh"), "inputs dev.tsv [abcdef], not dev.tsv [012345]"),
    ] {
        let mut other = json!(session(&[model("quick", 1000, 67, 90)]));
        *other["conditions"].pointer_mut(pointer).unwrap() = value;
        let found = ask(&[session(&variants()), serde_json::from_value(other).unwrap()], Question::default());
        let row = found.row("quick").unwrap();
        assert!(!row.is_ranked && row.flags[0].message.contains(word), "{:?}", row.flags);
        assert!(found.winners == ["int8"] && found.sentence.contains("One model is not ranked"));
        assert_eq!(found.differences.len(), 1);
    }
}

#[test]
fn only_what_differs_is_listed_and_fall_backs_and_other_load_are_told() {
    let mut only = session(&variants()[..2]);
    for (entry, bits) in only.models[1..].iter_mut().zip([8, 4]) {
        entry.recipe = json!({ "passes": { "q": { "type": "Rtn", "bits": bits } }, "output_dir": bits });
        entry.packages =
            [("onnx", "1".into()), ("olive-ai", format!("0.{bits}"))].map(|(name, it)| (name.into(), it)).into();
    }
    let time = |provider: &str, node: &str| OperatorTime {
        operator: "MatMul".into(),
        provider: provider.into(),
        nodes: vec![node.into()],
        call_ns: 1_500_000,
    };
    only.models[1].samples.operators =
        vec![time("CUDAExecutionProvider", "first"), time("CPUExecutionProvider", "second")];
    let conditions = only.conditions.as_mut().unwrap();
    (conditions.provider, conditions.other_load) = ("CUDAExecutionProvider".into(), Some(0.9));
    let found = ask(&[only], Question::default());
    assert_eq!(
        found.differences_table()[1..],
        [["recipe: passes.q.bits", "–", "8", "4"], ["package: olive-ai", "–", "0.8", "0.4"]]
    );
    assert_eq!(found.operators_table()[1], ["MatMul", "–", "3.00 ms (2 nodes)", "–"]);
    assert_eq!(found.caveats()[1], "In int8, 1 of the MatMul nodes fell back to the CPU: second");
    assert_eq!(found.notes[0].code, "disturbed");
}

#[test]
fn the_gate_trips_on_a_real_regression_and_not_on_noise_or_a_slow_day() {
    let earlier = [session(&[model("int8", 10_000, 67, 96)])];
    let judge = |now: Session| regressions(&[now], &earlier, 5.0, &Settings::default()).unwrap();
    let mut slow_day = session(&[model("int8", 10_300, 68, 97)]);
    slow_day.models.iter_mut().flat_map(|it| &mut it.samples.latency_ns).for_each(|time| *time *= 2);
    slow_day.conditions.as_mut().unwrap().machine.name = "another CI machine".into();
    let gate = judge(slow_day);
    assert!(gate.matched == 1 && gate.regressions.is_empty() && gate.unchecked.is_empty(), "{gate:?}");
    for (now, words) in [
        (model("int8", 11_000, 67, 96), "has fallen from 2.00× to 1.8"),
        (model("int8", 10_000, 80, 96), "has grown from 67.0 MB to 80.0 MB"),
        (model("int8", 10_000, 67, 108), "has dropped by 1.20"),
        (model("int8", 10_000, 67, 500), "is now degraded"),
    ] {
        let found = judge(session(&[now])).regressions;
        assert!(found.len() == 1 && found[0].contains(words), "{found:?}");
    }
    let [slower, mut busy_then, mut busy_now] =
        [11_000, 10_000, 11_000].map(|it| session(&[model("int8", it, 67, 96)]));
    for busy in [&mut busy_then, &mut busy_now] {
        busy.conditions.as_mut().unwrap().other_load = Some(1.1);
    }
    assert!(!judge(slower.clone()).regressions[0].contains("busy"));
    assert!(judge(busy_now).regressions[0].contains("The machine was busy"));
    let after_a_busy_day = regressions(&[slower], &[busy_then], 5.0, &Settings::default()).unwrap();
    assert!(after_a_busy_day.regressions[0].contains("The earlier timing was on a busy machine"));
    let mut wider = session(&[model("int8", 30_000, 67, 96)]);
    wider.conditions.as_mut().unwrap().threads = 8;
    assert_eq!(judge(wider).unchecked, ["The speed of int8: it was measured with other threads than before."]);
    assert!(regressions(&[session(&variants()[1..])], &earlier, 5.0, &Settings::default()).is_err());
}

#[test]
fn no_gate_passes_without_a_baseline_or_on_other_inputs() {
    let budgets = Budgets { max_quality_drop: Some(5.0), ..Budgets::default() };
    let sound = session(&variants()[..2]);
    assert!(ask(std::slice::from_ref(&sound), within(budgets)).meets_budgets());
    for kept in [1..2, 1..3] {
        let without_baseline = [Session { models: sound.models[kept].to_vec(), ..sound.clone() }];
        assert!(!ask(&without_baseline, within(budgets)).meets_budgets());
        assert!(
            !ask(&without_baseline, within(Budgets { min_speedup: Some(0.1), ..Budgets::default() })).meets_budgets()
        );
    }

    let (mut made_up, mut on_others) = (sound.clone(), sound.clone());
    made_up.models[1].unused_data = Some("dev.tsv".into());
    on_others.conditions.as_mut().unwrap().inputs.digest = Some("other".into());
    let found = ask(std::slice::from_ref(&made_up), within(budgets));
    assert_eq!(found.rows[1].misses, ["it was not measured on dev.tsv, which its job was given"]);
    for now in [made_up, on_others] {
        let gate = regressions(&[now], std::slice::from_ref(&sound), 5.0, &Settings::default()).unwrap();
        assert!(!gate.passes() && gate.unproven[0] == "int8", "{gate:?}");
    }
}

#[test]
fn a_model_card_says_once_why_the_quality_is_unknown() {
    let mut sessions = [session(&[Entry { job: Some(1), ..model("int8", 10_000, 67, 90) }])];
    let doubt = Error::new("few-inputs", "30 different inputs are too few to rule out damage");
    sessions[0].models[1].samples.scores[0].score.evidence.doubts.push(doubt);
    let compared = Compared { comparison: ask(&sessions, Question::default()), sessions: sessions.into(), made_at: 0 };
    let saved = Saved { job: 1, folder: String::new(), files: Vec::new(), commands: Vec::new(), notes: Vec::new() };
    let card = Card { compared: &compared, saved: &saved, base_name: "base", packaged: None, notes: &[] }.markdown();
    assert_eq!(card.to_lowercase().matches("too few").count(), 1, "{card}");
}
