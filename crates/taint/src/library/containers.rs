//! Lists, maps, string builders and beans, by the names that their methods have everywhere.

use afterpass_syntax::flow::Constant;
use afterpass_syntax::{Family, Names};

use crate::calls::Call;
use crate::run::Run;
use crate::store::Object;
use crate::trace::Event;
use crate::value::{Key, Marks, Value};

const LISTS: Names = Names(
    "listOf mutableListOf arrayListOf arrayOf setOf mutableSetOf *Arrays.asList *List.of *Set.of *Stream.of *singletonList",
);
const MAPS: Names = Names("mapOf mutableMapOf hashMapOf *Map.of *Map.from dict");
const EMPTY: Names = Names(
    "*List *Map *Set *Deque *Map.new *Vec.new *Deque.new *Set.new make list dict set *ConfigParser",
);
const PUSHING: Names = Names("add append push offer addLast addElement push_back");
const WRITING: Names = Names("append appendLine push_str Write* write print println insert");
const MIXING: Names = Names(
    "addAll putAll extend update insert add unshift addFirst appendleft push_front setdefault putIfAbsent append* Add splice",
);
const REORDERING: Names = Names("sort* reverse shuffle remove* pop* shift poll* swap* retain*");
const PUTTING: Names = Names("put set Set insert Store setAttribute setProperty");
const GETTING: Names = Names(
    "get Get getlist getAll getOrDefault getOrNull getValue getFirst getString getAttribute getProperty at elementAt Load remove pop",
);

/// `name` for `getName` and `setName`.
pub fn property(method: &str, verb: &str) -> Option<Key> {
    let rest = method
        .strip_prefix(verb)
        .filter(|it| it.starts_with(|it: char| it.is_ascii_uppercase()))?;
    Some((rest[..1].to_lowercase() + &rest[1..]).into())
}

/// Several constants make one key, as a section and a name do.
fn compound(values: &[&Value]) -> Option<Key> {
    let keys: Option<Vec<Key>> = values.iter().map(|it| it.key()).collect();
    Some(keys?.join(" ").into())
}

impl Run<'_, '_> {
    /// Those of a list whose positions are known.
    pub fn items(&self, list: &Value) -> Option<Vec<Value>> {
        let object = self
            .store
            .objects(list)
            .next()
            .filter(|it| list.objects.len() == 1 && it.rest.is_none())?;
        (0..object.length?).map(|at| object.fields.get(&*at.to_string()).cloned()).collect()
    }

    /// A new list of both.
    pub fn appended(&mut self, list: &Value, more: &Value) -> Value {
        let mut object = self.store.objects(list).next().cloned().unwrap_or_default();
        if list.objects.len() != 1 || !list.taints.is_empty() {
            object = Object { rest: Some(self.store.flat(list)), ..Object::default() };
        }
        match self.items(more) {
            Some(items) => items.into_iter().for_each(|it| object.push(it)),
            None => {
                object.length = None;
                object.push(self.store.flat(more));
            }
        }
        self.store.allocate(object)
    }

    pub fn contained(&mut self, call: &Call) -> Option<Value> {
        self.created(call).or_else(|| {
            let values = Vec::from_iter(call.values());
            // Inside `buildString` and `apply`, the receiver goes without saying.
            let implicit = (self.frame.file.family == Family::Jvm
                && call.name.starts_with("append"))
            .then(|| self.this());
            let receiver = call.receiver.clone().or(implicit)?;
            self.put(call, &receiver, &values).or_else(|| self.taken(call, &receiver, &values))
        })
    }

    fn created(&mut self, call: &Call) -> Option<Value> {
        let values = Vec::from_iter(call.values().cloned());
        let object = match &*call.label {
            "append" if self.frame.file.family == Family::Go => {
                let spread =
                    call.arguments.last().filter(|it| it.is_spread).map(|it| it.value.clone());
                let more = spread.unwrap_or_else(|| {
                    self.store.allocate(Object::list(values.iter().skip(1).cloned().collect()))
                });
                return Some(self.appended(values.first()?, &more));
            }
            name if name.ends_with("String.new") || name.ends_with("String.with_capacity") => {
                return Some(Value::default());
            }
            name if LISTS.has(name) && values.len() == 1 && !values[0].objects.is_empty() => {
                return values.into_iter().next();
            }
            name if LISTS.has(name) => Object::list(values),
            name if MAPS.has(name) && !values.is_empty() => {
                let mut object = Object::default();
                let parts =
                    values.iter().flat_map(|it| self.items(it).unwrap_or_else(|| vec![it.clone()]));
                let parts = Vec::from_iter(
                    parts.flat_map(|it| self.items(&it).unwrap_or_else(|| vec![it.clone()])),
                );
                match call.arguments.iter().all(|it| it.name.is_some()) {
                    true => call
                        .arguments
                        .iter()
                        .for_each(|it| object.set(it.name.clone(), it.value.clone())),
                    false if parts.len() % 2 == 1 => return None,
                    false => parts.chunks(2).for_each(|it| object.set(it[0].key(), it[1].clone())),
                }
                object
            }
            name if EMPTY.has(name)
                && (call.receiver.is_none()
                    || call.is_new
                    || &*call.name == "new"
                    || name.ends_with("Parser"))
                && values.iter().all(|it| it.taints.is_empty() && it.objects.is_empty()) =>
            {
                Object::list(Vec::new())
            }
            _ => return None,
        };
        Some(self.store.allocate(object))
    }

    fn put(&mut self, call: &Call, receiver: &Value, values: &[&Value]) -> Option<Value> {
        let (name, family) = (&*call.name, self.frame.file.family);
        // What is only known by its name may be a module, a database or a response.
        let is_known = !receiver.objects.is_empty()
            || receiver.constant.is_some()
            || name == "setAttribute"
            || call.base.is_some_and(|it| self.is_held(it));
        let last = values.last().filter(|_| is_known).map(|it| (*it).clone());
        let is_list = self.store.objects(receiver).any(|it| it.length.is_some());
        let is_text =
            !is_list && (family != Family::Python || name == "write") || name == "push_str";
        if is_known
            && (REORDERING.has(name) && values.is_empty() || name == "clear")
            && name != "pop"
            && name != "shift"
        {
            self.store.change(receiver, |it| {
                if name == "clear" { *it = Object::list(Vec::new()) } else { it.shuffle() }
            });
            return Some(self.store.field(receiver, &self.any_key(call.id)));
        }
        let value = self.traced(last?, call.span, Event::Stored);
        match values {
            [_] if WRITING.has(name) && is_text => {
                let so_far = if receiver.objects.is_empty() {
                    receiver.clone()
                } else {
                    Value::joined(self.store.objects(receiver).flat_map(|it| it.rest.clone()))
                };
                let text = self.concatenated(&[so_far, value]);
                self.note_effect(receiver, None, &text);
                if family == Family::Rust && receiver.objects.is_empty() {
                    self.assign(call.base?, text, afterpass_syntax::flow::Binding::None);
                    return Some(Value::default());
                }
                let holder = self.with_object(receiver.clone(), call.base);
                self.store.change(&holder, |it| it.rest = Some(text.clone()));
                return Some(holder);
            }
            [_, ..] if PUSHING.has(name) && (values.len() == 1 || name == "push") => {
                let all = if values.len() == 1 {
                    vec![value]
                } else {
                    values.iter().map(|it| (*it).clone()).collect()
                };
                all.iter().for_each(|it| self.note_effect(receiver, None, it));
                let holder = self.with_object(receiver.clone(), call.base);
                self.store.change(&holder, |list| all.iter().for_each(|it| list.push(it.clone())));
                return Some(holder);
            }
            [keys @ .., _]
                if PUTTING.has(name)
                    && !keys.is_empty()
                    && (name != "insert" || family == Family::Rust && keys[0].text().is_some()) =>
            {
                self.note_use_as_constant(keys.iter().copied());
                self.write(receiver.clone(), call.base, compound(keys), value);
            }
            [_] if property(name, "set").is_some() || name == "set" => {
                self.write(receiver.clone(), call.base, property(name, "set"), value)
            }
            [_] if name == "extend" || name == "addAll" => {
                let both = self.appended(receiver, &value);
                let both = self.store.objects(&both).next().cloned()?;
                self.note_effect(receiver, None, &value);
                let holder = self.with_object(receiver.clone(), call.base);
                self.store.change(&holder, |it| *it = both.clone());
            }
            _ if MIXING.has(name) => {
                self.store.change(receiver, |it| {
                    if it.length.is_some() {
                        it.shuffle()
                    }
                });
                self.write(receiver.clone(), call.base, None, self.derived([&value]));
            }
            _ => return None,
        }
        Some(Value { taints: Vec::new(), ..receiver.clone() })
    }

    fn is_held(&self, id: afterpass_syntax::flow::Id) -> bool {
        let file = &self.frame.file;
        let name = file.last_name(id).map_or("", |it| file.text(it));
        let is_service = Names("*ession *db *DB *epo *epository *ervice *lient *ache *log *logger res response reply w app router model").has(name);
        !name.is_empty() && !is_service && !name.starts_with(char::is_uppercase)
    }

    fn taken(&mut self, call: &Call, receiver: &Value, values: &[&Value]) -> Option<Value> {
        let name = &*call.name;
        if receiver.objects.is_empty() && receiver.taints.is_empty() {
            return None;
        }
        let position = match (
            name,
            values.first().and_then(|it| it.constant.as_ref()),
            self.items(receiver),
        ) {
            ("remove" | "removeAt" | "pop", Some(Constant::Number(at)), Some(items)) => {
                usize::try_from(*at).ok().zip(Some(items))
            }
            ("pop" | "removeLast", None, Some(items)) if values.is_empty() => {
                items.len().checked_sub(1).zip(Some(items))
            }
            ("shift", None, Some(items)) => Some((0, items)),
            _ => None,
        };
        if let Some((at, mut items)) = position.filter(|it| it.0 < it.1.len()) {
            let taken = items.remove(at);
            self.store.change(receiver, |it| *it = Object::list(items.clone()));
            return Some(taken);
        }
        let has_field =
            |key: &Key| self.store.objects(receiver).any(|it| it.fields.contains_key(key));
        let is_whole = receiver.taints.iter().all(|it| !it.marks.contains(Marks::DERIVED));
        match values {
            [key, rest @ ..] if GETTING.has(name) => {
                if let Some(both) = compound(values).filter(|it| !rest.is_empty() && has_field(it))
                {
                    return Some(self.store.field(receiver, &both));
                }
                let found = self.element(receiver, key, call.arguments[0].id);
                if matches!(name, "remove" | "pop") {
                    self.store.change(receiver, |it| {
                        if it.length.is_some_and(|it| it > 0) {
                            it.shuffle()
                        }
                    });
                }
                let is_number = call
                    .chosen("type")
                    .iter()
                    .any(|it| it.label.as_deref().is_some_and(|it| it == "int" || it == "float"));
                let found = Value { label: None, ..found };
                Some(if is_number {
                    Value::default()
                } else {
                    Value::joined([found].into_iter().chain(rest.first().map(|it| (*it).clone())))
                })
            }
            // The keys of a table that the program made are its own.
            [] if matches!(name, "keys" | "keySet" | "items" | "entries")
                && receiver.taints.is_empty()
                && self.store.objects(receiver).all(|it| it.rest.is_none()) =>
            {
                let pair = self.store.allocate(Object::list(vec![
                    Value::default(),
                    self.store.field(receiver, &self.any_key(call.id)),
                ]));
                Some(self.store.allocate(Object {
                    rest: Some(pair).filter(|_| !name.starts_with("key")),
                    ..Object::default()
                }))
            }
            [] if has_field(&call.name) => Some(self.store.field(receiver, &call.name)),
            [] if is_whole
                && (receiver.class.is_some()
                    || receiver.objects.is_empty()
                    || property(name, "get").is_some_and(|it| has_field(&it))) =>
            {
                let key = property(name, "get").filter(|it| !Names("bytes canonical*").has(it))?;
                Some(if self.is_harmless_in(receiver, &key) {
                    Value::default()
                } else {
                    self.store.field(receiver, &key)
                })
            }
            _ => None,
        }
    }
}
