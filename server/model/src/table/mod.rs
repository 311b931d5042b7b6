//! Objects in searchable order, kept up one change at a time.

mod cluster;
pub mod rows;
pub mod search;
#[cfg(test)]
mod tests;

pub use self::cluster::Cluster;
