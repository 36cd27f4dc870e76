//! Symbols that something calls without a reference in the project: the language, a library or a
//! framework.

use afterpass_protocol::RefusalKind;
use afterpass_syntax::{Access, DeclarationKind, Family, Modifiers, Names, Span};

use super::{Refusals, Subject, naming};
use crate::{Resolution, Resolver, Symbol, Type, words};

/// Go packages that take any value, and ask for none but the implicit members.
const UNDEMANDING_PACKAGES: Names = Names(
    "fmt.* log.* log/* testing.* reflect.* errors.* encoding/* encoding.* slices.* maps.* sync.* \
     context.* *testify*",
);

pub fn find(subject: &Subject<'_>, refusals: &mut Refusals) {
    // The others are the accessors of a property.
    for symbol in subject.family.iter().filter(|it| it.name() == subject.old()) {
        if is_special(symbol, subject.old()) {
            let message = "the language or its tools find it by this name".to_owned();
            refusals.of(RefusalKind::ImplicitUse, symbol, message);
        } else if let Some(word) = binding_word(symbol) {
            let message = format!("`{word}` makes its name part of what it does");
            refusals.of(RefusalKind::ImplicitUse, symbol, message);
        } else if is_injected(symbol) {
            let message = "a framework fills this parameter in by its name".to_owned();
            refusals.of(RefusalKind::ImplicitUse, symbol, message);
        } else if is_serialised(symbol) {
            let message = "it is serialised under this name; give it an explicit one first";
            refusals.of(RefusalKind::ImplicitUse, symbol, message.to_owned());
        } else if let Some(message) = library_member(subject.resolver, symbol) {
            refusals.of(RefusalKind::LibraryMember, symbol, message);
        } else if is_special(symbol, subject.new)
            && (symbol.family() != Family::Go || !symbol.is_member())
        {
            let message =
                format!("the language or its tools would call `{}` by themselves", subject.new);
            refusals.of(RefusalKind::Collision, symbol, message);
        }
    }
}

fn is_special(symbol: &Symbol, name: &str) -> bool {
    let naming = naming(&symbol.document);
    let is_data = symbol.family() == Family::Go && !symbol.kind().is_callable();
    match symbol.is_member() {
        _ if symbol.is_local() => false,
        _ if name.len() > 4 && name.starts_with("__") && name.ends_with("__") => true,
        true if name == "value" => symbol.parent().is_some_and(|it| is_annotation(&it)),
        true => naming.implicit_members.has(name) && !is_data,
        false => naming.entry_points.has(name),
    }
}

/// Its element `value` is the one that `@Type("text")` sets.
fn is_annotation(symbol: &Symbol) -> bool {
    let head =
        Span { start: symbol.declaration().span.start, end: symbol.declaration().name.start };
    symbol.document.slice(head).trim_end().ends_with("@interface")
}

fn binding_word(symbol: &Symbol) -> Option<&str> {
    let (declaration, document) = (symbol.declaration(), &symbol.document);
    let head = Span { start: declaration.span.start, end: declaration.name.start };
    let is_argument = |span: Span| {
        declaration.annotations.iter().any(|it| it.span.contains(span) && !it.name.contains(span))
            && symbol.family() != Family::Rust
    };
    let tokens = document.facts.tokens_in(head).iter().filter(|it| !is_argument(it.span));
    let mut words = tokens.map(|token| document.slice(token.span));
    words.find(|word| naming(document).binding_words.has(word)).filter(|_| !symbol.is_local())
}

/// A fixture of a Python test, or a parameter that a decorator names, as in `/users/<id>`.
fn is_injected(symbol: &Symbol) -> bool {
    let is_parameter = |function: &Symbol| function.parameters().any(|it| it == *symbol);
    let Some(function) = symbol.parent().filter(is_parameter) else { return false };
    let (document, declaration) = (&symbol.document, function.declaration());
    let is_test =
        document.facts.definitions.iter().any(|it| it.is_test && it.name == declaration.name);
    let is_named = declaration.annotations.iter().any(|annotation| {
        let arguments = Span { start: annotation.name.end, ..annotation.span };
        words(&document.slice(arguments).replace('-', "_"))
            .any(|word| word.trim_start_matches('_') == symbol.name())
    });
    is_named || symbol.family() == Family::Python && (is_test || binding_word(&function).is_some())
}

/// A field or variant of a type that is marked for serialising, unless it says its own key.
fn is_serialised(symbol: &Symbol) -> bool {
    let is_data = matches!(symbol.kind(), DeclarationKind::Field | DeclarationKind::Variant);
    let Some(owner) = symbol.parent().filter(|_| is_data && !symbol.is(Modifiers::STATIC)) else {
        return false;
    };
    let annotations = |of: &Symbol| {
        String::from_iter(of.declaration().annotations.iter().map(|it| of.document.slice(it.span)))
    };
    let own = annotations(symbol);
    let is_marked = match symbol.family() {
        Family::Go => {
            symbol.name().starts_with(char::is_uppercase)
                && !symbol.is(Modifiers::EMBEDDED)
                && owner.members().any(|it| !it.declaration().annotations.is_empty())
        }
        _ => {
            words(&annotations(&owner)).any(|it| naming(&symbol.document).serialising_words.has(it))
        }
    };
    is_marked && (!own.contains('"') || own.contains(":\","))
}

fn library_member(resolver: &Resolver<'_>, symbol: &Symbol) -> Option<String> {
    if !symbol.is_member() || symbol.kind().is_type() && symbol.family() != Family::Rust {
        return None;
    }
    if symbol.is(Modifiers::OVERRIDE) && resolver.overridden(symbol).is_empty() {
        return Some("it overrides or implements a member that is not the project's".to_owned());
    }
    let owner = resolver.owner(symbol)?;
    if symbol.family() == Family::Go {
        let is_offered =
            symbol.kind().is_callable() && symbol.name().starts_with(char::is_uppercase);
        let library = is_offered.then(|| handed_to_library(resolver, &owner))??;
        return Some(format!("`{}` is handed to {library}, which may call it", owner.name()));
    }
    let is_jvm = symbol.family() == Family::Jvm;
    let can_override = naming(&symbol.document).overrides_silently
        && !matches!(symbol.kind(), DeclarationKind::Constructor | DeclarationKind::Variant)
        && symbol.declaration().access != Access::Private
        && (!is_jvm || symbol.kind().is_callable() && !symbol.is(Modifiers::STATIC));
    // Whoever marks one override in a Java class marks them all.
    let marks_overrides = is_jvm && owner.members().any(|it| it.is(Modifiers::OVERRIDE));
    if !can_override || marks_overrides {
        return None;
    }
    let above = resolver.supertypes(&owner).known;
    let library =
        std::iter::once(&owner).chain(&above).find_map(|it| library_supertype(resolver, it))?;
    Some(format!("it may override a member of `{library}`, which is not the project's"))
}

fn library_supertype(resolver: &Resolver<'_>, of: &Symbol) -> Option<String> {
    let (document, model) = (&of.document, of.document.model());
    of.declaration().supertypes.iter().find_map(|&supertype| {
        let name = model.last_name(supertype).map_or("a computed type", |it| document.slice(it));
        let is_own = matches!(resolver.type_named(document, supertype), Type::Declared(..));
        let is_plain = naming(document).plain_supertypes.has(name);
        (!is_own && !is_plain).then(|| name.to_owned())
    })
}

/// A Go type implements a library's interface without saying so. The signs are a value of it as
/// an argument of a library's function, or where a library's type is declared.
fn handed_to_library(resolver: &Resolver<'_>, owner: &Symbol) -> Option<String> {
    let is_demanding = |name: &String| name.contains('.') && !UNDEMANDING_PACKAGES.has(name);
    let files = resolver.index.mentions(Family::Go, owner.name()).into_iter();
    files.filter_map(|(file, _)| resolver.index.document(file.path)).find_map(|document| {
        let model = document.model();
        let is_ours = |value| matches!(resolver.type_of(&document, value), Type::Declared(it, _) if it == *owner);
        let library_type = |named| match resolver.type_named(&document, named) {
            Type::External(name, _) => Some(name).filter(is_demanding),
            _ => None,
        };
        let as_value = model.declarations.iter().find_map(|it| {
            let is_built = |body: Span| {
                let mut names = model.references_in(body).iter().map(|it| it.name);
                names.any(|name| {
                    let before = document.slice(Span { start: body.start, end: name.start });
                    document.slice(name) == owner.name()
                        && before.trim_end_matches(['&', ' ']).ends_with("return")
                })
            };
            let holds_it = it.value.is_some_and(is_ours) || it.body.is_some_and(is_built);
            library_type(it.declared_type.filter(|_| holds_it)?)
        });
        let as_argument = || {
            model.calls.iter().filter_map(|&id| model.call(id)).find_map(|call| {
                let Resolution::External(name) = resolver.resolve(&document, call.callee) else {
                    return None;
                };
                Some(name).filter(|it| is_demanding(it) && call.arguments.iter().any(|it| is_ours(it.value)))
            })
        };
        as_value.or_else(as_argument).map(|name| format!("`{name}`"))
    })
}
