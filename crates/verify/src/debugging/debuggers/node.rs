//! Node's inspector, used from inside each process, so that no port is opened.

use super::{Debugger, Launch, Post};
use crate::execution::Execution;

pub(super) struct Inspector;

impl Debugger for Inspector {
    fn name(&self) -> &'static str {
        "Node's inspector"
    }

    fn is_at_hand(&self, _: &Execution) -> bool {
        true
    }

    fn attach(&self, launch: Launch, post: &Post) -> Result<(), String> {
        post.install("source_maps.cjs", include_str!("source_maps.cjs"))?;
        let probe = post.install("probe.cjs", include_str!("probe.cjs"))?;
        launch.environment.append("NODE_OPTIONS", &format!("--require {probe:?}"));
        Ok(())
    }
}
