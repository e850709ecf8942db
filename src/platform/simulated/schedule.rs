//! The simulated device: its tabs, its clocks, and the events that are yet to happen.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::control::Faults;
use super::{page, task};

pub type Action = Box<dyn FnOnce()>;
/// An event's time, and its place in the order of the events that have the same time.
pub type Turn = (i64, u64);

/// An event with no tab is the browser's own.
type Event = (Option<Rc<Tab>>, Action);

pub struct Device {
    pub random: RefCell<fastrand::Rng>,
    pub steady_ms: Cell<i64>,
    /// The device's clock minus the steady clock.
    pub clock_offset_ms: Cell<i64>,
    pub faults: Cell<Faults>,
    pub tally: RefCell<BTreeMap<&'static str, u64>>,
    pub running: RefCell<Option<Rc<Tab>>>,
    events: RefCell<BTreeMap<Turn, Event>>,
    last_turn: Cell<u64>,
    shared: Locals,
}

/// A tab or a worker.
#[derive(Default)]
pub struct Tab {
    pub id: u64,
    pub is_page: bool,
    pub(super) is_dead: Cell<bool>,
    pub(super) is_frozen: Cell<bool>,
    /// The tab's timers fire only on multiples of this.
    pub(super) throttle_ms: Cell<i64>,
    /// The events that came while it was frozen.
    pub(super) held: RefCell<Vec<Action>>,
    /// Actions to run after the current event's microtasks.
    pub(super) afterwards: RefCell<Vec<Action>>,
    pub(super) tasks: task::Tasks,
    pub(super) page: page::Page,
    pub(super) locals: Locals,
}

/// One value of each type, made when it is first asked for.
#[derive(Default)]
pub struct Locals(RefCell<Vec<(TypeId, Rc<dyn Any>)>>);

thread_local! {
    static DEVICE: RefCell<Rc<Device>> = RefCell::new(Device::new(0));
}

impl Device {
    fn new(seed: u64) -> Rc<Self> {
        Rc::new(Self {
            random: RefCell::new(fastrand::Rng::with_seed(seed)),
            steady_ms: Cell::new(0),
            // The start of 2026.
            clock_offset_ms: Cell::new(1_767_225_600_000),
            faults: Cell::default(),
            tally: RefCell::default(),
            running: RefCell::default(),
            events: RefCell::default(),
            last_turn: Cell::new(0),
            shared: Locals::default(),
        })
    }

    /// The state of one of the browser's services.
    pub fn shared<T: Any + Default>(&self) -> Rc<T> {
        self.shared.get()
    }

    pub fn after(&self, delay_ms: i64, tab: Option<&Rc<Tab>>, action: Action) -> Turn {
        self.last_turn.update(|turn| turn + 1);
        let turn = (self.steady_ms.get() + delay_ms, self.last_turn.get());
        self.events
            .borrow_mut()
            .insert(turn, (tab.cloned(), action));
        turn
    }

    /// Schedules `action` after a short random delay, like a message between the browser's processes.
    pub fn soon(&self, tab: Option<&Rc<Tab>>, action: Action) {
        let delay_ms = self.random.borrow_mut().i64(0..3);
        self.after(delay_ms, tab, action);
    }

    pub fn cancel(&self, turn: Turn) {
        let _event = self.events.borrow_mut().remove(&turn);
    }

    /// Runs the next event. If none is due by `until_ms`, moves the clock to that time and returns
    /// false.
    pub fn step(&self, until_ms: i64) -> bool {
        let next = {
            let mut events = self.events.borrow_mut();
            let due = events
                .first_entry()
                .filter(|first| first.key().0 <= until_ms);
            due.map(|first| first.remove_entry())
        };
        let Some(((time_ms, _), (tab, action))) = next else {
            self.steady_ms.update(|now_ms| now_ms.max(until_ms));
            return false;
        };
        self.steady_ms.set(time_ms);
        match tab {
            None => action(),
            Some(tab) if tab.is_dead.get() => {}
            Some(tab) if tab.is_frozen.get() => tab.held.borrow_mut().push(action),
            Some(tab) => self.run_in(&tab, action),
        }
        true
    }

    /// Runs `action` as one task of the tab's event loop, followed by its microtasks.
    pub fn run_in<R>(&self, tab: &Rc<Tab>, action: impl FnOnce() -> R) -> R {
        let outer = self.running.replace(Some(tab.clone()));
        let returned = action();
        tab.tasks.run_woken();
        tab.afterwards
            .take()
            .into_iter()
            .for_each(|action| action());
        self.running.replace(outer);
        returned
    }

    /// Whether a fault with odds of one in `odds` strikes now. Zero is never.
    pub fn strikes(&self, name: &'static str, odds: fn(Faults) -> u32) -> bool {
        let odds = odds(self.faults.get());
        let strikes = odds > 0 && self.random.borrow_mut().u32(..odds) == 0;
        if strikes {
            trace(self.running.borrow().as_deref(), || name.into());
            *self.tally.borrow_mut().entry(name).or_default() += 1;
        }
        strikes
    }
}

impl Locals {
    pub fn get<T: Any + Default>(&self) -> Rc<T> {
        let mut values = self.0.borrow_mut();
        let known = values
            .iter()
            .position(|(kind, _)| *kind == TypeId::of::<T>());
        let index = known.unwrap_or_else(|| {
            values.push((TypeId::of::<T>(), Rc::new(T::default())));
            values.len() - 1
        });
        values[index]
            .1
            .clone()
            .downcast()
            .expect("each value is under its own type")
    }

    pub fn clear(&self) {
        self.0.take();
    }
}

/// Prints what happens if `SIMULATION_TRACE` is set, for replaying a seed that fails.
pub fn trace(tab: Option<&Tab>, event: impl FnOnce() -> String) {
    thread_local!(static IS_ON: bool = std::env::var_os("SIMULATION_TRACE").is_some());
    if IS_ON.with(bool::clone) {
        let (now_ms, tab) = (device().steady_ms.get(), tab.map_or(0, |tab| tab.id));
        eprintln!("{now_ms:>9} ms  tab {tab:<5} {}", event());
    }
}

pub fn device() -> Rc<Device> {
    DEVICE.with_borrow(Rc::clone)
}

pub fn replace_device(seed: u64) {
    let old = device();
    // Drop the old events while their device is still the current one, because their destructors may use
    // it.
    old.events.take();
    old.shared.clear();
    DEVICE.set(Device::new(seed));
}

/// The tab whose code is running.
pub fn tab() -> Rc<Tab> {
    device()
        .running
        .borrow()
        .clone()
        .expect("only a tab's code may use the platform")
}
