//! Which code checks who the caller is, and which routes that covers.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use afterpass_index::Document;
use afterpass_index::habits::is_guard;
use afterpass_syntax::{Definition, Family, Names, Span};
use regex::Regex;

use crate::phrases::has_part;
use crate::rules::contracts::routes::Route;

pub const OPENING: Names =
    Names("permitAll PermitAll AllowAny AllowAnonymous Public csrf_exempt login_not_required");
/// Beside those that a convention can be made of.
const GUARDS: Names = Names(
    "hasrole hasanyrole hasauthority hasanyauthority isadmin* issuperuser isstaff hasperm hasperms isloggedin \
     staffmemberrequired userpassestest requirerole* requireowner* ensureloggedin checkrole checkadmin protect \
     *currentactiveuser *superuser verifyjwt jwtauth basicauth bearerauth adminonly authuser authenticateduser requireauth* checkjwt \
     *requiredmixin userpassestestmixin getserversession",
);

pub fn is_check(name: &str) -> bool {
    let is_data = has_part(
        name,
        Names(
            "exception error errors url urls header headers type types id ids code list dto service repository mapper unauthorized",
        ),
    );
    (is_guard(name) || GUARDS.has(&name.to_lowercase().replace('_', ""))) && !is_data
}

/// The names in `span` that guard, by where they stand: as an annotation, a call, an argument or a condition.
pub fn guards(document: &Document, span: Span) -> BTreeSet<&str> {
    let tokens = &document.facts.tokens;
    let text = |at: usize| tokens.get(at).map_or("", |it| document.slice(it.span));
    let is_guarding = |at: &usize| {
        let (span, name) = (tokens[*at].span, text(*at));
        let line = document.text.line(document.line_of(span)).trim_start();
        let is_defined = document.facts.enclosing(span).next().is_some_and(|it| it.name == span);
        // A plain word is a guard only where nothing else would be named.
        let is_plain = Names("*ermission *ermissions *oles auth *uthentication *uthorization *urrent_user *urrentUser").has(name) && crate::phrases::name_parts(name).len() <= 2 && !Names("has* check* require*").has(name);
        let is_type = name.starts_with(char::is_uppercase) && text(at.wrapping_sub(1)) == ":";
        let is_placed = is_type
            || line.contains("layer(")
            || line.starts_with(['@', '#'])
            || text(at.wrapping_sub(2)) == "Depends"
            || line.contains("'/")
            || line.contains("\"/")
            || line.to_lowercase().contains(".use(");
        let is_used = text(at + 1) == "("
            || is_placed
            || ["if ", "if(", "class ", "permission_classes"].iter().any(|it| line.starts_with(it));
        !is_defined && text(at + 1) != "." && is_used && (!is_plain || is_placed)
    };
    let names =
        document.facts.token_range(span).filter(|at| tokens[*at].is_name() && is_check(text(*at)));
    names.filter(is_guarding).map(text).collect()
}

pub fn lines(document: &Document, span: Span) -> Span {
    document.span_of_lines(document.lines_of(span))
}

/// With the decorators that stand above it.
pub fn extent(document: &Document, definition: &Definition) -> Span {
    let above = (1..document.line_of(definition.span)).rev();
    let first =
        above.take_while(|it| document.text.line(*it).trim_start().starts_with(['@', '#'])).last();
    Span {
        start: first.map_or(definition.span.start, |it| document.text.line_start(it) as u32),
        ..definition.span
    }
}

/// The definition that serves the route, or else the call that registers it.
pub fn own_code(route: &Route) -> Span {
    let document = &route.document;
    let mut functions = document.facts.definitions.iter().filter(|it| it.is_callable());
    let decorated =
        functions.find(|it| Span { end: it.name.end, ..extent(document, it) }.overlaps(route.span));
    let call = || {
        document
            .facts
            .calls
            .iter()
            .filter(|it| {
                it.span.overlaps(route.span)
                    && (it.arguments.contains(route.span)
                        || route.span.contains(it.span)
                        || it.callee.end >= route.span.start && it.callee.end <= route.span.end)
            })
            .map(|it| it.span)
            .min_by_key(|it| it.end - it.start)
    };
    decorated
        .map(|it| extent(document, it))
        .or_else(|| call().map(|it| Span { end: it.end.max(route.span.end), ..route.span }))
        .map_or(lines(document, route.span), |it| lines(document, it))
}

pub fn guards_of(route: &Route) -> BTreeSet<&str> {
    let (document, mut code) = (&route.document, own_code(route));
    // Flask registers the function before a decorator above its own has wrapped it.
    if document.language.is_some_and(|it| it.family == Family::Python) {
        code.start = code.start.max(lines(document, route.span).start);
    }
    let handler = document.facts.definitions.iter().find(|it| {
        it.is_callable() && document.slice(it.name) == route.handler && !code.contains(it.name)
    });
    let classes = document
        .facts
        .enclosing(route.span)
        .filter(|it| it.kind == afterpass_syntax::DefinitionKind::Type);
    let heads = classes.map(|it| Span { end: it.name.end, ..extent(document, it) });
    [code]
        .into_iter()
        .chain(handler.map(|it| extent(document, it)))
        .chain(heads)
        .flat_map(|it| guards(document, it))
        .collect()
}

/// Whether a guard on the router, or around the route's registration, covers it.
pub fn is_covered(route: &Route) -> bool {
    let document = &route.document;
    document.facts.calls.iter().any(|call| {
        let callee = document.slice(call.callee);
        let is_set_up =
            Names("*.use *.Use *.Group *.With APIRouter *.addHook *.route_layer *.layer *.wrap")
                .has(callee);
        let is_own = route.router.is_empty()
            || callee.starts_with(&route.router)
            || document
                .text
                .line(document.line_of(call.span))
                .trim_start()
                .starts_with(&route.router);
        // A layer is around the routes that stand before it.
        let is_own = is_own && (!callee.ends_with("layer") || call.callee.contains(route.span));
        let arguments = document.facts.tokens_in(call.arguments);
        is_set_up && is_own && arguments.iter().any(|it| is_check(document.slice(it.span)))
            || is_check(callee.split('(').next().unwrap_or(callee))
                && call.span.contains(route.span)
    }) || document.text.as_str().contains("before_request")
}

/// A quick test that most names fail.
pub fn may_guard(name: &str) -> bool {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let parts = "uth|ogin|ogged|erm|ser|dmin|ole|ecured|uard|srf|wt|oken|ccess|taff|rotect|wner|ession|ixin";
        Regex::new(parts).expect("a valid pattern")
    });
    PARTS.is_match(name) && is_check(name)
}
