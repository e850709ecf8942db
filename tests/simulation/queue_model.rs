//! What a queue should hold: a map of jobs, searched from end to end for every answer.

mod job;
mod limits;
mod pauses;
mod shows;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use std::rc::Rc;

use counterfoil::engine::SessionId;
use counterfoil::engine::document::Document;
use counterfoil::engine::queue::JobState::{self, *};
use counterfoil::engine::queue::{
    Added, Delay, NewJob, Options, Progress, Replace, Schedule, Throttle, Ticket,
};

pub use self::job::{ModelJob, ModelParent};
use crate::call::unwrap;

#[derive(Default)]
pub struct QueueModel {
    pub jobs: BTreeMap<i64, ModelJob>,
    pub last_id: i64,
    pub options: Options,
    pub throttle: Throttle,
    /// Every start under the present rate, on the queue's clock, and whether it still counts.
    starts: Vec<(i64, bool)>,
    /// By each batch's first token.
    backoffs_end_ms: BTreeMap<i64, i64>,
    /// Each with its payload.
    pub schedules: Vec<(Schedule, u64)>,
    pub paused_until_ms: Option<i64>,
    server: pauses::ServerPauses,
    /// Oldest first.
    finished: VecDeque<i64>,
    pub last_token: i64,
    /// The tokens of the claims that a handler has run.
    run: BTreeSet<i64>,
    uids: BTreeSet<u128>,
    device_ms: i64,
    /// The queue's clock less the device's.
    offset_ms: i64,
    /// The queue's clock never goes back beyond its last write.
    written_ms: Option<i64>,
    /// What the present call would store there.
    floor_ms: Option<i64>,
}

/// How far the clock may fall behind before it is put right.
const SLACK_MS: i64 = 1_000;
/// The jobs that one call makes ready, of those with a delay and of those with a time.
const DUE_AT_ONCE: usize = 64;

impl QueueModel {
    /// Begins a call that succeeded.
    pub fn at(&mut self, device_ms: i64, reached_ms: Option<i64>) -> &mut Self {
        self.device_ms = device_ms;
        let floor_ms = self.written_ms.max(reached_ms).unwrap_or(device_ms);
        self.floor_ms = Some(floor_ms);
        if floor_ms > self.now_ms() + SLACK_MS {
            self.offset_ms = floor_ms - device_ms;
        }
        self
    }

    pub fn note_write(&mut self, device_ms: i64) {
        self.written_ms = self.written_ms.max(Some(device_ms + self.offset_ms));
        self.drop_ended_rate_limit(device_ms + self.offset_ms);
    }

    /// For a call that writes, though it may only have come to look.
    pub fn note_own_write(&mut self) {
        self.written_ms = self.floor_ms;
    }

    pub fn note_run(&mut self, ticket: Ticket) {
        assert!(
            ticket.token <= self.last_token,
            "a handler runs before its claim has landed"
        );
        assert!(self.run.insert(ticket.token), "a claim runs twice");
    }

    pub fn now_ms(&self) -> i64 {
        self.device_ms + self.offset_ms
    }

    pub fn job(&mut self, id: i64) -> &mut ModelJob {
        self.jobs.get_mut(&id).unwrap()
    }

    pub fn state(&self, id: i64) -> Option<JobState> {
        self.jobs.get(&id).map(|job| job.state)
    }

    /// Ready jobs in claim order, others by id.
    pub fn ids(&self, state: Option<JobState>) -> Vec<i64> {
        let jobs = self
            .jobs
            .iter()
            .filter(|(_, job)| state.is_none_or(|state| job.state == state));
        let mut ids: Vec<_> = jobs.map(|(&id, job)| (self.rank(state, job), id)).collect();
        ids.sort_unstable();
        ids.into_iter().map(|(_, id)| id).collect()
    }

    pub fn rank(&self, state: Option<JobState>, job: &ModelJob) -> i64 {
        if state == Some(Ready) {
            -job.priority
        } else {
            0
        }
    }

    pub fn count(&self, state: JobState) -> usize {
        self.jobs.values().filter(|job| job.state == state).count()
    }

    pub fn unfinished(&self) -> usize {
        self.jobs.len() - self.finished.len()
    }

    pub fn holders(&self) -> BTreeSet<SessionId> {
        self.jobs
            .values()
            .filter_map(|job| Some(job.holder?.0))
            .collect()
    }

    pub fn is_paused(&self) -> bool {
        self.pause().is_some()
    }

    /// How long until a claim would get a job, if nobody else acts.
    pub fn claimable_in_ms(&self, device_ms: i64) -> Option<i64> {
        let waits_ms = self.jobs.values().filter_map(|job| match job.state {
            Ready => Some(0),
            Delayed => Some(self.due_ms(job.due)? - device_ms),
            _ => None,
        });
        let pause_ms = match self.barred_until_ms() {
            Some(i64::MAX) => return None,
            Some(until_ms) => until_ms - self.offset_ms - device_ms,
            None => 0,
        };
        Some(waits_ms.min()?.max(pause_ms).max(0))
    }

    pub fn after(&self, delay_ms: i64) -> Delay {
        if delay_ms > 0 {
            Delay::ForMs(self.now_ms() + delay_ms)
        } else {
            Delay::None
        }
    }

    /// Moves a job that waits or is dead.
    pub fn rearrange(&mut self, id: i64, priority: Option<i64>, delay: Option<Delay>) {
        let due = delay.map(|delay| self.due_of(delay));
        let job = self.job(id);
        (job.priority, job.due) = (priority.unwrap_or(job.priority), due.unwrap_or(job.due));
        let state = if job.state == Dead { Dead } else { Blocked };
        self.move_to(id, state);
    }

    /// The group of a document's first job that is unfinished, or else kept. That job gets one if need be.
    pub fn group_behind(&mut self, document: &Document) -> Option<Rc<str>> {
        let is_same =
            |other: &Document| (&other.series, &other.text) == (&document.series, &document.text);
        let earlier = self
            .jobs
            .values_mut()
            .filter(|job| job.payload.document.as_ref().is_some_and(is_same));
        let first = earlier.min_by_key(|job| job.state.is_finished())?;
        let own_name = || format!("{}/{}", document.series, document.text).into();
        Some(first.group.get_or_insert_with(own_name).clone())
    }

    pub fn add(&mut self, new: &NewJob) -> Added {
        self.add_child(new, None)
    }

    pub fn add_child(&mut self, new: &NewJob, parents: Option<Vec<ModelParent>>) -> Added {
        let is_ahead = |job: &ModelJob| {
            new.group.is_some() && job.group == new.group && !job.state.is_finished()
        };
        let last_of_group = self
            .jobs
            .iter()
            .rfind(|(_, job)| is_ahead(job))
            .map(|(&id, _)| id);
        let twin = self
            .jobs
            .iter_mut()
            .find(|(_, job)| new.dedupe.is_some() && job.dedupe == new.dedupe);
        if let Some((&id, twin)) = twin {
            if new.group.is_some() && last_of_group != Some(id) {
                twin.dedupe = None;
                return self.add(new);
            }
            if new.replace != Replace::Nothing {
                (twin.payload, twin.value) = (new.payload.clone(), unwrap(&new.value));
                twin.uids.clear();
            }
            if new.replace == Replace::All {
                self.rearrange(id, Some(new.priority), Some(new.delay));
            }
            return Added { id, deduped: true };
        }
        self.last_id += 1;
        let job = ModelJob {
            state: Blocked,
            personal: Default::default(),
            priority: new.priority,
            group: match (&new.group, &new.dedupe, new.replace) {
                (None, Some(key), Replace::Payload | Replace::All) => {
                    Some(format!("dedupe/{key}").into())
                }
                (group, ..) => group.clone(),
            },
            dedupe: new.dedupe.clone(),
            due: self.due_of(new.delay),
            failures: 0,
            crashes: 0,
            holder: None,
            payload: new.payload.clone(),
            value: unwrap(&new.value),
            is_enqueued: new.carries_link || new.payload.document.is_some(),
            result: None,
            error: None,
            details: None,
            is_erased_in_run: false,
            parents,
            waiting_queues: BTreeSet::new(),
            progress: None,
            steps: BTreeMap::new(),
            uids: BTreeMap::new(),
            batch: 0,
            backoff_ends_ms: None,
        };
        self.jobs.insert(self.last_id, job);
        self.line_up(self.last_id);
        Added {
            id: self.last_id,
            deduped: false,
        }
    }

    /// Makes due jobs ready, and gives the reply of a call that had no more to move.
    pub fn catch_up<R>(&mut self, progress: Progress<R>) -> Option<R> {
        let mut due = [Vec::new(), Vec::new()];
        for (&id, job) in self.jobs.iter().filter(|(_, job)| job.state == Delayed) {
            let due_ms = self
                .due_ms(job.due)
                .filter(|&due_ms| due_ms <= self.device_ms);
            due[usize::from(matches!(job.due, Delay::UntilMs(_)))]
                .extend(due_ms.map(|due_ms| (due_ms, id)));
        }
        for jobs in &mut due {
            jobs.sort_unstable();
            for &(_, id) in jobs.iter().take(DUE_AT_ONCE) {
                self.job(id).state = Ready;
                self.note_own_write();
            }
        }
        match (progress, due.iter().all(|jobs| jobs.len() <= DUE_AT_ONCE)) {
            (Progress::Done(reply), true) => Some(reply),
            (Progress::CatchingUp, false) => None,
            _ => panic!("the call has caught up too soon or too late"),
        }
    }

    pub fn take(&mut self, ticket: Ticket, session: SessionId, batch: i64) {
        assert!(ticket.token > self.last_token, "a token repeats");
        self.last_token = ticket.token;
        self.note_own_write();
        self.note_claim(ticket.id);
        let job = self.job(ticket.id);
        assert!(!job.awaits_parent(), "a job runs before its parents");
        job.batch = batch;
        assert_eq!(job.holder, None, "a job has two claims");
        job.is_erased_in_run = false;
        (job.state, job.dedupe, job.holder) = (Running, None, Some((session, ticket.token)));
    }

    pub fn holds(&self, ticket: Ticket) -> bool {
        let holder = self.jobs.get(&ticket.id).and_then(|job| job.holder);
        holder.is_some_and(|(_, token)| token == ticket.token)
    }

    /// For a job that is new, or whose parent has ended.
    pub fn line_up(&mut self, id: i64) {
        let job = self.job(id);
        if job.is_orphan() {
            (job.error, job.details) = (Some("ParentCancelled".into()), None);
            return self.place(id, Dead);
        }
        self.place(id, Blocked);
    }

    /// Whether the job is still stored as delayed, though its time has come.
    pub fn is_overdue(&self, id: i64) -> bool {
        self.state(id) == Some(Delayed) && self.waiting_state(id) == Ready
    }

    pub fn revive(&mut self, id: i64) {
        let job = self.job(id);
        (job.failures, job.crashes, job.due) = (0, 0, Delay::None);
        self.move_to(id, Blocked);
    }

    pub fn move_to(&mut self, id: i64, state: JobState) {
        self.place(id, state);
        self.forget_old_jobs();
    }

    /// The unfinished jobs of this one's group, in order, or else the job alone.
    pub fn group_of(&self, id: i64) -> Vec<i64> {
        let group = &self.jobs[&id].group;
        let mut jobs = Vec::from_iter(&self.jobs);
        jobs.retain(|(other, job)| **other == id || group.is_some() && job.group == *group);
        jobs.retain(|(_, job)| !job.state.is_finished());
        jobs.into_iter().map(|(&id, _)| id).collect()
    }

    /// `Blocked` puts the job in line, where it is ready or delayed if it has its group's turn.
    pub fn place(&mut self, id: i64, state: JobState) {
        if self.state(id) == Some(Running) && state != Done {
            for behind in self.group_of(id).into_iter().filter(|&other| other > id) {
                let job = self.job(behind);
                if job.holder.take().is_some() {
                    job.state = Blocked;
                }
            }
        }
        let job = self.job(id);
        assert_ne!(job.state, Done, "a job is completed once");
        (job.state, job.holder) = (state, None);
        let members = self.group_of(id).into_iter();
        let members: Vec<_> = members.map(|id| (id, self.jobs[&id].state)).collect();
        let turn = members
            .iter()
            .find(|member| member.1 == Running)
            .or(members.first());
        for member @ &(id, state) in &members {
            match state {
                Blocked if turn == Some(member) => self.job(id).state = self.waiting_state(id),
                Ready | Delayed if turn != Some(member) => self.job(id).state = Blocked,
                _ => {}
            }
        }
        self.finished.retain(|&other| other != id);
        if state.is_finished() {
            self.finished.push_back(id);
        }
    }

    pub fn erase(&mut self, id: i64) {
        self.finished.retain(|&other| other != id);
        self.jobs.remove(&id);
    }

    pub fn forget_old_jobs(&mut self) {
        while self.finished.len() as i64 > self.options.keep_done {
            self.jobs.remove(&self.finished.pop_front().unwrap());
        }
    }

    fn due_of(&self, delay: Delay) -> Delay {
        match delay {
            Delay::ForMs(delay_ms) => self.after(delay_ms),
            other => other,
        }
    }

    fn due_ms(&self, due: Delay) -> Option<i64> {
        match due {
            Delay::None => None,
            Delay::ForMs(time_ms) => Some(time_ms - self.offset_ms),
            Delay::UntilMs(time_ms) => Some(time_ms),
        }
    }

    fn waiting_state(&self, id: i64) -> JobState {
        if self.jobs[&id].awaits_parent() {
            Blocked
        } else if self.due_ms(self.jobs[&id].due) > Some(self.device_ms) {
            Delayed
        } else {
            Ready
        }
    }
}
