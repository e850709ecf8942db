use counterfoil::engine::queue::limits::SCHEDULES;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::{Code, Error};

use super::support::*;
use crate::support::assert_fails;

impl Jobs {
    fn schedule(&mut self, name: &str, every_ms: i64, payload: &'static str) -> Result<(), Error> {
        let new = NewSchedule {
            name: name.into(),
            every_ms,
            priority: 0,
            payload: value(payload),
        };
        self.run(move |view, spec| schedule(view, spec, &new))
    }
}

fn hourly() -> Jobs {
    let mut jobs = Jobs::of(&[]);
    jobs.schedule("sync", HOUR_MS, "first").unwrap();
    jobs
}

#[test]
fn a_repeat_adds_no_job_and_changes_only_the_payload_of_later_ones() {
    let mut jobs = hourly();
    jobs.store.now_ms += 1_000;
    jobs.schedule("sync", HOUR_MS, "second").unwrap();
    assert_eq!(jobs.drain(), [1]);
    assert_eq!(jobs.wait_ms(), Some(HOUR_MS - 1_000));
    jobs.store.now_ms += HOUR_MS - 1_000;
    let payloads: Vec<_> = jobs.list(None).iter().map(payload_text).collect();
    assert_eq!(payloads, ["first", "second"]);
}

#[test]
fn missed_turns_make_one_job_and_keep_the_beat() {
    let mut jobs = hourly();
    jobs.drain();
    jobs.store.now_ms += 1_000 * HOUR_MS + 7;
    assert_eq!(jobs.drain(), [2]);
    assert_eq!(jobs.wait_ms(), Some(HOUR_MS - 7));
}

#[test]
fn a_job_that_outlasts_its_interval_is_not_followed_at_once() {
    let mut jobs = hourly();
    let ticket = jobs.expect_claim(1);
    jobs.store.now_ms += HOUR_MS + 7;
    jobs.settle(ticket, Settlement::Complete { result: None })
        .unwrap();
    assert_eq!(jobs.wait_ms(), Some(HOUR_MS - 7));
}

#[test]
fn a_turn_passes_while_the_last_job_is_unfinished_but_cancels_a_dead_one() {
    let mut jobs = hourly();
    let ticket = jobs.expect_claim(1);
    jobs.store.now_ms += HOUR_MS;
    assert_eq!(jobs.states(), [Running]);
    jobs.settle(ticket, failure(false, None)).unwrap();
    jobs.add(&[child_of(&[1])]);
    assert_eq!(jobs.states(), [Dead, Blocked]);
    jobs.store.now_ms += HOUR_MS;
    assert_eq!(jobs.states(), [Cancelled, Dead, Ready]);
}

#[test]
fn a_new_interval_counts_from_the_last_turn() {
    let mut jobs = hourly();
    jobs.drain();
    jobs.store.now_ms += 10;
    jobs.schedule("sync", 500, "faster").unwrap();
    assert_eq!(jobs.wait_ms(), Some(490));
}

#[test]
fn a_clock_set_back_does_not_put_a_turn_off() {
    let mut jobs = hourly();
    jobs.drain();
    jobs.store.now_ms -= 1_000 * HOUR_MS;
    assert_eq!(
        jobs.run(schedules).unwrap()[0].next_ms,
        jobs.store.now_ms + HOUR_MS
    );
    jobs.store.now_ms += HOUR_MS;
    assert_eq!(jobs.drain(), [2]);
}

#[test]
fn a_payload_lasts_as_long_as_its_schedule_or_a_job_needs_it() {
    let mut jobs = hourly();
    jobs.switch("outbox", |options| options.keep_done = Some(0));
    for payload in ["second", "third"] {
        jobs.schedule("sync", HOUR_MS, payload).unwrap();
    }
    assert_eq!(jobs.records(kind::GATE_VALUE), 2);
    let removals = [(); 2].map(|()| {
        jobs.run(|view, spec| unschedule(view, spec, "sync"))
            .unwrap()
    });
    assert_eq!(removals, [true, false]);
    assert_eq!(payload_text(&jobs.get(1).unwrap()), "first");
    assert_eq!((jobs.drain(), jobs.wait_ms()), (vec![1], None));
    assert_eq!(
        [kind::GATE, kind::GATE_VALUE].map(|kind| jobs.records(kind)),
        [0, 0]
    );
}

#[test]
fn updating_a_schedules_job_leaves_the_payload_of_the_next() {
    let mut jobs = hourly();
    jobs.update(
        1,
        Changes {
            payload: value("edited"),
            ..Changes::default()
        },
    )
    .unwrap();
    jobs.drain();
    jobs.store.now_ms += HOUR_MS;
    let payloads = [1, 2].map(|id| payload_text(&jobs.get(id).unwrap()));
    assert_eq!(payloads, ["edited", "first"]);
}

#[test]
fn a_queue_has_only_so_many_schedules() {
    let mut jobs = hourly();
    for index in 1..SCHEDULES {
        jobs.schedule(&index.to_string(), HOUR_MS, "").unwrap();
    }
    assert_fails(
        jobs.schedule("more", HOUR_MS, ""),
        Code::LimitExceeded,
        "schedules",
    );
    jobs.schedule("sync", HOUR_MS, "still changeable").unwrap();
}
