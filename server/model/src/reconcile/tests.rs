use serde_json::{Value, json};

use super::Outcome::{Empty, Requeue, Success};
use super::*;
use crate::json::Lenient;

const INTERVAL: Duration = Duration::from_secs(60);
const ANY: &[Outcome] = &[Empty, Requeue, Success];

fn object(conditions: &[&str]) -> Value {
    let conditions: Vec<_> = conditions
        .iter()
        .map(|name| json!({"type": name, "status": "True", "reason": "Old"}))
        .collect();
    json!({"metadata": {"generation": 2}, "status": {"observedGeneration": 1, "conditions": conditions}})
}

/// `left` is what remains of the conditions `Reconciling=Old` and `Stalled=Old`.
#[track_caller]
fn check(
    kind: Option<ErrorKind>,
    outcomes: &[Outcome],
    next: NextRun,
    reported: bool,
    left: &str,
    observed: bool,
) {
    for outcome in outcomes {
        let error = kind.map(|kind| Error::new(kind, "New", "why"));
        let conclusion = conclude(*outcome, error.clone(), &AlwaysRequeue { interval: INTERVAL });
        assert_eq!(conclusion.next_run, next, "{outcome:?}");
        assert_eq!(conclusion.reported, error.filter(|_| reported), "{outcome:?}");
        let mut object = object(&[RECONCILING, STALLED]);
        conclusion.patch.apply(&mut object, Time::default());
        let conditions = object["status"]["conditions"].items().iter();
        let conditions: Vec<_> =
            conditions.map(|it| format!("{}={}", it["type"].text(), it["reason"].text())).collect();
        assert_eq!(conditions.join(" "), left, "{outcome:?}");
        assert_eq!(object["status"]["observedGeneration"] == 2, observed, "{outcome:?}");
    }
}

#[test]
fn success_runs_again_after_the_interval() {
    check(None, &[Success], NextRun::After(INTERVAL), false, "", true);
}

#[test]
fn empty_never_runs_again() {
    check(None, &[Empty], NextRun::Never, false, "Reconciling=Old", true);
}

#[test]
fn requeue_runs_again_at_once() {
    check(None, &[Requeue], NextRun::AtOnce, false, "Reconciling=Old", false);
}

#[test]
fn stalling_with_empty_stalls() {
    check(Some(ErrorKind::Stalling), &[Empty], NextRun::Never, false, "Stalled=New", true);
}

#[test]
fn stalling_with_another_result_is_a_failure() {
    let left = "Reconciling=Old Stalled=Old";
    check(Some(ErrorKind::Stalling), &[Requeue, Success], NextRun::BackOff, true, left, false);
}

#[test]
fn waiting_runs_again_after_its_delay_or_the_interval() {
    for (delay, after) in
        [(Duration::from_secs(7), Duration::from_secs(7)), (Duration::ZERO, INTERVAL)]
    {
        check(
            Some(ErrorKind::Waiting(delay)),
            ANY,
            NextRun::After(after),
            false,
            "Reconciling=Old",
            false,
        );
    }
}

#[test]
fn an_ignorable_error_is_a_success() {
    check(Some(ErrorKind::Ignorable), ANY, NextRun::After(INTERVAL), false, "", true);
}

#[test]
fn any_other_error_backs_off_whatever_the_result() {
    check(Some(ErrorKind::Other), ANY, NextRun::BackOff, true, "Reconciling=Old", false);
}

#[test]
fn the_result_that_requeues_sooner_wins() {
    for (sooner, later) in [(Requeue, Success), (Requeue, Empty), (Success, Empty)] {
        assert_eq!((sooner.soonest(later), later.soonest(sooner)), (sooner, sooner));
    }
}

#[test]
fn a_failure_has_recovered_once_no_named_condition_is_left() {
    let recovered = |old, new| has_recovered(&object(old), &object(new), &["A", "B"]);
    assert!(recovered(&["A", "B"], &["C"]));
    assert!(!recovered(&["A"], &["B"]));
    assert!(!recovered(&["C"], &[]));
}

#[test]
fn a_transition_time_moves_only_with_the_status() {
    let mut object = json!({});
    let mut set = |holds, second| {
        set_condition(&mut object, "Ready", holds, "Why", "", Time::from_seconds(second));
        object["status"]["conditions"][0]["lastTransitionTime"].time()
    };
    let times = [set(true, 1), set(true, 2), set(false, 3)];
    assert_eq!(times, [1, 1, 3].map(|it| Some(Time::from_seconds(it))));
}
