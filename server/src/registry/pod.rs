use gracewatch_model::Time;
use gracewatch_model::json::Lenient;
use gracewatch_model::status::Cause;
use gracewatch_model::summary::DEFAULT_POD_GRACE;
use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;

use super::kind::default_to;
use super::{Kind, Strategy};

pub(super) fn kind() -> Kind {
    Kind::of::<Pod>().returns_deleted().short("po").in_all().status().generation().strategy(&Pods)
}

struct Pods;

impl Strategy for Pods {
    /// The grace that a pod prefers is its own `terminationGracePeriodSeconds`.
    fn fill_defaults(&self, pod: &mut Value) {
        default_to(pod, &["spec", "terminationGracePeriodSeconds"], DEFAULT_POD_GRACE);
        default_to(pod, &["spec", "restartPolicy"], "Always");
    }

    fn on_create(&self, pod: &mut Value, _now: Time) {
        default_to(pod, &["status", "phase"], "Pending");
    }

    fn validate(&self, pod: &Value, _old: Option<&Value>) -> Vec<Cause> {
        let is_empty = pod["spec"]["containers"].items().is_empty();
        Vec::from_iter(
            is_empty.then(|| Cause::required("spec.containers", "a pod needs a container")),
        )
    }
}
