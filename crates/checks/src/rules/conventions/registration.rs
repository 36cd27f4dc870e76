//! A new type or module whose siblings are all named in one file, which does not name it.

use afterpass_index::habits::last_word;
use afterpass_index::{IndexedFile, Mention, Symbol, paths};
use afterpass_protocol::{ConventionKind, Related};
use afterpass_syntax::{DeclarationKind, DefinitionKind, Family, Span};

use super::judged;
use crate::context::Context;
use crate::conventions::phrasing::within;
use crate::conventions::tally::FEWEST;
use crate::problem::Problem;

const MOST_SIBLINGS: usize = 200;

pub fn unregistered(context: &Context<'_>) -> Vec<(ConventionKind, Problem)> {
    let mut found = Vec::new();
    for (file, head) in
        judged(context).filter(|(_, head)| !head.is_test && !context.change.base.is_empty())
    {
        let Some(family) = head.language.map(|it| it.family) else { continue };
        let folder = paths::folder(&head.path);
        let is_old = |it: &&IndexedFile| {
            it.family == family
                && paths::folder(it.path) == folder
                && context.change.base.get(it.path).is_some()
        };
        let neighbours = || {
            context
                .index
                .files_under(folder)
                .iter()
                .filter(is_old)
                .filter(|it| !paths::is_test(it.path))
        };
        let is_new = |name: &str| {
            file.base
                .iter()
                .all(|base| base.facts.definitions.iter().all(|it| base.slice(it.name) != name))
        };
        let types = head
            .facts
            .definitions
            .iter()
            .filter(|it| it.kind == DefinitionKind::Type && it.parent.is_none());
        let before = found.len();
        found.extend(
            types
                .clone()
                .filter(|it| is_new(head.slice(it.name)))
                .filter_map(|it| unlisted(head, it.name)),
        );
        for (span, name) in types
            .map(|it| (it.name, head.slice(it.name)))
            .filter(|it| is_new(it.1) && last_word(it.1) != it.1)
        {
            let outlines = neighbours().flat_map(|it| {
                it.summary.definitions.iter().map(move |outline| (it.path, outline))
            });
            let alike = outlines.filter(|(_, it)| {
                it.kind == DefinitionKind::Type
                    && it.parent.is_none()
                    && last_word(&it.name) == last_word(name)
                    && *it.name != *name
            });
            let siblings =
                Vec::from_iter(alike.map(|(path, it)| (path, &*it.name)).take(MOST_SIBLINGS));
            let what = format!("types named *{}{}", last_word(name), within(folder));
            found.extend(
                missing(context, (family, &head.path), name, &siblings, &what)
                    .map(|words| words.at(head, span)),
            );
        }
        if file.base.is_none()
            && found.len() == before
            && matches!(family, Family::Python | Family::JavaScript)
        {
            let is_module = |it: &&IndexedFile| paths::module_name(it.path) == paths::stem(it.path);
            let siblings = Vec::from_iter(
                neighbours()
                    .filter(is_module)
                    .map(|it| (it.path, paths::stem(it.path)))
                    .take(MOST_SIBLINGS),
            );
            let words = missing(
                context,
                (family, &head.path),
                paths::module_name(&head.path),
                &siblings,
                &format!("modules{}", within(folder)),
            );
            found.extend(words.map(|it| it.at(head, Span::new(0, head.text.line(1).len()))));
        }
    }
    found.into_iter().map(|it| (ConventionKind::Registration, it)).collect()
}

/// A type whose own file has a list of all the others that are declared like it.
fn unlisted(document: &std::sync::Arc<afterpass_index::Document>, name: Span) -> Option<Problem> {
    let own = Symbol::named_at(document, name)?;
    let supertypes = |it: &Symbol| {
        Vec::from_iter(
            it.declaration()
                .supertypes
                .iter()
                .map(|it| document.model().last_name(*it).map(|it| document.slice(it))),
        )
    };
    let siblings = Symbol::all_in(document).filter(|it| {
        it.kind() == own.kind()
            && it.parent().is_none()
            && *it != own
            && supertypes(it) == supertypes(&own)
    });
    let siblings = Vec::from_iter(siblings.take(MOST_SIBLINGS));
    let names = |list: Span, it: &Symbol| {
        document.uses_of(it.name()).iter().any(|it| list.contains(it.span))
    };
    let lists = Symbol::all_in(document).filter(|it| {
        matches!(it.kind(), DeclarationKind::Variable | DeclarationKind::Field)
            && !it.is_local()
            && !it.is_test_code()
    });
    lists.filter(|_| siblings.len() >= FEWEST as usize).find_map(|list| {
        let span = list.declaration().span;
        let count = siblings.iter().filter(|it| names(span, it)).count();
        (count * 10 >= siblings.len() * 9 && !names(span, &own)).then(|| {
            Words {
                name: own.name().to_owned(),
                register: list.name().to_owned(),
                evidence: format!(
                    "{count} of {} such types in this file are in {}.",
                    siblings.len(),
                    list.name()
                ),
                related: vec![Related {
                    file: document.path.clone(),
                    line: list.line(),
                    note: "the list".into(),
                }],
            }
            .at(document, name)
        })
    })
}

struct Words {
    name: String,
    register: String,
    evidence: String,
    related: Vec<Related>,
}

impl Words {
    fn at(self, document: &std::sync::Arc<afterpass_index::Document>, span: Span) -> Problem {
        let Self { name, register, evidence, related } = self;
        let problem = Problem::at(document, span).says(
            format!("{name} is not in {register}, as its siblings are."),
            evidence,
            format!("Add it to {register}."),
        );
        Problem { related, ..problem.identified_by(format!("registration {name}")) }
    }
}

/// `siblings` are each a path and a name.
fn missing(
    context: &Context<'_>,
    (family, home): (Family, &str),
    name: &str,
    siblings: &[(&str, &str)],
    what: &str,
) -> Option<Words> {
    let is_used = |file: &IndexedFile, name: &str| {
        file.mention(name).intersects(Mention::CODE | Mention::TEXT)
    };
    let users = context.index.mentions(family, name);
    let is_in_use = users
        .iter()
        .any(|(file, _)| file.path != home && is_used(file, name) && !paths::is_test(file.path));
    if siblings.len() < FEWEST as usize || is_in_use {
        return None;
    }
    let candidates =
        siblings.iter().take(2).flat_map(|it| context.index.mentions(family, it.1)).map(|it| it.0);
    let mut candidates = candidates
        .filter(|it| it.path != home && !paths::is_test(it.path) && !paths::is_example(it.path));
    let (register, count) = candidates.find_map(|file| {
        let count = siblings.iter().filter(|it| it.0 != file.path && is_used(file, it.1)).count();
        let total = siblings.iter().filter(|it| it.0 != file.path).count();
        (count >= FEWEST as usize && count * 10 >= total * 9).then_some((file, (count, total)))
    })?;
    let document = context.index.document(register.path)?;
    let place = |(_, name): &(&str, &str)| {
        let line = document.line_of(document.uses_of(name).iter().map(|it| it.span).max()?);
        Some(Related { file: register.path.to_owned(), line, note: format!("names {name}") })
    };
    let evidence = format!(
        "{} of {} {what} are named in {}, and no other file uses this one.",
        count.0, count.1, register.path
    );
    Some(Words {
        name: name.to_owned(),
        register: register.path.to_owned(),
        evidence,
        related: siblings.iter().filter_map(place).take(2).collect(),
    })
}
