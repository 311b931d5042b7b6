//! The stretch of time on display: `?from=&to=`, or the `?last=` seconds, or all of the history.

use std::ops::Range;

use gracewatch_model::Time;
use gracewatch_model::history::horizon;
use leptos::prelude::*;

use super::rows::{Events, Rows};
use crate::state::{use_app, use_present};
use crate::url::{Nav, parse_time, spell_time, use_nav};

/// A short history is drawn this wide, so that its first bars do not fill the chart.
const LEAST_MILLIS: i64 = 30_000;
const FINEST_MILLIS: i64 = 50;
const WIDEST_SECONDS: i64 = 400 * 86_400;

pub const PRESETS: [(&str, &str); 4] = [
    ("60", "Last minute"),
    ("300", "Last 5 minutes"),
    ("900", "Last 15 minutes"),
    ("3600", "Last hour"),
];

#[derive(Clone, Copy)]
pub struct Window {
    nav: Nav,
    /// The limits that the address sets.
    pub limits: Memo<(Option<Time>, Option<Time>)>,
    /// What is drawn. It is never empty.
    pub range: Memo<(Time, Time)>,
    whole: Memo<(Time, Time)>,
}

impl Window {
    pub fn new(rows: Rows, is_held: Memo<bool>) -> Self {
        let (nav, clock, present) = (use_nav(), use_app().clock, use_present());
        let (from, to, last) = (nav.param("from"), nav.param("to"), nav.param("last"));
        let whole = Memo::new(move |before: Option<&(Time, Time)>| {
            if let Some(before) = before.filter(|_| is_held.get()) {
                return *before;
            }
            is_held.with(|_| present.with(|_| rows.track()));
            let (first, newest) = rows.with_log(|it| (horizon(it), it.back().map(|it| it.at)));
            let end = clock.present().max(newest.unwrap_or_default());
            (first.unwrap_or(end).min(end.plus_millis(-LEAST_MILLIS)), end)
        });
        let limits = Memo::new(move |_| {
            let last = last.read().parse::<i64>().ok().map(|it| it.clamp(1, WIDEST_SECONDS));
            let recent = last.map(|seconds| whole.get().1.plus_seconds(-seconds));
            match (parse_time(&from.read()), parse_time(&to.read())) {
                (None, None) => (recent, None),
                (Some(from), Some(to)) => (Some(from.min(to)), Some(from.max(to))),
                limits => limits,
            }
        });
        let range = Memo::new(move |_| {
            let ((from, to), (start, end)) = (limits.get(), whole.get());
            let to = to.unwrap_or(end).clamp(Time::default(), end.plus_seconds(WIDEST_SECONDS));
            let widest = to.plus_seconds(-WIDEST_SECONDS);
            (from.unwrap_or(start).clamp(widest, to.plus_millis(-FINEST_MILLIS)), to)
        });
        Self { nav, limits, range, whole }
    }

    /// The places of the events that are within the limits.
    pub fn places(self, events: &Events) -> Range<usize> {
        let (from, to) = self.limits.get();
        let start = events.partition_point(|it| from.is_some_and(|from| it.at < from));
        start..events.partition_point(|it| to.is_none_or(|to| it.at <= to)).max(start)
    }

    pub fn is_narrowed(self) -> bool {
        self.limits.get() != (None, None)
    }

    /// The moment at this share of the width.
    pub fn at(self, share: f64) -> Time {
        let (from, to) = self.range.get_untracked();
        from.plus_millis((to.millis_since(from) as f64 * share) as i64)
    }

    /// Shows the part between two shares of the width. They may lie outside it.
    pub fn select(self, left: f64, right: f64, is_step: bool) {
        let (start, end) = self.whole.get_untracked();
        let (from, to) = (self.at(left), self.at(right));
        let length = to.millis_since(from).max(FINEST_MILLIS);
        if length >= end.millis_since(start) {
            return self.reset();
        }
        let from = from.min(end.plus_millis(-length)).max(start);
        let [from, to] = [from, from.plus_millis(length)].map(spell_time);
        let changes = [("from", &*from), ("to", &*to), ("last", "")];
        if is_step { self.nav.push(&changes) } else { self.nav.replace(&changes) }
    }

    /// Multiplies the length by `factor`, and keeps the moment at the share `around` in place.
    pub fn zoom(self, factor: f64, around: f64, is_step: bool) {
        self.select(around - around * factor, around + (1.0 - around) * factor, is_step);
    }

    pub fn pan(self, by: f64) {
        self.select(by, 1.0 + by, true);
    }

    pub fn reset(self) {
        if untrack(|| self.is_narrowed()) {
            self.nav.push(&[("from", ""), ("to", ""), ("last", "")]);
        }
    }
}

/// Where a moment is in a range, from 0 to 1.
pub fn share((from, to): (Time, Time), moment: Time) -> f64 {
    (moment.millis_since(from) as f64 / to.millis_since(from).max(1) as f64).clamp(0.0, 1.0)
}

pub fn percent(share: f64) -> String {
    format!("{}%", (share * 10_000.0).round() / 100.0)
}
