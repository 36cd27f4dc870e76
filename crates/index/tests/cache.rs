//! Each content is parsed once, whoever asks.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use afterpass_index::{FactCache, Index, Reader};
use afterpass_protocol::SymbolKind;
use afterpass_syntax::Family;
use afterpass_workspace::Snapshot;

fn snapshot(files: &[(&str, &str)]) -> Snapshot {
    Snapshot::default().with_files(
        files.iter().map(|(path, text)| (path.to_string(), Some(text.as_bytes().into()))),
    )
}

fn files_parsed(snapshot: &Snapshot, cache: &FactCache, cache_folder: Option<&Path>) -> usize {
    let parsed = AtomicUsize::new(0);
    let count = |_, _| parsed.fetch_add(1, Ordering::Relaxed) < usize::MAX;
    let index =
        Index::build(Reader { snapshot, cache, cache_folder }, &Family::ALL, [], &count).unwrap();
    assert_eq!(index.mentions(Family::Python, "price").len(), 2);
    parsed.into_inner()
}

#[test]
fn a_new_process_parses_only_new_content() {
    let folder = tempfile::tempdir().unwrap();
    let before = snapshot(&[("a.py", "def price(): ...\n"), ("b.py", "price()\n")]);
    let after = snapshot(&[("moved/a.py", "def price(): ...\n"), ("b.py", "price(1)\n")]);
    assert_eq!(files_parsed(&before, &FactCache::default(), Some(folder.path())), 2);
    assert_eq!(files_parsed(&before, &FactCache::default(), Some(folder.path())), 0);
    assert_eq!(files_parsed(&after, &FactCache::default(), Some(folder.path())), 1);
}

#[test]
fn without_a_usable_folder_memory_still_serves() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (files, cache) =
        (snapshot(&[("a.py", "price = 1\n"), ("b.py", "price()\n")]), FactCache::default());
    assert_eq!(files_parsed(&files, &cache, Some(file.path())), 2);
    assert_eq!(files_parsed(&files, &cache, Some(file.path())), 0);
}

#[test]
fn symbols_come_best_first_with_their_places() {
    let files = snapshot(&[
        ("a.py", "class Cart:\n    def net_total(self): ...\n    def to_tally(self): ...\n"),
        ("b.go", "package b\n/* é */ func Total() {}\nfunc other() {}\n"),
    ]);
    let reader = Reader { snapshot: &files, cache: &FactCache::default(), cache_folder: None };
    let found = Index::build(reader, &Family::ALL, [], &|_, _| true).unwrap().symbols("total", 10);
    let found: Vec<_> = found
        .iter()
        .map(|it| (&*it.name, it.kind, it.container.as_deref(), it.line, it.column))
        .collect();
    let expected = [
        ("Total", SymbolKind::Function, None, 2, 14),
        ("net_total", SymbolKind::Method, Some("Cart"), 2, 9),
        ("to_tally", SymbolKind::Method, Some("Cart"), 3, 9),
    ];
    assert_eq!(found, expected);
}

/// The progress is told on the pool, while the first request has its turn to parse.
#[test]
fn an_index_for_a_rule_does_not_wait_for_a_request() {
    let many = |name: &str| {
        let file =
            |number| (format!("{number}.py"), Some(format!("{name} = {number}\n").into_bytes()));
        Snapshot::default().with_files((0..250).map(file))
    };
    let (head, base, cache) = (many("price"), many("cost"), FactCache::default());
    let reader = |snapshot| Reader { snapshot, cache: &cache, cache_folder: None };
    let found = AtomicUsize::new(0);
    let ask_for_the_base = |done, _| {
        if done == 1 {
            // Were it to wait, it would be asked whether to go on with nothing done.
            let index = Index::build(reader(&base), &Family::ALL, [], &|done, _| done > 0).unwrap();
            found.store(index.mentions(Family::Python, "cost").len(), Ordering::Relaxed);
        }
        true
    };
    Index::build(reader(&head), &Family::ALL, [], &ask_for_the_base).unwrap();
    assert_eq!(found.into_inner(), 250);
}
