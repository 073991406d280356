use press_records::{JobId, Measurement, Result, Subject};
use serde_json::to_string;
use sqlx::{Row, SqliteConnection};

use crate::{
    Store,
    columns::{Stored, json},
};

impl Store {
    /// Every measurement that a job took or that its model took part in, oldest first, with the samples.
    pub async fn measurements(&self, job: JobId) -> Result<Vec<Measurement>> {
        let takers = sqlx::query_scalar(
            "SELECT job FROM measurements
             WHERE id IN (SELECT measurement FROM subjects WHERE job = ?1 UNION SELECT id FROM measurements WHERE job = ?1)
             ORDER BY id",
        );
        let mut found = Vec::new();
        for taker in takers.bind(job).fetch_all(&self.pool).await.stored()? {
            found.extend(self.measurement_by(taker).await?);
        }
        Ok(found)
    }

    pub async fn measurement_by(&self, job: JobId) -> Result<Option<Measurement>> {
        let row = sqlx::query("SELECT * FROM measurements WHERE job = ?").bind(job).fetch_optional(&self.pool).await;
        let Some(row) = row.stored()? else { return Ok(None) };
        let id: i64 = row.try_get("id").stored()?;
        Ok(Some(Measurement {
            taken_at: row.try_get("taken_at").stored()?,
            conditions: json(&row, "conditions")?,
            labels: json(&row, "labels")?,
            baseline: self.subjects(id, "baseline").await?.pop(),
            candidates: self.subjects(id, "candidate").await?,
        }))
    }

    /// The latest job that measured the models of all of these together.
    pub async fn measured_together_by(&self, jobs: &[JobId]) -> Result<Option<JobId>> {
        let taker = sqlx::query_scalar(
            "SELECT measurements.job FROM subjects JOIN measurements ON measurements.id = measurement
             WHERE subjects.job IN (SELECT value FROM json_each(?1))
             GROUP BY measurement HAVING count(DISTINCT subjects.job) = json_array_length(?1)
             ORDER BY measurement DESC LIMIT 1",
        );
        taker.bind(to_string(jobs)?).fetch_optional(&self.pool).await.stored()
    }

    async fn subjects(&self, measurement: i64, role: &str) -> Result<Vec<Subject>> {
        let query = sqlx::query("SELECT * FROM subjects WHERE measurement = ? AND role = ? ORDER BY id");
        let rows = query.bind(measurement).bind(role).fetch_all(&self.pool).await.stored()?;
        rows.iter()
            .map(|row| {
                Ok(Subject {
                    job: row.try_get("job").stored()?,
                    name: row.try_get("name").stored()?,
                    model: json(row, "model")?,
                    metrics: json(row, "metrics")?,
                    samples: json(row, "samples")?,
                })
            })
            .collect()
    }
}

pub async fn insert(connection: &mut SqliteConnection, job: JobId, measurement: &Measurement) -> Result<()> {
    let id: i64 = sqlx::query_scalar(
        "INSERT INTO measurements (job, taken_at, conditions, labels) VALUES (?, ?, ?, ?) RETURNING id",
    )
    .bind(job)
    .bind(measurement.taken_at)
    .bind(to_string(&measurement.conditions)?)
    .bind(to_string(&measurement.labels)?)
    .fetch_one(&mut *connection)
    .await
    .stored()?;
    let mut subjects: Vec<(&str, &Subject)> = measurement.candidates.iter().map(|one| ("candidate", one)).collect();
    subjects.extend(measurement.baseline.as_ref().map(|baseline| ("baseline", baseline)));
    for (role, subject) in subjects {
        // A job can be deleted in the moment between the choice of its model and the start of the measurement.
        sqlx::query(
            "INSERT INTO subjects (measurement, role, job, name, metrics, model, samples)
             VALUES (?, ?, (SELECT id FROM jobs WHERE id = ?), ?, ?, ?, ?)",
        )
        .bind(id)
        .bind(role)
        .bind(subject.job)
        .bind(&subject.name)
        .bind(to_string(&subject.metrics)?)
        .bind(to_string(&subject.model)?)
        .bind(to_string(&subject.samples)?)
        .execute(&mut *connection)
        .await
        .stored()?;
    }
    Ok(())
}
