//! What the calls of each language's web frameworks mean.

use afterpass_syntax::Names;

use super::calls::{Call, Reader};
use super::route::{ANY, METHODS};
use crate::phrases::has_part;
use crate::rules::contracts::code::Tokens;

const SERVERS: Names = Names("app application router routes route server fastify hono r");
const CLIENTS: Names = Names("axios client http https request agent fetch ky got cy mock nock");
const SAYS_ROUTES: Names = Names("route routes router routers controller controllers api");
/// Libraries whose `Get` and `Post` register a route, where others' make a request.
const GO_ROUTERS: Names = Names("*/chi */chi/v* */fiber */fiber/v* */pat */iris/v*");

/// The HTTP method that a call is named after.
fn method_of(name: &str) -> Option<String> {
    let upper = name.to_uppercase();
    match upper.as_str() {
        "ALL" | "ANY" => Some(ANY.to_owned()),
        _ => METHODS.has(&upper).then_some(upper),
    }
}

impl Reader<'_> {
    /// Those that `tokens` list, as strings or as constants such as `http.MethodGet`.
    fn methods_in(&self, tokens: Option<Tokens>, otherwise: &str) -> Vec<String> {
        let words =
            tokens.unwrap_or_default().map(|at| self.code.string(at).unwrap_or(self.code.text(at)));
        let words = words.map(|it| it.trim_start_matches("Method").to_uppercase());
        let methods: Vec<String> = words.filter(|it| METHODS.has(it)).collect();
        if methods.is_empty() { vec![otherwise.to_owned()] } else { methods }
    }

    fn add_each(&mut self, call: &Call<'_>, methods: &[String], path: Option<String>, by: &str) {
        methods.iter().for_each(|method| self.add(call, method, path.clone(), by));
    }

    /// Express, Fastify, Hono and their like.
    pub fn javascript(&mut self, call: &mut Call<'_>) {
        let (code, count) = (self.code, call.arguments.len());
        let Some(last) = call.arguments.last().cloned().filter(|_| call.has_receiver) else {
            return;
        };
        let (name, handler) = (call.router.name, self.name_in(Some(&last)));
        let is_client = has_part(name, CLIENTS) || name == "$";
        let is_server = call.router.is_known || has_part(name, SERVERS) && !is_client;
        let is_rooted =
            |it: &Option<String>| it.as_ref().is_some_and(|it| it.starts_with(['/', '*']));
        if let Some(method) = method_of(call.name) {
            let path = self.path(call, 0);
            let has_handler =
                count > 1 && (code.text(last.start) != "{" || code.has(last.clone(), "handler"));
            let is_served = is_server || self.is_function(&last) && !is_client && !name.is_empty();
            if has_handler && (is_served && is_rooted(&path) || is_server && path.is_none()) {
                let is_middleware = call.router.is_resource && path.is_none();
                self.add(
                    call,
                    &method,
                    if is_middleware { Some(String::new()) } else { path },
                    &handler,
                );
            } else if call.router.is_resource {
                self.add(call, &method, Some(String::new()), &handler);
            }
            return;
        }
        if !is_server {
            return;
        }
        match (call.name, count) {
            ("route", 1) if code.text(last.start) == "{" => {
                let path = code.named(&call.arguments, &["url", "path"]);
                let methods = self.methods_in(code.named(&call.arguments, &["method"]), ANY);
                self.add_each(call, &methods, path.and_then(|it| code.constant(it)), "");
            }
            ("route" | "basePath", 1) => {
                self.narrow(call);
                call.router.is_resource = call.name == "route";
            }
            ("on", 3..) if is_rooted(&self.path(call, 1)) => {
                let methods = self.methods_in(call.arguments.first().cloned(), ANY);
                self.add_each(call, &methods, self.path(call, 1), &handler);
            }
            ("use" | "route" | "mount" | "register", _) => {
                let (prefix, target) = match call.name {
                    "register" => {
                        (code.named(&call.arguments, &["prefix"]), call.arguments[0].clone())
                    }
                    _ => (Some(call.arguments[0].clone()).filter(|_| count > 1), last),
                };
                let is_routes = call.name == "route" || self.names_routes(&target);
                if is_routes || code.text(target.end - 1) != ")" {
                    let prefix = prefix.map(|it| self.prefix(it)).unwrap_or_default();
                    self.mount(call, prefix, target, is_routes);
                }
            }
            _ => {}
        }
    }

    fn names_routes(&self, target: &Tokens) -> bool {
        let first = self.code.text(target.start);
        let mut imports = self.document.facts.imports.iter();
        let import = imports.find(|it| it.binding.as_deref() == Some(first));
        let module = import.map(|it| &*it.module).or(self.code.strings(target.clone()).next());
        has_part(first, Names("routes router"))
            || module.is_some_and(|it| it.starts_with('.') && has_part(it, SAYS_ROUTES))
            || self.variable(first, target.start).is_some_and(|it| it.is_known)
    }

    /// Flask, FastAPI and Django.
    pub fn python(&mut self, call: &Call<'_>) {
        let (code, arguments) = (self.code, &call.arguments);
        let first = code.first_or_named(arguments, &["path", "rule", "route"]);
        let path = first.clone().and_then(|it| code.constant(it));
        let methods = || self.methods_in(code.named(arguments, &["methods"]), "GET");
        let is_django = || self.document.text.as_str().contains("urlpatterns");
        let is_decorator = call.has_receiver && code.before(call.at, 3) == "@";
        match call.name {
            name if is_decorator && call.router.name != "mock" => {
                let methods = match name {
                    "route" | "api_route" => methods(),
                    "websocket" => vec!["WEBSOCKET".to_owned()],
                    name => Vec::from_iter(method_of(name)),
                };
                let mut definitions = self.document.facts.definitions.iter();
                let handler = definitions.find(|it| it.name.start > code.span(call.at).start);
                let handler = handler.map_or("", |it| self.document.slice(it.name));
                if path.as_ref().is_none_or(|it| it.is_empty() || it.starts_with('/')) {
                    self.add_each(call, &methods, path, handler);
                }
            }
            "add_url_rule" | "add_api_route" if path.is_some() => {
                self.add_each(call, &methods(), path, "");
            }
            "add_resource" => {
                let handler = self.name_in(first.as_ref());
                for path in arguments.iter().skip(1).filter_map(|it| code.string(it.start)) {
                    self.add(call, ANY, Some(path.to_owned()), &handler);
                }
            }
            "include_router" | "register_blueprint" => {
                let prefix = code.named(arguments, &["prefix", "url_prefix"]);
                let prefix = prefix.map(|it| self.prefix(it)).unwrap_or_default();
                first.into_iter().for_each(|target| self.mount(call, prefix.clone(), target, true));
            }
            "path" | "re_path" | "url" | "register" if arguments.len() > 1 && is_django() => {
                let view = arguments[1].clone();
                if code.text(view.start) == "include" {
                    let prefix = self.prefix(arguments[0].clone());
                    self.mount(call, prefix, view.start + 2..view.end - 1, true);
                } else if call.name != "register" || call.router.name.contains("router") {
                    self.add(call, ANY, path, &self.name_in(Some(&view)));
                }
            }
            _ => {}
        }
    }

    /// net/http, Gin, Echo, chi, Fiber and gorilla/mux.
    pub fn go(&mut self, call: &mut Call<'_>) {
        let (code, count) = (self.code, call.arguments.len());
        let Some(last) = call.arguments.last().cloned() else { return };
        let (first, handler) = (self.path(call, 0), self.name_in(Some(&last)));
        let is_rooted = |it: &str| it.is_empty() || it.starts_with('/');
        let is_path = first.as_deref().is_none_or(is_rooted);
        match (call.name, count) {
            ("Group" | "PathPrefix", _) if first.as_deref().is_some_and(is_rooted) => {
                self.narrow(call)
            }
            ("Route" | "Mount", 2) if is_path && call.has_receiver => {
                self.mount(call, self.prefix(call.arguments[0].clone()), last, true);
            }
            ("Handle" | "Method" | "MethodFunc" | "Add" | "HandlerFunc", 3..) => {
                let methods = self.methods_in(call.arguments.first().cloned(), ANY);
                if methods != [ANY] && self.path(call, 1).as_deref().is_some_and(is_rooted) {
                    self.add_each(call, &methods, self.path(call, 1), &handler);
                }
            }
            ("Handle" | "HandleFunc", 2)
                if first.as_ref().is_some_and(|it| it.contains('/'))
                    || is_path && call.name == "HandleFunc" =>
            {
                let listed = (code.text(call.end + 1) == "Methods")
                    .then(|| call.end + 2..code.partner(call.end + 2));
                match first.as_ref().and_then(|it| it.split_once(' ')) {
                    Some((method, path)) => {
                        self.add(call, method, Some(path.trim().into()), &handler)
                    }
                    None => self.add_each(call, &self.methods_in(listed, ANY), first, &handler),
                }
            }
            (name, 2..) if is_path && call.has_receiver && method_of(name).is_some() => {
                let imports = &self.document.facts.imports;
                let is_route = METHODS.has(name)
                    || first.is_some()
                        && (name == "Any" && first.as_deref() != Some("")
                            || imports.iter().any(|it| GO_ROUTERS.has(&it.module))
                                && !has_part(call.router.name, CLIENTS));
                if let Some(method) = method_of(name).filter(|_| is_route) {
                    self.add(call, &method, first, &handler);
                }
            }
            _ => self.go_group_handed_on(call),
        }
    }

    /// As in `registerUsers(api.Group("/users"))`.
    fn go_group_handed_on(&mut self, call: &Call<'_>) {
        let code = self.code;
        let prefix = call.arguments.iter().find_map(|argument| {
            let outer =
                self.variable(code.text(argument.start), call.at).map(|it| it.prefix.clone());
            match code.text(argument.start + 2) {
                _ if argument.len() == 1 => outer.filter(|it| !it.is_empty()),
                "Group" => {
                    let inner = code.string(argument.start + 4)?;
                    Some(format!("{}/{inner}", outer.unwrap_or_default()))
                }
                _ => None,
            }
        });
        let start = if call.has_receiver { call.at - 2 } else { call.at };
        prefix.into_iter().for_each(|prefix| self.mount(call, prefix, start..call.at + 1, false));
    }

    pub fn ktor(&mut self, call: &Call<'_>) {
        let code = self.code;
        let is_accessor = call.arguments.is_empty() && code.text(call.at + 1) == "(";
        let is_candidate = call.name == "route" || METHODS.has(&call.name.to_uppercase());
        let imports = &self.document.facts.imports;
        if call.has_receiver
            || code.text(call.end) != "{"
            || is_accessor
            || !is_candidate
            || code.before(call.at, 1) == "fun"
            || !imports
                .iter()
                .any(|it| it.module.starts_with("io.ktor") && it.module.contains("routing"))
        {
            return;
        }
        let first = call.arguments.first().cloned().unwrap_or_default();
        match call.name {
            "route" => self.mount(call, self.prefix(first), call.end..code.partner(call.end), true),
            method => self.add(call, method, code.constant(first), ""),
        }
    }

    /// axum and Actix.
    pub fn rust(&mut self, call: &mut Call<'_>) {
        let (code, count) = (self.code, call.arguments.len());
        let Some(last) = call.arguments.last().cloned() else { return };
        match (call.name, count) {
            ("scope" | "resource", 1)
                if !call.has_receiver && code.string(last.start).is_some() =>
            {
                self.narrow(call);
                call.router.is_resource = call.name == "resource";
            }
            _ if !call.has_receiver => {}
            ("to", 1) if call.router.is_resource => self.add(call, ANY, Some(String::new()), ""),
            ("route", 1 | 2) if count == 2 || call.router.is_resource => {
                let path = if count == 2 { self.path(call, 0) } else { Some(String::new()) };
                let mut at = last.start;
                while at < last.end {
                    if let Some(method) =
                        method_of(code.text(at)).filter(|_| code.text(at + 1) == "(")
                    {
                        let served = if code.text(at + 2) == ")" { at + 6 } else { at + 2 };
                        self.add(
                            call,
                            &method,
                            path.clone(),
                            &self.name_in(Some(&(served..last.end))),
                        );
                    }
                    at = code.partner(at).max(at) + 1;
                }
            }
            ("nest" | "nest_service", 2) => {
                self.mount(call, self.prefix(call.arguments[0].clone()), last, true);
            }
            ("service" | "configure" | "merge", 1) => {
                self.mount(call, String::new(), last, false);
            }
            _ => {}
        }
    }
}
