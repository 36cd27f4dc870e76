//! The edit scope: how it is changed, and which lines of which files it permits.

use std::ops::RangeInclusive;

use afterpass_index::paths;
use afterpass_protocol::{EditScope, Error, ErrorKind, Result};
use afterpass_syntax::Language;
use afterpass_workspace::{Scope, ScopeRefusal, Snapshot};

use crate::project::Subject;

type Lines = RangeInclusive<u32>;
type Selection = (String, Lines);

/// Without entries, the files of the change.
pub fn of(entries: &[String]) -> EditScope {
    EditScope { changed_files: entries.is_empty(), entries: entries.to_vec(), excluded: Vec::new() }
}

/// Adding what was excluded, or removing what was added, only takes that step back.
pub fn edited(scope: &EditScope, add: &[String], remove: &[String]) -> Result<EditScope> {
    Scope::validate(&split(&[add, remove].concat())?.0)?;
    let mut scope = scope.clone();
    for entry in add {
        let was_excluded = take(&mut scope.excluded, entry);
        if !was_excluded && !scope.entries.contains(entry) {
            scope.entries.push(entry.clone());
        }
    }
    for entry in remove {
        if !take(&mut scope.entries, entry) && !scope.excluded.contains(entry) {
            scope.excluded.push(entry.clone());
        }
    }
    Ok(scope)
}

fn take(entries: &mut Vec<String>, entry: &str) -> bool {
    entries.extract_if(.., |it| it == entry).count() > 0
}

/// A scope, held against one change.
pub struct Permits {
    head: Snapshot,
    changed: Scope,
    has_changed_files: bool,
    included: Entries,
    excluded: Entries,
}

struct Entries {
    globs: Option<Scope>,
    selections: Vec<Selection>,
}

impl Permits {
    pub fn new(scope: &EditScope, subject: &Subject) -> Result<Self> {
        let compile = |globs: &[String]| Scope::new(globs, &subject.change, &subject.config);
        let entries = |entries| -> Result<Entries> {
            let (globs, selections) = split(entries)?;
            let globs = (!globs.is_empty()).then(|| compile(&globs)).transpose()?;
            Ok(Entries { globs, selections })
        };
        Ok(Self {
            head: subject.change.head.clone(),
            changed: compile(&[])?,
            has_changed_files: scope.changed_files,
            included: entries(&scope.entries)?,
            excluded: entries(&scope.excluded)?,
        })
    }

    /// `lines` are those of head.
    pub fn permits(&self, file: &str, mut lines: Lines) -> Result<(), ScopeRefusal> {
        let as_changed = self.changed.permits(file);
        if as_changed == Err(ScopeRefusal::ReadOnly) {
            return as_changed;
        }
        let is_whole = self.has_changed_files && (as_changed.is_ok() || self.is_new_test(file));
        let is_inside = lines.all(|line| {
            (is_whole || self.included.cover(file, line)) && !self.excluded.cover(file, line)
        });
        if is_inside { Ok(()) } else { Err(ScopeRefusal::Outside) }
    }

    /// For creating or deleting it.
    pub fn permits_whole(&self, file: &str) -> Result<(), ScopeRefusal> {
        // No selection holds a line 0.
        self.permits(file, 0..=0)?;
        let is_partly_excluded = self.excluded.selections.iter().any(|(path, _)| path == file);
        if is_partly_excluded { Err(ScopeRefusal::Outside) } else { Ok(()) }
    }

    /// A file of the change is one under any name, unless that is excluded or read-only.
    pub fn permits_move(&self, from: &str, to: &str) -> Result<(), ScopeRefusal> {
        self.permits_whole(from)?;
        let is_changed = self.has_changed_files && self.changed.permits(from).is_ok();
        match self.permits_whole(to) {
            Err(ScopeRefusal::Outside) if is_changed && !self.excluded.cover(to, 0) => Ok(()),
            answer => answer,
        }
    }

    /// Whether any line of it may be permitted.
    pub fn permits_some(&self, file: &str) -> Result<(), ScopeRefusal> {
        let is_selected = self.included.selections.iter().any(|(path, _)| path == file);
        match self.permits(file, 0..=0) {
            Err(ScopeRefusal::Outside) if is_selected && !self.excluded.cover(file, 0) => Ok(()),
            answer => answer,
        }
    }

    /// A file that sets other tests up could switch them off.
    fn is_new_test(&self, file: &str) -> bool {
        self.head.get(file).is_none()
            && paths::is_test(file)
            && Language::of_path(file).is_some()
            && !matches!(paths::file_name(file), "conftest.py" | "sitecustomize.py")
    }
}

impl Entries {
    fn cover(&self, file: &str, line: u32) -> bool {
        self.globs.as_ref().is_some_and(|globs| globs.permits(file).is_ok())
            || self.selections.iter().any(|(path, lines)| path == file && lines.contains(&line))
    }
}

/// The globs and the selections.
fn split(entries: &[String]) -> Result<(Vec<String>, Vec<Selection>)> {
    let (mut globs, mut selections) = (Vec::new(), Vec::new());
    for entry in entries {
        match selection(entry)? {
            Some(selection) => selections.push(selection),
            None => globs.push(entry.clone()),
        }
    }
    Ok((globs, selections))
}

fn selection(entry: &str) -> Result<Option<Selection>> {
    let is_range = |text: &str| {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
    };
    let Some((path, range)) = entry.rsplit_once(':').filter(|(_, range)| is_range(range)) else {
        return Ok(None);
    };
    let path = path.trim_start_matches("./");
    let is_inside = path.split('/').all(|part| !matches!(part, "" | "." | ".."));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if is_inside && (1..=last).contains(&first) => {
            Ok(Some((path.to_owned(), first..=last)))
        }
        _ => Err(Error::new(
            ErrorKind::Usage,
            format!("`{entry}` is not a selection of lines"),
            "Write a path from the repository's root and lines from 1, like `src/app.py:10-20`.",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selections_are_told_from_globs_and_from_mistakes() {
        assert_eq!(selection("./a:b.py:3-7").unwrap(), Some(("a:b.py".into(), 3..=7)));
        assert_eq!(selection("a.py:3").unwrap(), Some(("a.py".into(), 3..=3)));
        assert_eq!(selection("a:b/*.py").unwrap(), None);
        for wrong in ["a:0-2", "a:7-3", "a:3-", ":1-2", "../a:1-2", "/a:1-2", "a:1-99999999999"] {
            assert!(selection(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn adding_and_removing_take_each_other_back() {
        let (start, entry) = (of(&[]), ["src/".to_owned()]);
        let (wider, narrower) =
            (edited(&start, &entry, &[]).unwrap(), edited(&start, &[], &entry).unwrap());
        assert_eq!([&wider.entries, &narrower.excluded], [&entry; 2]);
        assert_eq!(edited(&wider, &[], &entry).unwrap(), start);
        assert_eq!(edited(&narrower, &entry, &[]).unwrap(), start);
    }
}
