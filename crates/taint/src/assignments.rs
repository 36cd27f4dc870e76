//! Writing variables, fields, elements and globals.

use crate::labels::{both, joined};
use crate::names::{Outside, global_key};
use crate::run::Run;
use crate::store::Object;
use crate::trace::Event;
use crate::value::{Key, Marks, Value};
use afterpass_index::Symbol;
use afterpass_syntax::flow::{Binding, Id, Op};
use afterpass_syntax::{Family, Names, Span};
use afterpass_workspace::Danger;

impl Run<'_, '_> {
    pub fn assign(&mut self, target: Id, value: Value, binding: Binding) {
        let file = self.file();
        match &file.flow()[target] {
            _ if self.store.is_dead => {}
            Op::Name(name) => {
                let value = self.traced(value, *name, Event::Stored);
                self.assign_name(*name, value, binding);
            }
            Op::Member(base, name) => {
                let holder = self.evaluate(*base);
                let names =
                    [&*joined(holder.label.as_deref(), file.text(*name)), &file.spelling(target)]
                        .map(str::to_owned);
                self.assigned_to_sink(&names, &value, self.span(target));
                let is_after_host =
                    Names("RawQuery Fragment search pathname hash").has(file.text(*name));
                let value = if is_after_host {
                    value.marked(Marks::safe_for(&[Danger::Url]))
                } else {
                    value
                };
                let value = self.traced(value, self.span(target), Event::Stored);
                self.write(holder, Some(*base), Some(file.text(*name).into()), value);
            }
            Op::Index(base, key) => {
                let (holder, key) = (self.evaluate(*base), self.evaluate(*key));
                self.note_use_as_constant([&key]);
                let value = self.traced(value, self.span(target), Event::Stored);
                self.write(holder, Some(*base), key.key(), value);
            }
            Op::List(parts) => {
                // Of the results of a Go library's function, the last is an error.
                let is_one = file.family == Family::Go
                    && !self.store.objects(&value).any(|it| it.length == Some(parts.len()));
                for (position, part) in parts.iter().enumerate() {
                    let taken = match (&file.flow()[*part], position) {
                        (Op::Part(_), _) => value.clone(),
                        (_, 0) if is_one => value.clone(),
                        _ if is_one && position + 1 == parts.len() => Value::default(),
                        _ => self.store.field(&value, &position.to_string().into()),
                    };
                    self.assign(*part, taken, binding);
                }
            }
            Op::Record { entries, .. } => {
                for (key, part) in entries {
                    let taken = match key.and_then(|it| self.evaluate(it).key()) {
                        Some(key) => {
                            self.labelled(self.store.field(&value, &key), &value, &key, *part)
                        }
                        None => value.clone(),
                    };
                    self.assign(*part, taken, binding);
                }
            }
            Op::Part(inner) | Op::Address(inner) => self.assign(*inner, value, binding),
            Op::Sequence(parts) if parts.len() == 1 => self.assign(parts[0], value, binding),
            _ => {}
        }
    }

    pub fn assign_name(&mut self, name: Span, value: Value, binding: Binding) {
        let file = self.file();
        let text = file.text(name);
        let mut value = match file.declared_at(name) {
            Some(symbol) => file.declared(value, &symbol),
            None => value,
        };
        let mut scopes =
            std::iter::successors(Some(self.frame.scope), |it| self.scopes[*it].parent);
        let home = match binding {
            Binding::None => None,
            Binding::Block => Some(self.frame.scope),
            Binding::Function => scopes.find(|it| {
                self.scopes[*it].is_function || self.scopes[*it].variables.contains_key(text)
            }),
        };
        if let Some(home) = home.filter(|it| !self.scopes[*it].variables.contains_key(text)) {
            self.scopes[home].variables.insert(text.into(), Some(self.store.new_slot()));
        }
        if let Some(slot) = self.variable(text) {
            // On the JVM a variable keeps its type.
            if binding == Binding::None && (value.label.is_none() || file.family == Family::Jvm) {
                value.label = both(value.label, self.store.get(slot).label);
            }
            return self.store.set(slot, value);
        }
        match self.outside(name) {
            Outside::Field(_) => self.write(self.this(), None, Some(text.into()), value),
            Outside::Global(global) => {
                self.write(self.store.get(self.globals), None, Some(global_key(&global)), value)
            }
            _ => {
                let global = file.document.model().named_in(Default::default(), text).next();
                match global.map(|it| Symbol::new(&file.document, it)) {
                    Some(global) => self.write(
                        self.store.get(self.globals),
                        None,
                        Some(global_key(&global)),
                        value,
                    ),
                    None => _ = self.declare(text, value),
                }
            }
        }
    }

    /// Puts the value into `holder`, which is what the code `written` gave.
    pub fn write(&mut self, holder: Value, written: Option<Id>, key: Option<Key>, value: Value) {
        self.note_effect(&holder, key.clone(), &value);
        let holder = self.with_object(holder, written);
        self.store.change(&holder, |object| object.set(key.clone(), value.clone()));
    }

    /// A value of which only its origin was known gets an object, to keep what is put into it.
    pub fn with_object(&mut self, mut holder: Value, written: Option<Id>) -> Value {
        if holder.objects.is_empty() {
            (holder.objects, holder.constant, holder.proof) =
                (self.store.allocate(Object::default()).objects, None, None);
            written.into_iter().for_each(|it| self.put_back(it, holder.clone()));
        }
        holder
    }

    /// As an assignment that neither the caller nor a trace needs to know of.
    fn put_back(&mut self, target: Id, value: Value) {
        let file = self.file();
        let (holder, written, key) = match &file.flow()[target] {
            Op::Name(name) => match (self.variable(file.text(*name)), self.outside(*name)) {
                (Some(slot), _) => return self.store.set(slot, value),
                (_, Outside::Field(_)) => (self.this(), None, Some(file.text(*name).into())),
                (_, Outside::Global(global)) => {
                    (self.store.get(self.globals), None, Some(global_key(&global)))
                }
                _ => {
                    self.declare(file.text(*name), value);
                    return;
                }
            },
            Op::Member(base, name) => {
                (self.evaluate(*base), Some(*base), Some(file.text(*name).into()))
            }
            Op::Index(base, key) => (self.evaluate(*base), Some(*base), self.evaluate(*key).key()),
            Op::Address(inner) => return self.put_back(*inner, value),
            _ => return,
        };
        let holder = self.with_object(holder, written);
        self.store.change(&holder, |object| object.set(key.clone(), value.clone()));
    }
}
