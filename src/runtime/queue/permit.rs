//! A worker's permission to start handlers, which a sign-out takes away.
//!
//! A successful claim shows that there had been no sign-out when it committed. But the tab can stall
//! before the handler starts, as when an earlier handler blocks the thread, and miss a sign-out
//! meanwhile. So the permit expires after `START_PERMIT_MS`, and only a transaction renews it.

use std::cell::Cell;

use crate::engine::limits::START_PERMIT_MS;
use crate::platform::time;
use crate::runtime::commit::{Access, Call, Committer};
use crate::runtime::life::stage::Life;

/// When the store was last known to admit this handle, on the steady clock.
pub(super) struct Permit(Cell<i64>);

impl Permit {
    /// Make a permit before asking for the claims that it is to cover.
    pub fn new() -> Self {
        Self(Cell::new(time::steady_ms()))
    }

    /// Ends when a handler may start, or when the handle is no longer open.
    pub async fn renew_if_lapsed(&self, life: &Life, committer: &Committer) {
        let renew = async || {
            let call = Call::new(
                "checking the store",
                Access::Read,
                |_| Ok(time::steady_ms()),
            );
            self.0.set(committer.run(call).await?);
            Ok(())
        };
        while life.is_open() && time::steady_ms() - self.0.get() >= START_PERMIT_MS {
            if let Err(error) = renew().await {
                life.report_setback(&error);
                _ = life
                    .wait_for(&life.events.alarm(), START_PERMIT_MS, &|| false)
                    .await;
            }
        }
    }
}
