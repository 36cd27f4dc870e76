//! The gate on a GitHub pull request: one summary comment, comments on lines, and a status.

mod api;
mod line_comments;

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;

use afterpass_protocol::{
    Approval, Caller, Error, ErrorKind, GateDecision, GateRoute, Gated, Result, Rounds,
};
use reqwest::{Method, Url};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::api::{Api, Refusal};
use crate::render::{self, View};
use crate::terminal;

const MARK: &str = "<!-- afterpass:gate ";
const DECIDED: &str = "\n<!-- afterpass:decision -->\n";
const LONGEST_COMMENT: usize = 60_000;
const LONGEST_SUMMARY: usize = 900_000;
const LONGEST_DESCRIPTION: usize = 130;

pub struct PullRequest {
    api: Api,
    /// As in `repos/OWNER/NAME`.
    repository: String,
    number: u64,
    head: Option<String>,
    author: Value,
    run: Option<String>,
    /// Whether the last post could be read before the gate ran.
    has_rounds: bool,
    /// Whose token it is, once asked. An app's token has no user.
    login: Option<Option<String>>,
}

/// What the summary comment keeps for the next job.
#[derive(Serialize, Deserialize)]
struct State {
    rounds: Rounds,
    commit: String,
}

impl PullRequest {
    pub fn of(env: &BTreeMap<String, String>, number: Option<u64>) -> Result<Self> {
        let variable = |name: &str| env.get(name).map(|it| it.trim()).filter(|it| !it.is_empty());
        let lacks = |what: &str, remedy: &str| {
            Error::new(ErrorKind::Usage, format!("--post needs {what}"), remedy)
        };
        let token = variable("GITHUB_TOKEN").or(variable("GH_TOKEN"));
        let token = token.ok_or_else(|| {
            lacks("a token", "Set GITHUB_TOKEN, in a workflow to `${{ github.token }}`.")
        })?;
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it))
        };
        let name = variable("GITHUB_REPOSITORY")
            .filter(|it| it.split('/').count() == 2 && it.split('/').all(is_name));
        let name =
            name.ok_or_else(|| lacks("a repository", "Set GITHUB_REPOSITORY to OWNER/NAME."))?;
        let root = Url::parse(variable("GITHUB_API_URL").unwrap_or("https://api.github.com"));
        let root = root.map_err(|_| lacks("an address", "Correct GITHUB_API_URL."))?;

        let event = variable("GITHUB_EVENT_PATH")
            .and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok());
        let event: Value = event.unwrap_or_default();
        let of_event = event["pull_request"]["number"].as_u64().or(event["number"].as_u64());
        let of_ref = variable("GITHUB_REF")
            .and_then(|it| it.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok());
        let number = number.or(of_event).or(of_ref);
        let number = number.ok_or_else(|| {
            lacks("a pull request", "Run it on a `pull_request` event, or give --pull-request N.")
        })?;
        let head =
            event["pull_request"]["head"]["sha"].as_str().filter(|_| of_event == Some(number));
        let run = variable("GITHUB_SERVER_URL").zip(variable("GITHUB_RUN_ID"));
        Ok(Self {
            api: Api::new(root, token)?,
            repository: format!("repos/{name}"),
            number,
            head: head.map(str::to_owned),
            author: event["pull_request"]["user"]["login"].clone(),
            has_rounds: false,
            run: run.map(|(server, id)| format!("{server}/{name}/actions/runs/{id}")),
            login: None,
        })
    }

    /// Those of the last post. It also pins the head, which a push during the gate would move.
    pub async fn rounds(&mut self) -> Result<Option<Rounds>> {
        self.head().await?;
        let rounds = self.summary().await?.and_then(|it| state(&it)).map(|it| it.rounds);
        self.has_rounds = true;
        Ok(rounds)
    }

    /// Each step is tried by itself, since a token may allow one and not another.
    pub async fn post(&mut self, gated: &Gated, view: &View<'_>) -> Vec<Error> {
        let state = match gated.route {
            GateRoute::AutoMergeEligible | GateRoute::QuickLook => "success",
            GateRoute::Escalate => "pending",
            GateRoute::ReturnToAuthor | GateRoute::RestateTask => "failure",
        };
        let commit = match self.head().await {
            Ok(commit) => commit,
            Err(refusal) => return vec![refusal.error],
        };
        if !gated.commits.contains(&commit) {
            let cause = format!("the pull request's head is {commit:.12}, which was not gated");
            return vec![Error::new(
                ErrorKind::Refused,
                cause,
                "Check that commit out, and run it again.",
            )];
        }
        let mut rounds = gated.rounds.clone();
        if !self.has_rounds
            && let Ok(Some(last)) = self.rounds().await
        {
            let is_new_round = last.returned && last.push != rounds.push;
            rounds.earlier = rounds.earlier.max(last.earlier.saturating_add(is_new_round.into()));
            rounds.since = last.since;
        }
        let description =
            format!("{}: {}", gated.route, gated.reasons.first().map_or("", String::as_str));
        let mut failures =
            Vec::from_iter(self.set_status(&commit, state, &description).await.err());
        let kept = json!(State { rounds, commit }).to_string().replace('>', "\\u003e");
        let body = format!("{MARK}{kept} -->\n{}", render::markdown_within(view, LONGEST_COMMENT));
        failures.extend(self.set_summary(body).await.err());
        failures.extend(line_comments::post(self, gated, view).await.err());
        failures.dedup_by_key(|it| it.status);
        failures.into_iter().map(Error::from).collect()
    }

    /// A decision holds only for the push that its report is about.
    pub async fn post_decision(&mut self, decided: &GateDecision) -> Result<()> {
        let summary = self.summary().await?.unwrap_or_default();
        let Some(State { commit, .. }) =
            state(&summary).filter(|it| it.rounds.push == decided.push)
        else {
            let cause = "the pull request's latest report is another one";
            return Err(Error::new(
                ErrorKind::Refused,
                cause,
                "Decide on that one, with a token of whoever posted it.",
            ));
        };
        let words = render::review::decided_by(decided);
        let report =
            summary["body"].as_str().and_then(|it| it.split(DECIDED).next()).unwrap_or_default();
        self.set_summary(format!("{report}{DECIDED}{}", render::markdown_text(&words))).await?;
        let state = if decided.decision == Approval::Approve { "success" } else { "failure" };
        Ok(self.set_status(&commit, state, &words).await?)
    }

    async fn head(&mut self) -> Result<String, Refusal> {
        if self.head.is_none() {
            let pull = self.api.get(&format!("{}/pulls/{}", self.repository, self.number)).await?;
            self.head = pull["head"]["sha"].as_str().map(str::to_owned);
            self.author = pull["user"]["login"].clone();
        }
        Ok(self.head.clone().unwrap_or_default())
    }

    async fn set_status(&mut self, commit: &str, state: &str, words: &str) -> Result<(), Refusal> {
        // GitHub refuses characters of four bytes here.
        let description = String::from_iter(
            words.chars().filter(|it| it.len_utf8() < 4).take(LONGEST_DESCRIPTION),
        );
        let body = json!({"state": state, "context": "afterpass", "description": description, "target_url": self.run});
        self.api
            .write(Method::POST, &format!("{}/statuses/{commit}", self.repository), body)
            .await
            .map(drop)
    }

    async fn summary(&mut self) -> Result<Option<Value>, Refusal> {
        let comments = format!("{}/issues/{}/comments", self.repository, self.number);
        let comments = self.own(&comments, MARK).await?.into_iter();
        Ok(comments.min_by_key(|it| it["user"]["login"] != "github-actions[bot]"))
    }

    async fn set_summary(&mut self, body: String) -> Result<(), Refusal> {
        let (method, path) = match self.summary().await? {
            Some(old) => {
                (Method::PATCH, format!("{}/issues/comments/{}", self.repository, old["id"]))
            }
            None => (Method::POST, format!("{}/issues/{}/comments", self.repository, self.number)),
        };
        self.api.write(method, &path, json!({"body": body})).await.map(drop)
    }

    /// Anyone can copy a mark, so a comment counts only from this token's user, or from an app
    /// that is not the author's.
    async fn own(&mut self, list: &str, mark: &str) -> Result<Vec<Value>, Refusal> {
        self.head().await?;
        let mut comments = self.api.list(list).await?;
        comments.retain(|it| it["body"].as_str().is_some_and(|body| body.starts_with(mark)));
        let is_of_person = |comment: &Value| comment["user"]["type"] == "User";
        if self.login.is_none() && comments.iter().any(is_of_person) {
            let user = self.api.get("user").await.unwrap_or_default();
            self.login = Some(user["login"].as_str().map(str::to_owned));
        }
        let login = self.login.clone().flatten();
        comments.retain(|it| match &it["user"]["login"] {
            name if is_of_person(it) => login.as_ref().is_some_and(|login| name == login),
            name => *name != self.author || name == "github-actions[bot]",
        });
        Ok(comments)
    }
}

fn state(summary: &Value) -> Option<State> {
    serde_json::from_str(summary["body"].as_str()?.strip_prefix(MARK)?.split_once(" -->")?.0).ok()
}

/// Outside a workflow there is none.
pub fn add_to_job_summary(caller: &Caller, view: &View) {
    let Some(file) = caller.env.get("GITHUB_STEP_SUMMARY").filter(|it| !it.is_empty()) else {
        return;
    };
    let opened = OpenOptions::new().create(true).append(true).open(file);
    let text = render::markdown_within(view, LONGEST_SUMMARY);
    if let Err(error) = opened.and_then(|mut file| file.write_all(text.as_bytes())) {
        terminal::tell(&format!("warning: the job summary was not written: {error}\n"));
    }
}
