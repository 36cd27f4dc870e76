//! The tools `debug` and `trace`.

use std::sync::LazyLock;

use afterpass_protocol::{DebugRun, Recording, RecordingKind, Result};
use regex::Regex;

use super::{Arguments, Tool, refused};
use crate::Veil;
use crate::text::clip;

const MOST_HITS: usize = 20;
const CALLS: u32 = 60;
const FAILING_FRAME_TOKENS: u64 = 600;

/// A model's expression may look, but not act: running code takes a person's approval.
static ONLY_LOOKS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let text = r#""[^"\\]*"|'[^'\\]*'"#;
    let call = r"len\(|\.(?:size|length|isEmpty|equals|get)\(";
    let operator = r"[=!]==?|[<>]=?|&&|\|\||[-+*/%!.,\[\])\s]";
    Regex::new(&format!(r"^(?:{text}|\b{call}|[\w$]+|{operator})*$")).ok()
});
static ACTS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"\+\+|--|<<=|>>=|<-|__|\w["']|\b(?:new|delete|for)\b"#).ok());

pub enum DebugCall {
    Debug { at: String, condition: String, expressions: Vec<String>, run: DebugRun },
    Trace { functions: Vec<String>, run: DebugRun },
}

pub(super) fn read(tool: Tool, given: Arguments) -> Result<DebugCall> {
    let texts = |name| Vec::from_iter(given.texts(name).map(str::to_owned));
    let (run, test) = (Some(given.text("run").to_owned()), Some(given.text("test").to_owned()));
    let run = DebugRun { run, test, ..DebugRun::default() };
    if tool == Tool::Trace {
        return Ok(DebugCall::Trace {
            functions: texts("functions"),
            run: DebugRun { hits: Some(CALLS), ..run },
        });
    }
    let (condition, expressions) = (given.text("condition").to_owned(), texts("expressions"));
    if let Some(bold) = expressions.iter().chain([&condition]).find(|it| !only_looks(it)) {
        return Err(refused(format!(
            "`{bold}` could run code. Use names, fields, indexes, operators, len(), and .size(), \
             .length(), .isEmpty(), .equals() or .get()."
        )));
    }
    let hits = given.line("hits").map(|hits| hits.clamp(1, MOST_HITS) as u32);
    Ok(DebugCall::Debug {
        at: given.text("at").to_owned(),
        condition,
        expressions,
        run: DebugRun { hits, ..run },
    })
}

fn only_looks(expression: &str) -> bool {
    let matches = |pattern: &Option<Regex>, text| pattern.as_ref().map(|it| it.is_match(text));
    let code = Regex::new(r#""[^"]*"|'[^']*'"#).map(|it| it.replace_all(expression, "''"));
    matches(&ONLY_LOOKS, expression) == Some(true)
        && code.as_ref().is_ok_and(|code| matches(&ACTS, code) == Some(false))
}

pub(super) fn told(recording: &Recording) -> String {
    let mut lines = recording.lines();
    lines.extend(recording.reason.iter().chain(&recording.not_verified).cloned());
    lines.join("\n")
}

/// To follow the digests of the failures.
pub fn failing_frame(recording: &Recording, veil: &Veil) -> String {
    debug_assert_eq!(recording.kind, RecordingKind::FailingFrame);
    let values = clip(&veil.screen(&recording.lines().join("\n")), FAILING_FRAME_TOKENS);
    format!(
        "The values just before the failing line last ran:\n{}",
        crate::prompt::quoted("values", &values)
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_expression_may_look_but_not_act() {
        for fine in
            ["", "cart.items[0].price * 2 >= 10", "len(a) == 1 && b != 'x (y)'", r#"m.get("k")"#]
        {
            assert!(super::only_looks(fine), "{fine}");
        }
        for bold in [
            "save()",
            "total = 0",
            "n++",
            "n += 1",
            "(a := 1)",
            "f'{save()}'",
            "tag`x`",
            "mylen(a)",
        ] {
            assert!(!super::only_looks(bold), "{bold}");
        }
    }
}
