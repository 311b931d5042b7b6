use leptos::prelude::*;

use crate::components::{Loading, Page};

#[component]
pub fn HealthPage() -> impl IntoView {
    view! { <Page title="Watch health"><Loading /></Page> }
}
