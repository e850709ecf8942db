//! How a transaction ended, which is the same on both platforms.

use super::store::Transaction;
use crate::engine::Error;

impl Transaction {
    /// Treats the transaction as failed, without waiting for an event that the browser may never send.
    pub fn abandon(&self, reason: Error) {
        self.ending.get_or_init(|| Err(reason));
        self.alarm.ring();
    }

    pub fn ending(&self) -> Option<Result<(), Error>> {
        self.ending.get().cloned()
    }

    pub async fn ended(&self) -> Result<(), Error> {
        loop {
            if let Some(ending) = self.ending() {
                return ending;
            }
            self.alarm.wait().await;
        }
    }
}
