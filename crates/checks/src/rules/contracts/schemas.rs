use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_formats::Malformed;
use afterpass_formats::schema::{Difference, Part, Schema, Verdict, differences, is_openapi};
use afterpass_index::{Document, MAX_FILE_BYTES, paths};
use afterpass_protocol::{AdditionKind, Category, Severity};
use afterpass_syntax::{Names, Span, TokenClass};
use afterpass_workspace::{Snapshot, Text};

use super::place::{at_line, base_had, change_of, replaces, where_it_stood};
use super::{addition, code};
use crate::context::{Context, FileChange};
use crate::phrases::listed;
use crate::problem::Problem;
use crate::rules::{Detector, Outcome, Rule};

pub static RULE: Rule = Rule {
    name: "api-schema",
    category: Category::ContractChange,
    severity: Severity::High,
    summary: "An OpenAPI, protobuf or GraphQL schema changed in a way that breaks its clients.",
    explanation: "\
Reported: an operation, type, field, argument or enum value that is removed or renamed; a changed \
type or field number; an input that becomes required; an output that becomes optional.

Schemas are compared by structure, so reformatting, reordering and moving a type to another file \
are silent. OpenAPI 2 and 3 are read as YAML or JSON, with `$ref` followed across files. GraphQL is \
also read from `gql` strings in code. A schema that does not parse is listed under \"not verified\".",
    detector: Detector::Contract(compare),
};

const PROTOBUF: Names = Names("*.proto");
const GRAPHQL: Names = Names("*.graphql *.graphqls *.gql");
const TREES: Names = Names("*.yaml *.yml *.json");
const GRAPHQL_TAGS: Names = Names("gql graphql buildSchema build_schema");
/// A longer hunk is a rewrite, in which the old place of a line means nothing.
const LONGEST_EDIT: usize = 12;

/// Reads one file into a schema, or says which file is at fault.
type Read<'a> = &'a dyn Fn(&mut Schema, &Document, &Snapshot) -> Result<(), (String, Malformed)>;

pub fn is_schema(document: &Document) -> bool {
    PROTOBUF.has(&document.path) || GRAPHQL.has(&document.path) || is_api_root(document)
}

fn is_api_root(document: &Document) -> bool {
    TREES.has(&document.path) && is_openapi(document.text.as_str())
}

fn compare(context: &Context<'_>) -> Outcome {
    let mut outcome = Outcome::default();
    if context.change.base.is_empty() {
        return outcome;
    }
    // `docs` and `spec` are where many projects keep the real thing.
    let is_real = |path: &str| {
        !paths::is_sample(path) && !paths::is_under(path, Names("test tests __tests__ example*"))
    };
    let files_that = |holds: fn(&Document) -> bool| -> Vec<&FileChange> {
        let is_wanted = |it: &Arc<Document>| holds(it) && is_real(&it.path);
        context.files.iter().filter(|it| it.base.iter().chain(&it.head).any(is_wanted)).collect()
    };
    let mut compare_as = |format, files: &[&FileChange], read: Read<'_>| {
        compare_files(context, format, files, read, &mut outcome);
    };
    compare_as("protobuf", &files_that(|it| PROTOBUF.has(&it.path)), &|schema, file, _| {
        schema.read_protobuf(&file.path, file.text.as_str()).map_err(|why| (file.path.clone(), why))
    });
    compare_as("GraphQL", &files_that(|it| !graphql_in(it).is_empty()), &|schema, file, _| {
        let read = |span| schema.read_graphql(&file.path, file.slice(span), file.line_of(span));
        graphql_in(file).into_iter().try_for_each(read).map_err(|why| (file.path.clone(), why))
    });

    let read_api: Read<'_> =
        &|schema, file, snapshot| schema.read_openapi(&file.path, &|path| text_of(snapshot, path));
    // One that is deleted and one that is added can be the same API, in another notation.
    let (edited, replaced): (Vec<_>, Vec<_>) =
        files_that(is_api_root).into_iter().partition(|it| it.base.is_some() && it.head.is_some());
    compare_as("OpenAPI", &replaced, read_api);
    let including = unchanged_api_roots(context);
    for file in edited.into_iter().chain(&including) {
        compare_as("OpenAPI", &[file], read_api);
    }
    outcome
}

fn text_of(snapshot: &Snapshot, path: &str) -> Option<String> {
    snapshot.size(path).ok().filter(|&size| size <= MAX_FILE_BYTES)?;
    Some(Text::decode(snapshot.read(path).ok()?)?.as_str().to_owned())
}

/// The root documents, by their usual names, above changed files that they may refer to.
fn unchanged_api_roots(context: &Context<'_>) -> Vec<FileChange> {
    let changed = context.files.iter().filter_map(|file| file.base.as_ref());
    let folders = changed
        .filter(|it| TREES.has(&it.path))
        .flat_map(|it| it.path.rmatch_indices('/').map(|(at, _)| &it.path[..=at]).chain([""]));
    let mut roots = Vec::new();
    for folder in BTreeSet::from_iter(folders) {
        for stem in ["openapi", "swagger", "api"] {
            let paths = ["yaml", "yml", "json"].map(|it| format!("{folder}{stem}.{it}"));
            let kept = paths.iter().filter(|path| context.change.base.get(path).is_some());
            let unchanged = kept.filter(|path| change_of(context, path).is_none());
            roots.extend(unchanged.filter_map(|path| context.index.document(path)));
        }
    }
    let unchanged = |root: Arc<Document>| FileChange {
        base: Some(root.clone()),
        head: Some(root),
        hunks: Vec::new(),
    };
    roots.into_iter().filter(|root| is_api_root(root)).map(unchanged).collect()
}

/// The whole of a GraphQL file, or the strings of a source file that define GraphQL types.
fn graphql_in(document: &Document) -> Vec<Span> {
    let text = document.text.as_str();
    if GRAPHQL.has(&document.path) {
        return vec![Span::new(0, text.len())];
    }
    if document.is_test || !["gql", "raphql", "raphQL"].iter().any(|it| text.contains(it)) {
        return Vec::new();
    }
    let strings = document.facts.tokens.iter().filter(|it| it.class == TokenClass::Text);
    let schema = |literal: Span| {
        let (inner, before) = (code::content(document, literal), &text[..literal.start as usize]);
        let before = before.trim_end().trim_end_matches('(');
        let tag = before.rsplit(|it: char| !it.is_alphabetic() && it != '_').next()?;
        let written = document.slice(inner);
        let is_tagged = GRAPHQL_TAGS.has(tag)
            || before.ends_with("/* GraphQL */")
            || written.trim_start().starts_with("#graphql");
        let defines = |line: &str| {
            ["type ", "extend ", "input ", "enum "]
                .iter()
                .any(|it| line.trim_start().starts_with(it))
        };
        (is_tagged && written.lines().any(defines)).then_some(inner)
    };
    strings.filter_map(|token| schema(token.span)).collect()
}

fn compare_files(
    context: &Context<'_>,
    format: &str,
    files: &[&FileChange],
    read: Read<'_>,
    outcome: &mut Outcome,
) {
    let (mut old, mut new) = (Schema::default(), Schema::default());
    let change = context.change;
    for file in files {
        let read_into = |old: &mut Schema, new: &mut Schema| {
            let head = file.head.iter().try_for_each(|it| read(new, it, &change.head));
            head.map_err(|it| (it, ""))?;
            let base = file.base.iter().try_for_each(|it| read(old, it, &change.base));
            base.map_err(|it| (it, " in the base"))
        };
        // Tried apart first, so that half of a file is never taken for the whole.
        let is_alone = files.len() == 1;
        let tried = match is_alone {
            true => Ok(()),
            false => read_into(&mut Schema::default(), &mut Schema::default()),
        };
        if let Err(((path, why), side)) = tried.and_then(|()| read_into(&mut old, &mut new)) {
            outcome.not_verified.push(format!(
                "The {format} schema {path} was not compared: line {}{side} does not parse ({}).",
                why.line, why.cause
            ));
            if is_alone {
                return;
            }
        }
    }
    let (added, broken): (Vec<_>, Vec<_>) =
        differences(&old, &new).into_iter().partition(|it| it.verdict == Verdict::Added);
    let goes_together = |a: &Difference, b: &Difference| {
        let hunk = |it: &Difference| {
            let part = it.old.filter(|_| it.verdict == Verdict::Removed)?;
            Some((part.file.clone(), change_of(context, &part.file)?.old_hunk(part.line)?))
        };
        hunk(a).is_some() && hunk(a) == hunk(b)
    };
    let problems = broken.chunk_by(goes_together).filter_map(|it| problem(context, format, it));
    outcome.problems.extend(problems);
    let takes_a_place = |new: &Part| {
        let old_parts = broken.iter().filter(|it| it.verdict == Verdict::Removed);
        old_parts.filter_map(|it| it.old).any(|old| {
            change_of(context, &old.file).is_some_and(|it| replaces(it, old.line, new.line))
                && (&old.file, old.noun) == (&new.file, new.noun)
        })
    };
    let added = added.iter().filter_map(|it| it.new).filter(|it| !takes_a_place(it));
    let added = added.map(|it| addition(AdditionKind::Schema, label(it), &it.file, it.line));
    outcome.additions.extend(added);
}

fn label(part: &Part) -> String {
    format!("{} {}", part.noun, part.name)
}

/// Several differences are removals in one place.
fn problem(context: &Context<'_>, format: &str, group: &[Difference<'_>]) -> Option<Problem> {
    let Difference { verdict, old, new, owner } = &group[0];
    let in_head = |part: &Part| Some(at_line(&context.index.document(&part.file)?, part.line));
    let file = old.and_then(|part| change_of(context, &part.file));
    let base = file.and_then(|file| file.base.as_ref()).zip(old.map(|part| part.line));
    let in_place = file.zip(base).filter(|(file, (_, line))| {
        let is_edit = |at: usize| file.hunks[at].new.len() <= LONGEST_EDIT;
        owner.is_none() || file.old_hunk(*line).is_some_and(is_edit)
    });
    let place = match (new, in_place) {
        (Some(new), _) => in_head(new)?,
        (_, Some((_, (base, line)))) => where_it_stood(context, base, line),
        _ => in_head(owner.or(*old)?)?,
    };
    let names = Vec::from_iter(group.iter().filter_map(|it| it.old.or(it.new)).map(label));
    let claim = match (verdict, &names[..]) {
        (Verdict::Changed(how), _) => format!("The {format} {} {how}.", names[0]),
        (_, [only]) => format!("The {format} {only} is removed."),
        _ => format!("The {format} schema loses {}.", listed(&names)),
    };
    let quoted = base.filter(|_| new.is_none()).map(|(base, line)| base_had(base, line) + " ");
    let remedy = match format {
        "protobuf" => "Keep it as it was and add the new form under a new name and number",
        _ => "Keep it as it was, marked as deprecated, and add the new form as optional",
    };
    Some(place.identified_by(&claim).says(
        claim,
        format!("{}Clients that were built on the old schema break.", quoted.unwrap_or_default()),
        format!("{remedy}, or release this as a new version of the API."),
    ))
}
