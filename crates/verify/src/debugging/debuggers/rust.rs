//! lldb-dap, for what Cargo runs.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Debugger, Launch, Post, program};
use crate::debugging::dap::{self, Adapter, Debuggee, Shown};
use crate::environment::Environment;
use crate::execution::Execution;
use crate::plan::file_name;

pub(super) struct Lldb;

/// Debian and Ubuntu add the version to its name.
fn adapter(environment: &Environment) -> Option<PathBuf> {
    let versioned = (18..40).rev().map(|version| format!("lldb-dap-{version}"));
    ["lldb-dap".to_owned()].into_iter().chain(versioned).find_map(|it| program(environment, &it))
}

impl Debugger for Lldb {
    fn name(&self) -> &'static str {
        "lldb-dap"
    }

    fn is_at_hand(&self, execution: &Execution) -> bool {
        adapter(&execution.environment).is_some()
    }

    fn attach(&self, Launch { plan, environment, .. }: Launch, post: &Post) -> Result<(), String> {
        let adapter = adapter(environment)
            .ok_or("lldb-dap is not installed. Install LLDB 18 or later, and put it on PATH.")?;
        environment.set("AFTERPASS_ADAPTER", adapter);
        // LLDB would otherwise ask a server for the system's symbols.
        environment.set("DEBUGINFOD_URLS", "");
        for profile in ["DEV", "TEST"] {
            environment.set(&format!("CARGO_PROFILE_{profile}_DEBUG"), "full");
        }
        let runner = post.install("runner", include_str!("runner.sh"))?;
        let cargo =
            plan.command.iter().position(|word| file_name(word) == "cargo").ok_or(format!(
                "`{}` does not start Cargo itself. Choose a run configuration that does.",
                plan.name
            ))?;
        let has_toolchain = plan.command.get(cargo + 1).is_some_and(|it| it.starts_with('+'));
        let setting = format!("--config=target.'cfg(all())'.runner=[{runner:?}]");
        plan.command.insert(cargo + 1 + usize::from(has_toolchain), setting);
        Ok(())
    }

    fn blind_spot(&self) -> Option<&'static str> {
        Some("The results of Rust functions are not recorded.")
    }

    fn serve(&self, post: &Post) {
        dap::serve(self, post);
    }
}

impl Adapter for Lldb {
    fn start(&self, Debuggee { program, arguments, folder }: &Debuggee) -> (&'static str, Value) {
        // Containers seldom allow a debugger to turn off address randomisation.
        let launch = json!({
            "program": program, "args": arguments, "cwd": folder, "disableASLR": false,
            "preRunCommands": ["settings set target.disable-aslr false"],
            "initCommands": [
                "script import os, subprocess; \
                 etc = subprocess.getoutput('rustc --print sysroot') + '/lib/rustlib/etc/'; \
                 os.path.isdir(etc) and [lldb.debugger.HandleCommand(it) for it in \
                 ['command script import \"%slldb_lookup.py\"' % etc, 'command source -s true \"%slldb_commands\"' % etc]]",
            ],
        });
        ("launch", launch)
    }

    fn show(&self, variable: &Value, text: &str) -> Shown {
        let is_bare = text.is_empty() || text.contains(" @ 0x") || text.starts_with("0x");
        match variable["variablesReference"].as_u64() {
            Some(1..) if text.starts_with("size=") => Shown::ByItems,
            Some(1..) if is_bare => Shown::ByFields,
            _ => Shown::As(text.to_owned()),
        }
    }
}
