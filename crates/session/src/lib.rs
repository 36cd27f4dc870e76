//! The clean-up loop, its event log, the evidence packet, the gate, calibration and statistics.
//!
//! It never knows transports or terminals.

mod affected;
mod attempts;
mod calibration;
mod causes;
mod clean;
mod conventions;
mod debugging;
mod decide;
mod dismissals;
mod doctor;
mod event;
mod feedback;
mod fixer;
mod gate;
mod history;
mod init;
mod inspect;
mod inspections;
mod limits;
mod log;
mod logs;
mod masking;
mod next_scope;
mod packet;
mod prefix;
mod project;
mod prove;
mod records;
mod references;
mod replay;
mod resume;
mod review;
mod rules;
mod runs;
mod scan;
mod scope;
mod session;
mod stats;
mod steering;
mod store;
mod team_files;
mod transcript;
mod turns;
mod verify;

pub use afterpass_index::FactCache;
pub use afterpass_verify::Cancel;
pub use calibration::calibrate;
pub use doctor::doctor;
pub use inspections::Inspections;
pub use project::{Project, Work};
pub use rules::explain;
pub use scan::{Layout, Scan};
pub use session::Session;
pub use steering::Steering;
