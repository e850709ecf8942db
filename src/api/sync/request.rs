//! An exchange's request, and the store's state, as the package gets them.

use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};

use crate::api::binding::reply::{self, Reply, number, optional_date};
use crate::api::chain::app_functions;
use crate::api::series::methods::document;
use crate::engine::chain::SentLink;
use crate::engine::sync::contact::{Contact, Token};
use crate::engine::sync::event::{Content, CounterName, Event};
use crate::engine::sync::exchange::Request;
use crate::engine::sync::log::EventKind;
use crate::engine::sync::outgoing::{Drawn, Outgoing};
use crate::engine::sync::state::{Problem, State};
use crate::platform::value::from_opaque;

/// The fields of docs/reference/protocol.md, but for those that the package adds to each try.
pub fn exchange(request: &Request, outgoing: &Outgoing, version: i64) -> Reply {
    let contact = &request.contact;
    let turn = Reply::new()
        .number("number", contact.turn.number)
        .with("token", token(contact.turn.token))
        .with(
            "previous",
            contact.turn.previous.map_or(JsValue::NULL, token),
        );
    let after = (outgoing.after).map(|(seq, stamp)| place(seq, stamp).into());
    let events: Array = outgoing.events.iter().map(event).collect();
    let drawn: Array = outgoing.drawn.iter().map(drawn).collect();
    identity(contact)
        .number("version", version)
        .with("turn", turn.into())
        .with("log", token(contact.log))
        .with("wanted", number_or_null(outgoing.wanted))
        .with("copyOf", number_or_null(contact.copy_of))
        .with("retired", request.is_retired.into())
        .with("after", after.unwrap_or(JsValue::NULL))
        .with("events", events.into())
        .with("drawn", drawn.into())
}

/// `Shown` in pkg/src/host.ts.
pub fn state(state: &State) -> Reply {
    let identity = (!state.needs_number).then(|| identity(&state.contact).into());
    Reply::new()
        .text("id", &state.store_id)
        .maybe("device", state.device.map(number))
        .maybe("identity", identity)
        .number("unsent", state.unsent)
        .with("lastContactAt", optional_date(state.last_contact_at_ms))
        .text_or_null("problem", &state.problem.map(Problem::as_str))
}

fn identity(contact: &Contact) -> Reply {
    Reply::new()
        .text_or_null("account", &contact.account)
        .with("device", number_or_null(contact.device))
        .with("claim", token(contact.claim))
}

fn event(event: &Event) -> Reply {
    let reply = place(event.seq, event.stamp).number("version", event.version);
    match &event.content {
        Content::Document(sent) => {
            let kind = match sent.kind {
                EventKind::Void => "void",
                EventKind::Amend => "amend",
                EventKind::Erase => "erase",
                _ => "issue",
            };
            reply
                .text("kind", kind)
                .with("doc", document(&sent.found))
                .text("origin", &sent.origin)
                .maybe("link", sent.link.as_ref().map(link))
        }
        Content::Link(sent) => (reply.text("kind", sent.link.kind.name())).with("link", link(sent)),
        Content::Grant { counter, last } => {
            let counter = counter_name(counter).number("last", *last);
            reply.text("kind", "grant").with("counter", counter.into())
        }
        Content::Lost => reply.text("kind", "lost"),
    }
}

fn link(sent: &SentLink) -> JsValue {
    let previous = (sent.previous.as_ref()).map_or(JsValue::NULL, |value| from_opaque(Some(value)));
    (app_functions::link(&sent.link).unchecked_into::<Reply>())
        .text("chain", &sent.chain)
        .with("default", sent.is_default.into())
        .with("previous", previous)
        .into()
}

fn drawn(drawn: &Drawn) -> Reply {
    counter_name(&drawn.counter)
        .number("from", drawn.from)
        .number("to", drawn.to)
        .with("of", number_or_null(drawn.of))
}

fn counter_name(counter: &CounterName) -> Reply {
    Reply::new()
        .text("series", &counter.series)
        .with("key", reply::key(&counter.key))
        .text_or_null("period", &counter.period)
}

fn place(seq: i64, stamp: u64) -> Reply {
    Reply::new()
        .number("seq", seq)
        .number("stamp", stamp as i64)
}

fn token([high, low]: Token) -> JsValue {
    format!("{high:016x}{low:016x}").into()
}

fn number_or_null(value: Option<i64>) -> JsValue {
    value.map_or(JsValue::NULL, number)
}
