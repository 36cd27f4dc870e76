//! An immutable map from path to content.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Write};
use std::iter::Peekable;
use std::sync::Arc;

use afterpass_protocol::{Error, ErrorKind, Result};

use crate::Repository;
use crate::content::{ContentId, Entry, EntryKind, ObjectFormat, with_line_ends};
use crate::disk::{self, Stamp};
use crate::git::quote_path;

/// A larger file is hashed and copied as a stream, and its lines are not compared.
pub(crate) const LARGE_FILE: u64 = 4 << 20;

/// A commit, the index, the working tree or a candidate. The default one is empty.
#[derive(Clone, Default)]
pub struct Snapshot {
    items: Arc<BTreeMap<Arc<str>, Item>>,
    left_out: Arc<BTreeSet<LeftOut>>,
    repository: Option<Repository>,
}

pub(crate) type Content = (EntryKind, Vec<u8>);

/// A sentence about a path that is not in the snapshot, with its content if that is known.
type LeftOut = (String, Option<ContentId>);

#[derive(Clone)]
pub(crate) struct Item {
    pub entry: Entry,
    pub source: Source,
    /// The id that `git add` would give it, where git converts the bytes on their way in.
    pub converted: Option<ContentId>,
}

#[derive(Clone)]
pub(crate) enum Source {
    Git,
    Memory(Arc<[u8]>),
    /// `settled`: any later write is sure to change the stamp.
    Disk {
        stamp: Stamp,
        settled: bool,
    },
}

impl Item {
    pub fn stored(entry: Entry) -> Self {
        Self { entry, source: Source::Git, converted: None }
    }

    /// Whether git would see no difference.
    pub fn matches(&self, other: &Item) -> bool {
        self.entry.kind == other.entry.kind
            && (self.entry.id == other.entry.id
                || self.converted == Some(other.entry.id)
                || other.converted == Some(self.entry.id))
    }

    /// `None` if only git knows.
    pub fn known_size(&self) -> Option<u64> {
        match &self.source {
            _ if self.entry.kind == EntryKind::Submodule => Some(0),
            Source::Git => None,
            Source::Memory(bytes) => Some(bytes.len() as u64),
            Source::Disk { stamp, .. } => Some(stamp.size),
        }
    }
}

impl Snapshot {
    pub(crate) fn new(
        repository: &Repository,
        items: impl IntoIterator<Item = (Vec<u8>, Item)>,
        notes: Vec<String>,
    ) -> Self {
        let mut left_out: BTreeSet<_> = notes.into_iter().map(|note| (note, None)).collect();
        let named = items.into_iter().filter_map(|(path, item)| {
            let name = str::from_utf8(&path).ok().map(Arc::from);
            if name.is_none() {
                let note = format!("{} was skipped: its name is not UTF-8.", quote_path(&path));
                left_out.insert((note, Some(item.entry.id)));
            }
            Some((name?, item))
        });
        let items = Arc::new(named.collect());
        Self { items, left_out: Arc::new(left_out), repository: Some(repository.clone()) }
    }

    pub(crate) fn read_through(self, repository: Option<&Repository>) -> Self {
        Self { repository: repository.cloned(), ..self }
    }

    pub fn get(&self, path: &str) -> Option<Entry> {
        self.item(path).map(|item| item.entry)
    }

    /// Whether any path lies below `folder`.
    pub fn has_folder(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let mut from_there = self.items.range(Arc::<str>::from(prefix.as_str())..);
        from_there.next().is_some_and(|(path, _)| path.starts_with(&prefix))
    }

    /// Sorted by path.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Entry)> {
        self.items().map(|(path, item)| (path, item.entry))
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// A working tree gives the bytes as they were on disk. Where git converts line ends, those
    /// differ from the bytes that a commit gives for the same id.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let item = self.require(path)?;
        let stamp = match &item.source {
            Source::Memory(bytes) => return Ok(bytes.to_vec()),
            Source::Git => None,
            Source::Disk { stamp, settled } => match self.read_disk(path, item, stamp, *settled) {
                Some(bytes) => return Ok(bytes),
                None => Some(stamp),
            },
        };
        let mut blob = Vec::new();
        self.copy_blob(path, item, &mut blob)?;
        let checked_out = stamp.filter(|stamp| stamp.size != blob.len() as u64).and_then(|stamp| {
            Some(with_line_ends(&blob, "\r\n")).filter(|crlf| crlf.len() as u64 == stamp.size)
        });
        Ok(checked_out.unwrap_or(blob))
    }

    pub fn size(&self, path: &str) -> Result<u64> {
        let item = self.require(path)?;
        let ask_git = || self.objects().and_then(|objects| objects.size(item.entry.id));
        item.known_size().map_or_else(ask_git, Ok).map_err(|error| unreadable(path, item, error))
    }

    /// A candidate: `None` deletes a file. Files keep their modes.
    pub fn with_files(&self, files: impl IntoIterator<Item = (String, Option<Vec<u8>>)>) -> Self {
        let mut items = BTreeMap::clone(&self.items);
        for (path, bytes) in files {
            match bytes {
                Some(bytes) => items.insert(path.as_str().into(), self.rewritten(&path, bytes)),
                None => items.remove(path.as_str()),
            };
        }
        Self { items: Arc::new(items), ..self.clone() }
    }

    /// With the `chosen` paths as `other` has them, or gone if it has not.
    pub fn with_paths_of(&self, other: &Self, chosen: &dyn Fn(&str) -> bool) -> Self {
        let mut items = BTreeMap::clone(&self.items);
        for path in self.differences(other).into_iter().filter(|path| chosen(path)) {
            match other.item(path) {
                Some(item) => items.insert(path.into(), item.clone()),
                None => items.remove(path),
            };
        }
        Self { items: Arc::new(items), ..self.clone() }
    }

    /// Each file is taken as it is, and `None` deletes one.
    pub(crate) fn with_entries(
        &self,
        files: impl Iterator<Item = (String, Option<Content>)>,
    ) -> Self {
        let mut items = BTreeMap::clone(&self.items);
        for (path, file) in files {
            let Some((kind, bytes)) = file else {
                items.remove(path.as_str());
                continue;
            };
            let entry = Entry { id: self.format().blob_id(&bytes), kind };
            items.insert(
                path.into(),
                Item { entry, source: Source::Memory(bytes.into()), converted: None },
            );
        }
        Self { items: Arc::new(items), ..self.clone() }
    }

    /// The id of the git tree that holds these entries.
    pub fn tree_id(&self) -> String {
        folder_id(self.format(), "", &mut self.entries().peekable()).to_string()
    }

    pub(crate) fn item(&self, path: &str) -> Option<&Item> {
        self.items.get(path)
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = (&str, &Item)> {
        self.items.iter().map(|(path, item)| (&**path, item))
    }

    /// The sorted paths that are not the same in both.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let mut paths = Vec::new();
        let mut theirs = other.items().peekable();
        for (path, item) in self.items() {
            let mut twin = None;
            while let Some((next, other)) = theirs.next_if(|(next, _)| *next <= path) {
                if next == path {
                    twin = Some(other);
                    break;
                }
                paths.push(next);
            }
            if !twin.is_some_and(|twin| twin.matches(item)) {
                paths.push(path);
            }
        }
        paths.extend(theirs.map(|(path, _)| path));
        paths
    }

    /// Sentences about differences that paths cannot express.
    pub(crate) fn unseen_differences(&self, other: &Self) -> Vec<String> {
        let unseen = self.left_out.symmetric_difference(&other.left_out);
        let mut notes: Vec<_> = unseen.map(|(note, _)| note.clone()).collect();
        notes.dedup();
        notes
    }

    pub(crate) fn format(&self) -> ObjectFormat {
        self.repository.as_ref().map(Repository::format).unwrap_or_default()
    }

    /// As `read`, without holding a large file in memory.
    pub(crate) fn copy(&self, path: &str, destination: &mut impl Write) -> Result<()> {
        let item = self.require(path)?;
        let failed = |error| Error::io(format_args!("copy {path}"), error);
        match &item.source {
            Source::Git => return self.copy_blob(path, item, destination),
            Source::Disk { stamp, .. } if stamp.size > LARGE_FILE => {
                let file = self.location(path).and_then(|path| disk::open_regular(&path).ok());
                let is_unchanged = |file: &std::fs::File| {
                    file.metadata().is_ok_and(|it| Stamp::from(&it) == *stamp)
                };
                if let Some(mut file) = file.filter(is_unchanged) {
                    io::copy(&mut file, destination).map_err(failed)?;
                    return is_unchanged(&file).then_some(()).ok_or_else(|| changed_since(path));
                }
            }
            _ => {}
        }
        destination.write_all(&self.read(path)?).map_err(failed)
    }

    fn require(&self, path: &str) -> Result<&Item> {
        self.item(path).ok_or_else(|| {
            let remedy = "Give the path from the repository's root.";
            Error::new(ErrorKind::Usage, format!("there is no file {path} in this version"), remedy)
        })
    }

    fn location(&self, path: &str) -> Option<std::path::PathBuf> {
        Some(self.repository.as_ref()?.root()?.join(path))
    }

    fn objects(&self) -> io::Result<&crate::git::Objects> {
        self.repository.as_ref().map(Repository::objects).ok_or(io::ErrorKind::NotFound.into())
    }

    /// `None` if the file is no longer what the snapshot saw.
    fn read_disk(&self, path: &str, item: &Item, stamp: &Stamp, settled: bool) -> Option<Vec<u8>> {
        let location = self.location(path)?;
        if location.symlink_metadata().ok()?.len() != stamp.size {
            return None;
        }
        let (bytes, metadata) = disk::read_regular(&location).ok()?;
        let has_id = |bytes: &[u8]| self.format().blob_id(bytes) == item.entry.id;
        let is_same = (settled && Stamp::from(&metadata) == *stamp)
            || has_id(&bytes)
            || has_id(&with_line_ends(&bytes, "\n"));
        is_same.then_some(bytes)
    }

    fn copy_blob(&self, path: &str, item: &Item, destination: &mut dyn Write) -> Result<()> {
        if item.entry.kind == EntryKind::Submodule {
            return Ok(());
        }
        let copied = self.objects().and_then(|objects| objects.copy(item.entry.id, destination));
        copied.map_err(|error| unreadable(path, item, error))
    }

    fn rewritten(&self, path: &str, bytes: Vec<u8>) -> Item {
        let format = self.format();
        let old = self.item(path).filter(|old| old.entry.kind != EntryKind::Submodule);
        let kind = old.map_or(EntryKind::File, |old| old.entry.kind);
        let mut entry = Entry { id: format.blob_id(&bytes), kind };
        let mut converted = None;
        if let Some(old) = old.filter(|_| bytes.contains(&b'\r'))
            && let Ok(old_bytes) = self.read(path)
        {
            if old_bytes == bytes {
                entry.id = old.entry.id;
            }
            if old.converted.is_some() || format.blob_id(&old_bytes) != old.entry.id {
                converted = Some(format.blob_id(&with_line_ends(&bytes, "\n")));
            }
        }
        Item { entry, source: Source::Memory(bytes.into()), converted }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Snapshot({} files)", self.len())
    }
}

/// Takes the entries under `prefix`. Whole paths sort in the order that git's trees use.
fn folder_id<'a>(
    format: ObjectFormat,
    prefix: &str,
    entries: &mut Peekable<impl Iterator<Item = (&'a str, Entry)>>,
) -> ContentId {
    let mut tree = Vec::new();
    while let Some(&(path, entry)) = entries.peek()
        && let Some(rest) = path.strip_prefix(prefix)
    {
        let (mode, name, id) = if let Some((folder, _)) = rest.split_once('/') {
            ("40000", folder, folder_id(format, &path[..=prefix.len() + folder.len()], entries))
        } else {
            entries.next();
            (entry.kind.mode(), rest, entry.id)
        };
        tree.extend([mode.as_bytes(), b" ", name.as_bytes(), b"\0", id.as_bytes()].concat());
    }
    format.object_id("tree", &tree)
}

fn unreadable(path: &str, item: &Item, error: io::Error) -> Error {
    match item.source {
        _ if error.kind() != io::ErrorKind::NotFound => Error::io(format!("read {path}"), error),
        Source::Disk { .. } => changed_since(path),
        _ => Error::new(
            ErrorKind::Repository,
            format!("this clone lacks the content of {path} (object {})", item.entry.id),
            "In a partial clone, download it with `git fetch --refetch --no-filter`; \
             otherwise run `git fsck`.",
        ),
    }
}

fn changed_since(path: &str) -> Error {
    let cause = format!("{path} changed while Afterpass was reading it");
    Error::new(ErrorKind::Io, cause, "Run the command again, or have git ignore that file.")
}
