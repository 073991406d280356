use std::{collections::BTreeSet, fs};

use press_records::{Error, JobId, QueueState, Status};
use press_store::{NewJob, Selection, Store};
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
    assert_eq!(store.claim().await.unwrap(), Some(urgent));
    assert_eq!(store.claim().await.unwrap(), None);
    store.finish(urgent, &Ok(None)).await.unwrap();

    store.start_queue().await.unwrap();
    assert_eq!(store.claim().await.unwrap(), Some(waiting));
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
                store.claim().await.unwrap().unwrap()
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
    store.claim().await.unwrap();
    assert!(store.cancel(queued).await.unwrap());
    assert!(!store.cancel(running).await.unwrap());
    assert!(store.cancel_requested(running).await.unwrap());
    store.finish(running, &Ok(None)).await.unwrap();
    store.cancel(running).await.unwrap();
    let statuses: Vec<_> = store.jobs(Selection::All).await.unwrap().iter().map(|job| job.status).collect();
    assert_eq!(statuses, [Status::Completed, Status::Cancelled]);
}

#[tokio::test]
async fn a_reader_gets_just_what_changed() {
    let (_folder, store) = open().await;
    let (first, _) = (add(&store, true).await, add(&store, false).await);
    let seen = store.revision().await.unwrap();
    store.claim().await.unwrap();
    let changed = store.jobs(Selection::ChangedSince(seen)).await.unwrap();
    assert_eq!(changed.iter().map(|job| job.id).collect::<Vec<_>>(), [first]);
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
