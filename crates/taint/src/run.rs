//! One pass through a function, with placeholders for its arguments.

use std::rc::Rc;

use afterpass_syntax::Span;
use afterpass_syntax::flow::{Id, Op};
use afterpass_workspace::Danger;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysis, File, FunctionId, Limit, Place};
use crate::store::{Mark, Object, Slot, Store, Way};
use crate::summary::Summary;
use crate::trace::{Event, Trace};
use crate::value::{Callable, Key, Marks, Value};

/// The work that one function may cause: at least, and for each byte of it. So no code can make the
/// time grow faster than its length.
const MOST_WORK: (usize, usize) = (60_000, 30);

pub struct Run<'r, 'a> {
    pub analysis: &'r mut Analysis<'a>,
    pub function: FunctionId,
    pub summary: Summary,
    pub store: Store,
    pub frame: Frame,
    pub scopes: Vec<Scope>,
    pub globals: Slot,
    /// The closures that have been made, and those of them that have been run.
    pub closures: (Vec<Callable>, FxHashSet<FunctionId>),
    /// The functions that are being run in place, outermost first.
    pub inlined: Vec<FunctionId>,
    /// How many conditions lie around this point.
    pub branches: usize,
    pub steps: usize,
    pub effect_parts: usize,
    is_spent: bool,
}

pub struct Frame {
    pub file: Rc<File>,
    pub function: FunctionId,
    pub scope: usize,
    /// Where `return` leads, unless it leaves the function that is being summarised.
    pub exit: Option<Target>,
    pub breaks: Vec<Target>,
    pub continues: Vec<Target>,
    /// What the function itself read from a request after this, its own summary reports.
    pub own_from: Option<Trace>,
}

/// A point that several ways lead to.
pub struct Target {
    pub mark: Mark,
    pub ways: Vec<Way>,
}

#[derive(Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub is_function: bool,
    /// Without a slot, the name means what it does outside.
    pub variables: FxHashMap<Key, Option<Slot>>,
}

impl Frame {
    pub fn new(file: Rc<File>, function: FunctionId, scope: usize) -> Self {
        Self {
            file,
            function,
            scope,
            exit: None,
            breaks: Vec::new(),
            continues: Vec::new(),
            own_from: None,
        }
    }
}

impl<'r, 'a> Run<'r, 'a> {
    pub fn new(analysis: &'r mut Analysis<'a>, function: FunctionId) -> Self {
        let mut store = Store::default();
        Self {
            frame: Frame::new(analysis.files[function.file].clone(), function, 0),
            analysis,
            function,
            summary: Summary::default(),
            globals: store.new_slot(),
            store,
            scopes: vec![Scope { is_function: true, ..Scope::default() }],
            closures: Default::default(),
            inlined: Vec::new(),
            branches: 0,
            steps: 0,
            effect_parts: 0,
            is_spent: false,
        }
    }

    pub fn file(&self) -> Rc<File> {
        self.frame.file.clone()
    }

    pub fn place(&self, span: Span) -> Place {
        Place { file: self.frame.file.number, span }
    }

    pub fn span(&self, id: Id) -> Span {
        self.frame.file.flow().span(id)
    }

    /// Adds a step to the value's traces.
    pub fn traced(&mut self, mut value: Value, span: Span, event: Event) -> Value {
        let place = self.place(span);
        for taint in &mut value.taints {
            taint.trace = self.analysis.traces.then(taint.trace, place, event);
        }
        value
    }

    /// A value that is made from all that is in these.
    pub fn derived<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> Value {
        Value::joined(values.into_iter().map(|it| self.store.flat(it))).marked(Marks::DERIVED)
    }

    /// A key for what is read there, when it is not known which part that is.
    pub fn any_key(&self, id: Id) -> Key {
        format!("?{}", self.span(id).start).into()
    }

    pub fn evaluate(&mut self, id: Id) -> Value {
        self.steps += 1;
        if !self.is_spent {
            let span = self.analysis.files[self.function.file].function(self.function).span;
            let most = MOST_WORK.0 + MOST_WORK.1 * (span.end - span.start) as usize;
            self.is_spent = self.steps + self.store.work.get() > most;
            if self.is_spent {
                self.analysis.hit(Limit::Steps, self.function);
            }
        }
        if self.store.is_dead || self.is_spent {
            return Value::default();
        }
        stacker::maybe_grow(256 << 10, 4 << 20, || self.operation(id))
    }

    pub fn all(&mut self, ids: &[Id]) -> Vec<Value> {
        ids.iter().map(|it| self.evaluate(*it)).collect()
    }

    fn last(&mut self, ids: &[Id]) -> Value {
        ids.iter().fold(Value::default(), |_, it| self.evaluate(*it))
    }

    fn operation(&mut self, id: Id) -> Value {
        let file = self.file();
        match &file.flow()[id] {
            Op::Opaque(parts) => {
                self.last(parts);
                Value::default()
            }
            Op::Constant(constant) => Value::of(constant.clone()),
            Op::Name(name) => self.named(*name),
            Op::This => self.this(),
            Op::Member(base, name) => {
                let base = self.evaluate(*base);
                self.member(&base, *name, id)
            }
            Op::Index(base, key) => {
                let (base, given) = (self.evaluate(*base), self.evaluate(*key));
                self.element(&base, &given, *key)
            }
            Op::Call { callee, arguments, is_new } => self.call(id, *callee, arguments, *is_new),
            Op::Text(parts) => {
                let parts = self.all(parts);
                self.concatenated(&parts)
            }
            Op::List(items) => {
                let list = Object::list(self.all(items));
                self.store.allocate(list)
            }
            Op::Record { class, entries } => self.record(*class, entries),
            Op::Binary(operator, left, right) => self.binary(*operator, *left, *right),
            Op::Not(operand) => {
                let operand = self.evaluate(*operand);
                crate::operators::negated(&operand)
            }
            Op::Part(whole) => {
                let whole = self.evaluate(*whole);
                Value { label: whole.label.clone(), ..self.store.field(&whole, &self.any_key(id)) }
            }
            Op::Address(inner) => self.evaluate(*inner),
            Op::Cast(inner, written) => {
                let value = self.evaluate(*inner);
                file.typed(value, file.text(*written))
            }
            Op::Function(number) => self.closure(*number),
            Op::Assign { target, value, binding } => {
                let value = self.evaluate(*value);
                self.assign(*target, value.clone(), *binding);
                value
            }
            Op::Outer(name) => {
                self.scopes[self.frame.scope].variables.insert(file.text(*name).into(), None);
                Value::default()
            }
            Op::Sequence(parts) => self.last(parts),
            Op::Block(parts) => self.scoped(|run| run.last(parts)),
            Op::If { condition, then, otherwise } => {
                self.branch(id, *condition, [*otherwise, *then])
            }
            Op::Switch { subject, arms } => self.switch(*subject, arms),
            Op::Loop { condition, body, step } => self.repeat(*condition, *body, *step),
            Op::Try { body, handlers, finally } => self.attempt(*body, handlers, *finally),
            Op::Return(_) | Op::Throw(_) | Op::Break(_) | Op::Continue => self.jump(id),
        }
    }

    pub fn scoped(&mut self, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = std::mem::replace(&mut self.frame.scope, self.scopes.len());
        self.scopes.push(Scope { parent: Some(outer), ..Scope::default() });
        let value = work(self);
        self.frame.scope = outer;
        value
    }

    fn closure(&mut self, number: usize) -> Value {
        let function = FunctionId { file: self.frame.file.number, number };
        let scope = self.frame.file.function(function).is_closure.then_some(self.frame.scope);
        let callable = Callable { function, scope };
        self.closures.0.extend(scope.map(|_| callable));
        Value { functions: vec![callable], ..Value::default() }
    }

    fn record(&mut self, class: Option<Id>, entries: &[(Option<Id>, Id)]) -> Value {
        let (mut object, mut taints) = (Object::default(), Vec::new());
        for (key, id) in entries {
            let (key, value) = (key.map(|it| self.evaluate(it)), self.evaluate(*id));
            let value = self.traced(value, self.span(*id), Event::Stored);
            match key {
                Some(key) if matches!(key.text(), Some("Path" | "RawQuery")) => {
                    object.set(key.key(), value.marked(Marks::safe_for(&[Danger::Url])));
                }
                Some(key) => object.set(key.key(), value),
                None => {
                    for spread in self.store.objects(&value) {
                        let keyed = spread
                            .fields
                            .iter()
                            .map(|(key, it)| (spread.length.is_none().then(|| key.clone()), it));
                        keyed
                            .chain(spread.rest.iter().map(|it| (None, it)))
                            .for_each(|(key, it)| object.set(key, it.clone()));
                    }
                    match value.constant.is_some() {
                        true => object.set(None, value),
                        false => taints.extend(value.taints),
                    }
                }
            }
        }
        let file = self.file();
        let label = class.map(|it| file.qualified(&file.spelling(it)));
        let class = class.and_then(|it| self.symbols(file.last_name(it)?).pop());
        let made = Value {
            label,
            class,
            objects: self.store.allocate(object).objects,
            ..Value::tainted(taints)
        };
        made.with_sides([None, Some(Default::default())])
    }
}
