//! The conventions, for a terminal and for an agent's guide.

use afterpass_protocol::ConventionList;
use afterpass_wording::conventions::{OFF, SPLIT, headline, sections, sentence};

use super::{markdown_text, plain};

const HINT: &str = "Pin one, or switch it off by its id, in afterpass.toml.";

pub fn text(list: &ConventionList) -> String {
    let mut blocks = vec![headline(list)];
    for (heading, conventions) in sections(list) {
        let lines = conventions.iter().map(|it| {
            let places = Vec::from_iter(
                it.examples.iter().take(2).map(|it| format!("{}:{}", it.file, it.line)),
            );
            format!(
                "\n  {}\n      {}",
                plain(&sentence(list, it)),
                plain(&format!("{}   {}", it.id, places.join(", ")))
            )
        });
        blocks.push(heading.to_owned() + &String::from_iter(lines));
    }
    for (heading, lines) in [("Declared", &list.declared), ("Left out", &list.not_verified)] {
        blocks.extend((!lines.is_empty()).then(|| {
            heading.to_owned()
                + &String::from_iter(lines.iter().map(|it| format!("\n  {}", plain(it))))
        }));
    }
    blocks.extend((!list.conventions.is_empty()).then(|| HINT.to_owned()));
    blocks.join("\n\n") + "\n"
}

/// Examples have no lines here, since a guide outlasts them.
pub fn markdown(list: &ConventionList) -> String {
    let mut blocks = vec!["## Conventions".to_owned(), format!("{}.", headline(list))];
    for (heading, conventions) in sections(list).into_iter().filter(|it| it.0 != OFF) {
        let lines = conventions.iter().map(|it| {
            let example = it
                .examples
                .first()
                .filter(|_| heading != SPLIT)
                .map(|it| format!(" See {}.", it.file));
            format!("- {}", markdown_text(&(sentence(list, it) + &example.unwrap_or_default())))
        });
        blocks.push(format!("### {heading}"));
        blocks.extend(
            (heading == SPLIT)
                .then(|| "Follow the file that you edit, and add no further way.".to_owned()),
        );
        blocks.push(Vec::from_iter(lines).join("\n"));
    }
    if !list.declared.is_empty() {
        blocks.push("### Declared".to_owned());
        blocks.push(
            Vec::from_iter(list.declared.iter().map(|it| format!("- {}", markdown_text(it))))
                .join("\n"),
        );
    }
    blocks.join("\n\n") + "\n"
}
