//! The tests that a change wrote, and those that reach what it changed.

use std::collections::BTreeSet;

use afterpass_index::paths;
use afterpass_syntax::Language;
use afterpass_verify::{Affected, TestCase};

use crate::Work;
use crate::project::Subject;

impl Subject {
    pub fn affected(&self, work: Work) -> Affected {
        let head = &self.change.head;
        let reaching = self.impact(work).tests.into_iter();
        let mut tests: Vec<TestCase> =
            reaching.map(|test| TestCase { file: test.file, name: Some(test.name) }).collect();
        let changed = self.change.files.iter().filter_map(|file| file.path.as_ref());
        for document in changed.filter_map(|path| work.cache.document(head, path).ok()) {
            let cases = document.facts.definitions.iter().filter(|definition| definition.is_test);
            let names = cases.map(|case| Some(document.slice(case.name).to_owned()));
            // Where tests are calls and not definitions, the file stands for them.
            let whole = is_suite(&document.path).then_some(None);
            tests.extend(
                names.chain(whole).map(|name| TestCase { file: document.path.clone(), name }),
            );
        }
        let chosen: BTreeSet<&str> = tests.iter().map(|test| &*test.file).collect();
        let others = head.entries().map(|(path, _)| path).filter(|path| !chosen.contains(path));
        let has_inline_tests = |path: &&str| {
            path.ends_with(".rs")
                && head.read(path).is_ok_and(|it| String::from_utf8_lossy(&it).contains("test]"))
        };
        let other_files = others.filter(|path| is_suite(path) || has_inline_tests(path));
        Affected { other_files: other_files.map(str::to_owned).collect(), tests }
    }
}

/// Whether a runner would take the file for one of tests, and not of their fixtures.
fn is_suite(path: &str) -> bool {
    let name = paths::file_name(path);
    !paths::is_sample(path)
        && name != "conftest.py"
        && Language::of_path(path).is_some_and(|language| language.dialect.test_files.has(name))
}
