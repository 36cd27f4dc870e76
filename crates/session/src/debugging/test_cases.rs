//! Finds the one test to run.

use afterpass_index::{Document, paths};
use afterpass_protocol::{Result, TestFailure};
use afterpass_syntax::{Family, Language};
use afterpass_verify::TestCase;

use super::{Finder, usage};

const FORMS: &str = "Give it as NAME, FILE or FILE:NAME.";

impl Finder<'_> {
    pub(super) fn test(&self, typed: &str) -> Result<TestCase> {
        if let Some(file) = self.file(typed) {
            return Ok(TestCase { file, name: None, group: None });
        }
        let in_file = typed.split_once(':').and_then(|(file, name)| Some((self.file(file)?, name)));
        let (only, name) = in_file
            .map_or((None, typed), |(file, name)| (Some(file), name.trim_start_matches(':')));
        // A title may hold anything. Of `Class.name` and the like, the runners take the last part.
        let own = name.rsplit(['.', ':', '#']).next().unwrap_or(name);
        let documents =
            self.mentioning(own).filter(|it| only.as_ref().is_none_or(|file| *file == it.path));
        let mut found = Vec::from_iter(documents.filter_map(|document| {
            let is_defined = names(&document).any(|it| it == own);
            let name =
                if is_defined { own } else { Some(name).filter(|it| has_title(&document, it))? };
            Some(TestCase { file: document.path.clone(), name: Some(name.to_owned()), group: None })
        }));
        if let [one, other, ..] = &found[..] {
            let cause = format!(
                "{} files have a test `{name}`, such as {} and {}",
                found.len(),
                one.file,
                other.file
            );
            return Err(usage(cause, "Give it as FILE:NAME."));
        }
        found.pop().ok_or_else(|| usage(format!("there is no test `{typed}`"), FORMS))
    }

    /// Each runner spells a test's name in its own way, and each way holds the name in the source.
    pub(super) fn failed_test(&self, failure: &TestFailure) -> Option<TestCase> {
        let file = failure.file.clone()?;
        let document = self.work.cache.document(self.files, &file).ok()?;
        let mut words = failure.name.split(|it: char| !it.is_alphanumeric() && it != '_').rev();
        let defined = words.find(|word| names(&document).any(|it| it == *word));
        let mut endings = failure.name.char_indices().map(|(at, _)| &failure.name[at..]);
        let name = defined.or_else(|| endings.find(|it| has_title(&document, it)));
        Some(TestCase { name: name.map(str::to_owned), file, group: None })
    }
}

fn names(document: &Document) -> impl Iterator<Item = &str> {
    document.facts.definitions.iter().filter(|it| it.is_test).map(|it| document.slice(it.name))
}

/// Where tests are calls and not definitions.
fn has_title(document: &Document, title: &str) -> bool {
    let is_script =
        Language::of_path(&document.path).is_some_and(|it| it.family == Family::JavaScript);
    let is_quoted = |quote| document.text.as_str().contains(&format!("{quote}{title}{quote}"));
    is_script && paths::is_test(&document.path) && ['"', '\'', '`'].into_iter().any(is_quoted)
}
