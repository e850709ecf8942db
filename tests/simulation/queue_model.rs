//! What a queue should hold: a map of jobs, searched from end to end for every answer.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use counterfoil::engine::SessionId;
use counterfoil::engine::queue::JobState::{self, *};
use counterfoil::engine::queue::{
    Added, Delay, Failure, Job, NewJob, Options, Payload, Progress, Ticket,
};

use crate::call::unwrap;

#[derive(Default)]
pub struct QueueModel {
    pub jobs: BTreeMap<i64, ModelJob>,
    pub last_id: i64,
    pub options: Options,
    pub paused_until_ms: Option<i64>,
    /// Oldest first.
    finished: VecDeque<i64>,
    pub last_token: i64,
    /// The tokens of the claims that a handler has run.
    run: BTreeSet<i64>,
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

#[derive(Debug)]
pub struct ModelJob {
    pub state: JobState,
    pub priority: i64,
    pub group: Option<Rc<str>>,
    pub dedupe: Option<Rc<str>>,
    /// `ForMs` holds a time on the queue's clock.
    pub due: Delay,
    pub failures: i64,
    pub crashes: i64,
    pub holder: Option<(SessionId, i64)>,
    pub payload: Rc<Payload>,
    pub value: u64,
    pub result: Option<u64>,
    pub error: Option<String>,
    uid: Option<u128>,
    backoff_ends_ms: Option<i64>,
}

impl ModelJob {
    pub fn note_backoff(&mut self) {
        if let Delay::ForMs(time_ms) = self.due {
            self.backoff_ends_ms = Some(time_ms);
        }
    }

    pub fn is_backing_off(&self) -> bool {
        matches!(self.due, Delay::ForMs(time_ms) if self.backoff_ends_ms == Some(time_ms))
    }
}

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
        self.paused_until_ms > Some(self.now_ms())
    }

    /// How long until a claim would get a job, if nobody else acts.
    pub fn claimable_in_ms(&self, device_ms: i64) -> Option<i64> {
        let waits_ms = self.jobs.values().filter_map(|job| match job.state {
            Ready => Some(0),
            Delayed => Some(self.due_ms(job.due)? - device_ms),
            _ => None,
        });
        let pause_ms = match self.paused_until_ms {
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

    pub fn add(&mut self, new: &NewJob) -> Added {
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
            if new.replace {
                (twin.payload, twin.value) = (new.payload.clone(), unwrap(&new.value));
            }
            return Added { id, deduped: true };
        }
        self.last_id += 1;
        let job = ModelJob {
            state: Blocked,
            priority: new.priority,
            group: new.group.clone(),
            dedupe: new.dedupe.clone(),
            due: match new.delay {
                Delay::ForMs(delay_ms) => self.after(delay_ms),
                other => other,
            },
            failures: 0,
            crashes: 0,
            holder: None,
            payload: new.payload.clone(),
            value: unwrap(&new.value),
            result: None,
            error: None,
            uid: None,
            backoff_ends_ms: None,
        };
        self.jobs.insert(self.last_id, job);
        self.move_to(self.last_id, Blocked);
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
                self.written_ms = self.floor_ms;
            }
        }
        match (progress, due.iter().all(|jobs| jobs.len() <= DUE_AT_ONCE)) {
            (Progress::Done(reply), true) => Some(reply),
            (Progress::CatchingUp, false) => None,
            _ => panic!("the call has caught up too soon or too late"),
        }
    }

    pub fn take(&mut self, ticket: Ticket, session: SessionId) {
        assert!(ticket.token > self.last_token, "a token repeats");
        self.last_token = ticket.token;
        self.written_ms = self.floor_ms;
        let job = self.job(ticket.id);
        assert_eq!(job.holder, None, "a job has two claims");
        (job.state, job.dedupe, job.holder) = (Running, None, Some((session, ticket.token)));
    }

    pub fn holds(&self, ticket: Ticket) -> bool {
        let holder = self.jobs.get(&ticket.id).and_then(|job| job.holder);
        holder.is_some_and(|(_, token)| token == ticket.token)
    }

    pub fn revive(&mut self, id: i64) {
        let job = self.job(id);
        (job.failures, job.crashes, job.due) = (0, 0, Delay::None);
        self.move_to(id, Blocked);
    }

    /// `Blocked` puts the job in line, where it is ready or delayed if it has its group's turn.
    pub fn move_to(&mut self, id: i64, state: JobState) {
        let job = self.job(id);
        assert_ne!(job.state, Done, "a job is completed once");
        (job.state, job.holder) = (state, None);
        let group = job.group.clone();
        let is_member =
            |other: i64, job: &ModelJob| other == id || group.is_some() && job.group == group;
        let members = self
            .jobs
            .iter()
            .filter(|(id, job)| is_member(**id, job) && !job.state.is_finished());
        let members: Vec<_> = members.map(|(&id, job)| (id, job.state)).collect();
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
            self.forget_old_jobs();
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

    pub fn assert_shows(&mut self, found: &Job) {
        let ModelJob { due, state, .. } = self.jobs[&found.id];
        let is_shown = |&time_ms: &i64| match due {
            _ if state == Ready => false,
            Delay::ForMs(_) => time_ms > self.device_ms || time_ms >= found.created_ms,
            _ => true,
        };
        let run_at_ms = self.due_ms(due).filter(is_shown);
        let job = self.job(found.id);
        let (payload, value) = found.payload.read::<Payload>().unwrap();
        let result = found
            .result
            .as_ref()
            .map(|late| unwrap(&late.read::<()>().unwrap().1));
        let error = found
            .last_error
            .as_ref()
            .map(|late| late.read::<Failure>().unwrap().0.name.clone());
        assert_eq!(
            (
                found.state,
                found.priority,
                &found.group,
                found.failures,
                found.crashes,
                found.run_at_ms
            ),
            (
                job.state,
                job.priority,
                &job.group,
                job.failures,
                job.crashes,
                run_at_ms
            ),
            "job {}",
            found.id
        );
        assert_eq!(
            (&payload.document, unwrap(&value), result, &error, found.uid),
            (
                &job.payload.document,
                job.value,
                job.result,
                &job.error,
                *job.uid.get_or_insert(found.uid)
            ),
            "job {}",
            found.id
        );
    }

    fn due_ms(&self, due: Delay) -> Option<i64> {
        match due {
            Delay::None => None,
            Delay::ForMs(time_ms) => Some(time_ms - self.offset_ms),
            Delay::UntilMs(time_ms) => Some(time_ms),
        }
    }

    fn waiting_state(&self, id: i64) -> JobState {
        if self.due_ms(self.jobs[&id].due) > Some(self.device_ms) {
            Delayed
        } else {
            Ready
        }
    }
}
