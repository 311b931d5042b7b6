//! How a pod shuts down, and what draining a node does.

mod eviction;
mod exposure;
mod lanes;
mod node;
mod observations;
mod schedule;
pub mod simulation;
#[cfg(test)]
mod tests;
mod timeline;
mod timing;
mod verdict;

pub use self::eviction::{Admission, admit, budgets_of};
pub use self::exposure::Exposure;
pub use self::lanes::{Lane, Lanes, Mark, Moment, Span, Stage};
pub use self::node::{Hindrance, Loss, NodePlan, PlannedEviction, Skip, plan_node};
pub use self::observations::Observations;
pub use self::schedule::{ContainerSchedule, Schedule};
pub use self::timeline::Timeline;
pub use self::timing::{EndpointState, endpoint_state, pool_close, pool_close_delay};
pub use self::verdict::{
    Assessment, Finding, Risk, Verdict, assess_pod, assess_workload, risky_workloads,
};
