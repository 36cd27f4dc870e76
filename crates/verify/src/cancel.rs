//! Stops a verification from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use afterpass_protocol::{Error, ErrorKind, Result};

/// Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::new(
                ErrorKind::Cancelled,
                "the tests were cancelled",
                "Run the command again to finish them.",
            ));
        }
        Ok(())
    }
}
