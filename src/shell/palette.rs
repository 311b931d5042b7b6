//! The command palette and the keys.

use leptos::prelude::*;

#[component]
pub fn Palette() -> impl IntoView {}
