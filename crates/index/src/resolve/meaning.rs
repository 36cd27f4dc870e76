//! What an expression stands for while it is being worked out, and what is asked of a name.

use std::sync::Arc;

use afterpass_syntax::{DeclarationKind as Kind, ExpressionId, Family, Modifiers, ScopeId};

use super::{Container, Symbol, Type};
use crate::Document;

#[derive(Debug, Clone, Default)]
pub enum Meaning {
    Found(Found),
    Module(Module),
    /// A library's name, or one that is built in.
    External(String),
    /// A member of a value of that library type.
    LibraryMember(String, Type),
    Value(Type),
    Missing(Container),
    #[default]
    Unknown,
}

/// Type parameters, with what they stand for.
pub type Bindings = Vec<(Symbol, Type)>;

#[derive(Debug, Clone, Default)]
pub struct Found {
    /// Never empty.
    pub symbols: Vec<Symbol>,
    pub bindings: Bindings,
    /// Something outside the project may be meant instead.
    pub is_uncertain: bool,
    /// A library's supertype may add overloads.
    pub is_partial: bool,
}

#[derive(Debug, Clone)]
pub enum Module {
    File(Arc<Document>, ScopeId),
    /// A Go package, or a Python one without `__init__.py`.
    Folder(String),
    /// Of Java and Kotlin; or, without a name, the root of all.
    Package(String),
}

impl Module {
    pub fn name(&self) -> String {
        match self {
            Self::File(document, _) => document.path.clone(),
            Self::Folder(name) | Self::Package(name) => name.clone(),
        }
    }
}

impl Meaning {
    pub fn of(symbols: Vec<Symbol>) -> Option<Self> {
        (!symbols.is_empty()).then(|| Self::Found(Found { symbols, ..Found::default() }))
    }

    pub fn file(document: Arc<Document>) -> Self {
        Self::Module(Module::File(document, ScopeId::FILE))
    }

    /// Whether the name was found, in the project or outside.
    pub fn is_settled(&self) -> bool {
        !matches!(self, Self::Missing(_) | Self::Unknown)
    }

    /// What a name means that may be either.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Found(mut found), Self::Found(more)) => {
                let fresh: Vec<_> =
                    more.symbols.into_iter().filter(|it| !found.symbols.contains(it)).collect();
                found.symbols.extend(fresh);
                found.bindings.extend(more.bindings);
                found.is_uncertain |= more.is_uncertain;
                Self::Found(found)
            }
            (Self::Missing(_), either) | (either, Self::Missing(_)) => either,
            (Self::Found(found), _) | (_, Self::Found(found)) => {
                Self::Found(Found { is_uncertain: true, ..found })
            }
            (Self::Module(one), Self::Module(other)) if one.name() == other.name() => {
                Self::Module(one)
            }
            (
                one @ (Self::External(_) | Self::LibraryMember(..)),
                Self::External(_) | Self::LibraryMember(..),
            ) => one,
            _ => Self::Unknown,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Want {
    Any,
    Type,
    Value,
    Callee,
    Macro,
}

/// A name, and where it stands.
#[derive(Clone, Copy)]
pub struct Query<'q> {
    pub name: &'q str,
    pub want: Want,
    pub document: &'q Arc<Document>,
    pub scope: ScopeId,
    pub offset: u32,
    pub expression: Option<ExpressionId>,
    pub call: Option<ExpressionId>,
    /// It is taken from a type itself, not from a value of it.
    pub is_static: bool,
}

impl<'q> Query<'q> {
    pub fn plain(document: &'q Arc<Document>, name: &'q str) -> Self {
        let (want, scope, offset) = (Want::Any, ScopeId::FILE, 0);
        Self { name, want, document, scope, offset, expression: None, call: None, is_static: false }
    }

    pub fn family(&self) -> Family {
        family_of(self.document)
    }

    pub fn is_kotlin(&self) -> bool {
        is_kotlin(self.document)
    }

    /// Whether `symbol` is in the namespace that is asked for.
    pub fn admits(&self, symbol: &Symbol) -> bool {
        let kind = symbol.kind();
        let is_type = kind.is_type() || matches!(kind, Kind::TypeParameter | Kind::Module);
        let is_function = kind == Kind::Function;
        match (self.family(), self.want) {
            (Family::Python | Family::Go, _) => true,
            (Family::Jvm, _) if kind == Kind::Constructor => false,
            (_, Want::Any) => true,
            (_, Want::Macro) => kind == Kind::Macro,
            (Family::Rust, Want::Type) => is_type || kind == Kind::Variant,
            (_, Want::Type) => is_type || kind == Kind::Variant && !self.is_java(),
            (Family::JavaScript, _) => {
                !matches!(kind, Kind::Interface | Kind::Alias | Kind::TypeParameter)
            }
            (Family::Rust, _) => !matches!(kind, Kind::Macro | Kind::Module),
            (Family::Jvm, _)
                if self.is_java()
                    && (self.want == Want::Callee || self.is_function_reference()) =>
            {
                is_function || symbol.is(Modifiers::PROPERTY) && !is_kotlin(&symbol.document)
            }
            (Family::Jvm, Want::Callee) => true,
            (Family::Jvm, _) => {
                is_function == self.is_function_reference() || !is_function && self.is_kotlin()
            }
        }
    }

    fn is_java(&self) -> bool {
        self.family() == Family::Jvm && !self.is_kotlin()
    }

    /// Whether a dot follows.
    pub fn is_qualifier(&self) -> bool {
        let after = self.document.text.as_str().get(self.offset as usize + self.name.len()..);
        self.expression.is_some() && after.is_some_and(|after| after.starts_with('.'))
    }

    /// `::name`
    pub fn is_function_reference(&self) -> bool {
        self.document.text.as_str().get(..self.offset as usize).is_some_and(|it| it.ends_with("::"))
    }
}

pub fn family_of(document: &Document) -> Family {
    document.language.expect("only source files have names to resolve").family
}

pub fn is_kotlin(document: &Document) -> bool {
    document.language.is_some_and(|language| language.name == "Kotlin")
}

/// The declarations called `name` in one scope.
pub fn declared<'d>(
    document: &'d Arc<Document>,
    scope: ScopeId,
    name: &'d str,
) -> impl Iterator<Item = Symbol> + 'd {
    let named = document.model().named_in(scope, name);
    named.map(|id| Symbol::new(document, id)).filter(move |symbol| symbol.name() == name)
}
