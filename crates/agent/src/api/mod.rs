//! Requests and replies, in one form for both APIs.

mod anthropic;
pub(crate) mod arguments;
mod faults;
pub(crate) mod http;
mod openai;

use afterpass_workspace::{Api, ModelSettings};
use serde::Serialize;
use serde_json::{Map, Value};

pub(crate) use faults::Fault;

/// What every request of a session starts with.
#[derive(Serialize)]
pub struct Prefix {
    pub(crate) system: String,
    pub(crate) tools: Vec<ToolSchema>,
}

#[derive(Serialize)]
pub(crate) struct ToolSchema {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Message {
    User(String),
    Assistant(Said),
    Results(Vec<ToolResult>),
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Said {
    pub text: String,
    pub calls: Vec<Call>,
    /// Reasoning in the API's own form, which must go back as it came.
    #[serde(skip)]
    pub thoughts: Vec<Thought>,
}

#[derive(Clone, Debug)]
pub(crate) struct Thought {
    /// How many of the reply's calls came before it.
    pub after_calls: usize,
    pub content: Value,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Call {
    pub id: String,
    pub name: String,
    /// The error is the text that could not be read.
    pub arguments: Result<Map<String, Value>, String>,
    /// What a provider attaches, and wants back.
    #[serde(skip)]
    pub extra: Value,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ToolResult {
    pub call: String,
    pub text: String,
    pub is_error: bool,
}

/// `input` includes what was read from the cache, and what was `written` to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Usage {
    pub input: u64,
    pub cached: u64,
    pub written: u64,
    pub output: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finish {
    Complete,
    /// By the limit on its output.
    CutOff,
    Refused,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub said: Said,
    pub usage: Option<Usage>,
    /// `None` if the server never said that it was done.
    pub finish: Option<Finish>,
}

pub(crate) struct Request<'a> {
    pub settings: &'a ModelSettings,
    pub prefix: &'a Prefix,
    pub messages: &'a [Message],
    pub max_output: u64,
    pub temperature: Option<f64>,
    /// OpenAI has replaced `max_tokens`, which many of its imitators alone understand.
    pub has_new_limit_name: bool,
}

/// Builds a reply from a whole body, or from the events of a stream.
trait Assembler {
    fn whole(&mut self, body: &Value) -> Result<(), Fault>;
    fn event(&mut self, data: &str) -> Result<(), Fault>;
    /// The bytes of text, reasoning and arguments so far.
    fn size(&self) -> usize;
    fn finish(self: Box<Self>) -> Reply;
}

impl Request<'_> {
    pub fn body(&self) -> Value {
        let mut body = match self.settings.api {
            Api::OpenAi => openai::body(self),
            Api::Anthropic => anthropic::body(self),
        };
        if let Some(temperature) = self.temperature {
            body["temperature"] = temperature.into();
        }
        body
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        match self.settings.api {
            Api::OpenAi => Box::<openai::Parts>::default(),
            Api::Anthropic => Box::<anthropic::Parts>::default(),
        }
    }
}

impl Call {
    /// Servers refuse a history with broken arguments.
    fn readable_arguments(&self) -> Value {
        self.arguments.clone().unwrap_or_default().into()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
