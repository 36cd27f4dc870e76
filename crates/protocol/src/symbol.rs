//! A definition, and where it is.

words! {
    pub enum SymbolKind {
        Function,
        Method,
        Type,
        /// A constant, global or field.
        Value,
        Module,
        Parameter,
        /// A variable inside a function.
        Local,
    }
}

objects! {
    /// The line and columns are those of its name.
    pub struct Symbol {
        pub name: String,
        pub kind: SymbolKind,
        /// The name of the definition around it.
        pub container: Option<String>,
        pub file: String,
        pub line: u32,
        pub column: u32,
        pub end_column: u32,
    }
}

impl Symbol {
    pub fn qualified_name(&self) -> String {
        let qualifier = self.container.iter().map(|container| format!("{container}."));
        qualifier.chain([self.name.clone()]).collect()
    }
}
