//! What the languages use to turn a tree into a [`Model`].

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::{
    Argument, Declaration, DeclarationId, DeclarationKind, Expression, ExpressionId, Invocation,
    LiteralKind, Model, Modifiers, Reference, Scope, ScopeId, ScopeKind,
};
use crate::node::NodeExt;
use crate::{Language, Span, hash_text};

/// What lies deeper is left out, which keeps the recursion within a thread's stack.
const MAX_DEPTH: usize = 160;
pub const OPAQUE: ExpressionId = ExpressionId(0);

/// Records what a node declares and refers to, and gives its value or the type that it names.
pub type Lower = fn(&mut Builder<'_>, Node<'_>) -> ExpressionId;

pub struct Builder<'a> {
    pub source: &'a str,
    pub language: &'a Language,
    pub model: Model,
    pub scope: ScopeId,
    /// The references that are made now belong to an import.
    pub is_importing: bool,
    /// The first declaration of each name in each scope.
    first_named: FxHashMap<(ScopeId, &'a str), DeclarationId>,
    /// Fields that are only assigned, as by `self.name = …`, until their class is complete.
    assigned_fields: Vec<AssignedField>,
    /// From the offsets of an embedded tree to those of the source.
    shift: i64,
    depth: usize,
}

pub struct AssignedField {
    pub class: ScopeId,
    pub object: ExpressionId,
    pub field: Declaration,
}

impl<'a> Builder<'a> {
    pub fn run(language: &'a Language, source: &'a str, root: Node<'_>) -> Model {
        let file = Scope { span: Span::new(0, source.len() + 1), ..Scope::default() };
        let model =
            Model { scopes: vec![file], expressions: vec![Expression::Opaque], ..Model::default() };
        let mut builder = Self {
            source,
            language,
            model,
            scope: ScopeId::FILE,
            is_importing: false,
            first_named: FxHashMap::default(),
            assigned_fields: Vec::new(),
            shift: 0,
            depth: 0,
        };
        builder.visit(root);
        builder.finish()
    }

    fn finish(mut self) -> Model {
        for AssignedField { class, object, field } in std::mem::take(&mut self.assigned_fields) {
            self.scope = class;
            if let Some(known) = self.declared(class, field.name.of(self.source)) {
                let name = field.name;
                let member = self.refer(name, Expression::Member { base: object, name });
                self.mark(member, |reference| reference.is_write = true);
                self.reassign(known, field.value);
            } else {
                self.declare(Declaration { visible_from: u32::MAX, ..field });
            }
        }
        let (mut model, source) = (self.model, self.source);
        let mut call_of = FxHashMap::default();
        let mut calls = std::mem::take(&mut model.calls);
        for &id in &calls {
            let callee = model.call(id).map_or(OPAQUE, |call| call.callee);
            let generic = match model[callee] {
                Expression::Apply { base, .. } => base,
                _ => callee,
            };
            call_of.entry(generic).or_insert(id);
        }
        calls.sort_by_key(|&id| model.call(id).map(|call| (call.span.start, !call.span.end)));
        model.calls = calls;
        for reference in &mut model.references {
            reference.call = call_of.get(&reference.expression).copied();
        }
        model.references.sort_by_key(|reference| reference.name.start);
        let row = |id: DeclarationId| (hash_text(model[id].name.of(source)), model[id].scope, id);
        model.by_name = model.declaration_ids().map(row).collect();
        model.by_name.sort_unstable();
        model.expressions.shrink_to_fit();
        model.declarations.shrink_to_fit();
        model.references.shrink_to_fit();
        model
    }

    pub fn span(&self, node: Node<'_>) -> Span {
        let shifted = |offset: usize| (offset as i64 + self.shift).max(0) as usize;
        Span::new(shifted(node.start_byte()), shifted(node.end_byte()))
    }

    pub fn text(&self, node: Node<'_>) -> &'a str {
        self.span(node).of(self.source)
    }

    /// A string without its quotes.
    pub fn unquoted(&self, node: Node<'_>) -> Span {
        let span = self.span(node);
        Span { start: span.start + 1, end: span.end.saturating_sub(1).max(span.start + 1) }
    }

    pub fn visit(&mut self, node: Node<'_>) -> ExpressionId {
        self.deeper(|builder| (builder.language.lower)(builder, node)).unwrap_or(OPAQUE)
    }

    /// For recursion that does not pass through [`Self::visit`].
    pub fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth > MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }

    pub fn optional(&mut self, node: Option<Node<'_>>) -> Option<ExpressionId> {
        node.map(|node| self.visit(node))
    }

    pub fn field(&mut self, node: Node<'_>, name: &str) -> ExpressionId {
        self.optional(node.field(name)).unwrap_or(OPAQUE)
    }

    pub fn first(&mut self, node: Node<'_>) -> ExpressionId {
        self.optional(node.first_part()).unwrap_or(OPAQUE)
    }

    pub fn all(&mut self, nodes: Vec<Node<'_>>) -> Vec<ExpressionId> {
        nodes.into_iter().map(|node| self.visit(node)).collect()
    }

    pub fn children(&mut self, node: Node<'_>) -> ExpressionId {
        if node.named_child_count() > 0 {
            // A bare name in broken code may as well be a declaration.
            let is_broken = node.is_error();
            for child in node.named_children(&mut node.walk()) {
                if !is_broken || child.child_count() > 0 {
                    self.visit(child);
                }
            }
        }
        OPAQUE
    }

    /// Parses code that the grammar leaves as text, between `before` and `after`.
    pub fn embedded<T>(
        &mut self,
        (before, after): (&str, &str),
        code: Span,
        work: impl FnOnce(&mut Self, Node<'_>) -> Option<T>,
    ) -> Option<T> {
        let tree = self.language.tree(&format!("{before}{}{after}", code.of(self.source)))?;
        if tree.root_node().has_error() {
            return None;
        }
        let outer = std::mem::replace(&mut self.shift, i64::from(code.start) - before.len() as i64);
        let result = work(self, tree.root_node());
        self.shift = outer;
        result
    }

    pub fn add(&mut self, expression: Expression) -> ExpressionId {
        self.model.expressions.push(expression);
        ExpressionId(self.model.expressions.len() as u32 - 1)
    }

    pub fn refer(&mut self, name: Span, expression: Expression) -> ExpressionId {
        if name.start == name.end {
            return OPAQUE;
        }
        let is_type = matches!(expression, Expression::Name { is_type: true, .. });
        let expression = self.add(expression);
        let is_import = self.is_importing;
        let (call, is_write, is_shorthand) = (None, false, false);
        let reference =
            Reference { name, expression, call, is_type, is_write, is_import, is_shorthand };
        self.model.references.push(reference);
        expression
    }

    pub fn name(&mut self, node: Node<'_>, is_type: bool) -> ExpressionId {
        let name = self.span(node);
        self.refer(name, Expression::Name { name, scope: self.scope, is_type })
    }

    pub fn member(&mut self, base: ExpressionId, name: Option<Node<'_>>) -> ExpressionId {
        let is_type = name.is_some_and(|name| name.is("type_identifier"));
        let name = name.map_or_else(Span::default, |name| self.span(name));
        let member = self.refer(name, Expression::Member { base, name });
        self.mark(member, |reference| reference.is_type = is_type);
        member
    }

    /// A name that can never mean a declaration of the project, such as a label or an HTML tag.
    pub fn builtin_name(&mut self, node: Node<'_>, name: &'static str) -> ExpressionId {
        self.refer(self.span(node), Expression::Builtin { name, arguments: Vec::new() })
    }

    pub fn builtin(&mut self, name: &'static str, arguments: Vec<ExpressionId>) -> ExpressionId {
        self.add(Expression::Builtin { name, arguments })
    }

    pub fn typed(&mut self, of: ExpressionId) -> ExpressionId {
        self.add(Expression::Typed(of))
    }

    /// A value of a built-in type.
    pub fn instance(&mut self, name: &'static str, arguments: Vec<ExpressionId>) -> ExpressionId {
        let builtin = self.builtin(name, arguments);
        self.typed(builtin)
    }

    pub fn literal(&mut self, node: Node<'_>, kind: LiteralKind) -> ExpressionId {
        self.add(Expression::Literal { kind, span: self.span(node) })
    }

    pub fn this(&mut self) -> ExpressionId {
        self.add(Expression::This { scope: self.scope, label: None })
    }

    pub fn part(&mut self, base: ExpressionId, position: usize) -> ExpressionId {
        self.add(Expression::Part { base, position })
    }

    /// Changes the reference that `expression` is, if it was the last to be made.
    pub fn mark(&mut self, expression: ExpressionId, change: impl FnOnce(&mut Reference)) {
        if let Some(last) =
            self.model.references.last_mut().filter(|it| it.expression == expression)
        {
            change(last);
        }
    }

    /// Visits the left side of an assignment.
    pub fn written(&mut self, target: Node<'_>) -> ExpressionId {
        let target = self.visit(target);
        self.mark(target, |reference| reference.is_write = true);
        target
    }

    pub fn argument(&mut self, node: Node<'_>, value: ExpressionId) -> Argument {
        Argument { span: self.span(node), name: None, value, is_spread: false, is_trailing: false }
    }

    pub fn call(
        &mut self,
        node: Node<'_>,
        (callee, callee_span): (ExpressionId, Span),
        arguments: Vec<Argument>,
    ) -> ExpressionId {
        let call = self.add(Expression::Opaque);
        for (position, argument) in arguments.iter().enumerate() {
            if let Some(name) = argument.name {
                self.refer(name, Expression::Label { call, name });
            }
            if let Expression::Lambda(scope) = self.model[argument.value] {
                self.model.scopes[scope.0 as usize].argument_of = Some((call, position));
            }
        }
        let (span, scope, is_element) = (self.span(node), self.scope, false);
        let invocation = Invocation { span, callee, callee_span, arguments, scope, is_element };
        self.model.expressions[call.0 as usize] = Expression::Call(Box::new(invocation));
        self.model.calls.push(call);
        call
    }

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

    /// What the lambda that is being visited gets at `position`.
    pub fn lambda_parameter(&mut self, position: usize) -> ExpressionId {
        self.add(Expression::LambdaParameter { lambda: self.scope, position })
    }

    pub fn importing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_importing, true);
        let result = work(self);
        self.is_importing = outer;
        result
    }

    /// The nearest scope, the current one included, that is no mere block.
    pub fn function_scope(&self) -> ScopeId {
        let mut outwards = self.model.outwards(self.scope);
        outwards.find(|&it| self.model[it].kind != ScopeKind::Block).unwrap_or_default()
    }
}

impl Index<DeclarationId> for Builder<'_> {
    type Output = Declaration;

    fn index(&self, id: DeclarationId) -> &Declaration {
        &self.model[id]
    }
}

impl IndexMut<DeclarationId> for Builder<'_> {
    fn index_mut(&mut self, id: DeclarationId) -> &mut Declaration {
        &mut self.model.declarations[id.0 as usize]
    }
}
