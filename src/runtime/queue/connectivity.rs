//! Whether the device is online, for a worker with `requireOnline`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::limits::WORKER_PAUSE_MS;
use crate::platform::time::Timer;
use crate::platform::{self, Alarm, Listener};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Online,
    Offline,
    /// Online again, and the worker has yet to act on that.
    Back,
}

pub(super) struct Connectivity {
    state: Cell<State>,
    /// The worker's alarm, which rings when the device comes back.
    alarm: Rc<Alarm>,
    poll: RefCell<Option<Timer>>,
    _listener: Listener,
}

impl Connectivity {
    pub fn new(alarm: &Rc<Alarm>) -> Rc<Self> {
        Rc::new_cyclic(|weak: &std::rc::Weak<Self>| {
            let weak = weak.clone();
            let on_online = move || weak.upgrade().iter().for_each(|this| this.come_back());
            Self {
                state: Cell::new(State::Online),
                alarm: alarm.clone(),
                poll: RefCell::default(),
                _listener: platform::on_online(Box::new(on_online)),
            }
        })
    }

    pub fn is_offline(&self) -> bool {
        match (platform::is_online(), self.state.get()) {
            (false, _) => self.state.set(State::Offline),
            (true, State::Offline) => self.come_back(),
            (true, _) => {}
        }
        self.state.get() == State::Offline
    }

    pub fn is_back(&self) -> bool {
        !self.is_offline() && self.state.get() == State::Back
    }

    pub fn acknowledge(&self) {
        if self.state.get() == State::Back {
            self.state.set(State::Online);
        }
    }

    /// Some Web Workers get no `online` event, so a worker polls while a change would matter.
    pub fn set_polling(self: &Rc<Self>, is_polling: bool) {
        let weak = Rc::downgrade(self);
        let poll = move || {
            if let Some(this) = weak.upgrade() {
                this.is_offline();
                this.set_polling(true);
            }
        };
        self.poll
            .replace(is_polling.then(|| Timer::new(WORKER_PAUSE_MS, Box::new(poll))));
    }

    fn come_back(&self) {
        self.state.set(State::Back);
        self.alarm.ring();
    }
}
