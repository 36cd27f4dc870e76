//! The fix that deletes a new private copy of a function, and calls the original instead.
//!
//! Every step may answer `None`: there is a fix only where it is certain.

mod draft;
mod exactness;
mod spelling;

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{
    Certainty, Document, Mention, Place, Reach, Resolution, Resolver, Symbol, Usage, paths,
};
use afterpass_protocol::{Fix, Safety, TextEdit};
use afterpass_syntax::{Access, DeclarationKind, Expression, Family, Import, Modifiers, Span};

use self::draft::{Draft, end_after};
use self::exactness::{is_exact, is_same_shape};
use self::spelling::{Spelling, spellings, with_comments_above};
use crate::context::Context;
use crate::removal::{self, whole_lines};
use crate::rules::{Source, unused_import};

/// A function, by its file and the span of its name.
pub type Named<'a> = (&'a Arc<Document>, Span);

pub fn replacement(
    context: &Context<'_>,
    resolver: &Resolver<'_>,
    copy: Named<'_>,
    original: Named<'_>,
) -> Option<Fix> {
    let (copy, original) =
        (Symbol::named_at(copy.0, copy.1)?, Symbol::named_at(original.0, original.1)?);
    let is_candidate = is_same_shape(
        (&copy.document, copy.declaration().body?),
        (&original.document, original.declaration().body?),
    ) && is_new_and_private(context, &copy)
        && can_stand_in(resolver, &copy, &original)
        && is_exact(resolver, &copy, &original);
    if !is_candidate {
        return None;
    }
    let mut by_file: BTreeMap<String, Vec<Usage>> = BTreeMap::new();
    for usage in callers(context, resolver, &copy, &original)? {
        by_file.entry(usage.document.path.clone()).or_default().push(usage);
    }
    by_file.entry(copy.document.path.clone()).or_default();
    let replacing = Replacing { context, resolver, copy: &copy, original: &original };
    let mut edits = Vec::new();
    for (path, usages) in &by_file {
        edits.extend(replacing.in_file(&context.index.document(path)?, usages)?.into_edits());
    }
    Some(Fix::new(edits, Safety::Safe))
}

/// The edits that put the name of `target` in place of `span`, with any import that it needs.
pub fn naming(
    context: &Context<'_>,
    resolver: &Resolver<'_>,
    document: &Arc<Document>,
    span: Span,
    target: &Symbol,
) -> Option<Vec<TextEdit>> {
    let (home, declared) = (&target.document, target.declaration().span);
    let is_defined_by_then = document.path != home.path || declared.end <= span.start;
    let starts_running = context.index.file(&home.path)?.has_effects()
        && !resolver.imported_paths(document).contains(&home.path);
    let spelt = |spelling: Spelling| {
        let first = spelling.callee.split(['.', ':']).next()?;
        if spelling.import.is_some() && (starts_running || !document.uses_of(first).is_empty()) {
            return None;
        }
        let import = spelling.import.map(|(at, text)| (Span { start: at, end: at }, text));
        let edits = Vec::from_iter(import.into_iter().chain([(span, spelling.callee)]));
        let made = Vec::from_iter(
            edits.iter().map(|(span, text)| removal::replacement(document, *span, text)),
        );
        let draft = Draft::of(document).edited(&made)?;
        let meant = Resolver::new(&context.index)
            .resolve_at(&draft.document, end_after(span, &edits) - 1)?
            .1
            .symbol()?;
        (meant.document.path == home.path && meant.qualified_name() == target.qualified_name())
            .then_some(made)
    };
    spellings(&context.index, document, target)
        .into_iter()
        .filter(|_| is_defined_by_then)
        .find_map(spelt)
}

fn is_new_and_private(context: &Context<'_>, copy: &Symbol) -> bool {
    let private = match copy.family() {
        Family::Go => Access::Package,
        Family::Python => Access::Project,
        _ => Access::Private,
    };
    let is_new = context.changed(&copy.document.path).is_some_and(|file| {
        let mut old = file.base.iter().flat_map(Symbol::all_in);
        file.is_added(copy.line())
            && !old
                .any(|it| it.name() == copy.name() && it.qualified_name() == copy.qualified_name())
    });
    copy.declaration().access <= private && is_new
}

fn can_stand_in(resolver: &Resolver<'_>, copy: &Symbol, original: &Symbol) -> bool {
    let is_fixed = |it: &Symbol| {
        it.kind() == DeclarationKind::Function
            && !it.is_local()
            && !it.is(Modifiers::OVERRIDE | Modifiers::DECORATED | Modifiers::REASSIGNED)
            && resolver.namesakes(it).len() == 1
    };
    let is_overridden =
        |it: &Symbol| it.needs_instance() && !resolver.implementations(it).is_empty();
    let has_same_receiver = || match (copy.needs_instance(), original.needs_instance()) {
        (_, true) => copy.needs_instance() && resolver.owner(copy) == resolver.owner(original),
        // On the JVM a private method may be an instance's without ever using it.
        (true, false) => {
            let tokens = copy.document.facts.tokens_in(copy.declaration().span).iter();
            copy.family() == Family::Jvm
                && !tokens
                    .map(|it| copy.document.slice(it.span))
                    .any(|it| matches!(it, "this" | "super" | "getClass" | "synchronized"))
        }
        (false, false) => true,
    };
    is_fixed(copy)
        && is_fixed(original)
        && has_same_receiver()
        && !is_overridden(copy)
        && !is_overridden(original)
}

/// `None` if there are none, or some cannot be rewritten, or cannot even be seen.
fn callers(
    context: &Context<'_>,
    resolver: &Resolver<'_>,
    copy: &Symbol,
    original: &Symbol,
) -> Option<Vec<Usage>> {
    let (name, home) = (copy.name(), &copy.document);
    let mut mentions = context.index.mentions(copy.family(), name).into_iter();
    let is_named_in_text = home.uses_of(name).iter().any(|it| {
        let interpolates =
            home.model().references_in(it.span).iter().any(|it| home.slice(it.name) == name);
        it.place == Place::Text && !interpolates
    }) || copy.family() == Family::Python
        && mentions.any(|(file, how)| how.contains(Mention::TEXT) && file.path != home.path);
    let same_parameters =
        || copy.parameters().zip(original.parameters()).all(|(a, b)| a.name() == b.name());
    let mut usages = resolver.usages(copy);
    usages.retain(|it| {
        it.document.path != home.path || !copy.declaration().span.contains(it.reference.name)
    });
    let is_plain = |usage: &Usage| {
        let Usage { document, reference, certainty } = usage;
        let call = reference.call.and_then(|call| document.model().call(call));
        let is_positional = call
            .is_some_and(|call| call.arguments.iter().all(|it| it.name.is_none() && !it.is_spread));
        let has_no_labels = !document.path.ends_with(".py") && !document.path.ends_with(".kt");
        // Code that runs while its file loads cannot call what is defined further down.
        let is_defined_by_then = document.path != original.document.path
            || original.declaration().span.end <= reference.name.start
            || document.facts.enclosing_function(reference.name).is_some()
            || !document.dialect().is_some_and(|it| it.imports_run_code);
        *certainty == Certainty::Resolved
            && !(reference.is_import || reference.is_write || reference.is_shorthand)
            && (is_positional || has_no_labels || same_parameters())
            && is_defined_by_then
            && resolver.reach(original, document, reference.name.start) == Reach::Open
    };
    // A name that the model did not understand, as in a macro, would be left behind.
    let is_understood = home.uses_of(name).iter().all(|it| {
        matches!(it.place, Place::Text | Place::Comment)
            || !home.model().references_in(it.span).is_empty()
    });
    (!is_named_in_text && is_understood && !usages.is_empty() && usages.iter().all(is_plain))
        .then_some(usages)
}

struct Replacing<'a> {
    context: &'a Context<'a>,
    resolver: &'a Resolver<'a>,
    copy: &'a Symbol,
    original: &'a Symbol,
}

impl Replacing<'_> {
    fn in_file(&self, document: &Arc<Document>, usages: &[Usage]) -> Option<Draft> {
        let is_home = document.path == self.copy.document.path;
        let deletion = if is_home { Some(self.deletion()?) } else { None };
        let draft = match usages.first() {
            None => Draft::of(document).edited(&[removal::replacement(document, deletion?, "")])?,
            Some(usage) => (spellings(&self.context.index, document, self.original).iter())
                .filter(|it| self.is_promising(usage, it))
                .find_map(|it| self.spelt(document, usages, it, deletion))?,
        };
        if is_home { self.without_spare_imports(draft) } else { Some(draft) }
    }

    /// The copy's lines, with the comments on it.
    fn deletion(&self) -> Option<Span> {
        let (document, span) = (&self.copy.document, self.copy.declaration().span);
        let lines = document.lines_of(span);
        let whole = document.span_of_lines(lines.clone());
        let around = document.facts.tokens_in(whole).iter().filter(|it| !span.contains(it.span));
        let stands_alone = around
            .map(|it| document.slice(it.span))
            .all(|it| matches!(it, "const" | "let" | "var"));
        let has_attribute =
            document.text.line(lines.start.saturating_sub(1).max(1)).trim_start().starts_with("#[");
        (stands_alone && !has_attribute)
            .then(|| whole_lines(document, with_comments_above(document, lines.start)..lines.end))
    }

    /// Spares the parse of a spelling that cannot be right.
    fn is_promising(&self, usage: &Usage, spelling: &Spelling) -> bool {
        let (document, home) = (&usage.document, &self.original.document);
        let first = spelling.callee.split(['.', ':']).next().unwrap_or_default();
        let meaning = self.resolver.lookup(document, usage.reference.name.start, first);
        if spelling.import.is_none() {
            return self.keeps_receiver()
                || matches!(
                    meaning,
                    Resolution::Resolved(_) | Resolution::Module(_) | Resolution::Ambiguous(_)
                );
        }
        let is_copys = |span: Span| {
            let named = document.model().references_in(span).first();
            let meaning = named.map(|it| self.resolver.resolve(document, it.expression));
            meaning.and_then(Resolution::symbol).as_ref() == Some(self.copy)
        };
        let is_free = meaning.symbol().is_none_or(|it| it == *self.copy)
            && document.facts.imports.iter().all(|it| it.binding.as_deref() != Some(first))
            && document
                .uses_of(first)
                .iter()
                .all(|it| it.place != Place::Code || is_copys(it.span));
        let starts_running = self.context.index.file(&home.path).is_some_and(|it| it.has_effects())
            && !self.resolver.imported_paths(document).contains(&home.path);
        is_free && !starts_running && !paths::is_example(&home.path)
    }

    /// What stands before the dot of a call is an argument in all but form.
    fn keeps_receiver(&self) -> bool {
        self.original.needs_instance() || self.original.declaration().receiver.is_some()
    }

    fn spelt(
        &self,
        document: &Arc<Document>,
        usages: &[Usage],
        spelling: &Spelling,
        deletion: Option<Span>,
    ) -> Option<Draft> {
        let callees = usages.iter().map(|it| self.callee_of(it)).collect::<Option<Vec<Span>>>()?;
        let mut edits: Vec<(Span, String)> =
            callees.iter().map(|&span| (span, spelling.callee.clone())).collect();
        edits.extend(deletion.map(|span| (span, String::new())));
        edits.extend(spelling.import.clone().map(|(at, text)| {
            // The copy may be the first code, before which the import goes.
            let at = deletion.filter(|it| (it.start..it.end).contains(&at)).map_or(at, |it| it.end);
            (Span { start: at, end: at }, text)
        }));
        let made: Vec<_> =
            edits.iter().map(|(span, text)| removal::replacement(document, *span, text)).collect();
        let draft = Draft::of(document).edited(&made)?;
        let resolver = Resolver::new(&self.context.index);
        let reaches_original = |&callee: &Span| {
            let meaning = resolver.resolve_at(&draft.document, end_after(callee, &edits) - 1);
            meaning.and_then(|(_, it)| it.symbol()).is_some_and(|it| {
                it.document.path == self.original.document.path
                    && it.document.slice(it.declaration().span)
                        == self.original.document.slice(self.original.declaration().span)
            })
        };
        callees.iter().all(reaches_original).then_some(draft)
    }

    /// The name, with a qualifier such as `this.` or `Self::` that has to go with it.
    fn callee_of(&self, usage: &Usage) -> Option<Span> {
        let (document, name) = (&usage.document, usage.reference.name);
        let Expression::Member { base, .. } = document.model()[usage.reference.expression] else {
            return Some(name);
        };
        if self.keeps_receiver() {
            return Some(name);
        }
        let tokens = &document.facts.tokens;
        let at = document.facts.token_range(name).start;
        let qualifier = tokens[at.checked_sub(2)?];
        let is_simple = matches!(
            document.model()[base],
            Expression::Name { .. } | Expression::This { .. } | Expression::Super(_)
        ) && qualifier.class != afterpass_syntax::TokenClass::Member;
        let is_method_reference =
            self.copy.family() == Family::Jvm && document.slice(tokens[at - 1].span) == "::";
        let is_stateless = !self.copy.needs_instance() || document.slice(qualifier.span) == "this";
        (is_simple && is_stateless && !is_method_reference).then(|| qualifier.span.to(name))
    }

    /// The original's file loads what only the copy used, so no effect is lost with it.
    fn without_spare_imports(&self, mut draft: Draft) -> Option<Draft> {
        let (before, span) = (&self.copy.document, self.copy.declaration().span);
        let bindings = before.facts.imports.iter().filter_map(|it| it.binding.as_deref());
        for binding in
            bindings.filter(|it| before.uses_of(it).iter().any(|it| span.contains(it.span)))
        {
            let document = draft.document.clone();
            let source = Source::new(self.context, &document)?;
            let mut imports = source.facts.imports.iter();
            let Some(import) = imports.find(|it| it.binding.as_deref() == Some(binding)) else {
                continue;
            };
            if unused_import::is_never_named(&source, import) && !self.may_lend_methods(import) {
                draft = draft.edited(&unused_import::removal(&source, import, true)?.edits)?;
            }
        }
        Some(draft)
    }

    /// A Rust trait serves calls that do not name it.
    fn may_lend_methods(&self, import: &Import) -> bool {
        let Some(name) = import.binding.as_deref().filter(|_| self.copy.family() == Family::Rust)
        else {
            return false;
        };
        let document = &self.copy.document;
        match self.resolver.lookup(document, self.copy.declaration().name.start, name) {
            Resolution::Resolved(symbol) => symbol.kind() == DeclarationKind::Interface,
            _ => {
                let is_bound =
                    |text: &str| ["impl ", "dyn ", "+ "].iter().any(|it| text.ends_with(it));
                let is_unlisted =
                    ["std", "core", "alloc"].iter().any(|it| import.module.starts_with(it))
                        && name.starts_with(char::is_uppercase)
                        && !document.dialect().is_some_and(|it| it.named_imports.has(name));
                is_unlisted
                    || document
                        .uses_of(name)
                        .iter()
                        .any(|it| is_bound(&document.text.as_str()[..it.span.start as usize]))
            }
        }
    }
}
