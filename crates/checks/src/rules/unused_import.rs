use afterpass_index::{Mention, Place, Resolver, Use, paths, words};
use afterpass_protocol::{Category, Fix, Severity};
use afterpass_syntax::{DefinitionKind, Family, Import, Names, Span};

use super::{Detector, Rule, Source};
use crate::problem::Problem;
use crate::removal::{deletion, replacement, statement_deletion, with_separator};

pub static RULE: Rule = Rule {
    name: "unused-import",
    category: Category::DeadCode,
    severity: Severity::Medium,
    summary: "An import that the change added unused, or whose last use it removed.",
    explanation: "\
An import that nothing uses hides what a file really depends on.

Not reported: re-exports, imports that probe for an optional package, names used in a string \
annotation or a documentation link, names that another file takes from this one, project modules \
that do something when loaded, and Rust names that may be traits.

The fix is safe unless loading the module may have an effect, which is then left to you.",
    detector: Detector::File(detect),
};

fn detect(source: &Source<'_>) -> Vec<Problem> {
    let is_entry_file = source.dialect.entry_files.has(paths::file_name(&source.document.path));
    if source.facts.imports.is_empty() || is_entry_file && source.dialect.imports_are_visible {
        return Vec::new();
    }
    let problem = |import: &Import| {
        let binding = import.binding.as_deref()?;
        if !is_never_named(source, import)
            || import.may_be_unnamed && !is_always_named(source, import, binding)
        {
            return None;
        }
        let effects = effects(source, import)?;
        let evidence = match effects {
            Effects::None => format!("Nothing in this file uses {binding}."),
            Effects::Possible => {
                format!(
                    "Nothing in this file uses {binding}, but loading {} may have effects.",
                    import.module
                )
            }
        };
        let problem =
            source.problem(import.item).with_fix(removal(source, import, effects == Effects::None));
        Some(problem.identified_by(binding).says(
            format!("{binding} is imported and never used."),
            evidence,
            "Remove the import.",
        ))
    };
    source.facts.imports.iter().filter_map(problem).collect()
}

/// Nothing names it, here or through this file, and nothing says that it should stay.
pub fn is_never_named(source: &Source<'_>, import: &Import) -> bool {
    import.binding.as_deref().is_some_and(|binding| {
        !(import.needs_no_use
            || source.document.uses_of(binding).iter().any(|it| counts(source, it, binding))
            || source.dialect.imports_chain && starts_another_import(source, import, binding)
            || source.is_waived(import.statement.span)
            || is_used_from_outside(source, binding))
    })
}

fn counts(source: &Source<'_>, occurrence: &Use, name: &str) -> bool {
    let text = source.text(occurrence.span);
    match occurrence.place {
        Place::Code => true,
        // Only a Java method reference or a Kotlin extension brings a name to the right of a dot.
        Place::Member => source.family == Family::Jvm,
        // A forward reference, an entry of `__all__`, or a macro's argument.
        Place::Text => {
            let is_type = source.dialect.imports_are_visible
                && !text.replace(", ", "").replace(" | ", "").contains(' ');
            is_type
                || source.dialect.strings_name_locals
                    && (text.contains(&format!("{{{name}")) || !text.contains(' '))
        }
        Place::Comment => {
            text.contains("type:")
                || ["{@link", "@see", "@throws", "@type", "@param {", "@returns {", "@jsx", ">>>"]
                    .iter()
                    .any(|it| text.contains(it))
                || ["[", "[`"].iter().any(|opening| text.contains(&format!("{opening}{name}")))
        }
    }
}

fn starts_another_import(source: &Source<'_>, import: &Import, binding: &str) -> bool {
    source.facts.imports.iter().filter(|other| other.item != import.item).any(|other| {
        let mut path = words(&other.module).chain(other.member.as_deref());
        path.find(|name| !matches!(*name, "self" | "super" | "crate")) == Some(binding)
    })
}

/// Whether an import that might be used under no name, or another, is known not to be.
fn is_always_named(source: &Source<'_>, import: &Import, binding: &str) -> bool {
    let index = &source.context.index;
    let Some(member) = &import.member else {
        // A package that other code in the project calls by this name has this name.
        let base =
            source.context.changed(&source.document.path).and_then(|file| file.base.as_ref());
        let mut siblings = index.importers(source.family, &format!("{binding}/"), "*").into_iter();
        let is_qualifier = |text: &str| {
            text.contains(&format!(" {binding}.")) || text.contains(&format!("\t{binding}."))
        };
        return base.is_some_and(|base| is_qualifier(base.text.as_str()))
            || siblings.any(|it| {
                index.document(it.path).is_some_and(|it| is_qualifier(it.text.as_str()))
            });
    };
    if !Names("crate* super* self*").has(&import.module) {
        return Names("std* core* alloc*").has(&import.module)
            && source.dialect.named_imports.has(member);
    }
    let mut definers = index.mentions(source.family, member);
    definers.retain(|(_, how)| how.contains(Mention::DEFINED));
    let has_no_methods_to_lend = |path| {
        index.document(path).is_some_and(|document| {
            let definitions = document.facts.definitions.iter().enumerate();
            let mut named = definitions.filter(|(_, it)| document.slice(it.name) == member);
            named.all(|(at, it)| {
                let mut members =
                    document.facts.definitions.iter().filter(|it| it.parent == Some(at));
                it.kind == DefinitionKind::Type && members.next().is_none()
            })
        })
    };
    !definers.is_empty() && definers.iter().all(|(file, _)| has_no_methods_to_lend(file.path))
}

fn is_used_from_outside(source: &Source<'_>, name: &str) -> bool {
    let (index, path) = (&source.context.index, source.document.path.as_str());
    if source.dialect.imports_are_visible {
        let by_wildcard = index.importers(source.family, path, "*");
        let relies = |importer: &str| {
            index
                .document(importer)
                .is_some_and(|it| it.facts.imports.iter().any(|import| import.binding.is_none()))
        };
        return !index.importers(source.family, path, name).is_empty()
            || by_wildcard.iter().any(|it| !it.mention(name).is_empty() && relies(it.path));
    }
    // A module in a file of its own sees its parent's imports through `super`.
    let mut modules = source.facts.definitions.iter();
    modules.any(|it| it.kind == DefinitionKind::Module && it.body.is_none())
        && index.files_under(paths::folder(path)).iter().any(|file| {
            file.path != path
                && file.mention(name).intersects(Mention::USED)
                && index.document(file.path).is_some_and(|child| {
                    let mut imports = child.facts.imports.iter();
                    child.text.as_str().contains(&format!("super::{name}"))
                        || imports.any(|it| {
                            Names("super* crate").has(&it.module)
                                && it.member.as_ref().is_none_or(|it| it == name)
                        })
                })
        })
}

#[derive(Clone, Copy, PartialEq)]
enum Effects {
    None,
    Possible,
}

/// `None` if the import is evidently there for its effect.
fn effects(source: &Source<'_>, import: &Import) -> Option<Effects> {
    let root = import.module.split(['.', '/']).next().unwrap_or_default();
    if !source.dialect.imports_run_code {
        return Some(Effects::None);
    }
    let still_loaded = source.facts.imports.iter().any(|other| {
        other.module == import.module && other.item != import.item && other.member.is_some()
    });
    // Whoever takes a name from a module, or used it before, wanted the name.
    let was_used = || {
        let base =
            source.context.changed(&source.document.path).and_then(|file| file.base.as_ref());
        base.is_some_and(|base| {
            base.facts
                .tokens
                .iter()
                .any(|it| Some(base.slice(it.span)) == import.binding.as_deref())
        })
    };
    Some(match Resolver::new(&source.context.index).imported_file(source.document, import) {
        Some((file, true)) if file.has_effects() && !was_used() => return None,
        Some((file, is_whole)) if file.has_effects() && (is_whole || !still_loaded) => {
            Effects::Possible
        }
        Some(_) => Effects::None,
        None if source.dialect.inert_modules.has(root) || import.member.is_some() || was_used() => {
            Effects::None
        }
        None => Effects::Possible,
    })
}

pub fn removal(source: &Source<'_>, import: &Import, is_inert: bool) -> Option<Fix> {
    let document = source.document;
    let own_lines = document.span_of_lines(document.lines_of(import.item));
    let is_safe = is_inert && source.facts.comments_in(own_lines).is_empty();
    let in_statement = source.facts.imports.iter().filter(|it| it.statement == import.statement);
    let others: Vec<&Import> = in_statement.filter(|it| it.item != import.item).collect();
    if others.is_empty() {
        return statement_deletion(document, import.statement, is_safe);
    }
    let mut fix = deletion(document, with_separator(document, import.item, ','), is_safe);
    if let [other] = others[..]
        && source.dialect.unwraps_single_import
        && let Some(list) = braces_around(source, import.item, other.item)
    {
        fix.edits = vec![match source.text(other.item) {
            "self" => replacement(document, Span { start: list.start - 2, ..list }, ""),
            kept => replacement(document, list, kept),
        }];
    }
    Some(fix)
}

/// The list that holds just these two items.
fn braces_around(source: &Source<'_>, a: Span, b: Span) -> Option<Span> {
    let (text, (first, last)) = (source.document.text.as_str(), (a.min(b), a.max(b)));
    let before = text[..first.start as usize]
        .trim_end()
        .strip_suffix('{')
        .filter(|it| it.ends_with("::"))?;
    let after = text[last.end as usize..]
        .trim_start_matches([',', ' ', '\t', '\r', '\n'])
        .strip_prefix('}')?;
    let between = text[first.end as usize..last.start as usize].trim();
    (between == ",").then(|| Span::new(before.len(), text.len() - after.len()))
}
