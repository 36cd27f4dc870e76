//! Making declarations and scopes.

use tree_sitter::Node;

use super::{AssignedField, Builder, OPAQUE};
use crate::Span;
use crate::model::{
    Declaration, DeclarationId, DeclarationKind, Expression, ExpressionId, LiteralKind, Modifiers,
    Scope, ScopeId, ScopeKind,
};

impl<'a> Builder<'a> {
    /// A declaration of `name` in the current scope, to amend and then [`Self::declare`].
    pub fn draft(
        &self,
        kind: DeclarationKind,
        name: Option<Node<'_>>,
        node: Node<'_>,
    ) -> Declaration {
        let span = self.span(node);
        let name = name.map_or(Span { end: span.start, ..span }, |name| self.span(name));
        Declaration { kind, name, span, scope: self.scope, ..Declaration::default() }
    }

    pub fn declare(&mut self, declaration: Declaration) -> DeclarationId {
        let id = DeclarationId(self.model.declarations.len() as u32);
        self.first_named.entry((declaration.scope, declaration.name.of(self.source))).or_insert(id);
        self.model.declarations.push(declaration);
        id
    }

    pub fn define(
        &mut self,
        kind: DeclarationKind,
        name: Option<Node<'_>>,
        node: Node<'_>,
    ) -> DeclarationId {
        self.declare(self.draft(kind, name, node))
    }

    /// A variable that is known from the end of `node` on.
    pub fn local(
        &mut self,
        name: Node<'_>,
        node: Node<'_>,
        value: Option<ExpressionId>,
    ) -> DeclarationId {
        let draft = self.draft(DeclarationKind::Variable, Some(name), node);
        self.declare(Declaration { visible_from: draft.span.end, value, ..draft })
    }

    pub fn declared(&self, scope: ScopeId, name: &'a str) -> Option<DeclarationId> {
        self.first_named.get(&(scope, name)).copied()
    }

    /// Makes `name` in the current scope stand for another scope's declaration.
    pub fn alias(&mut self, name: &'a str, id: DeclarationId) {
        self.first_named.insert((self.scope, name), id);
    }

    pub fn set_type(&mut self, id: DeclarationId, written: Option<Node<'_>>) {
        if let Some(written) = written {
            self[id].declared_type = Some(self.visit(written));
            self[id].type_span = Some(self.span(written));
        }
    }

    pub fn assign_field(&mut self, assigned: AssignedField) {
        self.assigned_fields.push(assigned);
    }

    /// In a language without declared types, a name's type is evident only while all its values
    /// come from the same call, or are null.
    pub fn reassign(&mut self, id: DeclarationId, value: Option<ExpressionId>) {
        let is_null = |value: Option<ExpressionId>| {
            let value = value.map(|value| &self.model[value]);
            matches!(value, Some(Expression::Literal { kind: LiteralKind::Null, .. }))
        };
        let callee = |value: Option<ExpressionId>| {
            Some(self.model.call(value?)?.callee_span.of(self.source))
        };
        let earlier = self[id].value;
        if is_null(earlier) && self[id].kind != DeclarationKind::Parameter {
            self[id].value = value;
        } else if !is_null(value) && (callee(value).is_none() || callee(value) != callee(earlier)) {
            self[id].modifiers |= Modifiers::REASSIGNED;
        }
    }

    pub fn current(&mut self) -> &mut Scope {
        &mut self.model.scopes[self.scope.0 as usize]
    }

    pub fn scoped<T>(
        &mut self,
        kind: ScopeKind,
        node: Node<'_>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> ScopeId {
        let (outer, inner) = (self.scope, ScopeId(self.model.scopes.len() as u32));
        let span = self.span(node);
        self.model.scopes.push(Scope { kind, span, parent: Some(outer), ..Scope::default() });
        self.scope = inner;
        work(self);
        self.scope = outer;
        inner
    }

    /// Does `work` in a new scope that is the declaration's own.
    pub fn inside<T>(
        &mut self,
        id: DeclarationId,
        kind: ScopeKind,
        node: Node<'_>,
        work: impl FnOnce(&mut Self) -> T,
    ) {
        self.scoped(kind, node, |builder| {
            builder.current().owner = Some(id);
            builder[id].inner = Some(builder.scope);
            work(builder);
        });
    }

    pub fn block(&mut self, node: Node<'_>) -> ExpressionId {
        self.scoped(ScopeKind::Block, node, |builder| builder.children(node));
        OPAQUE
    }

    pub fn lambda<T>(&mut self, node: Node<'_>, work: impl FnOnce(&mut Self) -> T) -> ExpressionId {
        let scope = self.scoped(ScopeKind::Function, node, work);
        self.add(Expression::Lambda(scope))
    }

    /// The nearest scope, the current one included, that is no mere block.
    pub fn function_scope(&self) -> ScopeId {
        let mut outwards = self.model.outwards(self.scope);
        outwards.find(|&it| self.model[it].kind != ScopeKind::Block).unwrap_or_default()
    }
}
