//! What a Python project says that it needs.

use afterpass_formats::tree::Node;
use afterpass_index::paths;
use afterpass_syntax::Family;

use crate::disk;
use crate::project::{Unit, manifests, upwards};

/// Modules whose distribution has quite another name.
const DISTRIBUTIONS: [(&str, &str); 14] = [
    ("pil", "pillow"),
    ("cv2", "opencv"),
    ("sklearn", "scikitlearn"),
    ("skimage", "scikitimage"),
    ("bs4", "beautifulsoup"),
    ("mysqldb", "mysqlclient"),
    ("fitz", "pymupdf"),
    ("pkgresources", "setuptools"),
    ("bson", "pymongo"),
    ("gridfs", "pymongo"),
    ("win32api", "pywin32"),
    ("gi", "pygobject"),
    ("mpltoolkits", "matplotlib"),
    ("restframework", "djangorestframework"),
];

#[derive(Default)]
pub struct Requirements {
    /// The nearest file that lists any.
    pub manifest: Option<String>,
    /// Normalised names of those that are always needed.
    pub required: Vec<String>,
    /// As they are written, the optional ones too.
    pub all: Vec<String>,
    /// That of all manifests and lock files, normalised.
    text: String,
    pins: Vec<(String, String)>,
}

/// In lower case and without separators.
pub fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', '.'], "")
}

pub fn requirement_name(line: &str) -> Option<&str> {
    let line = line.trim();
    let end =
        line.find(|it: char| !it.is_alphanumeric() && !"-_.".contains(it)).unwrap_or(line.len());
    Some(&line[..end]).filter(|it| {
        it.starts_with(char::is_alphanumeric) && !line[end..].starts_with(['+', ':', '/'])
    })
}

fn lines_of(list: Option<&Node>) -> Vec<String> {
    let of_table =
        list.iter().flat_map(|it| it.entries()).map(|it| it.0.clone()).filter(|it| it != "python");
    list.iter()
        .flat_map(|it| it.items())
        .filter_map(|it| it.text())
        .map(str::to_owned)
        .chain(of_table)
        .collect()
}

impl Requirements {
    pub fn of(unit: &Unit<'_>) -> Self {
        let mut found = Self::default();
        let folders = Vec::from_iter(upwards(&unit.folder));
        let is_wanted = |path: &&str| {
            let (folder, name) = (paths::folder(path), paths::file_name(path));
            let is_listing =
                path.contains("requirements") && (name.ends_with(".txt") || name.ends_with(".in"));
            is_listing
                || folders.contains(&folder)
                    && (manifests(Family::Python).contains(&name)
                        || name.ends_with(".lock")
                        || ["tox.ini", "environment.yml"].contains(&name))
        };
        for path in unit.snapshot.entries().map(|it| it.0).filter(is_wanted) {
            let text = unit.text(path).unwrap_or_default();
            found.text += &normalised(&text);
            let (required, optional) = match paths::file_name(path) {
                "pyproject.toml" => {
                    let Some(tree) = unit.tree(path) else { continue };
                    let groups =
                        [&["project", "optional-dependencies"][..], &["dependency-groups"]]
                            .map(|it| disk::at(&tree, it));
                    let optional = groups
                        .into_iter()
                        .flatten()
                        .flat_map(|it| it.entries())
                        .flat_map(|it| lines_of(Some(&it.1)));
                    let lists =
                        [&["project", "dependencies"][..], &["tool", "poetry", "dependencies"]]
                            .map(|it| disk::at(&tree, it));
                    // A file that only configures tools says nothing of what is needed.
                    if tree.get("project").is_none() && lists[1].is_none() {
                        continue;
                    }
                    (
                        lists.into_iter().flat_map(lines_of).collect::<Vec<_>>(),
                        optional.collect::<Vec<_>>(),
                    )
                }
                "requirements.txt" => (text.lines().map(str::to_owned).collect(), Vec::new()),
                _ => continue,
            };
            let is_own = paths::folder(path) == unit.folder;
            if is_own {
                found.manifest.get_or_insert_with(|| path.to_owned());
            }
            for (line, is_required) in required
                .iter()
                .map(|it: &String| (it, is_own))
                .chain(optional.iter().map(|it| (it, false)))
            {
                let Some(name) = requirement_name(line) else { continue };
                found.all.push(name.to_owned());
                found
                    .required
                    .extend((is_required && !line.contains(';')).then(|| normalised(name)));
                let pin = line.split(';').next().and_then(|it| {
                    it.split_once("==")?.1.split([' ', ',', '\\']).find(|it| !it.is_empty())
                });
                found.pins.extend(
                    pin.filter(|it| is_own && !it.contains('*'))
                        .map(|it| (normalised(name), it.to_owned())),
                );
            }
        }
        found
    }

    /// Whether any of the files names what may be the module's distribution.
    pub fn names(&self, module: &str) -> bool {
        let module = normalised(module);
        let other = DISTRIBUTIONS.iter().find(|it| it.0 == module).map(|it| it.1);
        self.text.contains(&module) || other.is_some_and(|it| self.text.contains(it))
    }

    /// The one version that it asks for.
    pub fn pin(&self, distribution: &str) -> Option<&str> {
        self.pins.iter().find(|it| it.0 == normalised(distribution)).map(|it| &*it.1)
    }
}
