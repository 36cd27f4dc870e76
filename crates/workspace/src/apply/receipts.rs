//! Remembers what a write replaced, where the reverse edit alone could not bring it back: a
//! deleted file's mode, or the order of lines after a merge.

use std::path::PathBuf;

use afterpass_protocol::{Error, Result};
use sha2::{Digest, Sha256};

use super::FileEdit;
use super::journal::Step;
use super::target::{Version, bytes_of};
use crate::disk::{failed_to, if_present, write_atomically};

pub(super) struct Receipts(pub PathBuf);

impl Receipts {
    /// What was there before, if `edit` reverses a write whose result is still untouched.
    pub fn find(&self, edit: &FileEdit, current: Option<&[u8]>) -> Option<Version> {
        let file = self.file(&edit.path, [edit.before.as_deref(), edit.after.as_deref(), current]);
        serde_json::from_slice(&std::fs::read(file).ok()?).ok()
    }

    pub fn keep(&self, edit: &FileEdit, step: &Step) -> Result<()> {
        let reverse = [edit.after.as_deref(), edit.before.as_deref(), bytes_of(&step.new)];
        let file = self.file(&edit.path, reverse);
        match &step.old {
            Some(old) if step.new.is_none() || Some(&old.bytes) != edit.before.as_ref() => {
                let json = serde_json::to_vec(old).map_err(|it| Error::internal(it.to_string()))?;
                write_atomically(&file, &json)
            }
            // One from an earlier write with the same result would now be wrong.
            _ => if_present(std::fs::remove_file(&file))
                .map(drop)
                .map_err(failed_to("remove", &file)),
        }
    }

    fn file(&self, path: &str, versions: [Option<&[u8]>; 3]) -> PathBuf {
        let mut hasher = Sha256::new_with_prefix(path);
        for version in versions {
            hasher.update(version.map(Sha256::digest).unwrap_or_default());
        }
        self.0.join(hex::encode(hasher.finalize()))
    }
}
