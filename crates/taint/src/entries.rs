//! The parameters that a framework fills from a request, and the results that it sends as a page.

use afterpass_index::{Symbol, paths};
use afterpass_syntax::flow::{Binding, Op, Parameter};
use afterpass_syntax::{Family, Names, Span};
use afterpass_workspace::{Danger, When};

use crate::catalogue::Use;
use crate::labels::{both, is_enum, is_harmless_type};
use crate::names::THIS;
use crate::run::Run;
use crate::store::Object;
use crate::summary::{Inputs, Sink};
use crate::trace::Event;
use crate::value::{Marks, Root, Taint, Value};

const PYTHON_ROUTES: Names =
    Names("*.route *.get *.post *.put *.patch *.delete *.api_route *.websocket");
const METHODS: Names = Names("GET POST PUT PATCH DELETE");
/// What a framework gives to a handler of its own accord.
const PROVIDED: Names = Names(
    "*Request *Response *Session Model* *Principal Authentication BindingResult Errors Locale Pageable *Attributes \
     BackgroundTasks WebSocket *Dep *Exchange UriComponentsBuilder Current*",
);

impl Run<'_, '_> {
    /// Gives the function its object and its parameters.
    pub fn enter(&mut self, inputs: Inputs) {
        let file = self.file();
        let function = file.function(self.frame.function);
        if !function.is_closure || !inputs.this.objects.is_empty() {
            let slot = self.declare(THIS, inputs.this);
            let own = function.receiver.map(|it| (file.text(it).into(), Some(slot)));
            self.scopes[self.frame.scope].variables.extend(own);
        }
        let mut given = inputs.parameters.into_iter();
        if function.is_closure && function.parameters.is_empty() && file.family == Family::Jvm {
            given.next().into_iter().for_each(|it| _ = self.declare("it", it));
        }
        for parameter in &function.parameters {
            let value =
                self.traced(given.next().unwrap_or_default(), parameter.span, Event::Received);
            match file.flow()[parameter.pattern] {
                Op::Name(name) => {
                    let label = value.label.clone().or_else(|| Some(file.text(name).into()));
                    self.assign_name(name, Value { label, ..value }, Binding::Block);
                }
                _ => {
                    let written = file
                        .text(Span { start: self.span(parameter.pattern).end, ..parameter.span });
                    let label = both(value.label.clone(), file.type_label(written));
                    self.assign(parameter.pattern, Value { label, ..value }, Binding::Block);
                }
            }
        }
    }

    fn symbol(&self) -> Option<Symbol> {
        self.frame.file.declared_at(self.frame.file.function(self.frame.function).name)
    }

    /// The annotation that makes the function a route.
    pub fn route(&self) -> Option<String> {
        let (symbol, file) = (self.symbol()?, &self.frame.file);
        let is_route = |name: &str| match file.family {
            Family::Python => PYTHON_ROUTES.has(name) && !name.ends_with("mock.patch"),
            Family::Jvm => name.ends_with("Mapping") || METHODS.has(name),
            _ => false,
        };
        let found = symbol.declaration().annotations.iter().find(|it| is_route(file.text(it.name)));
        found.map(|it| file.text(it.span).to_owned())
    }

    fn imports(&self, module: &str) -> bool {
        self.frame.file.document.facts.imports.iter().any(|it| it.module.starts_with(module))
    }

    /// Adds what comes from a request to the values of the function's parameters.
    pub fn with_requests(&mut self, mut values: Vec<Value>) -> Vec<Value> {
        let file = self.file();
        let (function, route) = (file.function(self.frame.function), self.route());
        values.resize_with(values.len().max(function.parameters.len()), Value::default);
        for (position, (parameter, value)) in
            function.parameters.iter().zip(&mut values).enumerate()
        {
            if let Some(name) = self.requested(parameter, position, route.as_deref()) {
                *value = self.filled_by_request(std::mem::take(value), &name, parameter);
            } else if file.family == Family::Rust
                && ["State<", "Data<", "Extension<"]
                    .iter()
                    .any(|it| file.text(parameter.span).contains(it))
            {
                value.class = self.class_in(parameter.span);
            } else if position == 0
                && file.family == Family::JavaScript
                && METHODS.has(file.text(function.name))
            {
                value.label = Some("request".into());
            }
        }
        values
    }

    fn filled_by_request(&mut self, mut value: Value, name: &str, parameter: &Parameter) -> Value {
        let file = self.file();
        let code = file.text(parameter.span);
        let carrier = ["Cookie", "Header"].into_iter().find(|it| code.contains(it));
        let mut taint = self.source(carrier.unwrap_or(name), parameter.span);
        if carrier.is_some() && file.family != Family::Rust {
            taint.origin.extend(&code.split('"').nth(1).unwrap_or(name).into());
        }
        // As in `Path<(u64, String)>`.
        if let Some(types) = code.split_once("<(").and_then(|it| it.1.split(')').next()) {
            let part = |(at, written): (usize, &str)| {
                file.typed(
                    self.store.field(&Value::tainted([taint.clone()]), &at.to_string().into()),
                    written,
                )
            };
            let parts = types.split(',').enumerate().map(part).collect();
            return self.store.allocate(Object::list(parts));
        }
        value.add(taint);
        Value { class: self.class_in(parameter.span), ..value }
    }

    /// The project's class that is named last in that code.
    pub fn class_in(&self, span: Span) -> Option<Symbol> {
        let file = &self.frame.file;
        let name = afterpass_index::words(file.text(span))
            .filter(|it| it.starts_with(char::is_uppercase))
            .last()?;
        let symbol = self.analysis.resolver.lookup(&file.document, span.start, name).symbol();
        symbol.filter(|it| it.kind() == afterpass_syntax::DeclarationKind::Class)
    }

    /// The name of the source, if the parameter is one.
    fn requested(
        &self,
        parameter: &Parameter,
        position: usize,
        route: Option<&str>,
    ) -> Option<String> {
        let file = &self.frame.file;
        let (code, function) = (file.text(parameter.span), file.function(self.frame.function));
        let symbol = file.last_name(parameter.pattern).and_then(|it| file.declared_at(it));
        let name = file.last_name(parameter.pattern).map_or("parameters", |it| file.text(it));
        let written = match file.family {
            Family::Rust => code.split_once(": ").map(|it| it.1),
            _ => symbol.as_ref().and_then(|it| it.declaration().type_span).map(|it| file.text(it)),
        };
        let is_claim = code.to_lowercase().contains("bool")
            && (code.contains("Cookie") || code.contains("Header"));
        if written.is_some_and(is_harmless_type) && file.family != Family::JavaScript && !is_claim
            || written.is_some_and(|it| self.is_enum(it))
        {
            return None;
        }
        let tokens = file.document.facts.tokens_in(parameter.span);
        let marks = code
            .split('@')
            .skip(1)
            .filter_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '.').next());
        let (marks, label) =
            (Vec::from_iter(marks), written.and_then(|it| file.type_label(it)).unwrap_or_default());
        let is_marked = !file.catalogue.find(Use::Annotation, &marks).is_empty()
            && !code.contains("ParseIntPipe")
            && !marks.contains(&"Pattern");
        let is_extractor =
            !file.catalogue.find(Use::ParameterType, &[&label]).is_empty() && !code.contains('&');
        let has_word = |words: Names| tokens.iter().any(|it| words.has(file.text(it.span)));
        let is_provided = PROVIDED.has(label.rsplit('.').next().unwrap_or_default());
        let is_filled = match (file.family, route) {
            (Family::Python, Some(_)) if self.imports("fastapi") => {
                !is_provided
                    && !has_word(Names("Depends Security pattern regex"))
                    && !self.is_dependency(written)
            }
            (Family::Python, Some(route)) => {
                [format!("<{name}>"), format!("path:{name}>"), format!("string:{name}>")]
                    .iter()
                    .any(|it| route.contains(it))
            }
            (Family::Python, None) => {
                !Names("request args pk id *_id format").has(name)
                    && (position > 0 && self.is_django_view() || self.is_method_view())
            }
            (Family::Jvm, Some(_)) => {
                marks.iter().all(|it| matches!(*it, "Valid" | "Validated")) && !is_provided
            }
            (Family::Rust, _) => {
                name == "body"
                    && written == Some("String")
                    && (self.imports("axum") || self.imports("actix"))
            }
            (Family::JavaScript, _)
                if file.document.text.as_str().trim_start().get(1..11) == Some("use server") =>
            {
                !function.is_closure
                    && file
                        .document
                        .text
                        .line(file.document.line_of(function.span))
                        .starts_with("export")
            }
            (Family::JavaScript, _) => {
                let is_next = matches!(paths::stem(&file.document.path), "route" | "page")
                    && !function.is_closure;
                is_next && has_word(Names("params searchParams"))
            }
            _ => false,
        };
        (is_marked || is_extractor || is_filled).then(|| name.to_owned())
    }

    fn named_type(&self, written: &str) -> Option<Symbol> {
        let name = Some(written).filter(|it| {
            it.chars().all(char::is_alphanumeric) && !matches!(*it, "str" | "String" | "string")
        })?;
        let start = self.frame.file.function(self.frame.function).span.start;
        self.route()?;
        self.analysis.resolver.lookup(&self.frame.file.document, start, name).symbol()
    }

    fn is_enum(&self, written: &str) -> bool {
        self.named_type(written).is_some_and(|it| is_enum(&it))
    }

    /// As for `Session = Annotated[…, Depends(…)]`.
    fn is_dependency(&self, written: Option<&str>) -> bool {
        let alias = written.and_then(|it| self.named_type(it)).filter(|it| !it.kind().is_type());
        alias.is_some_and(|it| it.document.slice(it.declaration().span).contains("Depends"))
    }

    /// It takes the request first, and a URL table names it or it is a view's method.
    fn is_django_view(&self) -> bool {
        let file = &self.frame.file;
        let function = file.function(self.frame.function);
        let (name, first) = (
            file.text(function.name),
            function.parameters.first().and_then(|it| file.last_name(it.pattern)),
        );
        let is_listed = || {
            let files = self.analysis.resolver.index.mentions(Family::Python, name);
            files.iter().any(|it| paths::stem(it.0.path) == "urls")
        };
        first.is_some_and(|it| file.text(it) == "request")
            && if function.receiver.is_some() {
                METHODS.has(&name.to_uppercase())
            } else {
                is_listed()
            }
    }

    fn is_method_view(&self) -> bool {
        let is_view = |class: Symbol| {
            ["MethodView", "Resource)"]
                .iter()
                .any(|it| class.document.text.line(class.line()).contains(it))
        };
        self.symbol().is_some_and(|it| {
            METHODS.has(&it.name().to_uppercase()) && it.parent().is_some_and(is_view)
        })
    }

    /// A string that a route returns is a page.
    pub fn answered(&mut self, value: &Value, span: Span) {
        let Some(route) = self.route().filter(|_| span != Span::default()) else { return };
        let text = self.frame.file.document.text.as_str();
        let wanted = match self.frame.file.family {
            Family::Python if self.imports("flask") || route.contains("HTMLResponse") => {
                Marks::BUILT
            }
            Family::Jvm
                if (text.contains("@RestController") || text.contains("@ResponseBody"))
                    && !route.contains("JSON")
                    && !route.contains("PLAIN") =>
            {
                Marks::MARKUP
            }
            _ => return,
        };
        let is_pair = self.frame.file.text(span).contains(", ")
            && !self.frame.file.text(span).contains("return [");
        let body = self
            .items(value)
            .filter(|_| is_pair)
            .and_then(|it| it.first().cloned())
            .unwrap_or(value.clone());
        let is_plain = |it: &&Taint| {
            wanted == Marks::BUILT
                && !it.marks.contains(Marks::DERIVED)
                && !matches!(&it.origin.root, Root::Source(name) if name.contains("json"))
        };
        let sink = Sink {
            place: self.place(span),
            name: "the response".into(),
            danger: Danger::Html,
            when: When::Text,
        };
        for taint in body
            .taints
            .iter()
            .filter(|it| it.origin.is_source() && (it.marks.contains(wanted) || is_plain(it)))
        {
            self.arrived(taint.clone(), &sink);
        }
    }
}
