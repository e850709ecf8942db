//! Looking at queues. `get` and `counts` first make due jobs ready, so they may write.

use std::rc::Rc;

use super::state::job::{Job, JobState};
use super::state::root::{Index, Queue, Root, root_key};
use super::workflow::flow::QueueFlow;
use super::{Options, Progress, Spec, Throttle};
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::{Ruling, SessionId, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    /// In the order of [`JobState::ALL`].
    pub by_state: [i64; 7],
    /// When a job will next become claimable just because time has passed, by the device's clock.
    pub next_run_at_ms: Option<i64>,
}

/// A queue as `status` shows it.
pub struct Summary {
    pub name: String,
    pub options: Options,
    pub throttle: Throttle,
    /// Each claim's holder and job id.
    pub claims: Vec<(SessionId, i64)>,
}

pub fn get(view: &mut View, spec: &Spec, id: i64) -> Ruling<Progress<Option<Job>>> {
    let Some(mut queue) = caught_up(view, spec)? else {
        return Ok(Progress::CatchingUp);
    };
    let job = queue
        .find_card(id)?
        .map(|card| queue.job_of(id, &card))
        .transpose()?;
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

/// How long until a job falls due or a pause ends, which changes what a read gives. This rule
/// never writes.
pub fn next_change_in_ms(view: &mut View, queue_name: &str) -> Ruling<Option<i64>> {
    let spec = Spec::named(queue_name);
    let queue = Queue::load(view, &spec)?;
    let times_ms = queue.next_due_ms().into_iter().chain(queue.pause_ends_ms());
    let waits_ms = times_ms.map(|time_ms| time_ms - queue.view.now());
    Ok(waits_ms.filter(|&wait_ms| wait_ms > 0).min())
}

/// Whether a job has yet to be done or cancelled. This rule never writes.
pub fn is_unfinished(view: &mut View, queue_name: &str, id: i64) -> Ruling<bool> {
    let spec = Spec::named(queue_name);
    Ok(Queue::load(view, &spec)?.unfinished_card(id)?.is_some())
}

pub fn summaries(view: &mut View) -> Ruling<Vec<Summary>> {
    let mut summaries = Vec::new();
    for (name, root) in load_all(view)? {
        let key = root_key(&name);
        let flow: Option<QueueFlow> = view
            .additions::<Root>(&key)?
            .get(Feature::WORKFLOWS, &key)?;
        let claims = root.running.iter();
        summaries.push(Summary {
            name,
            options: root.options,
            throttle: flow.unwrap_or_default().throttle,
            claims: claims
                .map(|running| (running.session, running.id))
                .collect(),
        });
    }
    Ok(summaries)
}

impl Counts {
    pub fn of(&self, state: JobState) -> i64 {
        self.by_state[state as usize]
    }

    pub fn unfinished(&self) -> i64 {
        self.by_state.iter().sum::<i64>() - self.of(JobState::Done) - self.of(JobState::Cancelled)
    }

    /// Counts the unfinished jobs that are not dead. That includes jobs which are blocked
    /// behind a dead one.
    pub fn remaining(&self) -> i64 {
        self.unfinished() - self.of(JobState::Dead)
    }
}

/// Every queue's root. A damaged one is left out so that it cannot stop the others; its own calls
/// report it.
pub(super) fn load_all(view: &mut View) -> Ruling<Vec<(String, Rc<Root>)>> {
    let definitions = definitions::get(view)?;
    definitions
        .all(Kind::Queue)
        .for_each(|queue| view.want(&root_key(&queue.name)));
    let mut queues = Vec::new();
    for queue in definitions.all(Kind::Queue) {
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

/// Loads a queue and makes its due jobs ready. Gives `None`, with the progress saved, if more fell
/// due than one call may move.
pub(super) fn caught_up<'q, 'view>(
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
        let Some(pause) = self.current_pause() else {
            return self.next_due_ms();
        };
        let resumed_ms = pause.until_ms?;
        match self.root.set(Index::Ready).count() {
            0 => self.next_due_ms().map(|due_ms| due_ms.max(resumed_ms)),
            _ => Some(resumed_ms),
        }
    }
}
