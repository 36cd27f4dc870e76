//! Holds a reviewer's claims against the index: that a name is undefined, unused or untested.
//!
//! Only a flat claim can be refuted. One that holds "when" or "after" something is left alone.

use std::sync::{Arc, LazyLock};

use afterpass_agent::review::Claim;
use afterpass_index::{Document, Index, Reader, Resolution, Resolver, Symbol, paths};
use afterpass_protocol::{Certainty, DropReason, Dropped, ReferenceKind, Result};
use afterpass_syntax::{DeclarationKind, Language};
use regex::Regex;

use crate::Work;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Lack {
    Definition,
    Import,
    Use,
    Test,
}

const KIND: &str = r"(?:(?:the|an?|this) )?(?:new )?(?:(?:function|method|class|helper|type|variable|constant|parameter|module|field|name|symbol) )?";
const NAME: &str = r"[`']?([A-Za-z_][\w.:]*?)(?:\(\))?[`']?";
const START: &str = r"(?:^|[,;:.] |\b(?:because|but|since|as|and) )";
const END: &str = r"(?: anywhere| at all| (?:with)?in (?:the|this) (?:project|repository|repo|codebase|code base|module|file|package))*(?:\.?$|[,;:.] | so\b| and\b| or imported\b)";
const UNDEFINED: &str =
    r"(?:is (?:not|never) (?:defined|declared)|is undefined|does not exist|doesn't exist)";

static FORMS: LazyLock<Vec<(Lack, Regex)>> = LazyLock::new(|| {
    let unused = r"(?:is (?:not|never) (?:used|called|referenced|invoked)|is unused|is dead code|has no callers)";
    let forms = [
        (Lack::Definition, format!("{START}{KIND}{NAME} {UNDEFINED}")),
        (
            Lack::Definition,
            format!(
                r"\b(?:calls?|uses?|references?)(?: to)? {KIND}{NAME},? (?:which|that) {UNDEFINED}"
            ),
        ),
        (Lack::Definition, format!(r"\b(?:undefined|undeclared|non-?existent) {KIND}{NAME}")),
        (Lack::Import, format!("{START}{KIND}{NAME} is (?:used but )?(?:not|never) imported")),
        (Lack::Use, format!("{START}{KIND}{NAME} {unused}")),
        (Lack::Use, format!("{START}(?:nothing|nobody|no code) (?:calls|uses) {KIND}{NAME}")),
        (
            Lack::Test,
            format!("{START}{KIND}{NAME} (?:has no tests?|is (?:not|never) tested|is untested)"),
        ),
        (Lack::Test, format!("{START}no tests? (?:covers?|calls?|exercises?) {KIND}{NAME}")),
    ];
    let compiled = |(lack, form)| Some((lack, Regex::new(&format!("(?i){form}{END}")).ok()?));
    forms.into_iter().filter_map(compiled).collect()
});

/// What the claim says is lacking, and of which name.
fn lack(claim: &str) -> Option<(Lack, &str)> {
    const CONDITIONS: [&str; 6] = ["if", "when", "on", "in", "for", "after"];
    if CONDITIONS
        .iter()
        .any(|it| claim.split(' ').next().is_some_and(|first| first.eq_ignore_ascii_case(it)))
    {
        return None;
    }
    let named = |(lack, form): &(Lack, Regex)| {
        Some((*lack, form.captures(claim)?.get(1)?.as_str().rsplit(['.', ':']).next()?))
    };
    FORMS.iter().filter_map(named).find(|it| !matches!(it.1, "which" | "that"))
}

pub(super) fn sift(
    claims: Vec<Claim>,
    head: Reader,
    dropped: &mut Vec<Dropped>,
    work: Work,
) -> Result<Vec<Claim>> {
    let testable = claims.iter().filter(|it| lack(&it.claim).is_some());
    let families =
        Vec::from_iter(testable.filter_map(|it| Some(Language::of_path(&it.file)?.family)));
    if families.is_empty() {
        return Ok(claims);
    }
    let index = Index::build(head, &families, [], &work.indexing())?;
    let (resolver, mut kept) = (Resolver::new(&index), Vec::new());
    for claim in claims {
        let about = lack(&claim.claim).zip(index.document(&claim.file));
        let proof = about.and_then(|((lack, name), document)| match lack {
            Lack::Definition | Lack::Import => {
                definition(&resolver, &document, &claim, (lack, name))
            }
            Lack::Use | Lack::Test => usage(&resolver, &document, &claim, (lack, name)),
        });
        match proof {
            Some(proof) => dropped.push(claim.dropped(DropReason::Refuted, proof)),
            None => kept.push(claim),
        }
    }
    Ok(kept)
}

/// Every use of the name in the quoted lines must resolve. A variable may exist and have no value.
fn definition(
    resolver: &Resolver,
    document: &Arc<Document>,
    claim: &Claim,
    (lack, name): (Lack, &str),
) -> Option<String> {
    let quoted =
        document.model().references_in(document.span_of_lines(claim.line..claim.end_line + 1));
    let uses = quoted.iter().filter(|it| document.slice(it.name) == name && !claim.quotes_removal);
    let is_imported =
        || document.facts.imports.iter().any(|it| it.binding.as_deref() == Some(name));
    let proofs = uses.map(|it| match resolver.resolve(document, it.expression) {
        Resolution::Resolved(symbol)
            if symbol.kind() == DeclarationKind::Function || symbol.kind().is_type() =>
        {
            Some(format!("`{name}` is defined at {}:{}.", symbol.document.path, symbol.line()))
        }
        Resolution::Missing(_) => None,
        _ => (lack == Lack::Import && is_imported()).then(|| format!("The file imports `{name}`.")),
    });
    proofs.collect::<Option<Vec<_>>>()?.pop()
}

/// The quote must be of the file's one symbol of that name. Elsewhere, "never called" means there.
fn usage(
    resolver: &Resolver,
    document: &Arc<Document>,
    claim: &Claim,
    (lack, name): (Lack, &str),
) -> Option<String> {
    let declared = Symbol::all_in(document)
        .filter(|it| it.name() == name && it.kind() != DeclarationKind::Import);
    let [symbol] = <[Symbol; 1]>::try_from(Vec::from_iter(declared)).ok()?;
    let own = document.facts.enclosing(symbol.declaration().name).next();
    let own = own
        .filter(|it| it.name == symbol.declaration().name)
        .map_or(symbol.line()..symbol.line() + 1, |it| document.lines_of(it.span));
    if claim.quotes_removal || !own.contains(&claim.line) {
        return None;
    }
    let mut references = afterpass_index::references(resolver, &symbol).references.into_iter();
    let found = references.find(|it| {
        let (file, line) = (&it.excerpt.file, it.excerpt.line);
        let is_in_test = paths::is_test(file)
            || resolver
                .index
                .document(file)
                .is_some_and(|it| it.is_test_code(it.span_of_lines(line..line + 1)));
        it.certainty == Certainty::Resolved
            && matches!(it.kind, ReferenceKind::Call | ReferenceKind::Read)
            && !(*file == document.path && own.contains(&line))
            && is_in_test == (lack == Lack::Test || symbol.is_test_code())
    })?;
    Some(format!("`{name}` is used at {}:{}.", found.excerpt.file, found.excerpt.line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_flat_claim_is_held_against_the_index() {
        for (claim, expected) in [
            (
                "`cart.total()` is not defined anywhere, so this raises when called.",
                Some((Lack::Definition, "total")),
            ),
            ("This calls `net`, which does not exist.", Some((Lack::Definition, "net"))),
            ("Call to undefined function net.", Some((Lack::Definition, "net"))),
            ("It fails because json is never imported.", Some((Lack::Import, "json"))),
            ("The new helper `net` is never called.", Some((Lack::Use, "net"))),
            ("No test covers `net`.", Some((Lack::Test, "net"))),
            ("The result of `net` is never used.", None),
            ("`close` is not called when parsing fails.", None),
            ("If parsing fails, `close` is never called.", None),
            ("`net` is not tested with an empty list.", None),
            ("`net` is not defined on Windows.", None),
        ] {
            assert_eq!(lack(claim), expected, "{claim}");
        }
    }
}
