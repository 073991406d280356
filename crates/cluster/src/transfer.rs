//! Moves a job's files to its worker and back, a chunk at a time.

use std::path::PathBuf;

use press_analysis::units;
use press_records::Result;

use crate::{
    connections::RemoteJob,
    file_cache::{Entry, FileCache, below, changed, read_chunk},
    protocol::{Question, Results},
    slot::Slot,
};

/// Returns the bytes that travelled.
pub async fn send(sent: &RemoteJob<'_>, slot: &Slot<'_>, contents: &[(Entry, PathBuf)]) -> Result<u64> {
    let sending = slot.connection.sending.borrow_mut().entry(slot.worker.address.clone()).or_default().clone();
    let _alone = sending.lock().await;
    let offer = Question::Offer(contents.iter().map(|(entry, _)| entry.clone()).collect());
    let (held, _) = slot.ask::<Vec<u64>>(offer, &[]).await?;
    let mut meter = Meter::new(sent, "Sent", contents.iter().map(|it| &it.0), &held);
    for ((entry, file), mut offset) in contents.iter().zip(held) {
        while offset < entry.size {
            let chunk = meter.count(entry, read_chunk(file, offset)?)?;
            (offset, _) = slot.ask(Question::Put { file: entry.clone(), offset }, &chunk).await?;
        }
    }
    Ok(meter.finish())
}

pub async fn fetch(sent: &RemoteJob<'_>, slot: &Slot<'_>, results: &Results, file_cache: &FileCache) -> Result<u64> {
    let held = file_cache.held(results.files.clone()).await?;
    let mut meter = Meter::new(sent, "Fetched", results.files.iter(), &held);
    for (entry, mut offset) in results.files.iter().zip(held) {
        let place = below(&sent.home.job(sent.job.id).output(), &entry.path)?;
        if offset < entry.size {
            // Another job, or an earlier file of this one, may have brought it meanwhile.
            offset = file_cache.held(vec![entry.clone()]).await?[0];
        }
        while offset < entry.size {
            let ((), chunk) = slot.ask(Question::Get { file: entry.clone(), offset }, &[]).await?;
            let (chunk, own) = (meter.count(entry, chunk)?, entry.clone());
            offset = file_cache.with(move |it| it.append(&own, offset, &chunk)).await?;
        }
        let own = entry.clone();
        file_cache.with(move |it| it.deliver(&own, &place)).await?;
    }
    Ok(meter.finish())
}

struct Meter<'a> {
    sent: &'a RemoteJob<'a>,
    verb: &'static str,
    all: u64,
    due: u64,
    moved: u64,
}

impl<'a> Meter<'a> {
    fn new<'e>(
        sent: &'a RemoteJob<'a>,
        verb: &'static str,
        files: impl Iterator<Item = &'e Entry>,
        held: &[u64],
    ) -> Self {
        let all = files.map(|entry| entry.size).sum::<u64>();
        Self { sent, verb, all, due: all.saturating_sub(held.iter().sum()), moved: 0 }
    }

    fn count(&mut self, entry: &Entry, chunk: Vec<u8>) -> Result<Vec<u8>> {
        self.moved += chunk.len() as u64;
        let activity = format!("{} of {}", units::bytes(self.moved), units::bytes(self.due));
        self.sent.observer.progress(Some((self.moved as f64 / self.due as f64).min(1.0)), &activity);
        if chunk.is_empty() { Err(changed(entry)) } else { Ok(chunk) }
    }

    fn finish(self) -> u64 {
        let (moved, spared) = (units::bytes(self.moved), units::bytes(self.all.saturating_sub(self.moved)));
        self.sent.scope.log.say(&format!("{} {moved}. Another {spared} did not have to be sent.", self.verb));
        self.moved
    }
}
