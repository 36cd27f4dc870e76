//! Which declaration a name means.
#![allow(unused_variables)]

mod answers;
mod symbol;

use std::sync::Arc;

use afterpass_syntax::{ExpressionId, Span};

pub use answers::*;
pub use symbol::Symbol;

use crate::{Document, Index};

/// Works on demand, on files that it parses as it needs them, and remembers its answers. It is
/// cheap to make, and serves one thread. Give it only documents of its own index.
pub struct Resolver<'a> {
    pub index: &'a Index<'a>,
}

impl<'a> Resolver<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        Self { index }
    }

    /// What a name, member, label or key means. Of a callee's overloads, the one that is called.
    pub fn resolve(&self, document: &Arc<Document>, expression: ExpressionId) -> Resolution {
        Resolution::Unknown
    }

    /// The name that is declared or referred to at `offset`, and what it means.
    pub fn resolve_at(&self, document: &Arc<Document>, offset: u32) -> Option<(Span, Resolution)> {
        None
    }

    /// What `name` would mean if it stood, unqualified, at `offset`.
    pub fn lookup(&self, document: &Arc<Document>, offset: u32, name: &str) -> Resolution {
        Resolution::Unknown
    }

    /// The type of a value.
    pub fn type_of(&self, document: &Arc<Document>, value: ExpressionId) -> Type {
        Type::Unknown
    }

    /// The type that a type expression names.
    pub fn type_named(&self, document: &Arc<Document>, named: ExpressionId) -> Type {
        Type::Unknown
    }

    /// The project's function or constructor that `call` runs, as far as declared types tell.
    pub fn callee(&self, document: &Arc<Document>, call: ExpressionId) -> Option<Symbol> {
        None
    }

    /// `function` may be of another snapshot.
    pub fn fit(&self, document: &Arc<Document>, call: ExpressionId, function: &Symbol) -> Fit {
        Fit::Unknown
    }

    /// The type that a member belongs to, also through a Go receiver or a Rust `impl`.
    pub fn owner(&self, member: &Symbol) -> Option<Symbol> {
        None
    }

    /// A member of a type, its own or inherited. Overloads are ambiguous.
    pub fn member(&self, of: &Symbol, name: &str) -> Resolution {
        Resolution::Unknown
    }

    /// With the traits of a Rust type, and the types that a Go type embeds.
    pub fn supertypes(&self, of: &Symbol) -> Supertypes {
        Supertypes::default()
    }

    /// All below a type, anonymous ones too. For a Rust trait, its `impl`s; for a Go interface,
    /// the types that have all its methods.
    pub fn subtypes(&self, of: &Symbol) -> Vec<Symbol> {
        Vec::new()
    }

    /// The project's members that `member` overrides or implements.
    pub fn overridden(&self, member: &Symbol) -> Vec<Symbol> {
        Vec::new()
    }

    /// The members that override or implement `member`.
    pub fn implementations(&self, member: &Symbol) -> Vec<Symbol> {
        Vec::new()
    }

    /// All declarations of the one symbol, itself included: overload signatures, getter and
    /// setter, `expect` and `actual`, variants for platforms. Not Java's or Kotlin's overloads.
    pub fn namesakes(&self, symbol: &Symbol) -> Vec<Symbol> {
        vec![symbol.clone()]
    }

    /// The references to a symbol or its namesakes, also under an alias, in order of path and
    /// place. Those of a constructor are the calls of it. It parses, on all cores, each file that
    /// mentions the name and may see it: ask [`Index::mentions`] first if that must be cheap.
    pub fn usages(&self, symbol: &Symbol) -> Vec<Usage> {
        Vec::new()
    }

    /// Whether access rules let the code at `offset` name `symbol`, given an import.
    pub fn is_accessible(&self, symbol: &Symbol, document: &Arc<Document>, offset: u32) -> bool {
        true
    }

    /// The project's files, and in Go folders, that `document` imports.
    pub fn imported_paths(&self, document: &Arc<Document>) -> Vec<String> {
        Vec::new()
    }
}
