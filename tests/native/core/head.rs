//! The head: whatever it holds, rules see the same store, and it never falls back on stale copies.

use std::collections::BTreeMap;

use counterfoil::engine::limits::HEAD_BYTES;
use counterfoil::engine::store::cache::Cache;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::{header, kind};
use counterfoil::engine::{Code, Key, Ruling, Scan, View};
use fastrand::Rng;

use super::support::*;
use crate::support::{assert_fails, store};

/// Room for no entry, for two, for a few, and for all.
const ROOMS: [usize; 4] = [0, 70, 300, HEAD_BYTES];

fn scanned(view: &mut View, scan: Scan) -> Ruling<Vec<(Key, Option<i64>)>> {
    let mut found = Vec::new();
    for hit in view.scan(scan.clone())?.iter() {
        let tally = (!scan.keys_only).then(|| hit.read::<Tally>()).transpose()?;
        found.push((hit.key.clone(), tally.map(|tally| tally.0)));
    }
    Ok(found)
}

fn check_scan(store: &mut MemoryStore, model: &BTreeMap<Key, i64>, random: &mut Rng) {
    let from = random.i64(0..20);
    let scan = Scan {
        lower: tally_key(from),
        upper: tally_key(random.i64(from..20)),
        skip_start: random.bool(),
        reverse: random.bool(),
        keys_only: random.bool(),
        limit: random.usize(1..12),
    };
    let mut expected: Vec<_> = model.range(&scan.lower..=&scan.upper).collect();
    if scan.reverse {
        expected.reverse();
    }
    let start = if scan.reverse {
        &scan.upper
    } else {
        &scan.lower
    };
    let expected: Vec<_> = expected
        .into_iter()
        .filter(|(key, _)| !(scan.skip_start && *key == start))
        .take(scan.limit)
        .map(|(key, &tally)| (key.clone(), (!scan.keys_only).then_some(tally)))
        .collect();
    assert_eq!(
        store.run(move |view| scanned(view, scan.clone())).unwrap(),
        expected
    );
}

#[test]
fn reads_and_scans_agree_with_a_plain_map_across_handles_and_aborts() {
    for seed in 0..20 {
        let (mut random, mut store, mut model) = (Rng::with_seed(seed), store(), BTreeMap::new());
        let mut other_cache = Cache::default();
        for _ in 0..300 {
            let number = random.i64(0..20);
            match random.u32(..10) {
                0 => std::mem::swap(&mut store.cache, &mut other_cache),
                1 => store.head_bytes = ROOMS[random.usize(..ROOMS.len())],
                2 => _ = store.decide(&[raising(number)]).unwrap(),
                3 => {
                    model.remove(&tally_key(number));
                    let delete = move |view: &mut View| {
                        view.delete(tally_key(number));
                        Ok(())
                    };
                    store.run(delete).unwrap();
                }
                4 | 5 => check_scan(&mut store, &model, &mut random),
                _ => {
                    let expected = model.entry(tally_key(number)).or_default();
                    *expected += 1;
                    assert_eq!(
                        store.run(move |view| raise(view, number)).unwrap(),
                        *expected
                    );
                }
            }
        }
    }
}

#[test]
fn the_head_stays_small_however_many_records_change() {
    let mut store = store();
    for round in 0..20 {
        let rules: Vec<_> = (0..200)
            .map(|number| raising(200 * round + number))
            .collect();
        store.run_cohort(&rules).unwrap();
        assert!(store.records[header::key()].bytes.len() < HEAD_BYTES * 5 / 4);
    }
}

#[test]
fn a_damaged_or_missing_head_is_corrupt_and_never_falls_back_on_a_spilled_copy() {
    let mut whole = store();
    whole.run(|view| raise(view, 1)).unwrap();
    whole.spill_head();
    whole.run(|view| raise(view, 1)).unwrap();
    let length = whole.records[header::key()].bytes.len();
    for damaged_at in (0..length).map(Some).chain([None]) {
        let mut store = store();
        (store.records, store.cache) = (whole.records.clone(), whole.cache.clone());
        match damaged_at {
            Some(index) => store.records.get_mut(header::key()).unwrap().bytes[index] ^= 1,
            None => _ = store.records.remove(header::key()),
        }
        let head = Key::new(kind::HEAD).to_string();
        assert_fails(store.run(|view| raise(view, 1)), Code::Corrupt, &head);
        store.admission = None;
        let opened = store.run(|view| header::open(view, "new", false).map(drop));
        assert_fails(opened, Code::Corrupt, &head);
    }
}
