use leptos::prelude::*;

use crate::components::{Loading, Page};

#[component]
pub fn DeletionsPage() -> impl IntoView {
    view! { <Page title="Pending deletions"><Loading /></Page> }
}
