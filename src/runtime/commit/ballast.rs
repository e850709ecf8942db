//! The ballast is a large record that reserves disk space for clean-ups. A full disk refuses any
//! transaction that puts a record, even one that frees more than it adds. Deleting the ballast makes
//! room for such a transaction.
//!
//! The ballast follows the store's first write at once, in a transaction of its own. Any later, and the
//! room might already be taken.

use std::cell::Cell;

use super::call::{Access, AnyCall, Call};
use super::uncommitted::Uncommitted;
use crate::engine::limits::BALLAST_BYTES;
use crate::engine::store::kind;
use crate::engine::store::notice::Notice;
use crate::engine::store::plan::Write;
use crate::engine::store::record::Stored;
use crate::engine::{Error, Key, Ruling, Scan, View};
use crate::platform;
use crate::platform::store::Transaction;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    /// `open` has not yet checked whether the store has a ballast.
    #[default]
    Unknown,
    Stored,
    /// The store has no ballast. It needs none until something has been written, and the first write
    /// should not have to wait for the ballast to be stored.
    Absent,
    /// The first write has committed, so the next transaction that may write stores the ballast.
    Due,
    /// The ballast was deleted to make room for clean-ups. The next write of new data must store the
    /// ballast again, or that data would use up the freed room.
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
        uncommitted: &mut Uncommitted,
    ) -> Result<(), Error> {
        let has_call = |access| calls.iter().any(|call| call.access == access);
        let is_due = match self.0.get() {
            State::Unknown | State::Stored | State::Absent => false,
            State::Due => has_call(Access::Write) || has_call(Access::Upkeep),
            State::Spent => has_call(Access::Write) && uncommitted.write_count > 0,
        };
        if is_due {
            // The bytes are random, or the browser would compress them to nothing.
            let bytes = platform::noise(BALLAST_BYTES);
            let write = Write::Put(Key::new(kind::BALLAST), Stored { bytes, value: None });
            uncommitted.sent.append(transaction.send(&[], &[write])?);
            uncommitted.write_count += 1;
            uncommitted.has_ballast = true;
        }
        Ok(())
    }

    /// Updates the state after a commit. After the store's first write, returns an empty call for the
    /// caller to submit, so that there is a transaction to store the ballast in.
    pub fn note_commit(&self, committed: &Uncommitted) -> Option<AnyCall> {
        if committed.has_ballast {
            self.0.set(State::Stored);
        } else if committed.write_count > 0 && self.0.get() == State::Absent {
            self.0.set(State::Due);
            return Some(Call::new("reserving space", Access::Upkeep, |_| Ok(())).0);
        }
        None
    }

    /// Gives the call that deletes the ballast.
    pub fn spend(&self) -> AnyCall {
        self.0.set(State::Spent);
        let mut call = Call::new("freeing space", Access::Delete, |view| {
            view.delete(Key::new(kind::BALLAST));
            view.notify(Notice::BallastSpent);
            Ok(())
        });
        call.0.has_failed_alone = true;
        call.0
    }
}

pub fn has_ballast(view: &mut View) -> Ruling<bool> {
    let scan = Scan {
        keys_only: true,
        ..Scan::prefix(Key::new(kind::BALLAST), 1)
    };
    Ok(!view.scan(scan)?.is_empty())
}
