//! How much of a helper some new code redoes.

use std::ops::Range;

use afterpass_index::{Cue, Sketch, Strength};
use rustc_hash::FxHashMap;

/// A cue that so few helpers have is as rare as any.
const RARE: f32 = 4.0;
/// The share of a helper's weight that the new code must have.
const LEAST_COVERAGE: f32 = 0.8;

/// The cues on the new lines of one function, each with its token.
pub struct Fragment<'a> {
    pub cues: &'a [(usize, Cue)],
    pub frequency: &'a FxHashMap<Cue, u32>,
}

#[derive(Clone)]
pub struct Overlap {
    pub tokens: Range<usize>,
    /// With the first token of each, heaviest first.
    pub shared: Vec<(usize, Cue)>,
    pub weight: f32,
    /// The helper has nothing else, messages aside.
    pub is_complete: bool,
}

impl Fragment<'_> {
    /// The tightest stretch that has most of the helper's cues, if it has enough of them.
    pub fn overlap(&self, helper: &Sketch) -> Option<Overlap> {
        let hits: Vec<(usize, Cue)> =
            self.cues.iter().copied().filter(|(_, cue)| helper.cues.contains(cue)).collect();
        let reach = 2 * helper.tokens as usize + 12;
        let from = |start: usize| {
            let mut shared: Vec<(usize, Cue)> = Vec::new();
            for &hit in hits[start..].iter().take_while(|it| it.0 < hits[start].0 + reach) {
                if shared.iter().all(|it| it.1 != hit.1) {
                    shared.push(hit);
                }
            }
            let tokens = shared[0].0..shared[shared.len() - 1].0 + 1;
            let weight = shared.iter().map(|&it| self.weight(it)).sum();
            Overlap { tokens, weight, shared, is_complete: false }
        };
        let score = |it: &Overlap| ((it.weight * 100.0).round() as i64, -(it.tokens.len() as i64));
        let mut best = (0..hits.len()).map(from).max_by_key(score)?;

        let is_shared = |cue: &Cue| best.shared.iter().any(|it| it.1 == *cue);
        let missing = helper.cues.iter().filter(|cue| !is_shared(cue));
        let missing: f32 = missing.map(|cue| self.missing_weight(*cue)).sum();
        let mut own: Vec<(usize, Cue)> = self.cues.to_vec();
        own.retain(|(at, cue)| best.tokens.contains(at) && !is_shared(cue));
        own.sort_by_key(|it| it.1);
        own.dedup_by_key(|it| it.1);
        // The same frame around another call, as in `read` and `write`.
        let is_sibling = own.iter().any(|it| it.1.strength() == Strength::Plain)
            && helper.cues.iter().any(|it| it.strength() == Strength::Plain && !is_shared(it))
            && best.shared.iter().all(|it| it.1.strength() != Strength::Strong);
        let own: f32 = own.iter().map(|&it| self.weight(it).min(1.0)).sum();
        if best.weight < LEAST_COVERAGE * (best.weight + missing) || own > best.weight || is_sibling
        {
            return None;
        }
        best.shared.sort_by(|a, b| self.weight(*b).total_cmp(&self.weight(*a)));
        Some(Overlap { is_complete: missing == 0.0, ..best })
    }

    fn weight(&self, (_, cue): (usize, Cue)) -> f32 {
        let own = match cue.strength() {
            Strength::Weak => 0.35,
            Strength::Plain | Strength::Prose => 1.0,
            Strength::Strong => 2.0,
        };
        own * self.rarity(cue)
    }

    /// What the helper does and the new code does not: a call that it lacks may have another
    /// spelling, but a pattern that it lacks makes it another job.
    fn missing_weight(&self, cue: Cue) -> f32 {
        match cue.strength() {
            Strength::Prose => 0.0,
            Strength::Weak => 0.2,
            Strength::Plain => 0.6,
            Strength::Strong => 2.0,
        }
    }

    fn rarity(&self, cue: Cue) -> f32 {
        let helpers = self.frequency.get(&cue).map_or(RARE, |&count| RARE.max(count as f32));
        1.0 / (1.0 + (helpers / RARE).log2() / 3.0)
    }
}
