//! How much a model is sent over five attempts, each of which fails a real build or test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use afterpass_protocol::{AttemptResult, Packet};
use afterpass_scripted::{APIS, Reply, Request, Server};
use serde_json::json;

use crate::binary::{Afterpass, Choice};
use crate::{Result, succeed};

const ATTEMPTS: usize = 5;
const MOST_PREFIX: usize = 4000;
const MOST_GROWTH: f64 = 1.5;
const FILE: &str = "src/lib.rs";
const MISTAKE: &str = "cents / 10 * u64::from(percent)";
/// Wrong in five ways: by type, by name, by value, by a panic, and by a borrow.
const GUESSES: [&str; ATTEMPTS] = [
    "cents * percent / 100",
    "share(cents, percent)",
    "cents * u64::from(percent) / 1000",
    "cents / (u64::from(percent) / 100)",
    "{ let all = vec![cents]; drop(all); all[0] * u64::from(percent) / 100 }",
];

/// Counts the tokens of a scripted session on a Cargo project, in both APIs' shapes.
#[derive(clap::Parser)]
pub struct Options {
    /// A folder whose AGENTS.md, CLAUDE.md and README.md the project gets [default: this one]
    #[arg(long, value_name = "DIR")]
    guides: Option<PathBuf>,
    #[command(flatten)]
    binary: Choice,
}

pub fn run(options: &Options) -> Result {
    let (binary, folder) = (options.binary.path()?, tempfile::tempdir()?);
    create(folder.path(), options.guides.as_deref().unwrap_or(crate::workspace_root()))?;
    let tokenizer = tiktoken_rs::o200k_base()?;
    let tokens = |value: serde_json::Value| tokenizer.encode_ordinary(&value.to_string()).len();
    for api in APIS {
        let server = Server::playing(GUESSES.into_iter().flat_map(|guess| {
            let look = Reply::calls("read_file", json!({"path": FILE}));
            let test = Reply::calls("run_tests", json!({}));
            [
                look,
                Reply::edits(FILE, MISTAKE, guess).and(test),
                Reply::says("The share should be right now."),
            ]
        }))?;
        let afterpass = Afterpass::at(&binary, folder.path())?;
        afterpass.configure(&server.settings("flagship", api))?;
        let packet: Packet =
            afterpass.ask(&["clean", "--no-review", "--max-attempts", &ATTEMPTS.to_string()])??;
        let discarded = packet.attempts.iter().filter(|it| it.result == AttemptResult::Discarded);
        if discarded.count() != ATTEMPTS {
            return Err(
                format!("the session did not go as scripted: {:#?}", packet.attempts).into()
            );
        }

        let requests = server.requests();
        let is_stable = requests.iter().all(|it| it.prefix() == requests[0].prefix());
        let prefix = tokens(requests[0].prefix());
        let openings = requests.iter().map(Request::messages).filter(|it| it.len() == 1);
        let openings = Vec::from_iter(openings.map(|messages| tokens(messages.into())));
        let growth = openings[ATTEMPTS - 1] as f64 / openings[1] as f64;
        let runs = packet.report.verification.iter().flat_map(|it| &it.runs);
        let logs: usize =
            runs.map(|run| tokens(fs::read_to_string(&run.log).unwrap_or_default().into())).sum();
        let sameness = if is_stable { "the same" } else { "NOT the same" };
        println!("{api}: {} requests", requests.len());
        println!("  Prefix                 {prefix} tokens, {sameness} in all");
        println!("  Rest of each opening   {openings:?}");
        println!("  Attempt 5 / attempt 2  {growth:.2}");
        println!("  Logs of the runs       {logs} tokens");
        if !is_stable || prefix > MOST_PREFIX || growth > MOST_GROWTH {
            return Err("the context is over its limits".into());
        }
    }
    Ok(())
}

fn create(project: &Path, guides: &Path) -> Result {
    let tests = (1..=12).map(|it| {
        format!("    #[test]\n    fn takes_{it}_percent() {{\n        assert_eq!(super::discount({it}000, {it}), {});\n    }}\n", it * it * 10)
    });
    let tests = Vec::from_iter(tests).join("\n");
    let source = |body: &str| {
        format!(
            "pub fn discount(cents: u64, percent: u8) -> u64 {{\n    {body}\n}}\n\n#[cfg(test)]\nmod tests {{\n{tests}}}\n"
        )
    };
    fs::create_dir(project.join("src"))?;
    fs::write(project.join("Cargo.toml"), "[package]\nname = \"shop\"\nedition = \"2021\"\n")?;
    fs::write(project.join(".gitignore"), "/target\nCargo.lock\n")?;
    fs::write(project.join(FILE), source("cents * u64::from(percent) / 100"))?;
    for name in
        ["AGENTS.md", "CLAUDE.md", "README.md"].into_iter().filter(|it| guides.join(it).exists())
    {
        fs::copy(guides.join(name), project.join(name))?;
    }
    for arguments in ["init --quiet", "add --all", "commit --quiet --message Start"] {
        let author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"];
        succeed(Command::new("git").current_dir(project).args(author).args(arguments.split(' ')))?;
    }
    Ok(fs::write(project.join(FILE), source(MISTAKE))?)
}
