//! The rows that match the query. New ones are tested once, so a busy log costs little.

use std::collections::VecDeque;
use std::sync::Arc;

use gracewatch_model::wire::Event;
use leptos::prelude::*;

use super::query::Query;
use crate::state::{Log, paced, use_app};

pub type Events = VecDeque<Arc<Event>>;

/// Faster than this, nobody reads.
const PACE_MILLIS: f64 = 100.0;

#[derive(Clone, Copy)]
pub struct Rows {
    log: Log,
    /// The log and its revision, as they were when the rows were held.
    held: StoredValue<Option<(Events, u64)>>,
    matches: StoredValue<Matches>,
    version: Memo<u64>,
}

#[derive(Default)]
struct Matches {
    rows: Events,
    query: Query,
    revision: u64,
    last_tested: Option<u64>,
    version: u64,
}

impl Rows {
    pub fn new(query: Memo<Query>, is_held: Memo<bool>) -> Self {
        let log = use_app().log;
        let held = StoredValue::new(None::<(Events, u64)>);
        let matches = StoredValue::new(Matches::default());
        let version = paced(
            PACE_MILLIS,
            move || log.track(),
            move |_| {
                let (query, is_held) = (query.get(), is_held.get());
                let (mut held, mut matches) = (held.write_value(), matches.write_value());
                log.with_untracked(|live| {
                    if is_held {
                        let (events, revision) =
                            held.get_or_insert_with(|| (live.clone(), log.revision()));
                        matches.update(events, *revision, query);
                    } else {
                        *held = None;
                        matches.update(live, log.revision(), query);
                    }
                });
                matches.version
            },
        );
        Self { log, held, matches, version }
    }

    pub fn track(self) {
        self.version.with(|_| ());
    }

    /// Oldest first.
    pub fn with<T>(self, read: impl FnOnce(&Events) -> T) -> T {
        self.version.with(|_| ());
        self.matches.with_value(|it| read(&it.rows))
    }

    /// The whole log, as it was when it was held. Not tracked.
    pub fn with_log<T>(self, read: impl FnOnce(&Events) -> T) -> T {
        match &*self.held.read_value() {
            Some((events, _)) => read(events),
            None => self.log.with_untracked(read),
        }
    }

    /// How many events have come since the rows were held, matching or not. Not tracked.
    pub fn missed(self) -> usize {
        let last = self.matches.read_value().last_tested;
        self.log.with_untracked(|events| count_after(events, last))
    }
}

fn count_after(events: &Events, id: Option<u64>) -> usize {
    events.iter().rev().position(|it| Some(it.id) == id).unwrap_or(events.len())
}

impl Matches {
    fn update(&mut self, events: &Events, revision: u64, query: Query) {
        if self.query != query || self.revision != revision {
            *self = Self { query, revision, version: self.version + 1, ..Self::default() };
        }
        let new = count_after(events, self.last_tested);
        if new == 0 {
            return;
        }
        let oldest = events.front().map(|it| it.at);
        self.rows.drain(..self.rows.partition_point(|it| Some(it.at) < oldest));
        let untested = events.range(events.len() - new..);
        self.rows.extend(untested.filter(|it| self.query.matches(it)).cloned());
        self.rows.drain(..self.rows.len().saturating_sub(Log::CAPACITY));
        self.last_tested = events.back().map(|it| it.id);
        self.version += 1;
    }
}
