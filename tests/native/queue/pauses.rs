//! What a server's answers do to a queue, and what the app is told.

use counterfoil::engine::queue::Hindrance::*;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::notice::Notice;

use super::support::*;

fn steady(count: usize) -> Jobs {
    Jobs::with(
        |options| options.jitter_millionths = Some(0),
        &vec![plain(); count],
    )
}

fn cause(jobs: &mut Jobs) -> Option<PauseCause> {
    jobs.health().pause.map(|pause| pause.cause)
}

/// The stalls that the last call reported.
fn stalls(jobs: &Jobs) -> Vec<&str> {
    let notices = jobs.store.notices.iter();
    let messages = notices.filter_map(|notice| match notice {
        Notice::Stalled { message, .. } => Some(message.as_str()),
        _ => None,
    });
    messages.collect()
}

#[test]
fn a_signed_out_queue_tries_its_jobs_in_turn_with_backoff_until_one_gets_through() {
    let mut jobs = steady(3);
    jobs.work(1, hindered(SignedOut));
    assert!(stalls(&jobs)[0].contains("signed out"));
    for (wait_ms, id) in [(1_000, 1), (2_000, 2), (4_000, 3)] {
        assert_eq!(jobs.wait_ms(), Some(wait_ms));
        jobs.store.now_ms += wait_ms;
        jobs.work(id, hindered(SignedOut));
        assert_eq!(stalls(&jobs), [""; 0]);
    }
    jobs.store.now_ms += 8_000;
    let probes = jobs.claim(3);
    jobs.store.now_ms += HOUR_MS;
    assert_eq!((probes.len(), jobs.wait_ms()), (1, None));
    jobs.settle(probes[0], COMPLETE).unwrap();
    assert_eq!((cause(&mut jobs), jobs.complete(3)), (None, vec![2, 3]));
    assert_eq!(jobs.get(1).unwrap().failures, 0);
}

#[test]
fn a_worker_that_starts_probes_at_once_unless_the_app_has_asked_for_a_pause() {
    let mut jobs = steady(2);
    jobs.work(1, hindered(SignedOut));
    jobs.run(hasten_probe).unwrap();
    jobs.work(1, hindered(SignedOut));
    assert_eq!(stalls(&jobs).len(), 1);
    jobs.pause(None);
    jobs.run(hasten_probe).unwrap();
    assert_eq!(
        (jobs.wait_ms(), cause(&mut jobs)),
        (None, Some(PauseCause::Asked))
    );
}

#[test]
fn an_answer_to_a_request_from_before_neither_makes_a_pause_nor_ends_one() {
    let mut jobs = steady(4);
    let early = jobs.claim(4);
    jobs.run(resume).unwrap();
    jobs.settle(early[0], hindered(SignedOut)).unwrap();
    assert_eq!(cause(&mut jobs), None);

    jobs.work(1, hindered(SignedOut));
    jobs.settle(early[1], COMPLETE).unwrap();
    assert_eq!(cause(&mut jobs), Some(PauseCause::SignedOut));

    let mut jobs = steady(2);
    let early = jobs.claim(2);
    jobs.settle(early[0], hindered(SignedOut)).unwrap();
    jobs.store.now_ms += 1_000;
    jobs.work(1, COMPLETE);
    jobs.settle(early[1], hindered(SignedOut)).unwrap();
    assert_eq!(cause(&mut jobs), None);
}

#[test]
fn a_job_that_always_meets_a_rate_limit_lets_the_others_go_however_late_they_are_claimed() {
    let mut jobs = steady(3);
    jobs.work(1, hindered(RateLimit { for_ms: 5_000 }));
    assert_eq!(
        (jobs.wait_ms(), cause(&mut jobs)),
        (Some(5_000), Some(PauseCause::RateLimited))
    );
    jobs.store.now_ms += HOUR_MS;
    assert_eq!(jobs.drain(), [2, 3, 1]);
}

#[test]
fn no_hindrance_uses_up_a_jobs_attempts() {
    let mut jobs = Jobs::with(|options| options.max_attempts = Some(1), &[plain()]);
    for by in [
        Outage { delay_ms: None },
        RateLimit { for_ms: 1 },
        SignedOut,
    ] {
        jobs.work(1, hindered(by));
        jobs.store.now_ms += HOUR_MS;
    }
    assert_eq!(jobs.drain(), [1]);
}

#[test]
fn each_way_for_a_job_to_die_is_reported() {
    let all = [plain(), plain(), child_of(&[1]), child_of(&[1])];
    let mut jobs = Jobs::with(|options| options.max_crashes = Some(1), &all);
    jobs.work(1, failure(false, None));
    assert!(
        matches!(stalls(&jobs)[..], [only] if only.contains("Job 1") && only.contains("is down"))
    );
    jobs.expect_claim(2);
    jobs.recover(jobs.store.session, Departure::Died);
    assert!(matches!(stalls(&jobs)[..], [only] if only.contains("Crashed")));
    jobs.cancel(1);
    assert!(matches!(stalls(&jobs)[..], [only] if only.contains("cancelled")));
}
