//! From a commit that fixes a bug to the commit that brought it.

use std::ops::Range;
use std::sync::LazyLock;

use afterpass_index::paths;
use afterpass_protocol::Result;
use afterpass_syntax::{Language, TokenClass};
use afterpass_workspace::{Blamed, Commit};
use regex::Regex;

use crate::{Project, Work};

/// A larger fix does not tell where the bug was.
const MOST_FILES: usize = 2;
const WIDEST: u32 = 8;
const MOST_NEW_LINES: usize = 30;

static SUBJECTS: LazyLock<Option<[Regex; 2]>> = LazyLock::new(|| {
    let fix = r"(?i)\b((bug|hot)?fix(es|ed)?|bug|crash|regression|panic|incorrect|wrong|broken)\b";
    let chore = r"(?i)\b(typos?|docs?|documentation|docstrings?|comments?|readme|changelog|\w*lint\w*|format(ting)?|style|flake8|mypy|pyright|ruff|clippy|vet|typing|types?|annotations?|hints?|ci|tests?|warnings?|spelling|grammar|wording|examples?|deprecat\w+|imports?|naming|refactor\w*|nits?|revert|merge|message)\b";
    Some([Regex::new(fix).ok()?, Regex::new(chore).ok()?])
});

pub(super) fn subject(commit: &Commit) -> &str {
    commit.message.lines().next().unwrap_or_default()
}

pub(super) fn is_fix(commit: &Commit) -> bool {
    SUBJECTS.as_ref().is_some_and(|[fix, chore]| {
        fix.is_match(subject(commit)) && !chore.is_match(subject(commit))
    })
}

pub(super) fn is_source(path: &str) -> bool {
    let aside = [
        paths::is_test,
        paths::is_example,
        paths::is_sample,
        paths::is_generated,
        paths::is_vendored,
    ];
    Language::of_path(path).is_some()
        && !aside.iter().any(|is_such| is_such(path))
        && !path.contains('\t')
}

#[derive(Default)]
pub(super) struct Trace {
    /// Where each line of code that the fix replaced was written.
    pub lines: Vec<Blamed>,
    /// Whether those lie together, in one commit.
    pub is_sharp: bool,
}

impl Project {
    pub(super) fn trace(&self, fix: &Commit, work: Work) -> Result<Trace> {
        let sources = Vec::from_iter(fix.files.iter().filter(|it| is_source(it)));
        if sources.is_empty() || sources.len() > MOST_FILES || fix.is_root {
            return Ok(Trace::default());
        }
        let (change, mut lines, mut written) = (self.commit_change(&fix.id)?, Vec::new(), 0);
        for path in sources {
            let [old, new] = [&change.base, &change.head]
                .map(|side| side.get(path).and_then(|_| work.cache.document(side, path).ok()));
            let Some((old, new)) = old.zip(new) else { continue };
            let hunks = old.text.diff(&new.text);
            written += hunks.iter().map(|hunk| hunk.new.len()).sum::<usize>();
            let code = |document: &afterpass_index::Document, lines: Range<u32>| {
                let tokens = document
                    .tokens_of_lines(lines)
                    .iter()
                    .filter(|it| it.class != TokenClass::Text);
                String::from_iter(tokens.map(|token| document.slice(token.span)))
            };
            let edits =
                hunks.iter().filter(|it| code(&old, it.old.clone()) != code(&new, it.new.clone()));
            let replaced = edits.flat_map(|hunk| hunk.old.clone()).map(|line| line..line + 1);
            let replaced = Vec::from_iter(replaced.filter(|line| {
                old.tokens_of_lines(line.clone()).iter().any(|it| it.is_name())
                    && !old.is_test_code(old.span_of_lines(line.clone()))
            }));
            if !replaced.is_empty() && replaced.len() <= MOST_NEW_LINES {
                lines.extend(self.repository.blame(&change.summary.base, path, &replaced)?);
            }
        }
        let is_near = |it: &Blamed, first: &Blamed| {
            (&it.commit, &it.file) == (&first.commit, &first.file)
                && it.line.abs_diff(first.line) < WIDEST
        };
        let is_together =
            lines.first().is_some_and(|first| lines.iter().all(|it| is_near(it, first)));
        Ok(Trace { lines, is_sharp: is_together && written <= MOST_NEW_LINES })
    }
}
