use std::sync::Arc;

use afterpass_index::habits::Topic;
use afterpass_index::{Document, Load, Mention, paths};
use afterpass_protocol::{Category, ConventionKind, Related, Severity};
use afterpass_syntax::{Family, Span};
use afterpass_workspace::CONFIG_FILE;

use super::{Site, judged, new_imports, new_sites, ours};
use crate::context::Context;
use crate::conventions::corpus::Corpus;
use crate::conventions::graph::{Graph, parting, unit};
use crate::conventions::tiers::Tier;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "layer-violation",
    category: Category::Convention,
    severity: Severity::Medium,
    summary: "An import that bypasses a layer, or points against the way that the project's do.",
    explanation: "\
Reported: a handler that uses storage code where the others go through services; an inner layer \
that uses an outer one; the first import from one folder of another that depends on it; and what a \
`[[layer]]` in `afterpass.toml` forbids.

Layers are known by the usual words in the names of files and folders, such as `controller`, \
`service` and `repository`. Tests, and imports that only a type checker follows, do not count.",
    detector: Detector::Change(detect),
};

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let mut imports = new_imports(context);
    if context.change.base.is_empty() && !context.config.conventions.layers.is_empty() {
        let all = judged(context).filter(|it| !it.1.is_test).flat_map(|(_, head)| {
            head.facts.imports.iter().map(move |it| (head, it, Load::of(head, it)))
        });
        imports.extend(all);
    }
    // Within a package there are no imports, and a type's name has to tell.
    let mut names = if context.change.base.is_empty() {
        Vec::new()
    } else {
        new_sites(context, &[Topic::Role])
    };
    names.retain(|it| {
        !it.document.is_test
            && it.document.language.is_some_and(|it| matches!(it.family, Family::Jvm | Family::Go))
    });
    if imports.is_empty() && names.is_empty() {
        return Vec::new();
    }
    let corpus = Corpus::of_base(context);
    let graph = Graph::new(&corpus);
    let by_import =
        imports.iter().filter(|it| !it.2.is_for_types).filter_map(|(document, import, load)| {
            Some((
                *document,
                import.item,
                graph.target(&document.path, document.language?.family, load)?,
            ))
        });
    let by_name = names.iter().filter_map(|Site { document, seen, file }| {
        let name = document.slice(seen.span);
        let mut homes = context.index.mentions(document.language?.family, name).into_iter();
        let home =
            homes.find(|it| it.1.contains(Mention::DEFINED) && !paths::is_test(it.0.path))?.0.path;
        file.base
            .iter()
            .all(|it| it.uses_of(name).is_empty())
            .then(|| (*document, seen.span, home.to_owned()))
    });
    let (mut found, mut asked) =
        (Vec::<(ConventionKind, Problem)>::new(), rustc_hash::FxHashSet::default());
    for (document, span, target) in by_import.chain(by_name) {
        if asked.insert((
            &document.path,
            paths::folder(&target).to_owned(),
            Tier::of(&target).map(Tier::noun),
        )) && let Some(problem) = judge(context, &graph, (document, span), &target)
            && found.iter().all(|(_, it)| {
                (&it.document.path, &it.identity) != (&document.path, &problem.identity)
            })
        {
            found.push((ConventionKind::Layers, problem));
        }
    }
    ours(context, found)
}

fn judge(
    context: &Context<'_>,
    graph: &Graph,
    (document, span): (&Arc<Document>, Span),
    target: &str,
) -> Option<Problem> {
    let (path, family, problem) =
        (&document.path, document.language?.family, Problem::at(document, span));
    let shown = target.strip_suffix('_').unwrap_or(target);
    if let Some((layer, is_allowed)) = context.config.conventions.layer(path, target) {
        let evidence = format!(
            "{CONFIG_FILE} says that {}. {}",
            layer.statement(),
            layer.reason.as_deref().unwrap_or_default()
        );
        let problem = problem.says(
            format!("This imports {shown}, which its layer may not."),
            evidence.trim(),
            "Go through a layer that may.",
        );
        let related =
            vec![Related { file: CONFIG_FILE.into(), line: layer.line, note: "the rule".into() }];
        return (!is_allowed)
            .then(|| Problem { related, ..problem.identified_by(paths::folder(target)) });
    }
    if context.change.base.is_empty() || paths::is_test(target) {
        return None;
    }
    if let Some((from, to)) = Tier::of(path).zip(Tier::of(target))
        && let Some(apart) = graph.separation(family, (from, to), path)
    {
        let (claim, remedy) = match from < to {
            true => (
                format!("This handler uses {shown} itself, past the services."),
                "Go through a service, as the examples do.",
            ),
            false => (
                format!("This {} code uses {shown}, which lies above it.", from.noun()),
                "Pass in what it needs, or move that down.",
            ),
        };
        return Some(Problem {
            related: apart.examples,
            ..problem.says(claim, apart.statement, remedy).identified_by(to.noun())
        });
    }
    let (lower, upper) = parting(unit(path), unit(target))?;
    let direction = graph.direction(family, upper, lower)?;
    let line = |path| graph.line_naming(path, &|it| it.contains(paths::file_name(lower)));
    let related = direction.dependants.iter().take(2).map(|it| Related {
        file: it.path.into(),
        line: line(it.path),
        note: format!("imports {lower}/"),
    });
    let claim = format!("This makes {lower}/ depend on {upper}/, which depends on it.");
    let problem = problem.says(
        claim,
        direction.statement(upper, lower),
        "Pass in what it needs, or move that down.",
    );
    Some(Problem { related: related.collect(), ..problem.identified_by(upper) })
}
