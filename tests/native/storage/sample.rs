//! The definitions and values of the store in the fixture of format 1.

use std::rc::Rc;

use counterfoil::engine::queue::{NewJob, Progress};
use counterfoil::engine::sequence::*;
use counterfoil::engine::series::*;
use counterfoil::engine::time::Period;
use counterfoil::engine::{Error, Opaque, SessionId};

use crate::numbering::support::*;

/// It left cleanly while it held a claim.
pub const DEPARTED: SessionId = 9;
/// One more run than a set's top node holds.
pub const RANKED_JOBS: i64 = 65;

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
