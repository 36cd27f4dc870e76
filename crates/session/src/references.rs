//! `refs` and `rename`, on the working tree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use afterpass_index::{Adviser, Found, Index, Reader, Referee, Renaming, Resolver, Symbol, Target};
use afterpass_protocol::{
    self as protocol, Error, ErrorKind, References, Rename, Renamed, Result, SCHEMA_VERSION,
};
use afterpass_syntax::{Family, Language};
use afterpass_verify::LanguageServers;
use afterpass_workspace::{FileEdit, Snapshot, apply_edits, nearest, recover, unified_diff};

use crate::{Project, Work};

const LISTED_CANDIDATES: usize = 30;

/// How a target's file is spelled.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Paths {
    /// From the caller's folder, or from the root.
    AsTyped,
    /// From the root, whatever is on disk.
    OfSnapshot,
}

type Files<'a> = (&'a Snapshot, Paths);
/// Who is asked where the index is in doubt. With `None`, no repository code runs.
type Asking<'a> = Option<&'a mut dyn Adviser>;

impl Project {
    pub fn references(&self, target: &str, work: Work) -> Result<References> {
        let (snapshot, mut servers) = (self.repository.working_tree()?, self.servers(work));
        self.references_in((&snapshot, Paths::AsTyped), target, Some(&mut servers), work)
    }

    /// Broken settings matter only once there is a question for a server.
    fn servers(&self, work: Work) -> Result<LanguageServers<'_>> {
        LanguageServers::new(&self.caller, (&self.home, &self.repository), &[], work.cancel)
    }

    pub(crate) fn references_in(
        &self,
        files: Files,
        target: &str,
        asking: Asking,
        work: Work,
    ) -> Result<References> {
        self.with_symbol(files, target, asking, work, |resolver, _, (symbol, _), referee| {
            afterpass_index::settled_references(resolver, symbol, referee)
        })
    }

    pub(crate) fn renaming(
        &self,
        files: Files,
        target: &str,
        new_name: &str,
        asking: Asking,
        work: Work,
    ) -> Result<Renaming> {
        self.with_symbol(files, target, asking, work, |resolver, reader, target, referee| {
            let progress = &work.indexing();
            afterpass_index::settled_rename(resolver, reader, target, new_name, progress, referee)
        })
    }

    /// `unsaved` are the files that an editor has changed and not yet written.
    pub fn rename(&self, request: &Rename, unsaved: &[PathBuf], work: Work) -> Result<Renamed> {
        let Rename { target, new_name, dry_run, .. } = request;
        if !dry_run {
            recover(&self.home, &self.repository)?;
        }
        let snapshot = self.repository.working_tree()?;
        let files = (&snapshot, Paths::AsTyped);
        let renaming =
            self.renaming(files, target, new_name, Some(&mut self.servers(work)), work)?;
        let patch = unified_diff(&snapshot, &renaming.candidate)?;
        let mut written = Vec::new();
        if !dry_run {
            let edited = renaming.edits.iter().map(|edit| &edit.file);
            let paths = BTreeSet::from_iter(edited.chain(renaming.moved.values()));
            let read = |version: &Snapshot, path: &str| {
                version.get(path).map(|_| version.read(path)).transpose()
            };
            let edit = |path: &String| {
                let (before, after) = (read(&snapshot, path)?, read(&renaming.candidate, path)?);
                Ok(FileEdit { path: path.clone(), before, after })
            };
            let edits = paths.into_iter().map(edit).collect::<Result<Vec<_>>>()?;
            self.require_saved(&edits, unsaved)?;
            if work.cancel.is_cancelled() {
                return Err(Error::new(ErrorKind::Cancelled, "cancelled", "Nothing was written."));
            }
            written = self.write_renamed(&edits, &renaming.moved)?;
        }
        let [before, after] = renaming.mentions;
        Ok(Renamed {
            schema_version: SCHEMA_VERSION,
            symbol: renaming.renamed[0].clone(),
            new_name: new_name.clone(),
            renamed: renaming.renamed,
            edits: renaming.edits,
            moved: renaming.moved,
            patch,
            written,
            mentions: if *dry_run { before } else { after },
            settled: renaming.settled,
        })
    }

    fn write_renamed(
        &self,
        edits: &[FileEdit],
        moved: &BTreeMap<String, String>,
    ) -> Result<Vec<String>> {
        let root = self.repository.require_root()?;
        let mode = |old| Some(fs::metadata(root.join(old)).ok()?.permissions());
        let modes = Vec::from_iter(moved.iter().filter_map(|(old, new)| Some((new, mode(old)?))));
        let applied =
            apply_edits(&self.home, &self.repository, edits).map_err(|error| match error.kind {
                ErrorKind::Conflict => Error { remedy: "Run the rename again.".into(), ..error },
                _ => error,
            })?;
        for (path, mode) in modes {
            let restored = fs::set_permissions(root.join(path), mode);
            restored.map_err(|error| {
                Error::io(format!("keep the mode of the renamed {path}"), error)
            })?;
        }
        Ok(applied.written)
    }

    fn with_symbol<T>(
        &self,
        (snapshot, paths): Files,
        target: &str,
        asking: Asking,
        work: Work,
        answer: impl for<'a> FnOnce(
            &'a Resolver<'a>,
            Reader<'a>,
            (&Symbol, &str),
            &mut Referee,
        ) -> Result<T>,
    ) -> Result<T> {
        let parsed = self.read_target((snapshot, paths), target.trim())?;
        let language = match &parsed {
            Target::Place { file, .. } | Target::Name { file: Some(file), .. } => {
                Language::of_path(file)
            }
            Target::Name { .. } => None,
        };
        let families = language.map_or(Family::ALL.to_vec(), |it| vec![it.family]);
        let folder = self.home.cache_dir();
        let reader = Reader { snapshot, cache: work.cache, cache_folder: Some(&folder) };
        let index = Index::build(reader, &families, [], &work.indexing())?;
        let resolver = Resolver::new(&index);
        let referee = &mut Referee::new(asking, snapshot);
        match parsed.find(&resolver, referee)? {
            Found::One(symbol, written) => answer(&resolver, reader, (&symbol, &written), referee),
            Found::Several(symbols) => Err(self.several(target, &symbols)),
        }
    }

    fn read_target<'a>(&self, files: Files, target: &'a str) -> Result<Target<'a>> {
        let number = |text: &'a str| {
            let (rest, digits) = text.rsplit_once(':')?;
            let is_number = !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit());
            is_number.then(|| (rest, digits.parse().unwrap_or(u32::MAX)))
        };
        if let Some((rest, last)) = number(target) {
            let (file, line, column) =
                number(rest).map_or((rest, last, None), |(file, line)| (file, line, Some(last)));
            return Ok(Target::Place { file: self.find_file(files, file)?, line, column });
        }
        let mut splits =
            target.match_indices(':').map(|(at, _)| (&target[..at], &target[at + 1..]));
        match splits
            .find(|(file, name)| !name.starts_with(':') && Language::of_path(file).is_some())
        {
            Some((file, name)) => {
                Ok(Target::Name { file: Some(self.find_file(files, file)?), name })
            }
            None if Language::of_path(target).is_some()
                && self.find_file(files, target).is_ok() =>
            {
                let remedy = format!("Add a name or a line, as in {target}:NAME or {target}:12.");
                Err(Error::new(
                    ErrorKind::Usage,
                    format!("{target} is a file, not a symbol"),
                    remedy,
                ))
            }
            None => Ok(Target::Name { file: None, name: target }),
        }
    }

    fn find_file(&self, (snapshot, spelling): Files, typed: &str) -> Result<String> {
        let known = |path: &str| snapshot.get(path).map(|_| path.to_owned());
        let found = match self.repository.root().filter(|_| spelling == Paths::AsTyped) {
            None => known(typed.trim_start_matches("./")),
            Some(root) => [&*self.caller.cwd, root].into_iter().find_map(|folder| {
                known(folder.join(typed).canonicalize().ok()?.strip_prefix(root).ok()?.to_str()?)
            }),
        };
        found.ok_or_else(|| {
            let paths = || snapshot.entries().map(|(path, _)| path);
            let ending = format!("/{}", afterpass_index::paths::file_name(typed));
            let guess =
                paths().find(|it| it.ends_with(&ending)).or_else(|| nearest(typed, paths()));
            let hint =
                guess.map(|it| format!("Did you mean {}? ", self.as_typed(it))).unwrap_or_default();
            let remedy = format!("{hint}Name a file of this repository that git does not ignore.");
            Error::new(
                ErrorKind::Usage,
                format!("there is no file {typed} in the working tree"),
                remedy,
            )
        })
    }

    /// `path` from the caller's folder.
    fn as_typed(&self, path: &str) -> String {
        let cwd = self.caller.cwd.canonicalize().unwrap_or_default();
        let below_root = self.repository.root().and_then(|root| cwd.strip_prefix(root).ok());
        let (here, there) = (below_root.unwrap_or(Path::new("")), Path::new(path));
        let shared = here.components().zip(there.components()).take_while(|(a, b)| a == b).count();
        let upwards = here.components().skip(shared).map(|_| Component::ParentDir);
        PathBuf::from_iter(upwards.chain(there.components().skip(shared))).display().to_string()
    }

    fn several(&self, target: &str, symbols: &[protocol::Symbol]) -> Error {
        let mut cause = format!("`{target}` fits {} symbols:", symbols.len());
        for symbol in symbols.iter().take(LISTED_CANDIDATES) {
            let place =
                format!("{}:{}:{}", self.as_typed(&symbol.file), symbol.line, symbol.column);
            cause += &format!("\n  {place}  {} {}", symbol.kind, symbol.qualified_name());
        }
        if symbols.len() > LISTED_CANDIDATES {
            cause += &format!("\n  and {} more", symbols.len() - LISTED_CANDIDATES);
        }
        Error::new(
            ErrorKind::Usage,
            cause,
            "Give one of these places, or a longer name, as the target.",
        )
    }
}
