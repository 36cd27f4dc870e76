//! A library crate offers what `pub mod` and `pub use` lead to from its root.

use std::sync::Arc;

use afterpass_index::{Document, Symbol, paths};
use afterpass_syntax::{DeclarationKind, Family};

use super::manifests::folders_above;
use super::{Address, Export, Module, Surface};
use crate::rules::contracts::signatures::declared::{is_offered, is_open, named_in};

impl Surface<'_> {
    /// The modules above `module`, through which its items are usually passed on. `own` are the
    /// items in question.
    pub(super) fn rust_doors(&self, module: &Module, own: &[Symbol]) -> Vec<Address> {
        let path = &module.document.path;
        let Some((name, root)) = self.library_of(path) else { return Vec::new() };
        let sources = folders_above(&root).next().unwrap_or_default();
        let Some(relative) = path.strip_prefix(sources) else { return Vec::new() };
        let relative = relative.trim_end_matches(".rs").trim_end_matches("/mod");
        let mut segments: Vec<&str> = relative.split('/').filter(|_| *path != root).collect();
        if matches!(segments.first(), Some(&("main" | "bin"))) {
            return Vec::new();
        }
        segments.extend(module.inline_path());
        let root = Address::new(Family::Rust, name, &root);
        if own.iter().any(|it| it.kind() == DeclarationKind::Macro) {
            return vec![root];
        }
        let mut doors = Vec::new();
        for end in 0..=segments.len() {
            // A module can be passed on too, which leaves out those above it.
            doors.extend((0..end.max(1)).map(|start| root.below(&segments[start..end])));
        }
        doors.push(root.below(&["prelude"]));
        doors.retain(|door| self.is_documented(door));
        doors
    }

    /// No module on the way is `#[doc(hidden)]`.
    fn is_documented(&self, address: &Address) -> bool {
        (0..address.inner.len()).all(|depth| {
            let outer = Address { inner: address.inner[..depth].to_vec(), ..address.clone() };
            self.open(&outer).is_some_and(|outer| {
                named_in(&outer.document, outer.scope, &address.inner[depth])
                    .iter()
                    .all(|it| !is_open(it) || is_offered(it))
            })
        })
    }

    /// The name and root file of the published library that the file belongs to.
    fn library_of(&self, path: &str) -> Option<(String, String)> {
        let folder = self.manifests.nearest(path, &["Cargo.toml"])?;
        let manifest = self.manifests.tree(&format!("{folder}Cargo.toml"))?;
        let publish = match manifest.is_true("package publish workspace") {
            true => folders_above(path).find_map(|above| {
                self.manifests
                    .tree(&format!("{above}Cargo.toml"))?
                    .at("workspace package publish")
                    .cloned()
            }),
            false => manifest.at("package publish").cloned(),
        };
        let root = manifest.text_at("lib path").unwrap_or("src/lib.rs").trim_start_matches("./");
        let name = manifest.text_at("package name").unwrap_or("crate").replace('-', "_");
        publish
            .is_none_or(|it| it.text() != Some("false"))
            .then(|| (name, format!("{folder}{root}")))
    }

    pub(super) fn rust_crate(&self, address: &Address) -> Option<Arc<Document>> {
        self.source(&address.hint).or_else(|| {
            let mut libraries = self.changed.iter().filter_map(|it| self.library_of(&it.path));
            self.source(&libraries.find(|it| it.0 == address.root)?.1)
        })
    }

    /// The file of `mod name;`.
    pub(super) fn rust_module_file(&self, declared: &Symbol) -> Option<Arc<Document>> {
        let path = &declared.document.path;
        let mut folder = folders_above(path).next().unwrap_or_default().to_owned();
        let is_root = self.library_of(path).is_some_and(|it| it.1 == *path);
        if !is_root && paths::stem(path) != "mod" {
            folder += &format!("{}/", paths::stem(path));
        }
        folder.extend(Module::of(declared).inline_path().iter().map(|it| format!("{it}/")));
        let name = declared.name();
        self.source(&format!("{folder}{name}.rs"))
            .or_else(|| self.source(&format!("{folder}{name}/mod.rs")))
    }

    /// `#[macro_export]` puts a macro at the root, wherever it is written.
    pub(super) fn exported_macro(&self, address: &Address, name: &str) -> Export {
        let documents = self.changed.iter().filter(|_| address.family == Family::Rust);
        let named = documents.flat_map(|it| it.model().named(name).map(|id| Symbol::new(it, id)));
        let macros = named.filter(|it| it.kind() == DeclarationKind::Macro && is_open(it));
        Some(Vec::from_iter(macros))
            .filter(|it| !it.is_empty())
            .map_or(Export::Missing, Export::Symbols)
    }
}
