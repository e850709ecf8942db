//! What one job should be.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use counterfoil::engine::SessionId;
use counterfoil::engine::queue::JobState::{self, *};
use counterfoil::engine::queue::{Delay, Payload};

use crate::personal_model::PersonalPart;

#[derive(Debug)]
pub struct ModelJob {
    pub state: JobState,
    pub priority: i64,
    pub group: Option<Rc<str>>,
    pub dedupe: Option<Rc<str>>,
    /// `ForMs` holds a time on the queue's clock.
    pub due: Delay,
    pub failures: i64,
    pub crashes: i64,
    pub holder: Option<(SessionId, i64)>,
    pub payload: Rc<Payload>,
    pub value: u64,
    pub personal: PersonalPart,
    /// Whether its document's personal part was erased since it was last claimed.
    pub is_erased_in_run: bool,
    pub is_enqueued: bool,
    pub result: Option<u64>,
    pub error: Option<String>,
    pub details: Option<u64>,
    pub parents: Option<Vec<ModelParent>>,
    /// Those that have had a child of this job.
    pub waiting_queues: BTreeSet<usize>,
    pub progress: Option<u64>,
    pub steps: BTreeMap<Rc<str>, u64>,
    /// The uid of each step, and under "" the job's own.
    pub uids: BTreeMap<Rc<str>, u128>,
    /// The first token of the batch, or the one claim, that it last ran in.
    pub batch: i64,
    pub(super) backoff_ends_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct ModelParent {
    pub queue: usize,
    pub id: i64,
    /// Done or cancelled.
    pub ending: Option<JobState>,
    pub result: Option<u64>,
    /// Whether the parent had a result, which `erase` has taken.
    pub is_erased: bool,
}

impl ModelJob {
    pub fn is_orphan(&self) -> bool {
        let mut parents = self.parents.iter().flatten();
        parents.any(|parent| parent.ending == Some(Cancelled))
    }

    pub fn awaits_parent(&self) -> bool {
        let mut parents = self.parents.iter().flatten();
        parents.any(|parent| parent.ending != Some(Done))
    }

    pub fn note_backoff(&mut self) {
        if let Delay::ForMs(time_ms) = self.due {
            self.backoff_ends_ms = Some(time_ms);
        }
    }

    pub fn is_backing_off(&self) -> bool {
        matches!(self.due, Delay::ForMs(time_ms) if self.backoff_ends_ms == Some(time_ms))
    }
}
