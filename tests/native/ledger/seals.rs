//! Seals and unseals.

use std::collections::BTreeMap;

use counterfoil::engine::Code;
use counterfoil::engine::Key;
use counterfoil::engine::series::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::time::{Date, Period};
use proptest::prelude::*;

use super::support::*;
use crate::backup::support::{back_up, restore};
use counterfoil::engine::time::calendar::Day;

fn shop() -> Books {
    let format = "{shop}-{till:2}-{YYYY}{MM}-{n}";
    Books::new(options(&["shop", "till"], Some(Period::Month), format)).at("2026-04-10T12:00Z")
}

#[test]
fn a_sealed_day_takes_no_change_but_answers_repeats() {
    let mut books = shop();
    let sale = Issue {
        date: date("2026-03-31"),
        ..with_ref(&["N", "1"], "sale")
    };
    books.issue_with(sale.clone()).unwrap();
    books.issue_on(&["N", "1"], "2026-03-31").unwrap();
    books.void("N-01-202603-2", None).unwrap();
    let old = |text| Row {
        date: date("2026-03-02"),
        ..row(text)
    };
    books.import([old("N-01-202603-3")]).unwrap();
    books.seal(&[], "2026-03-31").unwrap();

    let before = crate::storage::fixture::rows(&books.store.records);
    let words = "sealed through 2026-03-31";
    assert_fails(
        books.issue_on(&["N", "1"], "2026-03-31"),
        Code::Sealed,
        words,
    );
    assert_fails(
        books.issue_on(&["unused", "9"], "2020-01-01"),
        Code::Sealed,
        words,
    );
    assert_fails(books.void("N-01-202603-1", None), Code::Sealed, words);
    assert_fails(books.misdate("N-01-202603-2", None), Code::Sealed, words);
    assert_fails(
        books.amend("N-01-202603-1", "new", None),
        Code::Sealed,
        words,
    );
    assert_fails(books.import([old("N-01-202603-4")]), Code::Sealed, words);
    assert!(books.issue_with(sale).unwrap().replayed);
    books.void("N-01-202603-2", None).unwrap();
    assert_eq!(books.import([old("N-01-202603-3")]).unwrap(), 0);
    books.seal(&[], "2026-03-31").unwrap();
    books.seal(&[], "2026-03-01").unwrap();
    assert_eq!(crate::storage::fixture::rows(&books.store.records), before);

    books.issue_on(&["N", "1"], "2026-04-01").unwrap();
    books.erase("N-01-202603-1").unwrap();
    assert_eq!(books.prune("2026-04-01"), 3);
}

#[test]
fn advance_is_refused_only_in_a_period_that_is_sealed_whole() {
    let mut books = shop();
    let advance = |books: &mut Books, last| {
        let when = When {
            date: date("2026-03-01"),
            label: None,
        };
        books.run(move |series, view| series.advance(view, &key(&["N", "1"]), last, &when, None))
    };
    books.seal(&[], "2026-03-30").unwrap();
    advance(&mut books, 5).unwrap();
    books.seal(&[], "2026-03-31").unwrap();
    assert_fails(advance(&mut books, 6), Code::Sealed, "2026-03-31");
    advance(&mut books, 5).unwrap();

    let mut endless = Books::plain();
    endless.seal(&[], "2026-01-01").unwrap();
    endless.advance(5);
}

#[test]
fn a_seal_binds_a_key_however_it_is_spelt() {
    let mut books = shop();
    books.seal(&["north", "01"], "2026-04-01").unwrap();
    assert_fails(
        books.issue_on(&["North", "1"], "2026-04-01"),
        Code::Sealed,
        "",
    );
    books.issue_on(&["North", "2"], "2026-04-01").unwrap();
}

#[test]
fn tomorrow_cannot_be_sealed() {
    let mut books = shop();
    assert_fails(
        books.seal(&[], "2026-04-11"),
        Code::InvalidArgument,
        "after today, 2026-04-10",
    );
    assert_eq!(books.sealed_through(&[]), None);
}

#[test]
fn the_audit_lists_the_unseals_that_reached_a_counter() {
    let mut books = shop();
    for (till, day) in [
        ("1", "2026-02-01"),
        ("1", "2026-03-01"),
        ("1", "2026-04-01"),
        ("2", "2026-03-01"),
    ] {
        books.issue_on(&["N", till], day).unwrap();
    }
    books.unseal(&[], "2026-01-01").unwrap();
    books.seal(&[], "2026-03-31").unwrap();
    for _ in 0..2 {
        books.unseal(&["N", "1"], "2026-03-30").unwrap();
    }
    let audits = books.audit();
    let counts: Vec<_> = audits.iter().map(|audit| audit.reopened.len()).collect();
    assert_eq!(counts, [0, 1, 0, 0]);
    let reopened = &audits[1].reopened[0];
    assert_eq!(
        (&*reopened.from.to_string(), &*reopened.reason),
        ("2026-03-30", "late receipt")
    );
}

#[test]
fn a_sale_reads_no_more_records_however_many_days_are_sealed() {
    let cost = |days: i64| {
        let mut books = shop();
        for _ in 0..days {
            let today = Date::Instant(books.store.now_ms);
            books
                .run(move |series, view| series.seal(view, &[], today, false))
                .unwrap();
            books.store.now_ms += 86_400_000;
        }
        (0..3).for_each(|_| drop(books.issue(&["N", "1"]).unwrap()));
        let seals = books
            .store
            .records
            .get(&Key::new(kind::SEALS).text("invoices"));
        (
            books.store.cost.requests,
            books.store.cost.read_rounds,
            seals.map(|stored| stored.bytes.len()),
        )
    };
    assert_eq!((cost(1).0, cost(1).1), (cost(0).0, cost(0).1));
    assert_eq!(cost(300), cost(1));
}

#[test]
fn a_lost_seal_of_the_whole_series_is_damage() {
    let mut books = shop();
    books.seal(&[], "2026-03-31").unwrap();
    books
        .store
        .spill_head()
        .remove(&Key::new(kind::SEALS).text("invoices"))
        .unwrap();
    assert_fails(
        books.issue_on(&["N", "1"], "2026-03-31"),
        Code::Corrupt,
        "[nc, invoices]",
    );
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn seals_and_unseals_apply_to_each_key_in_order(
        steps in prop::collection::vec((any::<bool>(), 0..3_usize, 0..4_usize, 2..9_i32), 1..14),
    ) {
        // The last two are never named, and stand for the keys that are not yet used.
        let keys = [["A", "1"], ["A", "2"], ["B", "1"], ["B", "2"], ["A", "3"], ["B", "3"], ["C", "1"]];
        let (mut books, mut model) = (shop(), BTreeMap::from(keys.map(|key| (key, None))));
        let day = |day: i32| format!("2026-04-{day:02}");
        for (is_seal, length, index, given) in steps {
            let leading = &keys[index][..length];
            match is_seal {
                true => books.seal(leading, &day(given)).unwrap(),
                false => books.unseal(leading, &day(given)).unwrap(),
            }
            for (_, through) in model.iter_mut().filter(|(key, _)| key.starts_with(leading)) {
                *through = if is_seal { (*through).max(Some(given)) } else { (*through).min(Some(given - 1)) };
            }
            for (key, length) in keys.iter().flat_map(|key| [(key, 0), (key, 1), (key, 2)]) {
                let covered = model.iter().filter(|(other, _)| other.starts_with(&key[..length]));
                let expected = covered.map(|(_, through)| *through).min().flatten();
                prop_assert_eq!(books.sealed_through(&key[..length]), expected.map(day));
            }
        }
    }
}

/// A store that had sealed the tills A and B, and was then filled from a file with no seal.
fn restored_over_seals() -> Books {
    let till = || Books::new(options(&["till"], None, "")).at("2026-04-10T12:00:00Z");
    let (mut source, mut books) = (till(), till());
    source.issue_on(&["A"], "2026-01-01").unwrap();
    for values in [&[][..], &["A"], &["B"]] {
        books.unseal(values, "2026-03-01").unwrap();
        books.seal(values, "2026-03-31").unwrap();
    }
    restore(&mut books.store, "file", &back_up(&mut source.store)).unwrap();
    assert_eq!(books.sealed_through(&["A"]), None);
    books
}

#[test]
fn a_seal_that_a_restore_replaced_can_be_made_and_undone_again() {
    for values in [&[][..], &["A"]] {
        let mut books = restored_over_seals();
        books.seal(values, "2026-03-31").unwrap();
        assert_eq!(books.sealed_through(&["A"]).unwrap(), "2026-03-31");
        assert_eq!(books.sealed_through(&["B"]).is_some(), values.is_empty());
        books.unseal(values, "2026-03-20").unwrap();
        assert_eq!(books.sealed_through(&["A"]).unwrap(), "2026-03-19");
    }
}

#[test]
fn a_thousand_unseals_with_falling_dates_cost_a_few_rounds_and_a_sale_nothing_more() {
    let first = Day::new(2022, 1, 1).unwrap();
    let day = |days: i32| first.plus(days).to_string();
    for has_many_keys in [false, true] {
        let mut books = Books::new(options(&["till"], None, ""));
        books.seal(&[], &day(1_001)).unwrap();
        let mut sale_costs = Vec::new();
        for count in 0..1_000 {
            let till = (if has_many_keys { count } else { 0 }).to_string();
            books.unseal(&[&till], &day(1_000 - count)).unwrap();
            books.seal(&[&till], &day(1_000 - count)).unwrap();
            if [0, 999].contains(&count) {
                (0..3).for_each(|_| drop(books.issue(&["0"]).unwrap()));
                sale_costs.push(books.store.cost);
            }
        }
        assert_eq!(sale_costs[0], sale_costs[1]);
        assert_eq!(books.sealed_through(&[]).unwrap(), day(1));
        assert!(books.store.cost.read_rounds <= 3, "{:?}", books.store.cost);
    }
}
