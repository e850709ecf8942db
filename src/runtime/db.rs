//! One open handle on a store: the state that the runtime's parts share, and the way in for calls.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::Joined;
use super::backlog::Backlog;
use super::ballast::Ballast;
use super::call::{Call, Pending, Request};
use super::claims::Claims;
use super::events::Events;
use super::liveness::Liveness;
use super::page::Page;
use super::refill::Supplies;
use super::sequence_cache::SequenceCaches;
use crate::engine::forecast::Forecast;
use crate::engine::header::Pass;
use crate::engine::stamp::Stamp;
use crate::engine::{Code, Env, Error, SessionId};
use crate::host::time::{self, Timer};
use crate::host::zones::HostLocale;
use crate::host::{self, Alarm, task};
use crate::store::{Connection, Transaction};

#[derive(Clone, Copy)]
pub struct Settings {
    pub is_strict: bool,
    pub busy_timeout_ms: i64,
    pub unresponsive_after_ms: i64,
}

/// Its listeners keep it alive until it ends.
pub struct Db {
    pub settings: Settings,
    pub database_name: String,
    pub(super) connection: Rc<Connection>,
    /// `None` until `open` has been admitted.
    pub(super) pass: RefCell<Option<Pass>>,
    /// False from a hint that the store may be gone until its header has been read again.
    pub(super) is_trusted: Cell<bool>,
    pub(super) backlog: RefCell<Backlog>,
    pub(super) in_flight: RefCell<Option<Rc<Transaction>>>,
    pub(super) is_pumping: Cell<bool>,
    /// Set when we abort the transaction in flight for a reason that is none of its calls' fault.
    pub(super) is_interrupted: Cell<bool>,
    pub(super) pump_alarm: Rc<Alarm>,
    /// While `db.transaction` or `destroy` has the transaction in flight.
    pub(super) is_lent: Cell<bool>,
    pub(super) lent_alarm: Rc<Alarm>,
    pub(super) busy_timer: RefCell<Option<Timer>>,
    pub(super) forecast: RefCell<Forecast>,
    pub(super) ballast: Cell<Ballast>,
    pub(super) page: Page,
    pub(super) events: Events,
    pub(super) liveness: Liveness,
    pub(super) claims: Claims,
    pub(super) sequence_caches: SequenceCaches,
    pub(super) supplies: Supplies,
    /// Promises that callers have been given and that have not settled.
    pub(super) open_promises: Cell<usize>,
    pub(super) is_closing: Cell<bool>,
    /// CLOSED, STORE_LOST or NEWER_FORMAT, for good.
    pub(super) end: OnceCell<Error>,
    last_stamp: Cell<Stamp>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            is_strict: true,
            busy_timeout_ms: 10_000,
            unresponsive_after_ms: 30_000,
        }
    }
}

impl Db {
    pub(super) fn new(
        connection: Rc<Connection>,
        database_name: String,
        settings: Settings,
    ) -> Rc<Self> {
        Rc::new(Self {
            settings,
            database_name,
            connection,
            pass: RefCell::default(),
            is_trusted: Cell::default(),
            backlog: RefCell::default(),
            in_flight: RefCell::default(),
            is_pumping: Cell::default(),
            is_interrupted: Cell::default(),
            pump_alarm: Alarm::new(),
            is_lent: Cell::default(),
            lent_alarm: Alarm::new(),
            busy_timer: RefCell::default(),
            forecast: RefCell::default(),
            ballast: Cell::new(Ballast::Absent),
            page: Page::default(),
            events: Events::default(),
            liveness: Liveness::default(),
            claims: Claims::default(),
            sequence_caches: SequenceCaches::default(),
            supplies: Supplies::default(),
            open_promises: Cell::default(),
            is_closing: Cell::default(),
            end: OnceCell::new(),
            last_stamp: Cell::new(Stamp {
                writer: host::random() as u32,
                batch: 0,
            }),
        })
    }

    /// Makes a call, in the next group commit or in `joined`.
    pub fn run<R: 'static>(
        self: &Rc<Self>,
        call: Call<R>,
        joined: Option<&Rc<Joined>>,
    ) -> Pending<R> {
        let (request, pending) = call.split();
        self.submit(request, joined);
        pending
    }

    /// Why no new call or wait may begin, if so. Calls already made still finish while closing.
    pub fn check_open(&self) -> Result<(), Error> {
        match self.end.get() {
            Some(error) => Err(error.clone()),
            None if self.is_closing.get() => Err(closed()),
            None => Ok(()),
        }
    }

    /// Whether memory, such as a sequence's cache, may answer for the store.
    pub fn is_trusted(&self) -> bool {
        self.is_trusted.get()
    }

    pub fn store_id(&self) -> String {
        self.pass
            .borrow()
            .as_ref()
            .map(|pass| pass.store_id.clone())
            .unwrap_or_default()
    }

    pub fn session_id(&self) -> SessionId {
        self.page.session_id.get()
    }

    pub(super) fn submit(self: &Rc<Self>, mut request: Request, joined: Option<&Rc<Joined>>) {
        if let Some(error) = self.end.get() {
            return request.finish(Err(error.clone()));
        }
        if let Some(joined) = joined {
            return joined.submit(self, request);
        }
        request.since_ms = time::steady_ms();
        self.backlog.borrow_mut().calls.push_back(request);
        if !self.is_pumping.replace(true) {
            task::spawn(self.clone().pump());
        }
        self.watch_for_busy();
    }

    /// Without a random seed, which only a decision needs.
    pub(super) fn env(&self) -> Env<'static> {
        Env {
            now_ms: time::now_ms(),
            seed: 0,
            session: self.session_id(),
            locale: &HostLocale,
        }
    }

    pub(super) fn next_stamp(&self) -> Stamp {
        self.last_stamp.update(|last| Stamp {
            batch: last.batch.wrapping_add(1),
            ..last
        });
        self.last_stamp.get()
    }

    /// Only calls that never entered a transaction get BUSY, so it means that nothing was written.
    pub(super) fn watch_for_busy(self: &Rc<Self>) {
        let Some(since_ms) = self.backlog.borrow().blocked_since_ms() else {
            return;
        };
        let db = self.clone();
        self.busy_timer.borrow_mut().get_or_insert_with(|| {
            let left_ms = self
                .settings
                .busy_timeout_ms
                .saturating_sub(time::steady_ms() - since_ms);
            Timer::new(left_ms, Box::new(move |_| db.reject_blocked_calls()))
        });
    }

    fn reject_blocked_calls(self: &Rc<Self>) {
        let _timer = self.busy_timer.take();
        if !self.page.is_awake() {
            return;
        }
        let timeout_ms = self.settings.busy_timeout_ms;
        let take_blocked = || {
            let mut backlog = self.backlog.borrow_mut();
            let blocked_ms = time::steady_ms() - backlog.blocked_since_ms()?;
            if blocked_ms >= timeout_ms {
                backlog.calls.pop_front()
            } else {
                None
            }
        };
        while let Some(call) = take_blocked() {
            let message = format!(
                "{} waited {timeout_ms} ms behind another transaction. Nothing was written, so it \
                 is safe to try again.",
                call.name
            );
            call.finish(Err(Error::new(Code::Busy, message)));
        }
        self.watch_for_busy();
    }
}

pub(super) fn closed() -> Error {
    Error::new(Code::Closed, "The store has been closed.")
}
