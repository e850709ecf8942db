//! Details of a job that the inspector shows, but that no public call gives.

use std::rc::Rc;

use super::gate::Gate;
use crate::engine::queue::state::root::Queue;
use crate::engine::queue::{Parent, Spec};
use crate::engine::store::kind;
use crate::engine::{Ruling, View};

#[derive(Debug, Default)]
pub struct Workflow {
    /// In the order of `after`.
    pub parents: Vec<Parent>,
    /// The names of the steps that have finished.
    pub steps: Vec<Rc<str>>,
}

/// A job's parents and steps, or none for a job that is not kept. This rule never writes.
pub fn workflow(view: &mut View, queue_name: &str, id: i64) -> Ruling<Workflow> {
    let (spec, mut workflow) = (Spec::named(queue_name), Workflow::default());
    let mut queue = Queue::load(view, &spec)?;
    if let Some(card) = queue.find_card(id)? {
        let gates = queue.gates_joined(id, &card)?;
        queue.want_gates(&gates);
        workflow.steps = queue.step_names(id, &card)?;
        for number in gates {
            let key = queue.job_key(kind::GATE, number);
            if let Some(parent) = &queue.view.require::<Gate>(&key)?.parent {
                workflow.parents.push(parent.clone());
            }
        }
    }
    Ok(workflow)
}
