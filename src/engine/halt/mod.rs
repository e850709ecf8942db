//! A halt: while it lasts, nothing in the store draws a number or adds a link.

pub mod mark;

use super::limits::{HALTS_KEPT, REASON_LENGTH, check_length};
use super::store::codec::codec;
use super::store::feature::Feature;
use super::store::header::{self, Header};
use super::store::kind;
use super::store::notice::Notice;
use super::sync::{contact, tie};
use super::text::spaces::trim;
use super::{Code, Error, Key, Record, Ruling, View};

/// The store's halt, if it has one, and its count of resumes. This is stored as an addition
/// of the header.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// Counts the resumes, so that a tab which slept through a halt drops its cached numbers all the same.
    pub resumes: u32,
    pub halt: Option<Halt>,
}

codec! { struct State { resumes, halt } }

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Halt {
    pub cause: Cause,
    pub reason: String,
    pub at_ms: i64,
}

codec! { struct Halt { cause, reason, at_ms } }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Asked,
    Restored,
    RolledBack,
}

codec! { enum Cause { 0 => Asked, 1 => Restored, 2 => RolledBack } }

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastHalt {
    pub halt: Halt,
    pub resumed_at_ms: i64,
    pub resume_reason: String,
}

codec! { struct PastHalt { halt, resumed_at_ms, resume_reason } }

/// The halts that have ended, oldest first. The record is stored under `["x", 0]`.
struct History(Vec<PastHalt>);

codec! { struct History { 0 } }

impl Record for History {}

/// Every rule calls this before it draws a number or adds a link.
pub fn check(view: &mut View) -> Ruling<()> {
    refuse_if_halted(view)?;
    tie::for_drawing(view).map(drop)
}

pub(super) fn refuse_if_halted(view: &mut View) -> Ruling<()> {
    let Some(Halt { reason, cause, .. }) = state(view)?.halt else {
        return Ok(());
    };
    if cause != Cause::Asked && tie::is_waiting_for_number(view)? {
        let message =
            format!("Numbering is halted until head office gives a new device number: {reason}");
        return Err(Error::new(Code::Halted, message).into());
    }
    let next_step = match cause {
        Cause::Restored => " (a restore pauses the queues too, so call queue.resume on each)",
        Cause::Asked | Cause::RolledBack => "",
    };
    Err(Error::new(
        Code::Halted,
        format!("Numbering is halted until resumeNumbering is called{next_step}: {reason}"),
    )
    .into())
}

pub fn state(view: &mut View) -> Ruling<State> {
    let key = header::key();
    let state = view.additions::<Header>(key)?.get(Feature::HALTS, key)?;
    Ok(state.unwrap_or_default())
}

pub fn history(view: &mut View) -> Ruling<Vec<PastHalt>> {
    let history = view.get::<History>(&history_key())?;
    Ok(history.map_or_else(Vec::new, |history| history.0.clone()))
}

/// Halts numbering at the app's request. A halt that is already in force is kept, so that this call
/// cannot hide a more serious cause.
pub fn halt(view: &mut View, reason: &str) -> Ruling<()> {
    let reason = clean(reason)?;
    match state(view)? {
        State { halt: Some(_), .. } => Ok(()),
        State { .. } => impose(view, Cause::Asked, reason),
    }
}

pub fn resume(view: &mut View, reason: &str) -> Ruling<()> {
    let resume_reason = clean(reason)?;
    let State { resumes, halt } = state(view)?;
    let Some(halt) = halt else { return Ok(()) };
    let mut past = history(view)?;
    if past.len() >= HALTS_KEPT {
        past.remove(0);
    }
    past.push(PastHalt {
        halt,
        resumed_at_ms: view.now(),
        resume_reason,
    });
    view.put(history_key(), History(past));
    store(view, resumes.saturating_add(1), None)
}

/// Replaces any halt that is in force. A tied store that is a copy also gives up its device number.
pub(super) fn impose(view: &mut View, cause: Cause, reason: String) -> Ruling<()> {
    if cause != Cause::Asked {
        contact::give_up_number(view, true)?;
    }
    let halt = Halt {
        cause,
        reason,
        at_ms: view.now(),
    };
    let resumes = state(view)?.resumes;
    store(view, resumes, Some(halt))
}

fn store(view: &mut View, resumes: u32, halt: Option<Halt>) -> Ruling<()> {
    // The ledger's version is raised, so that putting back a copy from before this change
    // counts as a rollback.
    view.raise_ledger_version(0);
    view.notify(Notice::Header);
    let state = State { resumes, halt };
    view.set_addition::<Header>(header::key(), Feature::HALTS, Some(&state))
}

fn history_key() -> Key {
    Key::new(kind::HALTS).number(0)
}

fn clean(reason: &str) -> Result<String, Error> {
    check_length("reason", reason, REASON_LENGTH)?;
    match trim(reason) {
        "" => Err(Error::invalid("reason must not be blank.")),
        reason => Ok(reason.into()),
    }
}

impl Cause {
    pub fn as_str(self) -> &'static str {
        ["asked", "restored", "rolledBack"][self as usize]
    }
}
