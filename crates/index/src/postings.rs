//! Many summaries turned inside out, so that a look-up need not ask each file.
//!
//! The table is never updated. An index scans the few files that it lacks, and builds a new one
//! when they are many.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::summary::Summary;
use crate::{IndexedFile, Mention};

const ABSENT: u32 = u32::MAX;
const DEFINES: u32 = 1 << 31;

#[derive(Default)]
pub struct Postings {
    /// Keeps the addresses in `slots` from being used again.
    summaries: Vec<Arc<Summary>>,
    slots: FxHashMap<usize, u32>,
    /// Name and slot, sorted. A slot has [`DEFINES`] added if its file defines the name.
    mentions: Vec<(u32, u32)>,
    /// Shape, slot and token, sorted.
    fingerprints: Vec<(u32, u32, u32)>,
}

/// A table as it applies to the files of one index.
pub struct Coverage {
    pub postings: Arc<Postings>,
    file_of_slot: Vec<u32>,
    /// The numbers of the files that the table does not speak for.
    pub uncovered: Vec<u32>,
    /// Those among them that a new table would.
    pub unknown: usize,
}

impl Postings {
    pub fn of(files: &[IndexedFile<'_>]) -> Self {
        let mut postings = Self::default();
        postings.mentions.reserve_exact(files.iter().map(|it| it.summary.mentions.len()).sum());
        postings
            .fingerprints
            .reserve_exact(files.iter().map(|it| it.summary.fingerprints.len()).sum());
        for summary in files.iter().map(|file| &file.summary) {
            let slot = postings.summaries.len() as u32;
            if *postings.slots.entry(Arc::as_ptr(summary).addr()).or_insert(slot) == slot {
                let marked = |how: Mention| {
                    if how.contains(Mention::DEFINED) { slot | DEFINES } else { slot }
                };
                postings
                    .mentions
                    .extend(summary.mentions.iter().map(|&(name, how)| (name, marked(how))));
                postings
                    .fingerprints
                    .extend(summary.fingerprints.iter().map(|it| (it.hash, slot, it.token)));
                postings.summaries.push(summary.clone());
            }
        }
        // Not on the pool, whose threads may be waiting for this table.
        std::thread::scope(|scope| {
            scope.spawn(|| postings.mentions.sort_unstable());
            postings.fingerprints.sort_unstable();
        });
        postings
    }
}

impl Coverage {
    pub fn new(postings: Arc<Postings>, files: &[IndexedFile<'_>]) -> Self {
        let mut file_of_slot = vec![ABSENT; postings.summaries.len()];
        let (mut uncovered, mut unknown) = (Vec::new(), 0);
        for (file, number) in files.iter().zip(0..) {
            match postings.slots.get(&Arc::as_ptr(&file.summary).addr()) {
                Some(&slot) if file_of_slot[slot as usize] == ABSENT => {
                    file_of_slot[slot as usize] = number
                }
                slot => {
                    uncovered.push(number);
                    unknown += usize::from(slot.is_none());
                }
            }
        }
        Self { postings, file_of_slot, uncovered, unknown }
    }

    /// The numbers of the covered files that mention a name.
    pub fn mentioning(&self, name: u32) -> impl Iterator<Item = u32> {
        self.mentions_from(name, 0)
    }

    /// Those of them that define it.
    pub fn defining(&self, name: u32) -> impl Iterator<Item = u32> {
        self.mentions_from(name, DEFINES)
    }

    fn mentions_from(&self, name: u32, slot: u32) -> impl Iterator<Item = u32> {
        let rows = &self.postings.mentions;
        let rows = rows[rows.partition_point(|row| *row < (name, slot))..].iter();
        rows.take_while(move |row| row.0 == name).filter_map(|row| self.file(row.1 & !DEFINES))
    }

    /// The places in covered files that have a shape: file number and token.
    pub fn places(&self, shape: u32) -> impl Iterator<Item = (u32, u32)> {
        let rows = &self.postings.fingerprints;
        let rows = rows[rows.partition_point(|row| row.0 < shape)..].iter();
        rows.take_while(move |row| row.0 == shape)
            .filter_map(|row| Some((self.file(row.1)?, row.2)))
    }

    fn file(&self, slot: u32) -> Option<u32> {
        Some(self.file_of_slot[slot as usize]).filter(|&number| number != ABSENT)
    }
}
