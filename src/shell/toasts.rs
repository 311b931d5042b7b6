use leptos::prelude::*;

use crate::browser::on_shortcut;
use crate::components::{Icon, IconButton};
use crate::state::{Toast, ToastKind, use_app};

#[component]
pub fn ToastStack() -> impl IntoView {
    let app = use_app();
    on_shortcut(move |key| key == "u" && app.actions.undo_latest());
    let toast = move |Toast { id, kind, text }| {
        let (class, icon) = match kind {
            ToastKind::Done => ("toast good", Icon::Check),
            ToastKind::Failed => ("toast bad", Icon::Warning),
            ToastKind::Waiting => ("toast waiting leaving", Icon::Hourglass),
        };
        let buttons = if kind == ToastKind::Waiting {
            view! {
                <button class="small quiet" on:click=move |_| app.actions.send_waiting(id)>
                    "Send now"
                </button>
                <button class="small" aria-keyshortcuts="u" on:click=move |_| app.actions.undo(id)>
                    "Undo" <kbd aria-hidden="true">"u"</kbd>
                </button>
            }
            .into_any()
        } else {
            view! { <IconButton icon=Icon::Close label="Dismiss" on:click=move |_| app.toasts.dismiss(id) /> }
                .into_any()
        };
        view! { <div class=class>{icon.view()} <p class="grow">{text}</p> {buttons}</div> }
    };
    view! {
        <section class="toasts" aria-label="Notifications" aria-live="polite">
            <For each=move || app.toasts.shown() key=|toast| toast.id children=toast />
        </section>
    }
    .into_any()
}
