use leptos::prelude::*;

use crate::components::{Loading, Page};

#[component]
pub fn TimelinePage() -> impl IntoView {
    view! { <Page title="Timeline"><Loading /></Page> }
}
