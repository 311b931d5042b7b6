use gracewatch_model::Time;
use leptos::prelude::*;
use web_sys::KeyboardEvent;

use crate::format::instant;
use crate::state::{use_app, use_travel};

/// A slider over `range` that chooses the moment on display. Its arrow keys step through changes.
#[component]
pub fn Scrubber(#[prop(into)] range: Signal<(Time, Time)>) -> impl IntoView {
    const STEPS: i64 = 10_000;
    let (app, travel) = (use_app(), use_travel());
    let past = app.replica.past();
    let value = move || {
        let (from, to) = range.get();
        let before = past.get().unwrap_or(to).millis_since(from);
        (before.saturating_mul(STEPS) / to.millis_since(from).max(1)).clamp(0, STEPS).to_string()
    };
    let chosen = move |event: &web_sys::Event| {
        let (from, to) = range.get_untracked();
        let step = event_target_value(event).parse().unwrap_or(STEPS);
        let at = from.plus_millis(to.millis_since(from).saturating_mul(step) / STEPS);
        (at, step == STEPS && app.clock.present().seconds_since(to) < 3)
    };
    let settle = move |event| {
        let (at, is_now) = chosen(&event);
        travel.go((!is_now).then_some(at));
    };
    let step = move |event: KeyboardEvent| {
        match event.key().as_str() {
            "ArrowLeft" | "ArrowDown" => travel.step_back(),
            "ArrowRight" | "ArrowUp" => travel.step_forward(),
            _ => return,
        }
        event.prevent_default();
    };
    view! {
        <input type="range" class="scrubber" aria-label="Moment shown" min="0" max=STEPS.to_string()
            prop:value=value aria-valuetext=move || past.get().map_or("Now".into(), instant)
            on:input=move |event| travel.preview(chosen(&event).0) on:change=settle on:keydown=step />
    }
    .into_any()
}
