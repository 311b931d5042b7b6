//! From moments to places along a track.

use gracewatch_model::Time;
use gracewatch_model::time::span;
use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Scale {
    pub(super) from: Time,
    pub(super) to: Time,
}

impl Scale {
    /// From 0 to 1. A moment outside the scale is at its edge.
    pub(super) fn fraction(self, at: Time) -> f64 {
        (at.millis_since(self.from) as f64 / self.to.millis_since(self.from).max(1) as f64)
            .clamp(0.0, 1.0)
    }

    pub(super) fn left(self, at: Time) -> String {
        percent(self.fraction(at))
    }

    /// A bar with a label. `class` gives its tone and its look.
    pub(super) fn bar(self, from: Time, to: Time, class: &str, label: &'static str) -> AnyView {
        let width = percent((self.fraction(to) - self.fraction(from)).max(0.0));
        view! { <span class=format!("drain-bar {class}") style:left=self.left(from) style:width=width title=label>{label}</span> }.into_any()
    }

    /// Round spans since `origin`, about six of them.
    pub(super) fn ticks(self, origin: Time) -> AnyView {
        const STEPS: [i64; 12] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
        let seconds = self.to.seconds_since(origin).max(0);
        let step = STEPS
            .into_iter()
            .find(|step| seconds / step <= 6)
            .unwrap_or(seconds / 3600 / 3 * 3600)
            .max(1);
        let tick = |index: i64| {
            view! { <span class="drain-tick" style:left=self.left(origin.plus_seconds(index * step))>{span(index * step)}</span> }
        };
        (0..=seconds / step).map(tick).collect_view().into_any()
    }
}

fn percent(fraction: f64) -> String {
    let hundredths = (fraction * 10_000.0) as u32;
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}
