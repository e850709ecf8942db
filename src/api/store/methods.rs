//! The `Counterfoil` handle.

use wasm_bindgen::JsValue;

use super::status;
use crate::api::binding::argument::Argument;
use crate::api::binding::defaults;
use crate::api::binding::method::{
    Body, Given, Method, NO_OPTIONS, NOTHING, OptionNames, Target, task,
};
use crate::api::queue::arguments as queue_arguments;
use crate::engine::limits::NAME_LENGTH;
use crate::engine::queue::Spec;
use crate::platform::store::RawTransaction;
use crate::runtime::{self, commit};

pub const METHODS: &[Method] = &[QUEUE, TRANSACTION, STATUS, IDLE, CLOSE];

const QUEUE: Method = Method {
    name: "db.queue",
    parameters: &["name"],
    options: OptionNames::Always(queue_arguments::QUEUE_OPTIONS),
    body: Body::Now(|given| {
        let name = given.argument("name").label(NAME_LENGTH)?;
        let spec = Spec::new(&name, queue_arguments::queue_options(&given.options)?);
        Ok(Target::of(&given.handle()?, spec))
    }),
};

const TRANSACTION: Method = Method {
    name: "db.transaction",
    parameters: &["body"],
    options: OptionNames::Always(&["timeoutMs"]),
    body: Body::Task(|given| {
        let (handle, body) = (given.handle()?, given.argument("body").function()?);
        let timeout_ms = given.options.read("timeoutMs", Argument::timeout_ms)?;
        let timeout_ms = timeout_ms.unwrap_or(defaults::TRANSACTION_TIMEOUT_MS);
        let body = move |raw: &RawTransaction| body.call1(&JsValue::UNDEFINED, raw);
        task(async move { commit::transaction(&handle.committer, &body, timeout_ms).await })
    }),
};

const STATUS: Method = Method {
    name: "db.status",
    parameters: &["withNumbering"],
    options: NO_OPTIONS,
    body: Body::Task(|given| task(status::status(given.handle()?, with_numbering(given)))),
};

const IDLE: Method = Method {
    name: "db.idle",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Unguarded(|given| {
        let handle = given.handle()?;
        task(async move {
            runtime::idle(&handle).await;
            NOTHING
        })
    }),
};

const CLOSE: Method = Method {
    name: "db.close",
    parameters: &[],
    options: OptionNames::IfPlain(&["everywhere"]),
    body: Body::Unguarded(|given| {
        let (handle, is_everywhere) = (given.handle()?, given.options.flag("everywhere")?);
        task(async move {
            match is_everywhere {
                true => runtime::close_everywhere(&handle).await?,
                false => handle.close().await,
            }
            NOTHING
        })
    }),
};

/// Whether the caller may be told of sequences and series. `counterfoil/queue` passes false, because a
/// quick development build gives that entry the full wasm.
pub(super) fn with_numbering(given: &Given) -> bool {
    cfg!(feature = "numbering") && given.argument("withNumbering").value.is_truthy()
}
