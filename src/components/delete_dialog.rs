//! The dialog that deletes one object or several.

use gracewatch_model::Target;
use leptos::prelude::*;

use super::Modal;

#[component]
pub fn DeleteDialog(targets: Vec<Target>, on_close: Callback<()>) -> impl IntoView {
    view! { <Modal title="Delete" on_close>{targets.len()}</Modal> }
}
