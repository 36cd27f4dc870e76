//! Several ways to do one thing: who uses each, and the least that would leave one.

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::habits::{Sighting, Topic};
use afterpass_index::{Document, Mention};
use afterpass_protocol::Related;
use afterpass_syntax::{Family, hash_text};

use super::corpus::{Corpus, Question, Row, is_standard_error};
use crate::phrases::{counted, listed};

/// More functions than this between two types are the steps of something else.
const MOST_MAPPERS: usize = 6;

/// The most used way first.
pub struct Competition {
    /// Completes "There are 2 …".
    pub what: String,
    pub ways: Vec<Rival>,
}

pub struct Rival {
    pub name: String,
    pub document: Arc<Document>,
    pub seen: Sighting,
    pub users: Vec<String>,
}

impl Competition {
    fn new(what: String, mut ways: Vec<Rival>) -> Option<Self> {
        ways.sort_by_key(|it| {
            (std::cmp::Reverse(it.users.len()), it.document.path.clone(), it.seen.span)
        });
        (ways.len() > 1).then_some(Self { what, ways })
    }

    pub fn statement(&self) -> String {
        let way = |it: &Rival| match it.users.len() {
            0 => format!("{} (no other file)", it.name),
            count => format!("{} ({}: {})", it.name, counted(count, "file"), listed(&it.users)),
        };
        format!(
            "There are {} {}: {}.",
            self.ways.len(),
            self.what,
            Vec::from_iter(self.ways.iter().map(way)).join("; ")
        )
    }

    pub fn consolidation(&self, kept: &Rival) -> String {
        let others = self.ways.iter().filter(|it| !std::ptr::eq(*it, kept));
        let files = std::collections::BTreeSet::from_iter(
            others.clone().flat_map(|it| it.users.iter().chain([&it.document.path])),
        );
        let names = Vec::from_iter(others.map(|it| &it.name));
        format!(
            "Keep {}, and replace {} with it: that touches {}.",
            kept.name,
            listed(&names),
            counted(files.len(), "file")
        )
    }

    pub fn places(&self) -> impl Iterator<Item = Related> {
        self.ways.iter().map(|it| Related {
            file: it.document.path.clone(),
            line: it.document.line_of(it.seen.span),
            note: it.name.clone(),
        })
    }
}

impl Corpus<'_> {
    fn users(&self, family: Family, names: &[&str], home: &str) -> Vec<String> {
        let mut files = Vec::from_iter(self.index.mentions(family, names[0]));
        files.retain(|(file, how)| {
            how.contains(Mention::CODE)
                && file.path != home
                && self.has_production(file.path)
                && names.iter().all(|it| !file.mention(it).is_empty())
        });
        files.iter().map(|it| it.0.path.to_owned()).collect()
    }

    /// Functions between the same two types. One that calls another of them adds no way.
    pub fn mappers(&self, is_wanted: &dyn Fn(u32) -> bool) -> Vec<Competition> {
        let competition = |(question, rows): (Question, Vec<Row>)| {
            let rows = Some(rows)
                .filter(|rows| (2..=MOST_MAPPERS).contains(&rows.len()) && !question.in_test)?;
            let found = Vec::from_iter(rows.iter().filter_map(|row| self.sighting(question, *row)));
            let rival = |(document, seen): &(Arc<Document>, Sighting)| {
                let mut around = document.facts.enclosing(seen.span);
                let (function, owner) = (
                    around.next()?,
                    around.next().map(|it| document.slice(it.name)).filter(|it| *it != "impl"),
                );
                let body = document
                    .facts
                    .tokens_in(function.body?)
                    .iter()
                    .map(|it| document.slice(it.span));
                let calls_one =
                    body.into_iter().any(|word| found.iter().any(|it| it.1.value == word));
                let is_override =
                    function.used_implicitly && document.slice(function.span).contains("verride");
                let names = Vec::from_iter([&*seen.value].into_iter().chain(owner));
                (!calls_one && !is_override).then(|| Rival {
                    name: owner
                        .map_or(seen.value.clone(), |owner| format!("{owner}.{}", seen.value)),
                    users: self.users(question.family, &names, &document.path),
                    document: document.clone(),
                    seen: seen.clone(),
                })
            };
            Competition::new(
                format!("mappers from {}", found.first()?.1.group),
                found.iter().filter_map(rival).collect(),
            )
        };
        sorted(self.survey(Topic::Conversion, is_wanted).into_iter().filter_map(competition))
    }

    /// The project's own roots that have subtypes, for each language.
    pub fn hierarchies(&self) -> Vec<Competition> {
        let parents = self.error_parents();
        let is_root = |(name, row): &(&u32, &Row)| {
            is_standard_error(row.value) && parents.values().any(|it| it.value == **name)
        };
        let mut by_family: BTreeMap<usize, Vec<Rival>> = BTreeMap::new();
        for (name, row) in parents.iter().filter(is_root) {
            let Some(rival) = self.hierarchy(*name, row) else { continue };
            let family = Family::ALL
                .iter()
                .position(|it| rival.document.language.is_some_and(|own| own.family == *it));
            by_family.entry(family.unwrap_or(0)).or_default().push(rival);
        }
        sorted(
            by_family
                .into_values()
                .filter_map(|ways| Competition::new("error hierarchies".into(), ways)),
        )
    }

    pub fn hierarchy(&self, root: u32, row: &Row) -> Option<Rival> {
        let family = self.document(row.path)?.language?.family;
        let (document, seen) = self.sighting(
            Question { family, topic: Topic::ErrorParent, group: root, in_test: false },
            *row,
        )?;
        let members = self.error_parents().keys().filter(|it| self.root_of(**it) == root);
        let files = members.flat_map(|name| self.index.lookup(family, *name)).map(|it| it.0.path);
        let users = std::collections::BTreeSet::from_iter(
            files.filter(|it| *it != row.path && self.has_production(it)),
        );
        Some(Rival {
            name: seen.group.clone(),
            users: users.into_iter().map(str::to_owned).collect(),
            document,
            seen,
        })
    }

    /// Libraries for one job. Where a language's own way is among them, it is no library.
    pub fn libraries(&self) -> Vec<Competition> {
        let competition = |(question, mut rows): (Question, Vec<Row>)| {
            rows.sort_by_key(|it| it.value);
            let whose = if question.in_test { " in tests" } else { "" };
            let rival = |rows: &[Row]| {
                let (document, seen) =
                    self.sighting(question, rows[0]).filter(|it| is_library(&it.1))?;
                Some(Rival {
                    name: seen.value.clone(),
                    users: rows.iter().map(|it| it.path.to_owned()).collect(),
                    document,
                    seen,
                })
            };
            let ways = Vec::from_iter(rows.chunk_by(|a, b| a.value == b.value).filter_map(rival));
            Competition::new(format!("libraries for {}{whose}", ways.first()?.seen.group), ways)
        };
        let is_wanted = |group| group != hash_text("configuration");
        sorted(self.survey(Topic::Job, &is_wanted).into_iter().filter_map(competition))
    }
}

/// As opposed to a wrapper of the project's, or to what needs no import.
pub fn is_library(seen: &Sighting) -> bool {
    let is_built_in = [
        "the ",
        "unittest's",
        "t.Error",
        "assert_eq!",
        "monkeypatch",
        "console",
        "Date",
        "datetime",
        "time.Now",
        "JSON",
        "#[test]",
    ];
    let is_wrapper = afterpass_index::habits::is_wrapper_name(&seen.group, &seen.value)
        && !matches!(&*seen.value, "log" | "logging");
    !is_wrapper
        && !afterpass_index::habits::SMALL_JOBS.has(&seen.group)
        && !is_built_in.iter().any(|it| seen.value.starts_with(it))
}

fn sorted(all: impl Iterator<Item = Competition>) -> Vec<Competition> {
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|it| (it.what.clone(), it.ways[0].document.path.clone()));
    all
}
