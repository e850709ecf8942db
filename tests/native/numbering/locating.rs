//! Finding a document by a text from another keyboard, or by a whole document.

use counterfoil::engine::series::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::time::Period;
use counterfoil::engine::{Code, Key, View};

use super::support::*;

#[track_caller]
fn assert_finds(books: &mut Books, typed: &str, text: Option<&str>) {
    let found = books.find(typed).map(|document| document.text);
    assert_eq!(found.as_deref(), text, "{typed:?}");
}

fn yearly() -> Books {
    let mut books = Books::new(options(
        &["till"],
        Some(Period::Year),
        "INV-{YYYY}-{till}-{n:3}",
    ));
    books.issue(&["7"]).unwrap();
    books
}

#[test]
fn other_digits_full_width_forms_and_invisible_marks_find_the_document() {
    let mut books = yearly();
    for typed in [
        "INV-٢٠٢٦-٧-٠٠١",
        "INV-۲۰۲۶-۷-۱",
        "inv-२०२६-७-००१",
        "INV-๒๐๒๖-7-001",
        "INV-２０２６-７-００１",
        "ｉｎｖ－２０２６－７－００１\u{3000}",
        "\u{200e}INV-2026-7-001",
        "\u{202a}INV-2026-7\u{200f}-001\u{202c}",
        "\u{2066} INV\u{ad}-2026-7-0\u{2060}01 \u{2069}",
    ] {
        assert_finds(&mut books, typed, Some("INV-2026-7-001"));
    }
    assert_finds(&mut books, "INV-٢٠٢٦-٧-٠٠٢", None);
    assert_eq!(books.series.label("\u{200e}٢٠٢٦", HOST).unwrap(), "2026");
    assert_fails(books.void("INV-٢٠٢٦-٧-٠٠٢", None), Code::NotFound, "٠٠٢\".");
    assert!(books.void("INV-٢٠٢٦-٧-٠٠١", None).unwrap().voided.is_some());
}

#[test]
fn a_key_stored_with_such_characters_is_found_and_never_taken_for_its_plain_twin() {
    let mut books = Books::new(options(&["till"], Some(Period::Year), "{till}-{n}/{YY}"));
    // Earlier releases kept no record of a key's usual form, and so let its twin in.
    for (till, twin) in [("٣", "3"), ("a\u{200c}b", "AB")] {
        books.issue(&[till]).unwrap();
        let usual = Key::new(kind::KEY_SPELLING).text("invoices");
        let usual = usual.text(&format!("{twin}-#/#"));
        let forget = move |_: &Series, view: &mut View| {
            view.delete(usual.clone());
            Ok(())
        };
        books.run(forget).unwrap();
    }
    for till in ["3", "3", "ab"] {
        books.issue(&[till]).unwrap();
    }
    for till in ["٣", "3"] {
        assert_eq!(books.issue_on(&[till], "2027-01-01").unwrap().number, 1);
    }
    for (typed, text) in [
        ("٣-1", Some("٣-1")),
        ("٣-١", Some("٣-1")),
        ("٣\u{200e}-١", Some("٣-1")),
        ("3-١", Some("3-1")),
        ("３-２", Some("3-2")),
        ("٣-2", None),
        ("a\u{200c}b-١", Some("a\u{200c}b-1")),
        ("ab-1", Some("ab-1")),
    ] {
        let text = text.map(|text| format!("{text}/26"));
        assert_finds(&mut books, &format!("{typed}/26"), text.as_deref());
    }
}

#[test]
fn a_format_or_an_imported_text_with_such_characters_is_found() {
    let mut books = Books::new(options(&[], None, "\u{200f}Ｎｏ（{n}）"));
    let old = |text, number| Row {
        number: Some(number),
        ..row(text)
    };
    books.import([old("old/٥", 1), old("old/5", 2)]).unwrap();
    let text = books.issue(&[]).unwrap().text;
    for typed in [&text, "Ｎｏ（３）", "no(3)"] {
        assert_finds(&mut books, typed, Some(&text));
    }
    assert_finds(&mut books, "old/٥", Some("old/٥"));
    assert_finds(&mut books, "\u{200e}old/٥", Some("old/٥"));
    assert_finds(&mut books, "old/５", Some("old/5"));
}

#[test]
fn a_whole_document_is_found_only_with_its_own_series_and_text() {
    let mut books = yearly();
    for (series, text, refusal) in [
        (
            Some("credit notes"),
            Some("INV-2026-7-001"),
            Some("\"credit notes\""),
        ),
        (Some("credit notes"), None, Some("\"credit notes\"")),
        (Some("invoices"), Some("CN-1"), Some("\"CN-1\"")),
        (None, Some("CN-1"), Some("\"CN-1\"")),
        (Some("invoices"), Some("INV-2026-7-001"), None),
        (None, Some(" inv-2026-7-001"), None),
        (None, None, None),
    ] {
        let which = Locator::Whole {
            parts: Box::new(Locator::Parts {
                key: key(&["7"]),
                label: None,
                number: 1,
            }),
            series: series.map(String::from),
            text: text.map(String::from),
        };
        let wanted = which.clone();
        let found = books.run(move |series, view| series.find(view, &wanted));
        assert_eq!(found.unwrap().is_some(), refusal.is_none(), "{which:?}");
        let voided = books.run(move |series, view| series.void(view, &which, "mistake", None));
        assert_eq!(books.audit()[0].voided, i64::from(refusal.is_none()));
        if let Some(words) = refusal {
            assert_fails(voided, Code::NotFound, words);
        }
    }
}

#[test]
fn a_key_in_other_digits_never_gets_a_second_counter() {
    for [first, second] in [["3", "３"], ["３", "3"], ["٣", "３"], ["ab", "a\u{200e}b"]] {
        let mut books = Books::new(options(&["till"], None, "（{till:2}）{n}"));
        books.issue(&[first]).unwrap();
        assert_fails(books.issue(&[second]), Code::Conflict, "too like");
        assert_eq!(books.issue(&[first]).unwrap().number, 2);
        books.seal(&[second], "2026-01-01").unwrap();
        assert_fails(books.issue(&[first]), Code::Sealed, "2026-01-01");
    }
}
