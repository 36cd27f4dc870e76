//! The rules, on real git repositories.

mod engine;
mod examples;
mod fixture;
