//! What a message's body holds, and the errors that answer a wrong one.

use afterpass_protocol::{Error, ErrorKind};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, ErrorCode, Id, Request, Response};

const REQUEST_FAILED: i64 = -32803;

pub enum Incoming {
    /// Or a notification.
    Request(Request),
    Response(Response),
    /// With the answer to it.
    Invalid(Response),
}

pub fn parse(body: &[u8]) -> Incoming {
    let invalid = |id, code, cause: String| {
        Incoming::Invalid(Response::from_error(id, malformed(code, cause)))
    };
    let json = serde_json::from_slice(body)
        .or_else(|_| serde_json::from_slice::<Value>(&without_lone_surrogates(body)));
    let message = match json {
        Ok(message) => message,
        Err(error) => {
            return invalid(Id::Null, ErrorCode::ParseError, format!("this is not JSON: {error}"));
        }
    };
    let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
    let has = |key| message.get(key).is_some();
    let parsed = if message.is_array() {
        Err("batches are not part of this protocol".to_owned())
    } else if has("method") {
        serde_json::from_value(message).map(Incoming::Request).map_err(|error| error.to_string())
    } else if has("result") || has("error") {
        // An answer is never answered, or two peers could go on for ever.
        let unreadable = || Response::from_error(id.clone(), jsonrpc::Error::parse_error());
        Ok(Incoming::Response(serde_json::from_value(message).unwrap_or_else(|_| unreadable())))
    } else {
        Err("it names no method".to_owned())
    };
    parsed.unwrap_or_else(|why| {
        invalid(id, ErrorCode::InvalidRequest, format!("this is not a JSON-RPC request: {why}"))
    })
}

/// Clients spell "no parameters" in several ways: Lua's empty table is a list, and JavaScript's
/// `undefined` becomes `[null]`.
pub fn named(params: Option<Value>) -> Value {
    let is_nothing = |it: &Value| it.is_null() || *it == json!([]) || *it == json!([null]);
    params.filter(|it| !is_nothing(it)).unwrap_or_else(|| json!({}))
}

/// An editor's buffer can hold half a surrogate pair, which no Rust string can. U+FFFD is as long.
fn without_lone_surrogates(body: &[u8]) -> Vec<u8> {
    let unit = |at: usize| {
        let digits = body.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (body.to_vec(), 0);
    while at < body.len() {
        at += match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                mended[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            _ if body[at] == b'\\' => 2,
            _ => 1,
        };
    }
    mended
}

pub fn coded(code: ErrorCode, error: Error) -> jsonrpc::Error {
    jsonrpc::Error { code, message: error.cause.clone().into(), data: Some(json!(error)) }
}

pub fn malformed(code: ErrorCode, cause: impl Into<String>) -> jsonrpc::Error {
    coded(code, Error::new(ErrorKind::Usage, cause, "Correct the request and send it again."))
}

/// For a request that was well formed.
pub fn failed(error: Error) -> jsonrpc::Error {
    let code = match error.kind {
        ErrorKind::Cancelled => ErrorCode::RequestCancelled,
        ErrorKind::Internal => ErrorCode::InternalError,
        _ => ErrorCode::ServerError(REQUEST_FAILED),
    };
    coded(code, error)
}

/// Gives tower-lsp's own errors a cause and a remedy, as all others have.
pub fn explained(method: &str, error: jsonrpc::Error) -> jsonrpc::Error {
    if error.data.as_ref().is_some_and(Value::is_object) {
        return error;
    }
    let cause = match error.code {
        ErrorCode::MethodNotFound => format!("there is no method {method}"),
        ErrorCode::InvalidParams => format!("wrong parameters for {method}: {}", error.message),
        _ => format!("{method} was not accepted: {}", error.message),
    };
    malformed(error.code, cause)
}
