//! Finds the line, or the functions, that a debugger is to watch.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use afterpass_index::{Document, paths};
use afterpass_protocol::Result;
use afterpass_syntax::{Definition, Language, Span};
use afterpass_verify::Place;
use afterpass_workspace::{Change, Snapshot, nearest};

use super::usage;
use crate::Work;

const MOST_FUNCTIONS: usize = 200;

pub(crate) struct Finder<'a> {
    pub files: &'a Snapshot,
    pub work: Work<'a>,
    /// The checkout's root, and the folder that paths may be relative to.
    pub typed_in: Option<(PathBuf, PathBuf)>,
}

impl Finder<'_> {
    /// From the root, if the snapshot has it.
    pub(super) fn file(&self, typed: &str) -> Option<String> {
        let from_here = self.typed_in.as_ref().and_then(|(root, here)| {
            Some(paths::join("", here.join(typed).strip_prefix(root).ok()?.to_str()?))
        });
        from_here
            .into_iter()
            .chain([paths::join("", typed)])
            .find(|it| self.files.get(it).is_some())
    }

    fn document(&self, typed: &str) -> Result<Arc<Document>> {
        let Some(file) = self.file(typed) else {
            let guess = nearest(typed, self.files.entries().map(|(path, _)| path));
            let remedy = guess
                .map_or("Give its path from the repository's root.".to_owned(), |it| {
                    format!("Did you mean {it}?")
                });
            return Err(usage(format!("there is no file {typed}"), remedy));
        };
        let remedy =
            "Name a source file in Python, JavaScript, TypeScript, Java, Kotlin, Go or Rust.";
        if Language::of_path(&file).is_none() {
            return Err(usage(format!("there is no debugger for {file}"), remedy));
        }
        let document = self.work.cache.document(self.files, &file);
        document.map_err(|why| usage(format!("{file} is not read: {why}"), remedy))
    }

    /// The source files in which `text` occurs.
    pub(super) fn mentioning<'s>(
        &'s self,
        text: &'s str,
    ) -> impl Iterator<Item = Arc<Document>> + 's {
        let sources = self.files.entries().map(|(path, _)| path);
        sources
            .filter(|path| Language::of_path(path).is_some() && !paths::is_vendored(path))
            .filter(move |path| {
                self.files.read(path).is_ok_and(|it| String::from_utf8_lossy(&it).contains(text))
            })
            .filter_map(|path| self.work.cache.document(self.files, path).ok())
    }

    pub(super) fn line(&self, typed: &str) -> Result<Place> {
        let place =
            typed.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
        let Some((file, line)) = place else {
            return Err(usage(
                format!("`{typed}` is no place to stop at"),
                "Give FILE:LINE, such as src/cart.py:42.",
            ));
        };
        let document = self.document(file)?;
        let (file, count) = (document.path.clone(), document.text.line_count());
        if !(1..=count).contains(&line) {
            return Err(usage(format!("{file} has no line {line}"), format!("Give 1 to {count}.")));
        }
        // A debugger would move the breakpoint, and the values would be those of another line.
        if document.tokens_of_lines(line..line + 1).is_empty() {
            return Err(usage(
                format!("{file}:{line} has no code to stop at"),
                "Choose a line with a statement.",
            ));
        }
        let package = document.facts.package.clone().unwrap_or_default();
        let qualified =
            around(&document, line).map(|it| qualified(&document, it)).unwrap_or_default();
        Ok(Place { file, line, qualified, package, ..Place::default() })
    }

    /// Every function that `typed` names.
    pub(super) fn functions(&self, typed: &str) -> Result<Vec<Place>> {
        let (documents, name) = match typed.rsplit_once(':').filter(|it| !it.0.ends_with(':')) {
            Some((file, name)) => (vec![self.document(file)?], name.to_owned()),
            None => {
                let own = typed.rsplit(['.', ':']).next().unwrap_or(typed);
                (self.mentioning(own).collect(), typed.replace("::", "."))
            }
        };
        let mut places = Vec::new();
        for document in &documents {
            let is_named = |it: &&Definition| {
                document.slice(it.name) == name || qualified(document, it) == name
            };
            let found = match name.parse() {
                Ok(line) => Vec::from_iter(around(document, line)),
                Err(_) => functions(document).filter(is_named).collect(),
            };
            places.extend(found.into_iter().filter_map(|it| place(document, it)));
        }
        if places.is_empty() {
            let remedy =
                "Name one of the project's own as name, Type.name, FILE:name or FILE:LINE.";
            return Err(usage(format!("there is no function `{typed}`"), remedy));
        }
        Ok(places)
    }

    /// Tests are left out: they take no arguments worth seeing, and would nest all the rest.
    pub(super) fn changed(&self, change: &Change) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        for file in &change.files {
            let Some(Ok(document)) = file.path.as_ref().map(|it| self.document(it)) else {
                continue;
            };
            let Some((old, new)) = change.texts(file)? else { continue };
            // Lines that were only removed changed the function that holds the line before them.
            let lines = old.diff(&new).into_iter().flat_map(|hunk| match hunk.new.is_empty() {
                true => hunk.new.start.saturating_sub(1)..hunk.new.start,
                false => hunk.new,
            });
            let changed = lines.filter_map(|line| around(&document, line));
            let mut changed =
                Vec::from_iter(changed.filter(|it| !it.is_test && !document.is_test_code(it.span)));
            changed.dedup_by_key(|it| it.name.start);
            places.extend(changed.into_iter().filter_map(|it| place(&document, it)));
        }
        if places.is_empty() {
            return Err(usage(
                "the change touches no function outside its tests",
                "Name the functions to trace.",
            ));
        }
        Ok(places)
    }
}

/// One run has one debugger: that of the test's language, or else of the first function's. Returns
/// sentences on what is left out.
pub(super) fn keep_traceable(places: &mut Vec<Place>, test_file: Option<&str>) -> Vec<String> {
    let family = |file: &str| Language::of_path(file).map(|language| language.family);
    let of_test =
        test_file.map(family).filter(|test| places.iter().any(|it| family(&it.file) == *test));
    let chosen = of_test.or(places.first().map(|it| family(&it.file))).flatten();
    let mut seen = HashSet::new();
    places.retain(|it| seen.insert((it.file.clone(), it.line)));
    let foreign = Vec::from_iter(places.extract_if(.., |it| family(&it.file) != chosen));
    let mut notes = Vec::from_iter(foreign.first().map(|it| {
        format!("Functions in other languages, such as {} in {}, were not traced. Name them in a run of their own.", it.qualified, it.file)
    }));
    if places.len() > MOST_FUNCTIONS {
        notes.push(format!(
            "Only {MOST_FUNCTIONS} of {} functions were traced. Name fewer.",
            places.len()
        ));
        places.truncate(MOST_FUNCTIONS);
    }
    notes
}

fn functions(document: &Document) -> impl Iterator<Item = &Definition> {
    document.facts.definitions.iter().filter(|it| it.is_callable() && it.body.is_some())
}

/// The innermost one.
fn around(document: &Document, line: u32) -> Option<&Definition> {
    let holders = functions(document).filter(|it| document.lines_of(it.span).contains(&line));
    holders.max_by_key(|it| it.span.start)
}

fn qualified(document: &Document, function: &Definition) -> String {
    let parent = function.parent.and_then(|at| document.facts.definitions.get(at));
    let owner = parent.map(|it| document.slice(it.name)).or_else(|| receiver(document, function));
    Vec::from_iter(owner.into_iter().chain([document.slice(function.name)])).join(".")
}

/// The type in Go's `func (c *Cart[T]) name`.
fn receiver<'a>(document: &'a Document, function: &Definition) -> Option<&'a str> {
    let header = document.slice(Span { start: function.span.start, end: function.name.start });
    let declaration = header.strip_prefix("func (")?.split(['[', ')']).next()?;
    declaration.rsplit([' ', '*']).next()
}

fn place(document: &Document, function: &Definition) -> Option<Place> {
    let body = function.body?;
    let between = |start: u32, end: u32| document.slice(Span { start, end: end.max(start) });
    let signature = between(function.name.start, body.start);
    let mut depth = 0;
    let closing = signature.char_indices().find(|(_, letter)| {
        depth += i32::from(*letter == '(') - i32::from(*letter == ')');
        *letter == ')' && depth == 0
    });
    let (parameters, results) = signature.split_at(closing.map_or(signature.len(), |it| it.0));
    let words = |text: &str| {
        let words = text.split(|it: char| !it.is_alphanumeric() && !"_$".contains(it));
        Vec::from_iter(words.filter(|it| !it.is_empty()).map(str::to_owned))
    };
    let (lines, start) =
        (document.lines_of(function.span), document.text.position(body.start as usize));
    Some(Place {
        file: document.path.clone(),
        line: document.line_of(function.name),
        name: document.slice(function.name).to_owned(),
        qualified: qualified(document, function),
        first_line: lines.start,
        last_line: lines.end - 1,
        body_line: start.line,
        body_column: start.column,
        parameters: [words(between(function.span.start, function.name.start)), words(parameters)]
            .concat(),
        results: words(results),
        package: document.facts.package.clone().unwrap_or_default(),
    })
}
