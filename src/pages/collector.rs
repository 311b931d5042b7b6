use leptos::prelude::*;

use crate::components::{Loading, Page};

#[component]
pub fn CollectorPage() -> impl IntoView {
    view! { <Page title="Collector"><Loading /></Page> }
}
