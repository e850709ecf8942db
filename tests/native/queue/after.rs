use counterfoil::engine::queue::limits::{CHILDREN_AT_ONCE, WAITING_QUEUES};
use counterfoil::engine::queue::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::store::notice::Notice;
use counterfoil::engine::{Code, Key, View};

use super::support::*;
use crate::support::assert_fails;

fn inputs(jobs: &mut Jobs, id: i64) -> Option<Vec<&'static str>> {
    Some(jobs.get(id)?.inputs?.iter().map(text::<()>).collect())
}

#[test]
fn a_job_waits_for_all_its_parents_and_gets_their_results_in_the_order_named() {
    let mut jobs = Jobs::of(&[plain(), plain(), child_of(&[2, 1, 2])]);
    jobs.work(1, giving("one"));
    assert_eq!(
        (jobs.states(), inputs(&mut jobs, 3)),
        (vec![Done, Ready, Blocked], None)
    );
    jobs.work(2, giving("two"));
    assert_eq!(inputs(&mut jobs, 3).unwrap(), ["two", "one", "two"]);
    assert_eq!(jobs.drain(), [3]);
}

#[test]
fn a_parent_that_is_already_done_holds_nothing_up() {
    let mut jobs = Jobs::of(&[plain()]);
    jobs.work(1, giving("one"));
    jobs.add(&[child_of(&[1]), child_of(&[])]);
    assert_eq!(inputs(&mut jobs, 2).unwrap(), ["one"]);
    assert_eq!(inputs(&mut jobs, 3), Some(vec![]));
    assert_eq!(jobs.drain(), [2, 3]);
}

#[test]
fn inputs_outlive_their_parent_and_go_with_the_last_child() {
    let family = [plain(), child_of(&[1]), child_of(&[1])];
    let mut jobs = Jobs::with(|options| options.keep_done = Some(0), &family);
    jobs.work(1, giving("one"));
    assert!(jobs.get(1).is_none());
    assert_fails(
        jobs.try_add(child_of(&[1])),
        Code::NotFound,
        "no longer kept",
    );
    jobs.work(2, COMPLETE);
    assert_eq!(inputs(&mut jobs, 3).unwrap(), ["one"]);
    jobs.work(3, COMPLETE);
    assert_eq!(
        [kind::GATE, kind::GATE_VALUE].map(|kind| jobs.records(kind)),
        [0, 0]
    );
}

#[test]
fn a_parent_takes_new_children_after_its_earlier_ones_are_forgotten() {
    let mut jobs = Jobs::with(
        |options| options.keep_done = Some(0),
        &[plain(), child_of(&[1])],
    );
    jobs.update(
        1,
        Changes {
            delay: Some(Delay::ForMs(1)),
            ..Changes::default()
        },
    )
    .unwrap();
    jobs.cancel(2);
    assert_eq!(jobs.records(kind::GATE), 0);
    jobs.add(&[child_of(&[1])]);
    jobs.store.now_ms += 1;
    assert_eq!(jobs.drain(), [1, 3]);
}

#[test]
fn completing_a_parent_wakes_the_workers_of_another_queue() {
    let mut jobs = Jobs::of(&[plain()]);
    jobs.switch("photos", |_| {}).add(&[child_of(&[1])]);
    assert_eq!(jobs.wait_ms(), None);
    jobs.switch("outbox", |_| {}).work(1, giving("form 7"));
    let queue = "photos".into();
    assert!(jobs.store.notices.contains(&Notice::Claimable { queue }));
    assert_eq!(
        inputs(jobs.switch("photos", |_| {}), 1).unwrap(),
        ["form 7"]
    );
}

#[test]
fn a_job_cannot_wait_for_itself_or_a_later_one_so_no_group_hangs() {
    let in_group = |job| NewJob {
        group: Some("a".into()),
        ..job
    };
    let mut jobs = Jobs::of(&[in_group(plain())]);
    for id in [2, 3] {
        let pair = [in_group(child_of(&[id])), in_group(plain())];
        let added = jobs.run(move |view, spec| add(view, spec, &pair));
        assert_fails(added, Code::NotFound, "does not exist");
    }
    // A retried job goes back ahead of the child that waits for it.
    jobs.add(&[in_group(child_of(&[1])), in_group(plain())]);
    jobs.cancel(1);
    assert_eq!(jobs.states(), [Cancelled, Dead, Blocked]);
    assert!(jobs.retry(1) && jobs.retry(2));
    assert_eq!(jobs.drain(), [1, 2, 3]);
}

#[test]
fn a_child_keeps_its_groups_turn_and_its_delay() {
    let child = NewJob {
        group: Some("a".into()),
        delay: Delay::ForMs(50),
        ..child_of(&[1])
    };
    let mut jobs = Jobs::of(&[plain(), child, grouped("a", 0)]);
    assert_eq!(jobs.drain(), [1]);
    assert_eq!(jobs.states(), [Done, Delayed, Blocked]);
    jobs.store.now_ms += 50;
    assert_eq!(jobs.drain(), [2, 3]);
}

#[test]
fn a_child_waits_while_its_parent_is_dead() {
    let mut jobs = Jobs::of(&[plain(), child_of(&[1])]);
    jobs.work(1, failure(false, None));
    assert_eq!(jobs.states(), [Dead, Blocked]);
    assert!(!jobs.retry(2) && jobs.retry(1));
    assert_eq!(jobs.drain(), [1, 2]);
}

#[test]
fn a_cancelled_parent_kills_its_children_until_both_are_retried() {
    let mut jobs = Jobs::of(&[plain(), child_of(&[1]), child_of(&[2])]);
    jobs.cancel(1);
    jobs.add(&[child_of(&[1])]);
    assert_eq!(jobs.states(), [Cancelled, Dead, Blocked, Dead]);
    let last_error = jobs.get(2).unwrap().last_error.unwrap();
    assert_eq!(
        last_error.read::<Failure>().unwrap().0.name,
        "ParentCancelled"
    );
    let retry_dead = |view: &mut View, spec: &Spec| retry_some(view, spec, false, 0);
    assert!(!jobs.retry(2));
    assert_eq!(jobs.run(retry_dead).unwrap().count, 0);

    assert!(jobs.retry(1));
    assert_eq!(jobs.drain(), [1]);
    assert_eq!(jobs.run(retry_dead).unwrap().count, 2);
    assert_eq!(jobs.drain(), [2, 3, 4]);
}

#[test]
fn a_child_of_a_cancelled_and_forgotten_parent_can_only_be_cancelled() {
    let mut jobs = Jobs::with(
        |options| options.keep_done = Some(0),
        &[plain(), child_of(&[1])],
    );
    jobs.cancel(1);
    assert!(!jobs.retry(1) && !jobs.retry(2) && jobs.cancel(2));
    assert_eq!(jobs.records(kind::GATE), 0);
}

#[test]
fn a_parent_that_is_cancelled_and_retried_leaves_all_its_children_in_one_state() {
    for children_in in ["outbox", "photos"] {
        let mut jobs = Jobs::of(&[plain()]);
        jobs.switch(children_in, |_| {})
            .add(&vec![child_of(&[1]); 3 * CHILDREN_AT_ONCE + 1]);
        assert!(jobs.switch("outbox", |_| {}).cancel(1) && jobs.retry(1));
        jobs.work(1, COMPLETE);
        let counts = jobs.switch(children_in, |_| {}).counts();
        assert_eq!(counts.of(Dead), 3 * CHILDREN_AT_ONCE as i64 + 1);
    }
}

#[test]
fn a_child_of_many_parents_waits_for_the_last_in_any_order() {
    for stride in [1, 7, 19] {
        let mut jobs = Jobs::of(&vec![plain(); 20]);
        jobs.add(&[child_of(&Vec::from_iter(1..=20))]);
        let tickets = jobs.claim(20);
        for turn in 0..20 {
            assert_eq!(jobs.get(21).unwrap().state, Blocked);
            jobs.settle(tickets[turn * stride % 20], giving("one"))
                .unwrap();
        }
        assert_eq!(inputs(&mut jobs, 21).unwrap(), ["one"; 20]);
        assert_eq!(jobs.drain(), [21]);
    }
}

#[test]
fn only_so_many_queues_may_wait_for_one_job() {
    let mut jobs = Jobs::of(&[plain()]);
    for index in 0..WAITING_QUEUES {
        jobs.switch(&index.to_string(), |_| {})
            .add(&[child_of(&[1]), child_of(&[1])]);
    }
    let refused = jobs.switch("one more", |_| {}).try_add(child_of(&[1]));
    assert_fails(refused, Code::LimitExceeded, "queues");
}

#[test]
fn a_lost_result_or_input_is_damage_and_not_an_empty_input() {
    let mut jobs = Jobs::of(&[plain(), plain(), child_of(&[1])]);
    jobs.work(1, giving("one"));
    jobs.work(2, giving("two"));
    let key = |kind, number| Key::new(kind).text("outbox").number(number);
    jobs.store
        .unreadable
        .extend([key(kind::GATE_VALUE, 1), key(kind::RESULT, 2)]);
    assert_eq!(jobs.get(3).unwrap().damage().unwrap().code, Code::Corrupt);
    assert_fails(jobs.try_add(child_of(&[2])), Code::Corrupt, "damaged");
}
