//! One fetch of a range from the app's range source. The request is stored first, so repeating it is
//! harmless. A lock lets one tab ask at a time, but only to spare the server, so no tab waits long for
//! it.

use std::rc::Rc;

use crate::engine::series::{Balance, Place, Range, RangeRequest, Series, When};
use crate::engine::{Code, Error, Key, Ruling, View};
use crate::platform::error::caused;
use crate::platform::task::{Awaited, Returned};
use crate::platform::{Aborter, Alarm, Signal, Value, locks};
use crate::runtime::commit::{Access, Call, Committer, Operation};
use crate::runtime::life::stage::Life;
use crate::runtime::peers::session::Session;

pub type Fetch = Box<dyn Fn(&Series, &Place, &RangeRequest, Signal) -> Returned>;

/// A series with the app's way to get ranges for it.
pub struct Supplier {
    pub series: Rc<Series>,
    pub size: i64,
    pub prefetch_days: i32,
    pub timeout_ms: i64,
    pub fetch: Fetch,
    pub read_answer: fn(&Value) -> Result<Range, Error>,
}

/// The outer error is a failure of the store. The inner error is a failure of the range source, which is
/// worth another try.
pub type RefillResult = Result<Result<Balance, Error>, Error>;

pub struct BeginRefill {
    pub series: Rc<Series>,
    pub place: Place,
    size: i64,
}

impl Operation for BeginRefill {
    type Reply = (Option<RangeRequest>, Balance);

    fn decide(&self, view: &mut View) -> Ruling<Self::Reply> {
        let Self {
            series,
            place,
            size,
        } = self;
        let when = When {
            date: None,
            label: place.period(),
        };
        Ok((
            series.begin_refill(view, place, *size)?,
            series.balance(view, &place.key, &when)?,
        ))
    }
}

#[derive(Clone)]
pub struct FinishRefill {
    pub series: Rc<Series>,
    pub place: Place,
    pub request: RangeRequest,
    pub range: Range,
}

impl Operation for FinishRefill {
    type Reply = Balance;

    fn decide(&self, view: &mut View) -> Ruling<Balance> {
        self.series
            .finish_refill(view, &self.place, &self.request, self.range)
    }
}

/// Forgets the request whose answer `FinishRefill` refused.
pub struct AbandonRefill(pub FinishRefill);

impl Operation for AbandonRefill {
    type Reply = ();

    fn decide(&self, view: &mut View) -> Ruling<()> {
        self.0
            .series
            .abandon_refill(view, &self.0.place, &self.0.request)
    }
}

pub(super) struct Refill<'a> {
    pub life: &'a Life,
    pub session: &'a Session,
    pub committer: &'a Committer,
    pub source: &'a Supplier,
    pub place: &'a Place,
    /// Wakes the refill. It must also ring when the handle closes.
    pub alarm: &'a Rc<Alarm>,
}

impl Refill<'_> {
    pub async fn run(&self) -> RefillResult {
        let _turn = self.take_turn().await?;
        let (series, place) = (self.source.series.clone(), self.place.clone());
        let begin = BeginRefill {
            series: series.clone(),
            place: place.clone(),
            size: self.source.size,
        };
        let (request, before) = self.write(begin).await?;
        let Some(request) = request else {
            return Ok(Ok(before));
        };
        let finish = match self.ask(&request).await? {
            Ok(range) => FinishRefill {
                series,
                place,
                request,
                range,
            },
            Err(error) => return Ok(Err(error)),
        };
        match self.write(finish.clone()).await {
            Err(error) if error.code == Code::Conflict => {
                self.write(AbandonRefill(finish)).await?;
                Ok(Err(error))
            }
            finished => finished.map(Ok),
        }
    }

    fn write<O: Operation>(&self, operation: O) -> impl Future<Output = Result<O::Reply, Error>> {
        self.committer
            .run(Call::of("refill", Access::Write, operation))
    }

    /// Waits for this tab's turn to ask. Long names are cut, so two counters may share a lock, which
    /// only makes them wait for each other.
    async fn take_turn(&self) -> Result<locks::Exclusive, Error> {
        let stem = Key::new(&self.source.series.name).text(&self.place.label);
        let counter = self.place.key.iter().fold(stem, Key::part);
        let name = self.session.lock_name(&format!("refill/{counter}"));
        (self
            .life
            .take_lock(&name, self.alarm, self.source.timeout_ms))
        .await
    }

    async fn ask(&self, request: &RangeRequest) -> Result<Result<Range, Error>, Error> {
        self.life.check_open()?;
        let Supplier {
            series,
            fetch,
            timeout_ms,
            read_answer,
            ..
        } = self.source;
        let aborter = Aborter::default();
        let answer = Awaited::new(
            fetch(series, self.place, request, aborter.signal()),
            self.alarm.clone(),
        );
        let waited = self
            .life
            .wait_for(self.alarm, *timeout_ms, &|| answer.is_settled())
            .await;
        let culprit = format!("The range source of \"{}\"", series.name);
        match answer.take() {
            Some(Ok(answer)) => Ok(read_answer(&answer)),
            Some(Err(thrown)) => Ok(Err(caused(
                Code::Exhausted,
                &format!("{culprit} failed."),
                thrown,
            ))),
            None => {
                let timeout = Error::new(
                    Code::Timeout,
                    format!("{culprit} gave no answer in {timeout_ms} ms."),
                );
                aborter.abort(waited.clone().err().unwrap_or(timeout.clone()).into());
                waited.map(|()| Err(timeout))
            }
        }
    }
}
