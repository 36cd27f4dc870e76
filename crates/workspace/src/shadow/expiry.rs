//! Empties the copies that nobody has used for a while, of any repository.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{LOCK, MANIFEST, sweep};

const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);

fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path())
}

pub(super) fn note_use(lock: &File) {
    lock.set_modified(SystemTime::now()).ok();
}

/// What cannot be removed now is tried again the next time.
pub(super) fn remove_unused(shadows: &Path) {
    for slot in folders_in(shadows).flat_map(|it| folders_in(&it)) {
        let Ok(lock) = File::open(slot.join(LOCK)) else { continue };
        let used = lock.metadata().and_then(|it| it.modified()).ok();
        let is_old = used.and_then(|it| it.elapsed().ok()).is_some_and(|it| it > KEPT_FOR);
        if is_old && lock.try_lock().is_ok() {
            // The manifest goes first, so that half a copy is never trusted. The lock file stays:
            // another process may have it open, and would then lock what a third one cannot see.
            [MANIFEST, "tree", "side"].iter().try_for_each(|it| sweep::remove(&slot.join(it))).ok();
            lock.unlock().ok();
        }
    }
}
