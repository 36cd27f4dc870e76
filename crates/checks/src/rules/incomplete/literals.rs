//! Literals of a TypeScript interface or Rust struct that lack a new required field.

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, Symbol};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Span};

use super::edits::Edits;
use super::revisions::{Revisions, Site};
use super::search::Search;
use super::tokens::{before, text_at, unquoted};
use crate::problem::Problem;

pub fn incomplete(revisions: &Revisions<'_>) -> Vec<Problem> {
    let mut search = Search::new(revisions.context);
    let mut problems = Vec::new();
    for field in &Edits::of(revisions.context).added {
        let Some(owner) = field.parent().filter(|owner| is_required_of_literals(field, owner))
        else {
            continue;
        };
        let mut documents = search.users(&owner, owner.name());
        documents.push(owner.document.clone());
        for document in documents {
            let lacking = literals_of(revisions, &document, &owner)
                .into_iter()
                .filter(|it| !it.may_have(&document, field));
            problems.extend(lacking.map(|literal| {
                let (name, owner) = (field.name(), owner.name());
                let problem = Problem::at(&document, literal.opening).identified_by(field.qualified_name());
                problem.see(&field.document, field.declaration().name, "requires it").says(
                    format!("This {owner} lacks {name}, which the change added."),
                    format!("{name} is not optional, and the literal neither sets it nor copies another value."),
                    format!("Set {name} here."),
                )
            }));
        }
    }
    problems
}

fn is_required_of_literals(member: &Symbol, owner: &Symbol) -> bool {
    let is_conditional =
        member.declaration().annotations.iter().any(|it| member.document.slice(it.name) == "cfg");
    match member.family() {
        Family::Rust => {
            member.kind() == DeclarationKind::Field
                && owner.kind() == DeclarationKind::Class
                && !is_conditional
        }
        Family::JavaScript if !member.name().starts_with('[') => {
            matches!(owner.kind(), DeclarationKind::Interface | DeclarationKind::Alias)
                && !member.is(Modifiers::OPTIONAL)
        }
        _ => false,
    }
}

struct Literal {
    opening: Span,
    /// The numbers of its own tokens, without those of nested brackets.
    tokens: Vec<usize>,
    closing: usize,
}

/// Known by their keys, which resolve to members of `owner`.
fn literals_of(
    revisions: &Revisions<'_>,
    document: &Arc<Document>,
    owner: &Symbol,
) -> Vec<Literal> {
    let members = Vec::from_iter(owner.members());
    let mut literals = BTreeMap::new();
    for site in Site::all(document) {
        let name = site.reference.name;
        let is_key = members.iter().any(|it| it.name() == site.name())
            && !matches!(before(document, name, 1), "." | "?." | "::");
        // A name that a pattern declares takes a value apart.
        let is_pattern = || {
            document.model().named(site.name()).any(|it| {
                document.model()[it].name == name
                    && Symbol::new(document, it).is_local()
                    && !document.model()[it].kind.is_callable()
            })
        };
        if is_key
            && !matches!(
                site.expression(),
                afterpass_syntax::Expression::Label { .. }
                    | afterpass_syntax::Expression::Name { .. }
            )
            && (owner.family() == Family::Rust
                || matches!(site.expression(), afterpass_syntax::Expression::Key { .. })
                    && !is_pattern())
            && site.resolve(&revisions.head).symbol().is_some_and(|it| members.contains(&it))
            && let Some(literal) =
                Literal::around(document, name).filter(|it| it.is_whole(document, owner))
        {
            literals.insert(literal.opening, literal);
        }
    }
    literals.into_values().collect()
}

impl Literal {
    fn around(document: &Document, key: Span) -> Option<Self> {
        let step = |index| match text_at(document, Some(index)) {
            "{" | "(" | "[" => 1,
            "}" | ")" | "]" => -1,
            _ => 0,
        };
        let mut depth = 0;
        let opening = (0..document.facts.token_range(key).start).rev().find(|&index| {
            depth += step(index);
            depth > 0
        })?;
        let mut tokens = Vec::new();
        let closing = (opening + 1..document.facts.tokens.len()).find(|&index| {
            tokens.extend((depth == 1).then_some(index));
            depth += step(index);
            depth == 0
        })?;
        (step(opening) == 1 && text_at(document, Some(opening)) == "{").then(|| Self {
            opening: document.facts.tokens[opening].span,
            tokens,
            closing,
        })
    }

    /// Whether it has to be a whole value: it is neither cast nor declared as a part of one.
    fn is_whole(&self, document: &Arc<Document>, owner: &Symbol) -> bool {
        let line = document.text.line(document.line_of(self.opening));
        let function = Symbol::around(document, self.opening.start)
            .map(|it| super::edits::type_text(&it))
            .unwrap_or_default();
        let names_it = line.contains(owner.name())
            || line.trim_start().starts_with("return") && function.contains(owner.name());
        let is_partial = [line, &function].iter().any(|text| {
            ["Partial<", "Pick<", "Omit<", " | ", " & "].iter().any(|it| text.contains(it))
        });
        owner.family() == Family::Rust
            || names_it && !is_partial && text_at(document, Some(self.closing + 1)) != "as"
    }

    fn may_have(&self, document: &Document, field: &Symbol) -> bool {
        let mut texts = self.tokens.iter().map(|&index| text_at(document, Some(index)));
        texts.any(|text| matches!(text, ".." | "...") || unquoted(text) == unquoted(field.name()))
    }
}
