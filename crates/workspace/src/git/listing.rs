//! Reads git's listings of a tree and of the index.

use afterpass_protocol::{Error, Result};

use super::Git;
use crate::content::{ContentId, Entry, EntryKind};
use crate::disk::Stamp;

const INTENT_TO_ADD: u64 = 1 << 29;
const SKIP_WORKTREE: u64 = 1 << 30;

pub(crate) struct IndexEntry {
    pub path: Vec<u8>,
    pub entry: Entry,
    /// The file as git last saw it, each number cut to 32 bits.
    pub stamp: Stamp,
    pub unmerged: bool,
    pub intent_to_add: bool,
    /// Outside a sparse checkout.
    pub may_be_absent: bool,
}

/// The records of `-z` output.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

impl Git {
    pub fn list_tree(&self, commit: &str) -> Result<Vec<(Vec<u8>, Entry)>> {
        let output = self.run(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let parse = |mut record| {
            let kind = EntryKind::from_mode(take_until(&mut record, b' ')?);
            take_until(&mut record, b' ')?;
            let id = ContentId::from_hex(take_until(&mut record, b'\t')?)?;
            Some((record.to_vec(), Entry { id, kind }))
        };
        records(&output).map(|record| parse(record).ok_or_else(|| unreadable("ls-tree"))).collect()
    }

    /// One entry a path. Comparing its stamps ourselves, unlike `git status`, runs no filter and
    /// is not misled by `--assume-unchanged`.
    ///
    /// Git writes tree objects when it expands a sparse index, so that is done here instead.
    pub fn list_index(&self, is_sparse: bool) -> Result<Vec<IndexEntry>> {
        let mut arguments = vec!["ls-files", "-z", "--stage", "--debug"];
        arguments.extend(is_sparse.then_some("--sparse"));
        let output = self.run(&arguments)?;
        let mut rest = output.as_slice();
        let mut entries = Vec::new();
        while !rest.is_empty() {
            let listed = take_index_entry(&mut rest).ok_or_else(|| unreadable("ls-files"))?;
            if listed.path.ends_with(b"/") {
                let files = self.list_tree(&listed.entry.id.to_string())?.into_iter();
                entries.extend(files.map(|(name, entry)| IndexEntry {
                    path: [listed.path.as_slice(), &name].concat(),
                    entry,
                    ..listed
                }));
            } else {
                entries.push(listed);
            }
        }
        entries.dedup_by(|next, kept| next.path == kept.path);
        Ok(entries)
    }

    /// The files that are neither ignored nor tracked, and nested repositories with a final `/`.
    /// A sparse index is not consulted, so the list then has tracked files too.
    pub fn list_untracked(&self, is_sparse: bool) -> Result<Vec<u8>> {
        let mut git = self.clone();
        if is_sparse {
            git.set_variable("GIT_INDEX_FILE", "");
        }
        git.run(&["ls-files", "-z", "--others", "--exclude-standard"])
    }
}

fn take_index_entry(rest: &mut &[u8]) -> Option<IndexEntry> {
    let kind = EntryKind::from_mode(take_until(rest, b' ')?);
    let id = ContentId::from_hex(take_until(rest, b' ')?)?;
    let unmerged = take_until(rest, b'\t')? != b"0";
    let path = take_until(rest, 0)?.to_vec();

    let mut stamp = Stamp { size: 0, modified: (0, 0), changed: (0, 0), inode: 0 };
    let mut flags = 0;
    let time = |value: &str| {
        let (seconds, nanoseconds) = value.split_once(':')?;
        Some((seconds.parse().ok()?, nanoseconds.parse().ok()?))
    };
    // Indented lines of `name: value` pairs follow the path.
    while rest.starts_with(b" ") {
        let mut words = str::from_utf8(take_until(rest, b'\n')?).ok()?.split_ascii_whitespace();
        while let (Some(name), Some(value)) = (words.next(), words.next()) {
            match name {
                "ctime:" => stamp.changed = time(value)?,
                "mtime:" => stamp.modified = time(value)?,
                "ino:" => stamp.inode = value.parse().ok()?,
                "size:" => stamp.size = value.parse().ok()?,
                "flags:" => flags = u64::from_str_radix(value, 16).ok()?,
                _ => {}
            }
        }
    }
    Some(IndexEntry {
        path,
        entry: Entry { id, kind },
        stamp,
        unmerged,
        intent_to_add: flags & INTENT_TO_ADD != 0,
        may_be_absent: flags & SKIP_WORKTREE != 0,
    })
}

fn take_until<'a>(rest: &mut &'a [u8], end: u8) -> Option<&'a [u8]> {
    let (taken, after) = rest.split_at(rest.iter().position(|&byte| byte == end)?);
    *rest = &after[1..];
    Some(taken)
}

fn unreadable(command: &str) -> Error {
    Error::internal(format!("`git {command}` answered in an unknown format"))
}
