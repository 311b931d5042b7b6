//! The kinds that the embedded store serves.
//!
//! A kind with rules of its own has a module with a `kind` function (`kinds`, for a family) and a
//! [`Strategy`]. Every other kind is stored as it comes.

mod budget;
mod claim;
mod config_map;
mod definition;
mod job;
mod kind;
mod metadata;
mod namespace;
mod plain;
mod pod;
mod pod_spec;
mod proofread;
pub(crate) mod schema;
mod secret;
mod service;
mod volume;
mod workload;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use gracewatch_model::{Catalog, GroupKind};

pub(crate) use self::definition::defined_kind;
pub(crate) use self::kind::{Kind, NameRule, Strategy};
pub(crate) use self::metadata::validate_metadata;
pub(crate) use self::proofread::proofread;

static BUILTIN: LazyLock<Registry> = LazyLock::new(|| {
    let with_rules = [
        budget::kind(),
        claim::kind(),
        config_map::kind(),
        definition::kind(),
        namespace::kind(),
        pod::kind(),
        secret::kind(),
        service::kind(),
        volume::kind(),
    ];
    let kinds =
        with_rules.into_iter().chain(job::kinds()).chain(workload::kinds()).chain(plain::kinds());
    Registry(kinds.map(|kind| (kind.info.kind.clone(), Arc::new(kind))).collect())
});

/// The kinds of Kubernetes itself.
pub(crate) fn builtin_catalog() -> Catalog {
    BUILTIN.catalog()
}

#[derive(Clone)]
pub(crate) struct Registry(BTreeMap<GroupKind, Arc<Kind>>);

impl Registry {
    pub(crate) fn builtin() -> Self {
        BUILTIN.clone()
    }

    pub(crate) fn get(&self, kind: &GroupKind) -> Option<&Arc<Kind>> {
        self.0.get(kind)
    }

    /// The kind behind a URL.
    pub(crate) fn route(&self, group: &str, version: &str, plural: &str) -> Option<&Arc<Kind>> {
        self.iter().find(|kind| kind.is_at(group, version, plural))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Kind>> {
        self.0.values()
    }

    pub(crate) fn catalog(&self) -> Catalog {
        self.iter().map(|kind| kind.info.clone()).collect()
    }

    /// Adds or replaces a custom kind. A built-in kind cannot be replaced.
    pub(crate) fn define(&mut self, kind: Kind) {
        if !is_builtin(&kind.info.kind) {
            self.0.insert(kind.info.kind.clone(), Arc::new(kind));
        }
    }

    pub(crate) fn undefine(&mut self, kind: &GroupKind) {
        if !is_builtin(kind) {
            self.0.remove(kind);
        }
    }
}

pub(crate) fn is_builtin(kind: &GroupKind) -> bool {
    BUILTIN.0.contains_key(kind)
}
