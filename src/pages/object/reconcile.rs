//! What an object's controller last did.

use std::sync::Arc;

use gracewatch_model::Summary;
use leptos::prelude::*;

#[component]
pub fn ReconcileSection(object: Signal<Arc<Summary>>) -> impl IntoView {
    _ = object;
}
