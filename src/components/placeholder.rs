//! What stands where there is nothing, nothing yet, or trouble.

use gracewatch_model::Status;
use leptos::prelude::*;

use super::Icon;

#[component]
pub fn Empty(
    #[prop(into)] title: String,
    #[prop(default = Icon::Check)] icon: Icon,
    #[prop(default = "neutral")] tone: &'static str,
    /// Why, and what to do next.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class=format!("placeholder {tone}")>
            {icon.view()} <strong>{title}</strong> <div>{children.map(|it| it())}</div>
        </div>
    }
    .into_any()
}

#[component]
pub fn Loading(#[prop(default = "Loading…")] text: &'static str) -> impl IntoView {
    view! { <div class="placeholder"><span class="spinner" /> {text}</div> }.into_any()
}

/// A sentence or two on a tinted ground.
#[component]
pub fn Notice(tone: &'static str, children: Children) -> impl IntoView {
    view! {
        <div class=format!("notice {tone}")>
            {Icon::for_tone(tone).view()} <div class="grow">{children()}</div>
        </div>
    }
    .into_any()
}

/// A refusal. `title` says what failed: "The object cannot be read."
#[component]
pub fn Failure(#[prop(into)] title: String, status: Status) -> impl IntoView {
    view! {
        <div role="alert"><Notice tone="bad"><strong>{title}</strong> " " {status.message}</Notice></div>
    }
    .into_any()
}
