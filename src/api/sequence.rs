//! The methods of `Sequence`, which are called on the engine's [`Sequence`].

use std::rc::Rc;

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::binding::argument::Read;
use super::binding::method::{Body, Given, Method, NO_OPTIONS, OptionNames, Target, rule, task};
use super::binding::reply::{self, Reply, number};
use super::numbering_arguments::{self as read, any_integer};
use crate::engine::Part;
use crate::engine::counters::key_value::named;
use crate::engine::limits::NAME_LENGTH;
use crate::engine::sequence::Sequence;
use crate::runtime::commit::{Access, Call};
use crate::runtime::numbering::{Drawn, fold};

pub const METHODS: &[Method] = &[DEFINE, NEXT, RESERVE, LAST, ADVANCE, COUNTERS];

const DEFINE: Method = Method {
    name: "db.sequence",
    parameters: &["name"],
    options: OptionNames::Always(&["by", "start", "step", "min", "max", "cycle", "cache"]),
    body: Body::Now(|given| {
        let name = given.argument("name").label(NAME_LENGTH)?;
        let sequence = Sequence::new(name, read::sequence_options(&given.options)?)?;
        Ok(Target::of(&given.handle()?, sequence))
    }),
};

const NEXT: Method = Method {
    name: "sequence.next",
    parameters: &["key"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Task(|given| {
        let ((sequence, key), handle, joined) =
            (counter(given)?, given.handle()?, given.joined.clone());
        task(async move {
            let is_cached =
                joined.is_none() && sequence.may_cache(handle.device_field.borrow().as_deref());
            let cached = is_cached.then(|| handle.sequence_caches.next(&sequence, &key));
            Ok(number(match cached.flatten() {
                Some(Drawn::Now(next)) => next,
                Some(Drawn::Later(next)) => next.await?,
                None => {
                    let next = Call::new(NEXT.name, Access::Write, move |view| {
                        sequence.next(view, &key)
                    });
                    handle.committer.run_in(joined.as_ref(), next).await?
                }
            }))
        })
    }),
};

const RESERVE: Method = Method {
    name: "sequence.reserve",
    parameters: &["key", "count"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Write, |given| {
        let (count, (sequence, key)) = (given.argument("count").integer(1)?, counter(given)?);
        rule(move |view| {
            let block = sequence.draw(view, &key, count, count)?;
            Ok(Reply::new()
                .number("from", block.from)
                .number("to", block.to())
                .into())
        })
    }),
};

const LAST: Method = Method {
    name: "sequence.last",
    parameters: &["key"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Read, |given| {
        let (sequence, key) = counter(given)?;
        rule(move |view| Ok(sequence.last(view, &key)?.map_or(JsValue::NULL, number)))
    }),
};

const ADVANCE: Method = Method {
    name: "sequence.advance",
    parameters: &["key", "last"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Write, |given| {
        let (last, (sequence, key)) = (any_integer(&given.argument("last"))?, counter(given)?);
        given
            .handle()?
            .sequence_caches
            .advance(&sequence, &key, last);
        rule(move |view| {
            sequence
                .advance(view, &key, last)
                .map(|()| JsValue::UNDEFINED)
        })
    }),
};

const COUNTERS: Method = Method {
    name: "sequence.counters",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let (handle, sequence, _) = given.parts::<Sequence>()?;
        task(async move {
            let counters = fold(&handle.committer, COUNTERS.name, sequence.counters()).await?;
            let list = Array::new();
            for counter in &counters.borrow().found {
                let key = reply::key(&named(&sequence.options.by, &counter.parts));
                list.push(
                    &Reply::new()
                        .with("key", key)
                        .with("last", counter.last.map_or(JsValue::NULL, number)),
                );
            }
            Ok(list.into())
        })
    }),
};

fn counter(given: &Given) -> Read<(Rc<Sequence>, Vec<Part>)> {
    let sequence = given.subject::<Sequence>()?;
    let key = given.key(&sequence.options.by, &given.argument("key"))?;
    Ok((sequence, key))
}
