//! The tools `debug` and `trace`.

use std::path::PathBuf;

use afterpass_protocol::{DebugAt, DebugRun, Recording, Result, TraceCalls};
use afterpass_wording::evidence::{digests, recordings};
use rmcp::model::{Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::link::Link;
use super::tools::{read, tool};

const LINES_BYTES: usize = 12_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DebugArguments {
    /// `FILE:LINE`. The run stops before that line.
    at: String,
    /// Stop only while this holds, in the program's language.
    condition: Option<String>,
    /// Expressions to evaluate there.
    expressions: Option<Vec<String>>,
    #[serde(flatten)]
    outing: Outing,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TraceArguments {
    /// Each as `name`, `Type.name`, `FILE:name` or `FILE:LINE`. Default: the changed ones.
    functions: Option<Vec<String>>,
    #[serde(flatten)]
    outing: Outing,
}

#[derive(Deserialize, JsonSchema)]
struct Outing {
    /// The project's absolute path. Default: where this server started.
    folder: Option<PathBuf>,
    /// A run configuration's name. Default: the tests of that code.
    run: Option<String>,
    /// Run only this test: `NAME`, `FILE` or `FILE:NAME`.
    test: Option<String>,
    /// The most hits or calls. Default: 1 hit, or 200 calls.
    hits: Option<u32>,
    /// The most frames, or levels of calls. Default: 10.
    depth: Option<u32>,
    /// The time limit. Default: 300.
    seconds: Option<f64>,
}

pub fn tools() -> [Tool; 2] {
    // The project's code may do anything that the user can.
    let runs = |title| {
        let hints = ToolAnnotations::with_title(title).read_only(false);
        hints.destructive(true).idempotent(false).open_world(true)
    };
    [
        tool::<DebugArguments>(
            "debug",
            "Runs a test or a run configuration to a line, under a debugger and in a copy of the \
             working tree. Gives the variables, the stack and your expressions, so add no prints.",
            runs("Run to a breakpoint"),
        ),
        tool::<TraceArguments>(
            "trace",
            "Runs a test or a run configuration in a copy of the working tree, and lists the calls \
             of some functions in order, with arguments and results.",
            runs("Trace calls"),
        ),
    ]
}

pub async fn debug(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let DebugArguments { at, condition, expressions, outing } = read(arguments)?;
    let (change, expressions, run) =
        (Default::default(), expressions.unwrap_or_default(), outing.run());
    let request = |caller, progress_token| DebugAt {
        caller,
        change,
        at,
        condition,
        expressions,
        run,
        progress_token,
    };
    Ok(compact(&link.ask(outing.folder.as_deref(), request).await?))
}

pub async fn trace(arguments: Value, link: &Link<'_>) -> Result<Value> {
    let TraceArguments { functions, outing } = read(arguments)?;
    let (change, functions, run) =
        (Default::default(), functions.unwrap_or_default(), outing.run());
    let request =
        |caller, progress_token| TraceCalls { caller, change, functions, run, progress_token };
    Ok(compact(&link.ask(outing.folder.as_deref(), request).await?))
}

impl Outing {
    /// Some models fill in every argument, with zero for those they do not mean.
    fn run(&self) -> DebugRun {
        let [hits, depth] = [self.hits, self.depth].map(|limit| limit.filter(|it| *it > 0));
        let seconds = self.seconds.filter(|it| *it != 0.0);
        DebugRun { run: self.run.clone(), test: self.test.clone(), hits, depth, seconds }
    }
}

fn compact(recording: &Recording) -> Value {
    let (all, mut bytes) = (recording.lines(), 0);
    let fitting = all.iter().take_while(|line| {
        bytes += line.len();
        bytes <= LINES_BYTES
    });
    let lines = Vec::from_iter(fitting);
    let failures = recording.run.iter().flat_map(|run| &run.failures);
    let mut answer = json!({
        "status": recording.status,
        "summary": recording.reason.clone().unwrap_or_else(|| recordings::headline(recording)),
        "lines": lines,
        "failures": Vec::from_iter(failures.map(digests::short)),
        "notVerified": recording.not_verified,
        "log": recording.run.as_ref().map(|run| &run.log),
    });
    if let further @ 1.. = all.len() - lines.len() {
        answer["leftOut"] =
            json!([format!("{further} further lines; name one test, or fewer functions")]);
    }
    answer
}
