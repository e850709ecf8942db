use counterfoil::engine::series::*;
use counterfoil::engine::store::notice::Notice;
use counterfoil::engine::time::Period;
use counterfoil::engine::{Code, Error};

use super::support::*;

fn ranged() -> Books {
    Books::new(SeriesOptions {
        ranges: true,
        ..SeriesOptions::default()
    })
}

fn range(from: i64, to: i64) -> Range {
    Range {
        from,
        to,
        expires: None,
    }
}

impl Books {
    fn grant(&mut self, range: Range) -> Result<(), Error> {
        self.run(move |series, view| series.grant(view, &[], range, &When::default()))
    }

    fn balance(&mut self) -> Balance {
        self.run(|series, view| series.balance(view, &[], &When::default()))
            .unwrap()
    }

    fn begin(&mut self) -> Option<RangeRequest> {
        let place = self.balance().place;
        self.run(move |series, view| series.begin_refill(view, &place, 10))
            .unwrap()
    }

    fn finish(
        &mut self,
        place: &Place,
        request: &RangeRequest,
        range: Range,
    ) -> Result<Balance, Error> {
        let (place, request) = (place.clone(), request.clone());
        self.run(move |series, view| series.finish_refill(view, &place, &request, range))
    }
}

#[test]
fn only_granted_numbers_are_issued() {
    let mut books = ranged();
    books.grant(range(1, 3)).unwrap();
    assert!(books.audit().is_empty());
    assert_eq!(books.numbers(3), [1, 2, 3]);
    assert!(books.store.notices.contains(&Notice::RangeLow {
        name: "invoices".into(),
        key: vec![],
        remaining: 0
    }));
    assert_fails(books.issue(&[]), Code::Exhausted, "no granted numbers");
    books.grant(range(10, 12)).unwrap();
    assert_eq!(books.numbers(1), [10]);
    assert_eq!(
        (books.balance().remaining, books.gaps()),
        (2, vec![(4, 9, "elsewhere")])
    );
    assert_fails(
        Books::plain().grant(range(1, 3)),
        Code::InvalidArgument,
        "without ranges",
    );
}

#[test]
fn a_spent_range_still_refuses_an_overlap_and_ignores_a_repeat() {
    let mut books = ranged();
    books.grant(range(1, 2)).unwrap();
    books.grant(range(3, 4)).unwrap();
    books.numbers(4);
    books.prune("2027-01-01");
    books.grant(range(1, 2)).unwrap();
    assert_fails(
        books.grant(range(1, 4)),
        Code::Conflict,
        "overlaps the earlier range 1 to 2",
    );
    assert_fails(books.grant(range(4, 9)), Code::Conflict, "overlaps");
    assert_fails(books.grant(range(9, 5)), Code::InvalidArgument, "range.to");
    assert_eq!(books.balance().remaining, 0);
}

#[test]
fn a_range_that_arrives_late_is_used_first() {
    let mut books = ranged();
    books.grant(range(10, 12)).unwrap();
    books.numbers(1);
    books.grant(range(4, 5)).unwrap();
    assert_eq!(books.numbers(3), [4, 5, 11]);
    assert_eq!(books.gaps(), [(1, 3, "elsewhere"), (6, 9, "elsewhere")]);
}

#[test]
fn advanced_and_imported_numbers_leave_the_ranges() {
    let mut books = ranged();
    books.grant(range(1, 10)).unwrap();
    books.advance(3);
    books.import([row("5"), row("20")]).unwrap();
    assert_eq!(books.balance().remaining, 0);
    assert_fails(
        books.grant(range(15, 30)),
        Code::Conflict,
        "advanced past or imported",
    );
}

#[test]
fn a_range_expires_at_its_instant_or_after_its_day() {
    let mut books = ranged();
    books
        .grant(Range {
            expires: date("2026-01-01T12:00:00Z"),
            ..range(1, 5)
        })
        .unwrap();
    books
        .grant(Range {
            expires: date("2026-01-01"),
            ..range(11, 15)
        })
        .unwrap();
    assert_eq!(books.numbers(1), [1]);
    books.store.now_ms = instant_ms("2026-01-01T12:00:00Z");
    assert_eq!((books.balance().remaining, books.numbers(1)), (5, vec![11]));
    books.store.now_ms = instant_ms("2026-01-02T00:00:00Z");
    assert_fails(books.issue(&[]), Code::Exhausted, "");
    assert_eq!(
        books.gaps(),
        [(2, 5, "expired"), (6, 10, "elsewhere"), (12, 15, "expired")]
    );
}

#[test]
fn a_request_is_repeated_until_it_is_answered() {
    let mut books = ranged();
    let (place, request) = (books.balance().place, books.begin().unwrap());
    assert_eq!(books.begin(), Some(request.clone()));
    for _ in 0..2 {
        assert_eq!(
            books
                .finish(&place, &request, range(1, 10))
                .unwrap()
                .remaining,
            10
        );
    }
    books.numbers(5);
    assert_eq!(books.begin(), None);
    books.numbers(1);
    let second = books.begin().unwrap();
    assert_ne!(second.id, request.id);
    assert_fails(
        books.finish(&place, &second, range(1, 10)),
        Code::Conflict,
        "granted before",
    );
    let expired = Range {
        expires: date("2025-12-31"),
        ..range(11, 20)
    };
    assert_fails(
        books.finish(&place, &second, expired),
        Code::Conflict,
        "already expired",
    );
    let refused = second.clone();
    books
        .run(move |series, view| series.abandon_refill(view, &place, &refused))
        .unwrap();
    assert_ne!(books.begin().unwrap().id, second.id);
}

#[test]
fn nothing_is_asked_for_past_max() {
    let mut books = Books::new(SeriesOptions {
        ranges: true,
        max: Some(2),
        ..SeriesOptions::default()
    });
    books.grant(range(1, 100)).unwrap();
    assert_eq!((books.balance().remaining, books.begin()), (2, None));
}

#[test]
fn a_late_answer_lands_in_the_period_that_asked() {
    let time_zone = Some("UTC".into());
    let mut books = Books::new(SeriesOptions {
        ranges: true,
        time_zone,
        ..options(&[], Some(Period::Year), "")
    });
    books.store.now_ms = instant_ms("2026-12-31T23:59:59Z");
    let (balance, request) = (books.balance(), books.begin().unwrap());
    assert_eq!(
        books.series.labels_ahead(balance.today.plus(-6), 7),
        ["2027"]
    );
    assert!(
        books
            .series
            .labels_ahead(balance.today.plus(-7), 7)
            .is_empty()
    );
    books.store.now_ms += 2_000;
    books
        .finish(&balance.place, &request, range(500, 510))
        .unwrap();
    assert_fails(books.issue(&[]), Code::Exhausted, "period 2027");
    assert_eq!(books.issue_on(&[], "2026-12-31").unwrap().text, "2026-500");
}

#[test]
fn a_counter_stays_small_however_many_ranges_it_has_seen() {
    let mut books = ranged();
    for number in (1..=1_000).map(|index| index * 2) {
        books.grant(range(number, number)).unwrap();
        books.numbers(1);
    }
    assert!(books.store.spill_head()[&counter_key()].bytes.len() < 64);
    assert_eq!(
        books
            .gaps()
            .iter()
            .filter(|gap| gap.2 == "elsewhere")
            .count(),
        1_000
    );
}

#[test]
fn only_a_key_that_another_could_print_like_has_a_contested_signature() {
    let contested = |format, values: [&str; 2]| {
        let series = Books::new(options(&["a", "b"], None, format)).series;
        series.contested_signature(&key(&values), HOST)
    };
    for (format, one, other) in [
        ("{a}-{b}-{n}", ["x-y", "z"], ["X", "y\u{2013}z"]),
        ("{a} {b}/{n}", ["x y", "z"], ["x", "y z"]),
        ("{n}/{a}X{b}", ["1X2", "3"], ["1", "2x3"]),
        ("{a:2}{b:2}-{n}", ["123", "45"], ["12", "345"]),
    ] {
        assert!(contested(format, one).is_some(), "{format}");
        assert_eq!(contested(format, one), contested(format, other), "{format}");
    }
    for (format, values) in [
        ("{a}-{b}-{n}", ["x", "z"]),
        ("{a}/{b}/{YYYY}/{n}", ["x-y", "z"]),
        ("{a:2}{b:2}-{n}", ["1", "45"]),
    ] {
        assert_eq!(contested(format, values), None, "{format}");
    }
}
