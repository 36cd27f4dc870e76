//! Removes from a copy what does not belong in it, never through a link.

use std::collections::BTreeSet;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use afterpass_protocol::Result;
use rustc_hash::FxHashSet;

use crate::disk::{failed_to, folders_of, if_present};
use crate::git::{self, Git};

/// Replaces anything else that has the name.
pub(super) fn make_folder(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => unlock(path, &metadata),
        _ => remove(path).map(|()| fs::create_dir(path))?,
    }
    .map_err(failed_to("create", path))
}

/// A file, link or whole folder, if there is one.
pub(super) fn remove(path: &Path) -> Result<()> {
    let failed = failed_to("remove", path);
    match if_present(path.symlink_metadata()).map_err(&failed)? {
        Some(metadata) if metadata.is_dir() => {
            children(path)?.iter().try_for_each(|child| remove(child))?;
            fs::remove_dir(path).map_err(failed)
        }
        Some(_) => fs::remove_file(path).map_err(failed),
        None => Ok(()),
    }
}

/// Removes a file of an earlier snapshot, with the folders that only it kept alive.
pub(super) fn remove_obsolete(root: &Path, path: &str, wanted: &BTreeSet<&str>) -> Result<()> {
    let unwanted: Vec<_> = folders_of(path).filter(|folder| !wanted.contains(folder)).collect();
    let real = unwanted.iter().take_while(|folder| is_folder(&root.join(folder))).count();
    for folder in &unwanted[..real] {
        make_folder(&root.join(folder))?;
    }
    if real == unwanted.len() {
        remove(&root.join(path))?;
    }
    unwanted[..real].iter().rev().try_for_each(|folder| remove_if_hollow(&root.join(folder)))
}

/// Removes what a run left behind, unless git ignores it. Ignored folders are not entered.
pub(super) fn remove_strays(
    git: &Git,
    root: &Path,
    folders: &BTreeSet<&str>,
    is_wanted_file: &dyn Fn(&str) -> bool,
) -> Result<()> {
    let is_wanted = |path: &PathBuf| {
        let path = path.strip_prefix(root).ok().and_then(Path::to_str);
        path.is_some_and(|path| is_wanted_file(path) || folders.contains(path))
    };
    let mut to_list: Vec<_> = folders.iter().map(|it| root.join(it)).chain([root.into()]).collect();
    let mut stray_folders = Vec::new();
    while !to_list.is_empty() {
        let mut unknown = Vec::new();
        for folder in to_list.drain(..) {
            unknown.extend(children(&folder)?.into_iter().filter(|child| !is_wanted(child)));
        }
        for stray in not_ignored(git, root, unknown)? {
            if is_folder(&stray) && !stray.ends_with(".git") {
                to_list.push(stray.clone());
                stray_folders.push(stray);
            } else {
                remove(&stray)?;
            }
        }
    }
    stray_folders.iter().rev().try_for_each(|folder| remove_if_hollow(folder))
}

fn not_ignored(git: &Git, root: &Path, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    if paths.is_empty() {
        return Ok(paths);
    }
    // The leading `./` keeps a name that starts with a colon from being read as an option.
    let spelling = |path: &Path| {
        [b"./", path.strip_prefix(root).unwrap_or(path).as_os_str().as_bytes()].concat()
    };
    let list = paths.iter().map(|path| spelling(path)).collect::<Vec<_>>().join(&0);
    let arguments = ["check-ignore", "--no-index", "--stdin", "-z"];
    let output = git.output(&arguments, &list)?;
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(git::failure(&arguments, &output));
    }
    let ignored: FxHashSet<_> = git::records(&output.stdout).collect();
    paths.retain(|path| !ignored.contains(spelling(path).as_slice()));
    Ok(paths)
}

/// Python would still import a folder with nothing but its cache, as a namespace package.
fn remove_if_hollow(folder: &Path) -> Result<()> {
    let is_hollow = children(folder)?.iter().all(|child| child.ends_with("__pycache__"));
    if is_hollow { remove(folder) } else { Ok(()) }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || {
        unlock(folder, &folder.symlink_metadata()?)?;
        fs::read_dir(folder)?.map(|child| Ok(child?.path())).collect::<io::Result<_>>()
    };
    list().map_err(failed_to("list", folder))
}

/// Tests of permission errors leave folders that their owner cannot use.
fn unlock(folder: &Path, metadata: &Metadata) -> io::Result<()> {
    match metadata.permissions().mode() {
        mode if mode & 0o700 == 0o700 => Ok(()),
        mode => fs::set_permissions(folder, Permissions::from_mode(mode | 0o700)),
    }
}
