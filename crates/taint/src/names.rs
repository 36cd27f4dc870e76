//! Reading variables, fields, elements and globals.

use std::rc::Rc;

use afterpass_index::{Resolution, Symbol};
use afterpass_syntax::flow::{Constant, Id};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Names, Span};
use afterpass_workspace::Danger;

use crate::analysis::{FunctionId, Place};
use crate::catalogue::{Role, Use};
use crate::labels::{is_enum, is_harmless_field, joined};
use crate::run::Run;
use crate::store::Slot;
use crate::trace::Event;
use crate::value::{Callable, Checked, Key, Marks, Root, Taint, Value};

/// No name in any of the languages is spelt so.
pub const THIS: &str = " this";

/// What a name that is no local variable stands for.
pub enum Outside {
    Field(Symbol),
    Global(Symbol),
    Function(FunctionId),
    Unknown,
}

impl Run<'_, '_> {
    pub fn variable(&self, name: &str) -> Option<Slot> {
        let scopes = std::iter::successors(Some(self.frame.scope), |it| self.scopes[*it].parent);
        scopes.into_iter().find_map(|it| *self.scopes[it].variables.get(name)?)
    }

    pub fn declare(&mut self, name: &str, value: Value) -> Slot {
        let slot = self.store.new_slot();
        self.scopes[self.frame.scope].variables.insert(name.into(), Some(slot));
        self.store.set(slot, value);
        slot
    }

    pub fn this(&self) -> Value {
        self.variable(THIS).map(|it| self.store.get(it)).unwrap_or_default()
    }

    /// What the project declares that the name there can mean.
    pub fn resolution(&self, name: Span) -> Resolution {
        let (file, resolver) = (&self.frame.file, &self.analysis.resolver);
        let (text, model) = (file.text(name), file.document.model());
        let is_declared =
            model.named(text).next().is_some() || self.analysis.is_defined(file.family, text);
        let reference = model.references_in(name).first().filter(|_| is_declared);
        reference.map_or(Resolution::External(String::new()), |it| {
            resolver.resolve(&file.document, it.expression)
        })
    }

    pub fn symbols(&self, name: Span) -> Vec<Symbol> {
        match self.resolution(name) {
            Resolution::Resolved(symbol) => vec![symbol],
            Resolution::Ambiguous(symbols) => symbols,
            _ => Vec::new(),
        }
    }

    pub fn outside(&mut self, name: Span) -> Outside {
        let (file, text) = (self.file(), self.frame.file.text(name).to_owned());
        // A type's members are looked up when they are used, which spares parsing its file.
        let is_type = text.starts_with(char::is_uppercase)
            && text.contains(char::is_lowercase)
            && file.family != Family::Go;
        let Some(symbol) = (!is_type).then(|| self.symbols(name).pop()).flatten() else {
            return Outside::Unknown;
        };
        let is_single = |it: Symbol| it.is(Modifiers::SINGLETON | Modifiers::COMPANION);
        match symbol.kind() {
            DeclarationKind::Field
                if !symbol.is(Modifiers::STATIC)
                    && !symbol.parent().is_some_and(is_single)
                    && file.family == Family::Jvm =>
            {
                Outside::Field(symbol)
            }
            DeclarationKind::Field | DeclarationKind::Variable if !symbol.is_local() => {
                Outside::Global(symbol)
            }
            DeclarationKind::Function => {
                self.analysis.function(&symbol).map_or(Outside::Unknown, Outside::Function)
            }
            _ => Outside::Unknown,
        }
    }

    pub fn named(&mut self, name: Span) -> Value {
        let file = self.file();
        let text = file.text(name);
        if let Some(slot) = self.variable(text) {
            return self.store.get(slot);
        }
        let mut value = match self.outside(name) {
            Outside::Field(field) => self.stored(&self.this(), &text.into(), &field),
            Outside::Global(global) => {
                self.stored(&self.store.get(self.globals), &global_key(&global), &global)
            }
            Outside::Function(function) => {
                Value { functions: vec![Callable { function, scope: None }], ..Value::default() }
            }
            Outside::Unknown => Value::default(),
        };
        if file.family == Family::Go && text.to_lowercase().starts_with("err") {
            value = value.with_sides([None, Some(Checked::default())]);
        }
        value.label.get_or_insert_with(|| file.qualified(text));
        value
    }

    /// A field or a global: its initial value if nothing changes it, and else what `holder` has.
    fn stored(&mut self, holder: &Value, key: &Key, symbol: &Symbol) -> Value {
        let Some(home) = self.analysis.file(&symbol.document) else { return Value::default() };
        let (declaration, name, flow) = (symbol.declaration(), symbol.name(), home.flow());
        let found = flow.initialisers.binary_search_by_key(&declaration.name, |it| it.0).ok();
        let initialiser = found.map(|at| flow.initialisers[at].1).filter(|it| *it != Id::default());
        let place = Place { file: home.number, span: declaration.name };
        let initial = initialiser.map(|id| {
            if !self.analysis.initial_values.contains_key(&place) {
                // It may be defined through itself.
                self.analysis.initial_values.insert(place, Rc::default());
                let mut run = Run::new(
                    self.analysis,
                    FunctionId { file: home.number, number: flow.functions.len() - 1 },
                );
                let value = run.evaluate(id);
                let shape = run.shape(&value);
                self.analysis.initial_values.insert(place, Rc::new(shape));
            }
            let shape = self.analysis.initial_values[&place].clone();
            self.rebuilt(&shape, &mut |_, value| Value { taints: Vec::new(), ..value.clone() })
        });
        let is_fixed = |it: &Value| {
            // A table that starts empty is there to be filled.
            let is_loud = !name.contains(char::is_lowercase)
                && self.store.objects(it).all(|it| it.length != Some(0));
            !home.is_written(symbol)
                && (is_loud
                    || it.objects.is_empty()
                    || !it.functions.is_empty()
                    || it.class.is_some())
        };
        let value = match initial {
            Some(initial) if is_fixed(&initial) => initial,
            _ => {
                let (value, initial) = (self.store.field(holder, key), initial.unwrap_or_default());
                Value { label: value.label.or(initial.label), ..value }
            }
        };
        home.declared(value, symbol)
    }

    pub fn member(&mut self, base: &Value, name: Span, whole: Id) -> Value {
        let file = self.file();
        let (text, is_own) = (
            file.text(name),
            base.taints.iter().any(|it| it.origin.root == Root::This && it.origin.path.is_empty()),
        );
        if is_harmless_member(text) || self.is_harmless_in(base, text) {
            return Value::default();
        }
        let mut value = self.store.field(base, &text.into());
        let is_constant = base.objects.is_empty()
            && text.len() > 2
            && !text.contains(char::is_lowercase)
            && base.taints.is_empty();
        if is_constant || is_own && file.document.model().named(text).next().is_some() {
            value = match self.symbols(name).pop() {
                Some(it)
                    if matches!(it.kind(), DeclarationKind::Field | DeclarationKind::Variable) =>
                {
                    self.stored(base, &text.into(), &it)
                }
                Some(it) if it.is(Modifiers::ACCESSOR) => {
                    return self.invoke_getter(&it, base, whole);
                }
                _ => value,
            };
        } else if value.has_source()
            || !value.taints.is_empty() && matches!(file.family, Family::Go | Family::Rust)
        {
            let reference = file.document.model().references_in(name).first();
            let field = reference.and_then(|it| {
                self.analysis.resolver.resolve(&file.document, it.expression).symbol()
            });
            if field.is_some_and(|it| is_harmless_field(&it)) {
                value.taints.clear();
            }
        }
        // The resolver does not see through Rust's wrappers, such as `State`.
        let class = base.class.as_ref().filter(|_| file.family == Family::Rust);
        if let Some(field) = class.and_then(|it| self.analysis.resolver.member(it, text).symbol())
            && let Some(home) = self.analysis.file(&field.document)
        {
            let written = field.declaration().declared_type;
            let class =
                written.and_then(|it| self.analysis.resolver.resolve(&field.document, it).symbol());
            value = Value { class: value.class.clone().or(class), ..home.declared(value, &field) };
        }
        if file.family == Family::Jvm && file.text(self.span(whole)).contains("::") {
            let function = self.symbols(name).pop().and_then(|it| self.analysis.function(&it));
            value.functions.extend(function.map(|function| Callable { function, scope: None }));
        }
        let marks = match (base.label.as_deref().unwrap_or_default(), text) {
            (_, "canonicalFile" | "canonicalPath") => Marks::NORMALISED,
            // An upload's `path` is the server's own choice.
            (label, "name" | "stem" | "fileName")
                if Names("File *.File Path *.Path *.PurePath").has(label)
                    && file.family != Family::JavaScript =>
            {
                Marks::safe_for(&[Danger::Path])
            }
            (label, "path" | "filename")
                if Names("*req.file *equest.file").has(label)
                    && file.family == Family::JavaScript =>
            {
                Marks::SAFE
            }
            _ => Marks::empty(),
        };
        self.labelled(value.marked(marks), base, text, whole)
    }

    /// Whether the request's data has a class, by which that field can hold no attack.
    pub fn is_harmless_in(&self, holder: &Value, name: &str) -> bool {
        let class = holder.class.as_ref().filter(|_| holder.has_source());
        let field = class.and_then(|it| self.analysis.resolver.member(it, name).symbol());
        let has_enum = |field: &Symbol| {
            let written = field.declaration().declared_type;
            written
                .and_then(|it| self.analysis.resolver.resolve(&field.document, it).symbol())
                .is_some_and(|it| is_enum(&it))
        };
        field
            .is_some_and(|it| !it.kind().is_callable() && (is_harmless_field(&it) || has_enum(&it)))
    }

    /// Names the value after its base, and makes it untrusted if that name is a source.
    pub fn labelled(&mut self, mut value: Value, base: &Value, name: &str, whole: Id) -> Value {
        let (file, label) = (self.file(), joined(base.label.as_deref(), name));
        if !base.has_source() && !file.catalogue.ending_in(name).is_empty() {
            let rows = file.catalogue.find(Use::Value, &[&label, &file.spelling(whole)]);
            // A route without variables has only one path.
            let is_fixed =
                || name == "path" && self.route().is_some_and(|it| !it.contains(['<', '{']));
            if rows.iter().any(|it| it.role == Role::Source) && !value.has_source() && !is_fixed() {
                value.taints = vec![self.source(&label, self.span(whole))];
            }
        }
        value.label.get_or_insert(label);
        value
    }

    pub fn source(&mut self, label: &str, span: Span) -> Taint {
        let names = Vec::from_iter(label.rsplit(' ').take(1).flat_map(|it| it.rsplit('.')).take(2));
        let name = Vec::from_iter(names.into_iter().rev()).join(".");
        let place = self.place(span);
        Taint::new(
            Root::Source(name.into()),
            self.analysis.traces.then(Default::default(), place, Event::Source),
        )
    }

    pub fn element(&mut self, base: &Value, key: &Value, written: Id) -> Value {
        self.note_use_as_constant([key]);
        if let (Some(text), Some(Constant::Number(at))) = (base.text(), &key.constant) {
            let character = text.chars().nth(*at as usize).filter(|_| !text.contains('\\'));
            return character
                .map(|it| Value::of(Constant::Text(it.to_string().into())))
                .unwrap_or_default();
        }
        // The same code reads the same element, as far as a guard on it is concerned.
        let any = || format!("?{}", self.frame.file.text(self.span(written))).into();
        let mut value = self.store.field(base, &key.key().unwrap_or_else(any));
        // To be found in a table of the program's own is to be one of its keys.
        if !key.taints.is_empty()
            && !self.store.flat(base).has_source()
            && base.taints.iter().all(|it| it.origin.root == Root::Globals)
        {
            value = value.with_sides([
                Some(Checked::default()),
                Some(Checked::of(&key.taints, Marks::SAFE)),
            ]);
        }
        Value { label: value.label.or(base.label.clone()), ..value }
    }
}

pub fn global_key(symbol: &Symbol) -> Key {
    format!("{} {}", symbol.document.path, symbol.name()).into()
}

fn is_harmless_member(name: &str) -> bool {
    matches!(name, "length" | "size" | "Size" | "ContentLength")
}
