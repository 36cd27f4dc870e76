//! The files that a project's habits are learned from.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use afterpass_index::habits::{SMALL_JOBS, Sighting, Topic, on_topic};
use afterpass_index::{Document, Index, Summary, paths};
use afterpass_syntax::{Family, Language, Names, hash_text};
use afterpass_workspace::{Change, Config};
use rustc_hash::FxHashMap;

use super::of_paths;
use crate::context::{Context, FileChange};

/// The languages' own errors, which no project's hierarchy starts from.
pub const STANDARD_ERRORS: &str = "Exception BaseException Throwable Error RuntimeException RuntimeError \
    ValueError TypeError KeyError IndexError LookupError AttributeError OSError IOError ImportError \
    PermissionError FileNotFoundError TimeoutError ConnectionError ArithmeticError RangeError SyntaxError \
    IllegalArgumentException IllegalStateException NullPointerException IOException NumberFormatException \
    NoSuchElementException IndexOutOfBoundsException EOFException FileNotFoundException SecurityException";
/// Their code follows its tool's habits.
const SCAFFOLDS: Names = Names("alembic benchmarks scripts");

pub struct Corpus<'a> {
    /// That of head, unless the corpus is of a whole snapshot.
    pub index: &'a Index<'a>,
    pub change: &'a Change,
    pub config: &'a Config,
    /// Sorted by path.
    teachers: Vec<Teacher<'a>>,
    /// The base's versions, where they stand in for the index's.
    old: FxHashMap<&'a str, &'a Arc<Document>>,
    marked: OnceCell<HashSet<String>>,
    error_parents: OnceCell<FxHashMap<u32, Row<'a>>>,
}

pub struct Teacher<'a> {
    pub path: &'a str,
    pub family: Family,
    pub summary: Arc<Summary>,
    /// Whether it is a test; `None` if it teaches nothing.
    standing: OnceCell<Option<bool>>,
}

/// Code that is comparable, but for its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Question {
    pub family: Family,
    pub topic: Topic,
    pub group: u32,
    pub in_test: bool,
}

/// So many of one file's choices were this value.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub path: &'a str,
    pub value: u32,
    pub count: u32,
    pub line: u32,
}

pub type Survey<'a> = FxHashMap<Question, Vec<Row<'a>>>;

impl<'a> Teacher<'a> {
    pub fn new(path: &'a str, summary: Arc<Summary>) -> Option<Self> {
        Some(Self {
            path,
            family: Language::of_path(path)?.family,
            summary,
            standing: OnceCell::new(),
        })
    }
}

impl Question {
    pub fn of(document: &Document, seen: &Sighting) -> Option<Self> {
        let (topic, group, in_test) =
            (seen.topic, hash_text(&seen.group), seen.in_test || document.is_test);
        Some(Self { family: document.language?.family, topic, group, in_test })
    }
}

pub fn is_standard_error(value: u32) -> bool {
    let names = STANDARD_ERRORS.split_whitespace().chain([afterpass_index::habits::STANDARD_WAY]);
    names.into_iter().any(|name| hash_text(name) == value)
}

/// Whether a file there is held to the project's habits, and teaches them.
pub fn is_handwritten(path: &str) -> bool {
    !(paths::is_sample(path)
        || paths::is_example(path)
        || paths::is_generated(path)
        || paths::is_under(path, SCAFFOLDS)
        || paths::is_under(path, Names("migrations"))
            && (paths::stem(path).contains(|it: char| it.is_ascii_digit())
                || paths::stem(path) == "env"
                || path.contains("/versions/"))
        || path.ends_with(".d.ts"))
}

impl<'a> Corpus<'a> {
    pub fn of_index(index: &'a Index<'a>, change: &'a Change, config: &'a Config) -> Self {
        let teacher = |it: &afterpass_index::IndexedFile<'a>| Teacher {
            path: it.path,
            family: it.family,
            summary: it.summary.clone(),
            standing: OnceCell::new(),
        };
        let (old, marked, error_parents) = Default::default();
        Self {
            index,
            change,
            config,
            teachers: index.files.iter().map(teacher).collect(),
            old,
            marked,
            error_parents,
        }
    }

    pub fn of_head(context: &'a Context<'a>) -> Self {
        Self::of_index(&context.index, context.change, context.config)
    }

    /// Head's index with the changed files put back, which spares an index of the base.
    pub fn of_base(context: &'a Context<'a>) -> Self {
        let mut corpus = Self::of_head(context);
        let heads = context.change.files.iter().filter_map(|file| file.path.as_deref());
        let mut places = Vec::from_iter(heads.filter_map(|path| corpus.place_of(path).ok()));
        places.sort_unstable();
        let mut place = 0..;
        corpus
            .teachers
            .retain(|_| place.next().is_some_and(|it| places.binary_search(&it).is_err()));
        for old in context
            .files
            .iter()
            .filter_map(|file: &FileChange| file.base.as_ref())
            .filter(|it| it.language.is_some())
        {
            corpus.old.insert(&old.path, old);
            corpus.teachers.extend(Teacher::new(&old.path, old.summary()));
        }
        corpus.teachers.sort_by_key(|it| it.path);
        corpus
    }

    fn place_of(&self, path: &str) -> Result<usize, usize> {
        self.teachers.binary_search_by_key(&path, |it| it.path)
    }

    /// Also those that teach nothing.
    pub fn all(&self) -> &[Teacher<'a>] {
        &self.teachers
    }

    pub fn is_test(&self, teacher: &Teacher) -> Option<bool> {
        *teacher.standing.get_or_init(|| {
            let path = teacher.path;
            let teaches = is_handwritten(path)
                && !self.config.policy.excludes(path)
                && !self.marked().contains(path);
            teaches.then(|| paths::is_test(path))
        })
    }

    pub fn is_production(&self, teacher: &Teacher) -> bool {
        self.is_test(teacher) == Some(false)
    }

    pub fn has_production(&self, path: &str) -> bool {
        self.standing(path) == Some(false)
    }

    /// As [`Self::is_test`], by path.
    pub fn standing(&self, path: &str) -> Option<bool> {
        self.is_test(&self.teachers[self.place_of(path).ok()?])
    }

    fn marked(&self) -> &HashSet<String> {
        self.marked.get_or_init(|| {
            let head = &self.change.head;
            let marks = |path: &str| {
                head.read(path).is_ok_and(|it| String::from_utf8_lossy(&it).contains("linguist-"))
            };
            let has_marks =
                head.entries().any(|(path, _)| path.ends_with(".gitattributes") && marks(path));
            let paths =
                Vec::from_iter(self.teachers.iter().filter(|_| has_marks).map(|it| it.path));
            self.change.marked_generated(&paths).unwrap_or_default()
        })
    }

    pub fn document(&self, path: &str) -> Option<Arc<Document>> {
        self.old.get(path).map(|it| Arc::clone(it)).or_else(|| self.index.document(path))
    }

    pub fn survey(&self, topic: Topic, is_wanted: &dyn Fn(u32) -> bool) -> Survey<'a> {
        self.survey_of(&self.teachers, topic, is_wanted)
    }

    /// Errors count for the root of their hierarchy.
    pub fn survey_of<'t>(
        &self,
        teachers: &[Teacher<'t>],
        topic: Topic,
        is_wanted: &dyn Fn(u32) -> bool,
    ) -> Survey<'t> {
        let mut survey = Survey::default();
        let small_jobs = Vec::from_iter(SMALL_JOBS.0.split(' ').map(hash_text));
        for teacher @ &Teacher { path, family, .. } in teachers {
            let habits = &teacher.summary.habits;
            let mut add = |group, in_test: bool, value, count, line| {
                if let Some(is_test) = is_wanted(group).then(|| self.is_test(teacher)).flatten() {
                    let question = Question { family, topic, group, in_test: in_test || is_test };
                    survey.entry(question).or_default().push(Row { path, value, count, line });
                }
            };
            let has_tests = || !on_topic(habits, Topic::Tests).is_empty();
            if let Some((group, value)) = (topic >= Topic::FileCase)
                .then(|| of_paths::choice(topic, path, has_tests()))
                .flatten()
            {
                add(hash_text(group), topic != Topic::FileCase, hash_text(&value), 1, 1);
            }
            let counts_files = matches!(topic, Topic::Job | Topic::Making | Topic::Injection);
            for it in on_topic(habits, topic) {
                let value = if topic == Topic::Raise { self.root_of(it.value) } else { it.value };
                add(
                    it.group,
                    it.in_test,
                    value,
                    if counts_files && !small_jobs.contains(&it.group) {
                        1
                    } else {
                        it.count.into()
                    },
                    it.line,
                );
            }
        }
        survey
    }

    /// By the hash of the type's name; a row's value is what it extends.
    pub fn error_parents(&self) -> &FxHashMap<u32, Row<'a>> {
        self.error_parents.get_or_init(|| {
            let survey =
                self.survey(Topic::ErrorParent, &|_| true).into_iter().filter(|it| !it.0.in_test);
            survey.map(|(question, rows)| (question.group, rows[0])).collect()
        })
    }

    pub fn root_of(&self, error: u32) -> u32 {
        let parent = |it: &u32| {
            self.error_parents().get(it).map(|it| it.value).filter(|it| !is_standard_error(*it))
        };
        std::iter::successors(Some(error), parent).take(12).last().unwrap_or(error)
    }

    /// The sighting that a row stands for, which has the words behind its hashes.
    pub fn sighting(&self, question: Question, row: Row) -> Option<(Arc<Document>, Sighting)> {
        let document = self.document(row.path)?;
        let is_it = |it: &&Sighting| {
            let value = hash_text(&it.value);
            (it.topic, hash_text(&it.group)) == (question.topic, question.group)
                && row.value == if it.topic == Topic::Raise { self.root_of(value) } else { value }
        };
        let mut seen = match of_paths::sighting(question.topic, &document) {
            Some(seen) => seen,
            None => document.sightings().iter().find(is_it)?.clone(),
        };
        if question.topic == Topic::Raise && hash_text(&seen.value) != row.value {
            seen.value = self.error_name(row.value)?;
        }
        Some((document, seen))
    }

    /// Of a type that another of the project's extends.
    pub fn error_name(&self, error: u32) -> Option<String> {
        let child = self
            .error_parents()
            .values()
            .filter(|it| it.value == error)
            .min_by_key(|it| it.path)?;
        let document = self.document(child.path)?;
        let mut parents = document.sightings().iter().filter(|it| it.topic == Topic::ErrorParent);
        parents.find(|it| hash_text(&it.value) == error).map(|it| it.value.clone())
    }
}
