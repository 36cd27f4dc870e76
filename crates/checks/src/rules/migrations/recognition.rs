//! Which files are migrations.

use afterpass_index::{Document, paths};
use afterpass_syntax::Names;

const FOLDERS: Names = Names(
    "migration migrations Migration Migrations migrate *-migrations *_migrations migrations_* \
     alembic changelog changelogs changesets evolutions flyway liquibase drizzle",
);
/// Languages that are not parsed, but whose migrations are often kept beside those that are.
const OTHER_SCRIPTS: Names = Names("*.rb *.php *.exs *.cs *.groovy");
const SQL_MARKERS: [&str; 4] =
    ["+goose up", "+migrate up", "migrate:up", "liquibase formatted sql"];
/// What a tool's migrations implement or call, wherever they are kept.
const SCRIPT_MARKERS: Names = Names(
    "down_revision BaseJavaMigration MigrationInterface MigrationTrait AddMigration \
     AddMigrationContext AddMigrationNoTxContext",
);
const SCHEMA_WORDS: [&str; 9] = [
    "table",
    "column",
    "index",
    "schema",
    "insert into",
    "delete from",
    "update",
    "collection",
    "sql",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Sql,
    Script,
    /// Liquibase's XML, YAML or JSON.
    Changelog,
}

pub fn is_in_migration_folder(path: &str) -> bool {
    paths::folder(path).split('/').any(|name| FOLDERS.has(name))
}

pub fn notation(document: &Document) -> Option<Notation> {
    let (path, text) = (document.path.as_str(), document.text.as_str());
    let name = paths::file_name(path).to_lowercase();
    if Names("*.sql *.cql *.pgsql *.ddl").has(&name) {
        let is_marked = || {
            let opening = text[..text.floor_char_boundary(2000)].to_lowercase();
            SQL_MARKERS.iter().any(|it| opening.contains(it))
        };
        let is_migration = is_in_migration_folder(path)
            || is_versioned(&name)
            || Names("*.up.sql *.down.sql up.sql down.sql").has(&name)
            || is_step_of_a_schema(path, &name)
            || is_marked();
        return is_migration.then_some(Notation::Sql);
    }
    if Names("*.xml *.yaml *.yml *.json").has(&name) {
        let is_changelog = text.contains("databaseChangeLog") && text.contains("changeSet");
        return is_changelog.then_some(Notation::Changelog);
    }
    let is_script =
        (document.language.is_some() || OTHER_SCRIPTS.has(&name)) && is_script(document);
    is_script.then_some(Notation::Script)
}

fn is_script(document: &Document) -> bool {
    let (path, text) = (document.path.as_str(), document.text.as_str());
    let in_folder = is_in_migration_folder(path);
    if !in_folder && !text.contains("Migration") && !text.contains("down_revision") {
        return false;
    }
    let words = Vec::from_iter(document.facts.tokens.iter().map(|it| document.slice(it.span)));
    let defines = |wanted: &'static str| {
        document.facts.definitions.iter().any(|it| Names(wanted).has(document.slice(it.name)))
    };
    let has_marker = words.iter().any(|word| SCRIPT_MARKERS.has(word));
    let is_django = words.windows(3).any(|it| it == ["class", "Migration", "("])
        && (words.contains(&"operations") || words.contains(&"dependencies"));
    let is_room = words.contains(&"execSQL") && words.windows(2).any(|it| it == ["Migration", "("]);
    let has_halves = words.contains(&"up") && words.contains(&"down")
        || text.contains("alembic") && defines("upgrade");
    let is_about_data = || {
        let lower = text.to_lowercase();
        SCHEMA_WORDS.iter().any(|it| lower.contains(it))
    };
    has_marker && defines("up up* Up* migrate")
        || is_django
        || is_room
        || in_folder && (has_halves || is_numbered(&name_of(path))) && is_about_data()
}

/// Flyway's `V1_2__name`, and its repeatable and undo files.
fn is_versioned(lower_name: &str) -> bool {
    let Some((version, _)) = lower_name.split_once("__") else { return false };
    let number = version.strip_prefix(['v', 'u']).filter(|it| !it.is_empty());
    version == "r" || number.is_some_and(|it| it.bytes().all(|it| b"0123456789._".contains(&it)))
}

/// As in `db/002_drop_email.sql`. Scripts that set up a database are seldom numbered so far.
fn is_step_of_a_schema(path: &str, lower_name: &str) -> bool {
    let digits = lower_name.bytes().take_while(u8::is_ascii_digit).count();
    let folder = paths::file_name(paths::folder(path));
    digits >= 3 && Names("db database sql schema").has(folder)
        || Names("migrate_* migrate-* migration* *_migration.sql").has(lower_name)
}

fn is_numbered(name: &str) -> bool {
    let digits = name.strip_prefix(['m', 'V', 'v']).unwrap_or(name);
    digits.starts_with(|it: char| it.is_ascii_digit())
}

pub fn is_rollback(path: &str) -> bool {
    let name = paths::file_name(path).to_lowercase();
    Names("down.sql *.down.* *_down.sql *-down.sql *.rollback.sql *_rollback.sql *.undo.*")
        .has(&name)
        || name.starts_with('u') && is_versioned(&name)
}

/// What the tool knows it by: its file's name, with its folder's if that tells it from others.
pub fn name_of(path: &str) -> String {
    let name = paths::file_name(path);
    match paths::stem(path) {
        "up" | "down" | "migration" => format!("{}/{name}", paths::file_name(paths::folder(path))),
        _ => name.to_owned(),
    }
}
