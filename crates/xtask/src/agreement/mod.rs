//! Compares our name resolution with a real language server's, on a seeded sample.

mod answers;
mod comparison;
mod server;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterpass_index::{Document, Index, Resolver};
use afterpass_syntax::Span;
use serde_json::Value;

use self::answers::Answers;
use self::comparison::Comparison;
use crate::{Result, sampling, share};

/// Drawing stops at this many times the sample's size, however few references are resolved.
const MAX_DRAWS_PER_REFERENCE: usize = 10;

/// Compares name resolution with a language server's `textDocument/definition`.
#[derive(clap::Parser)]
pub struct Options {
    /// The root of a checkout. The server runs there, and may write to it
    repository: PathBuf,
    /// Draw from the files with this extension
    #[arg(long)]
    extension: String,
    /// How many references to draw, and how many resolved ones to compare
    #[arg(long, default_value_t = 200)]
    size: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Keep the server's answers here. It is started only for those that are missing
    #[arg(long, value_name = "FILE")]
    answers: Option<PathBuf>,
    /// The server's `initializationOptions`
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = |text: &str| text.parse::<Value>())]
    initialization: Value,
    /// The command that starts the server on standard input and output
    #[arg(last = true)]
    server: Vec<String>,
}

pub fn run(options: &Options) -> Result {
    let root = crate::existing(&options.repository)?;
    let drawn = sampling::with_index(&root, |index| draw(options, &root, index))?;
    report(&drawn, options.size);
    Ok(())
}

fn draw(options: &Options, root: &Path, index: &Index<'_>) -> Result<Vec<Comparison>> {
    let ending = format!(".{}", options.extension.trim_start_matches('.'));
    let documents = sampling::documents(index, |path| path.ends_with(&ending));
    let mut names: Vec<(&Arc<Document>, Span)> = Vec::new();
    for document in &documents {
        names.extend(undeclared_names(document).map(|name| (document, name)));
    }
    if names.is_empty() {
        return Err(format!("{} has no source files that end in {ending}", root.display()).into());
    }
    names.sort_by_cached_key(|(document, name)| sampling::turn(options.seed, document, *name));
    println!("{} names in {} files, seed {}\n", names.len(), documents.len(), options.seed);

    let resolver = Resolver::new(index);
    let mut answers = Answers::load(options, root, index, &documents)?;
    let (mut drawn, mut compared) = (Vec::new(), 0);
    for (document, name) in names.into_iter().take(options.size * MAX_DRAWS_PER_REFERENCE) {
        if compared == options.size {
            break;
        }
        let theirs = match answers.definitions(document, name.start) {
            Ok(theirs) => theirs,
            Err(error) => return answers.save().and(Err(error)),
        };
        if let Some(comparison) = Comparison::of(&resolver, document, name, &theirs) {
            compared += usize::from(comparison.is_resolved && comparison.is_answered);
            drawn.push(comparison);
        }
    }
    answers.save()?;
    Ok(drawn)
}

/// From the tokens rather than the model, so that a name that it missed counts against us.
fn undeclared_names(document: &Document) -> impl Iterator<Item = Span> {
    let declared: HashSet<Span> = document.model().declarations.iter().map(|it| it.name).collect();
    let names = document.facts.tokens.iter().filter(|token| token.is_name());
    names.map(|token| token.span).filter(move |name| !declared.contains(name))
}

fn report(drawn: &[Comparison], size: usize) {
    type Test = fn(&Comparison) -> bool;
    let list = |title: &str, is_listed: Test| {
        for comparison in drawn.iter().filter(|it| is_listed(it)) {
            println!("{title} {}", comparison.description);
        }
    };
    list("miss", |it| it.is_inside && !it.is_resolved);
    list("unanswered", |it| it.is_resolved && !it.is_answered);
    list("disagreement", |it| it.is_resolved && it.is_answered && !it.agrees);

    let row = |name: &str, rows: &[Comparison], is_counted: Test, is_good: Test| {
        let counted = rows.iter().filter(|it| is_counted(it));
        let good = counted.clone().filter(|it| is_good(it)).count();
        println!("  {name:<58}{}", share(good, counted.count()));
    };
    let sample = &drawn[..size.min(drawn.len())];
    println!("\nOf the first {} references", sample.len());
    row("resolved in the project", sample, |_| true, |it| it.is_resolved);
    row("known to be a library's", sample, |_| true, |it| it.is_external && !it.is_resolved);
    row(
        "resolved, of those that the server puts in the project",
        sample,
        |it| it.is_inside,
        |it| it.is_resolved,
    );
    row("  locals and parameters", sample, |it| it.is_inside && it.is_local, |it| it.is_resolved);
    row("  the others", sample, |it| it.is_inside && !it.is_local, |it| it.is_resolved);
    println!("Of all {} drawn", drawn.len());
    row("resolved, and the server has no answer", drawn, |it| it.is_resolved, |it| !it.is_answered);
    row(
        "resolved, and the server agrees",
        drawn,
        |it| it.is_resolved && it.is_answered,
        |it| it.agrees,
    );
    row(
        "  without locals and parameters",
        drawn,
        |it| it.is_resolved && it.is_answered && !it.is_local,
        |it| it.agrees,
    );
}
