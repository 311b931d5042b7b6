//! How a pod shuts down.

mod timing;

pub use self::timing::{EndpointState, endpoint_state, pool_close, pool_close_delay};
