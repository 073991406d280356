//! Estimates how long a job will take, and how far it has come. The method is in `docs/reference/queue.md`.

use press_records::{DataKind, DataSummary, Job, Kind, Progress, Stage, StageKind, StageStatus, Timestamp};

use crate::{stages, tasks::TEXT_GENERATION};

/// Of a search whose model's size was not known.
const USUAL_SEARCH_SECONDS: f64 = 120.0;
/// Most searches go on to more candidates, which is known only once they have measured the first.
const SECOND_SELECTION: f64 = 0.7;
/// The inputs that are made up where there is no data, and the most that a search scores.
const ROWS: (u32, u32) = (64, 12_000);

/// For a search, once its environment and its model are there. The rates are those of two cores.
pub fn search_seconds(model_bytes: u64, task: Option<&str>, data: Option<&DataSummary>, threads: u32) -> u32 {
    let (megabytes, rows) = (model_bytes as f64 / 1e6, data.map_or(ROWS.0, |it| it.rows.min(ROWS.1)));
    let task = task.unwrap_or_default();
    let a_row = match data.map(|it| it.kind) {
        _ if task.starts_with("text2text") => 5e-3,
        Some(DataKind::Clips | DataKind::Parallel) => 1e-2,
        Some(DataKind::Boxes) => 2e-2,
        Some(DataKind::Retrieval) => 5e-3,
        Some(DataKind::Images | DataKind::Arrays | DataKind::Questions) => 1.2e-3,
        Some(DataKind::Text | DataKind::Entities) | None => 1.4e-4,
    };
    // A language model is scored on the same number of tokens, however long the text.
    let scoring = megabytes * if task.starts_with(TEXT_GENERATION) { 1.0 } else { a_row * f64::from(rows) };
    (45.0 + 0.06 * megabytes + scoring * (2.0 / f64::from(threads.max(1))).powf(0.7)) as u32
}

/// Nothing unless the job is at work.
pub fn of(job: &Job, now: Timestamp) -> Option<Progress> {
    let search = matches!(job.kind(), Kind::Search { .. })
        .then(|| job.options.expected_seconds.map_or(USUAL_SEARCH_SECONDS, f64::from));
    let limit = if let Kind::Search { request, .. } = job.kind() { request.seconds } else { None };
    let expected = |stage: &Stage| expected_seconds(stage, search, job.options.plan.ready);
    // How many trials a repair or a load test takes depends on what they find.
    let is_open_ended = matches!(job.kind(), Kind::Repair { .. } | Kind::LoadTest { .. });
    let found = job.status.is_active().then(|| estimate(&job.stages, expected, limit, now))?;
    Some(if is_open_ended { Progress { done: None, seconds_left: None, ..found } } else { found })
}

fn estimate(all: &[Stage], expected: impl Fn(&Stage) -> f64, limit: Option<u32>, now: Timestamp) -> Progress {
    let ended = || all.iter().filter(|it| ![StageStatus::Pending, StageStatus::Running].contains(&it.status));
    let running = all.iter().find(|it| it.status == StageStatus::Running);
    let elapsed = running.and_then(|it| it.started_at).map_or(0.0, |at| (now - at).max(0) as f64 / 1000.0);
    let share = running.and_then(|it| it.progress).unwrap_or(0.0).clamp(0.0, 1.0);
    // What has been done tells how this machine and this model differ from the usual, but not for sure.
    let pace = |among: &dyn Fn(&Stage) -> bool, assumed: f64| {
        let tells = |it: &&Stage| is_work(it) && !it.cached && among(it);
        let doubt = all.iter().filter(tells).map(&expected).sum::<f64>() / 4.0 + 1.0;
        let begun = running.filter(|it| tells(it) && share > 0.0).map(|it| (elapsed, share * expected(it)));
        let times = ended().filter(tells).map(|it| (it.seconds, expected(it))).chain(begun);
        let (taken, usual) = times.fold((doubt * assumed, doubt), |sums, own| (sums.0 + own.0, sums.1 + own.1));
        taken / usual
    };
    // Building says less of measuring than measuring does, since it is often reused.
    let is_measuring = |it: &Stage| it.kind == StageKind::Measurement;
    let overall = pace(&|_| true, 1.0);
    let (measuring, building) = (pace(&is_measuring, overall), pace(&|it| !is_measuring(it), overall));
    let pace_like = |stage: &Stage| if is_measuring(stage) { measuring } else { building };
    let expected = |stage: &Stage| expected(stage) * if is_work(stage) { pace_like(stage) } else { 1.0 };

    let of_running = running.map_or(0.0, |stage| {
        let by_rate = if share > 0.0 { elapsed * (1.0 - share) / share } else { 0.0 };
        share * by_rate + (1.0 - share) * (expected(stage) - elapsed).max(elapsed / 4.0)
    });
    let mut left = of_running + all.iter().filter(|it| it.status == StageStatus::Pending).map(expected).sum::<f64>();
    let first_selection = all.iter().find(|it| it.name == "select");
    let is_to_come = |it: &&Stage| [StageStatus::Pending, StageStatus::Running].contains(&it.status);
    left += first_selection.filter(is_to_come).map_or(0.0, |it| SECOND_SELECTION * expected(it));
    if let Some(limit) = limit.filter(|_| running.is_none_or(is_work)) {
        let worked = elapsed + ended().filter(|it| is_work(it)).map(|it| it.seconds).sum::<f64>();
        left = left.min(f64::from(limit) - worked).max(1.0);
    }
    let spent = elapsed + ended().map(|it| it.seconds).sum::<f64>();
    Progress {
        doing: running.map_or_else(|| "Starting".to_owned(), stages::in_words),
        done: Some(spent / (spent + left.max(1.0))),
        seconds_left: Some(left.ceil() as u32),
    }
}

fn is_work(stage: &Stage) -> bool {
    ![StageKind::Environment, StageKind::Download, StageKind::Dispatch, StageKind::Transfer].contains(&stage.kind)
}

fn expected_seconds(stage: &Stage, search: Option<f64>, has_environment: bool) -> f64 {
    match (stage.kind, search) {
        (StageKind::Environment, _) if !has_environment => 90.0,
        (StageKind::Environment | StageKind::Verification, _) => 1.0,
        (StageKind::Probe | StageKind::Download | StageKind::Dispatch | StageKind::Transfer, _) => 3.0,
        (_, Some(whole)) => whole * stages::share_of_a_search(&stage.name),
        (StageKind::Startup, _) => 4.0,
        (StageKind::Inputs, _) => 2.0,
        (StageKind::Measurement, _) if stage.name == stages::MEMORY => 3.0,
        (StageKind::Pass | StageKind::Evaluation | StageKind::Measurement, _) => 10.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The stages at a moment of a search whose stages take these seconds. The fifth and sixth are for a second group
    /// of candidates, and are not known before they start.
    fn at(second: f64, times: [f64; 7]) -> Vec<Stage> {
        let mut all = stages::of_a_search().to_vec();
        all.insert(4, Stage::pending(StageKind::Pass, "build more candidates", ""));
        all.insert(5, Stage::pending(StageKind::Measurement, "select again", ""));
        let mut began = 0.0;
        let place = |(at, (stage, seconds)): (usize, (Stage, f64))| {
            let (started_at, into) = (Some((began * 1000.0) as i64), second - began);
            began += seconds;
            let progress = (stage.kind == StageKind::Measurement).then_some(into / seconds);
            match into {
                _ if [4, 5].contains(&at) && (into < 0.0 || seconds == 0.0) => None,
                ..0.0 => Some(stage),
                _ if into < seconds => Some(Stage { status: StageStatus::Running, started_at, progress, ..stage }),
                _ => Some(Stage { status: StageStatus::Done, seconds, ..stage }),
            }
        };
        all.into_iter().zip(times).enumerate().filter_map(place).collect()
    }

    #[test]
    fn the_bar_follows_the_time_of_real_searches_even_where_the_first_estimate_was_off() {
        let searches = [
            (93.0, [11.0, 1.0, 25.0, 18.0, 5.0, 13.0, 17.0]),
            (54.0, [18.0, 2.0, 23.0, 11.0, 0.0, 0.0, 12.0]),
            (78.0, [2.0, 2.0, 12.0, 21.0, 3.0, 21.0, 15.0]),
            // Its builds were reused, and its measurements slow.
            (153.0, [7.0, 1.0, 4.0, 55.0, 3.0, 74.0, 81.0]),
        ];
        for (first_estimate, times) in searches {
            for (slowness, share) in [0.5, 1.0, 2.0].into_iter().flat_map(|it| [(it, 0.25), (it, 0.5), (it, 0.75)]) {
                let times = times.map(|it| it * slowness);
                let second = share * times.iter().sum::<f64>();
                let expected = |stage: &Stage| expected_seconds(stage, Some(first_estimate), true);
                let done = estimate(&at(second, times), expected, None, (second * 1000.0) as i64).done.unwrap();
                let most = if slowness == 1.0 { 0.17 } else { 0.22 };
                assert!((done - share).abs() < most, "{done} at {share} of {times:?}");
            }
        }
    }

    #[test]
    fn a_search_with_a_time_limit_has_no_more_left_than_that() {
        let found = estimate(&at(20.0, [17.0, 2.0, 23.0, 31.0, 0.0, 0.0, 17.0]), |_| 500.0, Some(60), 20_000);
        assert_eq!((found.seconds_left, found.doing.as_str()), (Some(40), "Building candidates"));
    }
}
