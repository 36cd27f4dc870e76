//! The `afterpass` command: arguments in, rendered answers out.
//!
//! It never knows anything that the protocol does not offer.

mod approval;
mod args;
mod commands;
mod daemon;
mod github;
mod hook;
mod lsp;
mod progress;
mod render;
mod signals;
mod terminal;

use std::process::ExitCode;

use afterpass_protocol::{Error, ErrorKind, Result};
use clap::Parser;

use crate::args::Args;
use crate::commands::Status;

/// It also serves tree-sitter, whose parse is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // So that a project's code cannot read keys out of this process, even without a sandbox.
    afterpass_platform::hide_own_memory();
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(error) => return refuse_arguments(&error),
    };
    let wants_json = args.format == args::Format::Json;
    let status = run(args).unwrap_or_else(|error| {
        terminal::tell(&render::error(&error, terminal::stderr_palette()));
        if wants_json {
            print_json(&error);
        }
        Status::CouldNotRun
    });
    ExitCode::from(status as u8)
}

fn run(args: Args) -> Result<Status> {
    if let args::Command::Daemon(args::Daemon::Serve { plan }) = &args.command {
        return afterpass_server::daemon::run(plan).map(|()| Status::Fine);
    }
    if let args::Command::Lsp { .. } = args.command {
        return lsp::run(&args);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::io("start the runtime", error))?;
    let status = runtime.block_on(commands::run(args));
    // A thread may still be reading stdin.
    runtime.shutdown_background();
    status
}

/// Help and the version arrive here too.
fn refuse_arguments(error: &clap::Error) -> ExitCode {
    // It fails only when its reader has left.
    error.print().ok();
    if !error.use_stderr() {
        return ExitCode::SUCCESS;
    }
    let words: Vec<_> = std::env::args_os().collect();
    // To a coding agent, 2 from its hook means "go back to work".
    let is_hook = words.get(1).is_some_and(|word| word == "hook")
        || words.windows(2).any(|pair| pair[0] == "hook" && pair[1] == "stop");
    if is_hook {
        return ExitCode::FAILURE;
    }
    let wants_json = words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair[0] == "--format" && pair[1] == "json");
    if wants_json {
        let message = error.to_string();
        let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let error = Error::new(ErrorKind::Usage, cause, "`afterpass --help` shows the usage.");
        print_json(&error);
    }
    ExitCode::from(Status::CouldNotRun as u8)
}

fn print_json(error: &Error) {
    // Should stdout fail too, stderr and the exit status have already told.
    terminal::print(&render::json_error(error)).ok();
}
