//! Moves a job's files to its worker and back, a chunk at a time.

use std::path::PathBuf;

use press_records::Result;
use press_runtime::protocol::Observer;

use super::seat::Seat;
use crate::{
    cluster::{
        depot::{Entry, below, changed, read_chunk},
        protocol::{Question, Results},
    },
    runner::attempt::Attempt,
    units,
};

/// Returns the bytes that travelled.
pub async fn send(attempt: &Attempt<'_>, seat: &Seat<'_>, contents: &[(Entry, PathBuf)]) -> Result<u64> {
    let turn = seat.connection.sending.borrow_mut().entry(seat.worker.address.clone()).or_default().clone();
    let _alone = turn.lock().await;
    let offer = Question::Offer(contents.iter().map(|(entry, _)| entry.clone()).collect());
    let (held, _) = seat.ask::<Vec<u64>>(offer, &[]).await?;
    let mut meter = Meter::new(attempt, "Sent", contents.iter().map(|it| &it.0), &held);
    for ((entry, file), mut offset) in contents.iter().zip(held) {
        while offset < entry.size {
            let chunk = meter.count(entry, read_chunk(file, offset)?)?;
            (offset, _) = seat.ask(Question::Put { file: entry.clone(), offset }, &chunk).await?;
        }
    }
    Ok(meter.finish())
}

pub async fn fetch(attempt: &Attempt<'_>, seat: &Seat<'_>, results: &Results) -> Result<u64> {
    let depot = &attempt.shift.depot;
    let held = depot.held(results.files.clone()).await?;
    let mut meter = Meter::new(attempt, "Fetched", results.files.iter(), &held);
    for (entry, mut offset) in results.files.iter().zip(held) {
        let place = below(&attempt.folder.output(), &entry.path)?;
        if offset < entry.size {
            // Another job, or an earlier file of this one, may have brought it meanwhile.
            offset = depot.held(vec![entry.clone()]).await?[0];
        }
        while offset < entry.size {
            let ((), chunk) = seat.ask(Question::Get { file: entry.clone(), offset }, &[]).await?;
            let (chunk, own) = (meter.count(entry, chunk)?, entry.clone());
            offset = depot.with(move |it| it.append(&own, offset, &chunk)).await?;
        }
        let own = entry.clone();
        depot.with(move |it| it.deliver(&own, &place)).await?;
    }
    Ok(meter.finish())
}

struct Meter<'a> {
    attempt: &'a Attempt<'a>,
    verb: &'static str,
    all: u64,
    due: u64,
    moved: u64,
}

impl<'a> Meter<'a> {
    fn new<'e>(
        attempt: &'a Attempt<'a>,
        verb: &'static str,
        files: impl Iterator<Item = &'e Entry>,
        held: &[u64],
    ) -> Self {
        let all = files.map(|entry| entry.size).sum::<u64>();
        Self { attempt, verb, all, due: all.saturating_sub(held.iter().sum()), moved: 0 }
    }

    fn count(&mut self, entry: &Entry, chunk: Vec<u8>) -> Result<Vec<u8>> {
        self.moved += chunk.len() as u64;
        let activity = format!("{} of {}", units::bytes(self.moved), units::bytes(self.due));
        self.attempt.tracker.progress(Some((self.moved as f64 / self.due as f64).min(1.0)), &activity);
        if chunk.is_empty() { Err(changed(entry)) } else { Ok(chunk) }
    }

    fn finish(self) -> u64 {
        let (moved, spared) = (units::bytes(self.moved), units::bytes(self.all.saturating_sub(self.moved)));
        self.attempt.scope.log.say(&format!("{} {moved}. Another {spared} did not have to travel.", self.verb));
        self.moved
    }
}
