use afterpass_index::{paths, words};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Names, Span, TokenClass};

use super::{Detector, Rule, Source};
use crate::phrases::counted;
use crate::problem::Problem;
use crate::removal::{deletion, whole_lines};

pub static RULE: Rule = Rule {
    name: "commented-out-code",
    category: Category::Leftover,
    severity: Severity::Medium,
    summary: "Code that was switched off with a comment.",
    explanation: "\
Nothing compiles or tests commented-out code, so it misleads as soon as its surroundings change. \
Git has the old version.

A comment counts if it parses as statements or declarations. Not reported: documentation \
comments, and code that a sentence introduces as an example. A single line is `low`. Deleting a \
comment is only ever suggested.",
    detector: Detector::File(detect),
};

/// Words that may stand side by side in code; prose has others.
const KEYWORDS: Names = Names(
    "if else elif for while in not and or is return raise throw import from as def class fn func fun \
     function let const var val mut pub use new await async public private protected static final \
     void try catch except with range defer go match export type yield assert lambda",
);
/// A sentence with one of these says that the code next to it is disused, not an example.
const DISUSE: Names =
    Names("old previous* original disabled removed commented temporarily legacy unused deprecated");

fn detect(source: &Source<'_>) -> Vec<Problem> {
    let path = &source.document.path;
    if paths::is_example(path) || source.dialect.entry_files.has(paths::file_name(path)) {
        return Vec::new();
    }
    let document = source.document;
    let comments = source.facts.comments.iter().filter(|comment| {
        let lines = || document.span_of_lines(document.lines_of(comment.span));
        !comment.is_doc && source.text(lines()).trim() == source.text(comment.span)
    });
    let spans: Vec<Span> = comments.map(|comment| comment.span).collect();
    let blocks = spans.chunk_by(|a, b| document.lines_of(*a).end == document.line_of(*b));
    blocks.filter_map(|block| judge(source, block[0].to(block[block.len() - 1]))).collect()
}

fn judge(source: &Source<'_>, block: Span) -> Option<Problem> {
    let document = source.document;
    let lines: Vec<(u32, &str)> = (document.lines_of(block))
        .map(|number| (number, uncommented(source, document.text.line(number))))
        .filter(|(_, line)| !line.trim().is_empty() && !line.contains(crate::silencing::MARKER))
        .collect();
    let first = lines.iter().position(|(_, line)| could_be_code(line))?;
    let (prose, code) = lines.split_at(first);
    let says_disused =
        prose.iter().any(|(_, line)| words(line).any(|it| DISUSE.has(&it.to_lowercase())));
    let is_task = prose.len() == 1 && Names("TODO* FIXME*").has(prose[0].1.trim());
    if !prose.is_empty() && !(prose.len() <= 2 && (says_disused || is_task)) {
        return None;
    }
    // A remark inside the code has become a comment within a comment.
    let is_remark = |line: &str| line.trim_start().starts_with(source.dialect.line_comment);
    if code.iter().any(|(_, line)| !is_remark(line) && is_prose(line)) {
        return None;
    }
    let margin = code
        .iter()
        .map(|(_, line)| line.len() - line.trim_start_matches([' ', '\t']).len())
        .min()?;
    let snippet: Vec<&str> = code.iter().map(|(_, line)| &line[margin..]).collect();
    let snippet = snippet.join("\n");
    let (framed, facts) = document.language?.parse_snippet(&snippet)?;
    // A formula or a made-up example shares no name with the code around it.
    let names = facts.tokens.iter().filter(|it| it.is_name()).map(|it| it.span.of(&framed));
    let mut names = names.filter(|name| name.len() > 1 && !name.eq_ignore_ascii_case("frame"));
    let is_in_code = |name: &str| {
        source
            .facts
            .tokens
            .iter()
            .any(|it| it.class != TokenClass::Syntax && source.text(it.span) == name)
    };
    let prints = facts.calls.iter().any(|call| source.dialect.prints.has(call.callee.of(&framed)));
    if code.len() == 1 && !prints && facts.imports.is_empty() && !names.any(is_in_code) {
        return None;
    }

    let numbers = code[0].0..code[code.len() - 1].0 + 1;
    let span = document.span_of_lines(numbers.clone());
    let indent = source.text(span).len() - source.text(span).trim_start().len();
    let is_block_comment = source.text(block).contains("/*");
    let doomed =
        whole_lines(document, if is_block_comment { document.lines_of(block) } else { numbers });
    let problem = source
        .problem(Span { start: span.start + indent as u32, ..span })
        .identified_by(snippet.split_whitespace().collect::<String>())
        .with_fix(Some(deletion(document, doomed, false)))
        .says(
            format!("This comment is {} of switched-off code.", counted(code.len(), "line")),
            format!("Without its comment marks it parses as {}.", document.language?.name),
            "Delete it; git has the old version.",
        );
    Some(if code.len() == 1 { problem.rated(Severity::Low) } else { problem })
}

fn uncommented<'a>(source: &Source<'_>, line: &'a str) -> &'a str {
    let trimmed = line.trim();
    match trimmed.strip_prefix(source.dialect.line_comment).or_else(|| trimmed.strip_prefix("/*")) {
        Some(rest) => rest.trim_end_matches("*/"),
        None => line.trim_end().trim_end_matches("*/"),
    }
}

/// A cheap test that spares most comments the parse.
fn could_be_code(line: &str) -> bool {
    let line = line.trim();
    let calls = line
        .match_indices('(')
        .any(|(at, _)| line[..at].ends_with(|c: char| c.is_alphanumeric() || c == '!'));
    let opens_statement =
        Names("return import from if for while with try raise throw use def class")
            .has(words(line).next().unwrap_or_default())
            && (line.ends_with([';', '{', ':']) || Names("return* import* from*").has(line));
    let is_label = line
        .split_once(':')
        .is_some_and(|(label, rest)| !label.contains([' ', '(']) && rest.starts_with(' '));
    (calls && line.ends_with([')', ';', '{', ':', '(', ','])
        || line.contains(" = ")
        || line.contains(" := ")
        || opens_statement)
        && !is_label
        && !Names("TODO* FIXME* NOTE*").has(line)
        && !is_prose(line)
}

/// Two plain words in a row could be a type and a name; three are a sentence.
fn is_prose(line: &str) -> bool {
    let code = line.split(" //").next().unwrap_or(line).split(" #").next().unwrap_or(line);
    let outside_strings = code.split(['"', '\'', '`']).step_by(2);
    outside_strings.into_iter().any(|part| {
        let is_plain = |word: &&str| word.chars().all(char::is_alphabetic) && !KEYWORDS.has(word);
        part.split_whitespace().collect::<Vec<_>>().windows(3).any(|run| run.iter().all(is_plain))
    })
}
