//! Renames sampled symbols in a copy of a real repository, and sees whether its tests still pass.

mod candidates;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use afterpass_index::Document;
use afterpass_protocol::{Error, ErrorKind, RefusalKind, Renamed};
use afterpass_syntax::Depth;
use afterpass_workspace::Text;
use tempfile::TempDir;

use self::candidates::Candidate;
use crate::binary::{Afterpass, Choice};
use crate::{Result, existing, sampling, share, succeed};

/// Of each kind, for each rename that is wanted.
const CANDIDATES_PER_RENAME: usize = 2;
const SHOWN_LOG_LINES: usize = 25;

/// Renames seeded functions, methods, types, fields and parameters in a copy, then tests it.
#[derive(clap::Parser)]
pub struct Options {
    /// The root of a checkout. All of it is copied, with ignored files
    repository: PathBuf,
    /// How many renames must be accepted
    #[arg(long, default_value_t = 20)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Draw only symbols whose file's path starts with this
    #[arg(long, value_name = "PATH", default_value = "")]
    under: String,
    #[command(flatten)]
    binary: Choice,
    /// Builds and tests the copy, from its root. It must pass before the renames
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

struct Trial<'a> {
    options: &'a Options,
    /// First, so that its daemon stops before the copy goes.
    afterpass: Afterpass,
    root: PathBuf,
    folder: TempDir,
    /// What the files that were written held at first.
    originals: BTreeMap<String, Option<Vec<u8>>>,
    /// The present path of each file that a rename moved.
    moved: BTreeMap<String, String>,
}

pub fn run(options: &Options) -> Result {
    let (source, binary) = (existing(&options.repository)?, options.binary.path()?);
    let folder = TempDir::new()?;
    let root = existing(folder.path())?.join("copy");
    succeed(Command::new("cp").arg("-a").arg(&source).arg(&root))?;
    let most = options.count * CANDIDATES_PER_RENAME;
    let candidates = sampling::with_index(&root, |index| {
        Ok(candidates::draw(index, &options.under, options.seed, most))
    })?;
    let afterpass = Afterpass::at(&binary, &root)?;
    let (originals, moved) = Default::default();
    let mut trial = Trial { options, afterpass, root, folder, originals, moved };
    if let Some(log) = trial.failure()? {
        return Err(format!("the command fails before any rename:\n{log}").into());
    }

    let mut accepted = trial.rename_enough(candidates)?;
    let total = accepted.len();
    while let Some(log) = trial.failure()? {
        let (culprit, log) = trial.bisect(&accepted, log)?;
        let Candidate { kind, name, file, line, .. } = accepted.remove(culprit);
        println!("\nbroken by renaming the {kind} {name} at {file}:{line}\n{log}");
        trial.start_over_with(&accepted)?;
    }
    println!("\nRenames after which the command still passes: {}", share(accepted.len(), total));
    match accepted.len() < options.count {
        true => Err(format!("fewer than {} renames were made and passed", options.count).into()),
        false => Ok(()),
    }
}

impl Trial<'_> {
    /// The kinds take turns at being accepted, so that refusals do not thin one out.
    fn rename_enough(&mut self, candidates: Vec<Vec<Candidate>>) -> Result<Vec<Candidate>> {
        let mut kinds = Vec::from_iter(candidates.into_iter().map(Vec::into_iter));
        let (mut accepted, mut refused) = (Vec::new(), 0);
        let mut reasons: BTreeMap<RefusalKind, usize> = BTreeMap::new();
        for turn in (0..kinds.len()).cycle() {
            if accepted.len() == self.options.count || kinds.iter().all(|it| it.len() == 0) {
                break;
            }
            for candidate in kinds[turn].by_ref() {
                let Candidate { kind, name, file, line, .. } = &candidate;
                let what = format!("{kind} {name} at {file}:{line}");
                match self.rename(&candidate)? {
                    None => {}
                    Some(Ok(renamed)) => {
                        println!("renamed {what}: {} places", renamed.edits.len());
                        accepted.push(candidate);
                        break;
                    }
                    Some(Err(error)) if error.kind == ErrorKind::Refused => {
                        let first = Vec::from_iter(error.cause.lines().skip(1).take(2));
                        println!("refused {what}\n{}", first.join("\n"));
                        refused += 1;
                        for reason in BTreeSet::from_iter(error.refusals.iter().map(|it| it.reason))
                        {
                            *reasons.entry(reason).or_default() += 1;
                        }
                    }
                    Some(Err(error)) => return Err(format!("{what}: {error}").into()),
                }
            }
        }
        println!("\nRefused: {}", share(refused, refused + accepted.len()));
        reasons.iter().for_each(|(reason, number)| println!("{number:>5} {reason}"));
        Ok(accepted)
    }

    fn rename(&mut self, candidate: &Candidate) -> Result<Option<Result<Renamed, Error>>> {
        let path = self.moved.get(&candidate.file).unwrap_or(&candidate.file);
        let text = Text::decode(fs::read(self.root.join(path))?).ok_or("a source is binary")?;
        let document = Document::parse(path, text, Depth::Full).map_err(|it| it.to_string())?;
        let Some(target) = candidate.target_in(&Arc::new(document)) else { return Ok(None) };
        let answer =
            self.afterpass.ask::<Renamed>(&["rename", "--", &target, &candidate.new_name()])?;
        if let Ok(renamed) = &answer {
            self.moved.extend(renamed.moved.clone());
            for path in &renamed.written {
                let original = || fs::read(self.options.repository.join(path)).ok();
                self.originals.entry(path.clone()).or_insert_with(original);
            }
        }
        Ok(Some(answer))
    }

    fn start_over_with(&mut self, renames: &[Candidate]) -> Result {
        self.moved.clear();
        for (path, original) in std::mem::take(&mut self.originals) {
            let file = self.root.join(path);
            match original {
                Some(bytes) => fs::write(file, bytes)?,
                None => fs::remove_file(file)?,
            }
        }
        renames.iter().try_for_each(|candidate| self.rename(candidate).map(drop))
    }

    /// The first of `renames` after which the command fails, with the log of that failure.
    fn bisect(&mut self, renames: &[Candidate], mut log: String) -> Result<(usize, String)> {
        if renames.is_empty() {
            return Err(format!("the command now fails without any rename:\n{log}").into());
        }
        let (mut passing, mut failing) = (0, renames.len());
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            self.start_over_with(&renames[..middle])?;
            match self.failure()? {
                Some(shorter) => (failing, log) = (middle, shorter),
                None => passing = middle,
            }
        }
        Ok((passing, log))
    }

    /// The end of the command's output, if it fails.
    fn failure(&self) -> Result<Option<String>> {
        let (program, arguments) = self.options.command.split_first().ok_or("no command")?;
        let path = self.folder.path().join("log");
        let log = File::create(&path)?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).stdin(Stdio::null());
        let status = command.stdout(log.try_clone()?).stderr(log).status();
        if status.map_err(|error| format!("could not start {program}: {error}"))?.success() {
            return Ok(None);
        }
        let log = String::from_utf8_lossy(&fs::read(path)?).into_owned();
        let lines = Vec::from_iter(log.lines().map(|line| format!("    {line}")));
        Ok(Some(lines[lines.len().saturating_sub(SHOWN_LOG_LINES)..].join("\n")))
    }
}
