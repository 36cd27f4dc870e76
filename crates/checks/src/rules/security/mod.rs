//! What opens a way for an attacker.

pub mod certificates;
pub mod cryptography;
pub mod flows;
mod guarding;
pub mod guards;
pub mod secret;
