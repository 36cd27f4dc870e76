//! The floor under a cold index: every Python or Java file that git lists, read and parsed on all
//! cores, with the binary's allocator, and nothing else.

use std::process::Command;

use rayon::prelude::*;
use tree_sitter::{Language, Parser};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (pattern, grammar): (_, Language) = match std::env::args().nth(1).as_deref() {
        Some("python") => ("*.py", tree_sitter_python::LANGUAGE.into()),
        Some("java") => ("*.java", tree_sitter_java::LANGUAGE.into()),
        _ => return Err("expected `python` or `java`".into()),
    };
    let listing = Command::new("git").args(["ls-files", "-z", pattern]).output()?.stdout;
    let paths = Vec::from_iter(str::from_utf8(&listing)?.split_terminator('\0'));
    let parse = |parser: &mut Parser, path: &&str| {
        parser.set_language(&grammar).ok()?;
        parser.parse(std::fs::read(path).ok()?, None).map(drop)
    };
    let parsed = paths.par_iter().with_max_len(8).map_init(Parser::new, parse).flatten().count();
    println!("{parsed} of {} files were parsed", paths.len());
    Ok(())
}
