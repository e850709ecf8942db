//! A queue that a server has paused, with a job of many parents, an erased input and a replaced payload.

use counterfoil::engine::Error;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::memory::MemoryStore;

use crate::queue::support::{Jobs, carrying, child_of, giving, hindered, plain};

fn outbox(store: MemoryStore) -> Jobs {
    let spec = Spec::named("outbox");
    Jobs { store, spec }
}

pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    let mut jobs = outbox(std::mem::replace(store, crate::support::store()));
    let draft = |text| NewJob {
        dedupe: Some("note".into()),
        replace: Replace::Payload,
        ..carrying(text)
    };
    jobs.add(&vec![plain(); 6]);
    jobs.add(&[
        child_of(&[1]),
        child_of(&[2, 3, 4, 5, 6]),
        draft("v1"),
        draft("v2"),
    ]);
    jobs.work(1, giving("secret"));
    jobs.cancel(7);
    jobs.run(|view, spec| erase(view, &spec.name, 1))?;
    jobs.work(2, hindered(Hindrance::SignedOut));
    *store = jobs.store;
    Ok(())
}

pub fn assert_held_by(store: MemoryStore) {
    let mut jobs = outbox(store);
    let cause = jobs.health().pause.map(|pause| pause.cause);
    assert_eq!((cause, jobs.retry(7)), (Some(PauseCause::SignedOut), false));
    jobs.run(resume).unwrap();
    assert_eq!(jobs.drain(), [2, 3, 4, 5, 6, 8, 9]);
    assert_eq!(jobs.get(8).unwrap().inputs.unwrap().len(), 5);
}
