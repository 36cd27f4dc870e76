mod text;

pub use text::{Hunk, Position, Text};
