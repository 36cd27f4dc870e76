//! New contents for several files, held back until all of them are known.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, ErrorKind, Result, SetUpAction, SetUpFile};
use afterpass_workspace::write_atomically;

use super::{Edited, Flaw};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Drafts {
    root: PathBuf,
    /// By real path, since two agents may share a file through a link.
    files: BTreeMap<PathBuf, Draft>,
}

struct Draft {
    old: Option<String>,
    new: String,
}

impl Drafts {
    pub fn new(root: &Path) -> Result<Self> {
        let root = root.canonicalize().map_err(|error| Error::io("find the repository", error))?;
        Ok(Self { root, files: BTreeMap::new() })
    }

    /// A missing file reads as empty.
    pub fn edit(&mut self, file: &str, holds: &str, add: fn(&str) -> Edited) -> Result<SetUpFile> {
        let path = self.real_path(file)?;
        let old = read(&path, file)?;
        let whole = self.files.get(&path).map(|it| &it.new).or(old.as_ref()).map_or("", |it| it);
        let text = whole.trim_start_matches(BYTE_ORDER_MARK);
        let edited = add(text).map_err(|flaw| refusal(file, text.as_bytes(), flaw))?;
        let action = match (&edited, &old) {
            (None, _) => SetUpAction::Kept,
            (_, None) => SetUpAction::Created,
            _ => SetUpAction::Updated,
        };
        let linked_to = (path != self.root.join(file))
            .then(|| path.strip_prefix(&self.root).unwrap_or(&path).display().to_string());
        if let Some(edited) = edited {
            let new = whole[..whole.len() - text.len()].to_owned() + &edited;
            self.files.insert(path, Draft { old, new });
        }
        Ok(SetUpFile { file: file.into(), action, holds: holds.into(), linked_to })
    }

    /// If one file cannot be written, those before it are put back.
    pub fn write(self) -> Result<()> {
        let mut created = Vec::new();
        for (done, (path, draft)) in self.files.iter().enumerate() {
            let written = match draft.old {
                Some(_) => write_atomically(path, draft.new.as_bytes()),
                None => create(path, &draft.new, &mut created)
                    .map_err(|error| Error::io(format_args!("write {}", path.display()), error)),
            };
            if written.is_err() {
                for (path, draft) in self.files.iter().take(done) {
                    draft.old.iter().try_for_each(|old| write_atomically(path, old.as_bytes()))?;
                }
                for path in created.iter().rev() {
                    // What stays is new and harmless, and the first error says more.
                    fs::remove_file(path).or_else(|_| fs::remove_dir(path)).ok();
                }
                return written;
            }
        }
        Ok(())
    }

    /// Writing there keeps a link a link.
    fn real_path(&self, file: &str) -> Result<PathBuf> {
        let mut path = self.root.clone();
        for part in file.split('/') {
            path.push(part);
            if path.is_symlink() {
                path = path.canonicalize().map_err(|error| {
                    let cause = format!("{file}: the link `{part}` leads nowhere: {error}");
                    let remedy = "Mend or remove the link. Nothing was written.";
                    Error::new(ErrorKind::Configuration, cause, remedy)
                })?;
            }
        }
        Ok(path)
    }
}

fn read(path: &Path, file: &str) -> Result<Option<String>> {
    let bytes = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(metadata) if metadata.is_file() => fs::read(path),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) => Err(error),
    };
    let bytes = bytes.map_err(|error| {
        let remedy = "Make it a file that you can read, or move what is in its way. \
                      Nothing was written.";
        Error::new(ErrorKind::Io, format!("could not read {file}: {error}"), remedy)
    })?;
    // UTF-16 without a mark passes for UTF-8 but for its zeros.
    let offset = match str::from_utf8(&bytes).map(|text| (text, text.find('\0'))) {
        Ok((text, None)) => return Ok(Some(text.to_owned())),
        Ok((_, Some(zero))) => zero,
        Err(error) => error.valid_up_to(),
    };
    let error = refusal(file, &bytes, Flaw { offset, why: "it is not UTF-8".into() });
    Err(Error { remedy: "Save it as UTF-8. Nothing was written.".into(), ..error })
}

/// With the usual permissions, since the team shares these files.
fn create(path: &Path, text: &str, created: &mut Vec<PathBuf>) -> io::Result<()> {
    if let Some(folder) = path.parent().filter(|folder| !folder.exists()) {
        fs::create_dir(folder)?;
        created.push(folder.to_owned());
    }
    let mut file = File::create_new(path)?;
    created.push(path.to_owned());
    file.write_all(text.as_bytes())
}

fn refusal(file: &str, bytes: &[u8], Flaw { offset, why }: Flaw) -> Error {
    let line = bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count() + 1;
    let remedy = "Correct that line and run `afterpass init` again. Nothing was written.";
    Error::new(ErrorKind::Configuration, format!("{file}:{line}: {why}"), remedy)
}
