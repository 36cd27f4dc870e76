//! The well-known names of a language, which rules look up rather than spell out.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

/// Names separated by spaces. One that starts or ends with `*` matches by its end or start.
#[derive(Debug, Clone, Copy)]
pub struct Names(pub &'static str);

enum Pattern {
    Is(&'static str),
    Starts(&'static str),
    Ends(&'static str),
    Holds(&'static str),
}

thread_local! {
    /// By the list's address and length. Rules ask about every call and token of a file.
    static PATTERNS: RefCell<FxHashMap<(usize, usize), Vec<Pattern>>> = RefCell::default();
}

impl Names {
    pub fn has(self, name: &str) -> bool {
        self.has_any([name])
    }

    /// Making `names` must not itself ask a list.
    pub fn has_any<'n>(self, names: impl IntoIterator<Item = &'n str>) -> bool {
        PATTERNS.with_borrow_mut(|known| {
            let patterns = known.entry((self.0.as_ptr().addr(), self.0.len()));
            let patterns = patterns.or_insert_with(|| self.patterns());
            names.into_iter().any(|name| {
                patterns.iter().any(|pattern| match *pattern {
                    Pattern::Is(whole) => name == whole,
                    Pattern::Starts(start) => name.starts_with(start),
                    Pattern::Ends(end) => name.ends_with(end),
                    Pattern::Holds(part) => name.contains(part),
                })
            })
        })
    }

    fn patterns(self) -> Vec<Pattern> {
        let pattern = |text: &'static str| match (text.starts_with('*'), text.ends_with('*')) {
            (true, true) => Pattern::Holds(text.trim_matches('*')),
            (true, false) => Pattern::Ends(text.trim_matches('*')),
            (false, true) => Pattern::Starts(text.trim_matches('*')),
            (false, false) => Pattern::Is(text),
        };
        self.0.split_ascii_whitespace().map(pattern).collect()
    }
}

#[derive(Debug)]
pub struct Dialect {
    pub line_comment: &'static str,
    /// What to put around statements, declarations and members so that they parse alone.
    pub snippet_frames: &'static [(&'static str, &'static str)],
    pub indentation_matters: bool,
    pub naming: crate::Naming,
    /// Names of files that hold tests.
    pub test_files: Names,
    /// Names of files that a tool loads, whose definitions and imports nothing else names.
    pub entry_files: Names,

    /// Calls that write to the console.
    pub prints: Names,
    /// Calls that exist only for debugging output.
    pub debug_prints: Names,
    /// Calls that stop in a debugger.
    pub debuggers: Names,
    /// Calls that change nothing.
    pub pure_calls: Names,
    /// Calls that can read any local without naming it.
    pub reads_locals: Names,
    /// Binding a value to a new name moves it, and so changes when it is dropped.
    pub moves_values: bool,
    /// Strings can name variables that the grammar does not see, as in `"{name}"`.
    pub strings_name_locals: bool,

    /// Error types that take in every failure.
    pub broad_errors: Names,
    /// Error types that answer a question ("is it there?") or ask for a stop.
    pub probe_errors: Names,
    /// Library calls whose failure is an answer, or cannot be acted on.
    pub probe_calls: Names,
    /// A function can return its failure as a value.
    pub has_error_values: bool,
    /// Library calls that return their failure as a value.
    pub fallible_calls: Names,
    /// Methods that turn a result into a value without its error.
    pub error_droppers: Names,
    /// Return values that say "it worked".
    pub success_values: Names,

    /// Loading a module can have effects that the importer wants.
    pub imports_run_code: bool,
    /// Library modules whose loading has no effect.
    pub inert_modules: Names,
    /// Library names that are never used without being named.
    pub named_imports: Names,
    /// Another file can import a name that this one only imported.
    pub imports_are_visible: bool,
    /// An import's path can start with a name that another import brought in.
    pub imports_chain: bool,
    /// A list of one import is written without braces.
    pub unwraps_single_import: bool,
    /// A function that carries a receiver can satisfy an interface without saying so.
    pub structural_interfaces: bool,
}

impl Dialect {
    /// What a language has unless it says otherwise.
    pub(crate) const PLAIN: Dialect = Dialect {
        line_comment: "//",
        snippet_frames: &[("", "")],
        indentation_matters: false,
        naming: crate::Naming::PLAIN,
        test_files: Names(""),
        entry_files: Names(""),
        prints: Names(""),
        debug_prints: Names(""),
        debuggers: Names(""),
        pure_calls: Names(""),
        reads_locals: Names(""),
        moves_values: false,
        strings_name_locals: false,
        broad_errors: Names(""),
        probe_errors: Names(""),
        probe_calls: Names(""),
        has_error_values: false,
        fallible_calls: Names(""),
        error_droppers: Names(""),
        success_values: Names("true"),
        imports_run_code: false,
        inert_modules: Names(""),
        named_imports: Names(""),
        imports_are_visible: false,
        imports_chain: false,
        unwraps_single_import: false,
        structural_interfaces: false,
    };
}
