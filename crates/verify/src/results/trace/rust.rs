//! What a Rust test prints as it fails.

use super::{Place, State, Thrown, Trace};

impl Trace {
    pub(super) fn rust_line(&mut self, line: &str) {
        let text = line.trim();
        let panic =
            pattern!(r"^thread '(.*?)' (?:\(\d+\) )?panicked at (?:'(.*)', )?(.+?):(\d+):\d+:?$");
        if let Some(found) = panic.captures(text) {
            // Another thread's panic leads to this one. One in the same thread was caught.
            if matches!(&self.state, State::Panicked(thread) if *thread != found[1]) {
                self.start_next();
            }
            self.state = State::Panicked(super::shorten(&found[1], 200));
            let thrown = self.current();
            *thrown = Thrown { exception: Some("panic".to_owned()), ..Thrown::default() };
            thrown.frames.push(Place::new(&found[3], &found[4], None));
            return thrown.say(found.get(2).map_or("", |message| message.as_str()));
        }
        if text.starts_with("note: panic did not contain expected string") {
            let thrown = self.current();
            (thrown.message, thrown.message_is_over) = (String::new(), false);
            return thrown.say(&text["note: ".len()..]);
        }
        if !matches!(self.state, State::Panicked(_)) {
            let thrown = self.current();
            let is_error = pattern!(r"^(Error: |error[:\[]|note: test did)").is_match(text);
            if is_error && thrown.message.is_empty() {
                thrown.say(text);
            }
            if text.starts_with("--> ") || text.starts_with("note: test did") {
                thrown.mention(text);
            }
        } else if let Some(found) = pattern!(r"^at (.+?):(\d+):\d+$").captures(text) {
            let function = self.function.take();
            self.current().called_from(Place::new(&found[1], &found[2], function.as_deref()));
        } else if self.current().message_is_over {
            let function = pattern!(r"^\d+: +(?:0x\w+ - )?(.+)").captures(text);
            self.function = function.map(|found| found[1].to_owned());
        } else {
            let thrown = self.current();
            thrown.message_is_over = text == "stack backtrace:"
                || text.starts_with("note: run with")
                || (text.is_empty() && !thrown.message.is_empty());
            thrown.say(text);
        }
    }
}
