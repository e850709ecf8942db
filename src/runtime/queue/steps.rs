//! A claim's checkpoints and steps.
//!
//! A step reads the store before its work, because a holder whose claim was taken must not begin an
//! effect. That costs each step a transaction.

use std::rc::Rc;

use super::claims::Claims;
use super::run::give_up;
use crate::engine::queue::{self, Spec, Step, Ticket};
use crate::engine::{Error, Opaque, Ruling, View};
use crate::platform::time;
use crate::runtime::commit::{Access, Call, Joined, Operation, Pending};

pub struct Store {
    pub spec: Spec,
    pub ticket: Ticket,
    /// `None` for a checkpoint.
    pub step: Option<Rc<str>>,
    pub value: Option<Opaque>,
}

impl Operation for Store {
    type Reply = ();

    fn decide(&self, view: &mut View) -> Ruling<()> {
        match &self.step {
            Some(name) => queue::finish_step(view, &self.spec, self.ticket, name, &self.value),
            None => queue::checkpoint(view, &self.spec, self.ticket, &self.value),
        }
    }
}

pub struct BeginStep {
    pub spec: Spec,
    pub ticket: Ticket,
    pub name: Rc<str>,
}

impl Operation for BeginStep {
    type Reply = Step;

    fn decide(&self, view: &mut View) -> Ruling<Step> {
        queue::begin_step(view, &self.spec, self.ticket, &self.name)
    }
}

impl Claims {
    pub fn checkpoint(
        &self,
        spec: &Spec,
        ticket: Ticket,
        progress: Option<Opaque>,
        joined: Option<&Rc<Joined>>,
    ) -> Pending<()> {
        if let Some(claim) = self.find(&spec.name, ticket.token) {
            claim.active_ms.set(time::steady_ms());
        }
        self.store(spec, ticket, None, progress, joined)
    }

    pub async fn begin_step(
        &self,
        spec: &Spec,
        ticket: Ticket,
        name: Rc<str>,
    ) -> Result<Step, Error> {
        let begin = BeginStep {
            spec: spec.clone(),
            ticket,
            name: name.clone(),
        };
        let call = Call::of("claim.step", Access::MostlyRead, begin);
        let step = self.committer.run(call).await?;
        if let Some(claim) = self.find(&spec.name, ticket.token) {
            let mut begun = claim.steps_begun.borrow_mut();
            if begun.contains(&name) {
                return Err(Error::invalid(format!(
                    "This attempt has already had a step named \"{name}\"."
                )));
            }
            // Check the limit on steps here too, because the store does not yet know of steps that are
            // still running.
            queue::check_step_room(begun.len())?;
            begun.push(name);
        }
        Ok(step)
    }

    /// Stores a step's result. A result that cannot be stored makes the job dead, just as for a handler.
    pub fn finish_step(
        self: &Rc<Self>,
        spec: &Spec,
        ticket: Ticket,
        name: Rc<str>,
        result: &Result<Option<Opaque>, Error>,
    ) -> Pending<()> {
        match result {
            Ok(result) => self.store(spec, ticket, Some(name), result.clone(), None),
            Err(error) => self.settle(spec, ticket, give_up(error), None),
        }
    }

    fn store(
        &self,
        spec: &Spec,
        ticket: Ticket,
        step: Option<Rc<str>>,
        value: Option<Opaque>,
        joined: Option<&Rc<Joined>>,
    ) -> Pending<()> {
        let name = step.as_ref().map_or("claim.checkpoint", |_| "claim.step");
        let store = Store {
            spec: spec.clone(),
            ticket,
            step,
            value,
        };
        self.committer
            .run_in(joined, Call::of(name, Access::Write, store))
    }
}
