//! The gracewatch server, as a library.
