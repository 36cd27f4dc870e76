//! What the reviewer must earn, and what the gate lets through.

use std::collections::BTreeMap;

use afterpass_protocol::Result;

use super::document::Node;
use super::policy::Paths;

const USUAL_PRECISION: f64 = 0.7;

#[derive(Debug, Clone)]
pub struct GatePolicy {
    /// The lower bound of precision from which a reviewer's category blocks.
    pub min_precision: f64,
    auto_merge: AutoMerge,
    zones: BTreeMap<String, Paths>,
}

#[derive(Debug, Clone)]
enum AutoMerge {
    Everywhere(bool),
    Within(Paths),
}

impl Default for GatePolicy {
    fn default() -> Self {
        let (auto_merge, zones) = (AutoMerge::Everywhere(false), BTreeMap::new());
        Self { min_precision: USUAL_PRECISION, auto_merge, zones }
    }
}

impl GatePolicy {
    pub fn allows_auto_merge(&self, path: &str) -> bool {
        match &self.auto_merge {
            AutoMerge::Everywhere(is_on) => *is_on,
            AutoMerge::Within(paths) => paths.cover(path),
        }
    }

    pub fn zone_names(&self) -> impl Iterator<Item = &str> {
        self.zones.keys().map(String::as_str)
    }

    /// `None` if the team has not drawn that zone.
    pub fn is_in_zone(&self, zone: &str, path: &str) -> Option<bool> {
        Some(self.zones.get(zone)?.cover(path))
    }

    pub(super) fn read(review: Option<Node>, gate: Option<Node>) -> Result<Self> {
        let mut policy = Self::default();
        if let Some(review) = review
            && let [Some(node)] = review.fields(["min-precision"])?
        {
            let share = node.amount().ok().filter(|share| *share > 0.0 && *share <= 1.0);
            policy.min_precision = share
                .ok_or_else(|| node.mismatch("above 0 and at most 1", "`min-precision = 0.8`"))?;
        }
        let Some(gate) = gate else { return Ok(policy) };
        let [auto_merge, zones] = gate.fields(["auto-merge", "zones"])?;
        if let Some(node) = auto_merge {
            policy.auto_merge = match (node.switch(), node.strings()) {
                (Ok(is_on), _) => AutoMerge::Everywhere(is_on),
                (_, Ok(_)) => AutoMerge::Within(Paths::read(node)?),
                _ => return Err(node.mismatch("true, false or globs", "`auto-merge = true`")),
            };
        }
        for zone in zones.map(|zones| zones.entries()).transpose()?.unwrap_or_default() {
            policy.zones.insert(zone.key.to_owned(), Paths::read(zone)?);
        }
        Ok(policy)
    }

    /// Each with the section and the key that it is about.
    pub(super) fn loosened_since(&self, base: &Self) -> Vec<(&str, &str, String)> {
        let mut notes = Vec::new();
        if self.min_precision < base.min_precision {
            let (old, new) = (base.min_precision, self.min_precision);
            let words = format!("The reviewer now blocks from a precision of {new}, not {old}.");
            notes.push(("review", "min-precision", words));
        }
        let is_wider = match (&base.auto_merge, &self.auto_merge) {
            (AutoMerge::Everywhere(true), _) | (_, AutoMerge::Everywhere(false)) => false,
            (AutoMerge::Within(old), AutoMerge::Within(new)) => old.lack_any_of(new),
            _ => true,
        };
        if is_wider {
            notes.push(("gate", "auto-merge", "More changes may merge by themselves.".to_owned()));
        }
        for (name, old) in &base.zones {
            if self.zones.get(name).is_none_or(|new| new.lack_any_of(old)) {
                notes.push(("gate", "zones", format!("The zone `{name}` has lost a pattern.")));
            }
        }
        notes
    }
}
