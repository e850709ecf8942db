use std::collections::BTreeSet;
use std::rc::Rc;

use counterfoil::engine::queue::*;
use counterfoil::engine::store::kind;

use super::support::*;

fn edit(text: &'static str, replace: bool) -> NewJob {
    NewJob {
        dedupe: Some("note-1".into()),
        replace: if replace {
            Replace::Payload
        } else {
            Replace::Nothing
        },
        ..carrying(text)
    }
}

fn added(id: i64, deduped: bool) -> Added {
    Added { id, deduped }
}

fn payloads(jobs: &mut Jobs) -> Vec<&'static str> {
    jobs.list(None).iter().map(payload_text).collect()
}

#[test]
fn a_dedupe_key_keeps_the_first_payload() {
    let mut jobs = Jobs::of(&[]);
    let both = jobs.add(&[edit("first", false), edit("second", false)]);
    assert_eq!(both, [added(1, false), added(1, true)]);
    assert_eq!(
        jobs.add(&[edit("third", false), plain()]),
        [added(1, true), added(2, false)]
    );
    assert_eq!(payloads(&mut jobs), ["first", "payload"]);
}

#[test]
fn replace_swaps_the_payload_and_keeps_the_place_in_line() {
    let mut jobs = Jobs::of(&[edit("first", true), plain()]);
    assert_eq!(jobs.add(&[edit("second", true)]), [added(1, true)]);
    assert_eq!(payloads(&mut jobs), ["second", "payload"]);
    assert_eq!(jobs.drain(), [1, 2]);
}

#[test]
fn both_edits_run_if_the_first_was_running() {
    let mut jobs = Jobs::of(&[edit("first", true)]);
    let ticket = jobs.expect_claim(1);
    assert_eq!(jobs.add(&[edit("second", true)]), [added(2, false)]);
    jobs.settle(ticket, failure(true, Some(0))).unwrap();
    jobs.work(1, COMPLETE);
    assert_eq!(jobs.add(&[edit("third", true)]), [added(2, true)]);
    assert_eq!(payloads(&mut jobs), ["first", "third"]);
}

#[test]
fn cancelling_frees_a_dedupe_key() {
    let mut jobs = Jobs::of(&[edit("first", false)]);
    jobs.cancel(1);
    assert_eq!(jobs.add(&[edit("second", false)]), [added(2, false)]);
}

#[test]
fn keep_done_keeps_the_latest_to_finish_and_every_dead_job() {
    let jobs = [plain(), plain(), plain(), plain(), ranked(1)];
    let mut jobs = Jobs::with(|options| options.keep_done = Some(2), &jobs);
    jobs.work(5, COMPLETE);
    jobs.work(1, failure(false, None));
    jobs.work(2, COMPLETE);
    jobs.cancel(4);
    assert!(jobs.get(5).is_none());
    jobs.work(3, COMPLETE);
    assert_eq!(ids(&jobs.list(None)), [1, 3, 4]);
    assert_eq!(jobs.states(), [Dead, Done, Cancelled]);
    assert_eq!(jobs.records(kind::PAYLOAD), 3);
}

#[test]
fn a_forgotten_job_leaves_no_record_and_its_id_is_not_used_again() {
    let mut jobs = Jobs::with(|options| options.keep_done = Some(0), &[]);
    let (empty, mut uids) = (jobs.store.records.len(), BTreeSet::new());
    for id in 1..=130 {
        assert_eq!(jobs.add(&[plain()]), [added(id, false)]);
        assert!(uids.insert(jobs.get(id).unwrap().uid));
        jobs.work(id, failure(true, Some(0)));
        jobs.work(
            id,
            Settlement::Complete {
                result: Some(Rc::new("sent")),
            },
        );
        assert_eq!(jobs.store.records.len(), empty);
    }
}

#[test]
fn a_handle_stores_its_options_once_and_leaves_the_others_alone() {
    let mut jobs = Jobs::with(
        |options| (options.max_attempts, options.keep_done) = (Some(3), Some(7)),
        &[],
    );
    let other = Spec::new(
        "outbox",
        OptionsPatch {
            max_attempts: Some(5),
            ..OptionsPatch::default()
        },
    );
    jobs.store
        .run(move |view| add(view, &other, &[plain()]))
        .unwrap();
    jobs.add(&[plain()]);
    let options = jobs.store.run(summaries).unwrap()[0].options;
    assert_eq!((options.max_attempts, options.keep_done), (5, 7));
}

fn in_group(group: &str, job: NewJob) -> NewJob {
    NewJob {
        group: Some(group.into()),
        ..job
    }
}

#[test]
fn a_job_folds_only_into_the_last_of_its_group() {
    for replace in [true, false] {
        let save = |text| in_group("note", edit(text, replace));
        let mut jobs = Jobs::of(&[save("first"), in_group("note", carrying("delete"))]);
        assert_eq!(jobs.add(&[save("second")]), [added(3, false)]);
        assert_eq!(payloads(&mut jobs), ["first", "delete", "second"]);
        // The key has moved on, so claiming its first holder must not free it.
        jobs.work(1, COMPLETE);
        assert_eq!(jobs.add(&[save("third")]), [added(3, true)]);
        assert_eq!(jobs.drain(), [2, 3]);
        assert_eq!(jobs.records(kind::DEDUPE), 0);
    }
}

#[test]
fn a_job_does_not_fold_out_of_its_group() {
    let mut jobs = Jobs::of(&[edit("first", true)]);
    let save = |text| in_group("note", edit(text, true));
    assert_eq!(jobs.add(&[save("second")]), [added(2, false)]);
    let other = in_group("other note", edit("third", true));
    assert_eq!(jobs.add(&[other]), [added(3, false)]);
    assert_eq!(payloads(&mut jobs), ["first", "second", "third"]);
}

fn draft(text: &'static str) -> NewJob {
    NewJob {
        dedupe: Some("note".into()),
        replace: Replace::Payload,
        ..carrying(text)
    }
}

#[test]
fn a_replacing_job_with_no_group_never_overtakes_an_older_one_of_its_key() {
    let mut jobs = Jobs::of(&[draft("v1")]);
    jobs.work(1, failure(true, Some(50)));
    jobs.add(&[draft("v2"), draft("v3"), plain()]);
    assert_eq!(jobs.drain(), [3]);
    jobs.store.now_ms += 50;
    assert_eq!(jobs.drain(), [1, 2]);
    assert_eq!(payload_text(&jobs.get(2).unwrap()), "v3");
}

#[test]
fn a_replaced_payload_gets_a_uid_that_no_copy_of_the_store_has_sent() {
    let mut jobs = Jobs::of(&[draft("v1")]);
    let backup = jobs.store.records.clone();
    let mut sent = std::collections::BTreeSet::from([jobs.get(1).unwrap().uid]);
    for _ in 0..100 {
        jobs.store.records = backup.clone();
        assert!(jobs.add(&[draft("v2")])[0].deduped);
        assert!(sent.insert(jobs.get(1).unwrap().uid));
    }
}
