//! Subtypes and supertypes, and the members that take each other's place.

use afterpass_syntax::{Access, DeclarationKind as Kind, Family, Modifiers};
use rustc_hash::FxHashSet;

use super::lineage::bindings_of;
use super::meaning::{Bindings, Meaning, Query, is_kotlin};
use super::types::substitute;
use super::{Resolver, Supertypes, Symbol, Type, library};
use crate::Mention;

impl Resolver<'_> {
    /// The type that a member belongs to, also through a Go receiver or a Rust `impl`.
    pub fn owner(&self, member: &Symbol) -> Option<Symbol> {
        match member.parent().filter(|_| member.is_member()) {
            Some(block) if block.kind() == Kind::Extension => self.extended(&block),
            None if member.is_member() => self.extended(member),
            parent => parent,
        }
    }

    /// With the traits of a Rust type, and the types that a Go type embeds.
    pub fn supertypes(&self, of: &Symbol) -> Supertypes {
        let lineage = self.lineage(of);
        let is_complete = lineage.foreign().next().is_none();
        Supertypes { known: lineage.declared().skip(1).cloned().collect(), is_complete }
    }

    /// All below a type, anonymous ones too. For a Rust trait, its `impl`s; for a Go interface,
    /// the types that have all its methods.
    pub fn subtypes(&self, of: &Symbol) -> Vec<Symbol> {
        if of.family() == Family::Go && of.kind() == Kind::Interface {
            return self.satisfying(of);
        }
        let (mut below, mut seen) = (vec![of.clone()], FxHashSet::from_iter([of.clone()]));
        let mut next = 0;
        while let Some(above) = below.get(next).cloned() {
            next += 1;
            below.extend(
                self.direct_subtypes(&above).into_iter().filter(|it| seen.insert(it.clone())),
            );
        }
        below.split_off(1)
    }

    fn direct_subtypes(&self, of: &Symbol) -> Vec<Symbol> {
        if of.name().is_empty() {
            return Vec::new();
        }
        let candidates = match of.family() {
            Family::Rust => self.impls_naming(of.name()),
            family => {
                let files = self.index.mentions(family, of.name());
                let heirs =
                    files.iter().filter(|(file, _)| family != Family::Python || file.has_types());
                let documents: Vec<_> =
                    heirs.filter_map(|(file, _)| self.index.document(file.path)).collect();
                documents.iter().flat_map(Symbol::all_in).filter(|it| it.kind().is_type()).collect()
            }
        };
        let extends = |it: &Symbol| {
            it.declaration().supertypes.iter().any(|&written| {
                matches!(self.type_named(&it.document, written), Type::Declared(above, _) if self.are_namesakes(&above, of))
            })
        };
        candidates.into_iter().filter(extends).collect()
    }

    fn required_methods(&self, interface: &Symbol) -> Vec<Symbol> {
        let lineage = self.lineage(interface);
        lineage.declared().flat_map(|it| it.members().collect::<Vec<_>>()).collect()
    }

    fn has_all(&self, candidate: &Symbol, required: &[Symbol]) -> bool {
        required.iter().all(|method| {
            match self.member_of(
                &self.own_type(candidate),
                &Query::plain(&candidate.document, method.name()),
            ) {
                Meaning::Found(found) => {
                    found.symbols[0].parameters().count() == method.parameters().count()
                }
                _ => false,
            }
        })
    }

    /// The Go methods of that name, in types and in interfaces.
    fn go_methods_named(&self, name: &str) -> Vec<Symbol> {
        let mut files = self.index.mentions(Family::Go, name);
        files.retain(|(_, how)| how.contains(Mention::DEFINED));
        let documents = files.iter().filter_map(|(file, _)| self.index.document(file.path));
        let named = |document| {
            Symbol::all_in(&document)
                .filter(|it| it.name() == name && it.is_member())
                .collect::<Vec<_>>()
        };
        documents.flat_map(named).filter(|it| it.kind() == Kind::Function).collect()
    }

    fn satisfying(&self, interface: &Symbol) -> Vec<Symbol> {
        let required = self.required_methods(interface);
        let rarest =
            required.iter().min_by_key(|it| self.index.mentions(Family::Go, it.name()).len());
        let methods = rarest.map(|it| self.go_methods_named(it.name())).unwrap_or_default();
        let mut types: Vec<Symbol> = methods.iter().filter_map(|it| self.owner(it)).collect();
        types.dedup();
        types.retain(|it| it != interface && self.has_all(it, &required));
        types
    }

    /// Whether `lower`, in a subtype, takes the place of `upper`.
    pub(super) fn overrides(&self, lower: &Symbol, upper: &Symbol, bindings: &Bindings) -> bool {
        if lower.family() != Family::Jvm || lower.kind() != Kind::Function {
            return lower.family() != Family::Jvm || lower.kind() == upper.kind();
        }
        let taken = |parameter: &Symbol| {
            let written = parameter
                .declaration()
                .declared_type
                .map(|it| self.type_named(&parameter.document, it));
            substitute(&written.unwrap_or_default(), bindings)
        };
        let is_variable =
            |it: &Type| matches!(it, Type::Declared(it, _) if it.kind() == Kind::TypeParameter);
        let text =
            |it: &Symbol| it.declaration().type_span.map(|span| it.document.slice(span).to_owned());
        let is_same = |(one, other): (Symbol, Symbol)| match (taken(&one), taken(&other)) {
            (this, that)
                if is_variable(&that) && (is_variable(&this) || lower.is(Modifiers::OVERRIDE)) =>
            {
                true
            }
            (Type::Declared(one, _), Type::Declared(other, _)) => self.are_namesakes(&one, &other),
            (Type::External(one, these), Type::External(other, those)) => {
                library::is_same_on_the_jvm(&one, &other)
                    && (one != "Array" || these == those || are_type_parameters(&these, &those))
            }
            (Type::Function(_), Type::Function(_)) => true,
            _ => text(&one) == text(&other),
        };
        upper.kind() == Kind::Function
            && lower.parameters().count() == upper.parameters().count()
            && lower.parameters().zip(upper.parameters()).all(is_same)
    }

    /// The project's members that `member` overrides or implements.
    pub fn overridden(&self, member: &Symbol) -> Vec<Symbol> {
        let holder = match member.family() {
            Family::Go => self.owner(member),
            _ => member.parent().filter(|_| member.is_member()),
        };
        let Some(holder) = holder.filter(|_| can_be_overridden(member)) else { return Vec::new() };
        if member.family() == Family::Go {
            let mut required = self.go_methods_named(member.name());
            required.retain(|it| {
                let interface =
                    it.parent().filter(|it| it.kind() == Kind::Interface && *it != holder);
                interface.is_some_and(|it| self.has_all(&holder, &self.required_methods(&it)))
            });
            return required;
        }
        let lineage = self.lineage(&holder);
        let mut bindings = Bindings::new();
        let mut above = Vec::new();
        for supertype in lineage.types.iter().skip(1) {
            if let Type::Declared(supertype, arguments) = supertype {
                bindings.extend(bindings_of(supertype, arguments));
                above.extend(
                    supertype
                        .members()
                        .filter(|it| it.name() == member.name() && can_be_overridden(it)),
                );
            }
        }
        above.retain(|upper| self.overrides(member, upper, &bindings));
        let inherited = lineage
            .declared()
            .skip(1)
            .filter(|_| member.family() == Family::Jvm)
            .flat_map(|it| it.members().collect::<Vec<_>>());
        above.extend(
            inherited
                .filter(|upper| is_accessor_of(member, upper) || is_accessor_of(upper, member)),
        );
        above
    }

    /// The members that override or implement `member`.
    pub fn implementations(&self, member: &Symbol) -> Vec<Symbol> {
        let Some(holder) =
            member.parent().filter(|_| member.is_member() && can_be_overridden(member))
        else {
            return Vec::new();
        };
        let in_subtype = |subtype: &Symbol| -> Vec<Symbol> {
            // A class can also meet an interface with what it inherits from elsewhere.
            let lineage = self.lineage(subtype);
            let holders = lineage.declared().take_while(|it| !self.are_namesakes(it, &holder));
            let query = Query::plain(&subtype.document, member.name());
            holders.flat_map(|it| self.own_members(it, &[], &query, &mut Vec::new())).collect()
        };
        let mut seen = FxHashSet::from_iter(self.namesakes(member));
        let subtypes = self.subtypes(&holder);
        let accessors =
            subtypes.iter().flat_map(Symbol::members).filter(|it| is_accessor_of(it, member));
        let mut below: Vec<Symbol> =
            subtypes.iter().flat_map(in_subtype).chain(accessors).collect();
        below.retain(|it| seen.insert(it.clone()) && can_be_overridden(it));
        if member.family() == Family::Jvm {
            below.retain(|it| {
                self.overridden(it).iter().any(|it| self.are_namesakes(it, member))
                    || self.overrides(it, member, &Vec::new())
            });
        }
        below
    }
}

/// Whether a Java method is the getter or setter of a Kotlin property.
fn is_accessor_of(method: &Symbol, property: &Symbol) -> bool {
    let is_pair = method.kind() == Kind::Function
        && property.kind() == Kind::Field
        && is_kotlin(&property.document)
        && !is_kotlin(&method.document);
    is_pair && library::accessors_of(property.name()).iter().any(|name| name == method.name())
}

/// Arrays of type parameters are the same once those are erased.
fn are_type_parameters(these: &[Type], those: &[Type]) -> bool {
    these
        .iter()
        .chain(those)
        .all(|it| matches!(it, Type::Declared(it, _) if it.kind() == Kind::TypeParameter))
}

fn can_be_overridden(member: &Symbol) -> bool {
    let declaration = member.declaration();
    match member.family() {
        _ if declaration.kind == Kind::Constructor || declaration.access == Access::Private => {
            false
        }
        Family::Go => declaration.kind == Kind::Function,
        Family::Jvm if !is_kotlin(&member.document) => {
            declaration.kind == Kind::Function && !member.is(Modifiers::STATIC)
        }
        Family::Jvm => !declaration.kind.is_type(),
        _ => declaration.kind != Kind::Variant,
    }
}
