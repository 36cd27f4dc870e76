use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Binding, Call, Names, Span};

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

A call counts if it is a well-known fallible library function, or if every project function that \
it can mean returns an error. Not reported: clean-up such as `Close`, a discard with a comment \
that gives a reason, and test code. An explicit discard of a call that returns nothing else is \
`medium`.",
    detector: Detector::File(detect),
};

fn detect(source: &Source<'_>) -> Vec<Problem> {
    if !source.dialect.has_error_values {
        return Vec::new();
    }
    let blanks =
        source.facts.bindings.iter().filter(|it| source.text(it.name) == "_" && it.is_last);
    let assigned = blanks.filter_map(|binding| assigned_to_blank(source, binding));
    let dropped = source.facts.calls.iter().filter_map(|call| dropped(source, call));
    assigned.chain(dropped).collect()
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
    Some(if binding.unpacks { problem } else { problem.rated(Severity::Medium) })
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
    // A short method name may as well be a library's, whose signature is unknown.
    let callee = source.text(call.callee);
    let is_method = callee.contains('.') && !Names("self.* this.*").has(callee);
    let is_package =
        source.facts.imports.iter().any(|it| it.binding.as_deref() == callee.split('.').next());
    let is_distinct =
        !is_method || is_package || name_parts(name).len() > 1 && !Names("Write* Set*").has(name);
    let is_known = source.dialect.fallible_calls.has(callee)
        || is_distinct && !callee.ends_with('!') && source.returns_error(call);
    is_known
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
