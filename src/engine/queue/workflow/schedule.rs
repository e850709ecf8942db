//! Schedules, which add a job at each interval, or *turn*. The first call that finds a turn due adds its
//! job, so no tab has to be the leader, and the job is added only once.

use std::rc::Rc;

use crate::engine::queue::limits::{SCHEDULES, check_room};
use crate::engine::queue::state::job::JobState;
use crate::engine::queue::state::payload::Payload;
use crate::engine::queue::state::root::Queue;
use crate::engine::queue::{NewJob, Spec};
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::{Opaque, Ruling, View};

/// The schedule puts this id among the jobs of its gate, so that the gate is not deleted when
/// it has no real job.
const OWN_ID: i64 = 0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub name: Rc<str>,
    pub every_ms: i64,
    pub priority: i64,
    /// When the next turn is due. It is stored on the queue's clock, and converted to the
    /// device's clock for a reply.
    pub next_ms: i64,
    /// The last job that the schedule added, or 0.
    pub last_id: i64,
    /// The gate that holds the payload.
    pub gate: i64,
}

codec! { struct Schedule { name, every_ms, priority, next_ms, last_id, gate } }

impl Schedule {
    fn move_past(&mut self, now_ms: i64) {
        let every_ms = self.every_ms.max(1);
        self.next_ms += ((now_ms - self.next_ms) / every_ms + 1) * every_ms;
    }
}

#[derive(Clone)]
pub struct NewSchedule {
    pub name: Rc<str>,
    pub every_ms: i64,
    pub priority: i64,
    pub payload: Option<Opaque>,
}

pub fn schedule(view: &mut View, spec: &Spec, new: &NewSchedule) -> Ruling<()> {
    let mut queue = Queue::load(view, spec)?;
    let now_ms = queue.now_ms();
    // The payload gets a new gate, so that jobs which were added earlier keep their payload
    // in the old one.
    queue.edit().last_node += 1;
    let gate = queue.root.last_node;
    queue.toggle_gate(gate, OWN_ID, true)?;
    let key = queue.job_key(kind::GATE_VALUE, gate);
    queue
        .view
        .replace(key, Rc::new(Payload::default()), new.payload.clone());
    let schedules = &mut queue.edit().flow.schedules;
    match schedules.iter_mut().find(|known| known.name == new.name) {
        Some(known) => {
            // A new interval counts from the last turn, so two releases of an app that disagree
            // about it do not add a job each time that one of them starts.
            known.next_ms += new.every_ms - known.every_ms;
            (known.every_ms, known.priority) = (new.every_ms, new.priority);
            let old_gate = std::mem::replace(&mut known.gate, gate);
            queue.toggle_gate(old_gate, OWN_ID, false)?;
        }
        None => {
            check_room(schedules.len(), SCHEDULES, "schedules in a queue")?;
            schedules.push(Schedule {
                name: new.name.clone(),
                every_ms: new.every_ms,
                priority: new.priority,
                next_ms: now_ms,
                last_id: 0,
                gate,
            });
        }
    }
    queue.wake_claimers();
    queue.take_turns()?;
    queue.save(())
}

/// Ends a schedule. The job that it last added stays.
pub fn unschedule(view: &mut View, spec: &Spec, name: &str) -> Ruling<bool> {
    let mut queue = Queue::load(view, spec)?;
    let schedules = &queue.root.flow.schedules;
    let index = schedules.iter().position(|known| *known.name == *name);
    if let Some(index) = index {
        let gate = queue.edit().flow.schedules.remove(index).gate;
        queue.toggle_gate(gate, OWN_ID, false)?;
    }
    queue.save(index.is_some())
}

pub fn schedules(view: &mut View, spec: &Spec) -> Ruling<Vec<Schedule>> {
    let mut queue = Queue::load(view, spec)?;
    queue.take_turns()?;
    let mut schedules = queue.root.flow.schedules.clone();
    for schedule in &mut schedules {
        schedule.next_ms = queue.root.clock.to_device_ms(schedule.next_ms);
    }
    queue.save(schedules)
}

impl Queue<'_, '_> {
    pub fn take_turns(&mut self) -> Ruling<()> {
        let mut due = Vec::new();
        for (index, schedule) in self.root.flow.schedules.iter().enumerate() {
            if schedule.next_ms <= self.now_ms() {
                due.push(index as i64);
            }
        }
        self.for_each(&due, |queue, &index| queue.take_turn(index as usize))
    }

    /// Skips the turns that fell due while a schedule's job ran. Otherwise a job that outlasts its
    /// interval would run without a pause, and `drain` would never end.
    pub fn pass_turns_of(&mut self, id: i64) {
        let now_ms = self.now_ms();
        for schedule in &mut self.edit().flow.schedules {
            if schedule.last_id == id && schedule.next_ms <= now_ms {
                schedule.move_past(now_ms);
            }
        }
    }

    fn take_turn(&mut self, index: usize) -> Ruling<()> {
        let mut schedule = self.root.flow.schedules[index].clone();
        schedule.move_past(self.now_ms());
        let last = self.find_card(schedule.last_id)?;
        if last.as_ref().is_none_or(|last| last.state.is_settled()) {
            if let Some(dead) = last.filter(|last| last.state == JobState::Dead) {
                self.cancel(schedule.last_id, dead)?;
            }
            schedule.last_id = self.add_scheduled(&schedule)?;
        }
        self.edit().flow.schedules[index] = schedule;
        Ok(())
    }

    /// Adds a schedule's job, which shares the schedule's payload. Copying the payload would mean
    /// reading it. In Chromium a transaction that has read a lost value cannot commit, so a lost payload
    /// would stop the whole queue.
    fn add_scheduled(&mut self, schedule: &Schedule) -> Ruling<i64> {
        let job = NewJob {
            priority: schedule.priority,
            payload_gate: Some(schedule.gate),
            ..NewJob::default()
        };
        let id = self.add(&job)?.id;
        self.toggle_gate(schedule.gate, id, true)?;
        Ok(id)
    }
}
