//! An object's recent changes.

use std::sync::Arc;

use gracewatch_model::Summary;
use leptos::prelude::*;

#[component]
pub fn HistorySection(object: Signal<Arc<Summary>>) -> impl IntoView {
    _ = object;
}
