use press_records::{Code, Result};

use crate::{Store, columns::Stored, now};

impl Store {
    pub async fn has_consent(&self, code: &Code) -> Result<bool> {
        let known = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM consents WHERE digest = ?)").bind(&code.digest);
        Ok(code.pinned && known.fetch_one(&self.pool).await.stored()?)
    }

    /// Consent to code that is not pinned by its digest is not remembered.
    pub async fn remember_consent(&self, code: &Code) -> Result<()> {
        if code.pinned {
            sqlx::query("INSERT OR IGNORE INTO consents (digest, code, given_at) VALUES (?, ?, ?)")
                .bind(&code.digest)
                .bind(serde_json::to_string(&code.items)?)
                .bind(now())
                .execute(&self.pool)
                .await
                .stored()?;
        }
        Ok(())
    }
}
