//! Which declarations the change removed, added or gave another head.

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, Symbol};
use afterpass_syntax::{DeclarationKind, Modifiers, Span};

use super::revisions::written;
use super::tokens::texts_in;
use crate::context::{Context, FileChange};

/// Without locals, and without the members of a type that came or went as a whole.
#[derive(Default)]
pub struct Edits {
    pub removed: Vec<Symbol>,
    pub added: Vec<Symbol>,
    pub changed: Vec<Edit>,
}

/// One symbol in the base and in head.
#[derive(Clone)]
pub struct Edit {
    pub before: Symbol,
    pub after: Symbol,
}

type ByName = BTreeMap<(String, bool), Vec<Symbol>>;

impl Edits {
    pub fn of<'a>(context: &'a Context<'_>) -> &'a Self {
        context.edits.get_or_init(|| {
            let mut edits = Self::default();
            if !context.change.base.is_empty() {
                context.files.iter().for_each(|file| edits.compare(file));
            }
            edits
        })
    }

    fn compare(&mut self, file: &FileChange) {
        let (old, new) = (by_name(file.base.as_ref()), by_name(file.head.as_ref()));
        // What the grammar could not read may be there all the same.
        let is_hidden = |version: &Option<Arc<Document>>, symbol: &Symbol| {
            version.as_ref().is_some_and(|document| {
                document.facts.errors.iter().any(|&it| document.slice(it).contains(symbol.name()))
            })
        };
        let stands_alone = |symbol: &Symbol, others: &ByName| {
            let parent = symbol.parent().filter(|it| it.kind().is_type());
            parent.is_none_or(|parent| others.contains_key(&key(&parent)))
        };
        for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(name))) {
            let [mut before, mut after] =
                [&old, &new].map(|it| it.get(name).cloned().unwrap_or_default());
            before.retain(|old| {
                let same = after.iter().position(|new| has_same_head(old, new));
                same.map(|at| after.remove(at)).is_none()
            });
            let paired = before.len().min(after.len());
            let (removed, added) = (before.split_off(paired), after.split_off(paired));
            self.changed.extend(
                before.into_iter().zip(after).map(|(before, after)| Edit { before, after }),
            );
            self.removed.extend(
                removed
                    .into_iter()
                    .filter(|it| stands_alone(it, &new) && !is_hidden(&file.head, it)),
            );
            self.added.extend(
                added.into_iter().filter(|it| stands_alone(it, &old) && !is_hidden(&file.base, it)),
            );
        }
    }

    /// What a removed symbol became: the same name elsewhere, or another name in its place.
    pub fn successor(&self, context: &Context<'_>, removed: &Symbol) -> Option<&Symbol> {
        let alike = || {
            self.added
                .iter()
                .filter(|it| it.kind() == removed.kind() && it.family() == removed.family())
        };
        let owner =
            |symbol: &Symbol| symbol.qualified_name().rsplit_once('.').map(|it| it.0.to_owned());
        let takes_its_place = |new: &&Symbol| {
            let Some(file) = context.changed(&new.document.path) else { return false };
            let is_same_file =
                file.base.as_ref().is_some_and(|it| it.path == removed.document.path);
            is_same_file && owner(new) == owner(removed) && {
                let hunk = file.new_hunk(new.line()).map(|at| &file.hunks[at]);
                let is_near = hunk.is_some_and(|hunk| hunk.old.contains(&removed.line()));
                let likeness = strsim::sorensen_dice(removed.name(), new.name());
                is_near && likeness >= 0.5
                    || rest_of(new).eq(rest_of(removed)) && (is_near || rest_of(new).count() > 8)
                    || hunk
                        .is_some_and(|hunk| is_near && hunk.old.len() == 1 && hunk.new.len() == 1)
            }
        };
        alike().find(|it| it.name() == removed.name()).or_else(|| alike().find(takes_its_place))
    }
}

/// All that follows its name.
fn rest_of(symbol: &Symbol) -> impl Iterator<Item = &str> {
    let declaration = symbol.declaration();
    texts_in(&symbol.document, Span { start: declaration.name.end, ..declaration.span })
}

fn key(symbol: &Symbol) -> (String, bool) {
    (symbol.qualified_name(), symbol.kind().is_type())
}

fn by_name(document: Option<&Arc<Document>>) -> ByName {
    let mut symbols = ByName::new();
    for symbol in document.into_iter().flat_map(Symbol::all_in) {
        if !symbol.is_local()
            && !symbol.name().is_empty()
            && symbol.kind() != DeclarationKind::TypeParameter
        {
            symbols.entry(key(&symbol)).or_default().push(symbol);
        }
    }
    symbols
}

/// From its name up to its body, members or value.
pub fn head_of(symbol: &Symbol) -> Span {
    let (declaration, model) = (symbol.declaration(), symbol.document.model());
    let end = match declaration.kind {
        DeclarationKind::Alias => declaration.span.end,
        kind if kind.is_callable() => declaration.body.map_or(declaration.span.end, |it| it.start),
        _ => {
            let supertypes = declaration.supertypes.iter().filter_map(|&it| model.last_name(it));
            supertypes.chain(declaration.type_span).map(|it| it.end).max().unwrap_or(0)
        }
    };
    Span { start: declaration.name.start, end: end.max(declaration.name.end) }
}

fn has_same_head(old: &Symbol, new: &Symbol) -> bool {
    let traits = |symbol: &Symbol| {
        let declaration = symbol.declaration();
        let import = declaration.value.filter(|_| declaration.kind == DeclarationKind::Import);
        (
            (declaration.kind, declaration.access, declaration.modifiers - Modifiers::REASSIGNED),
            import.map(|it| written(&symbol.document, it)),
        )
    };
    traits(old) == traits(new)
        && type_text(old) == type_text(new)
        && texts_in(&old.document, head_of(old)).eq(texts_in(&new.document, head_of(new)))
}

/// The declared type or result, without spacing; empty if there is none.
pub fn type_text(symbol: &Symbol) -> String {
    let span = symbol.declaration().type_span.unwrap_or_default();
    texts_in(&symbol.document, span).collect()
}

/// A function's name and parameters, or a record's name and fields.
pub fn signature(symbol: &Symbol) -> String {
    let fields = symbol.members().filter(|it| it.kind() == DeclarationKind::Field);
    let parameters = symbol.parameters().chain(fields).map(|it| match it.name() {
        "" => type_text(&it),
        name => name.to_owned(),
    });
    format!("{}({})", called_name(symbol), parameters.collect::<Vec<_>>().join(", "))
}

/// The name by which a function is called: a constructor has its type's.
pub fn called_name(function: &Symbol) -> String {
    let owner = function.parent().filter(|_| function.kind() == DeclarationKind::Constructor);
    owner.as_ref().unwrap_or(function).name().to_owned()
}
