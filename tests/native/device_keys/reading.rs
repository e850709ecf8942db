//! In a read, a device that is left out means every device in the store.

use counterfoil::engine::sync::tie::Standing;
use counterfoil::engine::{Code, Error};

use super::support::*;

/// Has a value from before the tie, the earlier number 3, the imported device 5, and its own number 7.
fn mixed() -> Books {
    let mut books = till(&["device", "type"]);
    let sell_each = |books: &mut Books, device| {
        for kind in ["A", "B", "A"] {
            sell(books, &[device, kind]).unwrap();
        }
    };
    sell_each(&mut books, "old");
    number(&mut books.store, 3);
    sell_each(&mut books, "*");
    books.import(["R-5-A-9", "R-5-C-1"].map(row)).unwrap();
    number(&mut books.store, 7);
    sell(&mut books, &["*", "A"]).unwrap();
    books
}

fn query(values: &[&str]) -> Query {
    let key = parts(values);
    Query {
        filter: Filter { key, label: None },
        limit: 100,
        ..Query::default()
    }
}

fn find(books: &mut Books, kind: &str, number: i64, text: Option<&str>) -> Result<String, Error> {
    let parts = Box::new(Locator::Parts {
        key: parts(&["*", kind]),
        label: None,
        number,
    });
    let (series, text) = (None, text.map(Into::into));
    let which = Locator::Whole {
        parts,
        series,
        text,
    };
    let found = books.run(move |series, view| series.find(view, &which))?;
    Ok(found.map_or("none".into(), |found| found.document.text))
}

#[test]
fn pages_of_any_length_run_through_every_device_in_both_directions() {
    let mut books = mixed();
    tie_as(&mut books.store, 7, Standing::Unnumbered);
    let mut expected = [
        "R-3-A-1",
        "R-3-A-2",
        "R-5-A-9",
        "R-7-A-1",
        "R-old-A-1",
        "R-old-A-2",
    ];
    for reverse in [false, true] {
        for limit in 1..=7 {
            let (mut texts, mut after) = (Vec::new(), None);
            loop {
                let query = Query {
                    limit,
                    reverse,
                    after,
                    ..query(&["*", "a"])
                };
                let (page, next) = books.page(query).unwrap();
                assert!(next.is_none() || page.len() == limit);
                texts.extend(page.into_iter().map(|document| document.text));
                after = next;
                if after.is_none() {
                    break;
                }
            }
            assert_eq!(texts, expected);
        }
        expected.reverse();
    }
    assert!(books.page(query(&["*", "Z"])).unwrap().0.is_empty());
}

#[test]
fn a_summary_and_an_audit_cover_every_device() {
    let mut books = mixed();
    let summary = Summary::new(books.series.clone(), query(&["*", "B"])).unwrap();
    let runs = books.fold(summary).unwrap().runs;
    let firsts: Vec<_> = runs.iter().map(|run| &run.first_text).collect();
    assert_eq!(firsts, ["R-3-B-1", "R-old-B-1"]);
    let keys = books.run(|series, view| series.keys_named(view, &parts(&["*", "b"])));
    assert_eq!(
        keys.unwrap(),
        ["3", "5", "7", "old"].map(|device| key(&[device, "B"]))
    );
}

#[test]
fn a_list_does_not_read_through_other_keys() {
    let mut books = till(&["device", "type"]);
    for device in 1..=3 {
        number(&mut books.store, device);
        books.fill((0..200).map(|index| sale(&["*", &format!("T{index}")])));
    }
    let before = books.store.records_scanned;
    assert_eq!(books.page(query(&["*", "T77"])).unwrap().0.len(), 3);
    assert!(books.store.records_scanned - before < 10);
}

#[test]
fn parts_name_the_own_device_first_and_never_one_of_several_others() {
    let mut books = mixed();
    assert_eq!(find(&mut books, "A", 1, None).unwrap(), "R-7-A-1");
    assert_eq!(find(&mut books, "A", 9, None).unwrap(), "R-5-A-9");
    assert_eq!(find(&mut books, "A", 10, None).unwrap(), "none");
    assert_fails(
        find(&mut books, "A", 2, None),
        Code::InvalidArgument,
        "give key.device",
    );
    assert_eq!(
        find(&mut books, "A", 1, Some("R-3-A-1")).unwrap(),
        "R-3-A-1"
    );
}
