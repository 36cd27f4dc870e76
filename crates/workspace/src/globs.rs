//! Path patterns, read the way `.gitignore` reads them.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

#[derive(Debug, Clone, Default)]
pub(crate) struct Globs(GlobSet);

impl Globs {
    /// The error is a clause that names the bad pattern.
    pub fn new(patterns: &[String]) -> Result<Self, String> {
        Self::compile(patterns, false)
    }

    /// For what must hold on a file system that takes `A` and `a` for the same.
    pub fn in_any_case(patterns: &[String]) -> Result<Self, String> {
        Self::compile(patterns, true)
    }

    fn compile(patterns: &[String], is_any_case: bool) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let invalid = |why: &dyn std::fmt::Display| format!("`{pattern}` is not a glob: {why}");
            for form in forms(pattern).map_err(|why| invalid(&why))? {
                let glob = GlobBuilder::new(&form)
                    .literal_separator(true)
                    .case_insensitive(is_any_case)
                    .build();
                set.add(glob.map_err(|error| invalid(error.kind()))?);
            }
        }
        set.build().map(Self).map_err(|error| error.to_string())
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

pub(crate) const GLOB_EXAMPLES: &str =
    "Write it from the repository's root, like `vendor/`, `*.py` or `src/**/*.ts`.";

fn forms(pattern: &str) -> Result<Vec<String>, &'static str> {
    if pattern.trim().is_empty() {
        return Err("it is empty");
    }
    if pattern.starts_with('!') {
        return Err("`!` cannot take paths back");
    }
    if pattern.split('/').any(|part| part == "..") {
        return Err("`..` leaves the repository");
    }
    let name = pattern.trim_start_matches("./").trim_matches('/');
    if matches!(name, "" | ".") {
        return Ok(vec!["**".to_owned()]);
    }
    let anywhere = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
    let mut forms = Vec::new();
    // Brackets are also ordinary in names, as in `app/[id]/page.tsx`.
    let literal_brackets = name.contains('[').then(|| name.replace('[', "\\[").replace(']', "\\]"));
    for name in
        std::iter::once(name).chain(literal_brackets.as_deref().filter(|_| !name.contains('\\')))
    {
        forms.push(format!("{anywhere}{name}/**"));
        if !pattern.ends_with('/') {
            forms.push(format!("{anywhere}{name}"));
        }
    }
    Ok(forms)
}
