//! Each command as requests, a rendering and an exit status.

mod debugging;
mod feedback;
mod gate;
mod sessions;

use std::time::{Duration, Instant};

use afterpass_protocol::methods::*;
use afterpass_protocol::notifications::Progress;
use afterpass_protocol::{
    Caller, Decision, Error, ErrorKind, FailOn, FindReferences, Health, Rename, Replay,
    ReplayResult, Report, Result, VerificationStatus,
};
use afterpass_server::Client;
use clap::{CommandFactory, ValueEnum};
use serde::Serialize;

use crate::args::{self, Args, Command, Format};
use crate::progress::Spinner;
use crate::render::{self, Origin, Palette, View, html, lists};
use crate::signals::Signals;
use crate::{daemon, github, hook, terminal};

/// One request to stop may arrive twice, from the terminal and from a wrapper that passes it on.
const ECHO: Duration = Duration::from_millis(500);

/// For a cancelled check to store what it has parsed.
const LAST_WORK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Status {
    Fine = 0,
    Failed = 1,
    CouldNotRun = 2,
    NeedsPerson = 3,
}

struct Context {
    client: Client,
    caller: Caller,
    format: Format,
    palette: Palette,
    signals: Signals,
}

/// What to print, and how to exit.
type Answer = Result<(String, Status)>;

pub async fn run(args: Args) -> Result<Status> {
    if let Command::Hook(args::Hook::Stop { agent, threshold }) = &args.command {
        hook::stop(*agent, threshold.fail_on, args.directory.as_deref(), args.no_daemon).await;
        return Ok(Status::Fine);
    }
    if !args.command.takes(args.format) {
        let cause = "this format is only for commands that report findings, such as `check`";
        let formats = Format::value_variants().iter().filter(|it| args.command.takes(**it));
        let flags = formats
            .filter_map(|it| Some(format!("--format {}", it.to_possible_value()?.get_name())));
        let remedy = format!("Use {}.", Vec::from_iter(flags).join(" or "));
        return Err(Error::new(ErrorKind::Usage, cause, remedy));
    }
    let caller = terminal::caller(args.directory.as_deref())?;
    if let Command::Daemon(action) = &args.command {
        let (value, text) = daemon::answer(action, &caller).await?;
        let output = if args.format == Format::Json { render::json(&value) } else { text };
        return terminal::print(&output).map(|()| Status::Fine);
    }
    if let Command::Mcp = args.command {
        let (streams, mut signals) =
            ((tokio::io::stdin(), tokio::io::stdout()), Signals::listen()?);
        let served = afterpass_server::mcp::serve(caller, args.no_daemon, streams, signals.next());
        return served.await.map(|()| Status::Fine);
    }
    let mut context = Context {
        client: client(&args, &caller).await?,
        caller,
        format: args.format,
        palette: terminal::stdout_palette(),
        signals: Signals::listen()?,
    };
    let (has_daemon, signals) = (context.client.has_daemon(), Signals::listen()?);
    let answered = async {
        let only_reads =
            matches!(args.command, Command::Check { .. } | Command::Conventions { .. });
        let answer = context.answer(args.command).await;
        if only_reads {
            // A rule cannot be interrupted, and leaves nothing behind.
            tokio::time::timeout(LAST_WORK, context.client.close()).await.ok();
        } else {
            context.client.close().await;
        }
        answer
    };
    let (output, status) = tokio::select! {
        answer = answered => answer?,
        error = insistence(signals), if has_daemon => return Err(error),
    };
    let is_prose = matches!(args.format, Format::Text | Format::Brief | Format::Markdown);
    terminal::print(&if is_prose { terminal::inert_in_ci(output) } else { output }).map(|()| status)
}

/// The first signal asks the daemon to stop, which is of no use if it does not answer.
async fn insistence(mut signals: Signals) -> Error {
    signals.next().await;
    let first = Instant::now();
    while first.elapsed() < ECHO {
        signals.next().await;
    }
    let remedy = "It finishes or cancels the work by itself; `afterpass daemon status` asks it.";
    Error::new(ErrorKind::Cancelled, "stopped waiting for the daemon", remedy)
}

async fn client(args: &Args, caller: &Caller) -> Result<Client> {
    let no_daemon = args.no_daemon || Client::is_daemon_unwanted(caller);
    match &args.command {
        Command::Clean(clean) if clean.detach && no_daemon => Err(Error::new(
            ErrorKind::Usage,
            "--detach needs the daemon, which --no-daemon or AFTERPASS_NO_DAEMON turns off",
            "Leave out one or the other.",
        )),
        Command::Clean(clean) if clean.detach => Client::of_daemon(caller).await,
        Command::Explain { .. }
        | Command::Completions { .. }
        | Command::ManPages { .. }
        | Command::Init { .. }
        | Command::Calibrate(args::review::Calibrate { repos: Some(_), .. })
        | Command::Doctor => Client::attach(caller, true).await,
        _ => Client::attach(caller, no_daemon).await,
    }
}

/// Every client of the daemon hears every token.
fn progress_token() -> String {
    format!("cli-{}", std::process::id())
}

impl Context {
    async fn answer(&mut self, command: Command) -> Answer {
        let caller = self.caller.clone();
        let progress_token = Some(progress_token());
        match command {
            Command::Clean(clean) => {
                let (detach, change) = (clean.detach, clean.change.spec());
                let request = StartSession {
                    caller,
                    change,
                    settings: clean.settings(terminal::has_person()),
                };
                if !detach {
                    return self.run_session(request).await;
                }
                let started = self.client.call(request).await?;
                self.listing(&started, format!("{}\n", started.session))
            }
            Command::Resume {
                session,
                scope,
                time_budget,
                answer,
                max_attempts,
                token_budget,
                cost_budget,
            } => {
                self.run_session(ResumeSession {
                    caller,
                    session: session.id,
                    scope,
                    seconds: time_budget.map(|time| time.as_secs_f64()),
                    attempts: max_attempts,
                    tokens: token_budget,
                    cost_usd: cost_budget,
                    answer,
                    attended: terminal::has_person(),
                })
                .await
            }
            Command::Doctor => {
                let checkup = self.watch(afterpass_protocol::Doctor { caller }).await?;
                let is_broken = checkup.checks.iter().any(|it| it.health == Health::Broken);
                let (output, _) =
                    self.listing(&checkup, render::checkup(&checkup, self.palette))?;
                Ok((output, if is_broken { Status::Failed } else { Status::Fine }))
            }
            Command::Replay { packet } => self.replay(packet).await,
            Command::Cancel(session) => self.cancel(session.id).await,
            Command::Lsp { .. } => Err(Error::internal("`lsp` needs no client")),
            Command::Daemon(_) => Err(Error::internal("`daemon` needs no client")),
            Command::Check { threshold, change } => {
                let change = change.spec();
                let report =
                    self.watch(Check { caller, change: change.clone(), progress_token }).await?;
                self.report(&report, Origin::Check(&change), threshold.fail_on).await
            }
            Command::Verify { runs, affected, time_budget, threshold, change } => {
                let request = Verify {
                    caller,
                    change: change.spec(),
                    runs: runs.names,
                    fresh: runs.fresh,
                    affected,
                    prove: runs.prove,
                    prove_seconds: time_budget.map(|time| time.as_secs_f64()),
                    progress_token,
                };
                let report = self.watch(request.clone()).await?;
                self.report(&report, Origin::Verify(&request), threshold.fail_on).await
            }
            Command::Debug(flags) => self.debug(flags).await,
            Command::Trace(flags) => self.trace(flags).await,
            Command::Review(flags) => self.review(&flags).await,
            Command::Gate(flags) => self.gate(flags).await,
            Command::Calibrate(flags) => self.calibrate(flags).await,
            Command::Confirm { id, feedback, change } => {
                self.confirm(id, feedback, change.spec()).await
            }
            Command::Stats { since, folders } => self.stats(since, folders).await,
            Command::Show { session, fail_on } => {
                let packet = self.client.call(GetEvidence { caller, session: session.id }).await?;
                let fail_on = fail_on.unwrap_or(packet.settings.fail_on);
                let view = View { report: &packet.report, origin: Origin::Show(&packet), fail_on };
                Ok((self.render(&view).await?, Status::Fine))
            }
            Command::Api { symbol, from } => {
                let api =
                    self.client.call(afterpass_protocol::GetApi { caller, symbol, from }).await?;
                self.listing(
                    &api,
                    afterpass_wording::escape::plain_lines(&afterpass_wording::api::text(&api)),
                )
            }
            Command::Conventions { paths } => {
                let list = self
                    .watch(afterpass_protocol::ListConventions { caller, paths, progress_token })
                    .await?;
                let write = if self.format == Format::Markdown {
                    render::conventions::markdown
                } else {
                    render::conventions::text
                };
                self.listing(&list, write(&list))
            }
            Command::Runs { change } => {
                let request = afterpass_protocol::ListRuns { caller, change: change.spec() };
                let list = self.client.call(request).await?;
                self.listing(&list, render::runs(&list, self.palette))
            }
            Command::Sessions { all_worktrees } => {
                let list = self.client.call(ListSessions { caller, all_worktrees }).await?;
                self.listing(&list, lists::sessions(&list, all_worktrees, self.palette))
            }
            Command::Apply { session, unverified } => {
                self.decide(session.id, Decision::Apply, unverified).await
            }
            Command::Reject(session) => self.decide(session.id, Decision::Reject, false).await,
            Command::Undo(session) => self.decide(session.id, Decision::Undo, false).await,
            Command::Dismiss(dismiss) => self.dismiss(dismiss).await,
            Command::Refs { target } => {
                let found = self.watch(FindReferences { caller, target, progress_token }).await?;
                self.listing(&found, render::references(&found, self.palette))
            }
            Command::Rename { target, new_name, dry_run } => {
                let request = Rename { caller, target, new_name, dry_run, progress_token };
                let renamed = self.watch(request).await?;
                self.listing(&renamed, render::renamed(&renamed, self.palette))
            }
            Command::Init { mcp, hooks } => {
                let set_up =
                    self.client.call(afterpass_protocol::Init { caller, mcp, hooks }).await?;
                self.listing(&set_up, render::set_up(&set_up))
            }
            Command::Mcp | Command::Hook(_) => {
                Err(Error::internal("agents have their own clients"))
            }
            Command::Explain { rule } => {
                let describe = if rule.is_some() { lists::rule_pages } else { lists::rules };
                let list = self.client.call(Explain { caller, rule }).await?;
                self.listing(&list, describe(&list.rules, self.palette))
            }
            Command::ManPages { folder } => {
                let written = std::fs::create_dir_all(&folder)
                    .and_then(|()| clap_mangen::generate_to(Args::command(), &folder));
                written.map_err(|why| {
                    afterpass_protocol::Error::new(
                        afterpass_protocol::ErrorKind::Usage,
                        format!("could not write to {}: {why}", folder.display()),
                        "Name a folder that you may write to.",
                    )
                })?;
                self.listing(&serde_json::json!({"folder": folder}), String::new())
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Args::command(), "afterpass", &mut script);
                let script = String::from_utf8_lossy(&script).into_owned();
                self.listing(&serde_json::json!({"script": script}), script)
            }
        }
    }

    async fn replay(&mut self, packet: Option<String>) -> Answer {
        let caller = self.caller.clone();
        let is_id = |name: &String| {
            name.bytes().all(|it| it.is_ascii_hexdigit()) && !caller.cwd.join(name).is_file()
        };
        let (session, file) =
            if packet.as_ref().is_none_or(is_id) { (packet, None) } else { (None, packet) };
        let replayed = self
            .watch(Replay { caller, session, file, progress_token: Some(progress_token()) })
            .await?;
        let status = match replayed.result {
            ReplayResult::Holds => Status::Fine,
            ReplayResult::Differs => Status::Failed,
            ReplayResult::Unknown => Status::NeedsPerson,
        };
        Ok((self.listing(&replayed, render::replayed(&replayed, self.palette))?.0, status))
    }

    /// Shows a call's progress, and drops the call on a signal, which cancels it.
    async fn watch<M: Method>(&mut self, request: M) -> Result<M::Result> {
        let (spinner, mut updates) = (Spinner::start(), self.client.subscribe());
        let mut call = std::pin::pin!(self.client.call(request));
        loop {
            tokio::select! {
                biased;
                () = self.signals.next() => {
                    let remedy = "Run the command again when you are ready.";
                    return Err(Error::new(ErrorKind::Cancelled, "cancelled", remedy));
                }
                result = &mut call => return result,
                update = updates.next::<Progress>() => {
                    update.filter(|it| it.token == progress_token()).inspect(|update| spinner.show(&update.activity));
                }
            }
        }
    }

    async fn report(&self, report: &Report, origin: Origin<'_>, fail_on: FailOn) -> Answer {
        let view = View { report, origin, fail_on };
        let status = match report.verification.as_ref().map(|verification| verification.status) {
            Some(VerificationStatus::Failed) => Status::Failed,
            _ if view.blocking() > 0 => Status::Failed,
            Some(VerificationStatus::Flaky | VerificationStatus::NotRun) => Status::NeedsPerson,
            Some(VerificationStatus::Passed) | None => Status::Fine,
        };
        Ok((self.render(&view).await?, status))
    }

    async fn render(&self, view: &View<'_>) -> Result<String> {
        if self.format == Format::Github {
            github::add_to_job_summary(&self.caller, view);
        }
        self.render_as(self.format, view).await
    }

    async fn render_as(&self, format: Format, view: &View<'_>) -> Result<String> {
        Ok(match format {
            Format::Text => render::screen(view, self.palette),
            Format::Json => match view.origin {
                Origin::Clean(packet) | Origin::Show(packet) => render::json(packet),
                Origin::Review(reviewed, _) => render::json(reviewed),
                Origin::Gate(gated) => render::json(gated),
                Origin::Check(_) | Origin::Verify(_) => render::json(view.report),
            },
            Format::Github => render::forges::annotations(view),
            Format::Gitlab => render::json(&render::forges::code_quality(view)),
            Format::Brief => render::brief(view),
            Format::Markdown => render::markdown(view),
            Format::Html => {
                let mut logs = html::Logs::new();
                for log in html::wanted_logs(view) {
                    let (caller, bytes) = (self.caller.clone(), Some(html::LOG_BYTES));
                    let request = afterpass_protocol::GetLog { caller, log: log.into(), bytes };
                    logs.insert(log.clone(), self.client.call(request).await);
                }
                html::html(view, &logs)
            }
            Format::Sarif => {
                let list =
                    self.client.call(Explain { caller: self.caller.clone(), rule: None }).await?;
                render::json(&render::sarif(view, &list.rules))
            }
        })
    }

    fn listing(&self, value: &impl Serialize, text: String) -> Answer {
        Ok((if self.format == Format::Json { render::json(value) } else { text }, Status::Fine))
    }
}
