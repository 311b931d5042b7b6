use leptos::prelude::*;

use crate::components::{Loading, Page};

#[component]
pub fn ObjectsPage() -> impl IntoView {
    view! { <Page title="Objects"><Loading /></Page> }
}
