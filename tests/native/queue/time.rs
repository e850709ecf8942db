use counterfoil::engine::queue::*;

use super::support::*;

const MONTH_MS: i64 = 30 * 24 * HOUR_MS;

#[test]
fn delays_and_run_at_times_fall_due_to_the_millisecond() {
    let mut jobs = Jobs::of(&[]);
    let start_ms = jobs.store.now_ms;
    let delays = [
        Delay::ForMs(5_000),
        Delay::UntilMs(start_ms + 2_000),
        Delay::UntilMs(start_ms - 1),
        Delay::ForMs(0),
    ];
    jobs.add(&delays.map(delayed));
    assert_eq!(jobs.drain(), [3, 4]);
    for (id, due_ms) in [(2, start_ms + 2_000), (1, start_ms + 5_000)] {
        assert_eq!(jobs.counts().next_run_at_ms, Some(due_ms));
        jobs.store.now_ms = due_ms - 1;
        assert_eq!(jobs.wait_ms(), Some(1));
        jobs.store.now_ms = due_ms;
        assert_eq!(jobs.drain(), [id]);
    }
}

#[test]
fn priority_holds_when_more_jobs_fall_due_than_one_call_moves() {
    let mut jobs = Jobs::of(&vec![delayed(Delay::ForMs(1_000)); 300]);
    jobs.add(&[NewJob {
        priority: 1,
        ..delayed(Delay::ForMs(2_000))
    }]);
    jobs.store.now_ms += 2_000;
    jobs.expect_claim(301);
    assert_eq!(jobs.counts().of(Ready), 300);
}

#[test]
fn order_and_retries_hold_when_the_clock_goes_back_12_hours() {
    let mut jobs = Jobs::of(&[plain(), plain()]);
    jobs.work(1, failure(true, Some(5_000)));
    jobs.store.now_ms -= 12 * HOUR_MS;
    jobs.add(&[plain()]);
    assert_eq!(jobs.drain(), [2, 3]);
    assert_eq!(jobs.wait_ms(), Some(5_000));
    assert_eq!(
        jobs.get(1).unwrap().run_at_ms,
        Some(jobs.store.now_ms + 5_000)
    );
    jobs.store.now_ms += 5_000;
    jobs.expect_claim(1);
}

#[test]
fn time_already_waited_counts_when_the_clock_goes_back() {
    let mut jobs = Jobs::of(&[delayed(Delay::ForMs(5_000))]);
    let reached_ms = Some(jobs.attempt(Wanted::First(1)).clock_ms + 5_000);
    jobs.store.now_ms += 5_000 - 12 * HOUR_MS;
    let attempt = jobs.caught_up(move |view, spec| {
        claim(
            view,
            spec,
            Wanted::First(1),
            reached_ms,
            &Default::default(),
        )
    });
    assert_eq!(attempt.claims.len(), 1);
}

#[test]
fn a_jump_of_30_days_deletes_nothing_and_takes_no_claim() {
    let mut jobs = Jobs::of(&[plain(), plain(), plain(), plain()]);
    jobs.work(1, COMPLETE);
    jobs.work(2, failure(false, None));
    let ticket = jobs.expect_claim(3);
    jobs.store.now_ms += MONTH_MS;
    jobs.add(&[plain()]);
    assert_eq!(jobs.states(), [Done, Dead, Running, Ready, Ready]);
    jobs.settle(ticket, failure(true, Some(5_000))).unwrap();
    assert_eq!(jobs.drain(), [4, 5]);
    assert_eq!(jobs.wait_ms(), Some(5_000));
}

#[test]
fn correcting_a_fast_clock_strands_no_delay_or_pause_and_moves_no_run_at() {
    let mut jobs = Jobs::of(&[plain()]);
    let true_ms = jobs.store.now_ms;
    jobs.store.now_ms += MONTH_MS;
    jobs.work(1, failure(true, Some(5_000)));
    jobs.add(&[delayed(Delay::UntilMs(true_ms + 2 * MONTH_MS))]);
    jobs.pause(Some(2_000));
    jobs.store.now_ms = true_ms;
    for expected_ms in [2_000, 3_000] {
        assert_eq!(jobs.wait_ms(), Some(expected_ms));
        jobs.store.now_ms += expected_ms;
    }
    assert_eq!(jobs.drain(), [1]);
    assert_eq!(jobs.counts().next_run_at_ms, Some(true_ms + 2 * MONTH_MS));
}

#[test]
fn tabs_whose_clocks_differ_a_little_do_not_hurry_a_delay() {
    let mut jobs = Jobs::of(&[delayed(Delay::ForMs(5_000))]);
    for step_ms in [-500, 500].repeat(20) {
        jobs.store.now_ms += step_ms;
        jobs.add(&[delayed(Delay::ForMs(HOUR_MS))]);
    }
    assert_eq!(jobs.wait_ms(), Some(5_000));
}

#[test]
fn a_job_that_fell_due_in_a_jump_ahead_shows_no_time_before_it_was_added() {
    let mut jobs = Jobs::of(&[delayed(Delay::ForMs(5_000))]);
    let true_ms = jobs.store.now_ms;
    jobs.add(&[delayed(Delay::UntilMs(true_ms - 1))]);
    jobs.store.now_ms += 120 * MONTH_MS;
    jobs.add(&[plain()]);
    jobs.store.now_ms = true_ms;
    let ready = jobs.list(Some(Ready));
    assert_eq!(ids(&ready), [1, 2, 3]);
    assert!(ready.iter().all(|job| job.run_at_ms.is_none()));
    let claims = jobs.attempt(Wanted::First(2)).claims;
    let times: Vec<_> = claims.iter().map(|claim| claim.job.run_at_ms).collect();
    assert_eq!(times, [None, Some(true_ms - 1)]);
}
