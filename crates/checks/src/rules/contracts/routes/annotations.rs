//! Routes that are annotations: Spring, JAX-RS, Micronaut, NestJS, Actix and Rocket.

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::Document;
use afterpass_syntax::{DefinitionKind, Names, Span};

use super::route::{ANY, METHODS, Route};
use crate::rules::contracts::code::{Code, Tokens};

const PATHS: Names = Names("RequestMapping Path Controller route All");
/// The same annotations describe the calls of a client.
const CLIENTS: [&str; 4] = ["FeignClient", "RegisterRestClient", "retrofit2", "ktorfit"];

/// What the annotations of one class or function say.
#[derive(Default)]
struct Mapping {
    span: Span,
    methods: Vec<String>,
    paths: Vec<Option<String>>,
}

pub fn routes(document: &Arc<Document>, code: &Code<'_>) -> Vec<Route> {
    let definitions = &document.facts.definitions;
    let mut mappings: BTreeMap<usize, Mapping> = BTreeMap::new();
    for at in code.all() {
        let mut name = match (code.text(at), code.text(at + 1)) {
            ("@", _) => at + 1,
            ("#", "[") => at + 2,
            _ => continue,
        };
        while matches!(code.text(name + 1), "." | "::") {
            name += 2;
        }
        let method = code.text(name).trim_end_matches("Mapping").to_uppercase();
        let offset = code.span(name).start;
        if (METHODS.has(&method) || PATHS.has(code.text(name)))
            && let Some(owner) = definitions.iter().position(|it| it.name.start > offset)
        {
            let arguments = code.opening(name).map(|it| code.arguments(it)).unwrap_or_default();
            let mapping = mappings.entry(owner).or_default();
            let paths = code.first_or_named(&arguments, &["value", "path", "uri"]);
            if paths.is_some() || mapping.paths.is_empty() {
                mapping.span = code.span(at).to(code.span(name));
            }
            mapping.paths.extend(paths.map(|it| each_path(code, it)).unwrap_or_default());
            let listed = arguments.iter().filter(|it| code.label(it) == Some("method"));
            let listed =
                listed.flat_map(Tokens::clone).map(|it| code.string(it).unwrap_or(code.text(it)));
            let methods = listed.map(str::to_owned).chain([method]);
            mapping.methods.extend(methods.filter(|it| METHODS.has(it)));
            if mapping.methods.is_empty() && code.text(name) != "Path" {
                mapping.methods.push(ANY.to_owned());
            }
        }
    }
    if mappings.is_empty() || CLIENTS.iter().any(|it| document.text.as_str().contains(it)) {
        return Vec::new();
    }

    let mut routes = Vec::new();
    let root = [Some(String::new())];
    for (&owner, mapping) in &mappings {
        let definition = &definitions[owner];
        let class = definition.parent.filter(|&it| definitions[it].kind == DefinitionKind::Type);
        let prefixes = class.and_then(|it| mappings.get(&it)).map(|it| &it.paths[..]);
        let prefixes = prefixes.filter(|it| !it.is_empty()).unwrap_or(&root);
        let paths = if mapping.paths.is_empty() { &root[..] } else { &mapping.paths };
        for method in mapping.methods.iter().filter(|_| definition.is_callable()) {
            for (prefix, path) in prefixes.iter().flat_map(|it| paths.iter().map(move |p| (it, p)))
            {
                routes.push(Route {
                    prefix: prefix.clone().unwrap_or_else(|| "…".to_owned()),
                    router: class.map_or("", |it| document.slice(definitions[it].name)).to_owned(),
                    is_absolute: class.is_some(),
                    handler: document.slice(definition.name).to_owned(),
                    ..Route::new(document, mapping.span, method, path.clone())
                });
            }
        }
    }
    routes
}

/// One path, or a list of them.
fn each_path(code: &Code<'_>, value: Tokens) -> Vec<Option<String>> {
    match code.text(value.start) {
        "{" | "[" => {
            let items = code.arguments(value.start);
            match code.named(&items, &["path"]) {
                Some(path) => vec![code.constant(path)],
                None => items.into_iter().map(|it| code.constant(it)).collect(),
            }
        }
        _ => vec![code.constant(value)],
    }
}
