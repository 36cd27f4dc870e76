//! Finds the original of each fresh stretch of code.

use std::ops::Range;
use std::sync::Arc;

use afterpass_index::{Alignment, CloneFinder, Document, paths};
use afterpass_protocol::Severity;
use afterpass_syntax::{DeclarationKind, Definition, Names, Span};
use rayon::prelude::*;

use super::freshness::Freshness;
use super::kinship::{Side, are_alternatives, are_kin, is_mostly_signature};
use super::likeness::{Likeness, function_at};
use crate::context::Context;

/// No shorter stretch can be a copy.
const FEWEST_TOKENS: usize = 36;
const LEADS_TRIED: usize = 3;
/// In tokens. A match that bridges long edits may be too thin as a whole, and still hold a copy.
const LONGEST_EDITS: [usize; 2] = [80, 24];
/// One very long stretch is searched in pieces, to keep the time linear.
const LONGEST_STRETCH: usize = 4000;

#[derive(Clone)]
pub struct Place {
    pub document: Arc<Document>,
    pub span: Span,
    /// Set if the place is a whole function.
    pub function: Option<Span>,
}

#[derive(Clone)]
pub struct Copied {
    pub copy: Place,
    pub original: Place,
    pub original_is_new: bool,
    pub same_percent: usize,
    pub is_verbatim: bool,
    pub severity: Severity,
}

struct Search<'a> {
    context: &'a Context<'a>,
    freshness: &'a Freshness<'a>,
    finder: CloneFinder<'a>,
}

/// In order of place.
pub fn copies(context: &Context<'_>, freshness: &Freshness<'_>) -> Vec<Copied> {
    let mut stretches = Vec::new();
    for (_, head) in context.sources().filter(|(_, head)| !is_standalone(&head.path)) {
        for stretch in freshness.stretches(head) {
            let pieces = stretch.clone().step_by(LONGEST_STRETCH);
            stretches.extend(
                pieces.map(|start| (head, start..(start + LONGEST_STRETCH).min(stretch.end))),
            );
        }
    }
    stretches.retain(|(_, tokens)| tokens.len() >= FEWEST_TOKENS);
    if stretches.is_empty() {
        return Vec::new();
    }
    let finder = CloneFinder::new(
        &context.index,
        stretches.iter().map(|(head, tokens)| (&***head, tokens.clone())),
    );
    let search = Search { context, freshness, finder };
    stretches
        .into_par_iter()
        .flat_map_iter(|(head, tokens)| search.in_stretch(head, tokens))
        .collect()
}

/// Code that has to stand on its own, or stay as it was written.
pub fn is_standalone(path: &str) -> bool {
    paths::is_example(path)
        || paths::is_sample(path)
        || paths::is_under(path, Names("migrations locale locales i18n versions"))
}

impl Search<'_> {
    fn in_stretch(&self, document: &Arc<Document>, tokens: Range<usize>) -> Vec<Copied> {
        let (mut copies, mut pending) = (Vec::new(), vec![tokens]);
        while let Some(tokens) = pending.pop() {
            if tokens.len() >= FEWEST_TOKENS
                && let Some((matched, copied)) = self.best_copy(document, tokens.clone())
            {
                pending.extend([tokens.start..matched.start, matched.end..tokens.end]);
                copies.push(copied);
            }
        }
        copies.sort_by_key(|copied| copied.copy.span);
        copies
    }

    fn best_copy(
        &self,
        document: &Arc<Document>,
        tokens: Range<usize>,
    ) -> Option<(Range<usize>, Copied)> {
        // Of two new copies, the first is the original.
        let eligible = |path: &str, token, own| {
            let is_earlier = (path, token) < (document.path.as_str(), own);
            is_earlier || !self.freshness.is_fresh(path, token)
        };
        let leads = self.finder.leads(document, tokens.clone(), eligible, LEADS_TRIED);
        let judged =
            leads.into_iter().filter(|lead| !is_standalone(lead.path)).filter_map(|lead| {
                let original = self.context.index.document(lead.path)?;
                LONGEST_EDITS.iter().find_map(|&longest_edit| {
                    let alignment = Alignment::find(
                        document,
                        tokens.clone(),
                        &original,
                        lead.offset,
                        longest_edit,
                    )?;
                    let (score, copied) = self.judge(document, &original, &alignment)?;
                    Some((score, alignment.copy(), copied))
                })
            });
        judged
            .max_by_key(|(score, _, copied)| (copied.severity, *score, !copied.original_is_new))
            .map(|it| (it.1, it.2))
    }

    fn judge(
        &self,
        document: &Arc<Document>,
        source: &Arc<Document>,
        alignment: &Alignment,
    ) -> Option<(usize, Copied)> {
        let pairs = &alignment.pairs;
        let fresh = pairs.iter().filter(|it| self.freshness.is_fresh(&document.path, it.0)).count();
        let original_is_new =
            pairs.iter().filter(|it| self.freshness.is_fresh(&source.path, it.1)).count() * 2
                > pairs.len();
        let is_later = (&source.path, pairs[0].1) > (&document.path, pairs[0].0);
        if pairs.len() < FEWEST_TOKENS || fresh * 3 < pairs.len() * 2 || original_is_new && is_later
        {
            return None;
        }
        let spans = (
            document.span_of_tokens(alignment.copy()),
            source.span_of_tokens(alignment.original()),
        );
        let functions = function_at(document, spans.0).zip(function_at(source, spans.1));
        let likeness = Likeness::measure(document, source, alignment);
        if !likeness.is_copy(functions.is_some()) || are_alternatives(&document.path, &source.path)
        {
            return None;
        }
        if is_among_signatures(document, spans.0) && is_among_signatures(source, spans.1) {
            return None;
        }
        let in_tests = document.is_test_code(spans.0);
        let names = functions.map(|(a, b)| (document.slice(a.name), source.slice(b.name)));
        let is_same_file = document.path == source.path;
        // Two definitions of one name that conditional compilation chooses between.
        let is_variant = functions.is_some_and(|(a, b)| {
            is_same_file
                && a.parent == b.parent
                && document.slice(a.signature) == source.slice(b.signature)
                && a.used_implicitly
        });
        let sides = (Side { document, span: spans.0 }, Side { document: source, span: spans.1 });
        if is_variant || is_mostly_signature(sides.0) || !in_tests && source.is_test_code(spans.1) {
            return None;
        }
        let is_test_case = |function: &Definition| {
            function.used_implicitly || document.facts.enclosing(function.span).any(|it| it.is_test)
        };
        let is_helper = functions.is_some_and(|(function, _)| !is_test_case(function));
        let around = |span| document.facts.enclosing_function(span).map(|it| it.name);
        let is_same_function =
            is_same_file && around(spans.0).is_some() && around(spans.0) == around(spans.1);
        let mut severity = match in_tests && !is_helper {
            true => likeness.severity_in_test()?,
            false if is_same_function && likeness.is_retyped_logic() => Severity::Medium,
            false => likeness.severity(is_same_file, names.is_some_and(|(a, b)| a == b)),
        };
        if severity > Severity::Low && are_kin(self.context, sides.0, sides.1, &likeness) {
            severity = Severity::Low;
        }
        let place = |document: &Arc<Document>, span, function: Option<&Definition>| Place {
            document: document.clone(),
            span: function.map_or_else(|| from_line_start(document, span), |it| it.span),
            function: function.map(|it| it.name),
        };
        let copied = Copied {
            copy: place(document, spans.0, functions.map(|it| it.0)),
            original: place(source, spans.1, functions.map(|it| it.1)),
            original_is_new,
            same_percent: (likeness.density * 100.0) as usize,
            is_verbatim: likeness.same_words >= 0.999 && likeness.density >= 0.999,
            severity,
        };
        Some(((likeness.tokens as f32 * (1.0 + likeness.same_words)) as usize, copied))
    }
}

/// A match may begin with the tail of an unrelated line, or with closing brackets.
fn from_line_start(document: &Document, span: Span) -> Span {
    let opens_line = |start: u32| {
        let line_start = document.text.line_start(document.text.line_of(start as usize));
        document.text.as_str()[line_start..start as usize].trim().is_empty()
    };
    let mut tokens = document.facts.tokens_in(span).iter();
    let first = tokens.find(|it| {
        opens_line(it.span.start) && !matches!(document.slice(it.span), "}" | ")" | "]")
    });
    first.map_or(span, |token| token.span.to(span))
}

/// Overloads of a TypeScript call signature repeat each other, and no helper could say them once.
fn is_among_signatures(document: &Document, span: Span) -> bool {
    let model = document.model();
    let mut owners =
        model.owners(model.scope_at(span.start.midpoint(span.end))).map(|id| &model[id]);
    owners.any(|it| {
        it.kind == DeclarationKind::Function && it.body.is_none() && it.name.start == it.name.end
    }) && document.facts.calls_in(span).is_empty()
}
