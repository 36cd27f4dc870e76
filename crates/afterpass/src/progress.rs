//! One line on stderr that says what is being done. It is drawn only on a terminal.

use std::time::Duration;

use afterpass_protocol::notifications::Activity;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::render::plain;

pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_message("Reading the change")
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(100));
        Self(bar)
    }

    pub fn show(&self, activity: &Activity) {
        self.0.set_message(plain(&activity.to_string()));
    }

    /// While a question is on the screen.
    pub fn set_hidden(&self, is_hidden: bool) {
        if is_hidden != self.0.is_hidden() {
            self.0.set_draw_target(if is_hidden {
                ProgressDrawTarget::hidden()
            } else {
                ProgressDrawTarget::stderr()
            });
        }
    }

    pub fn stopping(&self) {
        self.0.set_message("Stopping");
    }
}
