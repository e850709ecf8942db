//! Looking at queues. `get`, `list` and `counts` first make due jobs ready, so they may write.

use std::fmt;
use std::rc::Rc;

use super::job::{Job, JobState};
use super::root::{Index, Queue, Root, UNTIL_RESUMED, root_key};
use super::set::Member;
use super::{Options, Progress, Spec};
use crate::engine::header::{self, Kind};
use crate::engine::limits::MAX_SAFE_INTEGER;
use crate::engine::{Error, Ruling, SessionId, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    /// In the order of [`JobState::ALL`].
    pub by_state: [i64; 7],
    /// When time alone will next free a job, by the device's clock.
    pub next_run_at_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Listing {
    pub state: Option<JobState>,
    pub after: Option<Cursor>,
    pub reverse: bool,
    pub limit: usize,
}

#[derive(Clone)]
pub struct Page {
    pub jobs: Vec<Job>,
    pub next: Option<Cursor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor(Member);

/// A queue as `status` shows it.
pub struct Summary {
    pub name: String,
    pub options: Options,
    /// Each claim's holder and job id.
    pub claims: Vec<(SessionId, i64)>,
}

pub fn get(view: &mut View, spec: &Spec, id: i64) -> Ruling<Progress<Option<Job>>> {
    let Some(mut queue) = caught_up(view, spec)? else {
        return Ok(Progress::CatchingUp);
    };
    let job = queue.find_card(id)?.map(|card| queue.job_of(id, &card));
    queue.save(Progress::Done(job))
}

pub fn counts(view: &mut View, spec: &Spec) -> Ruling<Progress<Counts>> {
    let Some(queue) = caught_up(view, spec)? else {
        return Ok(Progress::CatchingUp);
    };
    let root = &queue.root;
    let by_state = JobState::ALL.map(|state| {
        Index::of(state).map_or(root.running.len() as i64, |index| root.set(index).count())
    });
    let next_run_at_ms = queue.next_run_at_ms();
    queue.save(Progress::Done(Counts {
        by_state,
        next_run_at_ms,
    }))
}

pub fn list(view: &mut View, spec: &Spec, listing: Listing) -> Ruling<Progress<Page>> {
    let Some(mut queue) = caught_up(view, spec)? else {
        return Ok(Progress::CatchingUp);
    };
    // One more than a page tells whether another follows.
    let mut members = queue.listed(Listing {
        limit: listing.limit + 1,
        ..listing
    })?;
    let has_more = members.len() > listing.limit;
    members.truncate(listing.limit);
    members.iter().for_each(|member| queue.want_card(member.id));
    let mut jobs = Vec::with_capacity(members.len());
    for member in &members {
        let card = queue.card(member.id)?;
        jobs.push(queue.job_of(member.id, &card));
    }
    let next = members
        .last()
        .filter(|_| has_more)
        .map(|&last| Cursor(last));
    queue.save(Progress::Done(Page { jobs, next }))
}

pub fn is_paused(view: &mut View, spec: &Spec) -> Ruling<bool> {
    let queue = Queue::load(view, spec)?;
    let is_paused = queue.pause_left_ms().is_some();
    queue.save(is_paused)
}

/// Never writes.
pub fn is_unfinished(view: &mut View, queue_name: &str, id: i64) -> Ruling<bool> {
    let spec = Spec::named(queue_name);
    Ok(Queue::load(view, &spec)?
        .find_card(id)?
        .is_some_and(|card| !card.state.is_finished()))
}

pub fn summaries(view: &mut View) -> Ruling<Vec<Summary>> {
    let summary = |(name, root): (String, Rc<Root>)| Summary {
        name,
        options: root.options,
        claims: root
            .running
            .iter()
            .map(|running| (running.session, running.id))
            .collect(),
    };
    Ok(load_all(view)?.into_iter().map(summary).collect())
}

impl Counts {
    pub fn of(&self, state: JobState) -> i64 {
        self.by_state[state as usize]
    }

    pub fn unfinished(&self) -> i64 {
        self.by_state.iter().sum::<i64>() - self.of(JobState::Done) - self.of(JobState::Cancelled)
    }

    /// Jobs that will run without anyone's `retry`, or wait behind one that needs it.
    pub fn remaining(&self) -> i64 {
        self.unfinished() - self.of(JobState::Dead)
    }
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let safe = -MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER;
        let number = |text: &str| text.parse().ok().filter(|number| safe.contains(number));
        let parts = text
            .strip_prefix("job:")
            .and_then(|rest| rest.split_once(':'));
        let member = parts.and_then(|(rank, id)| {
            Some(Member {
                rank: number(rank)?,
                id: number(id)?,
            })
        });
        let message = "options.after must be the `next` of an earlier page of this list.";
        member.map(Self).ok_or_else(|| Error::invalid(message))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "job:{}:{}", self.0.rank, self.0.id)
    }
}

/// Passes over a damaged queue, whose own calls report it, so that it cannot stop the others.
pub(super) fn load_all(view: &mut View) -> Ruling<Vec<(String, Rc<Root>)>> {
    let header = header::get(view)?;
    header
        .all(Kind::Queue)
        .for_each(|queue| view.want(&root_key(&queue.name)));
    let mut queues = Vec::new();
    for queue in header.all(Kind::Queue) {
        let key = root_key(&queue.name);
        if let Some(root) = view
            .envelope(&key)?
            .and_then(|envelope| envelope.read(&key).ok())
        {
            queues.push((queue.name.clone(), root));
        }
    }
    Ok(queues)
}

/// `None`, with the progress saved, if more jobs fell due than one call may move.
fn caught_up<'q, 'view>(
    view: &'q mut View<'view>,
    spec: &'q Spec,
) -> Ruling<Option<Queue<'q, 'view>>> {
    let mut queue = Queue::load(view, spec)?;
    if queue.catch_up()? {
        Ok(Some(queue))
    } else {
        queue.save(None)
    }
}

impl Queue<'_, '_> {
    fn next_run_at_ms(&self) -> Option<i64> {
        let Some(left_ms) = self.pause_left_ms() else {
            return self.next_due_ms();
        };
        if self.root.paused_until_ms == Some(UNTIL_RESUMED) {
            return None;
        }
        let resumed_ms = self.view.now() + left_ms;
        match self.root.set(Index::Ready).count() {
            0 => self.next_due_ms().map(|due_ms| due_ms.max(resumed_ms)),
            _ => Some(resumed_ms),
        }
    }

    fn listed(&mut self, listing: Listing) -> Ruling<Vec<Member>> {
        let Listing {
            state,
            reverse,
            limit,
            ..
        } = listing;
        let after = listing.after.map(|after| after.0);
        if let Some(index) = state.map_or(Some(Index::Kept), Index::of) {
            return self.members(index, after, reverse, limit);
        }
        let mut members: Vec<_> = self
            .root
            .running
            .iter()
            .map(|running| Member::unranked(running.id))
            .collect();
        members.retain(|&member| {
            after.is_none_or(|after| member != after && (member < after) == reverse)
        });
        if reverse {
            members.reverse();
        }
        members.truncate(limit);
        Ok(members)
    }
}
