//! A queue's root record, and `Queue`: one call's working copy of it.

use std::rc::Rc;

use super::clock::Clock;
use super::set::{Member, Nodes, Set};
use crate::engine::queue::pause::ServerPauses;
use crate::engine::queue::workflow::flow::QueueFlow;
use crate::engine::queue::{Options, Spec};
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::notice::Notice;
use crate::engine::store::record::damaged;
use crate::engine::{Key, Opaque, Record, Ruling, SessionId, Stop, View};

#[derive(Clone, Default)]
pub(crate) struct Root {
    pub options: Options,
    /// A random number that keeps this queue's uids distinct from those of every other queue and device.
    pub salt: u64,
    pub last_id: i64,
    pub last_token: i64,
    /// The last number given to a set's node or to a gate.
    pub last_node: i64,
    /// The newest member of the `Finished` set.
    pub last_finished: Option<Member>,
    pub clock: Clock,
    /// The end of a pause that the app asked for, on the queue's clock.
    pub paused_until_ms: Option<i64>,
    /// In id order.
    pub running: Vec<Running>,
    /// Jobs past `keepDone` whose records wait to be deleted together.
    pub forgotten: Vec<i64>,
    /// One for each [`Index`], in its order.
    sets: [Rc<Set>; 10],
    /// The workflow addition, decoded by [`Queue::load`].
    pub flow: QueueFlow,
    /// The addition that holds the pauses a server caused, decoded by [`Queue::load`].
    pub(in crate::engine::queue) pauses: ServerPauses,
}

codec! {
    struct Root {
        options, salt, last_id, last_token, last_node, last_finished, clock,
        paused_until_ms, running, forgotten, sets,
    } except flow, pauses
}

impl Record for Root {}

#[derive(Clone, Copy)]
pub(crate) struct Running {
    pub id: i64,
    pub session: SessionId,
    /// The fencing token. Only the claim that carries it may settle the job.
    pub token: i64,
}

codec! { struct Running { id, session, token } }

/// The root's sets. A set that is named after a state holds the jobs in that state, by id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Index {
    /// Ready jobs in the order of claiming: highest priority first, then by id.
    Ready,
    Delayed,
    Blocked,
    Done,
    Dead,
    Cancelled,
    /// Delayed jobs by `Due::After`.
    DueAfter,
    /// Delayed jobs by `Due::At`.
    DueAt,
    /// Done and cancelled jobs, oldest first.
    Finished,
    /// Every job that is not forgotten, by id.
    Kept,
}

pub(crate) struct Queue<'q, 'view> {
    pub view: &'q mut View<'view>,
    pub name: &'q str,
    pub root: Rc<Root>,
    is_new: bool,
    had_flow: bool,
    had_pauses: bool,
    is_changed: bool,
    /// Waiting claimers are to be woken, since a job is ready or the next one falls due sooner.
    is_claimable: bool,
}

pub(crate) fn root_key(name: &str) -> Key {
    Key::new(kind::QUEUE).text(name)
}

impl Root {
    pub fn set(&self, index: Index) -> &Set {
        &self.sets[index as usize]
    }

    pub fn holder(&self, id: i64) -> Option<Running> {
        self.running
            .iter()
            .find(|running| running.id == id)
            .copied()
    }
}

impl<'q, 'view> Queue<'q, 'view> {
    pub fn load(view: &'q mut View<'view>, spec: &'q Spec) -> Ruling<Self> {
        Self::load_at(view, spec, None)
    }

    /// Like `load`, with the `reached_ms` of [`Clock::advance`].
    pub fn load_at(
        view: &'q mut View<'view>,
        spec: &'q Spec,
        reached_ms: Option<i64>,
    ) -> Ruling<Self> {
        let (name, key) = (&*spec.name, root_key(&spec.name));
        let stored = view.get::<Root>(&key)?;
        let is_new = stored.is_none();
        let is_damaged = match &stored {
            Some(root) => root.last_id < 0,
            // Starting afresh over a lost root would hand out its ids again.
            None => definitions::get(view)?
                .definition(Kind::Queue, name)
                .is_some(),
        };
        if is_damaged {
            return Err(damaged(&key).into());
        }
        let mut root = stored.unwrap_or_default();
        let copy = Rc::make_mut(&mut root);
        // If the clock's offset changes, every delay ends at another time on the device's clock, so
        // other workers must be woken to reset their timers.
        let mut is_claimable = copy.clock.advance(view.now(), reached_ms);
        let mut is_changed = is_claimable;
        let (mut flow, mut pauses) = (None, None);
        if is_new {
            copy.salt = view.random();
        } else {
            let additions = view.additions::<Root>(&key)?;
            flow = additions.get(Feature::WORKFLOWS, &key)?;
            pauses = additions.get(Feature::SERVER_PAUSES, &key)?;
        }
        let (had_flow, had_pauses) = (flow.is_some(), pauses.is_some());
        (copy.flow, copy.pauses) = (flow.unwrap_or_default(), pauses.unwrap_or_default());
        if let Some(patch) = spec.pending_patch() {
            let options = copy.options.patched(patch);
            let throttle = copy.flow.throttle.patched(patch);
            is_claimable |= throttle != copy.flow.throttle;
            is_changed |= is_new || is_claimable || options != copy.options;
            (copy.options, copy.flow.throttle) = (options, throttle);
            if throttle.rate.is_none() {
                copy.flow.starts.clear();
            }
            view.raise_on_commit(&spec.is_stored);
        }
        Ok(Self {
            view,
            name,
            root,
            is_new,
            had_flow,
            had_pauses,
            is_changed,
            is_claimable,
        })
    }

    /// Writes the root if it changed, and passes `reply` on.
    pub fn save<T>(self, reply: T) -> Ruling<T> {
        self.write_root().map(|()| reply)
    }

    /// Does `work` on each item. After a miss, it tries each remaining item on the queue as it was at
    /// the start, only to learn what they read, so that one round fetches all their decks.
    pub fn for_each<T>(
        &mut self,
        items: &[T],
        mut work: impl FnMut(&mut Self, &T) -> Ruling<()>,
    ) -> Ruling<()> {
        let mut rest = items.iter();
        // A single item leaves no others to try after a miss, so skip the savepoint, which copies the
        // call's writes.
        if items.len() < 2 {
            return rest.try_for_each(|item| work(self, item));
        }
        let (root, savepoint) = (self.root.clone(), self.view.savepoint());
        let outcome = rest.try_for_each(|item| work(self, item));
        if outcome.as_ref().is_err_and(Stop::is_miss) {
            for item in rest {
                self.root = root.clone();
                self.view.roll_back_to(&savepoint);
                _ = work(self, item);
            }
        }
        outcome
    }

    pub fn edit(&mut self) -> &mut Root {
        self.is_changed = true;
        Rc::make_mut(&mut self.root)
    }

    pub fn wake_claimers(&mut self) {
        self.is_claimable = true;
    }

    /// Makes this session report that work has stopped, once the call has committed.
    pub fn report_stall(&mut self, message: String) {
        let session = self.view.session();
        self.view.notify(Notice::Stalled { session, message });
    }

    pub fn now_ms(&self) -> i64 {
        self.root.clock.now_ms(self.view.now())
    }

    pub fn key(&self, kind: &str) -> Key {
        Key::new(kind).text(self.name)
    }

    pub fn job_key(&self, kind: &str, id: i64) -> Key {
        self.key(kind).number(id)
    }

    /// Writes a record that holds only a user's value.
    pub fn put_value(&mut self, key: Key, value: Option<Opaque>) {
        // The queue is marked as changed even if its root is the same, so that subscribers
        // hear of the new value.
        self.edit();
        self.view.replace(key, Rc::new(()), value);
    }

    pub fn toggle(&mut self, index: Index, member: Member, present: bool) -> Ruling<bool> {
        let mut set = std::mem::take(Rc::make_mut(&mut self.edit().sets[index as usize]));
        let changed = self.toggle_in(&mut set, member, present)?;
        *Rc::make_mut(&mut self.edit().sets[index as usize]) = set;
        Ok(changed)
    }

    pub fn toggle_in(&mut self, set: &mut Set, member: Member, present: bool) -> Ruling<bool> {
        let prefix = self.key(kind::SET_NODE);
        let last_node = &mut Rc::make_mut(&mut self.root).last_node;
        set.toggle(
            self.view,
            &mut Nodes {
                prefix: &prefix,
                last_node,
            },
            member,
            present,
        )
    }

    pub fn members(
        &mut self,
        index: Index,
        after: Option<Member>,
        reverse: bool,
        limit: usize,
    ) -> Ruling<Vec<Member>> {
        let set = self.root.sets[index as usize].clone();
        self.members_of(&set, after, reverse, limit)
    }

    pub fn members_of(
        &mut self,
        set: &Set,
        after: Option<Member>,
        reverse: bool,
        limit: usize,
    ) -> Ruling<Vec<Member>> {
        let prefix = self.key(kind::SET_NODE);
        set.members(self.view, &prefix, after, reverse, limit)
    }

    fn write_root(mut self) -> Ruling<()> {
        if !self.is_changed {
            return Ok(());
        }
        self.forget_old_jobs()?;
        if self.is_new {
            definitions::define(self.view, Kind::Queue, self.name, &())?;
        }
        let pauses = self.pauses_to_store();
        let (key, root) = (root_key(self.name), Rc::make_mut(&mut self.root));
        let mut flow = std::mem::take(&mut root.flow);
        root.pauses = ServerPauses::default();
        flow.batches
            .retain(|batch| root.running.iter().any(|running| batch.has(running.token)));
        self.view.put_shared(key.clone(), self.root, None);
        let flow = flow.is_used().then_some(&flow);
        if flow.is_some() || self.had_flow {
            self.view
                .set_addition::<Root>(&key, Feature::WORKFLOWS, flow)?;
        }
        if pauses.is_some() || self.had_pauses {
            self.view
                .set_addition::<Root>(&key, Feature::SERVER_PAUSES, pauses.as_ref())?;
        }
        self.view.notify(Notice::Changed {
            kind: Kind::Queue,
            name: self.name.into(),
        });
        if self.is_claimable {
            self.view.notify(Notice::Claimable {
                queue: self.name.into(),
            });
        }
        Ok(())
    }
}
