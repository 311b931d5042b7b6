//! Why a deletion has not ended.

use std::sync::Arc;

use gracewatch_model::Summary;
use leptos::prelude::*;

#[component]
pub fn WhySection(object: Signal<Arc<Summary>>) -> impl IntoView {
    _ = object;
}
