use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::queue::*;

use super::support::*;

/// One job in each state, in the order of `JobState::ALL`.
fn in_every_state() -> Jobs {
    let later = NewJob {
        delay: Delay::ForMs(HOUR_MS),
        ..grouped("g", 0)
    };
    let mut jobs = Jobs::of(&[
        plain(),
        later,
        grouped("g", 0),
        ranked(1),
        ranked(1),
        ranked(1),
        plain(),
    ]);
    jobs.expect_claim(4);
    jobs.work(5, COMPLETE);
    jobs.work(6, failure(false, None));
    jobs.cancel(7);
    assert_eq!(jobs.states(), JobState::ALL);
    assert_eq!(jobs.counts().by_state, [1; 7]);
    jobs
}

#[test]
fn backoff_doubles_up_to_its_cap_and_stays_there() {
    let mut jobs = Jobs::with(
        |options| (options.jitter_millionths, options.max_ms) = (Some(0), Some(5_000)),
        &[plain()],
    );
    for expected_ms in [1_000, 2_000, 4_000].into_iter().chain([5_000; 70]) {
        jobs.work(1, failure(true, None));
        assert_eq!(jobs.wait_ms(), Some(expected_ms));
        jobs.store.now_ms += expected_ms;
    }
}

#[test]
fn jitter_spreads_retries_over_the_last_fifth_of_the_backoff() {
    let mut jobs = Jobs::of(&vec![plain(); 100]);
    let fail =
        |ticket| jobs.rule(move |view, spec| settle(view, spec, ticket, &failure(true, None)));
    let rules: Vec<_> = (1..=100).map(|id| fail(Ticket { id, token: id })).collect();
    jobs.claim(100);
    jobs.store.run_cohort(&rules).unwrap();
    let now_ms = jobs.store.now_ms;
    let mut delays_ms: Vec<_> = jobs
        .list(None)
        .iter()
        .map(|job| job.run_at_ms.unwrap() - now_ms)
        .collect();
    delays_ms.sort();
    assert!(
        (800..820).contains(&delays_ms[0]) && (980..=1_000).contains(&delays_ms[99]),
        "{delays_ms:?}"
    );
}

#[test]
fn a_job_dies_on_its_last_attempt_and_retry_gives_it_all_of_them_again() {
    let mut jobs = Jobs::with(|options| options.max_attempts = Some(3), &[plain()]);
    for _ in 0..2 {
        for expected in [(Ready, 1), (Ready, 2), (Dead, 3)] {
            jobs.work(1, failure(true, Some(0)));
            let job = jobs.get(1).unwrap();
            assert_eq!((job.state, job.failures), expected);
            assert_eq!(
                job.last_error.unwrap().read::<Failure>().unwrap().0.message,
                "The server is down."
            );
        }
        assert!(jobs.retry(1));
    }
}

#[test]
fn a_release_spends_no_attempt() {
    let mut jobs = Jobs::with(|options| options.max_attempts = Some(1), &[plain()]);
    jobs.work(1, Settlement::Release { delay_ms: 300 });
    assert_eq!(jobs.wait_ms(), Some(300));
    assert_eq!(jobs.get(1).unwrap().failures, 0);
}

#[test]
fn retry_revives_delayed_dead_and_cancelled_jobs_only() {
    let mut jobs = in_every_state();
    let revived: Vec<_> = (0..=8).filter(|&id| jobs.retry(id)).collect();
    assert_eq!(revived, [2, 6, 7]);
    assert_eq!(
        jobs.states(),
        [Ready, Ready, Blocked, Running, Done, Ready, Ready]
    );
}

#[test]
fn cancel_ends_any_unfinished_job() {
    let mut jobs = in_every_state();
    let cancelled: Vec<_> = (0..=8).rev().filter(|&id| jobs.cancel(id)).collect();
    assert_eq!(cancelled, [6, 4, 3, 2, 1]);
    assert_eq!(jobs.counts().by_state, [0, 0, 0, 0, 1, 0, 6]);
    assert_eq!(jobs.wait_ms(), None);
}

#[test]
fn retrying_all_passes_over_a_job_that_dies_again_meanwhile() {
    let mut jobs = Jobs::of(&vec![plain(); CHUNK_ITEMS + 5]);
    for id in 1..=CHUNK_ITEMS as i64 + 5 {
        jobs.work(id, failure(false, None));
    }
    let first = jobs
        .run(|view, spec| retry_some(view, spec, false, 0))
        .unwrap();
    jobs.work(1, failure(false, None));
    let after = first.last_id.unwrap();
    let second = jobs
        .run(move |view, spec| retry_some(view, spec, false, after))
        .unwrap();
    assert_eq!(
        (first.count, second.count, second.last_id),
        (CHUNK_ITEMS, 5, None)
    );
    assert_eq!(ids(&jobs.list(Some(Dead))), [1]);
}

#[test]
fn retry_leaves_a_job_whose_backoff_is_over_whether_or_not_anyone_has_looked() {
    for has_looked in [false, true] {
        let mut jobs = Jobs::of(&[plain()]);
        jobs.work(1, failure(true, None));
        jobs.store.now_ms += HOUR_MS;
        if has_looked {
            jobs.counts();
        }
        let retried = jobs.run(|view, spec| retry_some(view, spec, true, 0));
        assert_eq!((retried.unwrap().count, jobs.retry(1)), (0, false));
        assert_eq!(jobs.get(1).unwrap().failures, 1);
    }
}
