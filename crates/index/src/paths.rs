//! What a path says about a file.

use afterpass_syntax::{Language, Names};

const VENDOR_FOLDERS: Names =
    Names("vendor vendored _vendor third_party third-party thirdparty node_modules .yarn");
const GENERATED_FOLDERS: Names = Names("generated __generated__ dist");
const GENERATED_FILES: Names = Names(
    "*.pb.go *.pb.gw.go *_pb2.py *_pb2.pyi *_pb2_grpc.py *_pb.js *_pb.ts *.generated.* *.gen.* \
     *_generated.* zz_generated* *.lock *-lock.json *-lock.yaml go.sum *.snap *.js.map",
);
const TEST_FOLDERS: Names =
    Names("test tests __tests__ __mocks__ spec e2e benches *Test *-tests *_tests testFixtures");
/// Code that is there to be read or fed to a tool, not to be tidy.
const SAMPLE_FOLDERS: Names = Names("testdata fixtures __fixtures__ test-data test_data snippets");
const EXAMPLE_FOLDERS: Names = Names("example examples _examples samples demo demos docs doc");
const SCRIPTS_AND_SETTINGS: Names = Names(
    "*.mk makefile GNUmakefile justfile Justfile Jenkinsfile Dockerfile.* *.dockerfile Containerfile \
     *.bash *.zsh *.fish *.ps1 *.bat *.cmd .env* *.env *.conf *.service *.jsonc *.json5 *.nix *.bazel \
     *.bzl *.in *.example *.sample *.template *.mdc *.markdown README CODEOWNERS pre-commit pre-push",
);

pub fn file_name(path: &str) -> &str {
    // On so short a text, a plain loop is quicker than a searcher.
    &path[path.bytes().rposition(|it| it == b'/').map_or(0, |at| at + 1)..]
}

/// Empty at the root.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The file name up to its last dot.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Resolves `.` and `..` in `relative`.
pub fn join(folder: &str, relative: &str) -> String {
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(relative.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    segments.join("/")
}

/// Those of `sorted` whose path starts so.
pub fn starting_with<'s, T>(sorted: &'s [T], start: &str, path: fn(&T) -> &str) -> &'s [T] {
    let rest = &sorted[sorted.partition_point(|it| path(it) < start)..];
    &rest[..rest.partition_point(|it| path(it).starts_with(start))]
}

pub fn is_under(path: &str, folders: Names) -> bool {
    folders.has_any(telling_folders(path))
}

/// Below a JVM source root the folders are a package name, which often starts `com/example`.
fn telling_folders(path: &str) -> impl Iterator<Item = &str> {
    let (mut rest, mut parent) = (path, "");
    let pairs = std::iter::from_fn(move || {
        let name = &rest[..rest.bytes().position(|it| it == b'/')?];
        rest = &rest[name.len() + 1..];
        Some((std::mem::replace(&mut parent, name), name))
    });
    pairs
        .take_while(|(parent, name)| parent.is_empty() || !matches!(*name, "java" | "kotlin"))
        .filter(|pair| !matches!(pair, ("com" | "org", "example")))
        .map(|(_, name)| name)
}

pub fn is_vendored(path: &str) -> bool {
    is_under(path, VENDOR_FOLDERS)
}

pub fn is_generated(path: &str) -> bool {
    GENERATED_FILES.has(file_name(path)) || is_under(path, GENERATED_FOLDERS)
}

pub fn is_sample(path: &str) -> bool {
    is_under(path, SAMPLE_FOLDERS) && !path.ends_with("conftest.py")
}

pub fn is_example(path: &str) -> bool {
    is_under(path, EXAMPLE_FOLDERS)
}

pub fn is_test(path: &str) -> bool {
    Language::of_path(path).is_some_and(|it| it.dialect.test_files.has(file_name(path)))
        || is_under(path, TEST_FOLDERS)
}

pub fn is_prose(path: &str) -> bool {
    [".md", ".rst", ".adoc", ".txt"].iter().any(|extension| path.ends_with(extension))
}

/// Whether builds commonly generate code from such a file.
pub fn is_schema(path: &str) -> bool {
    Names("*.proto *.avsc *.graphql *.graphqls *.thrift *.fbs *.g4 *.xsd *.wsdl *.sq *.prisma *openapi* *swagger*").has(file_name(path))
}

/// Whether the file can name a symbol without being source code that is parsed.
pub(crate) fn can_name_symbols(path: &str) -> bool {
    let name = file_name(path);
    let is_wanted = match name.rsplit('.').next().unwrap_or(name) {
        "toml" | "yaml" | "yml" | "json" | "xml" | "cfg" | "ini" | "properties" | "gradle"
        | "pro" | "tf" => true,
        "html" | "htm" | "jinja" | "jinja2" | "j2" | "tmpl" | "tpl" | "gohtml" | "hbs" | "ejs"
        | "ftl" | "jsp" | "fxml" => true,
        "vue" | "svelte" | "astro" | "mdx" | "groovy" | "scala" | "clj" | "ipynb" | "pyx" | "c"
        | "s" | "sh" => true,
        "Makefile" | "Dockerfile" | "Procfile" => true,
        _ if Language::of_path(name).is_some() => false,
        _ if SCRIPTS_AND_SETTINGS.has(name) || is_schema(name) => true,
        _ => is_prose(name) || path.contains("META-INF/"),
    };
    is_wanted && !is_generated(path) && !is_vendored(path)
}

/// Asks a question about a path's folder once for each run of paths in one folder.
pub(crate) struct ByFolder<'a> {
    question: fn(&str) -> bool,
    last: Option<(&'a str, bool)>,
}

impl<'a> ByFolder<'a> {
    pub fn new(question: fn(&str) -> bool) -> Self {
        Self { question, last: None }
    }

    pub fn holds_for(&mut self, path: &'a str) -> bool {
        let known = self.last.filter(|(known, _)| *known == folder(path));
        self.last.insert(known.unwrap_or_else(|| (folder(path), (self.question)(path)))).1
    }
}

/// The last name in an import of this file.
pub fn module_name(path: &str) -> &str {
    match stem(path) {
        "index" | "__init__" | "mod" => file_name(folder(path)),
        _ if path.ends_with(".go") => file_name(folder(path)),
        stem => stem,
    }
}

/// The last name in an import's module, which is what [`module_name`] gives for its file.
pub fn last_segment(module: &str) -> &str {
    let has_extension = module.contains('/') && Language::of_path(module).is_some();
    match module.contains('/') {
        true if has_extension => module_name(module),
        true => file_name(module.trim_end_matches("/index")),
        false => module.rsplit(['.', ':']).next().unwrap_or(module),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_folders_above_a_package_name_tell() {
        for (path, expected) in [
            ("example/a.py", true),
            ("example", false),
            ("java/examples/A.java", true),
            ("demo/src/main/java/A.java", true),
            ("app/src/main/java/shop/demo/A.java", false),
            ("app/src/main/kotlin/samples/A.kt", false),
            ("src/com/example/A.java", false),
            ("example/src/com/example/A.java", true),
        ] {
            assert_eq!(is_example(path), expected, "{path}");
        }
    }
}
