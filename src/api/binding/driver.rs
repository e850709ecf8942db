//! The one way in for every method: it checks the options, admits the call, runs it and settles it.

use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Fields, Read};
use super::method::{Body, Given, Method, OptionNames, Target, Task, task};
use crate::api::method_at;
use crate::engine::Error;
use crate::platform::task::{self as tasks, Returned};
use crate::platform::value::{describe, is_plain};
use crate::runtime::commit::{Call, Joined};

#[wasm_bindgen]
extern "C" {
    /// The promise of a call: see pkg/src/caller.ts.
    pub type Caller;
    /// Settles the promise. This throws only if the stack overflows. The exception is not caught, so it
    /// ends the instance, and the package's crash handling then settles the promise.
    #[wasm_bindgen(method)]
    fn settle(this: &Caller, is_fulfilled: bool, value: &JsValue);
}

/// The methods' names, in the order of the numbers that `call` takes.
#[wasm_bindgen(js_name = methodNames)]
pub fn method_names() -> Array {
    let methods = (0..).map_while(method_at);
    methods.map(|method| JsValue::from(method.name)).collect()
}

/// Runs a method, and settles `caller` exactly once, now or later. Calling back into JavaScript costs
/// less than returning a result would.
#[wasm_bindgen]
pub fn call(target: &Target, method: usize, values: &Array, count: u32, caller: Caller) {
    match begin(target, method, values, count) {
        Ok(Begun::Done(returned)) => caller.finish(returned),
        Ok(Begun::Task { task, is_guarded }) => start(target, task, is_guarded, caller),
        Err(error) => caller.finish(Err(error.into())),
    }
}

enum Begun {
    Done(Returned),
    Task { task: Task, is_guarded: bool },
}

fn begin(target: &Target, method: usize, values: &Array, count: u32) -> Read<Begun> {
    let method = method_at(method).ok_or_else(|| Error::invalid("There is no such method."))?;
    let (options, names) = read_options(method, values, count)?;
    let options = options.fields(names)?;
    let admission = admit(target, method, &options);
    let given = Given {
        method,
        target,
        values,
        options,
        joined: admission.clone().unwrap_or_default(),
    };
    let task = match method.body {
        Body::Now(body) => return Ok(Begun::Done(body(&given))),
        Body::Task(body) | Body::Unguarded(body) => body(&given)?,
        Body::Rule(access, body) => {
            let call = Call::new(method.name, access, body(&given)?);
            let (handle, joined) = (given.handle()?, given.joined);
            task(async move { Ok(handle.committer.run_in(joined.as_ref(), call).await?) })?
        }
    };
    // This check comes after the arguments have been read, so that a bad argument is reported first. It
    // would be just as bad on an open handle.
    admission?;
    let is_guarded = !matches!(method.body, Body::Unguarded(_));
    Ok(Begun::Task { task, is_guarded })
}

/// Runs the task at once, up to its first wait, so that calls reach the store in the order of calling.
fn start(target: &Target, mut task: Task, is_guarded: bool, caller: Caller) {
    let handle = target.handle.as_ref().filter(|_| is_guarded);
    let open_call = handle.map(|handle| handle.life.open_call());
    match task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(returned) => caller.finish(returned),
        Poll::Pending => tasks::spawn(async move {
            caller.finish(task.await);
            drop(open_call);
        }),
    }
}

impl Caller {
    fn finish(&self, returned: Returned) {
        let is_fulfilled = returned.is_ok();
        let (Ok(value) | Err(value)) = returned;
        self.settle(is_fulfilled, &value);
    }
}

/// The options argument, and the fields that it may have.
fn read_options(
    method: &Method,
    values: &Array,
    count: u32,
) -> Read<(Argument<'static>, &'static [&'static str])> {
    let place = method.parameters.len() as u32;
    let (OptionNames::Always(names) | OptionNames::IfPlain(names)) = method.options;
    let first_unused = place + u32::from(!names.is_empty());
    (first_unused..count).try_for_each(|index| refuse_if_options(method, values.get(index)))?;
    let is_meant =
        |value: &JsValue| matches!(method.options, OptionNames::Always(_)) || is_plain(value);
    let value = (place < count.min(first_unused)).then(|| values.get(place));
    Ok((
        Argument::new("options", value.filter(is_meant).unwrap_or_default()),
        names,
    ))
}

/// Refuses options in a position where the method takes none. If `{ tx }` were ignored there, the method
/// would silently write outside the caller's transaction.
fn refuse_if_options(method: &Method, value: JsValue) -> Read<()> {
    let argument = Argument::new("options", value);
    let field = is_plain(&argument.value)
        .then(|| argument.first_field())
        .flatten();
    field.map_or(Ok(()), |field| {
        let (name, field) = (method.name, describe(&field));
        Err(Error::invalid(format!(
            "{name} takes no options there, so it cannot use {field}."
        )))
    })
}

/// Joins the transaction in `options.tx`, if there is one. Otherwise checks that the handle is still
/// open.
fn admit(target: &Target, method: &Method, options: &Fields) -> Read<Option<Rc<Joined>>> {
    let (Some(handle), Body::Rule(..) | Body::Task(_)) = (&target.handle, &method.body) else {
        return Ok(None);
    };
    match options.read("tx", Argument::transaction)? {
        Some(raw) => handle.committer.join(&raw).map(Some),
        None => handle.life.check_open().map(|()| None),
    }
}
