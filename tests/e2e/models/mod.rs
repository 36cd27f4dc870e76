//! `clean` with models: the real binary, over real HTTP, against a scripted server.

mod acceptance;
mod agents;
mod doctor;
mod faults;
mod harness;
mod limits;
mod llama;
mod privacy;
mod scope;
mod stops;

use afterpass_scripted::{APIS, Reply, Server};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_has};
use crate::shop::shop;

const SWALLOW: &str = "    except Exception:\n        pass\n";
const RAISE: &str = "    except ValueError as error:\n        raise ValueError(text) from error\n";

/// One finding, which `fix` resolves.
fn swallowing() -> Sandbox {
    shop().swallow_errors()
}

fn fix() -> Reply {
    Reply::edits("shop.py", SWALLOW, RAISE)
}

fn done() -> Reply {
    Reply::says("Done.")
}

/// An edit that passes every check but does not help.
fn futile(words: &str) -> Reply {
    Reply::edits("shop.py", "Prices", words)
}

fn in_both_apis(test: impl Fn(&'static str)) {
    APIS.into_iter().for_each(test);
}

impl Sandbox {
    pub fn with_model(&self, api: &str, replies: impl IntoIterator<Item = Reply>) -> Server {
        let server = Server::playing(replies).unwrap();
        self.configure(&server.settings("flagship", api));
        server
    }

    /// Any outcome will do.
    #[track_caller]
    fn clean(&self, flags: &str) -> Value {
        let output = self.run(&format!("clean --no-review --format json {flags}"));
        assert!(matches!(output.code, 0 | 3), "{}", output.stderr);
        output.json()
    }
}

/// Without `reasons`, it needs approval.
#[track_caller]
fn assert_stops(packet: &Value, reasons: &[&str]) {
    let outcome = if reasons.is_empty() { "needs-approval" } else { "handoff" };
    let story = json!([packet["attempts"], packet["stops"], packet["discarded"], packet["patch"]]);
    assert_eq!(
        json!([packet["outcome"], packet["stopReasons"]]),
        json!([outcome, reasons]),
        "{story:#}"
    );
}

/// In order.
fn of_attempts<'a>(packet: &'a Value, key: &str) -> Vec<&'a str> {
    packet["attempts"].as_array().unwrap().iter().map(|it| it[key].as_str().unwrap()).collect()
}

/// What the model was told last in each request.
fn told(server: &Server) -> Vec<String> {
    server.requests().iter().map(|request| request.last_text()).collect()
}
