//! Languages whose unit is a package of many files.

use std::sync::Arc;

use afterpass_index::{Document, Mention, paths};
use afterpass_syntax::{Family, Names, ScopeId};

use super::{Address, Export, Surface};
use crate::rules::contracts::is_shipped;
use crate::rules::contracts::signatures::declared::{is_open, named_in};

const INTERNAL_PACKAGES: Names = Names("internal impl");
const TOOL_FOLDERS: Names = Names("buildSrc build-logic jmh *testing-support test-* *-test");
const BUILD_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];
/// What the build file of a program, or of a module that is never published, holds.
const NOT_A_LIBRARY: [&str; 13] = [
    "spring-boot-maven-plugin",
    "spring-boot-starter-parent",
    "\"org.springframework.boot\")",
    "'org.springframework.boot'",
    "plugins.spring.boot",
    "android.application",
    "io.ktor.plugin",
    "io.quarkus",
    "io.micronaut.application",
    "mainClass",
    "<packaging>war",
    "<maven.deploy.skip>true",
    "<maven.install.skip>true",
];
const PUBLISHES: [&str; 3] = ["maven-publish", "maven.publish", "java-library"];
const STARTS_A_PROGRAM: [&str; 2] = ["SpringBootApplication", "embeddedServer"];

impl Surface<'_> {
    /// `None` if other projects cannot import it.
    pub(super) fn package_of(&self, document: &Document) -> Option<Address> {
        let address = self.any_package_of(document)?;
        let is_public = match address.family {
            Family::Go => {
                let is_hidden = |it: &str| it == "internal" || it.starts_with(['_', '.']);
                document.facts.package.as_deref() != Some("main")
                    && !paths::folder(&document.path).split('/').any(is_hidden)
            }
            _ => self.is_in_jvm_library(document, &address.root),
        };
        is_public.then_some(address)
    }

    fn any_package_of(&self, document: &Document) -> Option<Address> {
        let (path, family) = (&document.path, document.language?.family);
        let root = match family {
            Family::Go => {
                let module = self.manifests.nearest(path, &["go.mod"]).unwrap_or_default();
                let text = self.manifests.text(&format!("{module}go.mod")).unwrap_or_default();
                let name = text
                    .lines()
                    .find_map(|it| it.strip_prefix("module")?.split_whitespace().next());
                let parts = [name.unwrap_or_default(), paths::folder(&path[module.len()..])];
                parts.join("/").trim_matches('/').to_owned()
            }
            _ => document.facts.package.clone().unwrap_or_default(),
        };
        Some(Address::new(family, root, paths::folder(path)))
    }

    fn is_in_jvm_library(&self, document: &Document, package: &str) -> bool {
        let path = &document.path;
        let module = self.manifests.nearest(path, &BUILD_FILES).unwrap_or_default();
        let builds =
            BUILD_FILES.iter().filter_map(|it| self.manifests.text(&format!("{module}{it}")));
        let build = Vec::from_iter(builds).concat();
        let says = |words: &[&str]| words.iter().any(|it| build.contains(it));
        let applies_application = || {
            build.lines().any(|it| it.trim() == "application" || it.contains("id 'application'"))
        };
        let starts_a_program = || {
            let files = STARTS_A_PROGRAM.iter().flat_map(|it| self.index.mentions(Family::Jvm, it));
            files.into_iter().any(|(file, how)| {
                how == Mention::CODE && file.path.starts_with(module) && is_shipped(file.path)
            })
        };
        let sources = path.find(&package.replace('.', "/")).map_or("", |at| &path[..at]);
        let descriptor = self.manifests.text(&format!("{sources}module-info.java"));
        let is_exported = descriptor.is_none_or(|it| it.contains(&format!("exports {package};")));
        is_exported
            && !package.is_empty()
            && !path.ends_with(".kts")
            && !package.split('.').any(|it| INTERNAL_PACKAGES.has(it))
            && (says(&PUBLISHES)
                || !(paths::is_under(path, TOOL_FOLDERS)
                    || says(&NOT_A_LIBRARY)
                    || applies_application()
                    || starts_a_program()))
    }

    pub(super) fn in_package(&self, address: &Address, name: &str) -> Export {
        let is_member = |document: &Arc<Document>| {
            let is_beside =
                address.family == Family::Go && paths::folder(&document.path) == address.hint;
            document.language.is_some_and(|it| it.family == address.family)
                && is_shipped(&document.path)
                && (is_beside
                    || self.any_package_of(document).is_some_and(|it| it.root == address.root))
        };
        let tail = if address.family == Family::Go {
            &address.hint
        } else {
            &address.root.replace('.', "/")
        };
        let defining =
            self.index.mentions(address.family, name).into_iter().filter(|(file, how)| {
                how.contains(Mention::DEFINED) && paths::folder(file.path).ends_with(tail.as_str())
            });
        let may_declare = |it: &&Arc<Document>| it.model().named(name).next().is_some();
        let mut documents = Vec::from_iter(self.changed.iter().filter(may_declare).cloned());
        documents.extend(defining.filter_map(|(file, _)| self.index.document(file.path)));
        documents.retain(is_member);
        documents.sort_by(|a, b| a.path.cmp(&b.path));
        documents.dedup_by(|a, b| a.path == b.path);
        let symbols = documents.iter().flat_map(|it| named_in(it, ScopeId::FILE, name));
        let symbols: Vec<_> = symbols.filter(is_open).collect();
        let mut files = self.index.files_under(&address.hint).iter();
        let is_left = |path: &str| paths::folder(path) == address.hint && is_shipped(path);
        match symbols.is_empty() {
            true if !files.any(|it| is_left(it.path)) && !self.changed.iter().any(is_member) => {
                Export::ModuleMissing
            }
            true => Export::Missing,
            false => Export::Symbols(symbols),
        }
    }
}
