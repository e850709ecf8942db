//! Wins back the room of deleted records after a full disk, in a browser that does not do so by itself.

use std::cell::Cell;

use super::connector::Connector;
use crate::engine::Error;
use crate::platform::store::{self, Mode};
use crate::platform::{Alarm, time};

/// Each round moves the deletions down by about one of LevelDB's levels, of which there are seven.
const ROUNDS: usize = 6;
/// A compaction counts as finished when the disk usage has been the same in this many checks.
const STEADY_LOOKS: usize = 4;
const LOOK_INTERVAL_MS: i64 = 50;
/// The longest wait for the disk usage to settle. A compaction waits twice and holds up the handle's
/// other calls, so twice this time must stay below the default BUSY timeout.
const PATIENCE_MS: i64 = 3_000;
/// The pause between compactions. A store that is really full must refuse calls quickly, so it is not
/// compacted again for each call.
const REST_MS: i64 = 1_000;

#[derive(Default)]
pub(super) struct Compactor {
    is_due: Cell<bool>,
    rests_until_ms: Cell<Option<i64>>,
}

impl Compactor {
    /// Asks for a compaction before the next transaction. Returns false if this browser needs none, or
    /// if one has only just run.
    pub fn request(&self) -> bool {
        let rests_until_ms = self.rests_until_ms.get();
        let is_resting = rests_until_ms.is_some_and(|until_ms| time::steady_ms() < until_ms);
        self.is_due.set(store::needs_compaction() && !is_resting);
        self.is_due.get()
    }

    /// A commit may have deleted records, so another compaction is worth trying at once.
    pub fn note_writes(&self) {
        self.rests_until_ms.set(None);
    }

    /// Runs the compaction that was asked for, if any. A failed compaction is not reported, because the
    /// refused call then fails again and tells its caller that the disk is full.
    pub async fn run_if_due(&self, connector: &Connector) {
        if self.is_due.get() {
            _ = compact(connector).await;
            connector.finish();
            self.is_due.set(false);
            self.rests_until_ms.set(Some(time::deadline_ms(REST_MS)));
        }
    }
}

async fn compact(connector: &Connector) -> Result<(), Error> {
    for _ in 0..ROUNDS {
        store::flush_deletions().await?;
        let transaction = connector.begin(Mode::Read).await?;
        transaction.provoke_compaction().await?;
    }
    wait_for_steady_usage().await;
    // A merged file that a read was still using stays on disk until the next flush.
    store::flush_deletions().await?;
    wait_for_steady_usage().await;
    Ok(())
}

/// Waits until the disk usage stops changing. A compaction runs in the background and takes extra room
/// until it ends, so a write made any sooner would be refused.
async fn wait_for_steady_usage() {
    let (alarm, deadline_ms) = (Alarm::new(), time::deadline_ms(PATIENCE_MS));
    let (mut latest, mut steady_looks) = (None, 0);
    while steady_looks < STEADY_LOOKS && time::steady_ms() < deadline_ms {
        alarm.wait_until(time::deadline_ms(LOOK_INTERVAL_MS)).await;
        let usage = store::usage_bytes().await;
        steady_looks = if usage == latest { steady_looks + 1 } else { 0 };
        latest = usage;
    }
}
