//! The tools and their arguments. None decides anything: that is for a person.

use std::path::PathBuf;

use afterpass_protocol::methods::{Check, GetEvidence, Verify};
use afterpass_protocol::{ChangeSpec, Error, ErrorKind, FailOn, FindReferences, Rename, Result};
use rmcp::model::{Tool, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::compact;
use super::link::Link;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CheckArguments {
    #[serde(flatten)]
    change: Change,
    /// The lowest severity to spell out; lower findings are only counted. Default: medium.
    fail_on: Option<FailOn>,
    /// How many findings to skip, to see those that an answer left out.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct VerifyArguments {
    #[serde(flatten)]
    change: Change,
    /// The names of the run configurations to use. Default: all.
    runs: Option<Vec<String>>,
    /// Run again what an earlier call has a result for.
    fresh: Option<bool>,
    /// Run only the tests that reach the change.
    affected: Option<bool>,
    /// Also try, for up to 5 minutes, whether the tests notice when the change is missing or wrong.
    prove: Option<bool>,
    /// The lowest severity to spell out; lower findings are only counted. Default: medium.
    fail_on: Option<FailOn>,
    /// How many findings to skip, to see those that an answer left out.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunsArguments {
    #[serde(flatten)]
    change: Change,
    /// How many configurations to skip, to see those that an answer left out.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct EvidenceArguments {
    /// The project's absolute path. Default: where this server started.
    folder: Option<PathBuf>,
    /// A session's id, or its start. Default: this worktree's latest.
    session: Option<String>,
    /// The lowest severity to spell out. Default: the session's.
    fail_on: Option<FailOn>,
    /// How many open findings to skip, to see those that an answer left out.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RefsArguments {
    /// The project's absolute path. Default: where this server started.
    folder: Option<PathBuf>,
    /// A name such as `parse`, `Parser.parse` or `FILE:parse`, or a place `FILE:LINE[:COLUMN]`.
    target: String,
    /// How many references to skip, to see those that an answer left out.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RenameArguments {
    /// The project's absolute path. Default: where this server started.
    folder: Option<PathBuf>,
    /// A name such as `parse`, `Parser.parse` or `FILE:parse`, or a place `FILE:LINE[:COLUMN]`.
    target: String,
    /// The new name alone, without a qualifier.
    new_name: String,
    /// Write nothing, and return the patch.
    dry_run: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ApiArguments {
    /// The project's absolute path. Default: where this server started.
    folder: Option<PathBuf>,
    /// As code imports it, such as `requests.Session.get` or `serde_json::from_str`.
    symbol: String,
    /// A file or folder of the module that links it.
    from: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ConventionsArguments {
    /// The project's absolute path. Default: where this server started.
    folder: Option<PathBuf>,
    /// The files or folders that you will write, which need not exist yet. Default: all.
    paths: Option<Vec<String>>,
    /// How many conventions to skip, to see those that an answer left out.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Change {
    /// The project's absolute path. Default: where this server started.
    folder: Option<PathBuf>,
    /// Take the working tree against the merge base of this revision and HEAD.
    base: Option<String>,
    /// Take the index against HEAD.
    staged: Option<bool>,
    /// Take this commit against its first parent.
    commit: Option<String>,
    /// Take the whole working tree, as if all of it were new.
    all: Option<bool>,
}

pub fn list() -> Vec<Tool> {
    let reads = |title| ToolAnnotations::with_title(title).read_only(true).open_world(false);
    // The project's tests may do anything that the user can.
    let runs_tests = ToolAnnotations::with_title("Run the tests").read_only(false);
    let edits = ToolAnnotations::with_title("Rename a symbol").read_only(false);
    let [debug, trace] = super::debugging::tools();
    vec![
        tool::<CheckArguments>(
            "check",
            "Lists what the change made worse, such as copied code, swallowed errors, dead code \
             and debug leftovers, worst first, each with what to do. Runs no project code. The \
             change is this branch's work with what is uncommitted, unless one of `base`, \
             `staged`, `commit` and `all` is given.",
            reads("Check the change"),
        ),
        tool::<VerifyArguments>(
            "verify",
            "Runs the project's own tests and inspections on the change, in a copy of the working \
             tree. Gives each new failure with its place, and the changed lines that no test ran. \
             Takes as long as the tests do. The change is chosen as for `check`.",
            runs_tests.destructive(true).idempotent(false).open_world(true),
        ),
        debug,
        trace,
        tool::<RunsArguments>(
            "runs",
            "Lists the project's run configurations, from afterpass.toml, JetBrains and VS Code \
             files and each module's build: the names that `verify` takes, what each runs, and \
             which run by default. Runs no project code.",
            reads("List the run configurations"),
        ),
        tool::<EvidenceArguments>(
            "evidence",
            "Reads what a clean-up session of the developer's found: its outcome, open findings, \
             patch and test results, as of that session. Only the developer can apply the patch.",
            reads("Read a session's evidence"),
        ),
        tool::<ApiArguments>(
            "api",
            "Ask before you call a library: the signatures, members and source of a dependency's \
             symbol, in the version that is installed for this project.",
            reads("Look up a dependency's API"),
        ),
        tool::<ConventionsArguments>(
            "conventions",
            "Ask before you write: which error types, libraries, names, layers and annotations this \
             project uses, learned from its code, with counts and examples. `check` reports a change \
             that breaks one. Where the state is `split`, the project has not chosen.",
            reads("List the project's conventions"),
        ),
        tool::<RefsArguments>(
            "refs",
            "Finds a symbol's definition, references, callers and implementations in the working \
             tree, by name resolution rather than text. Each reference is `resolved`, or else \
             `ambiguous` or `unknown`: read those before you rely on them. For those it first asks an \
             installed language server, in a sandboxed copy.",
            reads("Find a symbol's references"),
        ),
        tool::<RenameArguments>(
            "rename",
            "Renames a symbol in the working tree, with its imports, overrides and named \
             arguments, and leaves other symbols of that name alone. Writes all of it, or refuses \
             with reasons and writes nothing. Strings, comments and docs are not edited; those \
             that hold the old name come back as `mentions`.",
            edits.destructive(true).idempotent(false).open_world(false),
        ),
    ]
}

/// `None` if there is no such tool.
pub async fn call(name: &str, arguments: Value, link: &Link<'_>) -> Option<Result<Value>> {
    Some(match name {
        "check" => check(arguments, link).await,
        "verify" => verify(arguments, link).await,
        "debug" => super::debugging::debug(arguments, link).await,
        "trace" => super::debugging::trace(arguments, link).await,
        "runs" => runs(arguments, link).await,
        "evidence" => evidence(arguments, link).await,
        "api" => api(arguments, link).await,
        "conventions" => conventions(arguments, link).await,
        "refs" => refs(arguments, link).await,
        "rename" => rename(arguments, link).await,
        _ => return None,
    })
}

async fn check(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let CheckArguments { change, fail_on, offset } = read(arguments)?;
    let (folder, change) = (change.folder.as_deref(), change.spec()?);
    let report =
        link.ask(folder, |caller, progress_token| Check { caller, change, progress_token });
    Ok(compact::report(&report.await?, fail_on.unwrap_or_default(), offset.unwrap_or(0)))
}

async fn verify(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let VerifyArguments { change, runs, fresh, affected, prove, fail_on, offset } =
        read(arguments)?;
    let (folder, change, runs) =
        (change.folder.as_deref(), change.spec()?, runs.unwrap_or_default());
    let [fresh, affected, prove] = [fresh, affected, prove].map(Option::unwrap_or_default);
    let request = |caller, progress_token| Verify {
        caller,
        change,
        runs,
        fresh,
        affected,
        prove,
        prove_seconds: None,
        progress_token,
    };
    Ok(compact::report(
        &link.ask(folder, request).await?,
        fail_on.unwrap_or_default(),
        offset.unwrap_or(0),
    ))
}

async fn runs(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let RunsArguments { change, offset } = read(arguments)?;
    let (folder, change) = (change.folder.as_deref(), change.spec()?);
    let list = link.ask(folder, |caller, _| afterpass_protocol::ListRuns { caller, change });
    Ok(super::runs::compact(&list.await?, offset.unwrap_or(0)))
}

async fn api(arguments: Value, link: &Link<'_>) -> Result<Value> {
    const SOURCE_CHARACTERS: usize = 6000;
    let ApiArguments { folder, symbol, from } = read(arguments)?;
    let mut api = link
        .ask(folder.as_deref(), |caller, _| afterpass_protocol::GetApi { caller, symbol, from })
        .await?;
    api.source = afterpass_wording::cut(&api.source, SOURCE_CHARACTERS).to_string();
    Ok(serde_json::json!(api))
}

async fn conventions(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let ConventionsArguments { folder, paths, offset } = read(arguments)?;
    let request = |caller, progress_token| afterpass_protocol::ListConventions {
        caller,
        paths: paths.unwrap_or_default(),
        progress_token,
    };
    Ok(super::conventions::compact(
        &link.ask(folder.as_deref(), request).await?,
        offset.unwrap_or(0),
    ))
}

async fn evidence(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let EvidenceArguments { folder, session, fail_on, offset } = read(arguments)?;
    let session = session.filter(|id| !id.is_empty());
    let packet = link.ask(folder.as_deref(), |caller, _| GetEvidence { caller, session }).await?;
    Ok(compact::evidence(&packet, fail_on.unwrap_or(packet.settings.fail_on), offset.unwrap_or(0)))
}

async fn refs(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let RefsArguments { folder, target, offset } = read(arguments)?;
    let request = |caller, progress_token| FindReferences { caller, target, progress_token };
    Ok(compact::references(&link.ask(folder.as_deref(), request).await?, offset.unwrap_or(0)))
}

async fn rename(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let RenameArguments { folder, target, new_name, dry_run } = read(arguments)?;
    let dry_run = dry_run.unwrap_or(false);
    let request =
        |caller, progress_token| Rename { caller, target, new_name, dry_run, progress_token };
    Ok(compact::renamed(&link.ask(folder.as_deref(), request).await?))
}

impl Change {
    /// Some models fill in every argument, with an empty text or `false` for those they do not mean.
    fn spec(&self) -> Result<ChangeSpec> {
        let given = |revision: &Option<String>| revision.clone().filter(|it| !it.is_empty());
        let choices = [
            given(&self.base).map(|revision| ChangeSpec::Base { revision }),
            given(&self.commit).map(|revision| ChangeSpec::Commit { revision }),
            (self.staged == Some(true)).then_some(ChangeSpec::Staged),
            (self.all == Some(true)).then_some(ChangeSpec::All),
        ];
        let mut chosen = choices.into_iter().flatten();
        match (chosen.next(), chosen.next()) {
            (first, None) => Ok(first.unwrap_or_default()),
            _ => Err(Error::new(
                ErrorKind::Usage,
                "`base`, `staged`, `commit` and `all` each name a different change",
                "Give at most one of them.",
            )),
        }
    }
}

pub(super) fn read<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).map_err(|error| {
        let remedy = "Call it again with arguments that match the tool's input schema.";
        Error::new(ErrorKind::Usage, format!("wrong arguments: {error}"), remedy)
    })
}

pub(super) fn tool<T: JsonSchema>(
    name: &'static str,
    purpose: &'static str,
    hints: ToolAnnotations,
) -> Tool {
    // Not every agent follows references.
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().ensure_object().clone();
    schema.retain(|key, _| key != "$schema" && key != "title");
    Tool::new(name, purpose, schema).annotate(hints)
}
