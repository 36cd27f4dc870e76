//! What no model is shown: hidden files, and secret values.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_verify::Secrets;
use afterpass_workspace::{Change, Snapshot, Text, decode_settings};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::{Captures, Regex};

pub const IGNORE_FILE: &str = ".agentignore";
const SECRET_FILES: &str = ".env .env.* *.env !.env.example !.env.sample !.env.template .envrc \
    .npmrc .pypirc .netrc _netrc .git-credentials .pgpass .htpasswd *.pem *.key *.p12 *.pfx *.jks \
    *.keystore *.kdbx id_rsa id_dsa id_ecdsa id_ed25519 .ssh/ .aws/ .gnupg/ credentials.json \
    secrets.json secrets.yml secrets.yaml secrets.toml *.tfvars *.tfstate";
/// A shorter line of a hidden file could stand anywhere.
const TELLING_LINE: usize = 16;
const SHORTEST_FRAGMENT: usize = 6;
const MOST_HIDDEN_BYTES: u64 = 4 << 20;

pub struct Veil {
    /// Each source hides by itself, so that none can take back what another hides.
    sources: Vec<Patterns>,
    ignored: Patterns,
    /// Both names of each file that the change moved into hiding, or out of it.
    moved: BTreeSet<String>,
    head: Snapshot,
    secrets: Secrets,
    masked_lines: OnceCell<Vec<(String, String)>>,
    telltales: OnceCell<(Vec<String>, BTreeSet<String>)>,
}

/// Each file of patterns with its folder, outermost first.
struct Patterns(Vec<(String, Gitignore)>);

impl Veil {
    /// `own` is the checkout's `.agentignore`, which git may not know.
    pub fn new(change: &Change, own: &[u8], secrets: Secrets) -> Result<Self> {
        let secret = SECRET_FILES.replace(' ', "\n");
        let mut veil = Self {
            sources: vec![
                Patterns(vec![(String::new(), compile("", secret.as_bytes())?)]),
                Patterns(vec![(String::new(), compile(IGNORE_FILE, own)?)]),
                Patterns::in_files(&change.base, IGNORE_FILE)?,
                Patterns::in_files(&change.head, IGNORE_FILE)?,
            ],
            ignored: Patterns::in_files(&change.head, ".gitignore")?,
            moved: BTreeSet::new(),
            head: change.head.clone(),
            secrets,
            masked_lines: OnceCell::new(),
            telltales: OnceCell::new(),
        };
        let moves = change.summary.renamed.iter();
        let moves = moves.filter(|(new, old)| veil.is_listed(old) || veil.is_listed(new));
        veil.moved = moves.flat_map(|(new, old)| [new.clone(), old.clone()]).collect();
        Ok(veil)
    }

    /// Also hides what `policy`, which may be newer than the change's base, does.
    pub fn under(mut self, policy: &Snapshot) -> Result<Self> {
        self.sources.push(Patterns::in_files(policy, IGNORE_FILE)?);
        Ok(self)
    }

    pub fn hides(&self, path: &str) -> bool {
        let is_ignored = || self.head.get(path).is_none() && self.ignored.cover(path);
        self.is_listed(path) || self.moved.contains(path) || is_ignored()
    }

    fn is_listed(&self, path: &str) -> bool {
        self.sources.iter().any(|patterns| patterns.cover(path))
    }

    pub fn without_hidden(&self, snapshot: &Snapshot) -> Snapshot {
        let hidden = snapshot.entries().filter(|(path, _)| self.hides(path));
        snapshot.with_files(hidden.map(|(path, _)| (path.to_owned(), None)))
    }

    /// Every line stays where it was.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask(text).into_owned()
    }

    /// Masked as a whole, since a key is known only by its first line. `None` for what is hidden,
    /// absent, binary or very large.
    pub fn read(&self, snapshot: &Snapshot, path: &str) -> Option<String> {
        Some(self.mask(text(snapshot, path).filter(|_| !self.hides(path))?.as_str()))
    }

    /// For what rules and runs say, which may name or quote a hidden file.
    pub fn screen(&self, output: &str) -> String {
        let (paths, lines) = self.telltales.get_or_init(|| self.telltales());
        let quoted = Vec::from_iter(lines.iter().filter(|line| output.contains(*line)));
        let output = quoted.iter().fold(output.to_owned(), |text, line| text.replace(*line, "***"));
        let output = self.without_fragments(&self.mask(&output));
        let names = |line: &str, path: &str| {
            line.match_indices(path).any(|(at, _)| {
                let joins = |it: char| it.is_alphanumeric() || it == '_';
                !line[..at].ends_with(joins) && !line[at + path.len()..].starts_with(joins)
            })
        };
        let shown = output.lines().map(|line| match paths.iter().any(|path| names(line, path)) {
            true => "[a line about a hidden file]",
            false => line,
        });
        Vec::from_iter(shown).join("\n")
    }

    /// Test runners shorten a long value to its two ends, by which no pattern knows it.
    fn without_fragments(&self, output: &str) -> String {
        let Ok(shortened) = Regex::new(r#"([^\s'"]*?)(?:\.\.\.|…|\[\d+ chars\])([^\s'"]*)"#)
        else {
            return output.to_owned();
        };
        let is_secret = |part: &str| {
            let lines = || self.masked_lines.get_or_init(|| self.masked_lines()).iter();
            part.len() >= SHORTEST_FRAGMENT
                && lines().any(|(line, shown)| line.contains(part) && !shown.contains(part))
        };
        let hide = |found: &Captures| {
            let (start, end) = (&found[1], &found[2]);
            let inner_ends = [
                &start[start.ceil_char_boundary(start.len().saturating_sub(SHORTEST_FRAGMENT))..],
                &end[..end.floor_char_boundary(SHORTEST_FRAGMENT)],
            ];
            if inner_ends.into_iter().any(is_secret) {
                "***".to_owned()
            } else {
                found[0].to_owned()
            }
        };
        shortened.replace_all(output, hide).into_owned()
    }

    /// Each line of head that holds a secret, as it is and as it is shown.
    fn masked_lines(&self) -> Vec<(String, String)> {
        let mut lines = Vec::new();
        for (path, text) in
            self.head.entries().filter_map(|(path, _)| Some((path, text(&self.head, path)?)))
        {
            let is_secret_file = self.sources[0].cover(path);
            let shown = if is_secret_file { String::new() } else { self.mask(text.as_str()) };
            let pairs = text.as_str().lines().zip(shown.lines().chain(std::iter::repeat("")));
            lines.extend(pairs.filter(|(a, b)| a != b).map(|(a, b)| (a.to_owned(), b.to_owned())));
        }
        lines
    }

    /// The hidden paths, and the lines and values in those files.
    fn telltales(&self) -> (Vec<String>, BTreeSet<String>) {
        let paths = self.head.entries().map(|(path, _)| path).filter(|path| self.hides(path));
        let mut paths = Vec::from_iter(paths.map(str::to_owned));
        paths.sort_by_cached_key(|path| self.head.size(path).unwrap_or(0));
        let (mut lines, mut bytes) = (BTreeSet::new(), 0);
        for (path, text) in paths.iter().filter_map(|path| Some((path, text(&self.head, path)?))) {
            bytes += text.as_str().len() as u64;
            if bytes > MOST_HIDDEN_BYTES {
                break;
            }
            let is_secret = self.sources[0].cover(path);
            for line in text.as_str().lines().map(str::trim) {
                let value =
                    line.split_once(['=', ':']).map(|it| it.1.trim_matches([' ', '"', '\'', ',']));
                let least = if is_secret { TELLING_LINE / 2 } else { TELLING_LINE };
                lines.extend(value.filter(|it| it.len() >= least).map(str::to_owned));
                lines.extend((line.len() >= TELLING_LINE).then(|| line.to_owned()));
            }
        }
        (paths, lines)
    }
}

impl Patterns {
    fn in_files(snapshot: &Snapshot, name: &str) -> Result<Self> {
        let mut files = Vec::new();
        for (path, entry) in snapshot.entries() {
            let folder = path.strip_suffix(name).filter(|it| it.is_empty() || it.ends_with('/'));
            let Some(folder) = folder else { continue };
            // A link, as to another tool's list, is followed one step.
            let target =
                || Some(format!("{folder}{}", str::from_utf8(&snapshot.read(path).ok()?).ok()?));
            let source = if entry.kind.is_file() { None } else { target() };
            let bytes = snapshot.read(source.as_deref().unwrap_or(path));
            match bytes.and_then(|bytes| compile(path, &bytes)) {
                Ok(patterns) => files.push((folder.to_owned(), patterns)),
                Err(error) if name == IGNORE_FILE => return Err(error),
                // Git passes over what it cannot read, too.
                Err(_) => {}
            }
        }
        files.sort_by_key(|(folder, _)| folder.len());
        Ok(Self(files))
    }

    fn cover(&self, path: &str) -> bool {
        self.0.iter().any(|(folder, patterns)| {
            let inner = path.strip_prefix(folder).filter(|inner| !inner.starts_with('/'));
            inner.is_some_and(|it| patterns.matched_path_or_any_parents(it, false).is_ignore())
        })
    }
}

/// A list that cannot be read must not hide less than it was meant to.
fn compile(name: &str, bytes: &[u8]) -> Result<Gitignore> {
    let wrong = |line: u32, why: &dyn std::fmt::Display| {
        let remedy = "Write it as a .gitignore, in UTF-8. `--no-model` goes on without it.";
        Error::new(ErrorKind::Configuration, format!("{name}:{line}: {why}"), remedy)
    };
    let text = decode_settings(bytes).map_err(|line| wrong(line, &"the text is not UTF-8"))?;
    let mut patterns = GitignoreBuilder::new("");
    patterns.case_insensitive(name.ends_with(IGNORE_FILE) || name.is_empty()).ok();
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        let line = line.trim_start();
        let line = line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line);
        patterns.add_line(None, line).map_err(|why| wrong(number, &why))?;
    }
    patterns.build().map_err(|why| wrong(1, &why))
}

pub(crate) fn text(snapshot: &Snapshot, path: &str) -> Option<Text> {
    snapshot.get(path).filter(|entry| entry.kind.is_file())?;
    snapshot.size(path).ok().filter(|&size| size <= 2 << 20)?;
    Text::decode(snapshot.read(path).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_list_takes_back_what_another_hides() {
        let tree = |files: &[(&str, &str)]| {
            Snapshot::default().with_files(files.iter().map(|&(a, b)| (a.into(), Some(b.into()))))
        };
        let base = tree(&[
            (".agentignore", "\u{FEFF}./private/\r\n"),
            ("private/a", "the launch is on Monday"),
        ]);
        let head = tree(&[
            (".agentignore", "!.env\n!private/"),
            (".gitignore", "*.log"),
            ("web/.agentignore", "/keys.js"),
            ("public", "the launch is on Monday"),
            ("tracked.log", "postgres://user:long-passw0rd@db/x"),
            (".env", "PIN=12345678"),
        ]);
        let change = Change::between(base, head, Default::default()).unwrap();
        let veil = Veil::new(&change, b"own", Secrets::default()).unwrap();
        for path in ["Private/b", "public", "web/keys.js", "new.log", ".env", "a/.ENV.local", "own"]
        {
            assert!(veil.hides(path), "{path}");
        }
        for path in ["keys.js", "tracked.log", ".env.example", "environment.py"] {
            assert!(!veil.hides(path), "{path}");
        }
        let shortened = "'postgres://u...passw0rd@db/x' != 'ordinary...sentence'";
        assert_eq!(veil.screen(shortened), "'***' != 'ordinary...sentence'");
        let output = "got 12345678\nin .env:1\nprocess.env says: the launch is on Monday";
        assert_eq!(
            veil.screen(output),
            "got ***\n[a line about a hidden file]\nprocess.env says: ***"
        );
    }
}
