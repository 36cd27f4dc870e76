mod annotations;
mod calls;
mod files;
mod frameworks;
mod matching;
mod route;

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, words};
use afterpass_protocol::{AdditionKind, Category, Severity};
use afterpass_syntax::Family;

use self::matching::{Served, match_up};
use self::route::ANY;
pub use self::route::Route;
use super::code::Code;
use super::place::{at_line, base_had, change_of, where_it_stood};
use super::{addition, is_shipped};
use crate::context::Context;
use crate::phrases::listed;
use crate::problem::Problem;
use crate::rules::{Detector, Outcome, Rule};

pub static RULE: Rule = Rule {
    name: "http-route",
    category: Category::ContractChange,
    severity: Severity::High,
    summary: "An HTTP route is removed, or its path or method has changed.",
    explanation: "\
Read: Spring, JAX-RS, Micronaut and Ktor; Flask, Django and FastAPI; Express, Fastify, Hono, NestJS \
and the file routes of Next.js and SvelteKit; net/http, Gin, Echo, chi, Fiber and gorilla/mux; axum, \
Actix and Rocket.

Prefixes count, from a controller, group, blueprint or mount; a changed one is one finding. A route \
that moves to another file or router is silent, and so is renaming a path parameter. A path that is \
computed, or is a constant of another file, is not compared.",
    detector: Detector::Contract(compare),
};

type Break<'a> = (Served<'a>, Option<Served<'a>>);

/// The names of the functions that serve this file's routes.
pub fn handlers(document: &Arc<Document>) -> Vec<String> {
    routes_in(document).into_iter().filter(|it| !it.is_mount()).map(|it| it.handler).collect()
}

pub fn routes_in(document: &Arc<Document>) -> Vec<Route> {
    let Some(language) = document.language.filter(|_| is_shipped(&document.path)) else {
        return Vec::new();
    };
    let code = Code::of(document);
    let mut routes = calls::routes(document, &code, language.family);
    if matches!(language.family, Family::Jvm | Family::JavaScript | Family::Rust) {
        routes.extend(annotations::routes(document, &code));
    }
    if language.family == Family::JavaScript {
        routes.extend(files::routes(document, &code));
    }
    routes.retain(|route| !document.is_test_code(route.span));
    routes
}

fn compare(context: &Context<'_>) -> Outcome {
    if context.change.base.is_empty() {
        return Outcome::default();
    }
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for file in &context.files {
        let [before, after] = [&file.base, &file.head].map(|it| it.iter().flat_map(routes_in));
        // What the grammar could not read may be there all the same.
        if !super::is_half_typed(file) {
            old.extend(before);
            new.extend(after);
        }
    }
    let matching = match_up(context, &old, &new);
    let mut causes: BTreeMap<_, Vec<&Break<'_>>> = BTreeMap::new();
    for broken @ (old, new) in &matching.broken {
        let route = old.route;
        let file = change_of(context, &route.document.path);
        let cause = match new.as_ref().map(|it| it.route) {
            Some(new) if new.prefix != route.prefix => format!("{} {}", route.prefix, new.prefix),
            Some(_) => format!("line {}", route.line()),
            None => format!("hunk {:?}", file.and_then(|it| it.old_hunk(route.line()))),
        };
        causes.entry((&route.document.path, cause)).or_default().push(broken);
    }
    let added = matching.added.iter();
    Outcome {
        problems: causes.values().map(|group| problem(context, group)).collect(),
        additions: added
            .map(|it| {
                addition(AdditionKind::Route, label(it), &it.route.document.path, it.route.line())
            })
            .collect(),
        not_verified: Vec::new(),
    }
}

fn label(served: &Served<'_>) -> String {
    match served.route.method.as_str() {
        "" => format!("{}/…", served.path.trim_end_matches('/')),
        ANY => served.path.clone(),
        method => format!("{method} {}", served.path),
    }
}

fn problem(context: &Context<'_>, group: &[&Break<'_>]) -> Problem {
    let (old, new) = group[0];
    let (base, line) = (&old.route.document, old.route.line());
    let mut before = Vec::from_iter(group.iter().map(|it| label(&it.0)));
    let mut after = Vec::from_iter(group.iter().filter_map(|it| it.1.as_ref()).map(label));
    before.dedup();
    after.dedup();
    let is_many = before.len() > 1 || old.route.is_mount();
    let (noun, verb) = if is_many { ("routes", "are") } else { ("route", "is") };
    let (place, now) = match new {
        Some(new) => {
            (changed_line(context, old.route, new.route), format!("now {}", listed(&after)))
        }
        None => (where_it_stood(context, base, line), "removed".to_owned()),
    };
    place.identified_by(before.join(" ")).says(
        format!("The {noun} {} {verb} {now}.", listed(&before)),
        format!("{} Clients that still ask for it get an error.", base_had(base, line)),
        "Keep serving the old route until its clients have moved, or release this as a new version \
         of the API.",
    )
}

/// The route's own line, unless it is its prefix that has changed.
fn changed_line(context: &Context<'_>, old: &Route, new: &Route) -> Problem {
    let head = &new.document;
    let new_word = words(&new.prefix).find(|word| !words(&old.prefix).any(|it| it == *word));
    let written = context.changed(&head.path).zip(new_word).and_then(|(file, word)| {
        let mut lines = file.hunks.iter().flat_map(|hunk| hunk.new.clone());
        lines.find(|&line| words(head.text.line(line)).any(|it| it == word))
    });
    at_line(head, written.unwrap_or(new.line()))
}
