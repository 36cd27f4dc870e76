//! `node --test`, with the `tap` or the `spec` reporter.

use super::{Cause, Dialect, Results};

#[derive(Default)]
pub(super) struct Node {
    results: Results,
    /// The enclosing tests, outermost first.
    parents: Vec<String>,
    /// A failed TAP test whose details are being read.
    failed: Option<Failed>,
    in_totals: bool,
    /// In the `spec` reporter's closing list.
    in_list: bool,
}

#[derive(Default)]
struct Failed {
    name: String,
    message: Option<String>,
    message_follows: bool,
    /// A whole file, which ended before it could report.
    crashed: bool,
}

impl Dialect for Node {
    fn line(&mut self, line: &str) {
        if let Some(found) = pattern!(r"^[#ℹ] ([a-z_]+) +([\d.]+)$").captures(line) {
            let number = found[2].parse().unwrap_or(0);
            self.in_totals |= &found[1] == "tests";
            match &found[1] {
                _ if !self.in_totals => {}
                "pass" => self.results.count(number, 0, 0),
                "fail" | "cancelled" => self.results.count(0, number, 0),
                "skipped" | "skip" | "todo" => self.results.count(0, 0, number),
                _ => {}
            }
            return;
        }
        self.in_totals = false;
        if self.failed.is_some() {
            self.detail(line.trim_start());
        } else if let Some(found) = pattern!(r"^( *)# Subtest: (.*)").captures(line) {
            self.parents.truncate(found[1].len() / 4);
            self.parents.push(found[2].to_owned());
        } else if !self.parents.is_empty()
            && let Some(found) = pattern!(r"^( *)not ok \d+ - ").captures(line)
            && !line.contains(" # TODO")
        {
            self.parents.truncate(found[1].len() / 4 + 1);
            self.failed = Some(Failed { name: self.parents.join(" › "), ..Failed::default() });
        } else if line == "✖ failing tests:" {
            self.in_list = true;
        } else if self.in_list {
            match pattern!(r"^✖ (.+?)(?: \([\d.]+ms\))?( # .*)?$").captures(line) {
                Some(found) if found.get(2).is_none() => {
                    self.results.fail(Cause::Test, &found[1], "");
                }
                _ if line.starts_with("  ") => self.results.explain(line),
                // Anything else at the margin is the next command's output.
                todo => {
                    self.in_list = todo.is_some() || line.is_empty() || line.starts_with("test at");
                }
            }
        }
    }

    fn finish(self: Box<Self>) -> Results {
        self.results
    }
}

impl Node {
    fn detail(&mut self, line: &str) {
        let Some(mut failed) = self.failed.take() else { return };
        if line == "failureType: 'subtestsFailed'" {
            return;
        }
        if line == "..." {
            let message = failed.message.unwrap_or_default();
            return if failed.crashed {
                self.results.fail(Cause::Step, &format!("load {}", failed.name), &message);
            } else {
                self.results.fail(Cause::Test, &failed.name, &message);
            };
        }
        if std::mem::take(&mut failed.message_follows) {
            failed.message = Some(line.to_owned());
        } else if let Some(error) = line.strip_prefix("error: ")
            && failed.message.is_none()
        {
            failed.message_follows = error.starts_with('|');
            failed.message = Some(error.trim_matches(['\'', '"']).to_owned());
        }
        failed.crashed |= line.starts_with("exitCode: ");
        self.failed = Some(failed);
    }
}
