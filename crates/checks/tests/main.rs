//! The rules, on real git repositories.

mod contracts;
mod engine;
mod examples;
mod fixture;
mod incomplete;
mod test_integrity;
