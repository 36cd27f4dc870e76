//! Which errors a file raises, returns, wraps and declares.

use afterpass_syntax::{Family, TokenClass};

use super::Topic;
use super::reading::{Reading, Shape, is_capital};

/// The value for Go's and Rust's errors that are only a message.
pub const STANDARD_WAY: &str = "a plain message";
pub const KEPT: &str = "kept";
/// How far above a `throw` its `catch` is looked for.
const HANDLER_LINES: u32 = 12;

pub(super) fn read(reading: &mut Reading, shapes: &[Shape]) {
    for at in 0..reading.tokens.len() {
        match reading.family {
            Family::Go if reading.is(at, TokenClass::Name) => go(reading, at),
            Family::Rust if reading.is(at, TokenClass::Name) => rust(reading, at),
            _ if reading.is(at, TokenClass::Syntax)
                && matches!(reading.text(at), "raise" | "throw") =>
            {
                thrown(reading, at);
            }
            _ if reading.is(at, TokenClass::Syntax) && reading.text(at) == "new" => {
                handed_on(reading, at)
            }
            _ => {}
        }
    }
    let is_error = |name: &str| name.ends_with("Error") || name.ends_with("Exception");
    for shape in shapes {
        if let Some(parent) =
            shape.supertypes.first().filter(|it| is_error(it) || is_error(shape.name))
        {
            reading.see(Topic::ErrorParent, shape.name, parent, shape.definition.name);
        }
    }
}

fn thrown(reading: &mut Reading, keyword: usize) {
    let start = keyword + 1 + usize::from(reading.text(keyword + 1) == "new");
    let (path, next) = reading.path(start);
    let name = path.iter().rfind(|it| is_capital(it));
    let Some(name) = name.filter(|_| reading.line(start) == reading.line(keyword)) else { return };
    let span = reading.span(keyword..next);
    reading.see(Topic::Raise, "", name, span);

    let Some(caught) = caught(reading, keyword) else { return };
    let end = if reading.text(next) == "(" { reading.closed(next) } else { next };
    let is_kept = match reading.family {
        Family::Python => reading.text(end) == "from",
        _ => (next..end).any(|at| reading.text(at) == caught && reading.text(at + 1) != "."),
    };
    reading.see(Topic::Cause, "", if is_kept { KEPT } else { "lost" }, span);
}

/// As in `orElseThrow(() -> new …)` and `reject(new …)`.
fn handed_on(reading: &mut Reading, keyword: usize) {
    let (path, next) = reading.path(keyword + 1);
    let is_handed = reading.before(keyword) == "->"
        || reading.before(keyword) == "("
            && matches!(reading.text(keyword.wrapping_sub(2)), "reject" | "next");
    if let Some(name) =
        path.last().filter(|it| is_handed && (it.ends_with("Error") || it.ends_with("Exception")))
    {
        reading.see(Topic::Raise, "", name, reading.span(keyword..next));
    }
}

/// The name of the error whose handler directly holds that token. In Python it may be empty.
fn caught<'a>(reading: &Reading<'a>, at: usize) -> Option<&'a str> {
    let (text, line) = (&reading.document.text, reading.line(at));
    let indentation = |line| text.line(line).find(|it: char| !it.is_whitespace());
    let mut above = (line.saturating_sub(HANDLER_LINES).max(1)..line).rev();
    let head = text
        .line(above.find(|&it| indentation(it).is_some() && indentation(it) < indentation(line))?);
    if reading.family == Family::Python {
        return head.trim_start().starts_with("except").then_some("");
    }
    let inside = head.split_once("catch")?.1.trim_start().strip_prefix('(')?.split(')').next()?;
    inside.split(':').next()?.split_whitespace().next_back()
}

fn go(reading: &mut Reading, at: usize) {
    if !matches!(reading.before(at), "return" | "," | "&") {
        return;
    }
    let (path, next) = reading.path(at);
    let is_standard = || {
        let mut imports = reading.document.facts.imports.iter();
        imports.any(|it| it.module == "errors" && it.binding.as_deref() == Some("errors"))
    };
    let value = match (&path[..], reading.text(next)) {
        (["fmt", "Errorf"], "(") => STANDARD_WAY,
        (["errors", "New"], "(") if is_standard() => STANDARD_WAY,
        ([.., "Is" | "As" | "Unwrap" | "Join" | "Error"], "(") => return,
        ([package, _], "(" | "{") if package.contains("err") && package.len() > 3 => package,
        ([.., name], "{") if name.ends_with("Error") => name,
        ([.., name], "(") if name.ends_with("Error") && name.to_lowercase().starts_with("new") => {
            &name[3..]
        }
        _ => return,
    };
    if !reading.document.text.line(reading.line(at)).trim_start().starts_with("return") {
        return;
    }
    let span = reading.span(at..next);
    reading.see(Topic::Raise, "", if value.is_empty() { "Error" } else { value }, span);
    if path == ["fmt", "Errorf"] && (next..reading.closed(next)).any(|it| reading.text(it) == "err")
    {
        let is_kept = reading.text(next + 1).contains("%w");
        reading.see(Topic::Cause, "", if is_kept { KEPT } else { "lost" }, span);
    }
}

fn rust(reading: &mut Reading, at: usize) {
    let value = match (reading.text(at), reading.text(at + 1)) {
        ("anyhow", "::") if reading.text(at + 3) == "!" => "anyhow".to_owned(),
        ("anyhow" | "bail", "!") => "anyhow".to_owned(),
        ("Result", "<") if fails_with_text(reading, at + 1) => STANDARD_WAY.to_owned(),
        ("Err", "(") if !matches!(reading.text(reading.closed(at + 1)), "=>" | "=" | "if") => {
            let path = reading.path(at + 2).0;
            match path.iter().position(|it| is_capital(it)) {
                _ if reading.is(at + 2, TokenClass::Text) || path == ["format"] => {
                    STANDARD_WAY.to_owned()
                }
                Some(name) if !matches!(path[name], "Box" | "Self" | "From") => {
                    path[name.saturating_sub(1)..=name].join("::")
                }
                _ => return,
            }
        }
        _ => return,
    };
    reading.see(Topic::Raise, "", &value, reading.span(at..at + 1));
}

/// As in `Result<T, String>`, whose comma is no token.
fn fails_with_text(reading: &Reading, open: usize) -> bool {
    let mut depth = 0;
    let close = (open..open + 24).find(|&at| {
        depth += i32::from(reading.text(at) == "<") - i32::from(reading.text(at) == ">");
        depth == 0
    });
    reading.before(open - 1) == "->"
        && close.is_some_and(|at| at > open + 2 && reading.before(at) == "String")
}
