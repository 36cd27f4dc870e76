//! Language servers as inspections: which files each is asked about, and what of its answer
//! another tool has not said already.

use std::collections::HashMap;
use std::time::Instant;

use afterpass_index::words;
use afterpass_protocol::{Result, Revision};
use afterpass_workspace::Snapshot;

use super::comparison::text_of;
use super::diagnostic::{Columns, Diagnostic};
use super::side::{LONGEST_MESSAGE, Side};
use super::survey::Survey;
use crate::plan::{file_name, folders_above, inside};
use crate::results::{pattern, shorten};
use crate::servers::{KINDS, Kind, Post, Remark, Remarks};
use crate::{Progress, Verifier};

/// Of one project, on each side.
const MOST_FILES: usize = 200;
const MOST_IMPORTERS: usize = 50;

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|kind| kind.name)
}

/// What each server has said in this verification, by its run's name, the tree and the file.
#[derive(Default)]
pub(crate) struct Said(HashMap<(String, String, String), Vec<Remark>>);

impl Verifier<'_> {
    /// Adds what the servers know beyond the tools that have run on `side`.
    pub(super) fn serve_head(
        &mut self,
        survey: &Survey,
        revision: Revision,
        side: &mut Side,
    ) -> Result<()> {
        let is_due = |path: &&str| {
            Kind::of(path).is_some_and(|kind| {
                let is_done = |twin| survey.skips(twin) || side.has_covered(twin, path);
                !survey.skips(kind.name) && !kind.twin.is_some_and(is_done)
            })
        };
        let due = Vec::from_iter(survey.touched.iter().copied().filter(is_due));
        for (post, touched) in self.servers.posts(survey.snapshot, due) {
            let (kind, mut files) = (post.kind, existing(survey.snapshot, &touched));
            let mut left_out = files.drain(MOST_FILES.min(files.len())..).count();
            // In the other languages, the compiler has been through the whole project.
            if kind.compilers.is_empty() {
                let mut more = importers(survey, &post, &touched);
                more.retain(|path| !kind.twin.is_some_and(|twin| side.has_covered(twin, path)));
                left_out += more.drain(MOST_IMPORTERS.min(more.len())..).count();
                files.extend(more);
            }
            let Some(mut found) = self.serve(&post, &files, survey.snapshot, revision, side)?
            else {
                continue;
            };
            side.not_verified.extend((left_out > 0).then(|| {
                format!(
                    "`{}` was asked about {} files, and not about {left_out} more that the change \
                     touches or that import from it.",
                    post.plan.name,
                    files.len()
                )
            }));
            found.retain(|(it, is_error)| {
                let is_compiled = kind.compilers.iter().any(|by| side.has_covered(by, &it.file));
                !(*is_error && is_compiled || side.has_said(it))
            });
            side.add(kind.name, found.into_iter().map(|(it, _)| it).collect());
        }
        Ok(())
    }

    /// Adds all that the servers among `doubted` say of the files that are listed with them.
    pub(super) fn serve_base<'d>(
        &mut self,
        snapshot: &Snapshot,
        revision: Revision,
        doubted: impl Iterator<Item = (&'d str, &'d str)>,
        side: &mut Side,
    ) -> Result<()> {
        let is_its =
            |(tool, file): &(&str, &str)| Kind::of(file).is_some_and(|it| it.name == *tool);
        for (post, files) in self.servers.posts(snapshot, doubted.filter(is_its).map(|it| it.1)) {
            let files = existing(snapshot, &files);
            if let Some(found) = self.serve(&post, &files, snapshot, revision, side)? {
                side.add(post.kind.name, found.into_iter().map(|(it, _)| it).collect());
            }
        }
        Ok(())
    }

    /// Each with whether it is an error. `None` if the server failed, which `side` is told.
    fn serve(
        &mut self,
        post: &Post,
        files: &[String],
        snapshot: &Snapshot,
        revision: Revision,
        side: &mut Side,
    ) -> Result<Option<Vec<(Diagnostic, bool)>>> {
        let (tool, tree) = (post.kind.name, snapshot.tree_id());
        let key = |file: &String| (post.plan.name.clone(), tree.clone(), file.clone());
        let is_new = |file: &&String| !self.said.0.contains_key(&key(file));
        let unasked = Vec::from_iter(files.iter().filter(is_new).cloned());
        match self.run_server(post, &unasked, snapshot, revision)? {
            Ok(remarks) => self.said.0.extend(unasked.iter().map(|file| {
                (key(file), remarks.iter().filter(|it| it.file == *file).cloned().collect())
            })),
            Err(why) => {
                side.out_of_time |= self.is_late();
                side.failed.entry(tool.to_owned()).or_default();
                side.not_verified.push(format!("`{}` inspected nothing: {why}", post.plan.name));
                return Ok(None);
            }
        }
        let secrets = self.secrets();
        let mut found = Vec::new();
        for file in files {
            let text = text_of(snapshot, file);
            for Remark { start, end, level, code, message, .. } in &self.said.0[&key(file)] {
                let message = shorten(&secrets.mask(message), LONGEST_MESSAGE);
                let diagnostic = Diagnostic {
                    end: Some(*end),
                    columns: Columns::Utf16,
                    tool: tool.to_owned(),
                    source: tool.to_owned(),
                    ..Diagnostic::new(file, *start, code, &message)
                };
                found.push((diagnostic.rated(level).within(&text), level == "error"));
            }
        }
        found.sort();
        found.dedup();
        Ok(Some(found))
    }

    fn run_server(
        &mut self,
        post: &Post,
        files: &[String],
        snapshot: &Snapshot,
        revision: Revision,
    ) -> Result<Remarks> {
        if files.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        if self.is_late() {
            return Ok(Err("the time budget ran out. Raise the budget.".to_owned()));
        }
        let (setup, memory) = (&self.workshop.setup, &self.workshop.memory);
        (setup.progress)(Progress::Started { name: post.plan.name.clone(), revision });
        let recalled = self.workshop.memory_for(snapshot);
        let (run, remarks) = self.servers.diagnose(
            (post, files),
            (snapshot, revision),
            &setup.logs,
            recalled.as_ref(),
        )?;
        if let Ok(remarks) = &remarks {
            memory.keep(&run, remarks);
        }
        self.workshop.publish(&run);
        Ok(remarks)
    }

    fn is_late(&self) -> bool {
        self.workshop.setup.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Side {
    /// Whether `tool` gave a result for a project that holds `path`.
    fn has_covered(&self, tool: &str, path: &str) -> bool {
        self.projects.iter().any(|(by, folder)| by == tool && inside(folder, path).is_some())
    }

    fn has_said(&self, new: &Diagnostic) -> bool {
        let mut others =
            self.found.iter().filter(|(tool, _)| *tool != new.tool).flat_map(|it| &it.1);
        others.any(|it| {
            (&it.file, it.line) == (&new.file, new.line)
                && (it.message == new.message
                    || !it.code.is_empty() && it.code == new.code
                    || it.topic().is_some() && it.topic() == new.topic())
        })
    }
}

fn existing(snapshot: &Snapshot, files: &[String]) -> Vec<String> {
    let exists = |path: &&String| snapshot.get(path).is_some_and(|it| it.kind.is_file());
    files.iter().filter(exists).cloned().collect()
}

/// The project's other files whose imports name a touched module. A server reports only on the
/// files that it is asked about.
fn importers(survey: &Survey, post: &Post, touched: &[String]) -> Vec<String> {
    let module = |path| {
        let stem = file_name(path).split('.').next().unwrap_or_default();
        let folder = folders_above(path).next().map(file_name);
        words(folder.filter(|_| matches!(stem, "__init__" | "index")).unwrap_or(stem)).last()
    };
    let modules = Vec::from_iter(touched.iter().filter_map(|path| module(path)));
    let import = pattern!(
        r#"(?m)^\s*(?:from\s+\S+\s+import\s*\([^)]*|(?:from|import)\s.*)|\b(?:from|require|import)\s*\(?["'][^"'\n]+"#
    );
    let imports_one = |path: &&str| {
        let text = text_of(survey.snapshot, path);
        let mut imports = import.find_iter(text.as_str());
        imports.any(|it| words(it.as_str()).any(|word| modules.contains(&word)))
    };
    let is_other = |path: &&str| {
        Kind::of(path).is_some_and(|kind| kind.name == post.kind.name)
            && survey.touched.binary_search(path).is_err()
            && post.kind.project_of(survey.snapshot, path) == post.plan.folder
    };
    let others = survey.own_files(&post.plan.folder).filter(is_other);
    others.filter(imports_one).map(str::to_owned).collect()
}
