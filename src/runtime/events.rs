//! Notices on their way to this handle's waiters and subscribers, and to the other sessions.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::ballast::Ballast;
use super::{Access, Call, Db};
use crate::engine::Error;
use crate::engine::header::{self, Definition};
use crate::engine::limits::GATHER_MS;
use crate::engine::notice::Notice;
use crate::host::time::{self, Timer};
use crate::host::{self, Alarm};
use crate::session::Message;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Notice(&'a Notice),
    Error(&'a Error),
}

pub type Subscriber = Rc<dyn Fn(Event)>;

#[derive(Default)]
pub(super) struct Events {
    gathered: RefCell<Vec<Notice>>,
    gather_until_ms: Cell<i64>,
    gather_timer: RefCell<Option<Timer>>,
    waiters: RefCell<Vec<(Notice, Weak<Alarm>)>>,
    subscribers: RefCell<Vec<Subscriber>>,
}

impl Db {
    /// Rings `alarm`, for as long as it lives, on each such notice. It also rings when notices may
    /// have been missed and when the handle ends. Register before looking, and no wake-up is lost.
    pub fn ring_on(&self, notice: Notice, alarm: &Rc<Alarm>) {
        let mut waiters = self.events.waiters.borrow_mut();
        if waiters.len() == waiters.capacity() {
            waiters.retain(|(_, alarm)| alarm.strong_count() > 0);
        }
        waiters.push((notice, Rc::downgrade(alarm)));
    }

    pub fn subscribe(&self, subscriber: Subscriber) {
        self.events.subscribers.borrow_mut().push(subscriber);
    }

    pub fn unsubscribe(&self, subscriber: &Weak<dyn Fn(Event)>) {
        let is_other = |known: &Subscriber| !Rc::downgrade(known).ptr_eq(subscriber);
        self.events.subscribers.borrow_mut().retain(is_other);
    }

    /// For an error that no caller awaits. With nobody subscribed, it goes to the console.
    pub fn report(&self, error: &Error) {
        if self.events.subscribers.borrow().is_empty() {
            host::log_error(&error.clone().into());
        }
        self.tell_subscribers(Event::Error(error));
    }

    /// For notices of a transaction that has committed.
    pub(super) fn announce(self: &Rc<Self>, notices: Vec<Notice>) {
        if notices.is_empty() {
            return;
        }
        let is_news =
            |notice: &Notice| matches!(notice, Notice::Changed { .. } | Notice::Settled { .. });
        let left_ms = self.events.gather_until_ms.get() - time::steady_ms();
        for notice in &notices {
            notice
                .clone()
                .add_to(&mut self.events.gathered.borrow_mut());
        }
        if left_ms > 0 && notices.iter().all(is_news) {
            let db = self.clone();
            let start = || Timer::new(left_ms, Box::new(move |_| db.broadcast_gathered()));
            self.events
                .gather_timer
                .borrow_mut()
                .get_or_insert_with(start);
        } else {
            self.broadcast_gathered();
        }
        self.receive(Message::Notices(notices));
    }

    /// Also for a page that is about to stop, whose timer would not fire.
    pub(super) fn broadcast_gathered(&self) {
        let (notices, _timer) = (self.events.gathered.take(), self.events.gather_timer.take());
        if !notices.is_empty() {
            self.events
                .gather_until_ms
                .set(time::deadline_ms(GATHER_MS));
            self.page.post(&Message::Notices(notices));
        }
    }

    /// Takes out the notices that only make other sessions look, and sends them before the commit.
    /// Those sessions queue behind it, and they are woken even if this tab dies right after.
    pub(super) fn announce_ahead(self: &Rc<Self>, notices: &mut Vec<Notice>) {
        let mut ahead = Vec::new();
        notices.retain(|notice| {
            match notice {
                Notice::Holding { .. } if !self.claims.is_empty() => {}
                Notice::Holding { .. } | Notice::Claimable { .. } => ahead.push(notice.clone()),
                _ => return true,
            }
            false
        });
        self.announce(ahead);
    }

    pub(super) fn receive(self: &Rc<Self>, message: Message) {
        match message {
            Message::Notices(notices) => notices.iter().for_each(|notice| self.heed(notice)),
            Message::Ask(session) => self.answer(session),
            Message::Answer {
                session,
                is_holding,
            } => self.hear_answer(session, is_holding),
            Message::Left(session) => self.hear_left(session),
        }
    }

    /// After a time with no channel, anything may have changed.
    pub(super) async fn recall_changes(self: &Rc<Self>) -> Result<(), Error> {
        let call = Call::new("checking the store", Access::Read, header::get);
        for Definition { kind, name, .. } in &self.run(call, None).await?.definitions {
            let (kind, name) = (*kind, name.clone());
            self.heed(&Notice::Changed { kind, name });
        }
        Ok(())
    }

    pub(super) fn ring_all(&self) {
        self.ring_where(&|_| true);
    }

    pub(super) fn drop_subscribers(&self) {
        self.events.subscribers.take();
    }

    fn heed(self: &Rc<Self>, notice: &Notice) {
        match notice {
            Notice::Holding { session } => self.watch(*session),
            Notice::Revoked { .. } => self.revoke(notice),
            Notice::BallastSpent => self.ballast.set(Ballast::Spent),
            Notice::Header => self.distrust(),
            Notice::Changed { .. } | Notice::Recovered { .. } | Notice::RangeLow { .. } => {
                self.tell_subscribers(Event::Notice(notice));
            }
            _ => {}
        }
        self.ring_where(&|awaited| awaited == notice);
    }

    fn ring_where(&self, matches: &dyn Fn(&Notice) -> bool) {
        for (awaited, alarm) in &*self.events.waiters.borrow() {
            if matches(awaited)
                && let Some(alarm) = alarm.upgrade()
            {
                alarm.ring();
            }
        }
    }

    pub(super) fn tell_subscribers(&self, event: Event) {
        // A listener may subscribe or unsubscribe while it runs.
        let subscribers: Vec<_> = self
            .events
            .subscribers
            .borrow()
            .iter()
            .map(Rc::downgrade)
            .collect();
        subscribers
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|subscriber| subscriber(event));
    }
}
