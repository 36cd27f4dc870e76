//! From what a person types to the symbol that they mean.

use std::sync::Arc;

use afterpass_protocol::{self as protocol, Error, ErrorKind, Result};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Span};
use afterpass_workspace::{Position, nearest};
use rayon::prelude::*;

use crate::{Document, Index, Referee, Resolution, Resolver, Symbol, describe, paths};

/// Paths are from the repository's root.
pub enum Target<'a> {
    Name { file: Option<String>, name: &'a str },
    Place { file: String, line: u32, column: Option<u32> },
}

pub enum Found {
    /// With the name as it is written at the target, which for an alias is not the symbol's.
    One(Symbol, String),
    Several(Vec<protocol::Symbol>),
}

impl Target<'_> {
    /// The referee is asked about a place where the index cannot tell what a name means.
    pub fn find(&self, resolver: &Resolver<'_>, referee: &mut Referee) -> Result<Found> {
        let index = resolver.index;
        let candidates = match self {
            Self::Name { file, name } => {
                let document = file.as_ref().map(|file| source(index, file)).transpose()?;
                let symbols = by_name(resolver, document.as_ref(), name)?.into_iter();
                symbols.map(|it| (it.name().to_owned(), it)).collect()
            }
            Self::Place { file, line, column } => {
                by_place(resolver, &source(index, file)?, *line, *column, referee)?
            }
        };
        let mut distinct: Vec<(String, Symbol)> = Vec::new();
        let mut covered = rustc_hash::FxHashSet::default();
        for (written, symbol) in candidates {
            if covered.insert((symbol.document.path.clone(), symbol.id)) {
                let namesakes = resolver.namesakes(&symbol).into_iter();
                covered.extend(namesakes.map(|it| (it.document.path.clone(), it.id)));
                distinct.push((written, symbol));
            }
        }
        Ok(match <[_; 1]>::try_from(distinct) {
            Ok([(written, symbol)]) => Found::One(symbol, written),
            Err(all) => Found::Several(all.iter().map(|it| describe::symbol(&it.1)).collect()),
        })
    }
}

fn usage(cause: String, remedy: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, cause, remedy)
}

fn source(index: &Index<'_>, file: &str) -> Result<Arc<Document>> {
    index.document(file).filter(|it| it.language.is_some()).ok_or_else(|| {
        usage(
            format!("{file} is not handwritten source that Afterpass can read"),
            "Name a place in Java, Kotlin, Python, TypeScript, JavaScript, Go or Rust code that \
             is neither generated nor vendored.",
        )
    })
}

/// `a.b`, `a::b`, `A#b`, `(*A).b`, `a/b.C` and `b()` all come to the same.
fn segments(name: &str) -> Vec<&str> {
    let name = name.rsplit('/').next().unwrap_or(name);
    let mut segments = Vec::new();
    for part in name.split(['.', ':']).map(|it| it.trim_matches(['(', ')', '*', '!', ' '])) {
        // A private JavaScript member starts with one.
        match part.split_once('#').filter(|(owner, _)| !owner.is_empty()) {
            Some((owner, member)) => segments.extend([owner, member]),
            None => segments.push(part),
        }
    }
    segments.retain(|segment| !segment.is_empty() && *segment != "crate");
    segments
}

fn by_name(
    resolver: &Resolver<'_>,
    file: Option<&Arc<Document>>,
    name: &str,
) -> Result<Vec<Symbol>> {
    let segments = segments(name);
    let Some((last, qualifiers)) = segments.split_last() else {
        return Err(usage("the target names nothing".to_owned(), "Give a name, or FILE:LINE."));
    };
    let namesakes = declared_as(resolver.index, file, last);
    let mut found = best_fits(&namesakes, qualifiers);
    if found.is_empty()
        && let Some((owner, outer)) = qualifiers.split_last()
    {
        let owners = best_fits(&declared_as(resolver.index, file, owner), outer);
        for owner in owners.iter().filter(|it| it.kind().is_type()) {
            match resolver.member(owner, last) {
                Resolution::Resolved(inherited) => found.push(inherited),
                Resolution::Ambiguous(overloads) => found.extend(overloads),
                _ => {}
            }
        }
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let within = file.map_or("this project", |document| &document.path);
    let guess = match best_fits(&namesakes, &[]).first() {
        Some(elsewhere) => Some(elsewhere.qualified_name()),
        None => similar_name(resolver.index, file, last),
    };
    let hint = guess.map(|guess| format!("Did you mean `{guess}`? ")).unwrap_or_default();
    let remedy =
        format!("{hint}A target is a name, `Type.member`, FILE:NAME or FILE:LINE[:COLUMN].");
    Err(usage(format!("{within} declares nothing called `{name}`"), remedy))
}

fn declared_as(index: &Index<'_>, file: Option<&Arc<Document>>, name: &str) -> Vec<Symbol> {
    let documents: Vec<Arc<Document>> = match file {
        Some(document) => vec![document.clone()],
        None => {
            let files = Family::ALL.map(|family| index.mentions(family, name)).concat();
            files.par_iter().filter_map(|(file, _)| index.document(file.path)).collect()
        }
    };
    let mut symbols = Vec::new();
    for document in &documents {
        let mut ids: Vec<_> = document.model().named(name).collect();
        ids.sort_unstable();
        symbols.extend(ids.into_iter().map(|id| Symbol::new(document, id)));
    }
    symbols.retain(|it| it.name() == name && it.kind() != DeclarationKind::Import);
    symbols
}

/// Qualifiers that stand right before the name beat those with gaps, as through a re-export. A
/// local counts only if nothing else fits, and so do a constructor, an embedded field and a member
/// of an anonymous class.
fn best_fits(symbols: &[Symbol], qualifiers: &[&str]) -> Vec<Symbol> {
    let rank = |symbol: &Symbol| {
        let path = qualifiers_of(symbol);
        let is_same =
            |ours: &String, typed: &&str| ours.replace('-', "_") == typed.replace('-', "_");
        let mut rest = path.iter();
        if !qualifiers.iter().all(|typed| rest.any(|ours| is_same(ours, typed))) {
            return None;
        }
        let mut pairs = path.iter().rev().zip(qualifiers.iter().rev());
        let has_gaps = !pairs.all(|(ours, typed)| is_same(ours, typed));
        let is_minor = symbol.kind() == DeclarationKind::Constructor
            || symbol.is(Modifiers::EMBEDDED)
            || symbol
                .parent()
                .is_some_and(|it| it.kind() == DeclarationKind::Class && it.name().is_empty())
            || describe::is_buried(symbol);
        Some((has_gaps, is_minor))
    };
    let best = symbols.iter().filter_map(rank).min();
    symbols.iter().filter(|it| best.is_some() && rank(it) == best).cloned().collect()
}

/// Its package or module, and the declarations around it.
fn qualifiers_of(symbol: &Symbol) -> Vec<String> {
    let document = &symbol.document;
    let mut path: Vec<&str> = paths::folder(&document.path).split('/').collect();
    let stem = paths::stem(&document.path);
    match &document.facts.package {
        Some(package) => path.extend(package.split('.')),
        None if matches!(stem, "index" | "__init__" | "mod" | "lib") => {}
        None => path.push(stem),
    }
    let qualified = symbol.qualified_name();
    path.extend(qualified.split('.'));
    path.pop();
    path.into_iter().map(str::to_owned).collect()
}

fn similar_name(index: &Index<'_>, file: Option<&Arc<Document>>, typed: &str) -> Option<String> {
    let files = index.files.iter().filter(|it| file.is_none_or(|file| file.path == it.path));
    let names = files.flat_map(|file| &file.summary.definitions).map(|it| &*it.name);
    nearest(typed, names).map(str::to_owned)
}

fn by_place(
    resolver: &Resolver<'_>,
    document: &Arc<Document>,
    line: u32,
    column: Option<u32>,
    referee: &mut Referee,
) -> Result<Vec<(String, Symbol)>> {
    let (path, lines) = (&document.path, document.text.line_count());
    if line == 0 || line > lines {
        let remedy = format!("Give a line from 1 to {lines}.");
        return Err(usage(format!("{path} has no line {line}"), remedy));
    }
    let offset = column.map(|column| document.text.offset(Position { line, column }));
    let whole_line = document.span_of_lines(line..line + 1);
    let is_meant = |name: Span| match offset {
        Some(offset) => offset.is_some_and(|it| (name.start..=name.end).contains(&(it as u32))),
        None => whole_line.contains(name),
    };

    let mut declared: Vec<Symbol> = Symbol::all_in(document)
        .filter(|it| !it.name().is_empty() && it.kind() != DeclarationKind::Import)
        .filter(|it| is_meant(it.declaration().name))
        .collect();
    // A line that declares a function declares its parameters too.
    let all = declared.clone();
    declared.retain(|it| it.parent().is_none_or(|parent| !all.contains(&parent)));
    if !declared.is_empty() {
        return Ok(declared.into_iter().map(|it| (it.name().to_owned(), it)).collect());
    }

    let model = document.model();
    let references =
        model.references_in(whole_line).iter().map(|it| (it.name, Some(it.expression)));
    let imports = model.declarations.iter().filter(|it| it.kind == DeclarationKind::Import);
    let names = references.chain(imports.map(|it| (it.name, it.value)));
    let (mut found, mut why_not) = (Vec::new(), "there is no name".to_owned());
    for (name, expression) in names.filter(|(name, _)| is_meant(*name)) {
        let written = document.slice(name);
        let mut add = |symbols: Vec<Symbol>| {
            found.extend(symbols.into_iter().map(|it| (written.to_owned(), it)));
        };
        let resolution =
            expression.map_or(Resolution::Unknown, |it| resolver.resolve(document, it));
        let is_open = matches!(resolution, Resolution::Ambiguous(_) | Resolution::Unknown);
        // On a line with other names, the doubtful one is not evidently the target.
        let told = match is_open && (column.is_some() || model.references_in(whole_line).len() == 1)
        {
            true => referee.meaning(resolver, document, name)?,
            false => Vec::new(),
        };
        match resolution {
            _ if !told.is_empty() => add(told),
            Resolution::Resolved(symbol) => add(vec![symbol]),
            Resolution::Ambiguous(symbols) => add(symbols),
            Resolution::Module(_) => why_not = format!("`{written}` is a module, not a symbol,"),
            Resolution::External(_) => why_not = format!("`{written}` is not the project's own"),
            Resolution::Missing(_) => why_not = format!("nothing declares the `{written}`"),
            Resolution::Unknown => why_not = format!("it is unknown what `{written}` means"),
        }
    }
    if found.is_empty() {
        let column = column.map(|column| format!(":{column}")).unwrap_or_default();
        let remedy = "Give the place where the symbol is declared, or its name.".to_owned();
        let remedy = [vec![remedy], referee.notes()].concat().join("\n");
        return Err(usage(format!("{why_not} at {path}:{line}{column}"), remedy));
    }
    Ok(found)
}
