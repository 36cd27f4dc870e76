//! Two JVM or Rust files that now import each other, where such files do not.

use std::sync::Arc;

use afterpass_index::{Document, Load, Mention, paths};
use afterpass_protocol::Related;
use afterpass_syntax::{Family, Import, hash_text};

use crate::conventions::corpus::Teacher;
use crate::conventions::graph::Graph;
use crate::conventions::tally::FEWEST;
use crate::problem::Problem;

const MOST_NEIGHBOURS: usize = 40;

fn target(graph: &Graph, from: &str, family: Family, load: &Load) -> Option<String> {
    let found = graph.target(from, family, load)?;
    let Some(folder) = found.strip_suffix('_') else { return Some(found) };
    let names = load.module.split('.').chain(load.member.as_deref());
    let class = names.into_iter().find(|it| it.starts_with(char::is_uppercase))?;
    let mut files = ["java", "kt"].iter().map(|extension| format!("{folder}{class}.{extension}"));
    files.find(|it| graph.corpus.index.file(it).is_some())
}

fn targets(graph: &Graph, file: &Teacher) -> Vec<String> {
    let loads = file.summary.loads.iter();
    loads
        .filter_map(|it| target(graph, file.path, file.family, it))
        .filter(|it| it != file.path)
        .collect()
}

/// `graph` is that of the base.
pub fn closed(graph: &Graph, document: &Arc<Document>, import: &Import) -> Option<Problem> {
    let (path, family, all) = (&document.path, document.language?.family, graph.corpus.all());
    let file = |path: &str| all.binary_search_by_key(&path, |it| it.path).ok().map(|at| &all[at]);
    let load =
        Load { member: import.member.as_deref().map(Into::into), ..Load::of(document, import) };
    let (own, other) = (file(path)?, file(&target(graph, path, family, &load)?)?);
    // A Rust module and its parts are one thing.
    let is_whole = |it: &Teacher| matches!(paths::stem(it.path), "mod" | "lib" | "main");
    let imports = |from: &Teacher, to: &Teacher| match family {
        Family::Rust => targets(graph, from).iter().any(|it| it == to.path),
        _ => from.summary.mention(hash_text(paths::stem(to.path))).contains(Mention::CODE),
    };
    let is_kin = is_whole(own)
        || is_whole(other)
        || [(own, other), (other, own)]
            .iter()
            .any(|(a, b)| b.path.starts_with(&a.path.replace(".rs", "/")));
    if is_kin || !imports(other, own) || imports(own, other) {
        return None;
    }
    let evidence = if family == Family::Rust {
        let beside = all
            .iter()
            .filter(|it| paths::folder(it.path) == paths::folder(path) && it.family == family);
        let beside = Vec::from_iter(beside.take(MOST_NEIGHBOURS));
        let is_mutual = |one: &&Teacher| {
            targets(graph, one).iter().filter_map(|it| file(it)).any(|it| imports(it, one))
        };
        (beside.len() >= FEWEST as usize && !beside.iter().any(is_mutual))
            .then(|| format!("0 of {} files in its folder are in such a cycle.", beside.len()))?
    } else {
        // Within a package there are no imports, so only a file that stood alone shows a direction.
        let users = graph.corpus.index.mentions(family, paths::stem(path));
        let count = users
            .iter()
            .filter(|it| it.0.path != path && graph.corpus.has_production(it.0.path))
            .count();
        (count >= 3 && own.summary.loads.iter().all(|it| graph.target(path, family, it).is_none()))
            .then(|| {
                format!(
                    "{count} files use {}, and it imported none of the project's.",
                    paths::stem(path)
                )
            })?
    };
    let line = graph.line_naming(other.path, &|it| it.contains(paths::stem(path)));
    let problem = Problem::at(document, import.item).identified_by(other.path).says(
        format!("This import of {} closes a cycle.", other.path),
        evidence,
        "Move what both need to a module of its own, or pass it in.",
    );
    let related = vec![Related { file: other.path.into(), line, note: format!("imports {path}") }];
    Some(Problem { related, ..problem })
}
