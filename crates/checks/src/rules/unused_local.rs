use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Binding, Names, Span};
use rustc_hash::FxHashSet;

use super::{Detector, Rule, Source};
use crate::problem::Problem;
use crate::purity::is_inert;
use crate::removal::statement_deletion;
use afterpass_index::Place;

pub static RULE: Rule = Rule {
    name: "unused-local",
    category: Category::DeadCode,
    severity: Severity::Medium,
    summary: "A local variable that is set and never read.",
    explanation: "\
A value that nobody reads is either clutter or a step that was forgotten.

Not reported: names that start with `_` or that take a call's result as `unused` or `ignored`, parts of an \
unpacked value, resources and delegates, and locals of a function that reads them by reflection. \
In test code a local that keeps a call's result is `low`.

The fix is safe when the value is made without a call, a getter or an index. Otherwise the \
statement may matter although its result does not, and removing it is only suggested.",
    detector: Detector::File(detect),
};

fn detect(source: &Source<'_>) -> Vec<Problem> {
    let facts = source.facts;
    if facts.bindings.is_empty() {
        return Vec::new();
    }
    let targets: FxHashSet<Span> =
        facts.bindings.iter().filter(|it| it.declares).map(|it| it.name).collect();
    let is_read = |binding: &Binding, name: &str| {
        let mut in_scope = source.document.uses_in(binding.scope, name).iter();
        in_scope.any(|occurrence| match occurrence.place {
            Place::Code => !targets.contains(&occurrence.span),
            // Kotlin calls a local function on a receiver.
            Place::Member => {
                source.document.text.as_str()[occurrence.span.end as usize..].starts_with('(')
                    && !source.dialect.indentation_matters
            }
            Place::Text => source.dialect.strings_name_locals,
            Place::Comment => false,
        })
    };
    let reads_locals = |scope| {
        facts
            .calls_in(scope)
            .iter()
            .any(|it| source.dialect.reads_locals.has(source.text(it.callee)))
    };

    let mut reported = FxHashSet::default();
    let mut problems = Vec::new();
    for binding in facts.bindings.iter().filter(|it| it.declares && !it.unpacks) {
        let name = source.text(binding.name);
        if is_read(binding, name) {
            continue;
        }
        let is_pure = binding.value.is_none_or(|value| is_inert(source, value));
        // Such a name takes a result that a linter would not let go.
        if name.starts_with('_')
            || !is_pure && Names("unused* ignore* dummy*").has(name)
            || facts
                .errors
                .iter()
                .any(|error| binding.scope.start <= error.end && error.start <= binding.scope.end)
            || reads_locals(binding.scope)
            || source.is_waived(binding.statement.span)
            || !reported.insert((name, binding.scope))
        {
            continue;
        }
        let remedy = match is_pure {
            true => "Remove it, or use it if a step is missing.",
            false => {
                "Use the value if a step is missing; else drop the name, and the call unless it has an effect."
            }
        };
        let fix = statement_deletion(source.document, binding.statement, is_pure);
        let problem = source.problem(binding.name).with_fix(fix).says(
            format!("{name} is set and never read."),
            format!("No code in its scope reads {name}."),
            remedy,
        );
        let is_minor = !is_pure && source.document.is_test_code(binding.name);
        problems.push(if is_minor { problem.rated(Severity::Low) } else { problem });
    }
    problems
}
