//! Runs `resolution/*.md`. Each `##` section is one project, with a block per file, named by its path.
//!
//! `«1=name»` is declaration number 1, and `«1:name»` must resolve to it and be among its usages.
//! Instead of a number, `?` is unknown, `~` ambiguous, `!` missing and `^` a library's. In
//! `«2=name<1»` the declaration overrides or implements number 1.

use std::collections::BTreeMap;
use std::process::Command;

use afterpass_index::{Certainty, FactCache, Index, Reader, Resolution, Resolver, Symbol, paths};
use afterpass_protocol::{Caller, ChangeSpec};
use afterpass_syntax::{Family, Language};
use afterpass_workspace::{Change, Repository, Snapshot};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tempfile::TempDir;

struct Mark {
    path: String,
    offset: u32,
    label: String,
    declares: bool,
    overrides: Option<String>,
}

fn unmark(path: &str, marked: &str, marks: &mut Vec<Mark>) -> String {
    let mut parts = marked.split('«');
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        let (mark, rest) = part.split_once('»').unwrap();
        let (label, name) = mark.split_once([':', '=']).unwrap();
        let (name, overrides) =
            name.split_once('<').map_or((name, None), |(name, it)| (name, Some(it.to_owned())));
        let (declares, offset) = (mark[label.len()..].starts_with('='), text.len() as u32);
        marks.push(Mark {
            path: path.to_owned(),
            offset,
            label: label.to_owned(),
            declares,
            overrides,
        });
        text += &format!("{name}{rest}");
    }
    text + "\n"
}

/// The paths and texts of a section's files.
fn files(section: &str, marks: &mut Vec<Mark>) -> Vec<(String, String)> {
    let blocks =
        section.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    blocks.map(|(path, marked)| (path.to_owned(), unmark(path, marked, marks))).collect()
}

fn snapshot(files: &[(String, String)]) -> (TempDir, Change) {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let file = folder.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let env = [("PATH".to_owned(), std::env::var("PATH").unwrap())];
    let created = Command::new("git")
        .env_clear()
        .envs(env.clone())
        .args(["init", "--quiet"])
        .arg(folder.path())
        .status();
    assert!(created.unwrap().success());
    let caller = Caller { cwd: folder.path().into(), env: env.into() };
    let change = Repository::discover(&caller).unwrap().change(&ChangeSpec::All).unwrap();
    (folder, change)
}

fn index<'a>(snapshot: &'a Snapshot, cache: &'a FactCache) -> Index<'a> {
    Index::build(Reader { snapshot, cache, cache_folder: None }, &Family::ALL, [], &|_, _| true)
        .unwrap()
}

fn failures(section: &str) -> Vec<String> {
    let (mut marks, cache) = (Vec::new(), FactCache::default());
    let (_folder, change) = snapshot(&files(section, &mut marks));
    assert!(marks.iter().any(|mark| !mark.declares), "nothing is asked in {section}");
    let index = index(&change.head, &cache);
    let resolver = Resolver::new(&index);

    let meaning = |mark: &Mark| {
        let document = index.document(&mark.path).unwrap();
        assert_eq!(document.facts.errors, [], "{} does not parse", mark.path);
        resolver.resolve_at(&document, mark.offset).map(|(_, resolution)| resolution)
    };
    let symbol = |mark: &Mark| {
        meaning(mark)
            .and_then(Resolution::symbol)
            .unwrap_or_else(|| panic!("{}: {} declares nothing", mark.path, mark.label))
    };
    let declared: BTreeMap<&str, Symbol> =
        marks.iter().filter(|it| it.declares).map(|it| (&*it.label, symbol(it))).collect();
    let failure = |mark: &Mark| {
        let (found, wanted) = (meaning(mark), declared.get(&*mark.label));
        let is_listed = |symbol: &Symbol| {
            let mut sure = resolver
                .usages(symbol)
                .into_iter()
                .filter(|it| it.certainty == Certainty::Resolved);
            sure.any(|it| it.document.path == mark.path && it.reference.name.start == mark.offset)
        };
        let holds = match (&*mark.label, &found, &mark.overrides) {
            (_, Some(Resolution::Resolved(lower)), Some(upper)) => {
                let upper = &declared[upper.as_str()];
                resolver.overridden(lower).contains(upper)
                    && resolver.implementations(upper).contains(lower)
            }
            (_, Some(Resolution::Resolved(symbol)), _) => {
                Some(symbol) == wanted && (mark.declares || is_listed(symbol))
            }
            ("?", Some(Resolution::Unknown), _)
            | ("~", Some(Resolution::Ambiguous(_)), _)
            | ("!", Some(Resolution::Missing(_)), _)
            | ("^", Some(Resolution::External(_)), _) => true,
            _ => false,
        };
        let line = index.document(&mark.path).unwrap().text.line_of(mark.offset as usize);
        (!holds).then(|| format!("{}:{line}: wanted {}, found {found:?}", mark.path, mark.label))
    };
    marks.iter().filter_map(failure).collect()
}

fn holds(examples: &str) {
    let mut all = Vec::new();
    for section in examples.split("\n## ").skip(1) {
        let title = section.lines().next().unwrap();
        all.extend(failures(section).into_iter().map(|failure| format!("\"{title}\": {failure}")));
    }
    assert!(all.is_empty(), "\n{}", all.join("\n"));
}

/// With a piece cut out of each file, as while someone types, every name still gets an answer, and
/// the same one in whatever order the names are asked about.
fn survives_edits(examples: &str) {
    for section in examples.split("\n## ").skip(1) {
        let files = files(section, &mut Vec::new());
        let (_folder, change) = snapshot(&files);
        let config = Config {
            cases: 25,
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..Config::default()
        };
        let outcome =
            TestRunner::new(config).run(&(0..2000usize, 0..12usize), |(start, length)| {
                let sources = files.iter().filter(|(path, _)| {
                    Language::of_path(path).is_some() && !paths::is_generated(path)
                });
                let cut = |text: &str| {
                    let start = start % text.len();
                    format!("{}é{}", &text[..start], &text[(start + length).min(text.len())..])
                };
                let edited = change.head.with_files(
                    sources
                        .clone()
                        .map(|(path, text)| (path.clone(), Some(cut(text).into_bytes()))),
                );
                let cache = FactCache::default();
                let index = index(&edited, &cache);
                for (path, _) in sources {
                    let document = index.document(path).expect("it is still read");
                    let (forwards, backwards) = (Resolver::new(&index), Resolver::new(&index));
                    let references = document.model().references.iter();
                    let mut answers: Vec<_> = references
                        .clone()
                        .rev()
                        .map(|it| backwards.resolve(&document, it.expression))
                        .collect();
                    answers.reverse();
                    assert_eq!(
                        references
                            .map(|it| forwards.resolve(&document, it.expression))
                            .collect::<Vec<_>>(),
                        answers
                    );
                }
                Ok(())
            });
        outcome.unwrap();
    }
}

macro_rules! languages {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let examples = include_str!(concat!("resolution/", stringify!($name), ".md"));
            holds(examples);
            survives_edits(examples);
        }
    )*};
}

languages!(go java javascript kotlin python rust);
