use gracewatch_model::Time;
use gracewatch_model::time::span;
use leptos::prelude::*;

use crate::format::date_time;
use crate::state::use_app;

/// `12s left`, and after the deadline `overdue by 3m 5s`.
#[component]
pub fn Countdown(deadline: Time) -> impl IntoView {
    let clock = use_app().clock;
    let left = move || deadline.seconds_since(clock.now());
    let text = move || match left() {
        left @ 0.. => format!("{} left", span(left)),
        late => format!("overdue by {}", span(late)),
    };
    view! {
        <time class="countdown" class:bad=move || left().is_negative() datetime=deadline.to_string()
            title=date_time(deadline)>{text}</time>
    }
    .into_any()
}

/// `3m 5s ago`, with the full time as its tooltip.
#[component]
pub fn Ago(time: Time) -> impl IntoView {
    let clock = use_app().clock;
    let text = move || format!("{} ago", span(clock.now().seconds_since(time).max(0)));
    view! { <time class="countdown" datetime=time.to_string() title=date_time(time)>{text}</time> }
        .into_any()
}
