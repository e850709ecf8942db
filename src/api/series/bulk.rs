//! `Series`: the calls on many documents, which work in chunks.

use std::rc::Rc;

use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};

use super::arguments as read;
use super::methods::{document, series};
use crate::api::binding::argument::{Argument, Read};
use crate::api::binding::method::{Body, Given, Method, NO_OPTIONS, OptionNames, Task, task};
use crate::api::binding::reply::{self, Reply};
use crate::api::numbering_arguments::document_date;
use crate::api::queue::arguments::page_limit;
use crate::engine::counters::CounterStatus;
use crate::engine::counters::key_value::named;
use crate::engine::limits::{CHUNK_ITEMS, CURSOR_LENGTH};
use crate::engine::series::{
    Address, Auditor, Filter, Gap, Listing, Place, Pruner, Query, Reopening, Run, Series, Summary,
};
use crate::runtime::Handle;
use crate::runtime::commit::{Access, Call};
use crate::runtime::numbering::fold;

pub const METHODS: &[Method] = &[LIST, ITERATE, SUMMARY, COUNTERS, AUDIT, PRUNE];

const LIST: Method = Method {
    name: "series.list",
    parameters: &[],
    options: OptionNames::Always(&["key", "period", "from", "to", "limit", "after", "reverse"]),
    body: Body::Task(|given| {
        let limit = page_limit(&given.options)?;
        page(given, limit, &given.options.get("after"), true)
    }),
};

/// One page, which the package's iterator hands out document by document.
const ITERATE: Method = Method {
    name: "series.iterate",
    parameters: &["after"],
    options: OptionNames::Always(&["key", "period", "from", "to", "reverse"]),
    // A listing reads one document past its page, so this limit makes a page one chunk.
    body: Body::Task(|given| page(given, CHUNK_ITEMS - 1, &given.argument("after"), false)),
};

const SUMMARY: Method = Method {
    name: "series.summary",
    parameters: &[],
    options: OptionNames::Always(&["key", "period", "from", "to"]),
    body: Body::Task(|given| {
        let (handle, series) = (given.handle()?, series(given)?);
        let summary = Summary::new(series.clone(), query(given, &series)?)?;
        task(async move {
            let summary = fold(&handle.committer, SUMMARY.name, summary).await?;
            let summary = summary.borrow();
            if let Some(address) = &summary.unreadable {
                return Err(series.cannot_read(address).into());
            }
            Ok(runs_reply(&series, &summary.runs))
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
            for counter in read_counters(&handle, COUNTERS.name, &series, Filter::default()).await?
            {
                if let Some(last) = counter.last {
                    list.push(&place_reply(&series, &counter.place()).number("last", last));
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
        let Filter { key, label } = read::filter(given, &series)?;
        task(async move {
            let (speller, mut keys, mut counters) = (series.clone(), vec![key.clone()], Vec::new());
            if !key.is_empty() {
                let spell = Call::new(AUDIT.name, Access::Read, move |view| {
                    speller.keys_named(view, &key)
                });
                keys = handle.committer.run(spell).await?;
            }
            for key in keys {
                let label = label.clone();
                let filter = Filter { key, label };
                counters.append(&mut read_counters(&handle, AUDIT.name, &series, filter).await?);
            }
            let auditor = Auditor::new(series.clone(), counters);
            let list = Array::new();
            for audit in &fold(&handle.committer, AUDIT.name, auditor)
                .await?
                .borrow()
                .found
            {
                let mut findings = place_reply(&series, &audit.place)
                    .number("last", audit.last)
                    .number("issued", audit.issued)
                    .number("voided", audit.voided)
                    .with("gaps", audit.gaps.iter().map(gap).collect::<Array>().into());
                if !audit.reopened.is_empty() {
                    let reopened: Array = audit.reopened.iter().map(|one| reopening(one)).collect();
                    findings = findings.with("reopened", reopened.into());
                }
                list.push(&findings);
            }
            Ok(list.into())
        })
    }),
};

const PRUNE: Method = Method {
    name: "series.prune",
    parameters: &[],
    options: OptionNames::Always(&["before", "confirmDate"]),
    body: Body::Task(|given| {
        let (handle, series, before) = (
            given.handle()?,
            series(given)?,
            document_date(&given.options.get("before"))?,
        );
        let mut pruner = Pruner::new(series.clone(), &Filter::default(), before);
        pruner.is_date_confirmed = given.options.flag("confirmDate")?;
        task(async move {
            let pruner = fold(&handle.committer, PRUNE.name, pruner).await?;
            let pruner = pruner.borrow();
            let reply = Reply::new().number("pruned", pruner.pruned).into();
            Ok(with_unreadable(&series, reply, &pruner.unreadable))
        })
    }),
};

fn query(given: &Given, series: &Series) -> Read<Query> {
    let options = &given.options;
    Ok(Query {
        filter: read::filter(given, series)?,
        from: options.read("from", document_date)?,
        to: options.read("to", document_date)?,
        reverse: options.flag("reverse")?,
        ..Query::default()
    })
}

fn page(given: &Given, limit: usize, after: &Argument, may_pass_unreadable: bool) -> Read<Task> {
    let (handle, series, name) = (given.handle()?, series(given)?, given.method.name);
    let after = after
        .is_given()
        .then(|| after.raw_text(CURSOR_LENGTH))
        .transpose()?;
    let query = Query {
        limit,
        after,
        ..query(given, &series)?
    };
    let listing = Listing::new(series.clone(), query)?;
    task(async move {
        let listing = fold(&handle.committer, name, listing).await?;
        let unreadable = listing.borrow().unreadable();
        if let Some(address) = unreadable.first().filter(|_| !may_pass_unreadable) {
            return Err(series.cannot_read(address).into());
        }
        let (items, next) = listing.borrow_mut().take_page();
        let page = reply::page(items.iter().map(document).collect(), next);
        Ok(with_unreadable(&series, page, &unreadable))
    })
}

async fn read_counters(
    handle: &Handle,
    name: &'static str,
    series: &Rc<Series>,
    filter: Filter,
) -> Read<Vec<CounterStatus>> {
    let counters = fold(&handle.committer, name, series.counters(filter)).await?;
    Ok(std::mem::take(&mut counters.borrow_mut().found))
}

/// Adds the field `unreadable` to a reply, unless there are no such documents.
fn with_unreadable(series: &Series, reply: JsValue, addresses: &[Address]) -> JsValue {
    if addresses.is_empty() {
        return reply;
    }
    reply
        .unchecked_into::<Reply>()
        .with("unreadable", addresses_reply(series, addresses))
        .into()
}

pub fn addresses_reply(series: &Series, addresses: &[Address]) -> JsValue {
    let parts = |at: &Address| place_reply(series, &at.place).number("number", at.number);
    addresses.iter().map(parts).collect::<Array>().into()
}

pub fn runs_reply(series: &Series, runs: &[Run]) -> JsValue {
    let list = Array::new();
    for run in runs {
        let line = place_reply(series, &run.place)
            .number("from", run.from)
            .number("to", run.to)
            .text("firstText", &run.first_text)
            .text("lastText", &run.last_text)
            .number("count", run.to - run.from + 1)
            .number("voided", run.voided);
        list.push(&line);
    }
    list.into()
}

pub fn place_reply(series: &Series, place: &Place) -> Reply {
    Reply::new()
        .with("key", reply::key(&named(&series.options.by, &place.key)))
        .with("period", reply::period(place))
}

fn reopening(reopening: &Reopening) -> JsValue {
    Reply::new()
        .text("from", &format!("{}", reopening.from))
        .text("reason", &reopening.reason)
        .date("at", reopening.at_ms)
        .into()
}

fn gap(gap: &Gap) -> JsValue {
    Reply::new()
        .number("from", gap.from)
        .number("to", gap.to)
        .text("cause", gap.cause)
        .maybe("reason", gap.reason.as_ref().map(JsValue::from))
        .into()
}
