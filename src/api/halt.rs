//! `haltNumbering`, `resumeNumbering`, and what `status` says of halts.

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::binding::argument::Read;
use super::binding::method::{Body, Given, Method, OptionNames, Replying, rule};
use super::binding::reply::Reply;
use crate::engine::halt::{self, Halt};
use crate::engine::limits::REASON_LENGTH;
use crate::engine::{Ruling, View};
use crate::runtime::commit::Access;

pub const METHODS: &[Method] = &[HALT, RESUME];

/// Halting is `Upkeep`, so that a full disk cannot prevent it when the user moves to another device.
const HALT: Method = Method {
    name: "db.haltNumbering",
    parameters: &[],
    options: OptionNames::Always(&["reason"]),
    body: Body::Rule(Access::Upkeep, |given| {
        let halt = with_reason(given, halt::halt)?;
        // Drop the cached numbers now, so that a later `next` goes to the store and runs after the halt.
        given.handle()?.sequence_caches.clear();
        Ok(halt)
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

/// Adds the halt fields to a `status` reply: `halted` only while numbering is halted, and `halts` only
/// if there are past halts.
pub fn add_status(view: &mut View, mut status: Reply) -> Ruling<Reply> {
    let past = Array::new();
    for ended in &halt::history(view)? {
        let resumed = reply(&ended.halt).date("resumedAt", ended.resumed_at_ms);
        past.push(&resumed.text("resumeReason", &ended.resume_reason));
    }
    if let Some(halt) = &halt::state(view)?.halt {
        status = status.with("halted", reply(halt).into());
    }
    if past.length() > 0 {
        status = status.with("halts", past.into());
    }
    Ok(status)
}

fn reply(halt: &Halt) -> Reply {
    Reply::new()
        .text("cause", halt.cause.as_str())
        .text("reason", &halt.reason)
        .date("at", halt.at_ms)
}
