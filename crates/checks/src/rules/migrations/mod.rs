//! Database migrations. They are a person's decision, so neither rule has a fix.

mod changelog;
mod recognition;
mod script;

use std::sync::Arc;

use afterpass_formats::sql;
use afterpass_index::{Document, MAX_FILE_BYTES, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Depth, Span};
use afterpass_workspace::{Snapshot, Text};

use self::recognition::{Notation, is_rollback, name_of, notation};
use super::contracts::is_shipped;
use super::contracts::place::{at_line, change_of, on_one_line, where_it_stood};
use super::{Detector, Outcome, Rule};
use crate::context::{Context, FileChange};
use crate::problem::{Problem, code_of};

pub static NEW_RULE: Rule = Rule {
    name: "database-migration",
    category: Category::Migration,
    severity: Severity::Medium,
    summary: "A new database migration; `high` if it is destructive.",
    explanation: "\
A migration changes data that reverting the commit does not bring back, so a person approves each \
one. The finding names the destructive statements: those that drop, delete, truncate, rename or \
retype something, or update every row. Comments, data and the rollback half do not count.

Recognised: Flyway, Liquibase, Alembic, Django, Rails, Prisma, Knex, Sequelize, TypeORM, goose, \
golang-migrate, diesel, sqlx, SeaORM and Room, and SQL files or numbered scripts in a folder such \
as `migrations`.",
    detector: Detector::Contract(added),
};

pub static EDITED_RULE: Rule = Rule {
    name: "edited-migration",
    category: Category::Migration,
    severity: Severity::High,
    summary: "An existing database migration was edited, renamed or deleted.",
    explanation: "\
A database that has run the old version does not run the new one, so schemas drift apart, and a \
tool that keeps checksums refuses to start.

Any edit of an SQL file counts, since checksums cover its comments too. In a script, only a change \
to the code does. A change set that is appended to a Liquibase changelog is a new migration.",
    detector: Detector::Contract(edited),
};

const LISTED_STATEMENTS: usize = 12;

/// Something destructive that a migration does.
struct Step {
    line: u32,
    text: String,
}

impl Step {
    fn at(document: &Document, span: Span) -> Self {
        Self { line: document.line_of(span), text: on_one_line(document.slice(span)) }
    }
}

pub fn is_migration(document: &Document) -> bool {
    is_shipped(&document.path) && notation(document).is_some()
}

fn added(context: &Context<'_>) -> Outcome {
    let mut outcome = Outcome::default();
    let skipped = skipped_migrations(context);
    let files = context.files.iter().chain(&skipped);
    let heads = files.filter_map(|file| Some((file, file.head.as_ref()?)));
    let is_new = |file: &FileChange| {
        file.base.as_ref().is_none_or(|base| !is_migration(base) || changelog::only_grows(file))
    };
    let new: Vec<_> = heads.filter(|(file, head)| is_migration(head) && is_new(file)).collect();
    let has_up_half = new.iter().any(|(_, head)| !is_rollback(&head.path));
    for (file, head) in new.into_iter().filter(|it| !has_up_half || !is_rollback(&it.1.path)) {
        let steps = steps(file, head, &mut outcome);
        let claim = format!("{} is a new database migration", name_of(&head.path));
        let is_code = |line: &u32| {
            let text = head.text.line(*line).trim();
            file.is_added(*line) && !text.is_empty() && !text.starts_with(['-', '#', '/'])
        };
        let first = (1..=head.text.line_count()).find(is_code).unwrap_or(1);
        let place = at_line(head, steps.first().map_or(first, |step| step.line));
        let problem = match steps.is_empty() {
            true => place.says(
                format!("{claim}."),
                "It changes every database that it is run on.",
                "Have a person approve it, and plan when it runs.",
            ),
            false => place.rated(Severity::High).says(
                format!("{claim}, and it is destructive: {}.", named(&steps)),
                "Reverting the commit does not undo it, and code that is still running may need \
                 what it takes away.",
                "Have a person approve it. Back up first, and remove only what no deployed code uses.",
            ),
        };
        outcome.problems.push(with_steps(problem, &steps));
    }
    outcome
}

fn edited(context: &Context<'_>) -> Outcome {
    let mut outcome = Outcome::default();
    let skipped = skipped_migrations(context);
    for file in context.files.iter().chain(&skipped) {
        let Some(base) = file.base.as_ref().filter(|base| is_migration(base)) else { continue };
        let name = name_of(&base.path);
        let (place, what, steps) = match &file.head {
            _ if has_changed_with_its_up_half(context, &base.path) => continue,
            None => (at_line(base, 1), "deleted".to_owned(), Vec::new()),
            Some(head) => {
                let whole = |it: &Document| code_of(it, Span { start: 0, end: u32::MAX });
                let is_same = file.hunks.is_empty()
                    || changelog::only_grows(file)
                    || head.language.is_some() && whole(head) == whole(base);
                let steps = if is_same { Vec::new() } else { steps(file, head, &mut outcome) };
                let place = match (steps.first(), file.hunks.first()) {
                    (Some(step), _) => at_line(head, step.line),
                    (_, Some(hunk)) if !hunk.new.is_empty() => at_line(head, hunk.new.start),
                    (_, Some(hunk)) => where_it_stood(context, base, hunk.old.start),
                    _ => at_line(head, 1),
                };
                match name_of(&head.path) {
                    new_name if new_name != name => {
                        (place, format!("renamed to {new_name}"), steps)
                    }
                    _ if is_same => continue,
                    _ => (place, "edited".to_owned(), steps),
                }
            }
        };
        let adding = match steps.is_empty() {
            true => String::new(),
            false => format!(", with destructive statements: {}", named(&steps)),
        };
        let problem = place.says(
            format!("The existing migration {name} is {what}{adding}."),
            "A database that has already run it will differ from one that has not.",
            "Restore it and add a new migration, unless it has never run anywhere.",
        );
        outcome.problems.push(with_steps(problem, &steps));
    }
    outcome
}

/// The two files are one migration, and so one finding.
fn has_changed_with_its_up_half(context: &Context<'_>, path: &str) -> bool {
    let (folder, name) = path.split_at(path.len() - paths::file_name(path).len());
    let up = format!("{folder}{}", name.replace("down.sql", "up.sql"));
    up != path && change_of(context, &up).is_some()
}

/// The destructive steps on lines that the change wrote.
fn steps(file: &FileChange, head: &Document, outcome: &mut Outcome) -> Vec<Step> {
    let mut steps = match notation(head).filter(|_| !is_rollback(&head.path)) {
        Some(Notation::Sql) => {
            let parts = sql::up_parts(head.text.as_str()).into_iter();
            parts.flat_map(|part| in_sql(head, part)).collect()
        }
        Some(Notation::Script) => script::steps(head),
        Some(Notation::Changelog) => changelog::steps(head).unwrap_or_else(|why| {
            outcome.not_verified.push(format!(
                "The statements of {} were not read: line {} does not parse ({}).",
                head.path, why.line, why.cause
            ));
            Vec::new()
        }),
        None => Vec::new(),
    };
    steps.retain(|step| file.is_added(step.line));
    steps.sort_by_key(|step| step.line);
    steps
}

fn in_sql(document: &Document, part: Span) -> impl Iterator<Item = Step> {
    sql::destructive(document.slice(part)).into_iter().map(move |it| {
        Step::at(document, Span { start: part.start + it.start, end: part.start + it.end })
    })
}

fn named(steps: &[Step]) -> String {
    let shown = steps.iter().take(LISTED_STATEMENTS).map(|step| step.text.as_str());
    let shown = Vec::from_iter(shown).join("; ");
    match steps.len().saturating_sub(LISTED_STATEMENTS) {
        0 => shown,
        more => format!("{shown}; and {more} more"),
    }
}

/// A dismissal of a harmless migration must not cover a destructive statement added later.
fn with_steps(problem: Problem, steps: &[Step]) -> Problem {
    let document = problem.document.clone();
    let identity = format!("{} {}", name_of(&document.path), named(steps));
    steps
        .iter()
        .skip(1)
        .take(LISTED_STATEMENTS)
        .fold(problem.identified_by(identity), |it, step| {
            it.see(&document, document.span_of_lines(step.line..step.line + 1), &step.text)
        })
}

/// A migration counts even if it says that it is generated, or is too large or not UTF-8 to read.
fn skipped_migrations(context: &Context<'_>) -> Vec<FileChange> {
    let load = |snapshot: &Snapshot, path: &String| {
        let is_small = snapshot.size(path).is_ok_and(|size| size <= MAX_FILE_BYTES);
        let text = is_small.then(|| snapshot.read(path).ok()).flatten().and_then(Text::decode);
        let parsed = text.and_then(|text| Document::parse(path, text, Depth::Full).ok());
        Arc::new(parsed.unwrap_or_else(|| Document::empty(path)))
    };
    let change = context.change;
    let candidates = change.files.iter().filter(|file| {
        let path = file.path.as_ref().or(file.old_path.as_ref()).map_or("", String::as_str);
        recognition::is_in_migration_folder(path)
            && !paths::is_vendored(path)
            && context.changed(path).or_else(|| change_of(context, path)).is_none()
    });
    let loaded = candidates.map(|file| {
        let base = file.old_path.as_ref().map(|path| load(&change.base, path));
        let head = file.path.as_ref().map(|path| load(&change.head, path));
        let text = |it: &Option<Arc<Document>>| it.as_ref().map(|it| it.text.clone());
        let hunks = text(&base).unwrap_or_default().diff(&text(&head).unwrap_or_default());
        FileChange { base, head, hunks }
    });
    loaded.collect()
}
