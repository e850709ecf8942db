//! `haltNumbering`, `resumeNumbering`, and what `status` says of halts.

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::argument::Read;
use super::method::{Body, Given, Method, OptionNames, Replying, rule};
use super::reply::{date, object};
use crate::engine::halt::{self, Halt};
use crate::engine::limits::REASON_LENGTH;
use crate::engine::{Ruling, View};
use crate::runtime::commit::Access;
use crate::runtime::latest_marks;

pub const METHODS: &[Method] = &[HALT, RESUME];

/// `Upkeep`, so that a full disk does not stand in the way of a move to another device.
const HALT: Method = Method {
    name: "db.haltNumbering",
    parameters: &[],
    options: OptionNames::Always(&["reason"]),
    body: Body::Rule(Access::Upkeep, |given| {
        let (handle, halt) = (given.handle()?, with_reason(given, halt::halt)?);
        let marks = latest_marks(&handle);
        // A `next` that is called after this must queue behind it.
        handle.sequence_caches.clear();
        // Or a store that was put back would pass for one that is ready to move.
        rule(move |view| marks.check(view).and_then(|_| halt(view)))
    }),
};

const RESUME: Method = Method {
    name: "db.resumeNumbering",
    parameters: &[],
    options: OptionNames::Always(&["reason"]),
    body: Body::Rule(Access::Write, |given| with_reason(given, halt::resume)),
};

fn with_reason(given: &Given, change: fn(&mut View, &str) -> Ruling<()>) -> Read<Replying> {
    let reason = given.options.get("reason").raw_text(REASON_LENGTH)?;
    rule(move |view| change(view, &reason).map(|()| JsValue::UNDEFINED))
}

/// Each field is absent until there is something to tell.
pub fn add_status(view: &mut View, fields: &mut Vec<(&'static str, JsValue)>) -> Ruling<()> {
    let past = Array::new();
    for ended in halt::history(view)? {
        let resumed = [
            ("resumedAt", date(ended.resumed_at_ms)),
            ("resumeReason", ended.resume_reason.into()),
        ];
        past.push(&reply(&ended.halt, &resumed));
    }
    if let Some(halt) = halt::state(view)?.halt {
        fields.push(("halted", reply(&halt, &[])));
    }
    if past.length() > 0 {
        fields.push(("halts", past.into()));
    }
    Ok(())
}

fn reply(halt: &Halt, more: &[(&'static str, JsValue)]) -> JsValue {
    let mut fields = vec![
        ("cause", halt.cause.as_str().into()),
        ("reason", halt.reason.as_str().into()),
        ("at", date(halt.at_ms)),
    ];
    fields.extend_from_slice(more);
    object(&fields)
}
