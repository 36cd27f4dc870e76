//! One declaration in one version of a file.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use afterpass_syntax::{
    Declaration, DeclarationId, DeclarationKind, Expression, Family, Modifiers, ScopeKind,
};

use crate::Document;

/// Symbols are equal by path and place, so compare only those of one snapshot.
#[derive(Clone)]
pub struct Symbol {
    pub document: Arc<Document>,
    pub id: DeclarationId,
}

impl Symbol {
    pub fn new(document: &Arc<Document>, id: DeclarationId) -> Self {
        Self { document: document.clone(), id }
    }

    /// All that `document` declares, locals included.
    pub fn all_in(document: &Arc<Document>) -> impl Iterator<Item = Self> {
        document.model().declaration_ids().map(|id| Self::new(document, id))
    }

    /// The innermost named function or type around `offset`.
    pub fn around(document: &Arc<Document>, offset: u32) -> Option<Self> {
        let model = document.model();
        let owners = model.owners(model.scope_at(offset)).map(|id| Self::new(document, id));
        owners.into_iter().find(|it| !it.name().is_empty())
    }

    pub fn declaration(&self) -> &Declaration {
        &self.document.model()[self.id]
    }

    pub fn kind(&self) -> DeclarationKind {
        self.declaration().kind
    }

    pub fn is(&self, modifiers: Modifiers) -> bool {
        self.declaration().is(modifiers)
    }

    pub fn name(&self) -> &str {
        self.document.slice(self.declaration().name)
    }

    pub fn line(&self) -> u32 {
        self.document.line_of(self.declaration().name)
    }

    pub fn family(&self) -> Family {
        self.document.language.expect("only source files declare names").family
    }

    pub fn sibling(&self, id: DeclarationId) -> Self {
        Self::new(&self.document, id)
    }

    /// The type, `impl`, function or inline module whose text holds it.
    pub fn parent(&self) -> Option<Self> {
        self.document.model().owners(self.declaration().scope).next().map(|id| self.sibling(id))
    }

    /// Whether it belongs to a type. A Kotlin extension does not.
    pub fn is_member(&self) -> bool {
        let declaration = self.declaration();
        self.document.model()[declaration.scope].kind == ScopeKind::Members
            && declaration.kind != DeclarationKind::TypeParameter
            || self.family() == Family::Go && declaration.receiver.is_some()
    }

    /// Whether only the code of one function or block can name it.
    pub fn is_local(&self) -> bool {
        let kind = self.document.model()[self.declaration().scope].kind;
        matches!(kind, ScopeKind::Function | ScopeKind::Block)
    }

    /// Without `self`.
    pub fn parameters(&self) -> impl Iterator<Item = Self> {
        let all = self.declaration().parameters.iter().map(|&id| self.sibling(id));
        all.filter(|parameter| !parameter.is(Modifiers::RECEIVER))
    }

    /// What a type, `impl` or inline module declares between its own brackets.
    pub fn members(&self) -> impl Iterator<Item = Self> {
        let model = self.document.model();
        let inner = self.declaration().inner.filter(|&it| model[it].kind != ScopeKind::Function);
        let all = inner.into_iter().flat_map(|scope| model.declared_in(scope));
        all.map(|id| self.sibling(id)).filter(|it| it.kind() != DeclarationKind::TypeParameter)
    }

    /// `Type.method`, without module or package. Overloads share it.
    pub fn qualified_name(&self) -> String {
        let mut names = Vec::new();
        for symbol in std::iter::successors(Some(self.clone()), Self::parent) {
            let (declaration, model) = (symbol.declaration(), self.document.model());
            let receiver = declaration.receiver.and_then(|it| model.last_name(it));
            // An object literal goes by the name of what holds it.
            let holds_it = |it: &&Declaration| {
                it.value.is_some_and(
                    |it| matches!(model[it], Expression::Anonymous(id) if id == symbol.id),
                )
            };
            let holder = model.declarations[..symbol.id.0 as usize].last().filter(holds_it);
            let spans = std::iter::once(holder.unwrap_or(declaration).name).chain(receiver);
            names.extend(spans.map(|it| self.document.slice(it)).filter(|it| !it.is_empty()));
        }
        names.reverse();
        names.join(".")
    }

    pub fn is_test_code(&self) -> bool {
        self.document.is_test_code(self.declaration().name)
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.document.path == other.document.path
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    fn hash<State: Hasher>(&self, state: &mut State) {
        (&self.document.path, self.id).hash(state);
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({}:{})", self.qualified_name(), self.document.path, self.line())
    }
}
