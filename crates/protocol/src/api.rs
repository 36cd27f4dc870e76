//! A symbol of an installed dependency.

use crate::Caller;

words! {
    pub enum ApiKind {
        Module,
        Type,
        Function,
        Value,
    }

    /// Where `source` comes from.
    pub enum ApiOrigin {
        /// The installed source.
        Source,
        /// A Python stub, or a TypeScript declaration file.
        Declarations,
        SourcesJar,
        Decompiled,
        /// There is none, and the signatures are the class file's.
        Bytecode,
    }
}

objects! {
    /// Looks a symbol up in the installed version of a dependency. Runs no code of the repository or of the dependency.
    pub struct GetApi {
        pub caller: Caller,
        /// As code imports it, such as `requests.Session.get` or `serde_json::from_str`.
        pub symbol: String,
        /// A file or a folder whose module links it. The default is the caller's folder.
        pub from: Option<String>,
    }

    pub struct Api {
        pub schema_version: u32,
        pub symbol: String,
        pub kind: ApiKind,
        pub package: String,
        pub version: String,
        /// An absolute path: of the source file, or of the JAR.
        pub file: String,
        pub line: Option<u32>,
        pub signatures: Vec<String>,
        /// What its authors advise, which may be empty.
        pub deprecated: Option<String>,
        /// The names in a module or a type.
        pub members: Vec<String>,
        pub source: String,
        pub origin: ApiOrigin,
        pub not_verified: Vec<String>,
    }
}
