//! How one declaration breaks the users of another: by its kind, its modifiers or its type.

use afterpass_index::{Resolver, Symbol};
use afterpass_syntax::{Access, DeclarationKind as Kind, Family, Modifiers, Names};

use super::declared::{has_annotation, is_language, signature, type_of};
use super::parameters::Parameters;
use super::types::{Written, does_not_fit, is_same};

/// Decorators that supply the arguments themselves.
const CALLS_IT: Names = Names("*.command *.group *.option *.argument *.fixture");
const NO_RESULT: Names = Names("void Unit () nothing Promise<void>");
const CHECKED_EXCEPTIONS: Names = Names(
    "Exception Throwable IOException FileNotFoundException SQLException InterruptedException \
     TimeoutException ExecutionException ParseException GeneralSecurityException",
);

pub struct Shapes<'a> {
    pub base: &'a Resolver<'a>,
    pub head: &'a Resolver<'a>,
}

impl Shapes<'_> {
    /// The rest of a sentence that starts with the name of `old`.
    pub fn breaks(&self, old: &Symbol, new: &Symbol) -> Option<String> {
        if is_language(old, "Java") != is_language(new, "Java") {
            return None;
        }
        if let Some(how) = nature_change(old, new) {
            return Some(how.to_owned());
        }
        match (old.kind(), new.kind()) {
            (Kind::Variant, Kind::Variant) => Parameters::of(old, new).breaks(self),
            _ if is_called(old) && is_called(new) => self.callable_breaks(old, new),
            (before, after) if before == after => self.value_breaks(old, new),
            _ => None,
        }
    }

    pub fn written<'s>(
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
        let (before, after) = self.written(old, new)?;
        // A library's two names may be one type.
        let is_borrowed = |it: &Symbol| it.kind().is_type() && type_of(it).contains(['.', ':']);
        let is_broken = match old.family() {
            Family::Python => false,
            // Whether it is read or written is not known, so a union may grow.
            Family::JavaScript => does_not_fit(&before, &after, true),
            Family::Jvm => does_not_fit(&after, &before, false),
            _ if is_borrowed(old) && is_borrowed(new) || type_of(old).contains('{') => false,
            _ => !is_same(&before, &after),
        };
        is_broken.then(|| format!("changes its type from `{}` to `{}`", type_of(old), type_of(new)))
    }

    fn callable_breaks(&self, old: &Symbol, new: &Symbol) -> Option<String> {
        // A variable's declared type, not its function literal, says how it is called.
        let has_type = |it: &Symbol| !it.declaration().supertypes.is_empty();
        if has_type(old) || has_type(new) || has_annotation(new, CALLS_IT) {
            return None;
        }
        (calling_change(old, new).map(str::to_owned))
            .or_else(|| receiver_change(old, new))
            .or_else(|| Parameters::of(old, new).breaks(self))
            .or_else(|| self.result_breaks(old, new))
            .or_else(|| new_exception(old, new))
    }

    fn result_breaks(&self, old: &Symbol, new: &Symbol) -> Option<String> {
        let is_unchecked = |it: &Symbol| match (it.family(), it.declaration().type_span) {
            (Family::Python, _) | (Family::JavaScript, None) => true,
            (Family::Jvm, None) => it.declaration().value.is_some(),
            (Family::Rust, _) => old.is(Modifiers::ASYNC) != new.is(Modifiers::ASYNC),
            _ => false,
        };
        let is_broken = match self.written(old, new) {
            _ if is_unchecked(old) || is_unchecked(new) => false,
            _ if NO_RESULT.has(&type_of(old)) => {
                !NO_RESULT.has(&type_of(new)) && old.family() != Family::JavaScript
            }
            Some((before, after)) => does_not_fit(&after, &before, false),
            None => true,
        };
        is_broken.then(|| format!("now returns `{}` instead of `{}`", type_of(new), type_of(old)))
    }
}

fn is_called(symbol: &Symbol) -> bool {
    symbol.kind().is_callable() && !symbol.is(Modifiers::ACCESSOR)
}

fn nature_change(old: &Symbol, new: &Symbol) -> Option<&'static str> {
    let (before, after) = (old.declaration(), new.declaration());
    let became = |modifier| !old.is(modifier) && new.is(modifier);
    let is_nominal = |it: &Symbol| {
        matches!(it.kind(), Kind::Class | Kind::Interface | Kind::Enum)
            && !matches!(it.family(), Family::JavaScript | Family::Python)
    };
    let changes = [
        (before.access == Access::Public && after.access == Access::Protected, "is now protected"),
        (is_called(old) && new.is(Modifiers::ACCESSOR), "is now a property"),
        (
            old.is(Modifiers::ACCESSOR) && is_called(new) && !new.is(Modifiers::DECORATED),
            "is now a method",
        ),
        (old.is(Modifiers::OPTIONAL) && became(Modifiers::ABSTRACT), "is now required"),
        (
            is_called(old) && became(Modifiers::ABSTRACT),
            "must now be supplied by every implementation",
        ),
        (
            is_nominal(old) && is_nominal(new) && before.kind != after.kind,
            "is now another kind of type",
        ),
    ];
    changes.into_iter().find(|it| it.0).map(|it| it.1)
}

fn calling_change(old: &Symbol, new: &Symbol) -> Option<&'static str> {
    let family = old.family();
    let gained = |modifier| !old.is(modifier) && new.is(modifier);
    let lost = |modifier| old.is(modifier) && !new.is(modifier);
    let is_awaitable = |it: &Symbol| {
        let body = it.document.slice(it.declaration().body.unwrap_or_default());
        ["Promise", "Future", "Awaitable"].iter().any(|name| type_of(it).contains(name))
            || family == Family::JavaScript && (body.contains("Promise") || body.contains(".then("))
    };
    let must_be_awaited = matches!(family, Family::Python | Family::Rust);
    let changes = [
        (lost(Modifiers::STATIC), "is no longer static"),
        (
            gained(Modifiers::STATIC) && matches!(family, Family::Rust | Family::JavaScript),
            "is now static",
        ),
        (gained(Modifiers::ASYNC) && !is_awaitable(old), "is now asynchronous"),
        (
            lost(Modifiers::ASYNC) && must_be_awaited && !is_awaitable(new),
            "is no longer asynchronous",
        ),
    ];
    changes.into_iter().find(|it| it.0).map(|it| it.1)
}

/// A Rust method asks for more of its receiver.
fn receiver_change(old: &Symbol, new: &Symbol) -> Option<String> {
    let receiver = |it: &Symbol| {
        let first = it.sibling(*it.declaration().parameters.first()?);
        first
            .is(Modifiers::RECEIVER)
            .then(|| it.document.slice(first.declaration().span).to_owned())
    };
    let demand = |it: &str| if it.starts_with('&') { u8::from(it.contains("mut")) } else { 2 };
    let (before, after) = receiver(old).zip(receiver(new))?;
    (demand(&before) < demand(&after)).then(|| format!("now takes `{after}` instead of `{before}`"))
}

fn new_exception(old: &Symbol, new: &Symbol) -> Option<String> {
    let thrown = |it: &Symbol| {
        let (_, list) = signature(it).rsplit_once("throws ")?;
        afterpass_index::words(list).find(|it| CHECKED_EXCEPTIONS.has(it)).map(str::to_owned)
    };
    let exception =
        thrown(new).filter(|_| is_language(new, "Java") && !signature(old).contains("throws "))?;
    Some(format!("now throws the checked `{exception}`"))
}
