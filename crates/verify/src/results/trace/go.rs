//! What a Go test logs, or the goroutines after its panic.

use super::{Place, Thrown, Trace};

impl Trace {
    pub(super) fn go_line(&mut self, line: &str) {
        let (thrown, text) = (&mut self.first, line.trim());
        let has_crashed = thrown.exception.is_some();
        if let Some(found) = pattern!(r"^(panic|fatal error): ").captures(line) {
            if !has_crashed {
                *thrown = Thrown { exception: Some(found[1].to_owned()), ..Thrown::default() };
                thrown.say(&pattern!(r" \[recovered.*\]$").replace(text, ""));
                thrown.message_is_over = true;
            }
        } else if let Some(found) =
            pattern!(r"^(?:\t| {6})(\S.*\.go):(\d+)(?: \+0x\w+.*)?$").captures(line.trim_end())
        {
            thrown.called_from(Place::new(&found[1], &found[2], self.function.take().as_deref()));
        } else if !has_crashed
            && let Some(found) = pattern!(r"^\s+(\S+\.go|/.+?\.go):(\d+):(?: |$)").captures(line)
        {
            // `Log` and `Error` print alike, and the last is the likeliest to be the error.
            (thrown.message, thrown.message_is_over) = (String::new(), false);
            thrown.mentions = vec![Place::new(&found[1], &found[2], None)];
            thrown.say(text);
        } else if line.starts_with("        ") && !thrown.message.is_empty() {
            // These lines of testify's say where, not what.
            if !pattern!(r"^(Error Trace:|Test: |/.*\.go:\d+$)").is_match(text) {
                thrown.say(text);
            }
        } else {
            thrown.message_is_over |= !thrown.message.is_empty();
            let call = pattern!(r"^(\S+)\([^()]*\)$").captures(text);
            self.function = call.map(|found| found[1].to_owned());
        }
    }
}
