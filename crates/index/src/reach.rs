//! Whether some code could call a symbol that it does not call yet.

use std::sync::Arc;

use afterpass_syntax::{Access, DeclarationKind, Family, Modifiers, Span};

use crate::{Document, Resolver, Symbol, paths};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// At most an import is needed.
    Open,
    /// It, or something around it, is private.
    Hidden,
    /// It is built only for tests, for another program, or in a module that is no dependency.
    Apart,
    /// Its module imports this one, directly or not.
    Cycle,
}

impl Symbol {
    /// What `document` declares with the name at `span`.
    pub fn named_at(document: &Arc<Document>, name: Span) -> Option<Self> {
        let model = document.model();
        let id = model.named(document.slice(name)).find(|&id| model[id].name == name)?;
        Some(Self::new(document, id))
    }

    /// Whether a call needs a value of its type.
    pub fn needs_instance(&self) -> bool {
        let declaration = self.declaration();
        let takes_self = || {
            declaration
                .parameters
                .first()
                .is_some_and(|&it| self.sibling(it).is(Modifiers::RECEIVER))
        };
        let is_in_object =
            || self.parent().is_some_and(|it| it.is(Modifiers::SINGLETON | Modifiers::COMPANION));
        self.is_member()
            && !self.is(Modifiers::STATIC)
            && !is_in_object()
            && (self.family() != Family::Rust || takes_self())
    }
}

impl Resolver<'_> {
    pub fn reach(&self, symbol: &Symbol, from: &Arc<Document>, offset: u32) -> Reach {
        let at = Span { start: offset, end: offset };
        if symbol.is_test_code() && !from.is_test_code(at) || self.is_built_apart(symbol, from) {
            Reach::Apart
        } else if self.is_hidden(symbol, from, offset) {
            Reach::Hidden
        } else if self.makes_cycle(&symbol.document, from) {
            Reach::Cycle
        } else {
            Reach::Open
        }
    }

    fn is_built_apart(&self, symbol: &Symbol, from: &Document) -> bool {
        let (to, is_beside) =
            (&symbol.document, paths::folder(&symbol.document.path) == paths::folder(&from.path));
        if to.path == from.path {
            return false;
        }
        let is_program = match symbol.family() {
            Family::Go => !is_beside && (to.is_test || to.facts.package.as_deref() == Some("main")),
            Family::Rust => {
                let has_library =
                    || self.index.file(&to.path.replace("main.rs", "lib.rs")).is_some();
                paths::file_name(&to.path) == "main.rs" && has_library()
                    || paths::file_name(&to.path) == "build.rs"
                    || paths::file_name(&from.path) == "build.rs"
                    || ["bin", "tests", "benches"]
                        .contains(&paths::file_name(paths::folder(&to.path)))
                        && to.path.contains("src/") == to.path.contains("/bin/")
            }
            Family::Python => ["__main__", "setup", "conftest"].contains(&paths::stem(&to.path)),
            Family::Jvm => {
                let (ours, theirs) = (source_set(&from.path), source_set(&to.path));
                ours != theirs && !matches!(theirs, None | Some("main" | "commonMain"))
                    || to.path.ends_with(".kts")
                    || from.path.ends_with(".kts")
            }
            Family::JavaScript => false,
        };
        is_program
            || match (self.index.manifest_of(from), self.index.manifest_of(to)) {
                (Some(ours), Some(theirs)) if ours.folder() != theirs.folder() => {
                    symbol.is_test_code() || !ours.depends_on(&theirs)
                }
                (ours, theirs) => ours.is_some() != theirs.is_some() && !from.is_test,
            }
    }

    fn is_hidden(&self, symbol: &Symbol, from: &Arc<Document>, offset: u32) -> bool {
        let path = symbol.document.path.as_str();
        let is_elsewhere = path != from.path;
        let mut outwards = std::iter::successors(Some(symbol.clone()), Symbol::parent)
            .filter(|it| it.kind() != DeclarationKind::Extension);
        let is_private = outwards.any(|it| {
            let by_convention =
                it.family() == Family::Python && it.declaration().access != Access::Public;
            let scope = it.document.model()[it.declaration().scope].span;
            let is_out_of_scope = is_elsewhere || offset < scope.start || offset >= scope.end;
            !self.is_accessible(&it, from, offset)
                || by_convention && is_elsewhere && !it.is_member()
                || it.is_local() && is_out_of_scope
        });
        is_private
            || match symbol.family() {
                Family::Go => {
                    let folder = format!("/{path}");
                    let owner = folder.rfind("/internal/").map(|at| &folder[..=at]);
                    owner.is_some_and(|it| !format!("/{}", from.path).starts_with(it))
                }
                Family::Rust if is_elsewhere => {
                    self.modules_above(path).any(|it| !self.is_accessible(&it, from, offset))
                }
                _ => false,
            }
    }

    /// The `mod` lines that lead to a Rust file, innermost first.
    fn modules_above(&self, path: &str) -> impl Iterator<Item = Symbol> {
        let declaring = move |path: &str| {
            let name = paths::module_name(path);
            let own_folder = paths::folder(path);
            let folder =
                if paths::stem(path) == "mod" { paths::folder(own_folder) } else { own_folder };
            let parents =
                ["/mod.rs", ".rs", "/lib.rs", "/main.rs"].map(|it| format!("{folder}{it}"));
            parents.iter().map(|it| it.trim_start_matches('/')).filter(|it| *it != path).find_map(
                |parent| {
                    let parent = self.index.document(self.index.file(parent)?.path)?;
                    let named = parent.model().named(name).map(|id| Symbol::new(&parent, id));
                    named
                        .into_iter()
                        .find(|it| it.kind() == DeclarationKind::Module && it.name() == name)
                },
            )
        };
        std::iter::successors(declaring(path), move |it| declaring(&it.document.path)).take(32)
    }

    /// Whether an import of `to` in `from` would close a cycle that is not there yet.
    fn makes_cycle(&self, to: &Arc<Document>, from: &Arc<Document>) -> bool {
        let Some(family) = to.language.map(|it| it.family) else { return false };
        match family {
            // The modules of one crate may refer to each other.
            Family::Rust => false,
            // So may classes, but two that import each other tie their packages together.
            Family::Jvm => {
                to.facts.package != from.facts.package
                    && self.imported_paths(to).contains(&from.path)
                    && !self.imported_paths(from).contains(&to.path)
            }
            _ => self.closes_cycle(family, &from.path, &to.path),
        }
    }
}

/// `jvmMain` of `core/src/jvmMain/kotlin/A.kt`.
fn source_set(path: &str) -> Option<&str> {
    let folders: Vec<&str> = path.split('/').collect();
    let is_root = |run: &&[&str]| run[0] == "src" && matches!(run[2], "java" | "kotlin");
    folders.windows(3).find(is_root).map(|run| run[1])
}
