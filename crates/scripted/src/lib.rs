//! A model server for tests and benchmarks: real HTTP in both APIs' shapes, with scripted replies.
//!
//! Beside it stands as much of GitHub as the gate talks to. It never knows Afterpass's own client, so that a mistake there is not made here too.

pub mod github;
mod manners;
mod wire;

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};

pub const APIS: [&str; 2] = ["openai", "anthropic"];

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Value,
    /// What the reply was billed, whether or not it said so.
    pub billed: Usage,
}

/// `input` includes `cached`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub text: String,
    /// Arguments that are a string are sent as they are.
    pub calls: Vec<(String, Value)>,
    pub quirks: Vec<Quirk>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Quirk {
    /// In place of a reply: the status, a header line and the body.
    Status(u16, &'static str, String),
    NoUsage,
    /// Takes all the output that it may, and counts the input as densely as code ever is.
    Greedy,
    CutOff,
    /// The connection closes half-way.
    Dropped,
    /// It never answers.
    Silent,
    /// It streams until the client leaves.
    Endless,
    /// No `index` and no `id`, and arguments as an object.
    Sloppy,
    /// It does not stream, though asked to.
    Whole,
}

impl Server {
    /// Once the replies are used up, it says that it is done.
    pub fn playing(replies: impl IntoIterator<Item = Reply>) -> io::Result<Self> {
        let mut replies = Vec::from_iter(replies).into_iter();
        Self::start(move |_| replies.next().unwrap_or_else(|| Reply::says("Done.")))
    }

    pub fn start(script: impl FnMut(&Request) -> Reply + Send + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let server =
            Self { url: format!("http://{}/v1", listener.local_addr()?), requests: Arc::default() };
        let (requests, script) = (Arc::clone(&server.requests), Arc::new(Mutex::new(script)));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, script) = (Arc::clone(&requests), Arc::clone(&script));
                std::thread::spawn(move || serve(stream, &requests, &*script));
            }
        });
        Ok(server)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A table for `config.toml`, to which more keys can be added.
    pub fn settings(&self, role: &str, api: &str) -> String {
        format!("[models.{role}]\napi = '{api}'\nurl = '{}'\nmodel = '{role}-model'\n", self.url)
    }
}

fn serve(
    mut stream: TcpStream,
    requests: &Mutex<Vec<Request>>,
    script: &Mutex<dyn FnMut(&Request) -> Reply + '_>,
) -> io::Result<()> {
    let mut request = read(&mut stream)?;
    let reply = match manners::fault(&request) {
        _ if request.path == "/v1/models" => {
            Reply::status(200, "", &json!({"data": [{"id": "local-model"}]}).to_string())
        }
        Some(fault) => Reply::status(400, "", &json!({"error": {"message": fault}}).to_string()),
        None => script.lock().unwrap_or_else(PoisonError::into_inner)(&request),
    };
    {
        let mut requests = requests.lock().unwrap_or_else(PoisonError::into_inner);
        request.billed = wire::bill(&request, &reply, !requests.is_empty());
        requests.push(request.clone());
    }
    wire::answer(&request, &reply, &mut stream)?;
    stream.flush()
}

fn read(stream: &mut TcpStream) -> io::Result<Request> {
    let (mut bytes, mut chunk) = (Vec::new(), [0; 16 << 10]);
    loop {
        match stream.read(&mut chunk)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => bytes.extend(&chunk[..length]),
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(start) = head.parse(&bytes).map_err(io::Error::other)?
        else {
            continue;
        };
        let headers = head
            .headers
            .iter()
            .map(|it| (it.name.to_lowercase(), String::from_utf8_lossy(it.value).into()));
        let (path, headers) = (head.path.unwrap_or_default().to_owned(), headers.collect());
        let method = head.method.unwrap_or_default().to_owned();
        let request =
            Request { method, path, headers, body: Value::Null, billed: Usage::default() };
        if bytes.len() - start >= request.header("content-length").parse().unwrap_or(0) {
            return Ok(Request {
                body: serde_json::from_slice(&bytes[start..]).unwrap_or_default(),
                ..request
            });
        }
    }
}

impl Request {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|header| header.0 == name).map_or("", |header| &header.1)
    }

    pub fn is_anthropic(&self) -> bool {
        self.path.ends_with("/messages")
    }

    pub fn max_output(&self) -> u64 {
        self.body["max_tokens"]
            .as_u64()
            .or(self.body["max_completion_tokens"].as_u64())
            .unwrap_or(u64::MAX)
    }

    /// The tools and the system prompt.
    pub fn prefix(&self) -> Value {
        let system =
            if self.is_anthropic() { &self.body["system"] } else { &self.body["messages"][0] };
        json!([self.body["tools"], system])
    }

    /// Those after the prefix, without cache marks.
    pub fn messages(&self) -> Vec<Value> {
        let all = self.body["messages"].as_array().into_iter().flatten();
        let mut messages = Vec::from_iter(all.skip(usize::from(!self.is_anthropic())).cloned());
        let blocks = messages.iter_mut().filter_map(|it| it["content"].as_array_mut()).flatten();
        blocks
            .filter_map(Value::as_object_mut)
            .for_each(|block| drop(block.remove("cache_control")));
        messages
    }

    /// The text of the last message, or of the last tool's result.
    pub fn last_text(&self) -> String {
        let content = self.messages().pop().unwrap_or_default()["content"].take();
        let block = content.as_array().and_then(|blocks| blocks.last());
        let text = block
            .map_or(&content, |it| if it["text"].is_null() { &it["content"] } else { &it["text"] });
        text.as_str().unwrap_or_default().to_owned()
    }
}

impl Reply {
    pub fn says(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn calls(tool: &str, arguments: Value) -> Self {
        Self { calls: vec![(tool.to_owned(), arguments)], ..Self::default() }
    }

    pub fn edits(path: &str, old: &str, new: &str) -> Self {
        Self::calls("edit_file", json!({"path": path, "old": old, "new": new}))
    }

    pub fn status(status: u16, header: &'static str, body: &str) -> Self {
        Self::default().with(Quirk::Status(status, header, body.to_owned()))
    }

    pub fn with(mut self, quirk: Quirk) -> Self {
        self.quirks.push(quirk);
        self
    }

    /// With the calls of `other` too.
    pub fn and(mut self, other: Self) -> Self {
        self.calls.extend(other.calls);
        self
    }

    fn has(&self, quirk: &Quirk) -> bool {
        self.quirks.contains(quirk)
    }
}
