//! `open`, `destroy` and the `Counterfoil` handle.

use std::cell::OnceCell;
use std::rc::{Rc, Weak};

use js_sys::{Array, Function};
use wasm_bindgen::JsValue;

use super::status;
use crate::api::binding::argument::{Argument, Fields, Read};
use crate::api::binding::method::{
    Body, Given, Method, NO_OPTIONS, NOTHING, OptionNames, Target, task,
};
use crate::api::binding::reply::Reply;
use crate::api::binding::{defaults, reply};
use crate::api::queue::arguments as queue_arguments;
use crate::engine::Code;
use crate::engine::limits::NAME_LENGTH;
use crate::engine::queue::Spec;
use crate::engine::store::header::Kind;
use crate::engine::store::notice::Notice;
use crate::platform::error::caused;
use crate::platform::store::{RawTransaction, Source};
use crate::platform::{self, Held, Holding};
use crate::runtime::{self, Event, Handle, Settings, commit};

pub const METHODS: &[Method] = &[
    OPEN,
    DESTROY,
    QUEUE,
    TRANSACTION,
    SUBSCRIBE,
    UNSUBSCRIBE,
    STATUS,
    IDLE,
    CLOSE,
];

/// `wrap` is `(target, id) => Counterfoil`.
const OPEN: Method = Method {
    name: "open",
    parameters: &["wrap", "name"],
    options: OptionNames::Always(&[
        "durability",
        "busyTimeoutMs",
        "unresponsiveAfterMs",
        "trustClock",
        "onCreate",
        "connection",
    ]),
    body: Body::Unguarded(|given| {
        let (source, settings) = (source(given)?, settings(&given.options)?);
        let (wrap, on_create) = (
            given.argument("wrap").function()?,
            callback(given, "onCreate")?,
        );
        task(async move {
            // `onCreate` gets the very object that `open` gives.
            let wrapped = OnceCell::new();
            let wrap = |handle: &Rc<Handle>| {
                let id = handle.committer.store_id().into();
                let make = || wrap.call2(&JsValue::UNDEFINED, &Target::of(handle, ()), &id);
                wrapped.get_or_init(make).clone()
            };
            let on_create = on_create.map(|on_create| {
                move |handle: &Rc<Handle>| on_create.call1(&JsValue::UNDEFINED, &wrap(handle)?)
            });
            wrap(
                &runtime::open(
                    source,
                    settings,
                    on_create.as_ref().map(|on_create| on_create as _),
                )
                .await?,
            )
        })
    }),
};

const DESTROY: Method = Method {
    name: "destroy",
    parameters: &["name"],
    options: OptionNames::Always(&["connection"]),
    body: Body::Unguarded(|given| {
        let source = source(given)?;
        task(async move {
            runtime::destroy(source).await?;
            NOTHING
        })
    }),
};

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

type Subscription = Weak<dyn Fn(Event)>;

const SUBSCRIBE: Method = Method {
    name: "db.subscribe",
    parameters: &["withNumbering", "listener"],
    options: NO_OPTIONS,
    body: Body::Now(|given| {
        let handle = given.handle()?;
        let subscriber = subscriber(
            Rc::downgrade(&handle),
            given.argument("listener").function()?,
            with_numbering(given),
        );
        let subscription: Subscription = Rc::downgrade(&subscriber);
        if handle.life.is_open() {
            handle.life.events.subscribe(subscriber);
        }
        Ok(Target::of(&handle, subscription))
    }),
};

const UNSUBSCRIBE: Method = Method {
    name: "unsubscribe",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Now(|given| {
        given
            .handle()?
            .life
            .events
            .unsubscribe(&*given.subject::<Subscription>()?);
        NOTHING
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
                true => runtime::close_everywhere(&handle).await,
                false => handle.close().await,
            }
            NOTHING
        })
    }),
};

/// The queue entry tells nothing of sequences and series, even where a quick build lends it this wasm.
fn with_numbering(given: &Given) -> bool {
    cfg!(feature = "numbering") && given.argument("withNumbering").value.is_truthy()
}

fn subscriber(handle: Weak<Handle>, listener: Function, with_numbering: bool) -> Rc<dyn Fn(Event)> {
    let held = Held::new(Holding::Subscriber, &listener);
    Rc::new(move |event| {
        let _held = &held;
        let Some(change) = change(event, with_numbering) else {
            return;
        };
        let Err(thrown) = listener.call1(&JsValue::UNDEFINED, &change) else {
            return;
        };
        platform::log_error(&thrown);
        // Telling of a failure to hear of a failure would never end.
        if let (false, Some(handle)) = (matches!(event, Event::Error(_)), handle.upgrade()) {
            let message = "A listener given to subscribe threw.";
            handle
                .life
                .events
                .report(&caused(Code::InvalidArgument, message, thrown));
        }
    })
}

/// An option that is a function, with the options as its `this`.
fn callback(given: &Given, name: &'static str) -> Read<Option<Function>> {
    let callback = given.options.read(name, Argument::function)?;
    Ok(callback.map(|callback| callback.bind0(given.options.object())))
}

fn source(given: &Given) -> Read<Source> {
    let name = given.argument("name").label(NAME_LENGTH)?;
    Ok(callback(given, "connection")?.map_or(Source::Own(name), Source::App))
}

fn settings(options: &Fields) -> Read<Settings> {
    let usual = Settings::default();
    let is_strict = options.read("durability", |durability| {
        Ok(durability.choice(&["strict", "default"])? == 0)
    })?;
    Ok(Settings {
        is_strict: is_strict.unwrap_or(usual.is_strict),
        trusts_clock: options.flag("trustClock")?,
        busy_timeout_ms: options
            .read("busyTimeoutMs", Argument::timeout_ms)?
            .unwrap_or(usual.busy_timeout_ms),
        unresponsive_after_ms: options
            .read("unresponsiveAfterMs", Argument::timeout_ms)?
            .unwrap_or(usual.unresponsive_after_ms),
    })
}

fn change(event: Event, with_numbering: bool) -> Option<JsValue> {
    let of_type = |kind: &str| Reply::new().text("type", kind);
    let change = match event {
        Event::Error(error) => of_type("error").with("error", error.clone().into()),
        Event::Halted | Event::Resumed if !with_numbering => return None,
        Event::Halted => of_type("halted"),
        Event::Resumed => of_type("resumed"),
        Event::Notice(
            Notice::Changed {
                kind: Kind::Sequence | Kind::Series | Kind::Chain,
                ..
            }
            | Notice::RangeLow { .. },
        ) if !with_numbering => return None,
        Event::Notice(Notice::Changed { kind, name }) => {
            let kind = match kind {
                Kind::Sequence => "sequence",
                Kind::Series => "series",
                Kind::Queue => "queue",
                Kind::Chain => "chain",
                Kind::Unknown(_) => return None,
            };
            of_type(kind).text("name", name)
        }
        Event::Notice(Notice::Recovered { queue, ids }) => {
            let ids: Array = ids.iter().map(|&id| reply::number(id)).collect();
            of_type("recovered")
                .text("name", queue)
                .with("ids", ids.into())
        }
        Event::Notice(Notice::RangeLow {
            name,
            key,
            remaining,
        }) => of_type("rangeLow")
            .text("name", name)
            .with("key", reply::key(key))
            .number("remaining", *remaining),
        Event::Notice(_) => return None,
    };
    Some(change.into())
}
