//! Delve.

use serde_json::{Value, json};

use super::{Debugger, Launch, Post, program};
use crate::debugging::dap::{self, Adapter, Debuggee, Shown};
use crate::execution::Execution;
use crate::plan::{SIDE, folders_above, text};
use crate::results::pattern;

pub(super) struct Delve;

impl Debugger for Delve {
    fn name(&self) -> &'static str {
        "Delve"
    }

    fn is_at_hand(&self, execution: &Execution) -> bool {
        program(&execution.environment, "dlv").is_some()
    }

    fn attach(
        &self,
        Launch { plan, environment, snapshot }: Launch,
        post: &Post,
    ) -> Result<(), String> {
        let adapter = program(environment, "dlv").ok_or(
            "Delve is not installed. Run `go install github.com/go-delve/delve/cmd/dlv@latest`, \
             and put `dlv` on PATH.",
        )?;
        environment.set("AFTERPASS_ADAPTER", adapter);
        let runner = post.install("runner", include_str!("runner.sh"))?;
        let runner = runner.to_string_lossy().into_owned();
        // Only the project's own modules are built unoptimised: all of Go's library would take long.
        let modules = post.watch.places.iter().filter_map(|place| {
            folders_above(&place.file).find_map(|folder| {
                let manifest = text(snapshot, folder, "go.mod");
                Some(pattern!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&manifest)?[1].to_owned())
            })
        });
        let modules = std::collections::BTreeSet::from_iter(modules);
        let unoptimised =
            modules.iter().map(|it| format!(" '-gcflags={it}/...=-N -l -dwarf=true'"));
        let flags = format!(
            "'-gcflags=-N -l -dwarf=true'{} '-ldflags=-s=false -w=false' -trimpath=false",
            String::from_iter(unoptimised)
        );
        environment.append("GOFLAGS", &flags);
        for step in &mut plan.before {
            step.env
                .insert("GOFLAGS".into(), environment.get("GOFLAGS").unwrap_or_default().into());
        }
        environment.append("GOFLAGS", &format!("'-exec={runner}'"));
        if let Some(at) = plan.command.iter().position(|word| word == "-exec") {
            plan.command
                .iter_mut()
                .skip(at + 1)
                .take(1)
                .for_each(|it| *it += &format!(" {runner}"));
        } else if plan.command.first().is_some_and(|program| program.starts_with(SIDE)) {
            plan.command.insert(0, runner);
        }
        Ok(())
    }

    fn serve(&self, post: &Post) {
        dap::serve(self, post);
    }
}

impl Adapter for Delve {
    fn start(&self, Debuggee { program, arguments, folder }: &Debuggee) -> (&'static str, Value) {
        let launch = json!({
            "mode": "exec", "program": program, "args": arguments, "cwd": folder,
            "stackTraceDepth": dap::TALLEST_STACK,
        });
        ("launch", launch)
    }

    fn show(&self, _: &Value, text: &str) -> Shown {
        // Lengths, capacities and import paths crowd out the values.
        let noise = pattern!(r#"("(?:\\.|[^"\\])*")| len: \d+, cap: \d+,|[\w.-]+/"#);
        Shown::As(noise.replace_all(text, "$1").into_owned())
    }

    fn is_return(&self, instruction: &str) -> bool {
        instruction.split_whitespace().next() == Some("RET")
    }

    fn sees_results(&self) -> bool {
        true
    }
}
