//! Variables and objects. A branch is undone rather than copied, so it costs what it writes.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::value::{Checked, Key, Marks, Taint, Value};

/// Further fields and elements are not told apart.
const MOST_FIELDS: usize = 64;
const MOST_OBJECTS_READ: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);

#[derive(Debug, Clone, Default)]
pub struct Object {
    pub fields: BTreeMap<Key, Value>,
    /// What is in it under keys that are not known.
    pub rest: Option<Value>,
    /// Of a list whose positions are known.
    pub length: Option<usize>,
}

#[derive(Clone)]
enum Cell {
    Unset,
    Variable(Rc<Value>),
    Object(Rc<Object>),
}

#[derive(Default)]
pub struct Store {
    cells: Vec<Cell>,
    /// Each write, with what it replaced.
    trail: Vec<(Slot, Cell)>,
    pub checked: Checked,
    /// The code before has returned, thrown or jumped.
    pub is_dead: bool,
    /// How many values have been gone through, which is most of a run's time.
    pub work: std::cell::Cell<usize>,
}

#[derive(Clone)]
pub struct Mark {
    trail: usize,
    cells: usize,
    checked: Checked,
}

/// One way from a mark to a point where ways meet.
pub struct Way {
    writes: FxHashMap<Slot, Cell>,
    checked: Checked,
    pub value: Value,
}

impl Object {
    pub fn list(items: Vec<Value>) -> Self {
        let mut list = Self { length: Some(0), ..Self::default() };
        items.into_iter().for_each(|it| list.push(it));
        list
    }

    pub fn push(&mut self, value: Value) {
        self.length = self.length.map(|it| it + 1).filter(|it| *it <= MOST_FIELDS);
        self.set(self.length.map(|it| (it - 1).to_string().into()), value);
    }

    pub fn set(&mut self, key: Option<Key>, value: Value) {
        match key.filter(|it| self.fields.len() < MOST_FIELDS || self.fields.contains_key(it)) {
            Some(key) => _ = self.fields.insert(key, value),
            None => self.rest = Some(Value::joined(self.rest.take().into_iter().chain([value]))),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.fields.values().chain(&self.rest)
    }

    /// For a change of which it is not known what went where.
    pub fn shuffle(&mut self) {
        let rest = self.values().cloned().reduce(Value::join);
        *self = Self { rest, ..Self::default() };
    }

    fn join(&self, other: &Self) -> Self {
        let keys = self.fields.keys().chain(other.fields.keys());
        let field = |key: &Key| {
            let [one, other] =
                [self, other].map(|it| it.fields.get(key).cloned().unwrap_or_default());
            (key.clone(), one.join(other))
        };
        Self {
            fields: keys.map(field).collect(),
            rest: self.rest.iter().chain(&other.rest).cloned().reduce(Value::join),
            length: self.length.filter(|it| Some(*it) == other.length),
        }
    }
}

impl Cell {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Variable(one), Self::Variable(other)) => {
                Self::Variable(Rc::new(Rc::unwrap_or_clone(one).join(Rc::unwrap_or_clone(other))))
            }
            (Self::Object(one), Self::Object(other)) => Self::Object(Rc::new(one.join(&other))),
            (Self::Unset, cell) | (cell, _) => cell,
        }
    }

    fn under(self, checked: &Checked) -> Self {
        match self {
            _ if checked.entries().is_empty() => self,
            Self::Variable(value) => {
                Self::Variable(Rc::new(Rc::unwrap_or_clone(value).under(checked)))
            }
            Self::Object(object) => {
                let mut object = Rc::unwrap_or_clone(object);
                for value in object.fields.values_mut().chain(&mut object.rest) {
                    *value = std::mem::take(value).under(checked);
                }
                Self::Object(Rc::new(object))
            }
            Self::Unset => self,
        }
    }
}

impl Store {
    pub fn new_slot(&mut self) -> Slot {
        self.cells.push(Cell::Unset);
        Slot(self.cells.len() as u32 - 1)
    }

    fn write(&mut self, slot: Slot, cell: Cell) {
        self.work.update(|it| {
            it + if let Cell::Object(object) = &cell { 1 + object.fields.len() } else { 1 }
        });
        self.trail.push((slot, std::mem::replace(&mut self.cells[slot.0 as usize], cell)));
    }

    pub fn get(&self, slot: Slot) -> Value {
        match &self.cells[slot.0 as usize] {
            Cell::Variable(value) => (**value).clone(),
            _ => Value::default(),
        }
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        self.write(slot, Cell::Variable(Rc::new(value)));
    }

    pub fn allocate(&mut self, object: Object) -> Value {
        let slot = self.new_slot();
        self.write(slot, Cell::Object(Rc::new(object)));
        Value { objects: vec![slot], ..Value::default() }
    }

    pub fn objects<'s>(&'s self, value: &'s Value) -> impl Iterator<Item = &'s Object> {
        value.objects.iter().filter_map(|slot| match &self.cells[slot.0 as usize] {
            Cell::Object(object) => Some(&**object),
            _ => None,
        })
    }

    /// If the value may be several objects, each may also stay as it was.
    pub fn change(&mut self, value: &Value, change: impl Fn(&mut Object)) {
        for &slot in &value.objects {
            if let Cell::Object(old) = &self.cells[slot.0 as usize] {
                let mut new = (**old).clone();
                change(&mut new);
                let new = if value.objects.len() > 1 { new.join(old) } else { new };
                self.write(slot, Cell::Object(Rc::new(new)));
            }
        }
    }

    pub fn field(&self, base: &Value, key: &Key) -> Value {
        let is_any = key.starts_with('?');
        let (mut found, mut is_complete) = (Vec::new(), !base.objects.is_empty());
        for object in self.objects(base) {
            let named = object.fields.get(key);
            is_complete &= named.is_some();
            match is_any {
                true => found.extend(object.values().cloned()),
                false => found.extend(named.into_iter().chain(&object.rest).cloned()),
            }
        }
        if !is_complete {
            let mut parts = base.taints.clone();
            parts.iter_mut().for_each(|it| it.narrow(key));
            if is_any && parts.is_empty() && !found.is_empty() {
                return Value { constant: None, ..Value::joined(found) };
            }
            found.push(Value::tainted(parts));
        }
        Value::joined(found)
    }

    /// One value with all that is anywhere in this one.
    pub fn flat(&self, value: &Value) -> Value {
        let mut flat = Value::default();
        let (mut pending, mut seen) = (vec![value], Vec::new());
        while let Some(part) = pending.pop() {
            self.work.update(|it| it + 1 + part.taints.len());
            part.taints.iter().for_each(|it| flat.add(it.clone()));
            flat.names_shell |= part.names_shell;
            flat.kind_of_text |= part.kind_of_text;
            for slot in &part.objects {
                if let Cell::Object(object) = &self.cells[slot.0 as usize]
                    && !seen.contains(slot)
                    && seen.len() < MOST_OBJECTS_READ
                {
                    seen.push(*slot);
                    pending.extend(object.values());
                }
            }
        }
        flat
    }

    pub fn mark(&self) -> Mark {
        Mark { trail: self.trail.len(), cells: self.cells.len(), checked: self.checked.clone() }
    }

    /// `None` if no way leads here.
    pub fn way_since(&self, mark: &Mark, value: Value) -> Option<Way> {
        let written = self.trail[mark.trail..].iter().map(|it| it.0);
        let writes = written.map(|slot| (slot, self.cells[slot.0 as usize].clone()));
        (!self.is_dead).then(|| Way {
            writes: writes.collect(),
            checked: self.checked.clone(),
            value,
        })
    }

    /// The state in which any of the writes since the mark may have been the last.
    pub fn broken_off_since(&self, mark: &Mark) -> Way {
        let mut writes = FxHashMap::<Slot, Cell>::default();
        for (slot, old) in &self.trail[mark.trail..] {
            let known = writes.remove(slot).unwrap_or_else(|| self.cells[slot.0 as usize].clone());
            writes.insert(*slot, known.join(old.clone()));
        }
        Way { writes, checked: mark.checked.clone(), value: Value::default() }
    }

    pub fn undo(&mut self, mark: &Mark) {
        for (slot, old) in self.trail.drain(mark.trail..).rev() {
            self.cells[slot.0 as usize] = old;
        }
        (self.checked, self.is_dead) = (mark.checked.clone(), false);
    }

    /// Goes on from where the ways meet. The store must be as it was at their mark.
    pub fn merge<'w>(&mut self, ways: impl IntoIterator<Item = &'w Way>) -> Value {
        let ways = Vec::from_iter(ways);
        let Some(checked) =
            ways.iter().map(|it| it.checked.clone()).reduce(|one, other| one.or(&other))
        else {
            self.is_dead = true;
            return Value::default();
        };
        let mut slots = Vec::from_iter(ways.iter().flat_map(|it| it.writes.keys().copied()));
        slots.sort_unstable();
        slots.dedup();
        let is_parting = |way: &Way| ways.len() > 1 && way.checked != checked;
        for slot in slots {
            let cell = |way: &&Way| {
                let cell = way.writes.get(&slot).unwrap_or(&self.cells[slot.0 as usize]).clone();
                if is_parting(way) { cell.under(&way.checked) } else { cell }
            };
            let joined = ways.iter().map(cell).fold(Cell::Unset, Cell::join);
            self.write(slot, joined);
        }
        let value = |way: &&Way| {
            if is_parting(way) { way.value.clone().under(&way.checked) } else { way.value.clone() }
        };
        let value = Value::joined(ways.iter().map(value));
        self.checked = checked;
        value
    }

    /// Whether the writes since the mark have made an older variable or object less known or less safe.
    /// Objects that were made since `start` are no news, as each pass of a loop makes its own.
    pub fn has_grown_since(&self, mark: &Mark, start: &Mark) -> bool {
        let older_cells = start.cells;
        let gist = |cell: &Cell| match cell {
            Cell::Unset => Value::default(),
            Cell::Variable(value) => Value {
                constant: value.constant.clone(),
                objects: value.objects.clone(),
                ..self.flat(value)
            },
            Cell::Object(object) => Value::joined(object.values().map(|it| self.flat(it))),
        };
        let has_grown = |old: Value, new: Value| {
            let safe = |taint: &Taint| taint.marks & Marks::SAFE;
            let is_known = |new: &Taint| {
                old.taints
                    .iter()
                    .any(|it| it.origin.root == new.origin.root && safe(new).contains(safe(it)))
            };
            old.constant.is_some() && new.constant.is_none()
                || !new.taints.iter().all(is_known)
                || new
                    .objects
                    .iter()
                    .any(|it| (it.0 as usize) < older_cells && !old.objects.contains(it))
        };
        let mut older = self.trail[mark.trail..].iter().filter(|it| (it.0.0 as usize) < mark.cells);
        older.any(|(slot, old)| has_grown(gist(old), gist(&self.cells[slot.0 as usize])))
    }
}
