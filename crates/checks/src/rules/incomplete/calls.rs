//! Calls, and whether they fit what they call.

use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_index::{Document, Fit, Resolution, Resolver, Symbol};
use afterpass_syntax::{
    DeclarationKind, Expression, ExpressionId, Family, Invocation, Modifiers, Span,
};

use super::edits::{called_name, type_text};
use super::records;
use super::revisions::{Revisions, written};
use super::search::Search;
use super::tokens::{after, before, texts_in};
use crate::phrases::counted;
use crate::problem::Problem;

#[derive(Clone)]
pub struct CallSite {
    pub document: Arc<Document>,
    pub id: ExpressionId,
}

/// A call that fits none of the overloads, with the nearest of them.
pub struct Misfit {
    pub function: Symbol,
    pub fit: Fit,
}

impl CallSite {
    pub fn all(document: &Arc<Document>) -> impl Iterator<Item = Self> {
        document.model().calls.iter().map(|&id| Self { document: document.clone(), id })
    }

    pub fn call(&self) -> &Invocation {
        self.document.model().call(self.id).expect("the model lists only calls as calls")
    }

    /// The callee's last name, or all of it.
    pub fn name_span(&self) -> Span {
        self.document.model().last_name(self.call().callee).unwrap_or(self.call().callee_span)
    }

    pub fn name(&self) -> &str {
        self.document.slice(self.name_span())
    }

    /// From the callee's last name to the closing bracket.
    pub fn span(&self) -> Span {
        let lambda = self.call().arguments.last().filter(|it| it.is_trailing);
        let end = lambda.map_or(self.call().span.end, |it| it.span.start + 1);
        Span { start: self.name_span().start, end }
    }

    pub fn problem(&self, function: &Symbol) -> Problem {
        let problem =
            Problem::at(&self.document, self.span()).identified_by(function.qualified_name());
        problem.see(&function.document, function.declaration().name, "is declared here")
    }

    pub fn callee(&self, resolver: &Resolver<'_>) -> Option<Symbol> {
        resolver.callee(&self.document, self.id)
    }

    pub fn is_unresolved(&self, resolver: &Resolver<'_>) -> bool {
        resolver.resolve(&self.document, self.call().callee) == Resolution::Unknown
    }

    /// For each of the function's parameters, the position of its argument.
    pub fn bound_to(
        &self,
        resolver: &Resolver<'_>,
        function: &Symbol,
    ) -> Option<Vec<Option<usize>>> {
        match resolver.fit(&self.document, self.id, function) {
            Fit::Fits(positions) => Some(positions),
            _ => None,
        }
    }

    fn overloads(&self, resolver: &Resolver<'_>) -> Vec<Symbol> {
        let mut found =
            match (self.callee(resolver), resolver.resolve(&self.document, self.call().callee)) {
                (Some(function), _) => vec![function],
                (None, Resolution::Ambiguous(all)) => all,
                (None, Resolution::Resolved(owner)) if owner.kind().is_type() => {
                    owner.members().filter(|it| it.kind() == DeclarationKind::Constructor).collect()
                }
                _ => Vec::new(),
            };
        if let Some(first) = found.first().cloned() {
            let (model, scope) = (first.document.model(), first.declaration().scope);
            let siblings = model.named_in(scope, first.name()).map(|id| first.sibling(id));
            found.extend(siblings.filter(|it| {
                it.kind().is_callable() && it.qualified_name() == first.qualified_name()
            }));
            found.extend(resolver.namesakes(&first));
        }
        found
    }

    pub fn misfit(&self, resolver: &Resolver<'_>) -> Option<Misfit> {
        let callee = resolver.resolve(&self.document, self.call().callee).symbol();
        if let Some(record) = callee.filter(records::is_record)
            && let Some(fit) = records::misfit(resolver, self, &record)
        {
            return Some(Misfit { function: record, fit });
        }
        self.misfit_among(resolver, self.overloads(resolver))
    }

    pub fn misfit_among(&self, resolver: &Resolver<'_>, overloads: Vec<Symbol>) -> Option<Misfit> {
        let given = self.call().arguments.len();
        let mut misfits = Vec::new();
        for function in overloads {
            if !function.kind().is_callable()
                || function.is(Modifiers::ACCESSOR)
                || self.call().is_element
            {
                return None;
            }
            match resolver.fit(&self.document, self.id, &function) {
                Fit::Fits(_) | Fit::Unknown => return None,
                Fit::Lacks(parameter) if may_be_left_out(&function, &parameter) => return None,

                fit => misfits.push(Misfit { function, fit }),
            }
        }
        misfits.into_iter().min_by_key(|it| it.function.parameters().count().abs_diff(given))
    }

    /// The same call in the base: of those on its line or in its hunk, the most alike.
    pub fn earlier(&self, revisions: &Revisions<'_>) -> Option<Self> {
        let (base, lines) = revisions.base_lines(&self.document, self.name_span())?;
        let callee = written(&self.document, self.call().callee);
        let same = Self::all(&base).filter(|it| {
            lines.contains(it.name_span()) && written(&base, it.call().callee) == callee
        });
        same.min_by_key(|it| !it.has_arguments_of(self))
    }

    pub fn has_arguments_of(&self, other: &Self) -> bool {
        texts_in(&self.document, self.span()).eq(texts_in(&other.document, other.span()))
    }
}

/// The calls in head that have the name of `function`, or another name that may stand for it.
pub fn calls_named_like<'a>(
    revisions: &Revisions<'a>,
    search: &mut Search<'a>,
    function: &Symbol,
) -> Vec<CallSite> {
    let is_constructor =
        function.kind() == DeclarationKind::Constructor || function.kind().is_type();
    let named = function
        .parent()
        .filter(|_| function.kind() == DeclarationKind::Constructor)
        .unwrap_or(function.clone());
    let mut targets = vec![named.clone()];
    if is_constructor && function.family() != Family::Jvm {
        targets.extend(revisions.head.subtypes(&named).into_iter().take(20));
    }
    let mut seen = BTreeSet::new();
    let mut calls = Vec::new();
    for target in targets.iter().filter(|it| !it.name().is_empty()) {
        let mut documents = search.users(target, target.name());
        documents.extend(revisions.context.index.document(&target.document.path));
        for document in documents {
            let model = document.model();
            let is_alias = |import: &Symbol| {
                import.kind() == DeclarationKind::Import
                    && import.declaration().value.is_some_and(|value| {
                        match model.last_name(value) {
                            Some(name) => document.slice(name) == target.name(),
                            None => target.is(Modifiers::DEFAULT_EXPORT),
                        }
                    })
            };
            let aliases: Vec<Symbol> = Symbol::all_in(&document).filter(is_alias).collect();
            let is_like = |site: &CallSite| {
                site.name() == target.name()
                    || aliases.iter().any(|it| it.name() == site.name())
                    || is_constructor && constructs(site, function)
            };
            let found = CallSite::all(&document).filter(is_like);
            calls.extend(found.filter(|it| seen.insert((document.path.clone(), it.id))));
        }
    }
    calls
}

/// `super(…)`, `this(…)`, `super().__init__(…)` and `cls(…)`.
fn constructs(site: &CallSite, constructor: &Symbol) -> bool {
    matches!(
        site.document.model()[site.call().callee],
        Expression::Super(_) | Expression::This { .. }
    ) || [constructor.name(), "cls", "Self"].contains(&site.name())
}

/// Plain JavaScript has no optional parameters, only those that the function tests before use.
pub fn may_be_left_out(function: &Symbol, parameter: &Symbol) -> bool {
    if function.family() != Family::JavaScript || !type_text(parameter).is_empty() {
        return false;
    }
    let document = &function.document;
    let body = function.declaration().body.unwrap_or_default();
    let reads = document
        .model()
        .references_in(body)
        .iter()
        .filter(|it| document.slice(it.name) == parameter.name());
    let mut reads = reads.map(|it| it.name).peekable();
    reads.peek().is_none()
        || reads.any(|read| {
            let (previous, next) = (before(document, read, 1), after(document, read, 1));
            ["!", "typeof", "...", "&&", "||"].contains(&previous) && next != "."
                || ["||", "??", "&&", "?", "?.", "==", "===", "!=", "!==", "??=", "||="]
                    .contains(&next)
                || before(document, read, 2) == "if" && next == ")"
        })
}

impl Misfit {
    /// What is wrong with the call, as in "This call …", and what to do.
    pub fn describe(&self, site: &CallSite) -> (String, String) {
        let (name, arguments) = (called_name(&self.function), &site.call().arguments);
        match &self.fit {
            Fit::Lacks(parameter) => {
                let parameter =
                    if parameter.name().is_empty() { "an argument" } else { parameter.name() };
                (
                    format!("does not pass {parameter}, which {name} requires"),
                    format!("Pass {parameter}."),
                )
            }
            Fit::NoSuchName(position) => {
                let label = site.document.slice(arguments[*position].name.unwrap_or_default());
                (
                    format!("passes {label}, which {name} does not take"),
                    format!("Rename or drop {label}."),
                )
            }
            Fit::TooMany { takes } => {
                let given =
                    counted(arguments.iter().filter(|it| it.name.is_none()).count(), "argument");
                (
                    format!("passes {given} where {name} takes {takes}"),
                    "Pass only what it takes.".to_owned(),
                )
            }
            Fit::Fits(_) | Fit::Unknown => unreachable!("a misfit does not fit"),
        }
    }
}
