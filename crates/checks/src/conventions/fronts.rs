//! How often the project goes through a helper, and how often it makes the helper's call itself.

use std::sync::Arc;

use afterpass_index::habits::{
    CONSTRUCTED, Sighting, THROWING, Topic, call_key, on_topic, squashed,
};
use afterpass_index::{Document, Mention, Place};
use afterpass_protocol::Related;
use afterpass_syntax::{Family, Span, hash_text};

use super::corpus::{Corpus, Question, Row};
use super::phrasing;
use super::tally::{Among, Tally};
use crate::phrases::name_parts;

/// Of the helper's users, further files count once each, unread.
const MOST_FILES_READ: usize = 6;
const THROUGH: u32 = 1;
const PAST: u32 = 2;

pub struct Front {
    pub document: Arc<Document>,
    pub seen: Sighting,
    /// With its type, if the name alone says little.
    pub name: String,
    pub count: u32,
    pub total: u32,
    pub statement: String,
    pub examples: Vec<Related>,
}

impl<'a> Corpus<'a> {
    /// `None` unless going through the helper of that row is the habit of the code around `near`.
    pub fn front(&self, question: Question, row: Row, near: &str) -> Option<Front> {
        let (document, seen) = self.sighting(question, row)?;
        let owner = document
            .facts
            .enclosing(seen.span)
            .nth(1)
            .map(|it| document.slice(it.name))
            .filter(|it| *it != "impl");
        let owner = owner.filter(|_| name_parts(&seen.value).len() < 2);
        let users = self.naming(question, &seen.value, owner);
        if users.len() < 3 {
            return None;
        }
        let mut rows = self.counted(&users, THROUGH, &|it| {
            let uses = it.uses_of(&seen.value).iter();
            uses.filter(|it| matches!(it.place, Place::Code | Place::Member))
                .map(|it| it.span)
                .collect()
        });
        rows.extend(self.past_the_front(question, &document, &seen)?);
        let tallies = Among::around(near).map(|it| Tally::of(&rows, it));
        let tally = tallies.into_iter().find(|it| it.has_enough() || it.count(PAST) > 1)?;
        let way = tally.majority().filter(|it| it.value == THROUGH && it.rows.len() > 1)?;
        let name = owner.map_or(seen.value.clone(), |owner| format!("{owner}.{}", seen.value));
        let need = match &*seen.group {
            THROWING => "throw".to_owned(),
            call => format!("need {}", call.trim_start_matches('.')),
        };
        let example =
            |it: &Row| Related { file: it.path.into(), line: it.line, note: "an example".into() };
        Some(Front {
            statement: format!(
                "{} of {} places{} that {need} go through {name}.",
                way.count,
                tally.total,
                phrasing::place(&tally)
            ),
            examples: way.rows.iter().take(2).map(example).collect(),
            count: way.count,
            total: tally.total,
            name,
            document,
            seen,
        })
    }

    /// `None` if there are too many to read, and so too many for a habit.
    fn past_the_front(
        &self,
        question: Question,
        home: &Document,
        front: &Sighting,
    ) -> Option<Vec<Row<'a>>> {
        let is_type = front.group.starts_with(char::is_uppercase)
            && !front.group.contains('.')
            && question.family != Family::Go;
        if is_type || front.group == THROWING {
            let made = (hash_text(&squashed(&front.group)), hash_text(CONSTRUCTED));
            let others = self.all().iter().filter(|it| {
                it.family == question.family
                    && it.path != home.path
                    && self.is_test(it) == Some(question.in_test)
            });
            let rows = others.flat_map(|file| {
                let habits = on_topic(
                    &file.summary.habits,
                    if is_type { Topic::Making } else { Topic::Raise },
                )
                .iter();
                let habits = habits.filter(|it| !is_type || (it.group, it.value) == made);
                habits.map(|it| Row {
                    path: file.path,
                    value: PAST,
                    count: it.count.into(),
                    line: it.line,
                })
            });
            return Some(rows.collect());
        }
        let (qualifier, name) = front.group.rsplit_once('.').unwrap_or(("", &front.group));
        // Among the project's own functions, a longer name is a variant and not a front.
        if self
            .index
            .mentions(question.family, name)
            .iter()
            .any(|it| it.1.contains(Mention::DEFINED))
        {
            return None;
        }
        let mut files = self.naming(question, name, Some(qualifier).filter(|it| !it.is_empty()));
        files.retain(|it| *it != home.path);
        (files.len() <= 2 * MOST_FILES_READ).then(|| {
            self.counted(&files, PAST, &|document| {
                let calls = document.uses_of(name).iter().map(|it| it.span);
                let is_it = |span: &Span| {
                    call_key(document, document.facts.token_range(*span).start)
                        .is_some_and(|it| it == front.group)
                };
                calls.filter(is_it).collect()
            })
        })
    }

    fn naming(&self, question: Question, name: &str, owner: Option<&str>) -> Vec<&'a str> {
        let mut files = self.index.mentions(question.family, name);
        files.retain(|(file, how)| {
            how.contains(Mention::CODE)
                && self.standing(file.path) == Some(question.in_test)
                && owner.is_none_or(|it| !file.mention(it).is_empty())
        });
        files.iter().map(|it| it.0.path).collect()
    }

    fn counted(
        &self,
        files: &[&'a str],
        value: u32,
        places: &dyn Fn(&Document) -> Vec<Span>,
    ) -> Vec<Row<'a>> {
        let row = |(number, path): (usize, &&'a str)| {
            if value == THROUGH && number >= MOST_FILES_READ {
                return Some(Row { path, value, count: 1, line: 1 });
            }
            let document = self.document(path)?;
            let places = places(&document);
            let line = document.line_of(*places.iter().min()?);
            Some(Row { path, value, count: places.len() as u32, line })
        };
        files.iter().enumerate().filter_map(row).collect()
    }
}
