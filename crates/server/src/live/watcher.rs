//! Turns file events into fresh scans and ticks, or compares file states where events fail.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use afterpass_protocol::{Error, Result};
use afterpass_session::Layout;
use notify::event::{CreateKind, RemoveKind};
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
};

use super::{Disk, folders};

/// A checkout writes many files; one scan follows when it pauses, or has gone on this long.
const QUIET: Duration = Duration::from_millis(40);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// Stops its thread when dropped.
pub struct Watcher(Arc<Signals>);

struct Signals {
    /// Holds one wake-up at most, so a flood of events takes no memory.
    wake: SyncSender<()>,
    folders_changed: AtomicBool,
    stopped: AtomicBool,
}

impl Signals {
    fn wake(&self) {
        // A full channel has a wake-up waiting already.
        self.wake.try_send(()).ok();
    }
}

impl Watcher {
    pub(super) fn start(disk: Arc<Disk>, layout: Layout, polls: bool) -> Result<Self> {
        let (wake, woken) = mpsc::sync_channel(1);
        let signals =
            Arc::new(Signals { wake, folders_changed: true.into(), stopped: false.into() });
        let events = if polls { None } else { listen(disk.clone(), signals.clone()) };
        let worker =
            Worker { disk, layout, events, watched: BTreeSet::new(), signals: signals.clone() };
        let spawned =
            std::thread::Builder::new().name("watcher".into()).spawn(move || worker.run(&woken));
        spawned.map(|_| Self(signals)).map_err(|error| Error::io("start the watcher", error))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.stopped.store(true, Ordering::SeqCst);
        self.0.wake();
    }
}

fn listen(disk: Arc<Disk>, signals: Arc<Signals>) -> Option<RecommendedWatcher> {
    let handle = move |event: notify::Result<Event>| {
        // After an error or an overflow, anything may have happened.
        if event.as_ref().map_or(true, |event| event.need_rescan() || affects_folders(event)) {
            signals.folders_changed.store(true, Ordering::SeqCst);
        }
        disk.invalidate();
        signals.wake();
    };
    // Any other mask reports our own reads.
    let config =
        Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
    let watcher = RecommendedWatcher::new(handle, config);
    watcher.inspect_err(|error| tracing::warn!(%error, "no file events; polling instead")).ok()
}

fn affects_folders(event: &Event) -> bool {
    matches!(
        event.kind,
        EventKind::Create(CreateKind::Folder) | EventKind::Remove(RemoveKind::Folder)
    ) || event.paths.iter().any(|path| {
        path.is_dir()
            || [".gitignore", "info/exclude", "index"].iter().any(|name| path.ends_with(name))
    })
}

struct Worker {
    disk: Arc<Disk>,
    layout: Layout,
    events: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    signals: Arc<Signals>,
}

impl Worker {
    fn run(mut self, woken: &Receiver<()>) {
        let mut seen = None;
        while !self.signals.stopped.load(Ordering::SeqCst) {
            if self.signals.folders_changed.swap(false, Ordering::SeqCst) {
                self.watch_folders();
            }
            // The first tick covers what changed before the watches were in place.
            let state = Some(self.disk.scan().map(|scan| scan.state()));
            if state != seen {
                seen = state;
                self.disk.ticks.send_modify(|tick| *tick += 1);
            }
            let timeout = if self.events.is_some() { Duration::MAX } else { POLL_INTERVAL };
            if woken.recv_timeout(timeout) != Err(RecvTimeoutError::Timeout) {
                let started = Instant::now();
                while started.elapsed() < LONGEST_WAIT && woken.recv_timeout(QUIET).is_ok() {}
            }
        }
    }

    fn watch_folders(&mut self) {
        let Some(events) = &mut self.events else { return };
        let wanted = folders::to_watch(&self.layout, self.disk.scan().ok().as_deref());
        for gone in self.watched.difference(&wanted) {
            // The watch of a deleted folder has ended by itself.
            events.unwatch(gone).ok();
        }
        // A folder of the same name may be a new one, so known ones are watched again too.
        let failure = wanted.iter().find_map(|folder| {
            events.watch(folder, RecursiveMode::NonRecursive).err().filter(|_| folder.is_dir())
        });
        if let Some(error) = failure {
            tracing::warn!(%error, "cannot watch every folder; polling instead");
            self.events = None;
        }
        // A folder made inside a new one, before that was watched, shows only on another walk.
        if self.events.is_some() && !wanted.is_subset(&self.watched) {
            self.signals.folders_changed.store(true, Ordering::SeqCst);
            self.signals.wake();
        }
        self.watched = wanted;
        self.disk.invalidate();
        self.disk.is_watched.store(self.events.is_some(), Ordering::SeqCst);
    }
}
