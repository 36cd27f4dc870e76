//! A package offers what its entry points export.

use std::sync::Arc;

use afterpass_formats::tree::Node;
use afterpass_index::{Document, paths};
use afterpass_syntax::{DeclarationKind, Expression, Family, Modifiers, Names};

use super::{Address, Module, Surface};

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "d.ts"];
/// Folders that a built file's path has, as in `dist/esm`, and its source's lacks.
const BUILD_FOLDERS: Names = Names(
    "dist* build lib out output esm* es es5 es6 es20* cjs mjs umd commonjs module types typings dts src",
);

/// What follows the package's name in an import, and the files that the manifest names for it.
struct Entry {
    subpath: String,
    targets: Vec<String>,
    line: u32,
}

impl Surface<'_> {
    pub(super) fn javascript_doors(&self, module: &Module) -> Vec<Address> {
        let path = &module.document.path;
        let Some(folder) = self.manifests.nearest(path, &["package.json"]) else {
            return Vec::new();
        };
        let mut doors = Vec::new();
        for (subpath, file) in self.entry_files(folder, path) {
            let address =
                Address::new(Family::JavaScript, self.specifier(folder, &subpath), folder);
            let is_namespace = |it: &&afterpass_syntax::Declaration| {
                matches!(it.kind, DeclarationKind::Import | DeclarationKind::Variable)
                    && it.is(Modifiers::REEXPORT)
                    && it.value.is_some_and(|value| match file.model()[value] {
                        Expression::Module(_) => true,
                        Expression::Name { name, .. } => file.facts.imports.iter().any(|import| {
                            import.member.is_none()
                                && import.binding.as_deref() == Some(file.slice(name))
                        }),
                        _ => false,
                    })
            };
            let namespaces = file.model().declarations.iter().filter(is_namespace);
            let namespaces = namespaces.map(|it| address.below(&[file.slice(it.name)]));
            doors.extend(
                namespaces.chain([address.clone()]).map(|it| it.below(&module.inline_path())),
            );
        }
        doors.sort_by_key(|it| (it.inner.len(), it.root.len()));
        doors
    }

    pub(super) fn javascript_entry(&self, address: &Address) -> Option<Arc<Document>> {
        let moved = self.changed.iter().filter_map(|it| it.path.strip_suffix("package.json"));
        std::iter::once(address.hint.as_str()).chain(moved).find_map(|folder| {
            let name = self.specifier(folder, ".");
            // A package that changes its name is still compared with itself.
            let subpath = match address.root.strip_prefix(&name) {
                Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
                _ if folder == address.hint => subpath_of(&address.root),
                _ => return None,
            };
            self.entries(folder).iter().find_map(|entry| {
                let filled = match entry.subpath.split_once('*') {
                    Some((before, after)) => subpath.strip_prefix(before)?.strip_suffix(after)?,
                    None => (entry.subpath == subpath).then_some("")?,
                };
                entry
                    .targets
                    .iter()
                    .find_map(|it| self.built_from(folder, &it.replace('*', filled)))
            })
        })
    }

    /// What other projects can import from the package in `folder`, with the manifest's lines.
    pub fn entry_points(&self, folder: &str) -> Vec<(String, u32)> {
        let entries = self.entries(folder).into_iter().filter(|it| it.line > 0);
        entries.map(|it| (it.subpath, it.line)).collect()
    }

    fn specifier(&self, folder: &str, subpath: &str) -> String {
        let manifest = self.manifests.tree(&format!("{folder}package.json"));
        let name = manifest.as_ref().and_then(|it| it.text_at("name")).unwrap_or("package");
        format!("{name}{}", subpath.trim_start_matches('.'))
    }

    /// A pattern such as `./lib/*` counts only for the file at `path`.
    fn entry_files(&self, folder: &str, path: &str) -> Vec<(String, Arc<Document>)> {
        let bare = without_extension(&path[folder.len()..]);
        let file = |entry: Entry| {
            if !entry.subpath.contains('*') {
                let file = entry.targets.iter().find_map(|it| self.built_from(folder, it))?;
                return Some((entry.subpath, file));
            }
            let starts = bare.match_indices('/').map(|(at, _)| at + 1).chain([0]);
            let fillings =
                starts.flat_map(|at| [&bare[at..], bare[at..].trim_end_matches("/index")]);
            fillings.into_iter().find_map(|filled| {
                let mut files = entry
                    .targets
                    .iter()
                    .map(|it| self.built_from(folder, &it.replace('*', filled)));
                let file = files.find_map(|it| it.filter(|it| it.path == path))?;
                Some((entry.subpath.replace('*', filled), file))
            })
        };
        self.entries(folder).into_iter().filter_map(file).collect()
    }

    fn entries(&self, folder: &str) -> Vec<Entry> {
        let manifest = self.manifests.tree(&format!("{folder}package.json"));
        let is_library = |it: &Node| !it.is_true("private") && it.at("engines vscode").is_none();
        let Some(manifest) = manifest.filter(is_library) else { return Vec::new() };
        let entry = |subpath: &str, node: &Node| Entry {
            subpath: subpath.to_owned(),
            targets: targets(node),
            line: node.line,
        };
        if let Some(exports) = manifest.get("exports") {
            let subpaths = exports.entries().iter().filter(|it| it.0.starts_with('.'));
            let listed: Vec<Entry> = subpaths.map(|(subpath, node)| entry(subpath, node)).collect();
            let all = if listed.is_empty() { vec![entry(".", exports)] } else { listed };
            return all.into_iter().filter(|it| !it.targets.is_empty()).collect();
        }
        let named = ["source", "module", "main", "types", "typings"].map(|it| manifest.text_at(it));
        let is_program = manifest.get("bin").or(manifest.at("scripts start")).is_some();
        let mut targets: Vec<String> = named.into_iter().flatten().map(str::to_owned).collect();
        if targets.is_empty() && is_program {
            return Vec::new();
        }
        targets.push("index".to_owned());
        // With no entry point, the only way in is by a file's path.
        match is_program || targets.iter().any(|it| self.built_from(folder, it).is_some()) {
            true => vec![Entry { subpath: ".".to_owned(), targets, line: 0 }],
            false => {
                vec![Entry { subpath: "./*".to_owned(), targets: vec!["*".to_owned()], line: 0 }]
            }
        }
    }

    /// The source of a file that the manifest names, which is often a built one.
    fn built_from(&self, folder: &str, target: &str) -> Option<Arc<Document>> {
        let bare = without_extension(target.trim_start_matches("./"));
        let tails = std::iter::successors(Some(bare), |tail| {
            tail.split_once('/').filter(|it| BUILD_FOLDERS.has(it.0)).map(|it| it.1)
        });
        let stems =
            tails.flat_map(|tail| ["", "src/", "lib/"].map(|root| format!("{folder}{root}{tail}")));
        let files = stems.flat_map(|stem| {
            [stem.clone(), format!("{stem}/index")]
                .into_iter()
                .flat_map(|it| EXTENSIONS.map(|extension| format!("{it}.{extension}")))
        });
        files
            .filter(|it| self.index.file(it).is_some() && !paths::is_generated(it))
            .find_map(|it| self.source(&it))
    }
}

fn subpath_of(specifier: &str) -> String {
    let name_segments = if specifier.starts_with('@') { 2 } else { 1 };
    let rest = specifier.split('/').skip(name_segments);
    rest.fold(".".to_owned(), |path, segment| format!("{path}/{segment}"))
}

fn without_extension(path: &str) -> &str {
    let known = path.rsplit_once('.').filter(|it| EXTENSIONS.contains(&it.1));
    known.map_or(path, |it| it.0).trim_end_matches(".d")
}

/// Under all conditions.
fn targets(node: &Node) -> Vec<String> {
    let nested = node.entries().iter().flat_map(|it| targets(&it.1));
    node.texts().filter(|&it| it != "null").map(str::to_owned).chain(nested).collect()
}
