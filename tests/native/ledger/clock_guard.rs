//! The guard on the dates that the device's clock gives.

use counterfoil::engine::series::*;
use counterfoil::engine::store::feature::Feature;
use counterfoil::engine::store::header::{self, Header};
use counterfoil::engine::time::{Date, Period};
use counterfoil::engine::{Code, Error};

use super::support::*;
use crate::backup::support::{back_up, restore};

fn yearly() -> SeriesOptions {
    options(&[], Some(Period::Year), "{YYYY}-{n}")
}

/// A store whose one sale was on 2027-03-10.
fn after_a_sale() -> Books {
    let mut books = Books::new(yearly());
    books.sell_on("2027-03-10").unwrap();
    books
}

impl Books {
    fn set_clock(&mut self, day: &str) {
        self.store.now_ms = instant_ms(&format!("{day}T12:00:00Z"));
    }

    fn sell_on(&mut self, day: &str) -> Result<String, Error> {
        self.set_clock(day);
        Ok(self.issue(&[])?.text)
    }

    fn confirm_on(&mut self, day: &str) {
        self.set_clock(day);
        let call = Issue {
            is_date_confirmed: true,
            ..Issue::default()
        };
        self.issue_with(call).unwrap();
    }

    fn use_series(&mut self, name: &str, options: SeriesOptions) {
        self.series = Series::new(name.into(), options, HOST).unwrap().into();
    }

    /// Leaves the header as a release without the guard wrote it.
    fn drop_reading(&mut self) {
        let key = header::key();
        self.store
            .run(|view| view.set_addition::<Header>(key, Feature::CLOCK, None::<&()>))
            .unwrap();
    }
}

#[track_caller]
fn assert_suspect<T: std::fmt::Debug>(result: Result<T, Error>, words: &[&str]) {
    for word in words.iter().chain(&["confirmDate"]) {
        let result = result.as_ref().map_err(Error::clone);
        assert_fails(result, Code::DateSuspect, word);
    }
}

#[test]
fn a_clock_that_is_behind_or_far_ahead_spends_no_number_in_any_series() {
    let mut books = after_a_sale();
    for name in ["invoices", "refunds"] {
        books.use_series(name, yearly());
        for day in ["2010-01-01", "2027-03-08", "2028-03-05"] {
            let records = books.store.records.len();
            assert_suspect(books.sell_on(day), &[day, "2027-03-10"]);
            let peeked = books.run(|series, view| series.peek(view, &Issue::default()));
            assert_suspect(peeked, &[day]);
            assert_eq!(books.store.records.len(), records);
        }
    }
    assert_eq!(books.sell_on("2027-03-09").unwrap(), "2027-1");
    assert_eq!(books.sell_on("2028-03-04").unwrap(), "2028-1");
}

#[test]
fn a_new_store_refuses_a_clock_before_2020_until_it_is_confirmed() {
    let mut books = Books::new(yearly());
    assert_suspect(books.sell_on("2019-12-31"), &["2019-12-31", "2020"]);
    books.confirm_on("2019-06-01");
    assert_eq!(books.sell_on("2019-06-02").unwrap(), "2019-2");
}

#[test]
fn a_clock_cannot_creep_back_a_day_at_a_time() {
    let mut books = after_a_sale();
    books.sell_on("2027-03-09").unwrap();
    assert_suspect(books.sell_on("2027-03-08"), &["2027-03-10"]);
}

#[test]
fn the_guard_counts_from_a_confirmed_clock_in_either_direction() {
    let mut books = after_a_sale();
    books.confirm_on("2036-01-01");
    books.sell_on("2036-01-02").unwrap();
    assert_suspect(books.sell_on("2027-03-11"), &["2036-01-02"]);
    books.confirm_on("2027-03-11");
    books.sell_on("2027-03-12").unwrap();
}

#[test]
fn a_given_date_neither_meets_the_guard_nor_moves_it_unless_it_is_now() {
    let mut books = Books::new(yearly());
    books.set_clock("2010-01-01");
    for day in ["2015-01-01", "2040-01-01"] {
        books.issue_on(&[], day).unwrap();
    }
    let now = Issue {
        date: Some(Date::Instant(books.store.now_ms - 5)),
        ..Issue::default()
    };
    assert_suspect(books.issue_with(now), &["2010-01-01"]);
    books.sell_on("2027-03-10").unwrap();
}

#[test]
fn a_trusted_clock_is_neither_checked_nor_remembered() {
    let mut books = after_a_sale();
    books.store.trusts_clock = true;
    for day in ["2010-01-01", "2040-01-01"] {
        books.sell_on(day).unwrap();
    }
    books.store.trusts_clock = false;
    assert_suspect(books.sell_on("2040-01-01"), &["2027-03-10"]);
}

#[test]
fn series_whose_days_lie_two_apart_share_one_clock() {
    let mut books = Books::plain().at("2027-03-10T10:30:00Z");
    let mut days = Vec::new();
    for zone in ["Pacific/Kiritimati", "Pacific/Pago_Pago"] {
        let time_zone = Some(zone.into());
        books.use_series(
            zone,
            SeriesOptions {
                time_zone,
                ..yearly()
            },
        );
        days.push(books.issue(&[]).unwrap().date);
    }
    assert_eq!(days, ["2027-03-11", "2027-03-09"]);
    assert_suspect(books.sell_on("2027-03-07"), &["2027-03-09"]);
}

#[test]
fn a_seal_is_guarded_and_max_days_ahead_narrows_it() {
    let mut books = after_a_sale();
    for day in ["2028-03-10", "2010-01-01"] {
        books.set_clock(day);
        assert_suspect(books.seal(&[], day), &[day, "2027-03-10"]);
    }
    books.redefine(SeriesOptions {
        max_days_ahead: Some(7),
        ..yearly()
    });
    books.set_clock("2027-03-18");
    assert_suspect(books.seal(&[], "2027-03-18"), &["7 days"]);
    assert_eq!(books.sealed_through(&[]), None);
    books.set_clock("2027-03-17");
    books.seal(&[], "2027-03-17").unwrap();
    assert_fails(books.issue(&[]), Code::Sealed, "unseal");
    assert_suspect(books.sell_on("2027-03-11"), &["2027-03-17"]);
}

#[test]
fn a_known_ref_is_replayed_on_a_wrong_clock_which_is_not_remembered() {
    let mut books = after_a_sale();
    books.issue_with(with_ref(&[], "sale")).unwrap();
    books.set_clock("2036-01-01");
    let confirmed = Issue {
        is_date_confirmed: true,
        ..with_ref(&[], "sale")
    };
    for call in [with_ref(&[], "sale"), confirmed] {
        assert!(books.issue_with(call).unwrap().replayed);
    }
    assert_suspect(books.issue(&[]), &["2027-03-10"]);
}

#[test]
fn voiding_a_wrong_clocks_sales_as_misdated_puts_the_guard_back() {
    for wrong in ["2036", "2023"] {
        let mut books = after_a_sale();
        books.confirm_on(&format!("{wrong}-01-01"));
        books.misdate(&format!("{wrong}-1"), None).unwrap();
        assert_suspect(books.issue(&[]), &["2027-03-10"]);
        assert_eq!(books.sell_on("2027-03-11").unwrap(), "2027-2");
    }
}

#[test]
fn an_older_store_is_guarded_from_its_first_sale_by_its_documents() {
    let mut books = after_a_sale();
    books.issue_on(&[], "2027-06-01").unwrap();
    books.drop_reading();
    books.use_series("refunds", yearly());
    assert_suspect(books.sell_on("2024-01-01"), &["2027-03-10"]);
    assert_suspect(books.sell_on("2036-01-01"), &["2027-06-01"]);
    // The invoice that was dated ahead does not make the true clock look behind.
    books.sell_on("2027-03-11").unwrap();
}

#[test]
fn an_older_store_with_a_wrong_date_asks_once() {
    let mut books = after_a_sale();
    books.confirm_on("2036-01-01");
    books.drop_reading();
    assert_suspect(books.sell_on("2027-03-11"), &["2036-01-01"]);
    books.confirm_on("2027-03-11");
    books.sell_on("2027-03-12").unwrap();
}

#[test]
fn a_restored_store_is_guarded_by_its_sources_date() {
    let (records, mut copy) = (back_up(&mut after_a_sale().store), Books::new(yearly()));
    restore(&mut copy.store, "file", &records).unwrap();
    (copy
        .store
        .run(|view| counterfoil::engine::halt::resume(view, "moved")))
    .unwrap();
    assert_suspect(copy.sell_on("2026-01-01"), &["2027-03-10"]);
    assert_eq!(copy.sell_on("2027-03-11").unwrap(), "2027-2");
}

#[test]
fn the_guard_costs_a_sale_no_request_and_a_new_day_one_write_at_most() {
    let [guarded, trusting] = [false, true].map(|trusts_clock| {
        let mut books = Books::new(yearly());
        books.store.trusts_clock = trusts_clock;
        ["10", "10", "10", "11", "11"].map(|day| {
            books.sell_on(&format!("2027-03-{day}")).unwrap();
            books.store.cost
        })
    });
    for sale in [0, 1, 2, 4] {
        assert_eq!(guarded[sale], trusting[sale]);
    }
    assert!(guarded[3].requests <= trusting[3].requests + 1);
    assert_eq!(guarded[3].read_rounds, 1);
}

#[test]
fn an_advance_takes_no_period_from_a_wrong_clock() {
    let mut books = Books::new(yearly());
    books.set_clock("2010-01-01");
    let mut advance = |label: Option<&str>| {
        let when = When {
            date: None,
            label: label.map(String::from),
        };
        books.run(move |series, view| series.advance(view, &[], 412, &when, None))
    };
    assert_fails(advance(None), Code::DateSuspect, "give the period");
    advance(Some("2027")).unwrap();
    assert_eq!(books.sell_on("2027-03-10").unwrap(), "2027-413");
}

fn prune_on(books: &mut Books, day: &str, before: &str) -> Result<i64, Error> {
    books.set_clock(day);
    let pruner = books.pruner(before);
    Ok(books.fold(pruner)?.pruned)
}

#[test]
fn a_suspect_clock_prunes_nothing_and_a_right_one_may_prune_everything() {
    let mut books = after_a_sale();
    for day in ["2037-03-10", "2010-01-01"] {
        let pruned = prune_on(&mut books, day, "2036-12-10");
        assert_suspect(pruned, &[day, "2027-03-10"]);
    }
    assert_eq!(prune_on(&mut books, "2027-03-10", "2999-01-01").unwrap(), 1);
}

#[test]
fn prune_is_guarded_in_a_store_whose_dates_were_all_given() {
    let mut books = Books::new(yearly());
    books.set_clock("2027-03-10");
    books.issue_on(&[], "2021-01-01").unwrap();
    let pruned = prune_on(&mut books, "2037-03-10", "2036-12-10");
    assert_suspect(pruned, &["2037-03-10", "2027-03-10"]);
    assert_eq!(prune_on(&mut books, "2027-03-11", "2026-12-10").unwrap(), 1);
}

#[test]
fn a_trusted_clock_prunes() {
    let mut books = after_a_sale();
    books.store.trusts_clock = true;
    assert_eq!(prune_on(&mut books, "2037-03-10", "2036-12-10").unwrap(), 1);
}

#[test]
fn a_clock_that_was_set_right_is_told_how_to_void_what_the_wrong_one_dated() {
    let mut books = after_a_sale();
    books.sell_on("2027-09-26").unwrap();
    assert_suspect(books.sell_on("2027-03-10"), &["misdated: true"]);
}
