//! The Kubernetes Events about an object.

use std::sync::Arc;

use gracewatch_model::summary::Event;
use gracewatch_model::{Detail, Graph, Link, Summary, View};
use leptos::prelude::*;

use crate::components::{Ago, Badge, Card};
use crate::state::use_app;

const MOST: usize = 30;

/// Newest first, without those about an earlier holder of the name.
fn events_about(graph: &Graph, object: &Summary) -> Vec<Event> {
    // A kubelet gives its node's name as the UID.
    let is_ours = |uid: &str| uid == object.uid.as_str() || uid == object.name;
    let events = graph.linked(&Link::About(object.key())).filter_map(|it| match &it.detail {
        Detail::Event(event) => Some(Event::clone(event)),
        _ => None,
    });
    let mut events: Vec<_> =
        events.filter(|it| it.about_uid.as_ref().is_none_or(|uid| is_ours(uid.as_str()))).collect();
    events.sort_unstable_by(|a, b| (b.at, &b.reason).cmp(&(a.at, &a.reason)));
    events.truncate(MOST);
    events
}

#[component]
pub fn EventsSection(object: Signal<Arc<Summary>>) -> impl IntoView {
    let replica = use_app().replica;
    let events =
        Memo::new(move |_| replica.with_throttled(|graph| events_about(graph, &object.read())));
    let row = |event: Event| {
        view! {
            <tr>
                <td>
                    <strong>{event.reason.to_string()}</strong> " "
                    {event.warning.then(|| view! { <Badge tone="bad" text="Warning" /> })}
                </td>
                <td class="prose">{event.message.to_string()}</td>
                <td class="muted">{event.at.map(|time| view! { <Ago time /> })}</td>
            </tr>
        }
    };
    move || {
        let rows: Vec<_> = events.get().into_iter().map(row).collect();
        (!rows.is_empty()).then(|| view! {
            <Card title="Kubernetes Events">
                <table class="object-table">
                    <thead><tr><th>"Reason"</th><th>"Message"</th><th>"Last seen"</th></tr></thead>
                    <tbody>{rows}</tbody>
                </table>
            </Card>
        })
    }
}
