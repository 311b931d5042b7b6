//! The rules of deletion, shared by the server and the browser.
//!
//! Nothing here does I/O or reads a clock. The collector acts on [`collect::judge`] and
//! [`deletion::decide`]; the forecast simulates the same two functions.
//!
//! This crate is internal to gracewatch. Its stable parts are those that the `gracewatch` crate
//! re-exports.

pub mod catalog;
pub mod collect;
pub mod command;
pub mod coverage;
pub mod deletion;
pub mod drain;
pub mod evidence;
pub mod finalizers;
#[cfg(test)]
mod fixture;
pub mod forecast;
pub mod graph;
pub mod history;
pub mod identity;
pub mod json;
pub mod kinds;
pub mod lookup;
pub mod owner;
pub mod reconcile;
pub mod rules;
pub mod selector;
pub mod status;
pub mod summary;
pub mod table;
pub mod time;
pub mod view;
pub mod why;
pub mod wire;

pub use catalog::{Catalog, KindInfo};
pub use coverage::Coverage;
pub use deletion::Policy;
pub use graph::Graph;
pub use identity::{GroupKind, ObjectKey, ResourceVersion, Str, Target, Uid};
pub use rules::Rules;
pub use selector::{Labels, Selector};
pub use status::Status;
pub use summary::{Detail, Summary};
pub use time::Time;
pub use view::{Link, View};
