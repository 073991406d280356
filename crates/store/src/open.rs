use std::{fs::File, path::Path, time::Duration};

use press_records::{Context, Error, Result};
use sqlx::{
    migrate::{MigrateError, Migrator},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use crate::{
    Store,
    columns::{Stored, explain},
};

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

impl Store {
    /// Creates or upgrades the database. One that is damaged or from a newer version is left as it is.
    pub async fn open(path: &Path) -> Result<Self> {
        // Neither the switch to WAL mode nor sqlx's migrations are safe against a second process doing the same.
        let lock_path = path.with_extension("db-open");
        let _opening = tokio::task::spawn_blocking(move || {
            File::create(&lock_path).and_then(|file| file.lock().map(|()| file)).doing("lock", &lock_path)
        })
        .await
        .map_err(Error::internal)??;

        let options = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(Duration::from_secs(30));
        let pool = SqlitePoolOptions::new().max_connections(4).test_before_acquire(false).connect_with(options).await;
        let pool = pool.stored()?;
        MIGRATIONS.run(&pool).await.map_err(|fault| match fault {
            MigrateError::VersionMissing(_) => {
                Error::new("database-newer", format!("{} was written by a newer Olive Press.", path.display()))
                    .hint("Upgrade Olive Press, or set OLIVE_PRESS_HOME to another folder.")
            }
            MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => explain(&cause),
            other => Error::new("database-error", format!("{} could not be upgraded: {other}.", path.display())),
        })?;
        Ok(Self { pool })
    }
}
