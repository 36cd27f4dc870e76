//! Pairs deleted files with the added files that they became.
//!
//! Each added file is compared with a bounded number of deleted ones: those that share its rarer
//! lines, or the end of its path.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use afterpass_protocol::Result;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{EntryKind, Snapshot};

/// The share of the larger file that both must have, as in git.
const THRESHOLD_PERCENT: u64 = 50;
/// A line that is in more deleted files than this says little about which one is meant.
const COMMON_LINE: usize = 32;
const CANDIDATES: usize = 8;

/// The characters that each distinct line accounts for, by the line's hash.
type Lines = FxHashMap<u64, u64>;

/// From new path to old.
pub(super) fn find<'a>(
    base: &Snapshot,
    deleted: &[&'a str],
    head: &Snapshot,
    added: &[&'a str],
) -> Result<BTreeMap<&'a str, &'a str>> {
    let mut renamed = identical(base, deleted, head, added);
    let taken: FxHashSet<_> = renamed.values().copied().collect();
    let deleted: Vec<_> = deleted.iter().copied().filter(|path| !taken.contains(path)).collect();
    let added: Vec<_> = added.iter().copied().filter(|path| !renamed.contains_key(path)).collect();
    if deleted.is_empty() || added.is_empty() {
        return Ok(renamed);
    }

    let sources = Sources::read(base, deleted)?;
    let pairs = added.par_iter().map(|&path| Ok(sources.like(path, &lines_of(head, path)?)));
    let mut pairs = pairs.collect::<Result<Vec<_>>>()?.concat();
    pairs.sort_unstable_by_key(|&(percent, new, old)| {
        (Reverse((percent, shared_ending(new, old))), new, old)
    });
    let mut taken = FxHashSet::default();
    for (_, new, old) in pairs {
        if !renamed.contains_key(new) && taken.insert(old) {
            renamed.insert(new, old);
        }
    }
    Ok(renamed)
}

/// Among equal files, those whose paths end alike are paired first.
fn identical<'a>(
    base: &Snapshot,
    deleted: &[&'a str],
    head: &Snapshot,
    added: &[&'a str],
) -> BTreeMap<&'a str, &'a str> {
    let content = |snapshot: &Snapshot, path| {
        let item = snapshot.item(path)?;
        let entry = item.entry;
        Some((item.converted.unwrap_or(entry.id), entry.kind == EntryKind::Symlink))
    };
    let empty = Some((base.format().blob_id(b""), false));
    let mut renamed = BTreeMap::new();
    let mut taken = FxHashSet::default();
    for depth in (0..=3).rev() {
        let mut sources: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &old in deleted.iter().rev().filter(|old| !taken.contains(*old)) {
            // Empty files are all equal, so only their names can relate them.
            if depth > 0 || content(base, old) != empty {
                sources.entry((content(base, old), ending(old, depth))).or_default().push(old);
            }
        }
        for &new in added {
            if !renamed.contains_key(new)
                && let Some(equals) = sources.get_mut(&(content(head, new), ending(new, depth)))
                && let Some(old) = equals.pop()
            {
                taken.insert(old);
                renamed.insert(new, old);
            }
        }
    }
    renamed
}

struct Sources<'a> {
    paths: Vec<&'a str>,
    lines: Vec<Lines>,
    by_line: FxHashMap<u64, Vec<usize>>,
    by_ending: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Sources<'a> {
    fn read(base: &Snapshot, paths: Vec<&'a str>) -> Result<Self> {
        let lines: Vec<_> = paths.par_iter().map(|it| lines_of(base, it)).collect::<Result<_>>()?;
        let mut by_line: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut by_ending: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (source, (path, lines)) in paths.iter().zip(&lines).enumerate() {
            for &line in lines.keys() {
                by_line.entry(line).or_default().push(source);
            }
            for depth in 1..=2 {
                by_ending.entry(ending(path, depth)).or_default().push(source);
            }
        }
        Ok(Self { paths, lines, by_line, by_ending })
    }

    /// Likeness in percent, new path and old path.
    fn like(&self, path: &'a str, lines: &Lines) -> Vec<(u64, &'a str, &'a str)> {
        let mut votes: FxHashMap<usize, u64> = FxHashMap::default();
        for (line, weight) in lines {
            let holders = self.by_line.get(line).filter(|holders| holders.len() <= COMMON_LINE);
            for &source in holders.into_iter().flatten() {
                *votes.entry(source).or_default() += weight;
            }
        }
        let mut voted: Vec<_> = votes.iter().map(|(&at, &sum)| (Reverse(sum), at)).collect();
        voted.sort_unstable();
        let voted = voted.into_iter().map(|(_, source)| source).take(CANDIDATES);
        let namesakes = (1..=2)
            .filter_map(|depth| self.by_ending.get(ending(path, depth)))
            .flat_map(|sources| sources.iter().copied().take(CANDIDATES));
        let scored = voted
            .chain(namesakes)
            .map(|source| (percent_shared(lines, &self.lines[source]), path, self.paths[source]));
        scored.filter(|&(percent, ..)| percent >= THRESHOLD_PERCENT).collect()
    }
}

fn lines_of(snapshot: &Snapshot, path: &str) -> Result<Lines> {
    let text = super::text_of(snapshot, path)?.unwrap_or_default();
    let mut lines = Lines::default();
    for line in text.as_str().lines().map(str::trim).filter(|line| !line.is_empty()) {
        *lines.entry(FxBuildHasher.hash_one(line)).or_default() += line.len() as u64;
    }
    Ok(lines)
}

fn percent_shared(one: &Lines, other: &Lines) -> u64 {
    let shared: u64 = one.iter().filter_map(|(line, size)| Some(size.min(other.get(line)?))).sum();
    let larger = one.values().sum::<u64>().max(other.values().sum());
    shared * 100 / larger.max(1)
}

/// The last `depth` parts of a path.
fn ending(path: &str, depth: usize) -> &str {
    let Some(slashes) = depth.checked_sub(1) else { return "" };
    path.rmatch_indices('/').nth(slashes).map_or(path, |(slash, _)| &path[slash + 1..])
}

fn shared_ending(one: &str, other: &str) -> usize {
    one.rsplit('/').zip(other.rsplit('/')).take_while(|(one, other)| one == other).count()
}
