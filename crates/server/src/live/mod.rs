//! A worktree as editors see it: the last scan of the disk, renewed when the watcher says so.
//!
//! Only diagnostics rely on the watcher. A `check` compares file states every time.

mod folders;
#[cfg(test)]
mod tests;
mod watcher;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{Caller, Report, Result, Symbol};
use afterpass_session::{Cancel, FactCache, Project, Scan, Work};
use dashmap::DashMap;
use tokio::sync::watch;

use self::watcher::Watcher;

/// For file systems that send no events, such as network mounts.
const WATCH_VARIABLE: &str = "AFTERPASS_WATCH";

/// The worktrees that some client holds open.
#[derive(Default)]
pub struct Worktrees(DashMap<PathBuf, Weak<Live>>);

pub struct Live {
    disk: Arc<Disk>,
    cache: Arc<FactCache>,
    _watcher: Watcher,
}

/// What the watcher's thread shares with requests.
struct Disk {
    caller: Caller,
    root: PathBuf,
    last_scan: Mutex<Option<Arc<Scan>>>,
    is_stale: AtomicBool,
    /// Without a watcher, every request scans.
    is_watched: AtomicBool,
    ticks: watch::Sender<u64>,
}

impl Worktrees {
    pub fn open(&self, caller: &Caller, cache: &Arc<FactCache>) -> Result<Arc<Live>> {
        let layout = Project::open(caller.clone())?.layout()?;
        self.0.retain(|_, live| live.strong_count() > 0);
        let mut entry = self.0.entry(layout.root.clone()).or_default();
        if let Some(live) = entry.upgrade() {
            return Ok(live);
        }
        let polls = caller.env.get(WATCH_VARIABLE).is_some_and(|value| value == "poll");
        let disk = Arc::new(Disk {
            // The caller's own folder may be gone after a branch switch.
            caller: Caller { cwd: layout.root.clone(), env: layout.env.clone() },
            root: layout.root.clone(),
            last_scan: Mutex::default(),
            is_stale: AtomicBool::new(true),
            is_watched: AtomicBool::new(false),
            ticks: watch::Sender::new(0),
        });
        let _watcher = Watcher::start(disk.clone(), layout, polls)?;
        let live = Arc::new(Live { disk, cache: cache.clone(), _watcher });
        *entry = Arc::downgrade(&live);
        Ok(live)
    }
}

impl Live {
    pub fn root(&self) -> &Path {
        &self.disk.root
    }

    /// Ticks when files, the index or the base have changed.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.disk.ticks.subscribe()
    }

    /// For a write that the watcher may not have reported yet.
    pub fn invalidate(&self) {
        self.disk.invalidate();
    }

    /// The findings of the default change, with `buffers` (path and text) in place of their files.
    pub fn diagnose(
        &self,
        buffers: &[(String, String)],
        cancel: &Cancel,
        progress: &(dyn Fn(Activity) + Sync),
    ) -> Result<Report> {
        self.disk.scan()?.check(buffers, Work { cache: &self.cache, cancel, progress })
    }

    pub fn symbols(
        &self,
        query: &str,
        buffers: &[(String, String)],
        cancel: &Cancel,
    ) -> Result<Vec<Symbol>> {
        self.disk.scan()?.symbols(
            query,
            buffers,
            Work { cache: &self.cache, cancel, progress: &|_| {} },
        )
    }
}

impl Disk {
    fn invalidate(&self) {
        self.is_stale.store(true, Ordering::SeqCst);
    }

    fn scan(&self) -> Result<Arc<Scan>> {
        let mut last_scan = self.last_scan.lock().unwrap_or_else(PoisonError::into_inner);
        // Cleared before the scan, so that a write during it asks for another.
        if self.is_stale.swap(false, Ordering::SeqCst) || !self.is_watched.load(Ordering::SeqCst) {
            *last_scan = None;
        }
        match &*last_scan {
            Some(scan) => Ok(scan.clone()),
            None => {
                Ok(last_scan.insert(Arc::new(Project::open(self.caller.clone())?.scan()?)).clone())
            }
        }
    }
}
