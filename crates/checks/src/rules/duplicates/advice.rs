//! What to do about a copy, given what its place can reach.

use afterpass_index::{Reach, Resolver, Symbol};

use super::replacement;
use super::search::Copied;
use crate::context::Context;
use crate::problem::Problem;

pub fn added(context: &Context<'_>, copied: &Copied, mut problem: Problem) -> Problem {
    let (copy, original) = (&copied.copy, &copied.original);
    let facts = &original.document.facts;
    let matched = facts.tokens_in(original.span);
    let function = matched.get(matched.len() / 2).and_then(|it| facts.enclosing_function(it.span));
    let name = original.function.or(function.map(|it| it.name));
    let Some(source) = name.and_then(|it| Symbol::named_at(&original.document, it)) else {
        return problem;
    };
    let resolver = Resolver::new(&context.index);
    let body = source.declaration().body.map_or(0, |it| facts.token_range(it).len());
    let is_whole = original.function.is_some() || matched.len() * 10 >= body * 9;
    let (name, path) = (source.qualified_name(), &original.document.path);
    let is_same = copied.same_percent == 100 && !source.needs_instance();
    problem.remedy = match resolver.reach(&source, &copy.document, copy.span.start) {
        Reach::Cycle => {
            format!(
                "Importing {path} here would make a cycle. Move the shared code to where both can import it."
            )
        }
        Reach::Apart => format!(
            "{path} is not built with this code. Move the shared code to a module that both depend on."
        ),
        Reach::Hidden if is_whole => {
            format!("{name} is not visible here. Move it to where both can reach it, and keep one.")
        }
        Reach::Open if is_whole && is_same => {
            format!("Call {name} instead, with a parameter for anything that differs.")
        }
        _ => problem.remedy,
    };
    if let Some((ours, theirs)) = copy.function.zip(original.function)
        && let Some(fix) =
            replacement(context, &resolver, (&copy.document, ours), (&original.document, theirs))
    {
        problem.remedy = format!("Delete {}, and call {name} instead.", copy.document.slice(ours));
        problem.fix = Some(fix);
    }
    problem
}
