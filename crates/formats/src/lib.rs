//! Files that are not source code: manifests, API schemas, SQL and credentials.
//!
//! It never knows IO, changes or rules.

mod lexer;
pub mod schema;
pub mod secrets;
pub mod sql;
pub mod tree;

pub use lexer::{Lexeme, LexemeKind, Spelling, lexemes};

/// Why a file could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Malformed {
    pub line: u32,
    pub cause: String,
}

impl Malformed {
    fn new(line: u32, cause: impl ToString) -> Self {
        Self { line, cause: cause.to_string() }
    }
}

/// Turns byte offsets into lines, counted from 1.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|&line_end| line_end < offset) as u32 + 1
    }
}
