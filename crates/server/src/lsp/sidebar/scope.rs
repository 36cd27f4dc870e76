//! What the running session, or else the next, may edit.

use afterpass_protocol::{Icon, Item};
use afterpass_wording::count;

use super::item::{Row, items};
use super::{Sight, Step};

/// The entry that covers this path and no namesake in another folder.
pub(super) fn entry_for(path: &str) -> String {
    let anchor = if path.contains('/') { "" } else { "/" };
    format!("{anchor}{}", globset::escape(path))
}

impl Sight<'_> {
    pub(super) fn scope(&self) -> Vec<Item> {
        let Some(scope) = &self.known.scope else { return items([Row::new("Unknown")]) };
        let remove = |entry: String| [self.action(Step::Remove(entry))];
        let kept = Vec::from_iter(
            self.changed_files().filter(|it| !scope.excluded.contains(&entry_for(it))),
        );
        let files = kept.iter().map(|&file| {
            Row::new(file)
                .icon(Icon::File)
                .place(self.view.uri(file), 1)
                .actions(remove(entry_for(file)))
        });
        let changed = Row::new("The files of the change")
            .description(count(kept.len(), "file"))
            .icon(Icon::Folder);
        let changed = changed.tooltip("New test files are in the scope too.").children(files);
        let entries =
            scope.entries.iter().map(|entry| self.entry(entry).actions(remove(entry.clone())));
        let excluded = scope.excluded.iter().map(|entry| {
            let row = self.entry(entry).description("excluded").icon(Icon::Excluded);
            row.actions([self.action(Step::Include(entry.clone()))])
        });
        // First, so that it is the one of its kind in a command palette.
        let add = Row::button(self.action(Step::AddPaths));
        items(
            [add]
                .into_iter()
                .chain(scope.changed_files.then_some(changed))
                .chain(entries)
                .chain(excluded),
        )
    }

    fn entry(&self, entry: &str) -> Row {
        let name = Some(entry.trim_start_matches('/'))
            .filter(|it| !it.is_empty())
            .unwrap_or("The whole repository");
        let lines = entry
            .rsplit_once(':')
            .and_then(|(file, lines)| Some((file, lines.split('-').next()?.parse().ok()?)));
        match lines {
            Some((file, line)) => {
                Row::new(name).icon(Icon::Selection).place(self.view.uri(file), line)
            }
            None => Row::new(name).icon(if self.root.join(name).is_file() {
                Icon::File
            } else {
                Icon::Folder
            }),
        }
    }
}
