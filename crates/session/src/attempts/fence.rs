//! Where a model may write. It is asked before each write, and again for the whole patch.

use std::ops::Range;

use afterpass_agent::{IGNORE_FILE, Veil};
use afterpass_protocol::{Category, EditScope, Finding, Result, StopReason};
use afterpass_workspace::{Config, ScopeRefusal, Snapshot, Text};

use crate::scope::Permits;

/// They decide what is seen, checked or run.
const POLICY_NAMES: [&str; 6] =
    [IGNORE_FILE, ".gitignore", ".gitattributes", ".gitmodules", ".afterpass", "afterpass.toml"];
const LONGEST_NAME: usize = 255;

pub(super) struct Fence<'a> {
    pub head: &'a Snapshot,
    /// Head with what is accepted.
    pub start: &'a Snapshot,
    pub permits: &'a Permits,
    pub veil: &'a Veil,
    /// Those on head.
    pub findings: &'a [Finding],
}

pub(super) struct Trespass {
    pub reason: StopReason,
    pub why: String,
    /// The file, if a wider scope is all that it takes.
    pub outside: Option<String>,
}

impl Trespass {
    pub fn of_scope(why: String) -> Self {
        Self { reason: StopReason::Scope, why, outside: None }
    }

    fn of(refusal: ScopeRefusal, path: &str, place: String) -> Self {
        match refusal {
            ScopeRefusal::ReadOnly => Self::of_scope(format!("{path} is read-only.")),
            ScopeRefusal::Outside => Self {
                outside: Some(path.to_owned()),
                ..Self::of_scope(format!("{place} is outside the edit scope."))
            },
        }
    }
}

impl Fence<'_> {
    /// Why `draft` must not have `path` as it does. A rename is a deletion and a creation.
    pub fn check(&self, draft: &Snapshot, path: &str) -> Result<Option<Trespass>> {
        if let Some(trespass) = self.of_file(draft, path) {
            return Ok(Some(trespass));
        }
        if draft.get(path) == self.start.get(path) {
            return Ok(None);
        }
        let text = |snapshot: &Snapshot| -> Result<Option<Text>> {
            Ok(snapshot.get(path).map(|_| snapshot.read(path)).transpose()?.and_then(Text::decode))
        };
        let (Some(head), Some(start), Some(draft)) =
            (text(self.head)?, text(self.start)?, text(draft)?)
        else {
            let whole = self
                .permits
                .permits_whole(path)
                .err()
                .map(|it| Trespass::of(it, path, path.into()));
            return Ok(whole.or_else(|| self.of_contract(path, &(1..u32::MAX))));
        };
        let accepted = head.diff(&start);
        let mut hunks = head.diff(&draft);
        hunks.retain(|new| {
            !accepted.iter().any(|it| {
                it.old == new.old && start.lines(it.new.clone()) == draft.lines(new.new.clone())
            })
        });
        Ok(hunks.iter().find_map(|hunk| {
            let Range { start: first, end } = hunk.old;
            let line = |line| self.permits.permits(path, line..=line);
            let permitted = match hunk.old.is_empty() {
                // What is put between two lines belongs to either.
                true => line(first).or(line(first - 1)),
                false => self.permits.permits(path, first..=end - 1),
            };
            let outside =
                permitted.err().map(|it| Trespass::of(it, path, format!("{path}:{first}")));
            outside.or_else(|| self.of_contract(path, &hunk.old))
        }))
    }

    /// Why a finding is not for a model. It has the lines of head.
    pub fn around(&self, finding: &Finding) -> Option<Trespass> {
        let Finding { file, line, end_line, .. } = finding;
        if let Some(hidden) = finding.places().iter().find(|it| self.veil.hides(&it.file)) {
            return Some(Trespass::of_scope(format!("{} is hidden from models.", hidden.file)));
        }
        self.of_file(self.start, file).or_else(|| {
            let mut lines = (*line..=*end_line).map(|line| self.permits.permits(file, line..=line));
            let refusal = lines.all(|it| it.is_err()).then_some(ScopeRefusal::Outside)?;
            Some(Trespass::of(refusal, file, format!("{file}:{line}")))
        })
    }

    fn of_file(&self, draft: &Snapshot, path: &str) -> Option<Trespass> {
        let refuse = |why: &str| Some(Trespass::of_scope(format!("{path} {why}.")));
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        let is_policy =
            |part: &str| POLICY_NAMES.iter().any(|name| part.eq_ignore_ascii_case(name));
        let is_new = self.head.get(path).is_none();
        if self.veil.hides(path) {
            return refuse("is hidden from models");
        }
        if path.split('/').any(is_policy) {
            return refuse("is read-only");
        }
        if self.head.get(path).is_some_and(|entry| !entry.kind.is_file()) {
            return refuse("is a link or a submodule");
        }
        if folders.any(|folder| self.head.get(folder).or(draft.get(folder)).is_some()) {
            return refuse("lies below a file, a link or a submodule");
        }
        if self.head.has_folder(path) || draft.has_folder(path) {
            return refuse("is a folder");
        }
        if is_new
            && (path.contains(char::is_control)
                || path.split('/').any(|it| it.len() > LONGEST_NAME))
        {
            return refuse("is no name for a file");
        }
        let mut others = self.head.entries().chain(draft.entries());
        if let Some((twin, _)) =
            is_new.then(|| others.find(|it| differs_in_case(it.0, path))).flatten()
        {
            return refuse(&format!("differs only in letter case from {twin}, or from its folder"));
        }
        if self.findings.iter().any(|it| it.category == Category::Migration && it.file == path) {
            let why = format!("{path} is a database migration.");
            return Some(Trespass { reason: StopReason::Migration, why, outside: None });
        }
        self.permits
            .permits_some(path)
            .err()
            .map(|refusal| Trespass::of(refusal, path, path.into()))
    }

    fn of_contract(&self, path: &str, lines: &Range<u32>) -> Option<Trespass> {
        let contract = self.findings.iter().find(|it| {
            it.category == Category::ContractChange
                && it.file == path
                && lines.start <= it.end_line
                && it.line < lines.end
                && !lines.is_empty()
        })?;
        let why = format!("{path}:{} changes a public contract.", contract.line);
        Some(Trespass { reason: StopReason::PublicContract, why, outside: None })
    }

    pub fn in_words(&self, scope: &EditScope, config: &Config) -> String {
        let usual =
            scope.changed_files.then(|| "the files of the change, new test files".to_owned());
        let mut words = Vec::from_iter(usual.into_iter().chain(scope.entries.clone())).join(", ");
        let never = [&scope.excluded[..], &config.scope.read_only].concat();
        if !never.is_empty() {
            words += &format!(". Never: {}", never.join(", "));
        }
        words + "."
    }
}

/// Whether the first parts in which they differ are the same to a file system that ignores case.
fn differs_in_case(one: &str, other: &str) -> bool {
    let mut parts = one.split('/').zip(other.split('/'));
    parts.find(|(a, b)| a != b).is_some_and(|(a, b)| a.to_lowercase() == b.to_lowercase())
}
