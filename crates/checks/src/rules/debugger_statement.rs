use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Names, Statement};

use super::{Detector, Rule, Source};
use crate::phrases::has_part;
use crate::problem::Problem;
use crate::removal::statement_deletion;

pub static RULE: Rule = Rule {
    name: "debugger-statement",
    category: Category::Leftover,
    severity: Severity::Medium,
    summary: "A statement that stops in a debugger.",
    explanation: "\
`debugger`, `breakpoint()`, `pdb.set_trace()` and their like hang a program that nobody is watching.

Not reported inside a function that is named for debugging. The fix is safe.",
    detector: Detector::File(detect),
};

fn detect(source: &Source<'_>) -> Vec<Problem> {
    let is_redefined = |name| source.document.defines(name);
    let calls = source.facts.calls.iter().filter(|call| {
        let callee = source.text(call.callee);
        source.dialect.debuggers.has(callee) && !is_redefined(callee)
    });
    let problem = |statement: Statement| {
        source
            .problem(statement.span)
            .with_fix(statement_deletion(source.document, statement, true))
            .says(
                "A debugger statement was left in.",
                "The program stops here and waits for a person.",
                "Remove it.",
            )
    };
    (calls.filter_map(|call| call.statement).chain(source.facts.breakpoints.iter().copied()))
        .filter(|it| {
            !has_part(source.function_name(it.span), Names("debug debugger pdb breakpoint"))
        })
        .filter(|it| !source.is_waived(it.span))
        .map(problem)
        .collect()
}
