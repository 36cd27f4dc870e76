//! Tests a chosen model, and looks for one that could be chosen.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{Offer, Result, Spent};
use afterpass_verify::Cancel;
use afterpass_workspace::{Api, Preset};
use serde_json::{Value, json};
use url::Url;

use crate::api::http::{Http, is_local};
use crate::api::{Message, Prefix, arguments};
use crate::model::{Purse, Unanswered};
use crate::{Allowance, Journal, Ledger, Model, Tool};

const PATIENCE: Duration = Duration::from_secs(120);
/// Ollama, llama.cpp, vLLM and LM Studio.
const LOCAL_SERVERS: &str =
    "http://127.0.0.1:11434,http://127.0.0.1:8080,http://127.0.0.1:8000,http://127.0.0.1:1234";
const HOSTED: [(Api, &str, &str); 2] =
    [(Api::Anthropic, "anthropic", "claude-sonnet-5-5"), (Api::OpenAi, "openai", "gpt-5.5")];

struct Unrecorded;

impl Journal for Unrecorded {
    fn spent(&self, _: Spent) -> Result<()> {
        Ok(())
    }

    fn transcribe(&self, _: Value) -> Result<()> {
        Ok(())
    }

    fn tell(&self, _: Activity) {}
}

/// A sentence either way.
pub fn probe(model: &Model, cancel: &Cancel) -> Result<Result<String, String>> {
    let tools = Vec::from_iter(Tool::allowed(&[])?.iter().map(|tool| tool.schema()));
    let tool_tokens = json!(tools).to_string().len() as u64 / 10;
    let prefix = Prefix { system: "You test a connection.".to_owned(), tools };
    let request = [Message::User("Call read_file with the path README.md.".to_owned())];
    let (ledger, began) = (Ledger::new(Spent::default()), Instant::now());
    let tokens = Some(model.input_at_most(&prefix, &request) * 3);
    let allowance = Allowance { tokens, cost: None, deadline: Some(began + PATIENCE) };
    let purse = Purse { ledger: &ledger, allowance, journal: &Unrecorded, cancel };
    let fault = |what: &str, remedy: &str| Ok(Err(model.failure(what, remedy).detail));
    let reply = match model.ask(&prefix, &request, purse)? {
        Ok(reply) => reply,
        Err(Unanswered::Stop(stop) | Unanswered::TooLong(stop)) => {
            return match stop.reason {
                afterpass_protocol::StopReason::ProviderError => Ok(Err(stop.detail)),
                _ => fault("gave no whole reply in time", "Check the server's log"),
            };
        }
    };
    let is_tool = |name: &str| Tool::named(name).is_some();
    if reply.said.calls.is_empty() && arguments::call_in_text(&reply.said.text, is_tool).is_none() {
        return match reply.usage.filter(|usage| usage.input < tool_tokens) {
            Some(_) => fault(
                "ignores `tools`: it counted too few tokens to have read them",
                "Give the server a chat template with tool calls, or choose another model",
            ),
            None => fault(
                "called no tool when told to",
                "Its server may ignore `tools`; turn tool calls on there, or choose a stronger model",
            ),
        };
    }
    let usage = match ledger.spent().estimated {
        true => "It reports no usage, so its tokens are estimated",
        false => "It reports its usage",
    };
    let (name, seconds) = (&model.settings.model, began.elapsed().as_secs_f64());
    Ok(Ok(format!("{name} at {} called a tool in {seconds:.1} s. {usage}.", model.address())))
}

/// Asks only servers on this machine, and only for their models' names.
pub fn offers(env: &BTreeMap<String, String>, is_installed: &dyn Fn(&str) -> bool) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (api, name, model) in HOSTED {
        let key = api.hosted().1;
        offers.extend(env.get(key).filter(|it| !it.trim().is_empty()).map(|_| Offer {
            found: format!("{key} is set"),
            settings: format!("[models.flagship]\napi = \"{name}\"\nmodel = \"{model}\""),
        }));
    }
    let servers = env.get("AFTERPASS_LOCAL_SERVERS").map_or(LOCAL_SERVERS, String::as_str);
    let servers = servers.split(',').filter_map(|it| Url::parse(it.trim()).ok()).filter(is_local);
    offers.extend(servers.filter_map(|server| {
        let http = Http::new(&server, env, Duration::from_secs(1)).ok()?;
        let listed = http.get(server.join("/v1/models").ok()?)?;
        let mut names = listed["data"].as_array()?.iter().filter_map(|model| model["id"].as_str());
        let (model, url) =
            (json!(names.find(|name| !name.contains("embed"))?), server.join("/v1").ok()?);
        Some(Offer {
            found: format!("A model server answers at {url}"),
            settings: format!(
                "[models.flagship]\napi = \"openai\"\nurl = \"{url}\"\nmodel = {model}"
            ),
        })
    }));
    let agents = Preset::NAMES.iter().map(|it| it.0).filter(|name| is_installed(name));
    offers.extend(agents.map(|name| Offer {
        found: format!("`{name}` is installed"),
        settings: format!("[agent]\npreset = \"{name}\""),
    }));
    offers
}
