//! Symbols and modules that are named in strings: the targets of mocks, and dotted paths.

use std::sync::Arc;

use afterpass_index::{Document, Mention, Resolution, Symbol, Type, paths, words};
use afterpass_syntax::{DeclarationKind, Expression, Family, Invocation, Names, Span, TokenClass};

use super::edits::Edits;
use super::excuses::is_meant_to_fail;
use super::leads::left_its_place;
use super::mentions::is_history;
use super::revisions::Revisions;
use super::search::Search;
use super::tokens::unquoted;
use crate::problem::Problem;

/// They take an object and the name of one of its members.
const MEMBER_MOCKS: Names = Names("object setattr delattr spyOn stub spy replaceProperty method");
const MODULE_MOCKS: Names =
    Names("mock doMock unmock requireActual importActual unstable_mockModule");

pub fn stale<'a>(revisions: &Revisions<'a>, search: &mut Search<'a>) -> Vec<Problem> {
    let context = revisions.context;
    let mut problems = Vec::new();
    for symbol in &Edits::of(context).removed {
        let head = revisions.head_document(&symbol.document);
        if head.is_some_and(|head| may_still_have(revisions, &head, symbol)) {
            continue;
        }
        let users = search.users(symbol, symbol.name());
        problems
            .extend(users.iter().flat_map(|document| mocked_members(revisions, document, symbol)));
        if context.change.head.get(&symbol.document.path).is_some() {
            problems.extend(dotted(revisions, users, &symbol.document, Some(symbol)));
        }
    }
    for base in context.files.iter().filter_map(left_its_place) {
        let (Some(language), module) = (base.language, paths::module_name(&base.path)) else {
            continue;
        };
        let word = words(module).max_by_key(|it| it.len()).unwrap_or(module);
        let stem = base.path.rsplit_once('.').map_or("", |it| it.0);
        let is_replaced = context.change.head.has_folder(stem)
            || context
                .index
                .files_under(paths::folder(stem))
                .iter()
                .any(|it| it.path.rsplit_once('.').is_some_and(|it| it.0 == stem));
        if !is_replaced {
            let users = search.read(search.mentioning(language.family, word), module);
            problems.extend(
                users.iter().flat_map(|document| mocked_modules(document, stem, &base.path)),
            );
            problems.extend(dotted(revisions, users, base, None));
        }
    }
    problems.retain(|it| {
        it.document.language.is_none() || !is_meant_to_fail(context, &it.document, it.span)
    });
    problems
}

/// By an import, a wildcard, a supertype or a hook for unknown names.
fn may_still_have(revisions: &Revisions<'_>, head: &Arc<Document>, symbol: &Symbol) -> bool {
    match symbol.parent().and_then(|it| revisions.later(&it)) {
        Some(owner) => {
            !matches!(revisions.head.member(&owner, symbol.name()), Resolution::Missing(_))
        }
        None => {
            let (model, file) = (head.model(), afterpass_syntax::ScopeId::FILE);
            [symbol.name(), "__getattr__"]
                .iter()
                .any(|name| model.named_in(file, name).next().is_some())
                || model.scopes.first().is_none_or(|it| it.is_open || !it.wildcards.is_empty())
        }
    }
}

fn mocked_members(
    revisions: &Revisions<'_>,
    document: &Arc<Document>,
    symbol: &Symbol,
) -> Vec<Problem> {
    let model = document.model();
    let target = |call: &Invocation| {
        let [object, member, ..] = call.arguments[..] else { return None };
        let is_mock = MEMBER_MOCKS.has(document.slice(model.last_name(call.callee)?));
        let creates = call
            .arguments
            .iter()
            .any(|it| it.name.is_some_and(|it| Names("create raising").has(document.slice(it))));
        let is_named = matches!(model[member.value], Expression::Literal { .. })
            && unquoted(document.slice(member.span)) == symbol.name();
        if !is_mock || !is_named || creates {
            return None;
        }
        let owner = symbol.parent().and_then(|it| revisions.later(&it));
        let is_its_owner = match (revisions.head.resolve(document, object.value), &owner) {
            (Resolution::Module(path), None) => {
                path == symbol.document.path
                    || symbol.document.path == format!("{path}/__init__.py")
            }
            (Resolution::Resolved(found), Some(owner)) if found == *owner => true,
            (_, Some(owner)) => {
                matches!(revisions.head.type_of(document, object.value), Type::Declared(it, _) if it == *owner)
            }
            _ => false,
        };
        is_its_owner
            .then(|| report(document, member.span, &symbol.qualified_name(), &symbol.document.path))
    };
    model.calls.iter().filter_map(|&id| target(model.call(id)?)).collect()
}

/// `stem` is the path of the module without its extension.
fn mocked_modules(document: &Arc<Document>, stem: &str, path: &str) -> Vec<Problem> {
    let target = |call: &afterpass_syntax::Call| {
        let callee = document.slice(call.callee).rsplit('.').next()?;
        let string = document
            .facts
            .tokens_in(call.arguments)
            .get(1)
            .filter(|it| it.class == TokenClass::Text)?;
        let module = unquoted(document.slice(string.span));
        let target = paths::join(paths::folder(&document.path), module.trim_end_matches(".js"));
        let is_it = target == stem || format!("{target}/index") == stem || target == path;
        (MODULE_MOCKS.has(callee) && module.starts_with('.') && is_it)
            .then(|| report(document, string.span, path, path))
    };
    document.facts.calls.iter().filter_map(target).collect()
}

/// `package.module.name`, in the strings of `sources` and in configuration files.
fn dotted(
    revisions: &Revisions<'_>,
    sources: Vec<Arc<Document>>,
    base: &Arc<Document>,
    symbol: Option<&Symbol>,
) -> Vec<Problem> {
    let context = revisions.context;
    let Some(module) = dotted_module(revisions, base, symbol.is_none()) else { return Vec::new() };
    let name = symbol.map(Symbol::qualified_name);
    // The dotted path stays the same in another source root, or another file of the package.
    let tail = format!("/{}", module.replace('.', "/"));
    let is_kept = match symbol {
        Some(symbol) => {
            symbol.family() == Family::Jvm
                && Edits::of(context).successor(context, symbol).is_some_and(|it| {
                    Some(it.qualified_name()) == name
                        && it.document.facts.package == base.facts.package
                })
        }
        None if base.facts.package.is_some() => {
            let definers = context
                .index
                .mentions(Family::Jvm, paths::stem(&base.path))
                .into_iter()
                .filter(|(_, how)| how.contains(Mention::DEFINED));
            definers
                .filter_map(|(file, _)| context.index.document(file.path))
                .any(|it| it.facts.package == base.facts.package)
        }
        None => context.sources().any(|(_, head)| {
            format!("/{}", head.path.trim_end_matches(".py").trim_end_matches("/__init__"))
                .ends_with(&tail)
        }),
    };
    if is_kept {
        return Vec::new();
    }
    let spellings = match &name {
        Some(name) => vec![format!("{module}.{name}"), format!("{module}:{name}")],
        None => vec![module],
    };
    let word = symbol.map_or(paths::module_name(&base.path), Symbol::name);
    let is_import = symbol.is_some_and(|it| it.kind() == DeclarationKind::Import);
    let others = (!is_import).then(|| context.index.other_files_naming(word)).into_iter().flatten();
    let others = others.filter(|path| !paths::is_prose(path) && !paths::is_sample(path));
    let documents =
        sources.into_iter().chain(others.take(200).filter_map(|path| context.index.document(path)));
    let mut problems = Vec::new();
    for document in documents.filter(|it| !is_history(&it.path)) {
        let text = document.text.as_str();
        for (start, found) in spellings.iter().flat_map(|it| text.match_indices(it.as_str())) {
            let span = Span::new(start, start + found.len());
            let is_whole = !text[..start]
                .ends_with(|c: char| c.is_alphanumeric() || "_./-".contains(c))
                && !text[span.end as usize..]
                    .starts_with(|c: char| c.is_alphanumeric() || "_-".contains(c));
            let is_path = || {
                let string =
                    document.facts.tokens_in(Span::new(start.saturating_sub(1), start)).first();
                string.is_some_and(|it| {
                    it.class == TokenClass::Text && !document.slice(it.span).contains(' ')
                })
            };
            let is_target = document.language.is_none() || is_path() && is_loaded(&document, span);
            if is_whole
                && is_target
                && (found.contains(['.', ':'])
                    || text[span.end as usize..].starts_with([':', '.'])
                        && document.text.line(document.line_of(span)).contains("patch"))
                && revisions.is_untouched(&document, span)
            {
                problems.push(report(
                    &document,
                    span,
                    name.as_deref().unwrap_or(&base.path),
                    &base.path,
                ));
            }
        }
    }
    problems
}

/// A logger's name, or an expected value, only looks like a path to load.
fn is_loaded(document: &Document, span: Span) -> bool {
    let line = document.text.line(document.line_of(span)).to_lowercase();
    !Names("*logger* *assert* *==* *create=true* *raising=false*").has(&line)
}

/// How a string names the module, or with `is_whole` the JVM class, in that file of the base.
fn dotted_module(revisions: &Revisions<'_>, base: &Document, is_whole: bool) -> Option<String> {
    match base.language?.family {
        Family::Jvm if is_whole => {
            Some(format!("{}.{}", base.facts.package.as_ref()?, paths::stem(&base.path)))
        }
        Family::Jvm => base.facts.package.clone(),
        Family::Python => {
            let is_package = |folder: &&str| {
                revisions.context.change.base.get(&format!("{folder}/__init__.py")).is_some()
            };
            let root =
                base.path.match_indices('/').map(|(end, _)| &base.path[..end]).find(is_package);
            let above = root.map_or("", paths::folder);
            let below = base.path[above.len()..].trim_start_matches('/').trim_start_matches("src/");
            Some(below.strip_suffix(".py")?.trim_end_matches("/__init__").replace('/', "."))
        }
        _ => None,
    }
}

fn report(document: &Arc<Document>, span: Span, name: &str, path: &str) -> Problem {
    Problem::at(document, span).identified_by(name).says(
        format!("This string still names {name}, which is no longer there."),
        format!("It led to {path} in the base. No compiler checks it, so it fails only when it is looked up."),
        "Point it at what took its place, or remove it.",
    )
}
