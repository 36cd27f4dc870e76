//! One pull request behind GitHub's REST API, as its reference describes it: paged lists, rate
//! limits, a token's permissions, and comments that only lines of the diff can have.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use crate::Request;

pub const TOKEN: &str = "token-of-the-job-0123456789";
pub const REPOSITORY: &str = "shop/shop";
pub const NUMBER: u64 = 7;
const LONGEST_BODY: usize = 65_536;
const LONGEST_DESCRIPTION: usize = 140;

pub struct GitHub {
    pub url: String,
    pull: Arc<Mutex<Pull>>,
}

#[derive(Default)]
pub struct Pull {
    pub head: String,
    /// Each path with its hunks.
    pub files: Vec<(String, String)>,
    pub comments: Vec<Value>,
    pub line_comments: Vec<Value>,
    pub statuses: Vec<Value>,
    pub is_read_only: bool,
    /// In place of the next answers: a status, header lines and a message.
    pub refusals: VecDeque<(u16, String, &'static str)>,
    /// Each as its method and path.
    pub requests: Vec<String>,
}

type Answer = (u16, String, Value);

impl GitHub {
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let github =
            Self { url: format!("http://{}", listener.local_addr()?), pull: Arc::default() };
        let (url, pull) = (github.url.clone(), Arc::clone(&github.pull));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = crate::read(&mut stream) else { continue };
                let (status, headers, body) =
                    pull.lock().unwrap_or_else(PoisonError::into_inner).answer(&request, &url);
                let body = body.to_string();
                let length = body.len();
                write!(stream, "HTTP/1.1 {status} -\r\n{headers}content-length: {length}\r\nconnection: close\r\n\r\n{body}").ok();
            }
        });
        Ok(github)
    }

    pub fn pull(&self) -> MutexGuard<'_, Pull> {
        self.pull.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn refusal(status: u16, message: &str) -> Answer {
    (status, String::new(), json!({"message": message}))
}

impl Pull {
    fn answer(&mut self, request: &Request, url: &str) -> Answer {
        let (method, body) = (&*request.method, &request.body);
        self.requests.push(format!("{method} {}", request.path));
        if let Some((status, headers, message)) = self.refusals.pop_front() {
            return (status, headers, json!({"message": message}));
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        match () {
            () if request.header("user-agent").is_empty() => return refusal(403, "No User-Agent"),
            () if request.header("authorization") != format!("Bearer {TOKEN}") => {
                return refusal(401, "Bad credentials");
            }
            () if path == "/user" || method != "GET" && self.is_read_only => {
                return refusal(403, "Resource not accessible by integration");
            }
            () if body["body"].as_str().is_some_and(|it| it.chars().count() > LONGEST_BODY) => {
                return refusal(422, "Body is too long");
            }
            () => {}
        }
        let inner = path.strip_prefix(&format!("/repos/{REPOSITORY}/")).unwrap_or_default();
        let listed = |all: &[Value]| page(all, &format!("{url}{path}"), query);
        let own = NUMBER.to_string();
        match (method, &Vec::from_iter(inner.split('/'))[..]) {
            ("GET", ["pulls", number]) if *number == own => {
                (200, String::new(), json!({"head": {"sha": self.head}}))
            }
            ("GET", ["pulls", number, "files"]) if *number == own => listed(&Vec::from_iter(
                self.files.iter().map(|it| json!({"filename": it.0, "patch": it.1})),
            )),
            ("GET", ["pulls", number, "comments"]) if *number == own => listed(&self.line_comments),
            ("GET", ["issues", number, "comments"]) if *number == own => listed(&self.comments),
            ("POST", ["issues", number, "comments"]) if *number == own => {
                create(&mut self.comments, body)
            }
            ("POST", ["pulls", number, "comments"]) if *number == own && self.has_line(body) => {
                create(&mut self.line_comments, body)
            }
            ("POST", ["pulls", _, "comments"]) => refusal(422, "Validation Failed"),
            ("PATCH", ["issues", "comments", id]) => update(&mut self.comments, id, body),
            ("PATCH", ["pulls", "comments", id]) => update(&mut self.line_comments, id, body),
            ("POST", ["statuses", commit]) => {
                let is_valid = ["error", "failure", "pending", "success"]
                    .iter()
                    .any(|it| body["state"] == *it)
                    && body["description"]
                        .as_str()
                        .is_none_or(|it| it.len() <= LONGEST_DESCRIPTION);
                if is_valid && *commit == self.head {
                    create(&mut self.statuses, body)
                } else {
                    refusal(422, "Validation Failed")
                }
            }
            _ => refusal(404, "Not Found"),
        }
    }

    fn has_line(&self, comment: &Value) -> bool {
        let patches =
            self.files.iter().filter(|it| comment["path"] == it.0).flat_map(|it| it.1.lines());
        let side = if comment["side"] == "LEFT" { 1 } else { 2 };
        let mut ranges = patches.filter(|line| line.starts_with("@@")).filter_map(|line| {
            let range = &line.split(' ').nth(side)?[1..];
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            Some(
                start.parse::<u64>().ok()?
                    ..start.parse::<u64>().ok()? + count.parse::<u64>().ok()?,
            )
        });
        comment["commit_id"] == self.head
            && ranges.any(|it| it.contains(&comment["line"].as_u64().unwrap_or(0)))
    }
}

fn page(all: &[Value], address: &str, query: &str) -> Answer {
    let number =
        |name: &str| query.split('&').find_map(|it| it.strip_prefix(name)?.parse::<usize>().ok());
    let (size, page) = (number("per_page=").unwrap_or(30).min(100), number("page=").unwrap_or(1));
    let link = |page: usize, kind: &str| {
        format!("<{address}?per_page={size}&page={page}>; rel=\"{kind}\"")
    };
    let links = [
        (page > 1).then(|| link(page - 1, "prev")),
        (page * size < all.len()).then(|| link(page + 1, "next")),
    ];
    let links = format!("link: {}\r\n", Vec::from_iter(links.into_iter().flatten()).join(", "));
    (200, links, all.iter().skip((page - 1) * size).take(size).cloned().collect())
}

fn create(all: &mut Vec<Value>, body: &Value) -> Answer {
    let mut made = body.clone();
    (made["id"], made["user"]) =
        (json!(all.len() + 1), json!({"login": "github-actions[bot]", "type": "Bot"}));
    all.push(made.clone());
    (201, String::new(), made)
}

fn update(all: &mut [Value], id: &str, body: &Value) -> Answer {
    let Some(comment) = all.iter_mut().find(|it| it["id"].as_u64() == id.parse().ok()) else {
        return refusal(404, "Not Found");
    };
    comment["body"] = body["body"].clone();
    (200, String::new(), comment.clone())
}
