//! Keeps the marks that tell of a rollback: it makes them as cohorts commit, and shares them with
//! this browser's other tabs and later visits.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::Env;
use crate::engine::halt::marks::{Marks, Review};
use crate::engine::limits::GATHER_MS;
use crate::engine::store::codec::{decode, encode};
use crate::engine::store::cohort::Cohort;
use crate::engine::store::view::Wants;
use crate::platform::marks;
use crate::platform::time::{self, Timer};

pub(crate) struct MarkKeeper {
    database_name: String,
    /// As last loaded or saved. A worker has nowhere to save them, and so knows only its own.
    known: RefCell<Marks>,
    /// Each with a flag that its commit raises.
    unsaved: RefCell<Vec<(Marks, Rc<Cell<bool>>)>>,
    /// A cohort that comes later than this follows a pause, in which records may have been put back.
    busy_until_ms: Cell<i64>,
    next_save_ms: Cell<i64>,
    save_timer: RefCell<Option<Timer>>,
}

impl MarkKeeper {
    pub fn new(database_name: &str) -> Rc<Self> {
        Rc::new(Self {
            database_name: database_name.into(),
            known: RefCell::default(),
            unsaved: RefCell::default(),
            busy_until_ms: Cell::default(),
            next_save_ms: Cell::default(),
            save_timer: RefCell::default(),
        })
    }

    /// For a cohort that has been decided, while its transaction holds the store. Gives what to supply
    /// if it must be advanced and reviewed again.
    pub fn review(&self, cohort: &mut Cohort, env: &Env) -> Option<Wants> {
        let follows_pause = time::steady_ms() >= self.busy_until_ms.get();
        let known = || match follows_pause {
            true => self.load(),
            false => self.with_unsaved(),
        };
        match Marks::review(cohort, env, &known, follows_pause)? {
            Review::Again(wants) => return Some(wants),
            Review::Passed(marks, flag) => self.unsaved.borrow_mut().push((marks, flag)),
        }
        self.busy_until_ms.set(time::deadline_ms(GATHER_MS));
        None
    }

    /// Every mark of a commit, this handle's and the others'.
    pub fn load(&self) -> Marks {
        if let Some(saved) = marks::load(&self.database_name).and_then(|bytes| decode(&bytes)) {
            self.known.replace(saved);
        }
        self.with_unsaved()
    }

    /// After a commit. Each save wakes the other tabs' processes, so quick commits share one.
    pub fn save_soon(self: &Rc<Self>) {
        let left_ms = self.next_save_ms.get() - time::steady_ms();
        if left_ms <= 0 {
            return self.save();
        }
        let keeper = self.clone();
        let start = || Timer::new(left_ms, Box::new(move || keeper.save()));
        self.save_timer.borrow_mut().get_or_insert_with(start);
    }

    pub fn save(&self) {
        let _timer = self.save_timer.take();
        if self.unsaved.borrow().iter().any(|(_, flag)| flag.get()) {
            let latest = self.load();
            marks::save(&self.database_name, &encode(&latest));
            self.known.replace(latest);
            self.next_save_ms.set(time::deadline_ms(GATHER_MS));
        }
        // A flag that nothing else holds is of a transaction that has ended.
        let is_in_flight = |flag: &Rc<Cell<bool>>| !flag.get() && Rc::strong_count(flag) > 1;
        self.unsaved
            .borrow_mut()
            .retain(|(_, flag)| is_in_flight(flag));
    }

    fn with_unsaved(&self) -> Marks {
        let mut all = self.known.borrow().clone();
        for (marks, _) in self.unsaved.borrow().iter().filter(|(_, flag)| flag.get()) {
            all.merge(marks);
        }
        all
    }
}
