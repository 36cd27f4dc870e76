//! Keeps the secrets that a change itself holds out of what is shown of it.

use std::collections::{BTreeSet, HashMap};

use afterpass_formats::secrets::{MASK, credentials, mask_variables};
use afterpass_protocol::Result;
use afterpass_verify::Secrets;
use afterpass_workspace::Change;

/// A key is known only by its first line, and a value only beside its name, so files are read whole.
pub struct Masking<'a> {
    secrets: &'a Secrets,
    values: BTreeSet<String>,
    /// Each line that has to be masked, and what it becomes.
    lines: HashMap<String, String>,
}

impl<'a> Masking<'a> {
    pub fn of(change: &Change, secrets: &'a Secrets) -> Result<Self> {
        let (mut values, mut lines) = (BTreeSet::new(), HashMap::new());
        for file in &change.files {
            for text in
                change.texts(file)?.iter().flat_map(|(old, new)| [old.as_str(), new.as_str()])
            {
                let found = credentials(file.name(), text).into_iter();
                values.extend(found.map(|it| text[it.place].to_owned()));
                let masked = secrets.mask(&mask_variables(file.name(), text)).into_owned();
                let pairs = text.lines().zip(masked.lines()).filter(|(line, shown)| line != shown);
                lines.extend(pairs.map(|(line, shown)| (line.to_owned(), shown.to_owned())));
            }
        }
        Ok(Self { secrets, values, lines })
    }

    /// No line is added or removed.
    pub fn text(&self, text: &str) -> String {
        self.after_signs(text, 0)
    }

    pub fn diff(&self, diff: &str) -> String {
        self.after_signs(diff, 1)
    }

    fn after_signs(&self, text: &str, signs: usize) -> String {
        let shown = |line: &str| {
            let bare = line.get(signs..).unwrap_or_default().trim_end_matches(['\r', '\n']);
            self.lines.get(bare).map_or(line.to_owned(), |shown| line.replacen(bare, shown, 1))
        };
        let text = self
            .secrets
            .mask(&String::from_iter(text.split_inclusive('\n').map(shown)))
            .into_owned();
        self.values.iter().rev().fold(text, |text, value| text.replace(value, MASK))
    }
}
