//! Connecting a handle, and `db.sync`.

use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::JsValue;

use super::{answer, request};
use crate::api::binding::argument::{Argument, Read};
use crate::api::binding::method::{Body, Given, Method, NO_OPTIONS, NOTHING, task};
use crate::engine::Error;
use crate::engine::counters::key_value::check_fields;
use crate::engine::limits::NAME_LENGTH;
use crate::engine::series::Series;
use crate::engine::sync::exchange::{Answer, Request};
use crate::engine::sync::outgoing::Outgoing;
use crate::engine::sync::state::State;
use crate::platform::task::Returned;
use crate::platform::{Signal, property};
use crate::runtime::Handle;
use crate::runtime::sync::{Courier, Exchanger};

pub const METHODS: &[Method] = &[ENTER, NOW];

const ENTER: Method = Method {
    name: "sync.enter",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Unguarded(|given| {
        let exchanger = exchanger(given)?;
        task(async move {
            exchanger.enter().await?;
            NOTHING
        })
    }),
};

/// `close` does not wait for this call, since it ends the exchange that the call waits for.
const NOW: Method = Method {
    name: "sync.now",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Unguarded(|given| {
        let exchanger = exchanger(given)?;
        task(async move {
            exchanger.now().await?;
            NOTHING
        })
    }),
};

/// What `connect` gives the wasm: see `Office` in pkg/src/host.ts.
pub struct Office {
    pub version: i64,
    field: String,
    send: Function,
    show: Function,
    range_source: JsValue,
}

impl Office {
    pub fn read(office: &JsValue) -> Read<Self> {
        let get = |name: &'static str, shown| Argument::new(shown, property(office, name));
        let field = get("deviceField", "options.deviceField").raw_text(NAME_LENGTH)?;
        check_fields("deviceField", std::slice::from_ref(&field))?;
        Ok(Self {
            version: get("version", "options.version").count(i32::MAX as usize)? as i64,
            field,
            send: get("send", "send").function()?,
            show: get("show", "show").function()?,
            range_source: property(office, "rangeSource"),
        })
    }

    pub fn connect(self, handle: &Handle) {
        handle.connect(&self.field.clone(), Box::new(self));
    }
}

impl Courier for Office {
    fn send(&self, request: &Request, outgoing: &Outgoing, signal: Signal) -> Returned {
        let request = request::exchange(request, outgoing, self.version);
        self.send.call2(&JsValue::UNDEFINED, &request, &signal.0)
    }

    fn read_answer(&self, answer: &JsValue) -> Read<Answer> {
        answer::read(answer)
    }

    fn show(&self, state: &State) {
        _ = self.show.call1(&JsValue::UNDEFINED, &request::state(state));
    }

    fn range_source(&self) -> JsValue {
        self.range_source.clone()
    }
}

/// Gives the `ranges` option as a connected handle means it, where `true` draws from head office. Refuses a
/// new series whose numbers two devices would share.
pub fn ranges_option(handle: &Handle, series: &Series, ranges: JsValue) -> Read<JsValue> {
    let Some(exchanger) = handle.exchanger.get() else {
        return Ok(ranges);
    };
    if ranges == JsValue::TRUE {
        return Ok(exchanger.courier.range_source());
    }
    // A series from before the tie must stay readable. The engine refuses to draw from it.
    if exchanger.is_new_series(&series.name) {
        series.check_devices_apart(&exchanger.field)?;
    }
    // Another source could grant the numbers that head office grants to the other devices.
    if series.options.ranges
        && !series
            .options
            .by
            .iter()
            .any(|name| *name == *exchanger.field)
    {
        let message = "A connected store draws its ranges from head office, so set ranges: true.";
        return Err(Error::invalid(message));
    }
    Ok(ranges)
}

/// Makes a call that draws a number or adds a link. If the store lacked a device number, as just after a
/// wipe, the call waits for one try at getting it and is then made again. Inside a transaction it cannot wait.
pub async fn with_number<T>(
    handle: &Handle,
    is_joined: bool,
    call: impl AsyncFn() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut may_wait = !is_joined;
    loop {
        match (call().await, handle.exchanger.get()) {
            (Err(error), Some(exchanger)) if may_wait => {
                if !exchanger.may_have_mended(&error).await {
                    return Err(error);
                }
            }
            (outcome, _) => return outcome,
        }
        may_wait = false;
    }
}

fn exchanger(given: &Given) -> Read<Rc<Exchanger>> {
    let exchanger = given.handle()?.exchanger.get().cloned();
    exchanger.ok_or_else(|| Error::invalid("The store was not opened by connect."))
}
