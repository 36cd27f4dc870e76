//! Calls that still have the right number of arguments, but no longer mean what they did.

use afterpass_index::{Symbol, Type};
use afterpass_protocol::Severity;
use afterpass_syntax::{
    Argument, Expression, Family, LiteralKind, Modifiers, Names, ScopeKind, Span,
};

use super::calls::CallSite;
use super::edits::{Edit, signature, type_text};
use super::revisions::Revisions;
use super::tokens::{after, before, texts_in};
use crate::phrases::{counted, excerpt, name_parts};
use crate::problem::Problem;

const PROMISES: Names =
    Names("*Promise* *Future* *Awaitable* *Coroutine* *Task* *Deferred* *Iterator* *Generator*");
/// They take something to wait for.
const WAITERS: Names = Names(
    "run run_* gather wait wait_for create_task ensure_future start_soon shield all allSettled race any \
     resolve spawn* block_on join* timeout expect waitUntil",
);
const TEXT_TYPES: Names = Names("str string String &str CharSequence");
const NUMBER_TYPES: Names = Names(
    "int Int Integer long Long float Float double Double number int8 int16 int32 int64 uint uint8 uint16 \
     uint32 uint64 float32 float64 i8 i16 i32 i64 u8 u16 u32 u64 usize isize f32 f64",
);
const COLLECTIONS: Names = Names("List list Set set Map dict Vec Array");
const TRUTH_TYPES: Names = Names("bool boolean Boolean");

/// Whether the edit can break any call; most only add a default or an annotation.
pub fn matters(edit: &Edit) -> bool {
    let (old, new) =
        (Vec::from_iter(edit.before.parameters()), Vec::from_iter(edit.after.parameters()));
    let keeps = |(old, new): (&Symbol, &Symbol)| {
        let shape = |it: &Symbol| it.declaration().modifiers - Modifiers::REASSIGNED;
        old.name() == new.name()
            && shape(old) == shape(new)
            && (type_text(old).is_empty() || type_text(old) == type_text(new))
    };
    let differs = |modifier| edit.before.is(modifier) != edit.after.is(modifier);
    new.len() < old.len()
        || !old.iter().zip(&new).all(keeps)
        || !new[old.len()..]
            .iter()
            .all(|it| it.is(Modifiers::OPTIONAL | Modifiers::VARIADIC | Modifiers::KEYWORDS))
        || [Modifiers::ASYNC, Modifiers::ACCESSOR, Modifiers::STATIC].into_iter().any(differs)
        || results(&edit.before) != results(&edit.after)
}

pub fn shifted(revisions: &Revisions<'_>, site: &CallSite, edit: &Edit) -> Option<Problem> {
    let callee = site
        .callee(&revisions.head)
        .or_else(|| revisions.head.resolve(&site.document, site.call().callee).symbol());
    if callee? != edit.after {
        return None;
    }
    let earlier = site.earlier(revisions).filter(|it| it.has_arguments_of(site))?;
    if earlier.callee(revisions.base()?)? != edit.before {
        return None;
    }
    let shift = Shift { revisions, site, edit };
    let is_untouched = revisions.is_untouched(&site.document, site.span());
    let of_the_result = || shift.waiting().or_else(|| shift.results()).or_else(|| shift.property());
    shift.arguments(&earlier).or_else(|| is_untouched.then(of_the_result).flatten())
}

struct Shift<'a, 'b> {
    revisions: &'a Revisions<'b>,
    site: &'a CallSite,
    edit: &'a Edit,
}

impl Shift<'_, '_> {
    fn report(
        &self,
        claim: String,
        evidence: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Problem {
        self.site.problem(&self.edit.after).says(claim, evidence, remedy)
    }

    fn arguments(&self, earlier: &CallSite) -> Option<Problem> {
        let Edit { before, after } = self.edit;
        let old = earlier.bound_to(self.revisions.base()?, before)?;
        let new = self.site.bound_to(&self.revisions.head, after)?;
        let taker = |function: &Symbol, positions: &[Option<usize>], position| {
            function.parameters().nth(positions.iter().position(|it| *it == Some(position))?)
        };
        self.site.call().arguments.iter().enumerate().find_map(|(position, argument)| {
            let (old, new) = (taker(before, &old, position)?, taker(after, &new, position)?);
            let code = excerpt(self.site.document.slice(argument.span));
            let has = |function: &Symbol, name: &str| {
                !name.starts_with('_')
                    && !name.is_empty()
                    && function.parameters().any(|it| it.name() == name)
            };
            let is_displaced =
                old.name() != new.name() && (has(after, old.name()) || has(before, new.name()));
            if is_displaced && !self.is_named_like(argument, &new) && !self.only_renames() {
                let claim = format!(
                    "The parameters changed places: {code} went to {}, and now goes to {}.",
                    old.name(),
                    new.name()
                );
                let evidence = format!(
                    "{} became {}, and this call stayed as it was.",
                    signature(before),
                    signature(after)
                );
                return Some(self.report(claim, evidence, "Pass the arguments in the new order."));
            }
            self.has_old_type(argument, &old, &new).then(|| {
                let claim = format!(
                    "{} now takes {}, but this call still passes {code}.",
                    new.name(),
                    type_text(&new)
                );
                let evidence = format!(
                    "The parameter was {} in the base, and the argument is one.",
                    type_text(&old)
                );
                self.report(claim, evidence, "Pass a value of the new type.")
            })
        })
    }

    fn is_named_like(&self, argument: &Argument, parameter: &Symbol) -> bool {
        let name = self.site.document.model().last_name(argument.value);
        name.is_some_and(|it| {
            name_parts(self.site.document.slice(it)) == name_parts(parameter.name())
        })
    }

    /// The names were swapped in the body too, so each position still does what it did.
    fn only_renames(&self) -> bool {
        let by_position =
            |function: &Symbol| {
                let names = Vec::from_iter(function.parameters());
                let body = texts_in(&function.document, function.declaration().body?);
                Some(Vec::from_iter(body.map(|text| {
                    names.iter().position(|it| it.name() == text).ok_or(text.to_owned())
                })))
            };
        by_position(&self.edit.before).is_some_and(|old| {
            old.iter().any(Result::is_ok) && Some(old) == by_position(&self.edit.after)
        })
    }

    fn has_old_type(&self, argument: &Argument, old: &Symbol, new: &Symbol) -> bool {
        let (head, document) = (&self.revisions.head, &self.site.document);
        let Some(declared) =
            new.declaration().declared_type.filter(|_| type_text(old) != type_text(new))
        else {
            return false;
        };
        let given = match document.model()[argument.value] {
            Expression::Literal { kind: LiteralKind::Text, .. } => Some(Sort::Text),
            Expression::Literal { kind: LiteralKind::Boolean, .. } => Some(Sort::Truth),
            Expression::Literal { kind: LiteralKind::Null | LiteralKind::Character, .. } => None,
            Expression::Literal { .. } => Some(Sort::Number),
            _ => {
                let value = head.resolve(document, argument.value).symbol();
                value.filter(|it| !it.kind().is_callable()).and_then(|it| Sort::of(&type_text(&it)))
            }
        };
        let is_class = || match head.type_named(&new.document, declared) {
            Type::Declared(it, _) => {
                it.kind() == afterpass_syntax::DeclarationKind::Class
                    && !it.is(Modifiers::DISTINCT)
                    && it.declaration().supertypes.is_empty()
            }
            _ => false,
        };
        let is_collection = || {
            let written = type_text(new);
            let outer = written.trim_start_matches(':').split(['<', '[']).next();
            (written.starts_with("[]")
                || written.ends_with("[]")
                || outer.is_some_and(|it| COLLECTIONS.has(it)))
                && !written.contains('|')
                && !new.is(Modifiers::VARIADIC)
        };
        given.is_some()
            && given == Sort::of(&type_text(old))
            && Sort::of(&type_text(new))
                .map_or_else(|| is_class() || is_collection(), |it| Some(it) != given)
    }

    fn waiting(&self) -> Option<Problem> {
        let Edit { before: old, after: new } = self.edit;
        let (document, call, name) = (&self.site.document, self.site.call().span, new.name());
        let is_awaited =
            before(document, call, 1) == "await" || after(document, call, 2) == "await";
        let gives_promise =
            |it: &Symbol| PROMISES.has(&type_text(it)) || it.is(Modifiers::DECORATED);
        match (old.is(Modifiers::ASYNC), new.is(Modifiers::ASYNC)) {
            (false, true) if !is_awaited && !gives_promise(old) && !self.hands_on() => {
                let claim =
                    format!("{name} is now asynchronous, but this call does not wait for it.");
                let problem = self.report(claim, "It ran to its end before it returned in the base, and this line stayed as it was.", "Wait for the call, and make its caller asynchronous.");
                // A promise runs whether or not anything waits for it.
                let is_dropped =
                    document.facts.calls_in(call).first().is_some_and(|it| it.statement.is_some());
                Some(if is_dropped && new.family() == Family::JavaScript {
                    problem.rated(Severity::Medium)
                } else {
                    problem
                })
            }
            (true, false)
                if is_awaited
                    && !gives_promise(new)
                    && matches!(new.family(), Family::Python | Family::Rust) =>
            {
                let claim =
                    format!("{name} is no longer asynchronous, but this call still waits for it.");
                Some(self.report(
                    claim,
                    "What it returns now cannot be awaited.",
                    "Remove the await.",
                ))
            }
            _ => None,
        }
    }

    /// Whether the result goes to something that waits for it, or the caller needs no `await`.
    fn hands_on(&self) -> bool {
        let (document, call) = (&self.site.document, self.site.call());
        let model = document.model();
        let scope = model.outwards(call.scope).find(|&it| model[it].kind == ScopeKind::Function);
        let caller = scope.and_then(|it| model[it].owner);
        let is_async = caller.is_some_and(|it| model[it].is(Modifiers::ASYNC));
        let is_lambda = scope.is_some() && caller.is_none();
        let family = self.edit.after.family();
        if family == Family::Jvm {
            return is_async || is_lambda;
        }
        let mut outer = model.calls.iter().filter_map(|&id| model.call(id));
        let is_argument = outer.any(|outer| {
            outer.arguments.iter().any(|it| it.value == self.site.id)
                && model.last_name(outer.callee).is_some_and(|it| WAITERS.has(document.slice(it)))
        });
        let rest = Span { start: call.span.end, end: scope.map_or(0, |it| model[it].span.end) };
        let is_awaited_later =
            model.declarations.iter().filter(|it| it.value == Some(self.site.id)).any(|kept| {
                let mut reads = model
                    .references_in(rest)
                    .iter()
                    .filter(|it| document.slice(it.name) == document.slice(kept.name));
                reads.any(|it| {
                    before(document, it.name, 1) == "await"
                        || after(document, it.name, 2) == "await"
                })
            });
        let previous = before(document, call.span, 1);
        let is_returned = previous == "=>" || previous == "return" && (is_async || is_lambda);
        is_argument
            || is_awaited_later
            || Names("then catch finally").has(after(document, call.span, 2))
            || family == Family::JavaScript
                && (previous == "void" || is_returned && after(document, call.span, 1) != ".")
    }

    fn results(&self) -> Option<Problem> {
        let (old, new) = (results(&self.edit.before), results(&self.edit.after));
        let (document, call) = (&self.site.document, self.site.call().span);
        let is_kept = matches!(before(document, call, 1), ":=" | "=");
        (old != new && (is_kept || old == 1 && self.needs_one_value())).then(|| {
            let claim = format!(
                "{} now returns {}, but this takes {old}.",
                self.edit.after.name(),
                counted(new, "result")
            );
            self.report(
                claim,
                "This line stayed as it was in the base.",
                "Take all the results, and handle a new error.",
            )
        })
    }

    /// As an operand, as one of several arguments, or as the only result of its caller.
    fn needs_one_value(&self) -> bool {
        const OPERATORS: Names = Names("+ - / % == != < > <= >= && || ! if");
        let (document, call) = (&self.site.document, self.site.call());
        let (previous, next) = (before(document, call.span, 1), after(document, call.span, 1));
        let model = document.model();
        let scope = model.outwards(call.scope).find(|&it| model[it].kind == ScopeKind::Function);
        let caller = scope.and_then(|it| model[it].owner).map(|it| Symbol::new(document, it));
        let is_one_of_several = model.calls.iter().filter_map(|&id| model.call(id)).any(|outer| {
            outer.arguments.len() > 1 && outer.arguments.iter().any(|it| it.value == self.site.id)
        });
        OPERATORS.has(previous)
            || next != "if" && OPERATORS.has(next)
            || is_one_of_several
            || next == "."
            || previous == "return" && caller.is_some_and(|it| results(&it) == 1)
    }

    fn property(&self) -> Option<Problem> {
        let Edit { before, after } = self.edit;
        (!before.is(Modifiers::ACCESSOR) && after.is(Modifiers::ACCESSOR)).then(|| {
            let claim =
                format!("{} is now a property, but this still calls it.", after.qualified_name());
            self.report(
                claim,
                "It was a method in the base, so this now calls its result.",
                "Remove the brackets.",
            )
        })
    }
}

/// How many values a Go function returns; elsewhere, always one.
fn results(function: &Symbol) -> usize {
    match function.declaration().declared_type.map(|it| &function.document.model()[it]) {
        _ if function.family() != Family::Go => 1,
        Some(Expression::Tuple(parts)) => parts.len(),
        other => usize::from(other.is_some()),
    }
}

/// Types that no language takes for one another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Text,
    Number,
    Truth,
}

impl Sort {
    pub fn of(written: &str) -> Option<Self> {
        let sorts =
            [(TEXT_TYPES, Self::Text), (NUMBER_TYPES, Self::Number), (TRUTH_TYPES, Self::Truth)];
        sorts
            .into_iter()
            .find(|(names, _)| names.has(written.trim_start_matches(':')))
            .map(|(_, sort)| sort)
    }
}
