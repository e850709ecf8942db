//! `subscribe`, and the subscriptions behind live queries.

use std::rc::{Rc, Weak};

use js_sys::{Array, Function};
use wasm_bindgen::JsValue;

use super::methods::with_numbering;
use crate::api::binding::method::{Body, Given, Method, NO_OPTIONS, NOTHING, Target};
use crate::api::binding::reply::{self, Reply};
use crate::engine::Code;
use crate::engine::store::definitions::Kind;
use crate::engine::store::notice::Notice;
use crate::platform;
use crate::platform::error::caused;
use crate::platform::task::Returned;
use crate::runtime::{Audience, Event, Handle};

pub const METHODS: &[Method] = &[SUBSCRIBE, FOLLOW, UNSUBSCRIBE];

type Subscription = Weak<dyn Fn(Event)>;

const SUBSCRIBE: Method = Method {
    name: "db.subscribe",
    parameters: &["withNumbering", "listener"],
    options: NO_OPTIONS,
    body: Body::Now(|given| subscribe(given, Audience::App)),
};

const FOLLOW: Method = Method {
    name: "db.follow",
    parameters: &["withNumbering", "listener"],
    options: NO_OPTIONS,
    body: Body::Now(|given| subscribe(given, Audience::LiveQuery)),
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

fn subscribe(given: &Given, audience: Audience) -> Returned {
    let (handle, listener) = (given.handle()?, given.argument("listener").function()?);
    let subscriber = subscriber(Rc::downgrade(&handle), listener, with_numbering(given));
    let subscription: Subscription = Rc::downgrade(&subscriber);
    if handle.life.is_open() {
        handle.life.events.subscribe_as(audience, subscriber);
    }
    Ok(Target::of(&handle, subscription))
}

fn subscriber(handle: Weak<Handle>, listener: Function, with_numbering: bool) -> Rc<dyn Fn(Event)> {
    Rc::new(move |event| {
        let Some(change) = change(event, with_numbering) else {
            return;
        };
        let Err(thrown) = listener.call1(&JsValue::UNDEFINED, &change) else {
            return;
        };
        platform::log_error(&thrown);
        // Do not report a listener that threw on an error event. The report is itself an error event, so
        // this would loop for ever.
        if let (false, Some(handle)) = (matches!(event, Event::Error(_)), handle.upgrade()) {
            let message = "A listener given to subscribe threw.";
            handle
                .life
                .events
                .report(&caused(Code::InvalidArgument, message, thrown));
        }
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
