//! The browser's side of IndexedDB: the records, and the line of transactions.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::observer::{self, Landed};
use super::{Connection, Loss, Mode};
use crate::engine::store::memory::{MemoryStore, spilled};
use crate::engine::store::record::Stored;
use crate::engine::{Code, Error, Key};
use crate::platform::simulated::schedule::{Action, Tab, device, tab};
use crate::platform::zones::HostLocale;

pub(super) struct Database {
    pub table: RefCell<MemoryStore>,
    /// The transactions that have not ended, oldest first.
    line: RefCell<Vec<RawTransaction>>,
}

#[derive(Clone)]
pub struct RawTransaction(Rc<State>);

struct State {
    tab: Rc<Tab>,
    mode: Mode,
    connection: Weak<Connection>,
    stage: Cell<Stage>,
    /// Whether the tab may make requests, which it may during the event that began the transaction and
    /// in the callbacks of its requests.
    is_active: Cell<bool>,
    /// The requests that have not been carried out yet.
    requests: RefCell<Vec<Request>>,
    /// Requests whose callbacks have not run.
    unanswered: Cell<usize>,
    is_working: Cell<bool>,
    /// Each written key with what it held before.
    undo: RefCell<Vec<(Key, Option<Stored>)>>,
    observed: RefCell<Vec<Landed>>,
    on_end: RefCell<Vec<OnEnd>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Open,
    Committing,
    Committed,
    RolledBack,
}

type OnEnd = Box<dyn FnOnce(Result<(), Error>)>;
pub(super) type Work = Box<dyn FnOnce(&RawTransaction) -> Result<(), Error>>;

struct Request {
    work: Work,
    on_answer: Action,
}

impl Default for Database {
    fn default() -> Self {
        let mut table = MemoryStore::new(Rc::new(HostLocale));
        table.records.clear();
        Self {
            table: RefCell::new(table),
            line: RefCell::default(),
        }
    }
}

impl PartialEq for RawTransaction {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

pub(super) fn database() -> Rc<Database> {
    device().shared()
}

/// Every record under its own key, even if it is stored in the head. Uncommitted writes are included.
pub fn records() -> BTreeMap<Key, Stored> {
    spilled(&database().table.borrow().records)
}

/// A transaction of the app's own, to pass as `tx`.
pub fn begin_for_app() -> RawTransaction {
    RawTransaction::begin(Mode::WriteAll, Weak::new())
}

/// Rolls back a dead tab's transactions. One on which `commit()` had been called usually still commits.
pub fn abandon_transactions(tab: &Rc<Tab>) {
    let line = database().line.borrow().clone();
    for raw in line.iter().filter(|raw| Rc::ptr_eq(&raw.0.tab, tab)) {
        if raw.0.stage.get() == Stage::Open || device().random.borrow_mut().u32(..4) == 0 {
            raw.roll_back(Error::new(Code::Aborted, "The tab died."));
        }
    }
}

impl RawTransaction {
    pub(super) fn begin(mode: Mode, connection: Weak<Connection>) -> Self {
        let raw = Self(Rc::new(State {
            tab: tab(),
            mode,
            connection,
            stage: Cell::new(Stage::Open),
            is_active: Cell::new(false),
            requests: RefCell::default(),
            unanswered: Cell::new(0),
            is_working: Cell::new(false),
            undo: RefCell::default(),
            observed: RefCell::default(),
            on_end: RefCell::default(),
        }));
        if raw.0.tab.is_dead() {
            raw.0.stage.set(Stage::RolledBack);
        } else {
            database().line.borrow_mut().push(raw.clone());
            raw.activate();
        }
        raw
    }

    pub fn commit(&self) {
        if self.0.stage.get() != Stage::Open {
            return;
        }
        self.0.stage.set(Stage::Committing);
        let device = device();
        if self.0.mode != Mode::Read
            && device.strikes("death at commit", |faults| faults.death_at_commit)
        {
            let (tab, latest_ms) = (
                self.0.tab.clone(),
                [2, 30][device.random.borrow_mut().usize(..2)],
            );
            let delay_ms = device.random.borrow_mut().i64(0..=latest_ms);
            device.after(delay_ms, None, Box::new(move || tab.kill()));
        }
        self.work_soon();
    }

    /// Aborts the transaction. Returns false if it is already committing or has ended.
    pub fn abort(&self) -> bool {
        let is_open = self.0.stage.get() == Stage::Open;
        if is_open {
            self.roll_back(Error::new(Code::Aborted, "The transaction was aborted."));
        }
        is_open
    }

    /// `callback` runs in the tab, as the `complete` or `abort` event.
    pub fn on_end(&self, callback: OnEnd) {
        self.0.on_end.borrow_mut().push(callback);
    }

    pub(super) fn is_open(&self) -> bool {
        self.0.stage.get() == Stage::Open
    }

    pub(super) fn has_rolled_back(&self) -> bool {
        self.0.stage.get() == Stage::RolledBack
    }

    pub(super) fn request(&self, work: Work, on_answer: Action) -> Result<(), Error> {
        if !self.is_open() || !self.0.is_active.get() {
            return Err(Error::invalid("options.tx is no longer active."));
        }
        self.0.unanswered.update(|count| count + 1);
        self.0
            .requests
            .borrow_mut()
            .push(Request { work, on_answer });
        self.work_soon();
        Ok(())
    }

    /// Stores or deletes a record, as a request does.
    pub(super) fn set(&self, key: Key, stored: Option<Stored>) {
        assert!(self.0.mode != Mode::Read, "a read-only transaction writes");
        let database = database();
        let before = replace(
            &mut database.table.borrow_mut().records,
            key.clone(),
            stored,
        );
        self.0.undo.borrow_mut().push((key, before));
    }

    pub(super) fn note(&self, landed: Landed) {
        self.0.observed.borrow_mut().push(landed);
    }

    fn activate(&self) {
        if self.0.is_active.replace(true) {
            return;
        }
        let raw = self.clone();
        self.0.tab.afterwards.borrow_mut().push(Box::new(move || {
            raw.0.is_active.set(false);
            if raw.0.unanswered.get() == 0 {
                raw.commit();
            }
        }));
    }

    /// Readers share the store, and a writer has it alone.
    fn has_turn(&self) -> bool {
        let line = database().line.borrow().clone();
        let mut earlier = line.iter().take_while(|raw| *raw != self);
        line.contains(self)
            && earlier.all(|raw| raw.0.mode == Mode::Read && self.0.mode == Mode::Read)
    }

    fn work_soon(&self) {
        if self.has_turn() && !self.0.is_working.replace(true) {
            let raw = self.clone();
            device().soon(None, Box::new(move || raw.work()));
        }
    }

    fn work(&self) {
        self.0.is_working.set(false);
        let (works, answers): (Vec<_>, Vec<_>) = self
            .0
            .requests
            .take()
            .into_iter()
            .map(|request| (request.work, request.on_answer))
            .unzip();
        if let Err(error) = works.into_iter().try_for_each(|work| work(self)) {
            return self.roll_back(error);
        }
        if !answers.is_empty() {
            let raw = self.clone();
            // Answer after a millisecond, so that simulated time passes while a transaction is kept
            // open.
            device().after(1, Some(&self.0.tab), Box::new(move || raw.answer(answers)));
        }
        if self.0.stage.get() == Stage::Committing {
            self.finish();
        }
    }

    fn answer(&self, answers: Vec<Action>) {
        if !self.has_rolled_back() {
            self.0.unanswered.update(|count| count - answers.len());
            self.activate();
            answers.into_iter().for_each(|on_answer| on_answer());
        }
    }

    fn finish(&self) {
        let connection = self
            .0
            .connection
            .upgrade()
            .filter(|_| self.0.mode != Mode::Read);
        if let Some(connection) = connection
            && device().strikes("lost connection", |faults| faults.lost_connection)
        {
            self.0.on_end.take();
            device().soon(Some(&self.0.tab), Box::new(move || lose(&connection)));
            // A transaction with no writes always rolls back here. The runtime could not tell that from
            // a commit, and runs its calls again either way.
            if device().random.borrow_mut().bool() || self.0.undo.borrow().is_empty() {
                return self.roll_back(Error::new(Code::Storage, "The connection was lost."));
            }
        }
        observer::publish(self.0.observed.take());
        self.end(Stage::Committed, Ok(()));
    }

    fn roll_back(&self, error: Error) {
        let database = database();
        for (key, before) in self.0.undo.take().into_iter().rev() {
            replace(&mut database.table.borrow_mut().records, key, before);
        }
        self.0.requests.take();
        self.0.observed.take();
        self.end(Stage::RolledBack, Err(error));
    }

    fn end(&self, stage: Stage, ending: Result<(), Error>) {
        self.0.stage.set(stage);
        let raw = self.clone();
        let tell = move || {
            raw.0
                .on_end
                .take()
                .into_iter()
                .for_each(|on_end| on_end(ending.clone()))
        };
        let delay_ms = device().random.borrow_mut().i64(1..4);
        device().after(delay_ms, Some(&self.0.tab), Box::new(tell));
        database().line.borrow_mut().retain(|raw| raw != self);
        let line = database().line.borrow().clone();
        line.iter().for_each(Self::work_soon);
    }
}

fn lose(connection: &Rc<Connection>) {
    let line = database().line.borrow().clone();
    for raw in line
        .iter()
        .filter(|raw| raw.0.connection.ptr_eq(&Rc::downgrade(connection)))
    {
        raw.roll_back(Error::new(Code::Storage, "The connection was lost."));
    }
    connection.lose(Loss::Closed);
}

fn replace(
    records: &mut BTreeMap<Key, Stored>,
    key: Key,
    stored: Option<Stored>,
) -> Option<Stored> {
    match stored {
        Some(stored) => records.insert(key, stored),
        None => records.remove(&key),
    }
}
