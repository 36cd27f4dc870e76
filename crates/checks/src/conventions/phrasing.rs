//! A convention in words.

use afterpass_index::Document;
use afterpass_index::habits::{
    CONSTRUCTED, INJECTED, JOBS, KEPT, QUERIES, SMALL_JOBS, STORAGE, Sighting, TRANSLATED, Topic,
    UNPREFIXED,
};
use afterpass_protocol::{ConventionKind as Kind, Related};
use afterpass_syntax::hash_text;

use super::corpus::{Corpus, Question, is_standard_error};
use super::of_paths::{BESIDE, INLINE};
use super::tally::{Among, Tally, Way, common_folder};

/// A way, with the words that its example gave.
pub struct Spelt {
    pub seen: Sighting,
    /// The code that it is about, in the plural.
    subject: String,
    pub examples: Vec<Related>,
}

pub fn kind(seen: &Sighting) -> Kind {
    match seen.topic {
        Topic::Raise => Kind::Errors,
        Topic::Cause => Kind::Causes,
        Topic::Job if seen.group == STORAGE => Kind::Layers,
        Topic::Job => Kind::ALL
            .iter()
            .copied()
            .find(|it| it.to_string() == seen.group)
            .unwrap_or(Kind::Utilities),
        Topic::Front => Kind::Helpers,
        Topic::Text => Kind::Translation,
        Topic::Case if seen.group == "type" => Kind::TypeNames,
        Topic::Case => Kind::FunctionNames,
        Topic::Suffix => Kind::Suffixes,
        Topic::Prefix => Kind::Prefixes,
        Topic::Receiver => Kind::Receivers,
        Topic::Making => Kind::Construction,
        Topic::Injection => Kind::Injection,
        Topic::Role => Kind::Layers,
        Topic::Sibling => Kind::Siblings,
        Topic::Constant => Kind::Constants,
        Topic::ErrorParent | Topic::Conversion => Kind::Competing,
        Topic::FileCase => Kind::FileNames,
        Topic::TestName => Kind::TestNames,
        Topic::Tests | Topic::TestPlace => Kind::TestPlaces,
    }
}

/// Some majorities are no habit to pass on, and some are what other rules flag.
pub fn is_advisable(seen: &Sighting) -> bool {
    match (seen.topic, &*seen.value) {
        (Topic::Raise, name) => !matches!(
            name,
            "Exception"
                | "BaseException"
                | "Throwable"
                | "RuntimeException"
                | "Error"
                | "NotImplementedError"
                | "AssertionError"
        ),
        (Topic::Cause, way) => way == KEPT,
        (Topic::Text, way) => way == TRANSLATED,
        (Topic::Making, way) => way != CONSTRUCTED,
        (Topic::Job, way) => !matches!(
            way,
            "console"
                | "the environment"
                | "java.util.Date"
                | "datetime.utcnow"
                | "#[test]"
                | QUERIES
        ),
        _ => true,
    }
}

/// "… in api/", with its space.
pub fn place(tally: &Tally) -> String {
    match &tally.among {
        Among::File(_) => " in this file".to_owned(),
        Among::Role(word) => format!(" in the {word} files"),
        Among::Folder(_) => within(common_folder(tally.paths())),
    }
}

pub fn within(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!(" in {folder}/") }
}

fn subject(document: &Document, seen: &Sighting) -> String {
    let group = &*seen.group;
    match seen.topic {
        Topic::Raise => "errors made".to_owned(),
        Topic::Cause => "errors that replace another".to_owned(),
        Topic::Job => format!(
            "{} that {}",
            if SMALL_JOBS.has(group) { "places" } else { "files" },
            JOBS.iter().find(|it| it.name == group).map_or(group, |it| it.doing)
        ),
        Topic::Text if group.is_empty() => "texts between tags".to_owned(),
        Topic::Text => format!("texts given to {group}"),
        Topic::Case => format!("{group} names of several words"),
        Topic::Making => match group.strip_prefix('*') {
            Some(role) => format!("files that need a {role}"),
            None if seen.value.ends_with("()") && !seen.value.contains(['.', ':']) => {
                format!(
                    "files that need a {}",
                    seen.value
                        .trim_end_matches("()")
                        .trim_start_matches(char::is_lowercase)
                        .trim_start_matches("New")
                        .trim_start_matches('_')
                )
            }
            None => format!("files that need a {}", document.slice(seen.span)),
        },
        Topic::Receiver => format!("methods of {group}"),
        Topic::Injection => "files with injected parts".to_owned(),
        Topic::FileCase => format!(".{group} file names"),
        Topic::TestName | Topic::TestPlace => "test files".to_owned(),
        _ => match group.split_at_checked(1).unwrap_or_default() {
            ("@", _) => format!("definitions with {group}"),
            (":", name) => format!("subtypes of {name}"),
            ("~", what) => format!("types for {what}"),
            ("*", _) => format!("types named {group}"),
            _ => format!("{group}s"),
        },
    }
}

/// Completes "they …".
pub fn predicate(seen: &Sighting) -> String {
    let way = &*seen.value;
    match seen.topic {
        Topic::Raise if is_standard_error(hash_text(way)) => format!("are {way}"),
        Topic::Raise => format!("are {way} or a kind of it"),
        Topic::Cause => format!("{} it as their cause", if way == KEPT { "keep" } else { "lose" }),
        Topic::Text => format!("are {way}"),
        Topic::Case | Topic::FileCase => format!("are in {way}"),
        Topic::Suffix => format!("have a name that ends in {way}"),
        Topic::Prefix if way == UNPREFIXED => "have a name without get".to_owned(),
        Topic::Prefix => format!("have a name that starts with {way}"),
        Topic::Receiver => format!("call it {way}"),
        Topic::Making if way == INJECTED => "have it injected".to_owned(),
        Topic::Making if way == CONSTRUCTED => "construct it".to_owned(),
        Topic::Making => format!("get it from {way}"),
        Topic::Injection => format!("take them by {way}"),
        Topic::TestName => format!("are named {way}"),
        Topic::TestPlace if way == INLINE => "are in the file of their code".to_owned(),
        Topic::TestPlace if way == BESIDE => "lie beside the code".to_owned(),
        Topic::TestPlace => format!("lie under {way}"),
        Topic::Sibling => match way.strip_prefix(':') {
            Some(name) => format!("extend {name}"),
            None if way.starts_with('@') || seen.group.starts_with(['*', ':']) => {
                format!("have {way}")
            }
            None => format!("use {}", way.trim_end_matches("()")),
        },
        _ => format!("use {way}"),
    }
}

impl Spelt {
    /// Its examples are the two nearest to `near`.
    pub fn of(corpus: &Corpus, question: Question, way: &Way, near: &str) -> Option<Self> {
        let mut rows = way.rows.clone();
        let shared =
            |path: &str| path.bytes().zip(near.bytes()).take_while(|(a, b)| a == b).count();
        rows.sort_by_key(|it| (it.path == near, std::cmp::Reverse(shared(it.path))));
        rows.dedup_by_key(|it| it.path);
        let (document, seen) = corpus.sighting(question, *rows.first()?)?;
        let mut places = Vec::from_iter(rows.iter().take(2).map(|it| (it.path, it.line)));
        let alike = document.sightings().iter().filter(|it| {
            (it.topic, &it.group, &it.value) == (seen.topic, &seen.group, &seen.value)
        });
        places.extend(
            alike
                .skip(1)
                .map(|it| (rows[0].path, document.line_of(it.span)))
                .filter(|it| it.1 != rows[0].line)
                .take(2 - places.len()),
        );
        let example = |(file, line): (&str, u32)| Related {
            file: file.to_owned(),
            line,
            note: "an example".to_owned(),
        };
        let mut subject = subject(&document, &seen);
        if question.in_test && !subject.starts_with("test") {
            subject = subject
                .strip_prefix("files ")
                .map_or(format!("test {subject}"), |rest| format!("test files {rest}"));
        }
        Some(Self { subject, seen, examples: places.into_iter().map(example).collect() })
    }

    /// "41 of 43 errors made in api/ are ApiError."
    pub fn statement(&self, count: u32, tally: &Tally) -> String {
        let place = place(tally);
        let subject = match self.subject.split_once(" that ") {
            Some((noun, rest)) => format!("{noun}{place} that {rest}"),
            None => format!("{}{place}", self.subject),
        };
        format!("{count} of {} {subject} {}.", tally.total, predicate(&self.seen))
    }
}

/// "Of 9 files that log, 5 use pino and 4 use winston."
pub fn choice(
    corpus: &Corpus,
    question: Question,
    tally: &Tally,
    near: &str,
) -> Option<(String, Vec<Spelt>)> {
    let ways = tally
        .ways
        .iter()
        .take(3)
        .map(|way| Some((way.count, Spelt::of(corpus, question, way, near)?)));
    let ways: Vec<(u32, Spelt)> = ways.collect::<Option<_>>()?;
    let parts =
        Vec::from_iter(ways.iter().map(|(count, way)| format!("{count} {}", predicate(&way.seen))));
    let sentence = format!(
        "Of {} {}{}, {}.",
        tally.total,
        ways.first()?.1.subject,
        place(tally),
        parts.join(", ")
    );
    Some((sentence, ways.into_iter().map(|it| it.1).collect()))
}
