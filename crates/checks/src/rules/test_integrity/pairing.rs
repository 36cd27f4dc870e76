//! Which test of head each test of the base became, across moves and renames.

use std::hash::Hash;
use std::ops::Deref;
use std::sync::Arc;

use afterpass_index::{Document, paths};
use afterpass_syntax::{Family, Names};
use rustc_hash::{FxHashMap, FxHashSet};

use super::assertions::Assertion;
use super::reading::{Code, Suite, Test, Words};
use crate::context::{Context, FileChange};

/// The share of their words that two tests have in common if one was made from the other.
const SIMILAR: f64 = 0.7;
/// The same for one that has the other's name, or stands in its place.
const RELATED: f64 = 0.45;
const MOST_COMPARISONS: usize = 250_000;

/// A test in one version of a changed file.
#[derive(Clone)]
pub struct Version {
    pub suite: Arc<Suite>,
    /// Its place in `Context::files`.
    pub file: usize,
    index: usize,
}

impl Deref for Version {
    type Target = Test;

    fn deref(&self) -> &Test {
        &self.suite.tests[self.index]
    }
}

impl Version {
    pub fn code(&self) -> &Code {
        &self.suite.code
    }

    pub fn document(&self) -> &Arc<Document> {
        &self.suite.code.document
    }

    pub fn assertions(&self) -> &[Assertion] {
        Test::assertions(self, self.code())
    }

    pub fn vocabulary(&self) -> FxHashSet<&str> {
        vocabulary(self.code(), self.body.clone()).collect()
    }
}

/// The names and literals in `words`.
pub fn vocabulary(code: &Code, words: Words) -> impl Iterator<Item = &str> {
    words.filter(|&at| code.is_name(at) || code.is_literal(at)).map(|at| code.unquoted(at))
}

#[derive(Default)]
pub struct TestChanges {
    /// The base and the head of each of `Context::files`.
    pub suites: Vec<[Option<Arc<Suite>>; 2]>,
    pub kept: Vec<(Version, Version)>,
    pub lost: Vec<Version>,
    pub gained: Vec<Version>,
    /// The pairs of `kept` that differ, if only in an annotation.
    pub edited: Vec<(Version, Version)>,
}

impl TestChanges {
    pub fn of<'a>(context: &'a Context<'_>) -> &'a Self {
        // Nothing in here waits for the thread pool, so the other rules can wait for this.
        context.tests.get_or_init(|| Self::new(context))
    }

    fn new(context: &Context<'_>) -> Self {
        let mut changes = Self::default();
        for (file, change) in context.files.iter().enumerate() {
            let read = |it: &Option<Arc<Document>>| it.as_ref().and_then(Suite::read).map(Arc::new);
            let suites =
                [read(&change.base), read(&change.head).filter(|_| !loses_its_name(change))];
            for (suite, list) in suites.iter().zip([&mut changes.lost, &mut changes.gained]) {
                let Some(suite) = suite else { continue };
                list.extend((0..suite.tests.len()).map(|index| Version {
                    suite: suite.clone(),
                    file,
                    index,
                }));
            }
            changes.suites.push(suites);
        }
        changes.pair_by(|it| (it.file, it.group.clone(), it.name.clone(), it.hash));
        changes.pair_by(|it| (it.name.clone(), it.hash));
        changes.pair_by(|it| (it.file, it.group.clone(), it.name.clone()));
        changes.pair_by(|it| (it.runs(), it.hash));
        changes.pair_alike(context);
        let head = |it: &Version| it.code().joined(it.words.start..it.body.start);
        let differs =
            |(old, new): &&(Version, Version)| old.hash != new.hash || head(old) != head(new);
        changes.edited = changes.kept.iter().filter(differs).cloned().collect();
        changes
    }

    fn pair_by<Key: Hash + Eq>(&mut self, key: impl Fn(&Version) -> Key) {
        if self.lost.is_empty() {
            return;
        }
        let mut waiting: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
        for (place, old) in self.lost.iter().enumerate().rev() {
            waiting.entry(key(old)).or_default().push(place);
        }
        let pair = |(place, new)| Some((waiting.get_mut(&key(new))?.pop()?, place));
        let pairs = self.gained.iter().enumerate().filter_map(pair).collect();
        self.keep(pairs);
    }

    fn pair_alike(&mut self, context: &Context<'_>) {
        if self.lost.is_empty() {
            return;
        }
        let is_small = self.lost.len() * self.gained.len() <= MOST_COMPARISONS;
        let new_words: Vec<_> = self.gained.iter().map(Version::vocabulary).collect();
        let mut scored = Vec::new();
        for (from, old) in self.lost.iter().enumerate() {
            let old_words = old.vocabulary();
            for (to, new) in self.gained.iter().enumerate() {
                if !is_small && old.file != new.file && old.name != new.name {
                    continue;
                }
                let shared = old_words.intersection(&new_words[to]).count();
                let share =
                    2.0 * shared as f64 / (old_words.len() + new_words[to].len()).max(1) as f64;
                let is_related = share >= RELATED
                    && (old.name == new.name
                        || old.runs() == new.runs() && replaces(context, old, new));
                // Tests of one subject share most of their words, so the data must agree too.
                if is_related || share >= SIMILAR && keeps_literals(old, &new_words[to]) {
                    scored.push((share + f64::from(u8::from(old.name == new.name)), from, to));
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut olds, mut news) = (FxHashSet::default(), FxHashSet::default());
        scored
            .retain(|&(_, from, to)| !olds.contains(&from) && news.insert(to) && olds.insert(from));
        self.keep(scored.into_iter().map(|(_, from, to)| (from, to)).collect());
    }

    /// `pairs` are places in `lost` and in `gained`.
    fn keep(&mut self, pairs: Vec<(usize, usize)>) {
        let mut lost: Vec<_> = self.lost.drain(..).map(Some).collect();
        let mut gained: Vec<_> = self.gained.drain(..).map(Some).collect();
        self.kept.extend(
            pairs.into_iter().filter_map(|(from, to)| lost[from].take().zip(gained[to].take())),
        );
        self.lost.extend(lost.into_iter().flatten());
        self.gained.extend(gained.into_iter().flatten());
    }

    /// What the change wrote or edited, with what it was before.
    pub fn written(&self) -> impl Iterator<Item = (Option<&Version>, &Version)> {
        let edited = self.edited.iter().map(|(old, new)| (Some(old), new));
        edited.chain(self.gained.iter().map(|new| (None, new)))
    }
}

fn keeps_literals(old: &Version, new_words: &FxHashSet<&str>) -> bool {
    let code = old.code();
    let literals: Vec<usize> = old.body.clone().filter(|&at| code.is_literal(at)).collect();
    3 * literals.iter().filter(|&&at| new_words.contains(code.unquoted(at))).count()
        >= 2 * literals.len()
}

/// Whether one hunk took out the name of `old` and put in that of `new`.
fn replaces(context: &Context<'_>, old: &Version, new: &Version) -> bool {
    let line = |it: &Version| it.document().line_of(it.name_span);
    let file = &context.files[old.file];
    old.file == new.file
        && file.old_hunk(line(old)).is_some_and(|at| file.hunks[at].new.contains(&line(new)))
}

/// A JavaScript runner finds tests by the name of their file, unless it takes a whole folder.
fn loses_its_name(change: &FileChange) -> bool {
    let (Some(base), Some(head)) = (&change.base, &change.head) else { return false };
    let is_named = |it: &Document| {
        it.dialect().is_some_and(|dialect| dialect.test_files.has(paths::file_name(&it.path)))
    };
    head.language.is_some_and(|it| it.family == Family::JavaScript)
        && is_named(base)
        && !is_named(head)
        && !paths::is_under(&head.path, Names("__tests__ test"))
}
