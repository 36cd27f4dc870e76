//! Decides which base and head a [`ChangeSpec`] means, or says why there is none.

use afterpass_protocol::{ChangeSpec, ChangeSummary, Error, ErrorKind, Result};

use super::Change;
use super::branches::{Branch, Branches};
use crate::git::{records, together};
use crate::{ContentId, Repository, Snapshot, nearest};

struct Base {
    /// `None` for the empty tree.
    commit: Option<String>,
    name: String,
    reason: String,
    /// If nothing differs from this commit, the commit itself is the change.
    steps_back: bool,
}

impl Base {
    fn at(commit: &str, name: &str, reason: impl Into<String>) -> Self {
        let commit = Some(commit.to_owned());
        Self { commit, name: name.into(), reason: reason.into(), steps_back: false }
    }

    fn empty(because: &str) -> Self {
        let reason = format!("the empty tree, as {because}");
        Self { commit: None, name: "the empty tree".into(), reason, steps_back: false }
    }
}

pub(crate) fn select(repository: &Repository, spec: &ChangeSpec) -> Result<Change> {
    let history = History(repository);
    let commit = match spec {
        ChangeSpec::Commit { revision } => history.resolve(revision)?,
        _ => repository.require_root().map(|_| String::new())?,
    };
    let find_base = || match spec {
        ChangeSpec::Auto => history.automatic_base(),
        ChangeSpec::Base { revision } => history.named_base(revision),
        ChangeSpec::Staged => Ok(match history.commit_of("HEAD")? {
            Some(head) => Base::at(&head, "HEAD", "the last commit"),
            None => Base::empty("there is no commit yet"),
        }),
        ChangeSpec::Commit { revision } => history.parent(&commit, revision),
        ChangeSpec::All => Ok(Base::empty("every file was asked for")),
    };
    let with_tree = |base: Base| -> Result<(Snapshot, Base)> {
        let tree = base.commit.as_ref().map(|commit| repository.commit_tree(commit)).transpose()?;
        Ok((tree.unwrap_or_else(|| repository.stored([])), base))
    };
    let (base, (head, head_name)) = together(
        || with_tree(find_base()?),
        || match spec {
            ChangeSpec::Staged => (repository.staged_tree(), "index"),
            ChangeSpec::Commit { .. } => (repository.commit_tree(&commit), commit.as_str()),
            _ => (repository.working_tree(), "working-tree"),
        },
    );
    let ((mut tree, mut base), head) = (base?, head?);
    let summary = |base: &Base, tree: &Snapshot| ChangeSummary {
        base: base.commit.clone().unwrap_or_else(|| tree.tree_id()),
        head: head_name.to_owned(),
        base_name: base.name.clone(),
        base_reason: base.reason.clone(),
        ..ChangeSummary::default()
    };
    let mut clean_at = None;
    if let Some(commit) = &base.commit
        && base.steps_back
        && tree.differences(&head).is_empty()
    {
        clean_at = Some(summary(&base, &tree));
        (tree, base) = with_tree(history.parent(commit, "HEAD")?)?;
        if base.commit.is_some() {
            base.reason.push_str(", as nothing has changed since HEAD");
        }
    }
    let summary = summary(&base, &tree);
    Ok(Change { clean_at, ..Change::between(tree, head, summary)? })
}

pub(crate) fn commit_messages(
    repository: &Repository,
    spec: &ChangeSpec,
    summary: &ChangeSummary,
) -> Result<Vec<String>> {
    let history = History(repository);
    let newest = match spec {
        ChangeSpec::Auto | ChangeSpec::Base { .. } => history.commit_of("HEAD")?,
        ChangeSpec::Commit { .. } => Some(summary.head.clone()),
        // The index has no message yet, and a project's whole history describes no one change.
        ChangeSpec::Staged | ChangeSpec::All => None,
    };
    let Some(newest) = newest else { return Ok(Vec::new()) };
    let older = history.commit_of(&summary.base)?.map(|base| format!("^{base}"));
    let mut arguments = vec!["log", "-z", "--format=%B", "--encoding=UTF-8", "--no-show-signature"];
    arguments.extend(["--no-merges", "--max-count=20", "--reverse", &newest]);
    arguments.extend(older.as_deref().into_iter().chain(["--"]));
    let log = repository.git().run(&arguments)?;
    let messages = records(&log).map(|message| String::from_utf8_lossy(message).trim().to_owned());
    Ok(messages.filter(|message| !message.is_empty()).collect())
}

struct History<'a>(&'a Repository);

impl History<'_> {
    fn automatic_base(&self) -> Result<Base> {
        let (branches, head) = together(|| Branches::read(self.0), || self.commit_of("HEAD"));
        let (branches, Some(head)) = (branches?, head?) else {
            return Ok(Base::empty("there is no commit yet"));
        };
        let current = branches.current();
        let last_commit = |reason| Base { steps_back: true, ..Base::at(&head, "HEAD", reason) };
        let reason = match branches.default_branch(self.0) {
            Some(default) if current.is_none_or(|current| current.name != default.name) => {
                let base = self.newest_merge_base(&head, &default.copies)?;
                let is_on_default = current.is_none() && base.commit.as_ref() == Some(&head);
                return Ok(if is_on_default { last_commit("the last commit") } else { base });
            }
            Some(_) => "the last commit",
            None if !self.0.remotes().is_empty() && self.is_shallow()? => {
                return Err(self.too_shallow("the default branch"));
            }
            None => "the last commit, as no default branch was found",
        };
        if let Some(upstream) = current.and_then(|current| branches.upstream_of(current))
            && upstream.commit != head
        {
            let base = self.newest_merge_base(&head, &[upstream])?;
            if base.commit.as_ref() != Some(&head) {
                return Ok(base);
            }
        }
        Ok(last_commit(reason))
    }

    fn named_base(&self, revision: &str) -> Result<Base> {
        let Some(head) = self.commit_of("HEAD")? else {
            let cause = format!("there is no commit yet to compare with {revision}");
            let remedy = "Leave out --base, and every file counts as new.";
            return Err(Error::new(ErrorKind::Revision, cause, remedy));
        };
        match self.merge_base(&head, &self.resolve(revision)?)? {
            Some(base) => Ok(Base::at(&base, revision, format!("the merge base with {revision}"))),
            None => Err(self.no_merge_base(revision)?),
        }
    }

    /// A stale copy of the default branch would count other people's commits as the change.
    fn newest_merge_base(&self, head: &str, copies: &[&Branch]) -> Result<Base> {
        let mut newest: Option<(String, &str)> = None;
        for copy in copies {
            let Some(base) = self.merge_base(head, &copy.commit)? else { continue };
            let is_newer = match &newest {
                Some((other, _)) if *other == base => false,
                Some((other, _)) => {
                    self.0.git().ask(&["merge-base", "--is-ancestor", other, &base])?.is_some()
                }
                None => true,
            };
            if is_newer {
                newest = Some((base, &copy.name));
            }
        }
        match newest {
            Some((base, name)) => Ok(Base::at(&base, name, format!("the merge base with {name}"))),
            None => Err(self.no_merge_base(&copies[0].name)?),
        }
    }

    /// During a merge the working tree descends from the incoming commits too.
    fn merge_base(&self, head: &str, other: &str) -> Result<Option<String>> {
        let incoming = std::fs::read_to_string(self.0.git_dir().join("MERGE_HEAD"));
        let incoming = incoming.unwrap_or_default();
        let mut arguments = vec!["merge-base", other, head];
        arguments.extend(incoming.lines().filter(|line| ContentId::from_hex(line).is_some()));
        self.0.git().ask(&arguments)
    }

    fn parent(&self, commit: &str, name: &str) -> Result<Base> {
        // Only the object itself tells a root commit from the edge of a shallow clone.
        let object = self.0.git().run(&["cat-file", "commit", commit])?;
        let object = String::from_utf8_lossy(&object);
        let Some(parent) = object.lines().nth(1).and_then(|it| it.strip_prefix("parent ")) else {
            return Ok(Base::empty(&format!("{name} is the first commit")));
        };
        let name = if name == commit { &name[..12] } else { name };
        if self.commit_of(parent)?.is_none() {
            let cause = format!("this shallow clone lacks the parent of {name}");
            let remedy = format!("Fetch it with `git fetch --deepen=1 {}`.", self.remote());
            return Err(Error::new(ErrorKind::Revision, cause, remedy));
        }
        Ok(Base::at(parent, &format!("{name}~1"), format!("the parent of {name}")))
    }

    fn commit_of(&self, revision: &str) -> Result<Option<String>> {
        self.0.commit_id(revision)
    }

    /// For what the user typed.
    fn resolve(&self, revision: &str) -> Result<String> {
        // A suffix would change what `:/text` means, so the object is found first.
        let lookup = ["rev-parse", "--quiet", "--verify", "--end-of-options", revision];
        if !revision.starts_with('-')
            && !revision.contains('\0')
            && let Some(object) = self.0.git().ask(&lookup)?.and_then(ContentId::from_hex)
            && let Some(commit) = self.commit_of(&object.to_string())?
        {
            return Ok(commit);
        }
        let branches = Branches::read(self.0)?;
        let on_a_remote = branches.names().find(|name| {
            name.split_once('/').is_some_and(|(_, rest)| rest == revision && rest != "HEAD")
        });
        let remedy = match on_a_remote.or_else(|| nearest(revision, branches.names())) {
            _ if revision.contains("..") => "Name one commit, not a range.".to_owned(),
            Some(name) => format!("Did you mean `{name}`?"),
            None if self.is_shallow()? => self.too_shallow(revision).remedy,
            None => "Name a branch, tag or commit that `git log` knows, or fetch it first.".into(),
        };
        let cause = format!("unknown revision `{revision}`: it names no commit here");
        Err(Error::new(ErrorKind::Revision, cause, remedy))
    }

    fn is_shallow(&self) -> Result<bool> {
        Ok(self.0.git().run(&["rev-parse", "--is-shallow-repository"])?.starts_with(b"true"))
    }

    fn remote(&self) -> &str {
        self.0.remotes().first().copied().unwrap_or("origin")
    }

    fn no_merge_base(&self, name: &str) -> Result<Error> {
        if self.is_shallow()? {
            return Ok(self.too_shallow(&format!("the merge base with {name}")));
        }
        let remedy = "Name another base with --base REV, or check every file with --all.";
        Ok(Error::new(ErrorKind::Revision, format!("HEAD and {name} share no history"), remedy))
    }

    fn too_shallow(&self, missing: &str) -> Error {
        let remote = self.remote();
        let fetch =
            format!("git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'");
        Error::new(
            ErrorKind::Revision,
            format!("this shallow clone lacks {missing}"),
            format!("Fetch the history with `{fetch}`."),
        )
    }
}
