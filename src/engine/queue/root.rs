//! A queue's root record, and `Queue`: one call's working copy of it.

use std::rc::Rc;

use super::clock::Clock;
use super::job::{self, Card, DECK_CARDS, Deck, Due, Job, JobState};
use super::set::{Member, Nodes, Set};
use super::{Options, Spec};
use crate::engine::codec::codec;
use crate::engine::header::{self, Kind};
use crate::engine::key::kind;
use crate::engine::notice::Notice;
use crate::engine::record::damaged;
use crate::engine::{Key, Record, Ruling, SessionId, Stop, View};

/// The end of a pause that has none.
pub(super) const UNTIL_RESUMED: i64 = i64::MAX;

#[derive(Clone, Default)]
pub(super) struct Root {
    pub options: Options,
    /// Random, which keeps this queue's uids apart from those of every other queue and device.
    pub salt: u64,
    pub last_id: i64,
    pub last_token: i64,
    pub last_node: i64,
    /// The newest member of the `Finished` set.
    pub last_finished: Option<Member>,
    pub clock: Clock,
    /// On the queue's clock, or [`UNTIL_RESUMED`].
    pub paused_until_ms: Option<i64>,
    /// In id order.
    pub running: Vec<Running>,
    /// Jobs past `keepDone` whose records wait to be deleted together.
    pub forgotten: Vec<i64>,
    /// One for each [`Index`], in its order.
    sets: [Rc<Set>; 10],
}

codec! {
    struct Root {
        options, salt, last_id, last_token, last_node, last_finished, clock,
        paused_until_ms, running, forgotten, sets,
    }
}

impl Record for Root {
    const STAMPED: bool = true;
}

#[derive(Clone, Copy)]
pub(super) struct Running {
    pub id: i64,
    pub session: SessionId,
    /// The fence: only the claim that carries this token may settle the job.
    pub token: i64,
}

codec! { struct Running { id, session, token } }

/// The root's sets. Those without a comment hold one state, by id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Index {
    /// By negated priority: the claim order.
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

pub(super) struct Queue<'q, 'view> {
    pub view: &'q mut View<'view>,
    pub name: &'q str,
    pub root: Rc<Root>,
    is_new: bool,
    is_changed: bool,
    /// Waiting claimers are to be woken, since a job is ready or the next one falls due sooner.
    is_claimable: bool,
}

pub(super) fn root_key(name: &str) -> Key {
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

    /// For `reached_ms`, see [`Clock::advance`].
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
            None => header::get(view)?.definition(Kind::Queue, name).is_some(),
        };
        if is_damaged {
            return Err(damaged(&key).into());
        }
        let mut root = stored.unwrap_or_default();
        let copy = Rc::make_mut(&mut root);
        // A rebase moves every delay, and so the time at which other workers must wake.
        let is_claimable = copy.clock.advance(view.now(), reached_ms);
        let mut is_changed = is_claimable;
        if is_new {
            copy.salt = view.random();
        }
        if let Some(patch) = spec.pending_patch() {
            let options = copy.options.patched(patch);
            is_changed |= is_new || options != copy.options;
            copy.options = options;
            view.raise_on_commit(&spec.is_stored);
        }
        Ok(Self {
            view,
            name,
            root,
            is_new,
            is_changed,
            is_claimable,
        })
    }

    /// Writes the root if it changed, and passes `reply` on.
    pub fn save<T>(mut self, reply: T) -> Ruling<T> {
        if self.is_changed {
            self.forget_old_jobs()?;
            self.write_root()?;
        }
        Ok(reply)
    }

    /// Does `work` on each item. After a miss it rehearses the others, each on the queue as it was,
    /// so that one round fetches the decks of them all.
    pub fn for_each<T>(
        &mut self,
        items: &[T],
        work: &mut dyn FnMut(&mut Self, &T) -> Ruling<()>,
    ) -> Ruling<()> {
        match items {
            [] => return Ok(()),
            [only] => return work(self, only),
            _ => {}
        }
        let (root, savepoint) = (self.root.clone(), self.view.savepoint());
        let mut items = items.iter();
        let outcome = items.try_for_each(|item| work(self, item));
        if let Err(Stop::Miss) = outcome {
            for item in items {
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

    pub fn now_ms(&self) -> i64 {
        self.root.clock.now_ms(self.view.now())
    }

    pub fn key(&self, kind: &str) -> Key {
        Key::new(kind).text(self.name)
    }

    pub fn job_key(&self, kind: &str, id: i64) -> Key {
        self.key(kind).number(id)
    }

    pub fn deck_key(&self, id: i64) -> Key {
        self.job_key(kind::DECK, id / DECK_CARDS)
    }

    pub fn want_card(&mut self, id: i64) {
        self.view.want(&self.deck_key(id));
    }

    /// `None` for a job that never was, or is no longer kept.
    pub fn find_card(&mut self, id: i64) -> Ruling<Option<Card>> {
        if !(1..=self.root.last_id).contains(&id) || self.root.forgotten.contains(&id) {
            return Ok(None);
        }
        let card = self.stored_card(id)?;
        // A lost deck must not pass for a finished job, or `prune` would drop its document.
        let before = Some(Member::unranked(id - 1));
        if card.is_none() && self.members(Index::Kept, before, false, 1)? == [Member::unranked(id)]
        {
            return Err(damaged(&self.deck_key(id)).into());
        }
        Ok(card)
    }

    pub fn card(&mut self, id: i64) -> Ruling<Card> {
        Ok(self
            .stored_card(id)?
            .ok_or_else(|| damaged(&self.deck_key(id)))?)
    }

    pub fn put_card(&mut self, id: i64, card: Option<Card>) -> Ruling<()> {
        let (key, index) = (self.deck_key(id), (id % DECK_CARDS) as usize);
        // A new deck is known to be absent, which spares a read.
        let is_first_card = id > self.root.last_id && (index == 0 || id == 1);
        let stored = if is_first_card {
            None
        } else {
            self.view.get::<Deck>(&key)?
        };
        let mut deck = Rc::unwrap_or_clone(stored.unwrap_or_default());
        if deck.0.len() <= index {
            deck.0.resize(index + 1, None);
        }
        deck.0[index] = card.map(Rc::new);
        self.is_changed = true;
        if deck.0.iter().any(Option::is_some) {
            self.view.put(key, deck);
        } else {
            self.view.delete(key);
        }
        Ok(())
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
        let prefix = self.key(kind::SET_NODE);
        self.root
            .set(index)
            .members(self.view, &prefix, after, reverse, limit)
    }

    pub fn job_of(&mut self, id: i64, card: &Card) -> Job {
        let mut deferred = |kind| {
            self.view
                .deferred(Key::new(kind).text(self.name).number(id))
        };
        Job {
            payload: deferred(kind::PAYLOAD),
            last_error: card.has_error.then(|| deferred(kind::LAST_ERROR)),
            result: card.has_result.then(|| deferred(kind::RESULT)),
            id,
            uid: job::uid(self.root.salt, card, id),
            state: card.state,
            priority: card.priority,
            group: card.group.clone(),
            failures: card.failures,
            crashes: card.crashes,
            created_ms: card.created_ms,
            run_at_ms: self.run_at_ms(card),
        }
    }

    pub fn device_ms(&self, due: Due) -> Option<i64> {
        match due {
            Due::Now => None,
            Due::After(time_ms) => Some(self.root.clock.to_device_ms(time_ms)),
            Due::At(time_ms) => Some(time_ms),
        }
    }

    /// A delay that ran out while the clock was far ahead would, once that is corrected, seem to
    /// have ended before its job was added.
    fn run_at_ms(&self, card: &Card) -> Option<i64> {
        let time_ms = self.device_ms(card.due)?;
        let is_shown = match (card.state, card.due) {
            (JobState::Ready, _) => false,
            (_, Due::After(_)) => time_ms > self.view.now() || time_ms >= card.created_ms,
            _ => true,
        };
        is_shown.then_some(time_ms)
    }

    fn stored_card(&mut self, id: i64) -> Ruling<Option<Card>> {
        let deck = self.view.get::<Deck>(&self.deck_key(id))?;
        Ok(deck.and_then(|deck| deck.0.get((id % DECK_CARDS) as usize)?.as_deref().cloned()))
    }

    fn write_root(self) -> Ruling<()> {
        if self.is_new {
            header::define(self.view, Kind::Queue, self.name, &())?;
        }
        self.view.put_shared(root_key(self.name), self.root, None);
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
