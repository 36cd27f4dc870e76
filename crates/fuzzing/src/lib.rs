//! Damages valid samples, for the tests of our parsers. A failure is shrunk, and printed.
//!
//! It never knows the parsers. The cases are seeded and few; `AFTERPASS_FUZZ=N` tries N times as
//! many, from a fresh seed.

mod damage;

use std::path::{Path, PathBuf};
use std::{env, fs};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const MOST_DAMAGES: usize = 6;
/// A public sample that is longer makes each case slow, and adds no kind of content.
const LONGEST_SAMPLE: usize = 16 << 10;

/// A file's name, and its text.
pub type Sample = (String, String);

/// The files of `samples/FOLDER`, and for a long run the public ones of these kinds too.
pub fn samples(folder: &str, public: &[&str]) -> Vec<Sample> {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(folder);
    [samples_in(&own), public_samples(public)].concat()
}

pub fn public_samples(kinds: &[&str]) -> Vec<Sample> {
    let formats = env::var_os("AFTERPASS_TEST_FORMATS").filter(|_| factor().is_some());
    let folders = formats.iter().flat_map(|it| kinds.iter().map(|kind| Path::new(it).join(kind)));
    folders.flat_map(|it| samples_in(&it)).collect()
}

pub fn samples_in(folder: &Path) -> Vec<Sample> {
    let entries = fs::read_dir(folder).expect("a folder of samples");
    let mut files: Vec<PathBuf> = entries.flatten().map(|it| it.path()).collect();
    files.sort();
    let read = |file: &PathBuf| {
        let text = fs::read_to_string(file).ok().filter(|it| it.len() <= LONGEST_SAMPLE)?;
        Some((file.file_name()?.to_str()?.to_owned(), text))
    };
    files.iter().filter_map(read).collect()
}

/// `holds` gets a sample's name and its damaged text, and panics if it does not.
pub fn fuzz(samples: &[Sample], cases: u32, holds: impl Fn(&str, &str)) {
    let config = Config {
        cases: cases * factor().unwrap_or(1),
        rng_seed: factor().map_or(RngSeed::Fixed(7), |_| RngSeed::Random),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    };
    let damages = prop::collection::vec(damage::any_damage(), 0..=MOST_DAMAGES);
    let inputs = (any::<Index>(), damages).prop_map(|(sample, damages)| {
        let (name, text) = sample.get(samples);
        (name, damages.iter().fold(text.clone(), |text, damage| damage.done_to(&text)))
    });
    let outcome = TestRunner::new(config).run(&inputs, |(name, text)| {
        holds(name, &text);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

fn factor() -> Option<u32> {
    Some(env::var("AFTERPASS_FUZZ").ok()?.parse().expect("AFTERPASS_FUZZ is a whole number"))
}
