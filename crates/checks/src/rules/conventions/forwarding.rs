//! A new class or function that only passes its calls on to one that the project has.

use std::sync::Arc;

use afterpass_index::{Document, Resolver, Symbol};
use afterpass_protocol::Severity;
use afterpass_syntax::{DeclarationKind, Family, Modifiers};

use super::judged;
use crate::context::Context;
use crate::conventions::tiers::Tier;
use crate::problem::Problem;

pub fn wrappers(context: &Context<'_>) -> Vec<Problem> {
    let (resolver, mut found) = (Resolver::new(&context.index), Vec::new());
    for (file, head) in judged(context).filter(|it| !it.1.is_test) {
        let is_new = |it: &Symbol| {
            file.is_added(it.line())
                && file.base.iter().all(|base| base.model().named(it.name()).next().is_none())
        };
        let functions = Symbol::all_in(head).filter(|it| {
            it.kind() == DeclarationKind::Function && !it.is_local() && !it.is_test_code()
        });
        let mut functions =
            Vec::from_iter(functions.filter(|it| file.is_added(it.line()) && !is_constructor(it)));
        let owner = |it: &Symbol| {
            (it.is_member() || it.declaration().receiver.is_some())
                .then(|| resolver.owner(it))
                .flatten()
        };
        functions.sort_by_cached_key(|it| owner(it).map(|it| it.line()));
        for methods in functions.chunk_by(|a, b| owner(a) == owner(b)) {
            let class = owner(&methods[0]);
            // Without a class, it takes a new file to make a wrapper.
            let is_whole = class.as_ref().map_or(file.base.is_none(), |it| {
                it.document.path == head.path
                    && is_new(it)
                    && resolver.supertypes(it).is_complete
                    && methods.iter().all(|method| resolver.overridden(method).is_empty())
                    && (it.family() != Family::Rust || it.declaration().supertypes.is_empty())
            });
            let targets =
                methods.iter().filter(|_| is_whole).map(|it| forwarded(&resolver, head, it));
            let Some(targets) = targets.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
            else {
                continue;
            };
            let (home, target) = (&targets[0].document, owner(&targets[0]));
            let is_layer =
                Tier::of(&head.path).zip(Tier::of(&home.path)).is_some_and(|(from, to)| from < to);
            let is_older =
                context.change.base.is_empty() || context.change.base.get(&home.path).is_some();
            if is_layer
                || !is_older
                || targets.iter().any(|it| {
                    target.is_none() && it.document.path != home.path || owner(it) != target
                })
                || target.is_some() && target == class
            {
                continue;
            }
            let (own, other) =
                (class.as_ref().unwrap_or(&methods[0]), target.as_ref().unwrap_or(&targets[0]));
            let name = if class.is_some() || methods.len() == 1 { own.name() } else { &head.path };
            let other_name =
                if target.is_some() || methods.len() == 1 { other.name() } else { &home.path };
            let problem = Problem::at(head, own.declaration().name)
                .see(home, other.declaration().name, "what it forwards to")
                .says(
                    format!("{name} only forwards to {other_name}."),
                    format!(
                        "{0} of {0} functions in it pass their arguments on, and do nothing else.",
                        methods.len()
                    ),
                    format!("Use {other_name} itself, and delete this."),
                );
            found.push(problem.rated(if class.is_some() || methods.len() > 1 {
                Severity::Medium
            } else {
                Severity::Low
            }));
        }
    }
    found
}

fn is_constructor(function: &Symbol) -> bool {
    function.family() == Family::Rust && function.name() == "new"
        || function.family() == Family::Go && function.name().starts_with("New")
}

/// The function of the project's that its whole body calls, with its own parameters in order.
fn forwarded(resolver: &Resolver, document: &Arc<Document>, function: &Symbol) -> Option<Symbol> {
    let declaration = function.declaration();
    let body =
        declaration.body.filter(|_| !function.is(Modifiers::OVERRIDE | Modifiers::DECORATED))?;
    let (_, call) = document.model().calls_in(body).next()?;
    let mut rest = document.facts.tokens_in(body).iter().filter(|it| !call.span.contains(it.span));
    let is_all = rest.all(|it| {
        matches!(document.slice(it.span), "{" | "}" | "return" | "await" | "=" | "?" | ".")
    });
    let given = call
        .arguments
        .iter()
        .map(|it| document.slice(it.span).rsplit('=').next().unwrap_or_default().trim());
    let passes_them = given.eq(Vec::from_iter(function.parameters()).iter().map(Symbol::name));
    let is_exposed =
        declaration.annotations.iter().any(|it| document.slice(it.name).ends_with("Mapping"));
    let target = (is_all && passes_them && !is_exposed)
        .then(|| resolver.resolve(document, call.callee).symbol())??;
    Some(target).filter(|it| it.kind() == DeclarationKind::Function)
}
