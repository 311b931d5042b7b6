//! Writes. Each names the UID that the user saw, and ends in a toast that says how it went.

use std::time::Duration;

use futures::{StreamExt, stream};
use gracewatch_model::wire::Action;
use gracewatch_model::{Target, Time, Uid};
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::{Deserialize, Serialize};

use super::{ToastKind, Toasts};
use crate::{api, browser, format};

pub(super) const NOT_IN_THE_PAST: &str = "Writes are off while the past is shown.";

/// The toast's animation in shell.css runs as long.
const UNDO_WAIT: Duration = Duration::from_secs(3);
const AT_ONCE: usize = 4;
/// Up to this many writes go one after another, since a store can only follow its users.
const IN_ORDER: usize = 50;
const STORAGE_KEY: &str = "gracewatch.waiting";
/// A reload takes less than this. Someone who comes back later no longer expects the write.
const RELOAD_MILLIS: f64 = 10_000.0;

#[derive(Clone, Serialize, Deserialize)]
struct Waiting {
    toast: u64,
    doing: String,
    done: String,
    writes: Vec<Request>,
}

/// An [`Action`], encoded at once: reading one back from storage would cost a large decoder.
#[derive(Clone, Serialize, Deserialize)]
struct Request {
    body: String,
    subject: Option<Target>,
}

impl Request {
    fn new(action: &Action) -> Self {
        Self { body: api::encode(action), subject: target(action).cloned() }
    }

    /// Why it failed, if it did.
    async fn send(&self) -> Option<String> {
        let status = api::act_encoded(&self.body).await.err()?;
        Some(match &self.subject {
            Some(target) => format!("{}: {status}", target.key),
            None => format!("That failed: {status}"),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Actions {
    toasts: Toasts,
    past: Signal<Option<Time>>,
    waiting: RwSignal<Vec<Waiting>>,
    /// How many batches of several writes are on their way. Leaving the page would cut them short.
    batches: StoredValue<usize>,
}

impl Actions {
    pub(super) fn new(toasts: Toasts, past: Signal<Option<Time>>) -> Self {
        let actions =
            Self { toasts, past, waiting: RwSignal::default(), batches: StoredValue::new(0) };
        actions.outlast_reloads();
        actions
    }

    /// Sends a write now. `done` is what the toast says if it works: "Cordoned node-a".
    pub fn send(self, action: Action, done: impl Into<String>) {
        if self.allowed() {
            spawn_local(self.send_all(vec![Request::new(&action)], done.into()));
        }
    }

    /// Sends writes after a few seconds, unless the user undoes them. The toast says `doing`
    /// meanwhile: "Deleting Pod shop/web-1".
    pub fn send_after_undo(
        self,
        actions: Vec<Action>,
        doing: impl Into<String>,
        done: impl Into<String>,
    ) {
        if self.allowed() {
            self.wait(actions.iter().map(Request::new).collect(), doing.into(), done.into());
        }
    }

    fn wait(self, writes: Vec<Request>, doing: String, done: String) {
        let toast = self.toasts.show(ToastKind::Waiting, doing.clone());
        self.waiting.write().push(Waiting { toast, doing, done, writes });
        set_timeout(move || self.send_waiting(toast), UNDO_WAIT);
    }

    /// Whether a write to this object is waiting out its Undo.
    pub fn is_waiting(self, uid: &Uid) -> bool {
        let waiting = self.waiting.read();
        waiting.iter().flat_map(|it| &it.writes).flat_map(|it| &it.subject).any(|it| it.uid == *uid)
    }

    /// Ends the wait behind a toast early.
    pub fn send_waiting(self, toast: u64) {
        if let Some(waiting) = self.take(toast) {
            spawn_local(self.send_all(waiting.writes, waiting.done));
        }
    }

    pub fn undo(self, toast: u64) {
        if self.take(toast).is_some() {
            self.toasts.done("Undone. Nothing was sent.");
        }
    }

    /// Undoes the newest waiting write, and says whether there was one.
    pub fn undo_latest(self) -> bool {
        let latest = self.waiting.read_untracked().last().map(|it| it.toast);
        latest.inspect(|toast| self.undo(*toast)).is_some()
    }

    fn allowed(self) -> bool {
        let in_past = self.past.get_untracked().is_some();
        if in_past {
            self.toasts.failed(NOT_IN_THE_PAST);
        }
        !in_past
    }

    fn take(self, toast: u64) -> Option<Waiting> {
        let at = self.waiting.read_untracked().iter().position(|it| it.toast == toast)?;
        self.toasts.dismiss(toast);
        Some(self.waiting.write().remove(at))
    }

    async fn send_all(self, writes: Vec<Request>, done: String) {
        let sends = stream::iter(&writes).map(Request::send);
        let at_once = if writes.len() <= IN_ORDER { 1 } else { AT_ONCE };
        let batches = usize::from(writes.len() > 1);
        *self.batches.write_value() += batches;
        let failures: Vec<_> = sends.buffered(at_once).filter_map(async |it| it).collect().await;
        *self.batches.write_value() -= batches;
        match (failures.first(), writes.len()) {
            (None, _) => self.toasts.done(done),
            (Some(failure), 1) => self.toasts.failed(failure),
            (Some(failure), all) => self.toasts.failed(format!(
                "{} of {} failed. {failure}",
                format::count(failures.len()),
                format::plural(all, "request")
            )),
        }
    }

    /// A waiting write lives in this tab alone: warn before the tab closes, and carry the write
    /// across a reload, where its wait begins again.
    fn outlast_reloads(self) {
        let storage = || window().session_storage().ok().flatten();
        window_event_listener(ev::beforeunload, move |event| {
            if !self.waiting.read_untracked().is_empty() || self.batches.get_value() > 0 {
                event.prevent_default();
            }
        });
        window_event_listener(ev::pagehide, move |_| {
            let waiting = std::mem::take(&mut *self.waiting.write());
            waiting.iter().for_each(|it| self.toasts.dismiss(it.toast));
            if let (Some(storage), Ok(text)) =
                (storage(), serde_json::to_string(&(js_sys::Date::now(), waiting)))
            {
                _ = storage.set_item(STORAGE_KEY, &text);
            }
        });
        let saved = storage().and_then(|storage| {
            let text = storage.get_item(STORAGE_KEY).ok()??;
            storage.remove_item(STORAGE_KEY).ok()?;
            serde_json::from_str::<(f64, Vec<Waiting>)>(&text).ok()
        });
        let (left_at, waiting) = saved.unwrap_or_default();
        for Waiting { doing, done, writes, .. } in waiting {
            if browser::was_reloaded() && js_sys::Date::now() - left_at < RELOAD_MILLIS {
                self.wait(writes, doing, done);
            } else {
                self.toasts.failed(format!("Not sent, because the page was left: {doing}"));
            }
        }
    }
}

fn target(action: &Action) -> Option<&Target> {
    match action {
        Action::Delete { target, .. }
        | Action::Evict { target, .. }
        | Action::Cordon { target, .. }
        | Action::DrainNode { target }
        | Action::CancelDrain { target }
        | Action::RemoveFinalizer { target, .. } => Some(target),
        _ => None,
    }
}
