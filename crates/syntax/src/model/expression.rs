//! Values and types, reduced to what decides which declaration a name means.

use super::{DeclarationId, ExpressionId, ScopeId};
use crate::Span;

#[derive(Debug, Clone)]
pub enum Expression {
    /// Anything whose type is not worked out. The names inside it are references all the same.
    Opaque,
    Name {
        name: Span,
        scope: ScopeId,
        /// Only a type or module can stand here.
        is_type: bool,
    },
    /// `base.name` or `base::name`; also a key in a literal or pattern of the type `base`.
    Member {
        base: ExpressionId,
        name: Span,
    },
    /// A module by its string or dotted name. With an empty one, the root of all packages.
    Module(Span),
    /// What a JavaScript module exports by default.
    Default(ExpressionId),
    Call(Box<Call>),
    /// The name of a named argument or JSX attribute of that call.
    Label {
        call: ExpressionId,
        name: Span,
    },
    /// A key in an object literal, whose type is `expected` if that is known.
    Key {
        name: Span,
        expected: Option<ExpressionId>,
    },
    /// A generic type or function with its arguments; in Python and Go also an indexed value.
    Apply {
        base: ExpressionId,
        arguments: Vec<ExpressionId>,
    },
    /// A type that the language spells without a name, under the one that its dialect knows.
    Builtin {
        name: &'static str,
        arguments: Vec<ExpressionId>,
    },
    /// A type that is one of these, or in TypeScript all of them.
    Union {
        parts: Vec<ExpressionId>,
        is_intersection: bool,
    },
    FunctionType {
        receiver: Option<ExpressionId>,
        parameters: Vec<ExpressionId>,
        result: Option<ExpressionId>,
    },
    /// A value of that type, as from a cast or a struct literal.
    Typed(ExpressionId),
    /// A value of an anonymous class, or that class as a type.
    Anonymous(DeclarationId),
    Literal {
        kind: LiteralKind,
        span: Span,
    },
    Lambda(ScopeId),
    /// A tuple, or the several results of a Go function.
    Tuple(Vec<ExpressionId>),
    /// One part of those.
    Part {
        base: ExpressionId,
        position: usize,
    },
    /// What a loop over `base` gets.
    Element(ExpressionId),
    /// What indexing it gives.
    Indexed(ExpressionId),
    /// What `await`, `?` or a pattern such as `Some(_)` takes out of it.
    Unwrapped(ExpressionId),
    /// A parameter of the lambda with that scope.
    LambdaParameter {
        lambda: ScopeId,
        position: usize,
    },
    /// The parameter that gets that argument of the call.
    Parameter {
        call: ExpressionId,
        position: usize,
    },
    /// The type of that value.
    TypeOf(ExpressionId),
    /// `this`, `self` or `Self`, with the name of the type or function if it says which.
    This {
        scope: ScopeId,
        label: Option<Span>,
    },
    Super(ScopeId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LiteralKind {
    Text,
    Character,
    Integer,
    Long,
    Float,
    Double,
    Boolean,
    Null,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub span: Span,
    pub callee: ExpressionId,
    /// The type, for `new`.
    pub callee_span: Span,
    pub arguments: Vec<Argument>,
    pub scope: ScopeId,
    /// It is a JSX element, whose attributes are the arguments.
    pub is_element: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Argument {
    /// With its name.
    pub span: Span,
    pub name: Option<Span>,
    pub value: ExpressionId,
    /// It stands for any number of arguments.
    pub is_spread: bool,
    /// A Kotlin lambda after the brackets, which goes to the last parameter.
    pub is_trailing: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Reference {
    pub name: Span,
    pub expression: ExpressionId,
    /// The call that calls it.
    pub call: Option<ExpressionId>,
    /// Only a type or module can stand here.
    pub is_type: bool,
    /// It is only assigned to.
    pub is_write: bool,
    /// Part of an import or export.
    pub is_import: bool,
    /// One token for a key and a variable, as in `{ name }`. Each has its own reference.
    pub is_shorthand: bool,
}

/// A `match`, `when` or `switch` with a subject.
#[derive(Debug, Clone)]
pub struct Match {
    pub span: Span,
    /// From the keyword to the end of the subject.
    pub head: Span,
    pub subject: ExpressionId,
    /// The constants, variants, types and literals that its arms name at their top.
    pub cases: Vec<ExpressionId>,
    /// An arm takes everything else.
    pub has_default: bool,
}
