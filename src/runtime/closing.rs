//! The end of a handle: `close`, or the loss of its store.

use std::rc::Rc;

use super::db::closed;
use super::{Access, Call, Db};
use crate::engine::Error;
use crate::engine::notice::Notice;
use crate::engine::queue::Departure;
use crate::host::Alarm;

/// `close` waits until it is dropped.
pub struct OpenPromise(Rc<Db>);

impl Db {
    pub fn open_promise(self: &Rc<Self>) -> OpenPromise {
        self.open_promises.update(|count| count + 1);
        OpenPromise(self.clone())
    }

    /// Never fails: what cannot be released here, the other sessions take back.
    pub async fn close(self: &Rc<Self>) {
        let alarm = Alarm::new();
        self.ring_on(Notice::Header, &alarm);
        let is_first = !self.is_closing.replace(true);
        if is_first {
            self.unwatch_all();
            self.abort_signals(&closed());
            self.ring_all();
        }
        while self.end.get().is_none() && (!is_first || self.open_promises.get() > 0) {
            alarm.wait().await;
        }
        if self.is_pumping.get() {
            // Workers' calls have no promise. This one ends after them.
            _ = self
                .run(Call::new("close", Access::Read, |_| Ok(())), None)
                .await;
        }
        let holds_something = self.is_creator() || !self.claims.is_empty();
        if holds_something
            && self
                .recover(self.session_id(), Departure::Left)
                .await
                .is_err_and(|error| !error.code.is_final())
        {
            self.say_farewell();
        }
        self.end(closed());
    }

    /// Fails the handle, its calls, its claims and its waiters, for good.
    pub(super) fn end(&self, error: Error) {
        if self.end.set(error.clone()).is_err() {
            return;
        }
        self.in_flight
            .borrow()
            .iter()
            .for_each(|transaction| _ = transaction.abort(error.clone()));
        self.connection.disconnect();
        self.broadcast_gathered();
        self.page.shut();
        self.busy_timer.take();
        self.unwatch_all();
        self.reject_backlog(&error);
        self.lose_all_claims(&error);
        self.pump_alarm.ring();
        self.lent_alarm.ring();
        self.ring_all();
        if error.code.is_final() {
            self.tell_subscribers(super::Event::Error(&error));
        }
        self.drop_subscribers();
    }
}

impl Drop for OpenPromise {
    fn drop(&mut self) {
        let db = &self.0;
        db.open_promises.update(|count| count - 1);
        if db.is_closing.get() && db.open_promises.get() == 0 {
            db.ring_all();
        }
    }
}
