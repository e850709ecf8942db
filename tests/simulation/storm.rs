//! A storm: the apps make random calls while faults strike.

use std::rc::Rc;

use counterfoil::engine::limits::HEAD_BYTES;
use counterfoil::platform::PageEvent;
use counterfoil::platform::control::{self, Faults};
use fastrand::Rng;

use crate::app::{self, App};
use crate::world::World;
use crate::{
    backup_calls, closing_calls, journal_calls, queue_calls, sequence_calls, series_calls,
    series_reads,
};

const HOUR_MS: i64 = 3_600_000;
/// Room for no entry, for a counter or two, for a few records, and for many.
const HEAD_ROOMS: [usize; 4] = [0, 120, 1_000, HEAD_BYTES];

/// Each seed has its own, since an even mix never builds a backlog, starves a worker or leaves one idle.
pub struct Climate {
    pub has_web_locks: bool,
    pub faults: Faults,
    /// The room in the head. With `None`, each app has its own.
    head_bytes: Option<usize>,
    weights: [(Action, u32); 8],
}

#[derive(Clone, Copy)]
enum Action {
    QueueCall,
    SequenceCall,
    SeriesWrite,
    SeriesRead,
    Transaction,
    Work,
    Wait,
    Fault,
}

impl Climate {
    pub fn new(random: &mut Rng) -> Self {
        let mut odds = |choices: &[u32]| choices[random.usize(..choices.len())];
        let faults = Faults {
            lost_message: odds(&[0, 0, 0, 40, 4]),
            failed_request: odds(&[0, 200, 15]),
            full_disk: odds(&[0, 0, 300, 30]),
            lost_connection: odds(&[0, 100, 10]),
            death_at_commit: odds(&[0, 100, 15, 5]),
        };
        let weights = [
            (Action::QueueCall, 60),
            (Action::SequenceCall, 10),
            (Action::SeriesWrite, 30),
            (Action::SeriesRead, 8),
            (Action::Transaction, 10),
            (Action::Work, 6),
            (Action::Wait, 30),
            (Action::Fault, 8),
        ];
        Self {
            has_web_locks: random.u32(..8) > 0,
            faults,
            head_bytes: HEAD_ROOMS.get(random.usize(..=HEAD_ROOMS.len())).copied(),
            weights: weights.map(|(action, most)| (action, random.u32(1..=most))),
        }
    }
}

impl World {
    pub fn head_bytes(&mut self) -> usize {
        let any = self.pick(&HEAD_ROOMS);
        self.climate.head_bytes.unwrap_or(any)
    }

    /// Most are short, since a wake-up that is lost shows only if no later one makes up for it.
    pub fn storm(&mut self) {
        control::set_faults(self.climate.faults);
        self.reports.is_stormy.set(true);
        for _ in 0..self.pick(&[2, 5, 5, 20, 20, 200]) {
            self.act();
            self.pass_time(0);
        }
        let lingering_ms = self.pick(&[10, 50, 500]);
        self.pass_time(lingering_ms);
    }

    /// Puts a new app in the place of each that has gone.
    pub fn replace_apps(&mut self) {
        for index in 0..self.apps.len() {
            if self.apps[index].has_gone() {
                self.apps[index].tab.kill();
                self.apps[index] = App::start(self);
            }
        }
    }

    fn act(&mut self) {
        if self.one_in(4) {
            self.replace_apps();
        }
        let app = self.apps[self.random.usize(..self.apps.len())].clone();
        self.acting = Some(app.clone());
        match self.pick_action() {
            Action::Wait => {
                let wait_ms = self.pick(&[1, 2, 5, 10, 30, 30, 100, 400, 2_000, 10_000]);
                self.pass_time(wait_ms);
            }
            Action::Fault => self.strike(&app),
            _ if !app.is_able() => self.wake(&app),
            Action::QueueCall => queue_calls::any(self, &app),
            Action::SequenceCall => sequence_calls::any(self, &app),
            Action::SeriesWrite if self.one_in(5) => closing_calls::any(self, &app),
            Action::SeriesWrite if self.one_in(3) => journal_calls::any(self, &app),
            Action::SeriesWrite => series_calls::any(self, &app),
            Action::SeriesRead if self.one_in(6) => backup_calls::back_up(&app),
            Action::SeriesRead => series_reads::any(self, &app),
            Action::Transaction => app::transact(self, &app),
            Action::Work if self.one_in(6) => app.await_idle(),
            Action::Work => app::change_workers(self, &app),
        }
    }

    fn pick_action(&mut self) -> Action {
        let total: u32 = self.climate.weights.iter().map(|(_, weight)| weight).sum();
        let mut roll = self.random.u32(..total);
        for (action, weight) in self.climate.weights {
            if roll < weight {
                return action;
            }
            roll -= weight;
        }
        unreachable!("the roll is below the total")
    }

    fn strike(&mut self, app: &Rc<App>) {
        if app.tab.is_dead() || app.tab.is_frozen() {
            return self.wake(app);
        }
        let fault = match self.random.u32(..12) {
            0 => {
                app.tab.kill();
                "crash"
            }
            1 => {
                app.reload();
                "reload"
            }
            2 => {
                let jump_ms = self.pick(&[700, 2_000, 60_000, 12 * HOUR_MS, 30 * 24 * HOUR_MS]);
                control::move_clock(jump_ms * self.pick(&[-1, 1]));
                self.needs_patience = true;
                "clock jump"
            }
            3 | 4 => {
                app.has_been_absent.set(true);
                app.tab.freeze();
                "freeze"
            }
            5 if app.tab.is_page => {
                app.has_been_absent.set(true);
                app.tab.dispatch(PageEvent::Hide);
                app.tab.freeze();
                "back/forward cache"
            }
            6 => {
                let period_ms = self.pick(&[1_000, 1_000, 60_000]);
                self.needs_patience |= period_ms > 1_000;
                app.tab.throttle(period_ms);
                "throttle"
            }
            7 if app.is_able() && self.one_in(3) => {
                self.sign_out(app);
                "sign-out"
            }
            7 => {
                app.close();
                "close"
            }
            _ => {
                let is_online = self.one_in(2);
                self.set_online(is_online);
                "network change"
            }
        };
        control::trace(Some(&app.tab), || fault.into());
        self.steps += 1;
        self.count(fault, 1);
    }

    fn sign_out(&self, app: &Rc<App>) {
        for other in self.apps.iter().filter(|other| other.is_able()) {
            let is_told = self.climate.faults.lost_message == 0;
            other.must_close.update(|must| must || is_told);
        }
        app.close_everywhere();
    }

    pub fn wake(&self, app: &App) {
        if app.tab.is_frozen() && !app.tab.is_dead() {
            app.tab.resume();
            app.tab.dispatch(PageEvent::Show);
        }
    }

    pub fn set_online(&self, is_online: bool) {
        let tabs: Vec<_> = self.apps.iter().map(|app| app.tab.clone()).collect();
        control::set_online(is_online, &tabs);
    }
}
