//! One request over HTTP, which a deadline or a cancellation ends at once.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::time::{Duration, Instant};

use afterpass_protocol::{Error, Result};
use afterpass_verify::Cancel;
use afterpass_workspace::{Api, ModelSettings};
use reqwest::{NoProxy, Proxy, Response, redirect};
use tokio::runtime::Runtime;
use url::{Host, Url};

use super::{Assembler, Fault, Finish, Reply, Request};

const CONNECTING: Duration = Duration::from_secs(15);
const TICK: Duration = Duration::from_millis(20);
const LARGEST_BODY: usize = 32 << 20;
/// Past this for each token that it was allowed, a server is ignoring the limit.
const BYTES_PER_TOKEN: u64 = 8;

pub(crate) struct Http {
    client: reqwest::Client,
    runtime: Runtime,
}

/// What came of a request.
pub(crate) struct Exchange {
    /// As far as it came. `None` if the server did no work.
    pub reply: Option<Reply>,
    pub fault: Option<Fault>,
}

impl Http {
    /// `env` is the caller's, for its proxies. No redirect is followed, as it would take the key.
    pub fn new(url: &Url, env: &BTreeMap<String, String>, silence: Duration) -> Result<Self> {
        let failed = |error: reqwest::Error| Error::io("set up HTTP", causes(&error.without_url()));
        let variable = |name: &str| {
            env.get(name).or(env.get(&name.to_uppercase())).filter(|value| !value.is_empty())
        };
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("afterpass/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .retry(reqwest::retry::never())
            .pool_max_idle_per_host(0)
            .connect_timeout(CONNECTING.min(silence))
            .read_timeout(silence)
            .no_proxy();
        let proxy = variable(&format!("{}_proxy", url.scheme())).or(variable("all_proxy"));
        if let Some(proxy) = proxy.filter(|_| !is_local(url)) {
            let exceptions = variable("no_proxy").and_then(|list| NoProxy::from_string(list));
            builder = builder.proxy(Proxy::all(proxy).map_err(failed)?.no_proxy(exceptions));
        }
        if url.scheme() == "http" && proxy.is_none_or(|it| !it.starts_with("https:")) {
            // A machine without certificates can still reach a local server.
            builder = builder.tls_certs_only([]);
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::io("set up HTTP", error))?;
        Ok(Self { client: builder.build().map_err(failed)?, runtime })
    }

    pub fn get(&self, url: Url) -> Option<serde_json::Value> {
        self.runtime.block_on(async {
            let mut response = self.client.get(url).send().await.ok()?;
            serde_json::from_slice(&whole(&mut response).await.ok()?).ok()
        })
    }

    pub fn send(
        &self,
        request: &Request,
        key: Option<&str>,
        deadline: Option<Instant>,
        cancel: &Cancel,
    ) -> Exchange {
        let (mut parts, mut has_worked) = (request.assembler(), true);
        let interruption = async {
            while deadline.is_none_or(|end| Instant::now() < end) {
                if cancel.is_cancelled() {
                    return Fault::Cancelled;
                }
                tokio::time::sleep(TICK).await;
            }
            Fault::OutOfTime
        };
        let ended = self.runtime.block_on(async {
            tokio::select! {
                ended = self.receive(request, key, &mut *parts, &mut has_worked) => ended,
                fault = interruption => Err(fault),
            }
        });
        // The connection closes only once its task has run, and that is what stops the server.
        self.runtime.block_on(tokio::task::yield_now());
        let mut reply = parts.finish();
        let fault = match ended {
            Ok(Some(finish)) => {
                reply.finish = Some(finish);
                None
            }
            Ok(None) => reply.finish.is_none().then(|| Fault::passing("the stream ended early")),
            Err(fault) => Some(fault),
        };
        let has_worked = has_worked
            && matches!(
                fault,
                None | Some(Fault::Passing { .. } | Fault::OutOfTime | Fault::Cancelled)
            );
        Exchange { reply: has_worked.then_some(reply), fault }
    }

    /// Says how the reply ended, if that is not as the server says.
    async fn receive(
        &self,
        request: &Request<'_>,
        key: Option<&str>,
        parts: &mut dyn Assembler,
        has_worked: &mut bool,
    ) -> Result<Option<Finish>, Fault> {
        let mut post = self.client.post(endpoint(request.settings));
        post = post.header("content-type", "application/json").body(request.body().to_string());
        if request.settings.api == Api::Anthropic {
            post = post.header("anthropic-version", "2023-06-01");
        }
        post = match (key, request.settings.api) {
            (None, _) => post,
            (Some(key), Api::OpenAi) => post.bearer_auth(key),
            (Some(key), Api::Anthropic) => post.header("x-api-key", key),
        };
        let mut response = post.send().await.map_err(broken)?;
        if !response.status().is_success() {
            *has_worked = false;
            let body = whole(&mut response).await.unwrap_or_default();
            let body = String::from_utf8_lossy(&body);
            return Err(Fault::of_status(response.status().as_u16(), response.headers(), &body));
        }

        // The body tells whether it is a stream: not every server does as asked, or says so.
        let (mut pending, mut events, mut is_stream) = (Vec::new(), Events::default(), None);
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            pending.extend(chunk);
            is_stream = is_stream.or_else(|| {
                pending.trim_ascii_start().first().map(|first| b"deir:".contains(first))
            });
            if is_stream == Some(true) {
                let lines = pending.iter().rposition(|&it| it == b'\n').map_or(0, |end| end + 1);
                events.read(pending.drain(..lines).as_slice(), parts)?;
                if parts.size() as u64 > request.max_output.saturating_mul(BYTES_PER_TOKEN) {
                    return Ok(Some(Finish::CutOff));
                }
            }
            if pending.len() + events.data.len() > LARGEST_BODY {
                return Ok(Some(Finish::CutOff));
            }
        }
        match (is_stream, serde_json::from_slice(&pending)) {
            (Some(true), _) => events.read(&[&pending[..], b"\n\n"].concat(), parts)?,
            (_, Ok(body)) => parts.whole(&body)?,
            (_, Err(error)) if error.is_eof() => return Err(Fault::garbled()),
            (_, Err(_)) => return Err(Fault::foreign("it is not JSON")),
        }
        Ok(None)
    }
}

/// Server-sent events. Their names repeat what their data says.
#[derive(Default)]
struct Events {
    data: String,
}

impl Events {
    fn read(&mut self, lines: &[u8], parts: &mut dyn Assembler) -> Result<(), Fault> {
        for line in String::from_utf8_lossy(lines).lines() {
            if let Some(data) = line.strip_prefix("data:") {
                self.data.extend([data, "\n"]);
            } else if line.is_empty() && !self.data.trim().is_empty() {
                parts.event(std::mem::take(&mut self.data).trim())?;
            }
        }
        Ok(())
    }
}

/// `url` may be the server's root, its `/v1`, or the endpoint itself.
pub(crate) fn endpoint(settings: &ModelSettings) -> Url {
    let path = settings.url.path().trim_end_matches('/');
    let (last, lacks_version) = match settings.api {
        Api::OpenAi => ("/chat/completions", path.is_empty()),
        Api::Anthropic => ("/messages", !path.ends_with("/v1")),
    };
    let mut url = settings.url.clone();
    url.set_path(&match path {
        _ if path.ends_with(last) => path.to_owned(),
        _ if lacks_version => format!("{path}/v1{last}"),
        _ => format!("{path}{last}"),
    });
    url
}

pub(crate) fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

async fn whole(response: &mut Response) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)?.filter(|_| body.len() < 1 << 20)
    {
        body.extend(chunk);
    }
    Ok(body)
}

fn broken(error: reqwest::Error) -> Fault {
    let error = error.without_url();
    match causes(&error) {
        _ if error.is_builder() => Fault::WrongKey("it holds characters that no key has".into()),
        why if error.is_connect() => Fault::Unreachable(why),
        _ if error.is_timeout() => Fault::passing("it sent nothing within its `timeout`"),
        why => Fault::passing(format!("the connection broke: {why}")),
    }
}

/// The innermost, which says the most.
fn causes(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or(error.to_string(), ToString::to_string)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_reply_is_a_fault_or_has_counts_that_add_up() {
        use super::super::{anthropic, arguments, openai};
        afterpass_fuzzing::fuzz(&afterpass_fuzzing::samples("replies", &[]), 500, |_, text| {
            let both: [Box<dyn Assembler>; 2] =
                [Box::<openai::Parts>::default(), Box::<anthropic::Parts>::default()];
            for mut parts in both {
                // What came before a fault is billed too.
                match serde_json::from_str(text) {
                    Ok(body) => parts.whole(&body).ok(),
                    Err(_) => Events::default().read(text.as_bytes(), &mut *parts).ok(),
                };
                let Reply { said, usage, .. } = parts.finish();
                assert!(usage.is_none_or(|it| it.cached.max(it.written) <= it.input));
                assert!(
                    arguments::object_in_text(&said.text).is_none()
                        || said.text.contains(['{', '`'])
                );
                assert!(arguments::call_in_text(&said.text, |_| false).is_none());
            }
        });
    }
}
