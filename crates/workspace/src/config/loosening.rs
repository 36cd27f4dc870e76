//! Finds the settings that a change made less strict.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use afterpass_protocol::{Loosening, LooseningKind, Severity};

use super::{CONFIG_FILE, CheckPolicy, Config, Level};

/// A line of head's file, and a sentence.
type Note = (u32, String);

impl Config {
    /// `default_severity` is asked about rules, and also about categories, where the answer is
    /// the highest of their rules. A name that it does not know is taken to be `high`.
    pub fn loosened_since(
        &self,
        base: &Config,
        default_severity: &dyn Fn(&str) -> Option<Severity>,
    ) -> Vec<Loosening> {
        let mut notes = self.lowered_levels(base, default_severity);
        for (pattern, line) in &self.policy.excluded.patterns {
            if base.policy.excluded.line_of(pattern).is_none() {
                notes.push((*line, format!("`{pattern}` is now excluded from all rules.")));
            }
        }
        for pattern in base.scope.read_only.iter().filter(|it| !self.scope.read_only.contains(it)) {
            let line = self.line("scope", "read-only");
            notes.push((line, format!("`{pattern}` is no longer read-only.")));
        }
        for name in base.verify.required.iter().filter(|it| !self.verify.required.contains(it)) {
            let line = self.line("verify", "required");
            notes.push((line, format!("The run `{name}` is no longer required.")));
        }
        notes.extend(self.altered_runs(base));
        notes.extend(self.wider_sandbox(base));
        notes.extend(self.fewer_inspections(base));
        let of_gate = self.gate.loosened_since(&base.gate).into_iter();
        notes.extend(of_gate.map(|(section, key, words)| (self.line(section, key), words)));
        let of_conventions = self.conventions.loosened_since(&base.conventions).into_iter();
        notes.extend(of_conventions.map(|(section, words)| (self.line(section, "off"), words)));
        let of_taint = self.taint.loosened_since(&base.taint).into_iter();
        notes.extend(of_taint.map(|(section, words)| (self.line(section, ""), words)));
        let (old, new) = (base.budget, self.budget);
        let time = |time: std::time::Duration| humantime::format_duration(time).to_string();
        notes.extend(self.raised("attempts", old.attempts, new.attempts, |count| count));
        notes.extend(self.raised("tokens", old.tokens, new.tokens, |count| count));
        notes.extend(self.raised("cost", old.cost, new.cost, |dollars| format!("${dollars}")));
        notes.extend(self.raised("time", old.time, new.time, time));

        notes.sort();
        let loosening = |(line, description)| Loosening {
            kind: LooseningKind::Setting,
            file: CONFIG_FILE.to_owned(),
            line,
            description,
        };
        notes.into_iter().map(loosening).collect()
    }

    fn lowered_levels(
        &self,
        base: &Config,
        default_severity: &dyn Fn(&str) -> Option<Severity>,
    ) -> Vec<Note> {
        let settings: BTreeSet<_> = base.policy.settings().chain(self.policy.settings()).collect();
        let lowered = settings.into_iter().filter_map(|(pattern, name)| {
            let usual = Level::At(default_severity(name).unwrap_or(Severity::High));
            let old = base.policy.written(pattern, name).map_or(usual, |(level, _)| level);
            let unwritten = (usual, self.line("rules", name));
            let (new, line) = self.policy.written(pattern, name).unwrap_or(unwritten);
            let place = pattern.map(|pattern| format!(" for `{pattern}`")).unwrap_or_default();
            let sentence = match new {
                Level::Off => format!("`{name}` is now off{place}."),
                Level::At(_) => format!("`{name}` is lowered from {old} to {new}{place}."),
            };
            (new < old).then_some((line, sentence))
        });
        lowered.collect()
    }

    fn altered_runs(&self, base: &Config) -> Vec<Note> {
        let mut notes = Vec::new();
        for old in &base.runs {
            let name = &old.name;
            let Some(new) = self.runs.iter().find(|run| run.name == *name) else {
                notes.push((self.line("run", name), format!("The run `{name}` was removed.")));
                continue;
            };
            let command =
                format!("`{}` instead of `{}`", new.command.join(" "), old.command.join(" "));
            let differences = [
                ("command", new.command != old.command, format!("now runs {command}")),
                ("env", new.env != old.env, "has other variables".into()),
                ("folder", new.folder != old.folder, "starts in another folder".into()),
                ("env-file", new.env_files != old.env_files, "has other env files".into()),
                ("before", new.before != old.before, "has other steps before it".into()),
            ];
            for (key, _, how) in differences.into_iter().filter(|&(_, differs, _)| differs) {
                let line = self.line(&format!("run.{name}"), key).max(self.line("run", name));
                notes.push((line, format!("The run `{name}` {how}.")));
            }
        }
        notes
    }

    fn wider_sandbox(&self, base: &Config) -> Vec<Note> {
        let gained = |new: &[String], old: &[String]| {
            let is_covered = |path: &&String| {
                let mut allowed = old.iter().chain(&base.verify.writable);
                allowed.any(|it| {
                    it == *path || !path.contains("..") && Path::new(path).starts_with(it)
                })
            };
            let gained: Vec<&str> =
                new.iter().filter(|it| !is_covered(it)).map(String::as_str).collect();
            (!gained.is_empty()).then(|| format!("may write to more places: {}", gained.join(", ")))
        };
        let by_run = self.runs.iter().filter_map(|run| {
            let old = base.runs.iter().find(|old| old.name == run.name);
            let how = gained(&run.writable, old.map_or(&[], |old| &old.writable))?;
            let line = self.line(&format!("run.{}", run.name), "writable");
            Some((line, format!("The run `{}` {how}.", run.name)))
        });
        let by_all = gained(&self.verify.writable, &[]);
        let by_all =
            by_all.map(|how| (self.line("verify", "writable"), format!("Every run {how}.")));
        by_run.chain(by_all).collect()
    }

    fn fewer_inspections(&self, base: &Config) -> Vec<Note> {
        let (old, new) = (&base.verify.skip_inspections, &self.verify.skip_inspections);
        let skipped = new.iter().filter(|name| !old.iter().any(|it| it == *name || it == "all"));
        let skipped = skipped.map(|name| {
            (
                self.line("verify", "skip-inspections"),
                format!("Inspections by `{name}` are now skipped."),
            )
        });
        let altered = base.inspections.iter().filter_map(|old| {
            let how = match self.inspections.iter().find(|new| new.name == old.name) {
                None => "was removed",
                Some(new) if (&new.command, &new.folder) != (&old.command, &old.folder) => {
                    "runs another command"
                }
                Some(_) => return None,
            };
            Some((self.line("inspection", ""), format!("The inspection `{}` {how}.", old.name)))
        });
        skipped.chain(altered).collect()
    }

    fn raised<T: PartialOrd + Copy, D: Display>(
        &self,
        key: &str,
        old: Option<T>,
        new: Option<T>,
        show: impl Fn(T) -> D,
    ) -> Option<Note> {
        let old = old?;
        let how = match new {
            Some(new) if new <= old => return None,
            Some(new) => format!("is raised from {} to {}", show(old), show(new)),
            None => format!("is no longer limited to {}", show(old)),
        };
        Some((self.line("budget", key), format!("The budget for {key} {how}.")))
    }
}

impl CheckPolicy {
    /// Each name that has a level, with the override's pattern if it is in one.
    fn settings(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let overridden = self.overrides.iter().flat_map(|each| {
            each.paths.patterns.iter().flat_map(|(pattern, _)| {
                each.levels.keys().map(|name| (Some(pattern.as_str()), name.as_str()))
            })
        });
        self.levels.keys().map(|name| (None, name.as_str())).chain(overridden)
    }

    fn written(&self, pattern: Option<&str>, name: &str) -> Option<(Level, u32)> {
        let overridden = self.overrides.iter().rev().find_map(|each| {
            each.paths.line_of(pattern?)?;
            each.levels.get(name)
        });
        overridden.or(self.levels.get(name)).copied()
    }
}
