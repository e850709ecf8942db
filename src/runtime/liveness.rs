//! Watching the sessions that hold something, and taking it back when they die or go silent.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Access, Call, Db};
use crate::engine::limits::WATCH_RENEWAL_MS;
use crate::engine::notice::Notice;
use crate::engine::queue::{self, Departure};
use crate::engine::silence::Silence;
use crate::engine::{Code, Error, SessionId};
use crate::host::{Alarm, task, time};
use crate::session::{self, Message, farewell, locks};

#[derive(Default)]
pub(super) struct Liveness {
    watched: RefCell<Vec<Watched>>,
    is_asking: Cell<bool>,
}

struct Watched {
    session: SessionId,
    silence: Silence,
    lock: Option<locks::Watch>,
}

impl Db {
    pub(super) fn watch(self: &Rc<Self>, session: SessionId) {
        let mut watched = self.liveness.watched.borrow_mut();
        let is_known =
            session == self.session_id() || watched.iter().any(|known| known.session == session);
        if is_known || self.check_open().is_err() || self.page.has_left() {
            return;
        }
        watched.push(Watched {
            session,
            silence: Silence::new(self.settings.unresponsive_after_ms),
            lock: self.watch_lock(session),
        });
        if !self.liveness.is_asking.replace(true) {
            task::spawn(self.clone().ask_regularly());
        }
    }

    /// Recovers from those of `sessions` that are dead now. Tells whether any was.
    pub(super) async fn probe(self: &Rc<Self>, sessions: &[SessionId]) -> Result<bool, Error> {
        let mut found_dead = false;
        for &session in sessions {
            if session::has_lock(session)
                && locks::is_free(&session::lock_name(&self.database_name, session)).await
            {
                self.recover(session, Departure::Died).await?;
                found_dead = true;
            }
        }
        Ok(found_dead)
    }

    pub(super) async fn recover(
        self: &Rc<Self>,
        session: SessionId,
        departure: Departure,
    ) -> Result<(), Error> {
        let call = Call::new("recovery", Access::Tidy, move |tx| {
            let has_left = farewell::is_noted(session);
            queue::recover(
                tx,
                session,
                if has_left { Departure::Left } else { departure },
            )
        });
        self.run(call, None).await?;
        self.unwatch(session);
        // It may have died between a commit and the notice of it.
        self.ring_all();
        Ok(())
    }

    /// If it fails the session stays watched, so it is tried again.
    pub(super) fn recover_soon(self: &Rc<Self>, session: SessionId, departure: Departure) {
        let db = self.clone();
        task::spawn(async move {
            if let Err(error) = db.recover(session, departure).await {
                db.watch(session);
                db.report_unless_passing(&error);
            }
        });
    }

    pub(super) fn answer(&self, session: SessionId) {
        if session == self.session_id() && self.page.is_awake() {
            self.page.post(&Message::Answer {
                session,
                is_holding: self.may_hold_something(),
            });
        }
    }

    pub(super) fn hear_answer(&self, session: SessionId, is_holding: bool) {
        if !is_holding {
            return self.unwatch(session);
        }
        let mut watched = self.liveness.watched.borrow_mut();
        watched
            .iter_mut()
            .filter(|known| known.session == session)
            .for_each(|known| known.silence.restart());
    }

    pub(super) fn hear_left(self: &Rc<Self>, session: SessionId) {
        self.recover_soon(session, Departure::Left);
    }

    pub(super) fn may_hold_something(&self) -> bool {
        let is_creating = self
            .pass
            .borrow()
            .as_ref()
            .is_none_or(|pass| pass.creator.is_some());
        is_creating || !self.claims.is_empty() || self.in_flight.borrow().is_some()
    }

    /// Our own absence is not the others' silence.
    pub(super) fn restart_silence(&self) {
        self.liveness
            .watched
            .borrow_mut()
            .iter_mut()
            .for_each(|known| known.silence.restart());
    }

    pub(super) fn unwatch_all(&self) {
        self.liveness.watched.take();
    }

    pub(super) fn report_unless_passing(&self, error: &Error) {
        if error.code != Code::Busy && self.check_open().is_ok() {
            self.report(error);
        }
    }

    fn unwatch(&self, session: SessionId) {
        self.liveness
            .watched
            .borrow_mut()
            .retain(|known| known.session != session);
    }

    async fn ask_regularly(self: Rc<Self>) {
        let alarm = Alarm::new();
        self.ring_on(Notice::Header, &alarm);
        let interval_ms = Silence::new(self.settings.unresponsive_after_ms).interval_ms();
        let (mut ask_ms, mut renew_ms) = (
            time::deadline_ms(interval_ms),
            time::deadline_ms(WATCH_RENEWAL_MS),
        );
        while !self.liveness.watched.borrow().is_empty() {
            alarm.wait_until(ask_ms).await;
            let now_ms = time::steady_ms();
            if now_ms < ask_ms {
                continue;
            }
            ask_ms = now_ms + interval_ms;
            if now_ms >= renew_ms {
                renew_ms = now_ms + WATCH_RENEWAL_MS;
                self.renew_watches();
            }
            for session in self.ask_all(now_ms) {
                if let Err(error) = self.recover(session, Departure::Silent).await {
                    self.report_unless_passing(&error);
                    ask_ms = time::deadline_ms(WATCH_RENEWAL_MS);
                }
            }
        }
        self.liveness.is_asking.set(false);
    }

    /// Gives the sessions that are silent.
    fn ask_all(&self, now_ms: i64) -> Vec<SessionId> {
        let mut silent = Vec::new();
        if self.page.is_awake() {
            for known in &mut *self.liveness.watched.borrow_mut() {
                self.page.post(&Message::Ask(known.session));
                if known.silence.ask(now_ms) {
                    silent.push(known.session);
                }
            }
        }
        silent
    }

    fn watch_lock(self: &Rc<Self>, session: SessionId) -> Option<locks::Watch> {
        let db = self.clone();
        let on_free = Box::new(move || db.recover_soon(session, Departure::Died));
        session::has_lock(session)
            .then(|| locks::watch(&session::lock_name(&self.database_name, session), on_free))?
    }

    /// A worker in the back/forward cache gives its lock up only to a fresh request. Chromium may
    /// then leave the old request waiting, with every later one behind it, until it is withdrawn.
    fn renew_watches(self: &Rc<Self>) {
        for known in &mut *self.liveness.watched.borrow_mut() {
            drop(known.lock.take());
            known.lock = self.watch_lock(known.session);
        }
    }
}
