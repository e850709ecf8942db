//! Fetches ranges in the background. The stored request makes a repeat harmless, so the lock that
//! lets one tab ask at a time only spares the server, and nobody waits long for it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use wasm_bindgen::JsValue;
use web_sys::{AbortController, AbortSignal};

use super::mailbox::Mailbox;
use super::{Access, Call, Db, Pending};
use crate::engine::limits::{
    REFILL_FIRST_BACKOFF_MS, REFILL_LONGEST_BACKOFF_MS, REFILL_RECHECK_MS,
};
use crate::engine::notice::Notice;
use crate::engine::numbering::calendar::Day;
use crate::engine::numbering::{Place, Range, Request, Series, Stock, When};
use crate::engine::{Code, Error, Key, Part};
use crate::host::error::caused;
use crate::host::task::{self, Awaited, Returned};
use crate::host::time::{deadline_ms, steady_ms};
use crate::host::{self, Alarm, Listener};
use crate::session::locks;

pub type Fetch = Box<dyn Fn(&Series, &Place, &Request, &AbortSignal) -> Returned>;

/// A series with the app's way to get ranges for it.
pub struct Source {
    pub series: Rc<Series>,
    pub size: i64,
    pub prefetch_days: i32,
    pub timeout_ms: i64,
    pub fetch: Fetch,
    pub read_answer: fn(&JsValue) -> Result<Range, Error>,
}

/// One for each counter that this handle has had to think about.
#[derive(Default)]
pub(super) struct Supplies(RefCell<Vec<Rc<Supply>>>);

struct Supply {
    place: Place,
    /// That of the handle which was used last.
    source: RefCell<Rc<Source>>,
    is_running: Cell<bool>,
    waiters: RefCell<Vec<Rc<Mailbox<Outcome>>>>,
    alarm: Rc<Alarm>,
    /// The day on which the periods after this one were last seen to.
    looked_ahead: Cell<Option<Day>>,
}

/// The inner error is the source's, and worth another try. The outer one is the store's.
pub type Outcome = Result<Result<Stock, Error>, Error>;

impl Db {
    pub fn read_stock(
        self: &Rc<Self>,
        series: &Rc<Series>,
        key: &[Part],
        when: When,
    ) -> Pending<Stock> {
        let (series, key) = (series.clone(), key.to_vec());
        self.run(
            Call::new("remaining", Access::Read, move |tx| {
                series.stock(tx, &key, &when)
            }),
            None,
        )
    }

    /// Fetches now, whatever the backoff, unless numbers are no longer low.
    pub fn refill(
        self: &Rc<Self>,
        source: &Rc<Source>,
        place: Place,
    ) -> impl Future<Output = Outcome> + use<> {
        let (supply, mailbox) = (self.start_supply(source, place), Mailbox::new(Alarm::new()));
        supply.waiters.borrow_mut().push(mailbox.clone());
        supply.alarm.ring();
        mailbox.receive()
    }

    /// Starts whatever background work this stock calls for. A past period gets none.
    pub fn heed_stock(self: &Rc<Self>, source: &Rc<Source>, stock: &Stock) {
        let today_label = source.series.label_of(stock.today);
        if stock.wants_more && stock.place.label >= today_label {
            self.start_supply(source, stock.place.clone());
        }
        let today = self.supply(
            source,
            Place {
                key: stock.place.key.clone(),
                label: today_label,
            },
        );
        let looked_ahead = today.looked_ahead.replace(Some(stock.today));
        if looked_ahead != Some(stock.today) {
            for place in source.places_ahead(stock) {
                self.start_supply(source, place);
            }
        }
        if looked_ahead.is_none() {
            task::spawn(self.clone().recheck(today));
        }
    }

    /// An idle tab too must notice that a range has expired or that the next period is near.
    /// It ends with its period, whose successor then has its own.
    async fn recheck(self: Rc<Self>, supply: Rc<Supply>) {
        let alarm = self.alarm_on_end();
        while self
            .wait_for(&alarm, REFILL_RECHECK_MS, &|| false)
            .await
            .is_ok()
        {
            let source = supply.source.borrow().clone();
            if let Ok(stock) = self
                .read_stock(&source.series, &supply.place.key, When::default())
                .await
            {
                self.heed_stock(&source, &stock);
                if stock.place != supply.place {
                    break;
                }
            }
        }
        supply.looked_ahead.take();
    }

    fn supply(&self, source: &Rc<Source>, place: Place) -> Rc<Supply> {
        let mut supplies = self.supplies.0.borrow_mut();
        let is_same = |supply: &&Rc<Supply>| {
            supply.place == place && supply.source.borrow().series.name == source.series.name
        };
        if let Some(supply) = supplies.iter().find(is_same) {
            supply.source.replace(source.clone());
            return supply.clone();
        }
        // One that no task holds has nothing to remember.
        supplies.retain(|supply| Rc::strong_count(supply) > 1);
        let supply = Rc::new(Supply {
            place,
            source: RefCell::new(source.clone()),
            is_running: Cell::default(),
            waiters: RefCell::default(),
            alarm: self.alarm_on_end(),
            looked_ahead: Cell::default(),
        });
        supplies.push(supply.clone());
        supply
    }

    fn start_supply(self: &Rc<Self>, source: &Rc<Source>, place: Place) -> Rc<Supply> {
        let supply = self.supply(source, place);
        if !supply.is_running.replace(true) {
            task::spawn(self.clone().keep_supplied(supply.clone()));
        }
        supply
    }

    async fn keep_supplied(self: Rc<Self>, supply: Rc<Supply>) {
        let mut backoff_ms = REFILL_FIRST_BACKOFF_MS;
        // It listens during a fetch too, which may have begun before the network came back.
        let is_back_online = Mailbox::new(supply.alarm.clone());
        let told = is_back_online.clone();
        let _listener = Listener::new(&js_sys::global(), "online", move |_| told.put(()));
        loop {
            is_back_online.take();
            let source = supply.source.borrow().clone();
            let outcome = self.fetch_range(&source, &supply).await;
            let waiters = supply.waiters.take();
            waiters
                .iter()
                .for_each(|waiter| waiter.put(outcome.clone()));
            match outcome {
                Ok(Ok(stock))
                    if stock.wants_more
                        && stock.place.label >= source.series.label_of(stock.today) =>
                {
                    backoff_ms = REFILL_FIRST_BACKOFF_MS;
                    continue;
                }
                Ok(Ok(_)) => break,
                Ok(Err(error)) => self.report(&error),
                Err(error) => {
                    if waiters.is_empty() && self.check_open().is_ok() {
                        self.report(&error);
                    }
                    if !matches!(error.code, Code::Busy | Code::Storage | Code::QuotaExceeded) {
                        break;
                    }
                }
            }
            // Up to a fifth less, so that devices which lost the server together return apart.
            let pause_ms = backoff_ms - (host::random() >> 1) as i64 % (backoff_ms / 5);
            let is_wanted = || !supply.waiters.borrow().is_empty() || is_back_online.is_full();
            _ = self.wait_for(&supply.alarm, pause_ms, &is_wanted).await;
            backoff_ms = (backoff_ms * 2).min(REFILL_LONGEST_BACKOFF_MS);
        }
        supply.is_running.set(false);
        // A listener may have asked for more while it was told of an error.
        if !supply.waiters.borrow().is_empty() {
            let source = supply.source.borrow().clone();
            self.start_supply(&source, supply.place.clone());
        }
    }

    async fn fetch_range(self: &Rc<Self>, source: &Rc<Source>, supply: &Rc<Supply>) -> Outcome {
        self.check_open()?;
        let name = self.lock_name(source, &supply.place);
        let mut lock = locks::Exclusive::request(&name, &supply.alarm);
        self.wait_for(&supply.alarm, source.timeout_ms, &|| lock.is_answered())
            .await?;
        if !lock.is_answered() {
            // Its holder is stuck, and would hold up each later fetch as well.
            lock = locks::Exclusive::steal(&name, &supply.alarm);
        }
        let _lock = lock;

        let (series, place, size) = (source.series.clone(), supply.place.clone(), source.size);
        let begin = Call::new("refill", Access::Write, move |tx| {
            let when = When {
                date: None,
                label: place.period(),
            };
            Ok((
                series.begin_refill(tx, &place, size)?,
                series.stock(tx, &place.key, &when)?,
            ))
        });
        let (request, before) = self.run(begin, None).await?;
        let Some(request) = request else {
            return Ok(Ok(before));
        };
        let range = match self.ask(source, supply, &request).await? {
            Ok(range) => range,
            Err(error) => return Ok(Err(error)),
        };
        let (series, place, answered) =
            (source.series.clone(), supply.place.clone(), request.clone());
        let finish = Call::new("refill", Access::Write, move |tx| {
            series.finish_refill(tx, &place, &answered, range)
        });
        match self.run(finish, None).await {
            Err(error) if error.code == Code::Conflict => {
                let (series, place) = (source.series.clone(), supply.place.clone());
                let abandon = Call::new("refill", Access::Write, move |tx| {
                    series.abandon_refill(tx, &place, &request)
                });
                self.run(abandon, None).await?;
                Ok(Err(error))
            }
            finished => finished.map(Ok),
        }
    }

    async fn ask(
        &self,
        source: &Source,
        supply: &Supply,
        request: &Request,
    ) -> Result<Result<Range, Error>, Error> {
        self.check_open()?;
        let failed = |code, thrown| {
            caused(
                code,
                &format!("The range source of \"{}\" failed.", source.series.name),
                thrown,
            )
        };
        let controller =
            AbortController::new().map_err(|thrown| failed(Code::Unsupported, thrown))?;
        let returned = (source.fetch)(&source.series, &supply.place, request, &controller.signal());
        let answer = Awaited::new(returned, supply.alarm.clone());
        let waited = self
            .wait_for(&supply.alarm, source.timeout_ms, &|| answer.is_settled())
            .await;
        match answer.take() {
            Some(Ok(answer)) => Ok((source.read_answer)(&answer)),
            Some(Err(thrown)) => Ok(Err(failed(Code::Exhausted, thrown))),
            None => {
                let message = format!(
                    "The range source of \"{}\" gave no answer in {} ms.",
                    source.series.name, source.timeout_ms
                );
                let timeout = Error::new(Code::Timeout, message);
                controller
                    .abort_with_reason(&waited.clone().err().unwrap_or(timeout.clone()).into());
                waited.map(|()| Err(timeout))
            }
        }
    }

    /// Ends well when `is_done` or after `wait_ms`, and fails when the handle closes.
    async fn wait_for(
        &self,
        alarm: &Rc<Alarm>,
        wait_ms: i64,
        is_done: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let deadline_ms = deadline_ms(wait_ms);
        while !is_done() && steady_ms() < deadline_ms {
            self.check_open()?;
            alarm.wait_until(deadline_ms).await;
        }
        Ok(())
    }

    fn alarm_on_end(&self) -> Rc<Alarm> {
        let alarm = Alarm::new();
        self.ring_on(Notice::Header, &alarm);
        alarm
    }

    /// Cut to fit WebKit's cap. Two counters that then share a lock only wait for each other.
    fn lock_name(&self, source: &Source, place: &Place) -> String {
        let counter = place
            .key
            .iter()
            .fold(Key::new(&source.series.name).text(&place.label), Key::part);
        let name = format!("counterfoil/{}/refill/{counter}", self.database_name);
        name.chars().take(500).collect()
    }
}

impl Source {
    /// The same key's counters in the periods that begin soon.
    pub fn places_ahead(&self, stock: &Stock) -> Vec<Place> {
        let labels = self.series.labels_ahead(stock.today, self.prefetch_days);
        labels
            .into_iter()
            .map(|label| Place {
                key: stock.place.key.clone(),
                label,
            })
            .collect()
    }
}
