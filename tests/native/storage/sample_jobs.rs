//! What workflows add to a store: every new kind of record, and every field of a card and a root.

use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::limits::CHILDREN_AT_ONCE;
use counterfoil::engine::queue::{
    self, Failure, NewJob, NewSchedule, OptionsPatch, Parent, Rate, Settlement, Spec, Step, Ticket,
    Wanted,
};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Deferred, Error, Record};

use super::sample::{done, job, text_of, value};
use crate::queue::support::{COMPLETE, Jobs};
use crate::support::store;

const CENTURY_MS: i64 = 36_525 * 86_400_000;

pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    fill_families(store)?;
    fill_batch(store)?;
    let new = NewSchedule {
        name: "centennial".into(),
        every_ms: CENTURY_MS,
        priority: 2,
        payload: value("refresh"),
    };
    store.run(move |view| queue::schedule(view, &Spec::named("timers"), &new))
}

fn child(payload: &str, ids: &[i64]) -> NewJob {
    let parent = |&id| Parent {
        queue: "forms".into(),
        id,
    };
    job(payload, |job| {
        job.after = Some(ids.iter().map(parent).collect())
    })
}

fn claim(
    store: &mut MemoryStore,
    name: &'static str,
    wanted: Wanted,
) -> Result<Vec<Ticket>, Error> {
    let attempt = store.run(move |view| {
        queue::claim(view, &Spec::named(name), wanted, None, &Default::default())
    })?;
    Ok(done(attempt)?
        .claims
        .iter()
        .map(|claim| claim.ticket)
        .collect())
}

/// Forms that are done, cancelled and ready. The first has one child that has yet to be told.
fn fill_families(store: &mut MemoryStore) -> Result<(), Error> {
    let forms = ["sent", "withdrawn", "waiting"].map(|payload| job(payload, |_| {}));
    store.run(move |view| queue::add(view, &Spec::named("forms"), &forms))?;
    let mut photos = vec![child("orphan", &[2]), child("of two", &[3, 1])];
    photos.extend(vec![child("photo", &[1]); CHILDREN_AT_ONCE]);
    store.run(move |view| queue::add(view, &Spec::named("photos"), &photos))?;
    store.run(|view| queue::cancel(view, &Spec::named("forms"), 2))?;
    let ticket = claim(store, "forms", Wanted::First(1))?[0];
    let outcome = Settlement::Complete {
        result: value("form 7"),
    };
    store.run(move |view| queue::settle(view, &Spec::named("forms"), ticket, &outcome))
}

/// A batch under both limits. Its group still runs, and its other job has failed.
fn fill_batch(store: &mut MemoryStore) -> Result<(), Error> {
    let patch = OptionsPatch {
        rate: Some(Some(Rate {
            max: 5,
            per_ms: CENTURY_MS,
        })),
        max_running: Some(Some(2)),
        base_ms: Some(CENTURY_MS),
        max_ms: Some(CENTURY_MS),
        jitter_millionths: Some(0),
        ..OptionsPatch::default()
    };
    let in_group = |payload| job(payload, |job| job.group = Some("log".into()));
    let jobs = [
        in_group("first"),
        in_group("second"),
        job("refused", |_| {}),
    ];
    store.run(move |view| queue::add(view, &Spec::new("events", patch), &jobs))?;
    let tickets = claim(
        store,
        "events",
        Wanted::Batch {
            size: 3,
            must_fill: false,
        },
    )?;
    let failed = Settlement::Fail {
        failure: Failure {
            name: "Error".into(),
            message: "Too large".into(),
        },
        details: value("status 413"),
        retry: true,
        delay_ms: None,
    };
    store.run(move |view| {
        let spec = Spec::named("events");
        queue::checkpoint(view, &spec, tickets[0], &value("half"))?;
        queue::finish_step(view, &spec, tickets[0], &"sign".into(), &value("signature"))?;
        queue::settle(view, &spec, tickets[2], &failed)
    })
}

pub fn assert_held_by(store: MemoryStore) {
    let mut jobs = Jobs {
        store,
        spec: Spec::named("photos"),
    };
    assert_eq!(jobs.counts().of(Ready), CHILDREN_AT_ONCE as i64);
    assert_eq!(jobs.states()[..2], [Dead, Blocked]);
    assert!(!jobs.retry(1));
    jobs.switch("forms", |_| {}).work(
        3,
        Settlement::Complete {
            result: value("form 8"),
        },
    );
    let inputs = jobs
        .switch("photos", |_| {})
        .get(2)
        .unwrap()
        .inputs
        .unwrap();
    assert_eq!(
        Vec::from_iter(inputs.iter().map(text::<()>)),
        ["form 8", "form 7"]
    );

    let workflow = jobs.run(|view, _| queue::workflow(view, "photos", 2));
    let parents = workflow.unwrap().parents.into_iter();
    assert_eq!(
        Vec::from_iter(parents.map(|Parent { queue, id }| format!("{queue} {id}"))),
        ["forms 3", "forms 1"]
    );

    let events = jobs.switch("events", |_| {}).list(None);
    assert_eq!(text::<()>(events[0].progress.as_ref().unwrap()), "half");
    assert_eq!(
        text::<Failure>(events[2].last_error.as_ref().unwrap()),
        "status 413"
    );
    let first = Ticket { id: 1, token: 1 };
    let step = jobs.run(move |view, spec| queue::begin_step(view, spec, first, "sign"));
    assert!(matches!(step, Ok(Step::Finished(result)) if text::<()>(&result) == "signature"));
    jobs.settle(first, COMPLETE).unwrap();
    assert_eq!(jobs.states(), [Done, Running, Delayed]);
    jobs.add(&vec![NewJob::default(); 2]);
    assert_eq!(jobs.claim(2).len(), 1);

    assert_eq!(jobs.switch("timers", |_| {}).drain(), [1]);
    jobs.store.now_ms += CENTURY_MS;
    let turn = jobs.get(2).unwrap();
    assert_eq!(
        (
            text_of(&turn.payload.read().unwrap().value)
                .unwrap()
                .to_string(),
            turn.priority
        ),
        ("refresh".into(), 2)
    );
}

fn text<T: Record>(deferred: &Deferred) -> String {
    text_of(&deferred.read::<T>().unwrap().1).unwrap().into()
}

#[test]
fn the_sample_of_workflows_holds_what_it_should() {
    let mut store = store();
    add_to(&mut store).unwrap();
    assert_held_by(store);
}
