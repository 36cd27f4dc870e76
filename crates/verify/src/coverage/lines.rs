//! What reports say about the lines of one file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// No real line has more, and a report must not decide how much memory we take.
const MOST_BRANCHES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Lines(pub BTreeMap<u32, Line>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Line {
    /// `None` if only branches are known, as in the middle of a statement.
    pub ran: Option<bool>,
    /// Whether each was taken. Where a report only counts them, those taken come first, so that
    /// merging never claims more than the better report does.
    pub branches: Vec<bool>,
}

impl Line {
    pub fn counted(ran: bool, taken: usize, branches: usize) -> Self {
        let branches = (0..branches.min(MOST_BRANCHES)).map(|branch| branch < taken).collect();
        Self { ran: Some(ran), branches }
    }

    fn merge(&mut self, other: Self) {
        if self.branches.len() == other.branches.len() {
            self.branches.iter_mut().zip(&other.branches).for_each(|(own, its)| *own |= its);
        } else if other.authority() > self.authority() {
            self.branches = other.branches;
        }
        self.ran = self.ran.max(other.ran);
    }

    /// Of two tools that disagree on a line's branches, the one that saw it run knows more.
    fn authority(&self) -> (Option<bool>, usize) {
        (self.ran, self.branches.len())
    }
}

impl Lines {
    pub fn add(&mut self, number: u32, line: Line) {
        self.0.entry(number).or_default().merge(line);
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(number, line)| self.add(number, line));
    }
}
