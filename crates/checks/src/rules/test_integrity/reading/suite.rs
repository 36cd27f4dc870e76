//! The tests of one file, as its runner would collect them.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use afterpass_index::{Document, paths};
use afterpass_syntax::{Definition, DefinitionKind, Family, Names, Span};
use rustc_hash::FxHasher;

use super::{Chain, Code, Skip, Words, holds, skips};
use crate::rules::test_integrity::assertions::{self, Assertion};

/// Calls that declare a test by a title and a function.
pub(super) const CASES: Names = Names("it test specify xit xtest xspecify fit");
pub(super) const GROUPS: Names =
    Names("describe context suite xdescribe xcontext fdescribe fcontext");
pub(super) const KOTEST_CASES: Names = Names(
    "test it should then Then expect scenario xtest xit xshould xthen xThen xexpect xscenario",
);
pub(super) const KOTEST_GROUPS: Names = Names(
    "describe context given Given When `when` And feature xdescribe xcontext xgiven xGiven xWhen \
     xfeature",
);
const NOT_CASES: Names = Names("before* after* step use extend info setTimeout slow configure");
const TEST_ANNOTATIONS: Names = Names("*Test TestFactory TestTemplate Theory Property");
const HOOK_ANNOTATIONS: Names = Names("Before* After*");
const TEST_ATTRIBUTES: Names = Names("test rstest test_case quickcheck wasm_bindgen_test proptest");
const PYTHON_FILES: Names = Names("test* *_test.py *_tests.py");
/// A class with such a name is run through the classes that extend it.
const SHARED_CLASSES: Names = Names("*Mixin* *Base* Abstract* *Common* *Shared*");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Test,
    /// A benchmark, fuzz target or example, which needs no assertion.
    Exercise,
    /// A test that a macro makes, whose checks are in that macro.
    Generated,
    /// A function that no runner calls.
    Support,
}

pub struct Test {
    pub name: String,
    /// The classes or groups around it.
    pub group: String,
    pub name_span: Span,
    /// With its annotations.
    pub words: Words,
    pub body: Words,
    pub role: Role,
    /// Of the body.
    pub hash: u64,
    assertions: OnceLock<Vec<Assertion>>,
}

pub struct Suite {
    pub code: Code,
    /// In source order. None holds another.
    pub tests: Vec<Test>,
    skips: OnceLock<Vec<Skip>>,
}

impl Test {
    fn new(code: &Code, name: usize, words: Words, body: Words, role: Role) -> Self {
        let mut hasher = FxHasher::default();
        body.clone().for_each(|at| code.unquoted(at).hash(&mut hasher));
        Self {
            name: code.unquoted(name).to_owned(),
            group: String::new(),
            name_span: code.span(name..name + 1),
            words,
            body,
            role,
            hash: hasher.finish(),
            assertions: OnceLock::new(),
        }
    }

    pub fn runs(&self) -> bool {
        self.role != Role::Support
    }

    pub fn assertions(&self, code: &Code) -> &[Assertion] {
        self.assertions.get_or_init(|| assertions::find(code, self.words.clone()))
    }
}

impl Suite {
    /// `None` for a file without test code.
    pub fn read(document: &Arc<Document>) -> Option<Self> {
        let has_inline_tests = matches!(document.language?.family, Family::Rust | Family::Jvm)
            && document.facts.definitions.iter().any(|it| it.is_test || it.test_only);
        if !(document.is_test || has_inline_tests) || paths::is_sample(&document.path) {
            return None;
        }
        let code = Code::new(document)?;
        let mut tests = declared_by_calls(&code);
        tests.extend(defined(&code));
        tests.sort_by_key(|test| test.words.start);
        tests.dedup_by(|inner, outer| holds(&outer.words, &inner.words));
        Some(Self { code, tests, skips: OnceLock::new() })
    }

    pub fn skips(&self) -> &[Skip] {
        self.skips.get_or_init(|| skips::find(self))
    }

    pub fn test_at(&self, at: usize) -> Option<&Test> {
        let started = self.tests.partition_point(|test| test.words.start <= at);
        self.tests[..started].last().filter(|test| test.words.contains(&at))
    }
}

fn defined(code: &Code) -> Vec<Test> {
    let (document, all) = (&code.document, &code.document.facts.definitions);
    let is_annotated =
        code.family == Family::Jvm && all.iter().any(|it| has_test_annotation(code, it));
    let test = |definition: &Definition| {
        let (words, name) = (code.words_in(definition.span), code.words_in(definition.name).start);
        let owner = definition.parent.map(|parent| &all[parent]);
        let role = match code.family {
            Family::Python => python_role(code, definition, owner),
            Family::Go => go_role(code, definition, name),
            Family::Jvm => jvm_role(code, definition, owner, is_annotated),
            Family::Rust => rust_role(code, definition),
            Family::JavaScript => Role::Support,
        };
        let mut body = code.words_in(definition.body?);
        if code.text(body.start) == "{" {
            body = code.inside(body.start);
        }
        // A function around declared tests is not a part of them: they stand for themselves.
        let declares = code.family == Family::JavaScript
            && code
                .chains(body.clone())
                .any(|chain| CASES.has(chain.name(0)) && title(&chain).is_some());
        if declares || role == Role::Support && !document.is_test_code(definition.name) {
            return None;
        }
        let group = owner.and_then(|it| document.symbol_at(it.name)).unwrap_or_default();
        Some(Test { group, ..Test::new(code, name, words, body, role) })
    };
    let is_named = |it: &&Definition| !(code.family == Family::JavaScript && it.is_test);
    all.iter().filter(|it| it.is_callable()).filter(is_named).filter_map(test).collect()
}

fn annotations(code: &Code, definition: &Definition) -> Words {
    code.words_in(definition.span).start..code.words_in(definition.name).start
}

fn python_role(code: &Code, definition: &Definition, owner: Option<&Definition>) -> Role {
    let document = &code.document;
    let is_collected_file = PYTHON_FILES.has(paths::file_name(&document.path));
    let is_collected = match owner {
        None => is_collected_file,
        Some(class) => {
            let name = document.slice(class.name);
            let is_shared = SHARED_CLASSES.has(name) || !document.uses_of(name).is_empty();
            class.kind == DefinitionKind::Type
                && (is_shared || is_collected_file && (class.inherits || name.starts_with("Test")))
        }
    };
    let is_fixture = || {
        code.find_outermost(annotations(code, definition), Names("*fixture *property")).is_some()
    };
    match definition.is_test && is_collected && !is_fixture() {
        true => Role::Test,
        false => Role::Support,
    }
}

fn go_role(code: &Code, definition: &Definition, name: usize) -> Role {
    let text = code.text(name);
    let is = |kind| text.strip_prefix(kind).is_some_and(|it| !it.starts_with(char::is_lowercase));
    let takes_test = code.find(code.inside(name + 1), Names("T")).is_some();
    let is_suite_method = definition.kind == DefinitionKind::Method
        && code.document.facts.imports.iter().any(|it| it.module.ends_with("/suite"));
    if !code.document.path.ends_with("_test.go") {
        Role::Support
    } else if is("Test") && (takes_test && definition.is_test || is_suite_method) {
        Role::Test
    } else if definition.is_test && ["Benchmark", "Fuzz", "Example"].into_iter().any(is) {
        Role::Exercise
    } else {
        Role::Support
    }
}

fn has_test_annotation(code: &Code, definition: &Definition) -> bool {
    let marks = code.outermost(annotations(code, definition)).filter(|&at| code.text(at) == "@");
    marks.map(|at| code.chain(at + 1)).any(|chain| {
        let name = chain.name(chain.last());
        TEST_ANNOTATIONS.has(name)
            && !HOOK_ANNOTATIONS.has(name)
            && (definition.is_callable() || name == "Test")
    })
}

fn jvm_role(code: &Code, it: &Definition, owner: Option<&Definition>, is_annotated: bool) -> Role {
    let has = |words| code.find_outermost(annotations(code, it), Names(words)).is_some();
    let is_by_class = || {
        has("public")
            && has("void")
            && !has("@")
            && owner.is_some_and(|class| {
                // TestNG's annotation on the class, or JUnit 3's names.
                has_test_annotation(code, class) || class.inherits && it.is_test && !is_annotated
            })
    };
    if has("Benchmark FuzzTest") {
        Role::Exercise
    } else if has("TestFactory") {
        Role::Generated
    } else if has_test_annotation(code, it) && !has("private static") || is_by_class() {
        Role::Test
    } else {
        Role::Support
    }
}

fn rust_role(code: &Code, definition: &Definition) -> Role {
    let marks = code.outermost(annotations(code, definition)).filter(|&at| code.text(at) == "[");
    let role =
        marks.map(|at| code.chain(at + 1)).find_map(|chain| match chain.name(chain.last()) {
            "bench" => Some(Role::Exercise),
            name => TEST_ATTRIBUTES.has(name).then_some(Role::Test),
        });
    role.unwrap_or(Role::Support)
}

/// The title of a test or group that a call declares, and what else the call is given.
pub(super) fn title(chain: &Chain<'_>) -> Option<(usize, Words)> {
    let (code, last) = (chain.code, chain.links.last()?);
    if code.is_kotlin {
        let first = chain.links[0].calls.first().map_or(chain.words.start, |call| call.start);
        return code.is_string(first).then_some((first, last.block.clone()?));
    }
    let arguments = last.calls.last()?.clone();
    let items = code.items(arguments.clone());
    let is_titled =
        code.is_string(arguments.start) || function_body(code, arguments.clone()).is_some();
    let has_body = is_titled && items.len() > 1 && chain.position(NOT_CASES).is_none();
    // In `test.skip(condition, reason)` the string comes last.
    (has_body && !code.is_string(items[items.len() - 1].start))
        .then(|| (arguments.start, items[1].start..arguments.end))
}

fn declared_by_calls(code: &Code) -> Vec<Test> {
    let (cases, groups) = match code.family {
        Family::JavaScript => (CASES, GROUPS),
        Family::Jvm if code.is_kotlin && code.document.text.as_str().contains("io.kotest") => {
            (KOTEST_CASES, KOTEST_GROUPS)
        }
        Family::Rust => return made_by_macros(code),
        _ => return Vec::new(),
    };
    let (mut tests, mut open): (Vec<Test>, Vec<(usize, usize)>) = Default::default();
    let mut at = 0;
    while at < code.all().end {
        let (start, text) = (at, code.text(at));
        at += 1;
        let is_title = code.is_kotlin && code.is_string(start) && code.starts_statement(start);
        let is_call =
            code.is_root(start) && (cases.has(text) || groups.has(text) || text == "Deno");
        if !is_title && !is_call {
            continue;
        }
        let chain = code.chain(start);
        let Some((name, rest)) =
            title(&chain).filter(|_| text != "Deno" || chain.name(1) == "test")
        else {
            continue;
        };
        open.retain(|&(_, end)| end > start);
        if chain.position(groups).is_some() {
            open.push((name, chain.words.end));
            continue;
        }
        let group: Vec<&str> = open.iter().map(|&(name, _)| code.unquoted(name)).collect();
        let (body, role) = match code.is_kotlin {
            true => (rest, Role::Test),
            false => function_body(code, rest.clone())
                .map_or((rest, Role::Generated), |it| (it, Role::Test)),
        };
        let test = Test::new(code, name, chain.words.clone(), body, role);
        tests.push(Test { group: group.join(" > "), ..test });
        at = chain.words.end;
    }
    tests
}

/// The body of the function literal among `arguments`.
fn function_body(code: &Code, arguments: Words) -> Option<Words> {
    code.items(arguments).into_iter().find_map(|item| {
        let arrow = code.find_outermost(item.clone(), Names("=> function"))?;
        let block = code.outermost(arrow..item.end).last().filter(|&at| code.text(at) == "{");
        Some(block.map_or(arrow + 1..item.end, |block| code.inside(block)))
    })
}

/// `case!(name, …);` among the items of a test module.
fn made_by_macros(code: &Code) -> Vec<Test> {
    let document = &code.document;
    let calls = document.facts.calls.iter().filter(|call| {
        document.slice(call.callee).ends_with('!')
            && document.is_test_code(call.span)
            && document.facts.enclosing(call.span).all(|it| it.kind == DefinitionKind::Module)
    });
    let test = |call: &afterpass_syntax::Call| {
        let inside = code.inside(code.words_in(call.arguments).start);
        let first = code.items(inside.clone()).into_iter().next()?;
        let (words, body) = (code.words_in(call.span), first.end..inside.end);
        (first.len() == 1 && code.is_name(first.start) && !body.is_empty())
            .then(|| Test::new(code, first.start, words, body, Role::Generated))
    };
    calls.filter_map(test).collect()
}
