//! The gracewatch server, as a library.

#![allow(dead_code, unused_imports)]

mod api;
mod broadcast;
mod clock;
mod feed;
mod files;
mod metrics;
mod mirror;
mod net;
mod redact;
mod registry;
mod source;
mod store;

pub use gracewatch_model::{GroupKind, ObjectKey, Policy, ResourceVersion, Status, Uid};

pub use self::store::{DeleteOptions, OpenError, Store, StoreOptions};
