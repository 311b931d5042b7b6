use leptos::prelude::*;

use crate::components::{Loading, Page};

#[component]
pub fn GraphPage() -> impl IntoView {
    view! { <Page title="Owner graph"><Loading /></Page> }
}
