//! `afterpass lsp`: this process's streams and environment, lent to an editor's connection.

use afterpass_protocol::{Error, Result};
use afterpass_server::lsp::{Ending, relay};

use crate::args::Args;
use crate::commands::Status;
use crate::signals::Signals;
use crate::terminal;

pub fn run(args: &Args) -> Result<Status> {
    let caller = terminal::caller(args.directory.as_deref())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::io("start the runtime", error))?;
    let ending = runtime.block_on(async {
        let mut signals = Signals::listen()?;
        relay(caller, args.no_daemon, tokio::io::stdin(), tokio::io::stdout(), signals.next()).await
    });
    // A read of stdin cannot be cancelled, and an editor may keep it open after `exit`.
    runtime.shutdown_background();
    Ok(if ending? == Ending::Orderly { Status::Fine } else { Status::Failed })
}
