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

#[derive(Default)]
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
    /// One pass over all fingerprints serves every later question about `code`.
    pub fn new<'code>(
        index: &'a Index<'a>,
        code: impl IntoIterator<Item = (&'code Document, Range<usize>)>,
    ) -> Self {
        let mut places: FxHashMap<u32, Places> = FxHashMap::default();
        let mut changed = Vec::new();
        for (document, tokens) in code {
            places.extend(
                grams(&document.facts.tokens[tokens]).into_iter().map(|it| (it, Places::default())),
            );
            changed.push(document.path.as_str());
        }
        changed.sort_unstable();
        let mut hits: Vec<(usize, Vec<_>)> = (index.files.par_iter().enumerate())
            .map(|(number, file)| {
                let all = file.summary.fingerprints.iter();
                (number, all.filter(|it| places.contains_key(&it.hash)).collect())
            })
            .collect();
        // Most copies are made from nearby, so those places must not be crowded out.
        hits.sort_by_key(|&(number, _)| changed.binary_search(&index.files[number].path).is_err());
        for (number, fingerprints) in hits {
            for fingerprint in fingerprints {
                let places = places.entry(fingerprint.hash).or_default();
                places.count += 1;
                if places.first.len() < PLACES_PER_SHAPE {
                    places.first.push((number as u32, fingerprint.token));
                }
            }
        }
        Self { index, places }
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
