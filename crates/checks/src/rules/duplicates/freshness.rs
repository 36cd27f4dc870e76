//! Which tokens a change really wrote, as opposed to kept or moved.

use std::ops::Range;

use afterpass_index::Document;
use afterpass_syntax::{GRAM, grams};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::novelty::take;

/// Fresh stretches this close together are one piece of work.
const LONGEST_GAP: usize = 24;

/// For each changed source file, a flag per token.
pub struct Freshness<'a>(FxHashMap<&'a str, Vec<bool>>);

impl<'a> Freshness<'a> {
    /// Each run of shapes that the change removed excuses one equal run that it added.
    pub fn of(context: &'a Context<'_>) -> Self {
        let mut removed: FxHashMap<u32, usize> = FxHashMap::default();
        for file in &context.files {
            let Some(base) = &file.base else { continue };
            let flags = on_lines(base, file.hunks.iter().map(|hunk| hunk.old.clone()));
            for (_, hash) in touching(base, &flags) {
                *removed.entry(hash).or_default() += 1;
            }
        }
        let mut freshness = FxHashMap::default();
        for (file, head) in context.sources() {
            let mut fresh = on_lines(head, file.hunks.iter().map(|hunk| hunk.new.clone()));
            for (start, hash) in touching(head, &fresh) {
                if take(&mut removed, &hash) {
                    fresh[start..start + GRAM].fill(false);
                }
            }
            freshness.insert(head.path.as_str(), fresh);
        }
        Self(freshness)
    }

    pub fn is_fresh(&self, path: &str, token: usize) -> bool {
        self.0.get(path).is_some_and(|fresh| fresh.get(token) == Some(&true))
    }

    /// The fresh code of a file, cut at the borders of its outermost functions.
    pub fn stretches(&self, document: &Document) -> Vec<Range<usize>> {
        let (facts, fresh) = (&document.facts, &self.0[document.path.as_str()]);
        let mut borders = vec![0];
        for function in facts.definitions.iter().filter(|it| it.is_callable()) {
            let tokens = facts.token_range(function.span);
            if borders.last().is_some_and(|&last| last <= tokens.start) {
                borders.extend([tokens.start, tokens.end]);
            }
        }
        borders.push(fresh.len());

        let mut stretches = Vec::new();
        for unit in borders.windows(2) {
            let tokens: Vec<usize> = (unit[0]..unit[1]).filter(|&token| fresh[token]).collect();
            for run in tokens.chunk_by(|a, b| b - a <= LONGEST_GAP) {
                // A diff may match a copy's first or last line with an old one.
                let start = run[0].saturating_sub(GRAM).max(unit[0]);
                stretches.push(start..(run[run.len() - 1] + 1 + GRAM).min(unit[1]));
            }
        }
        stretches
    }
}

fn on_lines(document: &Document, lines: impl Iterator<Item = Range<u32>>) -> Vec<bool> {
    let mut flags = vec![false; document.facts.tokens.len()];
    for lines in lines {
        flags[document.facts.token_range(document.span_of_lines(lines))].fill(true);
    }
    flags
}

/// The runs, by first token, that hold a flagged token.
fn touching(document: &Document, flags: &[bool]) -> Vec<(usize, u32)> {
    let all = grams(&document.facts.tokens).into_iter().enumerate();
    all.filter(|&(start, _)| flags[start..start + GRAM].contains(&true)).collect()
}
