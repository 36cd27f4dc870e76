//! Functions that are given to a library, which calls them with what it has.

use afterpass_syntax::{Family, Names};

use crate::calls::Call;
use crate::run::Run;
use crate::store::Object;
use crate::summary::Inputs;
use crate::value::{Checked, Value};

const ROUTING: Names = Names("get post put patch delete all use route createServer");
/// They give the whole value to the function, and the others its elements.
const SCOPING: Names =
    Names("let also apply run use then takeIf takeUnless ifPresent and_then with");
/// Their result is made from what the function gives.
const MAPPING: Names = Names(
    "map* flatMap flat_map filter_map let run use then and_then with* reduce fold runCatching supplyAsync Promise",
);
const KEEPING: Names = Names("filter find takeIf first* retain");

impl Run<'_, '_> {
    /// `None` if no argument is a function.
    pub fn call_back(&mut self, call: &Call) -> Option<Value> {
        let (name, family) = (&*call.name, self.frame.file.family);
        let handlers = call
            .values()
            .filter(|_| name == "route")
            .map(|it| self.store.field(it, &"handler".into()));
        let functions =
            Vec::from_iter(call.values().cloned().chain(handlers).flat_map(|it| it.functions));
        functions.first()?;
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
            let count = self.analysis.files[callable.function.file]
                .function(callable.function)
                .parameters
                .len();
            let parameters = match count {
                _ if family != Family::JavaScript
                    || !ROUTING.has(name)
                    || !call.argument(0).is_some_and(is_route) =>
                {
                    vec![element.clone(); count.clamp(1, 2)]
                }
                1 => vec![labelled("c")],
                4 => vec![Value::default(), labelled("req"), labelled("res")],
                _ => vec![labelled("req"), labelled("res")],
            };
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
}

fn is_route(first: &Value) -> bool {
    first.text().is_none_or(|it| it.starts_with(['/', '*']))
}

fn labelled(name: &str) -> Value {
    Value { label: Some(name.into()), ..Value::default() }
}
