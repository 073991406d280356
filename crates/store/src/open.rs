use std::{
    fs::{self, File},
    path::Path,
    time::Duration,
};

use press_records::{Context, Error, Result, Settings};
use sqlx::{
    SqlitePool,
    migrate::{MigrateError, Migrator},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use crate::{
    Store,
    columns::{Stored, explain},
};

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

impl Store {
    /// Creates the database, or copies it aside and then upgrades it. One that is damaged or from a newer version is left as it is.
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
        back_up_before_an_upgrade(&pool, path).await?;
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

    /// From a copy, for a process on another machine: WAL mode needs memory that all who open a database share.
    pub async fn settings_at(path: &Path) -> Result<Settings> {
        let scratch = tempfile::tempdir().doing("write to", std::env::temp_dir())?;
        let copy = scratch.path().join("copy.db");
        let _ = fs::copy(path.with_extension("db-wal"), copy.with_extension("db-wal"));
        fs::copy(path, &copy).doing("read", path)?;
        let store = Self { pool: SqlitePool::connect_with(SqliteConnectOptions::new().filename(copy)).await.stored()? };
        let settings = store.settings().await;
        store.pool.close().await;
        settings
    }
}

/// The copy is named after the schema that it has, and an older release can open it.
async fn back_up_before_an_upgrade(pool: &SqlitePool, path: &Path) -> Result<()> {
    let has_schema = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations')");
    let has_schema: bool = has_schema.fetch_one(pool).await.stored()?;
    if !has_schema {
        return Ok(());
    }
    let version = sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(pool).await;
    let version: Option<i64> = version.stored()?;
    let Some(version) = version.filter(|&found| MIGRATIONS.iter().any(|known| known.version > found)) else {
        return Ok(());
    };
    let (backup, part) = (path.with_extension(format!("schema-{version}.db")), path.with_extension("backup-part"));
    let _ = fs::remove_file(&part);
    // This reads every page, so a damaged database is found before anything is written to it.
    let copied = sqlx::query("VACUUM INTO ?").bind(part.to_string_lossy()).execute(pool).await.stored();
    copied.inspect_err(|_| _ = fs::remove_file(&part))?;
    let flushed = File::options().write(true).open(&part).and_then(|file| file.sync_all());
    flushed.doing("write", &backup).and_then(|()| press_files::rename(&part, &backup))
}
