//! What one failure printed: its exception, message and frames, read line by line in bounded space.

mod go;
mod python;
mod rust;
mod stack;

use super::shorten;

/// Leaves room for the copy's path, which is taken out later.
const LONGEST_TEXT: usize = 1000;
/// Only the innermost frame of each file is kept.
const MOST_FILES: usize = 100;
const MOST_MENTIONS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Style {
    /// A heading and then `at` lines, as on the JVM and in JavaScript. Also any unknown text.
    #[default]
    Stack,
    Python,
    Rust,
    Go,
}

/// A line of a file, as the runner names it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub path: String,
    pub line: u32,
    pub function: Option<String>,
    /// Of a JVM frame, whose `path` is only a file's name.
    pub package: Option<String>,
}

impl Place {
    fn new(path: &str, line: &str, function: Option<&str>) -> Self {
        let function = function.map(|name| shorten(name, 200));
        let path = path[..path.floor_char_boundary(LONGEST_TEXT)].to_owned();
        Self { path, line: line.parse().unwrap_or(0), function, package: None }
    }

    fn shares_file_with(&self, other: &Self) -> bool {
        self.path == other.path && self.package == other.package
    }
}

/// One exception of a chain.
#[derive(Clone, Debug, Default)]
pub(crate) struct Thrown {
    pub exception: Option<String>,
    pub message: String,
    /// Innermost first.
    pub frames: Vec<Place>,
    /// Places in the text that are no frames, such as a syntax error's.
    pub mentions: Vec<Place>,
    message_is_over: bool,
}

impl Thrown {
    fn say(&mut self, text: &str) {
        if !self.message_is_over && self.message.len() < LONGEST_TEXT {
            self.message = shorten(&format!("{} {text}", self.message), LONGEST_TEXT);
        }
    }

    /// For traces that start with the innermost frame.
    fn called_from(&mut self, place: Place) {
        self.message_is_over = true;
        if self.frames.len() < MOST_FILES
            && !self.frames.iter().any(|it| it.shares_file_with(&place))
        {
            self.frames.push(place);
        }
    }

    /// For traces that end with it.
    fn calls(&mut self, mut place: Place) {
        // pytest names no function for a comprehension, which shares its caller's line.
        let caller =
            self.frames.first().filter(|it| it.shares_file_with(&place) && it.line == place.line);
        place.function = place.function.or(caller.and_then(|it| it.function.clone()));
        self.frames.retain(|it| !it.shares_file_with(&place));
        self.frames.insert(0, place);
        self.frames.truncate(MOST_FILES);
    }

    /// Notes the place that `line` names, in any compiler's spelling.
    fn mention(&mut self, line: &str) {
        let place = pattern!(
            r#"((?:(?:file://)?/[^:()'"`]+|[^\s:()'"`\[]+)\.[a-zA-Z]\w*)(?::(?:line |\[| \()?(\d+)|\((\d+),\d+\)|: .*\((\d+):\d+\)$)"#
        );
        if self.mentions.len() < MOST_MENTIONS
            && let Some(found) = place.captures(line)
            && let Some(number) = found.iter().skip(2).flatten().next()
        {
            self.mentions.push(Place::new(&found[1], number.as_str(), None));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    style: Style,
    /// The two ends of a chain, in the order of the text. What lies between them is dropped.
    first: Thrown,
    last: Option<Thrown>,
    /// What an earlier line said of the next frame: its function.
    function: Option<String>,
    state: State,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Plain,
    /// What has been said gives way to the next exception's heading.
    Preamble,
    /// In a JVM exception's `Suppressed:` block.
    Aside,
    /// After a Python frame with this indent. The next line with less is the heading.
    BelowFrame(usize),
    /// After a Rust panic in this thread.
    Panicked(String),
}

impl Trace {
    pub fn new(style: Style) -> Self {
        Self { style, ..Self::default() }
    }

    /// Reads a whole text, in the style that it shows.
    pub fn of(text: &str) -> Self {
        let signs = [
            (Style::Stack, pattern!(r"(?m)^\s*at [^\n]+\([\w$-]+\.(java|kt|scala|groovy):\d+\)")),
            (
                Style::Python,
                pattern!(
                    r#"(?m)^[\s|E]*File "[^"\n]+", line \d+|^\s*\S+\.py:\d+:( in \S+| \w+| )?\r?$"#
                ),
            ),
            (Style::Rust, pattern!(r"(?m)^\s*thread '.*' (\(\d+\) )?panicked at ")),
            (Style::Go, pattern!(r"(?m)^\s+\S+\.go:\d+(: | \+0x|$)")),
        ];
        let style = signs.iter().find(|(_, sign)| sign.is_match(text));
        let mut trace = Self::new(style.map_or(Style::Stack, |(style, _)| *style));
        text.lines().for_each(|line| trace.line(&super::plain(line)));
        trace
    }

    pub fn mentioning(line: &str) -> Self {
        let mut trace = Self::default();
        trace.first.mention(line);
        trace
    }

    pub fn line(&mut self, line: &str) {
        match self.style {
            Style::Stack => self.stack_line(line),
            Style::Python => self.python_line(line),
            Style::Rust => self.rust_line(line),
            Style::Go => self.go_line(line),
        }
    }

    pub fn style(&self) -> Style {
        self.style
    }

    /// What ended the test, and the root cause of that.
    pub fn chain(&self) -> (&Thrown, Option<&Thrown>) {
        match (&self.last, self.style) {
            (Some(last), Style::Python | Style::Rust) => (last, Some(&self.first)),
            (last, _) => (&self.first, last.as_ref()),
        }
    }

    pub fn message(&self) -> &str {
        &self.chain().0.message
    }

    /// Keeps only the few innermost files.
    pub fn shrink(&mut self) {
        for thrown in [&mut self.first].into_iter().chain(&mut self.last) {
            thrown.frames.truncate(8);
            thrown.frames.shrink_to_fit();
        }
    }

    fn current(&mut self) -> &mut Thrown {
        self.last.as_mut().unwrap_or(&mut self.first)
    }

    fn start_next(&mut self) {
        (self.last, self.function, self.state) = (Some(Thrown::default()), None, State::Plain);
    }
}
