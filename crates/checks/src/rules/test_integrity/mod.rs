//! The rules about tests that a change weakened, and about new tests that prove nothing.

mod assertions;
mod hollow;
mod pairing;
mod place;
mod reach;
mod reading;
mod settings;
mod weakened;

pub use hollow::{any_exception, assertion_free, inert_assertion, tautology, without_subject};
pub use pairing::{TestChanges, Version};
pub use settings::{blanket_suppression, lowered_coverage, narrowed_run};
pub use weakened::{deleted_test, skipped_test, weakened_assertion};
