//! How a pod, or a workload's pods, shut down.

use std::sync::Arc;

use gracewatch_model::Summary;
use leptos::prelude::*;

#[component]
pub fn ShutdownSection(object: Signal<Arc<Summary>>) -> impl IntoView {
    _ = object;
}
