//! The end of a run: faults stop, the work must drain, and the store must match the models.

use counterfoil::engine::Part;
use counterfoil::engine::key::kind;
use counterfoil::engine::queue::JobState;

use crate::call::Call;
use crate::queue_calls::{self, QUEUES};
use crate::queue_model::QueueModel;
use crate::session::Session;
use crate::world::{TICK_MS, World};
use crate::{sequence_calls, series_reads};

impl World {
    pub fn end(&mut self) {
        self.heal();
        self.drain();
        self.audit_everything();
    }

    /// Faults stop. Whoever missed a notice looks once more, and after that only notices and
    /// timers wake a worker.
    fn heal(&mut self) {
        self.has_faults = false;
        for session in &mut self.sessions {
            session.is_frozen = false;
            session.wake_excused_workers();
        }
        // Only a new session looks for what a reload left behind.
        let session = Session::start(self);
        self.sessions.push(session);
    }

    fn drain(&mut self) {
        let unfinished: usize = self.queues.iter().map(QueueModel::unfinished).sum();
        let step_limit = self.steps + 5_000 + 100 * unfinished as u64;
        loop {
            assert!(self.steps < step_limit, "the work does not drain");
            let is_busy = |index: &usize| self.sessions[*index].has_work(self);
            let busy: Vec<_> = (0..self.sessions.len()).filter(is_busy).collect();
            if !busy.is_empty() {
                self.acting = self.pick(&busy);
                self.take_turn();
            } else if let Some(call) = self.operator_call() {
                self.call_now(call);
            } else if self.queues.iter().all(|model| model.unfinished() == 0) {
                return;
            } else {
                self.doing = "draining".into();
                let timers = self.sessions.iter().filter_map(Session::next_timer_ms);
                let wait_ms =
                    timers.min().expect("jobs remain, and every worker sleeps") - self.steady_ms;
                self.pass_time((wait_ms + TICK_MS - 1) / TICK_MS * TICK_MS);
            }
        }
    }

    /// What no worker can mend by itself.
    fn operator_call(&self) -> Option<Call> {
        self.queues.iter().enumerate().find_map(|(queue, model)| {
            if model.paused_until_ms == Some(i64::MAX) {
                Some(queue_calls::resume(queue))
            } else {
                (model.count(JobState::Dead) > 0).then(|| queue_calls::retry_all(queue, false, 0))
            }
        })
    }

    fn audit_everything(&mut self) {
        for call in [sequence_calls::everything(), series_reads::everything(self)]
            .into_iter()
            .flatten()
        {
            self.call_now(call);
        }
        for queue in 0..QUEUES.len() {
            for call in [
                queue_calls::counts(queue),
                queue_calls::list_all(queue),
                queue_calls::configure(self, queue, Some(0)),
            ] {
                self.call_now(call);
            }
        }
        self.doing = "looking for records that forgotten jobs left behind".into();
        for key in self.store.records.keys() {
            let Part::Text(first) = &key.parts()[0] else {
                panic!("{key}")
            };
            let is_of_jobs = first.starts_with(kind::QUEUE) && first != kind::QUEUE;
            assert!(!is_of_jobs, "{key} is still stored");
        }
    }
}
