//! Finding a document that the app names in `after` or in an `append`.

use super::SeriesOptions;
use super::records::DocumentRecord;
use crate::engine::counters::key_value::{GivenKey, prefix};
use crate::engine::document::Document;
use crate::engine::queue::Parent;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Key, Ruling, View};

/// The fields of a document that `issue` gave, which are already in their stored spelling.
#[derive(Clone)]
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
        let (hit, _) = self.find(view, argument)?;
        let job = hit.read::<DocumentRecord>()?.job.clone();
        let job = job.ok_or_else(|| {
            self.refusal(
                Code::InvalidArgument,
                argument,
                "was issued with no enqueue",
            )
        })?;
        Ok(Parent {
            queue: job.queue.as_str().into(),
            id: job.id,
        })
    }

    /// The stored document, as `issue` gave it.
    pub(crate) fn as_issued(&self, view: &mut View, argument: &str) -> Ruling<Document> {
        let (hit, by) = self.find(view, argument)?;
        let envelope = hit.envelope.as_ref().ok_or_else(|| damaged(&hit.key))?;
        Ok(Document::as_issued(&hit.key, envelope, &by)?)
    }

    /// The document's record, and the fields of its series' keys.
    fn find(&self, view: &mut View, argument: &str) -> Ruling<(Hit, Vec<String>)> {
        if let Some((key, by)) = self.record_key(view)?
            && let Some(hit) = view.hit(key)?
            && hit.read::<DocumentRecord>()?.text == self.text
        {
            return Ok((hit, by));
        }
        Err(self
            .refusal(Code::NotFound, argument, "is not in this store")
            .into())
    }

    fn refusal(&self, code: Code, argument: &str, problem: &str) -> Error {
        let text = quote(&self.text);
        Error::new(
            code,
            format!("{argument} is the document {text}, which {problem}."),
        )
    }

    fn record_key(&self, view: &mut View) -> Ruling<Option<(Key, Vec<String>)>> {
        let definitions = definitions::get(view)?;
        let Some(definition) = definitions.definition(Kind::Series, &self.series) else {
            return Ok(None);
        };
        let value_of = |field: &String| {
            let found = self.key.iter().find(|(name, _)| name == field);
            found.map(|(_, value)| value.clone())
        };
        let by = definition.read::<SeriesOptions>()?.by;
        let values: Option<Vec<_>> = by.iter().map(value_of).collect();
        Ok(values.map(|values| {
            let stem = prefix(kind::DOCUMENT, &self.series, &values);
            let label = self.period.as_deref().unwrap_or_default();
            (stem.text(label).number(self.number), by)
        }))
    }
}
