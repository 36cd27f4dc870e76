//! The vocabulary that every crate and client shares: findings, changes, evidence and requests.
//!
//! It never knows any logic or IO. The JSON form of these types is public and stable; the Rust
//! API is internal.

#[macro_use]
mod spelling;

mod agents;
mod api;
mod attempts;
mod calibration;
mod change;
mod conventions;
mod coverage;
mod debugging;
mod doctor;
mod error;
mod finding;
mod gate;
mod inspection;
mod logs;
pub mod methods;
pub mod notifications;
mod packet;
mod proof;
mod references;
mod replay;
mod report;
mod review;
mod runs;
mod session;
mod sidebar;
mod stats;
mod symbol;
mod verification;

pub use agents::*;
pub use api::*;
pub use attempts::*;
pub use calibration::*;
pub use change::*;
pub use conventions::*;
pub use coverage::*;
pub use debugging::*;
pub use doctor::*;
pub use error::*;
pub use finding::*;
pub use gate::*;
pub use inspection::*;
pub use logs::*;
pub use packet::*;
pub use proof::*;
pub use references::*;
pub use replay::*;
pub use report::*;
pub use review::*;
pub use runs::*;
pub use session::*;
pub use sidebar::*;
pub use stats::*;
pub use symbol::*;
pub use verification::*;

/// What `initialize` exchanges. It rises only when an existing client would break.
pub const PROTOCOL_VERSION: u32 = 1;

/// The `schemaVersion` of every report.
pub const SCHEMA_VERSION: u32 = 1;
