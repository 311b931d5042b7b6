use leptos::prelude::*;

use crate::components::{Loading, Page};

#[component]
pub fn DrainsPage() -> impl IntoView {
    view! { <Page title="Drains"><Loading /></Page> }
}
