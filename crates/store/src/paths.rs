//! The stored paths that lead into the data folder.

use press_records::Result;
use sqlx::{AssertSqlSafe, Row};

use crate::{Store, columns::Stored};

/// Each column that holds paths, with whether it holds them in JSON.
const COLUMNS: [(&str, &str, bool); 12] = [
    ("jobs", "source", false),
    ("jobs", "working_folder", false),
    ("jobs", "recipe", true),
    ("jobs", "options", true),
    ("jobs", "variables", true),
    ("jobs", "outcome", true),
    ("subjects", "model", true),
    ("library", "text", true),
    ("library", "folder", false),
    ("library", "source", false),
    ("library", "model", false),
    ("batches", "file", false),
];

impl Store {
    /// Where the data folder lay when it was last opened. The first release did not note that, so there each place
    /// counts that a job's output names.
    pub async fn former_folders(&self) -> Result<Vec<String>> {
        let noted: Option<String> =
            sqlx::query_scalar("SELECT folder FROM queue").fetch_one(&self.pool).await.stored()?;
        if let Some(folder) = noted {
            return Ok(vec![folder]);
        }
        let found = sqlx::query_scalar(
            r"SELECT DISTINCT substr(path, 1, place - 1) FROM (
                SELECT path, instr(replace(path, '\', '/'), '/jobs/' || id || '/output') AS place
                FROM (SELECT id, outcome ->> '$.outputs[0]' AS path FROM jobs WHERE json_valid(outcome))
             ) WHERE place > 1",
        );
        found.fetch_all(&self.pool).await.stored()
    }

    pub async fn is_noted_at(&self, folder: &str) -> Result<bool> {
        sqlx::query_scalar("SELECT folder IS ? FROM queue").bind(folder).fetch_one(&self.pool).await.stored()
    }

    /// Rewrites all paths or none. `moved` gets a value and whether it is JSON, and returns nothing for one that stays.
    pub async fn note_folder(&self, folder: &str, moved: impl Fn(&str, bool) -> Option<String>) -> Result<()> {
        let mut transaction = self.write().await?;
        for (table, column, is_json) in COLUMNS {
            let select = format!("SELECT id, {column} FROM {table} WHERE {column} IS NOT NULL");
            for row in sqlx::query(AssertSqlSafe(select)).fetch_all(&mut *transaction).await.stored()? {
                let Some(new) = row.try_get(1).ok().and_then(|old| moved(old, is_json)) else { continue };
                let update = sqlx::query(AssertSqlSafe(format!("UPDATE {table} SET {column} = ? WHERE id = ?")));
                update.bind(new).bind(row.try_get::<i64, _>(0).stored()?).execute(&mut *transaction).await.stored()?;
            }
        }
        sqlx::query("UPDATE queue SET folder = ?").bind(folder).execute(&mut *transaction).await.stored()?;
        transaction.commit().await.stored()
    }
}
