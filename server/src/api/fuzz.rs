//! Seeded fuzzing.
