//! Rows of the sidebar, whose texts come out plain whatever went in.

use std::collections::HashMap;

use afterpass_protocol::{Action, Error, Icon, Item, Place};
use afterpass_wording::cut;
use afterpass_wording::escape::{plain, plain_lines};
use lsp_types::Url;

const LONGEST_LABEL: usize = 300;
const LONGEST_TOOLTIP: usize = 4000;
/// Of any one list.
const MOST: usize = 200;

pub(super) struct Row(Item);

impl Row {
    /// Its label is its tooltip too, since a sidebar is narrow.
    pub fn new(label: impl AsRef<str>) -> Self {
        let label = label.as_ref();
        let (description, tooltip, icon, place, actions, children) = Default::default();
        let (id, expanded) = (label.to_owned(), false);
        Self(Item {
            id,
            label: line(label),
            description,
            tooltip,
            icon,
            place,
            actions,
            children,
            expanded,
        })
        .tooltip(label)
    }

    pub fn button(action: Action) -> Self {
        Self::new(&action.title).icon(Icon::Button).id(action.kind).actions([action])
    }

    pub fn error(error: &Error) -> Self {
        Self::new(&error.cause).icon(Icon::Error).children([Self::new(&error.remedy)]).expanded()
    }

    /// For a row whose label changes.
    pub fn id(self, id: impl ToString) -> Self {
        Self(Item { id: id.to_string(), ..self.0 })
    }

    pub fn description(self, text: impl AsRef<str>) -> Self {
        Self(Item { description: Some(line(text.as_ref())).filter(|it| !it.is_empty()), ..self.0 })
    }

    pub fn tooltip(self, text: impl AsRef<str>) -> Self {
        Self(Item { tooltip: Some(cut(&plain_lines(text.as_ref()), LONGEST_TOOLTIP)), ..self.0 })
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self(Item { icon: Some(icon), ..self.0 })
    }

    pub fn place(self, uri: Url, line: u32) -> Self {
        Self(Item { place: Some(Place { uri: uri.into(), line: line.max(1) }), ..self.0 })
    }

    pub fn actions(self, actions: impl IntoIterator<Item = Action>) -> Self {
        Self(Item { actions: actions.into_iter().collect(), ..self.0 })
    }

    pub fn children(self, children: impl IntoIterator<Item = Self>) -> Self {
        Self(Item { children: items(children), ..self.0 })
    }

    pub fn expanded(self) -> Self {
        Self(Item { expanded: true, ..self.0 })
    }
}

pub(super) fn items(rows: impl IntoIterator<Item = Row>) -> Vec<Item> {
    let mut rows = rows.into_iter();
    let mut items = Vec::from_iter(rows.by_ref().take(MOST).map(|row| row.0));
    let more = rows.count();
    items.extend((more > 0).then(|| Row::new(format!("and {more} more")).id("more").0));
    items
}

/// Makes the ids unique, below `parent`.
pub(super) fn name_all(items: &mut [Item], parent: &str) {
    let mut seen: HashMap<String, usize> = HashMap::new();
    for item in items {
        let own = cut(&plain(&item.id), 80);
        let twins = seen.entry(own.clone()).or_default();
        item.id =
            if *twins == 0 { format!("{parent}/{own}") } else { format!("{parent}/{own}#{twins}") };
        *twins += 1;
        name_all(&mut item.children, &item.id);
    }
}

pub(super) fn line(text: &str) -> String {
    cut(&plain(&Vec::from_iter(text.split_whitespace()).join(" ")), LONGEST_LABEL)
}
