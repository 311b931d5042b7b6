//! What a source can and cannot see. An answer is only as good as this.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Catalog, GroupKind, Str, Uid};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Coverage {
    pub catalog: Catalog,
    /// Kinds that are not seen in full. A kind in the catalog and not here is complete and current.
    pub limits: BTreeMap<GroupKind, Sight>,
    /// Owners that a loaded file names but does not contain.
    pub unknown_owners: BTreeSet<Uid>,
    /// The objects come from files, which may hold any part of a cluster.
    pub from_files: bool,
    /// The source itself removes an object at its deadline, as the embedded store does. Elsewhere
    /// a pod waits for its kubelet.
    pub ends_graces: bool,
}

/// Why a kind is not seen in full.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Sight {
    /// Its first list has not ended.
    Loading,
    /// Its watch is broken; what is shown may be out of date.
    Stale,
    /// The user may not list it.
    Hidden,
    /// It is watched in these namespaces only.
    Namespaces(Vec<Str>),
}

impl Coverage {
    /// Whether every current object of `kind` in `namespace` is in view, as far as the source goes.
    pub fn sees(&self, kind: &GroupKind, namespace: &str) -> bool {
        match self.limits.get(kind) {
            None => self.catalog.get(kind).is_some(),
            Some(Sight::Namespaces(seen)) => seen.iter().any(|it| it == namespace),
            Some(Sight::Loading | Sight::Stale | Sight::Hidden) => false,
        }
    }

    /// Whether an object that is not in view can be said not to exist.
    pub fn proves_absence(&self, kind: &GroupKind, namespace: &str) -> bool {
        !self.from_files && self.sees(kind, namespace)
    }
}
