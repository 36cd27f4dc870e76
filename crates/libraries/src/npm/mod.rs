//! The packages in `node_modules`, by their type declarations where they have any.

mod entries;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use afterpass_formats::tree::Node;
use afterpass_index::{Document, Symbol, paths};
use afterpass_protocol::ApiKind;
use afterpass_syntax::{DeclarationKind, Modifiers, Names, ScopeId};
use rustc_hash::FxHashSet;

use crate::answer::{Answer, Home, Item, Package, Shelf};
use crate::project::Unit;
use crate::{disk, symbols};

pub const SECTIONS: [&str; 4] =
    ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
const BUILT_IN: Names = Names(
    "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain \
     events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl \
     stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib bun vscode electron k6",
);
const MOST_FILES: usize = 300;

pub struct Packages<'a> {
    unit: Unit<'a>,
    manifests: Vec<(String, Node)>,
}

/// What a search through a package's files has come across.
#[derive(Default)]
struct Search {
    seen: FxHashSet<(PathBuf, String)>,
    names: Vec<String>,
    is_open: bool,
}

/// The package's name, and the path inside it.
fn split(specifier: &str) -> (&str, &str) {
    let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    slash.map_or((specifier, ""), |(at, _)| (&specifier[..at], &specifier[at + 1..]))
}

fn types_of(name: &str) -> String {
    format!("@types/{}", name.trim_start_matches('@').replace('/', "__"))
}

fn installed(from: &Path, name: &str) -> Option<PathBuf> {
    let mut folders = from.ancestors().map(|it| it.join("node_modules").join(name));
    folders.find(|it| it.join("package.json").is_file())?.canonicalize().ok()
}

impl<'a> Packages<'a> {
    pub fn of(unit: Unit<'a>) -> Self {
        let manifests = unit
            .around("package.json")
            .into_iter()
            .filter_map(|it| Some((it.clone(), unit.tree(&it)?)))
            .collect();
        Self { unit, manifests }
    }

    fn declared(&self) -> impl Iterator<Item = &(String, Node)> {
        self.manifests
            .iter()
            .flat_map(|it| SECTIONS.iter().filter_map(|name| it.1.get(name)))
            .flat_map(Node::entries)
    }

    fn absent(&self, name: &str) -> Answer {
        let named_in = |file: &str, text: &str| {
            self.unit
                .around(file)
                .iter()
                .any(|it| self.unit.text(it).is_some_and(|it| it.contains(text)))
        };
        let is_locked = ["package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"]
            .iter()
            .any(|it| named_in(it, &format!("{name}@")) || named_in(it, &format!("/{name}\"")));
        if is_locked || self.declared().any(|it| it.0 == name || it.0 == types_of(name)) {
            return Answer::not_installed(name, "install the project's packages");
        }
        // A bundler's alias, an import map or a declaration may give the name a meaning.
        let first = name.split('/').next().unwrap_or(name);
        let is_given = self.unit.snapshot.entries().any(|(path, _)| {
            let is_settings = Names("*.d.ts tsconfig* jsconfig* deno.json* import_map.json *.config.* .babelrc package.json").has(paths::file_name(path));
            path.split('/').any(|it| paths::stem(it) == first.trim_start_matches('@'))
                || is_settings && self.unit.text(path).is_some_and(|it| ["\"", "'", " "].iter().any(|quote| it.contains(&format!("{quote}{}", if quote == &" " { format!("{name}:") } else { name.to_owned() })) || it.contains(&format!("{quote}{first}/*")) || it.contains(&format!("{quote}{first}{quote}"))))
        });
        match self.manifests.first().filter(|_| !is_given) {
            Some((manifest, _)) => Answer::Undeclared {
                module: name.to_owned(),
                manifest: manifest.clone(),
                declared: self.declared().map(|it| it.0.clone()).collect(),
            },
            None => Answer::SILENT,
        }
    }

    fn open(&self, from: &Path, specifier: &str) -> Option<Answer> {
        let (name, inner) = split(specifier);
        let types = installed(from, &types_of(name));
        let folder = installed(from, name).or(types.clone())?;
        let manifest = disk::tree(&folder.join("package.json"))?;
        let version = disk::value(&manifest, &["version"]).unwrap_or_default().to_owned();
        let own = entries::of(&folder, &manifest, inner);
        let is_typed = own
            .as_ref()
            .is_ok_and(|it| it.as_ref().is_some_and(|it| disk::name(it).contains(".d.")));
        let borrowed = types
            .filter(|_| !is_typed)
            .and_then(|it| entries::of(&it, &disk::tree(&it.join("package.json"))?, inner).ok()?);
        let wanted =
            self.declared().find(|it| it.0 == name).and_then(|it| it.1.text()).unwrap_or_default();
        // Other people's declarations may be of another version, and so may what is installed.
        let is_doubtful = borrowed.is_some() || !entries::may_satisfy(&version, wanted);
        let package = Rc::new(Package {
            name: name.to_owned(),
            version,
            location: folder.clone(),
            is_doubtful,
        });
        Some(match (borrowed, own) {
            (Some(file), _) | (None, Ok(Some(file))) => {
                Answer::Found(Item::module(specifier, package, Home::Path(file)))
            }
            (None, Ok(None)) => Answer::SILENT,
            (None, Err(paths)) => {
                Item::module(name, package, Home::Path(folder)).lacks(inner, paths)
            }
        })
    }

    fn file_of(&self, from: &Document, specifier: &str) -> Option<PathBuf> {
        let folder = Path::new(&from.path).parent()?;
        if specifier.starts_with('.') {
            return entries::file(&folder.join(specifier))?.canonicalize().ok();
        }
        match self.open(folder, specifier)?.item()?.home {
            Home::Path(file) => Some(file),
            _ => None,
        }
    }

    /// The file that `* as name` stands for.
    fn namespace(&self, file: &Path, name: &str) -> Option<PathBuf> {
        let document = disk::document(file)?;
        let rest = document.text.as_str().split_once(&format!("* as {name} from"))?.1;
        self.file_of(&document, rest.split(['"', '\'']).nth(1)?)
    }

    fn exported(&self, file: &Path, name: &str, search: &mut Search) -> Vec<Symbol> {
        if !search.seen.insert((file.to_owned(), name.to_owned())) {
            return Vec::new();
        }
        let Some(document) = disk::document(file).filter(|_| search.seen.len() < MOST_FILES) else {
            search.is_open = true;
            return Vec::new();
        };
        let text = document.text.as_str();
        let named = symbols::declared(&document, ScopeId::FILE, name);
        let by_default = Symbol::all_in(&document)
            .filter(|it| name == "default" && it.is(Modifiers::DEFAULT_EXPORT));
        let found = Vec::from_iter(
            named.into_iter().chain(by_default).flat_map(|it| self.followed(it, search)),
        );
        if !found.is_empty() {
            return found;
        }
        // These forms put names where the model does not look.
        let is_merged = ["export =", "declare module", "module.exports", "exports."]
            .iter()
            .any(|it| text.contains(it));
        if is_merged {
            let anywhere = document.model().named(name).map(|it| Symbol::new(&document, it));
            let found = Vec::from_iter(
                anywhere.filter(|it| !it.is_local() && it.kind() != DeclarationKind::Import),
            );
            search.is_open = true;
            if !found.is_empty() {
                return found;
            }
        }
        let in_exports = text
            .split("export")
            .skip(1)
            .filter_map(|it| it.split(['}', ';', '(']).next())
            .any(|it| disk::has_word(it, name));
        search.is_open |= in_exports
            || !text.contains("export")
            || !document.facts.errors.is_empty() && disk::has_word(text, name);
        search.names.extend(symbols::names_in(&document, ScopeId::FILE));
        let wildcards =
            text.split("export * from").skip(1).chain(text.split("export type * from").skip(1));
        for specifier in wildcards.filter_map(|it| it.split(['"', '\'']).nth(1)) {
            let Some(other) = self.file_of(&document, specifier) else {
                search.is_open = true;
                continue;
            };
            let found = self.exported(&other, name, search);
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    /// Past imports and exports under other names.
    fn followed(&self, symbol: Symbol, search: &mut Search) -> Vec<Symbol> {
        use afterpass_syntax::Expression::{Default, Member, Module, Name};
        let document: &Arc<Document> = &symbol.document;
        let (model, Some(value)) = (
            document.model(),
            symbol.declaration().value.filter(|_| symbol.kind() == DeclarationKind::Import),
        ) else {
            return vec![symbol];
        };
        let file = |id| {
            if let Module(specifier) = model[id] {
                self.file_of(document, document.slice(specifier).trim_matches(['"', '\'']))
            } else {
                None
            }
        };
        let target = match model[value] {
            Name { name, .. } => Some((PathBuf::from(&document.path), document.slice(name))),
            Member { base, name } => file(base).map(|it| (it, document.slice(name))),
            Default(base) => file(base).map(|it| (it, "default")),
            _ => None,
        };
        search.is_open = true;
        target.map(|(file, name)| self.exported(&file, name, search)).unwrap_or_default()
    }
}

impl Shelf for Packages<'_> {
    fn module(&self, specifier: &str) -> Answer {
        let name = split(specifier).0;
        let is_package =
            specifier.trim_start_matches('@').starts_with(|it: char| it.is_ascii_alphanumeric())
                && !specifier.contains([':', '?', '!']);
        let is_own = self.manifests.iter().any(|it| disk::value(&it.1, &["name"]) == Some(name));
        if !is_package || is_own || BUILT_IN.has(name) {
            return Answer::SILENT;
        }
        let here = self.unit.folders().into_iter().next();
        let is_there = here.as_ref().is_some_and(|it| installed(it, name).is_some());
        here.and_then(|it| self.open(&it, specifier))
            .unwrap_or_else(|| if is_there { Answer::SILENT } else { self.absent(name) })
    }

    fn member(&self, holder: &Item, name: &str) -> Answer {
        let mut search = Search::default();
        let found = match &holder.home {
            Home::Path(file) if let Some(inner) = self.namespace(file, name) => {
                let (name, package) = (holder.child_name(name), holder.package.clone());
                return Answer::Found(Item::module(&name, package, Home::Path(inner)));
            }
            Home::Path(file) => self.exported(file, name, &mut search),
            Home::Symbols(types) if holder.kind != ApiKind::Function => {
                // An interface can be added to from anywhere.
                let is_closed = |it: &Symbol| {
                    it.kind() == DeclarationKind::Class
                        && it.declaration().supertypes.is_empty()
                        && it.document.path.contains(".d.")
                        && !it.document.slice(it.declaration().span).contains("]:")
                };
                search.is_open = !types.iter().all(is_closed)
                    || Names("prototype name constructor toString hasOwnProperty valueOf")
                        .has(name);
                search.names =
                    types.iter().flat_map(Symbol::members).map(|it| it.name().to_owned()).collect();
                types.iter().flat_map(Symbol::members).filter(|it| it.name() == name).collect()
            }
            _ => return Answer::SILENT,
        };
        match found.is_empty() {
            false => Answer::Found(holder.child(name, found)),
            true if name == "default" || search.is_open && holder.kind != ApiKind::Module => {
                Answer::SILENT
            }
            true if search.is_open => holder.is_dynamic(),
            true => holder.lacks(name, search.names),
        }
    }

    fn readings(&self, typed: &str) -> Vec<(String, Vec<String>)> {
        let start = typed.rfind('/').unwrap_or(0);
        let ends = typed[start..].match_indices('.').map(|it| start + it.0).chain([typed.len()]);
        ends.rev()
            .map(|end| {
                (
                    typed[..end].to_owned(),
                    typed[end..].split('.').skip(1).map(str::to_owned).collect(),
                )
            })
            .collect()
    }
}
