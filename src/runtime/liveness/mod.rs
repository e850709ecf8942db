//! Watches the sessions that hold claims or other resources, and takes those back when a session dies or
//! stops answering.

pub(super) mod expected_news;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::limits::WATCH_RENEWAL_MS;
use crate::engine::queue::{self, Departure};
use crate::engine::sessions::silence::Silence;
use crate::engine::store::journal;
use crate::engine::{Error, Ruling, SessionId, View};
use crate::platform::{farewell, locks, task, time};
use crate::runtime::commit::{Access, Call, Committer, Operation};
use crate::runtime::life::stage::Life;
use crate::runtime::peers::message::Message;
use crate::runtime::peers::session::{self, Session};

pub(crate) struct Liveness {
    life: Rc<Life>,
    session: Rc<Session>,
    committer: Rc<Committer>,
    unresponsive_after_ms: i64,
    watched: RefCell<Vec<Watched>>,
    is_asking: Cell<bool>,
}

struct Watched {
    session: SessionId,
    silence: Silence,
    lock: Option<locks::Watch>,
}

/// Takes back what a session held. The reply says how the session was taken to have gone, which is
/// `Left` if it noted a farewell.
pub struct Recover {
    pub session: SessionId,
    departure: Departure,
}

impl Operation for Recover {
    type Reply = Departure;

    fn decide(&self, view: &mut View) -> Ruling<Departure> {
        let departure = match farewell::is_noted(self.session) {
            true => Departure::Left,
            false => self.departure,
        };
        journal::recover(view, self.session)?;
        queue::recover(view, self.session, departure).map(|()| departure)
    }
}

/// Says that a session left cleanly.
pub struct Farewell(pub SessionId);

impl Operation for Farewell {
    type Reply = ();

    fn decide(&self, view: &mut View) -> Ruling<()> {
        queue::farewell(view, self.0)
    }
}

/// Lists the sessions that hold claims, said farewell or have a backup under way. Each comes with a flag
/// that is true if it said farewell.
pub(crate) fn sessions_to_check(view: &mut View) -> Ruling<Vec<(SessionId, bool)>> {
    let sessions = queue::sessions_to_check(view)?.into_iter();
    let sessions = sessions.chain(journal::sessions(view)?.map(|session| (session, false)));
    Ok(sessions.collect())
}

impl Liveness {
    pub fn new(
        life: &Rc<Life>,
        session: &Rc<Session>,
        committer: &Rc<Committer>,
        unresponsive_after_ms: i64,
    ) -> Rc<Self> {
        Rc::new(Self {
            life: life.clone(),
            session: session.clone(),
            committer: committer.clone(),
            unresponsive_after_ms,
            watched: RefCell::default(),
            is_asking: Cell::default(),
        })
    }

    pub fn watch(self: &Rc<Self>, session: SessionId) {
        let mut watched = self.watched.borrow_mut();
        let is_known =
            session == self.session.id() || watched.iter().any(|known| known.session == session);
        if is_known || !self.life.is_open() || self.session.has_left() {
            return;
        }
        watched.push(Watched {
            session,
            silence: Silence::new(self.unresponsive_after_ms),
            lock: self.watch_lock(session),
        });
        if !self.is_asking.replace(true) {
            task::spawn(self.clone().ask_regularly());
        }
    }

    pub fn unwatch_all(&self) {
        self.watched.take();
    }

    /// Takes back what the dead ones among `sessions` held. Returns whether any session was dead.
    pub async fn probe(&self, sessions: &[SessionId]) -> Result<bool, Error> {
        let mut found_dead = false;
        for &session in sessions {
            if session::has_lock(session)
                && locks::is_free(&self.session.lock_name_of(session)).await
            {
                self.recover(session, Departure::Died).await?;
                found_dead = true;
            }
        }
        Ok(found_dead)
    }

    /// Takes back what the departed sessions held, and watches the others. The flag beside each session
    /// is true if it said farewell.
    pub async fn check(self: &Rc<Self>, sessions: Vec<(SessionId, bool)>) -> Result<(), Error> {
        sessions
            .iter()
            .for_each(|&(session, _)| self.watch(session));
        for (session, said_farewell) in sessions {
            if said_farewell {
                self.recover(session, Departure::Left).await?;
            } else {
                self.probe(&[session]).await?;
            }
        }
        Ok(())
    }

    /// [`Self::check`] for every session that the store knows of.
    pub async fn check_all(self: &Rc<Self>) -> Result<(), Error> {
        let call = Call::new("open", Access::Scan, sessions_to_check);
        self.check(self.committer.run(call).await?).await
    }

    pub async fn recover(&self, session: SessionId, departure: Departure) -> Result<(), Error> {
        let recover = Recover { session, departure };
        self.committer
            .run(Call::of("recovery", Access::Upkeep, recover))
            .await?;
        self.unwatch(session);
        // The session may have died between a commit and the notice of it.
        self.life.events.ring_all();
        Ok(())
    }

    /// If the recovery fails, the session stays watched, so it is tried again.
    pub fn recover_soon(self: &Rc<Self>, session: SessionId, departure: Departure) {
        let liveness = self.clone();
        task::spawn(async move {
            if let Err(error) = liveness.recover(session, departure).await {
                liveness.watch(session);
                liveness.life.report_setback(&error);
            }
        });
    }

    /// Lets the others take back what this session holds, without waiting for anything.
    pub fn say_farewell(&self) {
        let session = self.session.id();
        farewell::note(session);
        self.committer
            .write_blindly(Call::of("farewell", Access::Upkeep, Farewell(session)));
        self.session.post(&[Message::Left(session)]);
    }

    pub fn hear_answer(&self, session: SessionId, is_holding: bool) {
        if !is_holding {
            return self.unwatch(session);
        }
        let mut watched = self.watched.borrow_mut();
        if let Some(known) = watched.iter_mut().find(|known| known.session == session) {
            known.silence.restart();
        }
    }

    /// This tab has just woken, so the other sessions' timeouts start again.
    pub fn restart_silence(&self) {
        for known in &mut *self.watched.borrow_mut() {
            known.silence.restart();
        }
    }

    fn unwatch(&self, session: SessionId) {
        self.watched
            .borrow_mut()
            .retain(|known| known.session != session);
    }

    async fn ask_regularly(self: Rc<Self>) {
        let alarm = self.life.events.alarm();
        let interval_ms = Silence::new(self.unresponsive_after_ms).interval_ms();
        let mut ask_ms = time::deadline_ms(interval_ms);
        let mut renew_ms = time::deadline_ms(WATCH_RENEWAL_MS);
        while !self.watched.borrow().is_empty() {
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
                    self.life.report_setback(&error);
                    ask_ms = time::deadline_ms(WATCH_RENEWAL_MS);
                }
            }
        }
        self.is_asking.set(false);
    }

    /// Asks every watched session to answer, and returns those that have been silent for too long.
    fn ask_all(&self, now_ms: i64) -> Vec<SessionId> {
        let mut silent = Vec::new();
        if self.session.is_awake() {
            for known in &mut *self.watched.borrow_mut() {
                self.session.post(&[Message::Ask(known.session)]);
                if known.silence.ask(now_ms) {
                    silent.push(known.session);
                }
            }
        }
        silent
    }

    fn watch_lock(self: &Rc<Self>, session: SessionId) -> Option<locks::Watch> {
        let liveness = self.clone();
        let on_free = Box::new(move || liveness.recover_soon(session, Departure::Died));
        session::has_lock(session)
            .then(|| locks::watch(&self.session.lock_name_of(session), on_free))?
    }

    /// Requests each watched lock afresh. A Web Worker in the back/forward cache gives up its lock only
    /// when a new request arrives. Chromium may then leave the old request waiting, and all later ones
    /// behind it, so the old request is withdrawn first.
    fn renew_watches(self: &Rc<Self>) {
        for known in &mut *self.watched.borrow_mut() {
            drop(known.lock.take());
            known.lock = self.watch_lock(known.session);
        }
    }
}
