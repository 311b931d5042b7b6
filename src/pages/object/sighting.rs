//! Finds the object that an address names: in the cluster, or else in the recent past.

use std::sync::Arc;

use gracewatch_model::wire::ChangeType;
use gracewatch_model::{ObjectKey, Summary, Time, Uid, View};
use leptos::prelude::*;

use crate::state::use_app;

#[derive(Clone, PartialEq)]
pub struct Sighting {
    /// Its last known state.
    pub object: Arc<Summary>,
    pub presence: Presence,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Here,
    /// `late`: a relist noticed it, so it was some time before `at`.
    Deleted {
        at: Time,
        late: bool,
    },
    /// Out of view, with no deletion seen.
    Lost,
    /// It did not exist at the past moment on display.
    NotThen,
}

pub fn use_sighting(key: ObjectKey, uid: Option<Uid>) -> Memo<Option<Sighting>> {
    let app = use_app();
    Memo::new(move |before: Option<&Option<Sighting>>| {
        let before = before.and_then(Option::as_ref);
        let uid = before.map(|it| &it.object.uid).or(uid.as_ref());
        let current = app.replica.with(|graph| match uid {
            Some(uid) => graph.get(uid).cloned(),
            None => graph.by_key(&key).cloned(),
        });
        if let Some(object) = current {
            return Some(Sighting { object, presence: Presence::Here });
        }
        let in_past = app.replica.past().get().is_some();
        let is_settled = before.is_some_and(|it| matches!(it.presence, Presence::Deleted { .. }));
        if !app.replica.is_loaded() || (is_settled && !in_past) {
            return before.cloned();
        }
        let is_it = |object: &Summary| match uid {
            Some(uid) => object.uid == *uid,
            None => object.name == key.name && object.key() == key,
        };
        let logged = app.log.with(|events| {
            let mut changes = events.iter().rev().filter_map(|it| Some((it.at, it.change()?)));
            let (at, change) = changes.find(|(_, change)| is_it(&change.object))?;
            let presence = match change.change {
                ChangeType::Deleted => Presence::Deleted { at, late: change.late },
                ChangeType::Added | ChangeType::Modified => Presence::Lost,
            };
            Some(Sighting { object: change.object.clone(), presence })
        });
        let last =
            logged.or_else(|| Some(Sighting { presence: Presence::Lost, ..before?.clone() }))?;
        Some(if in_past { Sighting { presence: Presence::NotThen, ..last } } else { last })
    })
}
