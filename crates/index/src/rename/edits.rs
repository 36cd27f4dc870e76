//! The text that a rename replaces.

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_protocol::{Excerpt, RefusalKind, Result, TextEdit};
use afterpass_syntax::{DeclarationKind, Expression, Family, Modifiers, ScopeId, Span};
use afterpass_workspace::{Position, Snapshot, Text};

use super::occurrences::{string_around, whole_words};
use super::spelling::{self, Respelled};
use super::{Refusals, Subject, described, naming};
use crate::{Certainty, Document, Resolution, Symbol, Usage, describe, paths};

/// A name to replace. The shorthand `{ name }` is a key and a variable, and either may stay.
#[derive(Default)]
struct Site {
    new: String,
    as_key: bool,
    as_variable: bool,
}

struct Edit {
    name: Span,
    /// The name, and in a shorthand any words that belong to its variable.
    span: Span,
    text: String,
}

struct EditedFile {
    document: Arc<Document>,
    /// In order.
    edits: Vec<Edit>,
}

#[derive(Default)]
pub struct Edits {
    files: BTreeMap<String, EditedFile>,
    /// New paths by old ones.
    pub moved: BTreeMap<String, String>,
    /// The imports that bring the new name into their scopes.
    pub imports: Vec<Symbol>,
}

struct Planner<'a> {
    subject: &'a Subject<'a>,
    refusals: &'a mut Refusals,
    sites: BTreeMap<String, (Arc<Document>, BTreeMap<Span, Site>)>,
}

impl Planner<'_> {
    fn add(&mut self, document: &Arc<Document>, name: Span, is_key: bool, is_method: bool) {
        let Subject { target, new, .. } = self.subject;
        let written = document.slice(name);
        let new = match spelling::respell(target, new, (document, written), is_method) {
            Respelled::As(new) => new,
            Respelled::Unchanged => return,
            Respelled::Impossible => {
                let message = format!("Kotlin uses it as a property, which `{new}` would not be");
                return self.refusals.at(RefusalKind::ImplicitUse, document, name, message);
            }
        };
        if let Some(message) = spelling::fault(target, document, &new).filter(|_| new != written) {
            self.refusals.at(RefusalKind::InvalidName, document, name, message);
        }
        self.put(document, name, new, is_key);
    }

    fn put(&mut self, document: &Arc<Document>, name: Span, new: String, is_key: bool) {
        let file = self.sites.entry(document.path.clone());
        let site = file.or_insert_with(|| (document.clone(), BTreeMap::new())).1.entry(name);
        let site = site.or_default();
        site.new = new;
        *(if is_key { &mut site.as_key } else { &mut site.as_variable }) = true;
    }

    fn add_declaration(&mut self, symbol: &Symbol) {
        let is_key = symbol.is_member() || symbol.is(Modifiers::REEXPORT);
        self.add(&symbol.document, symbol.declaration().name, is_key, symbol.kind().is_callable());
    }

    fn add_usage(&mut self, Usage { document, reference, certainty }: &Usage) {
        let (subject, name) = (self.subject, reference.name);
        if !subject.with_old.is_spelling(document.slice(name)) {
            return;
        }
        let resolution = subject.resolver.resolve(document, reference.expression);
        // Whatever stands before it, `#name` can only mean a member of the class around it.
        let is_own = subject.old().starts_with('#')
            && resolution == Resolution::Unknown
            && subject.target.parent().is_some_and(|class| {
                class.document.path == document.path && class.declaration().span.contains(name)
            });
        if *certainty == Certainty::Resolved || is_own || subject.includes(&resolution) {
            let is_key = !matches!(document.model()[reference.expression], Expression::Name { .. });
            let before = document.slice(Span { start: 0, end: name.start });
            return self.add(
                document,
                name,
                is_key,
                reference.call.is_some() || before.ends_with("::"),
            );
        }
        let rival = match &resolution {
            Resolution::Ambiguous(all) => all.iter().find(|it| !subject.family.contains(it)),
            _ => None,
        };
        let (reason, message) = match rival {
            Some(rival) => {
                (RefusalKind::AmbiguousUse, format!("this may mean it, or {}", described(rival)))
            }
            None => (RefusalKind::UnknownUse, "this may mean it, and no type says".to_owned()),
        };
        self.refusals.at(reason, document, name, message);
    }

    /// Also `import a as a`, and a default import that took the same name.
    fn add_imports(&mut self, document: &Arc<Document>) -> Vec<Symbol> {
        let subject = self.subject;
        let named = document.model().named(subject.old()).map(|id| Symbol::new(document, id));
        let imports = named.filter(|it| {
            let imported = it.declaration().value.filter(|_| it.kind() == DeclarationKind::Import);
            it.name() == subject.old()
                && imported
                    .is_some_and(|it| subject.includes(&subject.resolver.resolve(document, it)))
        });
        let imports: Vec<Symbol> = imports.collect();
        imports.iter().for_each(|import| self.add_declaration(import));
        imports
    }

    /// Go ties `ExampleType_Method_variant` to what it shows by that name, and `go test` checks.
    fn add_examples(&mut self, symbol: &Symbol) {
        let Subject { resolver, new, .. } = self.subject;
        let owner = resolver.owner(symbol).filter(|_| symbol.is_member());
        let prefix = owner.map_or("Example".to_owned(), |it| format!("Example{}_", it.name()));
        let folder = paths::folder(&symbol.document.path);
        let files = resolver.index.files_under(folder).iter().map(|file| file.path);
        let tests = files.filter(|path| paths::folder(path) == folder && paths::is_test(path));
        for document in tests.filter_map(|path| resolver.index.document(path)) {
            for test in document.facts.definitions.iter().filter(|it| it.is_test) {
                let shown = document.slice(test.name).strip_prefix(&prefix);
                let rest = shown.and_then(|it| it.strip_prefix(symbol.name()));
                let Some(rest) = rest.filter(|it| it.is_empty() || it.starts_with('_')) else {
                    continue;
                };
                if !new.starts_with(char::is_uppercase) {
                    let message = format!("`{new}` is not exported, and so can have no example");
                    self.refusals.at(RefusalKind::Visibility, &document, test.name, message);
                }
                self.put(&document, test.name, format!("{prefix}{new}{rest}"), false);
            }
        }
    }

    /// The strings of `__all__` and its like.
    fn add_listed_names(&mut self, document: &Arc<Document>) {
        let subject = self.subject;
        for name in whole_words(document.text.as_str(), subject.old()) {
            let is_whole =
                |string: &Span| document.slice(*string).trim_matches(['"', '\'']) == subject.old();
            let Some(string) = string_around(document, name).filter(is_whole) else { continue };
            let (resolver, old) = (subject.resolver, subject.old());
            let listed =
                || match Symbol::around(document, name.start).filter(|it| it.kind().is_type()) {
                    Some(class) => resolver.member(&class, old),
                    None => resolver.lookup(document, name.start, old),
                };
            if is_in_name_list(document, string) && subject.includes(&listed()) {
                self.add(document, name, false, false);
            }
        }
    }
}

fn is_in_name_list(document: &Document, string: Span) -> bool {
    let before = document.facts.tokens_in(Span { start: 0, end: string.start }).iter().rev();
    let mut names = before.filter(|it| it.is_name()).map(|it| it.span);
    let Some(list) = names.find(|&it| !matches!(document.slice(it), "append" | "extend")) else {
        return false;
    };
    let between = document.slice(Span { start: list.end, end: string.start });
    let is_open = between.matches(['[', '(']).count() > between.matches([']', ')']).count();
    naming(document).name_lists.has(document.slice(list)) && (is_open || !between.contains('\n'))
}

fn edit(document: &Document, name: Span, site: Site) -> Edit {
    let (model, old, new) = (document.model(), document.slice(name), site.new);
    let is_shorthand = model.references_in(name).iter().any(|it| it.is_shorthand)
        || model.named(old).any(|id| model[id].name == name && model[id].is(Modifiers::SHORTHAND));
    if !is_shorthand || site.as_key && site.as_variable {
        return Edit { name, span: name, text: new };
    }
    // In a Rust pattern, `ref mut name` becomes `key: ref mut name`.
    let before = document.facts.tokens_in(Span { start: 0, end: name.start }).iter().rev();
    let is_prefix = |span: &Span| {
        naming(document).keywords.has("mut") && matches!(document.slice(*span), "ref" | "mut")
    };
    let span = before.map(|it| it.span).take_while(is_prefix).last().unwrap_or(name).to(name);
    let prefix = document.slice(Span { end: name.start, ..span });
    let (key, variable) = if site.as_key { (&*new, old) } else { (old, &*new) };
    Edit { name, span, text: format!("{key}: {prefix}{variable}") }
}

impl Edits {
    pub(super) fn plan(subject: &Subject<'_>, refusals: &mut Refusals) -> Self {
        let mut planner = Planner { subject, refusals, sites: BTreeMap::new() };
        let mut planned = Self::default();
        subject.family.iter().for_each(|symbol| planner.add_declaration(symbol));
        subject.usages.iter().for_each(|usage| planner.add_usage(usage));
        if subject.target.family() == Family::Go && subject.old().starts_with(char::is_uppercase) {
            let documented = subject.family.iter().filter(|it| !it.is_local());
            documented.for_each(|symbol| planner.add_examples(symbol));
        }
        for document in &subject.with_old.sources {
            planned.imports.extend(planner.add_imports(document));
            planner.add_listed_names(document);
        }
        for (path, (document, sites)) in planner.sites {
            let edits = sites.into_iter().map(|(name, site)| edit(&document, name, site)).collect();
            planned.files.insert(path, EditedFile { document, edits });
        }
        for symbol in &subject.family {
            let path = &symbol.document.path;
            if naming(&symbol.document).files_are_named_after_types
                && symbol.declaration().scope == ScopeId::FILE
                && paths::stem(path) == symbol.name()
            {
                let (folder, file) = path.split_at(path.len() - paths::file_name(path).len());
                let new_path = format!("{folder}{}", file.replacen(symbol.name(), subject.new, 1));
                planned.moved.insert(path.clone(), new_path);
            }
        }
        planned
    }

    pub fn documents(&self) -> impl Iterator<Item = &Arc<Document>> {
        self.files.values().map(|file| &file.document)
    }

    fn of(&self, path: &str) -> &[Edit] {
        self.files.get(path).map_or(&[], |file| &file.edits)
    }

    pub fn covers(&self, path: &str, span: Span) -> bool {
        self.of(path).iter().any(|edit| edit.span.contains(span))
    }

    pub fn new_path<'a>(&'a self, path: &'a str) -> &'a str {
        self.moved.get(path).map_or(path, String::as_str)
    }

    /// The path and offset that a place in the renamed snapshot had before.
    pub fn origin<'a>(&'a self, path: &'a str, offset: u32) -> (&'a str, u32) {
        let path = self.moved.iter().find(|(_, new)| *new == path).map_or(path, |(old, _)| old);
        let (mut old_end, mut new_end) = (0, 0);
        for edit in self.of(path) {
            let start = new_end + (edit.span.start - old_end);
            if offset < start {
                break;
            }
            (old_end, new_end) = (edit.span.end, start + edit.text.len() as u32);
            if offset < new_end {
                return (path, edit.name.start);
            }
        }
        (path, old_end + (offset - new_end))
    }

    /// `mention` as it is in `candidate`.
    pub fn moved_excerpt(&self, mention: &Excerpt, candidate: &Snapshot) -> Excerpt {
        let moved = self.files.get(&mention.file).and_then(|file| {
            let offset =
                |column| file.document.text.offset(Position { line: mention.line, column });
            let (start, end) = (offset(mention.column)?, offset(mention.end_column)?);
            let earlier = file.edits.iter().take_while(|edit| edit.span.end as usize <= start);
            let (added, removed) = earlier.fold((0, 0), |(added, removed), edit| {
                (added + edit.text.len(), removed + (edit.span.end - edit.span.start) as usize)
            });
            let mut renamed = Document::empty(self.new_path(&mention.file));
            renamed.text = Text::decode(candidate.read(&renamed.path).ok()?)?;
            Some(describe::excerpt(
                &renamed,
                Span::new(start + added - removed, end + added - removed),
            ))
        });
        moved.unwrap_or_else(|| mention.clone())
    }

    pub fn as_text_edits(&self) -> Vec<TextEdit> {
        self.files.values().flat_map(EditedFile::as_text_edits).collect()
    }

    pub fn applied_to(&self, snapshot: &Snapshot) -> Result<Snapshot> {
        let mut files = Vec::new();
        for (path, file) in &self.files {
            // The cached text may be of a checkout with other line ends.
            let text = Text::decode(snapshot.read(path)?).unwrap_or_default();
            files.push((path.clone(), None));
            files.push((self.new_path(path).to_owned(), Some(text.edited(&file.as_text_edits())?)));
        }
        files.retain(|(path, bytes)| bytes.is_some() || self.moved.contains_key(path));
        Ok(snapshot.with_files(files))
    }
}

impl EditedFile {
    fn as_text_edits(&self) -> Vec<TextEdit> {
        let position = |offset: u32| self.document.text.position(offset as usize);
        let convert = |edit: &Edit| {
            let (start, end) = (position(edit.span.start), position(edit.span.end));
            TextEdit {
                file: self.document.path.clone(),
                line: start.line,
                column: start.column,
                end_line: end.line,
                end_column: end.column,
                new_text: edit.text.clone(),
            }
        };
        self.edits.iter().map(convert).collect()
    }
}
