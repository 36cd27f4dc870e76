//! What one file declares and refers to: all that name resolution needs to know of it.

pub(crate) mod builder;
mod declaration;
mod expression;

use std::collections::BTreeSet;
use std::ops::Index;
use std::sync::OnceLock;

pub use declaration::{Access, Annotation, Declaration, DeclarationKind, Modifiers};
pub use expression::{Argument, Call as Invocation, Expression, LiteralKind, Match, Reference};

use crate::{Span, hash_text};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeclarationId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExpressionId(pub u32);

impl ScopeId {
    pub const FILE: Self = Self(0);
}

#[derive(Debug, Default)]
pub struct Model {
    /// In source order, the file's first. Empty for text that was not parsed in full.
    pub scopes: Vec<Scope>,
    pub declarations: Vec<Declaration>,
    /// Values and types alike. Parts come before the whole.
    pub expressions: Vec<Expression>,
    /// In source order. A name token that is neither here nor declared was not understood.
    pub references: Vec<Reference>,
    /// The [`Expression::Call`]s, in source order.
    pub calls: Vec<ExpressionId>,
    pub matches: Vec<Match>,
    /// Name hash, scope and declaration, sorted.
    pub(crate) by_name: Vec<(u32, ScopeId, DeclarationId)>,
    referred: OnceLock<BTreeSet<ExpressionId>>,
    by_scope: OnceLock<Vec<DeclarationId>>,
    /// Each offset at which a scope starts or ends, with the innermost scope from there on.
    borders: OnceLock<Vec<(u32, ScopeId)>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ScopeKind {
    /// A file, or a module or namespace inside one.
    #[default]
    Module,
    /// The members of a type, or of a block that extends one.
    Members,
    /// Parameters and body.
    Function,
    Block,
}

#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub kind: ScopeKind,
    pub span: Span,
    pub parent: Option<ScopeId>,
    /// The declaration whose members, or parameters and body, this is.
    pub owner: Option<DeclarationId>,
    /// Modules and types whose names are all imported here, and whether they are exported again.
    pub wildcards: Vec<(ExpressionId, bool)>,
    /// For a lambda that is an argument: the call, and which argument it is.
    pub argument_of: Option<(ExpressionId, usize)>,
    /// It may hold names that the model does not show: those made by a macro, or in broken code.
    pub is_open: bool,
    /// A JavaScript function whose `this` is whatever its caller says.
    pub has_own_this: bool,
}

impl Model {
    pub fn declaration_ids(&self) -> impl Iterator<Item = DeclarationId> + use<> {
        (0..self.declarations.len() as u32).map(DeclarationId)
    }

    /// The declarations that may be called `name`, in any scope. Compare the text to be sure.
    pub fn named(&self, name: &str) -> impl Iterator<Item = DeclarationId> {
        let hash = hash_text(name);
        let rest = &self.by_name[self.by_name.partition_point(|row| row.0 < hash)..];
        rest.iter().take_while(move |row| row.0 == hash).map(|row| row.2)
    }

    /// The same in one scope, in the order in which they were declared.
    pub fn named_in(&self, scope: ScopeId, name: &str) -> impl Iterator<Item = DeclarationId> {
        let key = (hash_text(name), scope);
        let rest = &self.by_name[self.by_name.partition_point(|row| (row.0, row.1) < key)..];
        rest.iter().take_while(move |row| (row.0, row.1) == key).map(|row| row.2)
    }

    pub fn declared_in(&self, scope: ScopeId) -> impl Iterator<Item = DeclarationId> {
        let sorted = self.by_scope.get_or_init(|| {
            let mut ids = Vec::from_iter(self.declaration_ids());
            ids.sort_by_key(|&id| self[id].scope);
            ids
        });
        let rest = &sorted[sorted.partition_point(|&id| self[id].scope < scope)..];
        rest.iter().copied().take_while(move |&id| self[id].scope == scope)
    }

    /// `scope` and those around it, innermost first.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        let first = Some(scope).filter(|_| !self.scopes.is_empty());
        std::iter::successors(first, |&scope| self[scope].parent)
    }

    /// The innermost scope around `offset`.
    pub fn scope_at(&self, offset: u32) -> ScopeId {
        let borders = self.borders.get_or_init(|| self.find_borders());
        let passed = &borders[..borders.partition_point(|border| border.0 <= offset)];
        passed.last().map_or(ScopeId::FILE, |border| border.1)
    }

    fn find_borders(&self) -> Vec<(u32, ScopeId)> {
        let spans =
            self.scopes.iter().map(|it| it.span).zip(0..).filter(|it| it.0.start < it.0.end);
        let ends =
            spans.flat_map(|(span, id)| [(span.start, ScopeId(id)), (span.end, ScopeId(id))]);
        let (mut borders, mut open) = (Vec::from_iter(ends), BTreeSet::new());
        borders.sort_unstable();
        for (_, scope) in &mut borders {
            if !open.remove(scope) {
                open.insert(*scope);
            }
            *scope = open.last().copied().unwrap_or(ScopeId::FILE);
        }
        borders
    }

    /// The named declarations around `scope`, innermost first.
    pub fn owners(&self, scope: ScopeId) -> impl Iterator<Item = DeclarationId> {
        self.outwards(scope).filter_map(|scope| self[scope].owner)
    }

    /// The references that start inside `span`.
    pub fn references_in(&self, span: Span) -> &[Reference] {
        let first_from = |offset| self.references.partition_point(|it| it.name.start < offset);
        &self.references[first_from(span.start)..first_from(span.end.max(span.start))]
    }

    pub fn has_reference(&self, id: ExpressionId) -> bool {
        let all = || self.references.iter().map(|it| it.expression).collect();
        self.referred.get_or_init(all).contains(&id)
    }

    pub fn call(&self, id: ExpressionId) -> Option<&Invocation> {
        match &self[id] {
            Expression::Call(call) => Some(call),
            _ => None,
        }
    }

    /// The calls that start inside `span`.
    pub fn calls_in(&self, span: Span) -> impl Iterator<Item = (ExpressionId, &Invocation)> {
        let start = |id: &ExpressionId| self.call(*id).map_or(0, |call| call.span.start);
        let rest = &self.calls[self.calls.partition_point(|id| start(id) < span.start)..];
        let inside = rest.iter().take_while(move |id| start(id) < span.end);
        inside.filter_map(|&id| Some((id, self.call(id)?)))
    }

    /// The last name of a name, path or generic type: `c` in `a.b.c<D>`.
    pub fn last_name(&self, id: ExpressionId) -> Option<Span> {
        match &self[id] {
            Expression::Name { name, .. } | Expression::Member { name, .. } => Some(*name),
            Expression::Apply { base, .. } => self.last_name(*base),
            _ => None,
        }
    }
}

impl Index<ScopeId> for Model {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }
}

impl Index<DeclarationId> for Model {
    type Output = Declaration;

    fn index(&self, id: DeclarationId) -> &Declaration {
        &self.declarations[id.0 as usize]
    }
}

impl Index<ExpressionId> for Model {
    type Output = Expression;

    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.0 as usize]
    }
}
