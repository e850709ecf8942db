use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::engine::limits::CLAIMS_HELD;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::notice::Notice;

use super::support::*;
use crate::support::assert_fails;

#[test]
fn sessions_skip_what_is_done_or_locked() {
    let mut jobs = Jobs::of(&vec![plain(); 5]);
    for id in [1, 3, 5] {
        let ticket = jobs.attempt(Wanted::Id(id)).claims[0].ticket;
        jobs.settle(ticket, COMPLETE).unwrap();
    }
    let first = jobs.expect_claim(2);
    jobs.store.session = 2;
    jobs.expect_claim(4);
    jobs.store.session = 3;
    assert_eq!(jobs.wait_ms(), None);
    assert_eq!(jobs.attempt(Wanted::First(1)).holders, [1, 2]);
    assert_eq!(
        jobs.attempt(Wanted::Id(2)).refusal.unwrap().code,
        Code::Locked
    );
    for id in [1, 0, 6] {
        let attempt = jobs.attempt(Wanted::Id(id));
        assert!(attempt.claims.is_empty() && attempt.refusal.is_none());
    }
    jobs.settle(first, Settlement::Release { delay_ms: 0 })
        .unwrap();
    jobs.expect_claim(2);
}

#[test]
fn higher_priority_goes_first_and_ties_go_by_arrival() {
    let mut jobs = Jobs::of(&[0, 5, -1, 5, 0, 9].map(ranked));
    assert_eq!(jobs.drain(), [6, 2, 4, 1, 5, 3]);
}

#[test]
fn a_completed_job_keeps_its_result_and_is_completed_once() {
    let mut jobs = Jobs::of(&[plain()]);
    let ticket = jobs.expect_claim(1);
    jobs.settle(
        ticket,
        Settlement::Complete {
            result: Some(Rc::new("sent")),
        },
    )
    .unwrap();
    assert_fails(jobs.settle(ticket, COMPLETE), Code::ClaimLost, "job 1");
    assert_eq!(text::<()>(&jobs.get(1).unwrap().result.unwrap()), "sent");
}

#[test]
fn an_old_ticket_cannot_settle_a_newer_claim() {
    let mut jobs = Jobs::of(&[plain()]);
    let old = jobs.expect_claim(1);
    jobs.settle(old, Settlement::Release { delay_ms: 0 })
        .unwrap();
    let new = jobs.expect_claim(1);
    assert!(new.token > old.token);
    for outcome in [
        COMPLETE,
        failure(false, None),
        Settlement::Release { delay_ms: 0 },
    ] {
        assert_fails(jobs.settle(old, outcome), Code::ClaimLost, "job 1");
    }
    assert_eq!(jobs.states(), [Running]);
    jobs.settle(new, COMPLETE).unwrap();
}

#[test]
fn cancelling_a_running_job_revokes_its_claim() {
    let mut jobs = Jobs::of(&[plain()]);
    let ticket = jobs.expect_claim(1);
    assert!(jobs.cancel(1));
    let revoked = Notice::Revoked {
        queue: "outbox".into(),
        tokens: vec![ticket.token],
        cancelled: true,
    };
    assert!(jobs.store.notices.contains(&revoked));
    assert_fails(jobs.settle(ticket, COMPLETE), Code::ClaimLost, "cancelled");
    assert_eq!(jobs.states(), [Cancelled]);
}

#[test]
fn claims_past_the_limit_are_refused_until_one_is_settled() {
    let mut jobs = Jobs::of(&vec![plain(); CLAIMS_HELD + 1]);
    let held = jobs.claim(CLAIMS_HELD + 1);
    assert_eq!(held.len(), CLAIMS_HELD);
    assert_eq!(
        jobs.attempt(Wanted::First(1)).refusal.unwrap().code,
        Code::LimitExceeded
    );
    jobs.settle(held[0], COMPLETE).unwrap();
    jobs.expect_claim(CLAIMS_HELD as i64 + 1);
}

#[test]
fn a_pause_stops_claims_but_not_adds_or_settlements() {
    let mut jobs = Jobs::of(&[plain()]);
    let ticket = jobs.expect_claim(1);
    jobs.pause(None);
    jobs.add(&[plain()]);
    jobs.settle(ticket, COMPLETE).unwrap();
    assert_eq!(jobs.wait_ms(), None);
    assert!(jobs.attempt(Wanted::Id(2)).claims.is_empty());
    jobs.run(resume).unwrap();
    assert!(jobs.store.notices.contains(&Notice::Claimable {
        queue: "outbox".into()
    }));
    jobs.expect_claim(2);
}

#[test]
fn a_timed_pause_ends_by_itself_and_never_shortens_another() {
    let mut jobs = Jobs::of(&[plain(), plain()]);
    jobs.pause(Some(5_000));
    jobs.pause(Some(1_000));
    assert_eq!(jobs.wait_ms(), Some(5_000));
    assert_eq!(
        jobs.counts().next_run_at_ms,
        Some(jobs.store.now_ms + 5_000)
    );
    jobs.store.now_ms += 5_000;
    jobs.expect_claim(1);
    jobs.pause(None);
    jobs.pause(Some(1_000));
    jobs.store.now_ms += HOUR_MS;
    assert!(jobs.run(is_paused).unwrap());
}
