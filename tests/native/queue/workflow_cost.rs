//! What workflows ask of IndexedDB as they grow.

use counterfoil::engine::View;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::cache::Cache;

use super::support::*;

/// Requests in all, and in the dearest call.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    total: usize,
    most: usize,
}

impl Tally {
    fn note(&mut self, jobs: &Jobs) {
        self.total += jobs.store.cost.requests;
        self.most = self.most.max(jobs.store.cost.requests);
    }
}

/// Adds one job and `count` that wait, and works them all off.
fn cost_of_family(count: i64, parent_of: fn(i64) -> i64) -> Tally {
    let (mut jobs, mut tally, mut done) = (Jobs::of(&[plain()]), Tally::default(), 0);
    let children: Vec<_> = (2..count + 2)
        .map(|id| child_of(&[parent_of(id)]))
        .collect();
    for chunk in children.chunks(100) {
        jobs.add(chunk);
        tally.note(&jobs);
    }
    while done <= count {
        let take = |view: &mut View, spec: &Spec| {
            claim(view, spec, Wanted::First(1), None, &Default::default())
        };
        let progress = jobs.run(take).unwrap();
        tally.note(&jobs);
        if let Progress::Done(attempt) = progress {
            jobs.settle(attempt.claims[0].ticket, giving("result"))
                .unwrap();
            tally.note(&jobs);
            done += 1;
        }
    }
    tally
}

#[track_caller]
fn assert_in_proportion(parent_of: fn(i64) -> i64) {
    let [small, large] = [400, 4_000].map(|count| cost_of_family(count, parent_of));
    // The head and the cache hold a greater share of the small family.
    assert!(
        large.total < 12 * small.total && large.most <= small.most + 2,
        "{small:?}, {large:?}"
    );
}

#[test]
fn a_chain_costs_in_proportion_to_its_length() {
    assert_in_proportion(|id| id - 1);
}

#[test]
fn a_parent_costs_in_proportion_to_its_children() {
    assert_in_proportion(|_| 1);
}

#[test]
fn a_claim_costs_the_same_with_100_000_jobs_waiting_for_a_parent() {
    let costs = [0, 400].map(|chunks| {
        let mut jobs = Jobs::of(&[delayed(Delay::ForMs(HOUR_MS)), plain()]);
        for _ in 0..chunks {
            jobs.add(&vec![child_of(&[1]); 250]);
        }
        assert_eq!(jobs.counts().of(Blocked), 250 * chunks);
        jobs.store.spill_head();
        jobs.expect_claim(2);
        jobs.store.cost
    });
    assert_eq!(costs[0], costs[1]);
}

#[test]
fn many_parents_or_many_groups_take_few_read_rounds() {
    let all: Vec<_> = (0..6_400)
        .map(|index| grouped(&(index % 100).to_string(), 0))
        .collect();
    let mut jobs = Jobs::of(&[]);
    all.chunks(200).for_each(|chunk| drop(jobs.add(chunk)));
    let scattered: Vec<_> = (1..=100).map(|index| index * 64).collect();
    for _ in 0..2 {
        jobs.store.cache = Cache::default();
        jobs.add(&[child_of(&scattered)]);
        assert!(jobs.store.cost.read_rounds <= 4, "{:?}", jobs.store.cost);
    }
    jobs.store.cache = Cache::default();
    assert_eq!(jobs.batch(500).len(), 500);
    assert!(jobs.store.cost.read_rounds <= 6, "{:?}", jobs.store.cost);
}

/// The bytes of the records that change while 64 children, and all their parents, are worked off.
fn bytes_to_drain(parents: i64) -> usize {
    let mut jobs = Jobs::of(&vec![plain(); parents as usize]);
    // Every commit rewrites the head, whose size has its own bound.
    jobs.store.head_bytes = 0;
    jobs.add(&vec![child_of(&Vec::from_iter(1..=parents)); 64]);
    // An empty head leaves the bytes that the rules write. A full one adds the same to every commit.
    jobs.store.head_bytes = 0;
    let mut written = 0;
    let mut measured = |jobs: &mut Jobs, call: &mut dyn FnMut(&mut Jobs)| {
        let before = jobs.store.records.clone();
        call(jobs);
        for (key, record) in &jobs.store.records {
            if before.get(key).is_none_or(|old| old.bytes != record.bytes) {
                written += record.bytes.len();
            }
        }
    };
    for id in 1..=parents + 64 {
        let mut ticket = None;
        measured(&mut jobs, &mut |jobs| ticket = Some(jobs.expect_claim(id)));
        measured(&mut jobs, &mut |jobs| {
            jobs.settle(ticket.unwrap(), COMPLETE).unwrap()
        });
    }
    written
}

#[test]
fn children_of_many_parents_write_less_for_each_further_parent() {
    let [few, many] = [25, 250].map(bytes_to_drain);
    assert!(many < 6 * few, "{few} bytes, then {many}");
}
