//! Calls: which function is meant, and whether its summary will do.

use afterpass_index::{Mention, Resolution, Symbol};
use afterpass_syntax::flow::{Argument, Id, Op};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Names, Span};

use crate::analysis::{FunctionId, Limit};
use crate::catalogue::{Role, Use};
use crate::labels::{is_enum, is_harmless_type, joined};
use crate::run::{Frame, Run, Scope, Target};
use crate::store::Object;
use crate::summary::Inputs;
use crate::trace::Event;
use crate::value::{Callable, Key, Marks, Root, Value};
use afterpass_workspace::Danger;

const MOST_TARGETS: usize = 6;
/// How many functions are run inside each other for the sake of their constants or closures.
const DEEPEST_INLINING: usize = 3;
const DEEPEST_CLOSURES: usize = 24;

#[derive(Default)]
pub struct Call {
    pub id: Id,
    pub span: Span,
    pub name: Key,
    pub label: Key,
    pub receiver: Option<Value>,
    /// The code that gave the receiver.
    pub base: Option<Id>,
    pub arguments: Vec<Given>,
    pub is_new: bool,
}

pub struct Given {
    pub name: Option<Key>,
    pub value: Value,
    pub id: Id,
    pub is_spread: bool,
}

impl Call {
    pub fn argument(&self, position: usize) -> Option<&Value> {
        self.arguments.get(position).filter(|it| it.name.is_none()).map(|it| &it.value)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().map(|it| &it.value)
    }

    /// By a word of the catalogue's `arguments`.
    pub fn chosen(&self, word: &str) -> Vec<Value> {
        match (word, word.parse()) {
            ("receiver", _) => self.receiver.iter().cloned().collect(),
            ("all", _) => self
                .arguments
                .iter()
                .filter(|it| it.name.is_none())
                .map(|it| it.value.clone())
                .collect(),
            (_, Ok(position)) => self.argument(position).into_iter().cloned().collect(),
            _ => self
                .arguments
                .iter()
                .filter(|it| it.name.as_deref() == Some(word))
                .map(|it| it.value.clone())
                .collect(),
        }
    }
}

impl Run<'_, '_> {
    pub fn call(&mut self, id: Id, callee: Id, arguments: &[Argument], is_new: bool) -> Value {
        let file = self.file();
        let (callee, cast) = match file.flow()[callee] {
            Op::Cast(inner, written) => (inner, written),
            _ => (callee, Span::default()),
        };
        let name = file.last_name(callee);
        let mut call = Call {
            id,
            span: self.span(id),
            name: name.map_or("", |it| file.text(it)).into(),
            is_new,
            ..Call::default()
        };
        let mut function = Value::default();
        match file.flow()[callee] {
            Op::Member(base, _) => {
                let receiver = self.evaluate(base);
                function.functions = self.store.field(&receiver, &call.name).functions;
                // On the JVM a lambda is called through its interface's method.
                if Names("get apply accept call run test invoke").has(&call.name) {
                    function.functions.extend(&receiver.functions);
                }
                call.label = joined(receiver.label.as_deref(), &call.name);
                (call.receiver, call.base) = (Some(receiver), Some(base));
            }
            Op::Name(_) if self.variable(&call.name).is_none() => {
                call.label = file.qualified(&call.name)
            }
            _ => {
                function = self.evaluate(callee);
                call.label = function.label.clone().unwrap_or_default();
            }
        }
        for argument in arguments {
            let (name, value) =
                (argument.name.map(|it| file.text(it).into()), self.evaluate(argument.value));
            call.arguments.push(Given {
                name,
                value,
                id: argument.value,
                is_spread: argument.is_spread,
            });
        }
        if self.store.is_dead {
            return Value::default();
        }
        // A name that was imported means what it was imported as.
        let spelling = if call.receiver.is_some() { file.spelling(callee) } else { String::new() };
        let mut rows = file.catalogue.find(Use::Value, &[&call.label, &spelling]);
        let mut value = None;
        if rows.iter().any(|it| it.is_own) {
            rows.retain(|it| it.is_own);
        } else if !function.functions.is_empty() {
            value = Some(self.invoke_any(&function.functions, &call));
        } else if !rows.iter().any(|it| it.role == Role::Source) {
            value = self.of_project(&call, name, callee);
        }
        let mut value = value.unwrap_or_else(|| self.of_library(&call, &rows));
        if is_harmless_type(file.text(cast)) {
            value.taints.clear();
        } else if value.has_source() && cast != Span::default() {
            value.class = self.class_in(cast);
        }
        value.label.get_or_insert(call.label);
        value
    }

    /// `None` unless the project has the function's code, or it is one of its types.
    fn of_project(&mut self, call: &Call, name: Option<Span>, callee: Id) -> Option<Value> {
        let file = self.file();
        let model = file.document.model();
        let constructor = |run: &Self| {
            let found = model
                .calls_in(call.span)
                .find(|it| it.1.span.end == call.span.end || it.1.span.start == call.span.start)?;
            run.analysis.resolver.callee(&file.document, found.0)
        };
        if matches!(file.flow()[callee], Op::This) {
            let function = self.analysis.function(&constructor(self)?)?;
            return Some(self.invoke(Callable { function, scope: None }, call, self.this()));
        }
        let property = crate::library::property(&call.name, "get").unwrap_or(call.name.clone());
        if call.arguments.is_empty()
            && call.receiver.as_ref().is_some_and(|it| self.is_harmless_in(it, &property))
        {
            return Some(Value::default());
        }
        let symbols = self.targets(call, name?);
        if symbols.first().is_some_and(is_enum) {
            return Some(Value::default());
        }
        if let Some(class) = symbols
            .first()
            .filter(|it| matches!(it.kind(), DeclarationKind::Class | DeclarationKind::Constructor))
        {
            let constructor = constructor(self).filter(|it| it.kind().is_callable());
            let class = if class.kind() == DeclarationKind::Class {
                class.clone()
            } else {
                class.parent()?
            };
            return self.construct(call, class, constructor);
        }
        let functions = symbols.iter().filter(|it| it.kind().is_callable() && !is_stub(it));
        let functions = Vec::from_iter(functions.filter_map(|it| self.analysis.function(it)));
        if functions.len() > MOST_TARGETS {
            self.analysis.hit(Limit::Implementations, self.function);
        }
        let callables = Vec::from_iter(
            functions
                .into_iter()
                .take(MOST_TARGETS)
                .map(|function| Callable { function, scope: None }),
        );
        let returns = symbols
            .first()?
            .declaration()
            .type_span
            .map(|it| symbols[0].document.slice(it))
            .unwrap_or_default();
        if callables.is_empty() {
            // As for a record's accessor, or a query that a framework implements.
            let is_number = is_harmless_type(returns) && file.family != Family::JavaScript;
            return is_number.then(Value::default);
        }
        let value = self.invoke_any(&callables, call);
        let home = self.analysis.files[callables[0].function.file].clone();
        Some(if returns.starts_with('(') { value } else { home.typed(value, returns) })
    }

    fn targets(&self, call: &Call, name: Span) -> Vec<Symbol> {
        let (resolver, family) = (&self.analysis.resolver, self.frame.file.family);
        let class = call.receiver.as_ref().and_then(|it| it.class.as_ref());
        let declared = match self.resolution(name) {
            Resolution::Resolved(symbol) => vec![symbol],
            Resolution::Ambiguous(symbols) => symbols,
            Resolution::Unknown
                if class.is_none() && (call.receiver.is_some() || family == Family::Jvm) =>
            {
                self.namesakes(call)
            }
            _ => Vec::new(),
        };
        if let Some(class) = class.filter(|class| {
            declared.iter().all(|it| it.is_member() && resolver.owner(it).as_ref() != Some(class))
        }) && let Some(own) = resolver.member(class, &call.name).symbol()
        {
            return vec![own];
        }
        let with_bodies = declared.into_iter().flat_map(|symbol| {
            let is_open = symbol.kind().is_callable()
                && (symbol.declaration().body.is_none() || is_stub(&symbol));
            let others = if is_open { resolver.implementations(&symbol) } else { Vec::new() };
            [symbol].into_iter().chain(others.into_iter().filter(|it| !it.is_test_code()))
        });
        with_bodies.collect()
    }

    /// Without types, a name of several words that few methods have tells which are meant.
    /// In a Kotlin lambda, a plain name too might be a member of an unknown receiver.
    fn namesakes(&self, call: &Call) -> Vec<Symbol> {
        let index = self.analysis.resolver.index;
        let is_telling = call.receiver.is_none()
            || call.name.trim_matches('_').contains(|it: char| it == '_' || it.is_uppercase());
        let mut homes = index.mentions(self.frame.file.family, &call.name);
        homes.retain(|it| {
            is_telling
                && it.1.contains(Mention::DEFINED)
                && !afterpass_index::paths::is_test(it.0.path)
        });
        let documents =
            homes.iter().filter(|_| homes.len() <= 2).filter_map(|it| index.document(it.0.path));
        let named = documents.flat_map(|it| {
            Vec::from_iter(it.model().named(&call.name).map(|id| Symbol::new(&it, id)))
        });
        let methods = Vec::from_iter(named.filter(|it| {
            // A call through the type's name would have been resolved.
            it.kind().is_callable()
                && !it.is(Modifiers::STATIC)
                && (it.is_member() || it.declaration().receiver.is_some())
                    == call.receiver.is_some()
        }));
        if methods.len() <= MOST_TARGETS { methods } else { Vec::new() }
    }

    fn construct(
        &mut self,
        call: &Call,
        class: Symbol,
        constructor: Option<Symbol>,
    ) -> Option<Value> {
        let function = constructor.as_ref().and_then(|it| self.analysis.function(it));
        let fields = match &constructor {
            Some(constructor) => Vec::from_iter(
                constructor
                    .parameters()
                    .filter(|it| function.is_none() || it.is(Modifiers::PROPERTY)),
            ),
            None => class
                .members()
                .filter(|it| it.kind() == DeclarationKind::Field && !it.is(Modifiers::STATIC))
                .collect(),
        };
        let mut object = Object::default();
        for (position, given) in
            call.arguments.iter().enumerate().filter(|_| function.is_none() || !fields.is_empty())
        {
            let key = given
                .name
                .clone()
                .or(fields.get(position).filter(|_| !given.is_spread).map(|it| it.name().into()));
            let value =
                if given.is_spread { self.derived([&given.value]) } else { given.value.clone() };
            object.set(key, self.traced(value, self.span(given.id), Event::Stored));
        }
        let made = Value { class: Some(class), ..self.store.allocate(object) };
        function.into_iter().for_each(|function| {
            _ = self.invoke(Callable { function, scope: None }, call, made.clone())
        });
        Some(made)
    }

    pub fn invoke_getter(&mut self, getter: &Symbol, this: &Value, whole: Id) -> Value {
        let call = Call { id: whole, span: self.span(whole), ..Call::default() };
        let function = self.analysis.function(getter);
        function
            .map(|function| self.invoke(Callable { function, scope: None }, &call, this.clone()))
            .unwrap_or_default()
    }

    fn invoke_any(&mut self, callables: &[Callable], call: &Call) -> Value {
        let this = call.receiver.clone().unwrap_or_else(|| self.this());
        if let [only] = callables {
            return self.invoke(*only, call, this);
        }
        let ways = Vec::from_iter(
            callables.iter().filter_map(|it| self.aside(|run| run.invoke(*it, call, this.clone()))),
        );
        self.store.merge(&ways)
    }

    /// For each parameter, its value and the code that gave it.
    fn matched(&mut self, function: FunctionId, call: &Call) -> Vec<(Value, Option<Id>)> {
        let home = self.analysis.files[function.file].clone();
        let parameters = &home.function(function).parameters;
        let (named, plain): (Vec<&Given>, Vec<_>) =
            call.arguments.iter().partition(|it| it.name.is_some());
        let name_of = |at: usize| home.last_name(parameters[at].pattern).map(|it| home.text(it));
        let each = (0..parameters.len().max(1)).map(|at| {
            let Some(parameter) = parameters.get(at) else {
                return (call.argument(0).cloned().unwrap_or_default(), None);
            };
            let spread = plain.iter().take(at + 1).find(|it| it.is_spread);
            if parameter.is_rest {
                let takes_names =
                    home.family == Family::Python && home.text(parameter.span).starts_with("**");
                let mut object = Object::list(
                    plain
                        .iter()
                        .skip(at)
                        .filter(|_| !takes_names)
                        .map(|it| it.value.clone())
                        .collect(),
                );
                let spare = named.iter().filter(|it| {
                    takes_names && (0..at).all(|at| name_of(at) != it.name.as_deref())
                });
                spare.for_each(|it| object.set(it.name.clone(), it.value.clone()));
                plain
                    .iter()
                    .filter(|it| it.is_spread)
                    .for_each(|it| object.set(None, it.value.clone()));
                return (self.store.allocate(object), None);
            }
            match (named.iter().find(|it| it.name.as_deref() == name_of(at)), spread, plain.get(at))
            {
                (Some(given), ..) | (None, None, Some(given)) => {
                    (given.value.clone(), Some(given.id))
                }
                (None, Some(spread), _) => {
                    (self.store.field(&spread.value, &self.any_key(spread.id)), None)
                }
                _ => match parameter.default.map(|it| &home.flow()[it]) {
                    Some(Op::Constant(constant)) => (Value::of(constant.clone()), None),
                    _ => (Value::default(), None),
                },
            }
        });
        each.collect()
    }

    fn invoke(&mut self, callable: Callable, call: &Call, this: Value) -> Value {
        let (parameters, written): (Vec<_>, Vec<_>) =
            self.matched(callable.function, call).into_iter().unzip();
        let mut inputs = Inputs { this, parameters, span: call.span };
        if callable.scope.is_some() {
            return self.inline(callable, Inputs { this: Value::default(), ..inputs });
        }
        let Some(summary) = self.analysis.summary(callable.function) else {
            return self.derived(call.values());
        };
        let is_given = |test: &dyn Fn(usize, &Value) -> bool| {
            inputs.parameters.iter().enumerate().any(|(at, it)| test(at, it))
        };
        let is_request = |it: &Value| {
            it.label
                .as_deref()
                .is_some_and(|it| matches!(it.rsplit('.').next(), Some("req" | "request")))
        };
        let is_special = summary.returns_closure
            || is_given(&|_, it| !it.functions.is_empty())
            || is_given(&|at, it| is_request(it) && self.is_renamed(callable.function, at))
            || is_given(&|at, it| it.constant.is_some() && summary.deciding.contains(&at))
                && (is_given(&|_, it| !self.store.flat(it).taints.is_empty())
                    || self.store.flat(&inputs.this).has_source());
        let depth = self
            .inlined
            .iter()
            .filter(|it| !self.analysis.files[it.file].function(**it).is_closure)
            .count();
        if is_special
            && depth < DEEPEST_INLINING
            && callable.function != self.function
            && !self.inlined.contains(&callable.function)
        {
            inputs.parameters = inputs
                .parameters
                .into_iter()
                .map(|it| self.traced(it, call.span, Event::Passed))
                .collect();
            return self.inline(callable, inputs);
        }
        let value = self.apply(&summary, &inputs, &|root| match root {
            Root::Parameter(at) => *written.get(*at)?,
            Root::This => call.base,
            _ => None,
        });
        // A function that rewrites its input, and is named for what it makes it safe for, is believed.
        let name = call.name.to_lowercase();
        let is_cleaning = ["sanitiz", "sanitis", "escape"].iter().any(|it| name.contains(it))
            && !name.contains("unescape");
        let home = &self.analysis.files[callable.function.file];
        let rewrites = || {
            ["eplace", "sub(", "filter", "translate", "switch", "append"]
                .iter()
                .any(|it| home.text(home.function(callable.function).span).contains(it))
        };
        let escapes = || home.text(home.function(callable.function).span).contains("&lt;");
        let marks = (is_cleaning && rewrites()).then(|| {
            crate::library::safe_by_name(&name)
                .or(escapes().then(|| Marks::safe_for(&[Danger::Html])))
        });
        value.marked(marks.flatten().unwrap_or_default())
    }

    /// Whether the function takes a request under a name that does not show it.
    fn is_renamed(&self, function: FunctionId, position: usize) -> bool {
        let home = &self.analysis.files[function.file];
        let parameter = home.function(function).parameters.get(position);
        matches!(home.family, Family::Python | Family::JavaScript)
            && parameter.is_some_and(|it| !home.text(it.span).to_lowercase().contains("req"))
    }

    /// Runs the function's code here, with the values that it is really given.
    pub fn inline(&mut self, callable: Callable, mut inputs: Inputs) -> Value {
        if self.store.is_dead
            || self.inlined.contains(&callable.function)
            || self.inlined.len() >= DEEPEST_CLOSURES
        {
            return self.derived(&inputs.parameters);
        }
        let file = self.analysis.files[callable.function.file].clone();
        let start = self.store.mark();
        let frame = Frame {
            exit: Some(Target { mark: start.clone(), ways: Vec::new() }),
            own_from: callable.scope.is_none().then(|| self.analysis.traces.newest()).filter(
                |_| {
                    !inputs.parameters.iter().enumerate().any(|(at, it)| {
                        it.label
                            .as_deref()
                            .is_some_and(|it| it.ends_with("req") || it.ends_with("request"))
                            && self.is_renamed(callable.function, at)
                    })
                },
            ),
            ..Frame::new(file.clone(), callable.function, self.scopes.len())
        };
        self.scopes.push(Scope { parent: callable.scope, is_function: true, ..Scope::default() });
        let outer = std::mem::replace(&mut self.frame, frame);
        self.inlined.push(callable.function);
        if callable.scope.is_some() {
            self.closures.1.insert(callable.function);
            inputs.parameters = self.with_requests(inputs.parameters);
        }
        self.enter(inputs);
        self.evaluate(file.function(callable.function).body);
        self.inlined.pop();
        let end = self.store.way_since(&start, Value::default());
        self.store.undo(&start);
        let returns =
            std::mem::replace(&mut self.frame, outer).exit.map(|it| it.ways).unwrap_or_default();
        self.store.merge(returns.iter().chain(&end))
    }
}

/// It is there to be overridden.
fn is_stub(function: &Symbol) -> bool {
    let body = function.declaration().body.map_or("", |it| function.document.slice(it));
    function.is(Modifiers::ABSTRACT)
        || body.len() < 400
            && ["NotImplemented", "UnsupportedOperation", "not implemented"]
                .iter()
                .any(|it| body.contains(it))
}
