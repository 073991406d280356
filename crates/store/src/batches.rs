//! Batches, and the jobs that they queued or found done.

use press_records::{BatchId, Error, JobId, Kind, Result, Timestamp};
use serde_json::to_string;
use sqlx::Row;

use crate::{NewJob, Store, columns::Stored, lifecycle::insert, now};

pub struct NewBatch {
    pub name: String,
    pub file: String,
    pub urgent: bool,
    pub runs: Vec<NewRun>,
    /// Jobs that measure some of the runs together, each with the places of those.
    pub measurements: Vec<(NewJob, Vec<usize>)>,
}

pub enum NewRun {
    /// With its fingerprint.
    Job(Box<NewJob>, String),
    Earlier(JobId),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredBatch {
    pub id: BatchId,
    pub name: String,
    pub file: String,
    pub created_at: Timestamp,
    pub runs: Vec<JobId>,
    /// Those of the runs that an earlier batch had queued.
    pub skipped: Vec<JobId>,
    pub measurements: Vec<JobId>,
}

impl Store {
    /// Adds all of them or none. `write_files` gets a batch's place, a new job's among its runs and then its measurements,
    /// and that job's id, before any runner can see it.
    pub async fn add_batches(
        &self,
        batches: Vec<NewBatch>,
        mut write_files: impl FnMut(usize, usize, JobId) -> Result<()>,
    ) -> Result<Vec<BatchId>> {
        let (mut transaction, mut ids) = (self.write().await?, Vec::new());
        for (at, NewBatch { name, file, urgent, runs, measurements }) in batches.into_iter().enumerate() {
            let add = sqlx::query_scalar("INSERT INTO batches (name, file, created_at) VALUES (?, ?, ?) RETURNING id");
            let id: BatchId = add.bind(name).bind(file).bind(now()).fetch_one(&mut *transaction).await.stored()?;
            let mut members: Vec<(JobId, &str)> = Vec::new();
            for run in runs {
                members.push(match run {
                    NewRun::Job(job, fingerprint) => (insert(&mut transaction, &job, Some(&fingerprint)).await?, "run"),
                    NewRun::Earlier(job) => {
                        let hurry = sqlx::query("UPDATE jobs SET urgent = 1 WHERE id = ? AND status = 'queued' AND ?");
                        hurry.bind(job).bind(urgent).execute(&mut *transaction).await.stored()?;
                        (job, "skipped")
                    }
                });
            }
            for (mut job, places) in measurements {
                if let Kind::Measurement(models) = &mut job.options.kind {
                    models.jobs = places.iter().map(|&place| members[place].0).collect();
                }
                members.push((insert(&mut transaction, &job, None).await?, "measurement"));
            }
            for (place, (job, role)) in members.into_iter().enumerate() {
                let join = sqlx::query("INSERT INTO batch_jobs (batch, job, role) VALUES (?, ?, ?)")
                    .bind(id)
                    .bind(job)
                    .bind(role);
                join.execute(&mut *transaction).await.stored()?;
                if role != "skipped" {
                    write_files(at, place, job)?;
                }
            }
            ids.push(id);
        }
        // A batch that queues nothing is news too.
        let tell = sqlx::query("UPDATE queue SET revision = revision + 1, list_revision = list_revision + 1");
        tell.execute(&mut *transaction).await.stored()?;
        transaction.commit().await.map(|()| ids).stored()
    }

    /// Those that have completed or are yet to end, the latest first.
    pub async fn with_fingerprint(&self, fingerprint: &str) -> Result<Vec<JobId>> {
        let found = sqlx::query_scalar(
            "SELECT id FROM jobs WHERE fingerprint = ? AND +status NOT IN ('failed', 'cancelled', 'interrupted')
                AND NOT output_removed AND NOT cancel_requested
             ORDER BY id DESC LIMIT 5",
        );
        found.bind(fingerprint).fetch_all(&self.pool).await.stored()
    }

    /// Those that still have a job, the latest first.
    pub async fn batch_ids(&self) -> Result<Vec<BatchId>> {
        let ids = sqlx::query_scalar(
            "SELECT id FROM batches WHERE EXISTS (SELECT 1 FROM batch_jobs WHERE batch = id) ORDER BY id DESC",
        );
        ids.fetch_all(&self.pool).await.stored()
    }

    /// By its id, or else the latest with this name.
    pub async fn batch(&self, wanted: &str) -> Result<StoredBatch> {
        let row = sqlx::query(
            "SELECT id, name, file, created_at FROM batches WHERE id = ?1 OR name = ?2 ORDER BY id IS ?1 DESC, id DESC LIMIT 1",
        );
        let row = row.bind(wanted.parse::<BatchId>().ok()).bind(wanted).fetch_optional(&self.pool).await.stored()?;
        let row = row.ok_or_else(|| {
            Error::new("unknown-batch", format!("No batch `{wanted}` has been run."))
                .hint("`olive-press batches` lists them.")
        })?;
        let id: BatchId = row.try_get("id").stored()?;
        let members = sqlx::query_as("SELECT job, role FROM batch_jobs WHERE batch = ? ORDER BY rowid").bind(id);
        let members: Vec<(JobId, String)> = members.fetch_all(&self.pool).await.stored()?;
        let of = |roles: &[&str]| {
            members.iter().filter(|(_, role)| roles.contains(&role.as_str())).map(|(job, _)| *job).collect()
        };
        Ok(StoredBatch {
            id,
            name: row.try_get("name").stored()?,
            file: row.try_get("file").stored()?,
            created_at: row.try_get("created_at").stored()?,
            runs: of(&["run", "skipped"]),
            skipped: of(&["skipped"]),
            measurements: of(&["measurement"]),
        })
    }

    /// The jobs that have measured a batch. Their figures show with its runs, so they are in no list themselves.
    pub async fn unlisted(&self) -> Result<Vec<JobId>> {
        let ids = sqlx::query_scalar(
            "SELECT job FROM batch_jobs JOIN jobs ON id = job WHERE role = 'measurement' AND +status = 'completed'",
        );
        ids.fetch_all(&self.pool).await.stored()
    }

    /// Those of them whose every run has been deleted.
    pub async fn orphaned(&self) -> Result<Vec<JobId>> {
        let ids = sqlx::query_scalar(
            "SELECT id FROM batch_jobs JOIN jobs ON id = batch_jobs.job WHERE role = 'measurement' AND +status = 'completed' AND NOT pinned
                AND NOT EXISTS (SELECT 1 FROM measurements JOIN subjects ON measurement = measurements.id
                    WHERE measurements.job = jobs.id AND subjects.job IS NOT NULL)",
        );
        ids.fetch_all(&self.pool).await.stored()
    }

    /// What the measurement of a batch has to say of one of its runs.
    pub async fn add_notes(&self, id: JobId, notes: &[Error]) -> Result<()> {
        for note in notes {
            let add = sqlx::query(
                "UPDATE jobs SET recipe_notes = json_insert(recipe_notes, '$[#]', json(?1))
                 WHERE id = ?2 AND NOT EXISTS (SELECT 1 FROM json_each(recipe_notes) WHERE value = json(?1))",
            );
            add.bind(to_string(note)?).bind(id).execute(&self.pool).await.stored()?;
        }
        Ok(())
    }
}
