//! What one schema breaks of another, and what it adds.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flow, Part, ROOT, Schema};

pub struct Difference<'a> {
    pub verdict: Verdict,
    pub old: Option<&'a Part>,
    pub new: Option<&'a Part>,
    /// What holds it in the new schema.
    pub owner: Option<&'a Part>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Verdict {
    Added,
    Removed,
    /// How, as the rest of a sentence that starts with its old name.
    Changed(String),
}

/// Nothing is said of the members of a part that is itself added or removed, and a type that is
/// used in many places is spoken of once.
pub fn differences<'a>(old: &'a Schema, new: &'a Schema) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    let mut compared = FxHashSet::default();
    let mut pending = VecDeque::from([(ROOT, ROOT, None)]);
    while let Some((old_group, new_group, owner)) = pending.pop_front() {
        if !compared.insert((old_group, new_group)) {
            continue;
        }
        let (before, after) = (&old.groups[old_group], &new.groups[new_group]);
        let mut fresh: FxHashMap<&str, &Part> = after.iter().map(|it| (&*it.key, it)).collect();
        let mut pairs: Vec<_> = before.iter().map(|it| (it, fresh.remove(&*it.key))).collect();
        for (part, partner) in pairs.iter_mut().filter(|it| it.1.is_none()) {
            let is_renamed = |it: &&Part| it.number.is_some() && it.number == part.number;
            *partner = after.iter().filter(is_renamed).find_map(|it| fresh.remove(&*it.key));
        }
        let mut note = |verdict, old, new| found.push(Difference { verdict, old, new, owner });
        for (part, partner) in pairs {
            match partner.map(|partner| (partner, change(part, partner))) {
                Some((partner, Some(how))) => {
                    note(Verdict::Changed(how), Some(part), Some(partner))
                }
                Some((partner, None)) => {
                    let groups = part.members.zip(partner.members);
                    pending.extend(groups.map(|(old, new)| (old, new, Some(partner))));
                }
                None if part.is_nameless => {}
                None => whole(old, part).for_each(|it| note(Verdict::Removed, Some(it), None)),
            }
        }
        let added = after.iter().filter(|it| fresh.contains_key(&*it.key));
        for part in added.flat_map(|it| whole(new, it)) {
            match part.is_required && part.flow != Flow::Response {
                true => note(Verdict::Changed("is new, and required".into()), None, Some(part)),
                false => note(Verdict::Added, None, Some(part)),
            }
        }
    }
    let mut told = FxHashSet::default();
    found.retain(|it| {
        let part = it.old.or(it.new).map(|part| (&part.file, part.line, &part.name));
        told.insert((part, it.verdict.clone()))
    });
    found
}

fn whole<'a>(schema: &'a Schema, part: &'a Part) -> impl Iterator<Item = &'a Part> {
    if part.is_shared { schema.members(part) } else { std::slice::from_ref(part) }.iter()
}

fn change(old: &Part, new: &Part) -> Option<String> {
    if old.key != new.key {
        return Some(format!("is renamed to {}", new.name));
    }
    let changed = old.traits.iter().find_map(|(name, before)| {
        let (_, after) = new.traits.iter().find(|it| it.0 == *name)?;
        (before != after).then(|| format!("changes its {name} from {before} to {after}"))
    });
    changed.or(match (old.is_required, new.is_required) {
        (false, true) if old.flow != Flow::Response => Some("is now required".into()),
        (true, false) if old.flow != Flow::Request => Some("can now be missing or null".into()),
        _ => None,
    })
}
