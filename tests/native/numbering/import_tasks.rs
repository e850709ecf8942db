//! How an import spreads its work over tasks and transactions.

use std::cell::Cell as Shared;
use std::rc::Rc;

use counterfoil::engine::limits::{CHUNK_ITEMS, LIGHT_CHUNK_ITEMS};
use counterfoil::engine::series::*;
use counterfoil::engine::store::locale::Locale;
use counterfoil::engine::time::Date;
use counterfoil::engine::{Code, Opaque};

use super::import_support::*;
use super::support::*;

type Count = Rc<Shared<usize>>;

/// Counts the rows that are read, each of which has a moment to place in the zone.
struct CountingLocale(Count);

impl Locale for CountingLocale {
    fn offset_ms(&self, _: &str, _: i64) -> Option<i64> {
        self.0.update(|count| count + 1);
        Some(0)
    }

    fn device_zone(&self) -> String {
        "UTC".into()
    }
}

/// Counts the rows that are freed.
struct CountingData(Count);

impl Drop for CountingData {
    fn drop(&mut self) {
        self.0.update(|count| count + 1);
    }
}

/// The most rows that one task reads, and the most that one frees.
fn busiest_task(size: usize, is_dry_run: bool, last_text: &str) -> (usize, usize) {
    let (read, freed) = (Count::default(), Count::default());
    let mut books = Books::plain();
    books.issue(&[]).unwrap();
    books.store.locale = Rc::new(CountingLocale(read.clone()));
    let texts = (2..=size).map(|number| number.to_string());
    let rows = texts.chain([last_text.into()]).map(|text| Row {
        data: Some(Rc::new(CountingData(freed.clone()))),
        date: Some(Date::Instant(1)),
        ..row(&text)
    });
    let options = ImportOptions {
        is_dry_run,
        ..ImportOptions::default()
    };
    let (mut most_read, mut most_freed, mut all_freed) = (0, 0, 0);
    _ = books.drive(sheet(rows.map(undated), options), Rc::new(Numbers), |_| {
        most_read = most_read.max(read.take());
        most_freed = most_freed.max(freed.get());
        all_freed += freed.take();
    });
    assert_eq!(all_freed, size);
    (most_read, most_freed)
}

#[test]
fn no_task_of_an_import_grows_with_the_ledger() {
    // The last row cannot be read ("Total"), or collides in the store ("1").
    let cases = [
        (250_000, false, "Total"),
        (25_000, false, "Total"),
        (25_000, false, "1"),
        (25_000, true, "1"),
    ];
    for (size, is_dry_run, last_text) in cases {
        let (read, freed) = busiest_task(size, is_dry_run, last_text);
        assert!(
            (CHUNK_ITEMS..CHUNK_ITEMS + 4).contains(&read),
            "{read} read"
        );
        assert!(freed <= LIGHT_CHUNK_ITEMS + CHUNK_ITEMS, "{freed} freed");
    }
}

/// Takes every value for a Blob.
#[derive(Default)]
struct Blobs {
    has_unread: Shared<bool>,
    has_read: Shared<bool>,
}

impl DataComparer for Blobs {
    fn is_same(&self, own: &Opaque, stored: &Opaque) -> bool {
        self.has_unread.set(!self.has_read.get());
        self.has_unread.get() || Numbers.is_same(own, stored)
    }

    fn has_unread_blobs(&self) -> bool {
        self.has_unread.get()
    }
}

#[test]
fn nothing_commits_until_the_blobs_of_repeated_rows_have_been_compared() {
    let mut books = Books::plain();
    let holding = |content: i32| Row {
        data: Some(Rc::new(content)),
        ..row("1")
    };
    books.import([holding(1)]).unwrap();
    let mut import = |content, options| {
        let new_rows = (2..=300).map(|number| row(&number.to_string()));
        let rows = new_rows.chain([holding(content)]).map(undated);
        let blobs = Rc::new(Blobs::default());
        books.drive(sheet(rows, options), blobs.clone(), |must_read| {
            if must_read {
                blobs.has_read.set(blobs.has_unread.take());
            }
        })
    };
    let findings = import(2, DRY_RUN).unwrap().findings.unwrap();
    assert_eq!(findings.problems[0].row, 300);
    assert_fails(
        import(2, ImportOptions::default()),
        Code::Conflict,
        "row 300",
    );
    assert_eq!(import(1, ImportOptions::default()).unwrap().count, 299);
}
