//! The ballast. A full disk refuses any transaction that puts a record, even one that frees more
//! than it adds. Deleting the ballast alone makes room for such clean-ups.

use std::cell::Cell;

use super::call::{Access, AnyCall, Call};
use super::provisional::Provisional;
use crate::engine::limits::BALLAST_BYTES;
use crate::engine::store::key::kind;
use crate::engine::store::notice::Notice;
use crate::engine::store::plan::Write;
use crate::engine::store::record::Stored;
use crate::engine::{Error, Key, Ruling, Scan, View};
use crate::platform;
use crate::platform::store::Transaction;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    /// Until `open` has looked. Creating the store is no reason to write it: the first real write is.
    #[default]
    Unknown,
    Stored,
    Absent,
    /// Given up for clean-ups. New data must fit beside it again, or it would take that room.
    Spent,
}

#[derive(Default)]
pub(super) struct Ballast(pub Cell<State>);

impl Ballast {
    /// Sends the ballast after a cohort's writes, if it is due.
    pub fn add(
        &self,
        transaction: &Transaction,
        calls: &[AnyCall],
        provisional: &mut Provisional,
    ) -> Result<(), Error> {
        let is_due = match self.0.get() {
            State::Unknown | State::Stored => false,
            State::Absent => true,
            State::Spent => calls.iter().any(|call| call.access == Access::Write),
        };
        if is_due && provisional.write_count > 0 {
            // Random, or the browser would compress it to nothing.
            let bytes = platform::noise(BALLAST_BYTES);
            let write = Write::Put(Key::new(kind::BALLAST), Stored { bytes, value: None });
            provisional.sent.append(transaction.send(&[], &[write])?);
            provisional.has_ballast = true;
        }
        Ok(())
    }

    /// The call that deletes it.
    pub fn spend(&self) -> AnyCall {
        self.0.set(State::Spent);
        let mut call = Call::new("freeing space", Access::Delete, |view| {
            view.delete(Key::new(kind::BALLAST));
            view.notify(Notice::BallastSpent);
            Ok(())
        });
        call.0.has_failed_alone = true;
        *call.0
    }
}

pub fn has_ballast(view: &mut View) -> Ruling<bool> {
    let scan = Scan {
        keys_only: true,
        ..Scan::prefix(Key::new(kind::BALLAST), 1)
    };
    Ok(!view.scan(scan)?.is_empty())
}
