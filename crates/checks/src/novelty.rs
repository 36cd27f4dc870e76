//! Tells the problems that a change introduced from those that it kept, moved or touched.

use afterpass_index::paths;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::context::{Context, FileChange};
use crate::problem::Problem;
use crate::rules::{FileDetector, Source};

/// Runs `detect` on both versions of each changed file. Each old problem excuses one new one: on
/// the same line, else with the same identity anywhere, else rewritten where it stood.
pub fn introduced(context: &Context<'_>, detect: FileDetector) -> Vec<Problem> {
    let in_version = |document: &Option<_>| {
        let source = document.as_ref().and_then(|document| Source::new(context, document));
        source
            .filter(|it| !paths::is_sample(&it.document.path))
            .map_or_else(Vec::new, |it| detect(&it))
    };
    let in_head: Vec<_> = context.files.par_iter().map(|file| in_version(&file.head)).collect();
    if in_head.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let mut files: Vec<(&FileChange, Vec<Problem>, Vec<Problem>)> = (context.files.par_iter())
        .zip(in_head)
        .map(|(file, new)| (file, in_version(&file.base), new))
        .collect();

    for (file, old, new) in &mut files {
        let kept =
            |problem: &Problem| Some((file.base_line(problem.line())?, problem.identity.clone()));
        cancel(old, new, |old| Some((old.line(), old.identity.clone())), kept);
        cancel(old, new, |old| Some(old.identity.clone()), |new| Some(new.identity.clone()));
        // What the grammar could not read in the base may have been there all along.
        if file.base.as_ref().is_some_and(|base| !base.facts.errors.is_empty()) {
            new.retain(|problem| file.count_added(problem.document.lines_of(problem.span)) > 0);
        }
    }

    let mut moved: FxHashMap<String, usize> = FxHashMap::default();
    for problem in files.iter().flat_map(|(_, old, _)| old) {
        *moved.entry(problem.identity.clone()).or_default() += 1;
    }
    let mut introduced = Vec::new();
    for (file, mut old, mut new) in files {
        new.retain(|problem| {
            !file.is_added(problem.line()) || !take(&mut moved, &problem.identity)
        });

        let is_rewritable = |problem: &Problem| problem.fix.is_none();
        cancel(
            &mut old,
            &mut new,
            |old| Some(file.old_hunk(old.line()).ok_or(old.line())).filter(|_| is_rewritable(old)),
            |new| {
                Some(
                    file.base_line(new.line())
                        .map_or_else(|| file.new_hunk(new.line()).ok_or(0), Err),
                )
            },
        );
        introduced.extend(new);
    }
    introduced
}

/// Removes the pairs of an old and a new problem that have equal keys.
fn cancel<Key: std::hash::Hash + Eq>(
    old: &mut Vec<Problem>,
    new: &mut Vec<Problem>,
    old_key: impl Fn(&Problem) -> Option<Key>,
    new_key: impl Fn(&Problem) -> Option<Key>,
) {
    let mut unmatched: FxHashMap<Key, usize> = FxHashMap::default();
    for key in old.iter().filter_map(&old_key) {
        *unmatched.entry(key).or_default() += 1;
    }
    new.retain(|problem| !new_key(problem).is_some_and(|key| take(&mut unmatched, &key)));
    old.retain(|problem| old_key(problem).is_none_or(|key| take(&mut unmatched, &key)));
}

/// Takes one from the count of `key`, if there is one left.
pub fn take<Key: std::hash::Hash + Eq>(counts: &mut FxHashMap<Key, usize>, key: &Key) -> bool {
    counts.get_mut(key).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}
