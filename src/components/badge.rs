use std::sync::Arc;

use gracewatch_model::summary::Tone;
use gracewatch_model::{Str, Summary};
use leptos::prelude::*;

pub fn tone_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Neutral => "neutral",
        Tone::Good => "good",
        Tone::Busy => "busy",
        Tone::Bad => "bad",
    }
}

/// An object's tone class and state. A deletion mark outranks whatever its status says.
pub fn status_of(object: &Summary) -> (&'static str, Str) {
    if object.is_deleting() {
        ("leaving", Str::new_static("Terminating"))
    } else {
        (tone_class(object.state.tone), object.state.text.clone())
    }
}

#[component]
pub fn Badge(tone: &'static str, #[prop(into)] text: String) -> impl IntoView {
    view! { <span class=format!("badge {tone}")>{text}</span> }
}

/// Nothing, for a kind that has no state.
#[component]
pub fn StatusBadge(object: Arc<Summary>) -> impl IntoView {
    let (tone, text) = status_of(&object);
    (!text.is_empty()).then(|| view! { <Badge tone text /> })
}
