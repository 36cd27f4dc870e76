//! All that keeps a test from running, or from counting.

use afterpass_syntax::{DefinitionKind, Family, Names, Span};

use super::suite::{CASES, GROUPS, KOTEST_CASES, KOTEST_GROUPS, title};
use super::{Chain, Code, Suite, Test, Words};

const MARKS: Names = Names("skip skipIf skipUnless skipif xfail expectedFailure importorskip");
const MARK_OWNERS: Names = Names("pytest mark unittest");
const SKIPPING_ERRORS: Names = Names("SkipTest SkipException TestAbortedException");
const CONTEXTS: Names = Names("t tt tb b T this ctx context testInfo");
const MODIFIERS: Names = Names("skip todo fixme fail fails failing skipIf runIf only");
const SET_UP: Names = Names("setUp* setup* Setup* before* TestMain");
/// Values of a condition that never holds, as a build constraint or a feature.
const NEVER: Names = Names("ignore* never* disable* skip* false FALSE broken* exclude* any");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SkipKind {
    Skips,
    /// The test runs, and its failure does not count.
    ExpectsFailure,
    /// All other tests are left out.
    Focuses,
    Returns,
}

pub struct Skip {
    pub kind: SkipKind,
    pub span: Span,
    /// The code that it holds for.
    pub reach: Words,
    /// `None` if it always applies.
    pub condition: Option<Words>,
}

pub fn find(suite: &Suite) -> Vec<Skip> {
    let code = &suite.code;
    let mut skips: Vec<Skip> = Vec::new();
    for at in code.all().filter(|&at| code.is_root(at) || code.is_kotlin && code.is_string(at)) {
        let chain = code.chain(at);
        skips.extend(match code.family {
            Family::Python => python(suite, &chain),
            Family::Jvm => kotest(&chain).or_else(|| jvm(suite, &chain)),
            Family::JavaScript => modifier(suite, &chain).or_else(|| by_context(suite, &chain)),
            Family::Go => by_context(suite, &chain),
            Family::Rust => rust(suite, &chain),
        });
    }
    skips.extend(suite.tests.iter().filter(|it| it.runs()).flat_map(|it| returns(code, it)));
    skips.extend(build_constraint(code));
    for skip in &mut skips {
        skip.condition.take_if(|condition| code.is_constant(condition.clone()));
    }
    skips
}

/// A skip that holds for the test, class or file that it stands in.
fn placed(suite: &Suite, words: Words, kind: SkipKind, condition: Option<Words>) -> Option<Skip> {
    let (code, facts) = (&suite.code, &suite.code.document.facts);
    let span = code.span(words.clone());
    let of_type = || {
        let owner = facts
            .enclosing(span)
            .find(|it| matches!(it.kind, DefinitionKind::Type | DefinitionKind::Module));
        owner.map_or(code.all(), |owner| code.words_in(owner.span))
    };
    let reach = match suite.test_at(words.start) {
        Some(test) if test.runs() => test.words.clone(),
        Some(support) if SET_UP.has(&support.name) => of_type(),
        Some(_) => return None,
        // In JavaScript, the group around a hook or a bare call.
        None if code.family == Family::JavaScript => {
            let mut blocks = std::iter::successors(code.parent(words.start), |&it| code.parent(it));
            let group = blocks.find(|&it| code.text(it) == "(" && GROUPS.has(code.before(it, 1)));
            group.map_or(code.all(), |group| code.inside(group))
        }
        None => of_type(),
    };
    let condition = condition.or_else(|| surrounding_condition(code, words.start, &reach));
    Some(Skip { kind, span, reach, condition })
}

/// The header of the nearest branch, loop or handler around `at`.
fn surrounding_condition(code: &Code, at: usize, reach: &Words) -> Option<Words> {
    const BRANCHES: Names = Names("if elif else except catch case switch select match when");
    code.guard(at).map(|(_, condition)| condition).or_else(|| {
        let blocks = std::iter::successors(code.parent(at), |&it| code.parent(it));
        let mut headers =
            blocks.take_while(|it| reach.contains(it)).map(|it| code.statement(it).start..it);
        headers.find(|header| code.find_outermost(header.clone(), BRANCHES).is_some())
    })
}

fn python(suite: &Suite, chain: &Chain<'_>) -> Option<Skip> {
    let (code, start, last) = (chain.code, chain.words.start, chain.last());
    let name = chain.name(last);
    if name == "__test__" && code.text(chain.words.end + 1) == "False" {
        return placed(suite, start..chain.words.end + 2, SkipKind::Skips, None);
    }
    let is_mark = MARKS.has(name)
        && (code.before(start, 1) == "@" || last > 0 && MARK_OWNERS.has(chain.name(last - 1)));
    if !is_mark && name != "skipTest" && !is_raised(chain) {
        return None;
    }
    // Outside a test, a mark may only be getting a name, or belong to one row of a table.
    let statement = code.whole_statement(start).start;
    let applies = statement == start
        || matches!(code.text(statement), "@" | "pytestmark" | "raise")
        || name == "importorskip";
    if !applies && suite.test_at(start).is_none() {
        return None;
    }
    let is_reason = |it: &Words| code.is_string(it.start) || code.text(it.start + 1) == "=";
    let first = chain.arguments(last).into_iter().next();
    let condition = match name {
        "importorskip" => Some(chain.words.clone()),
        "skipif" if first.as_ref().is_some_and(|it| code.is_string(it.start)) => {
            Some(chain.words.clone())
        }
        "skipIf" | "skipUnless" | "skipif" | "xfail" => first
            .filter(|it| !is_reason(it))
            .or_else(|| code.value_of(chain.words.clone(), Names("condition"))),
        _ => None,
    };
    let fails = matches!(name, "xfail" | "expectedFailure");
    let kind = if fails { SkipKind::ExpectsFailure } else { SkipKind::Skips };
    placed(suite, chain.words.clone(), kind, condition)
}

fn is_raised(chain: &Chain<'_>) -> bool {
    matches!(chain.code.before(chain.words.start, 1), "raise" | "throw" | "new")
        && SKIPPING_ERRORS.has(chain.name(chain.last()))
}

fn jvm(suite: &Suite, chain: &Chain<'_>) -> Option<Skip> {
    let (code, words, last) = (chain.code, chain.words.clone(), chain.last());
    let name = chain.name(last);
    let is_annotation = code.before(words.start, 1) == "@";
    let condition = match name {
        "Disabled" | "Ignore" | "Ignored" if is_annotation => None,
        "Test" if is_annotation && is_switched_off(code, words.clone()) => None,
        _ if is_annotation && Names("Disabled* Enabled* Ignore*").has(name) => Some(words.clone()),
        "assumeTrue" | "assumeFalse" => {
            Some(chain.arguments(last).into_iter().find(|it| !code.is_string(it.start))?)
        }
        "abort" if chain.name(0) == "Assumptions" => None,
        _ if chain.position(Names("assume assumeThat assumeNotNull")).is_some() => {
            Some(words.clone())
        }
        _ if is_raised(chain) => None,
        _ => return None,
    };
    placed(suite, words, SkipKind::Skips, condition)
}

fn is_switched_off(code: &Code, words: Words) -> bool {
    code.value_of(words, Names("enabled")).is_some_and(|value| code.joined(value) == "false")
}

fn kotest(chain: &Chain<'_>) -> Option<Skip> {
    let (code, start, root) = (chain.code, chain.words.start, chain.name(0));
    let is_declaration = code.is_kotlin
        && code.starts_statement(start)
        && (code.is_string(start) || KOTEST_CASES.has(root) || KOTEST_GROUPS.has(root));
    let (name, body) = title(chain).filter(|_| is_declaration)?;
    let (head, text) = (start..body.start - 1, code.unquoted(name));
    let kind = if text.starts_with("f:") {
        SkipKind::Focuses
    } else if root.starts_with('x') || text.starts_with('!') || is_switched_off(code, head.clone())
    {
        SkipKind::Skips
    } else {
        return None;
    };
    Some(Skip { kind, span: code.span(head), reach: chain.words.clone(), condition: None })
}

/// `it.skip(…)`, `xit(…)`, `test("…", { skip: true }, …)`, and `test.skip()` in a test.
fn modifier(suite: &Suite, chain: &Chain<'_>) -> Option<Skip> {
    let (code, root) = (chain.code, chain.name(0));
    if !CASES.has(root) && !GROUPS.has(root) {
        return None;
    }
    let kind_of = |name: &str| match name {
        "only" | "fit" | "fdescribe" | "fcontext" => SkipKind::Focuses,
        "fail" | "fails" | "failing" => SkipKind::ExpectsFailure,
        _ => SkipKind::Skips,
    };
    let link =
        chain.position(MODIFIERS).filter(|&it| it > 0 && chain.links[chain.last()].is_called());
    let Some((name, rest)) = title(chain) else {
        let first = chain.arguments(link?).into_iter().next();
        // With only a title, it is a note of a test to write.
        if first.as_ref().is_some_and(|it| code.is_string(it.start)) {
            return None;
        }
        return placed(suite, chain.words.clone(), kind_of(chain.name(link?)), first);
    };
    let (word, condition) = match link {
        Some(link) if chain.name(link).ends_with("If") => {
            (chain.name(link), chain.arguments(link).into_iter().next())
        }
        Some(link) => (chain.name(link), None),
        None if root.starts_with(['x', 'f']) => (root, None),
        None => {
            let options = (code.text(rest.start) == "{").then(|| code.inside(rest.start))?;
            let value = code.value_of(options, Names("skip todo only"))?;
            let key = code.before(value.start, 2);
            (code.joined(value.clone()) != "false").then_some((key, Some(value)))?
        }
    };
    let span = code.span(chain.words.start..name + 1);
    Some(Skip { kind: kind_of(word), span, reach: chain.words.clone(), condition })
}

/// `t.Skip()`, `this.skip()`.
fn by_context(suite: &Suite, chain: &Chain<'_>) -> Option<Skip> {
    let last = chain.last().checked_sub(1)? + 1;
    let is_skip = Names("Skip Skipf SkipNow skip todo").has(chain.name(last))
        && CONTEXTS.has(chain.name(last - 1))
        && chain.links[last].is_called();
    is_skip.then(|| placed(suite, chain.words.clone(), SkipKind::Skips, None))?
}

fn rust(suite: &Suite, chain: &Chain<'_>) -> Option<Skip> {
    let (code, words) = (chain.code, chain.words.clone());
    if code.before(words.start, 1) != "[" || !matches!(code.before(words.start, 2), "#" | "!") {
        return None;
    }
    // It must be an attribute of a test, a module or the file, not of other code near them.
    let span = code.span(words.clone());
    let item = code.document.facts.enclosing(span).next().filter(|it| span.end <= it.name.start);
    let is_on_tests = item.is_some_and(|it| {
        it.kind == DefinitionKind::Module || suite.test_at(words.start).is_some()
    });
    if !is_on_tests && code.before(words.start, 2) != "!" {
        return None;
    }
    let arguments = chain.arguments(0);
    let condition = match (chain.name(0), &arguments[..]) {
        ("ignore", _) => None,
        ("cfg_attr", [condition, what, ..]) if code.text(what.start) == "ignore" => {
            Some(condition.clone())
                .filter(|it| !matches!(code.joined(it.clone()).as_str(), "all()" | "test"))
        }
        ("cfg", [condition]) => {
            let text = code.joined(condition.clone());
            let is_never = text.contains("any()")
                || text == "not(test)"
                || condition
                    .clone()
                    .any(|at| code.text(at) != "any" && NEVER.has(code.unquoted(at)));
            (text != "test").then(|| (!is_never).then(|| condition.clone()))?
        }
        _ => return None,
    };
    placed(suite, words, SkipKind::Skips, condition)
}

/// `//go:build ignore`.
fn build_constraint(code: &Code) -> Option<Skip> {
    let document = &code.document;
    let comment = document.facts.comments.iter().find(|comment| {
        let text = document.slice(comment.span);
        let tags = text.strip_prefix("//go:build ").or(text.strip_prefix("// +build "));
        code.family == Family::Go && tags.is_some_and(|it| it.split(' ').any(|tag| NEVER.has(tag)))
    })?;
    Some(Skip { kind: SkipKind::Skips, span: comment.span, reach: code.all(), condition: None })
}

/// A `return` of the test itself that leaves assertions unreached.
fn returns(code: &Code, test: &Test) -> Vec<Skip> {
    let is_top = |at: usize| {
        code.parent(at).is_some_and(|block| {
            let is_subtest = code.family == Family::Go && code.before(block, 2) == "T";
            let is_wrapper = code.is_kotlin
                && code.text(test.body.start) == "="
                && code.parent(block) == code.parent(test.body.start);
            block + 1 == test.body.start || is_subtest || is_wrapper
        })
    };
    let skip = |at: usize| {
        let guard = code.guard(at);
        let first = guard.as_ref().map_or(at, |(keyword, _)| *keyword);
        if !is_top(first) || !code.starts_statement(first) {
            return None;
        }
        let (statement, block) = (code.statement(first), code.inside(code.parent(first)?));
        let assertions = test.assertions(code);
        let asserts_in = |words: Words| assertions.iter().any(|it| words.contains(&it.words.start));
        // A branch that has checked its own case may leave.
        (asserts_in(statement.end..block.end) && !asserts_in(statement.clone())).then(|| Skip {
            kind: SkipKind::Returns,
            span: code.span(first..code.statement(at).end),
            reach: test.words.clone(),
            condition: guard.map(|(_, condition)| condition),
        })
    };
    test.body
        .clone()
        .filter(|&at| matches!(code.text(at), "return" | "return@"))
        .filter_map(skip)
        .collect()
}
