use counterfoil::engine::queue::*;

use super::support::*;

fn oldest(jobs: &mut Jobs) -> Option<i64> {
    jobs.health().oldest.map(|oldest| oldest.id)
}

#[test]
fn health_shows_the_oldest_unfinished_job_whatever_its_priority_and_state() {
    for finished in [0, 1_200] {
        let mut jobs = Jobs::with(
            |options| options.keep_done = Some(i64::MAX),
            &vec![plain(); finished],
        );
        while !jobs.complete(200).is_empty() {}
        assert_eq!(oldest(&mut jobs), None);
        let first = jobs.add(&[ranked(0), ranked(5), ranked(-5)])[0].id;
        assert_eq!(oldest(&mut jobs), Some(first));
        jobs.work(first + 1, COMPLETE);
        let ticket = jobs.expect_claim(first);
        assert_eq!(oldest(&mut jobs), Some(first));
        jobs.settle(ticket, failure(false, None)).unwrap();
        let health = jobs.health();
        let error = health.oldest.unwrap().last_error.unwrap();
        assert_eq!((health.unfinished, health.dead), (2, 1));
        assert_eq!(
            error.read::<Failure>().unwrap().0.message,
            "The server is down."
        );
        jobs.cancel(first);
        assert_eq!(oldest(&mut jobs), Some(first + 2));
    }
}

/// Half of the jobs have fallen due unseen, and the others have each their own priority.
#[test]
fn health_costs_the_same_for_200_jobs_and_for_20_000() {
    let costs = [1, 100].map(|chunks| {
        let mut jobs = Jobs::of(&vec![plain(); 150]);
        jobs.complete(150);
        for chunk in 0..chunks {
            jobs.add(&Vec::from_iter(
                (0..100).map(|index| ranked(100 * chunk + index)),
            ));
            jobs.add(&vec![delayed(Delay::ForMs(1)); 100]);
        }
        jobs.store.now_ms += 1;
        jobs.store.spill_head();
        let Progress::Done(health) = jobs.run(health).unwrap() else {
            panic!("health took more than one call");
        };
        assert_eq!(health.unfinished, 200 * chunks);
        jobs.store.cost
    });
    assert_eq!(costs[0], costs[1]);
}
