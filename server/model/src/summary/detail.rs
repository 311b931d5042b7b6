//! What the rules read from the body of each kind that deletion touches.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Pod, PodSpec};
use crate::json::Lenient;
use crate::{GroupKind, Labels, ObjectKey, Selector, Str, Time, Uid, kinds};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Detail {
    #[default]
    None,
    Pod(Pod),
    Workload(Box<Workload>),
    /// A Service with no selector has its endpoints managed by hand.
    Service {
        selector: Option<Selector>,
    },
    Endpoints {
        service: Str,
        endpoints: Vec<Endpoint>,
    },
    Budget(Box<Budget>),
    Node {
        unschedulable: bool,
    },
    Namespace {
        finalizers: Vec<Str>,
    },
    Definition {
        defines: GroupKind,
    },
    Volume(Box<Volume>),
    /// `service` is `None` for an API that the API server itself serves.
    ApiService {
        service: Option<Box<ObjectKey>>,
    },
    Event(Box<Event>),
}

/// A Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet or Job.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Workload {
    /// The pods that it wants at once.
    pub replicas: i64,
    pub ready: i64,
    pub selector: Option<Selector>,
    pub template_labels: Labels,
    pub template: PodSpec,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Endpoint {
    pub pod: Option<Str>,
    pub ready: bool,
    pub serving: bool,
    pub terminating: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    pub selector: Option<Selector>,
    pub disruptions_allowed: i64,
    pub current_healthy: i64,
    pub desired_healthy: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    pub claim: Option<ObjectKey>,
    pub claim_uid: Option<Uid>,
    pub bound: bool,
    pub reclaim_policy: Str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub about: ObjectKey,
    pub about_uid: Option<Uid>,
    /// The container, where the event is about one.
    pub container: Option<Str>,
    pub reason: Str,
    pub message: Str,
    pub warning: bool,
    /// When it last happened.
    pub at: Option<Time>,
}

impl Detail {
    pub(super) fn read(kind: &GroupKind, object: &Value) -> Self {
        let spec = &object["spec"];
        match (kind.group.as_str(), kind.kind.as_str()) {
            ("", "Pod") => Self::Pod(Pod::read(object)),
            ("apps", "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet")
            | ("batch", "Job")
            | ("", "ReplicationController") => Self::Workload(Workload::read(kind, object).into()),
            ("", "Service") => Self::Service { selector: selector_of_labels(&spec["selector"]) },
            ("discovery.k8s.io", "EndpointSlice") => Self::Endpoints {
                service: object["metadata"]["labels"]["kubernetes.io/service-name"].text().into(),
                endpoints: object["endpoints"].items().iter().map(Endpoint::read).collect(),
            },
            ("policy", "PodDisruptionBudget") => Self::Budget(Budget::read(object).into()),
            ("", "Node") => Self::Node { unschedulable: spec["unschedulable"].is_true() },
            ("", "Namespace") => Self::Namespace { finalizers: spec["finalizers"].strings() },
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::Definition {
                defines: GroupKind::new(spec["group"].text(), spec["names"]["kind"].text()),
            },
            ("", "PersistentVolume") => Self::Volume(Volume::read(object).into()),
            ("apiregistration.k8s.io", "APIService") => Self::ApiService {
                service: reference(&kinds::SERVICE, &spec["service"]).map(Box::new),
            },
            ("", "Event") => Self::Event(Event::read(object).into()),
            _ => Self::None,
        }
    }
}

fn selector_of_labels(labels: &Value) -> Option<Selector> {
    Some(Selector::from_labels(&labels.labels())).filter(|selector| !selector.is_empty())
}

fn reference(kind: &GroupKind, reference: &Value) -> Option<ObjectKey> {
    Some(ObjectKey::new(kind, reference["namespace"].text(), reference["name"].non_empty()?))
}

impl Workload {
    fn read(kind: &GroupKind, workload: &Value) -> Self {
        let (spec, status) = (&workload["spec"], &workload["status"]);
        let (replicas, ready) = match kind.kind.as_str() {
            "DaemonSet" => (status["desiredNumberScheduled"].as_i64().unwrap_or(0), "numberReady"),
            "Job" => (spec["parallelism"].as_i64().unwrap_or(1), "ready"),
            _ => (spec["replicas"].as_i64().unwrap_or(1), "readyReplicas"),
        };
        Self {
            replicas,
            ready: status[ready].as_i64().unwrap_or(0),
            selector: if *kind == kinds::REPLICATION_CONTROLLER {
                selector_of_labels(&spec["selector"])
            } else {
                Selector::from_json(&spec["selector"])
            },
            template_labels: spec["template"]["metadata"]["labels"].labels(),
            template: PodSpec::read(&spec["template"]["spec"]),
        }
    }
}

impl Endpoint {
    fn read(endpoint: &Value) -> Self {
        let (conditions, target) = (&endpoint["conditions"], &endpoint["targetRef"]);
        // Kubernetes reads a missing `ready` as true.
        let ready = conditions["ready"].as_bool().unwrap_or(true);
        Self {
            pod: target["name"].non_empty().filter(|_| target["kind"] == "Pod"),
            ready,
            serving: conditions["serving"].as_bool().unwrap_or(ready),
            terminating: conditions["terminating"].is_true(),
        }
    }
}

impl Budget {
    fn read(budget: &Value) -> Self {
        let count = |field: &str| budget["status"][field].as_i64().unwrap_or(0);
        Self {
            selector: Selector::from_json(&budget["spec"]["selector"]),
            disruptions_allowed: count("disruptionsAllowed"),
            current_healthy: count("currentHealthy"),
            desired_healthy: count("desiredHealthy"),
        }
    }
}

impl Volume {
    fn read(volume: &Value) -> Self {
        let spec = &volume["spec"];
        Self {
            claim: reference(&kinds::CLAIM, &spec["claimRef"]),
            claim_uid: spec["claimRef"]["uid"].non_empty().map(Uid::new),
            bound: volume["status"]["phase"] == "Bound",
            reclaim_policy: spec["persistentVolumeReclaimPolicy"]
                .non_empty()
                .unwrap_or("Retain".into()),
        }
    }
}

impl Event {
    fn read(event: &Value) -> Self {
        let about = &event["involvedObject"];
        let kind = GroupKind::from_api_version(about["apiVersion"].text(), about["kind"].text());
        let container = about["fieldPath"].text().split(['{', '}']).nth(1);
        let times =
            [&event["series"]["lastObservedTime"], &event["eventTime"], &event["lastTimestamp"]];
        Self {
            about: ObjectKey::new(&kind, about["namespace"].text(), about["name"].text()),
            about_uid: about["uid"].non_empty().map(Uid::new),
            container: container.map(Str::new),
            reason: event["reason"].text().into(),
            message: event["message"].text().into(),
            warning: event["type"] == "Warning",
            at: times.into_iter().filter_map(Lenient::time).max(),
        }
    }
}
