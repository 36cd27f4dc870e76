//! The fix that moves a new file to the name or the place that the project would give it.

use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_index::habits::{Topic, last_word};
use afterpass_index::{Document, Mention, Resolver, paths, words};
use afterpass_protocol::{Fix, Safety, TextEdit};
use afterpass_syntax::{Family, Import, Names, Span, hash_text};

use super::renaming::in_case;
use crate::context::Context;
use crate::conventions::census::Tallies;
use crate::conventions::corpus::Corpus;
use crate::conventions::of_paths::{BESIDE, test_folder, test_name};
use crate::conventions::tally::Among;
use crate::removal::replacement;

/// At the end of a Go file's name, they limit where it is built.
const BUILD_SUFFIXES: Names = Names(
    "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1 \
     windows zos 386 amd64* arm arm64* armbe loong64 mips* ppc* riscv* s390* sparc* wasm",
);

/// `None` unless one place is evident. `tallies` are the choices of the other files.
pub fn destination(
    corpus: &Corpus,
    document: &Document,
    topic: Topic,
    way: &str,
    tallies: &Tallies,
) -> Option<String> {
    let (path, folder, file) =
        (&document.path, paths::folder(&document.path), paths::file_name(&document.path));
    let (stem, extension) = file.rsplit_once('.').filter(|_| topic >= Topic::FileCase)?;
    let (pattern, subject) = test_name(stem).unwrap_or(("*", stem));
    let named = |pattern: &str, subject: &str| {
        paths::join(folder, &format!("{}.{extension}", pattern.replace('*', subject)))
    };
    let target = match topic {
        Topic::FileCase => {
            let (name, roles) = subject.split_at(subject.find('.').unwrap_or(subject.len()));
            named(pattern, &(in_case(name, way)? + roles))
        }
        Topic::TestName => named(way, subject),
        _ if way.contains('*') || extension == "rs" => return None,
        _ if way == BESIDE => {
            let mut homes = corpus
                .index
                .files
                .iter()
                .filter(|it| paths::stem(it.path) == subject && !paths::is_test(it.path));
            paths::join(paths::folder(homes.next().filter(|_| homes.next().is_none())?.path), file)
        }
        _ if path.contains("src/main/") => path.replacen("src/main/", "src/test/", 1),
        _ => {
            let whole = tallies.among(Among::Folder(String::new()));
            let rows = whole.way(hash_text(way)).into_iter().flat_map(|it| &it.rows);
            let others = Vec::from_iter(rows.map(|it| it.path));
            let roots = BTreeSet::from_iter(others.iter().filter_map(|it| test_folder(it)));
            let home = test_folder(path).map_or(folder, paths::folder);
            let root = match Vec::from_iter(roots)[..] {
                [] => way.trim_end_matches('/').to_owned(),
                [only] => only.to_owned(),
                _ if way == "__tests__/" => paths::join(home, way),
                ref several => {
                    several.iter().rfind(|it| home.starts_with(paths::folder(it)))?.to_string()
                }
            };
            // The tests may mirror the code's folders, or all lie in one.
            let folders = BTreeSet::from_iter(
                others.iter().map(|it| paths::folder(it)).filter(|it| it.starts_with(&root)),
            );
            let mirror = folders.iter().find(|it| paths::file_name(it) == paths::file_name(home));
            paths::join(
                mirror.or(folders.first().filter(|_| folders.len() == 1)).map_or(&*root, |it| it),
                file,
            )
        }
    };
    (corpus.change.head.get(&target).is_none()).then_some(target)
}

pub fn fix(context: &Context<'_>, document: &Arc<Document>, target: &str) -> Option<Fix> {
    let (resolver, family, path) =
        (Resolver::new(&context.index), document.language?.family, &document.path);
    let stays = paths::folder(target) == paths::folder(path);
    let mut edits = Vec::new();
    match family {
        Family::Go
            if stays
                && !BUILD_SUFFIXES
                    .has(last_word(paths::stem(target).trim_end_matches("_test")))
                && target.ends_with("_test.go") == path.ends_with("_test.go") => {}
        Family::Jvm if paths::file_name(target) == paths::file_name(path) => {}
        Family::Jvm if stays => {
            let class = document
                .facts
                .definitions
                .iter()
                .find(|it| document.slice(it.name) == paths::stem(path));
            let mut fix = class.map_or(Some(Fix::new(Vec::new(), Safety::Safe)), |it| {
                super::renaming::fix(context, document, it.name, paths::stem(target))
            })?;
            fix.moves.insert(path.clone(), target.to_owned());
            return Some(fix);
        }
        Family::Python | Family::JavaScript => {
            for import in
                document.facts.imports.iter().filter(|it| it.module.starts_with('.') && !stays)
            {
                edits.push(from_afar(document, import, target)?);
            }
            // A file that older code imports is not reported.
            for (_, other) in context.sources() {
                let imports = other.facts.imports.iter().filter(|it| {
                    resolver.imported_file(other, it).is_some_and(|it| it.0.path == path)
                });
                for import in imports {
                    let (old, new) = (paths::stem(path), paths::stem(target));
                    let at = import.module.rfind(old).filter(|_| {
                        stays && (family == Family::JavaScript || import.member.is_some())
                    })?;
                    edits.push(respelt(
                        other,
                        import,
                        &format!(
                            "{}{new}{}",
                            &import.module[..at],
                            &import.module[at + old.len()..]
                        ),
                    )?);
                }
            }
        }
        _ => return None,
    }
    edits.dedup();
    // Such a file finds others by where it lies, or is found by its name.
    let is_anchored =
        ["__file__", "__dirname", "import.meta", "\"../", "'../", "\"./", "'./", "`../", "`./"]
            .iter()
            .any(|mark| {
                let mut tokens = document.facts.tokens.iter().map(|it| document.slice(it.span));
                !stays && tokens.any(|it| it.starts_with(mark))
            });
    let is_named = context.index.other_files_naming(paths::stem(path)).next().is_some()
        && paths::stem(path) != paths::stem(target);
    let (head, stem) = (&context.change.head, paths::stem(path));
    let is_in_strings = context.index.files.iter().any(|it| {
        it.family == family && words(stem).all(|word| it.mention(word).contains(Mention::TEXT))
    });
    let has_fixtures = head.get(&paths::join(paths::folder(path), "conftest.py")).is_some()
        && !stays
        && !paths::folder(path).is_empty();
    let has_snapshots = head
        .get(&format!(
            "{}.snap",
            paths::join(paths::folder(path), &format!("__snapshots__/{}", paths::file_name(path)))
        ))
        .is_some();
    let safety = if is_anchored || is_named || is_in_strings || has_fixtures || has_snapshots {
        Safety::Suggested
    } else {
        Safety::Safe
    };
    Some(Fix { moves: [(path.clone(), target.to_owned())].into(), ..Fix::new(edits, safety) })
}

/// A relative import, as it reads from the file's new place.
fn from_afar(document: &Document, import: &Import, target: &str) -> Option<TextEdit> {
    let folder = paths::folder(&document.path);
    if document.language?.family == Family::Python {
        let name = import.module.trim_start_matches('.');
        let package = paths::join(folder, &"../".repeat(import.module.len() - name.len() - 1));
        let package = package.split_once("src/").map_or(&*package, |it| it.1).replace('/', ".");
        return respelt(document, import, format!("{package}.{name}").trim_matches('.'));
    }
    let module = paths::join(folder, &import.module);
    let (from, to) = (
        Vec::from_iter(paths::folder(target).split('/').filter(|it| !it.is_empty())),
        Vec::from_iter(module.split('/')),
    );
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = if shared == from.len() { "./".to_owned() } else { "../".repeat(from.len() - shared) };
    respelt(document, import, (up + &to[shared..].join("/")).trim_end_matches('/'))
}

fn respelt(document: &Document, import: &Import, module: &str) -> Option<TextEdit> {
    let statement = document.slice(import.statement.span);
    let is_python = document.language?.family == Family::Python;
    let at = if is_python {
        statement[4..].find(&import.module)? + 4
    } else {
        statement.rfind(&import.module)?
    };
    let start = import.statement.span.start as usize + at;
    Some(replacement(document, Span::new(start, start + import.module.len()), module))
}
