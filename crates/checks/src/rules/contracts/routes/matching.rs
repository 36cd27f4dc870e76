//! Which route of head is which route of the base.

use afterpass_syntax::Family;

use super::route::{ANY, Route, joined, pattern};
use crate::context::Context;
use crate::rules::contracts::place::{change_of, replaces};

const MOST_MOUNTS: usize = 4;

/// A route with the prefixes of the mounts that the change shows.
pub struct Served<'a> {
    pub route: &'a Route,
    pub path: String,
    pattern: String,
    mounts: Vec<&'a Route>,
}

pub struct Matching<'a> {
    /// Each with what took its place, if anything did.
    pub broken: Vec<(Served<'a>, Option<Served<'a>>)>,
    pub added: Vec<Served<'a>>,
}

impl<'a> Served<'a> {
    fn new(route: &'a Route, all: &'a [Route]) -> Self {
        let mount_of = |inner: &&Route| all.iter().find(|it| it.is_mount() && it.mounts(inner));
        let mounts = std::iter::successors(mount_of(&route), mount_of).take(MOST_MOUNTS);
        let mounts: Vec<&Route> = mounts.collect();
        let path = mounts.iter().fold(route.path(), |path, mount| joined(&mount.path(), &path));
        Self { route, pattern: pattern(&path), path, mounts }
    }

    fn is_computed(&self) -> bool {
        self.path.contains('…')
    }

    fn is_under(&self, mount: &Served<'_>) -> bool {
        self.mounts.iter().any(|it| std::ptr::eq(*it, mount.route))
    }
}

pub fn match_up<'a>(context: &Context<'_>, old: &'a [Route], new: &'a [Route]) -> Matching<'a> {
    let served = |all: &'a [Route]| Vec::from_iter(all.iter().map(|it| Served::new(it, all)));
    let (mut gone, mut fresh) = (served(old), served(new));
    let in_one_file = |old: &Served, new: &Served| {
        let head = change_of(context, &old.route.document.path).and_then(|it| it.head.as_ref());
        head.is_some_and(|head| head.path == new.route.document.path)
    };
    let on_one_router = |old: &Served, new: &Served| {
        in_one_file(old, new)
            && (old.route.router == new.route.router
                && old.route.function() == new.route.function()
                || !old.route.handler.is_empty() && old.route.handler == new.route.handler)
    };
    let takes = |old: &Served, new: &Served| {
        old.route.method == new.route.method || new.route.method == ANY && !old.route.is_mount()
    };
    let is_alike = |old: &Served, new: &Served| {
        takes(old, new) && (!old.route.is_mount() || old.route.handler == new.route.handler)
    };

    // Served as before, wherever it is written now.
    let mut kept = pair(&mut gone, &mut fresh, |old, new| {
        in_one_file(old, new) && is_alike(old, new) && old.pattern == new.pattern
    });
    kept.extend(pair(&mut gone, &mut fresh, |old, new| {
        takes(old, new) && old.pattern == new.pattern
    }));
    // Written as before: if its mount has changed, that is the finding.
    let unmoved = pair(&mut gone, &mut fresh, |old, new| {
        on_one_router(old, new)
            && is_alike(old, new)
            && pattern(&old.route.path()) == pattern(&new.route.path())
    });
    // Moved to or from a router whose mount is in a file that did not change.
    let may_be_below = |short: &Served, long: &Served| {
        let root = long.mounts.last().filter(|it| it.document.path == short.route.document.path);
        root.is_none_or(|mount| mount.router != short.route.router)
            && !short.route.is_absolute
            && short.mounts.is_empty()
            && long.pattern.ends_with(&short.pattern)
    };
    pair(&mut gone, &mut fresh, |old, new| {
        let is_elsewhere = !in_one_file(old, new) || old.route.function() != new.route.function();
        is_alike(old, new)
            && (is_elsewhere
                && !on_one_router(old, new)
                && (may_be_below(old, new) || may_be_below(new, old))
                || old.is_computed()
                || new.is_computed())
    });
    let is_still_served = |old: &Served| {
        kept.iter().any(|(_, new)| {
            on_one_router(old, new) && is_alike(old, new) && old.pattern == new.pattern
        })
    };
    gone.retain(|old| !old.is_computed() && !is_still_served(old));
    // A mount whose routes are served as before has only been rewritten.
    let holds_kept = |mount: &Served| {
        kept.iter().any(|(old, new)| {
            old.is_under(mount) && !old.route.is_mount()
                || old.route.path() != new.route.path() && new.pattern.starts_with(&mount.pattern)
        })
    };
    gone.retain(|old| !old.route.is_mount() || !holds_kept(old));

    let is_one_kind = |old: &Served, new: &Served| old.route.is_mount() == new.route.is_mount();
    let in_place = |old: &Served, new: &Served| {
        let file = change_of(context, &old.route.document.path);
        file.is_some_and(|it| replaces(it, old.route.line(), new.route.line()))
    };
    let same_own_path = |old: &Served, new: &Served| old.route.own_path == new.route.own_path;
    let same_handler = |old: &Served, new: &Served| old.route.handler == new.route.handler;
    let mut changed = pair(&mut gone, &mut fresh, |old, new| {
        in_one_file(old, new)
            && is_alike(old, new)
            && same_own_path(old, new)
            && same_handler(old, new)
    });
    changed.extend(pair(&mut gone, &mut fresh, |old, new| {
        is_one_kind(old, new)
            && same_handler(old, new)
            && (!old.route.handler.is_empty() || in_one_file(old, new) && in_place(old, new))
    }));
    changed.extend(pair(&mut gone, &mut fresh, |old, new| {
        is_one_kind(old, new) && in_one_file(old, new) && old.pattern == new.pattern
    }));

    let mut broken: Vec<_> = changed.into_iter().map(|(old, new)| (old, Some(new))).collect();
    let is_reported = |mount: &Served| {
        let is_told = gone.iter().chain(broken.iter().map(|it| &it.0)).any(|it| it.is_under(mount));
        !is_told && (mount.route.is_certain || unmoved.iter().any(|it| it.0.is_under(mount)))
    };
    let wanted: Vec<bool> = gone.iter().map(|it| !it.route.is_mount() || is_reported(it)).collect();
    // Moving middleware to another path breaks no route.
    broken.retain(|(old, _)| {
        old.route.is_certain
            || old.route.document.language.is_some_and(|it| it.family != Family::JavaScript)
            || unmoved.iter().any(|it| it.0.is_under(old))
    });
    broken.extend(gone.into_iter().zip(wanted).filter(|it| it.1).map(|(old, _)| (old, None)));
    fresh.retain(|it| !it.route.is_mount() && !it.is_computed());
    Matching { broken, added: fresh }
}

/// Takes the pairs that fit out of both lists.
fn pair<'a>(
    gone: &mut Vec<Served<'a>>,
    fresh: &mut Vec<Served<'a>>,
    fits: impl Fn(&Served<'a>, &Served<'a>) -> bool,
) -> Vec<(Served<'a>, Served<'a>)> {
    let mut pairs = Vec::new();
    for old in std::mem::take(gone) {
        match fresh.iter().position(|new| fits(&old, new)) {
            Some(at) => pairs.push((old, fresh.remove(at))),
            None => gone.push(old),
        }
    }
    pairs
}
