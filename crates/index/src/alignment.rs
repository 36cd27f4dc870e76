//! Lines up a copy with its original, token by token, across small edits.

use std::ops::Range;

use crate::Document;

/// Shorter runs of equal shapes happen by chance.
const SHORTEST_RUN: usize = 6;

/// How far from the lead's diagonal a run may lie.
const BAND: i64 = 160;
/// Repetitive code has runs without end; the longest decide.
const MOST_RUNS: usize = 400;

#[derive(Debug, Clone, Copy)]
struct Run {
    copy: usize,
    original: usize,
    length: usize,
    /// A token counts double if its text is equal too.
    score: i64,
}

/// Pairs of token indices, (copy, original), both ascending.
#[derive(Debug, Clone)]
pub struct Alignment {
    pub pairs: Vec<(usize, usize)>,
}

impl Alignment {
    /// The best chain of equal runs between `tokens` of `copy` and `original` around `offset`.
    /// Between two runs, either side may have up to `longest_edit` other tokens.
    pub fn find(
        copy: &Document,
        tokens: Range<usize>,
        original: &Document,
        offset: i64,
        longest_edit: usize,
    ) -> Option<Self> {
        let mut runs = runs(copy, tokens, original, offset);
        runs.sort_by_key(|run| -run.score);
        runs.truncate(MOST_RUNS);
        runs.sort_by_key(|run| (run.copy, run.original));

        let mut best: Vec<(i64, Option<usize>)> = Vec::with_capacity(runs.len());
        for (index, run) in runs.iter().enumerate() {
            let extended = runs[..index].iter().enumerate().filter_map(|(earlier, before)| {
                let overlap = overlap(before, run);
                let gap = (run.copy + overlap - before.copy - before.length)
                    .max(run.original + overlap - before.original - before.length);
                let gain =
                    run.score * run.length.saturating_sub(overlap) as i64 / run.length as i64;
                (overlap < run.length && gap <= longest_edit)
                    .then_some((best[earlier].0 + gain - gap as i64 - 2, Some(earlier)))
            });
            best.push(extended.fold((run.score, None), |a, b| if b.0 > a.0 { b } else { a }));
        }
        let last = (0..runs.len()).rev().max_by_key(|&index| best[index].0)?;
        let mut chain: Vec<usize> = std::iter::successors(Some(last), |&it| best[it].1).collect();
        chain.reverse();

        let mut pairs = Vec::new();
        for index in chain {
            let run = runs[index];
            let skipped = best[index].1.map_or(0, |earlier| overlap(&runs[earlier], &run));
            pairs.extend((skipped..run.length).map(|step| (run.copy + step, run.original + step)));
        }
        if copy.path == original.path {
            // A copy cannot be its own original.
            let (copy_start, original_start) = pairs[0];
            pairs.retain(|&(copy, original)| match original_start < copy_start {
                true => original < copy_start,
                false => copy < original_start,
            });
        }
        (!pairs.is_empty()).then_some(Self { pairs })
    }

    pub fn copy(&self) -> Range<usize> {
        self.pairs[0].0..self.pairs[self.pairs.len() - 1].0 + 1
    }

    pub fn original(&self) -> Range<usize> {
        self.pairs[0].1..self.pairs[self.pairs.len() - 1].1 + 1
    }
}

/// How many of `run`'s first tokens `before` has used already.
fn overlap(before: &Run, run: &Run) -> usize {
    let in_copy = (before.copy + before.length).saturating_sub(run.copy);
    in_copy.max((before.original + before.length).saturating_sub(run.original))
}

fn runs(copy: &Document, tokens: Range<usize>, original: &Document, offset: i64) -> Vec<Run> {
    let (ours, theirs) = (&copy.facts.tokens, &original.facts.tokens);
    let band = BAND.min(tokens.len() as i64 / 2 + 16);
    let mut runs = Vec::new();
    for diagonal in offset - band..=offset + band {
        if copy.path == original.path && (diagonal.abs() < 16 || (diagonal < 0) != (offset < 0)) {
            continue;
        }
        let start = (tokens.start as i64).max(-diagonal);
        let end = (tokens.end as i64).min(theirs.len() as i64 - diagonal);
        let opposite = |index: usize| (index as i64 + diagonal) as usize;
        let is_equal = |index: usize| ours[index].shape == theirs[opposite(index)].shape;
        let (mut first, end) = (start as usize, end.max(start) as usize);
        while first + SHORTEST_RUN <= end {
            // From the far end, one mismatch rules out every start up to it.
            if let Some(mismatch) = (first..first + SHORTEST_RUN).rfind(|&it| !is_equal(it)) {
                first = mismatch + 1;
                continue;
            }
            let length = (first..end).take_while(|&it| is_equal(it)).count();
            let same_text = (first..first + length).filter(|&it| {
                copy.slice(ours[it].span) == original.slice(theirs[opposite(it)].span)
            });
            let score = (length + same_text.count()) as i64;
            runs.push(Run { copy: first, original: opposite(first), length, score });
            first += length + 1;
        }
    }
    runs
}
