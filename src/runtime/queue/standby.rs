//! Idle workers stand in line for a Web Lock, and only the first checks the queue when another tab adds
//! a job. Otherwise one job would cost a transaction in every tab.
//!
//! Nothing depends on the line. If its first worker is stuck, the others check a moment later anyway.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::engine::limits::{STANDBY_LONGEST_MS, STANDBY_SHORTEST_MS};
use crate::platform::time::{self, Timer};
use crate::platform::{self, Alarm, locks};
use crate::runtime::peers::message::Message;
use crate::runtime::peers::session::Session;

pub(in crate::runtime) struct Standbys {
    session: Rc<Session>,
    all: RefCell<Vec<Weak<Standby>>>,
}

/// One worker's place in the line.
pub(super) struct Standby {
    session: Rc<Session>,
    queue: Rc<str>,
    /// The worker's alarm.
    alarm: Rc<Alarm>,
    /// The worker's request for the lock. `None` while the worker is out of the line, and it then reacts
    /// to every wake-up.
    lock: RefCell<Option<locks::Exclusive>>,
    /// Whether a wake-up has come since the worker's last look.
    is_prompted: Cell<bool>,
    /// When the worker will look, unless another worker says first that there is nothing to find.
    fallback: RefCell<Option<(i64, Timer)>>,
}

impl Standbys {
    pub(super) fn new(session: &Rc<Session>) -> Self {
        Self {
            session: session.clone(),
            all: RefCell::default(),
        }
    }

    pub(super) fn add(&self, queue: &Rc<str>, alarm: &Rc<Alarm>) -> Rc<Standby> {
        let standby = Rc::new(Standby {
            session: self.session.clone(),
            queue: queue.clone(),
            alarm: alarm.clone(),
            lock: RefCell::default(),
            is_prompted: Cell::default(),
            fallback: RefCell::default(),
        });
        let mut all = self.all.borrow_mut();
        all.retain(|other| other.strong_count() > 0);
        all.push(Rc::downgrade(&standby));
        standby
    }

    pub fn wake_all(&self, queue: &str) {
        self.each(Some(queue), &|standby| {
            standby.is_prompted.set(true);
            standby.alarm.ring();
        });
    }

    pub fn wake_first(&self, queue: &str) {
        self.each(Some(queue), &|standby| {
            standby.is_prompted.set(true);
            match standby.is_behind_another() {
                true => standby.look_after(0),
                false => standby.alarm.ring(),
            }
        });
    }

    pub fn hear_emptied(&self, queue: &str, retry_in_ms: Option<i64>) {
        self.each(Some(queue), &|standby| {
            standby.fallback.take();
            if let Some(retry_in_ms) = retry_in_ms.filter(|_| standby.is_behind_another()) {
                standby.is_prompted.set(true);
                standby.look_after(retry_in_ms);
            }
        });
    }

    /// Takes all workers out of their lines before the page stops. A stopped page must not stay first in
    /// line, and a page that waits for a lock cannot enter the back/forward cache.
    pub fn step_all_out(&self) {
        self.each(None, &Standby::step_out);
    }

    fn each(&self, queue: Option<&str>, act: &dyn Fn(&Standby)) {
        let all = self.all.borrow().clone();
        for standby in all.iter().filter_map(Weak::upgrade) {
            if queue.is_none_or(|queue| *standby.queue == *queue) {
                act(&standby);
            }
        }
    }
}

impl Standby {
    /// Begins a look at the queue. Gives whether others in the line may be waiting to hear how it went.
    pub fn begin_look(&self) -> bool {
        self.fallback.take();
        self.is_prompted.take() && self.lock.borrow().is_some()
    }

    pub fn tell_emptied(&self, retry_in_ms: Option<i64>) {
        let queue = String::from(&*self.queue);
        self.session
            .post(&[Message::Emptied { queue, retry_in_ms }]);
    }

    pub fn line_up(self: &Rc<Self>) {
        if self.lock.borrow().is_some() || !self.session.is_awake() {
            return;
        }
        // On becoming first, act on any wake-up that came meanwhile. The worker ahead may have left the
        // line with jobs still ready.
        let weak = Rc::downgrade(self);
        let on_first = Alarm::calling(Box::new(move || {
            let prompted = weak.upgrade().filter(|standby| standby.is_prompted.get());
            prompted.inspect(|standby| standby.alarm.ring());
        }));
        let name = self.session.lock_name(&format!("standby/{}", self.queue));
        self.lock
            .replace(Some(locks::Exclusive::request(&name, &on_first)));
    }

    pub fn step_out(&self) {
        self.lock.take();
        self.fallback.take();
    }

    fn is_behind_another(&self) -> bool {
        self.lock
            .borrow()
            .as_ref()
            .is_some_and(|lock| !lock.is_answered())
    }

    /// Plans a look at a random time after `wait_ms`, so that one worker looks and spares the others.
    fn look_after(&self, wait_ms: i64) {
        let span_ms = (STANDBY_LONGEST_MS - STANDBY_SHORTEST_MS) as u64;
        let delay_ms =
            wait_ms.saturating_add(STANDBY_SHORTEST_MS + (platform::random() % span_ms) as i64);
        let (at_ms, mut fallback) = (time::deadline_ms(delay_ms), self.fallback.borrow_mut());
        // Keep a look that is already planned for soon, so that a stream of wake-ups cannot put it off
        // for ever.
        if fallback
            .as_ref()
            .is_none_or(|(sooner_ms, _)| *sooner_ms > time::deadline_ms(STANDBY_LONGEST_MS))
        {
            *fallback = self.alarm.ring_at(at_ms).map(|timer| (at_ms, timer));
        }
    }
}
