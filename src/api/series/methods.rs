//! `Series`: the calls on one document or one counter.

use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::{JsCast, JsValue};

use super::bulk::addresses_reply;
use super::same_data::same_data;
use super::{arguments as read, range_source};
use crate::api::binding::argument::Read;
use crate::api::binding::method::{Body, Given, Method, OptionNames, Target, Task, task};
use crate::api::binding::reply::{self, Reply, number};
use crate::api::chain::methods as chain;
use crate::api::numbering_arguments::{document_date, series_options};
use crate::api::sync::methods::{ranges_option, with_number};
use crate::engine::limits::NAME_LENGTH;
use crate::engine::series::{Enqueue, Found, Issue, Issued, Series};
use crate::engine::{Error, Part, Ruling, View};
use crate::platform::zones::HostLocale;
use crate::runtime::commit::{Access, Call};
use crate::runtime::numbering::{self, Supplier, rejection};

pub const METHODS: &[Method] = &[
    DEFINE,
    ISSUE,
    PEEK,
    FIND,
    NUMBERS_NAMED,
    VOID,
    ADVANCE,
    GRANT,
    REMAINING,
    REFILL,
];

/// The subject of a series' methods.
pub(super) struct Subject {
    pub series: Rc<Series>,
    pub source: Option<Rc<Supplier>>,
    /// Gives a new `Target` for a queue's handle.
    target_of: Function,
    compose_timeout_ms: i64,
}

const DEFINE: Method = Method {
    name: "db.series",
    parameters: &["targetOf", "chainOf", "name"],
    options: OptionNames::Always(&[
        "by",
        "start",
        "max",
        "period",
        "fiscalYearStart",
        "timeZone",
        "format",
        "maxLength",
        "chronological",
        "ranges",
        "chain",
        "extras",
        "dayStartsAt",
        "maxDaysAhead",
        "changes",
    ]),
    body: Body::Now(|given| {
        let (handle, name) = (given.handle()?, given.argument("name").label(NAME_LENGTH)?);
        let mut series = Series::new(name, series_options(&given.options)?, &HostLocale)?;
        let compose_timeout_ms = chain::join(given, &mut series)?;
        handle.date_memories.share_with(&mut series);
        let mut ranges = given.options.get("ranges");
        ranges.value = ranges_option(&handle, &series, ranges.value)?;
        let (series, source) = range_source::read(&handle, series, &ranges)?;
        let target_of = given.argument("targetOf").function()?;
        numbering::announce_changes(&handle.committer, &series);
        Ok(Target::of(
            &handle,
            Subject {
                series,
                source,
                target_of,
                compose_timeout_ms,
            },
        ))
    }),
};

const ISSUE: Method = Method {
    name: "series.issue",
    parameters: &["key"],
    options: OptionNames::Always(&[
        "data",
        "personal",
        "compose",
        "date",
        "ref",
        "enqueue",
        "extras",
        "confirmDate",
        "tx",
    ]),
    body: Body::Task(|given| {
        let ((handle, subject, joined), options) = (given.parts::<Subject>()?, &given.options);
        let drawn = drawing(given)?;
        let issue = Rc::new(Issue {
            reference: options.read("ref", read::reference)?,
            enqueue: enqueue(given)?,
            compose: chain::composer(options, subject.compose_timeout_ms)?,
            data: options.get("data").copy()?,
            personal: options.get("personal").copy()?,
            same_data: same_data(),
            ..drawn
        });
        task(async move {
            let (series, joined) = (&subject.series, joined.as_ref());
            handle.import_order.wait(series, joined).await?;
            let draw = async || match &subject.source {
                Some(source) => handle.supplies.issue(source, issue.clone(), joined).await,
                None => numbering::issue(&handle.committer, series, issue.clone(), joined).await,
            };
            let issued = with_number(&handle, joined.is_some(), draw).await;
            Ok(issued_reply(&issued.map_err(issue_rejection)?))
        })
    }),
};

const PEEK: Method = Method {
    name: "series.peek",
    parameters: &["key"],
    options: OptionNames::Always(&["date", "extras", "confirmDate", "tx"]),
    body: Body::Task(|given| {
        let (series, call) = (series(given)?, drawing(given)?);
        in_turn(given, Access::Read, move |view| {
            let (next, text) = series.peek(view, &call)?;
            Ok(Reply::new()
                .number("number", next)
                .with("text", text.into())
                .into())
        })
    }),
};

const FIND: Method = Method {
    name: "series.find",
    parameters: &["which"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Task(|given| {
        let series = series(given)?;
        let which = read::locator(given, &series)?;
        in_turn(given, Access::Read, move |view| {
            Ok(series
                .find(view, &which)?
                .as_ref()
                .map_or(JsValue::NULL, document))
        })
    }),
};

/// Only the inspector calls this: see pkg/src/inspector-port.ts.
const NUMBERS_NAMED: Method = Method {
    name: "series.numbersNamed",
    parameters: &["which"],
    options: OptionNames::Always(&[]),
    body: Body::Task(|given| {
        let series = series(given)?;
        let which = read::locator(given, &series)?;
        in_turn(given, Access::Read, move |view| {
            let addresses = series.addresses_named(view, &which)?;
            Ok(addresses_reply(&series, &addresses))
        })
    }),
};

const VOID: Method = Method {
    name: "series.void",
    parameters: &["which"],
    options: OptionNames::Always(&["reason", "misdated", "enqueue", "tx"]),
    body: Body::Task(|given| {
        let series = series(given)?;
        let which = read::locator(given, &series)?;
        let (reason, enqueue) = (read::reason(&given.options.get("reason"))?, enqueue(given)?);
        let is_misdated = given.options.flag("misdated")?;
        in_turn(given, Access::Write, move |view| {
            Ok(document(&series.void_as(
                view,
                &which,
                &reason,
                enqueue.as_ref(),
                is_misdated,
            )?))
        })
    }),
};

const ADVANCE: Method = Method {
    name: "series.advance",
    parameters: &["key", "last"],
    options: OptionNames::Always(&["date", "period", "reason", "tx"]),
    body: Body::Task(|given| {
        let (series, key, last) = (
            series(given)?,
            key(given)?,
            given.argument("last").integer(0)?,
        );
        let when = read::when(&series, &given.options)?;
        let reason = given.options.read("reason", read::reason)?;
        in_turn(given, Access::Write, move |view| {
            series.advance(view, &key, last, &when, reason.as_deref())?;
            Ok(JsValue::UNDEFINED)
        })
    }),
};

const WHEN_OPTIONS: OptionNames = OptionNames::Always(&["date", "period"]);

const GRANT: Method = Method {
    name: "series.grant",
    parameters: &["key", "range"],
    options: WHEN_OPTIONS,
    body: Body::Task(|given| {
        let (series, range) = (series(given)?, read::range(&given.argument("range"))?);
        let (when, key) = (read::when(&series, &given.options)?, key(given)?);
        in_turn(given, Access::Write, move |view| {
            series
                .grant(view, &key, range, &when)
                .map(|()| JsValue::UNDEFINED)
        })
    }),
};

const REMAINING: Method = Method {
    name: "series.remaining",
    parameters: &["key"],
    options: WHEN_OPTIONS,
    body: Body::Task(|given| remaining(given, None)),
};

const REFILL: Method = Method {
    name: "series.refill",
    parameters: &["key"],
    options: WHEN_OPTIONS,
    body: Body::Task(|given| remaining(given, given.subject::<Subject>()?.source.clone())),
};

/// Runs one rule, once this handle's imports into the series have finished. If one of the app's
/// functions throws, the call may reject with what was thrown.
pub fn in_turn(
    given: &Given,
    access: Access,
    rule: impl Fn(&mut View) -> Ruling<JsValue> + 'static,
) -> Read<Task> {
    let (handle, subject, joined) = given.parts::<Subject>()?;
    let call = Call::new(given.method.name, access, rule);
    task(async move {
        let (series, joined) = (&subject.series, joined.as_ref());
        handle.import_order.wait(series, joined).await?;
        handle
            .committer
            .run_in(joined, call)
            .await
            .map_err(rejection)
    })
}

pub(super) fn issued_reply(issued: &Issued) -> JsValue {
    let document: Reply = document(&issued.found).unchecked_into();
    document
        .with("replayed", issued.replayed.into())
        .with("jobId", issued.job_id.map_or(JsValue::NULL, number))
        .into()
}

/// Turns an error of `issue` into a rejection. If a ref was repeated with other data, the rejection
/// carries the ref's first document as `existing`.
pub(super) fn issue_rejection(error: Error) -> JsValue {
    let existing = Found::in_conflict(&error).map(document);
    let rejection: Reply = rejection(error).unchecked_into();
    rejection.maybe("existing", existing).into()
}

/// Counts the granted numbers that are left, after topping up from `source` if there is one.
fn remaining(given: &Given, source: Option<Rc<Supplier>>) -> Read<Task> {
    let (handle, series) = (given.handle()?, series(given)?);
    let (when, key) = (read::when(&series, &given.options)?, key(given)?);
    task(async move {
        let mut balance = handle.supplies.read_balance(&series, &key, when).await?;
        if let Some(source) = source {
            balance = handle.supplies.top_up(&source, balance).await?;
        }
        Ok(number(balance.remaining))
    })
}

pub fn series(given: &Given) -> Read<Rc<Series>> {
    Ok(given.subject::<Subject>()?.series.clone())
}

pub fn document(found: &Found) -> JsValue {
    reply::whole_document(&found.document, found.data.as_ref(), &found.personal)
}

/// Reads the arguments that `issue` and `peek` share.
fn drawing(given: &Given) -> Read<Issue> {
    let options = &given.options;
    Ok(Issue {
        key: key(given)?,
        date: options.read("date", document_date)?,
        extras: read::extras(&*series(given)?, options)?,
        is_date_confirmed: options.flag("confirmDate")?,
        ..Issue::default()
    })
}

pub(super) fn key(given: &Given) -> Read<Vec<Part>> {
    given.key(&series(given)?.options.by, &given.argument("key"))
}

pub fn enqueue(given: &Given) -> Read<Option<Enqueue>> {
    read::enqueue(
        &*given.handle()?,
        &given.subject::<Subject>()?.target_of,
        &given.options,
    )
}
