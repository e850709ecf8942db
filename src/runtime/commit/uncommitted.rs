//! What has been sent to a transaction so far. The rest of the runtime must not act on any of it until
//! the transaction commits.

use std::cell::Cell;
use std::rc::Rc;

use crate::engine::Error;
use crate::engine::store::deferred::DeferredRead;
use crate::engine::store::notice::Notice;
use crate::engine::store::plan::Plan;
use crate::engine::store::stamp::Evidence;
use crate::platform::store::{Sent, Transaction};

#[derive(Default)]
pub(super) struct Uncommitted {
    pub write_count: usize,
    pub has_ballast: bool,
    /// The deferred reads of the latest plan.
    pub reads: Vec<DeferredRead>,
    pub sent: Sent,
    pub evidence: Option<Evidence>,
    pub ledger_version: Option<u64>,
    pub notices: Vec<Notice>,
    pub flags: Vec<Rc<Cell<bool>>>,
}

impl Uncommitted {
    pub fn send(&mut self, transaction: &Transaction, plan: Plan) -> Result<(), Error> {
        self.sent = transaction.send(&plan.reads, &plan.writes)?;
        self.write_count += plan.writes.len();
        self.reads = plan.reads;
        // All plans in one transaction have the same stamp, so keep the evidence from the first.
        self.evidence = self.evidence.take().or(plan.evidence);
        self.ledger_version = plan.ledger_version.or(self.ledger_version);
        self.flags.extend(plan.flags);
        for notice in plan.notices {
            notice.add_to(&mut self.notices);
        }
        Ok(())
    }

    /// Waits for the last requests sent, without committing.
    pub async fn confirm(&mut self, transaction: &Transaction) -> Result<(), Error> {
        transaction.confirm(&self.sent).await?;
        let singly = self.sent.supply(&std::mem::take(&mut self.reads));
        transaction.read_deferred(&singly).await
    }
}
