//! `Series`: the calls on many documents, which work in chunks.

use std::rc::Rc;

use js_sys::{Array, Reflect};
use wasm_bindgen::JsValue;

use super::argument::Read;
use super::method::{Body, Method, NO_OPTIONS, OptionNames, task};
use super::numbering_arguments::date;
use super::queue_arguments::page_limit;
use super::reply::{self, number, object};
use super::series::{document, series};
use super::series_arguments as read;
use crate::engine::limits::CURSOR_LENGTH;
use crate::engine::numbering::key_value::named;
use crate::engine::numbering::{
    Address, Auditor, CounterStatus, Filter, Gap, Listing, Place, Pruner, Query, Series,
};
use crate::runtime::Handle;
use crate::runtime::numbering::fold;

pub const METHODS: &[Method] = &[LIST, COUNTERS, AUDIT, PRUNE];

const LIST: Method = Method {
    name: "series.list",
    parameters: &[],
    options: OptionNames::Always(&["key", "period", "from", "to", "limit", "after", "reverse"]),
    body: Body::Task(|given| {
        let (handle, series, options) = (given.handle()?, series(given)?, &given.options);
        let query = Query {
            filter: read::filter(&series, options)?,
            from: options.read("from", date)?,
            to: options.read("to", date)?,
            limit: page_limit(options)?,
            after: options.read("after", |after| after.raw_text(CURSOR_LENGTH))?,
            reverse: options.flag("reverse")?,
        };
        task(async move {
            let listing = fold(
                &handle.committer,
                LIST.name,
                Listing::new(series.clone(), query)?,
            )
            .await?;
            let unreadable = listing.borrow().unreadable();
            let (items, next) = listing.borrow_mut().take_page();
            let page = reply::page(items.iter().map(document).collect(), next);
            Ok(with_unreadable(&series, page, &unreadable))
        })
    }),
};

const COUNTERS: Method = Method {
    name: "series.counters",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let (handle, series) = (given.handle()?, series(given)?);
        task(async move {
            let list = Array::new();
            for line in lines(&handle, COUNTERS.name, &series, Filter::default()).await? {
                if let Some(last) = line.last {
                    list.push(&place_reply(
                        &series,
                        &line.place(),
                        &[("last", number(last))],
                    ));
                }
            }
            Ok(list.into())
        })
    }),
};

const AUDIT: Method = Method {
    name: "series.audit",
    parameters: &[],
    options: OptionNames::Always(&["key", "period"]),
    body: Body::Task(|given| {
        let (handle, series) = (given.handle()?, series(given)?);
        let filter = read::filter(&series, &given.options)?;
        task(async move {
            let auditor = Auditor::new(
                series.clone(),
                lines(&handle, AUDIT.name, &series, filter).await?,
            );
            let list = Array::new();
            for audit in &fold(&handle.committer, AUDIT.name, auditor)
                .await?
                .borrow()
                .found
            {
                let findings = [
                    ("last", number(audit.last)),
                    ("issued", number(audit.issued)),
                    ("voided", number(audit.voided)),
                    ("gaps", audit.gaps.iter().map(gap).collect::<Array>().into()),
                ];
                list.push(&place_reply(&series, &audit.place, &findings));
            }
            Ok(list.into())
        })
    }),
};

const PRUNE: Method = Method {
    name: "series.prune",
    parameters: &[],
    options: OptionNames::Always(&["before"]),
    body: Body::Task(|given| {
        let (handle, series, before) = (
            given.handle()?,
            series(given)?,
            date(&given.options.get("before"))?,
        );
        task(async move {
            let lines = lines(&handle, PRUNE.name, &series, Filter::default()).await?;
            let pruner = fold(
                &handle.committer,
                PRUNE.name,
                Pruner::new(series.clone(), lines, before),
            )
            .await?;
            let pruner = pruner.borrow();
            let reply = object(&[("pruned", number(pruner.pruned))]);
            Ok(with_unreadable(&series, reply, &pruner.unreadable))
        })
    }),
};

async fn lines(
    handle: &Handle,
    name: &'static str,
    series: &Rc<Series>,
    filter: Filter,
) -> Read<Vec<CounterStatus>> {
    let counters = fold(&handle.committer, name, series.counters(filter)).await?;
    Ok(std::mem::take(&mut counters.borrow_mut().found))
}

/// Adds the field only where it applies.
fn with_unreadable(series: &Series, reply: JsValue, addresses: &[Address]) -> JsValue {
    if !addresses.is_empty() {
        let parts = |at: &Address| place_reply(series, &at.place, &[("number", number(at.number))]);
        let list: Array = addresses.iter().map(parts).collect();
        _ = Reflect::set(&reply, &"unreadable".into(), &list);
    }
    reply
}

pub fn place_reply(series: &Series, place: &Place, more: &[(&str, JsValue)]) -> JsValue {
    let key = reply::key(&named(&series.options.by, &place.key));
    let mut fields = vec![("key", key), ("period", reply::period(place))];
    fields.extend_from_slice(more);
    object(&fields)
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
