//! Handlers for which failure is an answer, not a fault.

use afterpass_syntax::{Call, Handler, HandlerKind, Names, Span, Step, StepKind};

use super::is_question;
use crate::rules::Source;

/// Whether failure is one of the outcomes that the code asks about.
pub fn is_probe(source: &Source<'_>, handler: &Handler, guarded: Span, is_broad: bool) -> bool {
    let steps = &handler.guarded_steps;
    let calls: Vec<&Call> =
        source.facts.calls_in(guarded).iter().filter(|it| guarded.contains(it.span)).collect();
    let is_catch = handler.kind == HandlerKind::Catch;
    let is_short = !is_catch || steps.len() <= 2;
    let outermost = || {
        calls.iter().copied().filter(|call| {
            !calls.iter().any(|it| it.span != call.span && it.span.contains(call.span))
        })
    };
    let only =
        |wanted: &dyn Fn(&Call) -> bool| is_short && !calls.is_empty() && outermost().all(wanted);
    let expects_failure = is_catch
        && source.document.is_test_code(handler.span)
        && steps.last().is_some_and(|it| {
            Names("fail* *.fail* throw* raise* assert*").has(source.text(it.span))
        });
    // `try { return first() } catch {}` goes on to the next way.
    let tries_one_way = is_catch
        && matches!(steps[..], [Step { kind: StepKind::Return { .. }, .. }])
        && handler.steps.iter().all(|it| matches!(it.kind, StepKind::Nothing | StepKind::Skip))
        && (!is_broad || handler.caught.is_empty() && !source.dialect.indentation_matters)
        && goes_on_after(source, handler);
    let parses = is_short
        && calls.iter().any(|call| Names("parse* loads").has(source.called_name(call.callee)))
        && calls.len() == 1
        && handler
            .steps
            .iter()
            .any(|it| matches!(it.kind, StepKind::Return { .. } | StepKind::Skip));
    // `rows.sort(key=columns.index(name))`: a narrow handler is there for the inner call.
    let holds_probe = is_catch
        && !is_broad
        && steps.len() == 1
        && caught_by_probes(source, handler)
        && calls.iter().any(|call| source.dialect.probe_calls.has(source.text(call.callee)));
    is_catch && steps.iter().any(|step| step.kind == StepKind::Import) && is_short
        || handler.has_success_branch
        || expects_failure
        || tries_one_way
        || parses
        || holds_probe
        || is_question(source.function_name(handler.span))
        || source.is_in_clean_up(handler.span)
        || only(&|call| source.is_probe_call(call))
        || only(&|call| source.is_clean_up_call(call))
}

fn caught_by_probes(source: &Source<'_>, handler: &Handler) -> bool {
    let raised = Names("ValueError TypeError IllegalArgumentException");
    handler.caught.iter().all(|it| raised.has(source.text(*it)))
}

fn goes_on_after(source: &Source<'_>, handler: &Handler) -> bool {
    source.facts.enclosing_function(handler.span).is_some_and(|function| {
        !source.facts.calls_in(Span { start: handler.span.end, end: function.span.end }).is_empty()
    })
}
