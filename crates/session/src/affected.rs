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
        let reaching = self.impact(&self.change, work).tests.into_iter();
        let reaching: Vec<TestCase> = reaching
            .map(|test| TestCase { file: test.file, name: Some(test.name), group: None })
            .collect();
        let mut written = Vec::new();
        let changed = self.change.files.iter().filter_map(|file| file.path.as_ref());
        for document in changed.filter_map(|path| work.cache.document(head, path).ok()) {
            let cases = document.facts.definitions.iter().filter(|definition| definition.is_test);
            let names = cases.map(|case| Some(document.slice(case.name).to_owned()));
            // Where tests are calls and not definitions, the file stands for them.
            let whole = is_suite(&document.path).then_some(None);
            written.extend(names.chain(whole).map(|name| TestCase {
                file: document.path.clone(),
                name,
                group: None,
            }));
        }
        let known: BTreeSet<&str> = written.iter().chain(&reaching).map(|it| &*it.file).collect();
        let has_inline_tests = |path: &str| {
            let has_mark = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains("test]");
            path.ends_with(".rs") && head.read(path).is_ok_and(has_mark)
        };
        let paths = head.entries().map(|(path, _)| path);
        let all =
            paths.filter(|path| known.contains(path) || is_suite(path) || has_inline_tests(path));
        Affected { all_files: all.map(str::to_owned).collect(), written, reaching }
    }
}

/// Whether a runner would take the file for one of tests, and not of their fixtures.
fn is_suite(path: &str) -> bool {
    let name = paths::file_name(path);
    !paths::is_sample(path)
        && name != "conftest.py"
        && Language::of_path(path).is_some_and(|language| language.dialect.test_files.has(name))
}
