use counterfoil::engine::Code;
use counterfoil::engine::queue::*;

use super::support::*;
use crate::support::assert_fails;

/// Follows `next` as a caller does, through its text.
fn pages(
    jobs: &mut Jobs,
    mut listing: Listing,
    mut between: impl FnMut(&mut Jobs),
) -> Vec<Vec<i64>> {
    let mut pages = Vec::new();
    while pages.len() < 1_000 {
        let asked = listing.clone();
        let page = jobs.caught_up(move |view, spec| list(view, spec, &asked));
        pages.push(ids(&page.jobs));
        let Some(next) = page.next else { break };
        listing.after = Some(Cursor::parse(&next.to_string()).unwrap());
        between(jobs);
    }
    pages
}

#[test]
fn pages_cover_each_state_once_in_both_directions() {
    let priority = |id: i64| id % 3 - 1;
    let mut jobs = Jobs::of(&(1..=210).map(|id| ranked(priority(id))).collect::<Vec<_>>());
    let mut claim_order: Vec<_> = (1..=210).collect();
    claim_order.sort_by_key(|&id| -priority(id));
    jobs.complete(20);
    jobs.claim(10);
    for (state, expected) in [
        (None, &(1..=210).collect::<Vec<_>>()[..]),
        (Some(Done), &claim_order[..20]),
        (Some(Running), &claim_order[20..30]),
        (Some(Ready), &claim_order[30..]),
    ] {
        let mut expected = expected.to_vec();
        for reverse in [false, true] {
            for limit in [1, 7, 10, 500] {
                let found = pages(
                    &mut jobs,
                    Listing {
                        state,
                        reverse,
                        limit,
                        ..Listing::default()
                    },
                    |_| {},
                );
                assert_eq!(
                    found,
                    expected.chunks(limit).collect::<Vec<_>>(),
                    "{state:?}"
                );
            }
            expected.reverse();
        }
    }
}

#[test]
fn a_cursor_outlives_the_job_that_it_points_at() {
    for (reverse, gone, expected) in [(false, 2, [[1, 2], [3, 4]]), (true, 3, [[4, 3], [2, 1]])] {
        let mut jobs = Jobs::of(&vec![plain(); 4]);
        let listing = Listing {
            state: Some(Ready),
            reverse,
            limit: 2,
            ..Listing::default()
        };
        assert_eq!(
            pages(&mut jobs, listing, |jobs| assert!(jobs.cancel(gone))),
            expected
        );
    }
}

#[test]
fn looking_at_an_unknown_queue_stores_nothing() {
    let mut jobs = Jobs::of(&[]);
    assert!(jobs.list(None).is_empty() && jobs.get(1).is_none());
    assert_eq!((jobs.counts().by_state, jobs.wait_ms()), ([0; 7], None));
    assert_eq!(jobs.store.records.len(), 1);
}

#[test]
fn a_malformed_cursor_is_refused() {
    for text in ["", "7", "job:1", "job:a:1", "job:0:9223372036854775807"] {
        assert_fails(Cursor::parse(text), Code::InvalidArgument, "options.after");
    }
}

#[test]
fn a_list_narrows_to_a_group_or_to_unfinished_jobs_in_id_order() {
    let job = |id: i64| match id % 3 {
        0 => ranked(id % 5),
        group => grouped(&group.to_string(), id % 7),
    };
    let mut jobs = Jobs::with(
        |options| options.keep_done = Some(i64::MAX),
        &(1..=2_600).map(job).collect::<Vec<_>>(),
    );
    for _ in 0..30 {
        jobs.complete(50);
    }
    (1_000..1_020).for_each(|id| _ = jobs.cancel(id));
    jobs.claim(3);
    let all = jobs.list(None);
    for (state, only_unfinished, group) in [
        (None, true, None),
        (None, true, Some("1")),
        (None, false, Some("1")),
        (Some(Done), false, Some("2")),
        (Some(Cancelled), false, Some("2")),
        (Some(Blocked), false, Some("2")),
    ] {
        let mut matching = all.clone();
        matching.retain(|job| group.is_none() || job.group.as_deref() == group);
        matching.retain(|job| state.is_none_or(|state| state == job.state));
        matching.retain(|job| !only_unfinished || !job.state.is_finished());
        assert!(!matching.is_empty());
        for reverse in [false, true] {
            let group = group.map(Into::into);
            let listing = Listing {
                state,
                only_unfinished,
                group,
                reverse,
                limit: 300,
                after: None,
            };
            assert_eq!(pages(&mut jobs, listing, |_| {}).concat(), ids(&matching));
            matching.reverse();
        }
    }
}
