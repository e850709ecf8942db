//! Taking jobs: SKIP LOCKED and NOWAIT.

use super::job::{Job, JobState};
use super::root::{Index, Queue, Running, UNTIL_RESUMED};
use super::{Declined, Progress, Spec, Ticket};
use crate::engine::limits::CLAIMS_HELD;
use crate::engine::notice::Notice;
use crate::engine::{Code, Error, Ruling, SessionId, View};

#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    First(usize),
    Id(i64),
}

#[derive(Clone, Default)]
pub struct Attempt {
    pub claims: Vec<Claimed>,
    /// Why nothing was taken, if that is an error for a caller who waits no longer.
    pub refusal: Option<Error>,
    /// When nothing was taken: the other sessions whose death could free a job.
    pub holders: Vec<SessionId>,
    pub is_paused: bool,
    /// Whether another claim would get a job.
    pub leaves_claimable: bool,
    /// How long until time alone may free a job.
    pub retry_in_ms: Option<i64>,
    /// The queue's clock. A caller that waits passes it back, plus its wait, as `reached_ms`.
    pub clock_ms: i64,
}

#[derive(Clone)]
pub struct Claimed {
    pub job: Job,
    pub ticket: Ticket,
}

pub fn claim(
    view: &mut View,
    spec: &Spec,
    wanted: Wanted,
    reached_ms: Option<i64>,
    declined: &Declined,
) -> Ruling<Progress<Attempt>> {
    let mut queue = Queue::load_at(view, spec, reached_ms)?;
    if !queue.catch_up()? {
        return queue.save(Progress::CatchingUp);
    }
    let mut attempt = Attempt {
        clock_ms: queue.now_ms(),
        ..Attempt::default()
    };
    let mut ids = queue.candidates(wanted, declined, &mut attempt)?;
    let room = CLAIMS_HELD.saturating_sub(queue.root.running.len());
    if room == 0 && !ids.is_empty() {
        let message =
            format!("A queue has at most {CLAIMS_HELD} claims at once. Settle some first.");
        attempt.refusal = Some(Error::new(Code::LimitExceeded, message));
    }
    ids.truncate(room);
    ids.iter().for_each(|&id| queue.want_card(id));
    queue.for_each(&ids, &mut |queue, &id| {
        attempt.claims.push(queue.take(id)?);
        Ok(())
    })?;
    attempt.leaves_claimable = !attempt.is_paused && queue.root.set(Index::Ready).count() > 0;
    let session = queue.view.session();
    if attempt.claims.is_empty() {
        for running in &queue.root.running {
            if running.session != session && !attempt.holders.contains(&running.session) {
                attempt.holders.push(running.session);
            }
        }
    } else {
        queue.view.notify(Notice::Holding { session });
    }
    queue.save(Progress::Done(attempt))
}

impl Queue<'_, '_> {
    pub fn pause_left_ms(&self) -> Option<i64> {
        let left_ms = self.root.paused_until_ms?.saturating_sub(self.now_ms());
        (left_ms > 0).then_some(left_ms)
    }

    fn candidates(
        &mut self,
        wanted: Wanted,
        declined: &Declined,
        attempt: &mut Attempt,
    ) -> Ruling<Vec<i64>> {
        if let Wanted::Id(id) = wanted
            && self.root.holder(id).is_some()
        {
            let message = format!("Job {id} of queue \"{}\" is claimed.", self.name);
            attempt.refusal = Some(Error::new(Code::Locked, message));
            return Ok(Vec::new());
        }
        if let Some(left_ms) = self.pause_left_ms() {
            attempt.is_paused = true;
            attempt.retry_in_ms =
                (self.root.paused_until_ms != Some(UNTIL_RESUMED)).then_some(left_ms);
            return Ok(Vec::new());
        }
        attempt.retry_in_ms = self.next_due_ms().map(|due_ms| due_ms - self.view.now());
        Ok(match wanted {
            Wanted::First(count) => self.first_ready(count, declined)?,
            Wanted::Id(id) => match self.find_card(id)? {
                Some(card) if card.state == JobState::Ready => vec![id],
                _ => Vec::new(),
            },
        })
    }

    fn take(&mut self, id: i64) -> Ruling<Claimed> {
        let mut card = self.card(id)?;
        self.leave(id, &card)?;
        self.free_dedupe_key(&mut card);
        card.state = JobState::Running;
        let session = self.view.session();
        let root = self.edit();
        root.last_token += 1;
        let token = root.last_token;
        let index = root.running.partition_point(|running| running.id < id);
        root.running.insert(index, Running { id, session, token });
        let job = self.job_of(id, &card);
        self.enter(id, card, JobState::Running)?;
        Ok(Claimed {
            job,
            ticket: Ticket { id, token },
        })
    }
}
