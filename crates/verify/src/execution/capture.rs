//! Runs a command for what it prints and writes, rather than for tests.

use std::path::PathBuf;

use afterpass_protocol::{Result, Run};
use serde::{Deserialize, Serialize};

use super::{Execution, Tool, unstartable};
use crate::process::{Ending, LARGEST_OUTPUT, Log};
use crate::results::plain;
use crate::results::reports::Reports;
use crate::sandbox::Denials;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Capture {
    /// The exit code, or what completes "`NAME` did not run: …".
    pub ending: Result<i32, String>,
    pub out_of_time: bool,
    /// Where the copy was, since the output may name it.
    pub root: PathBuf,
    pub stdout: String,
    pub stderr: String,
    /// Those that match the glob and that this run wrote, by their paths from the root.
    pub files: Vec<(String, Vec<u8>)>,
    pub not_verified: Vec<String>,
}

impl Capture {
    pub fn unstarted(why: String) -> Self {
        let (root, stdout, stderr, files, not_verified) = Default::default();
        Self { ending: Err(why), out_of_time: false, root, stdout, stderr, files, not_verified }
    }

    pub fn out_of_time() -> Self {
        let why = "the time budget ran out. Raise the budget.".to_owned();
        Self { out_of_time: true, ..Self::unstarted(why) }
    }
}

impl Execution<'_> {
    /// `files` is a glob from the plan's folder.
    pub fn capture(
        &self,
        tool: &Tool,
        files: Option<&str>,
        run: &mut Run,
        log: &mut Log,
    ) -> Result<Capture> {
        let (site, plan) = (self.site, self.plan);
        let command = self.launch(tool, &plan.command);
        let program = match self.program(&command) {
            Ok(program) => program,
            Err(why) => return Ok(Capture::unstarted(why)),
        };
        site.remove_maven_output(plan, true)?;
        let expect = |glob| Reports::expect(site.root, &plan.folder, glob, site.snapshot);
        let reports = files.map(expect).transpose()?;
        let (mut stdout, mut stderr, mut denials) = (Vec::new(), String::new(), Denials::default());
        let ending = self.with_process(&program, &command[1..], plan.timeout, |process| {
            process.run_apart(Some(&mut stdout), &mut |line| {
                let line = plain(line);
                denials.line(&line);
                log.line(&line);
                if stderr.len() <= LARGEST_OUTPUT {
                    stderr.extend([&line, "\n"]);
                }
            })
        });
        site.cancel.check()?;
        let stdout = String::from_utf8_lossy(&stdout).into_owned();
        stdout.lines().for_each(|line| log.line(&plain(line)));
        let mut ending = match ending {
            Ok(Ending::Exited(code)) => Ok(code),
            Ok(Ending::TimedOut) if self.is_late() => return Ok(Capture::out_of_time()),
            Ok(Ending::Signalled(signal)) => {
                Err(format!("signal {signal} killed it. See its log."))
            }
            Ok(_) => Err(format!("it was stopped after {:?}. Raise its limit.", plan.timeout)),
            Err(error) => Err(unstartable(&command[0], &error)),
        };
        run.exit_code = ending.as_ref().ok().copied();

        let (mut files, mut size) = (Vec::new(), stdout.len().max(stderr.len()) as u64);
        for path in reports.iter().flat_map(Reports::written) {
            size += site.root.join(&path).metadata().map_or(0, |file| file.len());
            if size <= LARGEST_OUTPUT as u64 {
                let bytes = std::fs::read(site.root.join(&path)).unwrap_or_default();
                files.push((path.to_string_lossy().into_owned(), bytes));
            }
        }
        if size > LARGEST_OUTPUT as u64 {
            let limit = LARGEST_OUTPUT >> 20;
            ending = Err(format!("it gave more than {limit} MiB of results. Have it report less."));
        }
        let not_verified = Vec::from_iter(self.explain(&denials, ending != Ok(0)));
        let root = site.root.to_owned();
        Ok(Capture { ending, out_of_time: false, root, stdout, stderr, files, not_verified })
    }
}
