//! What the resolver answers with.

use std::sync::Arc;

use afterpass_syntax::Reference;

use super::Symbol;
use crate::Document;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolution {
    /// Past all imports and re-exports. A constructor call resolves to the type.
    Resolved(Symbol),
    /// One of these.
    Ambiguous(Vec<Symbol>),
    /// A module or package of the project, by the path of its file or folder.
    Module(String),
    /// Not the project's: a built-in, or a library's. Its qualified name as far as it is known,
    /// with dots, as in `pytest.raises`, `testing.T.Fatal` or `org.junit.Assert.assertEquals`.
    External(String),
    /// All places where it could be declared are the project's and are known, and none does.
    Missing(Container),
    Unknown,
}

/// Where a missing name was looked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Container {
    /// The scopes around an unqualified name, with all imports and built-ins.
    Scope,
    /// By the path of its file or folder, or the name of its package.
    Module(String),
    Type(Symbol),
}

impl Resolution {
    pub fn symbol(self) -> Option<Symbol> {
        match self {
            Self::Resolved(symbol) => Some(symbol),
            _ => None,
        }
    }
}

/// Pointers, references and `null` are left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Type {
    /// With its type arguments. It may be a type parameter.
    Declared(Symbol, Vec<Type>),
    /// By its qualified name, as in [`Resolution::External`].
    External(String, Vec<Type>),
    Tuple(Vec<Type>),
    Function(Box<FunctionType>),
    /// One of these; or all of them.
    Union(Vec<Type>, bool),
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FunctionType {
    pub receiver: Option<Type>,
    pub parameters: Vec<Type>,
    pub result: Type,
}

/// How the arguments of a call meet a function's parameters, by number and name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fit {
    /// For each of [`Symbol::parameters`], the position of the first argument that it gets.
    Fits(Vec<Option<usize>>),
    Lacks(Symbol),
    TooMany {
        takes: usize,
    },
    /// No parameter has the name of the argument at this position.
    NoSuchName(usize),
    /// A spread argument or a decorator hides the answer.
    Unknown,
}

/// The types above one, nearest first.
#[derive(Debug, Clone, Default)]
pub struct Supertypes {
    pub known: Vec<Symbol>,
    /// None is a library's or unknown, but for the root of all classes.
    pub is_complete: bool,
}

#[derive(Debug, Clone)]
pub struct Usage {
    pub document: Arc<Document>,
    pub reference: Reference,
    pub certainty: Certainty,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Resolved,
    /// The symbol is one of several that it can mean.
    Ambiguous,
    /// It has the name, and nothing rules the symbol out.
    Unknown,
}
