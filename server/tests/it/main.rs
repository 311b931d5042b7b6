//! Tests of the built binary, through its command line and its two listeners.

#![allow(clippy::unwrap_used, dead_code)]

mod support;
