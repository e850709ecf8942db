//! The end of a run: all work must drain, and the store must match the models.

use counterfoil::engine::store::kind;
use counterfoil::platform::control;

use crate::calm::PROMPT_MS;
use crate::queue_calls::{self, QUEUES};
use crate::world::World;
use crate::{backup_calls, chain_reads, closing_calls, sequence_calls, series_reads};

impl World {
    pub fn end(&mut self) {
        queue_calls::drain_all(self);
        closing_calls::close_everything(self);
        self.audit_everything();
        self.apps.iter().for_each(|app| app.tab.kill());
        self.calm();
        self.pass_time(PROMPT_MS);
        backup_calls::assert_no_journal(self);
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
            let first = backup_calls::kind_of(key);
            let is_of_jobs = first.starts_with(kind::QUEUE) && first != kind::QUEUE;
            assert!(!is_of_jobs, "{key} is still stored");
        }
    }
}
