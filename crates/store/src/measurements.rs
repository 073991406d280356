use press_records::{JobId, Measurement, Result, Subject};
use serde_json::to_string;
use sqlx::{Row, SqliteConnection};

use crate::{
    Store,
    columns::{Stored, json},
};

impl Store {
    /// Every measurement that a job's model took part in, oldest first, with the samples.
    pub async fn measurements(&self, job: JobId) -> Result<Vec<Measurement>> {
        let rows = sqlx::query(
            "SELECT * FROM measurements WHERE id IN (SELECT measurement FROM subjects WHERE job = ?) ORDER BY id",
        );
        let mut found = Vec::new();
        for row in rows.bind(job).fetch_all(&self.pool).await.stored()? {
            let id: i64 = row.try_get("id").stored()?;
            found.push(Measurement {
                taken_at: row.try_get("taken_at").stored()?,
                conditions: json(&row, "conditions")?,
                labels: json(&row, "labels")?,
                baseline: self.subjects(id, "baseline").await?.pop(),
                candidates: self.subjects(id, "candidate").await?,
            });
        }
        Ok(found)
    }

    async fn subjects(&self, measurement: i64, role: &str) -> Result<Vec<Subject>> {
        let query = sqlx::query("SELECT * FROM subjects WHERE measurement = ? AND role = ? ORDER BY id");
        let rows = query.bind(measurement).bind(role).fetch_all(&self.pool).await.stored()?;
        rows.iter()
            .map(|row| {
                Ok(Subject {
                    job: row.try_get("job").stored()?,
                    model: json(row, "model")?,
                    metrics: json(row, "metrics")?,
                    samples: json(row, "samples")?,
                })
            })
            .collect()
    }
}

pub async fn insert(connection: &mut SqliteConnection, measurement: &Measurement) -> Result<()> {
    let id: i64 =
        sqlx::query_scalar("INSERT INTO measurements (taken_at, conditions, labels) VALUES (?, ?, ?) RETURNING id")
            .bind(measurement.taken_at)
            .bind(to_string(&measurement.conditions)?)
            .bind(to_string(&measurement.labels)?)
            .fetch_one(&mut *connection)
            .await
            .stored()?;
    let mut subjects: Vec<(&str, &Subject)> = measurement.candidates.iter().map(|one| ("candidate", one)).collect();
    subjects.extend(measurement.baseline.as_ref().map(|baseline| ("baseline", baseline)));
    for (role, subject) in subjects {
        sqlx::query("INSERT INTO subjects (measurement, role, job, metrics, model, samples) VALUES (?, ?, ?, ?, ?, ?)")
            .bind(id)
            .bind(role)
            .bind(subject.job)
            .bind(to_string(&subject.metrics)?)
            .bind(to_string(&subject.model)?)
            .bind(to_string(&subject.samples)?)
            .execute(&mut *connection)
            .await
            .stored()?;
    }
    Ok(())
}
