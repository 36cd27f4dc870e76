//! Which files a reviewer gets, and in which order the budget reaches them.

use afterpass_agent::Veil;
use afterpass_agent::review::FileDiff;
use afterpass_index::paths;
use afterpass_protocol::{LeftOut, Result};
use afterpass_syntax::Language;
use afterpass_workspace::{Change, ChangedFile, Config};

/// Longer lines are minified code or data.
const LONGEST_LINE: usize = 2000;

/// Of the files that are text.
pub fn diffs(change: &Change, mask: &dyn Fn(&str) -> String) -> Result<Vec<FileDiff>> {
    let diff = |file| Ok(change.texts(file)?.map(|texts| FileDiff::new(file, &texts, mask)));
    change.files.iter().filter_map(|file| diff(file).transpose()).collect()
}

pub(super) fn for_review(
    change: &Change,
    config: &Config,
    veil: &Veil,
) -> Result<(Vec<FileDiff>, Vec<LeftOut>)> {
    let marked =
        change.marked_generated(&Vec::from_iter(change.files.iter().map(ChangedFile::name)))?;
    let (mut files, mut left_out) = (Vec::new(), Vec::new());
    for file in &change.files {
        let path = file.name();
        let diff = if veil.hides(path) {
            Err("hidden from models")
        } else if config.policy.excludes(path) {
            Err("excluded by afterpass.toml")
        } else if marked.contains(path) || paths::is_generated(path) || paths::is_vendored(path) {
            Err("generated or vendored")
        } else {
            let texts = change.texts(file)?.ok_or("not text, or too large");
            texts.map(|texts| FileDiff::new(file, &texts, &|text| veil.mask(text)))
        };
        match diff {
            Ok(diff) if diff.hunks.iter().flatten().all(|it| it.text.len() <= LONGEST_LINE) => {
                files.push(diff)
            }
            other => {
                let reason = other.err().unwrap_or("a very long line").to_owned();
                left_out.push(LeftOut { file: path.to_owned(), reason });
            }
        }
    }
    files.sort_by_key(|file| {
        let path = file.path();
        let is_sample = paths::is_prose(path) || paths::is_sample(path);
        (is_sample, paths::is_test(path), Language::of_path(path).is_none())
    });
    Ok((files, left_out))
}
