//! Calls: which function is meant.

use afterpass_index::{Mention, Resolution, Symbol};
use afterpass_syntax::flow::{Argument, Id, Op};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Names, Span};

use crate::analysis::Limit;
use crate::catalogue::{Role, Use};
use crate::labels::{is_enum, is_harmless_type, joined};
use crate::run::Run;
use crate::store::Object;
use crate::trace::Event;
use crate::value::{Callable, Key, Value};

const MOST_TARGETS: usize = 6;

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
