//! Conversions between records and columns, and from the database's errors to ours.

use press_records::{Error, Result};
use serde::de::DeserializeOwned;
use sqlx::{Row, Sqlite, Transaction, sqlite::SqliteRow};

use crate::Store;

const SQLITE_FULL: i32 = 13;
/// What a full disk gives when it is the shared-memory index that cannot grow.
const SQLITE_IOERR_SHMSIZE: i32 = 4874;
const SQLITE_CORRUPT: i32 = 11;
const SQLITE_NOTADB: i32 = 26;

pub trait Stored<T> {
    fn stored(self) -> Result<T>;
}

impl<T> Stored<T> for sqlx::Result<T> {
    fn stored(self) -> Result<T> {
        self.map_err(|cause| explain(&cause))
    }
}

pub fn explain(cause: &sqlx::Error) -> Error {
    let code = cause.as_database_error().and_then(|fault| fault.code()?.parse::<i32>().ok());
    match code.map(|extended| if extended == SQLITE_IOERR_SHMSIZE { SQLITE_FULL } else { extended & 0xff }) {
        Some(SQLITE_FULL) => Error::new("disk-full", "The database could not be written: the disk is full.")
            .hint("Free some space, then retry."),
        Some(SQLITE_CORRUPT | SQLITE_NOTADB) => {
            Error::new("database-damaged", format!("The database is damaged, and was left as it is ({cause})."))
                .hint("Restore olive-press.db in the data folder from a backup, or move it away to start afresh.")
        }
        _ => Error::new("database-error", format!("The database failed: {cause}."))
            .hint("Check that the data folder is writable and on a local disk."),
    }
}

/// A JSON column. NULL reads as JSON's null.
pub fn json<T: DeserializeOwned>(row: &SqliteRow, column: &str) -> Result<T> {
    let text: Option<&str> = row.try_get(column).stored()?;
    Ok(serde_json::from_str(text.unwrap_or("null"))?)
}

/// A column that holds the name of an enum's variant.
pub fn variant<T: DeserializeOwned>(row: &SqliteRow, column: &str) -> Result<T> {
    Ok(serde_json::from_value(row.try_get::<&str, _>(column).stored()?.into())?)
}

pub fn name_of(variant: impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_value(variant)?.as_str().unwrap_or_default().to_owned())
}

impl Store {
    /// Takes the write lock at once: a transaction that reads first fails, without waiting, if another has written.
    pub(crate) async fn write(&self) -> Result<Transaction<'static, Sqlite>> {
        self.pool.begin_with("BEGIN IMMEDIATE").await.stored()
    }
}
