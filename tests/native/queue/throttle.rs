use counterfoil::engine::queue::limits::RATE_SLOTS;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::notice::Notice;

use super::support::*;

fn rated(max: i64, per_ms: i64, count: usize) -> Jobs {
    let rate = Some(Some(Rate { max, per_ms }));
    Jobs::with(|options| options.rate = rate, &vec![plain(); count])
}

fn wakes_claimers(jobs: &Jobs) -> bool {
    let queue = "outbox".into();
    jobs.store.notices.contains(&Notice::Claimable { queue })
}

#[test]
fn a_rate_slides_and_tells_when_to_come_back() {
    let mut jobs = rated(3, 1_000, 9);
    assert_eq!(jobs.complete(2), [1, 2]);
    jobs.store.now_ms += 400;
    jobs.store.session = 2;
    assert_eq!(jobs.complete(5), [3]);
    let attempt = jobs.attempt(Wanted::Id(9));
    assert!(attempt.is_held_back && !attempt.leaves_claimable && attempt.refusal.is_none());
    assert_eq!(jobs.wait_ms(), Some(600));
    jobs.store.now_ms += 600;
    assert_eq!(jobs.complete(5), [4, 5]);
    assert_eq!(jobs.wait_ms(), Some(400));
}

#[test]
fn no_window_exceeds_the_rate_and_the_queue_comes_close_to_it() {
    let (max, per_ms, mut random) = (200, 10_000, fastrand::Rng::with_seed(1));
    let (mut jobs, mut starts) = (rated(max as i64, per_ms, 1_001), Vec::new());
    while starts.len() < 1_001 {
        let count = jobs.complete(random.usize(1..6)).len();
        starts.extend(vec![jobs.store.now_ms; count]);
        jobs.store.now_ms += if count > 0 {
            random.i64(0..60)
        } else {
            jobs.wait_ms().unwrap()
        };
    }
    assert!(
        starts
            .windows(max + 1)
            .all(|run| run[max] - run[0] >= per_ms)
    );
    assert!(starts[1_000] - starts[0] <= 5 * (per_ms + per_ms / RATE_SLOTS + 60));
}

#[test]
fn a_large_rate_keeps_the_root_small() {
    let mut jobs = rated(1_000_000, 1_000, 1_500);
    while !jobs.complete(1).is_empty() {
        jobs.store.now_ms += 1;
    }
    let root = counterfoil::engine::Key::new("q").text("outbox");
    assert!(jobs.store.records[&root].bytes.len() < 800);
}

#[test]
fn a_clock_set_back_neither_frees_a_rate_nor_prolongs_it() {
    let mut jobs = rated(1, 5_000, 2);
    jobs.complete(1);
    jobs.store.now_ms -= 12 * HOUR_MS;
    assert_eq!(jobs.wait_ms(), Some(5_000));
    jobs.store.now_ms += 5_000;
    assert_eq!(jobs.complete(1), [2]);
}

#[test]
fn max_running_counts_every_session_and_any_end_of_a_claim_wakes_the_others() {
    let mut jobs = Jobs::with(
        |options| options.max_running = Some(Some(2)),
        &vec![plain(); 5],
    );
    let first = jobs.expect_claim(1);
    jobs.store.session = 2;
    assert_eq!(jobs.claim(5).len(), 1);
    let attempt = jobs.attempt(Wanted::First(1));
    assert_eq!(
        (attempt.is_held_back, attempt.retry_in_ms, attempt.holders),
        (true, None, vec![1])
    );
    jobs.settle(first, COMPLETE).unwrap();
    assert!(wakes_claimers(&jobs));
    jobs.expect_claim(3);
    jobs.cancel(2);
    assert!(wakes_claimers(&jobs));
    assert_eq!(jobs.claim(5).len(), 1);
}

#[test]
fn a_batch_is_one_start_and_runs_as_one_until_its_last_job_is_settled() {
    let mut jobs = rated(3, 1_000, 40);
    jobs.switch("outbox", |options| options.max_running = Some(Some(2)));
    let [first, second, none] = [(); 3].map(|()| jobs.batch(4));
    assert_eq!([first.len(), second.len(), none.len()], [4, 4, 0]);
    for &ticket in &first {
        assert!(jobs.batch(4).is_empty());
        jobs.settle(ticket, COMPLETE).unwrap();
    }
    assert_eq!(jobs.batch(4).len(), 4);
    jobs.recover(1, Departure::Left);
    assert_eq!(jobs.wait_ms(), Some(1_000));
}

#[test]
fn lifting_a_limit_wakes_workers_and_leaving_it_out_keeps_it() {
    let mut jobs = rated(1, HOUR_MS, 3);
    jobs.complete(1);
    assert!(
        jobs.switch("outbox", |options| options.keep_done = Some(5))
            .claim(1)
            .is_empty()
    );
    jobs.switch("outbox", |options| options.rate = Some(None))
        .counts();
    assert!(wakes_claimers(&jobs));
    assert_eq!(jobs.drain(), [2, 3]);
}

#[test]
fn lifting_limits_that_were_never_set_holds_nothing_back() {
    let lift =
        |options: &mut OptionsPatch| (options.rate, options.max_running) = (Some(None), Some(None));
    let mut jobs = Jobs::with(lift, &[plain()]);
    assert_eq!(jobs.drain(), vec![1]);
}
