//! Reading and writing fixtures, and the store of format 1.

use std::collections::BTreeSet;
use std::fs;

use counterfoil::engine::store::header::FORMAT;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::record::Stored;
use counterfoil::engine::{Key, Part};
use serde_json::{Value, json};

use super::questions::{QUESTIONS, Records, ask, open};
use super::sample::{RANKED_JOBS, text_of, value};

/// A tied store of format 3. It is apart from the other, whose series a tie would refuse.
pub const CONNECTED: &str = "tests/fixtures/format-3-connected.json";

/// From the checkout's root, where both the tests and the fuzzer run.
pub fn path(format: u32) -> String {
    format!("tests/fixtures/format-{format}.json")
}

pub fn load(format: u32) -> Records {
    load_file(&path(format))
}

pub fn load_file(path: &str) -> Records {
    let rows: Vec<Value> = serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
    let record = |row: &Value| {
        let part = |key: Key, part: &Value| match part.as_i64() {
            Some(number) => key.number(number),
            None => key.text(part.as_str().unwrap()),
        };
        let key = row["key"]
            .as_array()
            .unwrap()
            .iter()
            .fold(Key::from_parts(&[]), part);
        let hex = row["bytes"].as_str().unwrap();
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let bytes = (0..hex.len()).step_by(2).map(byte).collect();
        let value = row["value"].as_str().and_then(value);
        (key, Stored { bytes, value })
    };
    rows.iter().map(record).collect()
}

/// The store of format 1, opened.
pub fn sample() -> MemoryStore {
    open(&load(1)).unwrap()
}

pub fn rows(records: &Records) -> Vec<String> {
    let row = |(key, stored): (&Key, &Stored)| {
        let part = |part| match part {
            Part::Number(number) => json!(number),
            Part::Text(text) => json!(text),
        };
        let key: Value = key.parts().into_iter().map(part).collect();
        let hex: String = stored
            .bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let value = text_of(&stored.value).map(|text| format!(r#","value":{}"#, json!(text)));
        format!(
            r#"{{"key":{key},"bytes":"{hex}"{}}}"#,
            value.unwrap_or_default()
        )
    };
    records.iter().map(row).collect()
}

pub fn kind_of(key: &Key) -> String {
    key.parts()[0].to_string()
}

#[test]
fn the_fixture_and_the_manual_hold_every_kind_of_record() {
    let declared: BTreeSet<String> = include_str!("../../../src/engine/store/kind.rs")
        .lines()
        .filter_map(|line| {
            Some(
                line.split_once(": &str = \"")?
                    .1
                    .strip_suffix("\";")?
                    .into(),
            )
        })
        .collect();
    let fixtures = [load(1), load(2), load(FORMAT), load_file(CONNECTED)];
    assert_eq!(
        declared,
        fixtures
            .iter()
            .flat_map(Records::keys)
            .map(kind_of)
            .collect()
    );
    let manual = include_str!("../../../docs/internals/storage.md");
    for kind in declared {
        assert!(
            manual.contains(&format!("| `[\"{kind}\"")),
            "{kind} is not in the manual"
        );
    }
}

#[test]
fn a_store_of_format_1_opens_with_all_that_it_held_and_goes_on() {
    let first = "1 INV-2026-Köln-001 2026-03-31 ref order-7 data two coffees";
    let second = "2 INV-2026-Köln-002 2026-03-31 void mistake";
    let old = "6 old/6 2026-04-01 data from the old till";
    let tickets = [1, 10, 11, 12, 13].map(|number| format!("{number} {number} 2026-01-01"));
    let mail = [
        r#"1 done "sent" gave Some("receipt")"#,
        r#"2 dead "refused" failures 1 crashes 0 Error: No such mailbox"#,
        r#"3 cancelled "withdrawn""#,
        r#"4 running "held" in customer"#,
        r#"5 blocked "behind" in customer"#,
        r#"6 ready "digest""#,
        r#"7 delayed "after" at 4922985600000"#,
        r#"8 delayed "at" at 4922985600001"#,
    ];
    let upload = [
        r#"1 ready INV-2026-Köln-001 "two coffees" in invoices/INV-2026-Köln-001"#,
        "2 ready INV-2026-Köln-002 in invoices/INV-2026-Köln-002",
    ];
    let ranked = (1..=RANKED_JOBS)
        .rev()
        .map(|id| format!(r#"{id} ready "{id}" priority {id}"#));
    let expected: [(&str, &str); QUESTIONS.len()] = [
        (
            "sequence counters",
            "[Number(7)] Some(-10)\n[Text(\"A\")] Some(10)",
        ),
        ("next id", "15"),
        ("next id of 7", "-5"),
        ("invoices", &[first, second, old].join("\n")),
        ("tickets", &tickets.join("\n")),
        (
            "audit of invoices",
            "last 6 issued 3 voided 1\n3-5 advanced Some(\"paper book\")",
        ),
        (
            "audit of tickets",
            "last 13 issued 5 voided 0\n2-9 elsewhere None",
        ),
        ("find a text", second),
        ("find an old text", old),
        ("next invoice", "7 INV-2026-Köln-007 2026-03-31"),
        ("next ticket", "14 14 2026-01-01"),
        ("repeat a ref", first),
        ("misspell a key", "refused"),
        ("refill", "2 left, asked for Some(50)"),
        ("mail", &mail.join("\n")),
        ("upload", &upload.join("\n")),
        ("ranked", &Vec::from_iter(ranked).join("\n")),
        (
            "counts",
            "[1, 2, 1, 1, 1, 1, 1] next at Some(4922985600000)",
        ),
        ("claim mail", r#"6 running "digest" token 4"#),
        ("claim ranked", r#"65 running "65" priority 65 token 1"#),
        ("claim upload", "nothing"),
        ("add a twin", mail[5]),
        ("add to a group", r#"9 blocked "" in customer"#),
        ("cancel uploads", "[true, true]"),
        ("recover", r#"4 ready "held" in customer"#),
    ];
    let records = load(1);
    for ((name, question), expected) in QUESTIONS.into_iter().zip(expected) {
        assert_eq!((name, &*ask(&records, question).unwrap()), expected);
    }
}
