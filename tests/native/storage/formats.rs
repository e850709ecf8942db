//! The fixtures of formats 2 and 3: stores with every feature. Older formats are only read.

use std::fs;

use counterfoil::engine::Error;
use counterfoil::engine::store::header::{self, FORMAT};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::notice::Notice;

use super::fixture::{load, path, rows};
use super::future::format_of;
use super::questions::open;
use super::{
    sample_chain_keys, sample_chains, sample_changes, sample_closings, sample_devices,
    sample_halts, sample_jobs, sample_ledger, sample_pauses, sample_personal, sample_sign_out,
};
use crate::support::store;

/// What writes a feature's sample, what checks that a store holds it, and the first format that had it.
type Sample = (
    fn(&mut MemoryStore) -> Result<(), Error>,
    fn(MemoryStore),
    u32,
);

const SAMPLES: &[Sample] = &[
    (sample_ledger::add_to, sample_ledger::assert_held_by, 2),
    (sample_chains::add_to, sample_chains::assert_held_by, 2),
    (
        sample_chain_keys::add_to,
        sample_chain_keys::assert_held_by,
        3,
    ),
    (sample_changes::add_to, sample_changes::assert_held_by, 3),
    (sample_closings::add_to, sample_closings::assert_held_by, 3),
    (sample_jobs::add_to, sample_jobs::assert_held_by, 2),
    (sample_pauses::add_to, sample_pauses::assert_held_by, 3),
    (sample_personal::add_to, sample_personal::assert_held_by, 3),
    (sample_sign_out::add_to, sample_sign_out::assert_held_by, 2),
    (sample_devices::add_to, sample_devices::assert_held_by, 3),
    // This sample comes last, since it leaves a journal running.
    (sample_halts::add_to, sample_halts::assert_held_by, 2),
];

/// `WRITE_FIXTURE=1` writes the fixture, which is only for a format that has not been released.
#[test]
fn the_engine_writes_the_bytes_of_the_fixture() {
    let mut store = store();
    // With a small head, the fixture holds both entries and records that have spilled.
    store.head_bytes = 512;
    for (add_to, ..) in SAMPLES {
        add_to(&mut store).unwrap();
    }
    let written = rows(&store.records);
    if std::env::var_os("WRITE_FIXTURE").is_some() {
        fs::write(path(FORMAT), format!("[\n{}\n]\n", written.join(",\n"))).unwrap();
    }
    let advice = "the layout has changed: see \"Growing the format\" in docs/internals/storage.md";
    assert!(written == rows(&load(FORMAT)), "{advice}");
}

#[test]
fn a_store_of_each_format_opens_with_all_that_it_held_and_goes_on() {
    for (_, assert_held_by, first_format) in SAMPLES {
        for format in *first_format..=FORMAT {
            assert_held_by(open(&load(format)).unwrap());
        }
    }
}

#[test]
fn open_raises_the_format_in_one_commit_that_rewrites_no_other_record() {
    for format in [1, 2] {
        let old = load(format);
        let mut store = open(&old).unwrap();
        assert_eq!(format_of(&store.records), FORMAT);
        assert_eq!(store.notices, [Notice::Header]);
        assert_eq!(store.records.len(), old.len() + 1);
        for (key, stored) in old.iter().filter(|(key, _)| *key != header::key()) {
            assert_eq!(store.records[key].bytes, stored.bytes);
        }
        let raised = rows(&store.records);
        store.run(|view| header::open(view, "", false)).unwrap();
        assert_eq!(rows(&store.records), raised);
    }
}
