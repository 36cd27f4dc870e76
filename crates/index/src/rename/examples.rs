//! Examples in Rust's documentation, which `cargo test` compiles although they are comments.

use afterpass_protocol::RefusalKind;
use afterpass_syntax::{Access, Family, Names, Span};

use super::occurrences::whole_words;
use super::{Refusals, Subject};
use crate::Document;

/// What may follow the fence of a block that is compiled.
const COMPILED: Names = Names("rust no_run should_panic edition*");

pub fn find(subject: &Subject<'_>, refusals: &mut Refusals) {
    let target = &subject.target;
    // An example is a crate of its own, and sees only what is public.
    let is_public = subject.family.iter().any(|it| it.declaration().access == Access::Public);
    if target.family() != Family::Rust || target.is_local() || !is_public {
        return;
    }
    for document in &subject.with_old.sources {
        for line in compiled_lines(document) {
            let code = document.slice(line).split("//").next().unwrap_or_default();
            for word in whole_words(code, subject.old()) {
                let (before, after) = (&code[..word.start as usize], &code[word.end as usize..]);
                let is_quoted = before.matches('"').count() % 2 == 1;
                let has_right_form = match target.is_member() {
                    true => before.ends_with(['.', ':']) || after.starts_with([':', '(']),
                    false => !before.ends_with('.'),
                };
                if has_right_form && !is_quoted {
                    let name = Span { start: line.start + word.start, end: line.start + word.end };
                    let message = "this may mean it, in an example that is run as a test";
                    refusals.at(RefusalKind::NotUnderstood, document, name, message.to_owned());
                }
            }
        }
    }
}

/// Without their comment markers.
fn compiled_lines(document: &Document) -> Vec<Span> {
    let (mut lines, mut block) = (Vec::new(), None);
    for comment in document.facts.comments.iter().filter(|it| it.is_doc) {
        let mut end = comment.span.start as usize;
        for line in document.slice(comment.span).split_inclusive('\n') {
            end += line.len();
            let text = line.trim_start().trim_start_matches(['/', '*', '!']);
            if let Some(info) = text.trim().strip_prefix("```") {
                let mut words = info.split([',', ' ', '`']).filter(|it| !it.is_empty());
                block = block.xor(Some(words.all(|word| COMPILED.has(word))));
            } else if block == Some(true) {
                lines.push(Span::new(end - text.len(), end));
            }
        }
    }
    lines
}
