use std::collections::VecDeque;

use afterpass_index::{Load, paths};
use afterpass_protocol::{Category, ConventionKind, Related, Severity};
use afterpass_syntax::Family;
use rustc_hash::FxHashMap;

use super::{mutual, new_imports, ours};
use crate::context::Context;
use crate::conventions::corpus::Corpus;
use crate::conventions::graph::Graph;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "import-cycle",
    category: Category::Convention,
    severity: Severity::Medium,
    summary: "An import that closes a cycle.",
    explanation: "\
Whether the modules load then depends on which is asked for first, and Go refuses to build them.

Not reported: imports inside functions or only for types, and one between two files that were in a \
cycle already. On the JVM and in Rust, where files may refer to each other, it takes two that import \
each other directly, and a habit: a Rust folder without such cycles, or a class that imported \
nothing. `layer-violation` reports a new cycle of folders.",
    detector: Detector::Change(detect),
};

/// How many modules are followed from one import.
const MOST_MODULES: usize = 300;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let mut imports = new_imports(context);
    imports.retain(|it| is_run(&it.2));
    if imports.is_empty() {
        return Vec::new();
    }
    let (head, base) =
        (Corpus::of_head(context), std::cell::LazyCell::new(|| Corpus::of_base(context)));
    let (mut search, mut found) = (Search::new(&head), Vec::<(ConventionKind, Problem)>::new());
    let old_graph = std::cell::LazyCell::new(|| Graph::new(&base));
    let mut told: Vec<Vec<String>> = Vec::new();
    for (document, import, load) in imports {
        let Some(family) = document.language.map(|it| it.family) else { continue };
        if matches!(family, Family::Jvm | Family::Rust) {
            let problem = mutual::closed(&old_graph, document, import);
            let is_new = |new: &Problem| {
                found.iter().all(|it| {
                    (&it.1.document.path, &it.1.identity) != (&new.document.path, &new.identity)
                })
            };
            let problem = problem.filter(is_new);
            found.extend(problem.map(|it| (ConventionKind::Cycles, it)));
            continue;
        }
        let own = if family == Family::Go {
            paths::join(paths::folder(&document.path), "_")
        } else {
            document.path.clone()
        };
        let Some(target) =
            search.graph.target(&document.path, family, &load).filter(|it| *it != own)
        else {
            continue;
        };
        let name = paths::module_name(&document.path);
        let is_imported = name.contains(['-', '.'])
            || name.is_empty()
            || !context.index.mentions(family, name).is_empty()
            || name != paths::stem(&document.path);
        let Some(way_back) = is_imported.then(|| search.path(family, &target, &own)).flatten()
        else {
            continue;
        };
        let mut old = Search::new(&base);
        if told.iter().any(|it| it.contains(&own) && it.contains(&target))
            || old.path(family, &own, &target).is_some()
                && old.path(family, &target, &own).is_some()
        {
            continue;
        }
        let shown = Vec::from_iter(
            [&own].into_iter().chain(&way_back).map(|it| it.strip_suffix('_').unwrap_or(it)),
        );
        let step = |pair: &[String]| {
            let next = paths::module_name(pair[1].strip_suffix("/_").unwrap_or(&pair[1]));
            context.index.file(&pair[0])?;
            Some(Related {
                file: pair[0].clone(),
                line: search.graph.line_naming(&pair[0], &|it| it.contains(next)),
                note: format!("imports {}", pair[1]),
            })
        };
        let problem = Problem::at(document, import.item).identified_by(&target).says(
            format!("This import of {} closes a cycle.", shown[1]),
            format!("{} modules now import each other: {}.", way_back.len(), shown.join(" → ")),
            "Move what both need to a module of its own, or pass it in.",
        );
        found.push((
            ConventionKind::Cycles,
            Problem { related: way_back.windows(2).filter_map(step).collect(), ..problem },
        ));
        told.push(way_back);
    }
    if search.was_cut {
        context.leave_unverified(format!("Import cycles: only the nearest {MOST_MODULES} modules were followed from a new import."));
    }
    ours(context, found)
}

fn is_run(load: &Load) -> bool {
    load.is_eager && !load.is_for_types
}

struct Search<'a> {
    graph: Graph<'a>,
    imports: FxHashMap<String, Vec<String>>,
    was_cut: bool,
}

impl<'a> Search<'a> {
    fn new(corpus: &'a Corpus<'a>) -> Self {
        Self { graph: Graph::new(corpus), imports: FxHashMap::default(), was_cut: false }
    }

    /// The shortest one, with both ends.
    fn path(&mut self, family: Family, start: &str, goal: &str) -> Option<Vec<String>> {
        let (mut came_from, mut pending) = (
            FxHashMap::from_iter([(start.to_owned(), String::new())]),
            VecDeque::from([start.to_owned()]),
        );
        for _ in 0..MOST_MODULES {
            let module = pending.pop_front()?;
            for next in self.imports_of(family, &module) {
                if !came_from.contains_key(next) {
                    came_from.insert(next.clone(), module.clone());
                    pending.push_back(next.clone());
                }
            }
            if came_from.contains_key(goal) {
                let back = std::iter::successors(Some(goal.to_owned()), |it| {
                    came_from.get(it).filter(|it| !it.is_empty()).cloned()
                });
                return Some(Vec::from_iter(back).into_iter().rev().collect());
            }
        }
        self.was_cut = true;
        None
    }

    fn imports_of(&mut self, family: Family, module: &str) -> &[String] {
        let (graph, all) = (&self.graph, self.graph.corpus.all());
        self.imports.entry(module.to_owned()).or_insert_with(|| {
            let start = module.strip_suffix('_').filter(|_| family == Family::Go).unwrap_or(module);
            let files = all[all.partition_point(|it| it.path < start)..]
                .iter()
                .take_while(|it| it.path.starts_with(start));
            let files = files.filter(|it| {
                it.path == module
                    || family == Family::Go
                        && !it.path[start.len()..].contains('/')
                        && !it.path.ends_with("_test.go")
            });
            let loads = files.flat_map(|file| {
                file.summary.loads.iter().filter(|it| is_run(it)).map(move |load| (file.path, load))
            });
            loads.filter_map(|(path, load)| graph.target(path, family, load)).collect()
        })
    }
}
