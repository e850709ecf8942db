//! `Series`: the calls on many documents, which work in chunks.

use js_sys::{Array, Promise, Reflect};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Read};
use super::numbering_arguments::date;
use super::promise::call;
use super::queue_arguments::page_limit;
use super::reply::{self, number, object};
use super::series::{RawSeries, document};
use super::series_arguments as read;
use crate::engine::limits::CURSOR_LENGTH;
use crate::engine::numbering::key_value::named;
use crate::engine::numbering::{
    Address, Auditor, Filter, Gap, Line, Listing, Place, Pruner, Query,
};

#[wasm_bindgen]
impl RawSeries {
    pub fn list(&self, options: JsValue) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let options = Argument::new("options", options);
            let options =
                options.fields(&["key", "period", "from", "to", "limit", "after", "reverse"])?;
            let query = Query {
                filter: read::filter(&this.series, &options)?,
                from: options.read("from", date)?,
                to: options.read("to", date)?,
                limit: page_limit(&options)?,
                after: options.read("after", |after| after.raw_text(CURSOR_LENGTH))?,
                reverse: options.flag("reverse")?,
            };
            this.db.check_open()?;
            let listing = this
                .db
                .fold("series.list", Listing::new(this.series.clone(), query)?)
                .await?;
            let unreadable = listing.borrow().unreadable();
            let (items, next) = listing.borrow_mut().take_page();
            let page = reply::page(items.iter().map(document).collect(), next);
            Ok(this.with_unreadable(page, &unreadable))
        })
    }

    pub fn counters(&self) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let list = Array::new();
            for line in this.lines("series.counters", Filter::default()).await? {
                if let Some(last) = line.last {
                    list.push(&this.place_reply(&line.place(), &[("last", number(last))]));
                }
            }
            Ok(list.into())
        })
    }

    pub fn audit(&self, options: JsValue) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let filter = read::filter(
                &this.series,
                &Argument::new("options", options).fields(&["key", "period"])?,
            )?;
            let auditor = Auditor::new(
                this.series.clone(),
                this.lines("series.audit", filter).await?,
            );
            let list = Array::new();
            for audit in &this.db.fold("series.audit", auditor).await?.borrow().found {
                let findings = [
                    ("last", number(audit.last)),
                    ("issued", number(audit.issued)),
                    ("voided", number(audit.voided)),
                    ("gaps", audit.gaps.iter().map(gap).collect::<Array>().into()),
                ];
                list.push(&this.place_reply(&audit.place, &findings));
            }
            Ok(list.into())
        })
    }

    pub fn prune(&self, options: JsValue) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let before = date(
                &Argument::new("options", options)
                    .fields(&["before"])?
                    .get("before"),
            )?;
            let pruner = Pruner::new(
                this.series.clone(),
                this.lines("series.prune", Filter::default()).await?,
                before,
            );
            let pruner = this.db.fold("series.prune", pruner).await?;
            let pruner = pruner.borrow();
            let reply = object(&[("pruned", number(pruner.pruned))]);
            Ok(this.with_unreadable(reply, &pruner.unreadable))
        })
    }
}

impl RawSeries {
    async fn lines(&self, name: &'static str, filter: Filter) -> Read<Vec<Line>> {
        self.db.check_open()?;
        let counters = self.db.fold(name, self.series.counters(filter)).await?;
        Ok(std::mem::take(&mut counters.borrow_mut().found))
    }

    /// Adds the field only where it applies.
    fn with_unreadable(&self, reply: JsValue, addresses: &[Address]) -> JsValue {
        if !addresses.is_empty() {
            let parts =
                |at: &Address| self.place_reply(&at.place, &[("number", number(at.number))]);
            let list: Array = addresses.iter().map(parts).collect();
            _ = Reflect::set(&reply, &"unreadable".into(), &list);
        }
        reply
    }

    fn place_reply(&self, place: &Place, more: &[(&str, JsValue)]) -> JsValue {
        let key = reply::key(&named(&self.series.options.by, &place.key));
        let mut fields = vec![("key", key), ("period", reply::period(place))];
        fields.extend_from_slice(more);
        object(&fields)
    }
}

fn gap(gap: &Gap) -> JsValue {
    let mut fields = vec![
        ("from", number(gap.from)),
        ("to", number(gap.to)),
        ("cause", gap.cause.into()),
    ];
    fields.extend(gap.reason.as_ref().map(|reason| ("reason", reason.into())));
    object(&fields)
}
