//! Summaries on disk, by content alone, so that worktrees, clones and processes share them.
//!
//! The store is only ever a shortcut: whatever goes wrong with it, the caller parses the file.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use afterpass_workspace::remove_old_files;
use rayon::prelude::*;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};

use crate::cache::Key;
use crate::summary::Summary;

/// Past this, the oldest quarter of the entries goes.
const MOST_BYTES: i64 = 512 << 20;
/// How long the store of another build may lie unused.
const OTHER_BUILDS_KEPT: Duration = Duration::from_secs(14 * 24 * 3600);
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const CHECKSUM_BYTES: usize = 4;

pub struct Store {
    file: PathBuf,
}

impl Store {
    pub fn at(cache_folder: &Path) -> Self {
        Self { file: cache_folder.join("facts").join(concat!(env!("FACTS_VERSION"), ".sqlite")) }
    }

    /// A summary for each key that is there and intact.
    pub fn load(&self, keys: &[Key]) -> Vec<Option<Summary>> {
        let read = |database: &mut Connection| {
            let transaction = database.transaction()?;
            let mut select = transaction.prepare("SELECT value FROM facts WHERE key = ?")?;
            let row = |key| select.query_row([name(key)], |row| row.get(0)).optional();
            keys.iter().map(row).collect::<rusqlite::Result<Vec<Option<Vec<u8>>>>>()
        };
        let values = self.with(read).unwrap_or_else(|| vec![None; keys.len()]);
        keys.par_iter().zip(values).map(|(key, value)| decode(key, &value?)).collect()
    }

    pub fn save(&self, summaries: &[(Key, &Summary)]) {
        self.with(|database| {
            let transaction = database.transaction()?;
            let mut insert =
                transaction.prepare("REPLACE INTO facts (key, value) VALUES (?, ?)")?;
            for batch in summaries.chunks(512) {
                let values: Vec<_> = batch.par_iter().map(|(key, it)| encode(key, it)).collect();
                for ((key, _), value) in batch.iter().zip(values) {
                    insert.execute(params![name(key), value])?;
                }
            }
            drop(insert);
            transaction.execute(
                "DELETE FROM facts WHERE rowid IN (SELECT rowid FROM facts ORDER BY rowid LIMIT
                   (SELECT iif((page_count - freelist_count) * page_size > ?,
                               (SELECT count(*) / 4 FROM facts), 0)
                    FROM pragma_page_count, pragma_freelist_count, pragma_page_size))",
                [MOST_BYTES],
            )?;
            transaction.commit()
        });
    }

    /// A damaged store is deleted, and the next save makes a new one.
    fn with<T>(&self, action: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let folder = self.file.parent()?;
        if !self.file.exists() {
            fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).ok()?;
            remove_old_files(folder, ".sqlite", OTHER_BUILDS_KEPT);
        }
        let result = Connection::open(&self.file).and_then(|mut database| {
            database.busy_timeout(LOCK_PATIENCE)?;
            database.execute_batch(
                "PRAGMA synchronous = OFF;
                 CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
            )?;
            action(&mut database)
        });
        let is_passing = |error: &rusqlite::Error| {
            use ErrorCode::{DatabaseBusy, DatabaseLocked, DiskFull, ReadOnly};
            matches!(
                error.sqlite_error_code(),
                Some(DatabaseBusy | DatabaseLocked | DiskFull | ReadOnly)
            )
        };
        if result.as_ref().is_err_and(|error| !is_passing(error)) {
            // If even this fails, every file is parsed, as without a store.
            fs::remove_file(&self.file).ok();
        }
        result.ok()
    }
}

fn name((id, language): &Key) -> String {
    format!("{id} {}", language.unwrap_or("text"))
}

/// Over the key too, so that a value under the wrong key counts as damaged.
fn checksum(key: &Key, body: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(name(key).as_bytes());
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

fn encode(key: &Key, summary: &Summary) -> Vec<u8> {
    let mut value = postcard::to_stdvec(summary).expect("a summary is plain data");
    value.extend(checksum(key, &value));
    value
}

fn decode(key: &Key, value: &[u8]) -> Option<Summary> {
    let (body, stored) = value.split_last_chunk::<CHECKSUM_BYTES>()?;
    (checksum(key, body) == *stored).then(|| postcard::from_bytes(body).ok())?
}
