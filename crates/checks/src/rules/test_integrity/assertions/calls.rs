//! Which calls are assertions, and where their operands stand.

use afterpass_syntax::{Family, Names};

use super::{Check, Kind, conditions, matchers};
use crate::phrases::name_parts;
use crate::rules::test_integrity::reading::{Chain, Words};

/// They take the value, and a matcher follows.
const FLUENT: Names =
    Names("expect Expect assertThat assert_that expectThat assertWithMessage assertAbout");
/// Links of a fluent assertion that demand nothing.
const ASIDES: Names = Names(
    "as `as` describedAs withFailMessage overridingErrorMessage withMessage named using* \
     ignoring* inOrder resolves eventually",
);
/// Chai's matchers that are read, not called.
const PROPERTIES: Names = Names(
    "true false null undefined ok exist empty NaN finite called* *frozen sealed rejected fulfilled",
);
const LIBRARIES: Names = Names("assert require Assert Require strict");
const TEST_CONTEXTS: Names = Names("t tt tb b f T");
const FAILURES: Names = Names("fail Fail FailNow Fatal Fatalf Error Errorf");
/// The assertions that a testify suite and AVA's context have as methods.
const METHODS: Names = Names(
    "Equal* NotEqual* True False Nil NotNil NoError Error* Contains NotContains Len Empty NotEmpty \
     Zero NotZero Greater* Less* InDelta InEpsilon Panics* ElementsMatch Same IsType Regexp JSONEq \
     is not true false truthy falsy deepEqual equal strictEqual ok regex like snapshot same",
);
const MOCK_CHECKS: Names =
    Names("verify verifyNo* verifyAll verifyOrder verifySequence coVerify* confirmVerified");
const OTHER_CHECKS: Names = Names(
    "expectTypeOf assertType expectType andExpect* expectNext* expectBody* expectStatus \
     verifyComplete verifyError Assert* EXPECT eq_* eqnice*",
);
const CHECK_VERBS: Names = Names("check verify validate ensure require must expect compare should");

pub fn read(chain: &Chain<'_>) -> Vec<Check> {
    let code = chain.code;
    if matches!(
        code.before(chain.words.start, 1),
        "def" | "fun" | "fn" | "func" | "function" | "void" | "@" | "new"
    ) {
        return Vec::new();
    }
    let everything =
        || chain.links.iter().flat_map(|it| it.calls.iter().cloned().chain(it.block.clone()));
    for (link, it) in chain.links.iter().enumerate() {
        let (name, owner) = (chain.name(link), link.checked_sub(1).map_or("", |it| chain.name(it)));
        let is_fluent = FLUENT.has(name)
            && (link == 0 || name != "expect")
            && !(code.is_kotlin && name == "expect" && it.block.is_some());
        if is_fluent && code.family != Family::Rust {
            return fluent(chain, link);
        }
        if name == "should" && link > 0 && link < chain.last() {
            return matched(chain, Some(chain.receiver(link)), link + 1);
        }
        if !it.is_called() || link < chain.last() && matches!(name, "Require" | "Assert") {
            continue;
        }
        if code.is_kotlin && link > 0 && name.starts_with("should") {
            return matchers::read(code, name, Some(chain.receiver(link)), chain.arguments(link));
        }
        let is_method = METHODS.has(name)
            && link == 1
            && match code.family {
                Family::Go => {
                    matches!(owner, "s" | "suite" | "is") && !chain.arguments(link).is_empty()
                }
                Family::JavaScript => owner == "t",
                _ => false,
            };
        let is_failure = match code.family {
            Family::Go => FAILURES.has(name) && TEST_CONTEXTS.has(owner) && !it.calls.is_empty(),
            Family::Rust => matches!(name, "panic" | "unreachable") && link == 0,
            _ => {
                name == "fail"
                    && (link == 0 || Names("self this pytest t done Assert* assert").has(owner))
            }
        };
        if is_failure {
            return vec![Check::new(Kind::Fails, [])];
        } else if code.family == Family::Jvm
            && MOCK_CHECKS.has(name)
            && (link == 0 || Names("Mockito inOrder *Order").has(owner))
        {
            let is_loose = code.find(chain.words.clone(), Names("any* atLeast* atMost*")).is_some();
            let operands = everything().filter(|it| !it.is_empty());
            return vec![Check::new(if is_loose { Kind::Part } else { Kind::Equal }, operands)];
        } else if Names("assert_called* assert_awaited* assert_not_* assert_any_* assert_has_*")
            .has(name)
            && link > 0
        {
            return matchers::read(code, name, Some(chain.receiver(link)), chain.arguments(link));
        } else if is_method
            || LIBRARIES.has(owner)
                && name != "resolve"
                && (code.family == Family::Go || owner != "require")
            || is_named_assert(name)
        {
            return classic(chain, link);
        } else if OTHER_CHECKS.has(name) && !name.starts_with("Assertion")
            || name == "expect" && code.family != Family::Rust
        {
            return vec![Check::new(Kind::Other, everything())];
        }
    }
    let last = chain.last();
    let is_named_check =
        || name_parts(chain.name(last)).first().is_some_and(|it| CHECK_VERBS.has(it));
    let is_delegated = chain.links[last].is_called()
        && chain.name(last) != "expect"
        && is_named_check()
        && chain.is_statement();
    Vec::from_iter(is_delegated.then(|| Check::new(Kind::Delegated, [chain.words.clone()])))
}

fn is_named_assert(name: &str) -> bool {
    let name =
        name.trim_start_matches('_').trim_start_matches("debug_").trim_start_matches("prop_");
    name.strip_prefix("assert").is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

/// `assertEqual(a, b)`: all operands are arguments.
fn classic(chain: &Chain<'_>, link: usize) -> Vec<Check> {
    let (code, name) = (chain.code, chain.name(link));
    let mut arguments = chain.arguments(link);
    arguments.extend(chain.links[link].block.clone());
    let is_context = |it: &Words| {
        TEST_CONTEXTS.has(code.text(it.start)) && it.len() == 1
            || code.joined(it.clone()).ends_with(".T()")
    };
    if code.family == Family::Go && arguments.first().is_some_and(is_context) {
        arguments.remove(0);
    }
    // JUnit 4 puts the message first.
    let is_text = |it: &Words| code.is_string(it.start);
    let operands = if Names("*Equals *Same").has(name) { 2 } else { 1 };
    let is_junit =
        code.family == Family::Jvm && Names("*Equals *Same *True *False *Null").has(name);
    if is_junit
        && arguments.len() > operands
        && is_text(&arguments[0])
        && (operands == 1 || code.document.text.as_str().contains("org.junit.Assert"))
    {
        arguments.remove(0);
    }
    let mut arguments = arguments.into_iter();
    matchers::read(code, name, arguments.next(), arguments.collect())
}

/// `expect(a).toBe(b)`: the value comes first, and then the matchers.
fn fluent(chain: &Chain<'_>, head: usize) -> Vec<Check> {
    let code = chain.code;
    let holder =
        chain.position(Names("that soft poll")).filter(|&it| it == head + 1).unwrap_or(head);
    if !chain.links[holder].is_called() {
        let is_check = matches!(chain.name(head + 1), "assertions" | "hasAssertions");
        return match chain.name(head + 1) {
            "fail" | "unreachable" => vec![Check::new(Kind::Fails, [])],
            _ => Vec::from_iter(is_check.then(|| Check::new(Kind::Other, []))),
        };
    }
    let arguments = chain.arguments(holder);
    let subject = arguments.first().cloned().or(chain.links[holder].block.clone());
    if holder < chain.last() {
        return matched(chain, subject, holder + 1);
    }
    // Hamcrest takes the matcher as an argument.
    if let [.., subject, matcher] = &arguments[..]
        && let Some(mut inner) =
            code.as_chain(matcher.clone()).filter(|_| code.family != Family::JavaScript)
    {
        let mut name = inner.name(inner.last()).to_owned();
        while matches!(inner.name(0), "is" | "not" | "`is`")
            && let Some(next) = inner
                .arguments(0)
                .pop()
                .and_then(|it| code.as_chain(it))
                .filter(|it| it.links[0].is_called())
        {
            name = format!("{name}_{}", next.name(0));
            inner = next;
        }
        return matchers::read(code, &name, Some(subject.clone()), inner.arguments(inner.last()));
    }
    let is_own = code
        .document
        .facts
        .definitions
        .iter()
        .any(|it| code.document.slice(it.name) == chain.name(head));
    let is_unfinished = !is_own
        && matches!(code.family, Family::JavaScript | Family::Jvm)
        && arguments.len() == 1
        && chain.links[holder].block.is_none()
        && chain.is_statement();
    vec![Check::new(if is_unfinished { Kind::Unfinished } else { Kind::Other }, arguments)]
}

/// Each call from `first` on is a matcher, named by itself and the words before it.
fn matched(chain: &Chain<'_>, subject: Option<Words>, first: usize) -> Vec<Check> {
    let (code, mut name, mut checks) = (chain.code, String::new(), Vec::new());
    for link in (first..chain.links.len()).filter(|&it| !ASIDES.has(chain.name(it))) {
        name = format!("{name}_{}", chain.name(link));
        let is_tolerance = chain.name(link) == "isWithin" && chain.name(link + 1) == "of";
        if is_tolerance {
            let slack = chain.arguments(link).pop().and_then(|it| code.number(it));
            let operands = subject.into_iter().chain(chain.arguments(link + 1));
            return vec![Check::new(Kind::Near, operands).with_slack(slack)];
        }
        let is_property = link == chain.last() && PROPERTIES.has(chain.name(link));
        if chain.links[link].is_called() || is_property {
            checks.extend(matchers::read(code, &name, subject.clone(), chain.arguments(link)));
            name.clear();
        }
    }
    if checks.is_empty() {
        let last = chain.name(chain.last());
        let is_forgotten =
            code.family == Family::JavaScript && last.starts_with("to") && chain.is_statement();
        checks.push(Check::new(if is_forgotten { Kind::Unfinished } else { Kind::Other }, subject));
    }
    checks
}

/// A predicate such as `a.equals(b)` or `strings.Contains(a, b)`, in a condition.
pub fn predicate(chain: &Chain<'_>, is_negated: bool) -> Option<Vec<Check>> {
    const PREDICATES: Names = Names(
        "equals Equal DeepEqual EqualFold eq contentEquals contains Contains containsKey \
         contains_key includes startswith endswith startsWith endsWith starts_with ends_with \
         HasPrefix HasSuffix MatchString isinstance is_some is_none is_ok is_err is_empty isEmpty \
         isNotEmpty isPresent isclose allclose Is As matches",
    );
    let (code, last) = (chain.code, chain.last());
    let name = chain.name(last);
    if !PREDICATES.has(name) || !chain.links[last].is_called() {
        return None;
    }
    let is_function = last == 0
        || Names("strings bytes reflect slices maps cmp errors math np numpy Objects Arrays")
            .has(chain.name(last - 1));
    let mut operands = chain.arguments(last);
    if !is_function {
        operands.insert(0, chain.receiver(last));
    }
    let subject = (!operands.is_empty()).then(|| operands.remove(0))?;
    if name == "matches" && code.family == Family::Rust {
        return Some(vec![conditions::pattern(code, subject, operands.pop()?, is_negated)]);
    }
    let name = match name {
        "Is" | "As" => "ErrorIs",
        "is_ok" if is_negated => return Some(matchers::read(code, "err", Some(subject), operands)),
        "is_ok" => "present",
        name => name,
    };
    let name = if is_negated { format!("not_{name}") } else { name.to_owned() };
    Some(matchers::read(code, &name, Some(subject), operands))
}
