//! Cordoning and draining a node.

use std::sync::Arc;

use gracewatch_model::{Summary, kinds};
use leptos::prelude::*;

use crate::components::Card;
use crate::components::drain::{NodeDrainPlan, NodeDrainProgress};
use crate::state::use_app;

#[component]
pub fn NodeDrainSection(object: Signal<Arc<Summary>>) -> impl IntoView {
    if object.read_untracked().kind != kinds::NODE {
        return ().into_any();
    }
    let drains = use_app().drains;
    let drain = Memo::new(move |_| drains.of_node(&object.read()));
    let is_running =
        Memo::new(move |_| matches!(&*drain.read(), Some((it, true)) if it.end.is_none()));
    view! {
        <Show when=move || drain.read().is_some()><Card title="Drain"><NodeDrainProgress drain /></Card></Show>
        <Show when=move || !is_running.get()><Card title="Drain plan"><NodeDrainPlan node=object /></Card></Show>
    }
    .into_any()
}
