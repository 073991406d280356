use press_records::{Conditions, JobId, Measurement, Result, Samples, Score, Scores, Subject};
use serde_json::to_string;
use sqlx::{Row, SqliteConnection};

use crate::{
    Store,
    columns::{Stored, json},
};

impl Store {
    /// Every measurement that a job took or that its model took part in, oldest first, with the samples.
    pub async fn measurements(&self, job: JobId) -> Result<Vec<Measurement>> {
        let ids = sqlx::query_scalar(
            "SELECT measurement FROM subjects WHERE job = ?1 UNION SELECT id FROM measurements WHERE job = ?1 ORDER BY 1",
        );
        let mut found = Vec::new();
        for id in ids.bind(job).fetch_all(&self.pool).await.stored()? {
            found.push(self.measurement(id).await?);
        }
        Ok(found)
    }

    pub async fn measurement(&self, id: i64) -> Result<Measurement> {
        let row = sqlx::query("SELECT taken_at, conditions, labels FROM measurements WHERE id = ?")
            .bind(id)
            .fetch_one(&self.pool)
            .await
            .stored()?;
        let (conditions, labels): (_, Vec<i64>) = (json(&row, "conditions")?, json(&row, "labels")?);
        let baseline = self.subjects(id, "baseline", &conditions, &labels, None).await?.pop();
        let candidates = self.subjects(id, "candidate", &conditions, &labels, baseline.as_ref()).await?;
        let taken_at = row.try_get("taken_at").stored()?;
        Ok(Measurement { id: Some(id), taken_at, conditions, labels, baseline, candidates })
    }

    /// The id of the measurement whose figures a job shows.
    pub async fn own_measurement(&self, job: JobId) -> Result<Option<i64>> {
        let id = sqlx::query_scalar("SELECT max(measurement) FROM subjects WHERE job = ? AND is_own");
        id.bind(job).fetch_one(&self.pool).await.stored()
    }

    /// That of the baseline at this path, when a job's own figures were measured against it.
    pub async fn baseline_digest(&self, job: JobId, path: &str) -> Result<Option<String>> {
        let digest = sqlx::query_scalar(
            "SELECT model ->> 'digest' FROM subjects WHERE role = 'baseline' AND model ->> 'path' = ?2 AND measurement IN (
                SELECT measurement FROM subjects WHERE job = ?1 AND is_own UNION SELECT id FROM measurements WHERE job = ?1
             ) ORDER BY id DESC LIMIT 1",
        );
        Ok(digest.bind(job).bind(path).fetch_optional(&self.pool).await.stored()?.flatten())
    }

    /// The id of the latest measurement that the models of all of these jobs took part in.
    pub async fn measured_together(&self, jobs: &[JobId]) -> Result<Option<i64>> {
        let id = sqlx::query_scalar(
            "SELECT measurement FROM subjects WHERE job IN (SELECT value FROM json_each(?1))
             GROUP BY measurement HAVING count(DISTINCT job) = json_array_length(?1)
             ORDER BY measurement DESC LIMIT 1",
        );
        id.bind(to_string(jobs)?).fetch_optional(&self.pool).await.stored()
    }

    /// Every score that has been measured, once.
    pub async fn measured_scores(&self) -> Result<Vec<Score>> {
        let query = sqlx::query(
            "SELECT max(subjects.id), each.value AS score FROM subjects, json_each(scores) AS each GROUP BY each.key",
        );
        query.fetch_all(&self.pool).await.stored()?.iter().map(|row| json(row, "score")).collect()
    }

    async fn subjects(
        &self,
        measurement: i64,
        role: &str,
        conditions: &Conditions,
        labels: &[i64],
        baseline: Option<&Subject>,
    ) -> Result<Vec<Subject>> {
        let query = sqlx::query(
            "SELECT job, name, model, metrics, scores, samples FROM subjects WHERE measurement = ? AND role = ? ORDER BY id",
        );
        let rows = query.bind(measurement).bind(role).fetch_all(&self.pool).await.stored()?;
        let baseline = baseline.map(|it| it.metrics.clone()).unwrap_or_default();
        rows.iter()
            .map(|row| {
                let (metrics, mut samples): (_, Samples) = (json(row, "metrics")?, json(row, "samples")?);
                samples.upgrade(labels, conditions);
                let scores = json::<Option<_>>(row, "scores")?;
                Ok(Subject {
                    job: row.try_get("job").stored()?,
                    name: row.try_get("name").stored()?,
                    model: json(row, "model")?,
                    scores: scores.unwrap_or_else(|| Scores::of_metrics(&metrics, &baseline, conditions)),
                    metrics,
                    samples,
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
            "INSERT INTO subjects (measurement, role, job, name, metrics, model, samples, scores, is_own)
             VALUES (?1, ?2, (SELECT id FROM jobs WHERE id = ?3), ?4, ?5, ?6, ?7, ?9,
                ?3 IS ?8 OR (?2 = 'candidate' AND (
                    EXISTS (SELECT 1 FROM batch_jobs WHERE job = ?8 AND role = 'measurement')
                    OR (SELECT options ->> '$.inquiry.kind' FROM jobs WHERE id = ?8) IS 'optimize'
                )))",
        )
        .bind(id)
        .bind(role)
        .bind(subject.job)
        .bind(&subject.name)
        .bind(to_string(&subject.metrics)?)
        .bind(to_string(&subject.model)?)
        .bind(to_string(&subject.samples)?)
        .bind(job)
        .bind(to_string(&subject.scores)?)
        .execute(&mut *connection)
        .await
        .stored()?;
    }
    // Tells the fronts that those jobs have new figures.
    let touch = sqlx::query(
        "UPDATE jobs SET name = name WHERE id IN (SELECT job FROM subjects WHERE measurement = ? AND is_own)",
    );
    touch.bind(id).execute(connection).await.map(drop).stored()
}
