use leptos::prelude::*;

pub fn set_title(title: &str) {
    document().set_title(&format!("{title} · gracewatch"));
}

/// A page's frame and heading.
#[component]
pub fn Page(
    title: &'static str,
    /// One sentence under the heading.
    #[prop(optional)]
    about: Option<&'static str>,
    /// Controls beside the heading.
    #[prop(optional, into)]
    actions: ViewFn,
    /// The page is as high as the window, for a child that scrolls by itself.
    #[prop(optional)]
    fill: bool,
    children: Children,
) -> impl IntoView {
    set_title(title);
    view! {
        <div class="page" class:fill=fill>
            <div class="page-head">
                <div><h1>{title}</h1> {about.map(|about| view! { <p>{about}</p> })}</div>
                <div class="row">{actions.run()}</div>
            </div>
            {children()}
        </div>
    }
    .into_any()
}

/// A titled section.
#[component]
pub fn Card(#[prop(into)] title: String, children: Children) -> impl IntoView {
    view! { <section class="card stack"><h2>{title}</h2> {children()}</section> }.into_any()
}
