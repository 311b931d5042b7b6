use leptos::prelude::*;

use crate::components::Icon;

const STORAGE_KEY: &str = "gracewatch.theme";

/// Switches between light and dark. Choosing the system's theme goes back to following it.
#[component]
pub fn ThemeButton() -> impl IntoView {
    let storage = || window().local_storage().ok().flatten();
    let system = || {
        let query = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
        if query.is_some_and(|it| it.matches()) { "dark" } else { "light" }
    };
    let chosen = move || storage()?.get_item(STORAGE_KEY).ok()?.filter(|it| !it.is_empty());
    let show = |theme: &str| {
        if let Some(root) = document().document_element() {
            _ = root.set_attribute("data-theme", theme);
        }
    };
    let current = StoredValue::new(chosen().inspect(|theme| show(theme)));
    let toggle = move |_| {
        let is_dark = current.read_value().as_deref().unwrap_or(system()) == "dark";
        let next = Some(if is_dark { "light" } else { "dark" }).filter(|it| *it != system());
        current.set_value(next.map(str::to_owned));
        show(next.unwrap_or_default());
        _ = storage().map(|it| it.set_item(STORAGE_KEY, next.unwrap_or_default()));
    };
    let label = "Switch between light and dark";
    view! {
        <button id="theme" class="quiet icon-only" aria-label=label title=label on:click=toggle>
            {Icon::Theme.view()}
        </button>
    }
}
