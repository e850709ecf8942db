//! The fixture of format 2: a store with every feature.

use std::fs;

use counterfoil::engine::Error;
use counterfoil::engine::store::memory::MemoryStore;

use super::fixture::{load, path, rows};
use super::questions::open;
use super::{sample_chains, sample_halts, sample_jobs, sample_ledger, sample_sign_out};
use crate::support::store;

/// What writes a feature's sample, and what checks that a store holds it.
type Sample = (fn(&mut MemoryStore) -> Result<(), Error>, fn(MemoryStore));

const SAMPLES: &[Sample] = &[
    (sample_ledger::add_to, sample_ledger::assert_held_by),
    (sample_chains::add_to, sample_chains::assert_held_by),
    (sample_jobs::add_to, sample_jobs::assert_held_by),
    (sample_sign_out::add_to, sample_sign_out::assert_held_by),
    // Last, since it leaves a journal running.
    (sample_halts::add_to, sample_halts::assert_held_by),
];

/// `WRITE_FIXTURE=1` writes the fixture, which is only for a format that has not been released.
#[test]
fn the_engine_writes_the_bytes_of_the_fixture() {
    let mut store = store();
    SAMPLES
        .iter()
        .for_each(|(add_to, _)| add_to(&mut store).unwrap());
    let written = rows(&store.records);
    if std::env::var_os("WRITE_FIXTURE").is_some() {
        fs::write(path(2), format!("[\n{}\n]\n", written.join(",\n"))).unwrap();
    }
    assert_eq!(
        written,
        rows(&load(2)),
        "the layout has changed: see docs/storage.md"
    );
}

#[test]
fn a_store_of_format_2_opens_with_all_that_it_held_and_goes_on() {
    for (_, assert_held_by) in SAMPLES {
        assert_held_by(open(&load(2)).unwrap());
    }
}
