//! Runs inspections on one snapshot, and reads what they give.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use afterpass_protocol::{Result, Revision, Run, RunKind};
use afterpass_workspace::{Snapshot, Text};

use super::comparison::text_of;
use super::diagnostic::{Diagnostic, Hides};
use super::places::Places;
use super::sarif;
use super::survey::{Survey, seen_from};
use super::tools::{Inspection, Job, Output, jvm};
use crate::execution::Capture;
use crate::plan::Plan;
use crate::results::{pattern, plain, shorten};
use crate::{Secrets, Verifier, missing};

pub(super) const LONGEST_MESSAGE: usize = 600;
const LONGEST_COMPLAINT: usize = 200;

#[derive(Default)]
pub(super) struct Side {
    /// By tool, for each that gave a result. Old ones too.
    pub found: Vec<(String, Vec<Diagnostic>)>,
    /// By file: the formatter, and what it makes of it.
    pub formatted: BTreeMap<String, (String, Text)>,
    /// By tool, the names of the runs that gave no result. A language server's are not named: the
    /// project has not asked for it, so its failure holds up neither a fix nor the gate.
    pub failed: BTreeMap<String, Vec<String>>,
    pub worked: BTreeSet<String>,
    /// The tool and the folder of each of those.
    pub projects: Vec<(String, String)>,
    /// The names of the runs that reported something.
    pub reporting: BTreeSet<String>,
    pub not_verified: Vec<String>,
    pub out_of_time: bool,
}

impl Side {
    pub fn found_by(&self, tool: &str) -> &[Diagnostic] {
        self.found.iter().find(|(name, _)| name == tool).map_or(&[], |(_, found)| found)
    }

    /// Whether `tool` ran, and every run of it gave a result.
    pub fn is_whole(&self, tool: &str) -> bool {
        self.found.iter().any(|(name, _)| name == tool) && !self.failed.contains_key(tool)
    }

    pub fn add(&mut self, tool: &str, found: Vec<Diagnostic>) {
        let Some((_, all)) = self.found.iter_mut().find(|(name, _)| name == tool) else {
            return self.found.push((tool.to_owned(), found));
        };
        // Two projects may hold one file.
        let known: BTreeSet<Diagnostic> = all.iter().cloned().collect();
        all.extend(found.into_iter().filter(|it| !known.contains(it)));
    }
}

impl Verifier<'_> {
    pub(super) fn run_side(
        &mut self,
        survey: &Survey,
        revision: Revision,
        inspections: &[Inspection],
    ) -> Result<Side> {
        let mut side = Side::default();
        // One sentence for each cause, however many runs it stops.
        let mut causes: Vec<(String, Vec<&str>)> = Vec::new();
        for inspection in inspections {
            let Inspection { tool, plan, .. } = inspection;
            match self.run_one(inspection, survey, revision, &mut side)? {
                Ok(found) => {
                    side.worked.insert(plan.name.clone());
                    side.projects.push((tool.clone(), plan.folder.clone()));
                    side.reporting.extend((!found.is_empty()).then(|| plan.name.clone()));
                    side.add(tool, found);
                }
                Err(why) => {
                    side.failed.entry(tool.clone()).or_default().push(plan.name.clone());
                    match causes.iter_mut().find(|(known, _)| *known == why) {
                        Some((_, names)) if names.contains(&&**tool) => {}
                        Some((_, names)) => names.push(tool),
                        None => causes.push((why, vec![tool])),
                    }
                }
            }
        }
        let sentence = |(why, names): (String, Vec<&str>)| {
            format!("`{}` inspected nothing: {why}", names.join("` and `"))
        };
        side.not_verified.extend(causes.into_iter().map(sentence));
        Ok(side)
    }

    /// The inner error gives the cause and its remedy.
    fn run_one(
        &mut self,
        inspection: &Inspection,
        survey: &Survey,
        revision: Revision,
        side: &mut Side,
    ) -> Result<Result<Vec<Diagnostic>, String>> {
        let (Inspection { tool, plan, job, .. }, snapshot) = (inspection, survey.snapshot);
        let glob = match job {
            Job::WriteSarif(glob) => glob.clone(),
            Job::Format(files) => {
                let exact = |path: &String| {
                    globset::escape(&seen_from(&plan.folder, path)).replace(',', "[,]")
                };
                Some(format!("{{{}}}", Vec::from_iter(files.iter().map(exact)).join(",")))
            }
            Job::Print(_) | Job::PrintOrElse(..) => None,
        };
        let secrets = self.secrets();
        let read = |capture: &Capture| read(job, capture, &secrets);
        let (capture, mut found) = match self.compiled_by_tests(inspection, survey)? {
            Some(capture) => {
                let found = read(&capture);
                (capture, found)
            }
            None => self.workshop.capture(plan, snapshot, revision, glob.as_deref(), read)?,
        };
        side.out_of_time |= capture.out_of_time;
        side.not_verified.extend_from_slice(&capture.not_verified);
        if let Err(why) = &capture.ending
            && *why == missing::program(&plan.command[0])
            && !matches!(job, Job::WriteSarif(_))
        {
            return Ok(Err(format!(
                "`{}` is neither installed in the project nor on PATH. Install it, or name it in \
                 `[verify] skip-inspections`.",
                plan.command[0]
            )));
        }
        match (job, &mut found) {
            (Job::PrintOrElse(_, command), Ok(found))
                if found.iter().any(|it| it.hides == Hides::Project) =>
            {
                let plan = Plan { command: command.clone(), ..plan.clone() };
                let (second, errors) =
                    self.workshop.capture(&plan, snapshot, revision, None, read)?;
                side.out_of_time |= second.out_of_time;
                let errors = errors.unwrap_or_default();
                found.retain(|it| it.hides == Hides::Nothing || errors.is_empty());
                found.extend(errors);
            }
            (Job::Format(_), _) if capture.ending.is_ok() => {
                for (path, bytes) in &capture.files {
                    let text = Text::decode(bytes.clone());
                    side.formatted.extend(text.map(|text| (path.clone(), (tool.clone(), text))));
                }
            }
            _ => {}
        }
        Ok(found.map(|found| self.placed(found, inspection, snapshot, &capture)))
    }

    /// The output of a run of the tests, if that has compiled what `inspection` would.
    fn compiled_by_tests(
        &mut self,
        inspection: &Inspection,
        survey: &Survey,
    ) -> Result<Option<Capture>> {
        let Some(tests) = jvm::test_run(inspection, survey, self.runs()) else { return Ok(None) };
        let (tests, stdout) = (tests.0.clone(), tests.1);
        let root = self.workshop.with_site(survey.snapshot, |site, _| Ok(site.root.to_owned()))?;
        // The tests may fail for reasons of their own.
        let ending = Ok(0);
        let name = inspection.plan.name.clone();
        let is_listed = |run: &Run| run.name == name && run.log == tests.log;
        if !self.runs().iter().any(is_listed) {
            let failures = Vec::new();
            let run = Run {
                name,
                kind: RunKind::Inspection,
                tests: None,
                failures,
                seconds: 0.0,
                ..tests
            };
            self.workshop.publish(&run);
        }
        Ok(Some(Capture { ending, root, stdout, ..Capture::unstarted(String::new()) }))
    }

    /// With the snapshot's paths and columns, each once.
    fn placed(
        &self,
        found: Vec<Diagnostic>,
        inspection: &Inspection,
        snapshot: &Snapshot,
        capture: &Capture,
    ) -> Vec<Diagnostic> {
        let places = Places { snapshot, root: &capture.root, folder: &inspection.plan.folder };
        let (root, secrets) = (format!("{}/", capture.root.display()), self.secrets());
        let tidy = |text: &str| shorten(&secrets.mask(&text.replace(&root, "")), LONGEST_MESSAGE);
        let is_sarif = matches!(inspection.job, Job::WriteSarif(_));
        let mut files: HashMap<String, Option<(String, Text)>> = HashMap::new();
        let each = found.into_iter().filter_map(|mut it| {
            let file = files.entry(it.file.clone()).or_insert_with(|| {
                places.find(&it.file, is_sarif).map(|path| (path.clone(), text_of(snapshot, &path)))
            });
            if let Some((path, text)) = file {
                it = Diagnostic { file: path.clone(), ..it.within(text) };
            } else if is_sarif || it.hides != Hides::Nothing {
                if !matches!(&*it.file, "" | ".") {
                    it.message = format!("{}: {}", it.file, it.message);
                }
                it = Diagnostic {
                    file: inspection.anchor.clone(),
                    line: 1,
                    column: 1,
                    end: None,
                    ..it
                };
            } else {
                // In generated code or a dependency.
                return None;
            }
            if it.tool.is_empty() {
                it.tool.clone_from(&inspection.tool);
            }
            let (message, help) = (tidy(&it.message), it.help.as_deref().map(tidy));
            Some(Diagnostic { message, help, source: inspection.tool.clone(), ..it })
        });
        let mut found: Vec<Diagnostic> = each.collect();
        found.sort();
        found.dedup();
        found
    }
}

/// A formatter's result is in the files, so it has no diagnostics.
fn read(job: &Job, capture: &Capture, secrets: &Secrets) -> Result<Vec<Diagnostic>, String> {
    let (exit_code, stdout, stderr) = (capture.ending.clone()?, &capture.stdout, &capture.stderr);
    let found = match job {
        Job::Print(reader) | Job::PrintOrElse(reader, _) => {
            reader(&Output { exit_code, stdout, stderr })
        }
        Job::WriteSarif(glob) => read_sarif(capture, glob.as_deref())?,
        Job::Format(_) => (exit_code == 0).then(Vec::new),
    };
    found.ok_or_else(|| complaint(capture, secrets))
}

/// `None` if the command failed and reported nothing.
fn read_sarif(capture: &Capture, glob: Option<&str>) -> Result<Option<Vec<Diagnostic>>, String> {
    let has_failed = capture.ending != Ok(0);
    let mut reports = vec![("its output".to_owned(), capture.stdout.as_bytes())];
    if glob.is_some() {
        reports = capture
            .files
            .iter()
            .map(|(path, bytes)| (format!("its report {path}"), &bytes[..]))
            .collect();
    }
    if has_failed && reports.iter().all(|(_, bytes)| !bytes.contains(&b'{')) {
        return Ok(None);
    }
    if let Some(glob) = glob.filter(|_| reports.is_empty()) {
        return Err(format!(
            "it wrote no report that matches `{glob}`. Correct `sarif` in afterpass.toml."
        ));
    }
    let mut found = Vec::new();
    for (name, bytes) in reports {
        let read = sarif::read(&crate::scan::decode(bytes));
        found.extend(read.map_err(|flaw| {
            format!("{name} {flaw}. Have it write whole SARIF 2.1.0; see its log.")
        })?);
    }
    Ok(Some(found).filter(|found| !has_failed || !found.is_empty()))
}

/// Why a command that ended gave no result.
fn complaint(capture: &Capture, secrets: &Secrets) -> String {
    let root = format!("{}/", capture.root.display());
    let lines = capture.stderr.lines().chain(capture.stdout.lines()).map(str::trim);
    // Before any line is cut, since part of a secret is no longer known for one.
    let masked = |line| secrets.mask(&plain(line).replace(&root, "")).into_owned();
    let lines: Vec<String> = lines.filter(|it| !it.is_empty()).map(masked).collect();
    let exit_code = capture.ending.clone().ok();
    missing::in_output(exit_code, &lines).unwrap_or_else(|| {
        let telling = lines.iter().find(|line| pattern!(r"(?i)error\b|failed|cannot|panic|fatal|not found").is_match(line));
        let said = telling.or(lines.first()).map(|line| format!(" ({})", shorten(line, LONGEST_COMPLAINT)));
        format!(
            "it ended with exit status {} and no result{}. See its log, and make it work in your checkout.",
            exit_code.unwrap_or_default(),
            said.unwrap_or_default()
        )
    })
}
