//! What a file says, in terms that are the same for every language.

use serde::{Deserialize, Serialize};

/// Byte offsets into the parsed text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn of(self, source: &str) -> &str {
        source.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// Every list is in source order. Those below `errors` are empty at [`crate::Depth::Outline`].
#[derive(Debug, Default)]
pub struct Facts {
    /// All code but imports, comments, commas and semicolons. Name tokens are the references.
    pub tokens: Vec<Token>,
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
    /// The Java, Kotlin or Go package.
    pub package: Option<String>,
    /// Loading the file does more than define names.
    pub has_effects: bool,
    /// Where the grammar gave up.
    pub errors: Vec<Span>,
    pub comments: Vec<Comment>,
    pub calls: Vec<Call>,
    pub bindings: Vec<Binding>,
    pub handlers: Vec<Handler>,
    /// The names in comparisons such as `err == nil`.
    pub nil_comparisons: Vec<Span>,
    /// Statements that only stop in a debugger.
    pub breakpoints: Vec<Statement>,
    pub model: crate::Model,
}

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub span: Span,
    pub class: TokenClass,
    /// Equal for all names, and for all literals.
    pub shape: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenClass {
    /// A keyword, operator or bracket.
    Syntax,
    Name,
    /// A name after `.` or `::`.
    Member,
    /// A whole string; the names interpolated in it follow as tokens of their own.
    Text,
    Literal,
}

impl Token {
    pub fn is_name(&self) -> bool {
        matches!(self.class, TokenClass::Name | TokenClass::Member)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DefinitionKind {
    #[default]
    Function,
    Method,
    Type,
    /// A constant, global or field.
    Value,
    Module,
    /// The export of a name under the file's own, as by `export default Name`.
    DefaultExport,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Only its own file can name it.
    File,
    /// Only files in its folder can.
    Folder,
    /// Not for use outside the project.
    Project,
    #[default]
    Public,
}

#[derive(Debug, Clone, Default)]
pub struct Definition {
    pub name: Span,
    /// With its annotations.
    pub span: Span,
    /// From the name to the body.
    pub signature: Span,
    pub body: Option<Span>,
    pub kind: DefinitionKind,
    pub visibility: Visibility,
    /// Index of the enclosing definition.
    pub parent: Option<usize>,
    /// Used without being named: an entry point, an override, a hook or an annotated member.
    pub used_implicitly: bool,
    /// A type with a supertype, whose members may be called through it.
    pub inherits: bool,
    /// Returns its failure as a value.
    pub fallible: bool,
    /// A single test case.
    pub is_test: bool,
    /// Compiled only for tests.
    pub test_only: bool,
}

impl Definition {
    /// Whether code refers to it by `name`.
    pub fn defines_name(&self) -> bool {
        !matches!(self.kind, DefinitionKind::Module | DefinitionKind::DefaultExport)
    }

    pub fn is_callable(&self) -> bool {
        matches!(self.kind, DefinitionKind::Function | DefinitionKind::Method)
    }
}

/// One imported name.
#[derive(Debug, Clone, Default)]
pub struct Import {
    pub statement: Statement,
    /// What to delete, with its comma, if the statement keeps other names.
    pub item: Span,
    pub module: String,
    /// The name taken from the module, unless the module itself is bound.
    pub member: Option<String>,
    /// The name that the file knows it by; `None` for a wildcard or an import for effect.
    pub binding: Option<String>,
    /// It has a purpose even if the file never names it: a re-export, a probe, an operator.
    pub needs_no_use: bool,
    /// The file may use it without its name, or under another, as with a trait.
    pub may_be_unnamed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Statement {
    pub span: Span,
    /// The code around it stays valid, and means the same, without it.
    pub removable: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Comment {
    pub span: Span,
    pub is_doc: bool,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub span: Span,
    /// With its receiver, as in `console.log`.
    pub callee: Span,
    pub arguments: Span,
    /// Set if the call is a statement, and so its result is dropped.
    pub statement: Option<Statement>,
}

/// A name that gets a value inside a function.
#[derive(Debug, Clone)]
pub struct Binding {
    pub name: Span,
    pub statement: Statement,
    pub value: Option<Span>,
    /// Where the name can be read.
    pub scope: Span,
    /// It introduces a local, rather than assigning one that may live further out.
    pub declares: bool,
    /// One of several names that take one value apart.
    pub unpacks: bool,
    pub is_last: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum HandlerKind {
    /// A `catch` clause, or a callback that acts as one.
    #[default]
    Catch,
    /// The branch for an error that came as a value.
    ErrorBranch,
    /// A test for success that has no branch for the error.
    SuccessOnly,
}

#[derive(Debug, Clone, Default)]
pub struct Handler {
    pub kind: HandlerKind,
    /// From its first word to the end of its body.
    pub span: Span,
    /// The part before the body.
    pub head: Span,
    /// The code whose failure it handles; `None` if that is whatever last set `binding`.
    pub guarded: Option<Span>,
    pub guarded_steps: Vec<Step>,
    /// Empty if it takes every error.
    pub caught: Vec<Span>,
    pub binding: Option<Span>,
    pub steps: Vec<Step>,
    /// Success has a branch of its own, so doing nothing here is an answer.
    pub has_success_branch: bool,
}

/// A statement in or around a handler.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub span: Span,
    pub kind: StepKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    Nothing,
    Call {
        callee: Span,
    },
    Return {
        value: Option<Span>,
    },
    /// `continue`.
    Skip,
    Import,
    Other,
}

impl Facts {
    /// The tokens that start inside `span`.
    pub fn tokens_in(&self, span: Span) -> &[Token] {
        &self.tokens[self.token_range(span)]
    }

    pub fn token_range(&self, span: Span) -> std::ops::Range<usize> {
        let first_from = |offset| self.tokens.partition_point(|token| token.span.start < offset);
        first_from(span.start)..first_from(span.end.max(span.start))
    }

    /// The calls that start inside `span`, outer ones first.
    pub fn calls_in(&self, span: Span) -> &[Call] {
        let first_from = |offset| self.calls.partition_point(|call| call.span.start < offset);
        &self.calls[first_from(span.start)..first_from(span.end.max(span.start))]
    }

    pub fn comments_in(&self, span: Span) -> &[Comment] {
        let first_from = |offset| self.comments.partition_point(|it| it.span.start < offset);
        &self.comments[first_from(span.start)..first_from(span.end.max(span.start))]
    }

    /// The definitions around `span`, innermost first.
    pub fn enclosing(&self, span: Span) -> impl Iterator<Item = &Definition> {
        let started = self.definitions.partition_point(|it| it.span.start <= span.start);
        std::iter::successors(started.checked_sub(1), |&index| self.definitions[index].parent)
            .map(|index| &self.definitions[index])
            .filter(move |definition| definition.span.contains(span))
    }

    pub fn enclosing_function(&self, span: Span) -> Option<&Definition> {
        self.enclosing(span).find(|definition| definition.is_callable())
    }

    pub fn in_test_code(&self, span: Span) -> bool {
        self.enclosing(span).any(|definition| definition.is_test || definition.test_only)
    }
}
