//! A backup is the store as at one commit, whatever is written while it is read.

use std::rc::Rc;

use counterfoil::engine::backup::{Backup, read_whole};
use counterfoil::engine::limits::{BACKUP_PORTION_RECORDS, BACKUP_WHOLE_RECORDS};
use counterfoil::engine::queue::{self, Delay, Spec};
use counterfoil::engine::series::{Enqueue, Issue, Locator};
use counterfoil::engine::store::cohort::{Rule, rule};
use counterfoil::engine::store::feature::Feature;
use counterfoil::engine::store::header::{self};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::{definitions, journal};
use counterfoil::engine::{Code, Key, View};
use fastrand::Rng;

use super::support::*;
use crate::numbering::support::*;
use crate::storage::fixture::sample;
use crate::storage::sample::value;

fn sale(reference: u64) -> Issue {
    let upload = Enqueue {
        queue: Spec::named("upload"),
        priority: 0,
        delay: Delay::None,
        group: None,
    };
    Issue {
        data: value(&format!("sale {reference}")),
        enqueue: reference.is_multiple_of(3).then_some(upload),
        ..with_ref(&[], &reference.to_string())
    }
}

fn books_of(sales: u64) -> Books {
    let mut books = Books::plain();
    books.fill((1..=sales).map(sale));
    books
}

/// Issues, voids, finishes jobs, and writes and deletes records of kinds that no backup has heard of.
fn any_write(rng: &mut Rng) -> Rule {
    let (series, number) = (Books::plain().series, rng.i64(1..2_000));
    let unknown = Key::new(["a", "m", "y"][rng.usize(..3)]).number(rng.i64(0..5));
    let sold = sale(rng.u64(..));
    match rng.u8(..8) {
        0 => {
            rule(move |view| series.void(view, &Locator::Text(number.to_string()), "mistake", None))
        }
        1 => rule(move |view| queue::cancel(view, &Spec::named("upload"), number / 3)),
        2 => rule(move |view| {
            view.replace(unknown.clone(), Rc::new(()), sold.data.clone());
            Ok(())
        }),
        3 => rule(move |view| {
            view.delete(unknown.clone());
            Ok(())
        }),
        4 => rule(|view| ids().next(view, &[])),
        _ => rule(move |view| series.issue(view, &sold)),
    }
}

fn journal_entries(store: &MemoryStore) -> usize {
    store
        .records
        .keys()
        .filter(|key| kind_of(key) == "j")
        .count()
}

#[test]
fn a_small_store_is_read_whole_and_nothing_is_written() {
    let mut store = sample();
    let before = image_of(&store);
    let (results, plan) = store.decide(&[rule(read_whole)]).unwrap();
    assert!(results[0].is_ok() && plan.writes.is_empty());
    let records = store.run(read_whole).unwrap().unwrap();
    assert_eq!(records[0].0, header::key().clone());
    assert_eq!(replay(&records), before);

    let mut large = books_of(BACKUP_WHOLE_RECORDS as u64 / 2);
    assert!(large.store.run(read_whole).unwrap().is_none());
}

#[test]
fn whatever_is_written_meanwhile_the_records_make_the_store_of_the_last_read() {
    let filled = books_of(2_000).store.records;
    for seed in 0..3 {
        let (mut rng, mut books, mut portions) = (Rng::with_seed(seed), Books::plain(), 0);
        books.store.records = filled.clone();
        let records = back_up_in_portions(&mut books.store, |store| {
            portions += 1;
            for _ in 0..rng.usize(..4) {
                let cohort: Vec<_> = (0..rng.usize(1..20)).map(|_| any_write(&mut rng)).collect();
                store.run_cohort(&cohort).unwrap();
            }
            if portions == 2 {
                let mut pruning = Books::plain();
                std::mem::swap(&mut pruning.store, store);
                assert!(pruning.prune("2027-01-01") > 0);
                std::mem::swap(&mut pruning.store, store);
            }
        });
        assert!(portions > 2);
        assert!(replay(&records) == image_of(&books.store), "seed {seed}");
        assert_eq!(journal_entries(&books.store), 0);

        let mut restored = Books::plain();
        let receipt = restore(&mut restored.store, "file", &records).unwrap();
        assert_eq!(restored.audit(), books.audit());
        assert_eq!(receipt.documents, books.audit()[0].issued);
    }
}

#[test]
fn a_backup_that_falls_behind_says_so_and_catches_up_in_bounded_portions() {
    let mut books = books_of(3_000);
    let first = books.store.run(Backup::begin).unwrap();
    let mut portion = read(&mut books.store, &first).unwrap();
    assert!(!portion.is_behind && !portion.is_contended);
    books.fill((4_000..5_000).map(sale));
    let (mut records, mut behind) = (Vec::new(), Vec::new());
    while let Some(backup) = portion.next {
        records.append(&mut portion.records);
        portion = read(&mut books.store, &backup).unwrap();
        assert!(portion.records.len() < 3 * BACKUP_PORTION_RECORDS);
        behind.push(portion.is_behind);
    }
    records.append(&mut portion.records);
    assert!(behind[0] && behind.contains(&false));
    assert!(replay(&records) == image_of(&books.store));
}

#[test]
fn a_backup_does_not_read_the_definitions_again_for_each_portion() {
    let mut books = books_of(3_000);
    let name = |number| format!("{number:0>100}");
    let define = move |view: &mut View| {
        (0..300).try_for_each(|number| queue::pause(view, &Spec::named(&name(number)), None))
    };
    books.store.run(define).unwrap();
    books.store.spill_head();
    books.store.bytes_fetched = 0;
    let mut portions = 0;
    back_up_in_portions(&mut books.store, |_| portions += 1);
    assert!(portions > 4);
    let definitions = &books.store.records[definitions::key()];
    assert!(books.store.bytes_fetched < definitions.bytes.len());
}

#[test]
fn requests_grow_with_the_store_and_a_cohort_pays_two_for_the_journal() {
    let requests = |sales| {
        let (mut books, mut requests) = (books_of(sales), 0);
        back_up_in_portions(&mut books.store, |store| requests += store.cost.requests);
        requests
    };
    assert!(requests(10_000) < 10 * requests(1_000));

    let mut books = books_of(1);
    let cost_of_cohort = |books: &mut Books| {
        books.fill(vec![Issue::default(); 64].into_iter());
        books.store.cost.requests
    };
    let usual = cost_of_cohort(&mut books);
    books.store.run(Backup::begin).unwrap();
    assert_eq!(cost_of_cohort(&mut books), usual + 1);
}

#[test]
fn backups_share_the_journal_until_the_last_ends_or_its_session_is_recovered() {
    let mut books = books_of(2);
    let [first, second] = [(); 2].map(|()| books.store.run(Backup::begin).unwrap());
    books.numbers(2);
    end(&mut books.store, &first);
    let ended = read(&mut books.store, &first).map(drop);
    assert_fails(ended, Code::Aborted, "Begin another");
    assert!(read(&mut books.store, &second).unwrap().is_contended);

    let recover = |session| move |view: &mut View| journal::recover(view, session);
    books.store.run(recover(2)).unwrap();
    assert_eq!(journal_entries(&books.store), 2);
    books.store.run(recover(1)).unwrap();
    assert_eq!(journal_entries(&books.store), 0);
    let additions = books.run(|_, view| view.additions::<header::Header>(header::key()));
    let journal = additions
        .unwrap()
        .get::<i64>(Feature::JOURNAL, header::key());
    assert_eq!(journal.unwrap(), None);

    // A new journal is not the one that it was reading.
    books.store.run(Backup::begin).unwrap();
    let ended = read(&mut books.store, &second).map(drop);
    assert_fails(ended, Code::Aborted, "Begin another");
}

#[test]
fn a_damaged_record_fails_the_backup_and_a_lost_one_stays_missing() {
    let mut books = books_of(3);
    let second = Key::new("nd").text("invoices").text("").number(2);
    books.store.unreadable.insert(second.clone());
    let mut restored = Books::plain();
    assert_fails(
        books.store.run(read_whole).map(drop),
        Code::Corrupt,
        "allowLost",
    );
    let backup = books.store.run(Backup::begin).unwrap().allowing_lost(true);
    let portion = read(&mut books.store, &backup).unwrap();
    assert_eq!(portion.lost, std::slice::from_ref(&second));
    let receipt = restore(&mut restored.store, "file", &portion.records);
    assert_eq!(receipt.unwrap().documents, 2);
    assert_eq!(restored.gaps(), [(2, 2, "missing")]);

    books.store.unreadable.clear();
    books.store.records.get_mut(&second).unwrap().bytes[2] ^= 1;
    let damaged = books.store.run(read_whole).map(drop);
    assert_fails(damaged, Code::Corrupt, "[nd, invoices, , 2]");
}
