//! Conditions in an object's status.

use serde_json::{Value, json};

use super::{Patch, StalledChange};
use crate::Time;
use crate::json::{Lenient, entry, take};

/// The controller is working toward the spec.
pub const RECONCILING: &str = "Reconciling";
/// The controller has given up until the spec changes.
pub const STALLED: &str = "Stalled";

/// Adds or updates a condition. Its transition time moves only when its status does.
pub fn set_condition(
    object: &mut Value,
    name: &str,
    holds: bool,
    reason: &str,
    message: &str,
    now: Time,
) {
    let status = if holds { "True" } else { "False" };
    let conditions = entry(object, &["status", "conditions"]);
    let mut all = conditions.items().to_vec();
    if !all.iter().any(|it| it["type"] == name) {
        all.push(json!({"type": name}));
    }
    for condition in all.iter_mut().filter(|it| it["type"] == name) {
        if condition["status"] != status {
            condition["status"] = status.into();
            condition["lastTransitionTime"] = now.to_string().into();
        }
        for (field, text) in [("reason", reason), ("message", message)] {
            if condition[field].text() != text {
                condition[field] = text.into();
            }
        }
    }
    *conditions = all.into();
}

pub fn remove_condition(object: &mut Value, name: &str) {
    let Some(Value::Array(all)) = object.pointer_mut("/status/conditions") else { return };
    let before = all.len();
    all.retain(|it| it["type"] != name);
    if all.is_empty() && before > 0 {
        take(object, &["status", "conditions"]);
    }
}

pub fn mark_reconciling(object: &mut Value, reason: &str, message: &str, now: Time) {
    set_condition(object, RECONCILING, true, reason, message, now);
}

impl Patch {
    pub fn apply(&self, object: &mut Value, now: Time) {
        if self.remove_reconciling {
            remove_condition(object, RECONCILING);
        }
        match &self.stalled {
            StalledChange::Untouched => {}
            StalledChange::Remove => remove_condition(object, STALLED),
            StalledChange::Set { reason, message } => {
                set_condition(object, STALLED, true, reason, message, now)
            }
        }
        if self.set_observed_generation
            && let Some(generation) = object["metadata"]["generation"].as_i64()
        {
            *entry(object, &["status", "observedGeneration"]) = generation.into();
        }
    }
}

/// Whether `old` carries one of the `failures` and `new` carries none.
pub fn has_recovered(old: &Value, new: &Value, failures: &[&str]) -> bool {
    let fails = |object: &Value| {
        let mut conditions = object["status"]["conditions"].items().iter();
        conditions.any(|it| failures.contains(&it["type"].text()))
    };
    fails(old) && !fails(new)
}
