//! debugpy for breakpoints. A trace uses the interpreter's own hook, since debugpy cannot tell a
//! call that returns from one that raises.

use serde_json::{Value, json};

use super::{Debugger, Launch, Post};
use crate::copy::python;
use crate::debugging::dap::{self, Adapter, Debuggee, Shown};
use crate::execution::Execution;
use crate::results::pattern;

pub(super) struct Debugpy;
pub(super) struct Tracer;

fn start_in_every_process(launch: Launch, post: &Post) -> Result<(), String> {
    post.install("sitecustomize.py", include_str!("sitecustomize.py"))?;
    launch.environment.prepend("PYTHONPATH", post.folder.to_owned());
    launch.environment.set("PYDEVD_DISABLE_FILE_VALIDATION", "1");
    Ok(())
}

impl Debugger for Tracer {
    fn name(&self) -> &'static str {
        "Python's tracing hook"
    }

    fn is_at_hand(&self, _: &Execution) -> bool {
        true
    }

    fn attach(&self, launch: Launch, post: &Post) -> Result<(), String> {
        start_in_every_process(launch, post)
    }
}

impl Debugger for Debugpy {
    fn name(&self) -> &'static str {
        "debugpy"
    }

    fn is_at_hand(&self, execution: &Execution) -> bool {
        python::has_module(&execution.environment, "debugpy", execution.site.cancel)
    }

    fn attach(&self, launch: Launch, post: &Post) -> Result<(), String> {
        start_in_every_process(launch, post)
    }

    fn serve(&self, post: &Post) {
        dap::serve(self, post);
    }
}

impl Adapter for Debugpy {
    fn start(&self, _: &Debuggee) -> (&'static str, Value) {
        let hidden =
            json!({"special": "hide", "function": "hide", "class": "hide", "protected": "inline"});
        (
            "attach",
            json!({"justMyCode": false, "subProcess": false, "variablePresentation": hidden}),
        )
    }

    fn as_truth(&self, condition: &str) -> String {
        format!("bool({condition})")
    }

    fn show(&self, variable: &Value, text: &str) -> Shown {
        if variable["type"] != "str" && pattern!(r"^<[\w.<>]+ object at 0x\w+>$").is_match(text) {
            Shown::ByFields
        } else if text.starts_with(['[', '(']) && text.contains(" object at 0x") {
            Shown::ByItems
        } else {
            Shown::As(text.to_owned())
        }
    }
}
