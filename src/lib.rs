//! The gracewatch dashboard.
