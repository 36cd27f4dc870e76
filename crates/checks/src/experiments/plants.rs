//! Defects that could have been made in a change, for measuring who notices them.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use afterpass_index::{Document, Resolution, Resolver, paths};
use afterpass_protocol::{Category, Result};
use afterpass_syntax::{Family, HandlerKind, Span, StepKind};
use regex::Regex;

use super::mutations;
use crate::Inputs;
use crate::context::{Context, FileChange};

/// Each has what precedes, the first value, what separates, the second value, and what follows.
static COMPARISONS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        r"^(\s*assert )([^=,#]+)( == )([^=,#]+)()$",
        r"^(\s*[\w.]*assert_?[eE]q\w*!?\()([^,]+)(, )([^,]+)(\);?)$",
        r"^(\s*(?:expect|assertThat)\()([^,]+)(\)\.(?:toBe|toEqual|isEqualTo)\()([^,]+)(\);?)$",
    ]
    .iter()
    .flat_map(|source| Regex::new(source))
    .collect()
});

pub struct Plant {
    pub category: Category,
    pub file: String,
    /// Of head.
    pub lines: RangeInclusive<u32>,
    /// What takes their place, without a last line end.
    pub text: String,
    pub claim: String,
}

/// All lie on lines that the change wrote. Some may not parse.
pub fn plants(inputs: &Inputs<'_>) -> Result<Vec<Plant>> {
    let context = Context::new(inputs)?;
    let resolver = Resolver::new(&context.index);
    let mut plants = wrong_operators(&context);
    for (file, head) in context.sources().filter(|(_, it)| !paths::is_example(&it.path)) {
        plants.extend(hollow_assertions(file, head));
        plants.extend(emptied_handlers(file, head));
        let references = head.model().references_in(head.span_of_lines(1..u32::MAX)).iter();
        let is_called = |name: Span| head.facts.calls.iter().any(|it| it.callee.end == name.end);
        let calls =
            references.filter(|it| file.is_added(head.line_of(it.name)) && is_called(it.name));
        for call in calls.filter(|it| !head.is_test_code(it.name)) {
            if let Resolution::Resolved(symbol) = resolver.resolve(head, call.expression)
                && !symbol.kind().is_type()
                && symbol
                    .document
                    .facts
                    .definitions
                    .iter()
                    .any(|it| it.name == symbol.declaration().name)
            {
                let name = head.slice(call.name);
                let invented = format!("{name}{}", if name.contains('_') { "_all" } else { "All" });
                let claim = format!("It calls `{invented}`, which does not exist.");
                plants.push(plant(Category::IncompleteChange, head, call.name, &invented, claim));
            }
        }
    }
    Ok(plants)
}

fn plant(category: Category, document: &Document, span: Span, new: &str, claim: String) -> Plant {
    let (lines, text) = (document.lines_of(span), document.text.as_str());
    let whole = document.span_of_lines(lines.clone());
    let (before, after) = (
        &text[whole.start as usize..span.start as usize],
        &text[span.end as usize..whole.end as usize],
    );
    let text = format!("{before}{new}{after}").trim_end().replace("\r\n", "\n");
    Plant { category, file: document.path.clone(), lines: lines.start..=lines.end - 1, text, claim }
}

/// Other mutations, such as of a constant, are too often no defect that a reader could see.
fn wrong_operators(context: &Context<'_>) -> Vec<Plant> {
    const TELLING: [&str; 10] = ["==", "!=", "===", "!==", "&&", "||", "and", "or", "not", "!"];
    let telling =
        mutations::of(context).into_iter().filter(|it| TELLING.contains(&it.original.trim()));
    let plants = telling.filter_map(|mutation| {
        let (edit, head) = (&mutation.edit, context.changed(&mutation.edit.file)?.head.as_ref()?);
        let line = head.text.line(edit.line);
        let indentation = &line[..line.len() - line.trim_start().len()];
        Some(Plant {
            category: Category::Logic,
            file: edit.file.clone(),
            lines: edit.line..=edit.line,
            text: format!("{indentation}{}", mutation.line()),
            claim: format!("The condition is wrong; it should read: {}", line.trim()),
        })
    });
    plants.collect()
}

fn emptied_handlers(file: &FileChange, head: &Document) -> Vec<Plant> {
    let is_python = head.language.is_some_and(|it| it.family == Family::Python);
    let handlers = head.facts.handlers.iter().filter(|it| {
        it.kind != HandlerKind::SuccessOnly
            && !it.has_success_branch
            && !head.is_test_code(it.span)
            && head.lines_of(it.span).all(|line| file.is_added(line))
    });
    let plants = handlers.filter_map(|handler| {
        let (first, last) = (handler.steps.first()?, handler.steps.last()?);
        let passes_it_on =
            ["raise", "throw", "return"].iter().any(|it| head.slice(last.span).starts_with(it));
        let claim = "The error is swallowed; it was passed on.".to_owned();
        (passes_it_on && last.kind != StepKind::Return { value: None }).then(|| {
            let nothing = if is_python { "pass" } else { "" };
            plant(Category::ErrorHandling, head, first.span.to(last.span), nothing, claim)
        })
    });
    plants.collect()
}

fn hollow_assertions(file: &FileChange, head: &Document) -> Vec<Plant> {
    let added = file.hunks.iter().flat_map(|hunk| hunk.new.clone());
    let in_tests = added.filter(|&line| head.is_test_code(head.span_of_lines(line..line + 1)));
    let plants = in_tests.filter_map(|line| {
        let parts = COMPARISONS.iter().find_map(|it| it.captures(head.text.line(line)))?;
        let is_literal = |it: &str| !it.starts_with(char::is_alphabetic);
        let kept = if is_literal(&parts[2]) { &parts[2] } else { &parts[4] };
        Some(Plant {
            category: Category::TestIntegrity,
            file: head.path.clone(),
            lines: line..=line,
            text: format!("{}{kept}{}{kept}{}", &parts[1], &parts[3], &parts[5]),
            claim: "The assertion compares a value with itself.".to_owned(),
        })
    });
    plants.collect()
}
