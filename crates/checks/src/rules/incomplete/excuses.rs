//! Code that names what is not there, or calls it wrongly, on purpose.

use std::sync::Arc;

use afterpass_index::{Document, Mention, paths};
use afterpass_syntax::{Family, Names, Span};

use super::tokens::{after, before, texts_in};
use crate::context::Context;
use crate::rules::Source;

const LOOKUP_ERRORS: Names =
    Names("*ImportError* *ModuleNotFound* *AttributeError* *NameError* *TypeError*");
const EXPECTATIONS: Names =
    Names("raises assertRaises* toThrow* throws rejects assertThrows assertFails*");
const PROBES: Names = Names("hasattr getattr typeof find_spec suppress");
const TYPE_WAIVERS: [&str; 5] =
    ["@ts-expect-error", "@ts-ignore", "type: ignore", "ty: ignore", "$ExpectError"];

/// Whether the code at `span` is ready for it to fail, or says that it will.
pub fn is_meant_to_fail(context: &Context<'_>, document: &Arc<Document>, span: Span) -> bool {
    let Some(source) = Source::new(context, document) else { return true };
    let lines = document.lines_of(span);
    let near = document.span_of_lines(lines.start.saturating_sub(1).max(1)..lines.end);
    let is_waived = document.facts.comments_in(near).iter().any(|comment| {
        TYPE_WAIVERS.iter().any(|waiver| document.slice(comment.span).contains(waiver))
    });
    let is_dynamic = matches!(source.family, Family::Python | Family::JavaScript);
    is_waived
 // A build script's names come from its plug-ins.
 || document.path.ends_with(".kts") || paths::is_under(&document.path, Names("ui compile-fail compile_fail"))
            && source.family == Family::Rust
            && document.is_test
        || is_dynamic
            && (is_caught(document, span)
                || is_probed(document, span)
                || is_expected(document, span))
}

fn is_caught(document: &Document, span: Span) -> bool {
    let mut handlers = document.facts.handlers.iter();
    handlers.any(|handler| {
        let only_loads = || {
            texts_in(document, handler.guarded.unwrap_or_default())
                .any(|it| it == "require" || it == "import")
        };
        let is_fallback = handler.span.contains(span)
            && handler.caught.iter().any(|&it| document.slice(it).contains("Import"));
        is_fallback
            || handler.guarded.is_some_and(|it| it.contains(span))
                && (handler.caught.iter().any(|&it| LOOKUP_ERRORS.has(document.slice(it)))
                    || handler.caught.is_empty() && only_loads())
    })
}

/// The line of `span` and the less indented ones above it: the heads of the blocks around it.
fn heads_around(document: &Document, span: Span) -> impl Iterator<Item = Span> {
    let mut depth = usize::MAX;
    let lines = (1..=document.line_of(span)).rev().take(200).filter(move |&line| {
        let text = document.text.line(line);
        let indent = text.len() - text.trim_start().len();
        let is_head = !text.trim().is_empty() && indent < depth;
        depth = if is_head { indent } else { depth };
        is_head
    });
    lines.map(|line| document.span_of_lines(line..line + 1))
}

fn is_probed(document: &Document, span: Span) -> bool {
    let name = document.slice(span);
    let asks = |head: Span| {
        let is_about_it =
            document.slice(head).contains(name) || LOOKUP_ERRORS.has(document.slice(head));
        is_about_it && texts_in(document, head).any(|word| PROBES.has(word))
    };
    before(document, span, 1) == "typeof"
        || after(document, span, 1) == "?." && after(document, span, 2) == "("
        || heads_around(document, span).any(asks)
}

fn is_expected(document: &Document, span: Span) -> bool {
    let expects = |span: Span| texts_in(document, span).any(|word| EXPECTATIONS.has(word));
    let is_python = document.dialect().is_some_and(|it| it.indentation_matters);
    match is_python {
        // Expecting some other error does not excuse this one.
        true => heads_around(document, span).any(|head| {
            expects(head)
                && (LOOKUP_ERRORS.has(document.slice(head))
                    || texts_in(document, head).any(|it| it == "Exception"))
        }),
        false => document.facts.calls.iter().any(|call| {
            call.span.contains(span)
                && expects(Span { start: call.span.start, end: call.arguments.start })
        }),
    }
}

/// Whether an import runs only under some condition, such as a platform or version.
pub fn is_conditional(document: &Document, span: Span) -> bool {
    heads_around(document, span).any(|head| {
        let text = document.slice(head).trim_start();
        ["if ", "elif ", "else:", "try:"].iter().any(|it| text.starts_with(it))
            && !text.contains("TYPE_CHECKING")
    })
}

/// Whether generated code, which is not parsed, has the name and so may define it.
pub fn may_be_generated(context: &Context<'_>, family: Family, name: &str) -> bool {
    let mentions = context.index.mentions(family, name).into_iter();
    let mut unparsed =
        mentions.filter(|(file, how)| *how == Mention::TEXT || paths::is_generated(file.path));
    unparsed.by_ref().take(20).any(|(file, _)| context.index.document(file.path).is_none())
}
