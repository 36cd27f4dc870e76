//! Gets a server's diagnostics for some files, in the surest way that it offers.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::connection::{Answer, Fault, Heard, list, text};
use super::server::{Server, path_of};

const PULL: &str = "textDocument/diagnostic";
const TSSERVER: &str = "typescript.tsserverRequest";
/// A server that publishes may correct itself, and never says when it is done.
const SETTLED: Duration = Duration::from_millis(1500);
/// After this much idleness, it is not going to speak of a file.
const IGNORED: Duration = Duration::from_secs(30);

/// Lines count from 1, and so do columns, in UTF-16.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Remark {
    pub file: String,
    pub start: (u32, u32),
    pub end: (u32, u32),
    /// `error`, `warning` or `information`.
    pub level: String,
    pub code: String,
    pub message: String,
}

impl Remark {
    /// pyright reports a wrong argument of an overloaded function at the call as well.
    fn is_echo_of(&self, other: &Self) -> bool {
        (&*self.code, &*other.code) == ("reportCallIssue", "reportArgumentType")
            && self.message.starts_with("No overloads")
            && self.file == other.file
            && (self.start..self.end).contains(&other.start)
    }
}

impl Server {
    /// Without hints, which an editor does not list either.
    pub fn diagnostics(&mut self, files: &[String]) -> Answer<Vec<Remark>> {
        let commands = list(&self.capabilities["executeCommandProvider"]["commands"]);
        let reports = if commands.iter().any(|it| it == TSSERVER) {
            self.ask_each(files, Self::ask_tsserver)?
        } else if self.offers_pull() {
            self.ask_each(files, Self::pull)?
        } else {
            self.await_published(files)?
        };

        let each = files.iter().zip(&reports);
        let remarks = each.flat_map(|(file, all)| list(all).iter().filter_map(|it| read(file, it)));
        let all = Vec::from_iter(remarks.filter(|it| !self.kind.ignored.contains(&&*it.code)));
        Ok(all.iter().filter(|it| !all.iter().any(|other| it.is_echo_of(other))).cloned().collect())
    }

    fn offers_pull(&self) -> bool {
        self.capabilities["diagnosticProvider"].is_object()
            || self.connection.heard.registered.contains(PULL)
    }

    fn ask_each(
        &mut self,
        files: &[String],
        ask: fn(&mut Self, &str) -> Answer<Value>,
    ) -> Answer<Vec<Value>> {
        files.iter().for_each(|file| self.open(file));
        files.iter().map(|file| ask(self, file)).collect()
    }

    fn pull(&mut self, file: &str) -> Answer<Value> {
        let params = json!({"textDocument": {"uri": self.uri(file)}});
        Ok(self.connection.request(PULL, &params)?.get("items").cloned().unwrap_or_default())
    }

    /// typescript-language-server publishes each kind of diagnostic as it comes, and offers no pull.
    fn ask_tsserver(&mut self, file: &str) -> Answer<Value> {
        let mut found = Vec::new();
        for kind in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
            let params =
                json!({"command": TSSERVER, "arguments": [kind, {"file": self.uri(file)}]});
            let reply = self.connection.request("workspace/executeCommand", &params)?;
            if !reply["body"].is_array() {
                return Err(Fault::Refused(format!("tsserver says nothing of {file}")));
            }
            found.extend(list(&reply["body"]).iter().filter_map(from_tsserver));
        }
        Ok(found.into())
    }

    fn await_published(&mut self, files: &[String]) -> Answer<Vec<Value>> {
        self.connection.heard.published.clear();
        files.iter().for_each(|file| self.show(file));
        let awaited = Vec::from_iter(files.iter().map(|it| (self.root.join(it), self.open[it])));
        let published = |heard: &Heard| {
            let each = awaited.iter().map(|(path, version)| {
                let mut all = heard.published.iter();
                let (_, (of, found)) = all.find(|(uri, _)| path_of(uri).as_ref() == Some(path))?;
                of.is_none_or(|of| of == *version).then(|| found.clone())
            });
            Vec::from_iter(each)
        };
        self.connection.wait_until(|heard, quiet| {
            heard.registered.contains(PULL)
                || quiet >= IGNORED
                || quiet >= SETTLED && published(heard).iter().all(Option::is_some)
        })?;
        // pyright offers it only once it has its settings.
        if self.offers_pull() {
            return self.ask_each(files, Self::pull);
        }
        let each = files.iter().zip(published(&self.connection.heard));
        each.map(|(file, found)| found.ok_or_else(|| Fault::Ignored(file.clone()))).collect()
    }
}

/// In the protocol's form.
fn from_tsserver(found: &Value) -> Option<Value> {
    let place = |key: &str| {
        let from_zero = |part: &str| found[key][part].as_u64().unwrap_or(1).saturating_sub(1);
        json!({"line": from_zero("line"), "character": from_zero("offset")})
    };
    // A module that is not found is the project's own only if its path is relative.
    if found["code"] == 2307 && !text(&found["text"]).contains("module '.") {
        return None;
    }
    let severity = ["error", "warning"].iter().position(|it| found["category"] == *it)? + 1;
    Some(json!({
        "range": {"start": place("start"), "end": place("end")},
        "severity": severity,
        "code": format!("TS{}", found["code"]),
        "message": found["text"],
    }))
}

fn read(file: &str, found: &Value) -> Option<Remark> {
    let place = |key: &str| {
        let number = |part: &str| u32::try_from(found["range"][key][part].as_u64()?).ok();
        Some((number("line")?.saturating_add(1), number("character")?.saturating_add(1)))
    };
    let level = match found["severity"].as_u64() {
        Some(1) | None => "error",
        Some(2) => "warning",
        Some(3) => "information",
        Some(_) => return None,
    };
    let code = match text(&found["code"]) {
        // gopls names the analyzer as the source.
        "default" => text(&found["source"]),
        // Those of jdtls mean nothing to a reader.
        code if code.bytes().all(|byte| byte.is_ascii_digit()) => "",
        code => code,
    };
    Some(Remark {
        file: file.to_owned(),
        start: place("start")?,
        end: place("end")?,
        level: level.to_owned(),
        code: code.to_owned(),
        message: text(&found["message"]).lines().next()?.to_owned(),
    })
}
