//! A pod's log.

use std::sync::Arc;

use gracewatch_model::Summary;
use leptos::prelude::*;

#[component]
pub fn LogsSection(object: Signal<Arc<Summary>>) -> impl IntoView {
    _ = object;
}
