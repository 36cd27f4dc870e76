//! How a changed parameter list breaks calls.

use afterpass_index::Symbol;
use afterpass_syntax::{DeclarationKind as Kind, Family, Modifiers};

use super::declared::{is_language, type_of};
use super::shape::Shapes;
use super::types::{does_not_fit, is_same};
use crate::rules::contracts::code::Code;
use crate::rules::contracts::place::on_one_line;

const TAKES_THE_REST: Modifiers = Modifiers::VARIADIC.union(Modifiers::KEYWORDS);

/// The parameters of two versions of a function.
pub struct Parameters<'a> {
    old: &'a Symbol,
    new: &'a Symbol,
    before: Vec<Symbol>,
    after: Vec<Symbol>,
    /// For each of `before`, its position in `after`.
    pairs: Vec<Option<usize>>,
}

impl<'a> Parameters<'a> {
    pub fn of(old: &'a Symbol, new: &'a Symbol) -> Self {
        let (before, after): (Vec<_>, Vec<_>) =
            (old.parameters().collect(), new.parameters().collect());
        Self { old, new, pairs: paired(&before, &after), before, after }
    }

    /// The rest of a sentence that starts with the function's name.
    pub fn breaks(&self, shapes: &Shapes<'_>) -> Option<String> {
        let changed = || self.kept().find_map(|(from, to)| self.changed(from, to, shapes));
        self.lost().or_else(|| self.shifted()).or_else(|| self.gained()).or_else(changed)
    }

    fn kept(&self) -> impl Iterator<Item = (usize, usize)> {
        self.pairs.iter().enumerate().filter_map(|(from, to)| Some((from, (*to)?)))
    }

    fn new_ones(&self) -> impl Iterator<Item = (usize, &Symbol)> {
        self.after.iter().enumerate().filter(|it| !self.pairs.contains(&Some(it.0)))
    }

    /// Implementations elsewhere must match it exactly.
    fn is_implemented(&self) -> bool {
        self.old.is(Modifiers::ABSTRACT)
            && !matches!(self.old.family(), Family::JavaScript | Family::Python)
    }

    fn lost(&self) -> Option<String> {
        let is_absorbed = |at: usize| match is_positional(&self.before[at]) {
            true => self.after.iter().take(at + 1).any(|it| it.is(Modifiers::VARIADIC)),
            false => self.after.iter().any(|it| it.is(Modifiers::KEYWORDS)),
        };
        let lost =
            (0..self.before.len()).find(|&at| self.pairs[at].is_none() && !is_absorbed(at))?;
        Some(format!("loses the parameter `{}`", label(&self.before[lost])))
    }

    fn shifted(&self) -> Option<String> {
        self.kept().filter(|it| is_positional(&self.before[it.0])).find_map(|(from, to)| {
            let name = label(&self.before[from]);
            // A Kotlin lambda goes to the last parameter, however many come before it.
            let is_trailing = is_language(self.old, "Kotlin")
                && to + 1 == self.after.len()
                && type_of(&self.after[to]).contains("->");
            match self.new_ones().find(|it| it.0 < to).map(|it| it.1) {
                _ if !is_positional(&self.after[to]) => {
                    Some(format!("now takes `{name}` only by name"))
                }
                _ if from == to => None,
                Some(inserted) if is_trailing && inserted.is(Modifiers::OPTIONAL) => None,
                Some(inserted) => Some(format!(
                    "gains the parameter `{}` before `{name}`, which shifts positional arguments",
                    label(inserted)
                )),
                None => Some("takes its parameters in another order".to_owned()),
            }
        })
    }

    fn gained(&self) -> Option<String> {
        let (_, gained) =
            self.new_ones().find(|it| self.is_implemented() || !may_be_left_out(it.1, self.new))?;
        let required =
            if gained.is(Modifiers::OPTIONAL | TAKES_THE_REST) { "" } else { "required " };
        Some(format!("gains the {required}parameter `{}`", label(gained)))
    }

    fn changed(&self, from: usize, to: usize, shapes: &Shapes<'_>) -> Option<String> {
        let (old, before, after) = (self.old, &self.before[from], &self.after[to]);
        let name = label(before);
        let is_special = old.name().starts_with("__") && old.kind() != Kind::Constructor;
        let is_named = (is_language(old, "Kotlin")
            || old.family() == Family::Python && !is_special)
            && !before.is(Modifiers::POSITIONAL_ONLY | TAKES_THE_REST)
            && !name.starts_with('_');
        if is_named && before.name() != after.name() {
            return Some(format!(
                "renames the parameter `{name}` to `{}`, which breaks calls by name",
                after.name()
            ));
        }
        if is_named && after.is(Modifiers::POSITIONAL_ONLY) {
            return Some(format!("no longer takes `{name}` by name"));
        }
        if before.is(Modifiers::OPTIONAL | Modifiers::VARIADIC) && !may_be_left_out(after, self.new)
        {
            return Some(format!("now requires the parameter `{name}`"));
        }
        let (given, taken) = shapes.written(before, after)?;
        let is_retyped = match self.is_implemented() {
            true => !is_same(&given, &taken),
            false => does_not_fit(&given, &taken, true),
        };
        let takes_that_array = is_language(old, "Java")
            && after.is(Modifiers::VARIADIC)
            && type_of(before).contains('[');
        (is_retyped && !takes_that_array).then(|| {
            format!(
                "changes the type of `{name}` from `{}` to `{}`",
                type_of(before),
                type_of(after)
            )
        })
    }
}

fn is_positional(parameter: &Symbol) -> bool {
    !parameter.is(Modifiers::KEYWORD_ONLY | Modifiers::KEYWORDS)
}

/// For each old parameter, the position of the new one: the same name, else the same place.
fn paired(before: &[Symbol], after: &[Symbol]) -> Vec<Option<usize>> {
    let is_nameless = |it: &Symbol| matches!(it.name(), "" | "_");
    let namesake = |of: &Symbol, among: &[Symbol]| {
        among.iter().position(|it| {
            !is_nameless(it)
                && it.name().trim_start_matches('_') == of.name().trim_start_matches('_')
        })
    };
    let partner = |(at, old): (usize, &Symbol)| {
        let rest = old.declaration().modifiers & TAKES_THE_REST;
        let is_free = |it: &Symbol| {
            namesake(it, before).is_none() && it.declaration().modifiers & TAKES_THE_REST == rest
        };
        namesake(old, after).or_else(|| match rest.is_empty() {
            true => after.get(at).is_some_and(is_free).then_some(at),
            false => after.iter().position(is_free),
        })
    };
    before.iter().enumerate().map(partner).collect()
}

fn may_be_left_out(parameter: &Symbol, function: &Symbol) -> bool {
    // Plain JavaScript has no way to say so but to test for it.
    let is_tested = || {
        let code =
            Code::within(&function.document, function.declaration().body.unwrap_or_default());
        code.all().filter(|&at| code.text(at) == parameter.name()).any(|at| {
            matches!(code.text(at + 1), "||" | "??" | "?." | "&&" | "?" | "||=" | "??=")
                || matches!(code.before(at, 1), "!" | "typeof")
                || matches!(code.text(at + 2), "undefined" | "null")
                || code.before(at, 2) == "if" && code.text(at + 1) == ")"
        })
    };
    parameter.is(Modifiers::OPTIONAL | TAKES_THE_REST)
        || is_language(parameter, "JavaScript") && is_tested()
}

fn label(parameter: &Symbol) -> String {
    let span = match parameter.name() {
        "" => parameter.declaration().span,
        _ => parameter.declaration().name,
    };
    on_one_line(parameter.document.slice(span))
}
