//! Payloads whose file the browser has lost.

use counterfoil::engine::Key;
use counterfoil::engine::queue::{self, NewJob, Progress, Spec, Wanted};
use counterfoil::engine::store::kind;

use crate::support::store;

#[test]
fn an_unreadable_payload_spoils_none_that_are_claimed_with_it() {
    let (mut store, spec) = (store(), || Spec::named("mail"));
    let jobs = [(); 4].map(|()| NewJob::default());
    store
        .run(move |view| queue::add(view, &spec(), &jobs))
        .unwrap();
    store
        .unreadable
        .insert(Key::new(kind::PAYLOAD).text("mail").number(2));
    let claimed = store
        .run(move |view| queue::claim(view, &spec(), Wanted::First(4), None, &Default::default()));
    let Ok(Progress::Done(attempt)) = claimed else {
        panic!("nothing was claimed");
    };
    let claims = attempt.claims.iter();
    let readable: Vec<_> = claims
        .map(|claim| claim.job.payload.read().is_ok())
        .collect();
    assert_eq!(readable, [true, false, true, true]);
}
