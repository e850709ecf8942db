//! The one way in for every method: it checks the options, admits the call, runs it and settles it.

use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Fields, Read};
use super::method::{Body, Given, Method, OptionNames, Target, Task, task};
use super::method_at;
use crate::engine::Error;
use crate::platform::task::{self as tasks, Returned};
use crate::platform::value::{describe, is_plain};
use crate::runtime::commit::{Call, Joined};

/// In the order of the numbers that `call` takes.
#[wasm_bindgen(js_name = methodNames)]
pub fn method_names() -> Array {
    let methods = (0..).map_while(method_at);
    methods.map(|method| JsValue::from(method.name)).collect()
}

/// A method that gives no promise returns or throws here. Any other may throw here too, and if it does
/// not, it calls `settle(isFulfilled, value)`, now or later.
#[wasm_bindgen]
pub fn call(target: &Target, method: usize, values: &Array, settle: Option<Function>) -> Returned {
    let method = method_at(method).ok_or_else(|| Error::invalid("There is no such method."))?;
    let (options, names) = read_options(method, values)?;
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
        Body::Now(body) => return body(&given),
        Body::Task(body) | Body::Unguarded(body) => body(&given)?,
        Body::Rule(access, body) => {
            let call = Call::new(method.name, access, body(&given)?);
            let (handle, joined) = (given.handle()?, given.joined);
            task(async move { Ok(handle.committer.run_in(joined.as_ref(), call).await?) })?
        }
    };
    // A bad argument is reported first, since it would be as bad on an open handle.
    admission?;
    let is_guarded = !matches!(method.body, Body::Unguarded(_));
    start(target, task, is_guarded, settle);
    Ok(JsValue::UNDEFINED)
}

/// Runs the task at once, up to its first wait, so that calls reach the store in the order of calling.
fn start(target: &Target, mut task: Task, is_guarded: bool, settle: Option<Function>) {
    let handle = target.handle.as_ref().filter(|_| is_guarded);
    let open_call = handle.map(|handle| handle.life.open_call());
    let finish = move |returned: Returned| {
        let is_fulfilled = returned.is_ok().into();
        let (Ok(value) | Err(value)) = returned;
        let settled = settle.map(|settle| settle.call2(&JsValue::UNDEFINED, &is_fulfilled, &value));
        if let Some(Err(overflow)) = settled {
            // Ending the instance is the one way left to settle the promise.
            wasm_bindgen::throw_val(overflow);
        }
        drop(open_call);
    };
    match task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(returned) => finish(returned),
        Poll::Pending => tasks::spawn(async move { finish(task.await) }),
    }
}

/// The options argument, and the fields that it may have.
fn read_options(
    method: &Method,
    values: &Array,
) -> Read<(Argument<'static>, &'static [&'static str])> {
    let (place, count) = (method.parameters.len() as u32, values.length());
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

/// A method that ignored `{ tx }` would write outside the caller's transaction, and say nothing.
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

/// A call runs in the transaction that `tx` names, or else only if the handle is still open.
fn admit(target: &Target, method: &Method, options: &Fields) -> Read<Option<Rc<Joined>>> {
    let (Some(handle), Body::Rule(..) | Body::Task(_)) = (&target.handle, &method.body) else {
        return Ok(None);
    };
    match options.read("tx", Argument::transaction)? {
        Some(raw) => handle.committer.join(&raw).map(Some),
        None => handle.life.check_open().map(|()| None),
    }
}
