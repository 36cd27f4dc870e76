//! Tells a symbol's uses from those of others that have its name.

use afterpass_index::{Document, Mention, Place, Resolution, Resolver, Symbol};
use afterpass_syntax::{Definition, Family, Modifiers, Span};

use super::usage::Usage;
use crate::rules::Source;

/// Resolving means parsing, so a name that more files have counts as used.
pub const MOST_FILES: usize = 5;

/// `None` unless the name has several meanings, and every use of it is understood.
pub fn resolved_usage(source: &Source<'_>, definition: &Definition) -> Option<Usage> {
    let (index, document) = (&source.context.index, source.document);
    let name = source.text(definition.name);
    let mentions = index.mentions(source.family, name);
    let definers = mentions.iter().filter(|(_, how)| how.contains(Mention::DEFINED)).count();
    let is_shared = definers > 1 || document.model().named(name).nth(1).is_some();
    if !is_shared
        || !definition.defines_name()
        || mentions.len() > MOST_FILES
        || mentions.iter().any(|(_, how)| how.contains(Mention::TEXT))
    {
        return None;
    }
    let (symbol, resolver) = (Symbol::named_at(document, definition.name)?, Resolver::new(index));
    // Where any object with the right members will do, a call may reach one that it never names.
    let is_nominal = matches!(source.family, Family::Jvm | Family::Rust);
    if symbol.is_member() && !(is_nominal && symbol.kind().is_callable())
        || symbol.is(Modifiers::OVERRIDE | Modifiers::ABSTRACT | Modifiers::DEFAULT_EXPORT)
        || resolver.namesakes(&symbol).len() > 1
    {
        return None;
    }
    let mut usages = resolver.usages(&symbol);
    usages.retain(|it| {
        it.document.path != document.path || !definition.span.contains(it.reference.name)
    });
    if usages.iter().any(|it| symbol.is_test_code() || !it.document.is_test_code(it.reference.name))
    {
        return None;
    }
    let mut documents = mentions.iter().filter_map(|(file, _)| index.document(file.path));
    let is_sure = documents.all(|it| is_understood(&it, name))
        && (!symbol.is_member() || resolver.implementations(&symbol).is_empty())
        && index.other_files_naming(name).next().is_none();
    is_sure.then_some(if usages.is_empty() { Usage::Unused } else { Usage::Indirect })
}

fn is_understood(document: &Document, name: &str) -> bool {
    let model = document.model();
    let in_code = document.uses_of(name).iter().filter(|it| it.place != Place::Comment);
    document.facts.errors.is_empty()
        && in_code.into_iter().all(|it| {
            !model.references_in(it.span).is_empty()
                || model.named(name).any(|id| model[id].name == it.span)
        })
}

/// Whether the name at `span` in the file `base` meant `definition`; `None` if that is unknown.
pub fn meant(
    source: &Source<'_>,
    definition: &Definition,
    base: &Document,
    span: Span,
) -> Option<bool> {
    let (context, symbol) = (source.context, Symbol::named_at(source.document, definition.name)?);
    let index = context.base_index()?;
    let own_base = context.changed(&source.document.path).and_then(|file| file.base.as_ref());
    let path = own_base.map_or(&source.document.path, |it| &it.path);
    match Resolver::new(index).resolve_at(&index.document(&base.path)?, span.start)?.1 {
        Resolution::Resolved(old) if old.document.path == *path => {
            let is_same_kind = old.kind().is_callable() == symbol.kind().is_callable();
            Some(is_same_kind && old.qualified_name() == symbol.qualified_name())
        }
        Resolution::Resolved(old) => {
            let now = context.index.file(&old.document.path);
            let has_moved =
                !now.is_some_and(|it| it.mention(old.name()).contains(Mention::DEFINED));
            (old.is_local() || !has_moved).then_some(false)
        }
        Resolution::External(_) => Some(false),
        _ => None,
    }
}
