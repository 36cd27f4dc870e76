//! The user's repository: git, snapshots, configuration, shadow copies and atomic apply.
//!
//! It never knows any language's syntax. Only [`apply_edits`] and [`recover`] write to the user's
//! working tree, and nothing writes to their git folder.

mod apply;
mod change;
mod config;
mod content;
mod disk;
mod git;
mod globs;
mod history;
mod home;
mod installed;
mod patch;
mod rebuild;
mod repository;
mod scope;
mod shadow;
mod snapshot;
mod spelling;
mod text;
mod user_files;
mod working_tree;

pub use apply::{Applied, FileEdit, apply_edits, recover, recover_if_untouched};
pub use change::{Change, ChangedFile};
pub use config::{
    AgentSettings, Api, Before, Budget, CONFIG_FILE, CheckPolicy, Config, ConventionSettings,
    Danger, GatePolicy, InspectionSettings, Layer, Level, ModelSettings, Models, Pin, Preset,
    Price, RunSettings, ScopeSettings, ServerSettings, TaintEntry, TaintSettings, UserSettings,
    VerifySettings, When, parse_duration,
};
pub use content::{ContentId, Entry, EntryKind};
pub use disk::{remove_old_files, write_atomically};
pub use history::{Blamed, Commit};
pub use home::Home;
pub use patch::unified_diff;
pub use repository::Repository;
pub use scope::{Scope, ScopeRefusal};
pub use shadow::Shadow;
pub use snapshot::Snapshot;
pub use spelling::{nearest, spelling_advice};
pub use text::{Hunk, Position, Text};
pub use user_files::{REPORT_MIB, SETTINGS_MIB, decode_loosely, decode_settings, read_at_most};
