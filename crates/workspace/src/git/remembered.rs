//! The last few answers to a costly question, for a process that is asked again and again.

use std::sync::{Mutex, PoisonError};

use afterpass_protocol::Result;

const KEPT: usize = 3;

/// The key must determine the answer, as a commit's id does its tree.
pub(crate) struct Remembered<Key, Answer>(Mutex<Vec<(Key, Answer)>>);

impl<Key: PartialEq, Answer: Clone> Remembered<Key, Answer> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn get(&self, key: &Key) -> Option<Answer> {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = answers.iter().position(|(known, _)| known == key)?;
        answers[..=found].rotate_right(1);
        Some(answers[0].1.clone())
    }

    pub fn put(&self, key: Key, answer: Answer) {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        answers.retain(|(known, _)| *known != key);
        answers.insert(0, (key, answer));
        answers.truncate(KEPT);
    }

    pub fn get_or_ask(&self, key: Key, ask: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
        match self.get(&key) {
            Some(answer) => Ok(answer),
            None => ask().inspect(|answer| self.put(key, answer.clone())),
        }
    }
}
