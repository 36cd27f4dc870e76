//! What a rule can look at: both versions of each changed file, and the index of head.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use afterpass_index::{Document, FactCache, Index, MAX_FILE_BYTES, Reader, Skip, paths};
use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_syntax::{Family, Language};
use afterpass_workspace::{Change, ChangedFile, Config, Hunk, Snapshot, Text};
use rayon::prelude::*;

use crate::Inputs;
use crate::rules::duplicates::Cause;
use crate::rules::incomplete::edits::Edits;
use crate::rules::test_integrity::TestChanges;

/// Of both versions of the changed source files together.
const MOST_SOURCE_MIB: u64 = 256;

pub struct Context<'a> {
    pub change: &'a Change,
    pub config: &'a Config,
    pub machine: &'a crate::Machine,
    /// Sorted by their path in head; deleted files come first.
    pub files: Vec<FileChange>,
    pub skipped: Vec<(&'a str, Skip)>,
    pub excluded: Vec<&'a str>,
    pub index: Index<'a>,
    /// Searched once for both duplicate rules.
    pub duplicates: Vec<Cause>,
    /// Read once for all rules about tests.
    pub tests: OnceLock<TestChanges>,
    /// Compared once for the rules on incomplete changes; see [`Edits::of`].
    pub edits: OnceLock<Edits>,
    /// Looked up once for the rules on dependencies, each with its rule's name.
    pub library_uses: OnceLock<Vec<(&'static str, crate::problem::Problem)>>,
    /// A trait object, because a cell here would pin the lifetime for every rule.
    base_index: Box<dyn IndexOnDemand + 'a>,
    whole_index: Box<dyn IndexOnDemand + 'a>,
    unverified: Mutex<BTreeSet<String>>,
}

trait IndexOnDemand: Sync {
    fn get(&self) -> Option<&Index<'_>>;
}

struct LazyIndex<'a> {
    reader: Reader<'a>,
    families: Vec<Family>,
    parsed: Vec<Arc<Document>>,
    built: OnceLock<Option<Index<'a>>>,
}

impl IndexOnDemand for LazyIndex<'_> {
    fn get(&self) -> Option<&Index<'_>> {
        // Not `get_or_init`: a pool thread that waits inside it could steal a task that waits for it.
        let known = self.built.get().unwrap_or_else(|| {
            let built =
                Index::build(self.reader, &self.families, self.parsed.clone(), &|_, _| true);
            self.built.get_or_init(|| built.ok())
        });
        known.as_ref()
    }
}

pub struct FileChange {
    pub base: Option<Arc<Document>>,
    pub head: Option<Arc<Document>>,
    pub hunks: Vec<Hunk>,
}

impl<'a> Context<'a> {
    pub fn new(inputs: &Inputs<'a>) -> Result<Self> {
        let change = inputs.change;
        let paths: Vec<&str> = change.files.iter().map(ChangedFile::name).collect();
        let marked = change.marked_generated(&paths)?;
        require_readable_size(change, &marked)?;
        let load = |(file, path): (&ChangedFile, &&str)| match marked.contains(*path) {
            true => Err(Skip::Generated),
            false => FileChange::load(change, inputs.cache, file),
        };
        let loaded: Vec<_> =
            change.files.par_iter().zip(&paths).with_max_len(1).map(load).collect();

        let (mut files, mut skipped, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
        for ((file, path), loaded) in change.files.iter().zip(paths).zip(loaded) {
            match loaded {
                // Rules still see an excluded file: code may have moved out of it.
                loaded if inputs.config.policy.excludes(path) => {
                    excluded.push(path);
                    files.extend(loaded);
                }
                Ok(file) => files.push(file),
                Err(Skip::Submodule) => skipped.push((path, Skip::Submodule)),
                Err(skip) => skipped.extend(file.path.is_some().then_some((path, skip))),
            }
        }
        files.sort_by(|a, b| a.head_path().cmp(&b.head_path()));

        let documents = files.iter().flat_map(|file| file.base.iter().chain(&file.head));
        let mut families: Vec<Family> =
            documents.filter_map(|it| Some(it.language?.family)).collect();
        families.dedup();
        let parsed = files.iter().filter_map(|file| file.head.clone());
        let reader = Reader {
            snapshot: &change.head,
            cache: inputs.cache,
            cache_folder: inputs.cache_folder,
        };
        let index = Index::build(reader, &families, parsed, inputs.progress)?;
        let base_index = Box::new(LazyIndex {
            reader: Reader { snapshot: &change.base, ..reader },
            families,
            parsed: files.iter().filter_map(|file| file.base.clone()).collect(),
            built: OnceLock::new(),
        });
        let whole_index = Box::new(LazyIndex {
            reader,
            families: Family::ALL.to_vec(),
            parsed: files.iter().filter_map(|file| file.head.clone()).collect(),
            built: OnceLock::new(),
        });
        Ok(Self {
            change,
            config: inputs.config,
            machine: inputs.machine,
            files,
            skipped,
            excluded,
            index,
            duplicates: Vec::new(),
            tests: OnceLock::new(),
            base_index,
            whole_index,
            edits: OnceLock::new(),
            library_uses: OnceLock::new(),
            unverified: Mutex::default(),
        })
    }

    /// The index of the base. It costs a few milliseconds, so ask only with a lead in hand.
    pub fn base_index(&self) -> Option<&Index<'_>> {
        self.base_index.get()
    }

    /// The index of head with all languages, where `index` has only those of the change.
    pub fn whole_index(&self) -> Option<&Index<'_>> {
        self.whole_index.get()
    }

    /// Adds a sentence to the report's "not verified".
    pub fn leave_unverified(&self, sentence: String) {
        self.unverified.lock().unwrap_or_else(PoisonError::into_inner).insert(sentence);
    }

    pub fn unverified(&self) -> BTreeSet<String> {
        self.unverified.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn changed(&self, path: &str) -> Option<&FileChange> {
        let found = self.files.binary_search_by(|file| file.head_path().cmp(&Some(path)));
        found.ok().map(|index| &self.files[index])
    }

    /// The changed source files of head, without samples, which may be untidy on purpose.
    pub fn sources(&self) -> impl Iterator<Item = (&FileChange, &Arc<Document>)> {
        let heads = self.files.iter().filter_map(|file| Some((file, file.head.as_ref()?)));
        heads.filter(|(_, head)| head.language.is_some() && !paths::is_sample(&head.path))
    }
}

/// Asked before anything is parsed, since facts take many times the memory of their text.
fn require_readable_size(change: &Change, generated: &HashSet<String>) -> Result<()> {
    if change.files.len() as u64 * 2 * MAX_FILE_BYTES <= MOST_SOURCE_MIB << 20 {
        return Ok(());
    }
    let files = change.files.iter().filter(|it| !generated.contains(it.name()));
    let versions = files.flat_map(|it| [(&change.head, &it.path), (&change.base, &it.old_path)]);
    let sizes = versions.filter_map(|(snapshot, path)| {
        let path = path.as_ref().filter(|it| Language::of_path(it).is_some())?;
        Document::size(snapshot, path)
    });
    match sizes.sum::<u64>().div_ceil(1 << 20) {
        ..=MOST_SOURCE_MIB => Ok(()),
        size => Err(Error::new(
            ErrorKind::Refused,
            format!(
                "the change has {size} MiB of source code, and the limit is {MOST_SOURCE_MIB} MiB"
            ),
            "Check a part of it with --base, --commit or --staged. Code that nobody wrote by hand \
             belongs in .gitignore, or is `linguist-generated` in .gitattributes.",
        )),
    }
}

impl FileChange {
    fn load(change: &Change, cache: &FactCache, file: &ChangedFile) -> Result<Self, Skip> {
        let load = |snapshot: &Snapshot, path: &Option<String>| {
            path.as_ref().map(|path| cache.document(snapshot, path)).transpose()
        };
        let (head, base) =
            rayon::join(|| load(&change.head, &file.path), || load(&change.base, &file.old_path));
        let (head, base) = (head?, base?);
        let empty = Text::default();
        let hunks = base
            .as_ref()
            .map_or(&empty, |it| &it.text)
            .diff(head.as_ref().map_or(&empty, |it| &it.text));
        Ok(Self { base, head, hunks })
    }

    /// For a file that the rules skip. It is not parsed.
    pub fn as_text(change: &Change, file: &ChangedFile) -> Option<Self> {
        let (old, new) = change.texts(file).ok()??;
        let hunks = old.diff(&new);
        let document = |path: &Option<String>, text| {
            let mut document = Document::empty(path.as_ref()?);
            document.text = text;
            Some(Arc::new(document))
        };
        Some(Self { base: document(&file.old_path, old), head: document(&file.path, new), hunks })
    }

    fn head_path(&self) -> Option<&str> {
        self.head.as_ref().map(|head| head.path.as_str())
    }

    /// Where a line of head stood in the base; `None` if the change wrote it.
    pub fn base_line(&self, line: u32) -> Option<u32> {
        let started = self.hunks.partition_point(|hunk| hunk.new.start <= line);
        match started.checked_sub(1).map(|index| &self.hunks[index]) {
            Some(hunk) if line < hunk.new.end => None,
            Some(hunk) => Some(hunk.old.end + (line - hunk.new.end)),
            None => Some(line),
        }
    }

    /// The place among the hunks of the one that removed or rewrote a line of the base.
    pub fn old_hunk(&self, line: u32) -> Option<usize> {
        let at = self.hunks.partition_point(|hunk| hunk.old.end <= line);
        self.hunks.get(at).is_some_and(|hunk| hunk.old.contains(&line)).then_some(at)
    }

    /// The same for the one that wrote a line of head.
    pub fn new_hunk(&self, line: u32) -> Option<usize> {
        let at = self.hunks.partition_point(|hunk| hunk.new.end <= line);
        self.hunks.get(at).is_some_and(|hunk| hunk.new.contains(&line)).then_some(at)
    }

    /// The hunks that overlap or border on `lines`, of head or else of the base.
    pub fn hunks_at(&self, in_head: bool, lines: &Range<u32>) -> &[Hunk] {
        let side = |hunk: &Hunk| if in_head { hunk.new.clone() } else { hunk.old.clone() };
        let rest = &self.hunks[self.hunks.partition_point(|it| side(it).end < lines.start)..];
        &rest[..rest.partition_point(|it| side(it).start <= lines.end)]
    }

    pub fn is_removed(&self, base_line: u32) -> bool {
        self.old_hunk(base_line).is_some()
    }

    pub fn is_added(&self, line: u32) -> bool {
        self.base_line(line).is_none()
    }

    pub fn count_added(&self, lines: Range<u32>) -> usize {
        lines.filter(|&line| self.is_added(line)).count()
    }
}
