//! One reference or symbol, followed from one revision to the other.

use std::cell::OnceCell;
use std::sync::Arc;

use afterpass_index::{Document, Resolution, Resolver, Symbol};
use afterpass_syntax::{Expression, ExpressionId, Reference, Span};

use crate::context::Context;

/// Serves one thread.
pub struct Revisions<'a> {
    pub context: &'a Context<'a>,
    pub head: Resolver<'a>,
    base: OnceCell<Option<Resolver<'a>>>,
}

/// A name, or a module's path, in one version of a file.
#[derive(Clone)]
pub struct Site {
    pub document: Arc<Document>,
    pub reference: Reference,
}

impl Site {
    /// Those that start inside `span`, in source order.
    pub fn all_in(document: &Arc<Document>, span: Span) -> Vec<Self> {
        let model = document.model();
        let mut references = model.references_in(span).to_vec();
        for (expression, id) in model.expressions.iter().zip(0..) {
            if let Expression::Module(name) = *expression
                && name.start < name.end
                && span.contains(name)
                && references.iter().all(|it| it.expression != ExpressionId(id))
            {
                let expression = ExpressionId(id);
                references.push(Reference {
                    name,
                    expression,
                    call: None,
                    is_write: false,
                    is_import: true,
                    is_shorthand: false,
                    is_type: false,
                });
            }
        }
        references.sort_by_key(|it| it.name);
        references
            .into_iter()
            .map(|reference| Self { document: document.clone(), reference })
            .collect()
    }

    pub fn all(document: &Arc<Document>) -> Vec<Self> {
        Self::all_in(document, Span::new(0, document.text.as_str().len()))
    }

    pub fn name(&self) -> &str {
        self.document.slice(self.reference.name)
    }

    pub fn line(&self) -> u32 {
        self.document.line_of(self.reference.name)
    }

    pub fn expression(&self) -> &Expression {
        &self.document.model()[self.reference.expression]
    }

    pub fn written(&self) -> String {
        written(&self.document, self.reference.expression)
    }

    pub fn resolve(&self, resolver: &Resolver<'_>) -> Resolution {
        resolver.resolve(&self.document, self.reference.expression)
    }
}

pub fn wildcards(document: &Document) -> usize {
    document.model().scopes.iter().map(|scope| scope.wildcards.len()).sum()
}

/// A name with its qualifiers, in a form that is the same in both revisions.
pub fn written(document: &Document, expression: ExpressionId) -> String {
    let model = document.model();
    let mut parts = Vec::new();
    let mut next = Some(expression);
    while let Some(expression) = next {
        let (part, rest) = match &model[expression] {
            Expression::Name { name, .. }
            | Expression::Module(name)
            | Expression::Key { name, .. } => (document.slice(*name), None),
            Expression::Member { base, name } => (document.slice(*name), Some(*base)),
            Expression::Label { call, name } => (document.slice(*name), Some(*call)),
            Expression::Call(call) => ("()", Some(call.callee)),
            Expression::Default(base) => ("default", Some(*base)),
            Expression::Apply { base, .. } | Expression::Unwrapped(base) => ("", Some(*base)),
            Expression::This { .. } => ("this", None),
            Expression::Super(_) => ("super", None),
            _ => ("?", None),
        };
        parts.extend((!part.is_empty()).then_some(part));
        next = rest;
    }
    parts.reverse();
    parts.join(".")
}

impl<'a> Revisions<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, head: Resolver::new(&context.index), base: OnceCell::new() }
    }

    pub fn base(&self) -> Option<&Resolver<'a>> {
        self.base.get_or_init(|| self.context.base_index().map(Resolver::new)).as_ref()
    }

    /// The base's version of a file of head.
    pub fn base_document(&self, document: &Document) -> Option<Arc<Document>> {
        match self.context.changed(&document.path) {
            Some(file) => file.base.clone(),
            None => self.context.base_index()?.document(&document.path),
        }
    }

    /// The lines of the base that became the line of `span`: that line, or those that it replaced.
    pub fn base_lines(&self, document: &Document, span: Span) -> Option<(Arc<Document>, Span)> {
        let (line, base) = (document.line_of(span), self.base_document(document)?);
        let file = self.context.changed(&document.path);
        let lines = match file.map_or(Some(line), |file| file.base_line(line)) {
            Some(line) => line..line + 1,
            None => file?.hunks[file?.new_hunk(line)?].old.clone(),
        };
        let span = base.span_of_lines(lines);
        Some((base, span))
    }

    /// The same reference in the base, also if the change edited something else on its line.
    pub fn earlier(&self, site: &Site) -> Option<Site> {
        let (base, lines) = self.base_lines(&site.document, site.reference.name)?;
        let written = site.written();
        let is_same = |other: &Site| {
            other.name() == site.name()
                && std::mem::discriminant(other.expression())
                    == std::mem::discriminant(site.expression())
                && other.written() == written
        };
        Site::all_in(&base, lines).into_iter().find(is_same)
    }

    /// Whether the change left all lines of `span` alone.
    pub fn is_untouched(&self, document: &Document, span: Span) -> bool {
        let lines = document.lines_of(span);
        self.context.changed(&document.path).is_none_or(|file| {
            file.base.is_some()
                && file
                    .hunks_at(true, &lines)
                    .iter()
                    .all(|it| it.new.end <= lines.start || lines.end <= it.new.start)
        })
    }

    /// Whether the change left a file without new imports of all of a module's names.
    pub fn has_no_new_wildcard(&self, document: &Document) -> bool {
        let base = self.context.changed(&document.path).and_then(|file| file.base.as_deref());
        base.is_none_or(|base| wildcards(document) <= wildcards(base))
    }

    /// Head's version of a file of the base.
    pub fn head_document(&self, base: &Document) -> Option<Arc<Document>> {
        let mut files = self.context.files.iter();
        match files.find(|file| file.base.as_ref().is_some_and(|it| it.path == base.path)) {
            Some(file) => file.head.clone(),
            None => self.context.index.document(&base.path),
        }
    }

    /// A symbol of the base in head's version of its file.
    pub fn later(&self, symbol: &Symbol) -> Option<Symbol> {
        counterpart(symbol, &self.head_document(&symbol.document)?)
    }

    /// A symbol of head in the base's version of its file.
    pub fn former(&self, symbol: &Symbol) -> Option<Symbol> {
        counterpart(symbol, &self.base_document(&symbol.document)?)
    }
}

/// Among overloads and nameless types, the one in the same position.
fn counterpart(symbol: &Symbol, other: &Arc<Document>) -> Option<Symbol> {
    let name = symbol.qualified_name();
    let namesakes = |document| {
        let all = Symbol::all_in(document)
            .filter(|it| it.kind() == symbol.kind() && it.name() == symbol.name());
        all.filter(|it| it.qualified_name() == name).collect::<Vec<_>>()
    };
    let position = namesakes(&symbol.document).iter().position(|it| it.id == symbol.id)?;
    let found = namesakes(other);
    found.get(position).or(found.last()).cloned()
}
