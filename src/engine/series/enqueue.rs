//! The jobs that `enqueue` adds for a document. Each job points at the document's record, and one
//! document's jobs run in the order in which they were added.

use std::rc::Rc;

use super::definition::Series;
use super::records::{Address, JobId};
use crate::engine::document::Document;
use crate::engine::queue::{self, Delay, DocumentPointer, NewJob, Payload, Spec};
use crate::engine::{Part, Ruling, View};

#[derive(Clone)]
pub struct Enqueue {
    pub queue: Spec,
    pub priority: i64,
    pub delay: Delay,
    pub group: Option<Rc<str>>,
}

impl Series {
    /// Adds a job whose payload is `document`, which is about to be stored at `address`. The job shares a
    /// group with the document's `earlier` jobs in the same queue, so that it runs after them. If
    /// `enqueue` names a group, the job goes in that one.
    pub(super) fn add_job(
        &self,
        view: &mut View,
        enqueue: Option<&Enqueue>,
        (address, document): (&Address, &Document),
        earlier: &[JobId],
    ) -> Ruling<Option<JobId>> {
        let Some(enqueue) = enqueue else {
            return Ok(None);
        };
        let queue_name = &*enqueue.queue.name;
        let in_queue = earlier.iter().filter(|job| job.queue == queue_name);
        let ids: Vec<i64> = in_queue.map(|job| job.id).collect();
        let group = match &enqueue.group {
            None if !ids.is_empty() => {
                let own_name = format!("{}/{}", self.name, document.text);
                queue::group_behind(view, &enqueue.queue, &ids, own_name)?
            }
            group => group.clone(),
        };
        let has_changed = document.voided.is_some() || document.corrections.amended.is_some();
        let place = [
            Part::Text(address.place.label.clone()),
            Part::Number(address.number),
        ];
        let pointer = DocumentPointer {
            document: [
                &[Part::Text(self.name.clone())],
                &address.place.key[..],
                &place,
            ]
            .concat(),
            links: self.link_keys(view, document)?,
            has_record: has_changed,
        };
        let job = NewJob {
            payload: Rc::new(Payload {
                document: has_changed.then(|| document.clone()),
            }),
            pointer: Some(Rc::new(pointer)),
            priority: enqueue.priority,
            delay: enqueue.delay,
            group,
            ..NewJob::default()
        };
        let added = queue::add(view, &enqueue.queue, &[job])?;
        Ok(added.first().map(|added| JobId {
            queue: queue_name.into(),
            id: added.id,
        }))
    }
}
