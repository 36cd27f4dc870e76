//! One topic's choices, counted where they are asked about. A question that a file's own folder
//! settles does not cost a pass over the project.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use afterpass_index::habits::Topic;
use afterpass_index::paths::starting_with;
use rustc_hash::{FxHashMap, FxHashSet};

use super::corpus::{Corpus, Question, Row, Survey};
use super::tally::{Among, Tally};

const MOST_FILES_READ_APART: usize = 200;

type ByRole<'a> = FxHashMap<Among, Vec<Row<'a>>>;

pub struct Census<'a> {
    corpus: &'a Corpus<'a>,
    topic: Topic,
    groups: FxHashSet<u32>,
    whole: OnceCell<Survey<'a>>,
    roles: RefCell<FxHashMap<Question, ByRole<'a>>>,
    counted: RefCell<FxHashMap<(Question, Among), Rc<Tally<'a>>>>,
}

/// The answers to one question.
pub struct Tallies<'a, 'c> {
    census: &'c Census<'a>,
    question: Question,
}

impl<'a> Census<'a> {
    pub fn new(corpus: &'a Corpus<'a>, topic: Topic, groups: FxHashSet<u32>) -> Self {
        let (whole, roles, counted) = Default::default();
        Self { corpus, topic, groups, whole, roles, counted }
    }

    pub fn tallies(&self, question: Question) -> Tallies<'a, '_> {
        Tallies { census: self, question }
    }

    fn count(&self, question: Question, among: Among) -> Tally<'a> {
        let (Among::File(start) | Among::Folder(start)) = &among else {
            let mut roles = self.roles.borrow_mut();
            let roles = roles.entry(question).or_insert_with(|| by_role(self.rows(question)));
            return Tally::of(roles.get(&among).map_or(&[], Vec::as_slice), among);
        };
        let teachers = starting_with(self.corpus.all(), start, |it| it.path);
        if teachers.len() > MOST_FILES_READ_APART {
            return Tally::of(starting_with(self.rows(question), start, |it| it.path), among);
        }
        let survey = self.corpus.survey_of(teachers, self.topic, &|it| it == question.group);
        Tally::of(survey.get(&question).map_or(&[], Vec::as_slice), among)
    }

    /// Of the whole project, in order of path.
    fn rows(&self, question: Question) -> &[Row<'a>] {
        let survey = || self.corpus.survey(self.topic, &|it| self.groups.contains(&it));
        self.whole.get_or_init(survey).get(&question).map_or(&[], Vec::as_slice)
    }
}

fn by_role<'a>(rows: &[Row<'a>]) -> ByRole<'a> {
    let mut roles = ByRole::default();
    for file in rows.chunk_by(|a, b| a.path == b.path) {
        roles.entry(Among::role_of(file[0].path)).or_default().extend(file);
    }
    roles
}

impl<'a> Tallies<'a, '_> {
    pub fn among(&self, among: Among) -> Rc<Tally<'a>> {
        let count = |key: &(Question, Among)| Rc::new(self.census.count(key.0, key.1.clone()));
        let mut counted = self.census.counted.borrow_mut();
        counted.entry((self.question, among)).or_insert_with_key(count).clone()
    }

    /// The nearest comparable code that has enough examples. `None` if there is none, or if nearer
    /// code has made the choice `value` too.
    pub fn nearest(&self, topic: Topic, path: &str, value: u32) -> Option<Rc<Tally<'a>>> {
        let is_local = matches!(topic, Topic::Raise | Topic::Cause | Topic::Text);
        let mut split = None;
        let file =
            matches!(topic, Topic::Raise | Topic::Prefix).then(|| Among::File(path.to_owned()));
        let around = Among::around(path)
            .filter(|it| topic < Topic::FileCase || matches!(it, Among::Folder(_)));
        for among in file.into_iter().chain(around) {
            let tally = self.among(among);
            match tally.majority() {
                _ if is_local && tally.is_elsewhere(path) => break,
                Some(_) => return Some(tally),
                None if matches!(tally.among, Among::File(_)) => {}
                None if tally.count(value) > 0 => return tally.has_enough().then_some(tally),
                None => split = split.or(tally.has_enough().then_some(tally)),
            }
        }
        split
    }
}
