//! OpenAI's Chat Completions, as Ollama, vLLM and llama.cpp speak it too.

use serde_json::{Value, json};

use super::{
    Assembler, Call, Fault, Finish, Message, Reply, Request, Said, Thought, Usage, arguments, list,
    text,
};

const REASONING: [&str; 2] = ["reasoning_content", "reasoning"];

pub(super) fn body(request: &Request) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.prefix.system})];
    for message in request.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(said) => messages.push(assistant(said)),
            Message::Results(results) => messages.extend(
                results
                    .iter()
                    .map(|it| json!({"role": "tool", "tool_call_id": it.call, "content": it.text})),
            ),
        }
    }
    let tools = request.prefix.tools.iter().map(|it| json!({"type": "function", "function": it}));
    let mut body = json!({
        "model": request.settings.model,
        "tools": Value::from_iter(tools),
        "messages": messages,
        "stream": request.settings.stream,
    });
    let limit = if request.has_new_limit_name { "max_completion_tokens" } else { "max_tokens" };
    body[limit] = request.max_output.into();
    if request.settings.stream {
        body["stream_options"] = json!({"include_usage": true});
    }
    body
}

fn assistant(said: &Said) -> Value {
    let mut message = json!({"role": "assistant", "content": said.text});
    let calls = said.calls.iter().map(|call| {
        let function =
            json!({"name": call.name, "arguments": call.readable_arguments().to_string()});
        let mut sent = json!({"id": call.id, "type": "function", "function": function});
        if !call.extra.is_null() {
            sent["extra_content"] = call.extra.clone();
        }
        sent
    });
    if !said.calls.is_empty() {
        message["tool_calls"] = calls.collect();
    }
    for (key, value) in said.thoughts.iter().filter_map(|it| it.content.as_object()).flatten() {
        message[key] = value.clone();
    }
    message
}

#[derive(Default)]
pub(super) struct Parts {
    text: String,
    reasoning: [String; REASONING.len()],
    calls: Vec<CallParts>,
    usage: Option<Usage>,
    finish: Option<Finish>,
}

#[derive(Default)]
struct CallParts {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra: Value,
}

impl Parts {
    /// `key` names a choice's whole message, or its delta.
    fn take(&mut self, body: &Value, key: &str) -> Result<(), Fault> {
        if !body["error"].is_null() {
            return Err(Fault::in_body(body));
        }
        self.usage = usage(&body["usage"]).or(self.usage);
        let choice = &body["choices"][0];
        let message = &choice[key];
        self.text += text(&message["content"]);
        self.text.extend(list(&message["content"]).iter().map(|part| text(&part["text"])));
        self.text += text(&message["refusal"]);
        for (key, reasoning) in REASONING.iter().zip(&mut self.reasoning) {
            *reasoning += text(&message[key]);
        }
        for call in list(&message["tool_calls"]) {
            self.take_call(call, key == "message");
        }
        self.finish = match text(&choice["finish_reason"]) {
            "" => self.finish,
            "length" => Some(Finish::CutOff),
            "content_filter" => Some(Finish::Refused),
            _ => Some(Finish::Complete),
        };
        Ok(())
    }

    /// Some servers give no `index`, and some give every call the same one.
    fn take_call(&mut self, part: &Value, is_whole: bool) {
        let (index, id) = (part["index"].as_u64(), text(&part["id"]));
        let (name, arguments) = (text(&part["function"]["name"]), &part["function"]["arguments"]);
        let continues = |call: &CallParts| match (id, index) {
            _ if is_whole || index.is_some() && call.index.is_some() && index != call.index => {
                false
            }
            _ if !name.is_empty() && serde_json::from_str::<Value>(&call.arguments).is_ok() => {
                false
            }
            ("", None) => name.is_empty() || name == call.name,
            _ => id.is_empty() || call.id.is_empty() || id == call.id,
        };
        let place = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            self.calls.push(CallParts { index, ..CallParts::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[place];
        if call.id.is_empty() {
            call.id += id;
        }
        if call.name != name {
            call.name += name;
        }
        match arguments {
            Value::Null => {}
            Value::String(more) => call.arguments += more,
            whole => call.arguments = whole.to_string(),
        }
        if !part["extra_content"].is_null() {
            call.extra = part["extra_content"].clone();
        }
    }
}

impl Assembler for Parts {
    fn whole(&mut self, body: &Value) -> Result<(), Fault> {
        self.take(body, "message")?;
        if !body["choices"][0]["message"].is_object() {
            return Err(Fault::foreign("it has no `choices`"));
        }
        self.finish.get_or_insert(Finish::Complete);
        Ok(())
    }

    fn event(&mut self, data: &str) -> Result<(), Fault> {
        if data == "[DONE]" {
            self.finish.get_or_insert(Finish::Complete);
            return Ok(());
        }
        self.take(&serde_json::from_str(data).map_err(|_| Fault::garbled())?, "delta")
    }

    fn size(&self) -> usize {
        let calls = self.calls.iter().map(|call| call.name.len() + call.arguments.len());
        let reasoning = self.reasoning.iter().map(String::len).max();
        self.text.len() + calls.chain(reasoning).sum::<usize>()
    }

    fn finish(self: Box<Self>) -> Reply {
        let calls =
            self.calls.into_iter().map(|CallParts { id, name, arguments, extra, .. }| Call {
                id,
                name,
                arguments: arguments::read(&arguments),
                extra,
            });
        let reasoning = REASONING.iter().zip(self.reasoning).filter(|(_, it)| !it.is_empty());
        let thoughts =
            reasoning.map(|(&key, text)| Thought { after_calls: 0, content: json!({key: text}) });
        let said = Said { text: self.text, calls: calls.collect(), thoughts: thoughts.collect() };
        Reply { said, usage: self.usage, finish: self.finish }
    }
}

/// No request has no input, so a count of zero stands for none.
fn usage(usage: &Value) -> Option<Usage> {
    let input = usage["prompt_tokens"].as_u64().filter(|&tokens| tokens > 0)?;
    let detail = |key: &str| usage["prompt_tokens_details"][key].as_u64();
    // Some leave reasoning out of the completion, though not out of the total.
    let rest = usage["total_tokens"].as_u64().map(|total| total.saturating_sub(input));
    Some(Usage {
        input,
        cached: detail("cached_tokens").unwrap_or(0).min(input),
        written: detail("cache_write_tokens").unwrap_or(0).min(input),
        output: usage["completion_tokens"].as_u64().max(rest)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(deltas: &[Value]) -> Vec<(String, Value)> {
        let mut parts = Box::<Parts>::default();
        for delta in deltas {
            parts
                .event(&json!({"choices": [{"delta": {"tool_calls": [delta]}}]}).to_string())
                .unwrap();
        }
        let calls = parts.finish().said.calls.into_iter();
        calls.map(|call| (call.name, call.arguments.unwrap().into())).collect()
    }

    #[test]
    fn deltas_find_their_call_with_or_without_an_index() {
        let delta = |index: Option<u64>, id: Option<&str>, name: Option<&str>, arguments: Value| json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
        let (start, one, two) = (json!("{\"n\":"), json!("1}"), json!("2}"));
        let streams = [
            vec![
                delta(Some(0), Some("a"), Some("f"), start.clone()),
                delta(Some(1), Some("b"), Some("f"), start.clone()),
                delta(Some(0), None, None, one.clone()),
                delta(Some(1), None, None, two.clone()),
            ],
            vec![
                delta(None, Some("a"), Some("f"), start.clone()),
                delta(None, None, None, one.clone()),
                delta(None, Some("b"), Some("f"), start.clone()),
                delta(None, Some("b"), Some("f"), two.clone()),
            ],
            vec![
                delta(Some(0), None, Some("f"), json!({"n": 1})),
                delta(Some(0), None, Some("f"), json!({"n": 2})),
            ],
        ];
        for stream in streams {
            assert_eq!(
                calls(&stream),
                [("f".into(), json!({"n": 1})), ("f".into(), json!({"n": 2}))]
            );
        }
    }
}
