//! Finding the job of a document that the app names in `after`.

use super::SeriesOptions;
use super::records::DocumentRecord;
use crate::engine::counters::key_value::{GivenKey, prefix};
use crate::engine::queue::Parent;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::kind;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Key, Ruling, View};

/// The fields of a document that `issue` gave, which are already in their stored spelling.
pub struct IssuedDocument {
    pub series: String,
    pub key: GivenKey,
    pub period: Option<String>,
    pub number: i64,
    pub text: String,
}

impl IssuedDocument {
    /// The job that `issue` added. `argument` names this document in an error.
    pub fn job(&self, view: &mut View, argument: &str) -> Ruling<Parent> {
        let refusal = |code, problem| {
            let text = quote(&self.text);
            Error::new(
                code,
                format!("{argument} is the document {text}, which {problem}."),
            )
        };
        let record = match self.record_key(view)? {
            Some(key) => view.get::<DocumentRecord>(&key)?,
            None => None,
        };
        let record = record
            .filter(|record| record.text == self.text)
            .ok_or_else(|| refusal(Code::NotFound, "is not in this store"))?;
        let job = record.job.as_ref();
        let job =
            job.ok_or_else(|| refusal(Code::InvalidArgument, "was issued with no enqueue"))?;
        Ok(Parent {
            queue: job.queue.as_str().into(),
            id: job.id,
        })
    }

    fn record_key(&self, view: &mut View) -> Ruling<Option<Key>> {
        let definitions = definitions::get(view)?;
        let Some(definition) = definitions.definition(Kind::Series, &self.series) else {
            return Ok(None);
        };
        let value_of = |field: &String| {
            let found = self.key.iter().find(|(name, _)| name == field);
            found.map(|(_, value)| value.clone())
        };
        let values: Option<Vec<_>> = SeriesOptions::stored(definition)?
            .by
            .iter()
            .map(value_of)
            .collect();
        Ok(values.map(|values| {
            prefix(kind::DOCUMENT, &self.series, &values)
                .text(self.period.as_deref().unwrap_or_default())
                .number(self.number)
        }))
    }
}
