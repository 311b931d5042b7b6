//! What every page gains while it shows the past.

use gracewatch_model::history::horizon;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, MouseEvent};

use crate::components::{Icon, IconButton, Scrubber};
use crate::format::instant;
use crate::state::{use_app, use_present, use_travel};
use crate::url::use_nav;

#[component]
pub fn PastBar() -> impl IntoView {
    let past = use_app().replica.past();
    keep_links_in_the_past();
    let is_past = Memo::new(move |_| past.get().is_some());
    move || is_past.get().then(|| view! { <Controls /> })
}

#[component]
fn Controls() -> impl IntoView {
    let (app, travel, path, present) = (use_app(), use_travel(), use_nav().path(), use_present());
    let range = Memo::new(move |_| {
        let now = present.get();
        (app.log.with_untracked(horizon).unwrap_or(now), now)
    });
    // The timeline has a slider of its own, under its chart.
    let is_timeline = Memo::new(move |_| *path.read() == "/timeline");
    let middle = move || match is_timeline.get() {
        true => view! {
            <span class="grow">
                "See this moment in the " <a href="/objects">"table"</a> " or the "
                <a href="/graph">"owner graph"</a> "."
            </span>
        }
        .into_any(),
        false => view! { <Scrubber range /> }.into_any(),
    };
    view! {
        <div class="banner leaving past-bar">
            <IconButton icon=Icon::Left label="One change back" on:click=move |_| travel.step_back() />
            <span class="mono">{move || app.replica.past().get().map(instant)}</span>
            <IconButton icon=Icon::Right label="One change forward" on:click=move |_| travel.step_forward() />
            {middle}
            {move || travel.caveat().map(|caveat| view! { <strong class="small">{caveat}</strong> })}
        </div>
    }
    .into_any()
}

/// Follows links through [`crate::url::Nav::go`], which carries the moment along. The router
/// listens on the window, so this comes first.
fn keep_links_in_the_past() {
    let (past, nav) = (use_app().replica.past(), use_nav());
    let follow = Closure::<dyn Fn(MouseEvent)>::new(move |event: MouseEvent| {
        let is_plain =
            !(event.ctrl_key() || event.meta_key() || event.shift_key() || event.alt_key());
        if past.get_untracked().is_none() || !is_plain || event.default_prevented() {
            return;
        }
        let target = event.target().and_then(|it| it.dyn_into::<Element>().ok());
        let link = target.and_then(|it| it.closest("a[href^='/']:not([download])").ok()?);
        if let Some(href) = link.and_then(|it| it.get_attribute("href")) {
            event.prevent_default();
            nav.go(&href);
        }
    });
    _ = document()
        .add_event_listener_with_callback("click", follow.into_js_value().unchecked_ref());
}
