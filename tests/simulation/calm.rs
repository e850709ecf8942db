//! A calm: faults stop and nobody makes a new call, so whatever still waits must end by itself.

use std::collections::BTreeMap;

use counterfoil::engine::limits::LOOK_AGAIN_MS;
use counterfoil::engine::queue::JobState::Running;
use counterfoil::platform::control::{self, Faults};
use counterfoil::platform::time;

use crate::queue_calls::QUEUES;
use crate::world::World;

/// Long enough for silence, BUSY, timeouts and pauses, which the apps keep short.
pub const PROMPT_MS: i64 = 15_000;
/// After a lost message, a jump of the clock or timers a minute apart. One look may find a holder
/// whose loss only the next makes good.
const PATIENT_MS: i64 = 2 * LOOK_AGAIN_MS + PROMPT_MS;

impl World {
    pub fn calm(&mut self) {
        control::trace(None, || "calm".into());
        control::set_faults(Faults::default());
        self.reports.is_stormy.set(false);
        self.set_online(true);
        for app in &self.apps {
            app.tab.throttle(0);
            self.wake(app);
        }
        // A death that was drawn in the storm comes within this.
        self.pass_time(50);
        let (mut since_ms, mut pause_ms) = (BTreeMap::new(), 20);
        loop {
            self.apps.iter().for_each(|app| app.settle_kept_claims());
            let (now_ms, waiting) = (time::steady_ms(), self.what_waits());
            if waiting.is_empty() {
                break;
            }
            since_ms.retain(|what, _| waiting.contains(what));
            for what in waiting {
                let waited_ms = now_ms - *since_ms.entry(what.clone()).or_insert(now_ms);
                self.doing = "waiting in a calm".into();
                assert!(
                    waited_ms <= self.patience_ms(),
                    "after {waited_ms} ms, {what}"
                );
            }
            self.pass_time(pause_ms);
            pause_ms = (pause_ms * 2).min(1_000);
        }
        if self.needs_patience && self.one_in(2) {
            // After this every timer that was set in the storm has fired.
            self.pass_time(PATIENT_MS);
            self.needs_patience = false;
            return self.calm();
        }
        // Only now, since an app that opens would mend much that the others have missed.
        if self.apps.iter().any(|app| app.has_gone()) {
            self.replace_apps();
            self.calm();
        }
    }

    fn patience_ms(&self) -> i64 {
        if self.needs_patience {
            PATIENT_MS
        } else {
            PROMPT_MS
        }
    }

    /// Each in words that change when it makes progress.
    fn what_waits(&self) -> Vec<String> {
        let mut waiting = Vec::new();
        let apps = || self.apps.iter().filter(|app| !app.tab.is_dead());
        for app in apps() {
            waiting.extend(app.unsettled(self));
            if app.must_close.get() && !app.has_been_absent.get() && !app.has_gone() {
                waiting.push(format!("app {} is open after a sign-out", app.tab.id));
            }
            // A subscriber has no timer of its own, so only a later message makes up for a lost one.
            if self.climate.faults.lost_message == 0 {
                waiting.extend(app.unheard(&self.changed_ms));
            }
        }
        // Even a tab with no worker takes back the jobs of a dead one, if it heard of the claims.
        let has_witness = self.climate.faults.lost_message == 0
            && apps().any(|app| app.is_able() && !app.has_been_absent.get());
        for (queue, (name, model)) in QUEUES.iter().zip(&self.queues).enumerate() {
            let has_worker = apps().any(|app| app.works_on(queue));
            if has_worker && model.claimable_in_ms(self.now_ms) == Some(0) {
                waiting.push(format!(
                    "{name} has a job for its workers, after claim {}",
                    model.last_token
                ));
            }
            for turn_ms in model.overdue_turns(self.now_ms).filter(|_| has_worker) {
                waiting.push(format!("{name} has not taken its turn of {turn_ms}"));
            }
            for id in model.ids(Some(Running)) {
                let (session, token) = model.jobs[&id].holder.unwrap();
                if has_worker || has_witness || apps().any(|app| app.session() == Some(session)) {
                    waiting.push(format!(
                        "job {id} of {name} is running, under claim {token}"
                    ));
                }
            }
        }
        waiting
    }
}
