//! Where each ecosystem writes the versions that a project needs.

use std::sync::LazyLock;

use afterpass_formats::tree::{self, Node};
use afterpass_formats::{Malformed, Spelling, lexemes};
use afterpass_index::{Document, paths};
use afterpass_syntax::Names;
use regex::Regex;

pub struct Version {
    /// Such as "Go version". Settings that mean the same share it.
    pub setting: String,
    pub value: String,
    pub line: u32,
}

const PYTHON: &str = "required Python version";
const RUST: &str = "required Rust version";
const JAVA: &str = "Java version";
const RUST_TOOLCHAIN: &str = "Rust toolchain";

/// File, keys and setting.
const IN_TREES: &[(&str, &str, &str)] = &[
    ("pyproject.toml", "project requires-python", PYTHON),
    ("pyproject.toml", "tool poetry dependencies python", PYTHON),
    ("Cargo.toml", "package rust-version", RUST),
    ("Cargo.toml", "workspace package rust-version", RUST),
    ("Cargo.toml", "package edition", "Rust edition"),
    ("Cargo.toml", "workspace package edition", "Rust edition"),
    ("rust-toolchain.toml", "toolchain channel", RUST_TOOLCHAIN),
    ("package.json", "volta node", "pinned Node version"),
    ("package.json", "devEngines runtime version", "pinned runtime version"),
    ("tsconfig.json", "compilerOptions target", "ECMAScript target"),
    ("tsconfig.base.json", "compilerOptions target", "ECMAScript target"),
];
/// Files that hold one version and nothing else.
const ALONE: &[(&str, &str)] = &[
    (".nvmrc", "pinned Node version"),
    (".node-version", "pinned Node version"),
    (".python-version", "pinned Python version"),
    (".java-version", "pinned Java version"),
    (".go-version", "pinned Go version"),
    ("rust-toolchain", RUST_TOOLCHAIN),
];
/// The first word of a line, and its setting.
const IN_LINES: &[(Names, &[(&str, &str)])] = &[
    (Names("go.mod go.work"), &[("go", "Go version"), ("toolchain", "Go toolchain")]),
    (Names("setup.cfg"), &[("python_requires", PYTHON)]),
    (Names("Pipfile"), &[("python_version", PYTHON), ("python_full_version", PYTHON)]),
    (Names("rust-toolchain"), &[("channel", RUST_TOOLCHAIN)]),
    (
        Names(".tool-versions .sdkmanrc mise.toml .mise.toml"),
        &[
            ("node", "pinned Node version"),
            ("nodejs", "pinned Node version"),
            ("python", "pinned Python version"),
            ("java", "pinned Java version"),
            ("kotlin", "pinned Kotlin version"),
            ("go", "pinned Go version"),
            ("golang", "pinned Go version"),
            ("rust", RUST_TOOLCHAIN),
        ],
    ),
];
const GRADLE: Names = Names("*.gradle *.gradle.kts");
const MAVEN_PROPERTIES: Names = Names(
    "maven.compiler.release maven.compiler.source maven.compiler.target java.version \
     kotlin.compiler.jvmTarget",
);

pub fn is_manifest(path: &str) -> bool {
    let name = paths::file_name(path);
    matches!(name, "pom.xml" | "setup.py")
        || GRADLE.has(name)
        || IN_TREES.iter().any(|it| it.0 == name)
        || ALONE.iter().any(|it| it.0 == name)
        || IN_LINES.iter().any(|it| it.0.has(name))
}

pub fn versions(manifest: &Document) -> Result<Vec<Version>, Malformed> {
    let (name, text) = (paths::file_name(&manifest.path), manifest.text.as_str());
    let mut found = Vec::new();
    let mut note = |setting: &str, value: &str, line| {
        let value = value.trim().trim_matches(['"', '\'']).to_owned();
        found.extend((!value.is_empty()).then(|| Version { setting: setting.into(), value, line }));
    };
    let code_lines = text.lines().zip(1..).map(|(line, number)| {
        (line.split('#').next().and_then(|it| it.split("//").next()).unwrap_or(line).trim(), number)
    });
    for (line, number) in code_lines.filter(|it| !it.0.is_empty()) {
        let (word, rest) = line.split_once([' ', '\t', '=']).unwrap_or((line, ""));
        let tables = IN_LINES.iter().filter(|it| it.0.has(name)).flat_map(|it| it.1);
        for (_, setting) in tables.filter(|it| it.0 == word) {
            let rest = rest.trim_start();
            note(
                setting,
                rest.strip_prefix("= ").or(rest.strip_prefix("=\"")).unwrap_or(rest),
                number,
            );
        }
        for (_, setting) in ALONE.iter().filter(|it| it.0 == name && !text.contains('=')) {
            note(setting, line, number);
        }
    }
    if IN_TREES.iter().any(|it| it.0 == name) {
        let root = tree::parse(name, text)?;
        let listed = IN_TREES.iter().filter(|it| it.0 == name);
        let listed = listed.filter_map(|it| Some((it.2.to_owned(), root.at(it.1)?)));
        let engines = root.get("engines").map_or(&[][..], Node::entries).iter();
        let engines = engines.map(|(engine, node)| (format!("required {engine} version"), node));
        for (setting, node) in listed.chain(engines) {
            note(&setting, node.text().unwrap_or_default(), node.line);
        }
    } else if name == "pom.xml" {
        let root = tree::parse(name, text)?;
        for (value, line) in root.get("project").map(maven).unwrap_or_default() {
            note(JAVA, &java_release(value), line);
        }
    } else if name == "setup.py" {
        let words = lexemes(text, Spelling::Hashes);
        for [key, _, value] in words.array_windows() {
            if key.span.of(text) == "python_requires" && value.span.of(text).ends_with(['"', '\''])
            {
                note(PYTHON, value.span.of(text), manifest.line_of(key.span));
            }
        }
    } else if GRADLE.has(name) {
        gradle(manifest).into_iter().for_each(|it| note(&it.setting, &it.value, it.line));
    }
    Ok(found)
}

/// `1.8`, `VERSION_1_8` and `8` are one.
fn java_release(written: &str) -> String {
    let dotted = written.replace('_', ".");
    dotted.strip_prefix("1.").unwrap_or(&dotted).to_owned()
}

fn maven(project: &Node) -> Vec<(&str, u32)> {
    let properties = project.get("properties").map_or(&[][..], Node::entries);
    let mut nodes: Vec<&Node> =
        properties.iter().filter(|it| MAVEN_PROPERTIES.has(&it.0)).map(|it| &it.1).collect();
    let lists = ["build plugins", "build pluginManagement plugins"].map(|it| project.at(it));
    for (_, plugin) in lists.into_iter().flatten().flat_map(Node::entries) {
        let is_compiler = Names("maven-compiler-plugin kotlin-maven-plugin");
        if plugin.text_at("artifactId").is_some_and(|it| is_compiler.has(it)) {
            let keys = ["release", "source", "target", "jvmTarget"];
            nodes.extend(keys.iter().filter_map(|key| plugin.get("configuration")?.get(key)));
        }
    }
    let values = nodes.into_iter().filter_map(|node| {
        let property = node.text()?.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        let node = property.map_or(Some(node), |name| project.get("properties")?.get(name))?;
        Some((node.text().filter(|it| !it.contains('$'))?, node.line))
    });
    let mut values: Vec<_> = values.collect();
    values.sort_by_key(|it| it.1);
    values.dedup();
    values
}

fn gradle(script: &Document) -> Vec<Version> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let keys = "sourceCompatibility|targetCompatibility|jvmTarget|jvmToolchain|options.release\
                    |JavaLanguageVersion.of|minSdk|minSdkVersion|languageVersion|apiVersion";
        let between = r#"[ \t=("']|\.set\(|JavaVersion\.|JvmTarget\.|KotlinVersion\.|toVersion\("#;
        let pattern = format!(r"({keys})(?:{between})+(?:[A-Z]+_)?([0-9][0-9._]*[0-9]|[0-9])");
        Regex::new(&pattern).expect("the pattern is fixed")
    });
    let text = script.text.as_str();
    let code = lexemes(text, Spelling::Slashes);
    let version = |found: regex::Captures<'_>| {
        let start = found.get(1)?.start() as u32;
        let word = code.binary_search_by_key(&start, |it| it.span.start).ok()?;
        let (setting, value) = match &found[1] {
            "minSdk" | "minSdkVersion" => ("minimum Android SDK", found[2].to_owned()),
            "languageVersion" | "apiVersion" => ("Kotlin version", found[2].replace('_', ".")),
            _ => (JAVA, java_release(&found[2])),
        };
        Some(Version { setting: setting.into(), value, line: script.line_of(code[word].span) })
    };
    SETTING.captures_iter(text).filter_map(version).collect()
}
