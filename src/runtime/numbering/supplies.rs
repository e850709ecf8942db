//! Fetches ranges in the background, so that the counters of a series with a range source do not run
//! out.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::refill::{Refill, RefillResult, Supplier};
use crate::engine::limits::{
    REFILL_FIRST_BACKOFF_MS, REFILL_LONGEST_BACKOFF_MS, REFILL_RECHECK_MS,
};
use crate::engine::series::{Balance, Place, Series, When};
use crate::engine::time::calendar::Day;
use crate::engine::{Error, Part};
use crate::platform::zones::HostLocale;
use crate::platform::{self, Alarm, task};
use crate::runtime::commit::{Access, Call, Committer, Pending};
use crate::runtime::life::mailbox::Mailbox;
use crate::runtime::life::stage::Life;
use crate::runtime::peers::session::Session;

pub struct Supplies {
    life: Rc<Life>,
    session: Rc<Session>,
    pub(in crate::runtime) committer: Rc<Committer>,
    /// One supply for each counter that this handle is watching or refilling.
    all: RefCell<Vec<Rc<Supply>>>,
}

struct Supply {
    place: Place,
    /// The source of the `series` handle that was used last.
    source: RefCell<Rc<Supplier>>,
    is_running: Cell<bool>,
    waiters: RefCell<Vec<Rc<Mailbox<RefillResult>>>>,
    alarm: Rc<Alarm>,
    /// The day on which ranges for the coming periods were last asked for.
    looked_ahead: Cell<Option<Day>>,
}

impl Supplies {
    pub(in crate::runtime) fn new(
        life: &Rc<Life>,
        session: &Rc<Session>,
        committer: &Rc<Committer>,
    ) -> Rc<Self> {
        Rc::new(Self {
            life: life.clone(),
            session: session.clone(),
            committer: committer.clone(),
            all: RefCell::default(),
        })
    }

    pub fn read_balance(&self, series: &Rc<Series>, key: &[Part], when: When) -> Pending<Balance> {
        let (series, key) = (series.clone(), key.to_vec());
        self.committer
            .run(Call::new("remaining", Access::Read, move |view| {
                series.balance(view, &key, &when)
            }))
    }

    /// Fetches for this counter if it is low, and then for the periods that begin soon. A source's
    /// failure goes to the subscribers, as it does in the background.
    pub async fn top_up(
        self: &Rc<Self>,
        source: &Rc<Supplier>,
        mut balance: Balance,
    ) -> Result<Balance, Error> {
        let mut is_answering = true;
        if balance.wants_more {
            match self.refill(source, balance.place.clone()).await? {
                Ok(refilled) => balance = refilled,
                Err(_) => is_answering = false,
            }
        }
        for place in places_ahead(source, &balance) {
            is_answering = is_answering && self.refill(source, place).await?.is_ok();
        }
        self.keep_up(source, &balance);
        Ok(balance)
    }

    /// Fetches for each counter in use that is low, as all are once the store has dropped its ranges.
    pub(in crate::runtime) fn restock(self: &Rc<Self>) {
        let all = self.all.borrow().clone();
        for supply in all {
            let source = supply.source.borrow().clone();
            self.start(&source, supply.place.clone());
        }
    }

    /// Fetches a range now, skipping any backoff. Nothing is fetched if the counter is no longer low.
    pub(super) fn refill(
        self: &Rc<Self>,
        source: &Rc<Supplier>,
        place: Place,
    ) -> impl Future<Output = RefillResult> + use<> {
        let (supply, mailbox) = (self.start(source, place), Mailbox::new(Alarm::new()));
        supply.waiters.borrow_mut().push(mailbox.clone());
        supply.alarm.ring();
        mailbox.receive()
    }

    /// Starts background fetches for this counter if it is low, and for the periods that begin soon. A
    /// counter of a past period is not refilled.
    pub(super) fn keep_up(self: &Rc<Self>, source: &Rc<Supplier>, balance: &Balance) {
        if is_low(source, balance) {
            self.start(source, balance.place.clone());
        }
        let (key, label) = (
            balance.place.key.clone(),
            source.series.label_of(balance.today),
        );
        let today = self.find_or_add(source, Place { key, label });
        let looked_ahead = today.looked_ahead.replace(Some(balance.today));
        if looked_ahead != Some(balance.today) {
            for place in places_ahead(source, balance) {
                self.start(source, place);
            }
        }
        if looked_ahead.is_none() {
            task::spawn(self.clone().recheck(today));
        }
    }

    /// Looks at a counter now and then, so that an idle tab notices that a range has expired or that
    /// the next period is near. The loop ends with its period, and the next period gets its own.
    async fn recheck(self: Rc<Self>, supply: Rc<Supply>) {
        let alarm = self.life.events.alarm();
        while self
            .life
            .wait_for(&alarm, REFILL_RECHECK_MS, &|| false)
            .await
            .is_ok()
        {
            let source = supply.source.borrow().clone();
            if let Ok(balance) = self
                .read_balance(&source.series, &supply.place.key, When::default())
                .await
            {
                self.keep_up(&source, &balance);
                if balance.place != supply.place {
                    break;
                }
            }
        }
        supply.looked_ahead.take();
    }

    fn find_or_add(&self, source: &Rc<Supplier>, place: Place) -> Rc<Supply> {
        let mut all = self.all.borrow_mut();
        let is_same = |supply: &&Rc<Supply>| {
            supply.place == place && supply.source.borrow().series.name == source.series.name
        };
        if let Some(supply) = all.iter().find(is_same) {
            supply.source.replace(source.clone());
            return supply.clone();
        }
        // Drop the supplies that no task is using, since they hold nothing worth keeping.
        all.retain(|supply| Rc::strong_count(supply) > 1);
        let supply = Rc::new(Supply {
            place,
            source: RefCell::new(source.clone()),
            is_running: Cell::default(),
            waiters: RefCell::default(),
            alarm: self.life.events.alarm(),
            looked_ahead: Cell::default(),
        });
        all.push(supply.clone());
        supply
    }

    fn start(self: &Rc<Self>, source: &Rc<Supplier>, place: Place) -> Rc<Supply> {
        let supply = self.find_or_add(source, place);
        if !supply.is_running.replace(true) {
            task::spawn(self.clone().keep_supplied(supply.clone()));
        }
        supply
    }

    async fn keep_supplied(self: Rc<Self>, supply: Rc<Supply>) {
        let mut backoff_ms = REFILL_FIRST_BACKOFF_MS;
        // Listen for `online` during a fetch too, because a fetch that began while offline may fail
        // after the network has come back.
        let is_back_online = Mailbox::new(supply.alarm.clone());
        let told = is_back_online.clone();
        let _listener = platform::on_online(Box::new(move || told.put(())));
        loop {
            is_back_online.take();
            let source = supply.source.borrow().clone();
            let refill = Refill {
                life: &self.life,
                session: &self.session,
                committer: &self.committer,
                source: &source,
                place: &supply.place,
                alarm: &supply.alarm,
            };
            let outcome = refill.run().await;
            let waiters = supply.waiters.take();
            waiters
                .iter()
                .for_each(|waiter| waiter.put(outcome.clone()));
            match outcome {
                Ok(Ok(balance)) if is_low(&source, &balance) => {
                    backoff_ms = REFILL_FIRST_BACKOFF_MS;
                    continue;
                }
                Ok(Ok(_)) => break,
                Ok(Err(error)) => self.life.events.report(&error),
                Err(error) => {
                    if waiters.is_empty() && self.life.is_open() {
                        self.life.events.report(&error);
                    }
                    if !error.code.may_pass() {
                        break;
                    }
                }
            }
            // Shorten the pause at random by up to a fifth, so that devices which lost the server at the
            // same time do not all retry at the same time.
            let pause_ms = backoff_ms - (platform::random() >> 1) as i64 % (backoff_ms / 5);
            let is_wanted = || !supply.waiters.borrow().is_empty() || is_back_online.is_full();
            _ = self
                .life
                .wait_for(&supply.alarm, pause_ms, &is_wanted)
                .await;
            backoff_ms = (backoff_ms * 2).min(REFILL_LONGEST_BACKOFF_MS);
        }
        supply.is_running.set(false);
        // A subscriber may have asked for another refill while it was being told of an error.
        if !supply.waiters.borrow().is_empty() {
            let source = supply.source.borrow().clone();
            self.start(&source, supply.place.clone());
        }
    }
}

fn is_low(source: &Supplier, balance: &Balance) -> bool {
    balance.wants_more
        && !(source.series).ends_before(&balance.place.label, balance.today, &HostLocale)
}

/// The same key's counters in the periods that begin soon.
fn places_ahead(source: &Supplier, balance: &Balance) -> Vec<Place> {
    let labels = source
        .series
        .labels_ahead(balance.today, source.prefetch_days);
    let place = |label| Place {
        key: balance.place.key.clone(),
        label,
    };
    labels.into_iter().map(place).collect()
}
