//! GitHub's REST API: one request at a time, in pages, and within its rate limits.

use std::error::Error as _;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use afterpass_protocol::{Error, ErrorKind, Result};
use reqwest::header::HeaderMap;
use reqwest::{Client, Method, Url, redirect};
use serde_json::Value;

const TRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MOST_PAGES: usize = 100;
/// GitHub asks for a pause between many writes.
const WRITES_AT_ONCE: usize = 10;

pub(super) struct Api {
    client: Client,
    root: Url,
    token: String,
    writes: usize,
}

/// `status` is 0 if no answer came.
pub(super) struct Refusal {
    pub status: u16,
    pub error: Error,
}

impl Api {
    pub fn new(root: Url, token: &str) -> Result<Self> {
        let origin = root.origin();
        // Elsewhere the token must not go, and another method would turn a write into a read.
        let redirects = redirect::Policy::custom(move |it| {
            match it.url().origin() == origin && it.previous().len() < 5 && it.status() != 302 {
                true => it.follow(),
                false => it.stop(),
            }
        });
        let mut builder = Client::builder()
            .user_agent(concat!("afterpass/", env!("CARGO_PKG_VERSION")))
            .redirect(redirects)
            .timeout(Duration::from_secs(60));
        if matches!(root.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
            builder = builder.no_proxy();
        }
        let client = builder.build().map_err(|error| Error::io("set up HTTP", error))?;
        Ok(Self { client, root, token: token.to_owned(), writes: 0 })
    }

    pub async fn get(&self, path: &str) -> Result<Value, Refusal> {
        Ok(self.send(Method::GET, &self.address(path), None).await?.0)
    }

    pub async fn list(&self, path: &str) -> Result<Vec<Value>, Refusal> {
        let (mut all, mut next) = (Vec::new(), Some(self.address(&format!("{path}?per_page=100"))));
        for _ in 0..MOST_PAGES {
            let Some(address) = next else { break };
            let (page, headers) = self.send(Method::GET, &address, None).await?;
            all.extend(page.as_array().into_iter().flatten().cloned());
            next = next_page(&headers)
                .filter(|it| it.origin() == self.root.origin())
                .map(String::from);
        }
        Ok(all)
    }

    pub async fn write(
        &mut self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<Value, Refusal> {
        self.writes += 1;
        if self.writes > WRITES_AT_ONCE {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(self.send(method, &self.address(path), Some(body)).await?.0)
    }

    fn address(&self, path: &str) -> String {
        format!("{}/{path}", self.root.as_str().trim_end_matches('/'))
    }

    async fn send(
        &self,
        method: Method,
        address: &str,
        body: Option<Value>,
    ) -> Result<(Value, HeaderMap), Refusal> {
        // A comment whose answer was lost may exist, and must not be posted twice.
        let is_repeatable = method != Method::POST || address.contains("/statuses/");
        let mut tries = 0;
        loop {
            tries += 1;
            let (status, headers, answer) =
                self.exchange(method.clone(), address, body.as_ref()).await;
            if (200..300).contains(&status) {
                return Ok((answer, headers));
            }
            let said = answer["message"].as_str().unwrap_or_default().replace(&self.token, "***");
            let limit = rate_limit(status, &headers, &said);
            let is_passing = (status == 0 || status >= 500) && is_repeatable;
            match limit.or(is_passing.then(|| Duration::from_millis(250 << tries))) {
                Some(wait) if tries < TRIES && wait <= LONGEST_WAIT => {
                    tokio::time::sleep(wait).await
                }
                _ => return Err(refusal(status, &said, limit)),
            }
        }
    }

    async fn exchange(
        &self,
        method: Method,
        address: &str,
        body: Option<&Value>,
    ) -> (u16, HeaderMap, Value) {
        let mut request = (self.client.request(method, address).bearer_auth(&self.token))
            .header("accept", "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28");
        if let Some(body) = body {
            request = request.header("content-type", "application/json").body(body.to_string());
        }
        let answered = async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Ok((
                status,
                headers,
                serde_json::from_slice(&response.bytes().await?).unwrap_or_default(),
            ))
        };
        answered.await.unwrap_or_else(|error: reqwest::Error| {
            let cause = std::iter::successors(error.source(), |&it| it.source()).last();
            let message = cause.map_or("no answer".to_owned(), ToString::to_string);
            (0, HeaderMap::new(), serde_json::json!({"message": message}))
        })
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        refusal.error
    }
}

fn next_page(headers: &HeaderMap) -> Option<Url> {
    let mut links =
        headers.get("link")?.to_str().ok()?.split('<').filter_map(|it| it.split_once('>'));
    Url::parse(links.find(|(_, about)| about.contains("rel=\"next\""))?.0).ok()
}

/// How long to wait, if the refusal is for a rate limit.
fn rate_limit(status: u16, headers: &HeaderMap, said: &str) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
    let is_limit = status == 429 || said.to_lowercase().contains("rate limit");
    let seconds = number("retry-after")
        .or(reset.map(|at| at.saturating_sub(now) + 1))
        .or(is_limit.then_some(60));
    seconds.filter(|_| matches!(status, 403 | 429)).map(Duration::from_secs)
}

fn refusal(status: u16, said: &str, limit: Option<Duration>) -> Refusal {
    let remedy = match (status, limit) {
        (_, Some(wait)) => format!("That is its rate limit; run the job again in {} s.", wait.as_secs()),
        (401, _) => "Give a valid token in GITHUB_TOKEN.".into(),
        (403, _) => "The token is read-only, as for a fork. Posting needs `pull-requests: write` and `statuses: write`.".into(),
        (404, _) => "Check GITHUB_REPOSITORY, the pull request's number, and what the token may see.".into(),
        _ => "Check GITHUB_API_URL, or run the job again.".into(),
    };
    let cause = match status {
        0 => format!("GitHub could not be reached ({said})"),
        _ => format!("GitHub answered HTTP {status} ({said})"),
    };
    Refusal { status, error: Error::new(ErrorKind::Io, cause, remedy) }
}
