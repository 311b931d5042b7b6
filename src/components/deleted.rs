//! Objects that are gone, and that the history still has.

use std::sync::Arc;

use gracewatch_model::wire::ChangeType;
use gracewatch_model::{Summary, Time};
use leptos::prelude::*;

use super::{Ago, Icon, ObjectLink};
use crate::format::plural;
use crate::state::search::Filter;
use crate::state::{App, paced, use_app};
use crate::url::{story_href, use_nav, with_query};

const MOST: usize = 5;

/// How many deleted objects match, and the latest `most` with their times. The log is not tracked.
pub fn find_deleted(app: App, filter: &Filter, most: usize) -> (usize, Vec<(Arc<Summary>, Time)>) {
    let until = app.replica.past().get();
    app.log.with_untracked(|events| {
        let shown = events.iter().rev().filter(|it| until.is_none_or(|until| it.at <= until));
        let mut found = shown.filter_map(|event| {
            let change = event.change().filter(|it| it.change == ChangeType::Deleted)?;
            filter.matches(&change.object).then_some((&change.object, event.at))
        });
        let latest: Vec<_> = found.by_ref().take(most).map(|(it, at)| (it.clone(), at)).collect();
        (latest.len() + found.count(), latest)
    })
}

/// Offers the deleted objects that a search matches. They stay folded, so that nobody takes one for
/// a living object.
#[component]
pub fn DeletedMatches(#[prop(into)] filter: Signal<Filter>) -> impl IntoView {
    let (app, nav) = (use_app(), use_nav());
    let found = paced(
        250.0,
        move || app.log.track(),
        move |_| {
            let filter = filter.read();
            if filter.search.is_empty() {
                Default::default()
            } else {
                find_deleted(app, &filter, MOST)
            }
        },
    );
    let is_open = RwSignal::new(false);
    let params = ["q", "ns", "kind"].map(|key| nav.param(key));
    let everything = move || {
        let [q, ns, kind] = params.map(|it| it.get());
        with_query("/timeline", &[("q", &q), ("ns", &ns), ("kind", &kind), ("type", "deleted")])
    };
    let row = |(object, time): (Arc<Summary>, Time)| {
        view! {
            <li class="row">
                <ObjectLink object=object.key() uid=object.uid.clone() show_kind=true show_namespace=true />
                <span class="muted">"went " <Ago time /></span>
                <a href=story_href(&object.uid)>"What happened?"</a>
            </li>
        }
    };
    let rows = move || if is_open.get() { found.get().1 } else { Vec::new() };
    view! {
        <div class="deleted-matches" hidden=move || found.read().0 == 0>
            <button class="quiet small" aria-expanded=move || is_open.get().to_string()
                on:click=move |_| is_open.update(|it| *it = !*it)>
                {Icon::Right.view()} {move || plural(found.read().0, "more object")} " in the history, now gone"
            </button>
            <ul class="plain"><For each=rows key=|(object, _)| object.uid.clone() children=row /></ul>
            <a href=everything hidden=move || { !is_open.get() || found.read().0 <= MOST }>"See them all"</a>
        </div>
    }
    .into_any()
}
