//! `review` and `gate`, with the gate's artifacts and its posts.

use std::fs;
use std::path::{Path, PathBuf};

use afterpass_protocol::{
    DecideGate, Error, ErrorKind, Gate, GateRoute, Gated, Result, ReviewChange, ReviewVerdict,
    Rounds,
};

use super::{Answer, Context, Status, progress_token};
use crate::args::Format;
use crate::args::review::{self as args, GateAction, Posting};
use crate::github::PullRequest;
use crate::render::{self, Origin, View};
use crate::terminal;

const REPORT: &str = "report.json";
const ARTIFACTS: [(&str, Format); 6] = [
    (REPORT, Format::Json),
    ("report.md", Format::Markdown),
    ("report.html", Format::Html),
    ("brief.txt", Format::Brief),
    ("report.sarif", Format::Sarif),
    ("gl-code-quality.json", Format::Gitlab),
];

impl Context {
    pub(super) async fn review(&mut self, flags: &args::Review) -> Answer {
        let request = self.review_request(flags);
        let reviewed = self.watch(request.clone()).await?;
        let origin = Origin::Review(&reviewed, &request.change);
        let view = View { report: &reviewed.report, origin, fail_on: flags.threshold.fail_on };
        let review = &reviewed.review;
        let status = match view.blocking() {
            1.. => Status::Failed,
            0 if review.verdict == ReviewVerdict::NotReviewed || review.incomplete.is_some() => {
                Status::NeedsPerson
            }
            0 => Status::Fine,
        };
        Ok((self.render(&view).await?, status))
    }

    pub(super) async fn gate(&mut self, flags: args::Gate) -> Answer {
        if let Some(action) = flags.action {
            return self.decide_gate(action).await;
        }
        let mut previous =
            flags.previous.map(|it| rounds_in(&self.caller.cwd.join(it))).transpose()?.flatten();
        let mut pull_request = self.pull_request(&flags.posting)?;
        let folder = flags.artifacts.map(|it| prepared(self.caller.cwd.join(it))).transpose()?;
        if let Some(pull_request) = &mut pull_request {
            let posted = pull_request
                .rounds()
                .await
                .map_err(|it| warn("Earlier rounds are not counted", &it));
            previous = previous.or(posted.ok().flatten());
        }
        let (review, fail_on) =
            (self.review_request(&flags.review), flags.review.threshold.fail_on);
        let request =
            Gate { review, fail_on, no_model: flags.no_model, previous, withhold: flags.withhold };
        let gated = self.watch(request).await?;

        let view = View { report: &gated.reviewed.report, origin: Origin::Gate(&gated), fail_on };
        if let Some(folder) = folder {
            self.write_artifacts(&folder, &view).await?;
        }
        if let Some(pull_request) = &mut pull_request {
            tokio::select! {
                failures = pull_request.post(&gated, &view) => failures.iter().for_each(|it| warn("Not all was posted", it)),
                () = self.signals.next() => terminal::tell("warning: posting was cancelled\n"),
            }
        }
        Ok((self.render(&view).await?, status(&gated)))
    }

    async fn decide_gate(&mut self, action: GateAction) -> Answer {
        let GateAction::Decide { decision, id: report, artifacts: folder, reason, by, posting } =
            action;
        let pull_request = self.pull_request(&posting)?;
        let request =
            DecideGate { caller: self.caller.clone(), report, folder, decision, reason, by };
        let decided = self.client.call(request).await?;
        if let Some(mut pull_request) = pull_request {
            pull_request.post_decision(&decided).await.map_err(|error| Error {
                cause: format!("the decision is recorded, but {}", error.cause),
                ..error
            })?;
        }
        self.listing(&decided, render::review::decision(&decided))
    }

    fn review_request(&self, flags: &args::Review) -> ReviewChange {
        ReviewChange {
            caller: self.caller.clone(),
            change: flags.change.spec(),
            task: flags.task.clone().filter(|task| !task.trim().is_empty()),
            budget: flags.budget.limits(),
            seed: flags.seed,
            progress_token: Some(progress_token()),
        }
    }

    fn pull_request(&self, posting: &Posting) -> Result<Option<PullRequest>> {
        posting.post.then(|| PullRequest::of(&self.caller.env, posting.pull_request)).transpose()
    }

    /// Whatever is there goes first, since a link could lead the write elsewhere. A decision was
    /// on the report before this one.
    async fn write_artifacts(&self, folder: &Path, view: &View<'_>) -> Result<()> {
        fs::remove_file(folder.join("decision.json")).ok();
        for (name, format) in ARTIFACTS {
            let (file, text) = (folder.join(name), self.render_as(format, view).await?);
            fs::remove_file(&file).ok();
            fs::write(&file, text)
                .map_err(|it| Error::io(format_args!("write {}", file.display()), it))?;
        }
        Ok(())
    }
}

fn status(gated: &Gated) -> Status {
    match gated.route {
        GateRoute::AutoMergeEligible | GateRoute::QuickLook => Status::Fine,
        GateRoute::ReturnToAuthor => Status::Failed,
        GateRoute::Escalate | GateRoute::RestateTask => Status::NeedsPerson,
    }
}

fn warn(what: &str, error: &Error) {
    terminal::tell(&format!(
        "warning: {what}: {}\n",
        render::plain(&format!("{error}. {}", error.remedy))
    ));
}

/// A new folder ignores itself, so that in a checkout it is no part of any change.
fn prepared(folder: PathBuf) -> Result<PathBuf> {
    if !folder.is_dir() {
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join(".gitignore"), "*\n"))
            .map_err(|error| Error::io(format_args!("create {}", folder.display()), error))?;
    }
    Ok(folder)
}

/// `None` on a first push, which has no report before it.
fn rounds_in(place: &Path) -> Result<Option<Rounds>> {
    let file = if place.is_dir() { place.join(REPORT) } else { place.to_owned() };
    let wrong = |why: &dyn std::fmt::Display| {
        let cause = format!("{} is no report of the gate: {why}", file.display());
        Error::new(ErrorKind::Usage, cause, "Give --previous the JSON that the last `gate` wrote.")
    };
    if !file.exists() {
        terminal::tell(&format!(
            "note: {} does not exist, so it counts no round\n",
            render::plain(&file.to_string_lossy())
        ));
        return Ok(None);
    }
    let text = fs::read_to_string(&file).map_err(|error| wrong(&error))?;
    let mut report: serde_json::Map<_, _> =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| wrong(&error))?;
    let rounds = report.remove("rounds").ok_or_else(|| wrong(&"it has no `rounds`"))?;
    serde_json::from_value(rounds).map_err(|error| wrong(&error))
}
