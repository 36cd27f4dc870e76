//! A bare number in a comparison, where the file compares that variable with constants.

use std::sync::Arc;

use afterpass_index::Document;
use afterpass_protocol::{ConventionKind, Fix, Safety};
use afterpass_syntax::{Expression, Span, TokenClass};

use super::judged;
use crate::context::Context;
use crate::conventions::tally::FEWEST;
use crate::problem::Problem;
use crate::removal::replacement;

pub fn bare(context: &Context<'_>) -> Vec<(ConventionKind, Problem)> {
    let mut found = Vec::new();
    for (file, head) in judged(context).filter(|it| it.0.base.is_some()) {
        let added = file
            .hunks
            .iter()
            .flat_map(|it| head.facts.token_range(head.span_of_lines(it.new.clone())));
        for at in added.filter(|&at| head.facts.tokens[at].class == TokenClass::Literal) {
            let is_old = |span| !file.is_added(head.line_of(span));
            found.extend(named(head, at, &is_old).map(|it| (ConventionKind::Constants, it)));
        }
    }
    found
}

/// The variable that the token is compared with.
fn subject(document: &Document, at: usize) -> Option<&str> {
    let [name, sign] = document.facts.tokens.get(at.checked_sub(2)?..at)? else { return None };
    (name.is_name() && matches!(document.slice(sign.span), "==" | "!=" | "===" | "!=="))
        .then(|| document.slice(name.span))
}

fn named(document: &Arc<Document>, at: usize, is_old: &dyn Fn(Span) -> bool) -> Option<Problem> {
    let (tokens, model, variable) =
        (&document.facts.tokens, document.model(), subject(document, at)?);
    let (span, value) = (tokens[at].span, document.slice(tokens[at].span));
    let others = (0..tokens.len()).filter(|&it| subject(document, it) == Some(variable));
    let others = Vec::from_iter(others.map(|it| tokens[it].span).filter(|it| is_old(*it)));
    let value_of = |name: Span| {
        let name = Some(document.slice(name)).filter(|it| !it.contains(char::is_lowercase))?;
        match model[model[model.named(name).next()?].value?] {
            Expression::Literal { span, .. } => Some(document.slice(span)),
            _ => None,
        }
    };
    let constants = Vec::from_iter(others.iter().filter_map(|it| Some((*it, value_of(*it)?))));
    let mut equal = constants.iter().filter(|it| it.1 == value).map(|it| it.0);
    let (first, count) = (equal.next()?, constants.len());
    let name = document.slice(first);
    let is_habit = count >= FEWEST as usize
        && count * 100 >= others.len() * 85
        && equal.all(|it| document.slice(it) == name);
    is_habit.then(|| {
        let evidence = format!(
            "{count} of {} comparisons of {variable} in this file name a constant.",
            others.len()
        );
        Problem::at(document, span)
            .says(format!("{value} is the value of {name}."), evidence, format!("Use {name}."))
            .see(document, first, "an example")
            .with_fix(Some(Fix::new(vec![replacement(document, span, name)], Safety::Suggested)))
    })
}
