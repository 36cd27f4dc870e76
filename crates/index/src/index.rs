//! The summaries of one snapshot, and questions about names.

use std::sync::{Arc, Mutex, OnceLock};

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_syntax::{DefinitionKind, Family, Language, hash_text};
use afterpass_workspace::Snapshot;
use rustc_hash::FxHashMap;

use crate::cache::{Key, lock};
use crate::postings::{Coverage, Postings};
use crate::resolve::Layout;
use crate::summary::{Outline, Summary, member_key};
use crate::{Document, Mention, Reader, Skip, paths};

/// So many files are worth a table of postings, if they are asked about often: in a process that
/// answers again, or for a change this large.
const MANY_FILES: usize = 200;

/// Told how many files are done, of how many. Returning `false` cancels.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);

pub struct IndexedFile<'a> {
    pub path: &'a str,
    pub family: Family,
    pub summary: Arc<Summary>,
}

impl IndexedFile<'_> {
    /// Whether loading the file does more than define names.
    pub fn has_effects(&self) -> bool {
        self.summary.has_effects
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.summary.has_errors
    }

    pub(crate) fn has_types(&self) -> bool {
        self.summary.definitions.iter().any(|it| it.kind == DefinitionKind::Type)
    }

    /// Whether a type's own brackets define the name, as those of a Rust trait do.
    pub(crate) fn defines_in_type(&self, name: &str) -> bool {
        let all = &self.summary.definitions;
        let is_type = |parent: u32| all[parent as usize].kind == DefinitionKind::Type;
        all.iter().any(|it| &*it.name == name && it.parent.is_some_and(is_type))
    }

    pub fn mention(&self, name: &str) -> Mention {
        self.summary.mention(hash_text(name))
    }
}

pub struct Index<'a> {
    pub reader: Reader<'a>,
    /// Sorted by path.
    pub files: Vec<IndexedFile<'a>>,
    pub(crate) coverage: Coverage,
    /// Source files whose references are unknown.
    pub skipped: Vec<(&'a str, Skip)>,
    pub(crate) layout: Layout,
    scans: Mutex<FxHashMap<u32, Arc<[u32]>>>,
    other_files: OnceLock<Vec<(String, Arc<Summary>)>>,
    documents: Mutex<FxHashMap<String, Option<Arc<Document>>>>,
}

impl<'a> Index<'a> {
    /// Indexes the source files of `families`, on all cores. `parsed` are files of this snapshot
    /// that the caller has already; their facts are not stored, as most are edited again.
    pub fn build(
        reader: Reader<'a>,
        families: &[Family],
        parsed: impl IntoIterator<Item = Arc<Document>>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        // A rule that wants a second index runs on the pool. It must not wait for another request,
        // which may be waiting for the pool, nor replace the postings that its own request uses.
        let is_request = rayon::current_thread_index().is_none();
        let parsed: Vec<Arc<Document>> =
            parsed.into_iter().filter(|it| it.language.is_some()).collect();
        let (mut sources, mut languages): (Vec<(&str, Key)>, Vec<&Language>) = Default::default();
        let mut vendored = paths::ByFolder::new(paths::is_vendored);
        for (path, entry) in reader.snapshot.entries() {
            if let Some(language) =
                Language::of_path(path).filter(|it| families.contains(&it.family))
                && entry.kind.is_file()
                && !vendored.holds_for(path)
            {
                sources.push((path, (entry.id, Some(language.name))));
                languages.push(language);
            }
        }
        let mut outcomes = reader.known(&sources);
        for document in &parsed {
            if let Ok(at) = sources.binary_search_by_key(&document.path.as_str(), |source| source.0)
            {
                outcomes[at].get_or_insert_with(|| Ok(document.summary()));
            }
        }
        let cancelled =
            || Error::new(ErrorKind::Cancelled, "the check was cancelled", "Run it again.");
        let missing = outcomes.iter().filter(|outcome| outcome.is_none()).count();
        let wait = || reader.cache.turn_to_fill(|| progress(0, missing)).ok_or_else(cancelled);
        let turn = (is_request && missing > MANY_FILES).then(wait).transpose()?;
        let outcomes = reader.complete(&sources, outcomes, progress).ok_or_else(cancelled)?;
        drop(turn);

        let (mut files, mut skipped) = (Vec::with_capacity(sources.len()), Vec::new());
        for ((&(path, _), language), outcome) in sources.iter().zip(languages).zip(outcomes) {
            match outcome {
                Ok(summary) => files.push(IndexedFile { path, family: language.family, summary }),
                Err(Skip::Binary) => {}
                Err(skip) => skipped.push((path, skip)),
            }
        }
        let asks_often =
            is_request && (!reader.cache.note_request(files.len()) || parsed.len() > MANY_FILES);
        let mut postings = lock(&reader.cache.postings);
        let mut coverage = Coverage::new(postings.clone().unwrap_or_default(), &files);
        if asks_often && coverage.unknown > MANY_FILES + parsed.len().min(files.len() / 2) {
            // The old table goes first, so that memory never holds both.
            (*postings, coverage.postings) = Default::default();
            coverage =
                Coverage::new(postings.insert(Arc::new(Postings::of(&files))).clone(), &files);
        }
        drop(postings);
        let documents = parsed.into_iter().map(|it| (it.path.clone(), Some(it))).collect();
        Ok(Self {
            reader,
            files,
            coverage,
            skipped,
            layout: Layout::default(),
            scans: Mutex::default(),
            other_files: OnceLock::new(),
            documents: Mutex::new(documents),
        })
    }

    /// The whole file, parsed at most once for this index.
    pub fn document(&self, path: &str) -> Option<Arc<Document>> {
        if let Some(known) = lock(&self.documents).get(path) {
            return known.clone();
        }
        let loaded = self.reader.cache.document(self.reader.snapshot, path).ok();
        lock(&self.documents).entry(path.to_owned()).or_insert(loaded).clone()
    }

    pub fn file(&self, path: &str) -> Option<&IndexedFile<'a>> {
        self.files.binary_search_by_key(&path, |file| file.path).ok().map(|at| &self.files[at])
    }

    /// The source files in `folder` and below it.
    pub fn files_under(&self, folder: &str) -> &[IndexedFile<'a>] {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        paths::starting_with(&self.files, &prefix, |file| file.path)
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
        // Not `get_or_init`: a pool thread that waits inside it could steal a task that waits for it.
        let files = self.other_files.get().unwrap_or_else(|| {
            let summaries = self.summarise_other_files();
            self.other_files.get_or_init(|| summaries)
        });
        let key = hash_text(word);
        files
            .iter()
            .filter(move |(_, summary)| !summary.mention(key).is_empty())
            .map(|it| it.0.as_str())
    }

    fn summarise_other_files(&self) -> Vec<(String, Arc<Summary>)> {
        let entries = self.reader.snapshot.entries();
        let wanted =
            entries.filter(|(path, entry)| entry.kind.is_file() && paths::can_name_symbols(path));
        let files: Vec<(&str, Key)> =
            wanted.map(|(path, entry)| (path, (entry.id, None))).collect();
        let outcomes = self.reader.complete(&files, vec![None; files.len()], &|_, _| true);
        let outcomes = files.iter().zip(outcomes.unwrap_or_default());
        outcomes
            .filter_map(|((path, _), outcome)| Some((path.to_string(), outcome.ok()?)))
            .collect()
    }

    /// Those of the source files of another snapshot, such as a few files of an older commit.
    pub fn summaries_of(&self, snapshot: &Snapshot) -> Vec<(String, Arc<Summary>)> {
        let sources = snapshot.entries().filter(|it| it.1.kind.is_file());
        let files = sources.filter_map(|(path, entry)| {
            Some((path, (entry.id, Some(Language::of_path(path)?.name))))
        });
        let files: Vec<(&str, Key)> = files.collect();
        let outcomes = Reader { snapshot, ..self.reader }.complete(
            &files,
            vec![None; files.len()],
            &|_, _| true,
        );
        let outcomes = files.iter().zip(outcomes.unwrap_or_default());
        outcomes
            .filter_map(|((path, _), outcome)| Some((path.to_string(), outcome.ok()?)))
            .collect()
    }

    /// Whether any file mentions `key` in one of these ways.
    pub(crate) fn has_key(&self, key: u32, how: Mention) -> bool {
        let scanned = self.scan(key);
        let mut numbers = self.coverage.mentioning(key).chain(scanned.iter().copied());
        numbers.any(|number| self.files[number as usize].summary.mention(key).intersects(how))
    }

    pub(crate) fn has_function(&self, family: Family, name: &str) -> bool {
        let is_it = |it: &Outline| {
            &*it.name == name
                && matches!(it.kind, DefinitionKind::Function | DefinitionKind::Method)
        };
        self.definers(family, name).any(|file| file.summary.definitions.iter().any(is_it))
    }

    pub fn defines(&self, family: Family, name: &str) -> bool {
        self.definers(family, name).next().is_some()
    }

    /// In no order. It does not visit the files that only use the name, which may be most.
    fn definers(&self, family: Family, name: &str) -> impl Iterator<Item = &IndexedFile<'a>> {
        let key = hash_text(name);
        let numbers = self.coverage.defining(key).chain(self.scan(key).to_vec());
        numbers.map(|number| &self.files[number as usize]).filter(move |file| {
            file.family == family && file.summary.mention(key).contains(Mention::DEFINED)
        })
    }

    pub fn snapshot(&self) -> &'a Snapshot {
        self.reader.snapshot
    }

    /// The files without postings that mention `key`. In a first check, all files are without.
    fn scan(&self, key: u32) -> Arc<[u32]> {
        if let Some(known) = lock(&self.scans).get(&key) {
            return known.clone();
        }
        let has_it = |number: &u32| !self.files[*number as usize].summary.mention(key).is_empty();
        let found: Arc<[u32]> = self.coverage.uncovered.iter().copied().filter(has_it).collect();
        lock(&self.scans).insert(key, found.clone());
        found
    }

    /// In order of path.
    pub fn lookup(&self, family: Family, key: u32) -> Vec<(&IndexedFile<'a>, Mention)> {
        let scanned = self.scan(key);
        let numbers = self.coverage.mentioning(key).chain(scanned.iter().copied());
        let mut found: Vec<_> = numbers
            .map(|number| (number, self.files[number as usize].summary.mention(key)))
            .filter(|&(number, how)| {
                !how.is_empty() && self.files[number as usize].family == family
            })
            .collect();
        found.sort_unstable_by_key(|&(number, _)| number);
        found.into_iter().map(|(number, how)| (&self.files[number as usize], how)).collect()
    }
}
