//! What the calls on a whole series cost when its documents are spread over many short counters.

use counterfoil::engine::limits::READ_ITEMS;
use counterfoil::engine::series::*;
use counterfoil::engine::store::fold::Fold;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::time::Period;

use super::support::*;

const CUSTOMERS: usize = 400;
const DAYS: [&str; 3] = ["2025-03-01", "2026-01-10", "2026-02-20"];
const DOCUMENTS: usize = CUSTOMERS * DAYS.len();
const COUNTERS: usize = CUSTOMERS * 2;
/// How many reads all the documents would take if they were of one counter.
const READS: usize = DOCUMENTS.div_ceil(READ_ITEMS);

fn customers() -> Books {
    let mut books = Books::new(options(&["who"], Some(Period::Year), "{YYYY}-{who}-{n}"));
    for day in DAYS {
        books.fill((0..CUSTOMERS).map(|index| Issue {
            key: key(&[&format!("c{index:03}")]),
            date: date(day),
            ..Issue::default()
        }));
    }
    books.void("2025-c200-1", None).unwrap();
    books.void("2026-c200-2", None).unwrap();
    books
}

/// Runs a fold, and gives it back with its rounds of reading.
fn rounds_of<F: Fold>(books: &mut Books, fold: F) -> (F, usize) {
    let mut rounds = 0;
    let count = |store: &mut MemoryStore| rounds += store.cost.read_rounds;
    let (fold, requests) = run_fold(&mut books.store, fold, count).unwrap();
    books.requests = requests;
    (fold, rounds)
}

#[test]
fn an_audit_reads_short_counters_together() {
    let mut books = customers();
    let auditor = Auditor::new(books.series.clone(), books.lines());
    let (Auditor { found, .. }, rounds) = rounds_of(&mut books, auditor);
    let total = |count: fn(&Audit) -> i64| found.iter().map(count).sum::<i64>() as usize;
    assert_eq!(found.len(), COUNTERS);
    assert_eq!(total(|audit| audit.issued), DOCUMENTS);
    assert_eq!(total(|audit| audit.voided), 2);
    assert!(found.iter().all(|audit| audit.gaps.is_empty()));
    assert!(rounds < 4 * READS, "{rounds} rounds");
    assert!(books.requests < 2 * COUNTERS, "{}", books.requests);
}

#[test]
fn pruning_drops_the_documents_of_short_counters_together() {
    let mut books = customers();
    let pruner = books.pruner("2026-02-01");
    let (pruner, rounds) = rounds_of(&mut books, pruner);
    assert_eq!(pruner.pruned as usize, 2 * CUSTOMERS);
    let kept = books.documents();
    assert_eq!(kept.len(), CUSTOMERS);
    assert!(kept.iter().all(|document| document.date == DAYS[2]));
    assert_eq!(kept.iter().filter(|doc| doc.voided.is_some()).count(), 1);
    assert_eq!(books.gaps(), vec![(1, 1, "pruned"); COUNTERS]);
    assert!(rounds < 8 * READS, "{rounds} rounds");
}

#[test]
fn a_day_is_sought_among_short_keys_in_long_reads() {
    let mut books = customers();
    let query = Query {
        from: date("2026-01-11"),
        to: date("2026-01-11"),
        limit: 10,
        ..Query::default()
    };
    let listing = Listing::new(books.series.clone(), query).unwrap();
    let (mut listing, rounds) = rounds_of(&mut books, listing);
    assert!(listing.take_page().0.is_empty());
    assert!(rounds < READS * 2 / 3, "{rounds} rounds");
}
