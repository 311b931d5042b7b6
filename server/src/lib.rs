//! The gracewatch server, as a library.

pub mod files;
