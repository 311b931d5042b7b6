//! What a pod's shutdown depends on.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Str;
use crate::json::{Lenient, is_default};

/// The grace of a pod that names none.
pub const DEFAULT_POD_GRACE: i64 = 30;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pod {
    pub spec: PodSpec,
    pub phase: Phase,
    /// The Ready condition; `None` when there is none.
    pub ready: Option<bool>,
    pub has_ip: bool,
}

/// The same for a pod and for a workload's template.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    /// `terminationGracePeriodSeconds`
    pub grace: i64,
    /// `spec.containers`, then the sidecars in the order in which they start.
    pub containers: Vec<Container>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: Str,
    /// An init container with `restartPolicy: Always`.
    #[serde(skip_serializing_if = "is_default")]
    pub sidecar: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pre_stop: Hook,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Hook {
    #[default]
    None,
    /// The `sleep` action, in seconds.
    Sleep(i64),
    /// An exec or httpGet hook: its length cannot be known.
    Opaque,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
    Unknown,
}

impl Pod {
    pub(super) fn read(pod: &Value) -> Self {
        let status = &pod["status"];
        let ready = status["conditions"].items().iter().find(|it| it["type"] == "Ready");
        Self {
            spec: PodSpec::read(&pod["spec"]),
            phase: match status["phase"].text() {
                "Running" => Phase::Running,
                "Succeeded" => Phase::Succeeded,
                "Failed" => Phase::Failed,
                "Unknown" => Phase::Unknown,
                _ => Phase::Pending,
            },
            ready: ready.map(|condition| condition["status"] == "True"),
            has_ip: !status["podIP"].text().is_empty(),
        }
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }
}

impl PodSpec {
    pub(super) fn read(spec: &Value) -> Self {
        let main = spec["containers"].items().iter().map(|it| Container::read(it, false));
        let sidecars = spec["initContainers"].items().iter();
        let sidecars = sidecars.filter(|it| it["restartPolicy"] == "Always");
        Self {
            grace: spec["terminationGracePeriodSeconds"].as_i64().unwrap_or(DEFAULT_POD_GRACE),
            containers: main.chain(sidecars.map(|it| Container::read(it, true))).collect(),
        }
    }
}

impl Container {
    fn read(container: &Value, sidecar: bool) -> Self {
        let hook = &container["lifecycle"]["preStop"];
        let pre_stop = if hook["sleep"].is_object() {
            Hook::Sleep(hook["sleep"]["seconds"].as_i64().unwrap_or(0).max(0))
        } else if hook["exec"].is_object() || hook["httpGet"].is_object() {
            Hook::Opaque
        } else {
            Hook::None
        };
        Self { name: container["name"].text().into(), sidecar, pre_stop }
    }
}
