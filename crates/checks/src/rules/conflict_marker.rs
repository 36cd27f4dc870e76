use afterpass_index::paths;
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::TokenClass;

use super::{Detector, Rule};
use crate::context::{Context, FileChange};
use crate::problem::Problem;

pub static RULE: Rule = Rule {
    name: "conflict-marker",
    category: Category::Leftover,
    severity: Severity::High,
    summary: "The markers of a merge conflict that was never resolved.",
    explanation: "\
A file with conflict markers holds both sides of a merge, and rarely still works.

Reported in every text file, but for test data, patches, string literals and fenced examples in \
Markdown.",
    detector: Detector::Text(detect),
};

fn detect(context: &Context<'_>) -> Vec<Problem> {
    context.files.iter().flat_map(in_file).collect()
}

fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

fn in_file(file: &FileChange) -> Vec<Problem> {
    let is_data =
        |path: &str| paths::is_sample(path) || path.ends_with(".patch") || path.ends_with(".diff");
    let Some(head) = file.head.as_ref().filter(|head| !is_data(&head.path)) else {
        return Vec::new();
    };
    let text = &head.text;
    let is_quoted = |line| {
        let start = text.line_start(line) as u32;
        let before = head.facts.tokens.partition_point(|token| token.span.start < start);
        let in_string = head.facts.tokens[..before]
            .iter()
            .rev()
            .find(|it| it.class == TokenClass::Text)
            .is_some_and(|it| it.span.end > start);
        let fences =
            || (1..line).filter(|&it| text.line(it).trim_start().starts_with("```")).count();
        in_string && head.facts.errors.is_empty()
            || paths::is_prose(&head.path) && fences() % 2 == 1
    };
    let mut problems = Vec::new();
    let mut resume_at = 0;
    for line in file.hunks.iter().flat_map(|hunk| hunk.new.clone()) {
        let opens = is_marker(text.line(line), "<<<<<<<");
        // Seven of these without a label also underline a heading.
        let closes = text.line(line).starts_with(">>>>>>> ");
        if line < resume_at || !(opens || closes) || is_quoted(line) {
            continue;
        }
        let end = (line..=text.line_count()).find(|&it| is_marker(text.line(it), ">>>>>>>"));
        if end.is_none() && text.line(line).len() == "<<<<<<<".len() {
            continue;
        }
        resume_at = end.unwrap_or(line) + 1;
        let span = head.span_of_lines(line..resume_at);
        problems.push(
            Problem::at(head, span)
                .identified_by(head.slice(span).split_whitespace().collect::<String>())
                .says(
                    "A merge conflict was left unresolved.",
                    "Git's conflict markers are still in the file.",
                    "Keep the right side, or combine both, and delete the markers.",
                ),
        );
    }
    problems
}
