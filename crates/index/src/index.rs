//! The summaries of one snapshot, and questions about names.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_syntax::{Family, Language, hash_text};
use afterpass_workspace::Snapshot;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::summary::{Summary, member_key};
use crate::{Document, FactCache, Mention, Skip, paths};

/// After this many look-ups, one sorted table is cheaper than asking every file.
const LOOKUPS_BEFORE_INVERTING: usize = 500;

/// Told how many files are done, of how many. Returning `false` cancels.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);

pub struct IndexedFile<'a> {
    pub path: &'a str,
    pub family: Family,
    pub(crate) summary: Arc<Summary>,
}

impl IndexedFile<'_> {
    /// Whether loading the file does more than define names.
    pub fn has_effects(&self) -> bool {
        self.summary.has_effects
    }

    pub fn mention(&self, name: &str) -> Mention {
        self.summary.mention(hash_text(name))
    }
}

pub struct Index<'a> {
    snapshot: &'a Snapshot,
    cache: &'a FactCache,
    /// Sorted by path.
    pub(crate) files: Vec<IndexedFile<'a>>,
    /// Source files whose references are unknown.
    pub skipped: Vec<(&'a str, Skip)>,
    other_files: OnceLock<Vec<(String, Arc<Summary>)>>,
    documents: Mutex<FxHashMap<String, Option<Arc<Document>>>>,
    lookups: AtomicUsize,
    inverted: OnceLock<Vec<(u32, u32, Mention)>>,
}

impl<'a> Index<'a> {
    /// Indexes the source files of `families`, on all cores. `parsed` are files of this snapshot
    /// that the caller has already.
    pub fn build(
        snapshot: &'a Snapshot,
        families: &[Family],
        parsed: impl IntoIterator<Item = Arc<Document>>,
        cache: &'a FactCache,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let documents: FxHashMap<_, _> =
            parsed.into_iter().map(|document| (document.path.clone(), Some(document))).collect();
        let sources: Vec<_> = snapshot
            .entries()
            .filter_map(|(path, entry)| Some((path, entry.id, Language::of_path(path)?.family)))
            .filter(|(_, _, family)| families.contains(family))
            .collect();
        let done = AtomicUsize::new(0);
        // Files differ a thousandfold in size, so hand them out one at a time.
        let summaries = sources.par_iter().with_max_len(1).map(|&(path, id, _)| {
            let parsed = documents.get(path).and_then(Option::as_deref);
            let summary = cache.summary(snapshot, (path, id), parsed);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, sources.len()).then_some(summary)
        });
        let summaries = summaries.collect::<Option<Vec<_>>>().ok_or_else(|| {
            Error::new(ErrorKind::Cancelled, "the check was cancelled", "Run it again.")
        })?;

        let (mut files, mut skipped) = (Vec::with_capacity(sources.len()), Vec::new());
        for (&(path, _, family), summary) in sources.iter().zip(summaries) {
            match summary {
                Ok(summary) => files.push(IndexedFile { path, family, summary }),
                Err(Skip::Vendored | Skip::Symlink | Skip::Submodule | Skip::Binary) => {}
                Err(skip) => skipped.push((path, skip)),
            }
        }
        Ok(Self {
            snapshot,
            cache,
            files,
            skipped,
            other_files: OnceLock::new(),
            documents: Mutex::new(documents),
            lookups: AtomicUsize::new(0),
            inverted: OnceLock::new(),
        })
    }

    /// The whole file, parsed once for this index.
    pub fn document(&self, path: &str) -> Option<Arc<Document>> {
        let documents = || self.documents.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = documents().get(path) {
            return known.clone();
        }
        let loaded = Document::load(self.snapshot, path).ok().map(Arc::new);
        documents().entry(path.to_owned()).or_insert(loaded).clone()
    }

    pub fn file(&self, path: &str) -> Option<&IndexedFile<'a>> {
        self.files.binary_search_by_key(&path, |file| file.path).ok().map(|at| &self.files[at])
    }

    /// The source files in `folder` and below it.
    pub fn files_under(&self, folder: &str) -> &[IndexedFile<'a>] {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let rest = &self.files[self.files.partition_point(|file| file.path < prefix.as_str())..];
        &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
    }

    /// The source files of `family` that mention `name`, and how.
    pub fn mentions(&self, family: Family, name: &str) -> Vec<(&IndexedFile<'a>, Mention)> {
        self.lookup(family, hash_text(name))
    }

    /// The files that take `member` from a module with the name of the file at `path`. The member
    /// `*` stands for the whole module.
    pub fn importers(&self, family: Family, path: &str, member: &str) -> Vec<&IndexedFile<'a>> {
        let key = member_key(paths::module_name(path), member);
        let found = self.lookup(family, key).into_iter().map(|(file, _)| file);
        found.filter(|file| file.path != path).collect()
    }

    /// The configuration files, templates and documents that hold `word`.
    pub fn other_files_naming(&self, word: &str) -> impl Iterator<Item = &str> {
        let summarise = || {
            let entries = self.snapshot.entries().filter(|(path, _)| paths::can_name_symbols(path));
            let summarise = |(path, entry): (&'a str, afterpass_workspace::Entry)| {
                let summary = self.cache.summary(self.snapshot, (path, entry.id), None).ok()?;
                Some((path.to_owned(), summary))
            };
            // Not in parallel: a pool thread that waits here could steal a task that waits for it.
            entries.filter_map(summarise).collect()
        };
        let key = hash_text(word);
        let files = self.other_files.get_or_init(summarise).iter();
        files.filter(move |(_, summary)| !summary.mention(key).is_empty()).map(|it| it.0.as_str())
    }

    fn lookup(&self, family: Family, key: u32) -> Vec<(&IndexedFile<'a>, Mention)> {
        let wanted =
            |(file, how): &(&IndexedFile<'_>, Mention)| !how.is_empty() && file.family == family;
        if self.lookups.fetch_add(1, Ordering::Relaxed) < LOOKUPS_BEFORE_INVERTING {
            return self
                .files
                .iter()
                .map(|it| (it, it.summary.mention(key)))
                .filter(wanted)
                .collect();
        }
        let inverted = self.inverted.get_or_init(|| {
            let rows = self.files.iter().zip(0..).flat_map(|(file, number)| {
                file.summary.mentions.iter().map(move |&(key, how)| (key, number, how))
            });
            let mut rows: Vec<_> = rows.collect();
            rows.sort_unstable_by_key(|&(key, number, _)| (key, number));
            rows
        });
        let rows = inverted[inverted.partition_point(|row| row.0 < key)..].iter();
        let rows = rows.take_while(|row| row.0 == key);
        rows.map(|&(_, number, how)| (&self.files[number as usize], how)).filter(wanted).collect()
    }
}
