//! Code that is alike for a reason, which a reviewer would note rather than send back.

use std::ops::Range;

use afterpass_index::{Document, paths};
use afterpass_syntax::{DeclarationKind, Definition, Modifiers, Names, Span};
use rustc_hash::FxHashSet;

use super::likeness::Likeness;
use crate::context::Context;
use crate::phrases::name_parts;

/// Words in the paths of files that are built instead of each other.
const PLATFORMS: Names =
    Names("windows linux darwin unix macos wasm js jvm native android ios apple posix non");
/// Pairs of words that name an operation and its reverse.
const OPPOSITES: &str = "read/write encode/decode encrypt/decrypt inflate/deflate and/or min/max \
    push/pop get/set open/close add/remove enable/disable first/last left/right start/stop \
    load/save serialize/deserialize marshal/unmarshal pack/unpack compress/decompress \
    import/export send/receive source/sink next/previous upload/download lock/unlock";

/// Two files for different platforms, of which a build takes one.
pub fn are_alternatives(a: &str, b: &str) -> bool {
    let platforms =
        |path| name_parts(path).into_iter().filter(|part| PLATFORMS.has(part)).collect::<Vec<_>>();
    let (a, b) = (platforms(a), platforms(b));
    a != b && !a.is_empty() && !b.is_empty()
}

/// The code in `span`, on one side of a match.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub document: &'a Document,
    pub span: Span,
}

pub fn are_kin(context: &Context<'_>, copy: Side<'_>, original: Side<'_>, like: &Likeness) -> bool {
    let is_variant = || {
        let (ours, theirs) = (copy.operations(), original.operations());
        !ours.is_subset(&theirs) && !theirs.is_subset(&ours)
    };
    let is_short_variant = like.tokens < 60 && like.branches == 0 && like.same_words < 0.999;
    copy.is_override() && (is_short_variant || is_variant())
        || are_opposites(copy.function_name(), original.function_name()) && is_variant()
        || were_twins(context, copy, original)
        || are_built_apart(copy, original)
}

/// An override has to repeat the parameters of what it overrides.
pub fn is_mostly_signature(side: Side<'_>) -> bool {
    let facts = &side.document.facts;
    let matched = facts.token_range(side.span);
    let started = |offset| facts.definitions.partition_point(|it| it.span.start <= offset);
    let around = facts.enclosing(Span { end: side.span.start, ..side.span });
    let inside = &facts.definitions[started(side.span.start)..started(side.span.end)];
    let signatures = around.chain(inside).filter(|it| it.is_callable());
    let shared = |other: Range<usize>| {
        other.end.min(matched.end).saturating_sub(other.start.max(matched.start))
    };
    let in_signatures: usize = signatures.map(|it| shared(facts.token_range(it.signature))).sum();
    in_signatures * 4 > matched.len() * 3
}

impl<'a> Side<'a> {
    fn middle(self) -> Span {
        let tokens = self.document.facts.tokens_in(self.span);
        tokens.get(tokens.len() / 2).map_or(self.span, |token| token.span)
    }

    fn function(self) -> Option<&'a Definition> {
        let facts = &self.document.facts;
        facts.enclosing_function(self.middle())
    }

    fn function_name(self) -> &'a str {
        self.function().map_or("", |function| self.document.slice(function.name))
    }

    fn is_override(self) -> bool {
        let model = self.document.model();
        let mut owners = model.owners(model.scope_at(self.middle().start)).map(|id| &model[id]);
        owners.any(|it| it.kind == DeclarationKind::Function && it.is(Modifiers::OVERRIDE))
    }

    /// The names that it calls, or its whole function does if it is most of that.
    fn operations(self) -> FxHashSet<&'a str> {
        let facts = &self.document.facts;
        let length = |span| facts.token_range(span).len();
        let whole = self.function().and_then(|it| it.body);
        let span = whole
            .filter(|&it| (length(self.span)..2 * length(self.span)).contains(&length(it)))
            .unwrap_or(self.span);
        let names = facts
            .calls_in(span)
            .iter()
            .filter_map(|call| facts.tokens_in(call.callee).iter().rfind(|token| token.is_name()));
        names.map(|token| self.document.slice(token.span)).collect()
    }

    /// The short runs of words in the base's version of its function, wherever that stood.
    /// `None` unless the change edited this code.
    fn old_phrases<'c>(self, context: &'c Context<'_>) -> Option<FxHashSet<[&'c str; 3]>> {
        let (name, file) = (self.function_name(), context.changed(&self.document.path)?);
        if file.count_added(self.document.lines_of(self.span)) == 0 {
            return None;
        }
        let own = file.base.as_ref();
        let deleted = context.files.iter().filter(|it| it.head.is_none()).flat_map(|it| &it.base);
        let ported = deleted.filter(|it| paths::stem(&it.path) == paths::stem(&self.document.path));
        let qualified = self.document.symbol_at(self.function()?.name);
        own.into_iter().chain(ported).find_map(|base| {
            let mut functions = base.definitions_named(name).filter(|it| it.is_callable());
            let old = functions.find(|it| base.symbol_at(it.name) == qualified)?;
            let tokens = base.facts.tokens_in(old.body?).windows(3);
            Some(tokens.map(|run| [0, 1, 2].map(|at| base.slice(run[at].span))).collect())
        })
    }
}

/// The change edits, or ports, two functions that were namesakes or copies before.
fn were_twins(context: &Context<'_>, copy: Side<'_>, original: Side<'_>) -> bool {
    const FEWEST_PHRASES: usize = 20;
    let is_one_function = copy.document.path == original.document.path
        && copy.function().map(|it| it.name) == original.function().map(|it| it.name);
    let Some(ours) = copy.old_phrases(context).filter(|_| !is_one_function) else { return false };
    original.old_phrases(context).is_some_and(|theirs| {
        let shared = ours.intersection(&theirs).count();
        copy.function_name() == original.function_name()
            || shared >= FEWEST_PHRASES && shared * 5 >= ours.len().max(theirs.len()) * 3
    })
}

/// A test cannot call what a benchmark defines, nor the other way round.
fn are_built_apart(copy: Side<'_>, original: Side<'_>) -> bool {
    let is_benchmark =
        |side: Side<'_>| paths::is_under(&side.document.path, Names("benches benchmarks jmh"));
    copy.document.is_test_code(copy.span)
        && original.document.is_test_code(original.span)
        && is_benchmark(copy) != is_benchmark(original)
}

fn are_opposites(a: &str, b: &str) -> bool {
    let (a, b) = (name_parts(a), name_parts(b));
    let mut differing = a.iter().zip(&b).filter(|(a, b)| a != b);
    let (Some((ours, theirs)), None) = (differing.next(), differing.next()) else { return false };
    let mut pairs = OPPOSITES.split_whitespace().filter_map(|pair| pair.split_once('/'));
    pairs.any(|pair| pair == (ours, theirs) || pair == (theirs, ours))
}
