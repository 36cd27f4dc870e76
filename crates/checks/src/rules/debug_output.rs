use afterpass_index::{Document, Mention, paths, words};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Call, Names, Span, TokenClass};

use super::{Detector, Rule, Source};
use crate::phrases::has_part;
use crate::problem::Problem;
use crate::purity::only_reads;
use crate::removal::statement_deletion;

pub static RULE: Rule = Rule {
    name: "debug-output",
    category: Category::Leftover,
    severity: Severity::Medium,
    summary: "Console output that was added for debugging.",
    explanation: "\
A stray print pollutes the program's output and can leak data.

Reported: `dbg!` and its like, a print that says `DEBUG` or `got here`, and any print in a file \
that had no console output. Not reported: prints in scripts, examples, `main`, error handlers, \
functions that are named for output, and behind a `debug` or `verbose` switch.

The fix is safe when the print is evidently for debugging (it says so, or only dumps variables) \
and its arguments change nothing. A print of a sentence is left to you.",
    detector: Detector::File(detect),
};

const OUTPUT_WORDS: Names = Names(
    "main print* show display report* log* dump debug trace usage help output write emit render \
     echo say greet* warn* info verbose cli cmd command* prompt example* bench* summary banner",
);
const SCRIPT_FOLDERS: Names =
    Names("script scripts bin cmd cli commands tools hack xtask bench* build .*");
const SWITCHES: Names = Names("debug* verbose* trace dev");
/// A file with this many messages is there to print.
const MANY_MESSAGES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Look {
    /// It says that it is for debugging.
    Marked,
    /// Variables, at most labelled with their own names.
    Dump,
    Message,
}

fn detect(source: &Source<'_>) -> Vec<Problem> {
    let document = source.document;
    let prints = prints(document);
    if prints.is_empty() {
        return Vec::new();
    }
    let base = source.context.changed(&document.path).and_then(|file| file.base.as_deref());
    let old_looks: Vec<Look> =
        base.iter().flat_map(|base| self::prints(base)).map(|it| it.1).collect();
    let messages = prints.iter().filter(|(_, look)| *look == Look::Message).count();
    let is_script = is_script(source);
    let has_output = is_script
        || old_looks.iter().any(|look| *look != Look::Marked)
        || base.is_none() && (messages >= MANY_MESSAGES || siblings_print(source));
    let marks_are_a_habit =
        old_looks.iter().filter(|look| **look == Look::Marked).count() >= MANY_MESSAGES;

    let problem = |&(call, look): &(&Call, Look)| {
        let function = source.facts.enclosing_function(call.span);
        let is_for_output = has_part(source.function_name(call.span), OUTPUT_WORDS);
        let in_handler = source
            .facts
            .handlers
            .iter()
            .any(|it| it.steps.iter().any(|step| step.span.contains(call.span)));
        let is_wanted = match look {
            Look::Marked => {
                marks_are_a_habit || has_part(source.function_name(call.span), SWITCHES)
            }
            _ => has_output || is_for_output || in_handler || function.is_none() && base.is_none(),
        };
        let is_value =
            call.statement.is_none() && look != Look::Marked && source.dialect.indentation_matters;
        if is_wanted || is_value || is_switched(source, call.span) || source.is_waived(call.span) {
            return None;
        }
        // A function that does nothing after printing a value may be there to print it.
        let goes_on = function.and_then(|it| it.body).is_some_and(|body| {
            let rest = source.facts.tokens_in(Span { start: call.span.end, end: body.end });
            rest.iter().any(|token| token.class != TokenClass::Syntax)
        });
        if look != Look::Marked
            && !goes_on
            && function.is_some_and(|it| is_only_statement(source, it.body, call))
        {
            return None;
        }
        let is_evident = look == Look::Marked
            || look == Look::Dump && goes_on && !document.is_test_code(call.span);
        let is_safe = is_evident && only_reads(source, call.arguments);
        let evidence = match look {
            Look::Marked => "Its text or its function is one that is used for debugging.",
            Look::Dump => "It only dumps variables, and the code around it prints nothing.",
            Look::Message => "The code around it prints nothing.",
        };
        let fix = call.statement.and_then(|it| statement_deletion(document, it, is_safe));
        let problem = source.problem(call.span).with_fix(fix).says(
            "This looks like debug output that was left in.",
            evidence,
            "Remove it, or log it the way the project does.",
        );
        let is_doubtful = !is_evident && (base.is_none() || document.is_test_code(call.span));
        Some(if is_doubtful { problem.rated(Severity::Low) } else { problem })
    };
    prints.iter().filter_map(problem).collect()
}

/// The lines where a print starts that says it is for debugging.
pub fn marked_lines(document: &Document) -> rustc_hash::FxHashSet<u32> {
    let marked = prints(document).into_iter().filter(|it| it.1 == Look::Marked);
    marked.map(|(call, _)| document.line_of(call.span)).collect()
}

fn prints(document: &Document) -> Vec<(&Call, Look)> {
    let Some(dialect) = document.dialect() else { return Vec::new() };
    let is_own = |name| {
        document
            .facts
            .definitions
            .iter()
            .any(|it| it.parent.is_none() && document.slice(it.name) == name)
    };
    let print = |call| {
        let call: &Call = call;
        let callee = document.slice(call.callee);
        let to_file = document
            .slice(call.arguments)
            .split_once("file=")
            .is_some_and(|(_, it)| !it.starts_with("sys."));
        if dialect.debug_prints.has(callee) && !is_own(callee) {
            Some((call, Look::Marked))
        } else {
            (dialect.prints.has(callee) && !to_file && !is_own(callee))
                .then(|| (call, look(document, call)))
        }
    };
    document.facts.calls.iter().filter_map(print).collect()
}

fn look(document: &Document, call: &Call) -> Look {
    let tokens = document.facts.tokens_in(call.arguments);
    let texts =
        tokens.iter().filter(|it| it.class == TokenClass::Text).map(|it| document.slice(it.span));
    let texts: Vec<&str> = texts.map(|text| text.trim_start_matches(['f', 'r', 'b'])).collect();
    let mut names: Vec<&str> =
        tokens.iter().filter(|it| it.is_name()).map(|it| document.slice(it.span)).collect();
    let mut labels = Vec::new();
    for text in &texts {
        // Splitting at braces puts what is inside them at the odd places.
        for (place, piece) in text.split(['{', '}']).enumerate() {
            let is_format_code = |word: &&str| {
                [format!("%{word}"), format!("%+{word}"), format!("%#{word}"), format!("\\{word}")]
                    .iter()
                    .any(|it| word.len() == 1 && piece.contains(it))
            };
            let pieces = words(piece).filter(|word| !is_format_code(word));
            if place % 2 == 1 { names.extend(pieces) } else { labels.extend(pieces) }
        }
    }
    let lowercase: Vec<String> = labels.iter().map(|label| label.to_lowercase()).collect();
    let opening = texts.first().map_or("", |text| text.trim_start_matches(['"', '\'', '`', ' ']));
    let says_debug = match labels.first().copied() {
        Some("DEBUG" | "DBG" | "dbg" | "XXX" | "HERE") => true,
        Some("debug" | "Debug") => {
            labels.len() == 1
                || ["debug:", "Debug:", "[debug]", "[Debug]", "debug "]
                    .iter()
                    .any(|it| opening.starts_with(it))
        }
        _ => false,
    };
    let says_here = lowercase.iter().any(|it| Names("here here1 here2").has(it))
        && lowercase.iter().all(|it| {
            Names("here* got reached in i am we are made it").has(it) || it.parse::<u32>().is_ok()
        });
    let is_label = |label: &&str| {
        names
            .iter()
            .any(|name| name.eq_ignore_ascii_case(label) || name.starts_with(&format!("{label}_")))
    };
    if says_debug || says_here || texts.iter().any(|it| it.contains("=}")) && labels.is_empty() {
        Look::Marked
    } else if !names.is_empty() && labels.iter().all(is_label) {
        Look::Dump
    } else {
        Look::Message
    }
}

fn is_only_statement(source: &Source<'_>, body: Option<Span>, call: &Call) -> bool {
    body.is_some_and(|body| {
        let before = source.facts.tokens_in(Span { start: body.start, end: call.span.start });
        before.iter().all(|token| token.class == TokenClass::Syntax)
    })
}

fn is_script(source: &Source<'_>) -> bool {
    let (path, text) = (source.document.path.as_str(), source.document.text.as_str());
    text.starts_with("#!/")
        || text.contains("__main__")
        || paths::is_example(path)
        || paths::is_under(path, SCRIPT_FOLDERS)
        || has_part(paths::stem(path), Names("main cli build setup log* report*"))
        || source.document.defines("main")
}

fn siblings_print(source: &Source<'_>) -> bool {
    let (path, index) = (&source.document.path, &source.context.index);
    let folder = paths::folder(path);
    let siblings = index
        .files_under(folder)
        .iter()
        .filter(|it| paths::folder(it.path) == folder && source.context.changed(it.path).is_none());
    let names = prints(source.document).into_iter().map(|(call, _)| source.text(call.callee));
    let names: Vec<&str> = names.take(1).flat_map(words).collect();
    let printing = siblings
        .clone()
        .filter(|it| names.iter().all(|name| it.mention(name).contains(Mention::CODE)));
    printing.count() * 3 > siblings.count()
}

/// Whether the block around `span` opens with a test of a debug or verbose switch.
fn is_switched(source: &Source<'_>, span: Span) -> bool {
    let (text, line) = (&source.document.text, source.document.line_of(span));
    let indent = |line| text.line(line).len() - text.line(line).trim_start().len();
    let opener =
        (1..line).rev().find(|&it| !text.line(it).trim().is_empty() && indent(it) < indent(line));
    let before = &text.as_str()[text.line_start(line)..span.start as usize];
    let is_switch =
        |code: &str| words(code).any(|it| it == "if" || it == "cfg") && has_part(code, SWITCHES);
    is_switch(before) || opener.is_some_and(|opener| is_switch(text.line(opener)))
}
