//! Bounds how many checks run at once. Each holds a snapshot and uses every core, so more of them
//! would take memory and gain no time.

use tokio::sync::{Semaphore, SemaphorePermit};

const AT_ONCE: usize = 4;

pub struct Turns(Semaphore);

impl Default for Turns {
    fn default() -> Self {
        Self(Semaphore::new(AT_ONCE))
    }
}

impl Turns {
    /// Blocks the thread. Turns are given in order.
    pub fn wait(&self) -> SemaphorePermit<'_> {
        futures::executor::block_on(self.0.acquire()).expect("the semaphore is never closed")
    }
}
