//! Linux's own way for a process to give up rights.

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};

use super::Walls;

/// Before the second version, no file could be moved from one folder to another.
fn ruleset() -> Result<Ruleset, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::Truncate)
}

pub(super) fn is_available() -> bool {
    ruleset().and_then(Ruleset::create).is_ok()
}

pub(super) fn restrict_thread(walls: &Walls) -> Result<(), RulesetError> {
    ruleset()?
        .create()?
        .add_rules(path_beneath_rules(&walls.writable, AccessFs::from_write(ABI::V3)))?
        .add_rules(path_beneath_rules(walls.sockets, AccessFs::MakeSock | AccessFs::RemoveFile))?
        .restrict_self()
        .map(drop)
}
