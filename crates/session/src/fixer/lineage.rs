//! Which line and finding of head each line and finding of a candidate comes from.
//!
//! It follows the edits themselves, since a diff cannot tell which of two equal lines went.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use afterpass_protocol::{Finding, TextEdit};

#[derive(Clone, Default)]
pub struct Lineage {
    /// For each edited file, the line in head of each present line, and of the end after them.
    files: HashMap<String, Vec<u32>>,
    /// Each moved file's path in head, by its present one.
    moved: HashMap<String, String>,
}

impl Lineage {
    /// `edits` do not overlap, and were made together on a text of `line_count` lines.
    pub fn follow(&mut self, file: &str, line_count: u32, edits: &[&TextEdit]) {
        let unedited = || (1..=line_count + 1).collect();
        let lines = self.files.entry(file.to_owned()).or_insert_with(unedited);
        let mut edits = edits.to_vec();
        edits.sort_by_key(|edit| (edit.line, edit.column));
        for edit in edits.into_iter().rev() {
            let last = (edit.end_line as usize).clamp(1, lines.len()) - 1;
            let first = (edit.line as usize).clamp(1, last + 1) - 1;
            let breaks = edit.new_text.matches('\n').count();
            let keeps_its_start = breaks == 0 && (edit.column > 1 || !edit.new_text.is_empty());
            let mut origins: Vec<u32> = (0..breaks).map(|n| lines[last.min(first + n)]).collect();
            origins.push(lines[if keeps_its_start { first } else { last }]);
            lines.splice(first..=last, origins);
        }
    }

    pub fn follow_move(&mut self, from: &str, to: &str) {
        let (origin, lines) = (self.moved.remove(from), self.files.remove(from));
        self.moved.insert(to.to_owned(), origin.unwrap_or(from.to_owned()));
        self.files.extend(lines.map(|lines| (to.to_owned(), lines)));
    }

    pub fn path_in_head<'p>(&'p self, path: &'p str) -> &'p str {
        self.moved.get(path).map_or(path, String::as_str)
    }

    fn line_in_head(&self, file: &str, line: u32) -> u32 {
        let origin =
            self.files.get(file).and_then(|lines| lines.get(line.checked_sub(1)? as usize));
        origin.copied().unwrap_or(line)
    }

    /// The lines of head that `edit` alters. One that ends at a line's start leaves that line be.
    pub fn touched(&self, edit: &TextEdit) -> RangeInclusive<u32> {
        let spares_last = edit.end_column == 1 && edit.end_line > edit.line;
        let last = edit.end_line - u32::from(spares_last);
        self.line_in_head(&edit.file, edit.line)..=self.line_in_head(&edit.file, last)
    }

    /// Without its fix, whose edits fit only the candidate.
    pub fn in_head(&self, finding: &Finding) -> Finding {
        let mut finding = Finding { fix: None, ..finding.clone() };
        finding.line = self.line_in_head(&finding.file, finding.line);
        finding.end_line = self.line_in_head(&finding.file, finding.end_line);
        for related in &mut finding.related {
            related.line = self.line_in_head(&related.file, related.line);
        }
        finding.trace.iter_mut().for_each(|it| it.line = self.line_in_head(&it.file, it.line));
        finding.file = self.path_in_head(&finding.file).to_owned();
        finding
    }

    /// The reverse of `in_head`. A line that is gone becomes the next one.
    pub fn now(&self, finding: &Finding) -> Finding {
        let line_now = |file: &str, line: u32| {
            let place = self.files.get(file).and_then(|all| all.iter().position(|&it| it >= line));
            place.map_or(line, |place| place as u32 + 1)
        };
        let mut finding = Finding { fix: None, ..finding.clone() };
        if let Some((now, _)) = self.moved.iter().find(|it| *it.1 == finding.file) {
            finding.file.clone_from(now);
        }
        finding.line = line_now(&finding.file, finding.line);
        finding.end_line = line_now(&finding.file, finding.end_line);
        finding.related.iter_mut().for_each(|it| it.line = line_now(&it.file, it.line));
        finding.trace.iter_mut().for_each(|it| it.line = line_now(&it.file, it.line));
        finding
    }

    /// For each `current` finding, the one of `head` that it is, or `None` if it is new.
    pub fn origins<'a>(
        &self,
        current: &[Finding],
        head: &'a [Finding],
    ) -> Vec<Option<&'a Finding>> {
        // Surest first. A fix inside a finding's code changes its fingerprint, but not its place.
        let likenesses: [fn(&Finding, &Finding) -> bool; 6] = [
            |a, b| a.fingerprint == b.fingerprint && a.claim == b.claim && a.line == b.line,
            |a, b| a.claim == b.claim && a.line == b.line,
            |a, b| a.claim == b.claim && a.symbol == b.symbol && a.quote == b.quote,
            |a, b| a.fingerprint == b.fingerprint && a.line == b.line,
            |a, b| a.fingerprint == b.fingerprint,
            |a, b| a.line <= b.end_line && b.line <= a.end_line,
        ];
        let mut by_place: HashMap<(&str, &str), Vec<&Finding>> = HashMap::new();
        for finding in head {
            by_place.entry((&finding.file, &finding.rule)).or_default().push(finding);
        }
        let current: Vec<Finding> = current.iter().map(|finding| self.in_head(finding)).collect();
        let mut origins = vec![None; current.len()];
        let mut claimed = BTreeSet::new();
        for is_like in likenesses {
            for (finding, origin) in current.iter().zip(&mut origins).filter(|it| it.1.is_none()) {
                let mut peers =
                    by_place.get(&(&*finding.file, &*finding.rule)).into_iter().flatten();
                *origin =
                    peers.find(|peer| is_like(finding, peer) && claimed.insert(&peer.id)).copied();
            }
        }
        origins
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(from: (u32, u32), to: (u32, u32), new_text: &str) -> TextEdit {
        let ((line, column), (end_line, end_column)) = (from, to);
        TextEdit { file: "a".into(), line, column, end_line, end_column, new_text: new_text.into() }
    }

    #[test]
    fn lines_are_followed_through_rounds_of_edits() {
        let mut lineage = Lineage::default();
        lineage.follow("a", 8, &[&edit((5, 3), (6, 2), ""), &edit((2, 1), (4, 1), "")]);
        assert_eq!(lineage.files["a"], [1, 4, 5, 7, 8, 9]);
        lineage.follow("a", 5, &[&edit((2, 1), (3, 1), "x\n"), &edit((4, 1), (4, 1), "y\n")]);
        assert_eq!(lineage.files["a"], [1, 4, 5, 7, 7, 8, 9]);
        assert_eq!(lineage.line_in_head("other", 3), 3);
    }
}
