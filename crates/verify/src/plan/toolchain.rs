//! Which toolchain a file belongs to.

use super::file_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Toolchain {
    Cargo,
    Go,
    Python,
    Node,
    Jvm,
}

/// Source files that no detected toolchain owns.
const OTHER_CODE: &[&str] = &[
    "c", "cc", "clj", "cpp", "cs", "cxx", "dart", "erl", "ex", "exs", "h", "hpp", "hs", "lua", "m",
    "ml", "php", "pl", "rb", "sh", "swift", "zig",
];

impl Toolchain {
    pub const ALL: [Self; 5] = [Self::Cargo, Self::Go, Self::Python, Self::Node, Self::Jvm];

    /// Files that make their folder a project.
    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["Cargo.toml"],
            Self::Go => &["go.mod"],
            Self::Python => &[
                "pyproject.toml",
                "setup.py",
                "setup.cfg",
                "pytest.ini",
                "pytest.toml",
                "tox.ini",
                "requirements.txt",
            ],
            Self::Node => &["package.json"],
            Self::Jvm => &[
                "pom.xml",
                "build.gradle",
                "build.gradle.kts",
                "settings.gradle",
                "settings.gradle.kts",
            ],
        }
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["rs"],
            Self::Go => &["go"],
            Self::Python => &["py", "pyi", "pyx"],
            Self::Node => &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"],
            Self::Jvm => &["java", "kt", "kts", "groovy", "scala"],
        }
    }

    fn lock_files(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["Cargo.lock"],
            Self::Go => &["go.sum"],
            Self::Python => &["uv.lock", "poetry.lock"],
            Self::Node => &["package-lock.json", "pnpm-lock.yaml", "yarn.lock"],
            Self::Jvm => &["gradle.properties", "libs.versions.toml"],
        }
    }

    pub fn of(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|toolchain| {
            toolchain.extensions().contains(&extension(path))
                || toolchain.manifests().contains(&file_name(path))
                || toolchain.lock_files().contains(&file_name(path))
        })
    }
}

pub(super) fn is_code(path: &str) -> bool {
    let known = Toolchain::ALL.iter().flat_map(|toolchain| toolchain.extensions());
    known.chain(OTHER_CODE).any(|known| *known == extension(path))
}

pub(super) fn is_prose(path: &str) -> bool {
    ["md", "rst", "adoc"].contains(&extension(path))
}

/// Whether a project in this folder is a test's data or someone else's code.
pub(crate) fn is_borrowed(folder: &str) -> bool {
    let names = ["__fixtures__", "fixtures", "node_modules", "testdata", "third_party", "vendor"];
    folder.contains("src/test/") || folder.split('/').any(|part| names.contains(&part))
}

fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}
