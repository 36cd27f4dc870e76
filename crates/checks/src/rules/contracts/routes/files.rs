//! Routes that a file's path defines, as in Next.js and SvelteKit.

use std::sync::Arc;

use afterpass_index::{Document, paths};

use super::route::{ANY, METHODS, Route};
use crate::rules::contracts::code::Code;
use crate::rules::contracts::place::line_span;

pub fn routes(document: &Arc<Document>, code: &Code<'_>) -> Vec<Route> {
    let (folder, stem) = (paths::folder(&document.path), paths::stem(&document.path));
    let mut segments: Vec<&str> = folder.split('/').collect();
    let root = match stem {
        "route" | "page" => segments.iter().rposition(|&it| it == "app"),
        "+server" => segments.iter().position(|&it| it == "routes"),
        _ => None,
    };
    let api = || segments.windows(2).position(|it| it == ["pages", "api"]);
    let Some(start) = root.or_else(api) else { return Vec::new() };
    segments.extend((root.is_none() && stem != "index").then_some(stem));
    let segments = &segments[start + 1..];
    if segments.iter().any(|it| it.starts_with('_')) {
        return Vec::new();
    }
    // Groups and slots only arrange the files.
    let shown = segments.iter().filter(|it| !it.starts_with(['(', '@'])).copied();
    let path = Vec::from_iter(shown).join("/");
    let route = |span, method| Route {
        is_absolute: true,
        ..Route::new(document, span, method, Some(path.clone()))
    };
    if root.is_none() || stem == "page" {
        let has_default = document.text.as_str().contains("default");
        let method = if root.is_none() { ANY } else { "GET" };
        return Vec::from_iter(has_default.then(|| route(line_span(document, 1), method)));
    }
    let reexported = document.facts.imports.iter().filter(|it| it.needs_no_use);
    let mut exported: Vec<_> =
        reexported.filter_map(|it| Some((it.item, it.binding.as_deref()?))).collect();
    for at in code.all().filter(|&at| code.text(at) == "export") {
        let mut words = at + 1..code.all().end;
        let name = words.find(|&it| !matches!(code.text(it), "async" | "function" | "const"));
        let names = match name {
            Some(list) if code.text(list) == "{" => {
                code.arguments(list).iter().map(|it| it.end - 1).collect()
            }
            name => Vec::from_iter(name),
        };
        exported.extend(names.into_iter().map(|it| (code.span(it), code.text(it))));
    }
    exported.into_iter().filter(|it| METHODS.has(it.1)).map(|(span, it)| route(span, it)).collect()
}
