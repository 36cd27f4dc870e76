//! A reply as each API sends it, whole or as a stream.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::{Quirk, Reply, Request, Usage};

pub fn bill(request: &Request, reply: &Reply, is_cached: bool) -> Usage {
    if reply.quirks.iter().any(|quirk| matches!(quirk, Quirk::Status(..))) {
        return Usage::default();
    }
    let is_greedy = reply.has(&Quirk::Greedy);
    let tokens = |value: Value| value.to_string().len() as u64 / if is_greedy { 3 } else { 4 };
    let is_full = is_greedy || reply.has(&Quirk::CutOff) || reply.has(&Quirk::Endless);
    let output = if is_full { u64::MAX } else { tokens(json!([reply.text, reply.calls])) };
    Usage {
        input: tokens(json!([request.prefix(), request.messages()])),
        cached: if is_cached && !is_greedy { tokens(request.prefix()) } else { 0 },
        output: output.min(request.max_output()),
    }
}

pub fn answer(request: &Request, reply: &Reply, stream: &mut TcpStream) -> io::Result<()> {
    let mut send = |status: u16, header: &str, body: &str| {
        write!(stream, "HTTP/1.1 {status} Scripted\r\nconnection: close\r\n{header}\r\n\r\n{body}")
    };
    let (whole, events) =
        if request.is_anthropic() { anthropic(request, reply) } else { openai(request, reply) };
    let is_stream = request.body["stream"] == true && !reply.has(&Quirk::Whole);
    let (kind, body) = match is_stream {
        true => ("content-type: text/event-stream", events.concat()),
        false => ("content-type: application/json", whole.to_string()),
    };
    for quirk in &reply.quirks {
        match quirk {
            Quirk::Status(status, "", body) => {
                return send(*status, "content-type: application/json", body);
            }
            Quirk::Status(status, header, body) => return send(*status, header, body),
            Quirk::Dropped if is_stream => return send(200, kind, &events[..2].concat()),
            Quirk::Dropped => return send(200, kind, &body[..10]),
            Quirk::Silent => return stream.read(&mut [0]).map(drop),
            Quirk::Endless => {
                let words = events
                    .iter()
                    .position(|event| event.contains("_delta") || event.contains("\"content\":\""));
                send(
                    200,
                    "content-type: text/event-stream",
                    &events[..words.unwrap_or(0)].concat(),
                )?;
                return (0..1_000_000)
                    .try_for_each(|_| stream.write_all(events[words.unwrap_or(0)].as_bytes()));
            }
            _ => {}
        }
    }
    send(200, kind, &body)
}

/// A stream splits them.
fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn spelled(arguments: &Value) -> String {
    arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned)
}

fn openai(request: &Request, reply: &Reply) -> (Value, Vec<String>) {
    let Usage { input, cached, output } = request.billed;
    let usage = json!({
        "prompt_tokens": input,
        "completion_tokens": output,
        "total_tokens": input + output,
        "prompt_tokens_details": {"cached_tokens": cached},
    });
    let usage = if reply.has(&Quirk::NoUsage) { Value::Null } else { usage };
    let finish = match reply.calls.is_empty() {
        _ if reply.has(&Quirk::CutOff) => "length",
        true => "stop",
        false => "tool_calls",
    };
    let mut deltas = vec![json!({"role": "assistant", "content": null})];
    deltas.extend(halves(&reply.text).map(|text| json!({"content": text})));
    let mut calls = Vec::new();
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        let (id, text) = (format!("call_{}_{index}", request.messages().len()), spelled(arguments));
        let call = |arguments: &str| json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
        let sloppy = json!({"function": {"name": name, "arguments": arguments}});
        let parts =
            halves(&text).map(|part| json!({"index": index, "function": {"arguments": part}}));
        let (whole, parts) = match reply.has(&Quirk::Sloppy) {
            true => (sloppy.clone(), vec![sloppy]),
            false => (call(&text), [call("")].into_iter().chain(parts).collect()),
        };
        calls.push(whole);
        deltas.extend(parts.into_iter().map(|part| json!({"tool_calls": [part]})));
    }
    let message = json!({"role": "assistant", "content": reply.text, "tool_calls": calls});
    let whole = json!({"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage});
    let mut chunks =
        Vec::from_iter(deltas.iter().map(|it| json!({"choices": [{"index": 0, "delta": it}]})));
    chunks.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}));
    if request.body["stream_options"]["include_usage"] == true {
        chunks.push(json!({"choices": [], "usage": usage}));
    }
    let events = chunks.iter().map(|chunk| format!("data: {chunk}\n\n"));
    (whole, events.chain(["data: [DONE]\n\n".to_owned()]).collect())
}

fn anthropic(request: &Request, reply: &Reply) -> (Value, Vec<String>) {
    let Usage { input, cached, output } = request.billed;
    let usage = |output: u64| match reply.has(&Quirk::NoUsage) {
        true => Value::Null,
        false => {
            json!({"input_tokens": input - cached, "cache_read_input_tokens": cached, "output_tokens": output})
        }
    };
    let stop = match reply.calls.is_empty() {
        _ if reply.has(&Quirk::CutOff) => "max_tokens",
        true => "end_turn",
        false => "tool_use",
    };
    let mut blocks = vec![(
        json!({"type": "text", "text": reply.text}),
        json!({"type": "text", "text": ""}),
        halves(&reply.text).map(|text| json!({"type": "text_delta", "text": text})),
    )];
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        let id = format!("toolu_{}_{index}", request.messages().len());
        let block =
            |input: &Value| json!({"type": "tool_use", "id": id, "name": name, "input": input});
        let deltas = halves(&spelled(arguments))
            .map(|it| json!({"type": "input_json_delta", "partial_json": it}));
        blocks.push((block(arguments), block(&json!({})), deltas));
    }
    let content = Value::from_iter(blocks.iter().map(|block| block.0.clone()));
    let whole = json!({"type": "message", "role": "assistant", "content": content, "stop_reason": stop, "usage": usage(output)});
    let mut events = vec![
        json!({"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage(1)}}),
    ];
    for (index, (_, start, deltas)) in blocks.into_iter().enumerate() {
        let index = (!reply.has(&Quirk::Sloppy)).then_some(index);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.extend(
            deltas.map(|it| json!({"type": "content_block_delta", "index": index, "delta": it})),
        );
        events.extend([
            json!({"type": "content_block_stop", "index": index}),
            json!({"type": "ping"}),
        ]);
    }
    let counted = (!reply.has(&Quirk::NoUsage)).then(|| json!({"output_tokens": output}));
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": counted}));
    events.push(json!({"type": "message_stop"}));
    let event = |it: &Value| {
        format!("event: {}\r\ndata: {it}\r\n\r\n", it["type"].as_str().unwrap_or_default())
    };
    (whole, events.iter().map(event).collect())
}
