mod code;
mod files;
mod manifests;
mod named;
mod wording;

use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_index::{Document, Index, paths, words};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Family, Names, Span, TokenClass};
use rayon::prelude::*;

pub use self::files::is_ignored;
use super::grouping::one_per_file;
use crate::context::Context;
use crate::phrases::{counted, has_part, listed};
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "stale-mention",
    category: Category::IncompleteChange,
    severity: Severity::Medium,
    summary: "A deleted or renamed file, command, flag or key that is still named somewhere.",
    explanation: "\
No compiler reads documents, configuration, scripts or messages, so they go on naming what is gone.

| Gone | Known from |
|---|---|
| A file or folder | The change itself; a relative link in a moved document counts too |
| A flag or subcommand | Its definition for argparse, Click, Typer, Commander, yargs, Cobra, `flag`, clap, picocli or Clikt, or a comparison with an argument |
| An environment variable | Its last read |
| A configuration key | Its last read, its field in a settings type, or its line in a configuration file |
| A Make target, `just` recipe or package script | The file that defined it |

Mentions in comments share one `low` finding.

Not reported: changelogs, release notes, plans and other history, a sentence that says that the \
thing is gone, a name that something else still defines, a file that is now ignored rather than \
gone, and the flags of other programs.",
    detector: Detector::Change(detect),
};

const MOST_NAMES: usize = 300;
const MOST_FILES_PER_NAME: usize = 300;

const HISTORY_FILES: Names = Names(
    "changelog* changes history news release releases releasenotes whatsnew upgrade upgrading \
     migration migrating deprecation deprecations postmortem",
);
const HISTORY_FOLDERS: Names = Names(
    "changelog* .changeset changes news newsfragments releases release-notes releasenotes history \
     archive* _archive adr adrs decisions rfc rfcs proposals plans specs blog _posts migrations \
     versioned_docs",
);
const HISTORY_WORDS: Names = Names(
    "*removed* *deleted* *deprecat* *formerly* *previously* *renamed* *legacy* *obsolete* \
     *replaced* *superseded* *versionchanged* *versionadded*",
);

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let mut problems = files::stale_paths(context);
    problems.extend(files::links_of_moved_documents(context));
    problems.extend(named::stale_names(context));
    // A moved folder can outdate a comment in every file, and that is worth one glance.
    let (comments, others): (Vec<_>, Vec<_>) =
        problems.into_iter().partition(|it| it.severity == Some(Severity::Low));
    let list = |first: Problem, other: Problem| first.see(&other.document, other.span, other.claim);
    let mut found = one_per_file(others);
    found.extend(comments.into_iter().take(MOST_NAMES).reduce(list));
    found
}

/// The first of `all`, with a note on the others.
fn bounded<'a, Gone>(context: &Context<'_>, all: &'a [Gone], noun: &str) -> &'a [Gone] {
    if all.len() > MOST_NAMES {
        let left = counted(all.len() - MOST_NAMES, noun);
        context.leave_unverified(format!("Documents were not searched for {left} of the base."));
    }
    &all[..all.len().min(MOST_NAMES)]
}

/// The files of any kind that have every word of `name`, without history and test data.
fn files_naming(context: &Context<'_>, index: &Index<'_>, name: &str) -> Vec<Arc<Document>> {
    let with_word = |word| -> BTreeSet<&str> {
        let sources = Family::ALL.iter().flat_map(|&family| index.mentions(family, word));
        sources.map(|(file, _)| file.path).chain(context.index.other_files_naming(word)).collect()
    };
    let mut found = words(name).map(with_word).reduce(|a, b| &a & &b).unwrap_or_default();
    // The index leaves out comments and long strings.
    let changed = context.sources().map(|(_, head)| head);
    found.extend(changed.filter(|it| it.text.as_str().contains(name)).map(|it| it.path.as_str()));
    let mut found: Vec<&str> =
        found.into_iter().filter(|path| !is_history(path) && !paths::is_sample(path)).collect();
    if found.len() > MOST_FILES_PER_NAME {
        let left = listed(&found.split_off(MOST_FILES_PER_NAME));
        context.leave_unverified(format!("Too many files may name {name} to read all: {left}."));
    }
    found.par_iter().filter_map(|path| context.index.document(path)).collect()
}

pub fn is_history(path: &str) -> bool {
    let lower = path.to_lowercase();
    let name = paths::file_name(&lower);
    let is_dated =
        name.split(|c: char| !c.is_ascii_digit()).any(|it| it.len() == 4 && it >= "2000");
    let is_page = paths::is_prose(name) || name.ends_with(".mdx") || !name.contains('.');
    paths::is_under(&lower, HISTORY_FOLDERS) && (is_page || lower.contains("migrations/"))
        || is_page && (is_dated || has_part(paths::stem(name), HISTORY_FILES))
}

/// One place where a name stands.
struct Occurrence<'a> {
    document: &'a Arc<Document>,
    span: Span,
    /// The rest of its line, on either side.
    before: &'a str,
    after: &'a str,
}

impl<'a> Occurrence<'a> {
    /// Where `name` stands by itself, rather than as part of a longer one.
    fn all(document: &'a Arc<Document>, name: &'a str) -> impl Iterator<Item = Self> {
        let text = document.text.as_str();
        let continues = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        text.match_indices(name).filter_map(move |(start, _)| {
            let end = start + name.len();
            let before = &text[document.text.line_start(document.text.line_of(start))..start];
            let after = text[end..].lines().next().unwrap_or_default();
            let is_whole = !before.ends_with(continues) && !after.starts_with(continues);
            is_whole.then(|| Self { document, span: Span::new(start, end), before, after })
        })
    }

    /// A comment misleads only those who read the code.
    fn problem(&self) -> Problem {
        let problem = Problem::at(self.document, self.span);
        if self.is_in_comment() { problem.rated(Severity::Low) } else { problem }
    }

    fn line(&self) -> u32 {
        self.document.line_of(self.span)
    }

    /// The string of source code that holds it.
    fn string(&self) -> Option<&'a str> {
        let facts = &self.document.facts;
        let started = facts.tokens.partition_point(|token| token.span.start <= self.span.start);
        let string =
            facts.tokens[..started].iter().rev().take(32).find(|it| it.span.contains(self.span));
        string.filter(|it| it.class == TokenClass::Text).map(|it| self.document.slice(it.span))
    }

    fn is_in_comment(&self) -> bool {
        self.document.facts.comments.iter().any(|comment| comment.span.contains(self.span))
    }

    fn is_in_prose(&self) -> bool {
        paths::is_prose(&self.document.path) || self.document.path.ends_with(".mdx")
    }

    /// Whether its author knew that the thing is gone: the words say so, or the change wrote them.
    fn is_knowing(&self, context: &Context<'_>) -> bool {
        let text = &self.document.text;
        let mut above = (1..self.line()).rev().map(|line| text.line(line));
        let heading = above
            .find(|it| it.starts_with("##") || it.starts_with(".. "))
            .filter(|_| self.is_in_prose());
        let heading = heading.filter(|it| it.starts_with('#') || self.before.starts_with(' '));
        let says_so = [self.before, self.after, heading.unwrap_or_default()].iter().any(|text| {
            let text = text.to_lowercase();
            HISTORY_WORDS.has(&text) || text.contains("no longer") || text.contains("used to be")
        });
        let is_new = context.changed(&self.document.path).is_some_and(|file| {
            let hunk = file.new_hunk(self.line()).map(|at| &file.hunks[at]);
            hunk.is_some_and(|hunk| {
                let old = file.base.as_ref().map_or("", |base| base.text.lines(hunk.old.clone()));
                !old.contains(self.document.slice(self.span))
            })
        });
        says_so || is_new
    }
}
