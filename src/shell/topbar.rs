use gracewatch_model::wire::Mode;
use leptos::prelude::*;

use super::context::ContextControls;
use super::palette::Palette;
use super::status::Status;
use super::theme::ThemeButton;
use crate::browser;
use crate::components::Badge;
use crate::state::use_app;

#[component]
pub fn Topbar() -> impl IntoView {
    let app = use_app();
    let source = move || {
        let source = app.source.get();
        let mode = match source.mode {
            Mode::Serve => "Store",
            Mode::Connect => "Cluster",
            Mode::View => "Files",
        };
        let (tone, access) = match (app.can_write(), source.mode) {
            (true, Mode::Connect) => ("busy", "writes allowed"),
            (true, _) => ("info", "writes allowed"),
            (false, _) => ("neutral", "read-only"),
        };
        (!source.name.is_empty()).then(|| {
            view! {
                <span class="muted wide-only">{mode}</span>
                <strong class="truncate" title=source.name.clone()>{source.name.clone()}</strong>
                <Badge tone text=access />
            }
        })
    };
    view! {
        <header class="topbar">
            <button class="skip" on:click=|_| _ = browser::focus("main")>"Skip to content"</button>
            <div class="source">{source} <ContextControls /></div>
            <Palette />
            <Status />
            <ThemeButton />
        </header>
    }
    .into_any()
}
