//! Traces of the JVM and of JavaScript: a heading, frames from the innermost, and then the causes.

use super::{Place, State, Thrown, Trace};

impl Trace {
    pub(super) fn stack_line(&mut self, line: &str) {
        let mut text = line.trim();
        if let Some(found) = pattern!(r"^(?:Caused by|\[cause\]|cause): +|^Cause:$").find(text) {
            // A suppressed exception indents its own causes.
            if self.state == State::Aside && line.starts_with('\t') {
                return;
            }
            // Node's test runner wraps whatever a test throws.
            if self.first.message.contains("[ERR_TEST_FAILURE]") {
                *self = Self::default();
            } else {
                self.start_next();
            }
            text = &text[found.end()..];
        } else if text.starts_with("Suppressed: ") {
            self.state = State::Aside;
        }
        if text.is_empty() || self.state == State::Aside || text == "● Test suite failed to run" {
            return;
        }
        if let Some(frame) = text.strip_prefix("at ") {
            if let Some(place) = place(frame) {
                return self.current().called_from(place);
            }
            // A frame without a line, unless it is prose that starts with "at".
            self.current().message_is_over |= frame.ends_with(')');
        } else if let Some(frame) = text.strip_prefix("❯ ") {
            // Vitest puts only a space between function and path, and either may hold one.
            let named = frame.split_once(' ').map(|(name, place)| format!("{name} ({place})"));
            let places = place(frame).into_iter().chain(named.as_deref().and_then(place));
            return places.for_each(|place| self.current().called_from(place));
        }
        self.prose(text);
    }

    fn prose(&mut self, text: &str) {
        let is_first = self.current().message.is_empty() && self.current().frames.is_empty();
        let heading = exception(text).filter(|_| is_first || self.state == State::Preamble);
        let is_preamble = pattern!(r"^(\S+|/.+):\d+$|^Jest encountered an unexpected token");
        if heading.is_some() {
            self.state = State::Plain;
            let mentions = std::mem::take(&mut self.current().mentions);
            *self.current() = Thrown { exception: heading, mentions, ..Thrown::default() };
        } else if is_first && is_preamble.is_match(text) {
            self.state = State::Preamble;
        }
        let thrown = self.current();
        // Gradle's short form.
        if let Some(found) =
            pattern!(r"^([\w$.]+) at (\S+):(\d+)$").captures(text).filter(|_| is_first)
        {
            thrown.exception = Some(found[1].to_owned());
            thrown.say(&found[1]);
            return thrown.called_from(Place::new(&found[2], &found[3], None));
        }
        if pattern!(r"^>? *\d+ *\||^\|").is_match(text) {
            thrown.message_is_over = true;
            return;
        }
        // Mocha repeats an assertion's values below its message.
        thrown.message_is_over |= text == "+ expected - actual" || text == "Require stack:";
        if thrown.frames.is_empty() {
            thrown.mention(text);
        }
        thrown.say(text);
    }
}

/// The class that a line such as `TypeError: x is null` starts with.
fn exception(text: &str) -> Option<String> {
    let heading = pattern!(
        r#"^(?:Exception in thread ".*" |\[)?((?:[a-z]\w*\.)+[A-Z][\w$]*|[\w$.]*(?:Error|Exception|Throwable|Failure))(?: \[(\w+)\])?(?::|$)"#
    );
    let found = heading.captures(text)?;
    // Node writes `Error [PriceError]`, but also `TypeError [Error]` and `Error [ERR_CODE]`.
    let name = found.get(2).map(|name| name.as_str());
    let name = name.filter(|name| &found[1] == "Error" && name.contains(char::is_lowercase));
    Some(super::shorten(name.unwrap_or(&found[1]), 200))
}

/// Reads what follows `at`.
fn place(frame: &str) -> Option<Place> {
    let jvm = pattern!(
        r"^(?:[\w.@-]*/)*((?:([\w$.]+)\.)?[\w$-]+\.[^.]+)\(([^:()/\\]+):(\d+)\)(?: ~?\[.*\])?$"
    );
    if let Some(found) = jvm.captures(frame) {
        let package = Some(super::shorten(found.get(2).map_or("", |it| it.as_str()), 200));
        return Some(Place { package, ..Place::new(&found[3], &found[4], Some(&found[1])) });
    }
    let script = pattern!(r"^(?:async )?(?:(.+?) \((.+?):(\d+):\d+\)|(.+?):(\d+):\d+)(?: \{|,)?$");
    if let Some(found) = script.captures(frame) {
        return Some(match found.get(1) {
            Some(function) => Place::new(&found[2], &found[3], Some(function.as_str())),
            None => Place::new(&found[4], &found[5], None),
        });
    }
    let found = pattern!(r"^(.+?)\(.*\) in (.+):line (\d+)$").captures(frame)?;
    Some(Place::new(&found[2], &found[3], Some(&found[1])))
}
