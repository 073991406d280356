use press_analysis::search::{
    Assessment, Fewest, choose, clear_loss, for_choosing, is_on_front, nearest_miss, over_budget_overall, standing,
    worth_repairing,
};
use press_records::{Metrics, Scores, Search, SearchGoal, Settings, Standing};
use serde_json::json;

const SPEED: Search = Search {
    goal: SearchGoal::Speed,
    max_quality_drop: 1.0,
    max_size_bytes: None,
    max_latency_ms: None,
    seconds: None,
    runtime: None,
    all_candidates: false,
};

fn model(speedup: f64, megabytes: u64, drop: f64, agreement: f64) -> Metrics {
    Metrics {
        speedup: Some(speedup),
        speedup_low: Some(speedup * 0.99),
        speedup_high: Some(speedup * 1.01),
        latency_ms: Some(20.0 / speedup),
        size_bytes: Some(megabytes * 1_000_000),
        compression: Some(400.0 / megabytes as f64),
        quality_drop: Some(drop),
        quality_drop_low: Some(drop - 0.5),
        quality_drop_high: Some(drop + 0.5),
        agreement: Some(agreement),
        ..Metrics::default()
    }
}

#[test]
fn a_budget_is_met_or_missed_only_by_a_whole_interval() {
    let standings = [0.5, 0.6, 1.5, 1.6].map(|drop| standing(&model(1.0, 1, drop, 1.0), 1.0).unwrap());
    assert_eq!(standings, [Standing::Met, Standing::CannotTell, Standing::CannotTell, Standing::Missed]);
}

#[test]
fn a_loss_is_told_in_plain_words_with_the_rows_that_would_settle_it() {
    let said = |[drop, low, high]: [f64; 3], rows| {
        let [quality_drop, quality_drop_low, quality_drop_high] = [drop, low, high].map(Some);
        let metrics = Metrics { quality_drop, quality_drop_low, quality_drop_high, ..Metrics::default() };
        Assessment::of(&metrics, &Scores::default(), &Settings::default(), 1.0, rows).sentence
    };
    assert_eq!(
        said([-1.89, -6.83, 3.2], 53),
        "No loss of quality was seen, but 53 rows cannot rule out a loss of 3.2 points. About 1,400 rows would settle it."
    );
    assert_eq!(
        said([0.25, 0.0, 0.5], 2000),
        "It lost 0.25 points of quality, and 2,000 rows show that it is within the budget of 1 point."
    );
    assert_eq!(
        said([3.0, 2.0, 4.0], 400),
        "It lost 3 points of quality on 400 rows, which is over the budget of 1 point."
    );
    assert_eq!(
        said([1.5, -0.2, 4.0], 87),
        "It lost 1.5 points of quality, which is over the budget of 1 point, but on 87 rows the true loss may be anywhere \
         from 0 points to 4 points. About 2,200 rows would settle it."
    );
    assert!(said([1.0, 0.5, 1.5], 400).ends_with("so near the budget of 1 point that few data sets would settle it."));
}

#[test]
fn the_nearest_miss_is_the_least_damaged_that_gains_and_its_wider_budget_lets_it_in() {
    let all = [model(3.0, 100, 6.0, 0.9), model(2.0, 100, 1.8, 0.97), model(0.9, 100, 0.0, 1.0)];
    let (at, wider) = nearest_miss(&all.each_ref(), &SPEED).unwrap();
    assert_eq!((at, choose(&all.each_ref(), &Search { max_quality_drop: wider.unwrap(), ..SPEED })), (1, Some(1)));
    assert_eq!(nearest_miss(&[&all[2]], &SPEED), Some((0, None)));
}

#[test]
fn the_choice_follows_the_goal_and_the_limits_and_agreement_settles_a_tie() {
    let all = [
        model(3.0, 100, 1.2, 0.95),
        model(2.0, 100, 0.1, 0.97),
        model(1.97, 100, 0.9, 0.99),
        model(0.9, 50, 0.0, 0.98),
    ];
    let all = all.each_ref();
    assert_eq!(choose(&all, &SPEED), Some(2));
    assert_eq!(choose(&all, &Search { goal: SearchGoal::Size, ..SPEED }), Some(3));
    assert_eq!(choose(&all, &Search { goal: SearchGoal::Size, max_latency_ms: Some(10.0), ..SPEED }), Some(1));
    assert_eq!(choose(&all, &Search { max_size_bytes: Some(60_000_000), ..SPEED }), None);
    assert_eq!(all.map(|own| is_on_front(own, &all)), [true, true, false, true]);
    let close = [&model(2.0, 101, 0.1, 0.99), &model(2.04, 100, 0.3, 0.98), &model(2.2, 100, 0.5, 0.97)];
    assert_eq!(close.map(|own| is_on_front(own, &close)), [true, false, true]);
    assert_eq!(worth_repairing(&all, Some(all[2]), &SPEED), Some(0));
    assert_eq!(worth_repairing(&all, Some(&model(2.8, 100, 0.0, 1.0)), &SPEED), None);
    let writer = |drop| Metrics { tokens_per_second: Some(50.0), ..model(3.0, 100, drop, 0.9) };
    assert_eq!([4.0, 6.0].map(|drop| worth_repairing(&[&writer(drop)], None, &SPEED)), [Some(0), None]);
}

#[test]
fn a_choice_that_had_no_check_never_meets_the_budget() {
    let found = Assessment::of(&model(2.0, 1, 0.0, 1.0), &Scores::default(), &Settings::default(), 1.0, 96).unchecked();
    assert_eq!(found.standing, Some(Standing::CannotTell));
    assert!(found.sentence.ends_with("no time was left to check that on other rows, so it may be over the budget."));
}

#[test]
fn only_a_clear_loser_is_dropped_early() {
    let all =
        [model(2.0, 100, 0.0, 0.99), model(1.9, 100, 1.4, 0.98), model(1.2, 100, 0.0, 0.98), model(1.2, 400, 0.0, 1.0)];
    let (all, more) = (all.each_ref(), [model(3.0, 100, 9.0, 0.5), model(0.5, 10, 0.0, 1.0)]);
    assert_eq!(all.map(|own| clear_loss(own, &all, &SPEED).is_some()), [false, false, true, false]);
    assert!(more.iter().all(|own| clear_loss(own, &all, &SPEED).is_some()));
    assert_eq!(clear_loss(&more[1], &all, &Search { goal: SearchGoal::Size, ..SPEED }), None);
}

#[test]
fn the_fewest_nodes_are_found_in_few_trials() {
    for (count, least) in [(1, 1), (7, 0), (300, 1)] {
        for needed in least..=count + 1 {
            let (mut fewest, mut trials) = (Fewest::among(count, least), 0);
            while let Some(tried) = fewest.to_try() {
                fewest.learn(tried, tried >= needed);
                trials += 1;
            }
            assert_eq!(fewest.found().is_some(), needed <= count);
            assert!(fewest.found().is_none_or(|found| (needed..=needed + needed / 7).contains(&found)) && trials <= 11);
        }
    }
}

/// A classifier that is right on all but `lost` of the rows which the original gets right.
fn classifier(rows: usize, lost: usize, expected_drop: Option<f64>) -> (Metrics, Scores) {
    let samples = |wrong: usize| {
        let values = Vec::from_iter((0..rows).map(|row| f64::from(row >= wrong)));
        let score = json!({
            "key": "accuracy", "label": "", "heading": "", "phrase": "", "higher_is_better": true, "unit": "points",
            "format": "percent", "is_agreement": false, "has_limit": true, "method": "share", "values": values,
            "evidence": { "expected_drop": expected_drop },
        });
        [serde_json::from_value(score).unwrap()]
    };
    let scores = press_analysis::scores(&samples(lost), &samples(0));
    (model(2.0, 100, 0.0, 1.0).with_scores(&scores), scores)
}

#[test]
fn on_few_rows_the_distance_decides_and_on_many_the_answers_do() {
    let is_chosen = |rows, lost, expected| {
        let (metrics, scores) = classifier(rows, lost, expected);
        choose(&[&for_choosing(&metrics, &scores)], &SPEED).is_some()
    };
    assert_eq!([is_chosen(52, 2, Some(0.3)), is_chosen(52, 2, None)], [true, false]);
    assert_eq!([is_chosen(52, 0, Some(3.0)), is_chosen(52, 0, None)], [false, true]);
    assert_eq!([is_chosen(2000, 40, Some(0.3)), is_chosen(2000, 4, Some(3.0))], [false, true]);

    let overall = |rows, lost: [usize; 2]| {
        let [(selection, _), (check, scores)] = lost.map(|lost| classifier(rows, lost, Some(0.3)));
        over_budget_overall([(&selection, rows as u32), (&check, rows as u32)], &scores, 1.0).is_some()
    };
    assert_eq!(
        [overall(400, [2, 7]), overall(400, [1, 7]), overall(52, [1, 2]), overall(52, [0, 9])],
        [true, false, false, true]
    );
}
