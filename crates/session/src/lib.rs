//! The clean-up loop, its event log, the evidence packet, and a person's decisions.
//!
//! It never knows transports or terminals.

mod affected;
mod attempts;
mod causes;
mod clean;
mod decide;
mod dismissals;
mod doctor;
mod event;
mod fixer;
mod history;
mod init;
mod inspect;
mod inspections;
mod limits;
mod log;
mod logs;
mod next_scope;
mod packet;
mod prefix;
mod project;
mod prove;
mod references;
mod replay;
mod resume;
mod rules;
mod runs;
mod scan;
mod scope;
mod session;
mod steering;
mod store;
mod turns;
mod verify;

pub use afterpass_index::FactCache;
pub use afterpass_verify::Cancel;
pub use doctor::doctor;
pub use inspections::Inspections;
pub use project::{Project, Work};
pub use rules::explain;
pub use scan::{Layout, Scan};
pub use session::Session;
pub use steering::Steering;
