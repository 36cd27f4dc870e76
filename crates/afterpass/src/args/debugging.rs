//! The arguments of `debug` and `trace`.

use std::time::Duration;

use afterpass_protocol::DebugRun;

use super::{ChangeFlags, duration};

#[derive(clap::Args)]
pub struct Debug {
    /// Stop before this line
    #[arg(value_name = "FILE:LINE")]
    pub at: String,
    /// Stop only while this holds, in the program's language
    #[arg(long = "if", value_name = "CONDITION", allow_hyphen_values = true)]
    pub condition: Option<String>,
    /// Also show this expression's value; repeatable
    #[arg(long = "eval", value_name = "EXPRESSION", allow_hyphen_values = true)]
    pub expressions: Vec<String>,
    #[command(flatten)]
    pub run: Outing,
    #[command(flatten)]
    pub change: ChangeFlags,
}

#[derive(clap::Args)]
pub struct Trace {
    /// As name, Type.name, FILE:name or FILE:LINE [default: the changed functions]
    #[arg(value_name = "FUNCTION")]
    pub functions: Vec<String>,
    #[command(flatten)]
    pub run: Outing,
    #[command(flatten)]
    pub change: ChangeFlags,
}

#[derive(clap::Args)]
pub struct Outing {
    /// Use this run configuration [default: the tests of that code]
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
    /// Run only this test: NAME, FILE or FILE:NAME
    #[arg(long, value_name = "TEST")]
    test: Option<String>,
    /// The most hits or calls to record [default: 1 hit, or 200 calls]
    #[arg(long, value_name = "N")]
    hits: Option<u32>,
    /// The most frames of a stack, or levels of nested calls [default: 10]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Stop after this long, the build included [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_budget: Option<Duration>,
}

impl From<Outing> for DebugRun {
    fn from(Outing { run, test, hits, depth, time_budget }: Outing) -> Self {
        Self { run, test, hits, depth, seconds: time_budget.map(|time| time.as_secs_f64()) }
    }
}
