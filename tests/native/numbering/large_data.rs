//! How much of users' `data` an audit and a prune hold at once.

use std::cell::Cell;
use std::rc::Rc;

use counterfoil::engine::Opaque;
use counterfoil::engine::limits::{CHUNK_BYTES, READ_ITEMS};
use counterfoil::engine::series::*;
use counterfoil::engine::store::locale::Locale;
use counterfoil::engine::store::memory::MemoryStore;

use super::support::*;

const LARGE: usize = 3_000_000;

/// A host whose values are their own sizes. It adds up those that it is asked about.
#[derive(Default)]
pub struct Scales(Cell<usize>);

impl Locale for Scales {
    fn offset_ms(&self, zone: &str, instant_ms: i64) -> Option<i64> {
        HOST.offset_ms(zone, instant_ms)
    }

    fn device_zone(&self) -> String {
        HOST.device_zone()
    }

    fn size_of(&self, value: &Opaque) -> usize {
        let bytes = *value.downcast_ref().unwrap();
        self.0.set(self.0.get() + bytes);
        bytes
    }
}

/// The bytes that each transaction read, for an audit and for a prune of documents of these sizes.
fn bytes_read(sizes: &[usize]) -> [Vec<usize>; 2] {
    let (mut books, scales) = (Books::plain(), Rc::new(Scales::default()));
    books.store.locale = scales.clone();
    books.fill(sizes.iter().map(|&bytes| Issue {
        data: Some(Rc::new(bytes)),
        ..Issue::default()
    }));
    let auditor = Auditor::new(books.series.clone(), books.lines());
    let pruner = books.pruner("2027-01-01");
    let (mut audited, mut pruned) = (Vec::new(), Vec::new());
    let note = |_: &mut MemoryStore| audited.push(scales.0.take());
    let auditor = run_fold(&mut books.store, auditor, note).unwrap().0;
    let note = |_: &mut MemoryStore| pruned.push(scales.0.take());
    let pruner = run_fold(&mut books.store, pruner, note).unwrap().0;
    assert_eq!(
        [auditor.found[0].issued, pruner.pruned],
        [sizes.len() as i64; 2]
    );
    for read in [&audited, &pruned] {
        assert_eq!(read.iter().sum::<usize>(), sizes.iter().sum::<usize>());
    }
    [audited, pruned]
}

#[test]
fn large_documents_are_read_a_few_megabytes_at_a_time() {
    for count in [12, 120] {
        for read in bytes_read(&vec![LARGE; count]) {
            assert!(
                read.iter().all(|&bytes| bytes < 2 * CHUNK_BYTES),
                "{read:?}"
            );
        }
    }
}

#[test]
fn a_document_larger_than_a_chunk_is_read_alone() {
    for read in bytes_read(&[3 * CHUNK_BYTES; 5]) {
        assert_eq!(read.iter().max(), Some(&(3 * CHUNK_BYTES)));
    }
}

#[test]
fn large_documents_after_small_ones_cost_one_long_read() {
    for read in bytes_read(&[vec![100; 1_000], vec![LARGE; 120]].concat()) {
        let long: Vec<_> = read
            .iter()
            .filter(|&&bytes| bytes >= 2 * CHUNK_BYTES)
            .collect();
        assert!(
            long.len() <= 1
                && long
                    .iter()
                    .all(|&&bytes| bytes <= READ_ITEMS * LARGE + CHUNK_BYTES),
            "{read:?}"
        );
    }
}
