//! What a function does with its arguments, and how a caller makes use of that.

use std::rc::Rc;

use afterpass_syntax::Span;
use afterpass_workspace::{Danger, When};
use rustc_hash::FxHashMap;

use crate::analysis::{Analysis, FunctionId, Limit, Place};
use crate::run::Run;
use crate::store::Object;
use crate::trace::Event;
use crate::value::{Checked, Key, Marks, Origin, Proof, Root, Taint, Value, either};

/// Deeper parts of a result are not told apart.
const DEEPEST_SHAPE: usize = 3;
/// A linked structure has far more ways through it than objects, so it is told apart less deeply.
const MOST_PARTS: usize = 100;
const MOST_EFFECTS: usize = 128;
/// The parts that a function may take over from its callees' effects: at first, and for each step.
const EFFECT_PARTS: (usize, usize) = (400, 4);

#[derive(Default)]
pub struct Summary {
    /// `None` if it never returns.
    pub result: Option<Shape>,
    /// What holds whenever it has returned.
    pub checked: Option<Checked>,
    pub effects: Vec<Effect>,
    /// Of its arguments, and of what it reads from requests.
    pub reaches: Vec<Reach>,
    pub reach_places: FxHashMap<(Origin, Place, Danger), usize>,
    /// The parameters that it tests or uses as keys, so that a constant there matters.
    pub deciding: Vec<usize>,
    pub returns_closure: bool,
}

/// A value with its objects, apart from any store.
#[derive(Clone, Default)]
pub struct Shape {
    pub value: Value,
    pub parts: Option<Vec<(Option<Key>, Shape)>>,
    length: Option<usize>,
}

/// A write to something that the caller has.
pub struct Effect {
    pub holder: Origin,
    pub key: Option<Key>,
    pub shape: Shape,
    is_certain: bool,
}

#[derive(Clone)]
pub struct Reach {
    pub taint: Taint,
    pub sink: Sink,
}

#[derive(Clone)]
pub struct Sink {
    pub place: Place,
    pub name: Key,
    pub danger: Danger,
    pub when: When,
}

/// What a call gives to a function.
#[derive(Default)]
pub struct Inputs {
    pub this: Value,
    pub parameters: Vec<Value>,
    pub span: Span,
}

impl Shape {
    pub fn taints(&self) -> Vec<&Taint> {
        let parts = self.parts.iter().flatten().flat_map(|it| it.1.taints());
        self.value.taints.iter().chain(parts).collect()
    }

    fn flattened(&self) -> Value {
        let all = Value::tainted(self.taints().into_iter().cloned()).marked(Marks::DERIVED);
        Value { taints: all.taints, ..self.value.clone() }
    }

    fn size(&self) -> usize {
        1 + self.parts.iter().flatten().map(|it| it.1.size()).sum::<usize>()
    }

    fn join(self, other: Self) -> Self {
        let length = if self.parts.is_some() && other.parts.is_some() {
            self.length.filter(|it| Some(*it) == other.length)
        } else {
            self.length.or(other.length)
        };
        let parts = self.parts.into_iter().chain(other.parts).reduce(|mut parts, more| {
            for (key, shape) in more {
                match parts.iter_mut().find(|it| it.0 == key) {
                    Some(known) => known.1 = std::mem::take(&mut known.1).join(shape),
                    None => parts.push((key, shape)),
                }
            }
            parts
        });
        Self { value: self.value.join(other.value), parts, length }
    }
}

impl Summary {
    /// It grows with each thing that a further round finds.
    pub fn size(&self) -> usize {
        let shapes = self.result.iter().chain(self.effects.iter().map(|it| &it.shape));
        let roots = rustc_hash::FxHashSet::from_iter(
            shapes.flat_map(Shape::taints).map(|it| &it.origin.root),
        );
        let sinks = rustc_hash::FxHashSet::from_iter(
            self.reaches.iter().map(|it| (&it.taint.origin.root, it.sink.place)),
        );
        roots.len() + sinks.len()
    }
}

impl<'a> Run<'_, 'a> {
    pub fn summarise(analysis: &mut Analysis<'a>, id: FunctionId) -> Summary {
        let mut run = Run::new(analysis, id);
        let file = run.file();
        let placeholder = |root| Value::tainted([Taint::new(root, Default::default())]);
        let [this, globals] =
            [Root::This, Root::Globals].map(|root| run.with_object(placeholder(root), None));
        run.store.set(run.globals, globals);
        let parameters =
            (0..file.function(id).parameters.len()).map(|it| placeholder(Root::Parameter(it)));
        let parameters = run.with_requests(parameters.collect());
        run.enter(Inputs { this, parameters, span: Span::default() });
        let start = run.store.mark();
        run.evaluate(file.function(id).body);
        run.leave(Value::default(), Span::default());
        // A closure that nothing here calls may be called later, with what it has captured.
        if run.store.is_dead {
            let state = run.store.broken_off_since(&start);
            run.store.undo(&start);
            run.store.merge([&state]);
        }
        while let Some(closure) = run.closures.0.pop() {
            if !run.closures.1.contains(&closure.function) {
                run.aside(|run| run.inline(closure, Inputs::default()));
            }
        }
        run.summary
    }

    /// The function returns here, if a way leads here.
    pub fn leave(&mut self, value: Value, span: Span) {
        if self.store.is_dead {
            return;
        }
        self.answered(&value, span);
        self.summary.returns_closure |= value.functions.iter().any(|it| it.scope.is_some());
        let shape = self.shape(&value);
        self.summary.result =
            self.summary.result.take().into_iter().chain([shape]).reduce(Shape::join);
        self.summary.checked =
            either(self.summary.checked.take(), Some(self.store.checked.clone()));
    }

    pub fn shape(&self, value: &Value) -> Shape {
        let fits = |depth: &usize| self.parts_left(value, *depth, MOST_PARTS).is_some();
        self.shape_within(value, (2..=DEEPEST_SHAPE).rev().find(fits).unwrap_or(1))
    }

    fn parts_left(&self, value: &Value, depth: usize, most: usize) -> Option<usize> {
        let mut parts = self.store.objects(value).filter(|_| depth > 0).flat_map(|it| it.values());
        parts.try_fold(most, |left, it| self.parts_left(it, depth - 1, left.checked_sub(1)?))
    }

    /// Writes through a linked structure multiply with each caller.
    fn affordable<'s>(&mut self, effects: &'s [Effect]) -> &'s [Effect] {
        let most = EFFECT_PARTS.0 + EFFECT_PARTS.1 * self.steps;
        let count = effects.iter().take_while(|it| {
            self.effect_parts += it.shape.size();
            self.effect_parts <= most
        });
        let count = count.count();
        if count < effects.len() {
            self.effect_parts = most;
            self.analysis.hit(Limit::Steps, self.function);
        }
        &effects[..count]
    }

    fn shape_within(&self, value: &Value, depth: usize) -> Shape {
        let mut own = if depth == 0 && !value.objects.is_empty() {
            self.derived([value])
        } else {
            value.clone()
        };
        own.objects.clear();
        own.functions.retain(|it| it.scope.is_none());
        let own = Shape { value: own.under(&self.store.checked), parts: None, length: None };
        let objects = self.store.objects(value).filter(|_| depth > 0).map(|object| {
            let keyed = object.fields.iter().map(|(key, it)| (Some(key.clone()), it));
            let parts = keyed.chain(object.rest.iter().map(|it| (None, it)));
            let parts = parts.map(|(key, it)| (key, self.shape_within(it, depth - 1))).collect();
            Shape { value: own.value.clone(), parts: Some(parts), length: object.length }
        });
        objects.reduce(Shape::join).unwrap_or(own)
    }

    pub fn rebuilt(
        &mut self,
        shape: &Shape,
        fill: &mut dyn FnMut(&mut Self, &Value) -> Value,
    ) -> Value {
        let mut value = fill(self, &shape.value);
        // If it is the caller's own object, the effects have changed that.
        if let Some(parts) = shape
            .parts
            .as_ref()
            .filter(|it| value.objects.is_empty() || !it.is_empty() && shape.length.is_some())
        {
            let mut object = Object { length: shape.length, ..Object::default() };
            for (key, part) in parts {
                object.set(key.clone(), self.rebuilt(part, fill));
            }
            value.objects.extend(self.store.allocate(object).objects);
        }
        value
    }

    pub fn note_effect(&mut self, holder: &Value, key: Option<Key>, value: &Value) {
        let given = holder
            .taints
            .iter()
            .filter(|it| !it.origin.is_source() && !it.marks.contains(Marks::DERIVED));
        let is_certain = self.branches == 0
            && self.summary.result.is_none()
            && key.is_some()
            && holder.taints.len() == 1;
        let mut known = None;
        for origin in given.map(|it| &it.origin) {
            let shape = known.get_or_insert_with(|| self.shape(value)).clone();
            let effects = &mut self.summary.effects;
            match effects.iter().position(|it| it.holder == *origin && it.key == key) {
                Some(at) if is_certain => {
                    (effects[at].shape, effects[at].is_certain) = (shape, true)
                }
                Some(at) => effects[at].shape = std::mem::take(&mut effects[at].shape).join(shape),
                None if effects.len() < MOST_EFFECTS
                    && (is_certain || !shape.taints().is_empty()) =>
                {
                    effects.push(Effect {
                        holder: origin.clone(),
                        key: key.clone(),
                        shape,
                        is_certain,
                    });
                }
                None => {}
            }
        }
    }

    pub fn note_use_as_constant<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        for taint in values.into_iter().flat_map(|it| &it.taints) {
            if let (Root::Parameter(at), []) = (&taint.origin.root, &taint.origin.path[..])
                && !self.summary.deciding.contains(at)
            {
                self.summary.deciding.push(*at);
            }
        }
    }

    /// What the caller has at the callee's origin.
    fn actual(&self, origin: &Origin, inputs: &Inputs) -> Value {
        let whole = match origin.root {
            Root::Parameter(at) => inputs.parameters.get(at).cloned().unwrap_or_default(),
            Root::This => inputs.this.clone(),
            Root::Globals => self.store.get(self.globals),
            Root::Source(_) => Value::default(),
        };
        origin.path.iter().fold(whole, |value, key| self.store.field(&value, key))
    }

    /// The caller's value for a placeholder, with the callee's steps and marks.
    fn filled(&mut self, taint: &Taint, inputs: &Inputs) -> Value {
        let actual = self.actual(&taint.origin, inputs);
        let mut value = if taint.marks.is_empty() {
            actual
        } else {
            self.store.flat(&actual).marked(taint.marks)
        };
        let place = self.place(inputs.span);
        for own in value.taints.iter_mut().filter(|_| taint.trace != Default::default()) {
            let passed = self.analysis.traces.then(own.trace, place, Event::Passed);
            own.trace = self.analysis.traces.joined(passed, taint.trace);
        }
        value
    }

    fn checked_for(&self, checked: &Checked, inputs: &Inputs) -> Checked {
        let each = checked.entries().iter().flat_map(|(origin, marks)| match origin.is_source() {
            true => vec![(origin.clone(), *marks)],
            false => self
                .store
                .flat(&self.actual(origin, inputs))
                .taints
                .into_iter()
                .map(|it| (it.origin, *marks))
                .collect(),
        });
        each.collect()
    }

    fn substituted(&mut self, value: &Value, inputs: &Inputs) -> Value {
        let (sources, given): (Vec<&Taint>, Vec<_>) =
            value.taints.iter().partition(|it| it.origin.is_source());
        let mut made =
            Value { taints: sources.into_iter().cloned().collect(), proof: None, ..value.clone() };
        // What the callee read from a request is new to each caller.
        made.taints.iter_mut().for_each(|it| it.start = self.analysis.traces.newest());
        for taint in given {
            let filled = Value { proof: None, ..self.filled(taint, inputs) };
            let class = made.class.clone().or(filled.class.clone());
            let label =
                filled.label.clone().filter(|_| taint.marks.is_empty()).or(made.label.clone());
            made = Value { class, label, proof: None, ..made.join(filled) };
        }
        made.proof = value.proof.as_ref().map(|proof| {
            let sides =
                proof.sides.clone().map(|side| side.map(|it| self.checked_for(&it, inputs)));
            Rc::new(Proof { sides, claims: proof.claims.clone() })
        });
        made
    }

    /// `written` is the code that gave `this` and each parameter.
    pub fn apply(
        &mut self,
        summary: &Summary,
        inputs: &Inputs,
        written: &dyn Fn(&Root) -> Option<afterpass_syntax::flow::Id>,
    ) -> Value {
        for reach in summary.reaches.iter().filter(|it| !it.taint.origin.is_source()) {
            let given = self.filled(&reach.taint, inputs);
            let mut taints = if reach.sink.when == When::Always {
                self.store.flat(&given).taints
            } else {
                given.taints.clone()
            };
            // What lay inside an object has not been given the callee's steps yet.
            for inner in taints
                .iter_mut()
                .filter(|it| given.taints.iter().all(|own| own.origin != it.origin))
            {
                inner.trace = self.analysis.traces.joined(inner.trace, reach.taint.trace);
            }
            taints.into_iter().for_each(|it| self.reached(it, &reach.sink));
        }
        let mut fill = |run: &mut Self, value: &Value| run.substituted(value, inputs);
        let result = summary.result.as_ref().map(|it| match it.size() {
            size if size > MOST_PARTS => fill(self, &it.flattened()),
            _ => self.rebuilt(it, &mut fill),
        });
        let effects = self.affordable(&summary.effects);
        let values = Vec::from_iter(effects.iter().map(|it| self.rebuilt(&it.shape, &mut fill)));
        let mut roots: FxHashMap<Root, Value> = FxHashMap::default();
        for (effect, value) in effects.iter().zip(values) {
            let root = &effect.holder.root;
            let mut holder = match roots.get(root) {
                Some(known) => known.clone(),
                None => self.with_object(
                    self.actual(&Origin { root: root.clone(), path: Vec::new() }, inputs),
                    written(root),
                ),
            };
            roots.insert(root.clone(), holder.clone());
            for key in &effect.holder.path {
                let part = self.with_object(self.store.field(&holder, key), None);
                self.store.change(&holder, |object| {
                    object.set(Some(key.clone()).filter(|it| !it.starts_with('?')), part.clone())
                });
                holder = part;
            }
            let old = effect
                .key
                .as_ref()
                .filter(|_| !effect.is_certain)
                .map(|it| self.store.field(&holder, it));
            self.write(
                holder,
                None,
                effect.key.clone(),
                Value::joined(old.into_iter().chain([value])),
            );
        }
        match &summary.checked {
            Some(checked) => {
                self.store.checked = self.store.checked.and(&self.checked_for(checked, inputs))
            }
            None => self.store.is_dead = true,
        }
        result.unwrap_or_default()
    }
}
