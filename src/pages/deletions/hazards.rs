//! What will surprise whoever deletes next.

use gracewatch_model::why::{Hazard, HazardKind, hazards};
use leptos::prelude::*;

use crate::components::{Badge, Card, ObjectLink};
use crate::format::count;
use crate::state::search::Filter;
use crate::state::use_app;

/// The search reads every object, so above this many it runs only when asked.
const LIVE_UP_TO: usize = 10_000;
const SHOWN: usize = 50;

#[component]
pub fn Hazards(filter: Memo<Filter>) -> impl IntoView {
    let app = use_app();
    let is_live = Memo::new(move |_| app.replica.with_throttled(|graph| graph.len() <= LIVE_UP_TO));
    let checks = RwSignal::new(0_u32);
    let found = Memo::new(move |_| match (app.replica.is_loaded(), is_live.get()) {
        (false, _) => None,
        (true, true) => Some(app.replica.with_throttled(hazards)),
        (true, false) => (checks.get() > 0).then(|| app.replica.with_untracked(hazards)),
    });
    let item = |Hazard { kind, objects, detail }: &Hazard| {
        let tone = if *kind == HazardKind::UnknownOwner { "neutral" } else { "busy" };
        let link =
            objects.first().map(|it| view! { <ObjectLink object=it.key() show_namespace=true /> });
        view! { <li><div class="row">{link} <Badge tone text=kind.title() /></div> <p class="muted">{detail.clone()}</p></li> }
    };
    let list = move || {
        let (found, filter) = (found.read(), filter.read());
        let matching =
            found.as_ref()?.iter().filter(|it| it.objects.iter().any(|it| filter.matches(it)));
        let matching: Vec<_> = matching.collect();
        let rest = match matching.len() {
            0 => "None found: no dangling reference, owner across namespaces or cycle.".to_owned(),
            1..=SHOWN => String::new(),
            all => format!("and {} more", count(all - SHOWN)),
        };
        let items = matching.into_iter().take(SHOWN).map(item).collect_view();
        Some(view! { <ul class="plain stack">{items}</ul> <p class="muted">{rest}</p> })
    };
    view! {
        <Card title="Hazards">
            <div class="hazards">{list}</div>
            <div class="row" hidden=move || is_live.get()>
                <button on:click=move |_| *checks.write() += 1>"Check every object now"</button>
                <span class="muted small">"In a cluster this large, the list is as of the last check."</span>
            </div>
        </Card>
    }
    .into_any()
}
