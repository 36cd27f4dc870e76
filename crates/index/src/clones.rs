//! From a stretch of code to the few places that are most like it.

use std::ops::Range;

use afterpass_syntax::{GRAM, grams};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Document, Index};

/// A shape that is everywhere says little, so only this many of its places are kept.
const PLACES_PER_SHAPE: usize = 48;
/// Hits this close to one diagonal belong to one copy, with edits.
const DRIFT: i64 = 48;

/// A place that may hold the original: its token `n + offset` is like the copy's token `n`.
#[derive(Debug, Clone, Copy)]
pub struct Lead<'a> {
    pub path: &'a str,
    pub offset: i64,
}

struct Places {
    /// File number and token.
    first: Vec<(u32, u32)>,
    count: u32,
}

/// Where in the index the shapes of some chosen code occur.
pub struct CloneFinder<'a> {
    index: &'a Index<'a>,
    places: FxHashMap<u32, Places>,
}

impl<'a> CloneFinder<'a> {
    /// One search serves every later question about `code`.
    pub fn new<'code>(
        index: &'a Index<'a>,
        code: impl IntoIterator<Item = (&'code Document, Range<usize>)>,
    ) -> Self {
        let mut found: FxHashMap<u32, Vec<(u32, u32)>> = FxHashMap::default();
        let mut is_changed = vec![false; index.files.len()];
        for (document, tokens) in code {
            found.extend(
                grams(&document.facts.tokens[tokens]).into_iter().map(|it| (it, Vec::new())),
            );
            if let Ok(number) =
                index.files.binary_search_by_key(&document.path.as_str(), |it| it.path)
            {
                is_changed[number] = true;
            }
        }
        let scanned = index.coverage.uncovered.par_iter().flat_map_iter(|&number| {
            let all = index.files[number as usize].summary.fingerprints.iter();
            all.filter(|it| found.contains_key(&it.hash)).map(move |it| (number, *it))
        });
        for (number, fingerprint) in scanned.collect::<Vec<_>>() {
            found.entry(fingerprint.hash).or_default().push((number, fingerprint.token));
        }
        let places = found.into_par_iter().map(|(shape, mut first)| {
            first.extend(index.coverage.places(shape));
            let count = first.len() as u32;
            if first.len() > PLACES_PER_SHAPE {
                // Most copies are made from nearby, so those places must not be crowded out.
                first.select_nth_unstable_by_key(PLACES_PER_SHAPE, |&place| {
                    (!is_changed[place.0 as usize], place)
                });
                first = first[..PLACES_PER_SHAPE].to_vec();
            }
            (shape, Places { first, count })
        });
        Self { index, places: places.collect() }
    }

    /// The best leads first. `eligible` is asked about a path and a token there, with the token of
    /// `document` that it is like.
    pub fn leads(
        &self,
        document: &Document,
        tokens: Range<usize>,
        eligible: impl Fn(&str, usize, usize) -> bool,
        limit: usize,
    ) -> Vec<Lead<'a>> {
        let family = document.language.map(|language| language.family);
        let mut hits = Vec::new();
        for (hash, own) in grams(&document.facts.tokens[tokens.clone()]).iter().zip(tokens.start..)
        {
            let Some(places) = self.places.get(hash) else { continue };
            let rarity = 1.0 / (places.count as f32).sqrt();
            for &(number, token) in &places.first {
                let file = &self.index.files[number as usize];
                let is_itself = file.path == document.path && (token as usize).abs_diff(own) < GRAM;
                if Some(file.family) == family
                    && !is_itself
                    && eligible(file.path, token as usize, own)
                {
                    hits.push((number, i64::from(token) - own as i64, own, rarity));
                }
            }
        }
        hits.sort_unstable_by_key(|&(number, offset, own, _)| (number, offset, own));

        // Score each diagonal, and let those near it add to it.
        let diagonals: Vec<(u32, i64, f32)> = hits
            .chunk_by(|a, b| (a.0, a.1) == (b.0, b.1))
            .map(|run| (run[0].0, run[0].1, run.iter().map(|hit| hit.3).sum()))
            .collect();
        let scored = diagonals.iter().enumerate().map(|(at, &(number, offset, own_score))| {
            let near = |it: &&(u32, i64, f32)| it.0 == number && (it.1 - offset).abs() <= DRIFT;
            let before = diagonals[..at].iter().rev().take_while(near);
            let after = diagonals[at + 1..].iter().take_while(near);
            let neighbours: f32 = before.chain(after).map(|it| it.2).sum();
            (own_score + neighbours.min(2.0 * own_score) / 2.0, number, offset)
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut leads: Vec<Lead<'a>> = Vec::new();
        for (_, number, offset) in scored {
            let path = self.index.files[number as usize].path;
            if leads.len() == limit {
                break;
            }
            if !leads.iter().any(|it| it.path == path && (it.offset - offset).abs() <= DRIFT / 2) {
                leads.push(Lead { path, offset });
            }
        }
        leads
    }
}
