//! Reading the recent past: what one change did, which deletions belong together, and how things
//! stood at a moment. Events are given oldest first.

mod account;
mod story;
#[cfg(test)]
mod tests;
mod travel;

pub use self::account::{Account, Import, account, is_recovery};
pub use self::story::{Cascade, Chapter, Fate, Story, cascades, story};
pub use self::travel::{Step, horizon, is_exact, travel};
