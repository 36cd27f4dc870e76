//! Plans the rename of a symbol, and refuses unless the code is sure to mean the same afterwards.

mod collisions;
mod edits;
mod examples;
mod family;
mod forwarding;
mod implicit;
mod occurrences;
mod reflection;
mod shapes;
mod spelling;
mod unseen;
mod verification;

use std::collections::BTreeMap;

use afterpass_protocol::{
    self as protocol, Error, ErrorKind, Excerpt, Refusal, RefusalKind, Result, Settlement, TextEdit,
};
use afterpass_syntax::{DeclarationKind, Naming, Span};
use afterpass_workspace::Snapshot;

use self::edits::Edits;
use self::occurrences::Occurrences;
use crate::{Document, Progress, Reader, Referee, Resolution, Resolver, Symbol, Usage, describe};

const REASONS_IN_WORDS: usize = 12;

pub struct Renaming {
    /// The target first.
    pub renamed: Vec<protocol::Symbol>,
    pub edits: Vec<TextEdit>,
    /// New paths by old ones.
    pub moved: BTreeMap<String, String>,
    /// The snapshot with all of that done.
    pub candidate: Snapshot,
    /// Where text still holds the old name: before the rename, and after it.
    pub mentions: [Vec<Excerpt>; 2],
    pub settled: Vec<Settlement>,
}

/// What is to be renamed, and to what.
struct Subject<'a> {
    resolver: &'a Resolver<'a>,
    reader: Reader<'a>,
    target: Symbol,
    new: &'a str,
    /// The target, and all declarations that must keep the same name.
    family: Vec<Symbol>,
    usages: Vec<Usage>,
    /// The files whose text holds the old name in any spelling.
    with_old: Occurrences,
    with_new: Occurrences,
}

impl Subject<'_> {
    fn old(&self) -> &str {
        self.target.name()
    }

    fn includes(&self, resolution: &Resolution) -> bool {
        match resolution {
            Resolution::Resolved(symbol) => self.family.contains(symbol),
            Resolution::Ambiguous(symbols) => symbols.iter().all(|it| self.family.contains(it)),
            _ => false,
        }
    }

    /// Whether access rules and scopes let the code there name any of the family.
    fn is_within_reach(&self, document: &std::sync::Arc<Document>, span: Span) -> bool {
        self.family.iter().any(|symbol| {
            let scope = &symbol.document.model()[symbol.declaration().scope];
            match symbol.is_local() {
                true => symbol.document.path == document.path && scope.span.contains(span),
                false => self.resolver.is_accessible(symbol, document, span.start),
            }
        })
    }
}

#[derive(Default)]
struct Refusals(Vec<Refusal>);

impl Refusals {
    fn at(&mut self, reason: RefusalKind, document: &Document, name: Span, message: String) {
        self.0.push(Refusal { reason, message, excerpt: describe::excerpt(document, name) });
    }

    fn of(&mut self, reason: RefusalKind, symbol: &Symbol, message: String) {
        self.at(reason, &symbol.document, symbol.declaration().name, message);
    }

    /// An error if there are any, with one reason a place.
    fn check(&mut self, target: &Symbol, new: &str) -> Result<()> {
        let mut places = rustc_hash::FxHashSet::default();
        let mut refusals = std::mem::take(&mut self.0);
        refusals.sort_by_key(|it| it.reason);
        refusals.retain(|Refusal { excerpt: it, .. }| {
            places.insert((it.file.clone(), it.line, it.column))
        });
        let Some(first) = refusals.first() else { return Ok(()) };
        let remedy = match first.reason {
            RefusalKind::InvalidName
            | RefusalKind::Collision
            | RefusalKind::Capture
            | RefusalKind::Visibility => "Nothing was written. Choose another name.",
            RefusalKind::AmbiguousUse | RefusalKind::UnknownUse => {
                "Nothing was written. Declare the types at those places and try again, or rename \
                 by hand from the list that `afterpass refs` gives."
            }
            _ => "Nothing was written. `afterpass refs` lists the uses, for a rename by hand.",
        };
        let mut cause = format!("`{}` cannot be renamed to `{new}`:", target.qualified_name());
        for Refusal { reason, message, excerpt: it } in refusals.iter().take(REASONS_IN_WORDS) {
            cause += &format!("\n  {}:{}:{}  {reason}: {message}", it.file, it.line, it.column);
            cause += &format!("\n      {}", it.text);
        }
        if refusals.len() > REASONS_IN_WORDS {
            let more = refusals.len() - REASONS_IN_WORDS;
            cause += &format!("\n  and {more} more, which the JSON format lists");
        }
        Err(Error { refusals, ..Error::new(ErrorKind::Refused, cause, remedy) })
    }
}

fn described(symbol: &Symbol) -> String {
    format!("`{}` ({}:{})", symbol.qualified_name(), symbol.document.path, symbol.line())
}

fn naming(document: &Document) -> &'static Naming {
    &document.dialect().expect("only source files have names").naming
}

/// `written` is the name at the place that was asked about. `reader` is the resolver's.
pub fn rename<'a>(
    resolver: &'a Resolver<'a>,
    reader: Reader<'a>,
    target: (&Symbol, &str),
    new: &'a str,
    progress: Progress<'_>,
) -> Result<Renaming> {
    plan(resolver, reader, target, new, progress, &mut Referee::new(None, reader.snapshot))
}

/// As `rename`. The referee is asked only if doubtful uses are all that stands in the way.
pub fn settled_rename<'a>(
    resolver: &'a Resolver<'a>,
    reader: Reader<'a>,
    target: (&Symbol, &str),
    new: &'a str,
    progress: Progress<'_>,
    referee: &mut Referee,
) -> Result<Renaming> {
    let is_doubt =
        |it: &Refusal| matches!(it.reason, RefusalKind::AmbiguousUse | RefusalKind::UnknownUse);
    match rename(resolver, reader, target, new, progress) {
        Err(error) if !error.refusals.is_empty() && error.refusals.iter().all(is_doubt) => {
            plan(resolver, reader, target, new, progress, referee).map_err(|error| {
                let remedy = [vec![error.remedy], referee.notes()].concat().join("\n");
                Error { remedy, ..error }
            })
        }
        decided => decided,
    }
}

fn plan<'a>(
    resolver: &'a Resolver<'a>,
    reader: Reader<'a>,
    (symbol, written): (&Symbol, &str),
    new: &'a str,
    progress: Progress<'_>,
    referee: &mut Referee,
) -> Result<Renaming> {
    let target = family::principal(resolver, symbol);
    let (old, mut refusals) = (target.name(), Refusals::default());
    if written != old {
        let message = format!("`{written}` is only another name for this; rename `{old}` itself");
        refusals.of(RefusalKind::Unsupported, &target, message);
    } else if target.kind() == DeclarationKind::Module && target.declaration().inner.is_none() {
        let message = "it is a module in a file of its own, which would have to move".to_owned();
        refusals.of(RefusalKind::Unsupported, &target, message);
    } else if let Some(message) = spelling::fault(&target, &target.document, new) {
        refusals.of(RefusalKind::InvalidName, &target, message);
    }
    refusals.check(&target, new)?;

    let (family, usages) = family::of(resolver, &target);
    let usages = referee.settle(resolver, &family, usages)?;
    let is_confined = |it: &Symbol| it.is_local() && forwarding::labelled_function(it).is_none();
    let only = family.iter().all(is_confined).then_some(&*target.document.path);
    let find = |name| {
        Occurrences::find(resolver.index, reader.snapshot, only, spelling::all(&target, name))
    };
    let (with_old, with_new) = (find(old), find(new));
    let subject = Subject {
        resolver,
        reader,
        target: target.clone(),
        new,
        family,
        usages,
        with_old,
        with_new,
    };

    let edits = Edits::plan(&subject, &mut refusals);
    collisions::find(&subject, &edits, &mut refusals);
    forwarding::find(&subject, &mut refusals);
    implicit::find(&subject, &mut refusals);
    reflection::find(&subject, &edits, &mut refusals);
    unseen::find(&subject, &edits, &mut refusals);
    shapes::find(&subject, &mut refusals);
    examples::find(&subject, &mut refusals);
    refusals.check(&target, new)?;
    let candidate = edits.applied_to(reader.snapshot)?;
    verification::compare(&subject, &edits, &candidate, progress, referee, &mut refusals)?;
    refusals.check(&target, new)?;

    let mut before = subject.with_old.in_text(old, &edits);
    // Elsewhere, the name of a parameter or local is just a word.
    before
        .retain(|it| !target.is_local() || edits.documents().any(|edited| edited.path == it.file));
    let after = before.iter().map(|mention| edits.moved_excerpt(mention, &candidate)).collect();
    Ok(Renaming {
        renamed: subject.family.iter().map(describe::symbol).collect(),
        edits: edits.as_text_edits(),
        moved: edits.moved,
        candidate,
        mentions: [before, after],
        settled: referee.settlements(),
    })
}
