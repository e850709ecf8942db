//! A tab's steps through an exchange, and the network between it and the server. No lock keeps the tabs
//! apart, so each may stand at any step for any time.

use std::rc::Rc;

use counterfoil::engine::Key;
use counterfoil::engine::sync::backfill;
use counterfoil::engine::sync::contact::Failure;
use counterfoil::engine::sync::exchange::{self, Answer, Next, Request};
use counterfoil::engine::sync::outgoing::{self, Outgoing};
use counterfoil::engine::sync::state::Problem;
use serde_json::Value;

use super::fleet::Fleet;
use super::till::{DEVICE_FIELD, Till};
use super::wire;

#[derive(Default)]
pub enum Tab {
    #[default]
    Idle,
    Surveyed(Vec<Key>),
    Read(Rc<Read>),
    Waiting(Rc<Try>),
}

pub struct Read {
    pub outgoing: Outgoing,
    /// How many of the books' events the log held, or `None` if the store had no number.
    pub events_logged: Option<usize>,
}

/// One request, with the answers that are on their way back. It has several if it arrived several times.
pub struct Try {
    pub till: u64,
    pub read: Rc<Read>,
    pub request: Request,
    pub json: Value,
    pub begun_at: u64,
    answers: std::cell::RefCell<Vec<Answer>>,
}

impl Fleet {
    /// Takes one tab one step further. Gives what is left to do if that ended an exchange.
    pub fn step_tab(&mut self, till: &mut Till, index: usize) -> Option<Next> {
        let (tab, next) = match std::mem::take(&mut till.tabs[index]) {
            Tab::Idle if till.state().is_backfilling && !self.one_in(4) => {
                (Tab::Surveyed(till.must(backfill::survey)), None)
            }
            Tab::Idle => (Tab::Read(self.gather(till)), None),
            Tab::Surveyed(keys) => {
                till.must(move |view| backfill::advance(view, &keys));
                (Tab::Idle, None)
            }
            Tab::Read(read) => (self.begin(till, read).map_or(Tab::Idle, Tab::Waiting), None),
            Tab::Waiting(sent) => match self.await_answer(&sent) {
                None => (Tab::Waiting(sent), None),
                Some(answer) => {
                    let next = Some(self.finish(till, &sent, answer));
                    let is_repeated = self.is_stormy && self.one_in(10);
                    (
                        if is_repeated {
                            Tab::Waiting(sent)
                        } else {
                            Tab::Idle
                        },
                        next,
                    )
                }
            },
        };
        till.tabs[index] = tab;
        next
    }

    /// Lets any one of the requests that are on their way arrive.
    pub fn deliver_late_request(&mut self) {
        if !self.in_flight.is_empty() {
            let sent = (self.in_flight).swap_remove(self.random.usize(..self.in_flight.len()));
            self.count("late request");
            self.deliver(&sent);
        }
    }

    /// Makes a new store ask for its number, as `connect` does before it resolves.
    pub fn connect(&mut self, till: &mut Till) {
        till.store.app_version = Some(1);
        let read = self.gather(till);
        till.tabs[0] = self.begin(till, read).map_or(Tab::Idle, Tab::Waiting);
    }

    fn gather(&mut self, till: &mut Till) -> Rc<Read> {
        let most_events = self.pick(&[1, 3, 32, 500]);
        let outgoing = till.must(move |view| outgoing::read(view, DEVICE_FIELD, most_events));
        let events_logged = (!till.state().needs_number).then_some(till.books.events.len());
        Rc::new(Read {
            outgoing,
            events_logged,
        })
    }

    fn begin(&mut self, till: &mut Till, read: Rc<Read>) -> Option<Rc<Try>> {
        let shared = read.clone();
        let request = till.must(move |view| exchange::begin(view, &shared.outgoing))?;
        let room = self.pick(&[2, 500, 500, 500]);
        let sent = Rc::new(Try {
            till: till.id,
            json: wire::request(&request, &read.outgoing, room),
            read,
            request,
            begun_at: self.steps,
            answers: Default::default(),
        });
        self.trace(|| format!("till {} begins {}", till.id, sent.json["turn"]));
        if self.is_lost() {
            self.in_flight
                .extend((self.random.bool()).then(|| sent.clone()));
        } else {
            self.deliver(&sent);
        }
        Some(sent)
    }

    fn deliver(&mut self, sent: &Rc<Try>) {
        if self.server.is_ahead(&sent.json) {
            self.note_return(sent);
        }
        let answer = wire::answer(&sent.json, &self.serve(&sent.json));
        self.truth.note_arrival(sent);
        if self.is_lost() {
            self.count("lost answer");
        } else {
            sent.answers.borrow_mut().push(answer);
        }
        if self.is_lost() {
            self.count("repeated request");
            self.in_flight.push(sent.clone());
        }
    }

    /// Gives `None` while the tab goes on waiting.
    fn await_answer(&mut self, sent: &Try) -> Option<Answer> {
        let answer = self.random.choice(sent.answers.borrow().iter()).cloned();
        answer.or_else(|| self.one_in(2).then_some(Answer::Failed(Failure::Offline)))
    }

    fn finish(&mut self, till: &mut Till, sent: &Rc<Try>, answer: Answer) -> Next {
        let (shared, taken) = (sent.clone(), answer.clone());
        let before = till.state();
        let next = till.must(move |view| {
            let sent = (&shared.request, &shared.read.outgoing);
            exchange::finish(view, DEVICE_FIELD, sent, &taken)
        });
        self.trace(|| {
            format!(
                "till {} takes {answer:?} for {}: {next:?}",
                till.id, sent.json["turn"]
            )
        });
        let has_given_up = before.contact.turn.number > 0 && till.state().contact.turn.number == 0;
        match &answer {
            Answer::Stale if has_given_up => self.assert_is_copy(till, &before),
            Answer::Stale => self.count("late stale answer"),
            Answer::Taken if has_given_up => self.count("number taken"),
            Answer::Accepted(accepted) => {
                if before.contact.log == sent.request.contact.log {
                    self.assert_all_reported(till, sent);
                }
                if accepted.received < sent.read.outgoing.after.map_or(0, |(seq, _)| seq) {
                    self.count("log sent again");
                }
                if !accepted.skips.is_empty() {
                    self.count("told to skip");
                }
            }
            _ => {}
        }
        // All copies of a retired device keep its number, since none may draw under it.
        if next == Next::Rest && till.state().problem != Some(Problem::Retired) {
            self.assert_is_alone(till, sent);
        }
        next
    }
}
