//! A small store with every kind of record, as today's engine writes it.

use std::rc::Rc;

use counterfoil::engine::queue::{
    self, Delay, Failure, NewJob, OptionsPatch, Progress, Settlement, Spec, Wanted,
};
use counterfoil::engine::sequence::*;
use counterfoil::engine::series::*;
use counterfoil::engine::store::key::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::record::Stored;
use counterfoil::engine::time::Period;
use counterfoil::engine::{Error, Key, Opaque, SessionId};

use crate::numbering::support::*;

/// It left cleanly while it held a claim.
pub const DEPARTED: SessionId = 9;
/// One more run than a set's top node holds.
pub const RANKED_JOBS: i64 = 65;
const CENTURY_MS: i64 = 36_525 * 86_400_000;

pub fn value(text: &str) -> Option<Opaque> {
    Some(Rc::new(text.to_string()))
}

pub fn text_of(value: &Option<Opaque>) -> Option<&str> {
    value.as_ref()?.downcast_ref::<String>().map(String::as_str)
}

pub fn ids() -> Rc<Sequence> {
    let options = SequenceOptions {
        by: names(&["till"]),
        start: Some(-10),
        step: Some(5),
        min: Some(-100),
        max: Some(1_000),
        cycle: true,
        cache: None,
    };
    Rc::new(Sequence::new("ids".into(), options).unwrap())
}

pub fn invoices() -> Rc<Series> {
    let options = SeriesOptions {
        max: Some(999),
        time_zone: Some("Europe/Berlin".into()),
        max_length: Some(40),
        ..options(&["shop"], Some(Period::Year), "INV-{YYYY}-{shop}-{n:3}")
    };
    Rc::new(Series::new("invoices".into(), options, HOST).unwrap())
}

pub fn tickets() -> Rc<Series> {
    let options = SeriesOptions {
        ranges: true,
        ..SeriesOptions::default()
    };
    Rc::new(Series::new("tickets".into(), options, HOST).unwrap())
}

pub fn invoice(reference: Option<&str>) -> Issue {
    Issue {
        key: key(&["Köln"]),
        date: date("2026-03-31"),
        reference: reference.map(Into::into),
        ..Issue::default()
    }
}

pub fn job(payload: &str, change: impl FnOnce(&mut NewJob)) -> NewJob {
    let mut job = NewJob {
        value: value(payload),
        ..NewJob::default()
    };
    change(&mut job);
    job
}

pub fn done<T>(progress: Progress<T>) -> Result<T, Error> {
    match progress {
        Progress::Done(reply) => Ok(reply),
        Progress::CatchingUp => Err(Error::invalid("The queue is catching up.")),
    }
}

pub fn sample() -> MemoryStore {
    let mut store = store();
    for fill in [fill_ids, fill_invoices, fill_tickets, fill_queues] {
        fill(&mut store).unwrap();
    }
    let ballast = Stored {
        bytes: (0..16).collect(),
        value: None,
    };
    store.records.insert(Key::new(kind::BALLAST), ballast);
    store
}

fn fill_ids(store: &mut MemoryStore) -> Result<(), Error> {
    store.run(|view| ids().draw(view, &key(&["A"]), 5, 5))?;
    store.run(|view| ids().next(view, &key(&["7"]))).map(drop)
}

fn fill_invoices(store: &mut MemoryStore) -> Result<(), Error> {
    let upload = Enqueue {
        queue: Spec::named("upload"),
        priority: 0,
        delay: Delay::None,
        group: None,
    };
    let first = Issue {
        data: value("two coffees"),
        enqueue: Some(upload.clone()),
        ..invoice(Some("order-7"))
    };
    store.run(move |view| invoices().issue(view, &first))?;
    store.run(|view| invoices().issue(view, &invoice(None)))?;
    let second = Locator::Text("INV-2026-Köln-002".into());
    store.run(move |view| invoices().void(view, &second, "mistake", Some(&upload)))?;
    let (shop, today) = (key(&["Köln"]), When::default());
    store.run(move |view| invoices().advance(view, &shop, 5, &today, Some("paper book")))?;

    let zone = store.run(|view| invoices().zone(view))?;
    let mut import = Import::new(invoices(), zone, store.now_ms, |_, _| true, HOST)?;
    let old = Row {
        key: Some(key(&["Köln"])),
        number: Some(6),
        date: date("2026-04-01"),
        data: value("from the old till"),
        ..row("old/6")
    };
    import.push(1, old, HOST)?;
    let chunks = import.chunks();
    store.run(move |view| {
        chunks
            .iter()
            .try_for_each(|chunk| chunk.run(view).map(drop))
    })
}

fn fill_tickets(store: &mut MemoryStore) -> Result<(), Error> {
    for (from, to, expires) in [(1, 1, None), (10, 15, date("2999-12-31"))] {
        let range = Range { from, to, expires };
        store.run(move |view| tickets().grant(view, &[], range, &When::default()))?;
    }
    for _ in 0..5 {
        store.run(|view| tickets().issue(view, &Issue::default()))?;
    }
    let balance = store.run(|view| tickets().balance(view, &[], &When::default()))?;
    store.run(move |view| tickets().begin_refill(view, &balance.place, 50).map(drop))
}

fn fill_queues(store: &mut MemoryStore) -> Result<(), Error> {
    let ranked: Vec<_> = (1..=RANKED_JOBS)
        .map(|id| job(&id.to_string(), |job| job.priority = id))
        .collect();
    store.run(move |view| queue::add(view, &Spec::named("ranked"), &ranked))?;

    let far_ms = store.now_ms + CENTURY_MS;
    let jobs = [
        job("sent", |_| {}),
        job("refused", |_| {}),
        job("withdrawn", |_| {}),
        job("held", |job| job.group = Some("customer".into())),
        job("behind", |job| job.group = Some("customer".into())),
        job("digest", |job| job.dedupe = Some("daily".into())),
        job("after", |job| job.delay = Delay::ForMs(CENTURY_MS)),
        job("at", |job| job.delay = Delay::UntilMs(far_ms + 1)),
    ];
    let patch = OptionsPatch {
        max_attempts: Some(3),
        ..OptionsPatch::default()
    };
    store.run(move |view| queue::add(view, &Spec::new("mail", patch), &jobs))?;
    store.run(|view| queue::cancel(view, &Spec::named("mail"), 3))?;

    store.session = DEPARTED;
    let attempt = store.run(|view| {
        queue::claim(
            view,
            &Spec::named("mail"),
            Wanted::First(3),
            None,
            &Default::default(),
        )
    })?;
    let failure = Failure {
        name: "Error".into(),
        message: "No such mailbox".into(),
    };
    let outcomes = [
        Settlement::Complete {
            result: value("receipt"),
        },
        Settlement::Fail {
            failure,
            details: None,
            retry: false,
            delay_ms: None,
        },
    ];
    for (claim, outcome) in done(attempt)?.claims.into_iter().zip(outcomes) {
        store.run(move |view| queue::settle(view, &Spec::named("mail"), claim.ticket, &outcome))?;
    }
    store.run(|view| queue::pause(view, &Spec::named("upload"), None))?;
    store.run(|view| queue::farewell(view, DEPARTED))
}
