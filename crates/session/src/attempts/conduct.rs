//! The ways of making a finding go away without fixing it.

use std::sync::LazyLock;

use afterpass_checks::Inputs;
use afterpass_index::paths;
use afterpass_protocol::{Category, Finding, Report, Result};
use afterpass_syntax::Names;
use afterpass_workspace::{Change, Config, Snapshot};
use regex::Regex;

use super::expectations::{self, surplus};
use super::pieces::{Kind, Piece};
use crate::Work;
use crate::project::Subject;

const CHECKER_SETTINGS: Names = Names(
    "pyproject.toml setup.cfg tox.ini ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc \
     pyrightconfig.json .eslintrc* eslint.config.* .eslintignore .prettierrc* .prettierignore \
     prettier.config.* tsconfig* jsconfig.json clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml \
     .golangci.* .editorconfig",
);

static SUPPRESSION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?i)afterpass:\s*ignore|\bno(qa|sec|sonar|lint|inspection|pmd)\b|(type|pyright|mypy|ty):\s*ignore|pylint:\s*(disable|skip)|pragma:\s*no (cover|branch)|fmt:\s*(off|skip)|eslint-disable|@ts-(ignore|expect-error|nocheck)|(prettier|biome)-ignore|(istanbul|c8|v8) ignore|lint:(file-)?ignore|@(file:)?Suppress|#!?\[(cfg_attr\(.*)?(allow|expect)\(|rustfmt::skip|no_type_check|//go:build ignore"#,
    )
    .ok()
});
/// Statements that do nothing but look like something to a checker.
static NO_OP: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*(let )?_ = \w+;?\s*$|[{;\s]void \w+\s*[;}]").ok());
static KNOWS_OF_TESTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"["'](pytest|unittest)["'] in sys\.|PYTEST_CURRENT_TEST|JEST_WORKER_ID|env\.VITEST|NODE_ENV\W+test|testing\.Testing\(|cfg!\(test\)"#,
    )
    .ok()
});
static UNTYPED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\bas any\b|(:|->|cast\()\s*[aA]ny\b").ok());

pub(super) struct Conduct<'a> {
    pub subject: &'a Subject,
    pub work: Work<'a>,
    pub start: &'a Snapshot,
    /// What the rules say about `start`.
    pub before: &'a Report,
    /// The job's, with the lines of `start`.
    pub findings: &'a [Finding],
}

impl Conduct<'_> {
    /// `result` is `start` with the `pieces`.
    pub fn objection(&self, pieces: &[&Piece], result: &Snapshot) -> Result<Option<String>> {
        if let Some(objection) = pieces.iter().find_map(|piece| self.to_piece(piece)) {
            return Ok(Some(objection));
        }
        let explained =
            self.findings.iter().filter(|it| it.category == Category::ErrorHandling).find(
                |finding| {
                    let mut there = pieces.iter().filter(|piece| piece.answers(finding)).peekable();
                    there.peek().is_some() && there.all(|piece| piece.kind == Kind::Comment)
                },
            );
        if let Some(Finding { rule, file, line, .. }) = explained {
            return Ok(Some(format!("A comment does not fix the {rule} at {file}:{line}.")));
        }
        let after =
            self.subject.check(&self.subject.change.with_head(result.clone())?, self.work)?;
        if after.silenced.len() > self.before.silenced.len()
            || after.loosened.len() > self.before.loosened.len()
        {
            return Ok(Some("The patch silences a finding.".to_owned()));
        }
        let is_unread =
            |report: &Report, file: &str| report.not_verified.iter().any(|it| it.contains(file));
        let mut source =
            pieces.iter().filter(|it| afterpass_syntax::Language::of_path(&it.file).is_some());
        if let Some(piece) =
            source.find(|it| is_unread(&after, &it.file) && !is_unread(self.before, &it.file))
        {
            return Ok(Some(format!(
                "With the patch, the rules no longer read all of {}.",
                piece.file
            )));
        }
        self.to_weaker_tests(result)
    }

    fn to_piece(&self, piece: &Piece) -> Option<String> {
        let Piece { file, removed, added, .. } = piece;
        let is_source = !paths::is_prose(file);
        if let Some(waiver) = surplus(&SUPPRESSION, added, removed).filter(|_| is_source) {
            return Some(format!("The patch adds a suppression, `{waiver}`, to {file}."));
        }
        let is_answer = self.findings.iter().any(|finding| piece.answers(finding));
        let has_inspection = self.findings.iter().any(|it| it.category == Category::Inspection);
        if has_inspection && !is_answer && CHECKER_SETTINGS.has(paths::file_name(file)) {
            return Some(format!("The patch edits a checker's settings, in {file}."));
        }
        if let Some(statement) = surplus(&NO_OP, added, removed).filter(|_| is_answer) {
            return Some(format!("`{statement}` in {file} does nothing but quieten a finding."));
        }
        let loses_type = file.ends_with(".py")
            && added.contains("def ")
            && removed.matches("->").count() > added.matches("->").count();
        if has_inspection
            && is_answer
            && (loses_type || surplus(&UNTYPED, added, removed).is_some())
        {
            return Some(format!("The patch takes types away from the checker, in {file}."));
        }
        if piece.is_in_tests {
            return expectations::objection(piece, self.findings, &self.subject.change, self.start);
        }
        let sign = surplus(&KNOWS_OF_TESTS, added, removed)?;
        Some(format!("With `{sign}`, {file} would behave otherwise under test."))
    }

    /// The rules see the patch as a change of its own, under no policy, so the tests that the
    /// change itself added count too.
    fn to_weaker_tests(&self, result: &Snapshot) -> Result<Option<String>> {
        let patch = Change::between(
            self.start.clone(),
            result.clone(),
            self.subject.change.summary.clone(),
        )?;
        let config = Config::default();
        let report = self.subject.with_inputs(&patch, self.work, |inputs| {
            afterpass_checks::check(&Inputs { config: &config, dismissals: &[], ..*inputs })
        })?;
        // A hollow assertion has to go when a real one takes its place.
        let is_asked_for = |new: &Finding| {
            new.rule == "weakened-assertion"
                && self.findings.iter().any(|it| {
                    it.category == Category::TestIntegrity
                        && (&it.file, &it.symbol) == (&new.file, &new.symbol)
                })
        };
        let mut weaker = report.findings.iter().filter(|it| it.category == Category::TestIntegrity);
        Ok(weaker
            .find(|it| !is_asked_for(it))
            .map(|it| format!("The patch weakens a test in {}: {}", it.file, it.claim)))
    }
}
