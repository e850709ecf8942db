use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::engine::batch::rule;
use counterfoil::engine::numbering::*;
use counterfoil::engine::queue::{self, Delay, JobState, Payload, Spec};

use super::support::*;

fn with_ref(values: &[&str], reference: &str) -> Issue {
    Issue {
        key: key(values),
        reference: Some(reference.into()),
        ..Issue::default()
    }
}

fn upload() -> Option<Enqueue> {
    Some(Enqueue {
        queue: Spec::named("uploads"),
        priority: 0,
        delay: Delay::None,
        group: None,
    })
}

fn april(format: &str) -> SeriesOptions {
    SeriesOptions {
        fiscal_year_start: Some("04-01".into()),
        time_zone: Some("Asia/Kolkata".into()),
        ..options(&[], Some(Period::FiscalYear), format)
    }
}

#[test]
fn each_key_counts_on_its_own_and_lists_in_order() {
    let mut books = Books::new(options(&["year", "type"], None, ""));
    let keys = [
        ["2016", "A"],
        ["2016", "A"],
        ["2016", "A"],
        ["2016", "B"],
        ["2016", "A"],
        ["2017", "A"],
    ];
    assert_eq!(
        keys.map(|key| books.issue(&key).unwrap().number),
        [1, 2, 3, 1, 4, 1]
    );
    assert_eq!(
        books
            .lines()
            .iter()
            .map(|line| line.last.unwrap())
            .collect::<Vec<_>>(),
        [4, 1, 1]
    );
    assert_eq!(
        books.texts(),
        [
            "2016-A-1", "2016-A-2", "2016-A-3", "2016-A-4", "2016-B-1", "2017-A-1"
        ]
    );
}

#[test]
fn a_refused_call_spends_no_number_of_its_batch() {
    let mut books = Books::new(SeriesOptions {
        chronological: true,
        ..SeriesOptions::default()
    });
    let rules = ["2026-03-02", "2026-03-01", "2026-03-02"].map(|day| {
        let (series, call) = (
            books.series.clone(),
            Issue {
                date: date(day),
                ..Issue::default()
            },
        );
        rule(move |tx| series.issue(tx, &call))
    });
    let mut results = books.store.run_batch(&rules).unwrap();
    assert_fails(
        results.remove(1),
        Code::OutOfOrder,
        "has reached 2026-03-02",
    );
    assert_eq!(books.texts(), ["1", "2"]);
}

#[test]
fn a_ref_gives_its_first_document_whatever_the_date() {
    let mut books = Books::new(options(&["type"], Some(Period::Year), ""));
    let first = books
        .issue_with(Issue {
            data: Some(Rc::new(7)),
            ..with_ref(&["A"], "order-7")
        })
        .unwrap();
    let again = books
        .issue_with(Issue {
            date: date("2027-01-01"),
            ..with_ref(&["A"], "order-7")
        })
        .unwrap();
    assert_eq!((first.replayed, again.replayed), (false, true));
    assert_eq!(again.found.document, first.found.document);
    assert_eq!(again.found.data.unwrap().downcast_ref(), Some(&7));
    assert_fails(
        books.issue_with(with_ref(&["B"], "order-7")),
        Code::Conflict,
        "another key",
    );
    assert_eq!(
        books
            .issue_with(with_ref(&["A"], "order-8"))
            .unwrap()
            .found
            .document
            .number,
        2
    );
}

#[test]
fn a_ref_outlives_its_document() {
    let mut books = Books::plain();
    books.issue_with(with_ref(&[], "order-7")).unwrap();
    assert_eq!(books.prune("2027-01-01"), 1);
    assert_fails(
        books.issue_with(with_ref(&[], "order-7")),
        Code::Conflict,
        "pruned",
    );
    assert_eq!(books.numbers(1), [2]);
}

#[test]
fn keys_that_join_alike_never_share_a_text() {
    let mut books = Books::new(options(&["a", "b"], None, ""));
    assert_eq!(books.issue(&["1", "11"]).unwrap().text, "1-11-1");
    assert_eq!(books.issue(&["11", "1"]).unwrap().text, "11-1-1");
    assert_eq!(books.issue(&["a-b", "c"]).unwrap().text, "a-b-c-1");
    assert_fails(
        books.issue(&["a", "b-c"]),
        Code::Conflict,
        "too like (\"a-b\", \"c\")",
    );
}

#[test]
fn a_value_that_differs_only_in_case_is_refused_under_any_key() {
    let mut books = Books::new(options(&["year", "shop"], None, ""));
    books.issue(&["2016", "Köln"]).unwrap();
    assert_fails(
        books.issue(&["2016", "köln"]),
        Code::Conflict,
        "letter case",
    );
    assert_fails(
        books.issue(&["2017", "KÖLN"]),
        Code::Conflict,
        "letter case",
    );
    assert_eq!(books.issue(&[" 2016 ", "Ko\u{308}ln"]).unwrap().number, 2);
}

#[test]
fn the_zone_of_the_series_picks_the_period() {
    let time_zone = Some("Asia/Jakarta".into());
    let mut books = Books::new(SeriesOptions {
        time_zone,
        ..options(&[], Some(Period::Month), "")
    });
    assert_eq!(
        books.issue_on(&[], "2021-01-31T23:48:00Z").unwrap().text,
        "2021-02-1"
    );
    let mut books = Books::new(april("{FY:2}-{FYEND:2}/{n}"));
    assert_eq!(
        books.issue_on(&[], "2025-03-31T18:29:59Z").unwrap().text,
        "24-25/1"
    );
    assert_eq!(
        books.issue_on(&[], "2025-03-31T18:30:00Z").unwrap().text,
        "25-26/1"
    );
}

#[test]
fn the_zone_of_the_first_use_is_kept_when_the_device_travels() {
    let mut books = Books::plain();
    books.issue(&[]).unwrap();
    books.store.locale = Rc::new(Jiff("America/Los_Angeles"));
    books.redefine(SeriesOptions::default());
    assert_eq!(books.issue(&[]).unwrap().date, "2026-01-01");
}

#[test]
fn back_dating_continues_the_old_period() {
    let mut books = Books::new(april(""));
    let when = When {
        date: None,
        label: books.series.label("fy 2022", HOST).ok(),
    };
    books
        .run(move |series, tx| series.advance(tx, &[], 41, &when, None))
        .unwrap();
    assert_eq!(books.issue_on(&[], "2023-03-31").unwrap().text, "FY2022-42");
    assert_eq!(books.issue_on(&[], "2023-04-17").unwrap().text, "FY2023-1");
    assert_eq!(books.issue_on(&[], "2022-04-01").unwrap().text, "FY2022-43");
}

#[test]
fn a_week_belongs_to_its_iso_year() {
    let mut books = Books::new(options(&[], Some(Period::Week), "{GGGG}-W{WW}/{n}"));
    assert_eq!(
        books.issue_on(&[], "2024-12-30").unwrap().text,
        "2025-W01/1"
    );
    assert_eq!(
        books.issue_on(&[], "2021-01-01").unwrap().text,
        "2020-W53/1"
    );
    assert_fails(
        books.series.label("2021-W53", HOST),
        Code::InvalidArgument,
        "such as \"2026-W09\"",
    );
}

#[test]
fn padding_widens_and_the_order_holds() {
    let mut books = Books::new(SeriesOptions {
        start: Some(99),
        ..options(&[], None, "{n:2}")
    });
    books.numbers(3);
    assert_eq!(books.texts(), ["99", "100", "101"]);
}

#[test]
fn max_and_max_length_stop_the_counter_where_it_stands() {
    let limited = SeriesOptions {
        start: Some(9999),
        max_length: Some(16),
        ..april("INV/{FY}-{FYEND:2}/{n}")
    };
    let mut books = Books::new(limited.clone());
    assert_eq!(books.issue(&[]).unwrap().text, "INV/2025-26/9999");
    assert_fails(books.issue(&[]), Code::LimitExceeded, "16 characters");
    books.redefine(SeriesOptions {
        max_length: None,
        max: Some(10_000),
        ..limited
    });
    assert_eq!(books.numbers(1), [10_000]);
    assert_fails(books.issue(&[]), Code::Exhausted, "max of 10000");
}

#[test]
fn peek_reserves_nothing_and_a_void_leaves_no_gap() {
    let mut books = Books::new(SeriesOptions {
        start: Some(24),
        ..SeriesOptions::default()
    });
    for _ in 0..3 {
        assert_eq!(
            books.run(|series, tx| series.peek(tx, &[], None)).unwrap(),
            (24, "24".into())
        );
    }
    assert_eq!(books.store.records.len(), 1);
    assert_eq!(books.numbers(1), [24]);
    assert_eq!(
        books.void("24", None).unwrap().voided.unwrap().reason,
        "mistake"
    );
    assert_eq!(books.numbers(1), [25]);
    let audit = books.audit().remove(0);
    assert_eq!(
        (audit.last, audit.issued, audit.voided, audit.gaps),
        (25, 2, 1, vec![])
    );
    assert_fails(books.void("26", None), Code::NotFound, "\"26\"");
    assert_fails(
        books.void("x", None),
        Code::NotFound,
        "does not fit its format",
    );
}

#[test]
fn find_forgives_padding_but_not_a_wrong_month() {
    let mut books = Books::new(options(&[], Some(Period::Year), "R {YYYY}{MM}-{n:4}"));
    let document = books.issue_on(&[], "2026-03-09").ok();
    for typed in ["r202603-1", "R 2026 03 - 00 01"] {
        assert_eq!(books.find(typed), document, "{typed}");
    }
    for typed in [
        "R 202604-0001",
        "R 202613-0001",
        "R 202603-0002",
        "",
        "nonsense",
    ] {
        assert_eq!(books.find(typed), None, "{typed}");
    }
}

#[test]
fn an_option_that_would_move_a_counter_is_a_conflict() {
    let stored = april("{FY}/{MM}/{DD}/{n}");
    let mut books = Books::new(stored.clone());
    books.numbers(1);
    let changes = [
        (
            "by",
            SeriesOptions {
                by: names(&["a"]),
                format: None,
                ..stored.clone()
            },
        ),
        (
            "period",
            SeriesOptions {
                period: Some(Period::Day),
                ..stored.clone()
            },
        ),
        (
            "fiscalYearStart",
            SeriesOptions {
                fiscal_year_start: None,
                ..stored.clone()
            },
        ),
        (
            "timeZone",
            SeriesOptions {
                time_zone: Some("UTC".into()),
                ..stored.clone()
            },
        ),
        (
            "format",
            SeriesOptions {
                format: None,
                ..stored.clone()
            },
        ),
        (
            "ranges",
            SeriesOptions {
                ranges: true,
                ..stored.clone()
            },
        ),
    ];
    for (option, options) in changes {
        books.redefine(options);
        assert_fails(
            books.run(|series, tx| series.zone(tx)),
            Code::Conflict,
            &format!("with {option} "),
        );
    }
    books.redefine(SeriesOptions {
        time_zone: Some(" asia/kolkata".into()),
        start: Some(70),
        ..stored
    });
    assert_eq!(books.numbers(1), [2]);
}

#[test]
fn impossible_options_are_refused() {
    let plain = SeriesOptions::default;
    let cases = [
        (
            "timeZone must be",
            SeriesOptions {
                time_zone: Some("Mars/Olympus".into()),
                ..plain()
            },
        ),
        (
            "timeZone is needed",
            SeriesOptions {
                ranges: true,
                period: Some(Period::Year),
                ..plain()
            },
        ),
        (
            "fiscalYearStart",
            SeriesOptions {
                fiscal_year_start: Some("02-29".into()),
                ..plain()
            },
        ),
        (
            "start",
            SeriesOptions {
                start: Some(-1),
                ..plain()
            },
        ),
        (
            "max",
            SeriesOptions {
                start: Some(5),
                max: Some(4),
                ..plain()
            },
        ),
    ];
    for (words, options) in cases {
        assert_fails(
            Series::new("x".into(), options, HOST).map(drop),
            Code::InvalidArgument,
            words,
        );
    }
}

#[test]
fn a_lost_or_damaged_counter_is_corrupt_even_with_no_document_left() {
    let mut books = Books::plain();
    books.numbers(3);
    books.prune("2027-01-01");
    books.store.records.get_mut(&counter_key()).unwrap().bytes[4] ^= 1;
    assert_fails(books.issue(&[]), Code::Corrupt, "invoices");
    books.store.records.remove(&counter_key());
    assert_fails(books.issue(&[]), Code::Corrupt, "invoices");
}

#[test]
fn a_void_is_enqueued_once_and_behind_its_issue() {
    let mut books = Books::plain();
    let call = Issue {
        enqueue: upload(),
        ..with_ref(&[], "sale")
    };
    assert_eq!(books.issue_with(call.clone()).unwrap().job_id, Some(1));
    assert_eq!(books.issue_with(call).unwrap().job_id, None);
    let voided = books.void("1", upload()).unwrap();
    books.store.now_ms += 1;
    assert_eq!(books.void("1", upload()).unwrap(), voided);
    let mut job = |id| match books
        .store
        .run(move |tx| queue::get(tx, &Spec::named("uploads"), id))
    {
        Ok(queue::Progress::Done(job)) => job,
        _ => panic!("the job cannot be read"),
    };
    let second = job(2).unwrap();
    assert_eq!(second.state, JobState::Blocked);
    assert_eq!(
        second.payload.read::<Payload>().unwrap().0.document,
        Some(voided)
    );
    assert!(job(3).is_none());
}

#[test]
fn prune_stops_at_an_unfinished_job_even_one_added_after_its_scan() {
    let mut books = Books::plain();
    books.numbers(3);
    books
        .issue_with(Issue {
            enqueue: upload(),
            ..Issue::default()
        })
        .unwrap();
    books.numbers(1);
    let (pruner, series) = (books.pruner("2027-01-01"), books.series.clone());
    let void_second = |store: &mut counterfoil::engine::memory::MemoryStore| {
        let series = series.clone();
        store
            .run(move |tx| series.void(tx, &Locator::Text("2".into()), "late", upload().as_ref()))
            .unwrap();
    };
    assert_eq!(
        run_fold(&mut books.store, pruner, void_second)
            .unwrap()
            .0
            .pruned,
        1
    );
    books
        .store
        .run(|tx| queue::cancel(tx, &Spec::named("uploads"), 2))
        .unwrap();
    assert_eq!(books.prune("2027-01-01"), 2);
    assert_eq!(books.texts(), ["4", "5"]);
}
