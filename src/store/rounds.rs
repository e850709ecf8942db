//! The engine's wants as rounds of IndexedDB reads.

use idb::CursorDirection;
use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{IdbCursorWithValue, IdbRequest};

use super::Transaction;
use super::codec::{key_from_js, key_to_js, stored_from_js};
use super::failure::{from_browser, from_idb};
use super::requests::{range, result};
use crate::engine::batch::Batch;
use crate::engine::record::Entry;
use crate::engine::tx::{Row, Wants};
use crate::engine::{Error, Key, Scan};

impl Transaction {
    /// The first round of reads. The browser starts on `first` while `wants` works out the rest.
    pub async fn prefetch(&self, first: Key, wants: &dyn Fn() -> Wants) -> Result<Batch, Error> {
        let mut batch = Batch::default();
        let begun = vec![self.request_record(&first)?];
        self.finish_round(begun, wants(), &mut batch).await?;
        Ok(batch)
    }

    /// One round of reads. It returns while the transaction is active.
    pub async fn fetch(&self, wants: Wants, batch: &mut Batch) -> Result<(), Error> {
        self.finish_round(Vec::new(), wants, batch).await
    }

    async fn finish_round(
        &self,
        mut records: Vec<(Key, IdbRequest)>,
        wants: Wants,
        batch: &mut Batch,
    ) -> Result<(), Error> {
        for key in wants.keys() {
            if records.first().is_none_or(|(begun, _)| begun != key) {
                records.push(self.request_record(key)?);
            }
        }
        let mut requests = Vec::new();
        for scan in &wants.scans {
            self.request_scan(scan, &mut requests).map_err(from_idb)?;
        }
        if let Some(last) = requests
            .last()
            .or(records.last().map(|(_, request)| request))
        {
            self.answered(last).await?;
        }
        for (key, request) in records {
            let found = result(&request)?;
            batch.supply(key, (!found.is_undefined()).then(|| stored_from_js(found)));
        }
        let mut requests = requests.iter();
        for scan in wants.scans {
            let Some(first) = requests.next() else { break };
            let rows = match scan.reverse {
                true => self.walk_back(first, scan.limit).await?,
                false => rows(
                    first,
                    if scan.keys_only {
                        None
                    } else {
                        requests.next()
                    },
                )?,
            };
            batch.supply_scan(scan, rows);
        }
        Ok(())
    }

    fn request_record(&self, key: &Key) -> Result<(Key, IdbRequest), Error> {
        let request = self.store.get(key_to_js(key)).map_err(from_idb)?;
        Ok((key.clone(), request.into()))
    }

    fn request_scan(&self, scan: &Scan, requests: &mut Vec<IdbRequest>) -> Result<(), idb::Error> {
        let skips = (
            scan.skip_start && !scan.reverse,
            scan.skip_start && scan.reverse,
        );
        let range = Some(range(&scan.lower, &scan.upper, skips)?);
        let limit = Some(scan.limit as u32);
        if scan.reverse {
            requests.push(
                self.store
                    .open_cursor(range, Some(CursorDirection::Prev))?
                    .into(),
            );
            return Ok(());
        }
        requests.push(self.store.get_all_keys(range.clone(), limit)?.into());
        if !scan.keys_only {
            requests.push(self.store.get_all(range, limit)?.into());
        }
        Ok(())
    }

    async fn walk_back(&self, request: &IdbRequest, limit: usize) -> Result<Vec<Row>, Error> {
        let mut rows = Vec::new();
        loop {
            let cursor: IdbCursorWithValue = result(request)?.unchecked_into();
            if !cursor.is_object() {
                return Ok(rows);
            }
            let stored = stored_from_js(cursor.value().map_err(from_browser)?);
            let key = key_from_js(cursor.key().map_err(from_browser)?);
            rows.push(Row {
                key,
                entry: Some(Entry::fetched(stored)),
            });
            if rows.len() >= limit {
                return Ok(rows);
            }
            cursor.continue_().map_err(from_browser)?;
            self.answered(request).await?;
        }
    }
}

fn rows(keys: &IdbRequest, values: Option<&IdbRequest>) -> Result<Vec<Row>, Error> {
    let keys: Array = result(keys)?.unchecked_into();
    let values: Option<Array> = values.map(result).transpose()?.map(JsCast::unchecked_into);
    let row = |index| Row {
        key: key_from_js(keys.get(index)),
        entry: values
            .as_ref()
            .map(|values| Entry::fetched(stored_from_js(values.get(index)))),
    };
    Ok((0..keys.length()).map(row).collect())
}
