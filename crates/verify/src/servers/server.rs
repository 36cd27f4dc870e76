//! One running server, and its picture of the copy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use afterpass_workspace::{Snapshot, Text};
use serde_json::{Value, json};
use url::Url;

use super::Post;
use super::catalog::{Kind, TEMP};
use super::connection::{Answer, Connection, Fault, text};
use crate::execution::Execution;
use crate::plan::file_name;
use crate::process::Process;
use crate::results::pattern;

/// With more files to catch up on, starting anew is as quick.
const MOST_EDITS: usize = 200;

pub(super) struct Server {
    pub connection: Connection,
    pub kind: &'static Kind,
    pub capabilities: Value,
    pub version: Option<String>,
    /// The copy's.
    pub root: PathBuf,
    /// What it was last told that the copy holds.
    pub snapshot: Snapshot,
    /// The files that were rewritten in the copy since, even if only for a while.
    pub outdated: BTreeSet<String>,
    /// With their versions.
    pub open: BTreeMap<String, i64>,
}

impl Server {
    pub fn start(post: &Post, execution: &Execution, stop_at: Instant) -> Answer<Self> {
        let (kind, site) = (post.kind, execution.site);
        let unstartable = |error: std::io::Error| Fault::Unstartable(error.to_string());
        let temp = tempfile::tempdir_in(site.temp).map_err(unstartable)?.keep();
        for (path, text) in kind.files.iter().map(|(path, text)| (temp.join(path), text)) {
            path.parent().map(fs::create_dir_all).transpose().map_err(unstartable)?;
            fs::write(path, text).map_err(unstartable)?;
        }
        let temp = temp.to_string_lossy();
        let arguments = kind.arguments.iter().map(|it| site.expand(it).replace(TEMP, &temp));
        let folder: PathBuf = site.root.join(&post.plan.folder).components().collect();
        let mut environment = execution.environment.clone();
        for (name, value) in kind.variables.iter().filter(|(_, value)| value.contains(TEMP)) {
            environment.set(name, value.replace(TEMP, &temp));
        }
        // conda's launchers look for their files and their Java in the active environment.
        let prefix = post.program.ancestors().nth(2).filter(|it| it.join("conda-meta").is_dir());
        if let Some(prefix) = prefix {
            environment.set("CONDA_PREFIX", prefix);
            let java = Some(prefix.join("lib/jvm")).filter(|it| it.is_dir() && kind.runs_on_java);
            java.inspect(|java| environment.set("JAVA_HOME", java));
        }
        let process = Process {
            program: &post.program,
            arguments: &Vec::from_iter(arguments),
            folder: &folder,
            environment: &environment,
            cancel: site.cancel,
            stop_at: Some(stop_at),
        };
        let (options, settings) = (kind.settings)(&temp);
        let resident = process.take_up_residence().map_err(unstartable)?;
        let mut server = Self {
            connection: Connection::new(resident, settings, site.cancel.clone(), stop_at),
            kind,
            capabilities: Value::Null,
            version: None,
            root: site.root.to_owned(),
            snapshot: site.snapshot.clone(),
            outdated: BTreeSet::new(),
            open: BTreeMap::new(),
        };
        let params = json!({
            "processId": std::process::id(),
            "clientInfo": {"name": "afterpass"},
            "rootUri": uri(&folder),
            "workspaceFolders": [{"uri": uri(&folder), "name": "project"}],
            "initializationOptions": options,
            "capabilities": our_capabilities(),
        });
        let mut greeting = server.connection.request("initialize", &params)?;
        server.capabilities = greeting["capabilities"].take();
        server.connection.notify("initialized", json!({}));
        server.version = version(&greeting, &server.connection);
        Ok(server)
    }

    /// Whether `catch_up` can be relied on to bring it to `snapshot`.
    pub fn can_follow(&self, snapshot: &Snapshot) -> bool {
        let kind = self.kind;
        let sources = || self.outdated.iter().filter(|path| kind.language_of(path).is_some());
        let is_manifest = |path: &String| kind.manifests.contains(&file_name(path));
        !self.outdated.iter().any(is_manifest)
            && sources().count() <= MOST_EDITS
            && !(kind.watches_files && sources().any(|path| snapshot.get(path).is_none()))
    }

    /// Changed sources are opened too: a server takes in an open file before its next answer,
    /// and a file on disk whenever it gets round to it.
    pub fn catch_up(&mut self, snapshot: &Snapshot) -> Answer<()> {
        let before = std::mem::replace(&mut self.snapshot, snapshot.clone());
        let outdated = std::mem::take(&mut self.outdated);
        let changes = Vec::from_iter(outdated.iter().map(|path| {
            let (created, changed, deleted) = (1, 2, 3);
            let how = match (before.get(path), snapshot.get(path)) {
                (_, None) => deleted,
                (None, _) => created,
                _ => changed,
            };
            json!({"uri": self.uri(path), "type": how})
        }));
        for path in outdated.iter().filter(|path| snapshot.get(path).is_none()) {
            if self.open.remove(path).is_some() {
                let file = json!({"textDocument": {"uri": self.uri(path)}});
                self.connection.notify("textDocument/didClose", file);
            }
        }
        if !changes.is_empty() {
            self.connection.notify("workspace/didChangeWatchedFiles", json!({"changes": changes}));
        }
        outdated.iter().filter(|it| snapshot.get(it).is_some()).for_each(|it| self.show(it));
        if self.kind.announces_loading {
            self.connection.wait_until(|heard, _| heard.is_loaded || heard.trouble.is_some())?;
        }
        self.connection.heard.trouble.clone().map_or(Ok(()), |it| Err(Fault::Refused(it)))
    }

    pub fn open(&mut self, path: &str) {
        if !self.open.contains_key(path) {
            self.show(path);
        }
    }

    /// Sends the text of a source file, as its next version.
    pub fn show(&mut self, path: &str) {
        let Some(language) = self.kind.language_of(path) else { return };
        let (uri, text) = (self.uri(path), self.text(path));
        let version = *self.open.entry(path.to_owned()).and_modify(|it| *it += 1).or_insert(1);
        if version == 1 {
            let file =
                json!({"uri": uri, "languageId": language, "version": 1, "text": text.as_str()});
            self.connection.notify("textDocument/didOpen", json!({"textDocument": file}));
        } else {
            let (file, whole) = (json!({"uri": uri, "version": version}), text.as_str());
            let params = json!({"textDocument": file, "contentChanges": [{"text": whole}]});
            self.connection.notify("textDocument/didChange", params);
        }
    }

    pub fn text(&self, path: &str) -> Text {
        self.snapshot.read(path).ok().and_then(Text::decode).unwrap_or_default()
    }

    pub fn uri(&self, path: &str) -> String {
        uri(&self.root.join(path))
    }
}

fn uri(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

/// Servers differ in which characters they escape, so URIs are compared as paths.
pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|it| it.scheme() == "file")?.to_file_path().ok()
}

fn our_capabilities() -> Value {
    json!({
        "window": {"workDoneProgress": true},
        "workspace": {
            "configuration": true,
            "didChangeWatchedFiles": {"dynamicRegistration": true},
        },
        "textDocument": {
            "publishDiagnostics": {"versionSupport": true},
            "diagnostic": {"dynamicRegistration": true},
            "definition": {"linkSupport": true},
            "implementation": {"linkSupport": true},
        },
        "experimental": {"serverStatusNotification": true},
    })
}

/// gopls gives all of its build information there, and pyright only logs it.
fn version(greeting: &Value, connection: &Connection) -> Option<String> {
    let told = text(&greeting["serverInfo"]["version"]);
    let build: Value = serde_json::from_str(told).unwrap_or_default();
    let logged = connection.heard.lines.iter().find(|it| it.starts_with("Pyright language server"));
    let told = logged.map(String::as_str).or(build["Version"].as_str()).unwrap_or(told);
    Some(pattern!(r"\d+\.\d+[\w.-]*").find(told)?.as_str().to_owned())
}
