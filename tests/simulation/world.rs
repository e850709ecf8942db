//! The store, the clocks, the sessions and the models, and the faults that befall them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use counterfoil::engine::SessionId;
use counterfoil::engine::header::Kind;
use counterfoil::engine::locale::Locale;
use counterfoil::engine::memory::MemoryStore;
use counterfoil::engine::notice::Notice;
use counterfoil::engine::stamp::Verdict;
use fastrand::Rng;

use crate::call::Call;
use crate::queue_calls::{self, QUEUES};
use crate::queue_model::QueueModel;
use crate::series_model::SeriesModel;
use crate::session::Session;
use crate::{sequence_calls, series_calls, series_reads};

pub type Tally = BTreeMap<String, u64>;

/// Clocks move in whole ticks, each longer than the skew that the queue's clock overlooks.
pub const TICK_MS: i64 = 2_000;
pub const ZONE_OFFSET_MS: i64 = 7 * HOUR_MS;
const HOUR_MS: i64 = 3_600_000;

pub struct World {
    pub random: Rng,
    pub store: MemoryStore,
    /// True time, which timers follow. The store's `now_ms` is the device's clock.
    pub steady_ms: i64,
    pub sessions: Vec<Session>,
    /// The session whose batch is being checked.
    pub acting: usize,
    pub queues: [QueueModel; 2],
    /// Sessions that left cleanly, and that nobody has recovered yet.
    pub farewells: BTreeSet<SessionId>,
    /// The last number of each sequence and key.
    pub sequences: BTreeMap<(usize, i64), i64>,
    pub series: [SeriesModel; 2],
    pub has_faults: bool,
    /// No other session acts until the call in hand, and those that follow from it, have run.
    pub is_alone: bool,
    /// Calls that landed, and faults.
    pub steps: u64,
    pub tally: Tally,
    pub doing: String,
    last_value: u64,
    /// Each seed has its own mix, since an even one never builds a backlog or starves a worker.
    weights: [(Action, u32); 7],
}

#[derive(Clone, Copy)]
enum Action {
    Turn,
    QueueCall,
    SequenceCall,
    SeriesWrite,
    SeriesRead,
    Tick,
    Fault,
}

pub struct FixedZone;

impl Locale for FixedZone {
    fn offset_ms(&self, _: &str, _: i64) -> Option<i64> {
        Some(ZONE_OFFSET_MS)
    }

    fn device_zone(&self) -> String {
        "Asia/Jakarta".into()
    }
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let weights = [
            (Action::Turn, 40),
            (Action::QueueCall, 60),
            (Action::SequenceCall, 6),
            (Action::SeriesWrite, 30),
            (Action::SeriesRead, 8),
            (Action::Tick, 8),
            (Action::Fault, 6),
        ]
        .map(|(action, most)| (action, random.u32(1..=most)));
        Self {
            random,
            store: MemoryStore::new(Rc::new(FixedZone)),
            steady_ms: 0,
            sessions: Vec::new(),
            acting: 0,
            queues: Default::default(),
            farewells: BTreeSet::new(),
            sequences: BTreeMap::new(),
            series: [false, true].map(SeriesModel::new),
            has_faults: false,
            is_alone: false,
            steps: 0,
            tally: Tally::new(),
            doing: String::new(),
            last_value: 0,
            weights,
        }
    }

    pub fn run(&mut self) {
        for _ in 0..self.random.usize(2..=5) {
            let session = Session::start(self);
            self.sessions.push(session);
        }
        for queue in 0..QUEUES.len() {
            let call = queue_calls::configure(self, queue, None);
            self.call_now(call);
        }
        self.has_faults = true;
        let length = self.random.u64(200..3_000);
        while self.steps < length {
            self.act();
        }
        self.end();
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn new_value(&mut self) -> u64 {
        self.last_value += 1;
        self.last_value
    }

    pub fn count(&mut self, event: &str, times: usize) {
        if times > 0 {
            *self.tally.entry(event.into()).or_default() += times as u64;
        }
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.sessions[self.acting]
    }

    pub fn living(&self, id: SessionId) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == id)
    }

    pub fn submit(&mut self, call: Call) {
        self.session().pending.push(call);
    }

    fn act(&mut self) {
        self.acting = self.random.usize(..self.sessions.len());
        let call = match self.pick_action() {
            Action::Tick => return self.tick(),
            Action::Fault => return self.strike(),
            _ if self.session().is_frozen => return self.strike(),
            Action::Turn => return self.take_turn(),
            Action::QueueCall => queue_calls::any(self),
            Action::SequenceCall => sequence_calls::any(self),
            Action::SeriesWrite => series_calls::any(self),
            Action::SeriesRead => series_reads::any(self),
        };
        self.submit(call);
        if self.session().pending.len() > 16 {
            self.take_turn();
        }
    }

    fn pick_action(&mut self) -> Action {
        let total: u32 = self.weights.iter().map(|(_, weight)| weight).sum();
        let mut roll = self.random.u32(..total);
        for (action, weight) in self.weights {
            if roll < weight {
                return action;
            }
            roll -= weight;
        }
        unreachable!("the roll is below the total")
    }

    fn tick(&mut self) {
        let ticks = self.pick(&[1, 1, 1, 2, 5, 30]);
        self.pass_time(ticks * TICK_MS);
    }

    pub fn pass_time(&mut self, elapsed_ms: i64) {
        self.steady_ms += elapsed_ms;
        self.store.now_ms += elapsed_ms;
    }

    fn fault(&mut self, name: &str) {
        self.steps += 1;
        self.count(name, 1);
    }

    fn strike(&mut self) {
        match self.random.u32(..8) {
            0 => {
                self.fault("crash");
                self.replace_session();
            }
            1 => {
                self.fault("reload");
                let farewell = queue_calls::farewell(self.session().id);
                self.session().pending.clear();
                self.session().doubt = None;
                self.call_now(farewell);
                self.replace_session();
            }
            2 => {
                self.fault("clock jump");
                let jumps_ms = [TICK_MS, 60_000, 12 * HOUR_MS, 30 * 24 * HOUR_MS];
                self.store.now_ms += self.pick(&jumps_ms) * self.pick(&[-1, 1]);
                self.sessions.iter_mut().for_each(Session::excuse_workers);
            }
            3 if !self.session().is_frozen => {
                self.fault("freeze");
                self.session().is_frozen = true;
            }
            _ => self.session().is_frozen = false,
        }
    }

    fn replace_session(&mut self) {
        self.sessions[self.acting] = Session::start(self);
    }

    pub fn take_turn(&mut self) {
        if let Some((evidence, has_landed)) = self.session().doubt.take() {
            self.doing = "asking whether a batch landed".into();
            let verdict = self.store.run(move |tx| evidence.verdict(tx)).unwrap();
            let (truth, name) = match has_landed {
                true => (Verdict::Landed, "doubt: landed"),
                false => (Verdict::NotLanded, "doubt: not landed"),
            };
            assert!(
                verdict == truth || verdict == Verdict::Unknown,
                "{verdict:?}"
            );
            self.count(
                if verdict == truth {
                    name
                } else {
                    "doubt: unknown"
                },
                1,
            );
        }
        Session::plan(self);
        let pending = &mut self.sessions[self.acting].pending;
        let writes = pending.iter().take_while(|call| !call.is_scan).count();
        let size = writes.max(1).min(pending.len());
        let calls = pending.drain(..size).collect();
        self.transact(calls);
    }

    /// Runs a call and those that follow from it, with no fault.
    pub fn call_now(&mut self, call: Call) {
        let had_faults = std::mem::take(&mut self.has_faults);
        let earlier = std::mem::replace(&mut self.session().pending, vec![call]);
        self.is_alone = true;
        while let Some(call) = self.session().pending.pop() {
            self.transact(vec![call]);
        }
        self.is_alone = false;
        self.session().pending = earlier;
        self.has_faults = had_faults;
    }

    fn transact(&mut self, calls: Vec<Call>) {
        if calls.is_empty() {
            return;
        }
        self.doing = "deciding a batch".into();
        let rules: Vec<_> = calls.iter().map(|call| call.rule.clone()).collect();
        let session = &mut self.sessions[self.acting];
        self.store.session = session.id;
        std::mem::swap(&mut self.store.forecast, &mut session.forecast);
        let (results, plan) = self.store.decide(&rules).unwrap();
        std::mem::swap(&mut self.store.forecast, &mut session.forecast);

        let has_landed = !(self.has_faults && self.one_in(12));
        if self.has_faults
            && !plan.writes.is_empty()
            && self.one_in(if has_landed { 24 } else { 2 })
        {
            self.fault("lost connection");
            self.session().doubt = Some((plan.evidence.clone().unwrap(), has_landed));
        }
        if !has_landed {
            self.fault("abort");
            self.session().pending.splice(..0, calls);
            return;
        }
        self.store.commit(plan).unwrap();
        for (call, result) in calls.into_iter().zip(results) {
            self.steps += 1;
            self.doing = call.title;
            if let Err(error) = &result {
                self.count(&format!("{:?}", error.code), 1);
            }
            (call.check)(self, result);
        }
        self.publish();
    }

    fn publish(&mut self) {
        let notices = std::mem::take(&mut self.store.notices);
        for (name, model) in QUEUES.into_iter().zip(&mut self.queues) {
            if notices.contains(&Notice::Changed {
                kind: Kind::Queue,
                name: name.into(),
            }) {
                model.note_write(self.store.now_ms);
            }
        }
        for index in 0..self.sessions.len() {
            if self.has_faults && index != self.acting && !notices.is_empty() && self.one_in(30) {
                self.fault("lost notice");
                self.sessions[index].excuse_workers();
            } else {
                notices
                    .iter()
                    .for_each(|notice| self.sessions[index].hear(notice));
            }
        }
        self.doing += ", then checking that no worker oversleeps";
        for (queue, model) in self.queues.iter().enumerate() {
            if let Some(wait_ms) = model.claimable_in_ms(self.store.now_ms) {
                for session in &self.sessions {
                    session.workers[queue].assert_awake_by(self.steady_ms + wait_ms);
                }
            }
        }
    }
}
