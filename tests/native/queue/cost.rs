//! What the hot paths ask of IndexedDB, as (requests, read rounds).

use counterfoil::engine::queue::*;
use counterfoil::engine::store::cache::Cache;
use counterfoil::engine::store::kind;

use super::support::*;

const MANY: usize = 100_000;

fn cost(jobs: &Jobs) -> (usize, usize) {
    (jobs.store.cost.requests, jobs.store.cost.read_rounds)
}

/// A worker's turn: it completes what it holds and claims as many, in one cohort.
fn turn(jobs: &mut Jobs, held: &[Ticket]) -> Vec<Ticket> {
    let complete = |&ticket| jobs.rule(move |view, spec| settle(view, spec, ticket, &COMPLETE));
    let mut rules: Vec<_> = held.iter().map(complete).collect();
    let wanted = Wanted::First(held.len());
    rules.push(jobs.rule(move |view, spec| claim(view, spec, wanted, None, &Default::default())));
    let mut results = jobs.store.run_cohort(&rules).unwrap();
    assert!(results.iter().all(Result::is_ok));
    let reply = results
        .pop()
        .unwrap()
        .unwrap()
        .downcast::<Progress<Attempt>>();
    let Progress::Done(attempt) = *reply.unwrap() else {
        panic!("no job was delayed");
    };
    attempt.claims.iter().map(|claim| claim.ticket).collect()
}

/// The cost of a claim in a tab that has read nothing yet, and of the claim after it.
fn claim_costs(jobs: &mut Jobs, first_id: usize) -> [(usize, usize); 2] {
    jobs.store.spill_head();
    [first_id, first_id + 1].map(|id| {
        jobs.expect_claim(id as i64);
        cost(jobs)
    })
}

fn usual_claim_costs() -> [(usize, usize); 2] {
    claim_costs(&mut Jobs::of(&[plain(), plain()]), 1)
}

fn backlog(job: impl Fn(usize) -> NewJob) -> Jobs {
    let mut jobs = Jobs::with(|options| options.keep_done = Some(i64::MAX), &[]);
    for slice in (0..MANY).map(job).collect::<Vec<_>>().chunks(250) {
        jobs.add(slice);
    }
    jobs
}

#[test]
fn a_claim_takes_one_read_round_once_the_tab_knows_the_queue() {
    assert_eq!(usual_claim_costs(), [(5, 2), (3, 1)]);
}

#[test]
fn sixteen_completions_and_claims_cost_the_same_as_one() {
    for count in [1, 16] {
        let mut jobs = Jobs::of(&vec![plain(); 60]);
        let held = jobs.claim(count);
        assert_eq!(turn(&mut jobs, &held).len(), count);
        assert_eq!(cost(&jobs), (3, 1), "{count} at once");
    }
}

#[test]
fn a_long_drain_stays_cheap_across_decks_and_deletions() {
    let totals = [1, 16].map(|count| {
        let mut jobs = Jobs::of(&vec![plain(); 1_024]);
        let (mut held, mut requests, mut rounds) = (jobs.claim(count), 0, 0);
        while !held.is_empty() {
            held = turn(&mut jobs, &held);
            requests += cost(&jobs).0;
            rounds += cost(&jobs).1;
        }
        assert_eq!(jobs.counts().unfinished(), 0);
        (requests, rounds)
    });
    // 1,024 turns of one job, and 64 turns of sixteen.
    assert_eq!(totals, [(3_175, 1_024), (242, 64)]);
}

#[test]
fn each_further_add_in_a_cohort_costs_one_request() {
    let costs = [1, 16].map(|count| {
        let mut jobs = Jobs::of(&[plain()]);
        let rules = vec![jobs.rule(|view, spec| add(view, spec, &[plain()])); count];
        jobs.store.run_cohort(&rules).unwrap();
        cost(&jobs)
    });
    assert_eq!(costs, [(3, 1), (18, 1)]);
}

#[test]
fn counts_and_an_empty_claim_read_only_the_head() {
    let mut jobs = Jobs::of(&vec![delayed(Delay::ForMs(1_000)); 500]);
    assert_eq!(jobs.counts().of(Delayed), 500);
    assert_eq!(cost(&jobs), (1, 1));
    jobs.wait_ms();
    assert_eq!(cost(&jobs), (1, 1));
}

#[test]
fn a_claim_costs_the_same_with_100_000_jobs_ready_or_done() {
    let mut jobs = backlog(|_| plain());
    assert_eq!(claim_costs(&mut jobs, 1), usual_claim_costs());
    while !jobs.complete(32).is_empty() {}
    jobs.add(&vec![plain(); 4]);
    assert_eq!(jobs.complete(2).len(), 2);
    assert_eq!(jobs.counts().of(Done), MANY as i64);
    assert_eq!(claim_costs(&mut jobs, MANY + 3), usual_claim_costs());
    assert_eq!(jobs.records(kind::SET_NODE), 0);
}

#[test]
fn a_claim_costs_the_same_with_100_000_jobs_delayed() {
    // Enough different times to spill the set of due times to nodes.
    let mut jobs = backlog(|index| delayed(Delay::ForMs(HOUR_MS + index as i64 / 1_000)));
    jobs.add(&[plain(), plain()]);
    assert_eq!(jobs.counts().of(Delayed), MANY as i64);
    assert!(jobs.records(kind::SET_NODE) > 0);
    assert_eq!(claim_costs(&mut jobs, MANY + 1), usual_claim_costs());
}

#[test]
fn a_claim_costs_the_same_with_100_000_jobs_behind_one_group() {
    let mut jobs = backlog(|_| grouped("a", 0));
    jobs.expect_claim(1);
    jobs.add(&[grouped("b", 0), grouped("c", 0)]);
    assert_eq!(jobs.counts().of(Blocked), MANY as i64 - 1);
    assert_eq!(claim_costs(&mut jobs, MANY + 1), usual_claim_costs());
}

#[test]
fn stored_records_stay_flat_as_jobs_drain() {
    let mut jobs = Jobs::of(&[]);
    let mixed = |index: i64| NewJob {
        dedupe: Some(index.to_string().into()),
        ..grouped(&format!("group {}", index % 100), index % 7)
    };
    for _ in 0..6 {
        jobs.add(&(0..320).map(mixed).collect::<Vec<_>>());
        for ticket in jobs.claim(8) {
            jobs.settle(ticket, failure(true, Some(0))).unwrap();
        }
        while !jobs.complete(16).is_empty() {}
        assert_eq!(jobs.counts().unfinished(), 0);
        let kinds = [kind::PAYLOAD, kind::GROUP, kind::DEDUPE];
        assert_eq!(kinds.map(|kind| jobs.records(kind)), [100, 0, 0]);
        // Beside the kept payloads: the header, the root, and a few decks and errors.
        assert!(
            jobs.store.records.len() <= 120,
            "{}",
            jobs.store.records.len()
        );
    }
}

/// `count` jobs whose delays and priorities fall all over their sets.
fn scattered(count: usize, random: &mut fastrand::Rng) -> Vec<NewJob> {
    let job = |_| NewJob {
        delay: Delay::ForMs(random.i64(1..HOUR_MS)),
        ..ranked(random.i64(0..1_000))
    };
    (0..count).map(job).collect()
}

#[test]
fn many_jobs_scattered_over_a_backlog_are_moved_in_a_few_read_rounds() {
    for count in [2_000, 20_000] {
        let (mut jobs, mut random) = (Jobs::of(&[]), fastrand::Rng::with_seed(1));
        for slice in scattered(count, &mut random).chunks(250) {
            jobs.add(slice);
        }
        jobs.store.now_ms += HOUR_MS / 2;
        jobs.counts();
        let mut expect_few_rounds = |what: &str, call: &dyn Fn(&mut Jobs)| {
            jobs.store.cache = Cache::default();
            call(&mut jobs);
            let rounds = cost(&jobs).1;
            assert!(rounds <= 12, "{what} among {count}: {rounds} rounds");
        };
        let added = scattered(256, &mut random);
        expect_few_rounds("adding", &|jobs| drop(jobs.add(&added)));
        expect_few_rounds("falling due", &|jobs| {
            jobs.store.now_ms += HOUR_MS / 4;
            jobs.run(counts).unwrap();
        });
        expect_few_rounds("retrying", &|jobs| {
            jobs.run(|view, spec| retry_some(view, spec, true, 0))
                .unwrap();
        });
        expect_few_rounds("claiming", &|jobs| drop(jobs.claim(200)));
        expect_few_rounds("recovering", &|jobs| jobs.recover(1, Departure::Died));
    }
}

#[test]
fn a_page_of_jobs_costs_the_same_in_reverse() {
    let mut jobs = Jobs::of(&vec![plain(); 100]);
    let costs = [false, true].map(|reverse| {
        let listing = Listing {
            reverse,
            limit: 100,
            ..Listing::default()
        };
        let rule = jobs.rule(move |view, spec| list(view, spec, &listing));
        assert!(jobs.store.run_cohort(&[rule]).unwrap()[0].is_ok());
        cost(&jobs)
    });
    assert_eq!(costs[0], costs[1]);
}
