//! Cases that are gone from the table of a test that remains.

use afterpass_protocol::Severity;
use afterpass_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scar;
use super::subjects::{Departures, Fate};
use crate::context::Context;
use crate::novelty::take;
use crate::phrases::{counted, excerpt};
use crate::problem::Problem;
use crate::rules::test_integrity::TestChanges;
use crate::rules::test_integrity::pairing::vocabulary;
use crate::rules::test_integrity::reading::{Suite, Table, Words, tables};

pub struct LostCases<'a> {
    file: usize,
    base: &'a Suite,
    head: &'a Suite,
    owner: String,
    rows: Vec<Words>,
    /// Rows that the same test gained, which may be these, edited.
    replacements: usize,
}

pub fn lost<'a>(context: &Context<'_>, changes: &'a TestChanges) -> Vec<LostCases<'a>> {
    let mut all = Vec::new();
    for (file, suites) in changes.suites.iter().enumerate() {
        let [Some(base), Some(head)] = suites else { continue };
        let hunks = &context.files[file].hunks;
        let is_cut = |words: Words| {
            let lines = base.code.document.lines_of(base.code.span(words));
            hunks.iter().any(|it| {
                !it.old.is_empty() && it.old.start < lines.end && lines.start < it.old.end
            })
        };
        let old = by_owner(tables(base, is_cut));
        if old.is_empty() {
            continue;
        }
        let (before, after) = (by_owner(tables(base, |_| true)), by_owner(tables(head, |_| true)));
        for Table { owner, .. } in old {
            let rows_of = |tables: &'_ [Table]| {
                tables.iter().find(|it| it.owner == owner).map(|it| it.rows.clone())
            };
            let (Some(mut rows), Some(new_rows)) = (rows_of(&before), rows_of(&after)) else {
                continue;
            };
            let mut kept: FxHashMap<String, usize> = FxHashMap::default();
            new_rows
                .into_iter()
                .for_each(|row| *kept.entry(head.code.joined(row)).or_default() += 1);
            let present: FxHashSet<String> = kept.keys().cloned().collect();
            rows.retain(|row| {
                let text = base.code.joined(row.clone());
                !take(&mut kept, &text) && !present.contains(&text) && is_cut(row.clone())
            });
            let replacements = kept.values().sum();
            if rows.len() > replacements {
                all.push(LostCases { file, base, head, owner, rows, replacements });
            }
        }
    }
    all
}

fn by_owner(mut tables: Vec<Table>) -> Vec<Table> {
    tables.sort_by(|a, b| a.owner.cmp(&b.owner));
    tables.dedup_by(|later, first| {
        let is_same = later.owner == first.owner;
        if is_same {
            first.rows.append(&mut later.rows);
        }
        is_same
    });
    tables
}

impl LostCases<'_> {
    pub fn judge(
        mut self,
        context: &Context<'_>,
        departures: &Departures<'_>,
        added: &FxHashSet<&str>,
    ) -> Option<Problem> {
        let (code, head) = (&self.base.code, &self.head.code.document);
        // On one line, the rows that stay count as added too.
        let is_inline = |row: &Words| code.line(row.start - 1) == code.line(row.end);
        let has_moved = |row: &Words| {
            let text = code.source(row.clone());
            let is_literal = row.len() == 1 && is_inline(row);
            !is_literal
                && (head.text.as_str().contains(text) && !is_commented(head, text)
                    || !is_inline(row)
                        && vocabulary(code, row.clone()).all(|it| added.contains(it)))
        };
        self.rows.retain(|row| departures.fate(code, row.clone()) != Fate::Gone && !has_moved(row));
        let count = self.rows.len().checked_sub(self.replacements).filter(|&count| count > 0)?;
        let (file, first) = (&context.files[self.file], self.rows[0].clone());
        let span = scar(file, head, code.line(first.start), Span::new(0, head.text.as_str().len()));
        let owner = if self.owner.is_empty() {
            "A table of tests".to_owned()
        } else {
            excerpt(&self.owner)
        };
        let problem = Problem::at(head, span).identified_by(code.joined(first.clone())).says(
            format!("{owner} has lost {}.", counted(count, "case")),
            format!(
                "{} is no longer run, and nothing that it names was removed.",
                excerpt(code.source(first))
            ),
            "Restore it, and mend the code if it fails.",
        );
        let is_doubtful = departures.drops_behaviour
            || self.replacements > 0 && departures.removes_code
            || self.rows.iter().all(|row| departures.fate(code, row.clone()) == Fate::Changed);
        Some(if is_doubtful { problem.rated(Severity::Low) } else { problem })
    }
}

fn is_commented(head: &afterpass_index::Document, text: &str) -> bool {
    head.facts.comments.iter().any(|it| head.slice(it.span).contains(text))
}
