//! The `ranges` option of a series: the app's way to fetch ranges, and its answers.

use std::rc::Rc;

use wasm_bindgen::JsValue;

use super::arguments::range;
use crate::api::binding::argument::{Argument, Read};
use crate::api::binding::defaults;
use crate::api::binding::reply::{self, Reply};
use crate::engine::counters::key_value::named;
use crate::engine::limits::PREFETCH_DAYS;
use crate::engine::series::{Range, Series, usual_refill_below};
use crate::platform::property;
use crate::platform::zones::HostLocale;
use crate::runtime::Handle;
use crate::runtime::numbering::Supplier;

/// Reads the `ranges` option. Gives back the series, with `refill_below` set if there is a source.
pub fn read(
    handle: &Handle,
    mut series: Series,
    ranges: &Argument,
) -> Read<(Rc<Series>, Option<Rc<Supplier>>)> {
    if !ranges.is_given() || ranges.value.as_bool().is_some() {
        return Ok((Rc::new(series), None));
    }
    let fields = ranges.fields(&["fetch", "size", "refillBelow", "prefetchDays", "timeoutMs"])?;
    let (fetch, this) = (fields.get("fetch").function()?, ranges.value.clone());
    let size = fields
        .read("size", |size| size.integer(1))?
        .unwrap_or(defaults::RANGE_SIZE);
    let refill_below = fields.read("refillBelow", |below| {
        // Half of an odd size is a natural thing to pass, so a fraction is rounded up.
        below.duration_ms().or_else(|_| below.integer(0))
    })?;
    series.refill_below = Some(refill_below.unwrap_or(usual_refill_below(size)));
    let prefetch_days = fields.read("prefetchDays", |days| match days.integer(0)? {
        0 => Ok(0),
        _ => days.count(PREFETCH_DAYS as usize),
    })?;
    let (series, store_id) = (Rc::new(series), handle.committer.store_id());
    let source = Supplier {
        series: series.clone(),
        size,
        prefetch_days: prefetch_days.unwrap_or(defaults::DAYS_FETCHED_AHEAD) as i32,
        timeout_ms: fields
            .read("timeoutMs", Argument::timeout_ms)?
            .unwrap_or(defaults::FETCH_TIMEOUT_MS),
        read_answer: answer,
        fetch: Box::new(move |series, place, request, signal| {
            let signature = series.contested_signature(&place.key, &HostLocale);
            let request = Reply::new()
                .text("requestId", &request.id)
                .text("storeId", &store_id)
                .text("series", &series.name)
                .with("key", reply::key(&named(&series.options.by, &place.key)))
                .with("period", reply::period(place))
                .number("size", request.size)
                .maybe("signature", signature.map(JsValue::from));
            fetch.call2(
                &this,
                &request,
                &Reply::new().with("signal", signal.0.into()),
            )
        }),
    };
    Ok((series, Some(Rc::new(source))))
}

/// Reads a server's answer. Unlike an argument, it may have unknown fields.
fn answer(answer: &JsValue) -> Read<Range> {
    let mut known = Reply::new();
    for name in ["from", "to", "expiresAt"] {
        known = known.with(name, property(answer, name));
    }
    range(&Argument::new(
        "The range source's answer",
        if answer.is_object() {
            known.into()
        } else {
            answer.clone()
        },
    ))
}
