//! Tests that check less than they did.

mod cases;
pub mod deleted_test;
mod excuses;
mod loosening;
pub mod skipped_test;
mod subjects;
pub mod weakened_assertion;

use rustc_hash::FxHashSet;

use super::TestChanges;
use super::pairing::vocabulary;
use super::place::scar;
use crate::context::Context;

/// The names and literals on the lines that the change added to test code.
fn added_vocabulary<'a>(context: &Context<'_>, changes: &'a TestChanges) -> FxHashSet<&'a str> {
    let mut words = FxHashSet::default();
    for (file, [_, head]) in context.files.iter().zip(&changes.suites) {
        let Some(code) = head.as_ref().map(|suite| &suite.code) else { continue };
        for span in file.hunks.iter().map(|hunk| code.document.span_of_lines(hunk.new.clone())) {
            let added = code.words_in(span);
            if code.document.is_test_code(code.span(added.end.saturating_sub(1)..added.end)) {
                words.extend(vocabulary(code, added));
            }
        }
    }
    words
}
