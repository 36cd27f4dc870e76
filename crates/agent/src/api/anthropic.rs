//! Anthropic's Messages API.

use serde_json::{Map, Value, json};

use super::{
    Assembler, Call, Fault, Finish, Message, Reply, Request, Said, Thought, Usage, arguments, list,
    text,
};

/// One cache mark ends the prefix, and one moves with the end of the conversation.
pub(super) fn body(request: &Request) -> Value {
    let mark = json!({"type": "ephemeral"});
    let mut messages = Vec::from_iter(request.messages.iter().map(|message| match message {
        Message::User(text) => json!({"role": "user", "content": [{"type": "text", "text": text}]}),
        Message::Assistant(said) => json!({"role": "assistant", "content": blocks(said)}),
        Message::Results(results) => {
            let results = results.iter().map(|it| {
                json!({"type": "tool_result", "tool_use_id": it.call, "content": it.text, "is_error": it.is_error})
            });
            json!({"role": "user", "content": Value::from_iter(results)})
        }
    }));
    let last = messages.last_mut().and_then(|last| last["content"].as_array_mut()?.last_mut());
    if let Some(block) = last {
        block["cache_control"] = mark.clone();
    }
    let tools = request.prefix.tools.iter().map(
        |it| json!({"name": it.name, "description": it.description, "input_schema": it.parameters}),
    );
    json!({
        "model": request.settings.model,
        "tools": Value::from_iter(tools),
        "system": [{"type": "text", "text": request.prefix.system, "cache_control": mark}],
        "messages": messages,
        "max_tokens": request.max_output,
        "stream": request.settings.stream,
    })
}

fn blocks(said: &Said) -> Vec<Value> {
    let thoughts = |calls: usize| {
        said.thoughts.iter().filter(move |it| it.after_calls == calls).map(|it| it.content.clone())
    };
    let mut blocks = Vec::from_iter(thoughts(0));
    // The API refuses a blank block.
    blocks
        .extend((!said.text.trim().is_empty()).then(|| json!({"type": "text", "text": said.text})));
    for (call, number) in said.calls.iter().zip(1..) {
        let input = call.readable_arguments();
        blocks.push(json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input}));
        blocks.extend(thoughts(number));
    }
    blocks
}

#[derive(Default)]
pub(super) struct Parts {
    blocks: Vec<Block>,
    /// Each event's counts are totals, and replace those before it.
    counts: Map<String, Value>,
    finish: Option<Finish>,
    size: usize,
}

struct Block {
    index: Option<u64>,
    content: Map<String, Value>,
}

impl Parts {
    fn begin(&mut self, index: Option<u64>, content: &Value) {
        self.size += text(&content["text"]).len() + content["input"].to_string().len();
        self.blocks.extend(content.as_object().map(|it| Block { index, content: it.clone() }));
    }

    fn extend(&mut self, index: Option<u64>, delta: &Value) {
        let is_meant =
            |block: &&mut Block| index.is_none() || block.index.is_none() || block.index == index;
        let Some(block) = self.blocks.iter_mut().rfind(is_meant) else { return };
        for key in ["text", "partial_json", "thinking", "signature"] {
            let Some(more) = delta[key].as_str() else { continue };
            if let Value::String(so_far) = block.content.entry(key).or_insert("".into()) {
                *so_far += more;
            }
            self.size += if key == "signature" { 0 } else { more.len() };
        }
    }

    fn count(&mut self, usage: &Value) {
        let counts =
            usage.as_object().into_iter().flatten().filter(|(_, it)| it.as_u64() > Some(0));
        self.counts.extend(counts.map(|(key, count)| (key.clone(), count.clone())));
    }

    fn stop(&mut self, reason: &Value) {
        self.finish = match text(reason) {
            "" => self.finish,
            "max_tokens" | "model_context_window_exceeded" => Some(Finish::CutOff),
            "refusal" => Some(Finish::Refused),
            _ => Some(Finish::Complete),
        };
    }
}

impl Assembler for Parts {
    fn whole(&mut self, body: &Value) -> Result<(), Fault> {
        if !body["error"].is_null() {
            return Err(Fault::in_body(body));
        }
        let blocks =
            body["content"].as_array().ok_or_else(|| Fault::foreign("it has no `content`"))?;
        blocks.iter().for_each(|block| self.begin(None, block));
        self.count(&body["usage"]);
        self.finish = Some(Finish::Complete);
        self.stop(&body["stop_reason"]);
        Ok(())
    }

    fn event(&mut self, data: &str) -> Result<(), Fault> {
        if data == "[DONE]" {
            return Ok(());
        }
        let event: Value = serde_json::from_str(data).map_err(|_| Fault::garbled())?;
        match text(&event["type"]) {
            "message_start" => {
                self.count(&event["message"]["usage"]);
                // Until the end, it is a placeholder.
                self.counts.remove("output_tokens");
                list(&event["message"]["content"]).iter().for_each(|it| self.begin(None, it));
            }
            "content_block_start" => self.begin(event["index"].as_u64(), &event["content_block"]),
            "content_block_delta" => self.extend(event["index"].as_u64(), &event["delta"]),
            "message_delta" => {
                self.count(&event["usage"]);
                self.stop(&event["delta"]["stop_reason"]);
            }
            "message_stop" => drop(self.finish.get_or_insert(Finish::Complete)),
            _ if !event["error"].is_null() => return Err(Fault::in_body(&event)),
            _ if event["choices"].is_array() => return Err(Fault::foreign("it is OpenAI's")),
            _ => {}
        }
        Ok(())
    }

    fn size(&self) -> usize {
        self.size
    }

    fn finish(self: Box<Self>) -> Reply {
        let mut said = Said::default();
        for block in self.blocks.into_iter().map(|block| Value::from(block.content)) {
            match text(&block["type"]) {
                "text" => said.text += text(&block["text"]),
                "tool_use" => said.calls.push(Call {
                    id: text(&block["id"]).to_owned(),
                    name: text(&block["name"]).to_owned(),
                    arguments: match text(&block["partial_json"]) {
                        "" => arguments::of(&block["input"]),
                        streamed => arguments::read(streamed),
                    },
                    extra: Value::Null,
                }),
                "thinking" | "redacted_thinking" => {
                    said.thoughts.push(Thought { after_calls: said.calls.len(), content: block });
                }
                _ => {}
            }
        }
        let count = |key: &str| self.counts.get(key).and_then(Value::as_u64).unwrap_or(0);
        let (cached, written) =
            (count("cache_read_input_tokens"), count("cache_creation_input_tokens"));
        let input = count("input_tokens").saturating_add(cached).saturating_add(written);
        let usage = Usage { input, cached, written, output: count("output_tokens") };
        Reply { said, usage: (input > 0).then_some(usage), finish: self.finish }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_goes_back_as_it_came_and_all_three_kinds_of_input_count() {
        let usage = json!({"input_tokens": 5, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 25, "output_tokens": 1});
        let call = json!({"type": "tool_use", "id": "a", "name": "check", "input": {}});
        let mut parts = Box::<Parts>::default();
        for event in [
            json!({"type": "message_start", "message": {"usage": usage}}),
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
            json!({"type": "content_block_delta", "index": 0, "delta": {"thinking": "Hm."}}),
            json!({"type": "content_block_delta", "index": 0, "delta": {"signature": "c2ln"}}),
            json!({"type": "ping"}),
            json!({"type": "content_block_start", "index": 1, "content_block": call}),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9, "input_tokens": null}}),
        ] {
            parts.event(&event.to_string()).unwrap();
        }
        let reply = parts.finish();
        assert_eq!(reply.usage, Some(Usage { input: 100, cached: 70, written: 25, output: 9 }));
        let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"});
        assert_eq!(blocks(&reply.said), [thinking, call]);
    }
}
