//! How one declaration breaks the users of another: by its parameters, its type or its kind.

use afterpass_index::{Resolver, Symbol};
use afterpass_syntax::{Access, DeclarationKind as Kind, Family, Modifiers, Span};

use super::declared::is_language;
use super::types::{Written, does_not_fit, is_same};
use crate::rules::contracts::code::Code;
use crate::rules::contracts::place::on_one_line;

const TAKES_THE_REST: Modifiers = Modifiers::VARIADIC.union(Modifiers::KEYWORDS);

pub struct Shapes<'a> {
    pub base: &'a Resolver<'a>,
    pub head: &'a Resolver<'a>,
}

impl Shapes<'_> {
    /// The rest of a sentence that starts with the name of `old`.
    pub fn breaks(&self, old: &Symbol, new: &Symbol) -> Option<String> {
        let name = |it: &Symbol| it.document.language.map(|it| it.name);
        let is_ported = name(old) != name(new) && old.family() == Family::Jvm;
        let is_called = |it: &Symbol| it.kind().is_callable() && !it.is(Modifiers::ACCESSOR);
        let is_read = |it: &Symbol| it.kind() == Kind::Field || it.is(Modifiers::ACCESSOR);
        let says = |text: &str| Some(text.to_owned());
        let became = |modifier| !old.is(modifier) && new.is(modifier);
        match () {
            _ if is_ported => None,
            _ if new.declaration().access == Access::Protected
                && old.declaration().access == Access::Public =>
            {
                says("is now protected")
            }
            _ if is_called(old) && new.is(Modifiers::ACCESSOR) => says("is now a property"),
            _ if is_read(old)
                && is_called(new)
                && old.declaration().value.is_none() | old.is(Modifiers::ACCESSOR)
                && !new.is(Modifiers::DECORATED)
                && old.family() != Family::JavaScript =>
            {
                says("is now a method")
            }
            _ if old.is_member()
                && became(Modifiers::ABSTRACT)
                && !old.kind().is_type()
                && !is_read(old) =>
            {
                says("must now be supplied by every implementation")
            }
            _ if is_called(old) && is_called(new) => self.callable_breaks(old, new),
            _ if old.kind() == Kind::Variant && new.kind() == Kind::Variant => {
                self.parameters_break(old, new)
            }
            _ if old.is(Modifiers::OPTIONAL)
                && !new.is(Modifiers::OPTIONAL)
                && new.is(Modifiers::ABSTRACT) =>
            {
                says("is now required")
            }
            _ if old.kind() == new.kind() => self.value_breaks(old, new),
            _ if old.kind().is_type()
                && new.kind().is_type()
                && !matches!(old.family(), Family::JavaScript | Family::Python)
                && old.kind() != Kind::Alias
                && new.kind() != Kind::Alias =>
            {
                says("is now another kind of type")
            }
            _ => None,
        }
    }

    fn written<'s>(
        &'s self,
        old: &'s Symbol,
        new: &'s Symbol,
    ) -> Option<(Written<'s>, Written<'s>)> {
        let written = |of: &'s Symbol, resolver| {
            Some(Written { of, span: of.declaration().type_span?, resolver })
        };
        written(old, self.base).zip(written(new, self.head))
    }

    /// A field, a constant or an alias.
    fn value_breaks(&self, old: &Symbol, new: &Symbol) -> Option<String> {
        let (before, after) = self.written(old, new).filter(|_| old.family() != Family::Python)?;
        let is_broken = match old.family() {
            // Whether it is read or written is not known, so a union may grow.
            Family::JavaScript => does_not_fit(&before, &after, true),
            Family::Jvm => does_not_fit(&after, &before, false),
            _ => !is_same(&before, &after) && !old.document.slice(before.span).contains('{'),
        };
        is_broken.then(|| format!("changes its type from `{}` to `{}`", type_of(old), type_of(new)))
    }

    fn callable_breaks(&self, old: &Symbol, new: &Symbol) -> Option<String> {
        // A variable's declared type, not its function literal, says how it is called.
        if [old, new].iter().any(|it| !it.declaration().supertypes.is_empty()) {
            return None;
        }
        let receiver = |it: &Symbol| {
            let first = it.declaration().parameters.first().map(|&id| it.sibling(id));
            first
                .filter(|it| it.is(Modifiers::RECEIVER))
                .map(|it| it.document.slice(it.declaration().span).to_owned())
        };
        let demands = |it: &str| match (it.starts_with('&'), it.contains("mut")) {
            (true, false) => 0,
            (true, true) => 1,
            (false, _) => 2,
        };
        let family = old.family();
        let is_strict = matches!(family, Family::Rust | Family::JavaScript);
        let promises = |it: &Symbol| {
            family == Family::JavaScript
                && (type_of(it).contains("Promise")
                    || body_of(it).contains("Promise")
                    || body_of(it).contains(".then("))
        };
        let how = match (receiver(old), receiver(new)) {
            _ if old.is(Modifiers::STATIC) && !new.is(Modifiers::STATIC) => "is no longer static",
            _ if is_strict && !old.is(Modifiers::STATIC) && new.is(Modifiers::STATIC) => {
                "is now static"
            }
            _ if !old.is(Modifiers::ASYNC) && new.is(Modifiers::ASYNC) && !promises(old) => {
                "is now asynchronous"
            }
            _ if old.is(Modifiers::ASYNC)
                && !new.is(Modifiers::ASYNC)
                && matches!(family, Family::Python | Family::Rust)
                && !type_of(new).contains("Future")
                && !type_of(new).contains("Awaitable") =>
            {
                "is no longer asynchronous"
            }
            (Some(before), Some(after))
                if family == Family::Rust && demands(&before) < demands(&after) =>
            {
                return Some(format!("now takes `{after}` instead of `{before}`"));
            }
            _ => return self.parameters_break(old, new).or_else(|| self.result_breaks(old, new)),
        };
        Some(how.to_owned())
    }

    fn result_breaks(&self, old: &Symbol, new: &Symbol) -> Option<String> {
        let is_nothing = |it: &Symbol| {
            matches!(type_of(it).as_str(), "void" | "Unit" | "()" | "nothing" | "Promise<void>")
        };
        let is_inferred = |it: &Symbol| {
            it.declaration().type_span.is_none()
                && (matches!(it.family(), Family::JavaScript | Family::Python)
                    || it.family() == Family::Jvm && it.declaration().value.is_some())
        };
        // Where a result can be dropped, no caller minds getting one.
        let may_gain_one = matches!(old.family(), Family::Jvm | Family::JavaScript)
            && !old.is(Modifiers::ABSTRACT);
        let is_broken = match self.written(old, new) {
            _ if is_inferred(old) || is_inferred(new) || old.family() == Family::Python => false,
            _ if old.is(Modifiers::ASYNC) != new.is(Modifiers::ASYNC)
                && old.family() == Family::Rust =>
            {
                false
            }
            _ if is_nothing(old) => !is_nothing(new) && !may_gain_one,
            Some((before, after)) => does_not_fit(&after, &before, false),
            None => true,
        };
        is_broken.then(|| format!("now returns `{}` instead of `{}`", type_of(new), type_of(old)))
    }

    fn parameters_break(&self, old: &Symbol, new: &Symbol) -> Option<String> {
        let (before, after): (Vec<_>, Vec<_>) =
            (old.parameters().collect(), new.parameters().collect());
        let pairs = paired(&before, &after);
        let is_new = |at: usize| !pairs.contains(&Some(at));
        let takes_names = is_language(old, "Kotlin")
            || old.family() == Family::Python
                && (!old.name().starts_with("__") || old.kind() == Kind::Constructor);
        let is_positional = |it: &Symbol| !it.is(Modifiers::KEYWORD_ONLY | Modifiers::KEYWORDS);

        let mut lost = before.iter().zip(&pairs).filter(|it| it.1.is_none()).map(|it| it.0);
        let is_absorbed = |it: &Symbol| {
            let rest = if is_positional(it) { Modifiers::VARIADIC } else { Modifiers::KEYWORDS };
            after
                .iter()
                .enumerate()
                .any(|(at, it)| it.is(rest) && (is_new(at) || old.family() == Family::Python))
                && after.iter().filter(|it| is_positional(it) && !it.is(rest)).count()
                    <= before.iter().position(|other| other == it).unwrap_or(0)
        };
        if let Some(lost) = lost.find(|it| !is_absorbed(it)) {
            return Some(format!("loses the parameter `{}`", label(lost)));
        }
        let kept =
            before.iter().enumerate().zip(&pairs).filter_map(|(old, at)| Some((old, (*at)?)));
        for ((from, parameter), to) in kept.clone().filter(|((_, it), _)| is_positional(it)) {
            let inserted = (0..to).find(|&at| is_new(at)).map(|at| &after[at]);
            // A Kotlin lambda goes to the last parameter, however many come before it.
            let is_trailing = is_language(old, "Kotlin")
                && to + 1 == after.len()
                && type_of(parameter).contains("->");
            match inserted {
                _ if !is_positional(&after[to]) => {
                    return Some(format!("now takes `{}` only by name", label(parameter)));
                }
                _ if from == to => {}
                Some(inserted) if is_trailing && inserted.is(Modifiers::OPTIONAL) => {}
                Some(inserted) => {
                    let (inserted, shifted) = (label(inserted), label(parameter));
                    return Some(format!(
                        "gains the parameter `{inserted}` before `{shifted}`, which shifts positional arguments"
                    ));
                }
                None => return Some("takes its parameters in another order".to_owned()),
            }
        }
        let is_strict = old.is(Modifiers::ABSTRACT)
            && !matches!(old.family(), Family::JavaScript | Family::Python);
        let mut gained = (0..after.len()).filter(|&at| is_new(at)).map(|at| &after[at]);
        if let Some(gained) = gained.find(|it| is_strict || !may_be_left_out(it, new)) {
            let required =
                if gained.is(Modifiers::OPTIONAL | TAKES_THE_REST) { "" } else { "required " };
            return Some(format!("gains the {required}parameter `{}`", label(gained)));
        }
        kept.into_iter().find_map(|((_, before), to)| {
            let (after, name) = (&after[to], label(before));
            let is_named =
                !before.is(Modifiers::POSITIONAL_ONLY | TAKES_THE_REST) && !name.starts_with('_');
            let written = self.written(before, after);
            let is_retyped = written.is_some_and(|(before, after)| match is_strict {
                true => !is_same(&before, &after),
                false => does_not_fit(&before, &after, true),
            });
            match () {
                _ if takes_names && is_named && before.name() != after.name() => Some(format!(
                    "renames the parameter `{name}` to `{}`, which breaks calls by name",
                    after.name()
                )),
                _ if is_named && after.is(Modifiers::POSITIONAL_ONLY) => {
                    Some(format!("no longer takes `{name}` by name"))
                }
                _ if before.is(Modifiers::OPTIONAL | Modifiers::VARIADIC)
                    && !may_be_left_out(after, new) =>
                {
                    Some(format!("now requires the parameter `{name}`"))
                }
                _ if is_retyped
                    && !(after.is(Modifiers::VARIADIC)
                        && type_of(before).contains('[')
                        && old.family() == Family::Jvm) =>
                {
                    Some(format!(
                        "changes the type of `{name}` from `{}` to `{}`",
                        type_of(before),
                        type_of(after)
                    ))
                }
                _ => None,
            }
        })
    }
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

fn type_of(symbol: &Symbol) -> String {
    let text =
        |span: Span| symbol.document.slice(span).split_whitespace().collect::<Vec<_>>().join(" ");
    symbol.declaration().type_span.map_or("nothing".to_owned(), text)
}

fn body_of(symbol: &Symbol) -> &str {
    symbol.document.slice(symbol.declaration().body.unwrap_or_default())
}
