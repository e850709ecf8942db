//! What a running job stores for its later attempts: a checkpoint, and the results of its steps. Writing
//! either needs the token of the job's current claim.

use std::rc::Rc;

use crate::engine::queue::limits::{STEPS, check_room};
use crate::engine::queue::state::job::{self, Card};
use crate::engine::queue::state::root::Queue;
use crate::engine::queue::{Spec, Ticket};
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::{Deferred, Error, Key, Opaque, Record, Ruling, View};

#[derive(Clone)]
pub enum Step {
    /// An earlier attempt finished the step. The record decodes as `()`, and its user's value is the
    /// step's result.
    Finished(Deferred),
    ToRun {
        uid: u128,
    },
}

/// The names of a job's finished steps. This record's key ends in 0, and the keys of the steps' results
/// end in 1, 2 and so on.
#[derive(Clone, Default)]
struct StepNames(Vec<Rc<str>>);

codec! { struct StepNames { 0 } }

impl Record for StepNames {}

pub fn checkpoint(
    view: &mut View,
    spec: &Spec,
    ticket: Ticket,
    progress: &Option<Opaque>,
) -> Ruling<()> {
    let mut queue = Queue::load(view, spec)?;
    let mut card = queue.held_card(ticket)?;
    queue.note_success(ticket.token);
    queue.put_value(queue.job_key(kind::PROGRESS, ticket.id), progress.clone());
    if !std::mem::replace(&mut card.flow.has_progress, true) {
        queue.put_card(ticket.id, Some(card))?;
    }
    queue.save(())
}

/// Gives a finished step's result, or the uid of a step that has yet to run. A step that could not be
/// stored is refused here, before its work is done.
pub fn begin_step(view: &mut View, spec: &Spec, ticket: Ticket, name: &str) -> Ruling<Step> {
    let mut queue = Queue::load(view, spec)?;
    let card = queue.held_card(ticket)?;
    let names = queue.step_names(ticket.id, &card)?;
    let step = match names.iter().position(|known| **known == *name) {
        Some(index) => {
            let key = queue.step_key(ticket.id, index as i64 + 1);
            Step::Finished(queue.view.deferred(key))
        }
        None => {
            check_step_room(names.len())?;
            let uid = job::uid(queue.root.salt ^ fnv1a(name), &card, ticket.id);
            Step::ToRun { uid }
        }
    };
    queue.save(step)
}

pub fn finish_step(
    view: &mut View,
    spec: &Spec,
    ticket: Ticket,
    name: &Rc<str>,
    result: &Option<Opaque>,
) -> Ruling<()> {
    let mut queue = Queue::load(view, spec)?;
    let (id, mut card) = (ticket.id, queue.held_card(ticket)?);
    let mut names = queue.step_names(id, &card)?;
    check_step_room(names.len())?;
    names.push(name.clone());
    card.flow.steps = names.len() as i64;
    queue.put_value(queue.step_key(id, card.flow.steps), result.clone());
    queue.view.put(queue.step_key(id, 0), StepNames(names));
    queue.put_card(id, Some(card))?;
    queue.save(())
}

pub fn check_step_room(count: usize) -> Result<(), Error> {
    check_room(count, STEPS, "steps in a job")
}

/// This hash goes into a step's uid, which servers hold on to, so it is part of the stored format.
fn fnv1a(text: &str) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    text.bytes().fold(OFFSET_BASIS, mix)
}

impl Queue<'_, '_> {
    pub fn drop_progress_and_steps(&mut self, id: i64, card: &mut Card) {
        if std::mem::take(&mut card.flow.has_progress) {
            self.view.delete(self.job_key(kind::PROGRESS, id));
        }
        let steps = std::mem::take(&mut card.flow.steps).min(STEPS as i64);
        if steps > 0 {
            (0..=steps).for_each(|place| self.view.delete(self.step_key(id, place)));
        }
    }

    fn step_key(&self, id: i64, place: i64) -> Key {
        self.job_key(kind::STEP, id).number(place)
    }

    pub fn step_names(&mut self, id: i64, card: &Card) -> Ruling<Vec<Rc<str>>> {
        if card.flow.steps == 0 {
            return Ok(Vec::new());
        }
        Ok(self
            .view
            .require::<StepNames>(&self.step_key(id, 0))?
            .0
            .clone())
    }
}
