use afterpass_index::{Resolution, Symbol, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{DeclarationKind, Family, Import, Names, Span};
use rustc_hash::FxHashSet;

use super::{is_reported, never_runs};
use crate::context::Context;
use crate::phrases::excerpt;
use crate::problem::Problem;
use crate::rules::test_integrity::TestChanges;
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::reach::Reach;
use crate::rules::test_integrity::reading::{Chain, Code, Role, Words};
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "test-without-subject",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "A new test that never calls production code.",
    explanation: "\
It checks its own variables, its own copy of the logic, or the standard library. Filling a Go or \
Rust struct and reading its fields back runs no production code either.

Every name in the test, and in the helpers of its file that it calls, must be accounted for. \
A fixture, a field that a hook may set, a library, a file, a process or a name that cannot be \
resolved may lead to production code, and keeps the rule quiet.",
    detector: Detector::Change(detect),
};

/// Libraries that never call back into the project by themselves.
const INERT_MODULES: Names = Names(
    "pytest unittest unittest.mock mock json math re datetime collections itertools functools \
     string decimal typing copy time \
     vitest @jest/globals chai assert node:assert* assert/strict node:test bun:test sinon \
     testing fmt strings strconv sort slices maps errors bytes reflect */testify/assert \
     */testify/require \
     org.junit* org.testng* org.assertj* org.hamcrest* org.mockito* com.google.common.truth* \
     kotlin.test* kotlin.math* io.kotest* io.mockk* java.util java.util.stream java.math java.time \
     std::collections",
);
/// Names that need no import, and stay inside the process.
const BUILT_IN: Names = Names(
    "len range str int float bool list dict set tuple sum min max abs round sorted reversed zip \
     enumerate any all map filter isinstance print type *Error *Exception \
     expect jest vi describe it test Math JSON Object Array String Number Boolean Date Map Set \
     Promise RegExp parseInt parseFloat console \
     string byte rune int64 float64 error append make cap var \
     Integer Long Double Int List StringBuilder System long double boolean char listOf mapOf setOf \
     mutableListOf mutableMapOf emptyList maxOf minOf println \
     assert* vec format matches Vec Some None Ok Err Option Result u8 u32 u64 usize i32 i64 f32 f64",
);
/// Those of unittest. Any other `self.assertSomething` is the project's, and may call anything.
const OWN_METHODS: Names = Names(
    "assertEqual assertNotEqual assertTrue assertFalse assertIs assertIsNot assertIsNone \
     assertIsNotNone assertIn assertNotIn assertIsInstance assertAlmostEqual assertGreater* \
     assertLess* assertListEqual assertDictEqual assertRaises fail subTest",
);
const PLAIN_FIXTURES: Names = Names("t self monkeypatch mocker");
/// What a struct literal may be given to without running any of its methods.
const HARNESS: Names = Names(
    "Run Parallel Error* Fatal* Log* len Equal NotEqual True False Nil NotNil Empty Len assert* Some None vec to_string to_owned into from Now",
);

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let mut reach = Reach::new(&context.index);
    let mut judge = |test: &Version| {
        let code = test.code();
        if test.role != Role::Test || test.assertions().is_empty() || !may_be_detached(test) {
            return None;
        }
        let mut search = Search {
            reach: &mut reach,
            code,
            entered: FxHashSet::default(),
            data: None,
            calls_more: false,
        };
        let is_detached = search.stays_inside(test.words.clone())
            && !(search.data.is_some() && search.calls_more);
        let data = search.data;
        let has_production = || {
            context
                .index
                .files_under("")
                .iter()
                .any(|it| it.family == code.family && !paths::is_test(it.path))
        };
        if !is_detached
            || never_runs(test)
            || test.assertions().iter().any(|it| is_reported(test, it))
            || !has_production()
        {
            return None;
        }
        let evidence = match data {
            Some(name) => format!("It fills a {} and reads back the same fields.", code.text(name)),
            None => {
                "All that it names is its own, or belongs to the language or the test framework."
                    .to_owned()
            }
        };
        let span = Span { start: test.name_span.start, end: code.span(test.words.clone()).end };
        Some(Problem::at(test.document(), span).identified_by(&test.name).says(
            format!("{} calls no production code.", excerpt(&test.name)),
            evidence,
            "Call the code that it is meant to test, and assert on what that does.",
        ))
    };
    TestChanges::of(context).gained.iter().filter_map(&mut judge).collect()
}

fn import_of<'a>(code: &'a Code, name: &str) -> Option<&'a Import> {
    code.document.facts.imports.iter().find(|it| it.binding.as_deref() == Some(name))
}

/// Rules out most tests by their imports alone, before any other file is read.
fn may_be_detached(test: &Version) -> bool {
    let (code, facts) = (test.code(), &test.document().facts);
    let has_literals = matches!(code.family, Family::Go | Family::Rust);
    let is_foreign = |at: usize| {
        code.is_root(at)
            && import_of(code, code.text(at)).is_some_and(|it| !INERT_MODULES.has(&it.module))
    };
    let has_markup = ["</", "/>"].iter().any(|it| code.source(test.body.clone()).contains(it));
    let has_effects =
        code.family == Family::JavaScript && facts.imports.iter().any(|it| it.binding.is_none());
    let span = code.span(test.words.clone());
    !has_effects
        && !has_markup
        && !facts.imports.iter().any(|it| span.contains(it.statement.span))
        && (has_literals || !test.words.clone().any(is_foreign))
}

/// The name of an argument, key or field, or the mark of the test itself.
fn is_label(code: &Code, at: usize) -> bool {
    let opens_item = !code.is_attached(at) || matches!(code.before(at, 1), "(" | "{");
    let holder = code.parent(at).map_or(("", ""), |it| (code.before(it, 1), code.text(it)));
    match code.text(at + 1) {
        "=" => opens_item && holder.1 == "(",
        ":" => opens_item && code.family != Family::Python,
        _ if holder.0 == "struct" => {
            opens_item && code.is_attached(at + 1) && !matches!(code.text(at + 1), "." | "}")
        }
        _ => {
            matches!(code.before(at, 1), "@" | "[")
                && Names("Test DisplayName test").has(code.text(at))
        }
    }
}

struct Search<'a, 'b> {
    reach: &'a mut Reach<'b>,
    code: &'a Code,
    entered: FxHashSet<Span>,
    /// The last production type that was only filled with values.
    data: Option<usize>,
    /// Something was called that could run that type's methods.
    calls_more: bool,
}

impl Search<'_, '_> {
    fn stays_inside(&mut self, words: Words) -> bool {
        let code = self.code;
        // A name inside a string is harmless if it also stands outside, where it is looked at.
        let named: FxHashSet<&str> = words.clone().map(|at| code.text(at)).collect();
        let tokens = code.document.facts.tokens_in(code.span(words.clone()));
        let has_interpolation =
            tokens.iter().any(|it| it.is_name() && !named.contains(code.document.slice(it.span)));
        let starts = words.clone().filter(|&at| code.is_name(at) || code.is_root(at));
        !has_interpolation
            && starts.into_iter().all(|at| match code.is_root(at) {
                true => self.root_stays_inside(&code.chain(at), &words),
                false => self.member_stays_inside(at),
            })
    }

    /// An extension or a method of a struct is production code on a harmless value.
    fn member_stays_inside(&mut self, at: usize) -> bool {
        let code = self.code;
        let is_called = matches!(code.text(at + 1), "(" | "::");
        self.calls_more |= is_called && !HARNESS.has(code.text(at));
        if code.before(at, 2) == "t"
            || !(code.is_kotlin || is_called && matches!(code.family, Family::Go | Family::Rust))
        {
            return true;
        }
        match self.reach.resolve(code, at) {
            // An extension on a library's type can pass for that type's own member.
            Resolution::External(_) if !code.is_kotlin => true,
            Resolution::Resolved(symbol) => symbol.is_test_code() && self.enters(&symbol),
            _ => {
                let mentions = self.reach.resolver().index.mentions(code.family, code.text(at));
                !mentions.iter().any(|(_, how)| how.contains(afterpass_index::Mention::DEFINED))
            }
        }
    }

    fn root_stays_inside(&mut self, chain: &Chain<'_>, within: &Words) -> bool {
        let (code, at, name) = (self.code, chain.words.start, chain.name(0));
        if matches!(name, "self" | "this" | "super") {
            return chain.links.len() == 1
                && code.before(at, 1) == "("
                && code.before(at, 3) == "def"
                || OWN_METHODS.has(chain.name(1));
        }
        if is_label(code, at) || name == "_" {
            return true;
        }
        self.calls_more |= chain.links[0].is_called()
            && !HARNESS.has(name)
            && !matches!(code.before(at, 1), "func" | "fn");
        if import_of(code, name).is_some_and(|it| INERT_MODULES.has(&it.module)) {
            return chain.position(Names("patch importorskip importActual usefixtures")).is_none();
        }
        let named = match self.reach.resolve(code, at) {
            Resolution::Module(_) if chain.links.len() == 2 => chain.links[1].name,
            Resolution::Resolved(symbol) if symbol.is_test_code() => {
                return self.is_own(&symbol, within);
            }
            Resolution::Resolved(_) => at,
            Resolution::External(_) | Resolution::Unknown | Resolution::Missing(_) => {
                let is_shadowed = || {
                    self.reach
                        .resolver()
                        .index
                        .mentions(code.family, name)
                        .iter()
                        .any(|(_, how)| how.contains(afterpass_index::Mention::DEFINED))
                };
                return BUILT_IN.has(name)
                    && import_of(code, name).is_none()
                    && (matches!(self.reach.resolve(code, at), Resolution::External(_))
                        || !is_shadowed());
            }
            _ => return false,
        };
        let is_struct =
            self.reach.resolve(code, named).symbol().is_some_and(|it| it.kind().is_type());
        let is_data = is_struct
            && matches!(code.family, Family::Go | Family::Rust)
            && chain.words.end == named + 1;
        if code.text(named + 1) == "{" {
            self.data = Some(named);
        }
        // Comparing two whole values runs the type's own equality in Rust.
        self.calls_more |=
            code.family == Family::Rust && code.parent(at).is_some_and(|it| code.text(it) == "(");
        is_data && (code.text(named + 1) == "{" || code.family == Family::Go)
    }

    fn is_own(&mut self, symbol: &Symbol, within: &Words) -> bool {
        let code = self.code;
        let is_inside = symbol.document.path == code.document.path
            && code.span(within.clone()).contains(symbol.declaration().name);
        let is_injected = symbol.kind() == DeclarationKind::Parameter
            && self.entered.is_empty()
            && !PLAIN_FIXTURES.has(symbol.name())
            && {
                let is_listed = within.clone().any(|at| {
                    code.is_string(at)
                        && code.before(at, 2) == "parametrize"
                        && afterpass_index::words(code.text(at)).any(|it| it == symbol.name())
                });
                let scope = &code.document.model()[symbol.declaration().scope];
                let is_outermost = code.words_in(scope.span).end + 1 >= within.end;
                is_outermost && !is_listed && code.find(within.clone(), Names("each")).is_none()
            };
        if is_inside { !is_injected } else { self.enters(symbol) }
    }

    /// A function, class or constant of the test's own file is searched like the test.
    fn enters(&mut self, symbol: &Symbol) -> bool {
        let (code, declaration) = (self.code, symbol.declaration());
        let is_fixed = match symbol.kind() {
            DeclarationKind::Function | DeclarationKind::Class => true,
            DeclarationKind::Variable => {
                declaration.value.is_some() && !symbol.name().contains(char::is_lowercase)
            }
            _ => false,
        };
        is_fixed
            && symbol.document.path == code.document.path
            && (!self.entered.insert(declaration.span)
                || self.stays_inside(code.words_in(declaration.span)))
    }
}
