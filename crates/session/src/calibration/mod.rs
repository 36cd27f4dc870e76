//! Scores the rules and the reviewer on labelled diffs.

pub(crate) mod book;
mod building;
mod labels;
mod scoring;
mod tracing;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Instant;

use afterpass_agent::{Allowance, Ledger};
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    Calibrate, Calibrated, Caller, ChangeSpec, Error, ErrorKind, LabelsBuilt, Result, ReviewSetup,
    SCHEMA_VERSION, SessionBudget, Spent, StopReason, TextEdit,
};
use afterpass_workspace::{Change, Models, Snapshot, Text, UserSettings};

use self::book::{Book, Measurement};
use self::labels::Diff;
use self::scoring::Scorer;
pub(crate) use self::scoring::share;
use crate::project::Subject;
use crate::review::{Assignment, NO_MODEL, Reviewer};
use crate::team_files::{TeamFile, Whose};
use crate::transcript::Transcript;
use crate::{Project, Work, store};

const USUAL_LABELS: &str = ".afterpass/labels.tsv";
/// A session's would pay for only a few diffs.
const USUAL_TOKENS: u64 = 2_000_000;

/// A labelled diff, in the clone that has it.
struct Case {
    diff: Diff,
    project: Project,
    subject: Subject,
}

/// Outside a repository, it scores the clones in `repos` and keeps nothing.
pub fn calibrate(request: &Calibrate, work: Work) -> Result<Calibrated> {
    let began = Instant::now();
    let here = Project::open(request.caller.clone());
    let here = if request.repos.is_some() && !request.share { here.ok() } else { Some(here?) };
    if let Some(here) = here.as_ref().filter(|_| request.share) {
        here.team_path(&Book::path())?;
    }
    let (file, built) = choose_labels(request, here.as_ref(), work)?;
    let policy = here.as_ref().filter(|it| it.repository.root().is_some());
    let policy = policy.map(|it| it.repository.working_tree()).transpose()?.unwrap_or_default();
    let mut not_verified = Vec::from_iter(built.iter().flat_map(|it| it.not_verified.clone()));
    let cases = cases(&file, request, &policy, &mut not_verified)?;

    let Case { project: first, subject, .. } = &cases[0];
    let host = here.as_ref().unwrap_or(first);
    let usual = UserSettings::load(&host.home, &host.caller.env)?.budget.tokens;
    let asked = SessionBudget {
        tokens: request.budget.tokens.or(usual).or(Some(USUAL_TOKENS)),
        ..request.budget.clone()
    };
    let (models, allowance) = host.means(&asked, &subject.config, !request.no_model, began)?;
    let reviewer = host.reviewer(&models, subject)?;
    let (ledger, folder) = (Ledger::new(Spent::default()), host.new_shelf().folder);
    let mut run = Run {
        request,
        models: &models,
        allowance,
        ledger: &ledger,
        folder: &folder,
        work,
        not_verified,
    };
    let rules = run.score_rules(&cases)?;
    let reviewed = reviewer.as_ref().map(|it| run.score_reviewer(it, &cases)).transpose()?;
    let mut not_verified = run.not_verified;
    if reviewer.is_none() {
        let why = if request.no_model { "`--no-model` was given." } else { NO_MODEL };
        not_verified.push(format!("The reviewer was not measured: {why}"));
    }
    not_verified.push("A finding without a label counts as wrong, so precision is too low where labels are missing.".into());

    let setup = reviewer.map(|it| it.setup);
    let reviewed = reviewed.filter(|it| it.diffs > 0);
    let measure = |setup: Option<&ReviewSetup>, scorer: &Scorer| Measurement {
        at: store::now(),
        setup: setup.cloned(),
        labels: if built.is_some() {
            "built from the history".into()
        } else {
            file.file_name().unwrap_or_default().to_string_lossy().into()
        },
        diffs: scorer.diffs,
        categories: scorer.tallies.clone(),
    };
    let known = here.as_ref().map(Project::book).transpose()?.unwrap_or_default().measurements;
    let last = known.iter().rfind(|it| setup.is_some() && it.setup == setup);
    let is_lesser = |it: &&Scorer| it.diffs < last.map_or(0, |it| it.diffs).min(cases.len());
    if reviewed.iter().any(|it| is_lesser(&it)) {
        not_verified
            .push("The reviewer's last calibration covered more diffs, and still holds.".into());
    }
    let measurements = [measure(None, &rules)]
        .into_iter()
        .chain(reviewed.iter().filter(|it| !is_lesser(it)).map(|it| measure(setup.as_ref(), it)));
    let new = Book { measurements: measurements.collect(), ..Book::default() };
    let book = here.as_ref().map_or(Ok(new.clone()), |here| here.enter(new, request.share))?;
    Ok(Calibrated {
        schema_version: SCHEMA_VERSION,
        labels: file,
        built,
        diffs: cases.len(),
        rules: rules.scores(),
        reviewer: reviewed.map(Scorer::scores),
        standing: setup.as_ref().map(|it| book.standing(it, subject.config.gate.min_precision)),
        setup,
        shared: request.share.then(Book::path),
        spent: Spent { seconds: began.elapsed().as_secs_f64(), ..ledger.spent() },
        not_verified,
    })
}

struct Run<'a> {
    request: &'a Calibrate,
    models: &'a Models,
    allowance: Allowance,
    ledger: &'a Ledger,
    folder: &'a Path,
    work: Work<'a>,
    not_verified: Vec<String>,
}

impl Run<'_> {
    fn score_rules(&mut self, cases: &[Case]) -> Result<Scorer> {
        let (mut scorer, quiet) = (Scorer::default(), Work { progress: &|_| {}, ..self.work });
        for (done, Case { diff, subject, .. }) in cases.iter().enumerate() {
            (self.work.progress)(Activity::Scoring { done, total: cases.len() });
            let checked = subject.check(&subject.change, quiet);
            stop_if_cancelled(self.work)?;
            match checked {
                Ok(report) => scorer.add(diff, &report.findings, self.request.findable),
                Err(error) => self
                    .not_verified
                    .push(format!("The rules could not check {:.12}: {error}.", diff.commit)),
            }
        }
        Ok(scorer)
    }

    /// The order is mixed, so that a budget which runs out leaves a fair sample.
    fn score_reviewer(&mut self, reviewer: &Reviewer, cases: &[Case]) -> Result<Scorer> {
        let (mut scorer, quiet) = (Scorer::default(), Work { progress: &|_| {}, ..self.work });
        let (mut order, mut failures, mut why) = (Vec::from_iter(cases), 0, None);
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        for (done, Case { diff, project, subject }) in order.into_iter().enumerate() {
            (self.work.progress)(Activity::Scoring { done, total: cases.len() });
            let change = &subject.change;
            let task =
                project.task(&ChangeSpec::Commit { revision: diff.commit.clone() }, change)?;
            let job = Assignment {
                project,
                subject,
                change,
                task: task.as_deref(),
                seed: None,
                known: &[],
                veil: &project.veil(subject, project.secrets(self.models, &subject.config))?,
                ledger: self.ledger,
                allowance: self.allowance,
                journal: &Transcript { folder: self.folder, work: quiet },
            };
            let reviewed = reviewer.review(&job, quiet)?;
            match reviewed.review.incomplete {
                None => scorer.add(diff, &reviewed.findings, self.request.findable),
                incomplete => why = incomplete,
            }
            failures =
                if reviewed.stop == Some(StopReason::ProviderError) { failures + 1 } else { 0 };
            if failures == 3 {
                break;
            }
        }
        self.not_verified.extend(why.map(|why| {
            format!(
                "{} of {} diffs were not reviewed, and do not count for the reviewer. {why}",
                cases.len() - scorer.diffs,
                cases.len()
            )
        }));
        Ok(scorer)
    }
}

impl Project {
    fn commit_change(&self, commit: &str) -> Result<Change> {
        self.repository.change(&ChangeSpec::Commit { revision: commit.to_owned() })
    }

    /// Returns all that is known with it. The team gets what people said of the reviewer too.
    fn enter(&self, new: Book, shares: bool) -> Result<Book> {
        let own = self.update(Whose::Own, |book: &mut Book| {
            book.add(new.clone());
            Ok(book.clone())
        })?;
        if shares {
            let judgements = own.judgements.into_iter().filter(|it| it.setup.is_some()).collect();
            self.update(Whose::Team, |book: &mut Book| {
                book.add(Book { judgements, ..new });
                Ok(())
            })?;
        }
        self.book()
    }
}

fn choose_labels(
    request: &Calibrate,
    here: Option<&Project>,
    work: Work,
) -> Result<(PathBuf, Option<LabelsBuilt>)> {
    let usual =
        here.and_then(|it| Some(it.repository.root()?.join(USUAL_LABELS))).filter(|it| it.exists());
    match (request.labels.as_ref().map(|it| request.caller.cwd.join(it)).or(usual), here) {
        (Some(file), _) => Ok((file, None)),
        (None, Some(here)) => here.own_labels(work).map(|built| (built.file.clone(), Some(built))),
        (None, None) => Err(Error::new(
            ErrorKind::Usage,
            "no labels are named",
            "Name their file, or run this in a repository.",
        )),
    }
}

/// All are looked up before any is scored, so that a wrong row costs no tokens. It is not empty.
fn cases(
    file: &Path,
    request: &Calibrate,
    policy: &Snapshot,
    absent: &mut Vec<String>,
) -> Result<Vec<Case>> {
    let (mut cases, mut elsewhere) = (Vec::new(), Vec::new());
    for diff in labels::read(file)? {
        let wrong = |row, problem: &str, remedy: &str| labels::wrong(file, row, problem, remedy);
        let project =
            Project::open(Caller { cwd: clone_of(&diff.repo, request), ..request.caller.clone() });
        let found = project.and_then(|it| Ok((it.commit_change(&diff.commit)?, it)));
        let (mut change, project) = match found {
            Ok(found) => found,
            Err(error) if diff.repo.is_empty() => {
                return Err(wrong(diff.row, &error.cause, &error.remedy));
            }
            Err(_) => {
                elsewhere.push(diff);
                continue;
            }
        };
        if let Some(label) = diff
            .labels
            .iter()
            .find(|it| change.head.get(&it.file).or(change.base.get(&it.file)).is_none())
        {
            let problem = format!("the commit has no file {}", label.file);
            return Err(wrong(label.row, &problem, "Give its path from the repository's root."));
        }
        if let Some((text, label)) = diff.plant.as_ref().zip(diff.labels.first()) {
            let head = planted(&change.head, &label.file, &label.lines, text);
            let remedy = "Give lines of the file as the commit left it.";
            change =
                change.with_head(head.ok_or_else(|| {
                    wrong(label.row, "the plant does not fit the file", remedy)
                })?)?;
        }
        let mut subject = project.subject_under(change, policy.clone())?;
        subject.dismissals.clear();
        cases.push(Case { diff, project, subject });
    }
    let remedy = "Name the folder of the clones with --repos, and fetch their whole history.";
    if let Some(Diff { row, repo, commit, .. }) = elsewhere.first() {
        let problem = format!("no clone of {repo} has the commit {commit:.12}");
        if cases.is_empty() {
            return Err(labels::wrong(file, *row, &problem, remedy));
        }
        absent.push(format!(
            "{} of the labelled diffs were not scored. For line {row}, {problem}. {remedy}",
            elsewhere.len()
        ));
    }
    Ok(cases)
}

/// The caller's own folder, unless `repos` holds a clone.
fn clone_of(repo: &str, request: &Calibrate) -> PathBuf {
    let (cwd, flat) = (&request.caller.cwd, repo.replace('/', "+"));
    let names = [repo, &flat, &format!("{flat}/repo"), repo.rsplit('/').next().unwrap_or(repo)];
    let folder = request.repos.as_ref().filter(|_| !repo.is_empty()).map(|it| cwd.join(it));
    let mut places = folder.iter().flat_map(|folder| names.map(|name| folder.join(name)));
    places
        .find(|it| it.join(".git").exists() || it.join("objects").is_dir())
        .unwrap_or_else(|| cwd.clone())
}

/// `None` if the file has no such lines.
fn planted(
    head: &Snapshot,
    file: &str,
    lines: &RangeInclusive<u32>,
    text: &str,
) -> Option<Snapshot> {
    let old = Text::decode(head.read(file).ok()?).filter(|it| *lines.end() <= it.line_count())?;
    let (line, end_line) = (*lines.start(), *lines.end());
    let end_column = old.line(end_line).chars().count() as u32 + 1;
    let new_text = if old.lines(line..line + 1).ends_with("\r\n") {
        text.replace('\n', "\r\n")
    } else {
        text.to_owned()
    };
    let edit = TextEdit { file: file.to_owned(), line, column: 1, end_line, end_column, new_text };
    Some(head.with_files([(file.to_owned(), Some(old.edited([&edit]).ok()?))]))
}

fn stop_if_cancelled(work: Work) -> Result<()> {
    match work.cancel.is_cancelled() {
        true => Err(Error::new(ErrorKind::Cancelled, "cancelled", "Nothing was stored.")),
        false => Ok(()),
    }
}
