//! Facts by content, shared by base, head, every candidate and every request.

use std::path::Path;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, TryLockError};
use std::time::Duration;

use afterpass_syntax::{Depth, Language};
use afterpass_workspace::{ContentId, Snapshot};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::document::{self, Document, Skip};
use crate::postings::Postings;
use crate::store::Store;
use crate::summary::Summary;
use crate::{Progress, recent::Recent};

/// The same bytes mean something else in another language.
pub(crate) type Key = (ContentId, Option<&'static str>);
pub(crate) type Outcome = Result<Arc<Summary>, Skip>;

/// Of source text. Its facts and model take many times as much.
const DOCUMENT_BYTES: usize = 1 << 20;
/// Once the cache holds this many more summaries than a request used, unused ones go.
const SPARE_SUMMARIES: usize = 4000;
const REQUESTS_REMEMBERED: u32 = 16;

pub struct FactCache {
    summaries: RwLock<FxHashMap<Key, Kept>>,
    /// By path, content and size: one blob can be checked out with either line end.
    documents: Mutex<Recent<(String, ContentId, u64), Arc<Document>>>,
    pub(crate) postings: Mutex<Option<Arc<Postings>>>,
    /// Held while parsing many files, so that requests at the same time do it once.
    filling: Mutex<()>,
    requests: AtomicU32,
}

struct Kept {
    outcome: Outcome,
    last_request: AtomicU32,
}

impl Default for FactCache {
    fn default() -> Self {
        Self {
            summaries: RwLock::default(),
            documents: Mutex::new(Recent::new(DOCUMENT_BYTES)),
            postings: Mutex::default(),
            filling: Mutex::default(),
            requests: AtomicU32::new(0),
        }
    }
}

/// A snapshot, with the places where its facts may be known already.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub snapshot: &'a Snapshot,
    pub cache: &'a FactCache,
    /// Where facts outlive the process, if anywhere.
    pub cache_folder: Option<&'a Path>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl FactCache {
    /// The whole file, parsed again only if it has not been lately.
    pub fn document(&self, snapshot: &Snapshot, path: &str) -> Result<Arc<Document>, Skip> {
        let (id, size) = document::admit(snapshot, path)?;
        let key = (path.to_owned(), id, size);
        if let Some(known) = lock(&self.documents).get(&key) {
            return Ok(known);
        }
        let loaded = Arc::new(Document::load(snapshot, path)?);
        lock(&self.documents).insert(key, loaded.clone(), size as usize);
        Ok(loaded)
    }

    /// Counts a request that used `used` summaries, and says whether it is the first.
    pub(crate) fn note_request(&self, used: usize) -> bool {
        let now = self.requests.fetch_add(1, Ordering::Relaxed);
        if now % REQUESTS_REMEMBERED == REQUESTS_REMEMBERED - 1 {
            let mut summaries = self.summaries.write().unwrap_or_else(PoisonError::into_inner);
            if summaries.len() > 2 * used + SPARE_SUMMARIES {
                let is_recent = |kept: &Kept| {
                    kept.last_request.load(Ordering::Relaxed) + REQUESTS_REMEMBERED > now
                };
                summaries.retain(|_, kept| is_recent(kept));
            }
        }
        now == 0
    }

    fn recall(&self, files: &[(&str, Key)], outcomes: &mut [Option<Outcome>]) {
        let summaries = self.summaries.read().unwrap_or_else(PoisonError::into_inner);
        let now = self.requests.load(Ordering::Relaxed);
        for ((_, key), outcome) in files.iter().zip(outcomes).filter(|(_, it)| it.is_none()) {
            *outcome = summaries.get(key).map(|kept| {
                kept.last_request.store(now, Ordering::Relaxed);
                kept.outcome.clone()
            });
        }
    }

    fn keep(&self, key: Key, outcome: Outcome) -> Outcome {
        // These say nothing about the content.
        if matches!(outcome, Err(Skip::Unreadable(_))) {
            return outcome;
        }
        let last_request = AtomicU32::new(self.requests.load(Ordering::Relaxed));
        let mut summaries = self.summaries.write().unwrap_or_else(PoisonError::into_inner);
        summaries.entry(key).or_insert(Kept { outcome, last_request }).outcome.clone()
    }

    /// `None` if `keeps_waiting` gave up first.
    pub(crate) fn turn_to_fill(
        &self,
        keeps_waiting: impl Fn() -> bool,
    ) -> Option<MutexGuard<'_, ()>> {
        loop {
            match self.filling.try_lock() {
                Ok(turn) => return Some(turn),
                Err(TryLockError::Poisoned(turn)) => return Some(turn.into_inner()),
                Err(TryLockError::WouldBlock) if !keeps_waiting() => return None,
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }
}

impl Reader<'_> {
    /// What memory knows of `files`, which must be regular files that are not vendored.
    pub(crate) fn known(&self, files: &[(&str, Key)]) -> Vec<Option<Outcome>> {
        let mut outcomes = vec![None; files.len()];
        self.cache.recall(files, &mut outcomes);
        outcomes
    }

    /// Fills the gaps in `outcomes` from memory, from the store, and else by parsing, on all cores.
    /// `None` if `progress` cancelled it; what was parsed until then is kept.
    pub(crate) fn complete(
        &self,
        files: &[(&str, Key)],
        mut outcomes: Vec<Option<Outcome>>,
        progress: Progress<'_>,
    ) -> Option<Vec<Outcome>> {
        let gaps = |outcomes: &[Option<Outcome>]| {
            (0..files.len()).filter(|&at| outcomes[at].is_none()).collect::<Vec<_>>()
        };
        self.cache.recall(files, &mut outcomes);
        let mut missing = gaps(&outcomes);
        let store = self.cache_folder.filter(|_| !missing.is_empty()).map(Store::at);
        if let Some(store) = &store {
            let keys: Vec<Key> = missing.iter().map(|&at| files[at].1).collect();
            for (&at, stored) in missing.iter().zip(store.load(&keys)) {
                outcomes[at] =
                    stored.map(|summary| self.cache.keep(files[at].1, Ok(Arc::new(summary))));
            }
            missing = gaps(&outcomes);
        }

        let done = AtomicUsize::new(0);
        // Files differ a thousandfold in size, so hand them out one at a time.
        let parsed = missing.par_iter().with_max_len(1).map(|&at| {
            let (path, key) = files[at];
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, missing.len())
                .then(|| (at, self.cache.keep(key, summarise(self.snapshot, path).map(Arc::new))))
        });
        let parsed: Vec<(usize, Outcome)> = parsed.while_some().collect();
        let fresh = parsed
            .iter()
            .filter_map(|(at, outcome)| Some((files[*at].1, &**outcome.as_ref().ok()?)));
        if let Some(store) = store.filter(|_| !parsed.is_empty()) {
            store.save(&fresh.collect::<Vec<_>>());
        }
        for (at, outcome) in parsed {
            outcomes[at] = Some(outcome);
        }
        outcomes.into_iter().collect()
    }
}

fn summarise(snapshot: &Snapshot, path: &str) -> Result<Summary, Skip> {
    document::admit(snapshot, path)?;
    let text = document::read(snapshot, path)?;
    // Generated code still calls handwritten code, but nobody copies from it.
    if Language::of_path(path).is_none() || document::says_not_handwritten(&text).is_some() {
        return Ok(Summary::of_text(text.as_str()));
    }
    Ok(Summary::of_source(&Document::parse(path, text, Depth::Outline)?))
}
