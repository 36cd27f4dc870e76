//! One HTTP route, or the mounting of many.

use std::sync::Arc;

use afterpass_index::{Document, paths, words};
use afterpass_syntax::{Names, Span};

pub const METHODS: Names = Names("GET POST PUT PATCH DELETE HEAD OPTIONS");
/// The method of a route that takes every one.
pub const ANY: &str = "ANY";
/// Names that every part of an application uses for its own routes.
const EVERYDAY: Names =
    Names("app api r router routes route urls views bp blueprint config configure main index");

#[derive(Clone)]
pub struct Route {
    pub document: Arc<Document>,
    pub span: Span,
    /// Empty for a mount.
    pub method: String,
    /// What its own file puts before its path.
    pub prefix: String,
    /// `None` if it is computed.
    pub own_path: Option<String>,
    /// The variable that it is registered on.
    pub router: String,
    /// What serves it, or what is mounted, if that has a name.
    pub handler: String,
    /// No mount can put a prefix before it.
    pub is_absolute: bool,
    /// For a mount: what it mounts is routes, and not middleware.
    pub is_certain: bool,
}

impl Route {
    pub fn new(document: &Arc<Document>, span: Span, method: &str, path: Option<String>) -> Self {
        Self {
            document: document.clone(),
            span,
            method: method.to_uppercase(),
            prefix: String::new(),
            own_path: path,
            router: String::new(),
            handler: String::new(),
            is_absolute: false,
            is_certain: true,
        }
    }

    pub fn is_mount(&self) -> bool {
        self.method.is_empty()
    }

    pub fn line(&self) -> u32 {
        self.document.line_of(self.span)
    }

    pub fn path(&self) -> String {
        joined(&self.prefix, self.own_path.as_deref().unwrap_or("…"))
    }

    /// The function that registers it.
    pub fn function(&self) -> &str {
        let function = self.document.facts.enclosing_function(self.span);
        function.map_or("", |it| self.document.slice(it.name))
    }

    /// Whether this mount puts its path before that of `route`.
    pub fn mounts(&self, route: &Route) -> bool {
        if route.is_absolute {
            return false;
        }
        let mut names: Vec<&str> = words(&self.handler).collect();
        let imports = self.document.facts.imports.iter();
        let mut imports = imports.filter(|it| it.binding.as_deref() == names.first().copied());
        if let Some(import) = imports.next() {
            names.extend(import.module.split(['/', '.', ':']).chain(import.member.as_deref()));
        }
        let mut owners = [route.router.as_str(), route.function()].into_iter();
        if self.document.path == route.document.path {
            return self.span != route.span
                && self.router != route.router
                && owners.any(|it| names.first() == Some(&it))
                || !route.function().is_empty()
                    && route.function() != self.function()
                    && names.last() == Some(&route.function());
        }
        let (path, folder) = (&route.document.path, paths::folder(&route.document.path));
        let module = paths::module_name(path);
        let is_that_folder = names.contains(&paths::file_name(folder))
            || folder == paths::folder(&self.document.path);
        names.contains(&module) && (is_that_folder || !EVERYDAY.has(module))
            || owners.any(|it| names.last() == Some(&it) && !EVERYDAY.has(&it.to_lowercase()))
    }
}

/// With one slash before each segment.
pub fn joined(prefix: &str, path: &str) -> String {
    let parts = [prefix, path].map(|it| it.trim_start_matches('^').trim_end_matches('$'));
    let segments = parts.iter().flat_map(|it| it.split('/')).filter(|it| !it.is_empty());
    format!("/{}", Vec::from_iter(segments).join("/"))
}

/// The same for paths that differ only in how they name and spell their parameters.
pub fn pattern(path: &str) -> String {
    let mut depth = 0;
    let segments = path.split(|it| {
        depth += i32::from("([{".contains(it)) - i32::from(")]}".contains(it));
        it == '/' && depth == 0
    });
    let segment = |it: &str| match it.find([':', '{', '<', '[', '(', '*']) {
        Some(at) if at == 0 || !it[at..].starts_with(':') => format!("/{}{{}}", &it[..at]),
        _ => format!("/{it}"),
    };
    segments.filter(|it| !it.is_empty()).map(segment).collect()
}
