//! Adding jobs.

use std::rc::Rc;

use super::state::job::{Card, Due, JobState, SALT_BITS};
use super::state::payload::{DocumentPointer, Payload};
use super::state::root::{Index, Queue, root_key};
use super::state::set::Member;
use super::workflow::flow::JobFlow;
use super::{Parent, Spec};
use crate::engine::store::additions::Additions;
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::{Key, Opaque, Record, Ruling, View};

#[derive(Clone, Default)]
pub struct NewJob {
    pub payload: Rc<Payload>,
    pub value: Option<Opaque>,
    /// The document that the job carries, whose data replaces `value`.
    pub pointer: Option<Rc<DocumentPointer>>,
    pub priority: i64,
    pub delay: Delay,
    pub group: Option<Rc<str>>,
    pub dedupe: Option<Rc<str>>,
    pub replace: Replace,
    pub after: Option<Rc<[Parent]>>,
    /// The parents that must be looked up first, each with its place in the app's `after`, in order.
    pub after_found: Vec<(usize, FindParent)>,
    /// The job's index in `addMany`, for messages.
    pub index: Option<usize>,
    /// Whether a chain's `enqueue` made the job. If so, the job's payload cannot be updated.
    pub carries_link: bool,
    /// The gate that holds a scheduled job's payload, which replaces `payload` and `value`.
    pub payload_gate: Option<i64>,
}

/// Finds the job that something else, such as a document, stands for.
pub type FindParent = Rc<dyn Fn(&mut View) -> Ruling<Parent>>;

/// What a new job overwrites in the waiting job that has the same `dedupe` key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Replace {
    #[default]
    Nothing,
    Payload,
    /// The payload, the time and the priority.
    All,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Delay {
    #[default]
    None,
    ForMs(i64),
    UntilMs(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Added {
    pub id: i64,
    pub deduped: bool,
}

/// The job that holds a dedupe key.
struct Waiting(i64);

codec! { struct Waiting { 0 } }

impl Record for Waiting {}

pub fn add(view: &mut View, spec: &Spec, jobs: &[NewJob]) -> Ruling<Vec<Added>> {
    let mut queue = Queue::load(view, spec)?;
    for job in jobs {
        queue.want_group(job.ordering_group().as_deref());
        if let Some(dedupe) = &job.dedupe {
            queue
                .view
                .want_unlikely(&queue.key(kind::DEDUPE).text(dedupe));
        }
    }
    let mut added = Vec::with_capacity(jobs.len());
    queue.for_each(jobs, |queue, job| {
        added.push(queue.add(job)?);
        Ok(())
    })?;
    queue.save(added)
}

impl NewJob {
    /// The group that orders this job. Jobs that replace each other under one `dedupe` key
    /// share a group unless the app names one. Otherwise an old payload that waits for a
    /// retry would be sent after its replacement.
    pub fn ordering_group(&self) -> Option<Rc<str>> {
        let replaced = self
            .dedupe
            .as_ref()
            .filter(|_| self.replace != Replace::Nothing);
        let own_group = || replaced.map(|dedupe| format!("dedupe/{dedupe}").into());
        self.group.clone().or_else(own_group)
    }
}

impl Spec {
    /// Fetches the queue in the same round as whatever the caller reads first.
    pub fn want(&self, view: &mut View) {
        view.want(&root_key(&self.name));
    }

    /// Fetches a group's record in the same round as whatever the caller reads first.
    pub fn want_group(&self, view: &mut View, group: &str) {
        view.want_unlikely(&Key::new(kind::GROUP).text(&self.name).text(group));
    }
}

impl Queue<'_, '_> {
    pub fn add(&mut self, job: &NewJob) -> Ruling<Added> {
        let id = self.root.last_id + 1;
        if let Some(dedupe) = &job.dedupe {
            let key = self.key(kind::DEDUPE).text(dedupe);
            if let Some(waiting) = self.view.get::<Waiting>(&key)? {
                // A job with a group merges only into the group's last job. Merging into any other would
                // break the group's order.
                let last = self.group_members(&job.group, None, true, 1)?.pop();
                if job.group.is_none() || last == Some(Member::unranked(waiting.0)) {
                    self.replace_waiting(waiting.0, job)?;
                    return Ok(Added {
                        id: waiting.0,
                        deduped: true,
                    });
                }
                let mut earlier = self.card(waiting.0)?;
                earlier.dedupe = None;
                self.put_card(waiting.0, Some(earlier))?;
            }
            self.view.put(key, Waiting(id));
        }
        let mut card = Card {
            state: JobState::Ready,
            priority: job.priority,
            group: job.ordering_group(),
            dedupe: job.dedupe.clone(),
            failures: 0,
            crashes: 0,
            created_ms: self.view.now(),
            due: self.due_of(job.delay),
            has_error: false,
            has_result: false,
            finish_rank: 0,
            salt: (self.view.random() >> (u64::BITS - SALT_BITS)) as u32,
            additions: Additions::default(),
            flow: JobFlow {
                carries_link: job.carries_link,
                payload_gate: job.payload_gate,
                ..JobFlow::default()
            },
        };
        if let Some(pointer) = &job.pointer {
            card.additions
                .set(self.view, Feature::DOCUMENT_POINTERS, &**pointer)?;
        }
        let ending = self.link(id, &mut card, job)?;
        self.place(id, card, ending)?;
        self.edit().last_id = id;
        self.toggle(Index::Kept, Member::unranked(id), true)?;
        if job.payload_gate.is_none()
            && job
                .pointer
                .as_ref()
                .is_none_or(|pointer| pointer.has_record)
        {
            self.put_payload(id, job);
        }
        Ok(Added { id, deduped: false })
    }

    pub fn due_of(&self, delay: Delay) -> Due {
        match delay {
            Delay::None => Due::Now,
            Delay::ForMs(delay_ms) => self.due_after(delay_ms),
            Delay::UntilMs(time_ms) => Due::At(time_ms),
        }
    }

    fn replace_waiting(&mut self, id: i64, job: &NewJob) -> Ruling<()> {
        if job.replace == Replace::Nothing {
            return Ok(());
        }
        let mut card = self.card(id)?;
        // The new payload gets a new uid. This store may be a restored backup, and the original store
        // may already have sent the old payload under the old uid.
        self.renew_uid(&mut card)?;
        self.put_payload(id, job);
        match job.replace {
            Replace::All => self.rearrange(id, card, Some(job.priority), Some(job.delay)),
            _ => self.put_card(id, Some(card)),
        }
    }

    fn put_payload(&mut self, id: i64, job: &NewJob) {
        self.view.replace(
            self.job_key(kind::PAYLOAD, id),
            job.payload.clone(),
            job.value.clone(),
        );
    }
}
