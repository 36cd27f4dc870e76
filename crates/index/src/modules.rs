//! From an import or a call to the project files that it can mean, by names and paths alone.

use afterpass_syntax::{Family, Import, Span};

use crate::paths::join;
use crate::{Document, Index, IndexedFile, Mention, paths};

impl<'a> Index<'a> {
    /// The project file that `import` loads, and whether the import binds that file as a whole.
    pub fn imported_file(
        &self,
        from: &Document,
        import: &Import,
    ) -> Option<(&IndexedFile<'a>, bool)> {
        let as_module = || self.module_file(from, &import.module);
        let as_submodule = || {
            let separator = if import.module.ends_with('.') { "" } else { "." };
            let module = format!("{}{separator}{}", import.module, import.member.as_ref()?);
            self.module_file(from, &module).filter(|file| file.family == Family::Python)
        };
        let whole = as_submodule().map(|file| (file, true));
        whole.or_else(|| Some((as_module()?, import.member.is_none())))
    }

    fn module_file(&self, from: &Document, module: &str) -> Option<&IndexedFile<'a>> {
        let folder = paths::folder(&from.path);
        match from.language?.family {
            Family::Python => {
                let dotted = module.trim_start_matches('.');
                let relative = dotted.replace('.', "/");
                let find = |root: &str, path: &str| {
                    let path = join(root, path);
                    let package = join(&path, "__init__.py");
                    self.file(&format!("{path}.py")).or_else(|| self.file(&package))
                };
                match module.len() - dotted.len() {
                    0 => {
                        let parents = from.path.rmatch_indices('/').map(|(at, _)| &from.path[..at]);
                        parents.chain(["", "src"]).find_map(|root| find(root, &relative))
                    }
                    dots => find(folder, &format!("{}{relative}", "../".repeat(dots - 1))),
                }
            }
            Family::JavaScript if module.starts_with('.') => {
                let path = join(folder, module);
                let bare = path.strip_suffix(".js").unwrap_or(&path);
                let extensions = ["ts", "tsx", "js", "jsx", "mjs", "cjs"].iter();
                let guesses = extensions.flat_map(|extension| {
                    [format!("{bare}.{extension}"), join(bare, &format!("index.{extension}"))]
                });
                std::iter::once(path.clone()).chain(guesses).find_map(|guess| self.file(&guess))
            }
            _ => None,
        }
    }

    /// The files that define what `callee` names, as far as its qualifier and imports tell.
    pub fn definers(&self, from: &Document, callee: Span) -> Vec<(&IndexedFile<'a>, Mention)> {
        let (Some(language), tokens) = (from.language, from.facts.tokens_in(callee)) else {
            return Vec::new();
        };
        let Some(name) = tokens.last().filter(|it| it.is_name()).map(|it| from.slice(it.span))
        else {
            return Vec::new();
        };
        let import_of =
            |binding| from.facts.imports.iter().find(|it| it.binding.as_deref() == Some(binding));
        let mut files = self.mentions(language.family, name);
        files.retain(|(_, how)| how.contains(Mention::DEFINED));
        match tokens {
            [_] if files.iter().any(|(file, _)| file.path == from.path) => {
                files.retain(|(file, _)| file.path == from.path);
            }
            [_] => files.retain(|(file, _)| match import_of(name) {
                Some(import) => import.module.contains(paths::module_name(file.path)),
                None => paths::folder(file.path) == paths::folder(&from.path),
            }),
            [.., qualifier, separator, _] => {
                let qualifier = from.slice(qualifier.span);
                let import = import_of(qualifier).filter(|_| tokens.len() == 3);
                if language.family == Family::Go {
                    let Some(import) = import else { return files };
                    let is_project = |folder| match folder {
                        "" => import.may_be_unnamed,
                        folder => import.module.ends_with(&format!("/{folder}")),
                    };
                    files.retain(|(file, _)| is_project(paths::folder(file.path)));
                } else if from.slice(separator.span) == "::" && qualifier != "Self" {
                    files.retain(|(file, _)| {
                        paths::module_name(file.path) == qualifier
                            || file.mention(qualifier).contains(Mention::DEFINED)
                    });
                }
            }
            _ => {}
        }
        files
    }
}
