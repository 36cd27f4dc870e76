//! One file, read and parsed.

use std::fmt;
use std::ops::Range;

use afterpass_syntax::{Depth, Dialect, Facts, Language, MAX_NESTING, Names, Span, Unparsed};
use afterpass_workspace::{EntryKind, Snapshot, Text};

use crate::paths;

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
}

impl Document {
    pub fn load(snapshot: &Snapshot, path: &str) -> Result<Self, Skip> {
        let text = read(snapshot, path)?;
        match not_handwritten(path, &text) {
            Some(skip) => Err(skip),
            None => Self::parse(path, text, Depth::Full),
        }
    }

    pub fn parse(path: &str, text: Text, depth: Depth) -> Result<Self, Skip> {
        let language = Language::of_path(path);
        let facts = match language.map(|language| language.parse(text.as_str(), depth)) {
            None => Facts::default(),
            Some(Ok(facts)) => facts,
            Some(Err(Unparsed::TooDeep)) => return Err(Skip::TooDeep),
            Some(Err(Unparsed::TooSlow)) => return Err(Skip::Unparsable),
        };
        Ok(Self { path: path.to_owned(), text, language, facts, is_test: paths::is_test(path) })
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

pub(crate) fn read(snapshot: &Snapshot, path: &str) -> Result<Text, Skip> {
    match snapshot.get(path).map(|entry| entry.kind) {
        Some(EntryKind::Submodule) => return Err(Skip::Submodule),
        Some(EntryKind::Symlink) => return Err(Skip::Symlink),
        _ if paths::is_vendored(path) => return Err(Skip::Vendored),
        _ => {}
    }
    let unreadable = |error: afterpass_protocol::Error| Skip::Unreadable(error.cause);
    if snapshot.size(path).map_err(unreadable)? > MAX_FILE_BYTES {
        return Err(Skip::TooLarge);
    }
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
