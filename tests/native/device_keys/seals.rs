//! A seal that leaves out the device holds for every device, even for a later number.

use counterfoil::engine::Code;
use proptest::prelude::*;

use super::support::*;

fn day(day: u32) -> String {
    format!("2026-03-{day:02}")
}

fn seal(books: &mut Books, values: &[&str], through: u32) {
    let (key, through) = (parts(values), date(&day(through)).unwrap());
    (books.run(move |series, view| series.seal(view, &key, through, false))).unwrap();
}

fn unseal(books: &mut Books, values: &[&str], from: u32) {
    let (key, from) = (parts(values), date(&day(from)).unwrap());
    (books.run(move |series, view| series.unseal(view, &key, from, "late"))).unwrap();
}

fn sealed(books: &mut Books, values: &[&str]) -> Option<String> {
    let key = parts(values);
    let through = books.run(move |series, view| series.sealed_through(view, &key));
    through.unwrap().map(|day| day.to_string())
}

fn is_sealed(books: &mut Books, kind: &str, on: u32) -> bool {
    let call = Issue {
        date: date(&day(on)),
        ..sale(&["*", kind])
    };
    let refusal = books
        .run(move |series, view| series.peek(view, &call))
        .err();
    refusal
        .inspect(|error| assert_eq!(error.code, Code::Sealed))
        .is_some()
}

#[test]
fn a_day_stays_sealed_under_a_new_number() {
    let mut books = till(&["device", "type"]);
    number(&mut books.store, 3);
    books.issue_on(&["3", "A"], &day(5)).unwrap();
    seal(&mut books, &["*", "a"], 5);
    number(&mut books.store, 7);
    assert!(is_sealed(&mut books, "A", 5));
    assert!(!is_sealed(&mut books, "A", 6) && !is_sealed(&mut books, "B", 5));
    assert_fails(books.void("R-3-A-1", None), Code::Sealed, "sealed through");
    assert_eq!(sealed(&mut books, &["*", "A"]), Some(day(5)));
    assert_eq!(sealed(&mut books, &[]), None);

    unseal(&mut books, &["*", "A"], 5);
    books.void("R-3-A-1", None).unwrap();
    assert_eq!(books.audit()[0].reopened.len(), 1);
}

#[test]
fn seals_of_single_devices_count_once_each_device_has_one() {
    let mut books = till(&["device", "type"]);
    sell(&mut books, &["3", "A"]).unwrap();
    seal(&mut books, &["3"], 5);
    assert_eq!(sealed(&mut books, &[]), None);
    number(&mut books.store, 3);
    assert_eq!(sealed(&mut books, &[]), Some(day(5)));
    number(&mut books.store, 7);
    assert_eq!(sealed(&mut books, &[]), None);
    seal(&mut books, &["7"], 8);
    assert_eq!(sealed(&mut books, &["*", "A"]), Some(day(5)));
}

const KEYS: [&[&str]; 8] = [
    &[],
    &["1"],
    &["2"],
    &["*", "A"],
    &["*", "B"],
    &["1", "A"],
    &["1", "B"],
    &["2", "A"],
];

proptest! {
    #![proptest_config(seeded(200))]

    /// The model keeps the last sealed day of each whole key. "C" stands for the types that no call names.
    #[test]
    fn seals_and_unseals_of_any_keys_agree_with_a_model(
        calls in prop::collection::vec((any::<bool>(), 0..KEYS.len(), 2..9u32), 1..8),
    ) {
        let mut books = till(&["device", "type"]);
        let mut model = Vec::new();
        for device in ["1", "2"] {
            sell(&mut books, &[device, "A"]).unwrap();
            model.extend(["A", "B", "C"].map(|kind| ([device, kind], 0)));
        }
        let names = |values: &[&str], key: &[&str; 2]| {
            values.iter().zip(key).all(|(value, own)| *value == "*" || value == own)
        };
        number(&mut books.store, 2);
        for (is_seal, index, on) in calls {
            match is_seal {
                true => seal(&mut books, KEYS[index], on),
                false => unseal(&mut books, KEYS[index], on),
            }
            for (_, through) in model.iter_mut().filter(|(key, _)| names(KEYS[index], key)) {
                *through = if is_seal { on.max(*through) } else { (on - 1).min(*through) };
            }
        }
        for values in KEYS {
            let named = model.iter().filter(|(key, _)| names(values, key));
            let least = named.map(|(_, through)| *through).min().filter(|&through| through > 0);
            prop_assert_eq!(sealed(&mut books, values), least.map(day), "{:?}", values);
        }
        for ([_, kind], through) in model.iter().filter(|(key, _)| key[0] == "2") {
            prop_assert_eq!(is_sealed(&mut books, kind, 5), *through >= 5);
        }
    }
}
