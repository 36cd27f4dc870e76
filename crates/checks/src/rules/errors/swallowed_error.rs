use afterpass_index::Mention;
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Call, Handler, HandlerKind, Names, Span, Step, StepKind};

use super::callers::{Failing, weigh};
use super::probes::is_probe;
use crate::novelty::introduced;
use crate::phrases::{excerpt, has_part, name_parts};
use crate::problem::{Problem, code_of};
use crate::rules::{Detector, Rule, Source};

pub static RULE: Rule = Rule {
    name: "swallowed-error",
    category: Category::ErrorHandling,
    severity: Severity::High,
    summary: "A handler that hides a failure: it is empty, only logs, or reports success.",
    explanation: "\
When a handler hides a failure, the program carries on with wrong assumptions, and the damage \
shows far from its cause.

Reported: an empty handler, one that returns a success value, one that takes every error and only \
logs it or returns an empty result, and an error value that is only compared with `nil`.

Not reported: handlers that rethrow, return or store the error; probes, where failure is an answer \
(an optional import, a missing key, a number that does not parse, a function named `is…` or \
`try…`); clean-up such as `close`; and tests that expect the exception. A comment that gives a \
reason silences a narrow handler and lowers a broad one. In test code findings are `low`.

In Go and Rust, logging an error and going on is `low` if the function could have returned it, \
and is not reported otherwise.

If the guarded code calls one function of the project, the finding says what its other callers do. \
It is one level higher if two or more pass the error on and none hides it, and is dropped if two \
or more hide it and none does anything else. Calls that the change added do not count.",
    detector: Detector::Change(|context| weigh(context, introduced(context, detect), failing)),
};

const LOGGERS: Names =
    Names("log logs logger logging console slog tracing timber warnings traceback klog");
const LOG_MACROS: Names = Names("error! warn! info! debug! trace! *.printStackTrace fmt.Fprint*");
const EMPTY_VALUES: Names = Names(
    "None null undefined nil [] {} () \"\" 0 emptyList() emptyMap() List.of() Collections.empty* Optional.empty()",
);

/// A record that says so in as many words, whatever else the function returns.
const REPORTS_OK: Names = Names("*Success:true* *OK:true* *Status:\"ok\"* *Status:\"success\"*");

enum Fault {
    Empty,
    LogsOnly,
    ReturnsSuccess,
    ReturnsNothing,
    ComparedOnly,
}

fn detect(source: &Source<'_>) -> Vec<Problem> {
    source.facts.handlers.iter().filter_map(|handler| judge(source, handler)).collect()
}

fn failing(source: &Source<'_>, span: Span) -> Option<Failing> {
    let handler = source.facts.handlers.iter().find(|it| it.span == span || it.head == span)?;
    Some(Failing { code: guarded(source, handler)?, is_promise: false })
}

pub fn guarded(source: &Source<'_>, handler: &Handler) -> Option<Span> {
    handler.guarded.or_else(|| source.binding_before(handler.binding?)?.value)
}

/// With or without a good reason.
pub fn hides_failure(source: &Source<'_>, handler: &Handler) -> bool {
    fault(source, handler, true).is_some()
}

fn judge(source: &Source<'_>, handler: &Handler) -> Option<Problem> {
    let guarded = guarded(source, handler)?;
    let call = source.call_at(guarded);
    let is_value = handler.kind != HandlerKind::Catch;
    let caught =
        || handler.caught.iter().map(|it| source.text(*it).rsplit('.').next().unwrap_or_default());
    let is_broad =
        handler.caught.is_empty() || caught().any(|it| source.dialect.broad_errors.has(it));
    let fault = fault(source, handler, is_broad)?;

    let expects_type = !is_broad && caught().all(|it| source.dialect.probe_errors.has(it));
    let lies = matches!(fault, Fault::ReturnsSuccess);
    let retries = !is_broad && handler.steps.iter().any(|step| step.kind == StepKind::Skip);
    if expects_type
        || retries
        || is_value && call.is_none()
        || is_probe(source, handler, guarded, is_broad)
            && !(lies && is_value && call.is_some_and(|it| source.returns_error(it)))
        || source.is_waived(handler.head)
    {
        return None;
    }
    // A Rust `if let Ok(…)` says nothing by itself about what kind of failure it passes over.
    if matches!(fault, Fault::ComparedOnly)
        && handler.binding.is_none()
        && !source.returns_error(call?)
    {
        return None;
    }

    let binding = handler.binding.map_or("", |binding| source.text(binding));
    let is_declared = Names("ignore* expected unused").has(binding) || binding == "_" && !is_value;
    let with_line_end = Span {
        end: source.document.span_of_lines(source.document.lines_of(handler.span)).end,
        ..handler.span
    };
    // An empty arm of a `match` has its reason above it.
    let line = source.document.line_of(handler.span);
    let above = source.document.span_of_lines(line.saturating_sub(1)..line);
    let is_empty_arm = is_value
        && matches!(fault, Fault::Empty)
        && guarded.end <= above.start
        && source.facts.tokens_in(above).is_empty();
    let is_explained = is_declared
        || is_empty_arm && source.is_explained(above)
        || source.is_explained(if matches!(fault, Fault::ComparedOnly) {
            handler.head
        } else {
            with_line_end
        });
    if is_explained && (!is_broad || is_value) {
        return None;
    }
    let is_own = |name| {
        let mentions = source.context.index.mentions(source.family, name);
        mentions.iter().any(|(_, how)| how.contains(Mention::DEFINED))
    };
    let severity = match fault {
        _ if source.document.is_test_code(handler.span) => Severity::Low,
        Fault::LogsOnly if is_value => Severity::Low,
        Fault::LogsOnly | Fault::ReturnsSuccess if is_explained => Severity::Medium,
        _ if is_explained => Severity::Low,
        Fault::LogsOnly | Fault::ReturnsNothing => Severity::Medium,
        // An error that the project defines itself often stands for an expected outcome.
        Fault::Empty if !is_broad && handler.guarded_steps.len() == 1 && caught().all(is_own) => {
            Severity::Low
        }
        Fault::Empty if !is_broad => Severity::Medium,
        Fault::ComparedOnly if !can_fail(source, handler.span) => Severity::Medium,
        Fault::Empty | Fault::ReturnsSuccess | Fault::ComparedOnly => Severity::High,
    };
    Some(describe(source, handler, &fault, call, is_broad).rated(severity))
}

fn fault(source: &Source<'_>, handler: &Handler, is_broad: bool) -> Option<Fault> {
    let is_value = handler.kind != HandlerKind::Catch;
    if is_value && is_read_elsewhere(source, handler) {
        return None;
    }
    if handler.kind == HandlerKind::SuccessOnly {
        // `if err == nil { return … }` leaves the code after it as the failure's branch.
        let last = handler.guarded_steps.last().map(|step| step.kind);
        let leaves = matches!(last, Some(StepKind::Return { .. } | StepKind::Skip))
            || handler
                .guarded_steps
                .last()
                .is_some_and(|it| Names("break* t.* panic*").has(source.text(it.span)));
        return (!leaves).then_some(Fault::ComparedOnly);
    }
    let (mut logs, mut returned) = (false, None);
    for step in &handler.steps {
        match step.kind {
            StepKind::Nothing | StepKind::Skip => {}
            StepKind::Call { callee } if is_log(source, callee) => logs = true,
            StepKind::Return { value } => {
                returned = Some(value.map(|it| code_of(source.document, it)))
            }
            _ if logs && repeats_success(source, handler, step) => {}
            _ => return None,
        }
    }
    let function = source.facts.enclosing_function(handler.span);
    let is_outermost =
        function.is_none() || has_part(source.function_name(handler.span), Names("main"));
    let logs_only =
        logs && is_broad && !is_outermost && (!is_value || can_fail(source, handler.span));
    let passes_on = |step: &Step| match (step.kind, handler.binding) {
        (StepKind::Return { value: Some(value) }, Some(error)) => {
            is_value && !source.document.uses_in(value, source.text(error)).is_empty()
        }
        _ => false,
    };
    match returned {
        Some(Some(value)) if is_value && REPORTS_OK.has(&value) => Some(Fault::ReturnsSuccess),
        Some(_) if handler.steps.iter().any(passes_on) => None,
        Some(Some(value)) if is_success(source, &value) => (!is_value
            || can_fail(source, handler.span) && !is_in_callback(source, handler))
        .then_some(Fault::ReturnsSuccess),
        Some(Some(value)) if !EMPTY_VALUES.has(&value) => None,
        Some(_) if is_value => None,
        Some(_) if logs => logs_only.then_some(Fault::LogsOnly),
        Some(_) => is_broad.then_some(Fault::ReturnsNothing),
        None if logs => logs_only.then_some(Fault::LogsOnly),
        None if is_value
            && !handler.steps.is_empty()
            && handler.steps.iter().all(|it| it.kind == StepKind::Skip) =>
        {
            can_fail(source, handler.span).then_some(Fault::ComparedOnly)
        }
        None => Some(Fault::Empty),
    }
}

fn can_fail(source: &Source<'_>, span: Span) -> bool {
    source.facts.enclosing_function(span).is_some_and(|function| function.fallible)
}

/// In a callback that is handed the error, returning `nil` tells the caller to go on.
fn is_in_callback(source: &Source<'_>, handler: &Handler) -> bool {
    let function = source.facts.enclosing_function(handler.span).map_or(handler.span, |it| it.span);
    source.facts.calls_in(function).iter().any(|call| call.arguments.contains(handler.span))
}

fn is_log(source: &Source<'_>, callee: Span) -> bool {
    let text = source.text(callee).trim();
    let stops = has_part(source.called_name(callee), Names("fatal* panic* exit"));
    // `logError(e)` and the like: the receiver, or else the first word, says what it is.
    let parts = name_parts(text);
    let is_logger =
        parts.iter().take(parts.len().saturating_sub(1).max(1)).any(|it| LOGGERS.has(it));
    !stops && (is_logger || LOG_MACROS.has(text) || source.dialect.prints.has(text))
}

fn is_success(source: &Source<'_>, value: &str) -> bool {
    const CLAIMS: Names = Names(
        "*success:true* *\"success\":True* *\"success\":true* *ok:true* *\"ok\":True* *success=True* *status\":\"ok\"* *status:\"ok\"* *status\":\"success\"* *status:\"success\"* \"ok\" \"success\" *.ok()*",
    );
    source.dialect.success_values.has(value) || CLAIMS.has(value)
}

/// The handler does what the guarded code does when all goes well.
fn repeats_success(source: &Source<'_>, handler: &Handler, step: &Step) -> bool {
    let code = code_of(source.document, step.span);
    handler.guarded_steps.iter().any(|it| code_of(source.document, it.span) == code)
}

/// Whether code outside the handler does more with the error value than compare it with `nil`.
fn is_read_elsewhere(source: &Source<'_>, handler: &Handler) -> bool {
    let (Some(name), None) = (handler.binding, handler.guarded) else { return false };
    let Some(binding) = source.binding_before(name) else { return true };
    let (facts, text) = (source.facts, source.text(name));
    let later = facts
        .bindings
        .iter()
        .filter(|it| it.name.start > handler.span.end && source.text(it.name) == text);
    let end = later.map(|it| it.name.start).next().unwrap_or(u32::MAX).min(binding.scope.end);
    let is_result = facts.enclosing_function(name).is_some_and(|it| {
        facts.tokens_in(it.signature).iter().any(|token| source.text(token.span) == text)
    });
    is_result
        || facts.tokens_in(Span { start: binding.statement.span.end, end }).iter().any(|token| {
            let is_own_test = token.span == name;
            let is_in_branch =
                handler.kind == HandlerKind::ErrorBranch && handler.span.contains(token.span);
            let is_set_again = || facts.bindings.iter().any(|it| it.name == token.span);
            let is_success_test = || {
                facts
                    .handlers
                    .iter()
                    .any(|it| it.kind == HandlerKind::SuccessOnly && it.binding == Some(token.span))
            };
            source.text(token.span) == text
                && !is_own_test
                && !is_in_branch
                && !is_success_test()
                && !is_set_again()
        })
}

fn describe(
    source: &Source<'_>,
    handler: &Handler,
    fault: &Fault,
    call: Option<&Call>,
    is_broad: bool,
) -> Problem {
    let called = call.map(|call| excerpt(source.text(call.callee)));
    let is_one_call = handler.kind != HandlerKind::Catch || handler.guarded_steps.len() <= 1;
    let failing = called.as_deref().filter(|_| is_one_call).unwrap_or("the guarded code");
    let takes = match is_broad {
        true => "every error".to_owned(),
        false => handler.caught.iter().map(|it| source.text(*it)).collect::<Vec<_>>().join(" and "),
    };
    let subject = match handler.kind {
        HandlerKind::Catch => format!("The handler takes {takes} and"),
        _ => "The branch for the error".to_owned(),
    };
    let (effect, evidence) = match fault {
        Fault::Empty => ("nobody finds out", format!("{subject} does nothing.")),
        Fault::LogsOnly => {
            ("the caller carries on as after a success", format!("{subject} only logs it."))
        }
        Fault::ReturnsSuccess => {
            ("the caller is told that it worked", "The handler returns a success value.".to_owned())
        }
        Fault::ReturnsNothing => (
            "the caller gets an empty result and no cause",
            format!("{subject} neither logs nor passes it on."),
        ),
        Fault::ComparedOnly => (
            "the work is skipped without a trace",
            match handler.binding {
                Some(name) => format!("{} is only compared with nil.", source.text(name)),
                None => "Only success has a branch.".to_owned(),
            },
        ),
    };
    let remedy = match handler.kind {
        HandlerKind::Catch => {
            "Let the error through, or catch only the failure that you expect and say why."
        }
        _ => "Return the error, or say in a comment why it does not matter.",
    };
    let span = if handler.kind == HandlerKind::SuccessOnly { handler.head } else { handler.span };
    let identity = format!("{effect} {}", call.map_or("", |call| source.called_name(call.callee)));
    source.problem(span).identified_by(identity).says(
        format!("If {failing} fails, {effect}."),
        evidence,
        remedy,
    )
}
