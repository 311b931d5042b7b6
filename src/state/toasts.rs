use std::time::Duration;

use leptos::prelude::*;

const SHOWN_FOR: Duration = Duration::from_secs(5);
/// The most toasts that stay; those that offer Undo are never pushed out.
const MOST: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Toast {
    pub id: u64,
    pub kind: ToastKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToastKind {
    Done,
    /// It stays until it is dismissed.
    Failed,
    /// A write that has not been sent, and can be undone.
    Waiting,
}

#[derive(Clone, Copy)]
pub struct Toasts {
    shown: RwSignal<Vec<Toast>>,
    next_id: StoredValue<u64>,
}

impl Toasts {
    pub(super) fn new() -> Self {
        Self { shown: RwSignal::default(), next_id: StoredValue::default() }
    }

    pub fn shown(self) -> Vec<Toast> {
        self.shown.get()
    }

    pub fn done(self, text: impl Into<String>) {
        let id = self.show(ToastKind::Done, text.into());
        set_timeout(move || self.dismiss(id), SHOWN_FOR);
    }

    pub fn failed(self, text: impl Into<String>) {
        self.show(ToastKind::Failed, text.into());
    }

    pub fn dismiss(self, id: u64) {
        self.shown.write().retain(|toast| toast.id != id);
    }

    pub(super) fn show(self, kind: ToastKind, text: String) -> u64 {
        let id = self.next_id.get_value();
        self.next_id.set_value(id + 1);
        let mut shown = self.shown.write();
        let oldest = |kind| shown.iter().position(|toast| toast.kind == kind);
        if shown.len() >= MOST
            && let Some(at) = oldest(ToastKind::Done).or(oldest(ToastKind::Failed))
        {
            shown.remove(at);
        }
        shown.push(Toast { id, kind, text });
        id
    }
}
