//! Why a request got no reply, and whether another try could help.

use std::time::{Duration, SystemTime};

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::text::gist;

const QUOTED: usize = 300;

#[derive(Debug, PartialEq)]
pub(crate) enum Fault {
    /// `wait` is what the server asks for.
    Passing {
        why: String,
        wait: Option<Duration>,
    },
    Unreachable(String),
    WrongKey(String),
    /// The model's name, or the address.
    NotFound(String),
    ContextTooLong(String),
    /// The limit on the output has another name here.
    LimitName(String),
    LimitTooHigh(String),
    NoTemperature(String),
    NoTools(String),
    /// Not an answer of this API's.
    Foreign(String),
    Other(String),
    OutOfTime,
    Cancelled,
}

impl Fault {
    pub(super) fn of_status(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = if json.is_array() { &json[0] } else { &json };
        let said = gist(message(json).unwrap_or(body), QUOTED);
        let why = format!("HTTP {status}{}{said}", if said.is_empty() { "" } else { ": " });
        let says = |pattern: &str| Regex::new(pattern).is_ok_and(|it| it.is_match(body));
        match status {
            401 | 403 => Self::WrongKey(why),
            300..=399 | 404 | 405 => Self::NotFound(why),
            429 if says("insufficient_quota") => Self::Other(why),
            408 | 409 | 429 => Self::Passing { why, wait: wait(headers) },
            413 => Self::ContextTooLong(why),
            _ if says(
                r"(?i)context[ _](length|size|window|limit)|prompt is too long|too many tokens|input is too long",
            ) =>
            {
                Self::ContextTooLong(why)
            }
            _ if says(r"(?i)not support tool|tool.{0,40}(requires|not supported)") => {
                Self::NoTools(why)
            }
            500.. => Self::Passing { why, wait: wait(headers) },
            _ if says("(?i)temperature") => Self::NoTemperature(why),
            _ if says(
                r"(?is)(unsupported|unrecognized|unknown|not permitted|not supported).*max_(completion_)?tokens",
            ) =>
            {
                Self::LimitName(why)
            }
            _ if says(r"(?is)max_(completion_)?tokens.*(too large|maximum|less than|at most)") => {
                Self::LimitTooHigh(why)
            }
            _ if says(r"(?i)api.key") => Self::WrongKey(why),
            _ if says(r"(?i)model.{0,80}(not found|not exist)|(invalid|unknown) model") => {
                Self::NotFound(why)
            }
            _ => Self::Other(why),
        }
    }

    /// An error that came with status 200.
    pub(super) fn in_body(body: &Value) -> Self {
        let error = &body["error"];
        let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = code.filter(|&code| code >= 400).unwrap_or(match error["type"].as_str() {
            Some("invalid_request_error") => 400,
            Some("authentication_error" | "permission_error") => 401,
            Some("not_found_error") => 404,
            _ => 500,
        });
        Self::of_status(status, &HeaderMap::new(), &body.to_string())
    }

    pub(super) fn foreign(why: &str) -> Self {
        Self::Foreign(why.to_owned())
    }

    pub(super) fn garbled() -> Self {
        Self::passing("the reply was garbled")
    }

    pub(super) fn passing(why: impl Into<String>) -> Self {
        Self::Passing { why: why.into(), wait: None }
    }
}

fn message(body: &Value) -> Option<&str> {
    let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]];
    places.into_iter().find_map(Value::as_str)
}

fn wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let seconds = |text: &str, unit: f64| {
        let seconds = text.parse::<f64>().ok().filter(|it| *it >= 0.0)? * unit;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    };
    header("retry-after-ms").and_then(|text| seconds(text, 0.001)).or_else(|| {
        let text = header("retry-after")?;
        let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
        seconds(text, 1.0).or_else(|| httpdate::parse_http_date(text).ok().map(until))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faults_are_told_apart_by_status_and_words() {
        for (status, said, kind) in [
            (400, "prompt is too long: 210000 tokens > 200000 maximum", "ContextTooLong"),
            (400, "This model's maximum context length is 4096 tokens.", "ContextTooLong"),
            (500, "the request exceeds the available context size", "ContextTooLong"),
            (400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", "LimitName"),
            (400, "max_tokens: 8192 > 4096, which is the maximum allowed", "LimitTooHigh"),
            (400, "gemma:2b does not support tools", "NoTools"),
            (500, "tools param requires --jinja flag", "NoTools"),
            (400, "API key not valid.", "WrongKey"),
            (400, "The model `x` does not exist", "NotFound"),
            (429, "insufficient_quota", "Other"),
            (429, "too many tokens per minute", "Passing"),
            (529, "Overloaded", "Passing"),
        ] {
            let body = serde_json::json!({"error": {"message": said}}).to_string();
            let fault = format!("{:?}", Fault::of_status(status, &HeaderMap::new(), &body));
            assert!(fault.starts_with(kind) && fault.contains("HTTP"), "{fault}");
        }
    }

    #[test]
    fn a_wait_is_in_seconds_milliseconds_or_a_date() {
        for (name, value, milliseconds) in [
            ("retry-after", "2", Some(2000)),
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT", Some(0)),
            ("retry-after", "soon", None),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(wait(&headers), milliseconds.map(Duration::from_millis));
        }
    }
}
