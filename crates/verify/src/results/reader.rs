//! Hands each line of a run's output to the dialects that may know it.

use std::collections::{BTreeMap, VecDeque};

use super::failure::Owner;
use super::{LONGEST_NAME, Results, plain};
use super::{cargo, go, gradle, jest, maven, mocha, node, pytest, unittest, vitest};
use crate::plan::Runner;

const LAST_LINES: usize = 40;
/// How many packages' output is told apart while they print side by side.
const MOST_PACKAGES: usize = 200;

/// Knows one runner's output, and ignores any other line.
pub(super) trait Dialect {
    fn line(&mut self, line: &str);
    fn finish(self: Box<Self>) -> Results;
}

pub(crate) struct Reader {
    runner: Runner,
    /// Apart from the others because it also turns `go test -json` into text.
    go: Option<go::Go>,
    /// By the package that stands before each line, if one does.
    dialects: BTreeMap<Option<Owner>, Vec<Box<dyn Dialect>>>,
    /// The package whose script npm announced last.
    announced: Option<Owner>,
    results: Results,
    last_lines: VecDeque<String>,
}

fn is_script(runner: Runner) -> bool {
    matches!(runner, Runner::Script | Runner::Configured)
}

/// A runner that we started ourselves has only its own dialect, so that what its tests print
/// cannot pass for another runner's results.
fn dialects(runner: Runner) -> Vec<Box<dyn Dialect>> {
    fn dialect<D: Dialect + Default + 'static>() -> Box<dyn Dialect> {
        Box::<D>::default()
    }
    match runner {
        Runner::Cargo => vec![dialect::<cargo::Cargo>()],
        Runner::Pytest => vec![dialect::<pytest::Pytest>()],
        Runner::Unittest => vec![dialect::<unittest::Unittest>()],
        Runner::Maven => vec![dialect::<maven::Maven>()],
        Runner::Gradle => vec![dialect::<gradle::Gradle>()],
        Runner::Go => Vec::new(),
        Runner::Script | Runner::Configured => vec![
            dialect::<cargo::Cargo>(),
            dialect::<pytest::Pytest>(),
            dialect::<unittest::Unittest>(),
            dialect::<maven::Maven>(),
            dialect::<gradle::Gradle>(),
            dialect::<jest::Jest>(),
            dialect::<vitest::Vitest>(),
            dialect::<node::Node>(),
            dialect::<mocha::Mocha>(),
        ],
    }
}

impl Reader {
    pub fn new(runner: Runner) -> Self {
        let go = (is_script(runner) || runner == Runner::Go).then(go::Go::default);
        let (dialects, announced, results, last_lines) = Default::default();
        Self { runner, go, dialects, announced, results, last_lines }
    }

    /// Gives the line to `log` as a person would want to read it.
    pub fn line(&mut self, line: &str, log: &mut dyn FnMut(&str)) {
        let mut line = plain(line);
        if let Some(go) = &mut self.go {
            match go.event(&line) {
                Some(output) if output.is_empty() => return,
                Some(output) => line = plain(&output).into_owned().into(),
                None => go.line(&line),
            }
        }
        log(&line);
        let (package, own) =
            if is_script(self.runner) { self.attribute(&line) } else { (None, line.as_ref()) };
        for dialect in self.dialects.entry(package).or_insert_with(|| dialects(self.runner)) {
            dialect.line(own);
        }
        if !own.trim_start().is_empty() {
            if self.last_lines.len() == LAST_LINES {
                self.last_lines.pop_front();
            }
            self.last_lines.push_back(own[..own.floor_char_boundary(LONGEST_NAME)].to_owned());
        }
    }

    /// Tools that run a script in many packages name each before its output, or before each line.
    fn attribute<'a>(&mut self, line: &'a str) -> (Option<Owner>, &'a str) {
        if line.starts_with("> ")
            && let Some(found) = pattern!(r"^> (@?[\w./-]{1,200})@\d\S* \S+").captures(line)
        {
            self.conclude(None);
            self.announced = Some(Owner::Named(found[1].to_owned()));
        }
        let prefix = pattern!(r"^([\w@./-]{1,200})([ :])test(?::[\w-]+)?:(?: |$)");
        let Some(found) = prefix.captures(line) else { return (None, line) };
        let owner = if &found[2] == " " { Owner::Folder } else { Owner::Named };
        let package = Some(owner(found[1].to_owned()));
        let has_room = self.dialects.len() < MOST_PACKAGES || self.dialects.contains_key(&package);
        (package.filter(|_| has_room), &line[found[0].len()..])
    }

    fn conclude(&mut self, package: Option<Owner>) {
        for dialect in self.dialects.remove(&package).unwrap_or_default() {
            let mut results = dialect.finish();
            for clues in results.failures.iter_mut().map(|failure| &mut failure.clues) {
                clues.owner = clues.owner.take().or(package.clone()).or(self.announced.clone());
            }
            self.results.absorb(results);
        }
    }

    /// The results, and the last lines of output.
    pub fn finish(mut self) -> (Results, Vec<String>) {
        for package in Vec::from_iter(self.dialects.keys().cloned()) {
            self.conclude(package);
        }
        let mut results = self.go.map(go::Go::finish).unwrap_or_default();
        results.absorb(self.results);
        (results, self.last_lines.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_output_is_read_within_bounds() {
        let recorded =
            std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runners/recorded");
        let samples =
            [afterpass_fuzzing::samples("output", &[]), afterpass_fuzzing::samples_in(&recorded)];
        afterpass_fuzzing::fuzz(&samples.concat(), 150, |_, text| {
            let mut reader = Reader::new(Runner::Configured);
            for line in text.lines() {
                reader.line(line, &mut |logged| assert!(!logged.contains('\u{1b}'), "{logged:?}"));
            }
            let (results, last_lines) = reader.finish();
            assert!(
                last_lines.len() <= LAST_LINES
                    && results.failures.len() <= text.lines().count() * 2
            );
        });
    }
}
