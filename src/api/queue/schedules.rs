//! `Queue`: its schedules.

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::arguments as read;
use crate::api::binding::method::{Body, Method, NO_OPTIONS, OptionNames, rule};
use crate::api::binding::reply::Reply;
use crate::engine::queue::{self, NewSchedule, Spec};
use crate::runtime::commit::Access;

pub const METHODS: &[Method] = &[SCHEDULE, UNSCHEDULE, SCHEDULES];

const SCHEDULE: Method = Method {
    name: "queue.schedule",
    parameters: &["name"],
    options: OptionNames::Always(&["everyMs", "payload", "priority"]),
    body: Body::Rule(Access::Write, |given| {
        let spec = given.subject::<Spec>()?;
        let new = NewSchedule {
            name: read::name(given)?,
            every_ms: read::interval_ms(&given.options.get("everyMs"))?,
            priority: read::priority(&given.options)?.unwrap_or(0),
            payload: given.options.get("payload").copy()?,
        };
        rule(move |view| queue::schedule(view, &spec, &new).map(|()| JsValue::UNDEFINED))
    }),
};

const UNSCHEDULE: Method = Method {
    name: "queue.unschedule",
    parameters: &["name"],
    options: NO_OPTIONS,
    body: Body::Rule(Access::Upkeep, |given| {
        let (spec, name) = (given.subject::<Spec>()?, read::name(given)?);
        rule(move |view| Ok(queue::unschedule(view, &spec, &name)?.into()))
    }),
};

const SCHEDULES: Method = Method {
    name: "queue.schedules",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Rule(Access::MostlyRead, |given| {
        let spec = given.subject::<Spec>()?;
        rule(move |view| {
            let items = Array::new();
            for schedule in queue::schedules(view, &spec)? {
                items.push(
                    &Reply::new()
                        .with("name", (*schedule.name).into())
                        .number("everyMs", schedule.every_ms)
                        .date("nextRunAt", schedule.next_ms),
                );
            }
            Ok(items.into())
        })
    }),
};
