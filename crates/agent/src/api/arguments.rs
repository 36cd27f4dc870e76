//! Reads the JSON that models write, wherever it can mean only one thing.

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::{Map, Value};

use super::Call;

type Arguments = Result<Map<String, Value>, String>;

/// A text that is cut short is never completed: half an edit is another edit.
pub(crate) fn read(text: &str) -> Arguments {
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    let value = lenient(text).or_else(|| lenient(enclosed(text)?));
    value.map_or_else(|| Err(text.to_owned()), |value| of(&value))
}

pub(crate) fn of(value: &Value) -> Arguments {
    match value {
        Value::Object(arguments) => Ok(arguments.clone()),
        Value::Null => Ok(Map::new()),
        Value::String(text) if text.contains('{') => read(text),
        other => Err(other.to_string()),
    }
}

/// The object that a message holds, with or without words around it.
pub(crate) fn object_in_text(text: &str) -> Option<Map<String, Value>> {
    let text = text.rsplit("</think>").next()?;
    let fenced = text.split("```").skip(1).step_by(2).map(|it| it.trim_start_matches("json"));
    let braced = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
    let whole = braced.and_then(lenient).into_iter();
    let mut objects = whole.chain(fenced.filter_map(lenient)).filter_map(|it| of(&it).ok());
    let first = objects.next()?;
    objects.all(|other| other == first).then_some(first)
}

/// A call that a server has left in the message, if the message ends with it.
pub(crate) fn call_in_text(text: &str, is_tool: impl Fn(&str) -> bool) -> Option<Call> {
    let value = lenient(text).or_else(|| lenient(enclosed(text)?))?;
    let name = value["name"].as_str().filter(|name| is_tool(name))?.to_owned();
    let arguments = ["arguments", "parameters", "input"].iter().find_map(|key| value.get(key))?;
    Some(Call { id: String::new(), name, arguments: of(arguments), extra: Value::Null })
}

/// Takes trailing commas, single quotes, bare keys, and line breaks inside strings.
fn lenient(text: &str) -> Option<Value> {
    let loose = || {
        let is_object =
            text.trim_start().starts_with('{') && text.matches(['{', '[']).count() < 200;
        is_object.then(|| parse_to_serde_value::<Value>(text, &ParseOptions::default()).ok())?
    };
    serde_json::from_str(text).ok().or_else(loose)
}

/// What lies in the code fence or the tag that ends `text`.
fn enclosed(text: &str) -> Option<&str> {
    [("```", "```"), ("<tool_call>", "</tool_call>")].into_iter().find_map(|(open, close)| {
        let inner = text.trim_end().strip_suffix(close)?.split_once(open)?.1;
        Some(inner.strip_prefix("json").unwrap_or(inner))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_unambiguous_is_read() {
        for text in [
            r#"{"old": "a\nb"}"#,
            "```json\n{\"old\": \"a\\nb\"}\n```",
            r#""{\"old\": \"a\\nb\"}""#,
            "{old: 'a\\nb',}",
            "{\"old\": \"a\nb\"}",
        ] {
            assert_eq!(read(text).map(Value::from), Ok(json!({"old": "a\nb"})), "{text}");
        }
        for text in [r#"{"old": "a"#, r#"{"old": "a""#, r#"{"a": 1}{"a": 2}"#, "[1]", "words"] {
            assert!(read(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_call_in_the_message_counts_only_if_it_is_the_one_and_names_a_tool() {
        let call = r#"{"name": "check", "arguments": {}}"#;
        let is_found = |text: &str| call_in_text(text, |name| name == "check").is_some();
        assert!(is_found(&format!("I will look.\n```json\n{call}\n```")));
        assert!(is_found(&format!("<tool_call>{call}</tool_call>")));
        assert!(!is_found(&format!("```{call}``` or ```{call}```")));
        assert!(!is_found(&call.replace("check", "other")));
    }
}
