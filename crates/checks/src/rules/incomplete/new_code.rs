//! Runs a rule that resolves the names in new code, on all cores and within a bound.

use std::sync::Arc;

use afterpass_index::Document;
use rayon::prelude::*;

use super::revisions::Revisions;
use crate::context::{Context, FileChange};
use crate::phrases::counted;
use crate::problem::Problem;

const MOST_LINES: usize = 150_000;

pub fn in_new_code(
    context: &Context<'_>,
    detect: impl Fn(&Revisions<'_>, &FileChange, &Arc<Document>) -> Vec<Problem> + Sync,
) -> Vec<Problem> {
    let mut files: Vec<_> = context.sources().filter(|(file, _)| !file.hunks.is_empty()).collect();
    files.sort_by_key(|(_, head)| head.is_test);
    let mut lines = 0;
    let affordable = files.iter().take_while(|(file, _)| {
        lines += file.hunks.iter().map(|hunk| hunk.new.len()).sum::<usize>();
        lines <= MOST_LINES
    });
    let (read, left) = files.split_at(affordable.count());
    if !left.is_empty() {
        let left = counted(left.len(), "file");
        context.leave_unverified(format!(
            "The change is too large to check the names, calls and parameters in {left}."
        ));
    }
    // Neighbours share a resolver, as they tend to use the same names.
    let share = read.len().div_ceil(rayon::current_num_threads()).clamp(1, 64);
    let in_share = |files: &[(&FileChange, &Arc<Document>)]| {
        let revisions = Revisions::new(context);
        Vec::from_iter(files.iter().flat_map(|(file, head)| detect(&revisions, file, head)))
    };
    read.par_chunks(share).flat_map_iter(in_share).collect()
}
