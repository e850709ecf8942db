//! A store that is tied to a head office: its device number, its log of events, and the exchanges that
//! deliver the log. docs/reference/protocol.md defines what the two sides say.
//!
//! One exchange is three transactions: [`outgoing::read`] gathers the events, [`exchange::begin`] stores
//! the turn, and [`exchange::finish`] takes the answer. Any number of tabs may be at any of these steps.

pub mod backfill;
pub mod contact;
pub mod event;
pub mod exchange;
pub mod log;
pub mod noting;
pub mod outgoing;
mod renumbering;
pub(crate) mod skips;
pub mod state;
pub mod tie;
