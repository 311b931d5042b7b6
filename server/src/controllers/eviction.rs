//! Eviction: a deletion that the pod's disruption budget may refuse.

use gracewatch_model::drain::{self, Admission};
use gracewatch_model::reconcile::set_condition;
use gracewatch_model::status::Cause;
use gracewatch_model::summary::Budget;
use gracewatch_model::{ObjectKey, Status, Summary, kinds};

use super::budget;
use crate::store::{DeleteOptions, Snapshot, Txn, check_preconditions};

/// Evicts a pod. The budget is counted in the same transaction as the deletion, so two evictions
/// can never spend one disruption.
pub(crate) fn evict(txn: &mut Txn, key: &ObjectKey, options: &DeleteOptions) -> Result<(), Status> {
    let (pod, now) = (txn.view().require(key)?.summary.clone(), txn.now());
    check_preconditions(&pod, options.uid.as_ref(), options.version.as_ref())?;
    if key.kind != kinds::POD {
        return Err(Status::bad_request(format!("{key} is not a pod, so it cannot be evicted")));
    }
    check_budget(txn.view(), &pod)?;
    if !pod.is_deleting() {
        let (reason, message) = ("EvictionByEvictionAPI", "Eviction API: evicting");
        txn.edit(key, |pod| set_condition(pod, "DisruptionTarget", true, reason, message, now))?;
    }
    txn.delete(key, &DeleteOptions { version: None, ..options.clone() }).map(drop)
}

fn check_budget(view: &Snapshot, pod: &Summary) -> Result<(), Status> {
    let standing = |it: &Summary| budget::standing(view, it, &view.get(&it.key())?.value()["spec"]);
    match drain::admit(view, pod, standing) {
        Admission::Free | Admission::Spends(_) => Ok(()),
        Admission::Ambiguous(_) => Err(Status::internal(
            "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
        )),
        Admission::Refused(budget) => {
            let counts = |it: Budget| (it.desired_healthy, it.current_healthy);
            let (desired, current) = standing(budget).map(counts).unwrap_or_default();
            // Clients look for the words that Kubernetes uses.
            let message = "Cannot evict pod as it would violate the pod's disruption budget.";
            let cause = format!(
                "The disruption budget {} needs {desired} healthy pods and has {current} currently",
                budget.name
            );
            Err(Status::new(429, "TooManyRequests", message).with_cause(Cause::new(
                "DisruptionBudget",
                "",
                cause,
            )))
        }
    }
}
