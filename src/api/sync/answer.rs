//! Reads what the package gives for a request: head office's answer, or the cause of a failed try.

use js_sys::Object;
use wasm_bindgen::{JsCast, JsValue};

use crate::api::binding::argument::{Argument, Read};
use crate::api::numbering_arguments::{field_names, given_key};
use crate::engine::limits::{EXCHANGE_EVENTS, MAX_TIME_MS, NAME_LENGTH};
use crate::engine::sync::contact::Failure;
use crate::engine::sync::event::CounterName;
use crate::engine::sync::exchange::{Acceptance, Answer};
use crate::platform::property;

/// The server's verdicts, and then the package's for a try that got no answer.
const VERDICTS: &[&str] = &[
    "accepted",
    "stale",
    "taken",
    "offline",
    "signedOut",
    "server",
];

/// Unlike an argument, an answer may have unknown fields, which a later server can add.
pub fn read(answer: &JsValue) -> Read<Answer> {
    let get = |name| field(answer, name);
    Ok(match VERDICTS[get("verdict").choice(VERDICTS)?] {
        "accepted" => Answer::Accepted(Acceptance {
            time_ms: get("time").integer(0)?.min(MAX_TIME_MS),
            account: get("account").raw_text(NAME_LENGTH)?,
            device: get("device").integer(1)?,
            received: get("received").integer(0)?,
            delivered: get("delivered").integer(0)?,
            events_sent: get("eventsSent").integer(0)?,
            is_retired: get("retired").boolean()?,
            is_outdated: get("outdated").boolean()?,
            skips: (get("skip").items(EXCHANGE_EVENTS as usize)?.iter())
                .map(|item| skip(&item.value))
                .collect::<Read<_>>()?,
        }),
        "stale" => Answer::Stale,
        "taken" => Answer::Taken,
        "offline" => Answer::Failed(Failure::Offline),
        "signedOut" => Answer::Failed(Failure::SignedOut),
        _ => Answer::Failed(Failure::Server),
    })
}

fn skip(skip: &JsValue) -> Read<(CounterName, i64)> {
    let (key, period) = (field(skip, "key"), field(skip, "period"));
    if !key.value.is_object() {
        return Err(key.must_be("an object"));
    }
    let names = Object::keys(key.value.unchecked_ref::<Object>());
    let counter = CounterName {
        series: field(skip, "series").raw_text(NAME_LENGTH)?,
        key: given_key(&field_names(&Argument::new("key", names.into()))?, &key)?,
        period: (period.is_given().then(|| period.raw_text(NAME_LENGTH))).transpose()?,
    };
    Ok((counter, field(skip, "last").integer(0)?))
}

fn field(object: &JsValue, name: &'static str) -> Argument<'static> {
    Argument::new(name, property(object, name))
}
