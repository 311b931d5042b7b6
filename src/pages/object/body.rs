//! The whole object, fetched on demand and again when it changes.

use std::sync::Arc;
use std::time::Duration;

use gracewatch_model::wire::ObjectBody;
use gracewatch_model::{Status, Summary};
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde_json::Value;

use super::sighting::Presence;
use crate::api;
use crate::components::{CopyButton, Failure, Icon, Loading, Notice, Yaml};
use crate::state::{Link, use_app};

/// An object that changes without pause is fetched this often.
const REST: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
pub struct Body {
    fetched: RwSignal<Option<ObjectBody>>,
    /// Why the latest fetch failed. An earlier one may have worked.
    failure: RwSignal<Option<Status>>,
    revealed: RwSignal<bool>,
}

impl Body {
    pub fn follow(object: Signal<Arc<Summary>>, presence: Memo<Presence>) -> Self {
        let link = use_app().link;
        let body =
            Self { fetched: <_>::default(), failure: <_>::default(), revealed: <_>::default() };
        let is_linked = Memo::new(move |_| *link.read() == Link::Current);
        let wanted = Memo::new(move |_| {
            (object.read().version.clone(), presence.get(), body.revealed.get(), is_linked.get())
        });
        let (asked, busy) = (StoredValue::new(None), RwSignal::new(false));
        Effect::new(move || {
            let wanted = Some(wanted.get());
            if busy.get() || *asked.read_value() == wanted {
                return;
            }
            asked.set_value(wanted);
            busy.set(true);
            let (uid, reveal) =
                (object.read_untracked().uid.clone(), body.revealed.get_untracked());
            spawn_local(async move {
                let outcome = api::object(&uid, reveal).await;
                if body.revealed.try_get_untracked() == Some(reveal) {
                    body.failure.set(outcome.as_ref().err().cloned());
                    if let Ok(fetched) = outcome {
                        body.fetched.set(Some(fetched));
                    }
                }
                set_timeout(move || _ = busy.try_set(false), REST);
            });
        });
        body
    }

    /// Reads the object, or null while there is none.
    pub fn with<T>(self, read: impl FnOnce(&Value) -> T) -> T {
        read(self.fetched.read().as_ref().map_or(&Value::Null, |it| &it.object))
    }

    /// Whether values are being withheld.
    fn is_redacted(self) -> bool {
        self.fetched.read().as_ref().is_some_and(|it| it.redacted)
    }
}

#[component]
pub fn ManifestSection(body: Body) -> impl IntoView {
    let past = use_app().replica.past();
    let text = Memo::new(move |_| {
        body.fetched.read().as_ref().map(|it| it.yaml.clone()).unwrap_or_default()
    });
    let is_fetched = Memo::new(move |_| body.fetched.read().is_some());
    let toggle = move |_| {
        if body.revealed.get() {
            body.fetched.set(None);
        }
        body.revealed.update(|it| *it = !*it);
    };
    let caveat = move || {
        let text = if past.get().is_some() {
            "This is the latest state, not that of the moment on display."
        } else if body.fetched.read().as_ref()?.last_seen {
            "This is the last state that was seen."
        } else {
            return None;
        };
        Some(view! { <Notice tone="neutral">{text}</Notice> })
    };
    let failure = move || {
        let title =
            if is_fetched.get() { "This may be out of date." } else { "It cannot be read." };
        body.failure.get().map(|status| view! { <Failure title status /> })
    };
    let content = move || {
        if is_fetched.get() {
            view! { <Yaml text /> }.into_any()
        } else {
            body.failure.read().is_none().then(|| view! { <Loading /> }).into_any()
        }
    };
    view! {
        <section class="card stack">
            <div class="row">
                <h2 class="grow">"YAML"</h2>
                <button class="small" hidden=move || !body.is_redacted() && !body.revealed.get() on:click=toggle>
                    {Icon::Eye.view()}
                    {move || if body.revealed.get() { "Hide values" } else { "Reveal values" }}
                </button>
                {move || is_fetched.get().then(|| view! { <CopyButton text what="YAML" /> })}
            </div>
            {caveat} {failure} {content}
        </section>
    }
    .into_any()
}
