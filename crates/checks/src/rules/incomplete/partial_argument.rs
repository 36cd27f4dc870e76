use afterpass_index::{Resolution, Symbol};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Argument, DeclarationKind, Expression, Family, Modifiers, Names, Span};

use super::calls::{CallSite, calls_named_like, may_be_left_out};
use super::edits::{Edits, called_name};
use super::revisions::Revisions;
use super::search::Search;
use super::tokens::texts_in;
use crate::context::Context;
use crate::phrases::{counted, excerpt, name_parts};
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "partial-argument",
    category: Category::IncompleteChange,
    severity: Severity::Medium,
    summary: "A new optional argument that reaches only some of the like callers.",
    explanation: "\
Nothing fails when a caller leaves out an optional argument: it silently gets the default. A Java \
overload with one more parameter counts too.

A caller is reported if the change passes a value from others, and one of these holds:

- The same value is at hand where it calls.
- Several callers pass the same value, and this one's other arguments are like theirs.
- All the other callers, two or more, pass the same value or one of their own variables.
- It is the only other caller, in the same file, of a function that only that file uses, and the \
value is handed down from further out.

Not reported: tests, a switch that one caller sets to a constant, and calls that the change wrote \
without the argument.",
    detector: Detector::Change(detect),
};

const MOST_FINDINGS_PER_PARAMETER: usize = 10;
const NOTHING: Names = Names("None null nil undefined");

/// A parameter that the change added, which callers need not pass.
struct Addition {
    parameter: Symbol,
    function: Symbol,
    /// The overload without it, where that is how a language makes it optional.
    shorter: Option<Symbol>,
}

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let revisions = Revisions::new(context);
    let mut search = Search::new(context);
    let mut problems: Vec<Problem> = Vec::new();
    for addition in additions(&revisions).iter().filter(|it| !it.function.is_test_code()) {
        let mut sites = calls_named_like(&revisions, &mut search, &addition.function);
        sites.retain(|it| {
            !it.document.is_test_code(it.span())
                && !afterpass_index::paths::is_example(&it.document.path)
        });
        for problem in judge(&revisions, addition, sites) {
            if problems
                .iter()
                .all(|it| it.span != problem.span || it.document.path != problem.document.path)
            {
                problems.push(problem);
            }
        }
    }
    problems
}

fn additions(revisions: &Revisions<'_>) -> Vec<Addition> {
    let edits = Edits::of(revisions.context);
    let mut additions = Vec::new();
    for edit in edits.changed.iter().filter(|it| it.after.kind().is_callable()) {
        let function = &edit.after;
        let is_longer = function.parameters().count() > edit.before.parameters().count();
        let new = function
            .parameters()
            .filter(|it| is_longer && edit.before.parameters().all(|old| old.name() != it.name()));
        let optional = new.filter(|it| {
            it.is(Modifiers::OPTIONAL | Modifiers::VARIADIC)
                || may_be_left_out(function, it)
                || function.family() == Family::Rust
        });
        additions.extend(optional.map(|parameter| Addition {
            parameter,
            function: function.clone(),
            shorter: None,
        }));
    }
    for added in
        edits.added.iter().filter(|it| it.family() == Family::Jvm && it.kind().is_callable())
    {
        let names = |it: &Symbol| Vec::from_iter(it.parameters().map(|it| it.name().to_owned()));
        let overloads = added
            .document
            .model()
            .named_in(added.declaration().scope, added.name())
            .map(|id| added.sibling(id));
        let mut shorter = overloads.filter(|it| {
            it.kind().is_callable()
                && names(added).split_last().is_some_and(|(_, rest)| rest == names(it))
        });
        let was_alone = |it: &Symbol| !edits.added.contains(it);
        if let Some((shorter, parameter)) = shorter.find(was_alone).zip(added.parameters().last()) {
            additions.push(Addition { parameter, function: added.clone(), shorter: Some(shorter) });
        }
    }
    additions
}

fn judge(revisions: &Revisions<'_>, addition: &Addition, sites: Vec<CallSite>) -> Vec<Problem> {
    let Addition { parameter, function, shorter } = addition;
    let (head, position) = (&revisions.head, function.parameters().position(|it| it == *parameter));
    let (mut passers, mut others) = (Vec::new(), Vec::new());
    for site in sites {
        let is_forwarder = shorter.as_ref().is_some_and(|it| {
            it.document.path == site.document.path && it.declaration().span.contains(site.span())
        });
        match site.callee(head) {
            _ if is_forwarder => {}
            Some(callee) if Some(&callee) == shorter.as_ref() => others.push(site),
            Some(callee) if callee == *function => {
                let bound = site
                    .bound_to(head, function)
                    .map(|it| position.and_then(|position| it[position]));
                match bound.map(|it| it.map(|at| site.call().arguments[at])) {
                    Some(Some(argument)) if !NOTHING.has(site.document.slice(argument.span)) => {
                        passers.push(Passer { site, argument })
                    }
                    Some(None) => others.push(site),
                    None if matches!(head.fit(&site.document, site.id, function), afterpass_index::Fit::Lacks(it) if it == *parameter)
                        && may_be_left_out(function, parameter) =>
                    {
                        others.push(site)
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    let total = passers.len() + others.len();
    passers.retain(|it| !revisions.is_untouched(&it.site.document, it.site.span()));
    let callers = Callers { revisions, addition, passers: &passers, others: others.len() };
    let mut problems = Vec::new();
    for site in
        others.iter().filter(|it| it.earlier(revisions).is_some_and(|old| old.has_arguments_of(it)))
    {
        let Some((passer, reason)) = callers.likeness(site) else { continue };
        let (name, callee) = (parameter.name(), called_name(function));
        let problem =
            Problem::at(&site.document, site.span()).identified_by(format!("{callee} {name}"));
        problems.push(problem.see(&passer.site.document, passer.argument.span, format!("passes {}", excerpt(&passer.value()))).says(
            format!("This call of {callee} does not pass the new {name}, which reaches {} of {}.", passers.len(), counted(total, "call")),
            format!("{reason}, so here it silently gets the default."),
            format!("Pass {name} here too, unless the default is right for this caller."),
        ));
    }
    problems.truncate(MOST_FINDINGS_PER_PARAMETER);
    problems
}

struct Passer {
    site: CallSite,
    argument: Argument,
}

impl Passer {
    fn value_span(&self) -> Span {
        let tokens = self.site.document.facts.tokens_in(self.argument.span);
        let value = tokens.get(if self.argument.name.is_some() { 2 } else { 0 });
        Span {
            start: value.map_or(self.argument.span.start, |it| it.span.start),
            ..self.argument.span
        }
    }

    fn value(&self) -> String {
        texts_in(&self.site.document, self.value_span()).collect()
    }

    /// The variable that the value is read from, unless it is a constant or made on the spot.
    fn source(&self, revisions: &Revisions<'_>) -> Option<Symbol> {
        let model = self.site.document.model();
        let mut names =
            model.references_in(self.value_span()).iter().filter(|it| it.call.is_none());
        let is_variable = |it: &Symbol| {
            matches!(
                it.kind(),
                DeclarationKind::Parameter | DeclarationKind::Variable | DeclarationKind::Field
            ) && !it.is(Modifiers::RECEIVER)
                && it.name().contains(char::is_lowercase)
                && (it.is_local() || it.is_member() && !it.is(Modifiers::STATIC))
        };
        let is_made = matches!(
            model[self.argument.value],
            Expression::Lambda(_) | Expression::Literal { .. }
        );
        names
            .find_map(|it| {
                revisions
                    .head
                    .resolve(&self.site.document, it.expression)
                    .symbol()
                    .filter(is_variable)
            })
            .filter(|_| !is_made)
    }
}

struct Callers<'a, 'b> {
    revisions: &'a Revisions<'b>,
    addition: &'a Addition,
    passers: &'a [Passer],
    others: usize,
}

impl<'a> Callers<'a, '_> {
    /// The caller that `site` should have followed, and why.
    fn likeness(&self, site: &CallSite) -> Option<(&'a Passer, String)> {
        self.passers.iter().find_map(|passer| {
            let source = passer.source(self.revisions);
            let alike = self.passers.iter().filter(|it| it.value() == passer.value()).count();
            // Where one function makes both calls, its author saw both.
            let is_beside = site.document.path == passer.site.document.path
                && site.document.symbol_at(site.span())
                    == passer.site.document.symbol_at(passer.site.span())
                && site.call().scope == passer.site.call().scope;
            // Of two overloads, the shorter one stands for the default.
            let name_around = |it: &CallSite| {
                Symbol::around(&it.document, it.span().start)
                    .map(|it| (it.name().to_owned(), it.parameters().count()))
            };
            let is_shorter_twin =
                name_around(site).zip(name_around(&passer.site)).is_some_and(|(own, other)| {
                    own.0 == other.0
                        && own.1 < other.1
                        && self.addition.function.family() == Family::Jvm
                });
            let reason = match &source {
                _ if is_beside || is_shorter_twin => return None,
                Some(source) if self.is_at_hand(site, source) => {
                    format!("{} is at hand here too", source.name())
                }
                Some(_) if alike > 1 && has_like_arguments(site, &passer.site) => {
                    "Calls with like arguments all got it".to_owned()
                }
                Some(source) if self.is_only_sibling(site, passer, source) => {
                    "The only other call hands it down".to_owned()
                }
                _ if self.passers.len() > self.others
                    && self.passers.len() > 1
                    && (alike > 1 || source.is_some())
                    && has_like_arguments(site, &passer.site) =>
                {
                    "Most of the like calls got it".to_owned()
                }
                _ if self.is_last(alike) => "Every other call got it".to_owned(),
                _ => return None,
            };
            Some((passer, reason))
        })
    }

    /// Constants that differ may well leave the default to the one caller that remains.
    fn is_last(&self, alike: usize) -> bool {
        let are_variables = || self.passers.iter().all(|it| it.source(self.revisions).is_some());
        self.others == 1
            && self.passers.len() > 1
            && (alike == self.passers.len() || are_variables())
    }

    fn is_at_hand(&self, site: &CallSite, source: &Symbol) -> bool {
        let (head, offset) = (&self.revisions.head, site.span().start);
        if source.is_member() {
            let owner = Symbol::around(&site.document, offset).and_then(|it| head.owner(&it));
            return owner.is_some() && owner == head.owner(source);
        }
        matches!(head.lookup(&site.document, offset, source.name()), Resolution::Resolved(it) if it.is_local())
    }

    fn is_only_sibling(&self, site: &CallSite, passer: &Passer, source: &Symbol) -> bool {
        let function = &self.addition.function;
        let is_handed_down = source.kind() == DeclarationKind::Parameter
            && name_parts(source.name()) == name_parts(self.addition.parameter.name());
        let is_inner = function.declaration().access < afterpass_syntax::Access::Protected;
        self.others == 1
            && is_handed_down
            && (is_inner || has_like_arguments(site, &passer.site))
            && site.document.path == passer.site.document.path
    }
}

/// Half of its arguments or more are written as in the other call.
fn has_like_arguments(site: &CallSite, other: &CallSite) -> bool {
    let written = |it: &CallSite| {
        Vec::from_iter(
            it.call()
                .arguments
                .iter()
                .map(|argument| String::from_iter(texts_in(&it.document, argument.span))),
        )
    };
    let (own, others) = (written(site), written(other));
    2 * own.iter().filter(|it| others.contains(it)).count() >= own.len()
}
