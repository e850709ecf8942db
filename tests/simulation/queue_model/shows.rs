//! Compares a job in a reply with the model's.

use crate::chain_model::digest;
use counterfoil::engine::queue::Carried;
use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{Delay, Failure, Job};
use counterfoil::engine::{Deferred, Record};

use super::{ModelJob, QueueModel};
use crate::call::unwrap;
use crate::personal_model::PersonalPart;
use counterfoil::platform::zones::HostLocale;

impl QueueModel {
    pub fn assert_shows(&mut self, found: &Job) {
        let ModelJob { due, state, .. } = self.jobs[&found.id];
        let is_shown = |&time_ms: &i64| match due {
            _ if state == Ready => false,
            Delay::ForMs(_) => time_ms > self.device_ms || time_ms >= found.created_ms,
            _ => true,
        };
        let run_at_ms = self.due_ms(due).filter(is_shown);
        self.assert_uid(found.id, "", found.uid);
        let job = self.job(found.id);
        let mut payload = found.payload.read().unwrap();
        let personal;
        (payload.value, personal) = payload.personal.clone().unpack(payload.value, &HostLocale);
        assert_eq!(
            PersonalPart::of(&personal),
            job.personal,
            "job {}",
            found.id
        );
        let result = found
            .result
            .as_ref()
            .map(|late| unwrap(&late.read::<()>().unwrap().1));
        let error = found
            .last_error
            .as_ref()
            .map(|late| late.read::<Failure>().unwrap().0.name.clone());
        assert_eq!(
            (
                found.state,
                found.priority,
                &found.group,
                found.failures,
                found.crashes,
                found.run_at_ms
            ),
            (
                job.state,
                job.priority,
                &job.group,
                job.failures,
                job.crashes,
                run_at_ms
            ),
            "job {}",
            found.id
        );
        assert_eq!(
            (&payload.document, carried_value(&payload), result, &error),
            (&job.payload.document, job.value, job.result, &job.error,),
            "job {}",
            found.id
        );
        let parents = job.parents.as_ref().filter(|_| !job.awaits_parent());
        let inputs = found.inputs.as_ref();
        assert_eq!(
            (
                found.last_error.as_ref().and_then(value_of::<Failure>),
                found.progress.as_ref().and_then(value_of::<()>),
                inputs.map(|inputs| Vec::from_iter(inputs.iter().map(value_of::<()>))),
            ),
            (
                job.details,
                job.progress,
                parents.map(|parents| parents.iter().map(|parent| parent.result).collect()),
            ),
            "job {}",
            found.id
        );
    }

    /// A uid stays the same until its job gets a new payload, and nothing else has it.
    pub fn assert_uid(&mut self, id: i64, step: &str, uid: u128) {
        match self.job(id).uids.insert(step.into(), uid) {
            Some(earlier) => assert_eq!(uid, earlier, "a uid changes"),
            None => assert!(self.uids.insert(uid), "a uid repeats"),
        }
    }
}

fn value_of<T: Record>(deferred: &Deferred) -> Option<u64> {
    let (_, value) = deferred.read::<T>().unwrap();
    value.is_some().then(|| unwrap(&value))
}

/// One number for all the values that a job carries, as the chain's model gives it.
fn carried_value(carried: &Carried) -> u64 {
    let (value, document) = (unwrap(&carried.value), carried.document.as_ref());
    let Some(links) = document
        .map(|held| &held.links)
        .filter(|links| !links.is_empty())
    else {
        return value;
    };
    let [of_issue, of_void] =
        [&links.issue, &links.void].map(|stub| Some(unwrap(&stub.as_ref()?.value)));
    digest(vec![Some(value), of_issue, of_void])
}
