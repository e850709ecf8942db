//! `Series`: the calls on one document or one counter.

use std::rc::Rc;

use js_sys::{Function, Promise, Reflect};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Read, admit};
use super::numbering_arguments::{self, SERIES_OPTIONS, date, series_options};
use super::promise::{Replying, call, one_rule};
use super::reply::{self, number, object};
use super::{range_source, series_arguments as read};
use crate::engine::Part;
use crate::engine::numbering::{Found, Issue, Series, When};
use crate::host::zones::HostLocale;
use crate::runtime::{Access, Db, Source};

#[wasm_bindgen]
#[derive(Clone)]
pub struct RawSeries {
    pub(super) db: Rc<Db>,
    pub(super) series: Rc<Series>,
    source: Option<Rc<Source>>,
    raw_queue: Rc<Function>,
}

thread_local! {
    /// Made once, since every issue sets them.
    static ISSUE_FIELDS: [JsValue; 2] = ["replayed".into(), "jobId".into()];
}

#[wasm_bindgen]
impl RawSeries {
    pub fn issue(&self, key: JsValue, options: JsValue) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let options = Argument::new("options", options);
            let options = options.fields(&["data", "date", "ref", "enqueue", "tx"])?;
            let issue = Issue {
                key: this.key(&key)?,
                date: options.read("date", date)?,
                reference: options.read("ref", read::reference)?,
                enqueue: read::enqueue(&this.db, &this.raw_queue, &options)?,
                data: options.get("data").copy()?,
            };
            let (db, joined) = (&this.db, options.admit(&this.db)?);
            let issued = match &this.source {
                // Boxed, so that a series with no source does not carry this future's state.
                Some(source) => Box::pin(db.issue_supplied(source, issue, joined)).await?,
                None => {
                    db.issue(&this.series, Rc::new(issue), joined.as_ref())
                        .await?
                }
            };
            let reply = document(&issued.found);
            ISSUE_FIELDS.with(|[replayed, job_id]| {
                Reflect::set(&reply, replayed, &issued.replayed.into())?;
                Reflect::set(&reply, job_id, &issued.job_id.map_or(JsValue::NULL, number))
            })?;
            Ok(reply)
        })
    }

    pub fn peek(&self, key: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "series.peek", Access::Read, &|| {
            let options = Argument::new("options", options.clone());
            let options = options.fields(&["date", "tx"])?;
            let (series, key, date) = (
                self.series.clone(),
                self.key(key)?,
                options.read("date", date)?,
            );
            let peek: Replying = Box::new(move |tx| {
                let (next, text) = series.peek(tx, &key, date)?;
                Ok(object(&[("number", number(next)), ("text", text.into())]))
            });
            Ok((options.admit(&self.db)?, peek))
        })
    }

    pub fn find(&self, which: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "series.find", Access::Read, &|| {
            let (series, which) = (self.series.clone(), read::locator(&self.series, which)?);
            let find: Replying = Box::new(move |tx| {
                Ok(series
                    .find(tx, &which)?
                    .as_ref()
                    .map_or(JsValue::NULL, document))
            });
            Ok((admit(&self.db, options.clone())?, find))
        })
    }

    #[wasm_bindgen(js_name = voidDocument)]
    pub fn void(&self, which: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "series.void", Access::Write, &|| {
            let (series, which) = (self.series.clone(), read::locator(&self.series, which)?);
            let options = Argument::new("options", options.clone());
            let options = options.fields(&["reason", "enqueue", "tx"])?;
            let reason = read::reason(&options.get("reason"))?;
            let enqueue = read::enqueue(&self.db, &self.raw_queue, &options)?;
            let void: Replying = Box::new(move |tx| {
                Ok(document(&series.void(
                    tx,
                    &which,
                    &reason,
                    enqueue.as_ref(),
                )?))
            });
            Ok((options.admit(&self.db)?, void))
        })
    }

    pub fn advance(&self, key: &JsValue, last: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "series.advance", Access::Write, &|| {
            let (series, key) = (self.series.clone(), self.key(key)?);
            let last = Argument::new("last", last.clone()).integer(0)?;
            let options = Argument::new("options", options.clone());
            let options = options.fields(&["date", "period", "reason", "tx"])?;
            let (when, reason) = (
                read::when(&series, &options)?,
                options.read("reason", read::reason)?,
            );
            let advance: Replying = Box::new(move |tx| {
                series.advance(tx, &key, last, &when, reason.as_deref())?;
                Ok(JsValue::UNDEFINED)
            });
            Ok((options.admit(&self.db)?, advance))
        })
    }

    pub fn grant(&self, key: &JsValue, range: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "series.grant", Access::Write, &|| {
            let range = read::range(&Argument::new("range", range.clone()))?;
            let (series, (key, when)) = (self.series.clone(), self.counter(key, options)?);
            let grant: Replying = Box::new(move |tx| {
                series
                    .grant(tx, &key, range, &when)
                    .map(|()| JsValue::UNDEFINED)
            });
            Ok((None, grant))
        })
    }

    /// `remaining`, or with `refills` set, `refill`.
    pub fn remaining(&self, key: JsValue, options: JsValue, refills: bool) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let (key, when) = this.counter(&key, &options)?;
            let mut stock = this.db.read_stock(&this.series, &key, when).await?;
            if let Some(source) = this.source.as_ref().filter(|_| refills) {
                stock = this.db.top_up(source, stock).await?;
            }
            Ok(number(stock.remaining))
        })
    }
}

impl RawSeries {
    pub fn new(db: Rc<Db>, name: String, options: &Argument, raw_queue: Function) -> Read<Self> {
        let options = options.fields(SERIES_OPTIONS)?;
        let series = Series::new(name, series_options(&options)?, &HostLocale)?;
        let (series, source) = range_source::read(&db, series, &options.get("ranges"))?;
        Ok(Self {
            db,
            series,
            source,
            raw_queue: Rc::new(raw_queue),
        })
    }

    fn key(&self, key: &JsValue) -> Read<Vec<Part>> {
        numbering_arguments::key(&self.series.options.by, &Argument::new("key", key.clone()))
    }

    fn counter(&self, key: &JsValue, options: &JsValue) -> Read<(Vec<Part>, When)> {
        let when = read::when(
            &self.series,
            &Argument::new("options", options.clone()).fields(&["date", "period"])?,
        )?;
        self.db.check_open()?;
        Ok((self.key(key)?, when))
    }
}

pub(super) fn document(found: &Found) -> JsValue {
    reply::document(&found.document, found.data.as_ref())
}
