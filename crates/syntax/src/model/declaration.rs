//! Everything that introduces a name.

use super::{DeclarationId, ExpressionId, ScopeId};
use crate::Span;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum DeclarationKind {
    /// A local, global or constant.
    #[default]
    Variable,
    Parameter,
    TypeParameter,
    /// A method too, and a variable whose value is a function literal.
    Function,
    /// Named like its class in Java and Kotlin, else `__init__` or `constructor`.
    Constructor,
    /// A property too.
    Field,
    /// One of an enum's.
    Variant,
    /// A struct or object too. An anonymous one has an empty name.
    Class,
    /// A trait too.
    Interface,
    Enum,
    /// Its `declared_type` is the type that it stands for.
    Alias,
    /// A Rust `mod` or a TypeScript namespace. It has no `inner` scope if it is another file.
    Module,
    /// Its `value` is what it imports. An export under another name is one too.
    Import,
    /// A Rust `impl`, without a name: `receiver` is the type, and `supertypes` has the trait.
    Extension,
    Macro,
}

impl DeclarationKind {
    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Enum | Self::Alias)
    }

    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Constructor)
    }
}

/// Who may name a declaration, as far as it says so itself. Narrowest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Its own class or file; in Rust, its module and those below. Also a JavaScript name that
    /// is not exported.
    Private,
    /// Its Java or Go package.
    Package,
    /// `internal`, `pub(crate)`, `pub(super)`, or a Python name that starts with one underscore.
    Project,
    Protected,
    #[default]
    Public,
}

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Modifiers: u32 {
        const STATIC = 1;
        /// A type that cannot be made, or a member that implementations must supply.
        const ABSTRACT = 1 << 1;
        /// Says that it overrides, as all members of a Rust trait's `impl` do.
        const OVERRIDE = 1 << 2;
        const ASYNC = 1 << 3;
        /// A function that is read like a field.
        const ACCESSOR = 1 << 4;
        const SEALED = 1 << 5;
        /// A Kotlin `object`: its name is a value too.
        const SINGLETON = 1 << 6;
        const COMPANION = 1 << 7;
        const DEFAULT_EXPORT = 1 << 8;
        /// An overload's signature, or a Kotlin `expect`: the body is in a namesake.
        const SIGNATURE = 1 << 9;
        /// A decorator may have replaced it with anything.
        const DECORATED = 1 << 10;
        /// A parameter or field that may be left out.
        const OPTIONAL = 1 << 11;
        /// A parameter that takes all further positional arguments.
        const VARIADIC = 1 << 12;
        /// A parameter that takes all further named arguments.
        const KEYWORDS = 1 << 13;
        const KEYWORD_ONLY = 1 << 14;
        const POSITIONAL_ONLY = 1 << 15;
        /// `self` or `cls`. It is among the `parameters`, but a Go receiver is not.
        const RECEIVER = 1 << 16;
        /// A constructor's parameter that is a field too; it is declared among the members.
        const PROPERTY = 1 << 17;
        /// An import with a name of its own choosing.
        const ALIASED = 1 << 18;
        /// An import that only exports: the file itself cannot use the name.
        const REEXPORT = 1 << 19;
        /// Its name is also the key that it is taken from, as in `const { key } = object`.
        const SHORTHAND = 1 << 20;
        /// A Go field that is named by its type.
        const EMBEDDED = 1 << 21;
        /// Given another kind of value later; or a function that returns several kinds.
        const REASSIGNED = 1 << 22;
        /// A Go type defined from another: it has that one's fields, but not its methods.
        const DISTINCT = 1 << 23;
        /// A Kotlin `actual`.
        const ACTUAL = 1 << 24;

    }
}

#[derive(Debug, Clone, Default)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// Empty if it has none, as for a parameter that is taken apart.
    pub name: Span,
    /// With its annotations.
    pub span: Span,
    /// Where its name is known.
    pub scope: ScopeId,
    /// The offset from which on it is; 0 for the whole scope.
    pub visible_from: u32,
    /// Its members, or its parameters and body.
    pub inner: Option<ScopeId>,
    pub access: Access,
    pub modifiers: Modifiers,
    /// What a function returns.
    pub declared_type: Option<ExpressionId>,
    /// That type as written.
    pub type_span: Option<Span>,
    /// The initial or default value. For a function, what it returns, where that is evident.
    pub value: Option<ExpressionId>,
    pub parameters: Vec<DeclarationId>,
    pub type_parameters: Vec<DeclarationId>,
    /// Also embedded Go types, the bounds of a type parameter, and the declared type of a
    /// TypeScript variable that holds a function literal.
    pub supertypes: Vec<ExpressionId>,
    /// The type that a Go method, Kotlin extension or Rust `impl` is for.
    pub receiver: Option<ExpressionId>,
    pub annotations: Vec<Annotation>,
    pub body: Option<Span>,
}

impl Declaration {
    pub fn is(&self, modifiers: Modifiers) -> bool {
        self.modifiers.intersects(modifiers)
    }
}

/// An annotation, decorator or attribute; also the tag of a Go field, whose name is empty.
#[derive(Debug, Clone, Copy)]
pub struct Annotation {
    /// With its qualifier, as in `app.route`.
    pub name: Span,
    pub span: Span,
}
