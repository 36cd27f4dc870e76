//! Promises to code and people outside the project. Breaking one is a person's decision, so none
//! of these rules has a fix.

pub mod code;
pub mod place;
pub mod routes;
pub mod schemas;
pub mod signatures;
pub mod toolchain;
pub mod wire;

use std::sync::Arc;

use afterpass_index::{Document, paths};
use afterpass_protocol::{Addition, AdditionKind};
use afterpass_syntax::Names;

use super::migrations;
use crate::context::FileChange;

/// Whether these rules, or those for migrations, read a file that is not source code.
pub fn reads(document: &Document) -> bool {
    is_shipped(&document.path)
        && (schemas::is_schema(document)
            || toolchain::is_manifest(&document.path)
            || migrations::is_migration(document))
}

/// Tests, their data, examples and benchmarks promise nothing.
pub fn is_shipped(path: &str) -> bool {
    !paths::is_test(path)
        && !paths::is_sample(path)
        && !paths::is_example(path)
        && !paths::is_under(path, Names("bench *benchmark *benchmarks"))
}

/// Head has code that does not parse, where the base had none or less.
fn is_half_typed(file: &FileChange) -> bool {
    let errors = |it: &Option<Arc<Document>>| it.as_ref().map_or(0, |it| it.facts.errors.len());
    file.base.is_some() && errors(&file.head) > errors(&file.base)
}

fn addition(kind: AdditionKind, name: String, file: &str, line: u32) -> Addition {
    Addition { kind, name, file: file.to_owned(), line }
}
