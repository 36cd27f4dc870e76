//! Gives a function its arguments, and uses its summary or runs it in place.

use crate::analysis::FunctionId;
use crate::calls::{Call, Given};
use crate::run::{Frame, Run, Scope, Target};
use crate::store::Object;
use crate::summary::Inputs;
use crate::trace::Event;
use crate::value::{Callable, Marks, Root, Value};
use afterpass_index::Symbol;
use afterpass_syntax::Family;
use afterpass_syntax::flow::{Id, Op};
use afterpass_workspace::Danger;

/// How many functions are run inside each other for the sake of their constants or closures.
const DEEPEST_INLINING: usize = 3;
const DEEPEST_CLOSURES: usize = 24;

impl Run<'_, '_> {
    pub fn invoke_getter(&mut self, getter: &Symbol, this: &Value, whole: Id) -> Value {
        let call = Call { id: whole, span: self.span(whole), ..Call::default() };
        let function = self.analysis.function(getter);
        function
            .map(|function| self.invoke(Callable { function, scope: None }, &call, this.clone()))
            .unwrap_or_default()
    }

    pub fn invoke_any(&mut self, callables: &[Callable], call: &Call) -> Value {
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

    pub fn invoke(&mut self, callable: Callable, call: &Call, this: Value) -> Value {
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
