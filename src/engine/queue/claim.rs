//! Claiming jobs. As with SQL's SKIP LOCKED and NOWAIT, a job that is already claimed is skipped, or
//! refused if it was asked for by id.

use super::state::job::{Job, JobState};
use super::state::root::{Index, Queue, Running};
use super::workflow::batch::{Batch, Pick};
use super::{Declined, Progress, Spec, Ticket};
use crate::engine::limits::CLAIMS_HELD;
use crate::engine::store::feature::Feature;
use crate::engine::store::notice::Notice;
use crate::engine::{Code, Error, Ruling, SessionId, View};

#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    First(usize),
    Id(i64),
    /// With `must_fill`, nothing is taken while the batch would have room left.
    Batch {
        size: usize,
        must_fill: bool,
    },
}

#[derive(Clone, Default)]
pub struct Attempt {
    pub claims: Vec<Claimed>,
    /// Why nothing was taken. A caller that will not wait any longer fails with this error.
    pub refusal: Option<Error>,
    /// When nothing was taken: the other sessions whose death could free a job.
    pub holders: Vec<SessionId>,
    pub is_paused: bool,
    /// A job was ready, but `rate` or `maxRunning` held it back.
    pub is_held_back: bool,
    /// Jobs were ready, but too few for a batch with `must_fill`.
    pub is_filling: bool,
    /// Whether another claim would get a job.
    pub leaves_claimable: bool,
    /// How long until a job may become claimable just because time has passed.
    pub retry_in_ms: Option<i64>,
    /// The time on the queue's clock. A caller that waits adds the time that it waited, and passes the
    /// sum to its next claim as `reached_ms`.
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
    let wanted = if queue.is_signed_out() {
        wanted.at_most_one()
    } else {
        wanted
    };
    let mut ids = queue.candidates(wanted, declined, &mut attempt)?;
    let room = CLAIMS_HELD.saturating_sub(queue.root.running.len());
    if room == 0 && !ids.is_empty() {
        attempt.refusal = Some(Error::new(
            Code::LimitExceeded,
            format!("A queue has at most {CLAIMS_HELD} claims at once. Settle some first."),
        ));
    }
    ids.truncate(room);
    let picks = queue.pick(ids, wanted, room, &mut attempt)?;
    let first_token = queue.root.last_token + 1;
    queue.for_each(&picks, |queue, &pick| {
        attempt.claims.push(queue.take(pick)?);
        Ok(())
    })?;
    match (wanted, picks.len()) {
        (_, 0) => {}
        (Wanted::Batch { .. }, 2..) => {
            let root = queue.edit();
            root.flow.batches.push(Batch {
                first_token,
                last_token: root.last_token,
                backoff_ends_ms: 0,
            });
            queue.note_starts(1);
        }
        (_, count) => queue.note_starts(count as i64),
    }
    if queue.barring_pause().is_none() && queue.root.set(Index::Ready).count() > 0 {
        attempt.leaves_claimable = queue.starts_allowed() > 0;
        attempt.retry_in_ms = queue.rate_room().1.or(attempt.retry_in_ms);
    }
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

impl Wanted {
    /// Limits the request to one job, which is all that a signed-out queue gives out at a time.
    pub fn at_most_one(self) -> Self {
        match self {
            Self::First(count) => Self::First(count.min(1)),
            Self::Id(_) => self,
            Self::Batch { .. } => Self::Batch {
                size: 1,
                must_fill: false,
            },
        }
    }
}

impl Attempt {
    /// Whether the attempt took nothing, though a job is ready for this caller.
    pub fn leaves_waiting(&self) -> bool {
        self.is_held_back || self.is_filling
    }
}

impl Queue<'_, '_> {
    pub fn locked(&self, id: i64) -> Error {
        Error::new(
            Code::Locked,
            format!("Job {id} of queue \"{}\" is claimed.", self.name),
        )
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
            attempt.refusal = Some(self.locked(id));
            return Ok(Vec::new());
        }
        if let Some(pause) = self.barring_pause() {
            attempt.is_paused = true;
            // If no time is left, a probe job is running. Waiting claimers are woken when it ends, so
            // they need no timer.
            let left_ms = pause.until_ms.map(|until_ms| until_ms - self.view.now());
            attempt.retry_in_ms = left_ms.filter(|&left_ms| left_ms > 0);
            return Ok(Vec::new());
        }
        attempt.retry_in_ms = self.next_due_ms().map(|due_ms| due_ms - self.view.now());
        Ok(match wanted {
            Wanted::First(count) | Wanted::Batch { size: count, .. } => {
                let ready = self.first_ready(self.choices_for(count), declined)?;
                self.choose_ready(ready, count)
            }
            Wanted::Id(id) => match self.find_card(id)? {
                Some(card) if card.state == JobState::Ready => vec![id],
                _ => Vec::new(),
            },
        })
    }

    /// Which jobs to take, of the ready `ids` and those that a batch may add.
    fn pick(
        &mut self,
        mut ids: Vec<i64>,
        wanted: Wanted,
        room: usize,
        attempt: &mut Attempt,
    ) -> Ruling<Vec<Pick>> {
        let allowed = self.starts_allowed().min(room as i64) as usize;
        attempt.is_held_back = allowed == 0 && !ids.is_empty();
        if let Wanted::Batch { size, must_fill } = wanted
            && allowed > 0
        {
            let (picks, has_room) = self.plan_batch(&ids, size.min(room))?;
            attempt.is_filling = must_fill && has_room && !picks.is_empty();
            return Ok(if attempt.is_filling {
                Vec::new()
            } else {
                picks
            });
        }
        ids.truncate(allowed);
        ids.iter().for_each(|&id| self.want_card(id));
        Ok(ids.iter().map(|&id| (id, None)).collect())
    }

    fn take(&mut self, (id, follower): Pick) -> Ruling<Claimed> {
        let mut card = self.card(id)?;
        self.leave(id, &card)?;
        self.free_dedupe_key(&mut card);
        // An erasure marks only the run that it interrupts, since later runs never see the personal part.
        card.additions.remove(Feature::PERSONAL);
        card.state = JobState::Running;
        card.flow.follower = follower;
        let session = self.view.session();
        let root = self.edit();
        root.last_token += 1;
        let token = root.last_token;
        let index = root.running.partition_point(|running| running.id < id);
        root.running.insert(index, Running { id, session, token });
        self.note_claim(id);
        let job = self.job_of(id, &card)?;
        self.enter(id, card, JobState::Running)?;
        Ok(Claimed {
            job,
            ticket: Ticket { id, token },
        })
    }
}
