//! The recipes that the user has imported or saved.

use press_records::{Result, Timestamp};
use sqlx::{Row, sqlite::SqliteRow};

use crate::{
    Store,
    columns::{Stored, json},
    now,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kept {
    /// Absent until it is stored.
    pub id: Option<i64>,
    pub name: String,
    pub text: String,
    pub folder: String,
    pub source: Option<String>,
    pub edited: bool,
    pub model: String,
    pub provider: String,
    pub passes: Vec<String>,
    pub saved_at: Timestamp,
}

macro_rules! columns {
    () => {
        "id, name, text, folder, source, edited, model, provider, passes, saved_at"
    };
}

impl Store {
    /// Stores all or none. One that is not edited takes the place of an earlier import of its file.
    pub async fn keep(&self, recipes: Vec<Kept>) -> Result<Vec<Kept>> {
        let mut transaction = self.write().await?;
        let (mut stored, saved_at) = (Vec::new(), now());
        for recipe in recipes {
            let Kept { name, model, provider, passes, source, .. } = &recipe;
            let words = format!("{name} {model} {provider} {} {}", passes.join(" "), source.as_deref().unwrap_or(""));
            let row = sqlx::query(concat!(
                "INSERT OR REPLACE INTO library
                     (id, name, text, folder, source, edited, model, provider, passes, words, saved_at)
                 VALUES (coalesce(?1, (SELECT id FROM library WHERE source = ?5 AND NOT edited AND NOT ?6)),
                     ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
                 RETURNING ",
                columns!()
            ));
            let row = row.bind(recipe.id).bind(name).bind(&recipe.text).bind(&recipe.folder).bind(source);
            let row = row.bind(recipe.edited).bind(model).bind(provider).bind(serde_json::to_string(passes)?);
            let row = row.bind(words.to_lowercase()).bind(saved_at).fetch_one(&mut *transaction).await.stored()?;
            stored.push(kept(&row)?);
        }
        transaction.commit().await.stored()?;
        Ok(stored)
    }

    /// Those whose name, model, provider, passes or source hold every word, the latest first.
    pub async fn library(&self, search: &str) -> Result<Vec<Kept>> {
        let words: Vec<String> = search.split_whitespace().map(str::to_lowercase).collect();
        let rows = sqlx::query(concat!(
            "SELECT ",
            columns!(),
            " FROM library WHERE NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(words, value) = 0)
             ORDER BY saved_at DESC, id"
        ));
        rows.bind(serde_json::to_string(&words)?).fetch_all(&self.pool).await.stored()?.iter().map(kept).collect()
    }

    /// The one with this id, or else those with this name.
    pub async fn kept_as(&self, id_or_name: &str) -> Result<Vec<Kept>> {
        let rows = sqlx::query(concat!(
            "SELECT ",
            columns!(),
            " FROM library WHERE id = ?1 OR (name = ?2 AND NOT EXISTS (SELECT 1 FROM library WHERE id = ?1))"
        ));
        let rows = rows.bind(id_or_name.parse::<i64>().ok()).bind(id_or_name);
        rows.fetch_all(&self.pool).await.stored()?.iter().map(kept).collect()
    }

    pub async fn forget(&self, id: i64) -> Result<()> {
        sqlx::query("DELETE FROM library WHERE id = ?").bind(id).execute(&self.pool).await.stored().map(drop)
    }
}

fn kept(row: &SqliteRow) -> Result<Kept> {
    Ok(Kept {
        id: row.try_get("id").stored()?,
        name: row.try_get("name").stored()?,
        text: row.try_get("text").stored()?,
        folder: row.try_get("folder").stored()?,
        source: row.try_get("source").stored()?,
        edited: row.try_get("edited").stored()?,
        model: row.try_get("model").stored()?,
        provider: row.try_get("provider").stored()?,
        passes: json(row, "passes")?,
        saved_at: row.try_get("saved_at").stored()?,
    })
}
