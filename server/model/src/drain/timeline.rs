//! One pod's shutdown in lanes: what was planned, beside what was seen.

use std::sync::Arc;

use super::observations::{Record, Seen, Sighting, is_about_shutdown};
use super::simulation::{self, Act};
use super::verdict::{assess, forced, killed, stated_kill};
use super::{
    Assessment, ContainerSchedule, EndpointState, Exposure, Finding, Schedule, pool_close,
};
use crate::summary::{self, Pod};
use crate::{Detail, Link, ObjectKey, Str, Summary, Time, View, kinds};

/// How long after a pod has gone a slice's change is still taken to be about it.
const SLICE_LAG_SECONDS: i64 = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeline {
    /// Its latest state.
    pub pod: Arc<Summary>,
    pub requested: Time,
    pub deadline: Time,
    pub pool_close: Time,
    pub gone: Option<Mark>,
    /// Whether its node carries the label of a simulated one.
    pub simulated: bool,
    pub exposure: Exposure,
    pub endpoint: Lane,
    pub containers: Vec<Lane>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lane {
    pub name: Str,
    pub sidecar: bool,
    pub planned: Vec<Span>,
    /// In order. An inferred mark may lie in the future.
    pub marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub stage: Stage,
    pub from: Time,
    pub to: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Endpoint(EndpointState),
    PreStop,
    /// An exec or httpGet hook, with SIGTERM at some point in it.
    OpaqueHook,
    /// A sidecar, until the other containers have exited.
    Waiting,
    /// Between SIGTERM and the exit.
    Stopping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub at: Time,
    pub moment: Moment,
    /// Worked out, and not reported by anything.
    pub inferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Moment {
    /// A slice marked the endpoint as terminating.
    Draining,
    PoolClosed,
    NotReady,
    /// A slice no longer lists the endpoint.
    Removed,
    /// The kubelet began to stop the container, with its hook if it has one.
    StopBegan,
    HookFailed,
    Sigterm,
    Exited(i64),
    Sigkill,
    Gone,
}

impl Stage {
    pub fn label(self) -> &'static str {
        match self {
            Self::Endpoint(state) => state.as_str(),
            Self::PreStop => "preStop",
            Self::OpaqueHook => "preStop of unknown length, then SIGTERM",
            Self::Waiting => "waits for the others",
            Self::Stopping => "after SIGTERM",
        }
    }
}

impl Moment {
    pub fn label(self) -> String {
        match self {
            Self::Draining => "endpoint terminating",
            Self::PoolClosed => "pool close",
            Self::NotReady => "not ready",
            Self::Removed => "endpoint removed",
            Self::StopBegan => "stop began",
            Self::HookFailed => "preStop failed",
            Self::Sigterm => "SIGTERM",
            Self::Exited(code) => return format!("exit {code}"),
            Self::Sigkill => "SIGKILL",
            Self::Gone => "gone",
        }
        .into()
    }

    /// Whether nothing follows it in its lane.
    fn is_end(self) -> bool {
        matches!(self, Self::Removed | Self::Exited(_) | Self::Sigkill)
    }
}

impl Lane {
    /// The stages that the marks up to `now` bear out.
    pub fn observed(&self, now: Time) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for mark in self.marks.iter().take_while(|mark| mark.at <= now) {
            let stage = match mark.moment {
                Moment::Draining => Some(Stage::Endpoint(EndpointState::Draining)),
                Moment::PoolClosed | Moment::NotReady => {
                    Some(Stage::Endpoint(EndpointState::Unhealthy))
                }
                Moment::StopBegan => self.planned.first().map(|span| span.stage),
                Moment::Sigterm | Moment::HookFailed => Some(Stage::Stopping),
                _ => None,
            };
            match spans.last_mut() {
                Some(last) if Some(last.stage) == stage => continue,
                // A slow slice may report the start of the drain after the pools have closed.
                Some(_) if mark.moment == Moment::Draining => continue,
                Some(last) => last.to = mark.at,
                None => {}
            }
            let Some(stage) = stage else { break };
            spans.push(Span { stage, from: mark.at, to: now });
        }
        spans.retain(|span| span.from < span.to);
        spans
    }

    pub fn end(&self) -> Option<&Mark> {
        self.marks.iter().find(|mark| mark.moment.is_end())
    }

    fn time_of(&self, moment: Moment) -> Option<Time> {
        self.marks.iter().find(|mark| mark.moment == moment).map(|mark| mark.at)
    }

    fn plan(&mut self, stage: Stage, from: Time, to: Time) {
        if from < to {
            self.planned.push(Span { stage, from, to });
        }
    }

    /// The first report of a moment stands.
    fn mark(&mut self, at: Time, moment: Moment, inferred: bool) {
        if self.time_of(moment).is_none() {
            self.marks.push(Mark { at, moment, inferred });
            self.marks.sort_by_key(|mark| (mark.at, mark.moment));
        }
    }
}

impl Timeline {
    pub(super) fn new(
        view: &(impl View + ?Sized),
        record: &Record,
        sightings: &[Sighting],
    ) -> Option<Self> {
        let (first, last, mark) = (&record.first.1, &record.last.1, record.mark);
        let pod = last.pod()?;
        let schedule = Schedule::new(&pod.spec, mark.allowed_seconds());
        let at = |second| mark.requested.plus_seconds(second);
        let marked = Summary { deletion: Some(mark), ..(**last).clone() };
        let events = events_about(view, last, sightings, mark.requested);
        let lanes = schedule.containers.iter();
        let mut timeline = Self {
            pod: last.clone(),
            requested: mark.requested,
            deadline: mark.deadline,
            pool_close: pool_close(&marked).unwrap_or(at(schedule.pool_close)),
            gone: record.gone.map(|(at, inferred)| Mark { at, moment: Moment::Gone, inferred }),
            simulated: simulation::is_on_simulated_node(view, last),
            exposure: Exposure::default(),
            endpoint: Lane::default(),
            containers: lanes.map(|it| container_lane(it, mark.requested, pod, &events)).collect(),
        };
        timeline.fill_endpoint(record, &events, at(schedule.sigkill()));
        timeline.exposure = timeline.follow_slices(view, first, sightings);
        Some(timeline)
    }

    /// The verdict, in the light of what was seen.
    pub fn assessment(&self) -> Assessment {
        let blank = Pod::default();
        let pod = self.pod.pod().unwrap_or(&blank);
        let grace = self.deadline.seconds_since(self.requested);
        let known = [self.seen_kill(pod, grace), self.seen_force(pod)];
        assess(&pod.spec, grace, &self.exposure, known.into_iter().flatten())
    }

    fn fill_endpoint(&mut self, record: &Record, events: &[&summary::Event], end: Time) {
        let was_ready = record.first.1.pod().is_some_and(|pod| pod.ready == Some(true));
        let close = if was_ready { self.pool_close } else { self.requested };
        let lane = &mut self.endpoint;
        lane.plan(Stage::Endpoint(EndpointState::Draining), self.requested, close);
        lane.plan(Stage::Endpoint(EndpointState::Unhealthy), close, end);
        if let Some(at) = record.unready {
            lane.mark(at, Moment::NotReady, false);
        }
        let reported =
            events.iter().find(|it| it.reason == Act::PoolClosed.reason()).and_then(|it| it.at);
        if !was_ready {
            lane.mark(self.requested, Moment::NotReady, true);
        } else if self.gone.is_none_or(|gone| close <= gone.at) {
            lane.mark(reported.unwrap_or(close), Moment::PoolClosed, reported.is_none());
        }
    }

    /// Marks what the slices showed. That also tells how exposed the pod was at the time, which the
    /// present state of the cluster no longer does.
    fn follow_slices(
        &mut self,
        view: &(impl View + ?Sized),
        pod: &Summary,
        sightings: &[Sighting],
    ) -> Exposure {
        let until = self.gone.map(|gone| gone.at.plus_seconds(SLICE_LAG_SECONDS));
        let since = self.requested.plus_seconds(-1).max(pod.created.unwrap_or_default());
        let mut seen = Exposure::default();
        for sighting in
            sightings.iter().filter(|it| it.at >= since && until.is_none_or(|end| it.at <= end))
        {
            let Seen::Endpoint { service, removed, left_none_ready, late } = &sighting.what else {
                continue;
            };
            self.endpoint.mark(
                sighting.at,
                if *removed { Moment::Removed } else { Moment::Draining },
                *late,
            );
            if !seen.services.contains(service) {
                seen.services.push(service.clone());
                // One slice speaks for the whole Service only when there is no other.
                let slices = view.linked(&Link::About(ObjectKey::new(
                    &kinds::SERVICE,
                    &pod.namespace,
                    service,
                )));
                if *left_none_ready
                    && slices.filter(|it| it.kind == kinds::ENDPOINT_SLICE).count() <= 1
                {
                    seen.last_of.push(service.clone());
                }
            }
        }
        if self.endpoint.time_of(Moment::NotReady) != Some(self.requested) {
            self.endpoint.mark(self.requested, Moment::Draining, true);
        }
        if !seen.services.is_empty() {
            seen.services.sort();
            return seen;
        }
        let mut present = Exposure::of_pod(view, pod);
        present.last_of.retain(|_| self.gone.is_none());
        present
    }

    fn seen_kill(&self, pod: &Pod, grace: i64) -> Option<Finding> {
        let mut kills =
            self.containers.iter().filter_map(|it| Some((&it.name, it.time_of(Moment::Sigkill)?)));
        let Some((name, at)) = kills.next() else {
            let all_exited = self.containers.iter().all(|lane| lane.end().is_some());
            return stated_kill(&pod.spec, grace).filter(|_| !all_exited);
        };
        let second = at.seconds_since(self.requested);
        Some(killed(format!("Container {name} was still running at {second} s, and was killed")))
    }

    /// A kubelet reports the end of the containers before it removes a pod early.
    fn seen_force(&self, pod: &Pod) -> Option<Finding> {
        let gone =
            self.gone.filter(|gone| !gone.inferred && gone.at < self.deadline.plus_seconds(-1))?;
        let has_stopped =
            pod.is_finished() || self.containers.iter().any(|lane| lane.end().is_some());
        let second = gone.at.seconds_since(self.requested);
        (!has_stopped).then(|| {
            forced(&format!(
                "The pod was removed at {second} s, before any container was seen to stop"
            ))
        })
    }

    /// The last moment that is planned or was seen.
    pub fn end(&self) -> Time {
        let lanes = self.containers.iter().chain([&self.endpoint]);
        let planned = lanes.filter_map(|lane| lane.planned.last()).map(|span| span.to);
        planned.chain(self.gone.map(|gone| gone.at)).fold(self.deadline, Time::max)
    }
}

/// The Events of this shutdown, from the view and from the past, the earliest first.
fn events_about<'a>(
    view: &'a (impl View + ?Sized),
    pod: &Summary,
    sightings: &'a [Sighting],
    requested: Time,
) -> Vec<&'a summary::Event> {
    let past = sightings.iter().filter_map(|sighting| match &sighting.what {
        Seen::Event(event) => Some(event),
        Seen::Endpoint { .. } => None,
    });
    let all = view.linked(&Link::About(pod.key())).chain(past).filter_map(|it| match &it.detail {
        Detail::Event(event) => Some(&**event),
        _ => None,
    });
    // An earlier `Killing` is a restart after a failed probe.
    let mut events: Vec<_> = all
        .filter(|it| it.about_uid.as_ref().is_none_or(|uid| *uid == pod.uid))
        .filter(|it| is_about_shutdown(&it.reason) && it.at >= Some(requested.plus_seconds(-1)))
        .collect();
    events.sort_by_key(|event| event.at);
    events
}

fn container_lane(
    plan: &ContainerSchedule,
    requested: Time,
    pod: &Pod,
    events: &[&summary::Event],
) -> Lane {
    let at = |second| requested.plus_seconds(second);
    let mut lane = Lane { name: plan.name.clone(), sidecar: plan.sidecar, ..Lane::default() };
    match (plan.hook_end, plan.sigterm) {
        (None, _) => lane.plan(Stage::OpaqueHook, requested, at(plan.sigkill)),
        (Some(hook_end), sigterm) => {
            let sigterm = at(sigterm.unwrap_or(plan.sigkill));
            lane.plan(Stage::PreStop, requested, at(hook_end));
            lane.plan(Stage::Waiting, at(hook_end), sigterm);
            lane.plan(Stage::Stopping, sigterm, at(plan.sigkill));
        }
    }
    for event in events.iter().filter(|event| event.container.as_ref() == Some(&plan.name)) {
        let moment = match Act::from_reason(&event.reason) {
            Some(Act::Sigterm) => Moment::Sigterm,
            Some(Act::Exited) => Moment::Exited(0),
            Some(Act::Sigkill) => Moment::Sigkill,
            None if event.reason == "FailedPreStopHook" => Moment::HookFailed,
            _ => Moment::StopBegan,
        };
        lane.mark(event.at.unwrap_or(requested), moment, false);
    }
    let exit = pod.exits.iter().find(|exit| exit.container == plan.name && exit.at >= requested);
    if let Some(exit) = exit.filter(|_| lane.end().is_none()) {
        lane.mark(
            exit.at,
            if exit.killed { Moment::Sigkill } else { Moment::Exited(exit.code) },
            exit.killed,
        );
    }
    // A real kubelet reports no signal: SIGTERM follows the hook, once it has begun to stop things.
    let is_real = events.iter().all(|event| Act::from_reason(&event.reason).is_none());
    let began = lane.time_of(Moment::StopBegan).or(lane.end().map(|_| requested));
    if let (Some(began), Some(hook_end)) =
        (began.filter(|_| is_real && !plan.sidecar), plan.hook_end)
    {
        let sigterm = lane.time_of(Moment::HookFailed).unwrap_or(began.plus_seconds(hook_end));
        lane.mark(began, Moment::StopBegan, true);
        if lane.end().is_none_or(|end| sigterm <= end.at) {
            lane.mark(sigterm, Moment::Sigterm, true);
        }
    }
    lane
}
