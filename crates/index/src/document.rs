//! One file, read and parsed.

use std::fmt;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use afterpass_syntax::flow::Flow;
use afterpass_syntax::{
    Definition, Depth, Dialect, Facts, Language, MAX_NESTING, Model, Names, Span, Unparsed,
};
use afterpass_workspace::{ContentId, EntryKind, Snapshot, Text};

use crate::habits::{self, Sighting};
use crate::paths;
use crate::summary::Summary;
use crate::uses::{Use, Uses};

pub const MAX_FILE_BYTES: u64 = 2 << 20;
/// Source whose lines are this long on average was not written by hand.
const MINIFIED_LINE_LENGTH: usize = 300;
const HEADER_LINES: usize = 30;

/// Why a file is not checked.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Submodule,
    Symlink,
    LfsPointer,
    Binary,
    Vendored,
    Generated,
    Minified,
    TooLarge,
    TooDeep,
    Unparsable,
    Unreadable(String),
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Submodule => write!(formatter, "submodule"),
            Self::Symlink => write!(formatter, "symbolic link"),
            Self::LfsPointer => write!(formatter, "Git LFS pointer"),
            Self::Binary => write!(formatter, "binary"),
            Self::Vendored => write!(formatter, "vendored"),
            Self::Generated => write!(formatter, "generated"),
            Self::Minified => write!(formatter, "minified"),
            Self::TooLarge => write!(formatter, "larger than {} MiB", MAX_FILE_BYTES >> 20),
            Self::TooDeep => write!(formatter, "nested deeper than {MAX_NESTING} levels"),
            Self::Unparsable => write!(formatter, "could not be parsed"),
            Self::Unreadable(cause) => write!(formatter, "{cause}"),
        }
    }
}

#[derive(Debug)]
pub struct Document {
    pub path: String,
    pub text: Text,
    /// `None` for text in any other language, whose facts are empty.
    pub language: Option<&'static Language>,
    pub facts: Facts,
    pub is_test: bool,
    summary: OnceLock<Arc<Summary>>,
    uses: OnceLock<Uses>,
    /// The places of the definitions, sorted by name.
    by_name: OnceLock<Vec<usize>>,
    sightings: OnceLock<Vec<Sighting>>,
    flow: OnceLock<Flow>,
}

impl Document {
    pub(crate) fn load(snapshot: &Snapshot, path: &str) -> Result<Self, Skip> {
        let text = read(snapshot, path)?;
        match not_handwritten(path, &text) {
            Some(skip) => Err(skip),
            None => Self::parse(path, text, Depth::Full),
        }
    }

    /// `None` for a file that would be skipped unread.
    pub fn size(snapshot: &Snapshot, path: &str) -> Option<u64> {
        admit(snapshot, path).ok().map(|(_, size)| size)
    }

    pub fn parse(path: &str, text: Text, depth: Depth) -> Result<Self, Skip> {
        let language = Language::of_path(path);
        let parse = |language: &Language| {
            // A fault in one language's hooks costs this file, not the check.
            let parsed = catch_unwind(AssertUnwindSafe(|| language.parse(text.as_str(), depth)));
            parsed.or(Err(Skip::Unparsable))?.map_err(|why| match why {
                Unparsed::TooDeep => Skip::TooDeep,
                Unparsed::TooSlow => Skip::Unparsable,
            })
        };
        let facts = language.map(parse).transpose()?.unwrap_or_default();
        Ok(Self { language, facts, text, ..Self::empty(path) })
    }

    /// Stands for a file whose content does not matter, or is not text.
    pub fn empty(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            text: Text::decode(Vec::new()).unwrap_or_default(),
            language: None,
            facts: Facts::default(),
            is_test: paths::is_test(path),
            summary: OnceLock::new(),
            uses: OnceLock::new(),
            by_name: OnceLock::new(),
            sightings: OnceLock::new(),
            flow: OnceLock::new(),
        }
    }

    pub fn summary(&self) -> Arc<Summary> {
        self.summary.get_or_init(|| Arc::new(Summary::of_source(self))).clone()
    }

    pub fn sightings(&self) -> &[Sighting] {
        self.sightings.get_or_init(|| habits::sightings(self))
    }

    /// Empty for text in any other language.
    pub fn flow(&self) -> &Flow {
        self.flow.get_or_init(|| {
            self.language.and_then(|it| it.flow(self.text.as_str())).unwrap_or_default()
        })
    }

    /// In source order. Its definition is no use of a name.
    pub fn uses_of(&self, name: &str) -> &[Use] {
        self.uses.get_or_init(|| Uses::of(self)).named(name)
    }

    /// Those that start inside `span`.
    pub fn uses_in(&self, span: Span, name: &str) -> &[Use] {
        let all = self.uses_of(name);
        let rest = &all[all.partition_point(|it| it.span.start < span.start)..];
        &rest[..rest.partition_point(|it| it.span.start < span.end)]
    }

    /// In source order.
    pub fn definitions_named(&self, name: &str) -> impl Iterator<Item = &Definition> {
        let all = &self.facts.definitions;
        let name_at = |at: &usize| self.slice(all[*at].name);
        let sorted = self.by_name.get_or_init(|| {
            let mut places = Vec::from_iter(0..all.len());
            places.sort_by_key(name_at);
            places
        });
        let rest = &sorted[sorted.partition_point(|at| name_at(at) < name)..];
        rest[..rest.partition_point(|at| name_at(at) == name)].iter().map(|&at| &all[at])
    }

    pub fn defines(&self, name: &str) -> bool {
        self.definitions_named(name).next().is_some()
    }

    pub fn model(&self) -> &Model {
        &self.facts.model
    }

    pub fn dialect(&self) -> Option<&'static Dialect> {
        self.language.map(|language| language.dialect)
    }

    pub fn slice(&self, span: Span) -> &str {
        span.of(self.text.as_str())
    }

    pub fn line_of(&self, span: Span) -> u32 {
        self.text.line_of(span.start as usize)
    }

    pub fn lines_of(&self, span: Span) -> Range<u32> {
        let last = span.end.saturating_sub(1).max(span.start);
        self.line_of(span)..self.text.line_of(last as usize) + 1
    }

    /// With the line ends.
    pub fn span_of_lines(&self, lines: Range<u32>) -> Span {
        Span::new(self.text.line_start(lines.start), self.text.line_start(lines.end))
    }

    pub fn span_of_tokens(&self, tokens: Range<usize>) -> Span {
        self.facts.tokens[tokens.start].span.to(self.facts.tokens[tokens.end - 1].span)
    }

    pub fn tokens_of_lines(&self, lines: Range<u32>) -> &[afterpass_syntax::Token] {
        let [start, end] = [lines.start, lines.end].map(|line| self.text.line_start(line));
        self.facts.tokens_in(Span::new(start, end))
    }

    pub fn is_test_code(&self, span: Span) -> bool {
        self.is_test || self.facts.in_test_code(span)
    }

    /// The qualified name of the definition around `span`.
    pub fn symbol_at(&self, span: Span) -> Option<String> {
        let enclosing = self.facts.enclosing(span).map(|definition| self.slice(definition.name));
        let mut names: Vec<&str> = enclosing.filter(|name| *name != "impl").collect();
        names.reverse();
        (!names.is_empty()).then(|| names.join("."))
    }
}

/// The content id and size of a file that is worth reading.
pub(crate) fn admit(snapshot: &Snapshot, path: &str) -> Result<(ContentId, u64), Skip> {
    let entry =
        snapshot.get(path).ok_or_else(|| Skip::Unreadable(format!("there is no {path}")))?;
    match entry.kind {
        EntryKind::Submodule => Err(Skip::Submodule),
        EntryKind::Symlink => Err(Skip::Symlink),
        _ if paths::is_vendored(path) => Err(Skip::Vendored),
        _ => match snapshot.size(path).map_err(unreadable)? {
            size if size > MAX_FILE_BYTES => Err(Skip::TooLarge),
            size => Ok((entry.id, size)),
        },
    }
}

fn unreadable(error: afterpass_protocol::Error) -> Skip {
    Skip::Unreadable(error.cause)
}

pub(crate) fn read(snapshot: &Snapshot, path: &str) -> Result<Text, Skip> {
    let text = Text::decode(snapshot.read(path).map_err(unreadable)?).ok_or(Skip::Binary)?;
    if text.as_str().starts_with("version https://git-lfs.github.com/spec/") {
        return Err(Skip::LfsPointer);
    }
    Ok(text)
}

fn not_handwritten(path: &str, text: &Text) -> Option<Skip> {
    if paths::file_name(path).contains(".min.") {
        Some(Skip::Minified)
    } else if paths::is_generated(path) {
        Some(Skip::Generated)
    } else {
        says_not_handwritten(text).filter(|_| Language::of_path(path).is_some())
    }
}

/// From the content alone, so that the answer can be cached by it.
pub(crate) fn says_not_handwritten(text: &Text) -> Option<Skip> {
    if text.as_str().len() / text.line_count().max(1) as usize > MINIFIED_LINE_LENGTH {
        return Some(Skip::Minified);
    }
    let comments = text.as_str().lines().take(HEADER_LINES).map(str::trim_start).filter(|line| {
        ["#", "//", "/*", "*", "\"\"\""].iter().any(|opening| line.starts_with(opening))
    });
    let says_generated = comments.map(str::to_ascii_lowercase).any(|line| {
        let opening = line.trim_start_matches(|c: char| !c.is_alphabetic());
        let opening =
            opening.trim_start_matches("this file is ").trim_start_matches("this file was ");
        line.contains("@generated")
            || line.contains("generated") && line.contains("do not edit")
            || Names("auto-generated* autogenerated*").has(opening)
            || opening.starts_with("automatically generated")
    });
    says_generated.then_some(Skip::Generated)
}
