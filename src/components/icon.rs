use leptos::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Check,
    Clock,
    Close,
    Copy,
    Download,
    Drain,
    Edit,
    Eye,
    Fit,
    Graph,
    Home,
    Hourglass,
    Info,
    Left,
    List,
    Logo,
    Minus,
    Pause,
    Play,
    Plus,
    Pulse,
    Refresh,
    Right,
    Search,
    Theme,
    Trash,
    Warning,
}

impl Icon {
    /// Strokes on a grid of 24.
    fn path(self) -> &'static str {
        match self {
            Self::Check => "M4 13l5 5L20 7",
            Self::Clock => "M12 3a9 9 0 1 0 .01 0M12 7v5l3 3",
            Self::Close => "M6 6l12 12M18 6L6 18",
            Self::Copy => "M9 9h11v11H9zM5 15H4V4h11v1",
            Self::Download => "M12 4v11M7 11l5 5 5-5M4 20h16",
            Self::Drain => "M3 6h18M3 12h12M3 18h6",
            Self::Edit => "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
            Self::Eye => "M2 12c5-9 15-9 20 0-5 9-15 9-20 0M12 9.5a2.5 2.5 0 1 0 .01 0",
            Self::Fit => "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
            Self::Graph => "M2 9h6v6H2zM16 3h6v6h-6zM16 15h6v6h-6zM8 12h4M16 6h-4v12h4",
            Self::Home => "M4 10l8-7 8 7v11h-5v-7H9v7H4z",
            Self::Hourglass => "M5 3h14M5 21h14M7 3v4l10 10v4M17 3v4L7 17v4",
            Self::Info => "M12 3a9 9 0 1 0 .01 0M12 11v5M12 8v.01",
            Self::Left => "M15 5l-7 7 7 7",
            Self::List => "M9 6h12M9 12h12M9 18h12M3 6h1M3 12h1M3 18h1",
            Self::Logo => "M12 3a9 9 0 1 1-9 9M12 12L8 8",
            Self::Minus => "M5 12h14",
            Self::Pause => "M8 5v14M16 5v14",
            Self::Play => "M7 4l13 8-13 8z",
            Self::Plus => "M5 12h14M12 5v14",
            Self::Pulse => "M2 12h5l3-8 4 16 3-8h5",
            Self::Refresh => "M4 10a8 8 0 0 1 15-2M20 3v5h-5M20 14a8 8 0 0 1-15 2M4 21v-5h5",
            Self::Right => "M9 5l7 7-7 7",
            Self::Search => "M11 4a7 7 0 1 0 .01 0M16 16l5 5",
            Self::Theme => "M12 3a9 9 0 1 0 .01 0M12 3v18M12 8l7-1M12 13l9-1M12 18l7-1",
            Self::Trash => "M4 7h16M9 7V3h6v4M6 7l1 14h10l1-14",
            Self::Warning => "M12 3l10 18H2zM12 10v4M12 17.5v.01",
        }
    }

    pub fn for_tone(tone: &str) -> Self {
        match tone {
            "good" => Self::Check,
            "busy" | "bad" => Self::Warning,
            "leaving" => Self::Hourglass,
            _ => Self::Info,
        }
    }

    /// Decoration: put the meaning in text beside it.
    pub fn view(self) -> AnyView {
        view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=self.path() /></svg> }
            .into_any()
    }
}

#[component]
pub fn IconButton(icon: Icon, label: &'static str) -> impl IntoView {
    view! {
        <button type="button" class="quiet icon-only" aria-label=label title=label>{icon.view()}</button>
    }
}
