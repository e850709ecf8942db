//! What each document's personal part should be, and what each of its jobs should carry of it.

use std::collections::BTreeMap;

use counterfoil::engine::document::{Document, Personal};
use counterfoil::engine::queue::JobState;
use counterfoil::engine::series::Issue;

use crate::call::{is_same_data, unwrap};
use crate::journal_calls::{erase_inputs, is_input_needed};
use crate::queue_calls;
use crate::world::World;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PersonalPart {
    #[default]
    Absent,
    Held(u64),
    Erased {
        at_ms: i64,
    },
}

/// By series and text: the part, and the document's jobs by queue and id.
#[derive(Default)]
pub struct PersonalModel(BTreeMap<(String, String), Filed>);

#[derive(Default)]
struct Filed {
    part: PersonalPart,
    jobs: Vec<(usize, i64)>,
}

impl PersonalPart {
    pub fn of(personal: &Personal) -> Self {
        match personal {
            Personal::Absent => Self::Absent,
            Personal::Held(value) => Self::Held(unwrap(&Some(value.clone()))),
            Personal::Erased(erased) => Self::Erased {
                at_ms: erased.at_ms,
            },
        }
    }

    pub fn is_erased(self) -> bool {
        matches!(self, Self::Erased { .. })
    }

    /// Whether a call with a known ref is a repeat, as far as this part goes.
    pub fn agrees_with(self, call: &Issue) -> bool {
        call.personal.is_none()
            || matches!(self, Self::Held(stored) if is_same_data(unwrap(&call.personal), stored))
    }
}

impl PersonalModel {
    pub fn part(&self, document: &Document) -> PersonalPart {
        let filed = self
            .0
            .get(&(document.series.clone(), document.text.clone()));
        filed.map(|filed| filed.part).unwrap_or_default()
    }

    /// An issue or an amendment has landed, which may have given a part.
    pub fn give(&mut self, document: &Document, value: Option<u64>) {
        if let Some(value) = value {
            self.filed(document).part = PersonalPart::Held(value);
        }
    }

    fn filed(&mut self, document: &Document) -> &mut Filed {
        let name = (document.series.clone(), document.text.clone());
        self.0.entry(name).or_default()
    }
}

/// A job carries the part as it stood when the job was added.
pub fn note_job(world: &mut World, document: &Document, (queue, id): (usize, i64)) {
    let filed = world.personal.filed(document);
    filed.jobs.push((queue, id));
    world.queues[queue].job(id).personal = filed.part;
}

/// For a document that has or had a part. No job can hold this back.
pub fn erase(world: &mut World, document: &Document) {
    let at_ms = world.now_ms;
    let filed = world.personal.filed(document);
    if !filed.part.is_erased() {
        filed.part = PersonalPart::Erased { at_ms };
    }
    let erased = filed.part;
    for job @ (queue, id) in filed.jobs.clone() {
        let state = world.queues[queue].state(id);
        if state == Some(JobState::Running) {
            queue_calls::touched(world, queue).job(id).is_erased_in_run = true;
        }
        if state.is_none_or(|state| state == JobState::Done) && !is_input_needed(world, job) {
            erase_inputs(world, job);
            queue_calls::touched(world, queue).erase(id);
        } else if let Some(kept) = world.queues[queue].jobs.get_mut(&id) {
            kept.details = None;
            if kept.personal != PersonalPart::Absent {
                kept.personal = erased;
                world.count("personal part taken from a job", 1);
            }
        }
    }
    world.count("personal part erased", 1);
}
