//! What the team wants a reviewer to look for.

use std::collections::BTreeMap;

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_workspace::{Snapshot, decode_loosely};

use crate::text::tokens_at_most;

const FOLDER: &str = ".afterpass/checklists/";
const MOST_TOKENS: u64 = 12_000;
const USUAL: [(&str, &str); 3] = [
    ("contracts", include_str!("checklists/contracts.md")),
    ("defects", include_str!("checklists/defects.md")),
    ("tests", include_str!("checklists/tests.md")),
];

/// Their texts, by name.
pub struct Checklists(pub(super) BTreeMap<String, String>);

impl Checklists {
    /// The team's take the place of the usual ones of the same name.
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut all = BTreeMap::from(USUAL.map(|(name, text)| (name.to_owned(), tidy(text))));
        for (path, entry) in snapshot.entries() {
            let Some(file) = path.strip_prefix(FOLDER).map(str::to_lowercase) else { continue };
            let Some(name) = file.strip_suffix(".md") else { continue };
            if !entry.kind.is_file() {
                return Err(wrong(format!("{path} is a link"), "Replace it with the file itself."));
            }
            let bytes = snapshot.read(path)?;
            let text = decode_loosely(&bytes);
            let text =
                text.ok_or_else(|| wrong(format!("{path} is not text"), "Save it as UTF-8."))?;
            all.insert(name.to_owned(), tidy(&text));
        }
        all.retain(|_, text| !text.is_empty());
        match all.values().map(|text| tokens_at_most(text)).sum::<u64>() {
            tokens if tokens > MOST_TOKENS => Err(wrong(
                format!("the checklists in {FOLDER} take {tokens} tokens of each request"),
                &format!("Shorten them to {MOST_TOKENS}, which is about 5,000 words."),
            )),
            _ => Ok(Self(all)),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }
}

/// So that saving a file on another system voids no calibration.
fn tidy(text: &str) -> String {
    let lines = text.split(['\n', '\r']).map(str::trim_end).filter(|line| !line.is_empty());
    Vec::from_iter(lines).join("\n")
}

fn wrong(cause: String, remedy: &str) -> Error {
    Error::new(ErrorKind::Configuration, cause, remedy)
}
