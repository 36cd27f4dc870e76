//! A client of the Debug Adapter Protocol.
//!
//! Each process that wants a debugger makes a folder `process*`, and in it the folder `ready` once
//! its adapter can be reached.

mod session;
mod tracing;
mod values;
mod wire;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use self::session::Session;
use self::wire::{Fault, Wire};
use super::debuggers::{Debugger, Post};
use super::sightings::Sighting;
use super::{TICK, recorder};

pub(super) const TALLEST_STACK: u32 = 1000;

/// Where adapters differ.
pub(super) trait Adapter: Debugger {
    /// `launch` or `attach`, and its arguments.
    fn start(&self, debuggee: &Debuggee) -> (&'static str, Value);

    /// `text` is the adapter's own for `variable`.
    fn show(&self, variable: &Value, text: &str) -> Shown;

    /// An expression that gives `true` or `false`.
    fn as_truth(&self, condition: &str) -> String {
        condition.to_owned()
    }

    /// Whether a function's results are among its variables at an instruction that `is_return`.
    fn sees_results(&self) -> bool {
        false
    }

    fn is_return(&self, _instruction: &str) -> bool {
        false
    }
}

pub(super) enum Shown {
    As(String),
    ByFields,
    ByItems,
}

/// The command that an adapter is to launch. Empty for one that attaches.
#[derive(Default)]
pub(super) struct Debuggee {
    pub folder: PathBuf,
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

impl Debuggee {
    fn read(own: &Path) -> Option<Self> {
        let command = std::fs::read_to_string(own.join("command")).ok()?;
        let mut words = command.split_terminator('\0');
        let folder = PathBuf::from(words.next()?);
        let program = folder.join(words.next()?);
        Some(Self { folder, program, arguments: words.map(str::to_owned).collect() })
    }
}

pub(super) fn serve(adapter: &dyn Adapter, post: &Post) {
    let mut served = HashSet::new();
    std::thread::scope(|scope| {
        while !post.stop.is_cancelled() {
            for own in std::fs::read_dir(post.folder).into_iter().flatten().flatten() {
                let own = own.path();
                if own.join("ready").exists() && served.insert(own.clone()) {
                    scope.spawn(move || serve_one(adapter, post, &own));
                }
            }
            std::thread::sleep(TICK);
        }
    });
}

fn serve_one(adapter: &dyn Adapter, post: &Post, own: &Path) {
    let mut has_begun = false;
    let ending = Wire::connect(own, post.stop).and_then(|wire| {
        let mut session = Session::new(adapter, post, wire, own);
        session.begin(&Debuggee::read(own).unwrap_or_default())?;
        has_begun = true;
        session.follow()
    });
    let (name, remedy) = (adapter.name(), "See the run's log, and try its latest version.");
    let why = match ending {
        Ok(()) => return,
        Err(Fault::Stopped) if has_begun || recorder::lock(post.recorder).has_attached() => return,
        // Our own end of the run takes the adapter with it.
        Err(Fault::Closed) if post.stop.is_cancelled() && has_begun => return,
        Err(Fault::Stopped) => format!("{name} had not answered when the run ended. {remedy}"),
        Err(Fault::Silent) => format!("{name} stopped answering. {remedy}"),
        Err(Fault::Closed) => format!("{name} ended unexpectedly. {remedy}"),
        Err(Fault::Garbled) => format!("{name} sent something that is no debug message. {remedy}"),
        Err(Fault::Refused(why)) => {
            format!("{name} refused: {}. {remedy}", why.trim_end_matches('.'))
        }
    };
    post.report(Sighting::Failed { why });
}
