//! Routes that calls register. This follows routers and their prefixes through one file;
//! `frameworks` says what each call means.

use std::sync::Arc;

use afterpass_index::Document;
use afterpass_syntax::{Family, Names, Span};
use rustc_hash::FxHashMap;

use super::route::{Route, joined};
use crate::rules::contracts::code::{Code, Tokens};

const MAKES_ROUTER: Names = Names(
    "express Router fastify Fastify *Hono Elysia polka Flask Blueprint FastAPI APIRouter Quart \
     Sanic NewRouter NewServeMux",
);

#[derive(Clone, Default)]
pub struct Router<'a> {
    pub name: &'a str,
    pub prefix: String,
    /// It was seen being made.
    pub is_known: bool,
    /// Its prefix is a whole path, as after `router.route("/x")`.
    pub is_resource: bool,
    /// The first token of the chain of calls.
    start: usize,
}

pub struct Call<'a> {
    /// The position of its name.
    pub at: usize,
    pub name: &'a str,
    pub arguments: Vec<Tokens>,
    /// The position after its arguments.
    pub end: usize,
    pub has_receiver: bool,
    pub router: Router<'a>,
}

pub struct Reader<'a> {
    pub document: &'a Arc<Document>,
    pub code: &'a Code<'a>,
    pub routes: Vec<Route>,
    /// What each call gives, by the position after it.
    chains: FxHashMap<usize, Router<'a>>,
    variables: Vec<(&'a str, Option<Span>, Router<'a>)>,
    /// Tokens whose routes have a prefix, as in `route("/x") { … }`.
    nests: Vec<(Tokens, String)>,
}

pub fn routes(document: &Arc<Document>, code: &Code<'_>, family: Family) -> Vec<Route> {
    let mut reader = Reader {
        document,
        code,
        routes: Vec::new(),
        chains: FxHashMap::default(),
        variables: Vec::new(),
        nests: Vec::new(),
    };
    for at in code.all().filter(|&at| code.is_name(at)) {
        let Some(mut call) = reader.call_at(at) else { continue };
        if MAKES_ROUTER.has(call.name) {
            let prefix = code.named(&call.arguments, &["prefix", "url_prefix"]);
            call.router.prefix = prefix.map(|it| reader.prefix(it)).unwrap_or_default();
            call.router.is_known = true;
        } else {
            match family {
                Family::Go => reader.go(&mut call),
                Family::JavaScript => reader.javascript(&mut call),
                Family::Jvm => reader.ktor(&call),
                Family::Python => reader.python(&call),
                Family::Rust => reader.rust(&mut call),
            }
        }
        reader.remember(call);
    }
    reader.routes
}

impl<'a> Reader<'a> {
    fn call_at(&self, at: usize) -> Option<Call<'a>> {
        let code = self.code;
        let (arguments, end) = match code.opening(at) {
            Some(opening) => (code.arguments(opening), code.partner(opening) + 1),
            None if code.text(at + 1) == "{" => (Vec::new(), at + 1),
            None => return None,
        };
        let has_receiver = matches!(code.before(at, 1), "." | "?.");
        let mut start = at;
        while start >= 2 && matches!(code.text(start - 1), "." | "::") && code.is_name(start - 2) {
            start -= 2;
        }
        let router = match code.before(at, 2) {
            _ if !has_receiver => Router { start, ..Router::default() },
            ")" => self.chains.get(&(at - 1)).cloned().unwrap_or_default(),
            name => Router { start, name, ..self.variable(name, at).cloned().unwrap_or_default() },
        };
        Some(Call { at, name: code.text(at), arguments, end, has_receiver, router })
    }

    pub fn variable(&self, name: &str, at: usize) -> Option<&Router<'a>> {
        let is_visible =
            |scope: Option<Span>| scope.is_none_or(|it| it.contains(self.code.span(at)));
        self.variables.iter().rfind(|it| it.0 == name && is_visible(it.1)).map(|it| &it.2)
    }

    fn remember(&mut self, call: Call<'a>) {
        let (code, mut router) = (self.code, call.router);
        let start = router.start - usize::from(code.before(router.start, 1) == "new");
        let is_router = router.is_known || !router.prefix.is_empty();
        if is_router && matches!(code.before(start, 1), "=" | ":=") {
            let name = code.before(start, if code.before(start, 3) == ":" { 4 } else { 2 });
            router.name = name;
            let scope = self.document.facts.enclosing_function(code.span(start));
            self.variables.push((name, scope.map(|it| it.span), router.clone()));
        }
        self.chains.insert(call.end, router);
    }

    /// The value of an argument that is a path.
    pub fn path(&self, call: &Call<'_>, position: usize) -> Option<String> {
        self.code.constant(call.arguments.get(position)?.clone())
    }

    /// A prefix that is computed is the same as any other such.
    pub fn prefix(&self, value: Tokens) -> String {
        self.code.constant(value).unwrap_or_else(|| "…".to_owned())
    }

    /// Makes the call give a router for the paths below its first argument.
    pub fn narrow(&self, call: &mut Call<'_>) {
        let Some(first) = call.arguments.first() else { return };
        call.router.prefix = joined(&call.router.prefix, &self.prefix(first.clone()));
    }

    pub fn add(&mut self, call: &Call<'_>, method: &str, path: Option<String>, handler: &str) {
        let nests = self.nests.iter().filter(|it| it.0.contains(&call.at));
        let nested = nests.fold(String::new(), |outer, it| joined(&outer, &it.1));
        self.routes.push(Route {
            prefix: joined(&nested, &call.router.prefix),
            router: call.router.name.to_owned(),
            handler: handler.to_owned(),
            ..Route::new(self.document, self.code.span(call.at), method, path)
        });
    }

    /// Puts `prefix` before the routes that `target` names or holds.
    pub fn mount(&mut self, call: &Call<'_>, prefix: String, target: Tokens, is_certain: bool) {
        let holds_routes = target.clone().any(|at| {
            matches!(self.code.text(at), "{" | "[" | "=>" | "resource" | "scope")
                || self.code.before(at, 1) == "." && Names("route service").has(self.code.text(at))
        });
        if holds_routes {
            return self.nests.push((target, joined(&call.router.prefix, &prefix)));
        }
        let named = self.code.strings(target.clone()).next().map(str::to_owned);
        let name = named.unwrap_or_else(|| self.name_in(Some(&target)));
        self.add(call, "", Some(prefix), &name);
        self.routes.last_mut().into_iter().for_each(|mount| mount.is_certain = is_certain);
    }

    /// The name or path that `value` starts with; nothing for a function literal.
    pub fn name_in(&self, value: Option<&Tokens>) -> String {
        let code = self.code;
        let value = value.filter(|&it| !self.is_function(it)).cloned().unwrap_or_default();
        let path = value.take_while(|&at| code.is_name(at) || matches!(code.text(at), "." | "::"));
        path.map(|at| code.text(at)).collect()
    }

    pub fn is_function(&self, value: &Tokens) -> bool {
        let code = self.code;
        matches!(code.text(value.start), "function" | "async" | "func")
            || matches!(code.text(code.partner(value.start) + 1), "=>" | ":")
                && code.has(value.clone(), "=>")
    }
}
