//! The end of a run: all work must drain, and the store must match the models.

use counterfoil::engine::Part;
use counterfoil::engine::key::kind;
use counterfoil::engine::queue::JobState;
use counterfoil::platform::control;

use crate::queue_calls::{self, QUEUES};
use crate::world::World;
use crate::{app, chain_reads, sequence_calls, series_reads};

/// A job that is due later than this is there by a jump of the clock, and an operator hurries it.
const LONGEST_WAIT_MS: i64 = 40_000;

impl World {
    pub fn end(&mut self) {
        for queue in 0..QUEUES.len() {
            self.drain(queue);
        }
        self.audit_everything();
    }

    fn drain(&mut self, queue: usize) {
        let app = self.apps[0].clone();
        if !self.apps.iter().any(|app| app.works_on(queue)) {
            app::start_worker(self, &app, queue);
        }
        for _ in 0..self.queues[queue].unfinished() + 100 {
            self.calm();
            let model = &self.queues[queue];
            match model.claimable_in_ms(self.now_ms) {
                _ if model.unfinished() == 0 => return,
                _ if model.count(JobState::Dead) > 0 => queue_calls::retry_all(&app, queue, false),
                Some(wait_ms) if wait_ms <= LONGEST_WAIT_MS => self.pass_time(wait_ms),
                _ => {
                    app.submit(queue_calls::resume(queue));
                    queue_calls::retry_all(&app, queue, true);
                }
            }
        }
        panic!("the work does not drain");
    }

    fn audit_everything(&mut self) {
        let app = self.apps[0].clone();
        sequence_calls::everything(self, &app);
        series_reads::everything(self, &app);
        chain_reads::everything(self, &app);
        self.calm();
        for queue in 0..QUEUES.len() {
            queue_calls::counts(&app, queue);
            queue_calls::list_all(&app, queue);
            self.calm();
            let call = queue_calls::configure(self, queue, Some(0));
            self.call_now(call);
        }
        self.doing = "looking for records that forgotten jobs left behind".into();
        for key in control::records().keys() {
            let Part::Text(first) = &key.parts()[0] else {
                panic!("{key}")
            };
            let is_of_jobs = first.starts_with(kind::QUEUE) && first != kind::QUEUE;
            assert!(!is_of_jobs, "{key} is still stored");
        }
    }
}
