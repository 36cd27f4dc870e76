//! Finds the JDK, Python, Node or Rust toolchain that a configuration names, without starting it.

use std::fs;
use std::path::{Path, PathBuf};

use super::checkout::{Checkout, in_copy};
use super::configuration::Configuration;
use super::python::INTERPRETER;
use super::{COPY, file_name, join, upwards};
use crate::results::pattern;

impl Configuration {
    /// `jdk` is a path, or the name that an IDE gave it.
    pub fn use_jdk(&mut self, checkout: Checkout, jdk: &str) {
        if !self.try_jdk(checkout, jdk) {
            self.lacks("the JDK", jdk);
        }
    }

    pub fn try_jdk(&mut self, checkout: Checkout, jdk: &str) -> bool {
        self.sdk = Some(jdk.to_owned());
        let is_jdk = |home: &PathBuf| home.join("bin/java").is_file();
        let home = if jdk.contains(['/', '\\']) || jdk.starts_with(COPY) {
            checkout.on_disk(jdk).filter(is_jdk)
        } else {
            let installed: Vec<_> = installed_jdks(checkout).into_iter().filter(is_jdk).collect();
            let named = || installed.iter().find(|home| home.iter().any(|it| it == jdk)).cloned();
            let exact = registered(checkout, jdk).filter(is_jdk).or_else(named);
            exact.or_else(|| {
                let wanted = java_version(jdk)?;
                let home = installed.iter().find(|home| version_of(home) == Some(wanted))?;
                if jdk.contains(char::is_alphabetic) {
                    let home = home.display();
                    self.note(format!("uses {home} in place of `{jdk}`, which is not installed."));
                }
                Some(home.clone())
            })
        };
        home.inspect(|home| self.set("JAVA_HOME", home.to_string_lossy())).is_some()
    }

    /// The program to start for the interpreter at `path`, or of that name on `PATH`.
    pub fn use_program(&mut self, checkout: Checkout, what: &str, path: &str) -> String {
        self.sdk = Some(path.to_owned());
        let is_there = match path.contains(['/', '\\']) {
            true => checkout.on_disk(path).is_some_and(|file| file.is_file()),
            false => checkout.environment.find_program(path, "/".as_ref()).is_some(),
        };
        // A virtual environment joins `PATH` only for the run.
        if !is_there && path != "python" {
            self.lacks(what, path);
        }
        path.to_owned()
    }

    /// An interpreter that only has an IDE's name, such as `Python 3.12 (shop)`.
    pub fn use_named_python(&mut self, checkout: Checkout, name: &str) -> String {
        self.sdk = Some(name.to_owned());
        if let Some(python) = registered(checkout, name).filter(|python| python.is_file()) {
            return checkout.relocate(&python.to_string_lossy());
        }
        let version = pattern!(r"\b[23]\.\d+").find(name).map(|found| found.as_str());
        let fits = |venv: &String| {
            let settings = checkout.read(&join(venv, "pyvenv.cfg"));
            settings
                .is_ok_and(|it| version.is_none_or(|wanted| it.contains(&format!("= {wanted}"))))
        };
        let own = virtual_environments(&self.plan.folder).find(fits);
        let own = own.map(|venv| in_copy(&join(&venv, "bin/python")));
        let on_path = version.map(|version| format!("python{version}"));
        let on_path =
            on_path.filter(|it| checkout.environment.find_program(it, "/".as_ref()).is_some());
        let Some(python) = own.or(on_path) else {
            self.lacks("the interpreter", name);
            return INTERPRETER.to_owned();
        };
        let shown = python.trim_start_matches(COPY).trim_start_matches('/');
        self.note(format!("uses {shown} for `{name}`, which only the IDE can look up."));
        python
    }

    /// Scripts find `node` on `PATH`.
    pub fn use_node(&mut self, checkout: Checkout, node: &str) {
        self.use_program(checkout, "Node", node);
        let file = checkout.on_disk(node).filter(|_| node.contains('/'));
        if let Some(folder) = file.as_deref().and_then(Path::parent) {
            let own = self.plan.env.get("PATH").map(String::as_str);
            let rest = own.or(checkout.environment.get("PATH")).unwrap_or_default();
            self.set("PATH", format!("{}:{rest}", folder.display()));
        }
    }

    /// One that nvm installed, or else the one on `PATH` if it fits.
    pub fn use_node_version(&mut self, checkout: Checkout, version: &str) {
        let version = version.trim_start_matches('v');
        let fits = |found: &str| format!("{found}.").starts_with(&format!("{version}."));
        let nvm = checkout.environment.get("NVM_DIR").map(PathBuf::from);
        let nvm = nvm.unwrap_or_else(|| Path::new(checkout.home()).join(".nvm"));
        let installed = children(&nvm.join("versions/node")).into_iter().rev();
        let on_path = home_of(checkout, "node");
        let mut homes = installed.chain(on_path);
        let home = homes.find(|home| {
            let header = fs::read_to_string(home.join("include/node/node_version.h"));
            let header = header.unwrap_or_default();
            let numbers = pattern!(r"#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)");
            let numbers: Vec<_> =
                numbers.captures_iter(&header).map(|it| it[1].to_owned()).collect();
            fits(&numbers.join("."))
                || fits(file_name(&home.to_string_lossy()).trim_start_matches('v'))
        });
        match home {
            Some(home) => self.use_node(checkout, &home.join("bin/node").to_string_lossy()),
            None => self.lacks("Node", version),
        }
        self.sdk = Some(version.to_owned());
    }

    /// rustup would download one that is missing.
    pub fn use_rust_toolchain(&mut self, checkout: Checkout, name: &str) {
        self.sdk = Some(name.to_owned());
        let rustup = checkout.environment.get("RUSTUP_HOME").map(PathBuf::from);
        let rustup = rustup.unwrap_or_else(|| Path::new(checkout.home()).join(".rustup"));
        let is_it = |it: &PathBuf| file_name(&it.to_string_lossy()).starts_with(name);
        if !children(&rustup.join("toolchains")).iter().any(is_it) {
            self.lacks("the Rust toolchain", name);
        }
    }

    fn lacks(&mut self, what: &str, name: &str) {
        let name = name.replace(&format!("{COPY}/"), "");
        self.block(format!(
            "needs {what} `{name}`, which is not installed here. Install it, or name another in \
             the configuration."
        ));
    }
}

/// Where one for `folder` may be, nearest first.
pub(super) fn virtual_environments(folder: &str) -> impl Iterator<Item = String> {
    upwards(folder).flat_map(|at| [".venv", "venv", ".env", "env"].map(|name| join(at, name)))
}

/// Sorted.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The folder above the real `bin` of a program on `PATH`.
fn home_of(checkout: Checkout, program: &str) -> Option<PathBuf> {
    let file = checkout.environment.find_program(program, "/".as_ref())?.canonicalize().ok()?;
    Some(file.ancestors().nth(2)?.to_owned())
}

/// The user's own choice comes first.
fn installed_jdks(checkout: Checkout) -> Vec<PathBuf> {
    let places = [
        ".jdks",
        ".sdkman/candidates/java",
        ".asdf/installs/java",
        ".gradle/jdks",
        "Library/Java/JavaVirtualMachines",
        "/Library/Java/JavaVirtualMachines",
        "/usr/lib/jvm",
    ];
    let found = places.iter().flat_map(|place| children(&Path::new(checkout.home()).join(place)));
    let found = found.flat_map(|home| [home.join("Contents/Home"), home]);
    let chosen = checkout.environment.get("JAVA_HOME").map(PathBuf::from);
    chosen.into_iter().chain(home_of(checkout, "java")).chain(found).collect()
}

fn version_of(home: &Path) -> Option<u32> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    java_version(release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?)
}

/// 8 for `1.8`, and 17 for `corretto-17.0.2`.
fn java_version(name: &str) -> Option<u32> {
    pattern!(r"(?:\b1\.)?(\d+)").captures(name)?[1].parse().ok()
}

/// The path that the newest JetBrains IDE on this machine has for an SDK's name.
fn registered(checkout: Checkout, name: &str) -> Option<PathBuf> {
    let home = Path::new(checkout.home());
    let settings = checkout.environment.get("XDG_CONFIG_HOME").map(PathBuf::from);
    let settings =
        [settings.unwrap_or(home.join(".config")), home.join("Library/Application Support")];
    let ides = settings.iter().flat_map(|folder| children(&folder.join("JetBrains")));
    ides.rev().find_map(|ide| {
        let text = checkout.read(ide.join("options/jdk.table.xml").to_str()?).ok()?;
        let table = super::jetbrains::parse(&text).ok()?;
        table.descendants().filter(|node| node.has_tag_name("jdk")).find_map(|sdk| {
            let value = |tag| sdk.children().find(|it| it.has_tag_name(tag))?.attribute("value");
            let path = value("homePath").filter(|_| value("name") == Some(name))?;
            Some(path.replace("$USER_HOME$", checkout.home()).into())
        })
    })
}
