//! Python's tracebacks and pytest's: the cause comes first, and the innermost frame last.

use super::{Place, State, Trace};

impl Trace {
    pub(super) fn python_line(&mut self, line: &str) {
        // An exception group draws a bar before each line.
        let line = pattern!(r"^ +[|+] ").find(line).map_or(line, |bar| &line[bar.end()..]);
        let text = line.trim_start();
        if text.starts_with("The above exception was the direct cause")
            || text.starts_with("During handling of the above exception")
        {
            return self.start_next();
        }
        // pytest marks the exception's own lines.
        let is_marked = pattern!(r"^E( {3}|$)|^ {8,}E ").is_match(line);
        let line = if is_marked { &text[1..] } else { line };
        let text = line.trim_start();
        let indent = line.len() - text.len();
        let has_message = !self.current().message.is_empty();

        if let Some(found) = pattern!(r#"^File "(.+)", line (\d+)(?:, in (.+))?$"#).captures(text) {
            if !has_message {
                let function = found.get(3).map(|name| name.as_str());
                self.current().calls(Place::new(&found[1], &found[2], function));
                self.state = State::BelowFrame(indent);
            }
        } else if !is_marked && let Some(found) = pytest_place().captures(text) {
            let defined = self.function.take();
            let function = found.get(3).map(|name| name.as_str()).or(defined.as_deref());
            let thrown = self.current();
            thrown.calls(Place::new(&found[1], &found[2], function));
            thrown.message_is_over = has_message;
            if let Some(class) = found.get(4) {
                thrown.exception.get_or_insert_with(|| class.as_str().to_owned());
            }
        } else if has_message {
            let goes_on = is_marked || self.state != State::Plain;
            let thrown = self.current();
            thrown.message_is_over |= text.is_empty() || !goes_on || text.starts_with("+-");
            thrown.say(text);
        } else if !text.is_empty() && self.is_heading(indent, is_marked) {
            let class =
                pattern!(r"^((?:[\w<>]+\.)*_?[A-Z]\w*|(?:\w+\.)+\w+)(?::|$)").captures(text);
            let class = class.map(|found| super::shorten(&found[1], 200));
            let thrown = self.current();
            thrown.exception =
                class.or_else(|| text.starts_with("assert ").then(|| "AssertionError".to_owned()));
            thrown.say(text);
        } else if self.function.is_none()
            && let Some(found) = pattern!(r"^(?:async )?def (\w+)").captures(text)
        {
            self.function = Some(found[1].to_owned());
        }
    }

    fn is_heading(&self, indent: usize, is_marked: bool) -> bool {
        match self.state {
            State::BelowFrame(frame) => indent < frame.max(1),
            _ => is_marked,
        }
    }
}

/// Ends a frame in the long form, with the exception's class, and starts one in the short form.
fn pytest_place() -> &'static regex::Regex {
    pattern!(r"^((?:[^\s:]+|[./][^:]+)\.\w+):(\d+)(?::(?: in (\S+)| ([A-Za-z_]\w{0,99}))?)?$")
}
