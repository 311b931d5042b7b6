//! A stored object, and a change to one.

use std::sync::Arc;

use bytes::Bytes;
use gracewatch_model::wire::ChangeType;
use gracewatch_model::{Status, Summary, Time};
use serde_json::Value;

use crate::broadcast::Weighed;
use crate::feed::Observed;

#[derive(Debug)]
pub(crate) struct Object {
    pub(crate) summary: Arc<Summary>,
    /// Encoded once, for the disk, every reply and every watcher.
    pub(crate) json: Bytes,
    /// The number behind its `resourceVersion`, and its key on disk.
    pub(crate) version: u64,
    /// When the store's timer ends its grace.
    pub(super) expires: Option<Time>,
}

impl Object {
    pub(crate) fn value(&self) -> Value {
        serde_json::from_slice(&self.json).unwrap_or_default()
    }

    /// This version with another body, for a watcher that may not see the real one.
    pub(crate) fn with_json(&self, json: Bytes) -> Self {
        Self { summary: self.summary.clone(), json, ..*self }
    }

    pub(crate) fn observed(&self) -> Observed {
        Observed { summary: self.summary.clone(), body: self.json.clone() }
    }
}

/// One change. Its version is `object.version`, and one more than that of the change before.
#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) change: ChangeType,
    /// The new state; the last one for a deletion.
    pub(crate) object: Arc<Object>,
    pub(crate) previous: Option<Arc<Object>>,
}

impl Event {
    pub(crate) fn before(&self) -> Option<&Summary> {
        self.previous.as_ref().map(|previous| &*previous.summary)
    }

    /// `None` for a deletion.
    pub(crate) fn after(&self) -> Option<&Summary> {
        (self.change != ChangeType::Deleted).then_some(&*self.object.summary)
    }
}

impl Weighed for Event {
    fn weight(&self) -> usize {
        self.object.json.len() + self.previous.as_ref().map_or(0, |previous| previous.json.len())
    }
}

/// Only the store may read a version as a number.
pub(crate) fn parse_version(text: &str) -> Result<u64, Status> {
    text.parse().map_err(|_| {
        Status::bad_request(format!("{text:?} is not a resource version of this store"))
    })
}
