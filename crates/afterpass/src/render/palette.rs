//! Colour, where it is wanted.

use std::fmt::Display;

use afterpass_protocol::Severity;
use anstyle::{AnsiColor, Style};

#[derive(Clone, Copy)]
pub struct Palette {
    pub colour: bool,
}

impl Palette {
    pub fn strong(self, text: impl Display) -> String {
        self.paint(Style::new().bold(), text)
    }

    pub fn faint(self, text: impl Display) -> String {
        self.paint(Style::new().dimmed(), text)
    }

    pub fn good(self, text: impl Display) -> String {
        self.paint(AnsiColor::Green.on_default().bold(), text)
    }

    pub fn bad(self, text: impl Display) -> String {
        self.paint(AnsiColor::Red.on_default().bold(), text)
    }

    pub fn severity(self, severity: Severity, text: impl Display) -> String {
        let colour = match severity {
            Severity::Low => AnsiColor::Blue,
            Severity::Medium => AnsiColor::Yellow,
            Severity::High | Severity::Critical => AnsiColor::Red,
        };
        self.paint(colour.on_default().bold(), text)
    }

    pub fn patch_line(self, line: &str) -> String {
        let style = match line.as_bytes() {
            [b'd', ..] | [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => {
                Style::new().bold()
            }
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        self.paint(style, line)
    }

    fn paint(self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}
