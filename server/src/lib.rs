//! gracewatch's store and garbage collector, for programs that embed them.
//!
//! Open a [`Store`], build a [`Collector`] from it and a [`Purger`], and run it. `examples/collector.rs`
//! makes every call. With `default-features = false` this builds without the dashboard.

// Without the command line, only the store and the collector are reached.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
mod broadcast;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod clock;
mod controllers;
mod demo;
mod embedded;
mod feed;
mod files;
#[cfg(test)]
mod fuzz;
mod gc;
mod metrics;
mod mirror;
mod net;
mod node_drain;
mod redact;
mod registry;
mod source;
mod store;
#[cfg(feature = "cli")]
mod web;

pub use gracewatch_model::{GroupKind, ObjectKey, Policy, ResourceVersion, Rules, Status, Uid};

pub use self::gc::{BlobStorage, Collector, PassError, PurgeError, Purger, RulesError, read_rules};
pub use self::store::{DeleteOptions, OpenError, Store, StoreOptions};
