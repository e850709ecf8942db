//! The record that holds a document and its data. Series write it, and queues read it for their jobs.

use super::{Corrections, Document, Links};
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::record::{Envelope, damaged};
use crate::engine::time::calendar::Day;
use crate::engine::{Error, Key, Part, Record};

/// Stored under `["nd", series, ...key, period, number]`, with the user's `data` beside it.
#[derive(Clone)]
pub(crate) struct DocumentRecord {
    pub text: String,
    pub day: Day,
    pub issued_at_ms: i64,
    pub reference: Option<String>,
    pub job: Option<JobId>,
    pub is_imported: bool,
}

codec! { struct DocumentRecord { text, day, issued_at_ms, reference, job, is_imported } }

impl Record for DocumentRecord {}

#[derive(Clone)]
pub(crate) struct JobId {
    pub queue: String,
    pub id: i64,
}

codec! { struct JobId { queue, id } }

impl Document {
    /// The document under `key` as `issue` gave it, without what has been done to it since. `by` names
    /// the fields of its series' keys.
    pub(crate) fn as_issued(key: &Key, envelope: &Envelope, by: &[String]) -> Result<Self, Error> {
        let record = envelope.read::<DocumentRecord>(key)?;
        let additions = envelope.additions::<DocumentRecord>(key)?;
        let parts = key.parts();
        let [
            _,
            Part::Text(series),
            values @ ..,
            Part::Text(period),
            Part::Number(number),
        ] = &parts[..]
        else {
            return Err(damaged(key));
        };
        Ok(Self {
            series: series.clone(),
            key: by.iter().cloned().zip(values.iter().cloned()).collect(),
            period: (!period.is_empty()).then(|| period.clone()),
            number: *number,
            text: record.text.clone(),
            date: record.day.to_string(),
            issued_at_ms: record.issued_at_ms,
            reference: record.reference.clone(),
            voided: None,
            extras: additions.get(Feature::PRINTING, key)?.unwrap_or_default(),
            corrections: Corrections::default(),
            links: Links {
                issue: additions.get(Feature::CHAINS, key)?.flatten(),
                void: None,
            },
        })
    }
}
