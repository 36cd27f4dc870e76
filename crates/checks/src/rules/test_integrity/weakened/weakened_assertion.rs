use afterpass_protocol::{Category, Severity};
use afterpass_syntax::Names;
use rustc_hash::{FxHashMap, FxHashSet};

use super::excuses::{checked_step, fate, is_implied};
use super::loosening::{Side, how_looser, shares_subject};
use super::subjects::{Departures, Fate};
use super::{added_vocabulary, scar};
use crate::context::Context;
use crate::novelty::take;
use crate::phrases::{counted, excerpt};
use crate::problem::Problem;
use crate::rules::test_integrity::TestChanges;
use crate::rules::test_integrity::assertions::{Assertion, Kind};
use crate::rules::test_integrity::hollow::is_reported;
use crate::rules::test_integrity::pairing::{Version, vocabulary};
use crate::rules::test_integrity::reach::{Asserts, Reach};
use crate::rules::test_integrity::reading::{Role, Words};
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "weakened-assertion",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "An assertion that was removed, or now lets more results pass.",
    explanation: "\
The test still passes, and proves less. Both versions of a test or a test helper are compared by \
what their assertions demand, not by how they are spelled, so a change of framework or of an \
expected value is not reported.

Loosened means: from equality to a size, a part, a bound, a type, truthiness or not-null; a wider \
tolerance or limit; a broader exception, or one without its message; a failure that became a log \
line; or a new condition that can leave the assertion out.

Not reported: assertions that moved to a helper, a table or another test, several that became one \
comparison of the whole, and one that names something which the change removed from production \
code. It is `low` if there are signs of a decision, as for `deleted-test`, or if other \
assertions were written in the place of a removed one.",
    detector: Detector::Change(detect),
};

const LOGS: Names = Names("Log Logf print* Print* eprintln log warn* info debug");

/// The assertions that only one version of a test has.
struct Difference<'a> {
    old: &'a Version,
    new: &'a Version,
    lost: Vec<&'a Assertion>,
    gained: Vec<&'a Assertion>,
}

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let changes = TestChanges::of(context);
    let edited = || {
        changes.edited.iter().filter(|(old, new)| {
            old.runs() == new.runs()
                && new.role != Role::Exercise
                && new.document().facts.errors.len() <= old.document().facts.errors.len()
        })
    };
    let mut problems: Vec<Problem> =
        edited().flat_map(|(old, new)| newly_guarded(old, new)).collect();
    let mut differences: Vec<Difference<'_>> =
        edited().map(|(old, new)| Difference::of(old, new)).collect();
    if differences.iter().all(|it| it.lost.is_empty()) {
        return problems;
    }
    // One assertion in a helper can stand for its copies in many tests.
    let in_new_tests =
        changes.gained.iter().flat_map(|new| new.assertions().iter().map(|it| it.key(new.code())));
    let in_old_tests =
        differences.iter().flat_map(|it| it.gained.iter().map(|new| new.key(it.new.code())));
    let moved: FxHashSet<String> = in_new_tests.chain(in_old_tests).collect();
    let (departures, added) = (Departures::of(context), added_vocabulary(context, changes));
    let mut reach = Reach::new(&context.index);
    for difference in &mut differences {
        let code = difference.old.code();
        difference.lost.retain(|it| !moved.contains(&it.key(code)));
        problems.extend(difference.loosened(&departures, &reach));
        problems.extend(difference.removed(context, &departures, &added, &mut reach));
    }
    problems
}

impl<'a> Difference<'a> {
    fn of(old: &'a Version, new: &'a Version) -> Self {
        let only_in = |test: &'a Version, other: &Version| {
            let mut counts: FxHashMap<String, usize> = FxHashMap::default();
            other
                .assertions()
                .iter()
                .for_each(|it| *counts.entry(it.key(other.code())).or_default() += 1);
            test.assertions().iter().filter(|it| !take(&mut counts, &it.key(test.code()))).collect()
        };
        Self { old, new, lost: only_in(old, new), gained: only_in(new, old) }
    }

    /// Takes out each lost assertion that has a successor, and reports those that are weaker.
    fn loosened(&mut self, departures: &Departures<'_>, reach: &Reach<'_>) -> Vec<Problem> {
        let (old, new) = (self.old.code(), self.new.code());
        let sides = |was: &'a Assertion, now: &'a Assertion| {
            (Side { code: old, assertion: was }, Side { code: new, assertion: now })
        };
        let is_related = |was, now| {
            let (was, now) = sides(was, now);
            shares_subject(was, now)
        };
        let looser = |was, now| {
            let (was, now) = sides(was, now);
            how_looser(was, now, reach)
        };
        // One comparison of a whole takes the place of any number of its parts.
        let wholes: Vec<_> =
            self.gained.iter().copied().filter(|it| it.kind() == Kind::Equal).collect();
        self.pair_off(|was, now| is_related(was, now) && looser(was, now).is_none());
        self.lost.retain(|was| {
            !wholes.iter().any(|now| {
                Side { code: new, assertion: now }.covers(Side { code: old, assertion: was })
            })
        });
        let mut pairs = self.pair_off(is_related);
        // The test may now get at the same thing in another way.
        pairs.retain(|(was, _)| {
            let wanted = if was.kind().expects_failure() { Kind::Part } else { Kind::Size };
            let is_strong = |now: &&Assertion| {
                now.kind().strength().is_none_or(|it| Some(it) >= wanted.strength())
                    && now.kind() != Kind::Succeeds
            };
            self.gained.iter().copied().filter(is_strong).count() <= self.lost.len()
        });
        let vague = self.pair_off(|was, now| {
            matches!(now.kind(), Kind::Present | Kind::Truthy)
                && was.kind() == Kind::Equal
                && now.check.operands.iter().all(|it| it.len() == 1)
        });
        pairs.extend(vague);
        pairs.dedup_by_key(|(_, now)| now.words.clone());
        let report = |(was, now): (&'a Assertion, &'a Assertion)| {
            let fate = departures.fate(old, was.words.clone());
            let how =
                looser(was, now).filter(|_| fate != Fate::Gone && !is_reported(self.new, now))?;
            let problem = Problem::at(&new.document, new.span(now.words.clone())).says(
                format!("This assertion now {how}."),
                format!("It was {}.", excerpt(old.source(was.words.clone()))),
                "Restore it, and mend the code if it fails.",
            );
            Some(if fate == Fate::Changed { problem.rated(Severity::Low) } else { problem })
        };
        pairs.into_iter().filter_map(report).collect()
    }

    fn pair_off(
        &mut self,
        is_pair: impl Fn(&'a Assertion, &'a Assertion) -> bool,
    ) -> Vec<(&'a Assertion, &'a Assertion)> {
        let mut pairs = Vec::new();
        self.lost.retain(|&was| {
            let place = self.gained.iter().position(|now| is_pair(was, now));
            pairs.extend(place.map(|place| (was, self.gained.remove(place))));
            place.is_none()
        });
        pairs
    }

    fn removed(
        &mut self,
        context: &Context<'_>,
        departures: &Departures<'_>,
        added: &FxHashSet<&str>,
        reach: &mut Reach<'_>,
    ) -> Option<Problem> {
        let (old, new, test) = (self.old.code(), self.new.code(), self.old);
        let kept = new.joined(self.new.body.clone());
        let file = &context.files[self.new.file];
        let is_logged =
            self.new.body.clone().any(|at| LOGS.has(new.text(at)) && file.is_added(new.line(at)));
        self.lost.retain(|was| {
            let operands = || was.check.operands.iter().flat_map(|it| vocabulary(old, it.clone()));
            let is_check = match was.kind() {
                // The check of a step's error goes with that step.
                Kind::Succeeds => checked_step(old, was).is_some_and(|step| kept.contains(&step)),
                Kind::Delegated => {
                    let chain = old.chain(was.words.start);
                    reach.namesake_asserts(old.family, chain.name(chain.last())) == Asserts::Yes
                }
                // A tripwire in a callback goes with that callback.
                Kind::Fails => {
                    test.runs() && test.assertions().iter().all(|it| it.kind() == Kind::Fails)
                }
                Kind::Unfinished => false,
                _ => !is_reported(test, was),
            };
            let has_moved = !is_logged
                && was.kind() != Kind::Succeeds
                && operands().next().is_some()
                && operands().all(|it| added.contains(it));
            is_check
                && !has_moved
                && !is_implied(was, self.old, self.new)
                && fate(departures, test, was) != Fate::Gone
        });
        let count = self.lost.len().checked_sub(self.gained.len()).filter(|&count| count > 0)?;
        if self.delegates(reach) {
            return None;
        }
        let first = self.lost[0];
        let whole = new.span(self.new.words.clone());
        let span = match self.old.file == self.new.file {
            true => scar(
                file,
                &new.document,
                old.line(first.words.end - 1).max(old.line(first.words.start)),
                whole,
            ),
            false => self.new.name_span,
        };
        let is_logged = new.find(new.words_in(span), LOGS).is_some()
            && file.is_added(new.document.line_of(span));
        let name = excerpt(&self.new.name);
        let claim = match is_logged {
            true => format!("{name} now only logs what made it fail."),
            false => format!("{name} has lost {}.", counted(count, "assertion")),
        };
        let problem =
            Problem::at(&new.document, span).identified_by(old.joined(first.words.clone())).says(
                claim,
                format!(
                    "{} is gone, and no helper or other test took it over.",
                    excerpt(old.source(first.words.clone()))
                ),
                "Restore it, and mend the code if it fails.",
            );
        let is_doubtful = departures.drops_behaviour
            || self.is_rewritten(context)
            || self.lost.iter().all(|was| fate(departures, test, was) == Fate::Changed);
        Some(if is_doubtful { problem.rated(Severity::Low) } else { problem })
    }

    /// Whether the lost assertions have given way to others: on the spot, or in a test whose steps
    /// were rewritten too.
    fn is_rewritten(&self, context: &Context<'_>) -> bool {
        const NEARBY_LINES: u32 = 3;
        let (old, new, file) = (self.old.code(), self.new.code(), &context.files[self.old.file]);
        if self.old.file != self.new.file {
            return !self.gained.is_empty();
        }
        let before: FxHashSet<String> =
            self.old.assertions().iter().map(|it| it.key(old)).collect();
        let lines_of = |it: &Assertion| new.document.lines_of(new.span(it.words.clone()));
        // A test may have been split, and its second half is then the next one.
        let tests = self.new.suite.tests.iter().skip_while(|it| it.words != self.new.words).take(2);
        let tests = tests.filter(|it| {
            it.words == self.new.words || file.is_added(new.document.line_of(it.name_span))
        });
        let successors = tests.flat_map(|it| it.assertions(new)).filter(|now| {
            file.count_added(lines_of(now)) > 0
                && !before.contains(&now.key(new))
                && now.kind().strength().is_none_or(|it| {
                    it > 1 || new.find(now.words.clone(), Names("true True")).is_some()
                })
        });
        let successors: Vec<_> = successors.map(lines_of).collect();
        let is_step = |&at: &usize| {
            new.starts_statement(at)
                && new.statement(at).len() > 1
                && new.text(at) != "_"
                && !LOGS.has(new.text(at))
                && file.is_added(new.line(at))
                && !self.new.assertions().iter().any(|it| it.words.contains(&at))
        };
        let new_steps = self.new.body.clone().filter(is_step).count();
        let has_successor = |was: &&Assertion| {
            let line = old.line(was.words.start);
            let mut near = file.hunks.iter().filter(|it| {
                it.old.start <= line + NEARBY_LINES && line < it.old.end + NEARBY_LINES
            });
            near.any(|hunk| {
                successors.iter().any(|it| it.start < hunk.new.end && hunk.new.start < it.end)
            }) || new_steps > 0
                && self.new.assertions().iter().any(|now| now.key(new) == was.key(old))
        };
        new_steps > 1 && !successors.is_empty() || self.lost.iter().all(has_successor)
    }

    /// Whether the test has a new call of something that asserts.
    fn delegates(&self, reach: &mut Reach<'_>) -> bool {
        let (old, new) = (self.old.code(), self.new.code());
        let mut before: FxHashMap<&str, usize> = FxHashMap::default();
        self.old.words.clone().for_each(|at| *before.entry(old.text(at)).or_default() += 1);
        new.chains(self.new.words.clone()).any(|chain| {
            let is_assertion = self
                .new
                .assertions()
                .iter()
                .any(|it| it.words == chain.words && it.kind().strength().is_some());
            (0..chain.links.len()).any(|link| {
                let is_new = !take(&mut before, &chain.name(link));
                is_new && !is_assertion && reach.call_asserts(&chain, link) != Asserts::No
            })
        })
    }
}

/// Assertions that were always reached, and now depend on the value that they are about.
fn newly_guarded(old: &Version, new: &Version) -> Option<Problem> {
    let guard = |test: &Version, it: &Assertion| {
        test.code().guard(it.words.start).filter(|(keyword, _)| *keyword != it.words.start)
    };
    let code = new.code();
    new.assertions().iter().find_map(|now| {
        let (keyword, condition) = guard(new, now)?;
        let has_else = code
            .find_outermost(keyword..code.statement(keyword).end + 1, Names("else elif"))
            .is_some();
        let roots = |words: Words| {
            words
                .filter(|&at| {
                    code.is_root(at)
                        && !matches!(code.text(at), "self" | "this")
                        && code.text(at + 1) != "("
                })
                .map(|at| code.text(at))
        };
        let read: Vec<&str> = now.check.operands.iter().flat_map(|it| roots(it.clone())).collect();
        let is_evasive = code.is_constant(condition.clone())
            || roots(condition.clone()).any(|it| read.contains(&it));
        let is_ensured =
            new.assertions().iter().any(|it| {
                it.words.end <= keyword
                    && it.check.operands.iter().any(|it| {
                        code.joined(condition.clone()).starts_with(&code.joined(it.clone()))
                    })
            });
        let key = now.key(code);
        let mut namesakes =
            old.assertions().iter().filter(|was| was.key(old.code()) == key).peekable();
        let was_plain =
            namesakes.peek().is_some() && namesakes.all(|was| guard(old, was).is_none());
        (is_evasive && was_plain && !has_else && !is_ensured).then(|| {
            Problem::at(&code.document, code.span(keyword..condition.end)).says(
                "An assertion is now left out when the value is not as expected.",
                format!(
                    "{} was always reached in the base.",
                    excerpt(code.source(now.words.clone()))
                ),
                "Remove the condition, or assert it.",
            )
        })
    })
}
