//! Whether a helper that shares cues with new code is the one to call there.

use std::sync::Arc;

use afterpass_index::{Cue, Document, Reach, Resolution, Resolver, Sketch, Symbol, cues};
use afterpass_syntax::{DeclarationKind, Definition, Modifiers, Span, TokenClass};
use rustc_hash::FxHashSet;

use super::overlap::Overlap;
use crate::context::{Context, FileChange};
use crate::rules::duplicates::BRANCHES;

const ENOUGH_WEIGHT: f32 = 3.0;
/// What a function with more branches does lies in those, which cues do not show.
const MOST_BRANCHES: usize = 7;
/// Searched for the place that code was moved from.
const MOST_FILES: usize = 400;

/// A function that the change wrote in.
pub struct Written<'a> {
    pub file: &'a FileChange,
    pub document: &'a Arc<Document>,
    pub function: &'a Definition,
    pub cues: Vec<(usize, Cue)>,
}

/// A helper that some of those lines may redo.
pub struct Lead<'a> {
    pub written: &'a Written<'a>,
    pub path: &'a str,
    pub sketch: &'a Sketch,
    pub overlap: Overlap,
}

impl Lead<'_> {
    /// Whole lines, without their indentation.
    pub fn span(&self) -> Span {
        let document = self.written.document;
        let lines = document.lines_of(document.span_of_tokens(self.overlap.tokens.clone()));
        let span = document.span_of_lines(lines);
        let text = document.slice(span);
        let start = span.start as usize + text.len() - text.trim_start().len();
        Span::new(start, start + text.trim().len())
    }

    /// Common cues convince too if there are many, the helper has no others, and some are literals.
    pub fn is_convincing(&self) -> bool {
        let Overlap { shared, weight, is_complete, .. } = &self.overlap;
        let tokens = &self.written.document.facts.tokens;
        let is_literal =
            |at: usize| matches!(tokens[at].class, TokenClass::Text | TokenClass::Literal);
        let enough = match (shared.len(), shared.iter().filter(|it| is_literal(it.0)).count()) {
            (5.., 2..) if *is_complete => ENOUGH_WEIGHT * 0.5,
            (4.., 1..) if *is_complete => ENOUGH_WEIGHT * 0.8,
            _ => ENOUGH_WEIGHT,
        };
        *weight >= enough
    }

    fn shares(&self, cue: Cue) -> bool {
        self.overlap.shared.iter().any(|it| it.1 == cue)
    }

    /// The change only edited or moved these lines, or inlined them from elsewhere.
    pub fn was_there(&self, context: &Context<'_>) -> bool {
        let shared = &self.overlap.shared;
        let has_most = |base: &Document, spans: &mut dyn Iterator<Item = Span>| {
            let old = spans.flat_map(|span| cues(base, base.facts.token_range(span)));
            let old: FxHashSet<Cue> = old.map(|(_, cue)| cue).collect();
            shared.iter().filter(|it| old.contains(&it.1)).count() * 4 > shared.len() * 3
        };
        let own = std::iter::once(self.written.file);
        own.chain(context.files.iter().take(MOST_FILES)).any(|file| {
            file.base.as_ref().is_some_and(|base| {
                has_most(base, &mut file.hunks.iter().map(|it| base.span_of_lines(it.old.clone())))
            })
        })
    }

    pub fn callable_helper(
        &self,
        context: &Context<'_>,
        resolver: &Resolver<'_>,
    ) -> Option<Symbol> {
        let Written { document, function, .. } = self.written;
        let source = context.index.document(self.path)?;
        let definition = source.facts.definitions.get(self.sketch.definition as usize)?;
        let helper = Symbol::named_at(&source, definition.name)?;
        let name = helper.name();
        let body = source.facts.token_range(definition.body?);
        let is_new = context.changed(self.path).is_some_and(|file| {
            let mut shared = cues(&source, body.clone()).filter(|it| self.shares(it.1));
            shared.any(|(at, _)| file.is_added(source.line_of(source.facts.tokens[at].span)))
        });
        let words = source.facts.tokens[body].iter().map(|it| source.slice(it.span));
        let is_intricate = words.filter(|it| BRANCHES.has(it)).count() > MOST_BRANCHES;
        let names = |document: &Document, name: &str, within: Span| {
            document.uses_of(name).iter().any(|it| within.contains(it.span))
        };
        let around = Symbol::around(document, self.span().start);
        let is_own_method = || {
            let owner = around.as_ref().and_then(|it| resolver.owner(it));
            owner.zip(resolver.owner(&helper)).is_some_and(|(ours, theirs)| {
                ours == theirs || resolver.supertypes(&ours).known.contains(&theirs)
            })
        };
        let is_advisable = helper.kind() == DeclarationKind::Function
            && !is_new
            && !is_intricate
            && !helper.is(Modifiers::OVERRIDE)
            && !matches!(name, "main" | "init")
            && (!helper.is(Modifiers::ASYNC) || around.as_ref().is_some_and(|it| it.is(Modifiers::ASYNC)))
            && (!helper.needs_instance() || is_own_method() || self.has_instance(resolver, &helper))
            // Whoever calls it here knows it, and calling a caller would never end.
            && !names(document, name, function.span)
            && !names(&source, document.slice(function.name), definition.span)
            && self.means_the_same(resolver, &helper)
            && resolver.reach(&helper, document, self.span().start) == Reach::Open;
        is_advisable.then_some(helper)
    }

    /// The new code reads the members of the helper's type, so it has a value to call it on.
    fn has_instance(&self, resolver: &Resolver<'_>, method: &Symbol) -> bool {
        let Some(owner) = resolver.owner(method) else { return false };
        let meanings = self.meanings(resolver, self.written.document, self.span());
        let mut members = meanings.into_iter().filter_map(|(_, meaning)| meaning.symbol());
        members.any(|it| it.is_member() && resolver.owner(&it).as_ref() == Some(&owner))
    }

    /// No shared name is known to mean one thing here and another in the helper.
    fn means_the_same(&self, resolver: &Resolver<'_>, helper: &Symbol) -> bool {
        let ours = self.meanings(resolver, self.written.document, self.span());
        let theirs = self.meanings(resolver, &helper.document, helper.declaration().span);
        let is_known = |it: &&(Cue, Resolution)| matches!(it.1, Resolution::Resolved(_));
        ours.iter().filter(is_known).all(|own| {
            theirs.contains(own) || !theirs.iter().filter(is_known).any(|it| it.0 == own.0)
        })
    }

    fn meanings(
        &self,
        resolver: &Resolver<'_>,
        document: &Arc<Document>,
        span: Span,
    ) -> Vec<(Cue, Resolution)> {
        let shared =
            cues(document, document.facts.token_range(span)).filter(|it| self.shares(it.1));
        let names =
            shared.map(|(at, cue)| (document.facts.tokens[at], cue)).filter(|it| it.0.is_name());
        names
            .filter_map(|(token, cue)| {
                Some((cue, resolver.resolve_at(document, token.span.start)?.1))
            })
            .collect()
    }
}
