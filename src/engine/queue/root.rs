//! A queue's root record, and `Queue`: one call's working copy of it.

use std::rc::Rc;

use super::clock::Clock;
use super::job::{self, Due, Job, JobPage, JobState, PAGE_ROWS, Row};
use super::set::{Member, Pages, Set};
use super::{Options, Spec};
use crate::engine::codec::codec;
use crate::engine::header::{self, Kind};
use crate::engine::key::kind;
use crate::engine::notice::Notice;
use crate::engine::record::damaged;
use crate::engine::{Key, Record, SessionId, Step, Stop, Tx};

/// The end of a pause that has none.
pub(super) const UNTIL_RESUMED: i64 = i64::MAX;

#[derive(Clone, Default)]
pub(super) struct Root {
    pub options: Options,
    /// Random, which keeps this queue's uids apart from those of every other queue and device.
    pub salt: u64,
    pub last_id: i64,
    pub last_token: i64,
    pub last_set_page: i64,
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
        options, salt, last_id, last_token, last_set_page, last_finished, clock,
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

pub(super) struct Queue<'q, 'tx> {
    pub tx: &'q mut Tx<'tx>,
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

impl<'q, 'tx> Queue<'q, 'tx> {
    pub fn load(tx: &'q mut Tx<'tx>, spec: &'q Spec) -> Step<Self> {
        Self::load_at(tx, spec, None)
    }

    /// For `reached_ms`, see [`Clock::advance`].
    pub fn load_at(tx: &'q mut Tx<'tx>, spec: &'q Spec, reached_ms: Option<i64>) -> Step<Self> {
        let (name, key) = (&*spec.name, root_key(&spec.name));
        let stored = tx.get::<Root>(&key)?;
        let is_new = stored.is_none();
        let is_damaged = match &stored {
            Some(root) => root.last_id < 0,
            // Starting afresh over a lost root would hand out its ids again.
            None => header::get(tx)?.definition(Kind::Queue, name).is_some(),
        };
        if is_damaged {
            return Err(damaged(&key).into());
        }
        let mut root = stored.unwrap_or_default();
        let copy = Rc::make_mut(&mut root);
        // A rebase moves every delay, and so the time at which other workers must wake.
        let is_claimable = copy.clock.advance(tx.now(), reached_ms);
        let mut is_changed = is_claimable;
        if is_new {
            copy.salt = tx.random();
        }
        if let Some(patch) = spec.pending_patch() {
            let options = copy.options.patched(patch);
            is_changed |= is_new || options != copy.options;
            copy.options = options;
            tx.raise_on_commit(&spec.is_stored);
        }
        Ok(Self {
            tx,
            name,
            root,
            is_new,
            is_changed,
            is_claimable,
        })
    }

    /// Writes the root if it changed, and passes `reply` on.
    pub fn save<T>(mut self, reply: T) -> Step<T> {
        if self.is_changed {
            self.forget_old_jobs()?;
            self.write_root()?;
        }
        Ok(reply)
    }

    /// Does `work` on each item. After a miss it rehearses the others, each on the queue as it was,
    /// so that one round fetches the pages of them all.
    pub fn for_each<T>(
        &mut self,
        items: &[T],
        work: &mut dyn FnMut(&mut Self, &T) -> Step<()>,
    ) -> Step<()> {
        match items {
            [] => return Ok(()),
            [only] => return work(self, only),
            _ => {}
        }
        let (root, savepoint) = (self.root.clone(), self.tx.savepoint());
        let mut items = items.iter();
        let outcome = items.try_for_each(|item| work(self, item));
        if let Err(Stop::Miss) = outcome {
            for item in items {
                self.root = root.clone();
                self.tx.roll_back_to(&savepoint);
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
        self.root.clock.now_ms(self.tx.now())
    }

    pub fn key(&self, kind: &str) -> Key {
        Key::new(kind).text(self.name)
    }

    pub fn job_key(&self, kind: &str, id: i64) -> Key {
        self.key(kind).number(id)
    }

    pub fn page_key(&self, id: i64) -> Key {
        self.job_key(kind::JOB_PAGE, id / PAGE_ROWS)
    }

    pub fn want_row(&mut self, id: i64) {
        self.tx.want(&self.page_key(id));
    }

    /// `None` for a job that never was, or is no longer kept.
    pub fn find_row(&mut self, id: i64) -> Step<Option<Row>> {
        if !(1..=self.root.last_id).contains(&id) || self.root.forgotten.contains(&id) {
            return Ok(None);
        }
        let row = self.stored_row(id)?;
        // A lost page must not pass for a finished job, or `prune` would drop its document.
        let before = Some(Member::unranked(id - 1));
        if row.is_none() && self.members(Index::Kept, before, false, 1)? == [Member::unranked(id)] {
            return Err(damaged(&self.page_key(id)).into());
        }
        Ok(row)
    }

    pub fn row(&mut self, id: i64) -> Step<Row> {
        Ok(self
            .stored_row(id)?
            .ok_or_else(|| damaged(&self.page_key(id)))?)
    }

    pub fn put_row(&mut self, id: i64, row: Option<Row>) -> Step<()> {
        let (key, index) = (self.page_key(id), (id % PAGE_ROWS) as usize);
        // A new page is known to be absent, which spares a read.
        let is_first_row = id > self.root.last_id && (index == 0 || id == 1);
        let stored = if is_first_row {
            None
        } else {
            self.tx.get::<JobPage>(&key)?
        };
        let mut page = Rc::unwrap_or_clone(stored.unwrap_or_default());
        if page.0.len() <= index {
            page.0.resize(index + 1, None);
        }
        page.0[index] = row.map(Rc::new);
        self.is_changed = true;
        if page.0.iter().any(Option::is_some) {
            self.tx.put(key, page);
        } else {
            self.tx.delete(key);
        }
        Ok(())
    }

    pub fn toggle(&mut self, index: Index, member: Member, present: bool) -> Step<bool> {
        let mut set = std::mem::take(Rc::make_mut(&mut self.edit().sets[index as usize]));
        let changed = self.toggle_in(&mut set, member, present)?;
        *Rc::make_mut(&mut self.edit().sets[index as usize]) = set;
        Ok(changed)
    }

    pub fn toggle_in(&mut self, set: &mut Set, member: Member, present: bool) -> Step<bool> {
        let prefix = self.key(kind::SET_PAGE);
        let last_page = &mut Rc::make_mut(&mut self.root).last_set_page;
        set.toggle(
            self.tx,
            &mut Pages {
                prefix: &prefix,
                last_page,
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
    ) -> Step<Vec<Member>> {
        let prefix = self.key(kind::SET_PAGE);
        self.root
            .set(index)
            .members(self.tx, &prefix, after, reverse, limit)
    }

    pub fn view(&mut self, id: i64, row: &Row) -> Job {
        let mut late = |kind| self.tx.late(Key::new(kind).text(self.name).number(id));
        Job {
            payload: late(kind::PAYLOAD),
            last_error: row.has_error.then(|| late(kind::LAST_ERROR)),
            result: row.has_result.then(|| late(kind::RESULT)),
            id,
            uid: job::uid(self.root.salt, row, id),
            state: row.state,
            priority: row.priority,
            group: row.group.clone(),
            failures: row.failures,
            crashes: row.crashes,
            created_ms: row.created_ms,
            run_at_ms: self.run_at_ms(row),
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
    fn run_at_ms(&self, row: &Row) -> Option<i64> {
        let time_ms = self.device_ms(row.due)?;
        let is_shown = match (row.state, row.due) {
            (JobState::Ready, _) => false,
            (_, Due::After(_)) => time_ms > self.tx.now() || time_ms >= row.created_ms,
            _ => true,
        };
        is_shown.then_some(time_ms)
    }

    fn stored_row(&mut self, id: i64) -> Step<Option<Row>> {
        let page = self.tx.get::<JobPage>(&self.page_key(id))?;
        Ok(page.and_then(|page| page.0.get((id % PAGE_ROWS) as usize)?.as_deref().cloned()))
    }

    fn write_root(self) -> Step<()> {
        if self.is_new {
            header::define(self.tx, Kind::Queue, self.name, &())?;
        }
        self.tx.put_shared(root_key(self.name), self.root, None);
        self.tx.notify(Notice::Changed {
            kind: Kind::Queue,
            name: self.name.into(),
        });
        if self.is_claimable {
            self.tx.notify(Notice::Claimable {
                queue: self.name.into(),
            });
        }
        Ok(())
    }
}
