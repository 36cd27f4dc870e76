//! Java's and Kotlin's packages, which are what their files say, wherever those lie.

use afterpass_syntax::{Access, DeclarationKind as Kind, Family, Modifiers, Names, ScopeId};

use super::super::meaning::{Meaning, Module, Query, Want, declared, is_kotlin};
use super::super::namesakes::module_folder;
use super::super::{Container, Resolver, Symbol, library};
use crate::summary::package_key;
use crate::{Document, Mention, paths};

impl Resolver<'_> {
    /// All top-level declarations of that name in a package.
    pub(in super::super) fn top_level(&self, package: &str, name: &str) -> Vec<Symbol> {
        let key = (package.to_owned(), name.to_owned());
        let find = || {
            let files = self.index.lookup(Family::Jvm, package_key(package, name));
            let documents = files.iter().filter_map(|(file, _)| self.index.document(file.path));
            let own =
                documents.filter(|it| it.facts.package.as_deref().unwrap_or_default() == package);
            let all = own.flat_map(|it| declared(&it, ScopeId::FILE, name).collect::<Vec<_>>());
            all.filter(|it| it.kind() != Kind::Import).collect()
        };
        self.packages.borrow_mut().entry(key).or_insert_with(find).clone()
    }

    /// Those that the asking file sees.
    pub(in super::super) fn in_package(&self, package: &str, query: &Query<'_>) -> Option<Meaning> {
        let from = query.document;
        let mut symbols = self.top_level(package, query.name);
        symbols.retain(|it| query.admits(it) && (query.is_kotlin() || it.kind().is_type()));
        let is_seen = |it: &Symbol| {
            it.declaration().access != Access::Private || it.document.path == from.path
        };
        if symbols.iter().any(is_seen)
            || query.is_kotlin() && library::is_kotlin_function(query.name)
        {
            symbols.retain(is_seen);
        }
        // Of several platforms' or modules' versions, the nearest.
        let rivals = |one: &Symbol, other: &Symbol| {
            self.are_namesakes(one, other) || one.kind().is_type() && other.kind().is_type()
        };
        let is_nearest = |it: &&Symbol| {
            !symbols
                .iter()
                .any(|other| rivals(it, other) && nearness(other, from) > nearness(it, from))
        };
        Meaning::of(symbols.iter().filter(is_nearest).cloned().collect())
            .or_else(|| self.file_facade(package, query))
    }

    /// The `actual` for the platform of `from`, in place of an `expect`.
    pub(in super::super) fn for_platform(&self, of: Symbol, from: &Document) -> Symbol {
        if !of.is(Modifiers::SIGNATURE) || of.family() != Family::Jvm {
            return of;
        }
        self.namesakes(&of)
            .into_iter()
            .filter(|it| it.kind() == of.kind())
            .max_by_key(|it| nearness(it, from))
            .unwrap_or(of)
    }

    /// Java sees the top-level declarations of `Name.kt` as members of `NameKt`.
    fn file_facade(&self, package: &str, query: &Query<'_>) -> Option<Meaning> {
        if query.is_kotlin()
            || !query.name.starts_with(char::is_uppercase)
            || library::is_builtin(query)
        {
            return None;
        }
        let files = self.index.lookup(Family::Jvm, package_key(package, ""));
        let mut kotlin = files
            .iter()
            .filter(|(file, how)| how.contains(Mention::DEFINED) && file.path.ends_with(".kt"));
        let (file, _) = kotlin.find(|(file, _)| {
            let is_renamed = || {
                file.mention(query.name).contains(Mention::TEXT)
                    && self.index.document(file.path).is_some_and(|it| {
                        it.text.as_str().contains(&format!("JvmName(\"{}\")", query.name))
                    })
            };
            query
                .name
                .strip_suffix("Kt")
                .is_some_and(|stem| stem.eq_ignore_ascii_case(paths::stem(file.path)))
                || is_renamed()
        })?;
        Some(self.module_at(file.path))
    }

    pub(super) fn in_facade(&self, file: &Document, query: &Query<'_>) -> Meaning {
        let package = file.facts.package.as_deref().unwrap_or_default();
        let mut symbols = self.top_level(package, query.name);
        symbols.extend(
            library::properties_of(query.name)
                .iter()
                .flat_map(|name| self.top_level(package, name))
                .filter(|it| it.kind() == Kind::Variable),
        );
        symbols.retain(|it| {
            is_kotlin(&it.document) && !it.kind().is_type() && !it.is(Modifiers::SIGNATURE)
        });
        Meaning::of(symbols).unwrap_or_default()
    }

    pub(super) fn below_package(&self, package: &str, query: &Query<'_>) -> Meaning {
        let whole = if package.is_empty() {
            query.name.to_owned()
        } else {
            format!("{package}.{}", query.name)
        };
        let goes_on = query.is_qualifier();
        let is_package = || self.index.has_key(package_key(&whole, ""), Mention::all());
        if goes_on && is_package() {
            return Meaning::Module(Module::Package(whole));
        }
        self.in_package(package, query).unwrap_or_else(|| {
            let is_own = !package.is_empty()
                && self.index.has_key(package_key(package, ""), Mention::DEFINED);
            match is_own && (!goes_on || query.name.starts_with(char::is_uppercase)) {
                true if self.may_be_unseen(query) => Meaning::Unknown,
                true => Meaning::Missing(Container::Module(package.to_owned())),
                false => Meaning::External(whole),
            }
        })
    }

    /// Whether generated code, or a file that the grammar misreads, may declare the name.
    pub(in super::super) fn may_be_unseen(&self, query: &Query<'_>) -> bool {
        const GENERATED: Names = Names(
            "R BR BuildConfig Manifest *Binding *Directions *Args Dagger* Hilt_* Auto* Immutable* *_ *_* *MapperImpl *JsonAdapter *Grpc *GrpcKt",
        );
        const SCHEMAS: Names = Names(
            "*.proto *.avsc *.thrift *.g4 *.graphql *.graphqls *.xsd *.wsdl *.sq *openapi* *swagger* *.java.* *.kt.*",
        );
        let name = query.name;
        let module = module_folder(&query.document.path);
        let has_schemas = || {
            self.index
                .snapshot()
                .entries()
                .any(|(path, _)| path.starts_with(module) && SCHEMAS.has(path))
        };
        let is_query_type =
            name.strip_prefix('Q').is_some_and(|rest| rest.starts_with(char::is_uppercase));
        name.starts_with(char::is_uppercase)
            && (GENERATED.has(name) || is_query_type || has_schemas())
            || self.index.mentions(Family::Jvm, name).iter().any(|(file, how)| {
                file.has_errors() || *how == Mention::TEXT && paths::stem(file.path) == name
            })
    }

    /// The first name of a qualified one, as `java` in `java.util.List`.
    pub(in super::super) fn package_root(&self, query: &Query<'_>) -> Option<Meaning> {
        let goes_on = query.is_qualifier();
        let is_own = self.index.has_key(package_key(query.name, ""), Mention::all());
        let is_known = is_own
            || Names("java javax jakarta kotlin kotlinx android androidx com org io net")
                .has(query.name);
        (goes_on && is_known && query.want != Want::Callee).then(|| self.below_package("", query))
    }
}

fn nearness(symbol: &Symbol, from: &Document) -> (bool, bool, bool, bool) {
    let platform = |path: &'_ str| {
        let set =
            path.split("src/").nth(1).and_then(|rest| rest.split('/').next()).unwrap_or_default();
        set.trim_end_matches("Main").trim_end_matches("Test").to_owned()
    };
    let home = &symbol.document.path;
    (
        *home == from.path,
        module_folder(home) == module_folder(&from.path),
        platform(home) == platform(&from.path),
        symbol.is(Modifiers::SIGNATURE),
    )
}
