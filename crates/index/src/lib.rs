//! The facts of a snapshot: who mentions a name, what an import points to, where code repeats.
//!
//! It never knows the rules. Of each file it keeps a compact summary, keyed by content; whoever
//! needs more gets the file parsed again as a [`Document`].

mod alignment;
mod cache;
mod clones;
mod describe;
mod document;
pub mod habits;
mod impact;
mod index;
mod manifests;
mod modules;
pub mod paths;
mod postings;
mod reach;
mod recent;
mod referee;
mod references;
mod rename;
mod resolve;
mod sketches;
mod store;
mod summary;
mod symbols;
mod targets;
mod uses;

pub use alignment::Alignment;
pub use cache::{FactCache, Reader};
pub use clones::{CloneFinder, Lead};
pub use document::{Document, MAX_FILE_BYTES, Skip};
pub use impact::impact;
pub use index::{Index, IndexedFile, Progress};
pub use manifests::Manifest;
pub use modules::Load;
pub use reach::Reach;
pub use recent::Recent;
pub use referee::{Adviser, Location, Opinion, Question, Referee, Spot};
pub use references::{references, settled_references};
pub use rename::{Renaming, rename, settled_rename};
pub use resolve::{
    Certainty, Container, Fit, FunctionType, Resolution, Resolver, Supertypes, Symbol, Type, Usage,
};
pub use sketches::{Cue, Sketch, Sketches, Strength, cues};
pub use summary::{Mention, Summary, words};
pub use targets::{Found, Target};
pub use uses::{Place, Use};
