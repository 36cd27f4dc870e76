use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Binding, Call, Family, Names, Span};

use super::callers::{Failing, weigh};
use crate::novelty::introduced;
use crate::phrases::{excerpt, has_part, name_parts};
use crate::problem::Problem;
use crate::rules::{Detector, Rule, Source};

pub static RULE: Rule = Rule {
    name: "discarded-error",
    category: Category::ErrorHandling,
    severity: Severity::High,
    summary: "An error that comes as a value and is thrown away.",
    explanation: "\
In Go, Rust and Kotlin a failure can be a return value. Assigning it to `_`, or not taking it at \
all, lets the code go on with a result that does not exist.

A call counts if it is a well-known fallible library function, or if it resolves to a function of \
the project that returns an error. Not reported: clean-up such as `Close`, a discard with a comment \
that gives a reason, and test code. An explicit discard of a call that returns nothing else is \
`medium`, and `low` if the next lines make the call again and check it.

The finding says what the function's other callers do. It is `high` if two or more return the \
error and none ignores it, and is dropped if two or more ignore it and none does anything else.

An `async` function of the project fails through what it returns, so a call of one that async code \
does not wait for counts too: in Python always, since it never runs, and in JavaScript and \
TypeScript, as `medium`, if it has two or more other callers and all of them wait.",
    detector: Detector::Change(|context| weigh(context, introduced(context, detect), failing)),
};

fn detect(source: &Source<'_>) -> Vec<Problem> {
    if !source.dialect.has_error_values {
        return source.facts.calls.iter().filter_map(|call| not_awaited(source, call)).collect();
    }
    let blanks =
        source.facts.bindings.iter().filter(|it| source.text(it.name) == "_" && it.is_last);
    let assigned = blanks.filter_map(|binding| assigned_to_blank(source, binding));
    let dropped = source.facts.calls.iter().filter_map(|call| dropped(source, call));
    assigned.chain(dropped).collect()
}

fn failing(source: &Source<'_>, statement: Span) -> Option<Failing> {
    let is_promise = source.family == Family::JavaScript;
    let call = source.call_at(statement).filter(|it| is_promise || !is_trial_run(source, it))?;
    Some(Failing { code: call.span, is_promise })
}

/// With or without a good reason.
pub fn discards(source: &Source<'_>, call: &Call) -> bool {
    let is_blank = |it: &Binding| {
        source.text(it.name) == "_"
            && it.is_last
            && it.value.is_some_and(|value| is_whole(source, call, value))
    };
    let rest = &source.document.text.as_str()[call.span.end as usize..];
    let next = rest.trim_start().strip_prefix('.').and_then(|it| it.split('(').next());
    match source.dialect.has_error_values {
        true => {
            is_bare(source, call)
                || source.facts.bindings.iter().any(is_blank)
                || next.is_some_and(|it| source.dialect.error_droppers.has(it))
        }
        false => {
            let before = &source.document.text.as_str()[..call.span.start as usize];
            (is_bare(source, call) || before.ends_with("void ")) && source.is_async(call)
        }
    }
}

/// A statement of its own, without even an `await`.
fn is_bare(source: &Source<'_>, call: &Call) -> bool {
    let statement = call.statement.map(|it| source.text(it.span).trim_end_matches(';'));
    statement == Some(source.text(call.span))
}

fn not_awaited(source: &Source<'_>, call: &Call) -> Option<Problem> {
    let statement = call.statement.filter(|_| source.family != Family::Jvm)?.span;
    let function = source.facts.enclosing_function(statement)?;
    let head = source.facts.tokens_in(Span { end: function.body?.start, ..function.span });
    let can_wait = head.iter().any(|token| source.text(token.span) == "async");
    if !can_wait
        || !is_bare(source, call)
        || source.document.is_test_code(statement)
        || !source.is_async(call)
    {
        return None;
    }
    let problem = problem(source, statement, call, "It is async, and nothing waits for it.")?;
    let problem = Problem { remedy: "Await the call.".to_owned(), ..problem };
    Some(match source.family {
        Family::Python => {
            let callee = excerpt(source.text(call.callee));
            Problem { claim: format!("{callee} is never awaited, so it never runs."), ..problem }
        }
        _ => problem.rated(Severity::Medium),
    })
}

/// The next lines make the call again with the same input, and take its error.
fn is_trial_run(source: &Source<'_>, call: &Call) -> bool {
    const NEXT_LINES: u32 = 5;
    let end = source.document.lines_of(call.span).end;
    let next = source.facts.calls_in(source.document.span_of_lines(end..end + NEXT_LINES));
    let inputs = |call: &Call| {
        let names = source.facts.tokens_in(call.arguments).iter().filter(|it| it.is_name());
        names.map(|it| source.text(it.span)).collect::<Vec<_>>()
    };
    next.iter().any(|again| {
        source.text(again.callee) == source.text(call.callee)
            && !inputs(again).is_empty()
            && inputs(again).iter().all(|it| inputs(call).contains(it))
            && !discards(source, again)
    })
}

fn assigned_to_blank(source: &Source<'_>, binding: &Binding) -> Option<Problem> {
    let (value, statement) = (binding.value?, binding.statement.span);
    let call = match source.facts.tokens_in(value) {
        [name] if name_parts(source.text(name.span)).contains(&"err".to_owned()) => {
            let origin = source.binding_before(name.span)?;
            source.call_at(origin.value?)?
        }
        _ => source
            .call_at(value)
            .filter(|call| is_whole(source, call, value) && source.returns_error(call))?,
    };
    let problem = problem(source, statement, call, "Its error is assigned to _.")?;
    Some(match binding.unpacks {
        true => problem,
        false if is_trial_run(source, call) => problem.rated(Severity::Low),
        false => problem.rated(Severity::Medium),
    })
}

/// `call()` and `call().await` leave the result as it is; `call()?` does not.
fn is_whole(source: &Source<'_>, call: &Call, value: Span) -> bool {
    let rest = source.text(Span { start: call.span.end, end: value.end });
    call.span.start == value.start && matches!(rest.trim(), "" | ".await")
}

fn dropped(source: &Source<'_>, call: &Call) -> Option<Problem> {
    let statement = call.statement?.span;
    let name = source.called_name(call.callee);
    if source.dialect.error_droppers.has(name) {
        let inner =
            source.call_at(call.callee).filter(|inner| inner.span.start == call.span.start)?;
        let evidence = format!("{name}() drops its error, and nothing takes the rest.");
        return source
            .returns_error(inner)
            .then(|| problem(source, statement, inner, &evidence))?
            .map(|it| it.rated(Severity::Medium));
    }
    (!source.text(call.callee).ends_with('!') && source.returns_error(call))
        .then(|| problem(source, statement, call, "It returns an error, and nothing takes it."))?
}

fn problem(source: &Source<'_>, statement: Span, call: &Call, evidence: &str) -> Option<Problem> {
    let document = source.document;
    let lines = document.lines_of(statement);
    let above = document.span_of_lines(lines.start.saturating_sub(1)..lines.start);
    let says_so =
        Names("*ignor* *best* *optional* *fatal* *safe* *never* *cannot* *can't* *already*")
            .has(&source.text(above).to_lowercase());
    if document.is_test_code(statement)
        || source.is_clean_up_call(call)
 // With the console gone, there is nobody left to tell.
 || has_part(source.text(call.callee), Names("stdout stderr"))
        || source.is_in_clean_up(statement)
        || source.is_waived(statement)
        || source.is_explained(document.span_of_lines(lines))
        || says_so && source.is_explained(above)
    {
        return None;
    }
    let callee = excerpt(source.text(call.callee));
    Some(source.problem(statement).identified_by(source.called_name(call.callee)).says(
        format!("If {callee} fails, the code goes on as if it had worked."),
        evidence,
        "Handle or return the error, or say in a comment why it does not matter.",
    ))
}
