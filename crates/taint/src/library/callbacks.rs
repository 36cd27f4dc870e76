//! Functions that are given to a library, which calls them with what it has.

use afterpass_syntax::flow::Parameter;
use afterpass_syntax::{Family, Names};

use crate::analysis::FunctionId;
use crate::calls::Call;
use crate::catalogue::{Role, Use};
use crate::run::Run;
use crate::store::Object;
use crate::summary::Inputs;
use crate::value::{Checked, Marks, Value};

const ROUTING: Names = Names("get post put patch delete all use route createServer");
/// They give the whole value to the function, and the others its elements.
const SCOPING: Names =
    Names("let also apply run use then takeIf takeUnless ifPresent and_then with");
/// Their result is made from what the function gives.
const MAPPING: Names = Names(
    "map* flatMap flat_map filter_map let run use then and_then with* reduce fold joinToString runCatching supplyAsync Promise",
);
/// They call the function with the arguments that follow it.
const DEFERRING: Names =
    Names("add_task to_thread submit run_in_executor partial Thread Process setImmediate");
const KEEPING: Names = Names("filter find takeIf first* retain");

impl Run<'_, '_> {
    /// For a library's function that is given by its name, as in `map(int, parts)`.
    pub fn mapped_by_name(&self, call: &Call) -> Option<Marks> {
        let label = call.argument(0).filter(|it| it.functions.is_empty())?.label.as_deref()?;
        match &*call.name {
            "filter" => Names("*.contains *.includes *.has").has(label).then_some(Marks::SAFE),
            name if name.starts_with("map") => {
                let rows = self.frame.file.catalogue.find(Use::Value, &[label]);
                rows.iter()
                    .find(|it| it.role == Role::Sanitiser)
                    .map(|it| Marks::safe_for(&it.entry.dangers))
            }
            _ => None,
        }
    }

    /// `None` if no argument is a function.
    pub fn call_back(&mut self, call: &Call) -> Option<Value> {
        let (name, family) = (&*call.name, self.frame.file.family);
        let handlers = call
            .values()
            .filter(|_| name == "route")
            .map(|it| self.store.field(it, &"handler".into()));
        let functions =
            Vec::from_iter(call.values().cloned().chain(handlers).flat_map(|it| it.functions));
        functions.first().filter(|_| !name.starts_with("replace"))?;
        let others = call.receiver.iter().chain(call.values()).filter(|it| it.functions.is_empty());
        // The receiver of `map`, or its first argument where it is a function of its own.
        let holder = others
            .into_iter()
            .find(|it| !it.taints.is_empty() || !it.objects.is_empty())
            .cloned()
            .unwrap_or_default();
        let is_fed =
            call.receiver.as_ref().is_none_or(|it| !it.taints.is_empty() || !it.objects.is_empty());
        let element = match SCOPING.has(name) {
            _ if !is_fed => Value::default(),
            true => holder.clone(),
            false => self.store.field(&holder, &self.any_key(call.id)),
        };
        let this = match name {
            "buildString" => self.store.allocate(Object::default()),
            "apply" | "run" | "with" if family == Family::Jvm => holder.clone(),
            _ => Value::default(),
        };
        let mut results = Vec::new();
        for callable in functions {
            let parameters = self.fed(call, callable.function, &element);
            if callable.scope.is_none()
                && parameters.iter().all(|it| self.store.flat(it).taints.is_empty())
            {
                continue;
            }
            let inputs = Inputs { this: this.clone(), parameters, span: call.span };
            let ways =
                [self.aside(|run| run.inline(callable, inputs)), self.aside(|_| Value::default())];
            results.extend(ways[0].as_ref().map(|it| it.value.clone()));
            self.store.merge(ways.iter().flatten());
        }
        let result = Value::joined(results);
        Some(match name {
            "buildString" => self.derived([&this]),
            _ if MAPPING.has(name) => result,
            _ if KEEPING.has(name) => {
                Value { proof: None, ..element.under(&result.proves(true).unwrap_or_default()) }
            }
            _ if Names("unwrap_or_else orElseGet getOrElse ifEmpty ifBlank").has(name) => {
                holder.join(result)
            }
            // What holds of each character or element holds of the whole.
            "all" | "every" | "allMatch" => {
                let shown = result.proves(true).unwrap_or_default();
                let whole = holder
                    .taints
                    .iter()
                    .zip(&element.taints)
                    .map(|(whole, part)| (whole.origin.clone(), shown.marks(&part.origin)));
                Value::proving(Some(Checked::default()), Some(whole.collect()))
            }
            _ if Names("any* some none*").has(name) => Value::default(),
            _ => holder,
        })
    }

    /// What the library gives to a function's parameters.
    fn fed(&mut self, call: &Call, function: FunctionId, element: &Value) -> Vec<Value> {
        let (home, name) = (self.analysis.files[function.file].clone(), &*call.name);
        let parameters = &home.function(function).parameters;
        if DEFERRING.has(name) {
            let listed = call.chosen("args").first().and_then(|it| self.items(it));
            return listed.unwrap_or_else(|| {
                call.values().skip_while(|it| it.functions.is_empty()).skip(1).cloned().collect()
            });
        }
        if home.family != Family::JavaScript {
            return vec![element.clone(); parameters.len().clamp(1, 2)];
        }
        if Names("req.on request.on").has(&call.label)
            && call.argument(0).and_then(Value::text) == Some("data")
        {
            return vec![Value::tainted([self.source(&call.label, call.span)])];
        }
        if !ROUTING.has(name) || !call.argument(0).is_some_and(is_route) {
            // The second is an index.
            return vec![element.clone(); if name == "reduce" { 2 } else { 1 }];
        }
        let usual: &[&str] = match parameters.len() {
            1 => &["c"],
            4 => &["error", "req", "res"],
            _ => &["req", "res"],
        };
        let label = |(usual, parameter): (&&str, &Parameter)| {
            let own = home.last_name(parameter.pattern).map(|it| home.text(it));
            labelled(own.filter(|it| Names("req request reply").has(it)).unwrap_or(usual))
        };
        usual.iter().zip(parameters).map(label).collect()
    }
}

fn is_route(first: &Value) -> bool {
    first.text().is_none_or(|it| it.starts_with(['/', '*']))
}

fn labelled(name: &str) -> Value {
    Value { label: Some(name.into()), ..Value::default() }
}
