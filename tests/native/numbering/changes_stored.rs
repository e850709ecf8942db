//! How the entries of several handles meet those in the store.

use counterfoil::engine::Code;
use counterfoil::engine::series::*;

use super::changes_support::*;

#[test]
fn a_handle_that_lacks_an_entry_follows_it_from_the_first_write() {
    let mut books = Books::new(yearly());
    books.text_on("2026-06-01");
    let old = books.series.clone();
    books.redefine(prefixed("B"));
    assert_eq!(books.peek_on("2026-07-01"), "B-2026-2");
    let new = std::mem::replace(&mut books.series, old.clone());
    assert_eq!(books.peek_on("2026-07-01"), "A-2026-2");
    books.series = new;
    books.text_on("2026-06-02");
    books.series = old;
    assert_eq!(books.text_on("2026-07-01"), "B-2026-3");
    assert_eq!(books.find("B-2026-3").unwrap().number, 3);

    // A handle that stores other options of its own keeps the entries too.
    books.redefine(SeriesOptions {
        max: Some(99),
        ..yearly()
    });
    let texts = ["2026-07-02"; 2].map(|dated| books.text_on(dated));
    assert_eq!(texts, ["B-2026-4", "B-2026-5"]);
}

#[test]
fn an_entry_can_be_altered_until_a_document_has_used_it() {
    let mut books = Books::new(prefixed("B"));
    books.text_on("2026-06-01");
    books.redefine(prefixed("C"));
    assert_eq!(books.text_on("2026-07-01"), "C-2026-2");
    let moved = changed(&yearly(), &[to_format("2026-08-01", "C-{YYYY}-{n}")]);
    for other in [prefixed("B"), moved] {
        books.redefine(other);
        assert_fails(
            books.issue_on(&[], "2026-06-02"),
            Code::Conflict,
            "changes[0], from 2026-07-01",
        );
        assert_fails(
            books.run(|series, view| series.zone(view)),
            Code::Conflict,
            "changes[0]",
        );
    }
    let restated = Change {
        time_zone: Some("utc".into()),
        period: Some(yearly().period),
        ..to_format("2026-07-01", "C-{YYYY}-{ n }")
    };
    books.redefine(changed(&yearly(), &[restated]));
    assert_eq!(books.text_on("2026-07-02"), "C-2026-3");
}

#[test]
fn an_imported_document_uses_an_entry_too() {
    let mut books = Books::new(prefixed("B"));
    books.import([row("B-2026-1")]).unwrap();
    books.redefine(prefixed("C"));
    assert_fails(
        books.issue_on(&[], "2026-07-02"),
        Code::Conflict,
        "changes[0]",
    );
}

#[test]
fn a_tab_that_was_left_open_does_not_undo_a_withdrawal() {
    let mut books = Books::new(prefixed("B"));
    books.text_on("2026-06-01");
    let left_open = books.series.clone();
    books.redefine(changed(&yearly(), &[Change::on(day("2026-07-01"))]));
    books.text_on("2026-06-02");
    let withdrawing = std::mem::replace(&mut books.series, left_open);
    assert_eq!(books.text_on("2026-07-01"), "A-2026-3");
    assert_fails(
        books.issue_on(&[], "2026-07-01"),
        Code::Conflict,
        "changes[0]",
    );
    books.series = withdrawing;
    assert_eq!(books.text_on("2026-07-01"), "A-2026-4");
}

#[test]
fn a_store_that_learns_late_applies_the_entry_after_its_latest_day() {
    let mut books = Books::new(yearly());
    books.text_on("2026-07-03");
    books.redefine(prefixed("B"));
    assert_eq!(books.peek_on("2026-07-03"), "A-2026-2");
    let texts = ["2026-07-03", "2026-07-04", "2026-07-02"].map(|dated| books.text_on(dated));
    assert_eq!(texts, ["A-2026-2", "B-2026-3", "A-2026-4"]);
    books.redefine(prefixed("B"));
    assert_eq!(books.text_on("2026-07-04"), "B-2026-5");
}

#[test]
fn a_store_that_missed_two_entries_goes_to_the_later() {
    let mut books = Books::new(yearly());
    books.text_on("2026-09-03");
    let changes = [
        to_format("2026-07-01", "B-{YYYY}-{n}"),
        to_format("2026-08-01", "C-{YYYY}-{n}"),
    ];
    books.redefine(changed(&yearly(), &changes));
    let texts = ["2026-07-15", "2026-09-04"].map(|dated| books.text_on(dated));
    assert_eq!(texts, ["A-2026-2", "C-2026-3"]);
}

#[test]
fn a_misdated_document_delays_no_entry_once_it_is_void() {
    for is_void_first in [true, false] {
        let mut books = Books::new(yearly());
        books.text_on("2036-01-01");
        if is_void_first {
            books.misdate("A-2036-1", None).unwrap();
        }
        books.redefine(prefixed("B"));
        books.text_on("2026-06-30");
        books.redefine(yearly());
        if !is_void_first {
            assert_eq!(books.peek_on("2026-07-01"), "A-2026-2");
            books.misdate("A-2036-1", None).unwrap();
        }
        assert_eq!(books.text_on("2026-07-01"), "B-2026-2");
        assert!(books.find("A-2036-1").is_some());
    }
}

#[test]
fn an_import_that_was_read_by_other_entries_is_refused() {
    let mut books = Books::new(yearly());
    let zone = books.run(|series, view| series.zone(view)).unwrap();
    let mut import = Import::new(
        books.series.clone(),
        zone,
        books.store.now_ms,
        |_, _| true,
        HOST,
    )
    .unwrap();
    import.push(2, row("A-2026-9"), HOST).unwrap();
    books.redefine(prefixed("B"));
    books.text_on("2026-06-01");
    let chunks = import.chunks();
    let imported = books.store.run(move |view| chunks[0].run(view));
    assert_fails(imported, Code::Conflict, "Import again");
}

#[test]
fn a_sale_after_a_change_makes_one_further_request() {
    let cost = |options| {
        let mut books = Books::new(options);
        for _ in 0..4 {
            books.text_on("2026-07-01");
        }
        books.store.cost.requests
    };
    assert_eq!(cost(prefixed("B")), cost(yearly()) + 1);
}
