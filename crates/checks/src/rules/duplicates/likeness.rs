//! Tells a copy from code that merely has the same shape.

use afterpass_index::{Alignment, Document};
use afterpass_protocol::Severity;
use afterpass_syntax::{Definition, Names, Span, TokenClass};
use rustc_hash::{FxHashMap, FxHashSet};

pub const BRANCHES: Names =
    Names("if for while match switch when try catch except loop with && || and or ?");

/// Shares are between 0 and 1.
#[derive(Debug)]
pub struct Likeness {
    /// Tokens that have the same shape in both.
    pub tokens: usize,
    /// Lines of the copy that hold them, brackets aside.
    pub lines: usize,
    /// How much of the longer side they make up.
    pub density: f32,
    /// Of the called and member names, which say what code does, the share that is equal.
    pub same_operations: f32,
    pub operations: usize,
    /// The share of all names and literals that is equal.
    pub same_words: f32,
    pub same_literals: f32,
    /// Most of the copy is strings that differ, as in a template.
    pub is_other_text: bool,
    /// The share of names that keep one counterpart throughout, as after a rename.
    pub consistency: f32,
    /// Low for a table or a list, which repeats its own shape.
    pub variety: f32,
    pub branches: usize,
    pub calls: usize,
}

impl Likeness {
    pub fn measure(copy: &Document, original: &Document, alignment: &Alignment) -> Self {
        let (ours, theirs) = (&copy.facts.tokens, &original.facts.tokens);
        let mut lines = FxHashSet::default();
        let (mut operations, mut words, mut consistent) =
            (Share::default(), Share::default(), Share::default());
        let (mut forward, mut backward) = (FxHashMap::default(), FxHashMap::default());
        let mut seen_operations = FxHashSet::default();
        let (mut literals, mut branches, mut other_text) = (Share::default(), 0, 0);
        for &(at, opposite) in &alignment.pairs {
            let token = ours[at];
            let (text, other) = (copy.slice(token.span), original.slice(theirs[opposite].span));
            if token.class == TokenClass::Syntax {
                branches += usize::from(BRANCHES.has(text));
                continue;
            }
            lines.insert(copy.line_of(token.span));
            words.count(text == other);
            if !token.is_name() {
                literals.count(text == other);
                other_text += if text == other { 0 } else { text.len() };
            } else {
                let keeps = *forward.entry(text).or_insert(other) == other;
                consistent.count(keeps & (*backward.entry(other).or_insert(text) == text));
                let is_called =
                    ours.get(at + 1).is_some_and(|next| matches!(copy.slice(next.span), "(" | "!"));
                let is_defined = || {
                    copy.facts.enclosing(token.span).next().is_some_and(|it| it.name == token.span)
                };
                if (token.class == TokenClass::Member || is_called && !is_defined())
                    && seen_operations.insert((text, other))
                {
                    operations.count(text == other);
                }
            }
        }
        let shapes: Vec<u32> = alignment.pairs.iter().map(|&(at, _)| ours[at].shape).collect();
        let distinct: FxHashSet<&[u32]> = shapes.windows(8).collect();
        Self {
            tokens: shapes.len(),
            lines: lines.len(),
            density: shapes.len() as f32
                / alignment.copy().len().max(alignment.original().len()) as f32,
            same_operations: operations.value(),
            operations: operations.of,
            same_words: words.value(),
            same_literals: literals.value(),
            is_other_text: other_text * 2 > copy.slice(copy.span_of_tokens(alignment.copy())).len(),
            consistency: consistent.value(),
            variety: distinct.len() as f32 / shapes.windows(8).count().max(1) as f32,
            branches,
            calls: copy.facts.calls_in(copy.span_of_tokens(alignment.copy())).len(),
        }
    }

    /// Nothing but names differs, so one function could serve both as it is.
    pub fn is_renaming(&self) -> bool {
        self.density >= 0.97 && self.same_operations >= 0.999 && self.same_literals >= 0.999
    }

    /// Much logic that does the very same, with at most a step changed.
    pub fn is_retyped_logic(&self) -> bool {
        self.branches >= 5
            && self.operations >= 4
            && self.density >= 0.9
            && self.same_operations >= 0.999
            && self.same_literals >= 0.999
    }

    /// Short neighbours that differ in what they do, such as `read` and `write`, are siblings by
    /// design more often than not.
    pub fn severity(&self, is_same_file: bool, has_same_name: bool) -> Severity {
        let is_edited = self.density < 0.97 || self.same_operations < 0.999;
        let is_minor = match is_same_file {
            true => self.tokens < 60 && !self.is_renaming() || self.tokens < 140 && is_edited,
            false => self.tokens < 50 && is_edited && !has_same_name,
        };
        if is_minor { Severity::Low } else { Severity::Medium }
    }

    /// Tests are alike by nature: one with a step of its own is a variant, not a copy.
    pub fn severity_in_test(&self) -> Option<Severity> {
        match self.lines {
            20.. if self.density >= 0.999
                && self.same_operations >= 0.999
                && self.same_words >= 0.8 =>
            {
                Some(Severity::Medium)
            }
            15.. if self.density >= 0.9 && self.same_words >= 0.8 => Some(Severity::Low),
            _ => None,
        }
    }

    /// Renamed variables and other literals leave a copy a copy; other operations make it a sibling.
    pub fn is_copy(&self, is_function: bool) -> bool {
        let is_long = self.tokens >= 150;
        let does_the_same =
            self.same_operations >= if is_long { 0.7 } else { 0.8 } && self.consistency >= 0.9;
        let has_logic = self.branches >= 2 || self.branches + self.operations >= 4;
        let is_verbatim = self.same_words >= 0.85 && self.density >= 0.9;
        // So much logic in the same order is no accident, whatever it is called.
        let is_intricate = self.tokens >= 90
            && self.branches >= 4
            && self.consistency >= 0.97
            && self.density >= 0.95
            && self.same_operations >= 0.5;
        let is_enough = match is_function {
            true => {
                self.lines >= 5 && self.tokens >= 36
                    || self.lines >= 4 && self.tokens >= 50 && is_verbatim
            }
            false => {
                self.lines >= 8 && self.tokens >= 70
                    || self.lines >= 6 && self.tokens >= 60 && is_verbatim && self.branches >= 2
            }
        };
        // Markup and settings have no logic to compare, so their words decide.
        let is_same_wording = self.lines >= 20
            && self.tokens >= 120
            && self.same_words >= 0.85
            && self.same_literals >= 0.8
            && self.density >= 0.8
            && self.variety >= 0.4;
        is_same_wording
            || is_enough
                && !self.is_other_text
                && self.density >= 0.7
                && self.variety >= if is_long && self.same_words >= 0.7 { 0.25 } else { 0.5 }
                && (self.calls > 0 || self.branches > 0 || is_verbatim && is_long)
                && (does_the_same
                    && (has_logic || is_verbatim || is_long && self.same_words >= 0.7)
                    || is_intricate)
    }
}

#[derive(Default)]
struct Share {
    yes: usize,
    of: usize,
}

impl Share {
    fn count(&mut self, yes: bool) {
        self.yes += usize::from(yes);
        self.of += 1;
    }

    fn value(&self) -> f32 {
        if self.of == 0 { 1.0 } else { self.yes as f32 / self.of as f32 }
    }
}

/// The outermost function whose body lies mostly inside `span`, and makes up most of it.
pub fn function_at(document: &Document, span: Span) -> Option<&Definition> {
    let facts = &document.facts;
    let matched = facts.token_range(span);
    let middle = facts.tokens[(matched.start + matched.end) / 2].span;
    let fits = |function: &&Definition| {
        let Some(body) = function.body.map(|body| facts.token_range(body)) else { return false };
        let shared = body.end.min(matched.end).saturating_sub(body.start.max(matched.start));
        shared * 4 >= body.len() * 3
            && facts.token_range(function.span).len() * 4 >= matched.len() * 3
    };
    facts.enclosing(middle).filter(|definition| definition.is_callable()).filter(fits).last()
}
