//! The ticked rows, kept in the address as UIDs: a link can never select a newer namesake.

use gracewatch_model::{Target, Uid};
use leptos::prelude::*;

use crate::components::Icon;
use crate::format::count;
use crate::state::rows::Query;
use crate::state::{App, leased, use_app};
use crate::url::{Nav, use_nav};

/// More would make an address too long for some proxies.
pub const MOST: usize = 200;

#[derive(Clone, Copy)]
pub struct Selection {
    app: App,
    nav: Nav,
    uids: Memo<Vec<Uid>>,
}

impl Selection {
    pub fn new() -> Self {
        let nav = use_nav();
        let param = nav.param("selected");
        let uids = Memo::new(move |_| {
            let mut uids = Vec::new();
            for uid in param.read().split_terminator(',').take(MOST).map(Uid::new) {
                if !uids.contains(&uid) {
                    uids.push(uid);
                }
            }
            uids
        });
        Self { app: use_app(), nav, uids }
    }

    pub fn has(self, uid: &Uid) -> bool {
        leased(self.uids).read().contains(uid)
    }

    /// Those that still exist.
    pub fn targets(self) -> Vec<Target> {
        let uids = self.uids.read();
        self.app
            .replica
            .with(|graph| uids.iter().filter_map(|it| Some(graph.get(it)?.target())).collect())
    }

    pub fn toggle(self, uid: &Uid) {
        let mut uids: Vec<_> = self.targets().into_iter().map(|it| it.uid).collect();
        uids.retain(|it| it != uid);
        if !self.has(uid) {
            uids.push(uid.clone());
        }
        self.set(uids);
    }

    pub fn clear(self) {
        self.set(Vec::new());
    }

    pub fn set(self, uids: Vec<Uid>) {
        if uids.len() > MOST {
            self.app.toasts.failed(format!("At most {MOST} objects can be selected at once."));
        }
        let uids: Vec<_> = uids.iter().take(MOST).map(Uid::as_str).collect();
        self.nav.replace(&[("selected", &uids.join(","))]);
    }
}

#[component]
pub fn SelectionBar(selection: Selection, query: Memo<Query>) -> impl IntoView {
    let app = selection.app;
    let selected = Memo::new(move |_| selection.targets().len());
    let filtered_out = Memo::new(move |_| {
        let (uids, filter) = (selection.uids.read(), &query.read().filter);
        app.replica.with(|graph| {
            uids.iter().filter_map(|uid| graph.get(uid)).filter(|it| !filter.matches(it)).count()
        })
    });
    view! {
        <div class="selection-bar" hidden=move || selected.get() == 0>
            <strong>{move || count(selected.get())} " selected"</strong>
            <span class="badge busy" hidden=move || filtered_out.get() == 0>
                {move || count(filtered_out.get())} " hidden by the filters"
            </span>
            <button class="danger" on:click=move |_| app.delete_dialog.set(selection.targets())>
                {Icon::Trash.view()} "Delete selected…"
            </button>
            <button class="quiet" on:click=move |_| selection.clear()>"Clear"</button>
        </div>
    }
    .into_any()
}
