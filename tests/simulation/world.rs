//! The apps and the models, and the passing of time.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use counterfoil::engine::SessionId;
use counterfoil::platform::{control, time};
use fastrand::Rng;

use crate::app::{App, Reports};
use crate::auditor::Receipts;
use crate::call::Call;
use crate::chain_model::ChainModel;
use crate::change_calls::ChangeModel;
use crate::clock_model::ClockModel;
use crate::closing_model::ClosingModel;
use crate::import_calls::ImportUnderWay;
use crate::journal_model::JournalModel;
use crate::personal_model::PersonalModel;
use crate::queue_calls::{self, QUEUES};
use crate::queue_model::QueueModel;
use crate::range_calls::Server;
use crate::sequence_calls::SequenceModel;
use crate::series_model::SeriesModel;
use crate::storm::Climate;

pub type Tally = BTreeMap<String, u64>;

pub struct World {
    pub random: Rng,
    pub climate: Climate,
    pub apps: Vec<Rc<App>>,
    /// The app that makes a call, or whose call is being checked. `None` if that one has gone.
    pub acting: Option<Rc<App>>,
    /// The device's clock: now, or when the call that is being checked was decided.
    pub now_ms: i64,
    pub reports: Reports,
    pub receipts: Receipts,
    pub queues: [QueueModel; 2],
    /// Sessions that left cleanly, and that nobody has recovered yet.
    pub farewells: BTreeSet<SessionId>,
    pub sequences: SequenceModel,
    pub series: [SeriesModel; 2],
    pub journal: JournalModel,
    pub chains: ChainModel,
    pub changes: ChangeModel,
    pub personal: PersonalModel,
    pub clock: ClockModel,
    /// The series and text of each document whose void has had a job.
    pub voids_with_jobs: BTreeSet<(String, String)>,
    /// The queues that the cohort being checked has written.
    pub written_queues: BTreeSet<usize>,
    pub closings: ClosingModel,
    pub imports: Vec<ImportUnderWay>,
    pub server: Rc<Server>,
    /// The steady time of the latest commit to each sequence, series and queue.
    pub changed_ms: BTreeMap<String, i64>,
    /// Commits to sequences and series.
    pub numbering_commits: u64,
    /// Whether something has happened since the last calm that only a look without a wake-up mends.
    pub needs_patience: bool,
    /// Calls that landed, and faults.
    pub steps: u64,
    pub tally: Tally,
    pub doing: String,
    last_value: u64,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let climate = Climate::new(&mut random);
        control::reset(seed, climate.has_web_locks);
        Self {
            random,
            climate,
            apps: Vec::new(),
            acting: None,
            now_ms: time::now_ms(),
            reports: Reports::default(),
            receipts: Receipts::default(),
            queues: Default::default(),
            farewells: BTreeSet::new(),
            sequences: SequenceModel::default(),
            series: [false, true].map(SeriesModel::new),
            journal: JournalModel::default(),
            chains: ChainModel::default(),
            voids_with_jobs: BTreeSet::new(),
            written_queues: BTreeSet::new(),
            changes: ChangeModel::default(),
            personal: PersonalModel::default(),
            clock: ClockModel::default(),
            closings: ClosingModel::default(),
            imports: Vec::new(),
            server: Rc::default(),
            changed_ms: BTreeMap::new(),
            numbering_commits: 0,
            needs_patience: false,
            steps: 0,
            tally: Tally::new(),
            doing: String::new(),
            last_value: 0,
        }
    }

    pub fn run(&mut self) {
        for _ in 0..self.random.usize(2..=5) {
            let app = App::start(self);
            self.apps.push(app);
        }
        self.calm();
        for queue in 0..QUEUES.len() {
            let call = queue_calls::configure(self, queue, None);
            self.call_now(call);
        }
        let length = self.random.u64(200..3_000);
        while self.steps < length {
            self.storm();
            self.calm();
        }
        self.end();
        self.apps.iter().for_each(|app| app.tab.kill());
        self.reports.take();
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

    /// Has the acting app make the call, if it can.
    pub fn submit(&mut self, call: Call) {
        if let Some(app) = self.acting.clone() {
            app.submit(call);
        }
    }

    /// Runs a call and all that follows from it, in a calm.
    pub fn call_now(&mut self, call: Call) {
        self.apps[0].submit(call);
        self.calm();
    }

    /// Runs events, and checks after each what landed and what the apps saw.
    pub fn pass_time(&mut self, elapsed_ms: i64) {
        let until_ms = time::deadline_ms(elapsed_ms);
        let mut events = 0;
        loop {
            control::take_landed()
                .into_iter()
                .for_each(|landed| self.audit(landed));
            self.now_ms = time::now_ms();
            self.reports
                .take()
                .into_iter()
                .for_each(|report| report(self));
            if !control::step(until_ms) {
                break;
            }
            events += 1;
        }
        self.now_ms = time::now_ms();
        self.count("events", events);
        for (fault, times) in control::take_tally() {
            self.needs_patience |= fault == "lost message";
            self.steps += times;
            self.count(fault, times as usize);
        }
    }
}
