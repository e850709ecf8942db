//! Makes Chromium compact its LevelDB files, since deleted records count against the quota until then.
//! Normally writes trigger a compaction, but a full store refuses writes, and no API asks for one.
//! LevelDB does start one after `flush_deletions` and `provoke_compaction`.
//!
//! With a quota of 6 MiB, filled with values of 20 KB that were then all deleted, the usage stayed at 13
//! to 17 MB, even with a new connection. Flushing several times brought it to 4 MB. With 300 reads of
//! absent keys after each flush, it fell to 0.2 MB.

use js_sys::Function;
use wasm_bindgen::JsCast;
use web_sys::IdbRequest;

use super::codec::key_to_js;
use super::failure::from_idb;
use super::{Transaction, connection};
use crate::engine::store::kind;
use crate::engine::{Error, Key};
use crate::platform::browser::vendor::is_chromium;
use crate::platform::{global, property, random, task};

/// LevelDB merges a 2 MiB file into the next level once 128 reads have searched it and found nothing.
const MISSES_PER_KEY: usize = 130;

pub fn needs_compaction() -> bool {
    is_chromium()
}

/// Deleting any database of the origin makes LevelDB write its log, with the latest deletions, to a file.
pub async fn flush_deletions() -> Result<(), Error> {
    // The name is random. With a shared name, a tab that was frozen at this point would block the
    // others.
    let name = format!("counterfoil/scratch/{}", random());
    connection::open_own(&name, true).await?.close();
    connection::delete_own(&name).await
}

/// The origin's usage in bytes. `None` on plain http, where the browser does not tell it.
pub async fn usage_bytes() -> Option<f64> {
    let storage = property(&global("navigator"), "storage");
    let estimate: Function = property(&storage, "estimate").dyn_into().ok()?;
    property(
        &task::settled(estimate.call0(&storage)).await.ok()?,
        "usage",
    )
    .as_f64()
}

impl Transaction {
    /// Reads absent keys beside the kinds of record that take the most room, so that LevelDB merges the
    /// files that delete such records with the files that hold them.
    pub async fn provoke_compaction(&self) -> Result<(), Error> {
        let documents = Key::new(kind::DOCUMENT);
        let absent = [
            Key::new(kind::LINK),
            documents.clone(),
            documents.end(),
            Key::new(kind::PAYLOAD),
        ];
        for key in absent {
            let key = key_to_js(&key);
            for _ in 0..MISSES_PER_KEY {
                let _: IdbRequest = self.store.get(key.clone()).map_err(from_idb)?.into();
            }
        }
        self.commit();
        self.ended().await
    }
}
