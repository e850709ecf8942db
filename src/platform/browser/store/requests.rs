//! The engine's plans as IndexedDB requests, and their commit.

use idb::{KeyRange, Query};
use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{IdbRequest, IdbRequestReadyState};

use super::Transaction;
use super::codec::{key_to_js, stored_from_js, stored_to_js};
use super::failure::{self, from_browser, from_idb};
use super::unreadable;
use crate::engine::store::deferred::DeferredRead;
use crate::engine::store::kind;
use crate::engine::store::plan::Write;
use crate::engine::store::record::Stored;
use crate::engine::{Code, Error, Key, Part};
use crate::platform::browser::vendor::may_be_firefox;
use crate::platform::error::caused;
use crate::platform::value::not_storable;

/// The requests of one plan: its deferred reads, then its writes.
#[derive(Default)]
pub struct Sent {
    requests: Vec<IdbRequest>,
    read_count: usize,
}

impl Transaction {
    /// Issues every request in one synchronous step. If one is refused, the transaction aborts,
    /// so that the others cannot commit without it.
    pub fn send(&self, reads: &[DeferredRead], writes: &[Write]) -> Result<Sent, Error> {
        let mut sent = Sent {
            requests: Vec::new(),
            read_count: reads.len(),
        };
        // After `commit()`, Firefox aborts the transaction if its last request fails. A deferred read
        // may fail harmlessly, so a dummy request is added after it.
        let ends_with_read = may_be_firefox() && writes.is_empty() && !reads.is_empty();
        let filler = ends_with_read.then_some(()).into_iter();
        let filler = filler.map(|()| self.request_nothing());
        let reads = reads
            .iter()
            .map(|read| self.request_deferred(read).map_err(from_idb));
        let writes = writes.iter().map(|write| self.request_write(write));
        for request in reads.chain(writes).chain(filler) {
            match request {
                Ok(request) => sent.requests.push(request),
                Err(error) => {
                    self.abort(error.clone());
                    return Err(error);
                }
            }
        }
        Ok(sent)
    }

    /// Waits for the requests that were sent. If any failed, this aborts the transaction, even if the
    /// app's own error handler would have let it continue.
    pub async fn confirm(&self, sent: &Sent) -> Result<(), Error> {
        let Some(last) = sent.requests.last() else {
            return Ok(());
        };
        let answered = self.answered(last).await;
        let Some(error) = sent.failure() else {
            return answered;
        };
        self.abort(error.clone());
        Err(error)
    }

    /// Makes deferred reads while the transaction is active, and supplies them.
    pub async fn read_deferred(&self, reads: &[DeferredRead]) -> Result<(), Error> {
        let mut singly;
        let mut next = reads;
        while !next.is_empty() {
            let sent = self.send(next, &[])?;
            self.confirm(&sent).await?;
            singly = sent.supply(next);
            next = &singly;
        }
        Ok(())
    }

    /// Waits until the deferred reads have been answered. Chromium may report a commit before it has
    /// answered a read of a large value.
    pub async fn await_reads(&self, sent: &Sent, reads: &[DeferredRead]) {
        if let Some(last) = sent.requests.iter().take(reads.len()).next_back()
            && last.ready_state() == IdbRequestReadyState::Pending
        {
            _ = self.answered(last).await;
        }
    }

    /// Makes a dummy request and waits for it, which keeps the transaction open. The transaction is
    /// active on return.
    pub async fn idle(&self) -> Result<(), Error> {
        self.answered(&self.request_nothing()?).await
    }

    /// Commits only if every request made so far succeeds. After `commit()`, Firefox aborts only if the
    /// last request fails. If an earlier one fails, as on a full disk, it commits the rest. So in
    /// Firefox this waits for the answers first.
    ///
    /// Pass `latest` if nothing can have been sent after it. That saves a dummy request.
    pub async fn commit_whole(&self, latest: Option<&Sent>) -> Result<(), Error> {
        if may_be_firefox() {
            match latest.and_then(|sent| sent.requests.last()) {
                None => self.idle().await?,
                Some(last) => {
                    self.answered(last).await?;
                    if result(last).is_err() {
                        // Wait for Firefox to abort by itself. Only then does it let the next
                        // transaction free space.
                        return self.ended().await;
                    }
                }
            }
        }
        self.commit();
        Ok(())
    }

    pub fn clear(&self) -> Result<(), Error> {
        self.store.clear().map(drop).map_err(from_idb)
    }

    fn request_nothing(&self) -> Result<IdbRequest, Error> {
        Ok(self.store.get(JsValue::from(0)).map_err(from_idb)?.into())
    }

    /// Exact bounds and counts keep Chromium from stepping over deleted keys.
    fn request_deferred(&self, read: &DeferredRead) -> Result<IdbRequest, idb::Error> {
        Ok(match read.count() {
            1 => unreadable::survive(self.store.get(key_to_js(read.first()))?),
            count => {
                let range = range(read.first(), read.last(), (false, false))?;
                unreadable::survive(self.store.get_all(Some(range), Some(count as u32))?)
            }
        })
    }

    fn request_write(&self, write: &Write) -> Result<IdbRequest, Error> {
        let (key, request) = match write {
            Write::Put(key, stored) => (
                key,
                self.store
                    .put(&stored_to_js(stored), Some(&key_to_js(key)))
                    .map(Into::into),
            ),
            Write::Insert(key, stored) => (
                key,
                self.store
                    .add(&stored_to_js(stored), Some(&key_to_js(key)))
                    .map(Into::into),
            ),
            Write::Delete(first, last) => {
                let keys = match first == last {
                    true => Ok(key_to_js(first).into()),
                    false => range(first, last, (false, false)),
                };
                (
                    first,
                    keys.and_then(|keys| self.store.delete(keys))
                        .map(Into::into),
                )
            }
        };
        request.map_err(|error| refusal(key, failure::thrown(error)))
    }
}

impl Sent {
    pub fn append(&mut self, mut later: Self) {
        self.requests.append(&mut later.requests);
    }

    /// Gives each deferred read the records that it found. Call this once the requests have been
    /// answered.
    ///
    /// A read can fail even though its transaction commits. If it covered several records, this returns
    /// one new read for each, so that only a record that fails by itself stays unread.
    #[must_use]
    pub fn supply(&self, reads: &[DeferredRead]) -> Vec<DeferredRead> {
        let mut singly = Vec::new();
        for (read, request) in reads.iter().zip(&self.requests) {
            let Ok(found) = result(request) else {
                singly.extend(read.singly());
                if read.count() == 1 && unreadable::is_lost_for_good(request) {
                    read.supply(Vec::new());
                }
                continue;
            };
            let values: Vec<Stored> = match read.count() {
                1 if found.is_undefined() => Vec::new(),
                1 => vec![stored_from_js(found)],
                _ => found
                    .unchecked_ref::<Array>()
                    .iter()
                    .map(stored_from_js)
                    .collect(),
            };
            read.supply(values);
        }
        singly
    }

    /// The failure of one of these requests, if that is why the transaction aborted.
    pub fn failure(&self) -> Option<Error> {
        let is_survived =
            |index, request| index < self.read_count && unreadable::may_have_met(request);
        let thrown: JsValue = self
            .requests
            .iter()
            .enumerate()
            .filter(|&(index, request)| !is_survived(index, request))
            .find_map(|(_, request)| request.error().ok()?)?
            .into();
        match &*failure::name(&thrown) {
            "AbortError" => None,
            "ConstraintError" => {
                let message = "A counter is behind its stored documents, so the store is damaged.";
                Some(caused(Code::Corrupt, message, thrown))
            }
            _ => Some(from_browser(thrown)),
        }
    }
}

pub(super) fn range(lower: &Key, upper: &Key, skips: (bool, bool)) -> Result<Query, idb::Error> {
    Ok(KeyRange::bound(
        &key_to_js(lower),
        &key_to_js(upper),
        Some(skips.0),
        Some(skips.1),
    )?
    .into())
}

pub(super) fn result(request: &IdbRequest) -> Result<JsValue, Error> {
    match request.error().map_err(from_browser)? {
        Some(thrown) => Err(from_browser(thrown.into())),
        None => request.result().map_err(from_browser),
    }
}

/// IndexedDB refuses some values that `structuredClone` takes, such as a WebAssembly.Module.
fn refusal(key: &Key, thrown: JsValue) -> Error {
    if failure::name(&thrown) != "DataCloneError" {
        return from_browser(thrown);
    }
    let argument = match key.parts().first() {
        Some(Part::Text(kind)) if kind == kind::PAYLOAD => "payload",
        Some(Part::Text(kind)) if kind == kind::RESULT => "result",
        Some(Part::Text(kind)) if kind.starts_with(kind::QUEUE) => "The value",
        _ => "options.data",
    };
    not_storable(argument, thrown)
}
