//! Which definitions are of one kind, and what each of them carries or does first.
//!
//! A group or a trait that starts with `@` is an annotation, and with `:` a supertype. A group that
//! starts with `*` is a suffix, and a trait that ends in `()` a call or a method.

use std::ops::Range;

use afterpass_syntax::{Family, Names, Span, TokenClass, Visibility};

use super::reading::{Reading, Shape};
use super::{Topic, last_word};

const ROUTING: Names = Names(
    "get post put patch delete route api_route websocket Get Post Put Patch Delete GET POST PUT PATCH \
     DELETE *Mapping HandleFunc",
);
/// What says something of one definition alone, or what another rule would flag.
const OWN_BUSINESS: Names = Names(
    "Override override overload Deprecated deprecated Suppress* Ignore Disabled skip* Skip* xfail allow expect \
     staticmethod classmethod *property setter abstractmethod Test test Throws Jvm* Nullable NonNull inline \
     cfg* doc parametrize print* log breakpoint sleep Sleep assert* self this",
);
const SET_UPS: Names = Names("setUp setup setup_method setUpClass asyncSetUp");
const REQUESTS: Names = Names("ResponseWriter HttpRequest HttpServletRequest request req");
/// A guard stands at the start of a body.
const OPENING_TOKENS: usize = 40;

pub fn is_guard(name: &str) -> bool {
    let name = name.to_lowercase().replace('_', "");
    Names(
        "*authent* *authoriz* *authoris* *auth auth authrequired authguard authmiddleware *loginrequired *permission* \
         *currentuser requireuser requireadmin requirelogin requirerole adminrequired *rolesallowed *roles \
         secured useguards *csrf* jwtrequired verifytoken checkaccess",
    )
    .has(&name)
}

pub(super) fn read(reading: &mut Reading, shapes: &[Shape]) {
    for (number, shape) in shapes.iter().enumerate() {
        if shape.annotation_names().any(|it| it == "overload") {
            continue;
        }
        let parent = shape.definition.parent.map(|it| &shapes[it]);
        let annotations =
            shape.annotations.iter().filter(|it| !is_routing(shape, it)).filter_map(|it| it.last());
        let mut traits = Vec::from_iter(
            annotations.filter(|it| !OWN_BUSINESS.has(it)).map(|it| format!("@{it}")),
        );
        let mut groups = traits.clone();
        if shape.is_type() && parent.is_none() {
            let supertypes = shape.supertypes.iter().map(|it| format!(":{it}"));
            // What a Rust type derives says little about its kind.
            groups.retain(|_| reading.family != Family::Rust);
            groups.extend(supertypes.clone());
            groups.extend(
                Some(last_word(shape.name))
                    .filter(|it| *it != shape.name)
                    .map(|it| format!("*{it}")),
            );
            traits.extend(supertypes);
            let members = shapes[number + 1..]
                .iter()
                .take_while(|it| shape.definition.span.contains(it.definition.span));
            traits.extend(
                members.filter(|it| SET_UPS.has(it.name)).map(|it| format!("{}()", it.name)),
            );
        } else if shape.definition.is_callable()
            && parent.is_none_or(|it| !it.definition.is_callable() && it.name != shape.name)
        {
            let kind = kind(reading, shape, parent);
            let body =
                shape.definition.body.map_or(0..0, |it| reading.document.facts.token_range(it));
            if let Some(kind) = &kind {
                traits.extend(guards(
                    reading,
                    shape.signature.start
                        ..body.end.min(body.start + OPENING_TOKENS).max(shape.signature.end),
                ));
                traits.extend(
                    first_step(reading, body)
                        .filter(|_| matches!(&**kind, "test" | "route" | "handler")),
                );
            }
            groups.extend(kind);
        } else {
            continue;
        }
        member(reading, &groups, traits, shape.definition.name);
    }
    if matches!(reading.family, Family::JavaScript | Family::Go) {
        (0..reading.tokens.len()).for_each(|at| registered_route(reading, at));
    }
}

fn member(reading: &mut Reading, groups: &[String], mut traits: Vec<String>, name: Span) {
    traits.sort();
    traits.dedup();
    for group in groups {
        reading.see(Topic::Sibling, group, "", name);
        let others = traits
            .iter()
            .filter(|it| *it != group && !(it.starts_with(':') && group.starts_with(':')));
        others.for_each(|it| reading.see(Topic::Sibling, group, it, name));
    }
}

fn is_routing(shape: &Shape, annotation: &[&str]) -> bool {
    shape.definition.is_callable()
        && !matches!(annotation, ["patch"] | [.., "mock", "patch"])
        && annotation.last().is_some_and(|it| ROUTING.has(it))
}

fn kind(reading: &Reading, shape: &Shape, parent: Option<&Shape>) -> Option<String> {
    let takes_request = || shape.signature.clone().take(8).any(|at| REQUESTS.has(reading.text(at)));
    Some(match parent {
        _ if shape.annotations.iter().any(|it| is_routing(shape, it)) => "route".to_owned(),
        _ if shape.definition.is_test => "test".to_owned(),
        _ if shape.definition.visibility != Visibility::Public
            || shape.definition.body.is_none() =>
        {
            return None;
        }
        _ if takes_request() => "handler".to_owned(),
        Some(owner) if owner.is_type() => format!("{} method", last_word(owner.name)),
        _ => "function".to_owned(),
    })
}

fn guards(reading: &Reading, tokens: Range<usize>) -> Vec<String> {
    let is_used =
        |&at: &usize| reading.is_name(at) && matches!(reading.text(at + 1), "(" | ")" | ",");
    let is_parameter = |&at: &usize| {
        reading.family == Family::Python
            && reading.text(at + 1) != "("
            && reading.text(at.wrapping_sub(2)) != "Depends"
    };
    let names = tokens.filter(is_used).filter(|it| !is_parameter(it)).map(|at| reading.text(at));
    names.filter(|it| it.len() > 3 && is_guard(it)).map(|it| format!("{it}()")).collect()
}

/// A call that opens the body, for its effect and with at most one argument.
fn first_step(reading: &Reading, body: Range<usize>) -> Option<String> {
    let start = body.clone().find(|&at| !matches!(reading.text(at), "{" | "defer" | "await"))?;
    let (path, next) = reading.path(start);
    let end = Some(next).filter(|&it| reading.text(it) == "(").map(|it| reading.closed(it))?;
    let is_alone =
        end - next <= 3 && reading.line(end) != reading.line(end - 1) && end + 1 < body.end;
    path.last().filter(|it| is_alone && !OWN_BUSINESS.has(it)).map(|it| format!("{it}()"))
}

/// As in `router.get("/orders", guard, handler)`.
fn registered_route(reading: &mut Reading, at: usize) {
    let is_route = reading.is(at, TokenClass::Member)
        && reading.is(at + 2, TokenClass::Text)
        && reading.text(at + 1) == "("
        && reading.text(at + 2).get(1..).is_some_and(|it| it.starts_with('/'))
        && ROUTING.has(reading.text(at));
    let end = if is_route { reading.closed(at + 1) } else { return };
    if end > at + 4 {
        let is_guarding = |it: &usize| reading.is_name(*it) && is_guard(reading.text(*it));
        let guards = (at + 3..end.min(at + OPENING_TOKENS)).filter(is_guarding);
        let traits = guards.map(|it| format!("{}()", reading.text(it))).collect();
        member(reading, &["route".to_owned()], traits, reading.span(at..at + 3));
    }
}
