//! The pull-request gate: machine gates, review, routing, and what a person should read.

mod decision;
mod passages;
mod routing;
mod zones;

use std::cmp::Reverse;
use std::time::Instant;

use afterpass_agent::Ledger;
use afterpass_protocol::{
    self as protocol, Error, Gate, GateRoute, Gated, Report, Result, Revision, Rounds, Spent,
};
use afterpass_verify::Verifier;
use afterpass_workspace::{Change, Config};
use sha2::{Digest, Sha256};

use self::routing::Case;
use crate::masking::Masking;
use crate::project::Subject;
use crate::review::{Assignment, NO_MODEL, Reviewed, diffs};
use crate::transcript::Transcript;
use crate::{Project, Work, causes, session};

/// Providers' keys, forges' tokens, and the files through which a step steers a GitHub job.
const WITHHELD: &str = "AFTERPASS_MODEL_KEY ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY \
    GEMINI_API_KEY GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN \
    ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN GITLAB_TOKEN CI_JOB_TOKEN CI_JOB_JWT \
    CI_JOB_JWT_V1 CI_JOB_JWT_V2 CI_BUILD_TOKEN CI_REGISTRY_PASSWORD CI_DEPLOY_PASSWORD \
    CI_DEPENDENCY_PROXY_PASSWORD CI_REPOSITORY_URL GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH \
    GITHUB_STATE GITHUB_STEP_SUMMARY";
const STORED_CREDENTIALS: &str = "The checkout's git settings hold a token, which the project's \
    code can read. Check it out without one, as by `persist-credentials: false`.";

impl Project {
    pub fn gate(&self, request: &Gate, work: Work) -> Result<Gated> {
        let (began, shelf, asked) = (Instant::now(), self.new_shelf(), &request.review);
        let (subject, policy) = &self.guarded_subject(request)?;
        let change = &subject.change;
        let (models, allowance) =
            self.means(&asked.budget, &subject.config, !request.no_model, began)?;
        let reviewer = self.reviewer(&models, subject)?;
        let task = asked.task.clone().or(self.task(&asked.change, change)?);
        let logs = self.new_verify_logs()?;
        let mut verifier = self.verifier(subject, (&[], false), logs, allowance.deadline, work)?;
        let secrets = verifier.secrets();
        let masking = Masking::of(change, &secrets)?;

        let (mut report, has_broken_tool) =
            self.machine_gates(subject, &mut verifier, &masking, work)?;
        drop(verifier);
        let red = routing::is_red(&report, request.fail_on);
        let reviewed = match &reviewer {
            _ if red => {
                Reviewed::not_made("The machine gates are red, so no review was spent.", change)
            }
            None if request.no_model => Reviewed::not_made("`--no-model` was given.", change),
            None => Reviewed::not_made(NO_MODEL, change),
            Some(reviewer) => {
                let job = Assignment {
                    project: self,
                    subject,
                    change,
                    task: task.as_deref(),
                    seed: asked.seed,
                    known: &report.findings,
                    veil: &self.veil(subject, secrets.clone())?,
                    ledger: &Ledger::new(Spent::default()),
                    allowance,
                    journal: &Transcript { folder: &shelf.folder, work },
                };
                reviewer.review(&job, work)?
            }
        };
        reviewed.annotate(&mut report);
        report.findings.extend_from_slice(&reviewed.findings);
        report.findings.sort_by_key(|finding| Reverse(finding.severity));

        let zones = zones::touched(change, &report, &subject.config.gate);
        let mut rounds = self.rounds(request, subject, &shelf.started_at)?;
        let (config, fail_on) = (&subject.config, request.fail_on);
        let case = Case {
            report: &report,
            reviewed: &reviewed,
            zones: &zones,
            config,
            fail_on,
            has_broken_tool,
        };
        let (route, reasons) = case.route(rounds.earlier);
        rounds.returned = matches!(route, GateRoute::ReturnToAuthor | GateRoute::RestateTask);
        let files = diffs(change, &|text| masking.text(text))?;
        let (read, more_to_read) = passages::to_read(&case, route, &files);

        let (id, started_at) = (shelf.id.clone(), shelf.started_at.clone());
        let gated = Gated {
            reviewed: protocol::Reviewed { report, review: reviewed.review, id, started_at },
            route,
            reasons,
            red,
            zones,
            read,
            more_to_read,
            rounds,
            commits: self.gated_commits(change)?,
            policy: policy.clone(),
            fail_on,
            task: task.map(|task| masking.text(&task)),
            diff: session::diff(change, &secrets)?,
        };
        shelf.keep(&gated).map(|()| gated)
    }

    /// With the commit whose policy it has. That is the base branch as it is now, or else a branch
    /// from an old commit would get an old policy.
    fn guarded_subject(&self, request: &Gate) -> Result<(Subject, String)> {
        let change = self.repository.change(&request.review.change)?;
        let (name, base) = (&change.summary.base_name, &change.summary.base);
        let head = self.head_commit(&change.summary.head)?;
        // A "base" that holds the change itself must not bring that change's policy.
        let is_apart = |tip: &String| {
            head.as_ref().is_none_or(|head| {
                self.repository.tip_after(tip, head).is_ok_and(|it| it.is_none())
            })
        };
        let tip = self.repository.tip_after(name, base)?.filter(|it| is_apart(&it.0));
        let (commit, policy) = tip.unwrap_or_else(|| (base.clone(), change.base.clone()));
        let mut subject = self.subject_under(change, policy).map_err(|error| Error {
            cause: format!("on the base, {}", error.cause),
            remedy: format!(
                "{} The gate takes its policy from the base, so mend it there.",
                error.remedy
            ),
            ..error
        })?;
        let usual = WITHHELD.split_whitespace().map(str::to_owned);
        subject.withheld = Some(usual.chain(request.withhold.iter().cloned()).collect());
        Ok((subject, commit))
    }

    fn head_commit(&self, head: &str) -> Result<Option<String>> {
        self.repository.commit_id(if matches!(head, "working-tree" | "index") {
            "HEAD"
        } else {
            head
        })
    }

    fn gated_commits(&self, change: &Change) -> Result<Vec<String>> {
        let Some(head) = self.head_commit(&change.summary.head)? else { return Ok(Vec::new()) };
        let parent = |number| self.repository.commit_id(&format!("{head}^{number}"));
        let merged = parent(1)?.zip(parent(2)?).map(<[String; 2]>::from);
        Ok([head].into_iter().chain(merged.into_iter().flatten()).collect())
    }

    /// Also says whether an inspection gave no result.
    fn machine_gates(
        &self,
        subject: &Subject,
        verifier: &mut Verifier,
        masking: &Masking,
        work: Work,
    ) -> Result<(Report, bool)> {
        let change = &subject.change;
        let mut report = subject.check(change, work)?;
        if let Err(error) = Config::load(&change.head, &afterpass_checks::rule_names()) {
            report.not_verified.push(format!("Once merged, this change stops the gate: {error}."));
        }
        let verdict = verifier.verify(&change.head, Revision::Head)?;
        let inspected = subject.inspect(verifier, change, Revision::Head, work)?;
        causes::merge(&mut report, &inspected);
        for finding in &mut report.findings {
            for words in [&mut finding.quote, &mut finding.claim, &mut finding.evidence] {
                *words = masking.text(words);
            }
        }
        report.not_verified.extend(verdict.not_verified);
        report
            .not_verified
            .extend(self.repository.has_stored_credentials().then(|| STORED_CREDENTIALS.into()));
        let runs = verifier.runs().to_vec();
        report.verification = Some(protocol::Verification { runs, ..verdict.verification });
        Ok((report, !inspected.failed.is_empty() || inspected.out_of_time))
    }

    /// A new task after `restate-task` starts the count over.
    fn rounds(&self, request: &Gate, subject: &Subject, now: &str) -> Result<Rounds> {
        let hash = |text: &str| format!("{:.16x}", Sha256::digest(text));
        let commit = self.head_commit(&subject.change.summary.head)?.unwrap_or_default();
        let push = hash(&(commit + &subject.change.head.tree_id()));
        let task = request.review.task.as_deref().map(hash);
        let last = request.previous.clone().unwrap_or_default();
        let is_restated =
            last.returned && last.earlier >= Rounds::MOST && task.is_some() && task != last.task;
        let earlier = match is_restated {
            true => 0,
            false => last.earlier.saturating_add((last.returned && last.push != push).into()),
        };
        let since = if last.since.is_empty() { now.to_owned() } else { last.since };
        Ok(Rounds { earlier, returned: false, push, task, since })
    }
}
