use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::engine::queue::*;
use counterfoil::engine::series::{Enqueue, Issue, Series};

use super::support::*;
use crate::support::{HOST, assert_fails};

fn new_payload(text: &'static str) -> Changes {
    Changes {
        payload: value(text),
        ..Changes::default()
    }
}

#[test]
fn a_dead_job_is_corrected_in_its_place_and_stays_dead_until_it_is_retried() {
    let mut jobs = Jobs::of(&[grouped("a", 0), grouped("a", 0)]);
    jobs.work(1, failure(false, None));
    assert!(jobs.update(1, new_payload("corrected")).unwrap());
    assert_eq!(jobs.states(), [Dead, Blocked]);
    assert_eq!(payload_text(&jobs.get(1).unwrap()), "corrected");
    assert!(jobs.retry(1));
    assert_eq!(jobs.drain(), [1, 2]);
}

#[test]
fn only_a_new_payload_changes_the_uid_and_never_to_an_earlier_one() {
    let mut jobs = Jobs::of(&[plain()]);
    let mut uids = vec![jobs.get(1).unwrap().uid];
    jobs.update(
        1,
        Changes {
            priority: Some(3),
            ..Changes::default()
        },
    )
    .unwrap();
    assert_eq!(jobs.get(1).unwrap().uid, uids[0]);
    for _ in 0..2_000 {
        jobs.update(1, new_payload("again")).unwrap();
        let uid = jobs.get(1).unwrap().uid;
        assert!(!uids.contains(&uid));
        uids.push(uid);
    }
}

#[test]
fn priority_and_time_change_apart_from_each_other() {
    let mut jobs = Jobs::of(&[plain(), delayed(Delay::ForMs(HOUR_MS)), plain()]);
    let (priority, delay) = (Some(5), Some(Delay::ForMs(0)));
    jobs.update(
        2,
        Changes {
            priority,
            ..Changes::default()
        },
    )
    .unwrap();
    assert_eq!(jobs.states(), [Ready, Delayed, Ready]);
    jobs.update(
        2,
        Changes {
            delay,
            ..Changes::default()
        },
    )
    .unwrap();
    let delay = Some(Delay::UntilMs(jobs.store.now_ms + 5));
    jobs.update(
        1,
        Changes {
            delay,
            ..Changes::default()
        },
    )
    .unwrap();
    assert_eq!(jobs.drain(), [2, 3]);
    assert_eq!(jobs.wait_ms(), Some(5));
}

#[test]
fn a_running_job_is_locked_and_a_finished_or_absent_one_gives_false() {
    let mut jobs = Jobs::of(&[plain(), plain(), plain()]);
    jobs.work(1, COMPLETE);
    jobs.expect_claim(2);
    jobs.cancel(3);
    assert_fails(jobs.update(2, new_payload("late")), Code::Locked, "Job 2");
    for id in [0, 1, 3, 4] {
        assert!(!jobs.update(id, new_payload("late")).unwrap());
    }
}

#[test]
fn the_payload_of_an_enqueued_document_cannot_change() {
    let mut jobs = Jobs::of(&[]);
    let enqueue = Enqueue {
        queue: jobs.spec.clone(),
        priority: 0,
        delay: Delay::None,
        group: None,
    };
    let issue = Issue {
        enqueue: Some(enqueue),
        ..Issue::default()
    };
    let series = Series::new("sales".into(), Default::default(), HOST).unwrap();
    jobs.store
        .run(move |view| series.issue(view, &issue))
        .unwrap();
    assert_fails(
        jobs.update(1, new_payload("forged")),
        Code::Conflict,
        "enqueue",
    );
    assert!(
        jobs.update(
            1,
            Changes {
                priority: Some(1),
                ..Changes::default()
            }
        )
        .unwrap()
    );
}

#[test]
fn replacing_all_debounces() {
    let save = |text, priority, replace| NewJob {
        dedupe: Some("note".into()),
        delay: Delay::ForMs(1_000),
        priority,
        replace,
        ..carrying(text)
    };
    let mut jobs = Jobs::of(&[save("a", 0, Replace::All)]);
    jobs.store.now_ms += 600;
    jobs.add(&[save("ab", 1, Replace::Payload)]);
    assert_eq!(
        (jobs.wait_ms(), jobs.get(1).unwrap().priority),
        (Some(400), 0)
    );
    jobs.add(&[save("abc", 2, Replace::All)]);
    let job = jobs.get(1).unwrap();
    assert_eq!((jobs.wait_ms(), job.priority), (Some(1_000), 2));
    assert_eq!(payload_text(&job), "abc");
}

#[test]
fn details_last_until_the_next_failure() {
    let mut jobs = Jobs::of(&[plain()]);
    let mut detailed = failure(true, Some(0));
    if let Settlement::Fail { details, .. } = &mut detailed {
        *details = Some(Rc::new("status 422"));
    }
    jobs.work(1, detailed);
    assert_eq!(
        text::<Failure>(&jobs.get(1).unwrap().last_error.unwrap()),
        "status 422"
    );
    jobs.work(1, failure(true, Some(0)));
    let last_error = jobs.get(1).unwrap().last_error.unwrap();
    assert!(last_error.read::<Failure>().unwrap().1.is_none());
}
