//! Plays [`judge`] and [`decide`] until nothing is left to do.
//!
//! It first does all that happens unaided, letting graces run out in order. Then it lifts the
//! third-party finalizers, and last it clears the other obstacles. Each change hands the help that
//! it needed on to whatever it sets off, so every removal knows what it waited for.

use std::collections::{BTreeMap, BinaryHeap};
use std::mem::take;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::overlay::Overlay;
use super::{Effect, Fate, Obstacle, Reason, Wait, obstacles, survivors};
use crate::collect::{Action, Cause, Step, affected, awaited, judge};
use crate::deletion::{Outcome, Request, decide, granted_grace, is_protected, is_released};
use crate::owner::Owner;
use crate::view::first_user;
use crate::{Policy, Str, Summary, Time, Uid, View, finalizers};

/// An index into [`Simulation::nodes`].
type Id = usize;

/// An object that the simulation has looked at.
struct Node {
    effect: Effect,
    /// It belongs in the forecast.
    is_listed: bool,
    /// It is terminating, and the simulation sees that through.
    is_followed: bool,
    is_queued: bool,
}

pub(super) struct Simulation<'a> {
    base: &'a dyn View,
    overlay: Overlay<'a>,
    start: Time,
    /// Seconds since the request.
    clock: i64,
    nodes: Vec<Node>,
    ids: FxHashMap<Uid, Id>,
    /// Live objects to judge in the next round.
    dependents: Vec<Id>,
    /// Terminating objects to judge once no round is left. The last found comes first, so an owner
    /// of many is judged after all of them and not after each.
    holders: BinaryHeap<Id>,
    /// Newly terminating, and not yet followed.
    marked: Vec<Id>,
    grace_ends: BTreeMap<i64, Vec<Id>>,
    /// Followed objects with a third-party finalizer.
    held: Vec<Id>,
    /// Followed objects that may still be there.
    open: Vec<Id>,
    is_racy: bool,
}

impl<'a> Simulation<'a> {
    pub fn new(base: &'a dyn View, start: Time) -> Self {
        Self {
            base,
            overlay: Overlay::new(base),
            start: start.floor(),
            clock: 0,
            nodes: Vec::new(),
            ids: FxHashMap::default(),
            dependents: Vec::new(),
            holders: BinaryHeap::new(),
            marked: Vec::new(),
            grace_ends: BTreeMap::new(),
            held: Vec::new(),
            open: Vec::new(),
            is_racy: false,
        }
    }

    /// Sends the requests. A target that is in use comes after its users.
    pub fn request(&mut self, targets: &[Arc<Summary>], request: Request) {
        let ordered = obstacles::users_first(self.base, targets);
        let ids: Vec<Id> = ordered.into_iter().map(|target| self.node(target, None)).collect();
        for &id in &ids {
            self.list(id, Reason::Requested).is_target = true;
        }
        for id in ids {
            let Some(target) = self.current(id) else { continue };
            if is_protected(&target) {
                self.list(id, Reason::Protected);
            } else if let Some(user) = first_user(&self.overlay, &target.key(), |_| false) {
                self.list(id, Reason::RefusedInUse(user.clone()));
            } else {
                let had_grace = match target.deletion {
                    Some(marked) => marked.has_grace(),
                    None => granted_grace(self.base, &target, None).is_some_and(|it| it > 0),
                };
                self.nodes[id].effect.is_forced = had_grace && request.grace == Some(0);
                let changed = self.delete(id, request);
                let effect = &mut self.nodes[id].effect;
                effect.under_way = !changed;
                effect.grace = effect.grace.or(request.grace.filter(|_| had_grace));
                self.marked.push(id);
            }
        }
    }

    pub fn run(&mut self) {
        loop {
            if let Some(id) = self.marked.pop() {
                self.follow(id);
            } else if !self.dependents.is_empty() {
                let round = take(&mut self.dependents);
                self.play(round);
            } else if let Some(id) = self.holders.pop() {
                self.play(vec![id]);
            } else if let Some((clock, ended)) = self.grace_ends.pop_first() {
                self.clock = clock;
                ended.into_iter().for_each(|id| self.end_grace(id));
            } else if !self.held.is_empty() {
                take(&mut self.held)
                    .into_iter()
                    .for_each(|id| self.lift(id, finalizers::is_third_party));
            } else if !self.clear_obstacles() {
                return;
            }
        }
    }

    /// The effects, the cluster afterwards, and whether another order of work might end otherwise.
    pub fn finish(self) -> (Vec<Effect>, Overlay<'a>, bool) {
        let mut effects = Vec::with_capacity(self.nodes.len());
        // Where each node, or else its nearest listed ancestor, is in `effects`.
        let mut places: Vec<Option<usize>> = Vec::with_capacity(self.nodes.len());
        for Node { mut effect, is_listed, .. } in self.nodes {
            effect.parent = effect.parent.and_then(|parent| places[parent]);
            let is_explained = match self.overlay.current(&effect.object).cloned() {
                None => true,
                Some(after) => survivors::explain(&self.overlay, &mut effect, &after, is_listed),
            };
            places.push(if is_explained { Some(effects.len()) } else { effect.parent });
            if is_explained {
                effects.push(effect);
            }
        }
        (effects, self.overlay, self.is_racy)
    }

    fn node(&mut self, object: &Arc<Summary>, parent: Option<Id>) -> Id {
        *self.ids.entry(object.uid.clone()).or_insert_with(|| {
            let effect = Effect::kept(object, Reason::AlreadyTerminating, parent);
            self.nodes.push(Node {
                effect,
                is_listed: false,
                is_followed: false,
                is_queued: false,
            });
            self.nodes.len() - 1
        })
    }

    fn list(&mut self, id: Id, reason: Reason) -> &mut Effect {
        let node = &mut self.nodes[id];
        node.is_listed = true;
        node.effect.reason = reason;
        &mut node.effect
    }

    fn current(&self, id: Id) -> Option<Arc<Summary>> {
        self.overlay.current(&self.nodes[id].effect.object).cloned()
    }

    fn queue(&mut self, id: Id, object: &Summary) {
        if !std::mem::replace(&mut self.nodes[id].is_queued, true) {
            if object.is_deleting() { self.holders.push(id) } else { self.dependents.push(id) }
        }
    }

    /// Notes that what happens next to `id` had to wait for the last change of `cause`.
    fn inherit(&mut self, id: Id, cause: Id) {
        if let Ok([node, cause]) = self.nodes.get_disjoint_mut([id, cause]) {
            node.effect.waits.merge(&cause.effect.waits);
            node.effect.wave = node.effect.wave.max(cause.effect.wave);
        }
    }

    /// Takes in a deletion that was under way before, because this one meets it.
    fn adopt(&mut self, object: &Arc<Summary>, parent: Id) {
        let id = self.node(object, Some(parent));
        if self.nodes[id].effect.object.is_deleting() && !self.nodes[id].is_listed {
            self.list(id, Reason::AlreadyTerminating).under_way = true;
            self.marked.push(id);
        }
    }

    fn follow(&mut self, id: Id) {
        let Some(object) = self.current(id) else { return };
        let Some(deletion) = object.deletion else { return };
        if std::mem::replace(&mut self.nodes[id].is_followed, true) {
            return;
        }
        self.open.push(id);
        if deletion.has_grace() {
            let ends = deletion.deadline.seconds_since(self.start).max(self.clock);
            self.grace_ends.entry(ends).or_default().push(id);
        }
        if object.all_finalizers().any(|it| finalizers::is_third_party(it)) {
            self.held.push(id);
        }
        let mut met: Vec<_> = object
            .all_finalizers()
            .flat_map(|finalizer| awaited(&self.overlay, &object, finalizer))
            .filter(|other| other.is_deleting())
            .cloned()
            .collect();
        if object.is_waiting() && self.nodes[id].effect.object.is_waiting() {
            met.extend(self.overlay.dependents(&object.uid).cloned());
        }
        for other in by_name(met) {
            if other.is_deleting() {
                self.adopt(&other, id);
            } else {
                let dependent = self.node(&other, Some(id));
                self.queue(dependent, &other);
            }
        }
        if object.all_finalizers().next().is_some() || is_released(&object) {
            self.queue(id, &object);
        }
    }

    /// Judges all of `round` against one state, as the collector's parallel workers do, then acts.
    fn play(&mut self, mut round: Vec<Id>) {
        round.sort_unstable();
        let judged = round.into_iter().filter_map(|id| {
            self.nodes[id].is_queued = false;
            let object = self.overlay.current(&self.nodes[id].effect.object)?;
            Some((id, object.is_deleting(), judge(&self.overlay, object)))
        });
        for (id, is_deleting, mut steps) in judged.collect::<Vec<_>>() {
            if is_deleting && !self.nodes[id].is_listed && !self.is_unblocked(id, &steps) {
                continue;
            }
            steps.sort_by(|a, b| a.object.cmp_by_key(&b.object));
            for step in steps {
                let subject = self.node(&step.object, Some(id));
                self.inherit(subject, id);
                self.carry_out(subject, step.action, id);
            }
            let has_stopped = |it: Arc<Summary>| it.deletion.is_some_and(|mark| !mark.has_grace());
            if is_deleting && self.current(id).is_some_and(has_stopped) {
                self.lift(id, finalizers::is_native);
            }
        }
    }

    /// A deletion that was under way before joins the forecast only if this one lets it go on.
    /// What it was about to do anyway is no effect of ours.
    fn is_unblocked(&mut self, id: Id, steps: &[Step]) -> bool {
        let Effect { object, parent, .. } = &self.nodes[id].effect;
        let releases = |step: &&Step| {
            matches!(step.action, Action::Lift(_) | Action::FinalizeNamespace | Action::Purge)
        };
        let Some((release, parent)) = steps.iter().find(releases).zip(*parent) else {
            return false;
        };
        if judge(self.base, object).iter().any(|before| before.action == release.action) {
            return false;
        }
        self.list(id, Reason::Unblocked(self.nodes[parent].effect.object.clone()));
        self.marked.push(id);
        true
    }

    fn carry_out(&mut self, id: Id, action: Action, judged: Id) {
        let Some(object) = self.current(id) else { return };
        match action {
            Action::Delete { policy, cause } => {
                if !self.nodes[id].is_listed || self.nodes[id].effect.is_refused() {
                    let Some((reason, under_way)) = self.blame(id, cause, judged) else { return };
                    self.list(id, reason).under_way = under_way;
                }
                let order_matters =
                    policy == Policy::Foreground || self.nodes[id].effect.object.owners.len() > 1;
                self.is_racy |= order_matters && obstacles::is_raced(&self.overlay, &object);
                self.delete(id, Request { policy: Some(policy), grace: None });
            }
            Action::Disown(owners) => {
                if judged != id {
                    self.adopt(&object, judged);
                    self.nodes[id].effect.fate = Fate::Disowned;
                }
                self.edit(id, |it| {
                    it.shape_mut().owners.retain(|owner| !owners.contains(&owner.uid))
                });
            }
            Action::Unblock => {
                self.edit(id, |it| {
                    it.shape_mut().owners.iter_mut().for_each(|it| it.blocks = false)
                });
            }
            Action::Lift(finalizer) => self.lift(id, |it| it == finalizer),
            Action::FinalizeNamespace => self.lift(id, |it| it == finalizers::NAMESPACE_CONTENT),
            Action::Purge => self.lift(id, |it| it == finalizers::PURGE),
            Action::LeaveFor(_) => {}
        }
    }

    /// Why the collector deletes an object, and whether it would without the request. `None` if the
    /// deletion has nothing to do with it.
    fn blame(&self, id: Id, cause: Cause, judged: Id) -> Option<(Reason, bool)> {
        let object = &self.nodes[id].effect.object;
        let under_way = |id: Id| self.nodes[id].effect.under_way;
        let reason = match cause {
            Cause::Namespace => return Some((Reason::InNamespace, under_way(judged))),
            Cause::Definition => return Some((Reason::OfDefinition, under_way(judged))),
            Cause::Owners => Reason::Owners,
            Cause::DeclaredController => Reason::DeclaredController,
        };
        let (mut anyway, mut misreferenced) = (None, None);
        for reference in &object.owners {
            let known = self.ids.get(&reference.uid).filter(|id| self.nodes[**id].is_listed);
            let Some(&owner) = known else { continue };
            match Owner::of(self.base, object, reference) {
                Owner::Dead => misreferenced = Some(self.nodes[owner].effect.object.clone()),
                _ => anyway = Some(anyway.unwrap_or(true) && under_way(owner)),
            }
        }
        match (anyway, misreferenced) {
            (Some(anyway), _) => Some((reason, anyway)),
            (None, Some(owner)) => Some((Reason::Misreferenced(owner), true)),
            // Its owners were gone before: it is ours only if the collector had left it for a user.
            (None, None) => {
                let mut before = judge(self.base, object).into_iter();
                before.any(|it| matches!(it.action, Action::LeaveFor(_))).then_some((reason, false))
            }
        }
    }

    /// Returns whether the DELETE changed anything.
    fn delete(&mut self, id: Id, request: Request) -> bool {
        let Some(object) = self.current(id) else { return false };
        let outcome = decide(&self.overlay, &object, request, self.start.plus_seconds(self.clock));
        let effect = &mut self.nodes[id].effect;
        if !object.is_deleting() {
            effect.grace = granted_grace(self.base, &object, request.grace);
        }
        match outcome {
            Outcome::Unchanged => return false,
            Outcome::Remove(_) => self.change(id, &object, None),
            Outcome::Mark { deletion, finalizers } => {
                self.edit(id, |it| {
                    it.deletion = Some(deletion);
                    if it.finalizers != finalizers {
                        it.shape_mut().finalizers = finalizers;
                    }
                });
                self.marked.push(id);
            }
        }
        true
    }

    /// The kubelet's, or the store's, final DELETE.
    fn end_grace(&mut self, id: Id) {
        let Some(object) = self.current(id) else { return };
        if let Some(node) = obstacles::silent_node(self.base, &object, self.start) {
            self.nodes[id].effect.waits.add(Wait::Object(node, Obstacle::SilentNode));
        }
        self.delete(id, Request { policy: None, grace: Some(0) });
    }

    fn lift(&mut self, id: Id, lifts: impl Fn(&str) -> bool) {
        let is_due = |it: Arc<Summary>| it.all_finalizers().any(|it| lifts(it)) || is_released(&it);
        if self.current(id).is_some_and(is_due) {
            self.edit(id, |it| it.shape_mut().retain_finalizers(|finalizer| !lifts(finalizer)));
        }
    }

    fn edit(&mut self, id: Id, edit: impl FnOnce(&mut Summary)) {
        let Some(before) = self.current(id) else { return };
        let mut after = Summary::clone(&before);
        edit(&mut after);
        self.change(id, &before, (!is_released(&after)).then(|| Arc::new(after)));
    }

    fn change(&mut self, id: Id, before: &Summary, after: Option<Arc<Summary>>) {
        self.overlay.set(&before.uid, after.clone());
        let effect = &mut self.nodes[id].effect;
        effect.wave += 1;
        if after.is_none() {
            let holds = effect.object.all_finalizers().filter(|it| finalizers::is_third_party(it));
            holds.map(Str::clone).for_each(|hold| effect.waits.add(Wait::Finalizer(hold)));
            effect.fate = Fate::Removed;
            effect.seconds = effect.waits.is_empty().then_some(self.clock);
        }
        let touched = affected(&self.overlay, Some(before), after.as_deref());
        for other in by_name(touched.into_iter().cloned().collect()) {
            self.notify(id, before, &other);
        }
        if after.is_none()
            && let Some(volume) = survivors::reclaimed_volume(self.base, before)
        {
            self.reclaim(&volume, id);
        }
    }

    /// Has `other` judged again after a change to `id`, which was `before`.
    fn notify(&mut self, id: Id, before: &Summary, other: &Arc<Summary>) {
        if other.uid == before.uid {
            if !other.is_deleting() || other.all_finalizers().next().is_some() {
                self.queue(id, other);
            }
            return;
        }
        let mut waited = true;
        if other.is_deleting() {
            let is_dependent = other.is_owned_by(&before.uid);
            if is_dependent && self.nodes[id].is_listed {
                self.adopt(other, id);
            }
            let is_listed = self.ids.get(&other.uid).is_some_and(|it| self.nodes[*it].is_listed);
            if !is_listed && self.nodes[id].effect.under_way {
                return;
            }
            waited = match before.is_owned_by(&other.uid) {
                true => before.blocks(&other.uid) && other.is_waiting(),
                false => !is_dependent,
            } || obstacles::guards(other, before);
        }
        let other_id = self.node(other, Some(id));
        if waited {
            self.inherit(other_id, id);
        }
        self.queue(other_id, other);
    }

    fn reclaim(&mut self, volume: &Arc<Summary>, claim: Id) {
        let id = self.node(volume, Some(claim));
        if !self.nodes[id].is_listed && !volume.is_deleting() {
            let under_way = self.nodes[claim].effect.under_way;
            self.list(id, Reason::Reclaimed).under_way = under_way;
            self.inherit(id, claim);
            self.delete(id, Request::default());
        }
    }

    /// Pretends that someone deals with whatever still holds the cascade. Returns whether anything did.
    fn clear_obstacles(&mut self) -> bool {
        let open = take(&mut self.open).into_iter().filter_map(|id| Some((id, self.current(id)?)));
        let (ids, objects): (Vec<Id>, Vec<Arc<Summary>>) = open.unzip();
        let found = obstacles::find(&self.overlay, &objects);
        let any = !found.is_empty();
        for (index, finalizer, waits) in found {
            self.nodes[ids[index]].effect.waits.merge(&waits);
            self.lift(ids[index], |it| it == finalizer);
        }
        self.open = ids;
        any
    }
}

/// A view lists objects in no particular order, and the forecast must not depend on it.
pub(super) fn by_name(mut objects: Vec<Arc<Summary>>) -> Vec<Arc<Summary>> {
    objects.sort_unstable_by(|a, b| a.cmp_by_key(b));
    objects
}
