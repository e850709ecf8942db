//! The two writes of an exchange: the turn before the request, and the answer after it.
//!
//! The turn is stored before it is sent, and repeated until it is answered. So the server's latest turn is
//! always one of this store's, unless a copy of the store has taken another.

use super::contact::{Contact, Failure, give_up_number};
use super::event::CounterName;
use super::log::Log;
use super::outgoing::Outgoing;
use super::tie::{self, Standing};
use super::{renumbering, skips};
use crate::engine::series::hear_server_time;
use crate::engine::store::notice::Notice;
use crate::engine::{Ruling, View};

/// What a request says beside its events.
#[derive(Clone, Debug)]
pub struct Request {
    pub contact: Contact,
    pub is_retired: bool,
    /// Whether the turn has been sent before, perhaps by a copy that inherited it.
    pub is_repeat: bool,
    pub sent_at_ms: i64,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Accepted(Acceptance),
    /// The server has a later turn than the request's, or another one.
    Stale,
    /// A restored server has given the device's number to another store.
    Taken,
    Failed(Failure),
}

#[derive(Clone, Debug, Default)]
pub struct Acceptance {
    pub time_ms: i64,
    pub account: String,
    pub device: i64,
    pub received: i64,
    /// The highest `seq` of this log that any request in the device's name has delivered.
    pub delivered: i64,
    /// How many of the events the request had room for.
    pub events_sent: i64,
    pub is_retired: bool,
    pub is_outdated: bool,
    /// The counters that a copy has used, each with its last number.
    pub skips: Vec<(CounterName, i64)>,
}

/// What is left to do after an exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// All that the store held when the exchange began has been delivered.
    Rest,
    /// Events were delivered, and more are waiting.
    SendMore,
    /// Nothing was delivered, and the next exchange must follow at once.
    Again,
    /// The try failed, so the next should wait.
    BackOff,
}

/// Stores the turn to send. Gives `None` if `outgoing` was read before the store changed its log or number.
pub fn begin(view: &mut View, outgoing: &Outgoing) -> Ruling<Option<Request>> {
    let (mut contact, standing) = (Contact::get(view)?, tie::get(view)?.map(|tie| tie.standing));
    let has_number = standing.is_some_and(|standing| standing != Standing::Unnumbered);
    if contact.log != outgoing.log || has_number != outgoing.has_log {
        return Ok(None);
    }
    let is_repeat = contact.turn.is_unanswered;
    if !is_repeat {
        contact.take_turn(view);
        contact.save(view)?;
    }
    Ok(Some(Request {
        contact,
        is_retired: renumbering::is_retired(view)?,
        is_repeat,
        sent_at_ms: view.now(),
    }))
}

/// Takes the answer to `request`. `field` is the key field for the device's number, in case this is the
/// store's first.
pub fn finish(
    view: &mut View,
    field: &str,
    (request, outgoing): (&Request, &Outgoing),
    answer: &Answer,
) -> Ruling<Next> {
    let mut contact = Contact::get(view)?;
    // Another tab has had an answer to this turn, so this one says nothing of the store as it is now. In
    // particular, a request that only came late must not make the store pass for a copy.
    if contact.turn != request.contact.turn || contact.log != outgoing.log {
        return Ok(Next::Again);
    }
    let length = Log::get(view)?.length;
    match answer {
        // The server has events in this device's name that the store has never had. So a copy shares the
        // turn that this store has repeated, and has sold since.
        Answer::Accepted(accepted) if accepted.delivered > length && !accepted.is_retired => {
            renumbering::leave_to_original(view).map(|()| Next::Again)
        }
        Answer::Accepted(accepted) if contact.device.is_none_or(|own| own == accepted.device) => {
            accept(view, field, contact, (request, outgoing), accepted)
        }
        Answer::Stale => renumbering::leave_to_original(view).map(|()| Next::Again),
        Answer::Taken => give_up_number(view, false).map(|()| Next::Again),
        Answer::Accepted(_) | Answer::Failed(_) => {
            let failure = match answer {
                Answer::Failed(failure) => Some(*failure),
                _ => Some(Failure::Server),
            };
            if contact.failure != failure {
                contact.failure = failure;
                contact.save(view)?;
                view.notify(Notice::Exchanged);
            }
            Ok(Next::BackOff)
        }
    }
}

fn accept(
    view: &mut View,
    field: &str,
    mut contact: Contact,
    (request, outgoing): (&Request, &Outgoing),
    accepted: &Acceptance,
) -> Ruling<Next> {
    contact.turn.is_unanswered = false;
    contact.account = Some(accepted.account.clone());
    contact.device = Some(accepted.device);
    contact.heard_at_ms = Some(view.now());
    let version = view.app_version().unwrap_or(1);
    contact.outdated_through = match accepted.is_outdated {
        true => contact.outdated_through.max(version),
        false => contact.outdated_through.min(version - 1),
    };
    let next = match outgoing.has_log {
        true => note_delivery(view, &mut contact, outgoing, accepted),
        false => Next::Again,
    };
    contact.failure = (next == Next::BackOff).then_some(Failure::Server);
    contact.save(view)?;
    view.notify(Notice::Exchanged);
    hear_server_time(view, request.sent_at_ms, accepted.time_ms)?;

    // Copies that inherited an unanswered turn are all accepted when they repeat it. Only a new turn shows
    // that the number is this store's alone.
    if !outgoing.has_log && !request.is_repeat {
        renumbering::take_number(view, field, accepted.device)?;
    }
    for (counter, last) in &accepted.skips {
        skips::skip(view, counter, *last)?;
    }
    if accepted.is_retired {
        renumbering::retire(view)?;
    }
    Ok(match next {
        Next::Rest if request.is_repeat => Next::Again,
        next => next,
    })
}

fn note_delivery(
    view: &mut View,
    contact: &mut Contact,
    outgoing: &Outgoing,
    accepted: &Acceptance,
) -> Next {
    let after = outgoing.after.map_or(0, |(seq, _)| seq);
    let last_sent = after + accepted.events_sent.min(outgoing.events.len() as i64);
    let received = accepted.received.clamp(0, last_sent);
    if received < after {
        // The server has been restored from a backup, so the log is sent again from there.
        (contact.received, contact.reported) = (received, received);
        return Next::Again;
    }
    contact.received = received;
    contact.reported = contact.reported.max(outgoing.reported);
    for (_, key) in outgoing.replaced.iter().filter(|(seq, _)| *seq <= received) {
        view.delete(key.clone());
    }
    match received {
        // A server may stop early because it is slow, so only an exchange that delivers nothing has failed.
        _ if received == after && last_sent > after => Next::BackOff,
        _ if received < outgoing.length => Next::SendMore,
        _ => Next::Rest,
    }
}
