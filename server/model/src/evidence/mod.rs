//! Whether the things that a deletion depends on still work: nodes, Services and webhooks.

mod webhooks;

pub use self::webhooks::{BrokenWebhook, Webhooks, broken_conversion};
use crate::{Detail, Link, ObjectKey, Summary, Time, View, kinds};

/// How long a Lease must have been expired before its holder counts as gone. A dump is not taken
/// in one instant.
const LEASE_SLACK_SECONDS: i64 = 120;

/// How sure it is that an object which is not in view does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    Proven,
    /// The files hold its neighbours, so they would probably hold it too.
    Inferred,
    Unknown,
}

impl Absence {
    pub fn of(view: &dyn View, key: &ObjectKey) -> Self {
        let coverage = view.coverage();
        if coverage.proves_absence(&key.kind, &key.namespace) {
            return Self::Proven;
        }
        // Only a dump of all namespaces has both `default` and others.
        let has_neighbours = view.list(&key.kind, Some(&key.namespace)).next().is_some()
            || (view.list(&key.kind, Some("default")).next().is_some()
                && view.list(&key.kind, None).any(|it| it.namespace != "default"));
        if coverage.from_files && has_neighbours { Self::Inferred } else { Self::Unknown }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeState {
    Ready,
    NotReady,
    /// Its kubelet has stopped reporting, at this time if that is known.
    Silent(Option<Time>),
    Missing(Absence),
}

impl NodeState {
    pub fn of(view: &dyn View, name: &str, now: Time) -> Self {
        let Some(node) = view.find(&kinds::NODE, "", name) else {
            return Self::Missing(Absence::of(view, &ObjectKey::new(&kinds::NODE, "", name)));
        };
        let ready = node.condition("Ready");
        if let Some(ready) = ready.filter(|ready| ready.holds.is_none()) {
            return Self::Silent(ready.since);
        }
        let heartbeat = view.find(&kinds::LEASE, "kube-node-lease", name);
        match heartbeat.and_then(|lease| lapsed(view, lease, now)) {
            Some(since) => Self::Silent(Some(since)),
            None if ready.is_some_and(|ready| ready.holds == Some(false)) => Self::NotReady,
            None => Self::Ready,
        }
    }
}

/// When a Lease expired, if that was long enough ago to mean that its holder is gone.
pub fn lapsed(view: &dyn View, lease: &Summary, now: Time) -> Option<Time> {
    let Detail::Lease { expires: Some(expires) } = lease.detail else { return None };
    // Nothing renews the Leases that were loaded into the embedded store.
    let coverage = view.coverage();
    let is_current = coverage.sees(&kinds::LEASE, &lease.namespace) && !coverage.ends_graces;
    (is_current && now.seconds_since(expires) > LEASE_SLACK_SECONDS).then_some(expires)
}

/// Why a Service cannot answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    NoEndpoints,
    Missing,
    NotInFiles,
}

impl Outage {
    /// `None` when the Service has a ready endpoint, or when that cannot be told.
    pub fn of(view: &dyn View, key: &ObjectKey) -> Option<Self> {
        let Some(service) = view.by_key(key) else {
            return match Absence::of(view, key) {
                Absence::Proven => Some(Self::Missing),
                Absence::Inferred => Some(Self::NotInFiles),
                Absence::Unknown => None,
            };
        };
        let mut slices = view.linked(&Link::About(key.clone())).filter_map(|it| match &it.detail {
            Detail::Endpoints { endpoints, .. } => Some(endpoints),
            _ => None,
        });
        if let Some(first) = slices.next() {
            let is_up = [first].into_iter().chain(slices).flatten().any(|it| it.ready);
            return (!is_up).then_some(Self::NoEndpoints);
        }
        let Detail::Service { selector: Some(selector) } = &service.detail else { return None };
        let is_up = view.pods_matching(&key.namespace, selector).any(|pod| is_serving(pod));
        let is_known = Absence::of(view, &ObjectKey::new(&kinds::POD, &key.namespace, ""));
        (!is_up && is_known != Absence::Unknown).then_some(Self::NoEndpoints)
    }

    pub fn explain(self) -> &'static str {
        match self {
            Self::NoEndpoints => "has no ready endpoints",
            Self::Missing => "does not exist",
            Self::NotInFiles => "is not in the files, so it probably does not exist",
        }
    }
}

/// Whether a Service that selects this pod sends it traffic. A manifest's pod counts.
pub fn is_serving(object: &Summary) -> bool {
    !object.is_deleting()
        && object.pod().is_some_and(|pod| !pod.is_finished() && pod.ready != Some(false))
}
