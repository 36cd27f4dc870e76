//! Who uses a symbol, renaming it, and how far a change reaches.

use std::collections::BTreeMap;

use crate::{Caller, Symbol, TextEdit};

words! {
    pub enum Certainty {
        /// It means the symbol.
        Resolved,
        /// The symbol is one of several that it can mean.
        Ambiguous,
        /// It has the symbol's name, and nothing rules the symbol out.
        Unknown,
    }

    pub enum ReferenceKind {
        Call,
        Read,
        Write,
        /// Part of an import or an export.
        Import,
    }

    pub enum RefusalKind {
        /// The new name is no identifier, a keyword, or the old one.
        InvalidName,
        /// The target is an alias, a module or otherwise not for `rename`.
        Unsupported,
        /// Something with the new name is there already.
        Collision,
        /// A name would come to mean something else.
        Capture,
        AmbiguousUse,
        UnknownUse,
        /// The name stands in a macro, in broken code or in a file that is not parsed.
        NotUnderstood,
        /// It overrides or implements a library's member, or may.
        LibraryMember,
        /// The language, a framework or reflection finds it by its name.
        ImplicitUse,
        /// The new name would hide it from some of its users.
        Visibility,
        /// Generated or vendored code uses it.
        GeneratedCode,
    }

    pub enum SymbolChange {
        Added,
        Modified,
        Removed,
    }
}

objects! {
    /// A symbol's definitions, references, callers and implementations, in the working tree.
    pub struct FindReferences {
        pub caller: Caller,
        /// A name such as `parse`, `Parser.parse` or `FILE:parse`, or `FILE:LINE[:COLUMN]`.
        pub target: String,
        pub progress_token: Option<String>,
    }

    pub struct References {
        pub schema_version: u32,
        pub symbol: Symbol,
        /// Its own, and any others of the same symbol, such as overload signatures or a setter.
        pub definitions: Vec<Excerpt>,
        pub references: Vec<Reference>,
        pub callers: Vec<CallingSymbol>,
        /// The types below a type; the members that override or implement a member.
        pub implementations: Vec<Implementation>,
        /// The project's types above a type; the members that a member overrides or implements.
        pub overrides: Vec<Symbol>,
        /// What language servers said of the uses that the index could not resolve.
        #[serde(default)]
        pub settled: Vec<Settlement>,
        /// Sentences that say what was not looked at.
        pub not_verified: Vec<String>,
    }

    /// A name in a file.
    pub struct Excerpt {
        pub file: String,
        pub line: u32,
        pub column: u32,
        pub end_column: u32,
        /// Its line, trimmed, and cut if it is long.
        pub text: String,
    }

    pub struct Reference {
        #[serde(flatten)]
        pub excerpt: Excerpt,
        pub kind: ReferenceKind,
        pub certainty: Certainty,
        /// The language server that resolved it. Absent if the index did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub source: Option<String>,
    }

    pub struct Implementation {
        #[serde(flatten)]
        pub symbol: Symbol,
        /// The language server that found it. Absent if the index did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub source: Option<String>,
    }

    /// A doubtful use, and what a language server says that it means.
    pub struct Settlement {
        #[serde(flatten)]
        pub excerpt: Excerpt,
        /// The server.
        pub source: String,
        /// Whether it is a use of the symbol.
        pub is_use: bool,
        /// `null` for something of a library's.
        pub means: Option<Symbol>,
    }

    /// A function, a test, or a module whose top level holds the call.
    pub struct CallingSymbol {
        #[serde(flatten)]
        pub symbol: Symbol,
        /// That of its surest call.
        pub certainty: Certainty,
        /// The member that it calls instead, which the symbol overrides or implements.
        pub through: Option<String>,
        /// The language server that resolved that call. Absent if the index did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub source: Option<String>,
    }

    /// Renames a symbol in the working tree: everywhere, or with an error nowhere.
    pub struct Rename {
        pub caller: Caller,
        /// As for `afterpass/refs`.
        pub target: String,
        pub new_name: String,
        /// Only says what would be written.
        #[serde(default)]
        pub dry_run: bool,
        pub progress_token: Option<String>,
    }

    /// Places are those before the rename, except in `mentions` once it is written.
    pub struct Renamed {
        pub schema_version: u32,
        pub symbol: Symbol,
        pub new_name: String,
        /// The symbol, and those that must keep the same name, such as its overrides.
        pub renamed: Vec<Symbol>,
        pub edits: Vec<TextEdit>,
        /// The new path of each file that is named after the symbol.
        pub moved: BTreeMap<String, String>,
        /// All of it as a unified diff.
        pub patch: String,
        /// The files that were changed, created or deleted. Empty for a dry run.
        pub written: Vec<String>,
        /// Strings, comments, documents and configuration that still hold the old name.
        pub mentions: Vec<Excerpt>,
        /// What language servers said of the uses that the index could not resolve.
        #[serde(default)]
        pub settled: Vec<Settlement>,
    }

    /// One reason against a rename.
    pub struct Refusal {
        pub reason: RefusalKind,
        pub message: String,
        #[serde(flatten)]
        pub excerpt: Excerpt,
    }

    #[derive(Default)]
    pub struct Impact {
        /// Without test cases, locals, and the members of a type that is removed.
        pub symbols: Vec<ChangedSymbol>,
        /// The tests that reach any of them.
        pub tests: Vec<Symbol>,
        /// Sentences that say where the search was cut short. If there are none, it was not.
        pub limits: Vec<String>,
    }

    /// The place of a removed one is in the base, and it has no callers or tests.
    pub struct ChangedSymbol {
        #[serde(flatten)]
        pub symbol: Symbol,
        pub change: SymbolChange,
        /// Whatever calls or otherwise names it.
        pub callers: Vec<CallingSymbol>,
        /// The tests that name it, or a caller, or a caller's caller, and so on. Nearest first.
        pub tests: Vec<Symbol>,
        /// Uses of its name that may be of it, and were not followed.
        pub unknown_uses: usize,
    }
}
