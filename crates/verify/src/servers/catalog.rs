//! The servers that Afterpass knows: what each is for, and how it is started.

use afterpass_workspace::Snapshot;
use serde_json::{Value, json};

use crate::plan::{Runner, file_name, folders_above, has};

/// In an argument or a variable, the server's own temporary folder.
pub(super) const TEMP: &str = "${afterpass:temp}";

pub(crate) struct Kind {
    /// Its program, and its name in findings and settings.
    pub name: &'static str,
    pub(super) language: &'static str,
    pub(super) install: &'static str,
    pub(super) arguments: &'static [&'static str],
    pub(super) variables: &'static [(&'static str, &'static str)],
    /// Put into its temporary folder, each with its text.
    pub(super) files: &'static [(&'static str, &'static str)],
    pub(super) runner: Runner,
    pub(super) runs_on_java: bool,
    /// Each with the protocol's name for its language.
    pub(super) extensions: &'static [(&'static str, &'static str)],
    /// The files that make a folder a project. A server is started anew when one changes.
    pub(super) manifests: &'static [&'static str],
    /// Whether one process serves a project and those below it.
    pub(super) spans_projects: bool,
    /// It announces when the project is loaded. Until then it answers, but wrongly.
    pub(super) announces_loading: bool,
    /// It learns of deleted files only from a watcher of its own, at no known time.
    pub(super) watches_files: bool,
    /// Its `initializationOptions` and its settings, given the temporary folder.
    pub(super) settings: fn(&str) -> (Value, Value),
    /// The inspection that is the same checker, on the command line.
    pub twin: Option<&'static str>,
    /// The inspections that compile its language, and so have the last word on errors.
    pub compilers: &'static [&'static str],
    /// The codes that only say what is not installed here.
    pub(super) ignored: &'static [&'static str],
}

const USUAL: Kind = Kind {
    name: "",
    language: "",
    install: "",
    arguments: &[],
    variables: &[],
    files: &[],
    runner: Runner::Script,
    runs_on_java: false,
    extensions: &[],
    manifests: &[],
    spans_projects: true,
    announces_loading: false,
    watches_files: false,
    settings: |_| (json!({}), json!({})),
    twin: None,
    compilers: &[],
    ignored: &[],
};

const JVM_BUILDS: &[&str] =
    &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub(crate) static KINDS: [Kind; 6] = [
    Kind {
        name: "pyright-langserver",
        language: "Python",
        install: "npm install -g pyright",
        arguments: &["--stdio"],
        // The launcher from PyPI would ask for the latest release, and might fetch one.
        variables: &[("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1"), ("npm_config_offline", "true")],
        extensions: &[("py", "python"), ("pyi", "python")],
        manifests: &["pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg"],
        spans_projects: false,
        settings: |_| {
            // The project has not chosen it, so it is held to the mildest level.
            let analysis = json!({"autoSearchPaths": true, "typeCheckingMode": "basic"});
            (json!({}), json!({"python": {"analysis": analysis}}))
        },
        twin: Some("pyright"),
        ignored: &["reportMissingImports", "reportMissingModuleSource"],
        ..USUAL
    },
    Kind {
        name: "typescript-language-server",
        language: "TypeScript",
        install: "npm install -g typescript-language-server typescript@5",
        arguments: &["--stdio"],
        extensions: &[
            ("ts", "typescript"),
            ("mts", "typescript"),
            ("cts", "typescript"),
            ("tsx", "typescriptreact"),
            ("js", "javascript"),
            ("mjs", "javascript"),
            ("cjs", "javascript"),
            ("jsx", "javascriptreact"),
        ],
        manifests: &["package.json", "tsconfig.json", "jsconfig.json"],
        watches_files: true,
        settings: |_| {
            // The syntax server answers while the project loads, from one file alone.
            let tsserver = json!({"useSyntaxServer": "never"});
            (json!({"disableAutomaticTypingAcquisition": true, "tsserver": tsserver}), json!({}))
        },
        twin: Some("tsc"),
        ignored: &["TS2580", "TS2582", "TS2591", "TS2593", "TS2688", "TS7016"],
        ..USUAL
    },
    Kind {
        name: "gopls",
        language: "Go",
        install: "go install golang.org/x/tools/gopls@latest",
        variables: &[("GOPLSCACHE", "${afterpass:side}/gopls")],
        extensions: &[("go", "go")],
        manifests: &["go.mod", "go.work"],
        settings: |_| (json!({"pullDiagnostics": true}), json!({})),
        compilers: &["go-vet"],
        ..USUAL
    },
    Kind {
        name: "rust-analyzer",
        language: "Rust",
        install: "rustup component add rust-analyzer rust-src",
        runner: Runner::Cargo,
        extensions: &[("rs", "rust")],
        manifests: &["Cargo.toml"],
        announces_loading: true,
        settings: |_| {
            // `cargo check` is an inspection of its own.
            let options = json!({"checkOnSave": false, "cachePriming": {"enable": false}});
            (options.clone(), json!({"rust-analyzer": options}))
        },
        compilers: &["cargo-check", "clippy"],
        ..USUAL
    },
    Kind {
        name: "jdtls",
        language: "Java",
        install: "conda install -c conda-forge jdtls",
        arguments: &[
            "--jvm-arg=-Djava.import.generatesMetadataFilesAtProjectRoot=false",
            "-configuration",
            "${afterpass:side}/jdtls",
            "-data",
            "${afterpass:temp}/data",
        ],
        // Without a list of Gradle's releases in its cache, it would download one at every start.
        variables: &[("XDG_CACHE_HOME", TEMP)],
        files: &[("tooling/gradle/versions.json", "[]")],
        extensions: &[("java", "java")],
        manifests: JVM_BUILDS,
        runs_on_java: true,
        announces_loading: true,
        settings: |_| {
            let nulls = json!({"nullAnalysis": {"mode": "automatic"}});
            let settings = json!({"java": {"autobuild": {"enabled": false}, "compile": nulls}});
            (json!({"settings": settings}), settings)
        },
        compilers: &["javac", "kotlinc"],
        ..USUAL
    },
    Kind {
        name: "kotlin-language-server",
        language: "Kotlin",
        install: "conda install -c conda-forge kotlin-language-server",
        extensions: &[("kt", "kotlin")],
        manifests: JVM_BUILDS,
        runs_on_java: true,
        settings: |temp| (json!({"storagePath": temp}), json!({})),
        compilers: &["kotlinc"],
        ..USUAL
    },
];

impl Kind {
    pub fn of(path: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.language_of(path).is_some())
    }

    /// The folder in which the server for `file` is started.
    pub fn project_of<'f>(&self, snapshot: &Snapshot, file: &'f str) -> &'f str {
        let is_project = |at: &&str| self.manifests.iter().any(|name| has(snapshot, at, name));
        let mut above = folders_above(file).filter(is_project);
        if self.spans_projects { above.last() } else { above.next() }.unwrap_or_default()
    }

    pub(super) fn language_of(&self, path: &str) -> Option<&'static str> {
        let (_, extension) = file_name(path).rsplit_once('.')?;
        self.extensions.iter().find(|(known, _)| *known == extension).map(|(_, id)| *id)
    }
}
