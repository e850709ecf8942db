//! The tills of one shop, their server, and the storms and calms of a run.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::halt::mark::Mark;
use counterfoil::engine::store::header;
use counterfoil::engine::sync::backfill;
use counterfoil::engine::sync::exchange::Next;
use fastrand::Rng;
use serde_json::{Value, json};

use super::checks::Truth;
use super::exchanging::{Tab, Try};
use super::recording;
use super::server::{Server, items, label, text};
use super::shop::Shop;
use super::till::Till;
use crate::world::Tally;

const MOST_TILLS: usize = 5;
/// In a calm, a till that has not come to rest after this many steps never will.
const MOST_STEPS_TO_REST: usize = 2_000;

pub struct Fleet {
    pub random: Rng,
    pub climate: Climate,
    pub shop: Shop,
    pub server: Server,
    /// Each state of the server that a restore has replaced.
    pub forgotten: Vec<Server>,
    pub in_flight: Vec<Rc<Try>>,
    pub truth: Truth,
    pub is_stormy: bool,
    pub now_ms: i64,
    pub steps: u64,
    pub tally: Tally,
    /// What happened to the server, if the run is being recorded.
    pub recording: Option<Vec<Value>>,
    tills: Vec<Till>,
    /// An earlier copy of each till's folder, by the till's id.
    snapshots: BTreeMap<u64, Till>,
    server_backup: Option<Server>,
    is_traced: bool,
    last_value: u64,
    last_id: u64,
}

/// Each seed has its own climate, since some promises can be checked only where a fault never strikes.
pub struct Climate {
    pub prunes: bool,
    copies: bool,
    restores_server: bool,
    /// One message in so many is lost or late.
    loss: u32,
    /// Of a hundred steps, how many serve a customer.
    trade: u32,
}

impl Fleet {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let climate = Climate {
            prunes: random.bool(),
            copies: random.u32(..4) > 0,
            restores_server: random.bool(),
            loss: random.u32(2..12),
            trade: random.u32(10..50),
        };
        Self {
            random,
            climate,
            shop: Shop::new(),
            server: Server::default(),
            forgotten: Vec::new(),
            in_flight: Vec::new(),
            truth: Truth::default(),
            is_stormy: false,
            now_ms: Till::new(0, 0).store.now_ms,
            steps: 0,
            tally: Tally::new(),
            recording: None,
            tills: Vec::new(),
            snapshots: BTreeMap::new(),
            server_backup: None,
            is_traced: std::env::var_os("SIMULATION_TRACE").is_some(),
            last_value: 1_000,
            last_id: 0,
        }
    }

    pub fn run(&mut self) {
        for _ in 0..self.random.usize(1..=3) {
            let till = self.new_till();
            self.tills.push(till);
        }
        for _ in 0..3 {
            self.is_stormy = true;
            for _ in 0..self.pick(&[30, 150, 400]) {
                self.act();
            }
            self.calm();
        }
    }

    /// Puts a request to the server. In a storm, `onEvent` may throw for one of its events.
    pub fn serve(&mut self, request: &Value) -> Value {
        let throws = self.is_stormy && self.one_in(8);
        let refused = self.random.choice(items(&request["events"]));
        let refused = refused
            .filter(|_| throws)
            .map(|event| label(text(&event["kind"]), event));
        let heard_before = self.server.heard.len();
        let answer = self.server.answer(request, refused.as_deref());
        if let Some(last) = items(&request["events"]).last()
            && (answer["received"].as_i64())
                .is_some_and(|seq| Some(seq + 1) == last["seq"].as_i64())
        {
            self.count("onEvent threw");
        }
        self.record(|server| {
            let heard = &server.heard[heard_before..];
            json!({ "request": request, "refused": refused, "answer": answer, "heard": heard })
        });
        answer
    }

    pub fn is_lost(&mut self) -> bool {
        self.is_stormy && self.one_in(self.climate.loss)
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

    pub fn count(&mut self, event: &str) {
        *self.tally.entry(event.into()).or_default() += 1;
    }

    pub fn trace(&self, line: impl FnOnce() -> String) {
        if self.is_traced {
            println!("{:5} {}", self.steps, line());
        }
    }

    fn record(&mut self, step: impl Fn(&Server) -> Value) {
        self.trace(|| step(&self.server).to_string());
        if let Some(recording) = &mut self.recording {
            recording.push(step(&self.server));
        }
    }

    fn act(&mut self) {
        let mut till = self
            .tills
            .swap_remove(self.random.usize(..self.tills.len()));
        self.tick(&mut till);
        // The first tab does most of the work, so the others' steps lie far apart.
        let tab = self.pick(&[0, 0, 0, 0, 0, 0, 1, 1, 2]);
        match self.random.u32(..100) {
            roll if roll < self.climate.trade => self.serve_customer(&mut till),
            85..89 => self.deliver_late_request(),
            89..91 => self.strike_server(),
            91..95 => till = self.strike(till),
            _ if !till.is_connected() => match self.one_in(6) {
                true => self.connect(&mut till),
                false => self.serve_customer(&mut till),
            },
            95.. => self.refill(&mut till),
            _ => drop(self.step_tab(&mut till, tab)),
        }
        self.tills.push(till);
    }

    fn tick(&mut self, till: &mut Till) {
        self.steps += 1;
        self.now_ms += 100;
        till.store.now_ms = self.now_ms;
    }

    /// A till that is new, or that has been selling without a head office.
    fn new_till(&mut self) -> Till {
        let mut till = Till::new(self.new_id(), self.steps);
        till.store.now_ms = self.now_ms;
        if self.one_in(2) {
            self.connect(&mut till);
            return till;
        }
        till.books.old_number = self.random.i64(1..12);
        if self.one_in(2) {
            self.grant_old_range(&mut till);
        }
        for _ in 0..self.pick(&[1, 5, 20]) {
            self.serve_customer(&mut till);
        }
        self.count("store from before the tie");
        till
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Gives the till that then stands in the place of `till`.
    fn strike(&mut self, mut till: Till) -> Till {
        let (id, was) = (self.new_id(), till.id);
        let (copies, has_room) = (self.climate.copies, self.tills.len() + 1 < MOST_TILLS);
        let fault = match self.random.u32(..12) {
            0 => {
                till = self.new_till();
                "wipe"
            }
            1 | 2 if copies && has_room => {
                self.tills.push(till.copy(id, self.steps));
                let state = till.state();
                match till.tabs.iter().any(|tab| matches!(tab, Tab::Waiting(_))) {
                    true if state.device.is_none() => "clone in the first registration",
                    true => "clone in a turn",
                    false => "clone",
                }
            }
            3..6 if copies => match self.snapshots.remove(&till.id) {
                None => {
                    self.snapshots.insert(till.id, till.copy(id, self.steps));
                    "snapshot"
                }
                Some(earlier) => self.go_back(&mut till, earlier, has_room),
            },
            6 if till.state().device.is_some() && self.one_in(2) => {
                till.must(backfill::start);
                till.books.events.clear();
                (self.truth.backfilled).extend(till.books.documents.keys().cloned());
                "log made anew"
            }
            _ => {
                till.tabs[self.random.usize(..3)] = Tab::Idle;
                "crash"
            }
        };
        self.trace(|| format!("till {was}: {fault} (new id {id}), and is till {}", till.id));
        self.count(fault);
        till
    }

    fn go_back(&mut self, till: &mut Till, mut earlier: Till, has_room: bool) -> &'static str {
        earlier.store.now_ms = self.now_ms;
        if self.one_in(3)
            && let Some(restored) = earlier.restored_copy(earlier.id)
        {
            match has_room && self.one_in(2) {
                true => self.tills.push(restored),
                false => *till = restored,
            }
            return "backup restored";
        }
        let mark = till.must(|view| {
            Ok(Mark {
                store_id: header::get(view)?.store_id.clone(),
                ledger_version: view.ledger_version(),
            })
        });
        *till = earlier;
        if self.one_in(2) || till.must(|view| Ok(view.ledger_version())) >= mark.ledger_version {
            return "rollback without the mark";
        }
        till.must(move |view| mark.check(view));
        till.inherited_claim = None;
        "rollback with the mark"
    }

    fn strike_server(&mut self) {
        if self.one_in(10) {
            if let Some((&number, device)) = self.random.choice(self.server.devices.iter_mut()) {
                device.is_retired = true;
                self.record(|_| json!({ "retire": number }));
                self.count("retirement");
            }
        } else if self.climate.restores_server && self.one_in(2) {
            match self.server_backup.clone().filter(|_| self.one_in(2)) {
                Some(backup) => {
                    self.truth.note_restore(&self.server, &backup, self.steps);
                    let replaced = std::mem::replace(&mut self.server, backup);
                    self.forgotten.push(replaced);
                    self.record(|_| json!({ "restore": true }));
                    self.count("server restored");
                }
                None => {
                    self.server_backup = Some(self.server.clone());
                    self.record(|_| json!({ "backUp": true }));
                }
            }
        }
    }

    /// The faults stop, and every till exchanges until it comes to rest. A copy's first turns can leave
    /// its original behind, so all go round twice.
    fn calm(&mut self) {
        self.is_stormy = false;
        self.trace(|| "calm".into());
        let mut tills = std::mem::take(&mut self.tills);
        for _ in 0..2 {
            for till in &mut tills {
                till.store.app_version = Some(1);
                self.bring_to_rest(till);
            }
        }
        self.record(|server| json!({ "state": recording::state(server) }));
        self.assert_all_arrived(&mut tills);
        self.tills = tills;
    }

    fn bring_to_rest(&mut self, till: &mut Till) {
        // The answer that a tab is waiting for may be older than the server's restore.
        till.tabs[0] = Tab::Idle;
        for _ in 0..MOST_STEPS_TO_REST {
            self.tick(till);
            let next = self.step_tab(till, 0);
            assert_ne!(
                next,
                Some(Next::BackOff),
                "till {} failed in a calm",
                till.id
            );
            if next == Some(Next::Rest) && !till.state().has_work() {
                return;
            }
        }
        panic!("till {} never comes to rest", till.id);
    }
}
