//! The protocol's JSON, which `src/api/sync` writes and reads in a browser. The app's values are numbers.

use counterfoil::engine::chain::SentLink;
use counterfoil::engine::document::{Correction, Personal};
use counterfoil::engine::series::Found;
use counterfoil::engine::sync::contact::{Contact, Token};
use counterfoil::engine::sync::event::{Content, CounterName, Event};
use counterfoil::engine::sync::exchange::{Acceptance, Answer, Request};
use counterfoil::engine::sync::outgoing::{Drawn, Outgoing};
use counterfoil::engine::{Opaque, Part};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::server::{items, text, whole};

/// A request that has room for `room` events.
pub fn request(request: &Request, outgoing: &Outgoing, room: usize) -> Value {
    let contact = &request.contact;
    let turn = contact.turn;
    json!({
        "device": contact.device,
        "claim": token(contact.claim),
        "version": 1,
        "time": request.sent_at_ms,
        "turn": { "number": turn.number, "token": token(turn.token), "previous": turn.previous.map(token) },
        "log": token(contact.log),
        "wanted": outgoing.wanted,
        "copyOf": contact.copy_of,
        "retired": request.is_retired,
        "after": outgoing.after.map(|(seq, stamp)| json!({ "seq": seq, "stamp": stamp })),
        "events": outgoing.events.iter().take(room).map(event).collect::<Value>(),
        "drawn": outgoing.drawn.iter().map(drawn).collect::<Value>(),
    })
}

pub fn range_request(contact: &Contact, series: &str, id: &str, size: i64) -> Value {
    let range = json!({
        "series": series, "key": {}, "period": null, "size": size, "requestId": id, "storeId": "simulated",
    });
    json!({ "device": contact.device, "claim": token(contact.claim), "range": range })
}

/// Reads the model's answer to `request`. The two clocks agree.
pub fn answer(request: &Value, answer: &Value) -> Answer {
    match text(&answer["verdict"]) {
        "stale" => Answer::Stale,
        "taken" => Answer::Taken,
        _ => Answer::Accepted(Acceptance {
            time_ms: whole(&request["time"]),
            account: "shop".into(),
            device: whole(&answer["device"]),
            received: whole(&answer["received"]),
            delivered: whole(&answer["delivered"]),
            events_sent: items(&request["events"]).len() as i64,
            is_retired: answer["retired"] == true,
            is_outdated: false,
            skips: items(&answer["skip"]).iter().map(skip).collect(),
        }),
    }
}

pub fn document(found: &Found) -> Value {
    let (document, corrections) = (&found.document, &found.document.corrections);
    let voided = document.voided.as_ref().map(|voided| {
        let act = json!({ "reason": voided.reason, "at": time(voided.at_ms) });
        with(act, "misdated", voided.is_misdated.then_some(json!(true)))
    });
    let amended = (corrections.amended.as_ref())
        .map(|amended| with(act(amended), "count", Some(json!(corrections.amendments))));
    let erased = match &found.personal {
        Personal::Erased(erased) => Some(erased),
        _ => corrections.erased.as_ref(),
    };
    let doc = json!({
        "series": document.series,
        "key": key(&document.key),
        "period": document.period,
        "number": document.number,
        "text": document.text,
        "date": document.date,
        "issuedAt": time(document.issued_at_ms),
        "ref": document.reference,
        "voided": voided,
    });
    let doc = with(doc, "data", found.data.as_ref().map(value));
    let doc = with(doc, "personal", found.personal.value().map(value));
    with(with(doc, "amended", amended), "erased", erased.map(act))
}

fn event(event: &Event) -> Value {
    let mut fields = match &event.content {
        Content::Document(sent) => {
            let kind = format!("{:?}", sent.kind).to_lowercase();
            let fields =
                json!({ "kind": kind, "doc": document(&sent.found), "origin": sent.origin });
            with(fields, "link", sent.link.as_ref().map(link))
        }
        Content::Link(sent) => json!({ "kind": sent.link.kind.name(), "link": link(sent) }),
        Content::Grant { counter, last } => {
            json!({ "kind": "grant", "counter": with(counter_name(counter), "last", Some(json!(last))) })
        }
        Content::Lost => json!({ "kind": "lost" }),
    };
    fields["seq"] = json!(event.seq);
    fields["stamp"] = json!(event.stamp);
    fields["version"] = json!(event.version);
    fields
}

fn link(sent: &SentLink) -> Value {
    let link = &sent.link;
    let fields = json!({
        "chain": sent.chain,
        "key": key(&link.key),
        "seq": link.seq,
        "at": time(link.at_ms),
        "kind": link.kind.name(),
        "doc": null,
        "default": sent.is_default,
        "previous": sent.previous.as_ref().map(value),
    });
    let fields = with(fields, "data", link.data.as_ref().map(value));
    with(fields, "value", link.value.as_ref().map(value))
}

fn drawn(drawn: &Drawn) -> Value {
    let mut run = counter_name(&drawn.counter);
    (run["from"], run["to"], run["of"]) = (json!(drawn.from), json!(drawn.to), json!(drawn.of));
    run
}

fn skip(skip: &Value) -> (CounterName, i64) {
    let fields = skip["key"].as_object().unwrap().iter();
    let counter = CounterName {
        series: text(&skip["series"]).into(),
        key: (fields.map(|(name, value)| (name.clone(), Part::Number(whole(value))))).collect(),
        period: skip["period"].as_str().map(Into::into),
    };
    (counter, whole(&skip["last"]))
}

fn counter_name(counter: &CounterName) -> Value {
    json!({ "series": counter.series, "key": key(&counter.key), "period": counter.period })
}

fn key(fields: &[(String, Part)]) -> Value {
    let field = |(name, part): &(String, Part)| match part {
        Part::Number(number) => (name.clone(), json!(number)),
        Part::Text(text) => (name.clone(), json!(text)),
    };
    fields.iter().map(field).collect()
}

fn act(done: &Correction) -> Value {
    json!({ "reason": done.reason, "at": time(done.at_ms) })
}

fn value(value: &Opaque) -> Value {
    json!(value.downcast_ref::<u64>().unwrap())
}

fn time(at_ms: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(at_ms).unwrap())
}

fn token([high, low]: Token) -> String {
    format!("{high:016x}{low:016x}")
}

fn with(mut object: Value, name: &str, value: Option<Value>) -> Value {
    if let Some(value) = value {
        object[name] = value;
    }
    object
}
