use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, Symbol, words};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Expression, ExpressionId, Match, Names, Span};

use super::revisions::{Revisions, Site};
use super::search::Search;
use super::tokens::{after, before, texts_in, unquoted};
use super::variants::{Grown, Variant, grown};
use crate::context::Context;
use crate::phrases::listed;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "missing-case",
    category: Category::IncompleteChange,
    severity: Severity::High,
    summary: "A match that listed every variant, and missed the one that the change added.",
    explanation: "\
Enums, sealed types, unions of literals or tagged types, and the constants of a Go type count. So do \
a `match`, `when` or `switch` in any file and, at `medium`, a chain of comparisons or a table with \
a key for each variant.

With a default arm that fails the finding stays `high`. With one that only says \"unknown\" it is \
`medium`, and with any other `low`, since the default may suit the new variant.

Not reported: a match that already left a variant out, and a function that deals with the new \
variant in some other line.",
    detector: Detector::Change(detect),
};

const FAILURES: Names = Names(
    "throw raise panic unreachable todo unimplemented error Errorf Err New bail never assert* Fatal* TODO",
);
const BAFFLED: Names = Names("*unknown* *unexpected* *unsupported* *invalid* *unhandled*");
const KEYWORDS: Names = Names("match switch when");
const COMPARISONS: Names = Names("== === is instanceof");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let revisions = Revisions::new(context);
    let mut search = Search::new(context);
    let mut problems = Vec::new();
    for set in grown(&revisions) {
        let is_known = |file: &&afterpass_index::IndexedFile<'_>, variant: &Variant| {
            std::iter::once(&variant.name)
                .chain(&variant.tags)
                .any(|label| words(label).all(|word| !file.mention(word).is_empty()))
        };
        let first = &set.old[0];
        let leads = std::iter::once(&first.name)
            .chain(&first.tags)
            .filter_map(|label| words(label).max_by_key(|it| it.len()));
        let mut files =
            Vec::from_iter(leads.flat_map(|word| search.mentioning(set.owner.family(), word)));
        files.retain(|file| set.old.iter().all(|variant| is_known(file, variant)));
        for document in search.read(files, set.owner.name()) {
            let judge = Judge { revisions: &revisions, set: &set, document: &document };
            let matches = &document.model().matches;
            problems.extend(matches.iter().filter_map(|it| judge.of_match(it)));
            problems.extend(judge.of_chains_and_tables());
        }
    }
    problems
}

struct Judge<'a, 'b> {
    revisions: &'a Revisions<'b>,
    set: &'a Grown,
    document: &'a Arc<Document>,
}

impl Judge<'_, '_> {
    /// The name or literal by which an arm names its variant, and that expression.
    fn label(&self, case: ExpressionId) -> Option<(&str, ExpressionId)> {
        match &self.document.model()[case] {
            Expression::Literal { span, .. } => Some((unquoted(self.document.slice(*span)), case)),
            Expression::Key { name, .. } => Some((self.document.slice(*name), case)),
            Expression::Call(call) => self.label(call.callee),
            Expression::Typed(named) | Expression::Apply { base: named, .. } => self.label(*named),
            _ => Some((self.document.slice(self.document.model().last_name(case)?), case)),
        }
    }

    fn means_a_variant(&self, expression: ExpressionId) -> bool {
        let symbol = self.revisions.head.resolve(self.document, expression).symbol();
        symbol.is_some() && self.set.old.iter().any(|it| it.symbol == symbol)
    }

    fn of_match(&self, found: &Match) -> Option<Problem> {
        let cases = Vec::from_iter(found.cases.iter().filter_map(|&it| self.label(it)));
        if !self
            .set
            .old
            .iter()
            .all(|variant| cases.iter().any(|(label, _)| variant.answers_to(label)))
        {
            return None;
        }
        let is_literal = |case| matches!(self.document.model()[case], Expression::Literal { .. });
        let is_of_the_set = match cases.iter().all(|&(_, case)| is_literal(case)) {
            true => {
                self.set.old.iter().all(|it| it.symbol.is_none() || !it.tags.is_empty())
                    && self.has_the_type(found, &cases)
            }
            false => cases.iter().any(|&(_, case)| self.means_a_variant(case)),
        };
        if !is_of_the_set {
            return None;
        }
        let (severity, outcome) = self.outcome(found);
        let keyword = texts_in(self.document, found.span).find(|it| KEYWORDS.has(it));
        let what = format!("This {}", keyword.unwrap_or("match"));
        self.report(found.head, found.span, &what, outcome).map(|it| it.rated(severity))
    }

    /// Literals resolve to nothing, so the subject has to tell.
    fn has_the_type(&self, found: &Match, cases: &[(&str, ExpressionId)]) -> bool {
        let (model, owner) = (self.document.model(), self.set.owner.name());
        let root = match model[found.subject] {
            Expression::Member { base, .. } => Some(base),
            _ => None,
        };
        let declared = [Some(found.subject), root]
            .into_iter()
            .flatten()
            .filter_map(|it| self.revisions.head.resolve(self.document, it).symbol());
        let types = Vec::from_iter(
            declared
                .filter_map(|it| Some(it.document.slice(it.declaration().type_span?).to_owned())),
        );
        let has_no_others = cases.iter().all(|(label, _)| {
            self.set.old.iter().chain(&self.set.new).any(|it| it.answers_to(label))
        });
        let is_in_sight = || self.document.model().named(owner).next().is_some();
        types.iter().any(|it| words(it).any(|word| word == owner))
            || types.is_empty() && has_no_others && is_in_sight()
    }

    fn outcome(&self, found: &Match) -> (Severity, &'static str) {
        if !found.has_default {
            return (Severity::High, "It has no default arm.");
        }
        let tokens = Vec::from_iter(texts_in(self.document, found.span));
        let is_default = |at: &usize| {
            matches!(tokens[*at], "default" | "else" | "_")
                && tokens.get(at + 1).is_some_and(|it| matches!(*it, ":" | "->" | "=>"))
        };
        let arm = &tokens[(0..tokens.len()).rfind(is_default).unwrap_or(tokens.len())..];
        if arm.iter().any(|it| FAILURES.has(it)) {
            (Severity::High, "Its default arm fails.")
        } else if arm.iter().any(|it| BAFFLED.has(&it.to_lowercase())) {
            (Severity::Medium, "Its default arm is for values that should not occur.")
        } else {
            (Severity::Low, "The new one falls to its default arm.")
        }
    }

    /// Definitions that compare with each variant, or have a key for each, outside any match.
    fn of_chains_and_tables(&self) -> Vec<Problem> {
        let (document, model) = (self.document, self.document.model());
        let mut uses: BTreeMap<(Span, bool), Vec<Site>> = BTreeMap::new();
        for site in Site::all(document) {
            let name = site.reference.name;
            if !self.set.old.iter().any(|it| it.name == site.name())
                || document.is_test_code(name)
                || model.matches.iter().any(|it| it.span.contains(name))
            {
                continue;
            }
            let qualifiers = (1..)
                .step_by(2)
                .take_while(|&it| matches!(before(document, name, it), "." | "::"))
                .count();
            let is_compared = COMPARISONS.has(before(document, name, 2 * qualifiers + 1));
            let is_key = matches!(after(document, name, 1), ":" | "to")
                || after(document, name, 1) == "]" && after(document, name, 2) == ":";
            let holders = Symbol::all_in(document).filter(|it| {
                it.declaration().span.contains(name) && (is_key || it.kind().is_callable())
            });
            if (is_compared || is_key)
                && self.means_a_variant(site.reference.expression)
                && let Some(holder) =
                    holders.map(|it| it.declaration().span).min_by_key(|it| it.end - it.start)
            {
                uses.entry((holder, is_compared)).or_default().push(site);
            }
        }
        let judge = |((holder, is_chain), sites): ((Span, bool), Vec<Site>)| {
            let is_whole =
                self.set.old.iter().all(|variant| sites.iter().any(|it| it.name() == variant.name));
            // On one line, comparisons make a single condition.
            let is_spread = !is_chain || sites.first()?.line() != sites.last()?.line();
            let (what, outcome) = match is_chain {
                true => ("This chain of comparisons", "No branch names the new one."),
                false => ("This table", "Looking up the new one finds nothing."),
            };
            let problem = (is_whole && is_spread)
                .then(|| self.report(sites[0].reference.name, holder, what, outcome));
            Some(problem??.rated(Severity::Medium))
        };
        uses.into_iter().filter_map(judge).collect()
    }

    fn report(&self, anchor: Span, whole: Span, what: &str, outcome: &str) -> Option<Problem> {
        let document = self.document;
        // An earlier line may deal with the new variant and return.
        let function = Symbol::around(document, anchor.start).filter(|it| it.kind().is_callable());
        let start = function.map_or(whole.start, |it| it.declaration().span.start.min(whole.start));
        let is_match =
            |span: Span| {
                document.model().matches.iter().any(|it| {
                    it.span != whole && !it.span.contains(whole) && it.span.contains(span)
                })
            };
        let tokens = document.facts.tokens_in(Span { start, ..whole });
        let is_named = |variant: &&Variant| {
            tokens.iter().any(|it| {
                variant.answers_to(unquoted(document.slice(it.span))) && !is_match(it.span)
            })
        };
        let missing = Vec::from_iter(
            self.set.new.iter().filter(|it| !is_named(it)).map(|it| it.name.as_str()),
        );
        let (owner, names) = (&self.set.owner, listed(&missing));
        let problem = Problem::at(document, anchor).identified_by(format!(
            "{}.{}",
            owner.name(),
            missing.first()?
        ));
        Some(problem.see(&owner.document, owner.declaration().name, "has the new variant").says(
            format!("{what} does not handle {names}, which the change added to {}.", owner.name()),
            format!("It names all {} variants of the base. {outcome}", self.set.old.len()),
            format!("Add a case for {names}."),
        ))
    }
}
