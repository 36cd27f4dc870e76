//! One model, asked within the budget, and again if its fault may pass.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{Error, ErrorKind, Result, Spent, Stop, StopReason};
use afterpass_verify::Cancel;
use afterpass_workspace::ModelSettings;
use serde_json::{Value, json};

use crate::api::http::{Exchange, Http, endpoint};
use crate::api::{Fault, Finish, Message, Prefix, Reply, Request, Usage};
use crate::budget::{Allowance, Ledger, Reservation, out_of_time};
use crate::text::tokens_at_most;

const TRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// What providers put around the tools and the messages.
const FRAMING: u64 = 500;
/// No tokenizer makes more than a token of a byte, which is three times our least.
const MOST_DENSITY: f64 = 3.0;
const SHORTEST_LIMIT: u64 = 512;

/// Where the work is recorded.
pub trait Journal {
    /// Told before each request what it may cost at worst, and afterwards what it did.
    fn spent(&self, spent: Spent) -> Result<()>;
    fn transcribe(&self, entry: Value) -> Result<()>;
    fn tell(&self, activity: Activity);
}

pub struct Model {
    /// As in `config.toml`.
    role: &'static str,
    pub settings: ModelSettings,
    key: Option<String>,
    http: Http,
    has_answered: Cell<bool>,
    has_new_limit_name: Cell<bool>,
    max_output: Cell<u64>,
    /// `None` for the provider's default, also once it has refused another.
    pub(crate) temperature: Cell<Option<f64>>,
    /// How far its count of the input has exceeded our estimate.
    density: Cell<f64>,
    pub(crate) has_called_tools: Cell<bool>,
    /// What its server did that the user should know.
    notes: RefCell<BTreeSet<String>>,
}

/// What a request draws on.
#[derive(Clone, Copy)]
pub(crate) struct Purse<'a> {
    pub ledger: &'a Ledger,
    pub allowance: Allowance,
    pub journal: &'a dyn Journal,
    pub cancel: &'a Cancel,
}

pub(crate) enum Unanswered {
    Stop(Stop),
    /// With what to say if nothing can be left out.
    TooLong(Stop),
}

impl Model {
    pub fn new(
        role: &'static str,
        settings: &ModelSettings,
        env: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let key = settings.key_env.as_ref().and_then(|name| env.get(name)).map(|key| key.trim());
        let is_openai = |host: &str| host.ends_with(".openai.com") || host.ends_with(".azure.com");
        Ok(Self {
            role,
            key: key.filter(|key| !key.is_empty()).map(str::to_owned),
            http: Http::new(&settings.url, env, settings.timeout)?,
            has_answered: false.into(),
            has_new_limit_name: settings.url.host_str().is_some_and(is_openai).into(),
            max_output: settings.max_output.into(),
            temperature: None.into(),
            density: 1.0.into(),
            has_called_tools: false.into(),
            notes: RefCell::default(),
            settings: settings.clone(),
        })
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.notes.borrow().iter().cloned());
        if self.has_answered.get() && !self.has_called_tools.get() {
            notes.push(format!(
                "{} never called a tool, so its server may be ignoring `tools`. \
                 `afterpass doctor` tests that.",
                self.settings.model
            ));
        }
        notes
    }

    pub(crate) fn input_at_most(&self, prefix: &Prefix, messages: &[Message]) -> u64 {
        let estimate = tokens_at_most(&self.request(prefix, messages, 0).body().to_string());
        ((estimate + FRAMING) as f64 * self.density.get()).ceil() as u64
    }

    pub(crate) fn ask(
        &self,
        prefix: &Prefix,
        messages: &[Message],
        purse: Purse,
    ) -> Result<Result<Reply, Unanswered>> {
        let stop = |stop| Ok(Err(Unanswered::Stop(stop)));
        if let (Some(name), None) = (&self.settings.key_env, &self.key) {
            let remedy = "Export it, or correct `key-env`";
            return stop(
                self.failure(&format!("needs its key in {name}, which is not set"), remedy),
            );
        }
        let mut tries = 0;
        loop {
            tries += 1;
            let sizes = (self.input_at_most(prefix, messages), self.max_output.get());
            let reserved = match purse.ledger.reserve(purse.allowance, sizes, self.settings.price) {
                Ok(reserved) => reserved,
                Err(short) => return stop(short),
            };
            purse.journal.spent(purse.ledger.at_worst(self.settings.price.is_some()))?;
            let request = self.request(prefix, messages, reserved.output);
            let Exchange { mut reply, fault } = self.http.send(
                &request,
                self.key.as_deref(),
                purse.allowance.deadline,
                purse.cancel,
            );
            let usage = self.settle(reserved, reply.as_mut(), fault.is_some());
            purse.journal.spent(purse.ledger.spent())?;
            let fault = match (reply, fault) {
                (Some(reply), None) => {
                    self.has_answered.set(true);
                    return Ok(Ok(reply));
                }
                (_, fault) => fault.unwrap_or(Fault::Cancelled),
            };
            let told = self.without_key(&format!("{fault:?}"));
            purse.journal.transcribe(json!({"fault": told, "usage": usage}))?;
            let (why, wait) = match fault {
                Fault::Cancelled => return Err(cancelled()),
                Fault::OutOfTime => return stop(out_of_time()),
                Fault::ContextTooLong(why) => {
                    self.shorten_replies();
                    let remedy = "Give the server a larger context, or choose another model";
                    let what = format!("has too small a context ({why})");
                    return Ok(Err(Unanswered::TooLong(self.failure(&what, remedy))));
                }
                Fault::NoTemperature(_) if self.temperature.take().is_some() => {
                    tries -= 1;
                    continue;
                }
                Fault::LimitName(_) if tries == 1 => {
                    self.has_new_limit_name.update(|it| !it);
                    continue;
                }
                Fault::LimitTooHigh(_) if tries < TRIES && self.shorten_replies() => continue,
                Fault::Unreachable(why) if self.has_answered.get() => (why, None),
                Fault::Passing { why, wait } => (why, wait),
                lasting => return stop(self.explain(lasting)),
            };
            let pause = wait.unwrap_or(FIRST_PAUSE * 2_u32.pow(tries - 1));
            let is_too_long = pause > LONGEST_PAUSE || purse.allowance.has_time_for(pause).is_err();
            if tries >= TRIES || is_too_long {
                let what = match wait.filter(|_| is_too_long) {
                    Some(wait) => format!("asks to be left alone for {} s ({why})", wait.as_secs()),
                    None => format!("failed on try {tries} ({why})"),
                };
                return stop(self.failure(&what, "Try again later"));
            }
            purse.journal.tell(Activity::Waiting { seconds: pause.as_secs_f64() });
            sleep(pause, purse.cancel)?;
        }
    }

    fn request<'a>(
        &'a self,
        prefix: &'a Prefix,
        messages: &'a [Message],
        max_output: u64,
    ) -> Request<'a> {
        let (settings, temperature) = (&self.settings, self.temperature.get());
        let has_new_limit_name = self.has_new_limit_name.get();
        Request { settings, prefix, messages, max_output, temperature, has_new_limit_name }
    }

    /// Charges what the server reports, and estimates what it does not.
    fn settle(
        &self,
        reserved: Reservation,
        reply: Option<&mut Reply>,
        broke: bool,
    ) -> Option<Usage> {
        let reply = reply?;
        let said = &reply.said;
        let thoughts = String::from_iter(said.thoughts.iter().map(|it| it.content.to_string()));
        // A server may bill reasoning that it never sent, or finish a reply that nobody waits for.
        let is_full = reply.finish == Some(Finish::CutOff) || broke;
        let written = tokens_at_most(&format!("{}{thoughts}", json!(said))).min(reserved.output);
        let output = if is_full { reserved.output } else { written };
        let usage = match reply.usage {
            Some(usage) if usage.output > 0 => usage,
            Some(usage) => Usage { output, ..usage },
            None => Usage { input: reserved.input, output, ..Usage::default() },
        };
        if usage.input > reserved.input {
            self.density.update(|it| {
                (it * 1.1 * usage.input as f64 / reserved.input as f64).min(MOST_DENSITY)
            });
        }
        if usage.input.saturating_add(usage.output) > reserved.input + reserved.output {
            self.notes.borrow_mut().insert(format!(
                "The server of {} counted more tokens for a request than it was allowed, so the \
                 budget may have been exceeded by that much.",
                self.settings.model
            ));
        }
        reserved.settle(usage, self.settings.price, reply.usage != Some(usage));
        reply.usage = Some(usage);
        reply.usage
    }

    /// Whether there was room to.
    fn shorten_replies(&self) -> bool {
        let before = self.max_output.get();
        self.max_output.set((before / 2).max(SHORTEST_LIMIT.min(before)));
        self.max_output.get() < before
    }

    fn explain(&self, fault: Fault) -> Stop {
        let (what, remedy) = match (fault, &self.settings.key_env) {
            (Fault::WrongKey(why), Some(name)) => {
                (format!("refused the key in {name} ({why})"), "Correct the key, or `key-env`")
            }
            (Fault::WrongKey(why), None) => {
                (format!("wants a key ({why})"), "Name the variable that holds it in `key-env`")
            }
            (Fault::NotFound(why), _) => {
                (format!("was not found ({why})"), "Correct `model` or `url`")
            }
            (Fault::Unreachable(why), _) => {
                (format!("cannot be reached ({why})"), "Start the server, or correct `url`")
            }
            (Fault::Foreign(why), _) => {
                (format!("gave no reply of the chosen API ({why})"), "Correct `api` or `url`")
            }
            (Fault::NoTools(why), _) => (
                format!("does not take `tools` ({why})"),
                "Turn tool calls on in the server, or choose another `model`",
            ),
            (
                Fault::LimitName(why)
                | Fault::LimitTooHigh(why)
                | Fault::NoTemperature(why)
                | Fault::Other(why),
                _,
            ) => (format!("refused the request ({why})"), "Check the account and the settings"),
            (other, _) => (format!("failed ({other:?})"), "Try again later"),
        };
        self.failure(&what, &format!("{remedy} under [models.{}]", self.role))
    }

    pub(crate) fn failure(&self, what: &str, remedy: &str) -> Stop {
        let detail = format!("{} at {} {what}. {remedy}.", self.settings.model, self.address());
        Stop { reason: StopReason::ProviderError, detail: self.without_key(&detail) }
    }

    /// Without the parts that may hold a key.
    pub fn address(&self) -> String {
        let url = endpoint(&self.settings);
        format!("{}{}", url.origin().ascii_serialization(), url.path())
    }

    fn without_key(&self, text: &str) -> String {
        let key = self.key.as_ref().filter(|key| key.len() > 3);
        key.map_or(text.to_owned(), |key| text.replace(key, "***"))
    }
}

pub(crate) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "cancelled", "`afterpass resume` continues it.")
}

fn sleep(pause: Duration, cancel: &Cancel) -> Result<()> {
    let end = Instant::now() + pause;
    while Instant::now() < end {
        if cancel.is_cancelled() {
            return Err(cancelled());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
