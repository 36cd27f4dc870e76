//! What the languages use to turn a tree into a [`Model`].

mod declarations;
mod expressions;

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use crate::model::{Declaration, DeclarationId, Expression, ExpressionId, Model, Scope, ScopeId};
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
