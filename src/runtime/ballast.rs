//! The ballast. A full disk refuses any transaction that puts a record, even one that frees more
//! than it adds. Deleting the ballast alone makes room for such clean-ups.

use super::Db;
use super::call::{Access, Call, Request};
use super::commit::Provisional;
use crate::engine::key::kind;
use crate::engine::limits::BALLAST_BYTES;
use crate::engine::notice::Notice;
use crate::engine::plan::Write;
use crate::engine::record::Stored;
use crate::engine::{Error, Key, Scan, Step, Tx};
use crate::host;
use crate::store::Transaction;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ballast {
    Stored,
    Absent,
    /// Given up for clean-ups. New data must fit beside it again, or it would take that room.
    Spent,
}

impl Db {
    /// Sends the ballast after a batch's writes, if it is due.
    pub(super) fn add_ballast(
        &self,
        transaction: &Transaction,
        calls: &[Request],
        provisional: &mut Provisional,
    ) -> Result<(), Error> {
        let is_due = match self.ballast.get() {
            Ballast::Stored => false,
            Ballast::Absent => true,
            Ballast::Spent => calls.iter().any(|call| call.access == Access::Write),
        };
        if is_due && provisional.write_count > 0 {
            // Random, or the browser would compress it to nothing.
            let mut bytes = vec![0; BALLAST_BYTES];
            host::fill_random(&mut bytes);
            let write = Write::Put(Key::new(kind::BALLAST), Stored { bytes, value: None });
            provisional.sent.append(transaction.send(&[], &[write])?);
            provisional.has_ballast = true;
        }
        Ok(())
    }

    pub(super) fn spend_ballast(&self) -> Request {
        self.ballast.set(Ballast::Spent);
        let call = Call::new("freeing space", Access::Tidy, |tx| {
            tx.delete(Key::new(kind::BALLAST));
            tx.notify(Notice::BallastSpent);
            Ok(())
        });
        Request {
            is_retry: true,
            only_deletes: true,
            ..call.alone().0
        }
    }
}

pub(super) fn has_ballast(tx: &mut Tx) -> Step<bool> {
    Ok(!tx
        .scan(Scan {
            keys_only: true,
            ..Scan::prefix(Key::new(kind::BALLAST), 1)
        })?
        .is_empty())
}
