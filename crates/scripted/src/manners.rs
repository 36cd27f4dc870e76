//! What the providers refuse in a request.

use serde_json::Value;

use crate::Request;

const MOST_CACHE_MARKS: usize = 4;

pub fn fault(request: &Request) -> Option<&'static str> {
    let (body, messages) = (&request.body, request.messages());
    let is_anthropic = request.is_anthropic();
    let faults = [
        (!is_anthropic && request.path != "/v1/chat/completions", "no such endpoint"),
        (!body["model"].is_string(), "`model` is missing"),
        (request.max_output() == u64::MAX || request.max_output() == 0, "no limit on the output"),
        (messages.first().is_none_or(|it| it["role"] != "user"), "the user must speak first"),
        (messages.last().is_none_or(|it| it["role"] == "assistant"), "the user must speak last"),
        (is_anthropic && request.header("anthropic-version").is_empty(), "no version is named"),
        (
            body.to_string().matches("\"cache_control\":").count() > MOST_CACHE_MARKS,
            "too many cache marks",
        ),
        (
            body["stream"] != true && !body["stream_options"].is_null(),
            "`stream_options` needs `stream`",
        ),
        (is_anthropic && messages.iter().any(has_blank_content), "a text block is empty"),
        (!answers_each_call(&messages), "each tool call needs one result, right after it"),
    ];
    faults.into_iter().find(|fault| fault.0).map(|fault| fault.1)
}

fn blocks(message: &Value) -> &[Value] {
    message["content"].as_array().map_or(&[], Vec::as_slice)
}

fn has_blank_content(message: &Value) -> bool {
    let is_blank = |block: &Value| block["text"].as_str().is_some_and(|it| it.trim().is_empty());
    blocks(message).is_empty() || blocks(message).iter().any(is_blank)
}

fn answers_each_call(messages: &[Value]) -> bool {
    let (mut open, mut used): (Vec<&Value>, Vec<&Value>) = Default::default();
    for message in messages {
        let answered =
            blocks(message).iter().map(|it| &it["tool_use_id"]).chain([&message["tool_call_id"]]);
        for id in answered.filter(|id| !id.is_null()) {
            let Some(place) = open.iter().position(|it| *it == id) else { return false };
            open.remove(place);
        }
        if !open.is_empty() && message["role"] != "tool" {
            return false;
        }
        let calls = message["tool_calls"].as_array().into_iter().flatten();
        for call in calls.chain(blocks(message).iter().filter(|it| it["type"] == "tool_use")) {
            let arguments =
                call["function"]["arguments"].as_str().and_then(|it| serde_json::from_str(it).ok());
            if used.contains(&&call["id"])
                || call["id"] == ""
                || !arguments.unwrap_or(call["input"].clone()).is_object()
            {
                return false;
            }
            used.push(&call["id"]);
            open.push(&call["id"]);
        }
    }
    open.is_empty()
}
