//! Verifies small projects with their real test runners.

/// Ends the test if a program is absent, or fails it where `CI=true`.
macro_rules! needs {
    ($($program:literal),+) => {
        if ![$($program),+].into_iter().all(crate::project::is_installed) {
            return;
        }
    };
}

mod affected;
mod baseline;
mod cargo;
mod choosing;
mod configurations;
mod configured;
mod contained;
mod coverage_reports;
mod coverage_tools;
mod digests;
mod digests_jvm;
mod go;
mod inspections;
mod jvm;
mod node;
mod processes;
mod project;
mod python;
mod reports;
mod reuse;
