//! The changed lines of code that tests could run.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use afterpass_index::paths;
use afterpass_syntax::{DefinitionKind, Depth, Facts, Family, Language, Names, Span, TokenClass};
use afterpass_workspace::{Change, Snapshot, Text};

use crate::results::pattern;

/// Code that builds, configures or only declares.
const NEVER_TESTED: Names = Names(
    "*.sh build.rs setup.py noxfile.py fabfile.py hatch_build.py *.pyi *.kts *.d.ts *.d.mts *.d.cts \
     *.config.js *.config.ts *.config.mjs *.config.mts *.config.cjs *.config.cts *.stories.* \
     *.setup.* setupTests.* vitest.* .* gulpfile.* Gruntfile.* karma.conf.* magefile.go \
     module-info.java package-info.java",
);
const HEADER_LINES: u32 = 10;
const BUILD_FOLDERS: Names = Names("buildSrc build-logic .github .mvn");

#[derive(Clone, Debug)]
pub(super) struct Source {
    pub path: String,
    /// Changed lines, less blank lines, comments and tests. A report says which of them can run.
    pub written: BTreeSet<u32>,
    /// Those that look executable, for when no report lists the file.
    pub executable: BTreeSet<u32>,
}

/// Files of one language are measured by one tool.
pub(super) fn language(path: &str) -> &str {
    match paths::file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension) {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => "js",
        "java" | "kt" | "groovy" | "scala" => "java",
        "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" => "c",
        other => other,
    }
}

pub(super) fn changed(change: &Change) -> Vec<Source> {
    let mut code: Vec<&str> = crate::plan::changed_code(change).collect();
    let generated = change.marked_generated(&code).unwrap_or_default();
    code.retain(|path| is_product(&change.head, path) && !generated.contains(*path));
    let code: BTreeSet<&str> = code.into_iter().collect();
    let sources = change.files.iter().filter_map(|file| {
        let path = file.path.as_deref().filter(|path| code.contains(path))?;
        let new = text(&change.head, path)?;
        let old = file.old_path.as_deref().and_then(|path| text(&change.base, path));
        let lines = old.unwrap_or_default().diff(&new).into_iter().flat_map(|hunk| hunk.new);
        Source::of(path, &new, &lines.collect())
    });
    sources.collect()
}

fn is_product(snapshot: &Snapshot, path: &str) -> bool {
    let name = paths::file_name(path);
    // A tool's configuration lies beside the manifest; `src/app.config.ts` is the program's own.
    let is_beside = |manifest| snapshot.get(&paths::join(paths::folder(path), manifest)).is_some();
    let is_own_setting = name.contains(".config.") && path.contains("src/");
    let is_module = matches!(name, "build.rs" | "setup.py")
        && (is_beside("__init__.py") || path.contains("src/"));
    !(NEVER_TESTED.has(name) && !is_own_setting && !is_module
        || name == "conf.py" && paths::is_example(path)
        || paths::is_under(path, BUILD_FOLDERS)
        || paths::is_test(path)
        || paths::is_sample(path)
        || paths::is_vendored(path)
        || paths::is_generated(path))
}

pub(super) fn text(snapshot: &Snapshot, path: &str) -> Option<Text> {
    snapshot.get(path).filter(|entry| entry.kind.is_file())?;
    Text::decode(snapshot.read(path).ok()?)
}

/// Whether a line does more than close or continue a block.
pub(super) fn has_substance(line: &str) -> bool {
    !pattern!(r"^[\s\p{P}]*(else|end|finally|try|do|fi|done|esac)?[\s\p{P}]*(//.*)?$")
        .is_match(line)
}

impl Source {
    fn of(path: &str, text: &Text, changed: &BTreeSet<u32>) -> Option<Self> {
        let says_generated = pattern!(r"(?im)^\W*(.*@generated|.*generated.*do not edit)");
        if changed.is_empty() || says_generated.is_match(text.lines(1..HEADER_LINES)) {
            return None;
        }
        let parsed = Language::of_path(path).and_then(|language| {
            Some((language.family, language.parse(text.as_str(), Depth::Full).ok()?))
        });
        let (mut written, mut executable) = match parsed {
            Some((family, facts)) => Parsed { text, facts: &facts, family }.lines(),
            None => {
                let is_silent = pattern!(r"^\s*($|//|/\*|\*( |/|$)|#|--|<!--)");
                let lines = changed.iter().filter(|&&line| !is_silent.is_match(text.line(line)));
                (lines.clone().copied().collect(), lines.copied().collect())
            }
        };
        written.retain(|line| changed.contains(line));
        executable.retain(|&line| written.contains(&line) && has_substance(text.line(line)));
        // Go and V8 list blocks, and so every line within them.
        if matches!(language(path), "go" | "js") {
            written.retain(|&line| has_substance(text.line(line)));
        }
        (!written.is_empty()).then(|| Self { path: path.to_owned(), written, executable })
    }
}

struct Parsed<'a> {
    text: &'a Text,
    facts: &'a Facts,
    family: Family,
}

impl Parsed<'_> {
    /// The lines with code, and those that look executable.
    fn lines(&self) -> (BTreeSet<u32>, BTreeSet<u32>) {
        let facts = self.facts;
        let imports = facts.imports.iter().map(|import| import.statement.span);
        let tokens = facts.tokens.iter().enumerate().filter(|(at, _)| !self.is_docstring(*at));
        let starts: BTreeSet<u32> = (tokens.map(|(_, token)| token.span).chain(imports.clone()))
            .filter(|span| !facts.in_test_code(*span))
            .map(|span| *self.lines_of(span).start())
            .collect();
        let definitions = || facts.definitions.iter();
        let executable = match self.family {
            // Even a definition is a statement.
            Family::Python => starts.clone(),
            Family::JavaScript => {
                let types = definitions().filter(|it| it.kind == DefinitionKind::Type);
                let is_erased = |span: &Span| {
                    let line = self.text.line(*self.lines_of(*span).start());
                    pattern!(r"^\s*(export\s+)?(default\s+)?(interface|type|declare)\s")
                        .is_match(line)
                };
                &starts - &self.all_lines(types.map(|it| it.span).filter(is_erased).chain(imports))
            }
            Family::Go | Family::Jvm | Family::Rust => {
                let functions = definitions().filter(|it| it.is_callable());
                let bodies = functions.filter_map(|it| Some(it.name.to(it.body?)));
                &starts & &self.all_lines(bodies.chain(facts.calls.iter().map(|call| call.span)))
            }
        };
        (starts, executable)
    }

    /// A string that is a statement of its own.
    fn is_docstring(&self, index: usize) -> bool {
        let tokens = &self.facts.tokens;
        let span = tokens[index].span;
        if self.family != Family::Python || tokens[index].class != TokenClass::Text {
            return false;
        }
        let whole = self.text.lines(*self.lines_of(span).start()..self.lines_of(span).end() + 1);
        let before = index.checked_sub(1).map(|at| tokens[at].span.of(self.text.as_str()));
        whole.trim() == span.of(self.text.as_str()) && matches!(before, None | Some(":"))
    }

    fn lines_of(&self, span: Span) -> RangeInclusive<u32> {
        let last = span.end.saturating_sub(1).max(span.start);
        self.text.line_of(span.start as usize)..=self.text.line_of(last as usize)
    }

    fn all_lines(&self, spans: impl Iterator<Item = Span>) -> BTreeSet<u32> {
        spans.flat_map(|span| self.lines_of(span)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines that end in a space are the executable ones.
    #[test]
    fn only_code_that_can_run_is_executable() {
        let samples = [
            (
                "a.py",
                "'''Doc.\n\nMore.'''\nimport os \n# Why.\ndef f(): \n    'Doc.'\n    return ( \n        1 \n    )\n",
            ),
            (
                "a.ts",
                "import {\n  b,\n} from './b';\nexport interface A {\n  x: 1;\n}\ntype B = A;\nexport * from './c';\nexport const c = () => { \n  /* Why.\n  Because. */\n  return b; \n};\n",
            ),
            (
                "a.go",
                "package a\nimport \"os\"\ntype A struct {\n\tx int\n}\nconst B = 1\nfunc f(x bool) { \n\tif x { \n\t\tos.Exit(1) \n\t} else {\n\t\tx = true \n\t}\n}\n",
            ),
            (
                "A.java",
                "package a;\ninterface A {\n  int f();\n  @Deprecated\n  default int g() { \n    return 1; \n  }\n}\n",
            ),
            ("A.kt", "package a\ninterface A {\n  fun f(): Int\n}\nfun g() = 1 \nval h = g() \n"),
            (
                "a.rs",
                "use std::fmt;\n#[derive(Debug)]\nstruct A;\nfn f() -> u8 { \n    1 \n}\n#[cfg(test)]\nmod tests {\n    fn g() {\n        f();\n    }\n}\n",
            ),
            ("a.rb", "# Why.\ndef f \n  1 \nend\n"),
        ];
        for (path, sample) in samples {
            let text = Text::decode(sample.into()).unwrap();
            let all: BTreeSet<u32> = (1..=text.line_count()).collect();
            let marked = all.iter().copied().filter(|&line| text.line(line).ends_with(' '));
            assert_eq!(
                Source::of(path, &text, &all).unwrap().executable,
                marked.collect(),
                "{path}"
            );
        }
    }
}
