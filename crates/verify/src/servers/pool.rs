//! The servers that are running, and why the others are not.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use afterpass_protocol::Result;
use humantime::format_duration;

use super::Post;
use super::connection::{Answer, Fault};
use super::server::Server;
use crate::execution::Execution;
use crate::process::Ending;
use crate::results::shorten;

/// Each may take gigabytes.
const MOST_RUNNING: usize = 4;
const LONGEST_QUOTE: usize = 200;

pub(super) struct Pool {
    /// By the names of their posts, the one that was used last at the end.
    running: Vec<(String, Server)>,
    /// One that has crashed or hung is not started again, or every step would wait for it.
    failed: HashMap<String, String>,
    /// For starting and for one batch of questions.
    limit: Duration,
}

impl Pool {
    pub fn new(limit: Duration) -> Self {
        Self { running: Vec::new(), failed: HashMap::new(), limit }
    }

    pub fn note_rewritten(&mut self, paths: &[&str]) {
        for (_, server) in &mut self.running {
            server.outdated.extend(paths.iter().map(|&path| path.to_owned()));
        }
    }

    /// Gives `ask` a server that knows what the copy holds, and `log` what the server said beside
    /// its answers. The inner error gives the cause and its remedy.
    pub fn consult<T>(
        &mut self,
        post: &Post,
        execution: &Execution,
        log: &mut dyn FnMut(&str),
        ask: impl FnOnce(&mut Server) -> Answer<T>,
    ) -> Result<Result<T, String>> {
        let name = &post.plan.name;
        if let Some(why) = self.failed.get(name) {
            return Ok(Err(why.clone()));
        }
        let own_limit = Instant::now() + self.limit;
        let stop_at = execution.deadline.map_or(own_limit, |deadline| deadline.min(own_limit));
        let answer = self.take(post, execution, stop_at, log).and_then(|mut server| {
            let answer = server.catch_up(execution.site.snapshot).and_then(|()| ask(&mut server));
            server.connection.heard.lines.drain(..).for_each(|line| log(&line));
            if matches!(answer, Ok(_) | Err(Fault::Refused(_) | Fault::Ignored(_))) {
                self.running.push((name.clone(), server));
            }
            answer
        });
        execution.site.cancel.check()?;
        Ok(answer.map_err(|fault| {
            let why = self.explain(fault, post, execution, stop_at < own_limit);
            if self.running.iter().all(|(running, _)| running != name) {
                self.failed.insert(name.clone(), why.clone());
            }
            why
        }))
    }

    fn take(
        &mut self,
        post: &Post,
        execution: &Execution,
        stop_at: Instant,
        log: &mut dyn FnMut(&str),
    ) -> Answer<Server> {
        if let Some(at) = self.running.iter().position(|(name, _)| *name == post.plan.name) {
            let (_, mut server) = self.running.remove(at);
            if server.can_follow(execution.site.snapshot) {
                log("[afterpass: the server is still running]");
                server.connection.stop_at = stop_at;
                return Ok(server);
            }
            server.connection.take_leave();
        }
        if self.running.len() == MOST_RUNNING {
            self.running.remove(0).1.connection.take_leave();
        }
        log("[afterpass: starting the server]");
        Server::start(post, execution, stop_at)
    }

    fn explain(&self, fault: Fault, post: &Post, execution: &Execution, is_late: bool) -> String {
        // Masked before it is cut, since part of a secret is no longer known for one.
        let quote = |words: &str| {
            let words = execution.site.abridge(words.lines().next().unwrap_or_default());
            shorten(&execution.secrets.mask(&words), LONGEST_QUOTE)
        };
        let cause = match fault {
            Fault::TimedOut | Fault::Cancelled if is_late => {
                return "the time budget ran out. Raise the budget.".to_owned();
            }
            Fault::TimedOut | Fault::Cancelled => {
                return format!(
                    "it did not answer within {}, and was stopped. Raise `[language-servers] \
                     timeout` in your config.toml, or leave it out of `use` there.",
                    format_duration(self.limit)
                );
            }
            Fault::Ignored(file) => {
                return format!(
                    "it said nothing of {file}. Check that the build includes that file."
                );
            }
            Fault::Unstartable(error) => format!("it could not be started ({error})"),
            Fault::Garbled(what) => format!("it sent what is no message ({})", quote(&what)),
            Fault::Refused(message) => format!("it reported an error ({})", quote(&message)),
            Fault::Ended(ending, words) => {
                let words = words.map(|it| format!(" ({})", quote(&it))).unwrap_or_default();
                match ending {
                    Ending::Signalled(signal) => format!("signal {signal} killed it{words}"),
                    _ => format!("it ended with exit status {}{words}", ending.code().unwrap_or(0)),
                }
            }
        };
        format!(
            "{cause}. Make {} work on this project, or leave it out of `[language-servers] use` in \
             your config.toml.",
            post.program.display()
        )
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.running.iter_mut().for_each(|(_, server)| server.connection.take_leave());
    }
}
