//! Linux's own way for a process to give up rights.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

/// Before the second version, no file could be moved from one folder to another.
fn ruleset() -> Result<Ruleset, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::Truncate)
}

pub fn can_confine() -> bool {
    ruleset().and_then(Ruleset::create).is_ok()
}

/// For good, and with all that it starts. In the folder `sockets`, those can be made and renamed.
pub fn confine_thread(writable: &[PathBuf], sockets: Option<&Path>) -> io::Result<()> {
    restrict_writes(writable, sockets).map_err(io::Error::other)?;
    give_up_looking_into_processes()
}

fn restrict_writes(writable: &[PathBuf], sockets: Option<&Path>) -> Result<(), RulesetError> {
    ruleset()?
        .create()?
        .add_rules(path_beneath_rules(writable, AccessFs::from_write(ABI::V3)))?
        .add_rules(path_beneath_rules(sockets, AccessFs::MakeSock | AccessFs::RemoveFile))?
        .restrict_self()
        .map(drop)
}

/// With these, root reads other processes' memory and variables past Landlock. A restricted thread
/// can gain no privileges, so what it starts cannot get them back.
fn give_up_looking_into_processes() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        set.remove(CapabilitySet::SYS_ADMIN | CapabilitySet::SYS_PTRACE | CapabilitySet::PERFMON);
        set.remove(CapabilitySet::SYS_MODULE | CapabilitySet::SYS_RAWIO | CapabilitySet::BPF);
    }
    Ok(set_capabilities(None, sets)?)
}
