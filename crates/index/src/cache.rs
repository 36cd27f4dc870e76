//! Summaries by content, shared by base, head and every candidate.

use std::sync::{Arc, PoisonError, RwLock};

use afterpass_syntax::{Depth, Language};
use afterpass_workspace::{ContentId, Snapshot};
use rustc_hash::FxHashMap;

use crate::document::{self, Document, Skip};
use crate::summary::Summary;

/// The same bytes mean something else in another language.
type Key = (ContentId, Option<&'static str>);

#[derive(Default)]
pub struct FactCache {
    summaries: RwLock<FxHashMap<Key, Arc<Summary>>>,
}

impl FactCache {
    /// `parsed` spares the parse if the caller has the file already.
    pub(crate) fn summary(
        &self,
        snapshot: &Snapshot,
        (path, id): (&str, ContentId),
        parsed: Option<&Document>,
    ) -> Result<Arc<Summary>, Skip> {
        let key = (id, Language::of_path(path).map(|language| language.name));
        if let Some(known) = self.summaries.read().unwrap_or_else(PoisonError::into_inner).get(&key)
        {
            return Ok(known.clone());
        }
        let summary = Arc::new(match parsed.filter(|document| document.language.is_some()) {
            Some(document) => Summary::of_source(document),
            None => summarise(snapshot, path)?,
        });
        self.summaries.write().unwrap_or_else(PoisonError::into_inner).insert(key, summary.clone());
        Ok(summary)
    }
}

fn summarise(snapshot: &Snapshot, path: &str) -> Result<Summary, Skip> {
    let text = document::read(snapshot, path)?;
    // Generated code still calls handwritten code, but nobody copies from it.
    if Language::of_path(path).is_none() || document::says_not_handwritten(&text).is_some() {
        return Ok(Summary::of_text(text.as_str()));
    }
    Ok(Summary::of_source(&Document::parse(path, text, Depth::Outline)?))
}
