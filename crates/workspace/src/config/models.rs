//! The models and the coding agent that the user has chosen.

use std::collections::BTreeMap;
use std::time::Duration;

use afterpass_protocol::{Error, ErrorKind, Result};
use url::Url;

use super::budget::read_duration;
use super::document::Node;
use super::runs::read_list;

const USUAL_OUTPUT: u64 = 8192;
const USUAL_SILENCE: Duration = Duration::from_secs(300);
const URL_EXAMPLE: &str = "Write it like `http://127.0.0.1:8080/v1`.";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Models {
    pub small: Option<ModelSettings>,
    pub flagship: Option<ModelSettings>,
    pub reviewer: Option<ModelSettings>,
    pub agent: Option<AgentSettings>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    OpenAi,
    Anthropic,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ModelSettings {
    pub api: Api,
    pub url: Url,
    pub model: String,
    pub key_env: Option<String>,
    pub stream: bool,
    pub price: Option<Price>,
    /// The most tokens of one reply.
    pub max_output: u64,
    /// The most tokens of a request and its reply, if known.
    pub context: Option<u64>,
    /// How long the server may send nothing.
    pub timeout: Duration,
}

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    pub input: f64,
    pub cached: f64,
    pub cache_write: f64,
    pub output: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preset {
    Claude,
    Codex,
    Gemini,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AgentSettings {
    pub preset: Option<Preset>,
    /// With a preset, what takes the place of its program.
    pub command: Vec<String>,
    pub key_env: Vec<String>,
}

impl Api {
    const NAMES: [(&str, Self); 2] = [("openai", Self::OpenAi), ("anthropic", Self::Anthropic)];

    /// The provider's own address and its usual variable.
    pub fn hosted(self) -> (&'static str, &'static str) {
        match self {
            Self::OpenAi => ("https://api.openai.com/v1", "OPENAI_API_KEY"),
            Self::Anthropic => ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
        }
    }
}

impl Preset {
    /// Each name is its program's too.
    pub const NAMES: [(&str, Self); 3] =
        [("claude", Self::Claude), ("codex", Self::Codex), ("gemini", Self::Gemini)];

    fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::Claude => {
                &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"]
            }
            Self::Codex => &["CODEX_API_KEY", "OPENAI_API_KEY"],
            Self::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        }
    }
}

impl Models {
    pub(super) fn read(models: Option<Node>, agent: Option<Node>) -> Result<Self> {
        let roles = models.map(|it| it.fields(["small", "flagship", "reviewer"])).transpose()?;
        let [small, flagship, reviewer] =
            roles.unwrap_or_default().map(|role| role.map(ModelSettings::read).transpose());
        let agent = agent.map(AgentSettings::read).transpose()?;
        Ok(Self { small: small?, flagship: flagship?, reviewer: reviewer?, agent })
    }

    /// `AFTERPASS_MODEL` and `AFTERPASS_AGENT` take the place of the file's choice.
    pub(super) fn overridden(mut self, env: &BTreeMap<String, String>) -> Result<Self> {
        let get = |name: &str| env.get(name).map(|it| it.trim()).filter(|it| !it.is_empty());
        let wrong =
            |cause: String, remedy: &str| Error::new(ErrorKind::Configuration, cause, remedy);
        if let Some(model) = get("AFTERPASS_MODEL") {
            let api = named(&Api::NAMES, get("AFTERPASS_MODEL_API").unwrap_or_default());
            let api = api.ok_or_else(|| {
                let cause = "AFTERPASS_MODEL is set, and AFTERPASS_MODEL_API names no API";
                wrong(cause.into(), "Set it to `openai` or `anthropic`.")
            })?;
            let flagship = ModelSettings::new(api, get("AFTERPASS_MODEL_URL"), model.to_owned());
            let mut flagship =
                flagship.map_err(|why| wrong(format!("AFTERPASS_MODEL_URL {why}"), URL_EXAMPLE))?;
            if get("AFTERPASS_MODEL_KEY").is_some() {
                flagship.key_env = Some("AFTERPASS_MODEL_KEY".to_owned());
            }
            (self.flagship, self.small, self.agent) = (Some(flagship), None, None);
        }
        if let Some(name) = get("AFTERPASS_AGENT") {
            let preset = named(&Preset::NAMES, name).ok_or_else(|| {
                let cause = format!("AFTERPASS_AGENT is `{name}`, which is no preset");
                wrong(cause, "Set it to `claude`, `codex` or `gemini`.")
            })?;
            let (command, key_env) = (vec![name.to_owned()], Vec::new());
            self.agent = Some(AgentSettings { preset: Some(preset), command, key_env });
        }
        Ok(self)
    }

    /// Whether anything can be asked for a fix.
    pub fn can_fix(&self) -> bool {
        self.small.is_some() || self.flagship.is_some() || self.agent.is_some()
    }

    /// The model that reviews, with its role.
    pub fn reviewing(&self) -> Option<(&'static str, &ModelSettings)> {
        self.roles().last()
    }

    /// Whether `model` also writes the fixes.
    pub fn is_author(&self, model: &ModelSettings) -> bool {
        let mut fixing = self.small.iter().chain(&self.flagship);
        self.agent.is_none() && fixing.any(|it| it.model == model.model)
    }

    /// The stronger, the later.
    pub fn roles(&self) -> impl Iterator<Item = (&'static str, &ModelSettings)> {
        [("small", &self.small), ("flagship", &self.flagship), ("reviewer", &self.reviewer)]
            .into_iter()
            .filter_map(|(role, model)| Some((role, model.as_ref()?)))
    }

    /// The variables that hold the keys of the models and of the agent.
    pub fn key_variables(&self) -> Vec<String> {
        let of_agent = self.agent.iter().flat_map(AgentSettings::key_variables);
        self.roles().filter_map(|(_, model)| model.key_env.clone()).chain(of_agent).collect()
    }
}

impl ModelSettings {
    /// A provider's key goes unasked only to that provider. The error is a clause about `url`.
    fn new(api: Api, url: Option<&str>, model: String) -> Result<Self, &'static str> {
        let (hosted, key_env) = api.hosted();
        let url = Url::parse(url.unwrap_or(hosted).trim()).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("is no http or https address")?;
        let is_hosted = Url::parse(hosted).is_ok_and(|hosted| hosted.origin() == url.origin());
        Ok(Self {
            api,
            url,
            model,
            key_env: is_hosted.then(|| key_env.to_owned()),
            stream: true,
            price: None,
            max_output: USUAL_OUTPUT,
            context: None,
            timeout: USUAL_SILENCE,
        })
    }

    fn read(table: Node) -> Result<Self> {
        let [api, url, model, key_env, stream, price, max_output, context, timeout] = table
            .fields([
                "api",
                "url",
                "model",
                "key-env",
                "stream",
                "price",
                "max-output",
                "context",
                "timeout",
            ])?;
        let lacks = |key: &str, example: &str| {
            let problem = format!("`models.{}` has no `{key}`", table.key);
            table.error(&problem, &format!("Add a line like `{key} = \"{example}\"`."))
        };
        let api = choice(api.ok_or_else(|| lacks("api", "openai"))?, "API", &Api::NAMES)?;
        let model = model.map(|it| it.string()).transpose()?.filter(|it| !it.trim().is_empty());
        let model = model.ok_or_else(|| lacks("model", "its-name"))?;
        let address = url.map(|it| it.string()).transpose()?;
        let usual = Self::new(api, address.as_deref(), model)
            .map_err(|why| url.unwrap_or(table).error(&format!("`url` {why}"), URL_EXAMPLE))?;
        let tokens = |node: Node| match node.count()? {
            0 => Err(node.mismatch("more than zero", &format!("`{} = 8192`", node.key))),
            tokens => Ok(tokens),
        };
        Ok(Self {
            key_env: key_env.map(variable).transpose()?.or(usual.key_env),
            stream: stream.map(|it| it.switch()).transpose()?.unwrap_or(usual.stream),
            price: price.map(Price::read).transpose()?,
            max_output: max_output.map(tokens).transpose()?.unwrap_or(usual.max_output),
            context: context.map(tokens).transpose()?,
            timeout: timeout.map(read_duration).transpose()?.unwrap_or(usual.timeout),
            ..usual
        })
    }
}

impl Price {
    fn read(table: Node) -> Result<Self> {
        let fields = table.fields(["input", "cached", "cache-write", "output"])?;
        let [input, cached, cache_write, output] =
            fields.map(|field| field.map(|it| it.amount()).transpose());
        let (Some(input), Some(output)) = (input?, output?) else {
            let example = "`price = { input = 3.0, cached = 0.3, output = 15.0 }`";
            return Err(table.mismatch("a table with `input` and `output`", example));
        };
        // Providers that report writes to their cache charge a quarter more for them.
        let cache_write = cache_write?.unwrap_or(input * 1.25);
        Ok(Self { input, cached: cached?.unwrap_or(input), cache_write, output })
    }
}

impl AgentSettings {
    pub fn key_variables(&self) -> Vec<String> {
        let usual = self.preset.map_or(&[][..], Preset::key_variables);
        usual.iter().map(|&name| name.to_owned()).chain(self.key_env.clone()).collect()
    }

    fn read(table: Node) -> Result<Self> {
        let [preset, command, key_env] = table.fields(["preset", "command", "key-env"])?;
        let mut command = read_list(command)?;
        if command.is_empty() {
            command.extend(preset.map(|it| it.string()).transpose()?);
        }
        if command.first().is_none_or(|program| program.trim().is_empty()) {
            let remedy = "Add `preset = \"claude\"`, or `command = [\"my-agent\", \"--print\"]`.";
            return Err(table.error("`agent` names no program", remedy));
        }
        let keys = key_env.iter().flat_map(|it| it.items(|_| true).unwrap_or(vec![*it]));
        let key_env = keys.map(variable).collect::<Result<_>>()?;
        let preset = preset.map(|it| choice(it, "preset", &Preset::NAMES)).transpose()?;
        Ok(Self { preset, command, key_env })
    }
}

fn named<T: Copy>(names: &[(&str, T)], name: &str) -> Option<T> {
    names.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
}

fn choice<T: Copy>(node: Node, what: &str, names: &[(&str, T)]) -> Result<T> {
    let (typed, known) = (node.string()?, Vec::from_iter(names.iter().map(|it| it.0)));
    named(names, &typed).ok_or_else(|| node.unknown(what, &typed, &known))
}

/// The error does not quote it, since it is likely the key itself.
fn variable(node: Node) -> Result<String> {
    let name = node.string()?;
    let is_name = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let is_key_like = name.len() > 24 && name.chars().any(|it| it.is_ascii_lowercase());
    if name.is_empty() || !is_name || is_key_like {
        return Err(node.mismatch("a variable's name", "`key-env = \"OPENAI_API_KEY\"`"));
    }
    Ok(name)
}
