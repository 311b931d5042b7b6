//! One module a route.

mod collector;
mod deletions;
mod drains;
mod graph;
mod health;
mod object;
mod objects;
mod overview;
mod timeline;

pub use self::collector::CollectorPage;
pub use self::deletions::DeletionsPage;
pub use self::drains::DrainsPage;
pub use self::graph::GraphPage;
pub use self::health::HealthPage;
pub use self::object::ObjectPage;
pub use self::objects::ObjectsPage;
pub use self::overview::OverviewPage;
pub use self::timeline::TimelinePage;
