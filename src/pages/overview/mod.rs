use leptos::prelude::*;

use crate::components::{Loading, Page};

#[component]
pub fn OverviewPage() -> impl IntoView {
    view! { <Page title="Overview"><Loading /></Page> }
}
