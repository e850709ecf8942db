//! What closings count, one after another.

use std::rc::Rc;

use counterfoil::engine::halt;
use counterfoil::engine::store::definitions::{self, Kind};
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::time::Period;
use counterfoil::engine::{Code, Key};

use super::support::*;
use crate::backup::support::{back_up, restore};
use crate::numbering::changes_support::{changed, to_period};
use crate::storage::fixture::load;
use crate::storage::questions::open;
use crate::storage::sample::{text_of, value};

#[test]
fn each_shift_has_its_own_sales_and_a_forgotten_day_is_in_the_next() {
    let mut shop = Shop::new();
    shop.sell(1, &[100, 20]);
    assert_eq!(shop.close(), "+2 -0 ?0 =120 [R-A-1..R-A-2/0]");
    shop.sell(1, &[3]);
    assert_eq!(shop.close(), "+1 -0 ?0 =3 [R-A-3..R-A-3/0]");
    assert_eq!(shop.books.sealed_through(&["A"]), None);
    shop.sell(2, &[40]);
    shop.sell(3, &[5]);
    assert_eq!(shop.close_through(3), "+2 -0 ?0 =45 [R-A-4..R-A-5/0]");
    assert_eq!(shop.books.sealed_through(&["A"]).unwrap(), "2026-03-03");
    assert_eq!(shop.books.sealed_through(&["B"]), None);
    let last = shop.run(shop.call("A", None)).unwrap();
    assert_eq!(
        (&*said(&last), &*last.found.document.text),
        (NOTHING, "Z-A-4")
    );
}

#[test]
fn a_later_void_or_amendment_counts_as_the_difference_and_only_once() {
    let mut shop = Shop::new();
    shop.sell(1, &[100, 20, 3, 4000]);
    shop.void(4);
    shop.amend(3, "5");
    assert_eq!(shop.close(), "+4 -1 ?0 =125 [R-A-1..R-A-4/1]");
    shop.amend(1, "no amount");
    shop.amend(1, "110");
    shop.amend(2, "999");
    shop.void(2);
    shop.void(4);
    assert_eq!(shop.close(), "+0 -1 ?0 =-10 []");
    shop.amend(1, "111");
    assert_eq!(shop.close(), "+0 -0 ?0 =1 []");
    shop.void(1);
    assert_eq!(shop.close(), "+0 -1 ?0 =-111 []");
    assert_eq!(shop.close(), NOTHING);
}

#[test]
fn through_puts_later_days_off_in_whatever_order_they_were_issued() {
    let mut shop = Shop::new();
    for (day, cents) in [
        (2, 1),
        (1, 10),
        (3, 100),
        (3, 1000),
        (3, 10_000),
        (1, 100_000),
    ] {
        shop.sell(day, &[cents]);
    }
    assert_eq!(
        shop.close_through(1),
        "+2 -0 ?0 =100010 [R-A-2..R-A-2/0 R-A-6..R-A-6/0]"
    );
    shop.void(4);
    shop.sell(2, &[2]);
    assert_eq!(
        shop.close_through(2),
        "+2 -0 ?0 =3 [R-A-1..R-A-1/0 R-A-7..R-A-7/0]"
    );
    assert_eq!(shop.close(), "+3 -1 ?0 =10100 [R-A-3..R-A-5/1]");
    shop.void(3);
    assert_eq!(shop.close_through(2), NOTHING);
    assert_eq!(shop.close_through(3), "+0 -1 ?0 =-100 []");
}

#[test]
fn a_sale_in_a_day_that_was_opened_again_is_in_the_next_closing() {
    let mut shop = Shop::new();
    shop.sell(1, &[100]);
    shop.close_through(1);
    assert_fails(
        shop.books.issue_with(sale("A", "2026-03-01", "7")),
        Code::Sealed,
        "sealed",
    );
    shop.books.unseal(&["A"], "2026-03-01").unwrap();
    shop.sell(1, &[7]);
    assert_eq!(shop.close_through(1), "+1 -0 ?0 =7 [R-A-2..R-A-2/0]");
}

#[test]
fn a_misdated_void_does_not_wait_for_its_day() {
    let mut shop = Shop::new();
    shop.sell(30, &[1, 10, 100]);
    shop.void(1);
    assert_eq!(shop.close_through(1), NOTHING);
    shop.books.misdate("R-A-2", None).unwrap();
    assert_eq!(shop.close_through(2), "+1 -1 ?0 =0 [R-A-2..R-A-2/1]");
    shop.books.misdate("R-A-1", None).unwrap();
    assert_eq!(shop.close_through(3), "+1 -1 ?0 =0 [R-A-1..R-A-1/1]");
    assert_eq!(shop.close(), "+1 -0 ?0 =100 [R-A-3..R-A-3/0]");
    shop.void(3);
    shop.close();
    shop.books.misdate("R-A-3", None).unwrap();
    assert_eq!(shop.close(), NOTHING);
}

#[test]
fn erased_data_is_told_of_and_leaves_no_earlier_copy() {
    let mut shop = Shop::new();
    shop.sell(1, &[1, 10, 100, 1000]);
    shop.books.erase("R-A-1").unwrap();
    assert_eq!(shop.close(), "+4 -0 ?1 =1110 [R-A-1..R-A-4/0]");
    shop.books.erase("R-A-2").unwrap();
    assert_eq!(shop.close(), NOTHING);
    shop.void(2);
    shop.amend(3, "200");
    let holds = |shop: &Shop, data| {
        (shop.books.store.records.values()).any(|stored| text_of(&stored.value) == Some(data))
    };
    assert!(holds(&shop, "100"));
    shop.books.erase("R-A-3").unwrap();
    assert!(!holds(&shop, "100") && !holds(&shop, "200"));
    assert_eq!(shop.close(), "+0 -1 ?2 =0 []");
}

#[test]
fn imported_documents_count_wherever_their_numbers_lie() {
    let mut shop = Shop::new();
    let old = |number: i64, voided: Option<&str>| Row {
        date: date("2026-02-01"),
        data: value(&number.to_string()),
        voided: voided.map(String::from),
        ..row(&format!("R-A-{number}"))
    };
    shop.books.import([old(5, None), old(9, None)]).unwrap();
    assert_eq!(shop.close(), "+2 -0 ?0 =14 [R-A-5..R-A-5/0 R-A-9..R-A-9/0]");
    shop.books
        .import([old(5, None), old(6, Some("torn")), old(7, None)])
        .unwrap();
    assert_eq!(shop.close(), "+2 -1 ?0 =7 [R-A-6..R-A-7/1]");
}

#[test]
fn a_range_that_arrives_late_is_counted_below_the_numbers_that_are_covered() {
    let mut shop = Shop::new();
    let ranged = SeriesOptions {
        ranges: true,
        ..options(&["till"], None, "R-{till}-{n}")
    };
    shop.books.series = Rc::new(Series::new("R".into(), ranged, HOST).unwrap());
    shop.of = vec![shop.books.series.clone()];
    for (from, report) in [(50, "R-A-50..R-A-51"), (10, "R-A-10..R-A-11")] {
        let range = Range {
            from,
            to: from + 1,
            expires: None,
        };
        (shop
            .books
            .run(move |series, view| series.grant(view, &key(&["A"]), range, &When::default())))
        .unwrap();
        shop.sell(1, &[1, 2]);
        assert_eq!(shop.close(), format!("+2 -0 ?0 =3 [{report}/0]"));
    }
}

#[test]
fn a_restored_store_goes_on_where_its_source_had_closed() {
    let mut shop = Shop::new();
    shop.sell(1, &[100, 20]);
    shop.close();
    shop.amend(1, "101");
    shop.sell(2, &[3]);
    let records = back_up(&mut shop.books.store);
    let mut copy = Shop::new();
    restore(&mut copy.books.store, "file", &records).unwrap();
    assert_fails(copy.run(copy.call("A", None)), Code::Halted, "restored");
    copy.books
        .store
        .run(|view| halt::resume(view, "checked"))
        .unwrap();
    copy.sell(3, &[4000]);
    assert_eq!(copy.close(), "+2 -0 ?0 =4004 [R-A-3..R-A-4/0]");
}

fn stored_series(store: &mut MemoryStore) -> Vec<Rc<Series>> {
    let definitions = store.run(definitions::get).unwrap();
    let series = definitions.all(Kind::Series).map(|stored| {
        Series::new(
            stored.name.clone(),
            SeriesOptions::stored(stored).unwrap(),
            HOST,
        )
    });
    series.map(|series| Rc::new(series.unwrap())).collect()
}

#[test]
fn a_first_closing_counts_all_that_an_earlier_release_stored() {
    for format in [1, 2] {
        let mut shop = Shop::on(open(&load(format)).unwrap());
        let mut covered = 0;
        for series in stored_series(&mut shop.books.store) {
            shop.books.series = series.clone();
            let all = shop
                .books
                .fold(Summary::new(series.clone(), Query::default()).unwrap());
            let (runs, store) = (all.unwrap().runs, &mut shop.books.store);
            let call = Rc::new(closing::Closing {
                series: Rc::new(
                    Series::new(format!("Z of {}", series.name), Default::default(), HOST).unwrap(),
                ),
                of: vec![series],
                through: None,
                issue: Issue {
                    is_date_confirmed: true,
                    ..Issue::default()
                },
                describe: Box::new(|report| Ok(Some(Rc::new(report.clone())))),
            });
            store.run(|view| halt::resume(view, "checked")).unwrap();
            let begun = call.clone();
            let Ok(closing::Step::Counting(mut count)) = store.run(move |view| begun.begin(view))
            else {
                panic!("the closing did not begin");
            };
            while !count.is_read() {
                let known = count.clone();
                count.absorb(store.run(move |view| known.read(view)).unwrap());
            }
            let finish = move |view: &mut counterfoil::engine::View| {
                call.finish(view, &count, &|_, _| unreachable!())
            };
            let Ok(closing::Step::Issued(issued)) = store.run(finish) else {
                panic!("the closing was not issued");
            };
            let data = issued.found.data.unwrap();
            let section = &data.downcast_ref::<closing::Report>().unwrap().sections[0];
            assert_eq!(section.runs, runs);
            covered += section.issued;
        }
        assert!(covered > 0);
    }
}

#[test]
fn a_key_covers_the_keys_that_agree_with_it_in_the_fields_that_both_have() {
    let mut shop = Shop::new();
    let typed = options(&["type", "till"], None, "{type}-{till}-{n}");
    shop.books.series = Rc::new(Series::new("typed".into(), typed, HOST).unwrap());
    shop.of = vec![shop.books.series.clone()];
    for (round, number) in [1, 2].into_iter().enumerate() {
        for values in [["X", "a"], ["X", "B"], ["Y", "a"]] {
            let call = Issue {
                key: key(&values),
                ..sale("A", "2026-03-01", "1")
            };
            shop.books.issue_with(call).unwrap();
        }
        let runs = format!("X-a-{number}..X-a-{number}/0 Y-a-{number}..Y-a-{number}/0");
        assert_eq!(
            shop.close(),
            format!("+2 -0 ?0 =2 [{runs}]"),
            "round {round}"
        );
    }
    assert_eq!(
        said(&shop.run(shop.call("B", None)).unwrap()),
        "+2 -0 ?0 =2 [X-B-1..X-B-2/0]"
    );
    assert_fails(
        shop.run(shop.call("A", Some(1))),
        Code::InvalidArgument,
        "must come first",
    );
}

#[test]
fn two_closing_series_each_cover_everything() {
    let mut shop = Shop::new();
    shop.sell(1, &[100]);
    shop.close();
    shop.amend(1, "110");
    shop.reports = series_in("Month", None);
    assert_eq!(shop.close(), "+1 -0 ?0 =110 [R-A-1..R-A-1/0]");
    shop.amend(1, "111");
    assert_eq!(shop.close(), "+0 -0 ?0 =1 []");
    shop.reports = series_in("Z", None);
    assert_eq!(shop.close(), "+0 -0 ?0 =11 []");
}

#[test]
fn of_may_grow_but_not_shrink() {
    let mut shop = Shop::new();
    let (receipts, refunds) = (shop.books.series.clone(), series_in("C", None));
    shop.sell(1, &[100]);
    shop.books.series = refunds.clone();
    shop.sell(1, &[-30]);
    shop.close();
    shop.of = vec![refunds.clone(), receipts.clone()];
    assert_eq!(
        shop.close(),
        format!("+1 -0 ?0 =-30 [C-A-1..C-A-1/0]; {NOTHING}")
    );
    for (of, code, words) in [
        (
            vec![receipts.clone()],
            Code::Conflict,
            "covered the series \"C\"",
        ),
        (vec![], Code::InvalidArgument, "at least one"),
        (
            vec![receipts.clone(), refunds, receipts],
            Code::InvalidArgument,
            "twice",
        ),
        (vec![shop.reports.clone()], Code::InvalidArgument, "itself"),
    ] {
        shop.of = of;
        assert_fails(shop.run(shop.call("B", None)), code, words);
    }
}

#[test]
fn a_ref_replays_its_closing_and_covers_nothing_more() {
    let mut shop = Shop::new();
    let close = |shop: &mut Shop, through| {
        let mut call = shop.call("A", through);
        call.issue.reference = Some("first shift".into());
        shop.run(call)
    };
    shop.sell(1, &[100]);
    let first = close(&mut shop, Some(1)).unwrap();
    shop.sell(2, &[20]);
    let again = close(&mut shop, Some(1)).unwrap();
    assert_eq!((again.replayed, said(&again)), (true, said(&first)));
    assert_fails(
        close(&mut shop, Some(2)),
        Code::Conflict,
        "the same through",
    );
    assert_eq!(shop.close(), "+1 -0 ?0 =20 [R-A-2..R-A-2/0]");
}

#[test]
fn a_closing_that_fails_covers_nothing_seals_nothing_and_spends_no_number() {
    let mut shop = Shop::new();
    shop.sell(1, &[(1 << 53) - 1, 1]);
    shop.books
        .issue_with(sale("A", "2026-03-01", "1.5"))
        .unwrap();
    assert_fails(
        shop.run(shop.call("A", Some(1))),
        Code::InvalidArgument,
        "no amount",
    );
    shop.void(3);
    assert_fails(
        shop.run(shop.call("A", Some(1))),
        Code::LimitExceeded,
        "\"cents\" is past",
    );
    shop.sell(1, &[-2]);
    assert_fails(
        shop.run(shop.call("A", Some(11))),
        Code::InvalidArgument,
        "after today",
    );
    let lost = Key::new(kind::DOCUMENT)
        .text("R")
        .text("A")
        .text("")
        .number(2);
    shop.books.store.unreadable.insert(lost);
    assert_fails(shop.run(shop.call("A", Some(1))), Code::Corrupt, "number 2");
    shop.books.store.unreadable.clear();
    assert_eq!(shop.books.sealed_through(&["A"]), None);
    let issued = shop.run(shop.call("A", Some(1))).unwrap();
    assert_eq!(issued.found.document.number, 1);
    assert_eq!(said(&issued), "+4 -1 ?0 =9007199254740990 [R-A-1..R-A-4/1]");
}

#[test]
fn a_closing_spans_a_change_of_format_and_period() {
    let mut shop = Shop::new();
    shop.close();
    shop.sell(1, &[1]);
    let change = to_period("2026-03-02", Some(Period::Month), "N{YYYY}{MM}-{till}-{n}");
    let changed = changed(&shop.books.series.options, &[change]);
    shop.books.series = Rc::new(Series::new("R".into(), changed, HOST).unwrap());
    shop.sell(2, &[10]);
    // The closing still has the handle from before the change.
    assert_eq!(
        shop.close_through(2),
        "+2 -0 ?0 =11 [R-A-1..R-A-1/0 N202603-A-1..N202603-A-1/0]"
    );
}
