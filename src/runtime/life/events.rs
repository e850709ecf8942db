//! Brings notices and errors to this handle's waiters and subscribers.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::engine::store::notice::Notice;
use crate::engine::{Code, Error};
use crate::platform::{self, Alarm};

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Notice(&'a Notice),
    Error(&'a Error),
    Halted,
    Resumed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    App,
    /// A live query shows no background error, so it hears only the one that ends the handle.
    LiveQuery,
}

pub type Subscriber = Rc<dyn Fn(Event)>;
type NoticeHook = Rc<dyn Fn(&Notice)>;

#[derive(Default)]
pub struct Events {
    /// Each alarm, with the notice that it waits for. An alarm with no notice rings only on `ring_all`.
    waiters: RefCell<Vec<(Option<Notice>, Weak<Alarm>)>>,
    subscribers: RefCell<Vec<(Audience, Subscriber)>>,
    hook: RefCell<Option<NoticeHook>>,
    is_end_news: Cell<bool>,
}

impl Events {
    /// `hook` hears each notice before anyone else does.
    pub(crate) fn on_notice(&self, hook: NoticeHook) {
        self.hook.replace(Some(hook));
    }

    /// Rings `alarm` on each notice that equals `notice`, and on [`Self::ring_all`], until the alarm is
    /// dropped. Call this before reading the state that you wait for, so that no wake-up is lost.
    pub(crate) fn ring_on(&self, notice: Option<Notice>, alarm: &Rc<Alarm>) {
        let mut waiters = self.waiters.borrow_mut();
        if waiters.len() == waiters.capacity() {
            waiters.retain(|(_, alarm)| alarm.strong_count() > 0);
        }
        waiters.push((notice, Rc::downgrade(alarm)));
    }

    /// A new alarm that rings on [`Self::ring_all`].
    pub(crate) fn alarm(&self) -> Rc<Alarm> {
        let alarm = Alarm::new();
        self.ring_on(None, &alarm);
        alarm
    }

    /// Wakes every waiter, when notices may have been missed and when the handle closes or ends.
    pub(crate) fn ring_all(&self) {
        self.ring_where(&|_| true);
    }

    pub fn subscribe(&self, subscriber: Subscriber) {
        self.subscribe_as(Audience::App, subscriber);
    }

    pub fn subscribe_as(&self, audience: Audience, subscriber: Subscriber) {
        self.subscribers.borrow_mut().push((audience, subscriber));
    }

    pub(crate) fn has_subscribers(&self) -> bool {
        !self.subscribers.borrow().is_empty()
    }

    pub fn unsubscribe(&self, subscriber: &Weak<dyn Fn(Event)>) {
        let is_other = |(_, known): &(_, Subscriber)| !Rc::downgrade(known).ptr_eq(subscriber);
        self.subscribers.borrow_mut().retain(is_other);
    }

    /// Tells the app of an error that no caller awaits, or the console if the app has not subscribed.
    pub fn report(&self, error: &Error) {
        let is_app = |(audience, _): &(Audience, _)| *audience == Audience::App;
        if !self.subscribers.borrow().iter().any(is_app) {
            platform::log_error(&error.clone().into());
        }
        self.tell(Some(Audience::App), Event::Error(error));
    }

    pub(crate) fn deliver(&self, notice: &Notice) {
        let hook = self.hook.borrow().clone();
        hook.inspect(|hook| hook(notice));
        if let Notice::Changed { .. } | Notice::Recovered { .. } | Notice::RangeLow { .. } = notice
        {
            self.tell_subscribers(Event::Notice(notice));
        }
        self.ring(notice);
    }

    pub(crate) fn ring(&self, notice: &Notice) {
        self.ring_where(&|awaited| awaited == Some(notice));
    }

    /// Makes the app's subscribers hear of the handle's end even if the cause is a `close`, which they
    /// are normally not told of.
    pub(crate) fn promise_news_of_end(&self) {
        self.is_end_news.set(true);
    }

    /// Tells waiters and subscribers that the handle has ended. Live queries are always told. The app's
    /// subscribers are told unless the app closed just this handle itself.
    pub(crate) fn end(&self, error: &Error) {
        self.hook.take();
        self.ring_all();
        let is_news = error.code != Code::Closed || self.is_end_news.get();
        self.tell(
            (!is_news).then_some(Audience::LiveQuery),
            Event::Error(error),
        );
        self.subscribers.take();
    }

    fn ring_where(&self, matches: &dyn Fn(Option<&Notice>) -> bool) {
        for (awaited, alarm) in &*self.waiters.borrow() {
            if matches(awaited.as_ref())
                && let Some(alarm) = alarm.upgrade()
            {
                alarm.ring();
            }
        }
    }

    pub(crate) fn tell_subscribers(&self, event: Event) {
        self.tell(None, event);
    }

    fn tell(&self, only: Option<Audience>, event: Event) {
        // Work on a copy of the list, because a listener may subscribe or unsubscribe while it runs.
        let subscribers: Vec<_> = self
            .subscribers
            .borrow()
            .iter()
            .filter(|(audience, _)| only.is_none_or(|only| only == *audience))
            .map(|(_, subscriber)| Rc::downgrade(subscriber))
            .collect();
        for subscriber in subscribers.iter().filter_map(Weak::upgrade) {
            subscriber(event);
        }
    }
}
