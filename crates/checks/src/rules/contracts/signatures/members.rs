//! Compares what one public name meant in the base with what it means in head.

use std::collections::BTreeMap;

use afterpass_index::{Resolution, Symbol, paths};
use afterpass_syntax::{Access, DeclarationKind as Kind, Family, Modifiers, Names, ScopeId};

use super::Comparison;
use super::breaks::{Break, Fate};
use super::declared::{
    exported_name, exporter, has_annotation, is_offered, is_open, named_in, receiver_name, shell,
    signature,
};
use super::shape::Shapes;
use super::surface::{Module, Surface};
use crate::rules::contracts::place::change_of;

/// The key of all constructors, which no member can be called.
const CONSTRUCTOR: &str = "()";
/// Python classes whose fields are the parameters of their constructor.
const RECORDS: Names = Names("*dataclass define frozen attr.s attrs.*");
/// Library types that have few members of their own, or none.
const PLAIN_SUPERTYPES: Names = Names(
    "object ABC Generic Protocol *Enum *Flag NamedTuple TypedDict BaseModel *Exception *Error \
     dict list str int",
);
const EVERY_OBJECT_HAS: Names = Names("__repr__ __str__ __eq__ __hash__ toString equals hashCode");

type Members = BTreeMap<String, Vec<Symbol>>;

impl Comparison<'_> {
    /// Several on one side are overloads, or the same declaration for several platforms.
    pub(super) fn compare(&mut self, old: &[Symbol], new: &[Symbol]) {
        let shapes = Shapes { base: &self.base.resolver, head: &self.head.resolver };
        let (old, new) = (as_called(old), as_called(new));
        let mut pairs = Vec::new();
        for before in old.iter().filter(|it| is_offered(it) || exporter(it).is_some()) {
            let is_alike = |it: &&Symbol| it.kind().is_type() == before.kind().is_type();
            let mut candidates: Vec<&Symbol> = new.iter().filter(is_alike).collect();
            candidates.sort_by_key(|it| it.document.path != before.document.path);
            if is_spelled_out(before, &candidates) {
                continue;
            }
            if let Some(kept) = candidates.iter().find(|it| shapes.breaks(before, it).is_none()) {
                pairs.push((before.clone(), (*kept).clone()));
                continue;
            }
            let is_fresh =
                |it: &&&Symbol| old.iter().all(|other| shapes.breaks(other, it).is_some());
            let fate = match candidates.iter().find(is_fresh) {
                Some(&after) => {
                    Fate::Changed(after.clone(), shapes.breaks(before, after).unwrap_or_default())
                }
                None if candidates.is_empty() => continue,
                None => Fate::OverloadRemoved,
            };
            self.breaks.push(Break::of(before, fate));
        }
        for (before, after) in pairs {
            if let Some(after) = self.behind_alias(&before, after) {
                self.compare_members(&before, &after);
            }
        }
    }

    /// A type that has become an alias is compared with what that stands for.
    fn behind_alias(&self, old: &Symbol, new: Symbol) -> Option<Symbol> {
        let has_members = |it: &Symbol| {
            let shell = shell(it);
            shell.kind().is_type() && shell.kind() != Kind::Alias || shell.kind() == Kind::Variant
        };
        match new.declaration().declared_type {
            _ if !has_members(old) => None,
            _ if has_members(&new) => Some(new),
            Some(target) => {
                self.head.resolver.resolve(&new.document, target).symbol().filter(has_members)
            }
            None => None,
        }
    }

    fn compare_members(&mut self, old: &Symbol, new: &Symbol) {
        if !self.compared.insert((old.clone(), new.clone())) {
            return;
        }
        let (before, after) = (members(self.base, old), members(self.head, new));
        for (name, olds) in &before {
            let Some(first) = olds.iter().find(|it| is_offered(it)) else { continue };
            let news = after.get(name).map_or(&[][..], Vec::as_slice);
            let open: Vec<Symbol> = news.iter().filter(|it| is_open(it)).cloned().collect();
            if !open.is_empty() {
                self.compare(olds, &open);
            } else if let Some(hidden) = news.first() {
                self.breaks.push(Break::of(first, Fate::Hidden(hidden.clone())));
            } else if self.is_lost(first, olds, old, new) {
                let fresh =
                    after.iter().filter(|it| !before.contains_key(it.0)).flat_map(|it| it.1);
                let fate = self.fate_among(first, fresh);
                self.breaks.push(Break::of(first, fate));
            }
        }
        for (name, news) in
            after.iter().filter(|it| !before.get(it.0).is_some_and(|it| it.iter().any(is_open)))
        {
            let was_inherited = || {
                !matches!(
                    self.base.resolver.member(old, name),
                    Resolution::Missing(_) | Resolution::Unknown | Resolution::External(_)
                ) && !before.contains_key(name)
            };
            let Some(member) = news.iter().find(|it| is_open(it)) else { continue };
            if self.takes_a_place(member) || member.is(Modifiers::OVERRIDE) || was_inherited() {
                continue;
            }
            match demand(old, &before, member, news) {
                Some(how) => self.breaks.push(Break::of(old, Fate::Demands(member.clone(), how))),
                None if is_offered(member) => self.added.push(member.clone()),
                None => {}
            }
        }
    }

    /// Whether `new` neither declares nor may inherit `member`.
    fn is_lost(
        &mut self,
        member: &Symbol,
        overloads: &[Symbol],
        old: &Symbol,
        new: &Symbol,
    ) -> bool {
        if member.kind() == Kind::Constructor {
            let is_made_otherwise = !supertype_names(new).is_empty()
                && member.family() != Family::Jvm
                || has_annotation(new, RECORDS)
                || has_annotation(new, Names("*Constructor"));
            return !is_made_otherwise && member.parameters().next().is_some();
        }
        let inherited = match self.head.resolver.member(&shell(new), member.name()) {
            Resolution::Resolved(inherited) if is_open(&inherited) => vec![inherited],
            Resolution::Ambiguous(inherited) => inherited,
            _ => return !self.may_come_from_elsewhere(member, old, new),
        };
        self.compare(overloads, &inherited);
        false
    }

    /// From a library's supertype, a generator or a spread object, none of which can be seen.
    fn may_come_from_elsewhere(&self, member: &Symbol, old: &Symbol, new: &Symbol) -> bool {
        let known = self.head.resolver.supertypes(new).known;
        let mut unseen = Vec::from_iter(known.iter().chain([new]).flat_map(supertype_names));
        unseen.retain(|name| {
            !PLAIN_SUPERTYPES.has(name) && known.iter().all(|it| it.name() != *name)
        });
        // These languages need not say that a method overrides.
        let overrides_silently = matches!(member.family(), Family::Python | Family::JavaScript)
            && member.kind().is_callable();
        let code = member.document.slice(member.declaration().span);
        member.is(Modifiers::OVERRIDE)
            || EVERY_OBJECT_HAS.has(member.name())
            || code.contains("super().") && member.family() == Family::Python
            || !unseen.is_empty() && overrides_silently
            || supertype_names(new)
                .iter()
                .any(|it| unseen.contains(it) && !supertype_names(old).contains(it))
            || has_annotation(new, Names("Getter Setter Data Value lombok.*"))
            || shell(new).name().is_empty()
                && new.document.slice(new.declaration().span).contains("...")
    }

    /// A type that is not public lends its members to the public ones below it.
    pub(super) fn compare_as_supertype(&mut self, old: &Symbol) {
        let head = change_of(self.context, &old.document.path).and_then(|it| it.head.as_ref());
        let namesakes = head.map(|it| named_in(it, ScopeId::FILE, old.name())).unwrap_or_default();
        let Some(new) = namesakes.into_iter().find(|it| it.kind() == old.kind()) else { return };
        let (breaks, added) = (self.breaks.len(), self.added.len());
        self.compare_members(old, &new);
        self.added.truncate(added);
        let mut found = self.breaks.split_off(breaks);
        found.retain(|it| {
            it.old.as_ref().is_some_and(|it| it != old && it.kind() != Kind::Constructor)
        });
        if found.is_empty() || !self.head.is_rarely_named(&new) {
            return;
        }
        let mut heirs = self.head.resolver.subtypes(&new);
        heirs.retain(|it| !self.head.exposures(&Module::of(it), exported_name(it)).is_empty());
        let is_inherited = |it: &Break| {
            let name = it.old.as_ref().map_or("", Symbol::name);
            heirs.iter().any(|heir| heir.members().all(|own| own.name() != name))
        };
        self.breaks.extend(found.into_iter().filter(is_inherited));
    }
}

fn supertype_names(of: &Symbol) -> Vec<&str> {
    let written =
        of.declaration().supertypes.iter().filter_map(|&id| of.document.model().last_name(id));
    written.map(|span| of.document.slice(span)).collect()
}

/// Whether overloads now do what a parameter's default did.
fn is_spelled_out(old: &Symbol, overloads: &[&Symbol]) -> bool {
    let names = |it: &Symbol| Vec::from_iter(it.parameters().map(|it| it.name().to_owned()));
    let (all, required) =
        (names(old), old.parameters().filter(|it| !it.is(Modifiers::OPTIONAL)).count());
    required < all.len()
        && (required..=all.len()).all(|count| overloads.iter().any(|it| names(it) == all[..count]))
}

/// What callers see of a function with overload signatures.
fn as_called(symbols: &[Symbol]) -> Vec<Symbol> {
    let is_signature = |it: &Symbol| it.is(Modifiers::SIGNATURE);
    let has_both = symbols.iter().any(is_signature) && !symbols.iter().all(is_signature);
    let is_seen = |it: &&Symbol| {
        !has_both || !it.kind().is_callable() || is_signature(it) != (it.family() == Family::Python)
    };
    symbols.iter().filter(is_seen).cloned().collect()
}

/// Those in its own brackets, and the methods that the changed files give it.
fn members(surface: &Surface<'_>, of: &Symbol) -> Members {
    let mut found: Vec<Symbol> = shell(of).members().collect();
    let companions = Vec::from_iter(found.extract_if(.., |it| it.is(Modifiers::COMPANION)));
    found.extend(companions.iter().flat_map(Symbol::members));
    let is_near = |path: &str| match of.family() {
        Family::Go => paths::folder(path) == paths::folder(&of.document.path),
        family => family == Family::Rust,
    };
    for document in
        surface.changed.iter().filter(|it| is_near(&it.path) && surface.mentions(it, of.name()))
    {
        let blocks = Symbol::all_in(document).filter(|it| receiver_name(it) == Some(of.name()));
        let attached = blocks.flat_map(|it| {
            if it.kind() == Kind::Extension { it.members().collect() } else { vec![it] }
        });
        let is_own = |it: &Symbol| {
            of.family() == Family::Go
                || !it.is(Modifiers::OVERRIDE)
                    && surface.resolver.owner(it).is_some_and(|it| it == *of)
        };
        found.extend(attached.filter(is_own));
    }
    let mut members = Members::new();
    for member in found.into_iter().filter(|it| it.kind() != Kind::Parameter) {
        let name = if member.kind() == Kind::Constructor { CONSTRUCTOR } else { member.name() };
        if !name.is_empty() {
            members.entry(name.to_owned()).or_default().push(member.clone());
        }
    }
    members
}

/// What a new member asks of the code that implements or makes its type.
fn demand(
    owner: &Symbol,
    before: &Members,
    member: &Symbol,
    overloads: &[Symbol],
) -> Option<String> {
    let (name, declaration) = (member.name(), member.declaration());
    let is_sealed = owner.is(Modifiers::SEALED)
        || owner.family() == Family::Go
            && before.values().flatten().any(|it| it.declaration().access != Access::Public)
        || owner.family() == Family::Rust && signature(owner).contains("Sealed")
        || before.get(CONSTRUCTOR).is_some_and(|all| !all.iter().any(is_open));
    let is_in_protocol = owner.family() == Family::Python && owner.kind() == Kind::Interface;
    let needs_arguments = |it: &Symbol| {
        it.parameters()
            .any(|it| !it.is(Modifiers::OPTIONAL | Modifiers::VARIADIC | Modifiers::KEYWORDS))
    };
    let had_default_constructor = !before.contains_key(CONSTRUCTOR)
        && owner.declaration().body.is_some()
        && owner.document.facts.errors.is_empty()
        && !has_annotation(owner, RECORDS)
        && (owner.family() == Family::Jvm || owner.declaration().supertypes.is_empty());
    let is_record_field = member.kind() == Kind::Field
        && has_annotation(owner, RECORDS)
        && declaration.value.is_none()
        && !member.document.slice(declaration.span).contains("ClassVar");
    match member.kind() {
        Kind::Constructor if had_default_constructor && overloads.iter().all(needs_arguments) => {
            Some("can no longer be made without arguments".to_owned())
        }
        _ if is_record_field => Some(format!("gains the required field `{name}`")),
        kind if kind.is_type() && kind != Kind::Alias || is_sealed => None,
        Kind::Field if member.is(Modifiers::ABSTRACT) => {
            Some(format!("gains the required member `{name}`"))
        }
        _ if member.is(Modifiers::ABSTRACT) || is_in_protocol => {
            Some(format!("gains `{name}`, which every implementation must now supply"))
        }
        _ => None,
    }
}
