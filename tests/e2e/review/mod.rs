//! `review`, `gate`, `calibrate` and `stats`, with a scripted reviewer.

mod calibration;
mod dropping;
mod forges;
mod gate;
mod history;
mod in_clean;
mod posting;
mod reviewer;
mod stats;

use std::sync::{Arc, Mutex};

use afterpass_scripted::{Reply, Request, Server};
use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox, assert_has, each};
use crate::shop::{CONFIG, shop, shop_with};

const SUM: &str = "    amount = sum(prices)\n";
const CLAMPED: &str = "    amount = abs(sum(prices))\n";

/// The tests pass, the rules are quiet, and refunds come out positive, in line 7.
fn flawed() -> Sandbox {
    shop().flaw()
}

fn objection() -> Value {
    at(7, "amount = abs(sum(prices))")
}

fn at(line: u32, quote: &str) -> Value {
    json!({
        "file": "shop.py", "line": line, "severity": "high", "category": "logic", "quote": quote,
        "claim": "A refund is charged instead.", "evidence": "total([-5]) gives 5.",
        "suggestedFix": "Drop abs.",
    })
}

fn with(mut finding: Value, more: Value) -> Value {
    finding.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    finding
}

fn finds(findings: &[Value]) -> Reply {
    Reply::says(&json!({"findings": findings, "notVerified": []}).to_string())
}

fn is_review(request: &Request) -> bool {
    request.prefix().to_string().contains("submit_review")
}

/// A reviewer whose findings a test can change.
struct Reviewer {
    server: Server,
    findings: Arc<Mutex<Vec<Value>>>,
}

impl Reviewer {
    fn now_finds(&self, findings: &[Value]) {
        *self.findings.lock().unwrap() = findings.to_vec();
    }
}

impl Sandbox {
    fn flaw(self) -> Self {
        self.edit("shop.py", SUM, CLAMPED);
        self
    }

    fn reviewed_by(&self, script: impl FnMut(&Request) -> Reply + Send + 'static) -> Server {
        let server = Server::start(script).unwrap();
        self.configure(&server.settings("reviewer", "openai"));
        server
    }

    fn reviewer(&self, findings: &[Value]) -> Reviewer {
        let findings = Arc::new(Mutex::new(findings.to_vec()));
        let shared = Arc::clone(&findings);
        Reviewer { server: self.reviewed_by(move |_| finds(&shared.lock().unwrap())), findings }
    }

    /// A team's file in which the configured reviewer was right so often about logic.
    fn calibration(&self, right: u32, wrong: u32) -> String {
        let made = self.run("review --format json").json()["reviewer"].take();
        let setup = json!({"model": made["model"], "promptHash": made["promptHash"], "checklistsHash": made["checklistsHash"]});
        let categories = json!({"logic": {"right": right, "wrong": wrong}});
        let measured = json!({"at": "2026-01-05T00:00:00Z", "setup": setup, "labels": "own.tsv", "diffs": 40, "categories": categories});
        json!({"format": 1, "measurements": [measured]}).to_string()
    }

    /// Commits a file on `main`, and brings the branch up to it.
    fn on_base(&self, path: &str, content: &str) {
        self.commit();
        self.git(&["checkout", "--quiet", "main"]);
        self.write(path, content);
        self.commit();
        self.git(&["checkout", "--quiet", "work"]);
        self.git(&["rebase", "--quiet", "main"]);
    }

    fn earn_blocking(&self) {
        self.on_base(".afterpass/calibration.json", &self.calibration(20, 0));
    }
}
