//! The arguments of a series' methods, and its range source.

use std::rc::Rc;

use js_sys::{Function, Object};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Fields, Read};
use super::numbering_arguments::{self as read, date};
use super::queue::RawQueue;
use super::queue_arguments::job_options;
use super::reply::{self, number, object};
use crate::engine::limits::{NAME_LENGTH, PREFETCH_DAYS, REASON_LENGTH, REF_LENGTH, TEXT_LENGTH};
use crate::engine::numbering::key_value::named;
use crate::engine::numbering::typed::trim;
use crate::engine::numbering::{Enqueue, Filter, Locator, Range, Row, Series, When};
use crate::engine::queue::Spec;
use crate::engine::{Error, Opaque};
use crate::host::property;
use crate::host::value::{from_opaque, to_json};
use crate::host::zones::HostLocale;
use crate::runtime::{Db, Source};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Object, js_name = values)]
    fn own_values(object: &JsValue) -> Result<js_sys::Array, JsValue>;
}

pub fn reference(reference: &Argument) -> Read<String> {
    Series::reference(&reference.label(REF_LENGTH)?, &HostLocale)
}

pub fn reason(reason: &Argument) -> Read<String> {
    reason.raw_text(REASON_LENGTH)
}

pub fn when(series: &Series, options: &Fields) -> Read<When> {
    Ok(When {
        date: options.read("date", date)?,
        label: label(series, options)?,
    })
}

pub fn filter(series: &Series, options: &Fields) -> Read<Filter> {
    Ok(Filter {
        key: read::leading_key(&series.options.by, &options.get("key"))?,
        label: label(series, options)?,
    })
}

pub fn locator(series: &Series, which: &JsValue) -> Read<Locator> {
    let which = Argument::new("which", which.clone());
    if !which.value.is_object() {
        return text(&which).map(Locator::Text);
    }
    // A whole document has the parts too, so its other fields are let through.
    let fields = which.fields(&[
        "key", "period", "number", "ref", "series", "text", "date", "issuedAt", "data", "voided",
        "replayed", "jobId",
    ])?;
    if fields.get("ref").is_given() && !fields.get("number").is_given() {
        return reference(&fields.get("ref")).map(Locator::Ref);
    }
    Ok(Locator::Parts {
        number: fields.get("number").integer(0)?,
        key: read::key(&series.options.by, &fields.get("key"))?,
        label: label(series, &fields)?,
    })
}

pub fn enqueue(db: &Db, raw_queue: &Function, options: &Fields) -> Read<Option<Enqueue>> {
    let enqueue = options.get("enqueue");
    if !enqueue.is_given() {
        return Ok(None);
    }
    let spec = |queue: &Argument| {
        if queue.value.is_string() {
            return queue
                .label(NAME_LENGTH)
                .map(|name| Some(Spec::named(&name)));
        }
        let raw = raw_queue
            .call1(&JsValue::UNDEFINED, &queue.value)
            .ok()
            .filter(JsValue::is_object);
        match raw.and_then(|raw| RawQueue::try_from_js_value(raw).ok()) {
            Some(raw) if raw.db.database_name != db.database_name => Err(Error::invalid(format!(
                "{} is a queue of another store.",
                queue.name()
            ))),
            raw => Ok(raw.map(|raw| raw.spec)),
        }
    };
    let (queue, job) = match spec(&enqueue)? {
        Some(queue) => (queue, Default::default()),
        None => {
            let fields = enqueue.fields(&["queue", "priority", "delayMs", "runAt", "group"])?;
            let queue = fields.get("queue");
            (
                spec(&queue)?.ok_or_else(|| queue.must_be("a queue or its name"))?,
                job_options(&fields)?,
            )
        }
    };
    Ok(Some(Enqueue {
        queue,
        priority: job.priority,
        delay: job.delay,
        group: job.group,
    }))
}

/// `None` for a blank row. A blank cell counts as left out.
pub fn row(series: &Series, row: &Argument) -> Read<Option<Row>> {
    const COLUMNS: &[&str] = &[
        "text", "date", "ref", "voided", "key", "period", "number", "data",
    ];
    if is_blank(&row.value) {
        return Ok(None);
    }
    let fields = row.fields(COLUMNS)?;
    if COLUMNS
        .iter()
        .all(|column| holds_nothing(&fields.get(column).value))
    {
        return Ok(None);
    }
    let cell = |column| Some(fields.get(column)).filter(|cell| !is_blank(&cell.value));
    let void_reason = |voided: Argument| reason(&voided.fields(&["reason"])?.get("reason"));
    Ok(Some(Row {
        text: text(&fields.get("text"))?,
        date: cell("date").as_ref().map(date).transpose()?,
        reference: cell("ref").as_ref().map(reference).transpose()?,
        data: fields.get("data").copy()?,
        voided: cell("voided")
            .filter(|voided| voided.value != JsValue::FALSE)
            .map(void_reason)
            .transpose()?,
        key: cell("key")
            .filter(|key| !holds_nothing(&key.value))
            .map(|key| read::key(&series.options.by, &key))
            .transpose()?,
        period: cell("period")
            .map(|period| period.label(NAME_LENGTH))
            .transpose()?,
        number: cell("number").map(|number| number.integer(0)).transpose()?,
    }))
}

/// Values that JSON cannot show are taken to be alike.
pub fn is_same_data(own: &Opaque, stored: &Opaque) -> bool {
    to_json(&from_opaque(Some(own))).ok() == to_json(&from_opaque(Some(stored))).ok()
}

pub fn range(range: &Argument) -> Read<Range> {
    let fields = range.fields(&["from", "to", "expiresAt"])?;
    let from = fields.get("from").integer(0)?;
    Ok(Range {
        from,
        to: fields.get("to").integer(from)?,
        expires: fields.read("expiresAt", date)?,
    })
}

/// Takes the series, to give it the source's threshold.
pub fn source(
    db: &Db,
    mut series: Series,
    ranges: &Argument,
) -> Read<(Rc<Series>, Option<Rc<Source>>)> {
    if !ranges.is_given() || ranges.value.as_bool().is_some() {
        return Ok((Rc::new(series), None));
    }
    let fields = ranges.fields(&["fetch", "size", "refillBelow", "prefetchDays", "timeoutMs"])?;
    let (fetch, this) = (fields.get("fetch").function()?, ranges.value.clone());
    let size = fields.read("size", |size| size.integer(1))?.unwrap_or(100);
    let refill_below = fields.read("refillBelow", |below| {
        // Half of an odd size is a natural thing to pass.
        below.duration_ms().or_else(|_| below.integer(0))
    })?;
    series.refill_below = Some(refill_below.unwrap_or(size - size / 2));
    let prefetch_days = fields.read("prefetchDays", |days| match days.integer(0)? {
        0 => Ok(0),
        _ => days.count(PREFETCH_DAYS as usize),
    })?;
    let (series, store_id) = (Rc::new(series), db.store_id());
    let source = Source {
        series: series.clone(),
        size,
        prefetch_days: prefetch_days.unwrap_or(7) as i32,
        timeout_ms: fields
            .read("timeoutMs", Argument::timeout_ms)?
            .unwrap_or(10_000),
        read_answer: answer,
        fetch: Box::new(move |series, place, request, signal| {
            let request = object(&[
                ("requestId", request.id.as_str().into()),
                ("storeId", store_id.as_str().into()),
                ("series", series.name.as_str().into()),
                ("key", reply::key(&named(&series.options.by, &place.key))),
                ("period", reply::period(place)),
                ("size", number(request.size)),
            ]);
            fetch.call2(&this, &request, &object(&[("signal", signal.into())]))
        }),
    };
    Ok((series, Some(Rc::new(source))))
}

/// Unlike an argument, a server's answer may hold more than we know.
fn answer(answer: &JsValue) -> Read<Range> {
    let field = |name| (name, property(answer, name));
    let known = object(&[field("from"), field("to"), field("expiresAt")]);
    range(&Argument::new(
        "The range source's answer",
        if answer.is_object() {
            known
        } else {
            answer.clone()
        },
    ))
}

fn label(series: &Series, options: &Fields) -> Read<Option<String>> {
    let typed = options.read("period", |period| period.label(NAME_LENGTH))?;
    typed
        .map(|typed| series.label(&typed, &HostLocale))
        .transpose()
}

/// A text of digits alone may come as a number.
fn text(text: &Argument) -> Read<String> {
    match text.value.is_string() {
        true => text.raw_text(TEXT_LENGTH),
        false => text.label(TEXT_LENGTH),
    }
}

fn is_blank(value: &JsValue) -> bool {
    value.is_null_or_undefined() || value.as_string().is_some_and(|text| trim(&text).is_empty())
}

/// Blank, or a plain object of blanks, as mapping a spreadsheet's empty line gives.
fn holds_nothing(value: &JsValue) -> bool {
    let is_plain = || {
        value.is_object()
            && property(value, "constructor") == property(&Object::new(), "constructor")
    };
    is_blank(value)
        || is_plain()
            && own_values(value).is_ok_and(|values| values.iter().all(|value| is_blank(&value)))
}
