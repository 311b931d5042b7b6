//! Cordoning and draining a node.

use std::sync::Arc;

use gracewatch_model::Summary;
use leptos::prelude::*;

#[component]
pub fn NodeDrainSection(object: Signal<Arc<Summary>>) -> impl IntoView {
    _ = object;
}
