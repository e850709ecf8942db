//! A connected till, with answers written by each test. The simulator has the model of a whole server.

use std::rc::Rc;

use counterfoil::engine::sync::backfill;
pub use counterfoil::engine::sync::contact::Failure;
use counterfoil::engine::sync::event::{Content, Event};
use counterfoil::engine::sync::exchange::{self, Request};
pub use counterfoil::engine::sync::exchange::{Acceptance, Answer, Next};
use counterfoil::engine::sync::outgoing::{self, Outgoing};
pub use counterfoil::engine::sync::state::{Problem, State};

use crate::chains::support::text;
pub use crate::device_keys::support::*;

pub type Sent = Rc<(Request, Outgoing)>;

/// Device 1, with the series "R" by device.
pub fn connected() -> Books {
    let mut books = till(&["device"]);
    books.register(1);
    books
}

impl Books {
    pub fn register(&mut self, device: i64) {
        self.store.app_version.get_or_insert(1);
        let sent = self.send();
        self.accept_with(&sent, |answer| answer.device = device);
    }

    pub fn sell(&mut self) -> String {
        sell(self, &["*"]).unwrap()
    }

    pub fn state(&mut self) -> State {
        self.store.run(State::read).unwrap()
    }

    /// One step of the backfill. Gives true once it has ended.
    pub fn backfill(&mut self) -> bool {
        let surveyed = self.store.run(backfill::survey).unwrap();
        let advance =
            move |view: &mut counterfoil::engine::View| backfill::advance(view, &surveyed);
        self.store.run(advance).unwrap()
    }

    pub fn send(&mut self) -> Sent {
        self.send_at_most(500)
    }

    pub fn send_at_most(&mut self, events: i64) -> Sent {
        while !self.backfill() {}
        let outgoing = self
            .store
            .run(move |view| outgoing::read(view, "device", events));
        let (outgoing, read) = outgoing.map(|read| (read.clone(), read)).unwrap();
        let request = self.store.run(move |view| exchange::begin(view, &read));
        Rc::new((request.unwrap().unwrap(), outgoing))
    }

    pub fn answer(&mut self, sent: &Sent, answer: Answer) -> Next {
        let sent = sent.clone();
        (self.store)
            .run(move |view| exchange::finish(view, "device", (&sent.0, &sent.1), &answer))
            .unwrap()
    }

    pub fn accept(&mut self, sent: &Sent) -> Next {
        self.accept_with(sent, |_| {})
    }

    /// Answers as a server that stores all that was sent, but for what `change` does.
    pub fn accept_with(&mut self, sent: &Sent, change: impl FnOnce(&mut Acceptance)) -> Next {
        let (request, outgoing) = &**sent;
        let events_sent = outgoing.events.len() as i64;
        let mut answer = Acceptance {
            time_ms: self.store.now_ms,
            account: "shop".into(),
            device: request.contact.device.unwrap_or(1),
            received: outgoing.after.map_or(0, |(seq, _)| seq) + events_sent,
            events_sent,
            ..Acceptance::default()
        };
        change(&mut answer);
        self.answer(sent, Answer::Accepted(answer))
    }

    /// One exchange that succeeds. Gives its events.
    pub fn deliver(&mut self) -> Vec<String> {
        let sent = self.send();
        self.accept(&sent);
        events(&sent)
    }
}

pub fn events(sent: &Sent) -> Vec<String> {
    sent.1.events.iter().map(describe).collect()
}

/// The numbers that a request reports, as in "1..3", or "1..3 of 2" for another device's.
pub fn drawn(sent: &Sent) -> Vec<String> {
    let runs = sent.1.drawn.iter();
    runs.map(|run| {
        let of = run.of.map_or(String::new(), |of| format!(" of {of}"));
        format!("{}..{}{of}", run.from, run.to)
    })
    .collect()
}

fn describe(event: &Event) -> String {
    match &event.content {
        Content::Document(sent) => {
            let (document, data) = (&sent.found.document, text(&sent.found.data));
            let void = document.voided.as_ref().map_or("", |_| " void");
            let link = sent.link.as_ref();
            let link = link.map_or(String::new(), |sent| format!(" #{}", sent.link.seq));
            format!("{:?} {} ({data}){void}{link}", sent.kind, document.text)
        }
        Content::Link(sent) => format!("Link #{} ({})", sent.link.seq, text(&sent.link.data)),
        Content::Grant { last, .. } => format!("Grant {last}"),
        Content::Lost => "Lost".into(),
    }
}
