//! Whether the production code that a test was about is still there.

use std::sync::Arc;

use afterpass_index::{Document, Mention, paths};
use afterpass_syntax::{DeclarationKind, Names, ScopeKind, Span, TokenClass, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, FileChange};
use crate::phrases::name_parts;
use crate::rules::test_integrity::place::span_of_line;
use crate::rules::test_integrity::reading::{Code, Words};

/// A shorter string turns up in unrelated ones.
const SHORTEST_TELLING_STRING: usize = 5;
const MOST_CANDIDATES: usize = 30;
/// Fewer lines are a check or a branch, which is what a careless change drops.
const LINES_OF_A_FEATURE: isize = 5;
const LOCK_FILES: Names = Names("*.lock *-lock.json *-lock.yaml go.sum");
const TEST_WORDS: Names = Names("test tests spec it");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Gone,
    /// It lost a message, flag or key that the test spells out, or is now deprecated.
    Changed,
    Remains,
}

/// What the change took out of production code.
#[derive(Default)]
pub struct Departures<'a> {
    names: FxHashSet<&'a str>,
    strings: FxHashSet<&'a str>,
    /// The stems of deleted files, by [`plain_stem`].
    files: FxHashSet<String>,
    pub removes_code: bool,
    /// Behaviour may have gone that had no name: functions shrank, or a dependency changed.
    pub drops_behaviour: bool,
    deprecated: FxHashSet<&'a str>,
}

impl<'a> Departures<'a> {
    pub fn of(context: &'a Context<'_>) -> Self {
        let mut departures = Self::default();
        let mut declared: FxHashMap<(String, &str), isize> = FxHashMap::default();
        let mut kept = FxHashSet::default();
        for file in &context.files {
            for (document, weight) in [(&file.base, 1), (&file.head, -1)] {
                let Some(document) = document.as_deref().filter(|it| !it.is_test) else { continue };
                for (owner, name) in declarations(document) {
                    *declared.entry((owner, document.slice(name))).or_default() += weight;
                }
                let strings =
                    document.facts.tokens.iter().filter(|it| {
                        it.class == TokenClass::Text && !document.is_test_code(it.span)
                    });
                let strings = strings.map(|it| {
                    document
                        .slice(it.span)
                        .trim_start_matches(char::is_alphabetic)
                        .trim_matches(['"', '\'', '`'])
                });
                if weight > 0 { &mut departures.strings } else { &mut kept }.extend(strings);
            }
            let Some(base) = file.base.as_ref().filter(|it| !it.is_test) else { continue };
            if file.head.is_none() {
                departures.files.insert(plain_stem(paths::module_name(&base.path)));
                departures.files.insert(plain_stem(paths::stem(&base.path)));
            }
            departures.removes_code |= file.head.is_none()
                || file.hunks.iter().any(|hunk| {
                    let removed = base.facts.tokens_in(base.span_of_lines(hunk.old.clone()));
                    removed.last().is_some_and(|it| !base.is_test_code(it.span))
                });
        }
        let is_lock = |path: &String| LOCK_FILES.has(paths::file_name(path));
        departures.drops_behaviour = context.files.iter().map(shrinkage).sum::<isize>()
            >= LINES_OF_A_FEATURE
            || context.change.summary.files.iter().any(is_lock);
        departures.deprecated.extend(context.files.iter().flat_map(newly_deprecated));
        departures.strings.retain(|it| it.len() > 1 && !kept.contains(it));
        departures
            .names
            .extend(declared.into_iter().filter(|it| it.1 > 0).map(|((_, name), _)| name));
        departures
    }

    /// Of all that `words` of the base name.
    pub fn fate(&self, code: &Code, words: Words) -> Fate {
        // A test's own variables may have any name.
        let is_foreign = |at: usize| {
            !code.is_root(at)
                || !code.text(at).starts_with(char::is_lowercase)
                || matches!(code.text(at + 1), "(" | ":" | "::" | "!")
                || code.text(at + 1) == "="
                    && !code.starts_statement(at)
                    && code.parent(at).is_some_and(|it| code.text(it) == "(")
                || code
                    .document
                    .facts
                    .imports
                    .iter()
                    .any(|it| it.binding.as_deref() == Some(code.text(at)))
        };
        let is_gone = |at: usize| match code.is_string(at) {
            true => self.names.contains(code.unquoted(at).rsplit('.').next().unwrap_or_default()),
            false => self.names.contains(code.text(at)) && is_foreign(at),
        };
        let is_spelled = |at: usize| {
            let text = code.unquoted(at);
            let is_long = |it: &str| it.len() >= SHORTEST_TELLING_STRING;
            let overlaps = |it: &&str| is_long(it) && (it.contains(text) || text.contains(it));
            code.is_string(at)
                && (self.strings.contains(text)
                    || is_long(text) && self.strings.iter().any(overlaps))
        };
        if self.files.contains(&plain_stem(paths::stem(&code.document.path)))
            || words.clone().any(is_gone)
        {
            Fate::Gone
        } else if words
            .into_iter()
            .any(|at| is_spelled(at) || self.deprecated.contains(code.text(at)))
        {
            Fate::Changed
        } else {
            Fate::Remains
        }
    }

    /// Whether a test is named after something that is gone.
    pub fn took_namesake(&self, test: &str) -> bool {
        let title = format!("_{}_", name_parts(test).join("_"));
        let parts = self.names.iter().map(|name| name_parts(name));
        parts
            .filter(|parts| parts.len() > 1)
            .any(|parts| title.contains(&format!("_{}_", parts.join("_"))))
    }
}

/// How many lines of code the functions that remain have lost, less those that the file gained.
fn shrinkage(file: &FileChange) -> isize {
    let Some(head) = file.head.as_ref().filter(|it| !it.is_test) else { return 0 };
    let code_on = |document: &Document, line: u32| {
        let first = document.facts.tokens_in(document.span_of_lines(line..line + 1)).first();
        first.map(|it| it.span).filter(|&it| !document.is_test_code(it))
    };
    let remaining: FxHashSet<&str> =
        head.facts.definitions.iter().map(|it| head.slice(it.name)).collect();
    let Some(base) = &file.base else {
        return -(head.text.line_count() as isize * isize::from(head.language.is_some()));
    };
    let lines = file.hunks.iter().flat_map(|it| it.old.clone());
    let functions = lines.filter_map(|line| base.facts.enclosing_function(code_on(base, line)?));
    let (kept, gone): (Vec<_>, Vec<_>) =
        functions.partition(|it| remaining.contains(base.slice(it.name)));
    // A private function is a part of those that called it.
    let inner = gone.iter().filter(|it| !kept.is_empty() && it.visibility != Visibility::Public);
    let removed = kept.len() + inner.count();
    let added = file.hunks.iter().flat_map(|it| it.new.clone()).filter_map(|it| code_on(head, it));
    removed as isize - added.count() as isize
}

fn newly_deprecated(file: &FileChange) -> Vec<&str> {
    let Some(head) = file.head.as_ref().filter(|it| !it.is_test) else { return Vec::new() };
    let lines = file.hunks.iter().flat_map(|it| it.new.clone());
    let saying =
        lines.filter(|&it| head.text.line(it).contains("eprecat")).map(|it| span_of_line(head, it));
    saying
        .filter_map(|it| head.facts.enclosing_function(it))
        .map(|it| head.slice(it.name))
        .collect()
}

/// What production code declares for others to name, with the name of its owner.
fn declarations(document: &Document) -> Vec<(String, Span)> {
    let model = document.model();
    let is_shared = |it: &&afterpass_syntax::Declaration| match it.kind {
        DeclarationKind::Import | DeclarationKind::TypeParameter => false,
        DeclarationKind::Parameter => model[it.scope].owner.is_some(),
        _ => matches!(model[it.scope].kind, ScopeKind::Module | ScopeKind::Members),
    };
    let owner = |it: &afterpass_syntax::Declaration| {
        model.owners(it.scope).next().map_or("", |id| document.slice(model[id].name)).to_owned()
    };
    let all =
        model.declarations.iter().filter(is_shared).filter(|it| !document.is_test_code(it.name));
    all.map(|it| (owner(it), it.name)).collect()
}

/// The same for `cart`, `test_cart`, `CartTest` and `cart.spec`.
fn plain_stem(stem: &str) -> String {
    name_parts(stem).into_iter().filter(|part| !TEST_WORDS.has(part)).collect()
}

/// The production definition of head that `words` of a test are most likely about.
pub fn subject(
    context: &Context<'_>,
    code: &Code,
    words: Words,
    title: &str,
) -> Option<(Arc<Document>, Span)> {
    let (stem, title) = (plain_stem(paths::stem(&code.document.path)), name_parts(title));
    let mut seen = FxHashSet::default();
    let is_used = |&at: &usize| {
        code.is_name(at)
            && (code.text(at + 1) == "(" || code.text(at).starts_with(char::is_uppercase))
    };
    let names = words.filter(is_used).map(|at| code.text(at)).filter(|name| seen.insert(*name));
    let imports = &code.document.facts.imports;
    let mut best: Option<(usize, &str, &str)> = None;
    for name in names.take(MOST_CANDIDATES) {
        let in_title = name_parts(name).iter().filter(|part| title.contains(part)).count();
        for (file, how) in context.index.mentions(code.family, name) {
            if !how.contains(Mention::DEFINED)
                || paths::is_test(file.path)
                || paths::is_example(file.path)
            {
                continue;
            }
            let module = paths::module_name(file.path);
            let is_twin =
                plain_stem(paths::stem(file.path)) == stem || file.path == code.document.path;
            let is_visible = paths::folder(file.path) == paths::folder(&code.document.path)
                || imports.iter().any(|it| {
                    it.member.as_deref().is_some_and(|it| it == name || it == module)
                        || paths::last_segment(&it.module) == module
                });
            let score = 4 * usize::from(is_twin) + usize::from(is_visible) + 2 * in_title;
            if (is_twin || is_visible) && best.is_none_or(|best| score > best.0) {
                best = Some((score, file.path, name));
            }
        }
    }
    let (_, path, name) = best?;
    let document = context.index.document(path)?;
    let mut names = document.facts.definitions.iter().map(|it| it.name);
    let span = names.find(|&it| document.slice(it) == name && !document.is_test_code(it))?;
    Some((document, span))
}

/// The production file that a test file is named after.
pub fn twin_file(context: &Context<'_>, code: &Code) -> Option<Arc<Document>> {
    let stem = plain_stem(paths::stem(&code.document.path));
    let files = context.index.files_under("").iter().filter(|it| it.family == code.family);
    let mut twins =
        files.filter(|it| plain_stem(paths::stem(it.path)) == stem && !paths::is_test(it.path));
    context.index.document(twins.next()?.path)
}
