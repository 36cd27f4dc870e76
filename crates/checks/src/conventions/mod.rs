//! Learns what a project does by habit, by counting what its files' summaries hold.
//!
//! Nothing is learned ahead of time: a rule asks only about the choices that the change makes.

pub mod census;
pub mod competition;
pub mod corpus;
pub mod declared;
mod fronts;
pub mod graph;
mod listing;
pub mod migration;
pub mod of_paths;
pub mod phrasing;
pub mod tally;
pub mod tiers;

pub use self::listing::conventions;
