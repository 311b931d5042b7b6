//! One object.

mod history;
mod logs;
mod node_drain;
mod reconcile;
mod shutdown;
mod why;

use gracewatch_model::View;
use leptos::prelude::*;

use crate::state::use_app;
use crate::url::{parse_object_id, use_nav};

#[component]
pub fn ObjectPage() -> impl IntoView {
    let (app, path) = (use_app(), use_nav().path());
    let found = Memo::new(move |_| {
        app.replica.with(|graph| {
            let id = path.get();
            graph
                .by_key(&parse_object_id(&graph.coverage.catalog, id.strip_prefix("/objects/")?)?)
                .cloned()
        })
    });
    move || {
        found.get().map(|summary| {
            let (target, object) = (summary.target(), Signal::stored(summary));
            view! {
                <div class="page">
                    <button on:click=move |_| app.delete_dialog.set(vec![target.clone()])>"Delete…"</button>
                    <why::WhySection object />
                    <shutdown::ShutdownSection object />
                    <logs::LogsSection object />
                    <node_drain::NodeDrainSection object />
                    <reconcile::ReconcileSection object />
                    <history::HistorySection object />
                </div>
            }
        })
    }
}
