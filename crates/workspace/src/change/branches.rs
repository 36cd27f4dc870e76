//! The repository's branches, and which of them is the default.

use std::collections::BTreeMap;

use afterpass_protocol::Result;

use crate::Repository;

const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];
const LOCAL: &str = "refs/heads/";
const REMOTE: &str = "refs/remotes/";

pub(super) struct Branch {
    /// As a person writes it: `main`, `origin/main`.
    pub name: String,
    pub commit: String,
    is_current: bool,
    upstream: String,
    points_to: String,
}

/// By full name.
pub(super) struct Branches(BTreeMap<String, Branch>);

pub(super) struct DefaultBranch<'a> {
    pub name: &'a str,
    /// The local branch and its remote counterparts, as far as they exist. Either may be stale.
    pub copies: Vec<&'a Branch>,
}

impl Branches {
    pub fn read(repository: &Repository) -> Result<Self> {
        let format = "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(upstream)%00%(symref)";
        let listing = repository.git().run(&["for-each-ref", format, LOCAL, REMOTE])?;
        let listing = String::from_utf8_lossy(&listing);
        let branches = listing.lines().filter_map(|line| {
            let mut fields = line.split('\0').map(str::to_owned);
            let full = fields.next()?;
            let branch = Branch {
                name: full.strip_prefix(LOCAL).or(full.strip_prefix(REMOTE))?.to_owned(),
                commit: fields.next()?,
                is_current: fields.next()? == "*",
                upstream: fields.next()?,
                points_to: fields.next()?,
            };
            Some((full, branch))
        });
        Ok(Self(branches.collect()))
    }

    /// `None` when `HEAD` is detached.
    pub fn current(&self) -> Option<&Branch> {
        self.0.values().find(|branch| branch.is_current)
    }

    pub fn upstream_of(&self, branch: &Branch) -> Option<&Branch> {
        self.0.get(&branch.upstream)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(|branch| branch.name.as_str())
    }

    pub fn default_branch<'a>(&'a self, repository: &'a Repository) -> Option<DefaultBranch<'a>> {
        let mut remotes = repository.remotes();
        if !remotes.contains(&"origin") {
            remotes.insert(0, "origin");
        }
        let announced = remotes.iter().filter_map(|remote| {
            let prefix = format!("{REMOTE}{remote}/");
            self.0.get(&format!("{prefix}HEAD"))?.points_to.strip_prefix(&prefix)
        });
        let mut names =
            announced.chain(repository.setting("init.defaultbranch")).chain(USUAL_NAMES);
        names.find_map(|name| {
            let local = self.0.get(&format!("{LOCAL}{name}"));
            let upstream = local.and_then(|local| self.upstream_of(local));
            let remote = remotes.iter().find_map(|it| self.0.get(&format!("{REMOTE}{it}/{name}")));
            let mut copies: Vec<_> = [local, upstream, remote].into_iter().flatten().collect();
            copies.dedup_by_key(|copy| copy.commit.clone());
            (!copies.is_empty()).then_some(DefaultBranch { name, copies })
        })
    }
}

impl Repository {
    /// Whether a branch is checked out, and another one is the default.
    pub fn is_on_topic_branch(&self) -> Result<bool> {
        let branches = Branches::read(self)?;
        let both = branches.current().zip(branches.default_branch(self));
        Ok(both.is_some_and(|(current, default)| current.name != default.name))
    }
}
