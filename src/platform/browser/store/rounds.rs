//! Fetches the keys and scans that the rules want, in rounds of IndexedDB reads.

use std::rc::Rc;

use idb::{CursorDirection, KeyRange};
use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{IdbCursor, IdbRequest};

use super::Transaction;
use super::codec::{key_from_js, key_to_js, stored_from_js};
use super::failure::{from_browser, from_idb};
use super::requests::{range, result};
use super::unreadable;
use crate::engine::store::cohort::Cohort;
use crate::engine::store::record::Envelope;
use crate::engine::store::view::{Hit, Wants};
use crate::engine::{Error, Key, Scan};

impl Transaction {
    /// The first round of reads. The browser starts on `first` while `wants` works out the rest.
    pub async fn prefetch(
        &self,
        first: &Key,
        wants: &dyn Fn() -> Wants,
        cohort: &mut Cohort,
    ) -> Result<(), Error> {
        let begun = vec![self.request_record(first)?];
        self.finish_round(begun, wants(), cohort).await
    }

    /// Reads one record that lies outside any store, and lets the transaction end.
    pub(in crate::platform) async fn read_bytes(
        &self,
        key: &Key,
    ) -> Result<Option<Vec<u8>>, Error> {
        let (_, request) = self.request_record(key)?;
        self.answered(&request).await?;
        self.let_end();
        let found = Some(result(&request)?).filter(|found| !found.is_undefined());
        Ok(found.map(|found| stored_from_js(found).bytes))
    }

    /// Makes one round of reads. The transaction is still active on return.
    pub async fn fetch(&self, wants: Wants, cohort: &mut Cohort) -> Result<(), Error> {
        self.finish_round(Vec::new(), wants, cohort).await
    }

    async fn finish_round(
        &self,
        mut records: Vec<(Key, IdbRequest)>,
        wants: Wants,
        cohort: &mut Cohort,
    ) -> Result<(), Error> {
        for key in wants.keys() {
            if records.first().is_none_or(|(begun, _)| begun != key) {
                records.push(self.request_record(key)?);
            }
        }
        let mut scans = Vec::new();
        for scan in &wants.scans {
            scans.push(self.request_scan(scan).map_err(from_idb)?);
        }
        let last_of_scans = scans
            .last()
            .map(|(keys, values)| values.as_ref().unwrap_or(keys));
        if let Some(last) = last_of_scans.or(records.last().map(|(_, request)| request)) {
            self.answered(last).await?;
        }
        for (key, request) in records {
            let envelope = envelope(&key, &request)?;
            cohort.supply(key, envelope);
        }
        for (scan, (keys, values)) in wants.scans.into_iter().zip(scans) {
            let hits = self.finish_scan(&scan, &keys, values).await?;
            cohort.supply_scan(scan, hits);
        }
        Ok(())
    }

    fn request_record(&self, key: &Key) -> Result<(Key, IdbRequest), Error> {
        let request = self.store.get(key_to_js(key)).map_err(from_idb)?;
        Ok((key.clone(), unreadable::survive(request)))
    }

    /// Requests a scan's keys and values. A reverse scan only opens a cursor over keys here, because a
    /// cursor over values cannot pass an unreadable one, and in Firefox aborts the transaction.
    fn request_scan(&self, scan: &Scan) -> Result<(IdbRequest, Option<IdbRequest>), idb::Error> {
        let skips = (
            scan.skip_start && !scan.reverse,
            scan.skip_start && scan.reverse,
        );
        let range = Some(range(&scan.lower, &scan.upper, skips)?);
        if scan.reverse {
            let cursor = self
                .store
                .open_key_cursor(range, Some(CursorDirection::Prev))?;
            return Ok((cursor.into(), None));
        }
        let limit = Some(scan.limit as u32);
        let keys = self.store.get_all_keys(range.clone(), limit)?.into();
        let values = (!scan.keys_only).then(|| self.store.get_all(range, limit));
        Ok((keys, values.transpose()?.map(unreadable::survive)))
    }

    async fn finish_scan(
        &self,
        scan: &Scan,
        keys: &IdbRequest,
        mut values: Option<IdbRequest>,
    ) -> Result<Vec<Hit>, Error> {
        let keys: Array = match scan.reverse {
            true => self.keys_backwards(scan, keys).await?,
            false => result(keys)?.unchecked_into(),
        };
        let hit = |key| Hit {
            key: key_from_js(key),
            envelope: None,
        };
        let mut hits: Vec<Hit> = keys.iter().map(hit).collect();
        release(&keys);
        if let (Some(highest), Some(lowest)) = (hits.first(), hits.last())
            && scan.reverse
            && !scan.keys_only
        {
            let range = range(&lowest.key, &highest.key, (false, false)).map_err(from_idb)?;
            let request = self.store.get_all(Some(range), Some(hits.len() as u32));
            let request = values.insert(unreadable::survive(request.map_err(from_idb)?));
            self.answered(request).await?;
        }
        match values {
            None => {}
            Some(request) if unreadable::may_have_met(&request) => {
                self.read_singly(&mut hits).await?
            }
            Some(request) => {
                let mut values: Array = result(&request)?.unchecked_into();
                if scan.reverse {
                    values = values.reverse();
                }
                for (hit, value) in hits.iter_mut().zip(values.iter()) {
                    hit.envelope = Some(Envelope::fetched(stored_from_js(value)));
                }
                release(&values);
            }
        }
        Ok(hits)
    }

    /// The keys of a reverse scan, highest first. `get_all_keys` reads only forwards, so the cursor
    /// jumps to the scan's far end, and the keys between its two stops are read in one request.
    async fn keys_backwards(&self, scan: &Scan, request: &IdbRequest) -> Result<Array, Error> {
        let Some((cursor, highest)) = cursor_of(request)? else {
            return Ok(Array::new());
        };
        if scan.limit == 1 {
            return Ok(Array::of1(&highest));
        }
        let limit = scan.limit as u32;
        cursor.advance(limit - 1).map_err(from_browser)?;
        self.answered(request).await?;
        let lowest = cursor_of(request)?.map_or_else(|| key_to_js(&scan.lower), |(_, key)| key);
        let range = KeyRange::bound(&lowest, &highest, None, None).map_err(from_idb)?;
        let keys = self.store.get_all_keys(Some(range.into()), Some(limit));
        let keys: IdbRequest = keys.map_err(from_idb)?.into();
        self.answered(&keys).await?;
        Ok(result(&keys)?.unchecked_into::<Array>().reverse())
    }

    /// Reads each hit separately, after reading them together has failed, to find out which are
    /// unreadable.
    async fn read_singly(&self, hits: &mut [Hit]) -> Result<(), Error> {
        let mut requests = Vec::new();
        for hit in &*hits {
            requests.push(self.request_record(&hit.key)?);
        }
        if let Some((_, last)) = requests.last() {
            self.answered(last).await?;
        }
        for (hit, (key, request)) in hits.iter_mut().zip(&requests) {
            hit.envelope = envelope(key, request)?;
        }
        Ok(())
    }
}

/// A request's cursor and the key that it stands on, or `None` if it has passed the last key.
fn cursor_of(request: &IdbRequest) -> Result<Option<(IdbCursor, JsValue)>, Error> {
    let cursor: IdbCursor = result(request)?.unchecked_into();
    if !cursor.is_object() {
        return Ok(None);
    }
    let key = cursor.key().map_err(from_browser)?;
    Ok(Some((cursor, key)))
}

/// Empties a request's result once it has been used. Firefox keeps finished requests and their results
/// for seconds, and then goes through all of them in one long task.
fn release(result: &Array) {
    result.set_length(0);
}

fn envelope(key: &Key, request: &IdbRequest) -> Result<Option<Rc<Envelope>>, Error> {
    match result(request) {
        Ok(found) if found.is_undefined() => Ok(None),
        Ok(found) => Ok(Some(Envelope::fetched(stored_from_js(found)))),
        Err(_) if unreadable::has_met(request, key) => Ok(Some(Envelope::unreadable())),
        Err(error) => Err(error),
    }
}
