use std::{collections::BTreeSet, fs};

use press_records::{Error, JobId, QueueState, Status};
use press_store::{NewJob, Outcome, Place, Selection, Store};
use serde_json::json;
use tempfile::TempDir;

async fn open() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::open(&folder.path().join("a.db")).await.unwrap();
    (folder, store)
}

fn new_job(name: &str, urgent: bool) -> NewJob {
    NewJob {
        name: name.to_owned(),
        urgent,
        source: "r.json".into(),
        working_folder: ".".into(),
        recipe: json!({ "z": 1, "a": 2 }),
        options: serde_json::from_value(json!({
            "target": { "provider": "p", "device": "cpu" }, "measure": true, "reuse": true, "build_only": false,
            "plan": { "environment": "e", "ready": true, "locked": true, "needs": [], "download_bytes": 0, "download_is_partial": false },
        }))
        .unwrap(),
        variables: [].into(),
        notes: vec![],
        machine: "m".into(),
        stages: vec![],
        time_limit_seconds: None,
        parent: None,
    }
}

async fn claim(store: &Store) -> Option<JobId> {
    loop {
        let id = store.next_due().await.unwrap().pop()?;
        if store.claim(id).await.unwrap() {
            return Some(id);
        }
    }
}

async fn add(store: &Store, urgent: bool) -> JobId {
    store.add(&[new_job("job", urgent)], |_, _| Ok(())).await.unwrap()[0]
}

#[tokio::test]
async fn text_and_key_order_come_back_as_they_went_in() {
    let (_folder, store) = open().await;
    let name = "x'); DROP TABLE jobs; -- é";
    let id = store.add(&[new_job(name, false)], |_, _| Ok(())).await.unwrap()[0];
    let job = store.job(id).await.unwrap();
    assert_eq!((job.name.as_str(), job.recipe.to_string().as_str()), (name, r#"{"z":1,"a":2}"#));
}

#[tokio::test]
async fn jobs_are_added_all_or_none() {
    let (_folder, store) = open().await;
    let full = |index, _| if index == 1 { Err(Error::new("disk-full", "")) } else { Ok(()) };
    assert!(store.add(&[new_job("a", false), new_job("b", false)], full).await.is_err());
    assert_eq!(store.jobs(Selection::All).await.unwrap(), []);
}

#[tokio::test]
async fn only_urgent_jobs_run_until_the_queue_starts_and_it_stops_when_done() {
    let (_folder, store) = open().await;
    let (waiting, urgent) = (add(&store, false).await, add(&store, true).await);
    assert_eq!(claim(&store).await, Some(urgent));
    assert_eq!(claim(&store).await, None);
    store.finish(urgent, &Ok(Vec::new())).await.unwrap();

    store.start_queue().await.unwrap();
    assert_eq!(claim(&store).await, Some(waiting));
    assert_eq!(store.queue().await.unwrap().state, QueueState::Running);
    store.finish(waiting, &Err(Error::new("pass-failed", "no"))).await.unwrap();
    assert_eq!(store.queue().await.unwrap().state, QueueState::Idle);
    let round = store.jobs(Selection::LatestRound).await.unwrap();
    assert_eq!(round.iter().map(|job| (job.id, job.status)).collect::<Vec<_>>(), [(waiting, Status::Failed)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_job_is_claimed_twice_by_clients_that_open_at_once() {
    let folder = TempDir::new().unwrap();
    let clients: Vec<_> = (0..8)
        .map(|_| {
            let path = folder.path().join("a.db");
            tokio::spawn(async move {
                let store = Store::open(&path).await.unwrap();
                add(&store, true).await;
                claim(&store).await.unwrap()
            })
        })
        .collect();
    let mut claimed = BTreeSet::new();
    for client in clients {
        claimed.insert(client.await.unwrap());
    }
    assert_eq!(claimed, (1..=8).collect());
}

#[tokio::test]
async fn a_cancel_ends_a_queued_job_marks_a_running_one_and_leaves_a_finished_one() {
    let (_folder, store) = open().await;
    let (running, queued) = (add(&store, true).await, add(&store, true).await);
    claim(&store).await;
    assert_eq!(store.cancel(&[queued, running]).await.unwrap(), [queued]);
    assert!(store.orders(running).await.unwrap().stop);
    store.finish(running, &Ok(Vec::new())).await.unwrap();
    store.cancel(&[running]).await.unwrap();
    let statuses: Vec<_> = store.jobs(Selection::All).await.unwrap().iter().map(|job| job.status).collect();
    assert_eq!(statuses, [Status::Completed, Status::Cancelled]);
}

#[tokio::test]
async fn a_reader_gets_just_what_changed() {
    let (_folder, store) = open().await;
    let (first, _) = (add(&store, true).await, add(&store, false).await);
    let seen = store.revisions().await.unwrap().any;
    claim(&store).await;
    assert_eq!(store.changed_since(seen).await.unwrap(), [first]);

    // Progress changes a job, and no list of jobs.
    let before = store.revisions().await.unwrap();
    store.report(first, Status::SettingUp, &[], &Outcome::default()).await.unwrap();
    let after = store.revisions().await.unwrap();
    assert!(after.any > before.any && after.list == before.list);
}

#[tokio::test]
async fn a_damaged_or_newer_database_is_left_as_it_is() {
    let (folder, _store) = open().await;
    let damaged = folder.path().join("b.db");
    fs::write(&damaged, "not a database ".repeat(100)).unwrap();
    assert_eq!(Store::open(&damaged).await.unwrap_err().code, "database-damaged");
    assert_eq!(fs::read_to_string(&damaged).unwrap(), "not a database ".repeat(100));

    let newer = folder.path().join("a.db");
    let pool =
        sqlx::SqlitePool::connect_with(sqlx::sqlite::SqliteConnectOptions::new().filename(&newer)).await.unwrap();
    let future = "INSERT INTO _sqlx_migrations VALUES (9999, 'later', '2030-01-01', TRUE, x'00', 0)";
    sqlx::query(future).execute(&pool).await.unwrap();
    assert_eq!(Store::open(&newer).await.unwrap_err().code, "database-newer");
}

#[tokio::test]
async fn jobs_run_in_the_order_that_they_were_moved_to() {
    let (_folder, store) = open().await;
    for urgent in [false, false, false, false, true] {
        add(&store, urgent).await;
    }
    let order = async || Vec::from_iter(store.list().await.unwrap().iter().map(|job| job.id));
    assert_eq!(order().await, [5, 1, 2, 3, 4]);
    for (ids, place, expected) in [
        ([4, 3].as_slice(), Place::First, [4, 3, 5, 1, 2]),
        (&[5], Place::Last, [4, 3, 1, 2, 5]),
        (&[5, 4], Place::Before(1), [3, 5, 4, 1, 2]),
        (&[1, 4], Place::Before(1), [3, 5, 1, 4, 2]),
    ] {
        assert_eq!((store.reorder(ids, place).await.unwrap(), order().await), (None, expected.to_vec()));
    }
    store.start_queue().await.unwrap();
    assert_eq!(claim(&store).await, Some(3));
    assert_eq!(store.reorder(&[2, 3], Place::First).await.unwrap(), Some(3));
    assert_eq!(order().await, [3, 5, 1, 4, 2]);
}

#[tokio::test]
async fn a_stopped_job_goes_back_to_the_head_unless_it_was_cancelled_too() {
    let (_folder, store) = open().await;
    let (running, next) = (add(&store, true).await, add(&store, true).await);
    for is_cancelled in [false, true] {
        store.start_queue().await.unwrap();
        assert_eq!(claim(&store).await, Some(running));
        store.stop_queue().await.unwrap();
        store.cancel(if is_cancelled { &[1] } else { &[] }).await.unwrap();
        assert_eq!(store.put_back(running, &[], || Ok(())).await.unwrap(), !is_cancelled);
        assert_eq!((claim(&store).await, store.job(next).await.unwrap().status), (None, Status::Queued));
    }
}

#[tokio::test]
async fn an_older_database_is_copied_aside_and_then_opens_whole() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a.db");
    let connect = async |path| {
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(path).create_if_missing(true);
        sqlx::SqlitePool::connect_with(options).await.unwrap()
    };
    let old = connect(path.clone()).await;
    sqlx::migrate!("../../migrations").run_to(2, &old).await.unwrap();
    let insert = "INSERT INTO jobs (name, status, position, urgent, source, working_folder, recipe, options, variables,
        recipe_notes, machine, stages, created_at) VALUES ('kept', 'queued', 1, 0, '', '', '{}', ?, '{}', '[]', '', '[]', 0)";
    sqlx::query(insert).bind(json!(new_job("", false).options).to_string()).execute(&old).await.unwrap();
    let conditions = json!({
        "inputs": { "origin": "file", "name": "d", "count": 1, "batch_size": 1 }, "provider": "p", "runtime": "r",
        "threads": 1, "rounds": 1, "machine": { "name": "m", "os": "o" },
    });
    let measured = r#"UPDATE jobs SET status = 'completed'; INSERT INTO measurements VALUES (7, 0, ?, '[]');
        INSERT INTO subjects VALUES (1, 7, 'candidate', 1, '{"speedup": 2}', '{"format": "onnx", "path": "", "olive": {}}',
            '{"threads": 1, "latency_ns": [5], "classes": [], "agreement": []}')"#;
    sqlx::query(measured).bind(conditions.to_string()).execute(&old).await.unwrap();
    old.close().await;

    // Damage in a page that opening never reads.
    let mut damaged = fs::read(&path).unwrap();
    let at = damaged.windows(10).position(|bytes| bytes == b"keptcomple").unwrap() / 4096 * 4096;
    damaged[at..at + 4096].fill(0xff);
    fs::write(folder.path().join("b.db"), &damaged).unwrap();
    assert_eq!(Store::open(&folder.path().join("b.db")).await.unwrap_err().code, "database-damaged");
    assert!(fs::read(folder.path().join("b.db")).unwrap()[4096..] == damaged[4096..]);

    let store = Store::open(&path).await.unwrap();
    let (job, measurement) = (store.job(1).await.unwrap(), store.measurements(1).await.unwrap().remove(0));
    assert_eq!((job.name.as_str(), job.pinned, job.metrics.speedup), ("kept", false, Some(2.0)));
    assert_eq!((measurement.candidates[0].name.as_str(), measurement.candidates[0].samples.latency_ns[0]), ("kept", 5));
    let backup = connect(folder.path().join("a.schema-2.db")).await;
    let held = sqlx::query_as("SELECT name, (SELECT max(version) FROM _sqlx_migrations) FROM jobs").fetch_one(&backup);
    assert_eq!(held.await.ok(), Some(("kept".to_owned(), 2)));
}
