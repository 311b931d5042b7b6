use gracewatch_model::wire::{Diff, DiffLine};
use leptos::prelude::*;

#[component]
pub fn DiffView(diff: Diff) -> impl IntoView {
    if !diff.iter().any(DiffLine::differs) {
        return view! { <p class="muted">"No difference."</p> }.into_any();
    }
    let line = |line| match line {
        DiffLine::Same(text) => view! { <span>"  " {text}</span> }.into_any(),
        DiffLine::Added(text) => view! { <ins class="good">"+ " {text}</ins> }.into_any(),
        DiffLine::Removed(text) => view! { <del class="bad">"- " {text}</del> }.into_any(),
        DiffLine::Skip => view! { <span class="muted">"  ⋯"</span> }.into_any(),
    };
    view! { <pre class="diff" tabindex="0">{diff.into_iter().map(line).collect_view()}</pre> }
        .into_any()
}
