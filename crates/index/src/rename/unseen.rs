//! Code that may use the symbol although no reference says so.

use std::sync::Arc;

use afterpass_protocol::RefusalKind;
use afterpass_syntax::{Access, DeclarationKind, Depth, Expression, Family, Language, Span};

use super::collisions::share_a_package;
use super::edits::Edits;
use super::occurrences::whole_words;
use super::{Refusals, Subject, naming};
use crate::{Document, MAX_FILE_BYTES, Place, paths, words};

pub fn find(subject: &Subject<'_>, edits: &Edits, refusals: &mut Refusals) {
    let family = subject.target.family();
    for document in &subject.with_old.sources {
        if document.language.is_some_and(|it| it.family == family) {
            unmodelled_names(subject, document, refusals);
            mocked_exports(subject, document, refusals);
        }
    }
    if family == Family::Python {
        rebindings(subject, edits, refusals);
    }
    if subject.family.iter().any(|it| !it.is_local() && it.declaration().access != Access::Private)
    {
        for document in &subject.with_old.others {
            unindexed_file(subject, document, refusals);
        }
    }
}

fn unmodelled_names(subject: &Subject<'_>, document: &Arc<Document>, refusals: &mut Refusals) {
    let (model, old) = (document.model(), subject.old());
    let code = document.uses_of(old).iter().filter(|it| match it.place {
        Place::Code => true,
        Place::Member => !subject.target.is_local(),
        Place::Text | Place::Comment => false,
    });
    for found in code {
        let is_broken = document.facts.errors.iter().any(|it| it.contains(found.span));
        let is_name = document.facts.tokens_in(found.span).first().is_some_and(|it| it.is_name());
        for word in whole_words(document.slice(found.span), old).filter(|_| is_broken || is_name) {
            let start = found.span.start;
            let name = Span { start: start + word.start, end: start + word.end };
            let is_modelled =
                model.references_in(found.span).iter().any(|it| it.name.contains(name))
                    || model.declarations.iter().any(|it| it.name.contains(name));
            let is_text = super::occurrences::string_around(document, name).is_some()
                || document.facts.comments.iter().any(|it| it.span.contains(name));
            if !is_modelled && !is_text && subject.is_within_reach(document, name) {
                let place =
                    if is_broken { "code that does not parse" } else { "a macro or other code" };
                let message = format!("this may mean it, in {place} whose names are not resolved");
                refusals.at(RefusalKind::NotUnderstood, document, name, message);
            }
        }
    }
}

/// As in `try: from fast import parse`, with a `def parse` for when that fails.
fn rebindings(subject: &Subject<'_>, edits: &Edits, refusals: &mut Refusals) {
    for symbol in subject.family.iter().chain(&edits.imports) {
        let (document, scope) = (&symbol.document, symbol.declaration().scope);
        for other in document.model().named_in(scope, subject.old()).map(|id| symbol.sibling(id)) {
            let is_left = !edits.covers(&document.path, other.declaration().name);
            if is_left && other.name() == subject.old() {
                let message = "this binds the same name to something else".to_owned();
                refusals.of(RefusalKind::AmbiguousUse, &other, message);
            }
        }
    }
}

/// The keys in `mock("./module", () => ({ parse }))` stand in for the module's exports.
fn mocked_exports(subject: &Subject<'_>, document: &Document, refusals: &mut Refusals) {
    let (model, target) = (document.model(), &subject.target);
    let mocks = model.calls.iter().filter_map(|&id| model.call(id)).filter(|call| {
        let callee = model.last_name(call.callee).map_or("", |it| document.slice(it));
        naming(document).module_mocks.has(callee)
    });
    for call in
        mocks.filter(|_| !target.is_local() && target.declaration().access != Access::Private)
    {
        for key in model.references_in(call.span) {
            let is_key = matches!(model[key.expression], Expression::Key { .. });
            if is_key && document.slice(key.name) == subject.old() {
                let message = "this may stand in for it, in a mock of its module".to_owned();
                refusals.at(RefusalKind::ImplicitUse, document, key.name, message);
            }
        }
    }
}

/// Generated, vendored, too large, or in a language that is not parsed.
fn unindexed_file(subject: &Subject<'_>, file: &Document, refusals: &mut Refusals) {
    let (target, path, text) = (&subject.target, &file.path, file.text.as_str());
    let spellings = &subject.with_old.spellings;
    let Some(first) = spellings.iter().find_map(|it| whole_words(text, it).next()) else { return };
    let Some(language) = Language::of_path(path) else {
        if naming(&target.document).foreign_sources.has(path)
            && homes(subject).iter().any(|home| whole_words(text, home).next().is_some())
        {
            let message = "this may mean it, in a language that is not parsed".to_owned();
            refusals.at(RefusalKind::NotUnderstood, file, first, message);
        }
        return;
    };
    if language.family != target.family() {
        return;
    }
    let Err(why) = subject.reader.cache.document(subject.reader.snapshot, path) else { return };
    let is_small = text.len() as u64 <= MAX_FILE_BYTES;
    let parsed = is_small.then(|| Document::parse(path, file.text.clone(), Depth::Full).ok());
    let used = match parsed.flatten() {
        Some(document) => use_in(subject, &document),
        None => Some(first),
    };
    if let Some(name) = used {
        use crate::Skip::{Generated, Minified, Vendored};
        let is_derived = matches!(why, Generated | Minified | Vendored);
        let reason =
            if is_derived { RefusalKind::GeneratedCode } else { RefusalKind::NotUnderstood };
        refusals.at(
            reason,
            file,
            name,
            format!("this may mean it, in a file that is not edited: {why}"),
        );
    }
}

/// The names of the modules and types that a user of the symbol would import.
pub fn homes(subject: &Subject<'_>) -> Vec<String> {
    let mut homes = Vec::new();
    for symbol in &subject.family {
        homes.push(paths::module_name(&symbol.document.path).to_owned());
        homes.extend(
            symbol.document.facts.package.iter().map(|it| paths::last_segment(it).to_owned()),
        );
        homes.extend(subject.resolver.owner(symbol).map(|owner| owner.name().to_owned()));
    }
    homes.retain(|home| !home.is_empty());
    homes
}

/// Its names are not resolved, so any counts if the file can see the symbol's module.
fn use_in(subject: &Subject<'_>, document: &Document) -> Option<Span> {
    let (old, homes, model) = (subject.old(), homes(subject), document.model());
    let is_home = |name: &str| homes.iter().any(|home| home == name);
    let imports_it = document.facts.imports.iter().any(|import| {
        let is_ours = import.module.starts_with('.') && !paths::is_vendored(&document.path);
        is_home(paths::last_segment(&import.module))
            || import.member.as_deref().is_some_and(|it| is_home(it) || it == old && is_ours)
    });
    let mut neighbours = subject.family.iter().map(|it| &it.document);
    let is_included =
        subject.target.family() == Family::Rust && !paths::is_vendored(&document.path);
    if !imports_it && !is_included && !neighbours.any(|it| share_a_package(it, document)) {
        return None;
    }
    let is_named = |span: &Span| subject.with_old.is_spelling(document.slice(*span));
    let mut declared = model.declarations.iter().filter(|it| it.kind != DeclarationKind::Import);
    let own = declared.find(|it| is_named(&it.name)).map(|it| it.name);
    // A generated mock has the members of its interface.
    let implements = subject.target.is_member()
        && words(document.text.as_str()).any(|word| {
            subject.family.iter().filter_map(|it| it.parent()).any(|it| it.name() == word)
        });
    match own {
        Some(own) => implements.then_some(own),
        None => model.references.iter().map(|it| it.name).find(is_named),
    }
}
