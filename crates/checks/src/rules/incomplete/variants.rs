//! Closed sets of alternatives that the change added to.

use afterpass_index::{Resolver, Symbol, Type, paths};
use afterpass_syntax::{DeclarationKind, Expression, ExpressionId, Family, Modifiers, Names, Span};

use super::edits::Edits;
use super::revisions::Revisions;
use super::tokens::{texts_in, unquoted};

const ENUM_BASES: Names = Names("*Enum *Flag *Choices");

/// An enum, a sealed type, a union, or a Go type with its constants.
pub struct Grown {
    pub owner: Symbol,
    /// Those of the base that are still there.
    pub old: Vec<Variant>,
    pub new: Vec<Variant>,
}

pub struct Variant {
    /// `None` for a literal of a union.
    pub symbol: Option<Symbol>,
    pub name: String,
    /// The strings by which a `switch` on a tag would know it.
    pub tags: Vec<String>,
}

impl Variant {
    fn of(symbol: Symbol) -> Self {
        Self { name: symbol.name().to_owned(), symbol: Some(symbol), tags: Vec::new() }
    }

    pub fn answers_to(&self, label: &str) -> bool {
        self.name == label || self.tags.iter().any(|tag| tag == label)
    }
}

pub fn grown(revisions: &Revisions<'_>) -> Vec<Grown> {
    let (edits, head) = (Edits::of(revisions.context), &revisions.head);
    let unions = edits
        .changed
        .iter()
        .map(|it| it.after.clone())
        .filter(|it| it.kind() == DeclarationKind::Alias);
    let literals = revisions
        .context
        .sources()
        .filter(|(file, head)| {
            file.base.is_some() && head.language.is_some_and(|it| it.family == Family::Python)
        })
        .flat_map(|(_, document)| {
            Symbol::all_in(document).filter(|it| {
                !it.is_local()
                    && it.kind() == DeclarationKind::Variable
                    && is_literal_type(it)
                    && !revisions.is_untouched(document, it.declaration().span)
            })
        });
    let mut owners: Vec<Symbol> = Vec::new();
    for owner in edits.added.iter().flat_map(|it| owners_of(head, it)).chain(unions).chain(literals)
    {
        if !owners.contains(&owner) {
            owners.push(owner);
        }
    }
    let compare = |owner: Symbol| {
        let before = variants_of(revisions.base()?, &revisions.former(&owner)?);
        let was_there = |variant: &Variant| before.iter().any(|it| it.name == variant.name);
        let (old, new): (Vec<_>, Vec<_>) =
            variants_of(head, &owner).into_iter().partition(was_there);
        // With a variant gone too, this is a rename or a new design; stale references tell.
        (old.len() == before.len() && old.len() > 1 && !new.is_empty()).then_some(Grown {
            owner,
            old,
            new,
        })
    };
    owners.into_iter().filter_map(compare).collect()
}

fn is_literal_type(symbol: &Symbol) -> bool {
    texts_in(&symbol.document, symbol.declaration().span).take(8).any(|it| it == "Literal")
}

fn is_enum(symbol: &Symbol) -> bool {
    let model = symbol.document.model();
    let mut supertypes =
        symbol.declaration().supertypes.iter().filter_map(|&it| model.last_name(it));
    symbol.kind() == DeclarationKind::Enum
        || symbol.family() == Family::Python
            && supertypes.any(|it| ENUM_BASES.has(symbol.document.slice(it)))
}

/// The sets to which a new symbol is an addition.
fn owners_of(resolver: &Resolver<'_>, added: &Symbol) -> Vec<Symbol> {
    match added.kind() {
        DeclarationKind::Variant | DeclarationKind::Field => {
            added.parent().filter(is_enum).into_iter().collect()
        }
        DeclarationKind::Variable if added.family() == Family::Go => {
            constant_type(resolver, added).into_iter().collect()
        }
        kind if kind.is_type() && added.family() == Family::Jvm => {
            direct_supertypes(resolver, added).filter(|it| it.is(Modifiers::SEALED)).collect()
        }
        _ => Vec::new(),
    }
}

fn declared(resolver: &Resolver<'_>, symbol: &Symbol, named: ExpressionId) -> Option<Symbol> {
    match resolver.type_named(&symbol.document, named) {
        Type::Declared(it, _) => Some(it),
        _ => None,
    }
}

fn direct_supertypes<'a>(
    resolver: &'a Resolver<'_>,
    symbol: &'a Symbol,
) -> impl Iterator<Item = Symbol> {
    let all = Vec::from_iter(
        symbol.declaration().supertypes.iter().filter_map(|&it| declared(resolver, symbol, it)),
    );
    all.into_iter()
}

/// A Go constant's type. One that is only a name repeats the constant above it.
fn constant_type(resolver: &Resolver<'_>, constant: &Symbol) -> Option<Symbol> {
    let document = &constant.document;
    let start = Span { start: 0, end: constant.declaration().name.start };
    let tokens = document.facts.tokens_in(start).iter().rev().map(|it| document.slice(it.span));
    tokens.take(4000).find(|it| matches!(*it, "const" | "var")).filter(|it| *it == "const")?;
    let earlier =
        (0..=constant.id.0).rev().map(|id| constant.sibling(afterpass_syntax::DeclarationId(id)));
    let mut earlier = earlier.take_while(|it| it.kind() == DeclarationKind::Variable);
    let explicit = earlier
        .find(|it| it.declaration().declared_type.is_some() || it.declaration().value.is_some())?;
    declared(resolver, &explicit, explicit.declaration().declared_type?)
}

fn variants_of(resolver: &Resolver<'_>, owner: &Symbol) -> Vec<Variant> {
    let symbols: Vec<Symbol> = if is_enum(owner) {
        let is_variant = |it: &Symbol| {
            it.kind() == DeclarationKind::Variant
                || it.kind() == DeclarationKind::Field && owner.family() == Family::Python
        };
        owner.members().filter(|it| is_variant(it) && !it.name().starts_with('_')).collect()
    } else if owner.is(Modifiers::SEALED) {
        let below = resolver.subtypes(owner).into_iter();
        below.filter(|it| direct_supertypes(resolver, it).any(|it| it == *owner)).collect()
    } else if owner.family() == Family::Go {
        let folder = paths::folder(&owner.document.path);
        let files =
            resolver.index.mentions(Family::Go, owner.name()).into_iter().filter(|(file, _)| {
                paths::folder(file.path) == folder && !paths::is_test(file.path)
            });
        let all = files
            .filter_map(|(file, _)| resolver.index.document(file.path))
            .flat_map(|it| Vec::from_iter(Symbol::all_in(&it)));
        let constants = all.filter(|it| {
            it.kind() == DeclarationKind::Variable && !it.is_local() && it.name() != "_"
        });
        constants.filter(|it| constant_type(resolver, it).as_ref() == Some(owner)).collect()
    } else {
        return parts_of_union(resolver, owner);
    };
    symbols.into_iter().map(Variant::of).collect()
}

fn parts_of_union(resolver: &Resolver<'_>, alias: &Symbol) -> Vec<Variant> {
    let (document, declaration) = (&alias.document, alias.declaration());
    let model = document.model();
    let strings = |symbol: &Symbol| {
        let texts = texts_in(&symbol.document, symbol.declaration().span);
        Vec::from_iter(
            texts.filter(|it| it.ends_with(['"', '\''])).map(|it| unquoted(it).to_owned()),
        )
    };
    let literal = |name: String| Variant { symbol: None, name, tags: Vec::new() };
    if is_literal_type(alias) {
        return strings(alias).into_iter().map(literal).collect();
    }
    let (mut variants, mut pending) = (Vec::new(), Vec::from_iter(declaration.declared_type));
    while let Some(part) = pending.pop() {
        let tagged = |symbol: Symbol| {
            let tags = symbol
                .members()
                .map(|it| strings(&it))
                .filter(|it| it.len() == 1)
                .flatten()
                .collect();
            Variant { tags, ..Variant::of(symbol) }
        };
        match &model[part] {
            Expression::Union { parts, is_intersection: false } => {
                pending.extend(parts.iter().rev())
            }
            Expression::Literal { span, .. } => {
                variants.push(literal(unquoted(document.slice(*span)).to_owned()))
            }
            Expression::Anonymous(id) => {
                let variant = tagged(alias.sibling(*id));
                variants.push(Variant { name: variant.tags.join(" "), symbol: None, ..variant });
            }
            _ => match declared(resolver, alias, part) {
                Some(symbol) => variants.push(tagged(symbol)),
                None => return Vec::new(),
            },
        }
    }
    variants
}
