//! JavaScript's modules: relative paths, tsconfig's `paths`, and the packages of a workspace.

use std::sync::Arc;

use afterpass_syntax::{DeclarationKind as Kind, Language, Modifiers, ScopeId};
use serde_json::Value;

use super::super::meaning::{Meaning, Module, Query};
use super::super::{Container, Resolver, Symbol};
use super::{folders_above, join};
use crate::{Document, paths};

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "d.ts", "mts", "cts", "js", "jsx", "mjs", "cjs"];
const MAX_EXTENDS: usize = 8;

impl Resolver<'_> {
    pub(super) fn javascript_module(&self, from: &Arc<Document>, name: &str) -> Meaning {
        if name.starts_with('.') {
            let path = join(paths::folder(&from.path), name);
            return self.script_at(&path).unwrap_or_else(|| self.absent_script(path));
        }
        let mapped = self.mapped_paths(from, name);
        let found = mapped
            .iter()
            .chain(&self.in_workspace(from, name))
            .find_map(|path| self.script_at(path));
        // No package has such a name, so a bundler must map it.
        let is_alias = name.starts_with(['~', '#', '$', '/']) || name.starts_with("@/");
        found.unwrap_or_else(|| match is_alias || self.workspace_package(name).is_some() {
            true => Meaning::Unknown,
            false => Meaning::External(name.trim_start_matches("node:").to_owned()),
        })
    }

    fn script_at(&self, path: &str) -> Option<Meaning> {
        // TypeScript names its sources by what they compile to.
        let bare = [".js", ".jsx", ".mjs", ".cjs"]
            .iter()
            .find_map(|it| path.strip_suffix(it))
            .unwrap_or(path);
        let files = EXTENSIONS.iter().map(|extension| format!("{bare}.{extension}"));
        let indexes = EXTENSIONS.iter().map(|extension| join(path, &format!("index.{extension}")));
        let mut guesses = std::iter::once(path.to_owned()).chain(files).chain(indexes);
        let found = guesses.find(|guess| self.index.snapshot().get(guess).is_some())?;
        Some(if Language::of_path(&found).is_some() {
            self.module_at(&found)
        } else {
            Meaning::Unknown
        })
    }

    fn absent_script(&self, path: String) -> Meaning {
        let snapshot = self.index.snapshot();
        let is_other_kind = ["json", "vue", "svelte", "node", "ios.tsx", "native.tsx"]
            .iter()
            .any(|it| snapshot.get(&format!("{path}.{it}")).is_some());
        let is_built = self.index.files_under(paths::folder(&path)).is_empty()
            || paths::is_generated(&format!("{path}.ts"))
            || path.contains(['?', '$']);
        let is_asset = paths::file_name(&path).contains('.') && Language::of_path(&path).is_none();
        match is_other_kind
            || is_built
            || is_asset
            || snapshot.get(&join(&path, "package.json")).is_some()
        {
            true => Meaning::Unknown,
            false => Meaning::Missing(Container::Module(path)),
        }
    }

    fn manifest(&self, path: &str) -> Option<Arc<Value>> {
        self.index.layout.manifest(self.index.snapshot(), path)
    }

    /// Where the nearest tsconfig, or one that it extends or refers to, sends `name`.
    fn mapped_paths(&self, from: &Document, name: &str) -> Vec<String> {
        let nearest = folders_above(&from.path)
            .flat_map(|folder| ["tsconfig.json", "jsconfig.json"].map(|it| join(folder, it)));
        let mut pending: Vec<String> =
            nearest.filter(|path| self.manifest(path).is_some()).take(1).collect();
        let (mut base, mut mapping) = (None, None);
        for _ in 0..MAX_EXTENDS {
            let Some(path) = pending.pop() else { break };
            let Some(config) =
                self.manifest(&path).or_else(|| self.manifest(&format!("{path}.json")))
            else {
                continue;
            };
            let (folder, options) = (paths::folder(&path), &config["compilerOptions"]);
            base = base.or(options["baseUrl"].as_str().map(|it| join(folder, it)));
            mapping = mapping.or(options["paths"]
                .is_object()
                .then(|| (folder.to_owned(), options["paths"].clone())));
            let references =
                config["references"].as_array().into_iter().flatten().map(|it| &it["path"]);
            let others = references.flat_map(strings).chain(strings(&config["extends"]));
            pending.extend(others.filter(|it| it.starts_with('.')).map(|it| join(folder, it)));
        }
        let mapped = mapping.iter().flat_map(|(folder, table)| {
            targets(table, name)
                .into_iter()
                .map(|target| join(base.as_deref().unwrap_or(folder), &target))
        });
        mapped.chain(base.iter().map(|base| join(base, name))).collect()
    }

    fn workspace_package<'n>(&self, name: &'n str) -> Option<(&str, &'n str)> {
        self.index.layout.node_packages(self.index.snapshot()).iter().find_map(
            |(package, folder)| {
                let rest = name
                    .strip_prefix(package.as_str())
                    .filter(|it| it.is_empty() || it.starts_with('/'))?;
                Some((folder.as_str(), rest))
            },
        )
    }

    /// The files that a `package.json` of the project may mean by `name`.
    fn in_workspace(&self, from: &Document, name: &str) -> Vec<String> {
        let own = || {
            folders_above(&from.path)
                .find(|it| self.manifest(&join(it, "package.json")).is_some())
                .map(|it| (it, name))
        };
        let package = if name.starts_with('#') { own() } else { self.workspace_package(name) };
        let Some((folder, rest)) = package else { return Vec::new() };
        let manifest = self.manifest(&join(folder, "package.json")).unwrap_or_default();
        let mut files = targets(&manifest["imports"], rest);
        files.extend(targets(&manifest["exports"], &format!(".{rest}")));
        if rest.is_empty() {
            let entries = ["source", "exports", "types", "module", "main"]
                .iter()
                .flat_map(|key| strings(&manifest[key]).into_iter().take(1));
            files.extend(entries.map(str::to_owned));
        }
        files.extend([format!("src{rest}"), format!(".{rest}")]);
        let with_source = |file: String| {
            let built = file.trim_start_matches("./");
            let below =
                ["dist/", "lib/", "build/", "out/"].iter().find_map(|it| built.strip_prefix(it));
            below
                .map(|it| format!("src/{}", it.trim_end_matches(".d.ts")))
                .into_iter()
                .chain([file.clone()])
        };
        files.into_iter().flat_map(with_source).map(|file| join(folder, &file)).collect()
    }

    pub(in super::super) fn default_export(&self, module: Meaning) -> Meaning {
        let Meaning::Module(Module::File(document, scope)) = module else {
            return if let Meaning::External(_) | Meaning::Missing(_) = module {
                module
            } else {
                Meaning::Unknown
            };
        };
        let exported = Symbol::all_in(&document)
            .filter(|it| it.is(Modifiers::DEFAULT_EXPORT) && it.declaration().scope == scope);
        // Without one, a CommonJS module is its own default.
        self.followed(exported.collect(), &Query::plain(&document, "default"))
            .unwrap_or_else(|| Meaning::file(document.clone()))
    }

    pub(super) fn in_javascript_module(
        &self,
        document: &Arc<Document>,
        scope: ScopeId,
        query: &Query<'_>,
    ) -> Meaning {
        let member = self.in_file(document, scope, query);
        let exports_nothing = || {
            !Symbol::all_in(document).any(|it| {
                it.declaration().scope == scope
                    && it.declaration().access == afterpass_syntax::Access::Public
            }) && document.model()[scope].wildcards.is_empty()
        };
        match (&member, self.default_export(Meaning::file(document.clone()))) {
            (Meaning::Found(_) | Meaning::Module(_) | Meaning::External(_), _) => member,
            (_, default) if query.name == "default" => default,
            // `module.exports = Class`
            (Meaning::Unknown, Meaning::Found(found))
                if !document.language.is_some_and(|it| it.is_typed()) =>
            {
                match &found.symbols[0] {
                    class if class.kind() == Kind::Class => {
                        self.member_of(&self.own_type(class), &Query { is_static: true, ..*query })
                    }
                    _ => self.member_of(&self.value_of(Meaning::Found(found)), query),
                }
            }
            _ if exports_nothing() || query.name == "then" => Meaning::Unknown,
            _ => member,
        }
    }
}

/// All the strings in a value, as in the conditions of an export.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(entries) => entries.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// What the closest pattern of `table` makes of `name`.
fn targets(table: &Value, name: &str) -> Vec<String> {
    let matches = table.as_object().into_iter().flatten().filter_map(|(pattern, targets)| {
        let star = match pattern.split_once('*') {
            Some((before, after)) => name.strip_prefix(before)?.strip_suffix(after)?,
            None => (pattern == name).then_some("")?,
        };
        Some((star, targets))
    });
    let closest = matches.min_by_key(|(star, _)| star.len());
    closest
        .map(|(star, targets)| strings(targets).iter().map(|it| it.replace('*', star)).collect())
        .unwrap_or_default()
}
