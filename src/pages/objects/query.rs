//! The table's query, as the address spells it: `?q=&ns=&kind=&status=&sort=`.

use gracewatch_model::kinds;
use gracewatch_model::summary::Tone;
use leptos::prelude::*;

use crate::components::{use_filter, use_kind};
use crate::state::rows::{Column, Query};
use crate::state::search::{Filter, Standing};
use crate::url::use_nav;

pub const STANDINGS: [(&str, &str, Standing); 4] = [
    ("terminating", "Terminating", Standing::Terminating),
    ("failing", "Failing", Standing::Toned(Tone::Bad)),
    ("waiting", "Not ready", Standing::Toned(Tone::Busy)),
    ("healthy", "Healthy", Standing::Toned(Tone::Good)),
];

pub const COLUMNS: [(&str, &str, Column); 6] = [
    ("name", "Name", Column::Name),
    ("kind", "Kind", Column::Kind),
    ("namespace", "Namespace", Column::Namespace),
    ("status", "Status", Column::Status),
    ("node", "Node", Column::Node),
    ("age", "Age", Column::Age),
];

fn look_up<T: Copy>(table: &[(&str, &str, T)], value: &str) -> Option<T> {
    table.iter().find(|it| it.0 == value).map(|it| it.2)
}

pub fn use_query() -> Memo<Query> {
    let (nav, filter) = (use_nav(), use_filter());
    let (kind, status, sort) = (use_kind(), nav.param("status"), nav.param("sort"));
    Memo::new(move |before: Option<&Query>| {
        // On the way out, the next page's address would throw away rows that Back can use again.
        if let Some(before) =
            before.filter(|_| nav.path().read().trim_end_matches('/') != "/objects")
        {
            return before.clone();
        }
        let kind = kind.get();
        // Events are about other objects, and would drown them.
        let except_kind = kind.is_none().then_some(kinds::EVENT);
        let standing = look_up(&STANDINGS, &status.read());
        let sort = sort.get();
        Query {
            filter: Filter { kind, except_kind, standing, ..filter.get() },
            column: look_up(&COLUMNS, sort.trim_start_matches('-')).unwrap_or_default(),
            descending: sort.starts_with('-'),
        }
    })
}
