//! Write YAML, see what it would change, save it.

use gracewatch_model::wire::{Edit, Edited};
use gracewatch_model::{Status, Uid};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::components::{Badge, DiffView, Failure, Modal, Notice};
use crate::state::use_app;
use crate::{api, browser, format};

/// A dialog that edits `draft`. The caller keeps the draft, so closing the dialog loses nothing;
/// saving or discarding empties it.
#[component]
pub fn YamlEditor(
    title: String,
    draft: RwSignal<String>,
    /// The object being edited. There is none for pasted manifests.
    #[prop(optional)]
    editing: Option<Uid>,
    on_close: Callback<()>,
) -> impl IntoView {
    let app = use_app();
    let review = RwSignal::new(None::<Vec<Edited>>);
    let refusal = RwSignal::new(None::<Status>);
    let busy = RwSignal::new(false);
    let finish = move || {
        draft.try_set(String::new());
        on_close.try_run(());
    };
    let submit = move |dry_run: bool| {
        let edit = Edit { yaml: draft.get_untracked(), dry_run };
        busy.set(true);
        refusal.set(None);
        spawn_local(async move {
            let outcome = api::edit(&edit).await;
            let is_closed = busy.try_set(false).is_some();
            match outcome {
                Ok(edited) if dry_run => _ = review.try_set(Some(edited)),
                Ok(edited) => {
                    app.toasts.done(match edited.as_slice() {
                        [only] => format!("Saved {}", only.key),
                        all => format!("Saved {}", format::plural(all.len(), "object")),
                    });
                    finish();
                }
                Err(status) if is_closed => app.toasts.failed(format!("Not saved: {status}")),
                Err(status) => {
                    review.set(None);
                    refusal.set(Some(status));
                }
            }
        });
    };

    let latest = Memo::new(move |_| {
        app.replica.with(|graph| Some(graph.get(editing.as_ref()?)?.version.clone()))
    });
    let rebase = move |_| {
        if let Some(version) = latest.get() {
            draft.set(with_version(&draft.get(), version.as_str()));
            submit(true);
        }
    };
    let trouble = move || {
        let status = refusal.get()?;
        if !status.is_conflict() {
            return Some(view! { <Failure title="Refused." status /> }.into_any());
        }
        let can_rebase = latest.read_untracked().is_some();
        Some(
            view! {
                <div role="alert">
                    <Notice tone="busy">
                        <p>
                            <strong>"The object has changed since this text was read."</strong>
                            " Your text is kept, and it was not saved over the newer version."
                        </p>
                        <p class="muted small">{status.message}</p>
                        <button class="small" hidden=!can_rebase on:click=rebase>
                            "Compare with the newer version"
                        </button>
                    </Notice>
                </div>
            }
            .into_any(),
        )
    };

    let reviewing = Memo::new(move |_| review.read().is_some());
    // The button that was pressed goes with its step.
    let refocus = move |reviewing: &bool, _: Option<&bool>, _| {
        let selector = if *reviewing { "dialog .diff, dialog .primary" } else { ".yaml-input" };
        request_animation_frame(move || _ = browser::focus(selector));
    };
    Effect::watch(move || reviewing.get(), refocus, false);
    let cannot_send = move || busy.get() || !app.can_write() || draft.read().trim().is_empty();
    view! {
        <Modal title on_close wide=true>
            {trouble}
            <textarea class="yaml-input" aria-label="YAML" spellcheck="false" autofocus
                placeholder="Paste one manifest or several, separated by ---" hidden=reviewing
                readonly=busy prop:value=draft on:input=move |event| draft.set(event_target_value(&event)) />
            {move || review.get().map(|all| all.into_iter().map(change).collect_view())}
            <div class="modal-actions">
                <span class="muted grow">{move || app.write_ban()}</span>
                <button hidden=reviewing on:click=move |_| finish()>"Discard"</button>
                <button hidden=move || !reviewing.get() on:click=move |_| review.set(None)>"Back"</button>
                <button class="primary" disabled=cannot_send on:click=move |_| submit(!reviewing.get())>
                    {move || if reviewing.get() { "Save" } else { "Review changes" }}
                </button>
            </div>
        </Modal>
    }
    .into_any()
}

fn change(Edited { key, created, diff }: Edited) -> impl IntoView {
    let (tone, text) = if created { ("good", "new") } else { ("info", "exists") };
    view! {
        <section class="stack tight">
            <h3 class="row">{key.to_string()} <Badge tone text /></h3>
            <DiffView diff />
        </section>
    }
}

/// Sets the object's own `resourceVersion`, and leaves any that lies deeper, as in a `claimRef`.
fn with_version(yaml: &str, version: &str) -> String {
    const FIELD: &str = "  resourceVersion:";
    let mut in_metadata = false;
    let line = |line: &str| {
        if !line.starts_with([' ', '#', '\n']) {
            in_metadata = line.starts_with("metadata:");
        }
        if in_metadata && line.starts_with(FIELD) {
            format!("{FIELD} {version:?}\n")
        } else {
            line.to_owned()
        }
    };
    yaml.split_inclusive('\n').map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_objects_own_version_is_replaced() {
        let yaml = "data:\n  resourceVersion: a\nmetadata:\n  resourceVersion: \"1\"\n  name: x\n";
        assert_eq!(super::with_version(yaml, "7"), yaml.replace('1', "7"));
    }
}
