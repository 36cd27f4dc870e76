//! Whether recent commits are moving from one way to another.

use afterpass_index::habits::Topic;

use super::corpus::{Corpus, Question, Row, Teacher};
use super::tally::Tally;

const FEWEST_NEW: i64 = 3;
const FEWEST_REPLACED: i64 = 2;

#[derive(Clone, Copy)]
pub enum Trend {
    /// The usual way is being replaced by this one.
    Towards(u32),
    /// New code takes this way, and the old code stays.
    Beside(u32),
}

pub fn trend(corpus: &Corpus, question: Question, tally: &Tally) -> Option<Trend> {
    let can_migrate = !matches!(
        question.topic,
        Topic::Text | Topic::Cause | Topic::Suffix | Topic::Prefix | Topic::Receiver
    );
    let (usual, rivals) = tally.ways.split_first().filter(|_| can_migrate)?;
    let rivals = Vec::from_iter(
        rivals.iter().filter(|it| i64::from(it.count) >= FEWEST_NEW && it.rows.len() > 1),
    );
    rivals.first()?;
    let mut beside = None;
    for past in corpus.change.past(&|path| {
        tally.among.holds(path)
            && afterpass_syntax::Language::of_path(path)
                .is_some_and(|it| it.family == question.family)
    }) {
        let summaries = corpus.index.summaries_of(&past.before);
        let teachers = Vec::from_iter(
            summaries.iter().filter_map(|(path, summary)| Teacher::new(path, summary.clone())),
        );
        let before = corpus
            .survey_of(&teachers, question.topic, &|it| it == question.group)
            .remove(&question)
            .unwrap_or_default();
        let sum = |rows: &[Row], value| {
            let own = rows.iter().filter(|it| {
                it.value == value
                    && past.paths.binary_search_by(|path| path.as_str().cmp(it.path)).is_ok()
            });
            own.map(|it| i64::from(it.count)).sum::<i64>()
        };
        let gain = |way: &super::tally::Way| sum(&way.rows, way.value) - sum(&before, way.value);
        let Some(rival) = rivals.iter().find(|it| gain(it) >= FEWEST_NEW) else { continue };
        match gain(usual) {
            loss if loss <= -FEWEST_REPLACED => return Some(Trend::Towards(rival.value)),
            ..=0 => beside = Some(Trend::Beside(rival.value)),
            _ => {}
        }
    }
    beside
}
