//! One IndexedDB transaction, ours or the app's, and how it ended.
//!
//! Requests go through the `idb` crate, but transactions do not. The crate cannot set their durability,
//! and does not give the reason for an abort.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use idb::ObjectStore;
use wasm_bindgen::prelude::*;
use web_sys::{IdbRequest, IdbTransaction};

use super::{STORE_NAME, failure, finished, joining};
use crate::engine::{Code, Error};
use crate::platform::browser::vendor::may_be_firefox;
use crate::platform::{Alarm, Callback, Held, Holding, property};

#[wasm_bindgen]
extern "C" {
    type Committable;
    // web-sys marks its own binding as deprecated.
    #[wasm_bindgen(method, catch)]
    fn commit(this: &Committable) -> Result<(), JsValue>;
}

/// Only one task at a time may wait on a transaction.
pub struct Transaction {
    pub raw: IdbTransaction,
    /// Rings when a request is answered, and when the transaction ends.
    pub alarm: Rc<Alarm>,
    pub(super) store: ObjectStore,
    pub(in crate::platform) ending: Rc<OnceCell<Result<(), Error>>>,
    is_committing: Cell<bool>,
    /// A listener that aborts the transaction when a request is answered, unless our code drops it first
    /// by waiting for another request or calling `let_end`. Only Firefox needs it: Firefox can stop a
    /// closing tab's script at any point, and would then commit just the requests made so far.
    tripwire: Cell<Option<Callback>>,
    _on_ending: [Callback; 2],
    _held: Held,
}

impl Transaction {
    /// Fails with what the browser threw if `raw` has finished or lacks our object store.
    pub(super) fn new(raw: IdbTransaction) -> Result<Rc<Self>, JsValue> {
        let store = idb::Transaction::from(raw.clone()).object_store(STORE_NAME);
        let store = store.map_err(failure::thrown)?;
        let (alarm, ending) = (Alarm::new(), Rc::new(OnceCell::new()));
        let listen = |event, is_complete| {
            let (alarm, ending, transaction) = (alarm.clone(), ending.clone(), raw.clone());
            let callback = Callback::new(move |_| {
                ending.get_or_init(|| {
                    if is_complete {
                        Ok(())
                    } else {
                        Err(abort_cause(&transaction))
                    }
                });
                alarm.ring();
            });
            callback.listen_once(&raw, event);
            callback
        };
        let _on_ending = [listen("complete", true), listen("abort", false)];
        Ok(Rc::new(Self {
            _held: Held::new(Holding::Transaction, &raw),
            raw,
            alarm,
            store,
            ending,
            is_committing: Cell::new(false),
            tripwire: Cell::new(None),
            _on_ending,
        }))
    }

    /// Joins the app's transaction, or says what to change about it.
    pub fn join(raw: &IdbTransaction) -> Result<Rc<Self>, Error> {
        if property(raw, "mode") == "readonly" {
            return Err(Error::invalid(
                "options.tx is readonly. Open it as \"readwrite\".",
            ));
        }
        if Self::only_deletes(raw) {
            return Err(Error::new(Code::QuotaExceeded, failure::STORAGE_IS_FULL));
        }
        joining::check_unshared(raw)?;
        joining::mark_as_ours(raw);
        Self::new(raw.clone()).map_err(|thrown| match &*failure::name(&thrown) {
            "NotFoundError" => Error::invalid(
                "options.tx does not cover the \"counterfoil\" object store. Add it to the \
                 transaction's stores.",
            ),
            _ if raw.error().is_some() => abort_cause(raw),
            _ => finished(),
        })
    }

    /// Firefox makes the first transaction after a full disk a "cleanup", which refuses puts.
    pub(super) fn only_deletes(raw: &IdbTransaction) -> bool {
        property(raw, "mode") == "cleanup"
    }

    /// Commits at once. This is safe only if at most one write is unanswered. Otherwise use
    /// `commit_whole`.
    pub fn commit(&self) {
        self.is_committing.set(true);
        // `commit` throws only if the transaction is ending anyway, which `ended` reports.
        _ = self.raw.unchecked_ref::<Committable>().commit();
        self.let_end();
    }

    /// Declares that no more requests are needed, so the transaction may now commit by itself.
    pub fn let_end(&self) {
        self.tripwire.take();
    }

    pub fn is_committing(&self) -> bool {
        self.is_committing.get()
    }

    /// Aborts the transaction, and returns true if that worked, so that nothing will be written. This
    /// does not wait for the abort event, which Firefox holds back while the transaction is queued.
    pub fn abort(&self, reason: Error) -> bool {
        let is_aborted = !self.is_committing() && self.raw.abort().is_ok();
        if is_aborted {
            self.abandon(reason);
        }
        is_aborted
    }

    /// Waits for a request's answer. The transaction is still active on return. Requests finish in
    /// order, so waiting for the last of a round is enough.
    pub(super) async fn answered(&self, request: &IdbRequest) -> Result<(), Error> {
        // Wait for the event and not for `readyState`, which WebKit sets earlier, while the transaction
        // is still inactive.
        let is_answered = Rc::new(Cell::new(false));
        let (alarm, has_come) = (self.alarm.clone(), is_answered.clone());
        let _on_answer = on_answer(
            request,
            Callback::new(move |_| {
                has_come.set(true);
                alarm.ring();
            }),
        );
        if may_be_firefox() {
            let raw = self.raw.clone();
            let tripwire = Callback::new(move |event| {
                // An error whose default was not prevented aborts the transaction without our help.
                if property(&event, "type") == "success"
                    || property(&event, "defaultPrevented").is_truthy()
                {
                    _ = raw.abort();
                }
            });
            self.tripwire.set(Some(on_answer(request, tripwire)));
        }
        loop {
            self.alarm.wait().await;
            if let Some(Err(error)) = self.ending() {
                return Err(error);
            }
            if is_answered.get() {
                return Ok(());
            }
        }
    }
}

fn on_answer(request: &IdbRequest, callback: Callback) -> Callback {
    callback.listen_once(request, "success");
    callback.listen_once(request, "error");
    callback
}

fn abort_cause(raw: &IdbTransaction) -> Error {
    match raw.error() {
        Some(thrown) => failure::from_browser(thrown.into()),
        None => Error::new(
            Code::Aborted,
            "The transaction was aborted, and rolled back.",
        ),
    }
}
