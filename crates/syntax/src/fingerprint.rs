//! Clone fingerprints, by winnowing the hashes of runs of token shapes.

use serde::{Deserialize, Serialize};

use crate::Token;

/// Tokens in one hashed run.
pub const GRAM: usize = 12;
/// Two files that share `GRAM + WINDOW - 1` shapes in a row share a fingerprint.
const WINDOW: usize = 6;
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub hash: u32,
    /// Index of the run's first token.
    pub token: u32,
}

/// FNV-1a: the same on every platform, so that cached facts can travel.
pub const fn hash_text(text: &str) -> u32 {
    let (bytes, mut hash, mut index) = (text.as_bytes(), 0x811C_9DC5_u32, 0);
    while index < bytes.len() {
        hash = (hash ^ bytes[index] as u32).wrapping_mul(0x0100_0193);
        index += 1;
    }
    hash
}

/// The hash of the `GRAM` shapes from each token on.
pub fn grams(tokens: &[Token]) -> Vec<u32> {
    let oldest_weight = BASE.wrapping_pow(GRAM as u32 + 1);
    let mut rolling = 0_u64;
    let mut hashes = Vec::with_capacity(tokens.len());
    for (index, token) in tokens.iter().enumerate() {
        rolling = rolling.wrapping_add(token.shape.into()).wrapping_mul(BASE);
        if let Some(oldest) = index.checked_sub(GRAM) {
            rolling = rolling.wrapping_sub(oldest_weight.wrapping_mul(tokens[oldest].shape.into()));
        }
        if index + 1 >= GRAM {
            hashes.push((rolling >> 32) as u32);
        }
    }
    hashes
}

pub fn fingerprints(tokens: &[Token]) -> Vec<Fingerprint> {
    let mut chosen: Vec<Fingerprint> = Vec::with_capacity(tokens.len() / 3);
    for (start, window) in grams(tokens).windows(WINDOW).enumerate() {
        let smallest = window.iter().enumerate().rev().min_by_key(|(_, hash)| **hash);
        let Some((offset, &hash)) = smallest else { continue };
        let fingerprint = Fingerprint { hash, token: (start + offset) as u32 };
        if chosen.last() != Some(&fingerprint) {
            chosen.push(fingerprint);
        }
    }
    chosen
}
