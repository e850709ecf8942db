//! A model of head office for one account, written from docs/reference/protocol.md. It takes and gives the
//! protocol's JSON, so that the same requests can be put to the real server.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

/// The JSON text of a counter's `series`, `key` and `period`.
pub type Counter = String;
pub type Number = (Counter, i64);

#[derive(Clone, Default)]
pub struct Server {
    pub devices: BTreeMap<i64, Device>,
    /// The documents under each number, in the order of their arrival. All but the first are doubles.
    pub documents: BTreeMap<Number, Vec<Held>>,
    /// The device and the [`label`] of each call of `onEvent` that did not throw.
    pub heard: Vec<(i64, String)>,
    /// The highest number that has been granted of each counter.
    pub granted: BTreeMap<Counter, i64>,
    /// Whether a device has been ahead of its turns. The real server then leaves a gap in its numbers.
    pub suspects_restore: bool,
    /// The numbers that a forgotten device may have, which no new device gets.
    reserved: BTreeSet<i64>,
    /// By device and counter, the last number that a copy has used. Once the device has been told, this also
    /// has the turn that will prove that it has heard.
    skips: BTreeMap<(i64, Counter), (i64, Option<i64>)>,
    /// The `log`, `seq` and `stamp` of each event.
    events: BTreeSet<String>,
    /// As JSON.
    links: BTreeSet<String>,
    /// By device and `requestId`.
    ranges: BTreeMap<(i64, String), Value>,
}

#[derive(Clone, Default)]
pub struct Device {
    pub copy_of: Option<i64>,
    pub is_retired: bool,
    pub drawn: BTreeSet<Number>,
    claim: Value,
    turn: i64,
    token: Value,
    log: Value,
    delivered: i64,
}

#[derive(Clone)]
pub struct Held {
    pub doc: Value,
    pub device: i64,
    origin: Value,
    has_had_void: bool,
    has_had_erasure: bool,
}

impl Server {
    /// Gives the answer, or null for HTTP 409. `onEvent` throws for the events with the label `refused`.
    pub fn answer(&mut self, request: &Value, refused: Option<&str>) -> Value {
        match request.get("range") {
            Some(range) => self.grant(request, range),
            None => self.exchange(request, refused),
        }
    }

    pub fn missing(&self, device: &Device) -> Vec<Number> {
        let has_not_arrived = |number: &&Number| !self.documents.contains_key(number);
        device
            .drawn
            .iter()
            .filter(has_not_arrived)
            .cloned()
            .collect()
    }

    /// Whether a request's turn lies beyond its device's next one, which only a restore can bring about.
    pub fn is_ahead(&self, request: &Value) -> bool {
        let device = self.devices.get(&self.device_of(request));
        device.is_some_and(|device| device.claim == request["claim"] && device.is_behind(request))
    }

    fn exchange(&mut self, request: &Value, refused: Option<&str>) -> Value {
        if request["device"].is_null() {
            self.reserved.extend(request["copyOf"].as_i64());
        } else {
            self.reserved
                .extend(self.highest_device() + 1..whole(&request["device"]));
        }
        let number = self.device_of(request);
        let device = self.devices.entry(number).or_insert_with(|| Device {
            claim: request["claim"].clone(),
            copy_of: request["copyOf"].as_i64(),
            ..Device::default()
        });
        if device.claim != request["claim"] {
            return json!({ "verdict": "taken" });
        }
        let turn = &request["turn"];
        let is_repeat = turn["token"] == device.token;
        let is_accepted = match whole(&turn["number"]) - device.turn {
            ..0 => false,
            0 => is_repeat,
            1 => turn["previous"] == device.token,
            _ => true,
        };
        if !is_accepted && !device.is_retired {
            return json!({ "verdict": "stale" });
        }
        self.suspects_restore |= device.is_behind(request);
        (device.turn, device.token) = (whole(&turn["number"]), turn["token"].clone());
        if device.log != request["log"] {
            (device.log, device.delivered) = (request["log"].clone(), 0);
        }
        device.is_retired |= request["retired"] == true;

        let delivered = device.delivered;
        let received = self.deliver(number, request, refused);
        let skip = self.tell_skips(number, is_repeat);
        json!({
            "verdict": "accepted",
            "device": number,
            "received": received,
            "delivered": delivered,
            "retired": self.devices[&number].is_retired,
            "skip": skip,
        })
    }

    /// The device that a request names, or has asked for before, or is to get.
    fn device_of(&self, request: &Value) -> i64 {
        let mut devices = self.devices.iter();
        let claimed = devices.find(|(_, device)| device.claim == request["claim"]);
        let is_free =
            |number: &i64| !self.devices.contains_key(number) && !self.reserved.contains(number);
        (request["device"].as_i64())
            .or(claimed.map(|(&number, _)| number))
            .or(request["wanted"].as_i64().filter(is_free))
            .unwrap_or(self.highest_device() + 1)
    }

    fn highest_device(&self) -> i64 {
        *self
            .devices
            .keys()
            .chain(&self.reserved)
            .max()
            .unwrap_or(&0)
    }

    /// A device that repeats a turn may yet take the earlier answer, so only its next but one proves anything.
    fn tell_skips(&mut self, device: i64, is_repeat: bool) -> Vec<Value> {
        let (turn, mut told) = (self.devices[&device].turn, Vec::new());
        for ((_, counter), (last, heard_by)) in
            self.skips.iter_mut().filter(|((of, _), _)| *of == device)
        {
            if turn < *heard_by.get_or_insert(turn + 1 + i64::from(is_repeat)) {
                let mut skip: Value = counter.parse().unwrap();
                skip["last"] = json!(last);
                told.push(skip);
            } else {
                *last = 0;
            }
        }
        told
    }

    /// Gives `received`.
    fn deliver(&mut self, device: i64, request: &Value, refused: Option<&str>) -> i64 {
        let name =
            |event: &Value| format!("{} {} {}", request["log"], event["seq"], event["stamp"]);
        let after = &request["after"];
        let mut received = after["seq"].as_i64().unwrap_or(0);
        if !after.is_null() && !self.events.contains(&name(after)) {
            let delivered = self.devices[&device].delivered;
            return if delivered < received { delivered } else { 0 };
        }
        for run in items(&request["drawn"]) {
            self.note_drawn(device, run);
        }
        for event in items(&request["events"]) {
            if !self.events.contains(&name(event)) {
                let news = self.news(event).map(|kind| label(kind, event));
                if news.is_some() && news.as_deref() == refused {
                    break;
                }
                self.heard.extend(news.map(|label| (device, label)));
                self.store(device, event);
                self.events.insert(name(event));
            }
            received = whole(&event["seq"]);
        }
        let device = self.devices.get_mut(&device).unwrap();
        device.delivered = device.delivered.max(received);
        received
    }

    fn note_drawn(&mut self, device: i64, run: &Value) {
        let (counter, last) = (counter(run), whole(&run["to"]));
        let numbers = (whole(&run["from"])..=last).map(|number| (counter.clone(), number));
        self.devices.get_mut(&device).unwrap().drawn.extend(numbers);
        let Some(of) = run["of"].as_i64().filter(|&of| of != device) else {
            return;
        };
        self.reserved.insert(of);
        let skip = self.skips.entry((of, counter)).or_default();
        *skip = (last.max(skip.0), None);
    }

    /// The kind under which `onEvent` hears of an event that is not held yet, if it does.
    fn news<'a>(&self, event: &'a Value) -> Option<&'a str> {
        let doc = &event["doc"];
        let held = event.get("doc").and_then(|doc| {
            let mut same_number = self.documents.get(&number(doc))?.iter();
            same_number.find(|held| held.origin == event["origin"])
        });
        match (text(&event["kind"]), held) {
            ("issue", Some(held)) if held.lacks_erasure(doc) => Some("erase"),
            ("issue", Some(held)) if held.lacks_amendment(doc) => Some("amend"),
            ("grant" | "lost", _) | ("issue", Some(_)) => None,
            ("void", Some(held)) if held.has_had_void => None,
            ("erase", Some(held)) if held.has_had_erasure => None,
            ("append", _) if self.links.contains(&event["link"].to_string()) => None,
            (kind, _) => Some(kind),
        }
    }

    fn store(&mut self, device: i64, event: &Value) {
        self.links.extend(event.get("link").map(Value::to_string));
        if let Some(granted) = event.get("counter") {
            let last = self.granted.entry(counter(granted)).or_default();
            *last = whole(&granted["last"]).max(*last);
        }
        let Some(doc) = event.get("doc") else { return };
        let same_number = self.documents.entry(number(doc)).or_default();
        let is_same = |held: &Held| held.origin == event["origin"];
        if !same_number.iter().any(is_same) {
            same_number.push(Held {
                doc: doc.clone(),
                device,
                origin: event["origin"].clone(),
                has_had_void: false,
                has_had_erasure: false,
            });
        }
        let held = same_number.iter_mut().find(|held| is_same(held)).unwrap();
        held.take(text(&event["kind"]), doc);
    }

    fn grant(&mut self, request: &Value, range: &Value) -> Value {
        let device = self.devices.get(&whole(&request["device"]));
        if !device.is_some_and(|device| device.claim == request["claim"] && !device.is_retired) {
            return Value::Null;
        }
        let granted = self
            .ranges
            .entry((whole(&request["device"]), range["requestId"].to_string()));
        let granted = granted.or_insert_with(|| {
            let last = self.granted.entry(counter(range)).or_default();
            let from = *last + 1;
            *last += whole(&range["size"]);
            json!({ "from": from, "to": *last })
        });
        json!({ "range": granted })
    }
}

impl Device {
    /// A retired device's turn proves nothing, since a late request can set it back.
    fn is_behind(&self, request: &Value) -> bool {
        !self.is_retired && whole(&request["turn"]["number"]) > self.turn + 1
    }
}

impl Held {
    fn take(&mut self, kind: &str, doc: &Value) {
        let is_erased = !self.doc["erased"].is_null();
        self.has_had_void |= kind == "void";
        match kind {
            "issue" => {
                if self.lacks_amendment(doc) {
                    self.take("amend", doc);
                }
                if self.lacks_erasure(doc) {
                    self.take("erase", doc);
                }
            }
            "void" if self.doc["voided"].is_null() => self.doc["voided"] = doc["voided"].clone(),
            "void" if is_misdated(doc) => self.doc["voided"]["misdated"] = json!(true),
            "amend" if !self.has_later_amendment(doc) => {
                for part in ["data", "personal"] {
                    if !(is_erased && self.doc[part].is_null()) {
                        self.doc[part] = doc[part].clone();
                    }
                }
                self.doc["amended"] = doc["amended"].clone();
            }
            "erase" => {
                for part in ["data", "personal"] {
                    if doc[part].is_null() {
                        self.doc[part] = Value::Null;
                    }
                }
                self.doc["erased"] = doc["erased"].clone();
                self.has_had_erasure = true;
            }
            _ => {}
        }
    }

    fn lacks_amendment(&self, doc: &Value) -> bool {
        doc["amended"]["count"].as_i64() > self.doc["amended"]["count"].as_i64()
    }

    fn has_later_amendment(&self, doc: &Value) -> bool {
        let (held, sent) = (&self.doc["amended"], &doc["amended"]);
        held["count"].as_i64() > sent["count"].as_i64()
            && held["at"].as_str() >= sent["at"].as_str()
    }

    fn lacks_erasure(&self, doc: &Value) -> bool {
        let keeps = |part| doc[part].is_null() && !self.doc[part].is_null();
        !doc["erased"].is_null()
            && (self.doc["erased"].is_null() || keeps("data") || keeps("personal"))
    }
}

/// A kind, with the event's document's ref or its link's data. The simulated apps never reuse either.
pub fn label(kind: &str, event: &Value) -> String {
    match event["doc"]["ref"].as_str() {
        Some(reference) => format!("{kind} {reference}"),
        None => format!("{kind} {}", event["link"]["data"]),
    }
}

pub fn counter(named: &Value) -> Counter {
    json!({ "series": named["series"], "key": named["key"], "period": named["period"] }).to_string()
}

pub fn number(doc: &Value) -> Number {
    (counter(doc), whole(&doc["number"]))
}

pub fn is_misdated(doc: &Value) -> bool {
    doc["voided"]["misdated"] == true
}

#[track_caller]
pub fn whole(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
