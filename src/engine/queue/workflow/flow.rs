//! What workflows add to a job's card and to a queue's root. Each is one addition, which is stored
//! only while it holds something, so a queue that uses none of this pays nothing for it.

use std::rc::Rc;

use super::batch::Batch;
use super::schedule::Schedule;
use super::throttle::Throttle;
use crate::engine::store::codec::codec;

#[derive(Clone, Default)]
pub(crate) struct JobFlow {
    /// The gate of each job in this job's `after`, in that order. Read it with `parent_gates`.
    pub parents: Option<Vec<i64>>,
    /// The gates that the job watches. It is empty once every parent is done.
    pub awaited: Vec<i64>,
    /// Each queue that has jobs waiting for this one, and the number of their gate in that queue.
    pub gates: Vec<(Rc<str>, i64)>,
    /// The next job of the group, while this job runs in a batch that may hold that one too.
    pub follower: Option<i64>,
    pub has_progress: bool,
    pub steps: i64,
    pub carries_link: bool,
    /// The gate that holds the payload of a schedule's job, which has no payload record of its own.
    pub payload_gate: Option<i64>,
}

codec! { struct JobFlow { parents, awaited, gates, follower, has_progress, steps, carries_link, payload_gate } }

#[derive(Clone, Default)]
pub(crate) struct QueueFlow {
    pub throttle: Throttle,
    /// The starts that count against the rate, grouped in slots of time, oldest first. Each pair is the
    /// time of the slot's latest start, on the queue's clock, and the slot's count of starts.
    pub starts: Vec<(i64, i64)>,
    pub batches: Vec<Batch>,
    pub schedules: Vec<Schedule>,
    /// The gates whose children have not all been told that their parent ended. Each pair is the gate's
    /// number and the id of the last child that was told.
    pub untold: Vec<(i64, i64)>,
}

codec! { struct QueueFlow { throttle, starts, batches, schedules, untold } }

impl JobFlow {
    pub fn is_used(&self) -> bool {
        self.parents.is_some()
            || !self.gates.is_empty()
            || self.follower.is_some()
            || self.has_progress
            || self.steps > 0
            || self.carries_link
            || self.payload_gate.is_some()
    }
}

impl QueueFlow {
    pub fn is_used(&self) -> bool {
        self.throttle != Throttle::default()
            || !self.batches.is_empty()
            || !self.schedules.is_empty()
            || !self.untold.is_empty()
    }
}
