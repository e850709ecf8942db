//! The two tasks of a connected handle: one follows the store's state, and one exchanges when that is due.
//! Every connected tab has both, so no tab leads and any may die.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::limits::{
    EXCHANGE_FIRST_BACKOFF_MS, EXCHANGE_IDLE_MS, EXCHANGE_LOOK_MS, EXCHANGE_START_MS, LOOK_AGAIN_MS,
};
use crate::engine::store::notice::Notice;
use crate::engine::sync::exchange::{Answer, Request};
use crate::engine::sync::outgoing::Outgoing;
use crate::engine::sync::state::{self, State};
use crate::engine::{Code, Error};
use crate::platform::task::Returned;
use crate::platform::{self, Alarm, Signal, Value, task, time};
use crate::runtime::commit::{Access, Call, Committer};
use crate::runtime::life::mailbox::Mailbox;
use crate::runtime::life::stage::Life;
use crate::runtime::numbering::Supplies;
use crate::runtime::peers::session::Session;

/// The package's side of an exchange, which speaks HTTP.
pub trait Courier {
    fn send(&self, request: &Request, outgoing: &Outgoing, signal: Signal) -> Returned;
    fn read_answer(&self, answer: &Value) -> Result<Answer, Error>;
    fn show(&self, state: &State);
    /// The range source that draws from head office.
    fn range_source(&self) -> Value;
}

pub struct Exchanger {
    /// The key field that holds the device's number.
    pub field: Rc<str>,
    pub courier: Box<dyn Courier>,
    pub(super) life: Rc<Life>,
    pub(super) session: Rc<Session>,
    pub(super) committer: Rc<Committer>,
    supplies: Rc<Supplies>,
    /// How many events the next exchange reads. It follows what fitted into the last request.
    pub(super) most_events: Cell<i64>,
    /// Wakes the task that exchanges.
    pub(super) alarm: Rc<Alarm>,
    /// Whether the first round has ended, which rings `first_round`.
    has_tried: Cell<bool>,
    first_round: Rc<Alarm>,
    latest: RefCell<Option<State>>,
    wishes: RefCell<Vec<Wish>>,
}

/// A caller that waits for a round of exchanges.
pub(super) struct Wish {
    /// The caller goes on as soon as the store has a number, without waiting for the log to be sent.
    is_for_number: bool,
    mailbox: Rc<Mailbox<Result<(), Error>>>,
}

/// The latest round, if it failed.
#[derive(Clone, Copy)]
struct Setback {
    at_ms: i64,
    pause_ms: i64,
    /// The log's length at that time.
    length: i64,
    /// Whether the store noted the failure, so that another tab's success can end it.
    is_stored: bool,
}

impl Exchanger {
    /// Starts both tasks, and with them a first exchange.
    pub(in crate::runtime) fn start(
        (life, session): (&Rc<Life>, &Rc<Session>),
        supplies: &Rc<Supplies>,
        field: &str,
        courier: Box<dyn Courier>,
    ) -> Rc<Self> {
        let exchanger = Rc::new(Self {
            field: field.into(),
            courier,
            life: life.clone(),
            session: session.clone(),
            committer: supplies.committer.clone(),
            supplies: supplies.clone(),
            most_events: Cell::new(super::round::FEWEST_EVENTS),
            alarm: life.events.alarm(),
            has_tried: Cell::default(),
            first_round: life.events.alarm(),
            latest: RefCell::default(),
            wishes: RefCell::default(),
        });
        task::spawn(exchanger.clone().follow_store());
        task::spawn(exchanger.clone().keep_exchanging());
        exchanger
    }

    /// What `connect` waits for: the store's checks, and for a new store one try at getting a number. Any
    /// other store gives its first round a moment, so that a copy which is online learns that it is one
    /// before the app can sell.
    pub async fn enter(&self) -> Result<(), Error> {
        let field = self.field.clone();
        let enter = Call::new("connect", Access::MostlyRead, move |view| {
            state::enter(view, &field)
        });
        self.committer.run(enter).await?;
        if self.look().await?.device.is_none() {
            return self.wish(true).await;
        }
        let has_tried = || self.has_tried.get();
        (self
            .life
            .wait_for(&self.first_round, EXCHANGE_START_MS, &has_tried))
        .await
    }

    /// Whether the store lacked this series when it was last read. False until it has been read.
    pub fn is_new_series(&self, name: &str) -> bool {
        let latest = self.latest.borrow();
        (latest.as_ref()).is_some_and(|state| state.series.iter().all(|stored| stored != name))
    }

    /// Exchanges at once, until all is sent or a try has failed.
    pub async fn now(&self) -> Result<(), Error> {
        self.wish(false).await
    }

    /// Whether a call that failed with `error` should be made again, because it may have lacked only a
    /// device number. If the store still needs one, this waits for one try at getting it.
    pub async fn may_have_mended(&self, error: &Error) -> bool {
        if !matches!(error.code, Code::Unregistered | Code::Halted) {
            return false;
        }
        match self.look().await {
            Ok(state) if state.needs_number => self.wish(true).await.is_ok(),
            looked => looked.is_ok(),
        }
    }

    async fn look(&self) -> Result<State, Error> {
        let read = Call::new("sync", Access::Read, State::read);
        let state = self.committer.run(read).await?;
        self.show(&state);
        Ok(state)
    }

    /// Takes note of a state that has just been read, and shows it to the app.
    pub(super) fn show(&self, state: &State) {
        self.courier.show(state);
        let before = self.latest.replace(Some(state.clone()));
        if before.is_some_and(|before| before.device != state.device) {
            self.supplies.restock();
        }
        self.alarm.ring();
    }

    /// Lets the callers go on that waited only for a number, if the store now has one.
    pub(super) fn grant_numbers(&self, state: &State, taken: &mut Vec<Wish>) {
        let is_granted = |wish: &mut Wish| wish.is_for_number && !state.needs_number;
        for wishes in [taken, &mut self.wishes.borrow_mut()] {
            (wishes.extract_if(.., is_granted)).for_each(|wish| wish.mailbox.put(Ok(())));
        }
    }

    async fn wish(&self, is_for_number: bool) -> Result<(), Error> {
        self.life.check_open()?;
        let mailbox = Mailbox::new(Alarm::new());
        self.wishes.borrow_mut().push(Wish {
            is_for_number,
            mailbox: mailbox.clone(),
        });
        self.alarm.ring();
        mailbox.receive().await
    }

    /// Reads the state after commits in any tab. The pause lets a run of sales share one exchange.
    async fn follow_store(self: Rc<Self>) {
        let (news, pause) = (Alarm::new(), self.life.events.alarm());
        self.life.events.ring_on(Some(Notice::Exchanged), &news);
        while self.life.is_open() {
            _ = self.look().await;
            _ = self
                .life
                .wait_for(&pause, EXCHANGE_LOOK_MS, &|| false)
                .await;
            if self.life.is_open() {
                news.wait_until(time::deadline_ms(LOOK_AGAIN_MS)).await;
            }
        }
    }

    async fn keep_exchanging(self: Rc<Self>) {
        let is_urgent = Mailbox::new(self.alarm.clone());
        is_urgent.put(());
        let told = is_urgent.clone();
        let _listener = platform::on_online(Box::new(move || told.put(())));
        let (mut setback, mut idle_until_ms) = (None::<Setback>, 0);
        while self.life.is_open() {
            let is_asked = is_urgent.take().is_some() || !self.wishes.borrow().is_empty();
            let due_ms = self.due_ms(setback).min(idle_until_ms);
            if !is_asked && time::steady_ms() < due_ms {
                self.alarm.wait_until(due_ms).await;
                continue;
            }
            let mut wishes = self.wishes.take();
            let outcome = self.round(is_asked, &mut wishes).await;
            if let Err(error) = &outcome {
                self.life.report_setback(error);
            }
            setback =
                (!matches!(outcome, Ok(true))).then(|| self.setback(setback, outcome.is_ok()));
            idle_until_ms = time::deadline_ms(EXCHANGE_IDLE_MS);
            self.has_tried.set(true);
            self.first_round.ring();
            for wish in wishes {
                wish.mailbox.put(outcome.clone().map(drop));
            }
        }
        for wish in self.wishes.take() {
            wish.mailbox.put(self.life.check_open());
        }
    }

    /// When the state calls for the next round, on the steady clock.
    fn due_ms(&self, setback: Option<Setback>) -> i64 {
        let latest = self.latest.borrow();
        let Some(state) = latest.as_ref() else {
            return i64::MAX;
        };
        match setback.filter(|setback| !setback.is_stored || state.has_failed()) {
            // A new sale is worth a try before a long pause is over.
            Some(setback) if state.length != setback.length => {
                setback.at_ms + EXCHANGE_FIRST_BACKOFF_MS
            }
            Some(setback) => setback.at_ms + setback.pause_ms,
            None if state.has_work() => 0,
            None => i64::MAX,
        }
    }

    fn setback(&self, earlier: Option<Setback>, has_reached_store: bool) -> Setback {
        let latest = self.latest.borrow();
        let pause_ms = earlier.map_or(EXCHANGE_FIRST_BACKOFF_MS, |earlier| 2 * earlier.pause_ms);
        let pause_ms = pause_ms.min(EXCHANGE_IDLE_MS);
        Setback {
            at_ms: time::steady_ms(),
            // The pause is shortened at random, so that tills which lost the server together come back apart.
            pause_ms: pause_ms - (platform::random() >> 1) as i64 % (pause_ms / 5),
            length: latest.as_ref().map_or(0, |state| state.length),
            is_stored: has_reached_store && latest.as_ref().is_some_and(State::has_failed),
        }
    }
}
