//! `dismiss`, `confirm`, `calibrate` and `stats`.

use std::path::PathBuf;
use std::time::Duration;

use afterpass_protocol::methods::{Dismiss, ListDismissals, UndoDismissal};
use afterpass_protocol::{
    BuildLabels, Calibrate, ChangeSpec, Confirm, Finding, GetStats, Result, SampleFindings,
};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{Answer, Context, Status, progress_token};
use crate::args::review::{self, CalibrateAction};
use crate::args::{self, Feedback, Format};
use crate::render::{self, calibration, html, lists};
use crate::terminal;

const QUESTION: &str = "Is it real? [y]es, [n]o and why, [s]kip, [q]uit: ";

impl Context {
    pub(super) async fn dismiss(&self, flags: args::Dismiss) -> Answer {
        let (caller, change) = (self.caller.clone(), flags.change.spec());
        let Some(finding) = flags.id else {
            let list = self.client.call(ListDismissals { caller }).await?;
            return self.listing(&list, lists::dismissals(&list.dismissals, self.palette));
        };
        if flags.undo {
            let dismissal = self.client.call(UndoDismissal { caller, finding }).await?;
            return self.listing(&dismissal, lists::restored(&dismissal));
        }
        let (Feedback { share, report }, reason) = (flags.feedback, flags.reason);
        let dismissal =
            self.client.call(Dismiss { caller, change, finding, reason, share, report }).await?;
        self.listing(&dismissal, lists::dismissed(&dismissal))
    }

    pub(super) async fn confirm(
        &self,
        finding: String,
        feedback: Feedback,
        change: ChangeSpec,
    ) -> Answer {
        let (caller, Feedback { share, report }) = (self.caller.clone(), feedback);
        let confirmed =
            self.client.call(Confirm { caller, change, finding, share, report }).await?;
        self.listing(&confirmed, calibration::confirmed(&confirmed))
    }

    pub(super) async fn calibrate(&mut self, flags: review::Calibrate) -> Answer {
        let (caller, progress_token) = (self.caller.clone(), Some(progress_token()));
        let review::Calibrate { action, labels, repos, findable, share, no_model, budget } = flags;
        match action {
            Some(CalibrateAction::Build { file, size, seed }) => {
                let built =
                    self.watch(BuildLabels { caller, file, size, seed, progress_token }).await?;
                self.listing(&built, calibration::built(&built, self.palette))
            }
            Some(CalibrateAction::Sample { count, share }) => {
                let sample = self.client.call(SampleFindings { caller, count }).await?;
                if self.format == Format::Json {
                    return self.listing(&sample, String::new());
                }
                Ok((self.walk_through(&sample.findings, share).await?, Status::Fine))
            }
            None => {
                let budget = budget.limits();
                let request = Calibrate {
                    caller,
                    labels,
                    repos,
                    findable,
                    no_model,
                    share,
                    budget,
                    progress_token,
                };
                let result = self.watch(request).await?;
                let is_partial = result.setup.is_some()
                    && result.reviewer.as_ref().is_none_or(|it| it.diffs < result.diffs);
                let (output, _) =
                    self.listing(&result, calibration::calibrated(&result, self.palette))?;
                Ok((output, if is_partial { Status::NeedsPerson } else { Status::Fine }))
            }
        }
    }

    /// Each answer is stored at once, so leaving early loses none.
    async fn walk_through(&mut self, findings: &[Finding], share: bool) -> Result<String> {
        let (mut lines, mut real, mut wrong) = (BufReader::new(tokio::io::stdin()).lines(), 0, 0);
        'findings: for (finding, number) in findings.iter().zip(1..) {
            let shown = render::finding(finding, self.palette);
            terminal::print(&terminal::inert_in_ci(format!(
                "{number} of {}\n{shown}\n",
                findings.len()
            )))?;
            loop {
                terminal::print(QUESTION)?;
                let line = tokio::select! {
                    line = lines.next_line() => line.ok().flatten(),
                    () = self.signals.next() => None,
                };
                terminal::print("\n")?;
                let line = line.unwrap_or_else(|| "q".to_owned());
                let (word, why) =
                    line.trim().split_once([' ', ',', ':']).unwrap_or((line.trim(), ""));
                let (caller, change, finding) =
                    (self.caller.clone(), ChangeSpec::Auto, finding.id.clone());
                match &*word.to_lowercase() {
                    "y" | "yes" => {
                        self.client
                            .call(Confirm { caller, change, finding, share, report: None })
                            .await?;
                        real += 1;
                    }
                    "n" | "no" => {
                        let reason = Some(why.trim().to_owned()).filter(|it| !it.is_empty());
                        self.client
                            .call(Dismiss { caller, change, finding, reason, share, report: None })
                            .await?;
                        wrong += 1;
                    }
                    "s" | "skip" => {}
                    "q" | "quit" => break 'findings,
                    _ => continue,
                }
                break;
            }
        }
        Ok(match findings.len() {
            0 => "No recent finding is waiting for your word. `afterpass review` and `afterpass clean` make some.\n".to_owned(),
            all => format!("Of {all}: {real} confirmed, {wrong} dismissed.\n\nafterpass stats\n"),
        })
    }

    pub(super) async fn stats(&self, since: Option<Duration>, folders: Vec<PathBuf>) -> Answer {
        let seconds = since.map(|it| it.as_secs_f64());
        let stats =
            self.client.call(GetStats { caller: self.caller.clone(), seconds, folders }).await?;
        match self.format {
            Format::Html => Ok((html::stats(&stats), Status::Fine)),
            _ => self.listing(&stats, render::stats::table(&stats, self.palette)),
        }
    }
}
