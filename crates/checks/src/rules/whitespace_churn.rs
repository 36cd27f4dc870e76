use afterpass_index::Document;
use afterpass_protocol::{Category, Fix, Safety, Severity, TextEdit};
use afterpass_syntax::{Span, TokenClass};
use afterpass_workspace::Hunk;

use super::{Detector, Rule};
use crate::context::{Context, FileChange};
use crate::phrases::counted;
use crate::problem::Problem;
use crate::removal::replacement;

pub static RULE: Rule = Rule {
    name: "whitespace-churn",
    category: Category::Leftover,
    severity: Severity::Low,
    summary: "Hunks that change only whitespace.",
    explanation: "\
Whitespace changes away from the real work lengthen the review and blur `git blame`.

Not reported: whitespace inside strings, indentation that has a meaning or follows from a change \
in the same function, alignment with a changed neighbour, line ends, and a change that \
reformats most of its files, if those are more than five.

The fix restores the old lines. It is safe unless the hunks re-wrap code, or the whole change is \
whitespace, which is then taken to be its purpose.",
    detector: Detector::Change(detect),
};

/// Blank lines this close to real work are part of it.
const NEARBY_LINES: u32 = 3;
const A_FEW_FILES: usize = 5;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let is_all_whitespace = context.files.iter().all(|file| match (&file.base, &file.head) {
        (Some(base), Some(head)) => {
            file.hunks.iter().all(|hunk| is_whitespace_only(base, head, hunk))
        }
        _ => false,
    });
    let problems: Vec<Problem> =
        context.sources().filter_map(|(file, _)| in_file(file, is_all_whitespace)).collect();
    let is_reformatting =
        problems.len() > A_FEW_FILES && problems.len() * 2 > context.sources().count();
    if is_reformatting { Vec::new() } else { problems }
}

fn in_file(file: &FileChange, is_the_purpose: bool) -> Option<Problem> {
    let (base, head) = (file.base.as_ref()?, file.head.as_ref()?);
    let (mut churn, real): (Vec<&Hunk>, Vec<&Hunk>) =
        file.hunks.iter().partition(|hunk| is_whitespace_only(base, head, hunk));
    churn.retain(|hunk| keeps_meaning(base, head, hunk) && !follows_from(base, head, hunk, &real));
    let place = |hunk: &Hunk| {
        let first = hunk.new.start.min(head.text.line_count());
        head.span_of_lines(first..hunk.new.end.max(first + 1))
    };
    let (first, others) = churn.split_first()?;
    let rewraps = churn.iter().any(|hunk| {
        let (old, new) = code_lines(base, head, hunk);
        !old.iter().map(|it| squeezed(it)).eq(new.iter().map(|it| squeezed(it)))
    });
    let edits = churn.iter().map(|hunk| restoration(base, head, hunk)).collect();
    let safety = if rewraps || is_the_purpose { Safety::Suggested } else { Safety::Safe };
    let problem = Problem::at(head, place(first))
        .identified_by("")
        .with_fix(Some(Fix::new(edits, safety)))
        .says(
            format!("This file has {} with only whitespace changed.", counted(churn.len(), "hunk")),
            "The code there is the same as before.",
            "Restore the old lines.",
        );
    Some(
        others.iter().fold(problem, |problem, hunk| {
            problem.see(head, place(hunk), "only whitespace changed")
        }),
    )
}

/// Without whitespace, but for one space where two words would run together.
fn squeezed(text: &str) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    text.split_whitespace().fold(String::new(), |mut squeezed, piece| {
        if squeezed.ends_with(is_word) && piece.starts_with(is_word) {
            squeezed.push(' ');
        }
        squeezed + piece
    })
}

fn is_whitespace_only(base: &Document, head: &Document, hunk: &Hunk) -> bool {
    squeezed(base.text.lines(hunk.old.clone())) == squeezed(head.text.lines(hunk.new.clone()))
}

/// The old and new lines that are not blank, without trailing whitespace.
fn code_lines<'a>(
    base: &'a Document,
    head: &'a Document,
    hunk: &Hunk,
) -> (Vec<&'a str>, Vec<&'a str>) {
    let lines =
        |text: &'a str| text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    (lines(base.text.lines(hunk.old.clone())), lines(head.text.lines(hunk.new.clone())))
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn keeps_meaning(base: &Document, head: &Document, hunk: &Hunk) -> bool {
    let (old, new) = (base.span_of_lines(hunk.old.clone()), head.span_of_lines(hunk.new.clone()));
    let starts_in_text = |document: &Document, span: Span| {
        let earlier = &document.facts.tokens[..document.facts.token_range(span).start];
        let last_text = earlier.iter().rev().find(|token| token.class == TokenClass::Text);
        let mut docs = document.facts.comments.iter().filter(|it| it.is_doc).map(|it| it.span);
        last_text.is_some_and(|text| text.span.end > span.start)
            || docs.any(|doc| doc.start < span.end && span.start < doc.end)
    };
    let old_tokens = base.facts.tokens_in(old).iter().map(|it| base.slice(it.span));
    let new_tokens = head.facts.tokens_in(new).iter().map(|it| head.slice(it.span));
    let (old_lines, new_lines) = code_lines(base, head, hunk);
    let same_indentation =
        old_lines.iter().map(|it| indentation(it)).eq(new_lines.iter().map(|it| indentation(it)));
    // A comment can be a directive, in which a space matters.
    let old_comments = base.facts.comments_in(old).iter().map(|it| base.slice(it.span));
    let new_comments = head.facts.comments_in(new).iter().map(|it| head.slice(it.span));
    // Text between tags leaves no tokens, and its spaces show.
    let is_markup =
        old_lines != new_lines && head.slice(new).contains(['<', '>']) && head.path.ends_with('x');
    old_tokens.eq(new_tokens)
        && old_comments.eq(new_comments)
        && !is_markup
        && !starts_in_text(base, old)
        && !starts_in_text(head, new)
        && (same_indentation || !head.dialect().is_some_and(|it| it.indentation_matters))
}

/// Whether a formatter would make this hunk because of a real one.
fn follows_from(base: &Document, head: &Document, hunk: &Hunk, real: &[&Hunk]) -> bool {
    let between =
        |other: &Hunk| hunk.new.end.min(other.new.end)..hunk.new.start.max(other.new.start);
    let (old, new) = code_lines(base, head, hunk);
    if old == new {
        let moves_blank_lines = hunk.old.len() != hunk.new.len();
        return moves_blank_lines
            && real.iter().any(|other| between(other).len() as u32 <= NEARBY_LINES);
    }
    let reindents = !old.iter().map(|it| indentation(it)).eq(new.iter().map(|it| indentation(it)));
    let realigns = old
        .iter()
        .flat_map(|it| it.split_whitespace())
        .eq(new.iter().flat_map(|it| it.split_whitespace()));
    real.iter().any(|other| {
        let in_one_paragraph = between(other).all(|line| !head.text.line(line).trim().is_empty());
        let start = head.span_of_lines(hunk.new.clone()).start + indentation(new[0]).len() as u32;
        let owner = head.facts.enclosing_function(Span { start, end: start });
        let in_one_block = owner.is_none_or(|it| {
            let lines = head.lines_of(it.span);
            other.new.start < lines.end && lines.start < other.new.end.max(other.new.start + 1)
        });
        if reindents { in_one_block || in_one_paragraph } else { realigns && in_one_paragraph }
    })
}

/// The old lines, with the line ends that the file has there now.
fn restoration(base: &Document, head: &Document, hunk: &Hunk) -> TextEdit {
    let span = head.span_of_lines(hunk.new.clone());
    let ending_of = |line: u32| &head.text.lines(line..line + 1)[head.text.line(line).len()..];
    let usual = ending_of(hunk.new.start.saturating_sub(1).max(1));
    let mut restored = String::new();
    for (old, new) in hunk.old.clone().zip(hunk.new.start..) {
        let is_last = old + 1 == hunk.old.end;
        let ending = match hunk.new.contains(&new) {
            true if is_last => ending_of(hunk.new.end - 1),
            true if !ending_of(new).is_empty() => ending_of(new),
            _ if usual.is_empty() => "\n",
            _ => usual,
        };
        restored += base.text.line(old);
        restored += ending;
    }
    replacement(head, span, &restored)
}
