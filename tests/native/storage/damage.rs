//! Each record of the fixture, damaged in turn.

use std::collections::BTreeSet;

use counterfoil::engine::store::codec::encode;
use counterfoil::engine::store::header::{self, FORMAT};
use counterfoil::engine::store::kind;
use counterfoil::engine::{Code, Key, Part};
use crc::{CRC_32_ISCSI, Crc};

use super::fixture::{kind_of, load, rows};
use super::questions::{Answer, QUESTIONS, Records, ask, open};
use super::sample::RANKED_JOBS;
use crate::support::assert_fails;

/// Adds the checksum, as the manual describes it.
pub fn with_checksum(key: &Key, content: &[u8]) -> Vec<u8> {
    static CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);
    let checksum = CHECKSUM.checksum(&[key.as_bytes(), content].concat());
    [content, &checksum.to_le_bytes()].concat()
}

/// The ranked queue's payloads are all alike, so one stands for them.
pub fn victims(records: &Records) -> Vec<Key> {
    let payloads = Key::new(kind::PAYLOAD).text("ranked");
    let alike = payloads.clone().number(2)..payloads.end();
    records
        .keys()
        .filter(|key| !alike.contains(key))
        .cloned()
        .collect()
}

#[derive(Default)]
struct Findings {
    /// The kind of record and the question, for each answer that was neither right nor CORRUPT.
    wrong: BTreeSet<String>,
    /// Records whose damage changed no answer.
    unnoticed: Vec<Key>,
}

fn damage_each(damage: impl Fn(&mut Records, &Key)) -> Findings {
    let whole = load(1);
    let right = QUESTIONS.map(|(_, question)| ask(&whole, question).unwrap());
    let mut findings = Findings::default();
    for victim in victims(&whole) {
        let mut records = whole.clone();
        damage(&mut records, &victim);
        let mut is_noticed = false;
        for ((name, question), right) in QUESTIONS.into_iter().zip(&right) {
            match ask(&records, question) {
                Ok(answer) if answer == *right => continue,
                Err(error) if error.code == Code::Corrupt => {}
                _ => {
                    _ = findings
                        .wrong
                        .insert(format!("{}: {name}", kind_of(&victim)))
                }
            }
            is_noticed = true;
        }
        findings.unnoticed.extend((!is_noticed).then_some(victim));
    }
    findings
}

#[track_caller]
fn assert_caught(damage: impl Fn(&mut Vec<u8>)) {
    let findings = damage_each(|records, key| damage(&mut records.get_mut(key).unwrap().bytes));
    assert_eq!(findings.wrong, BTreeSet::new());
    for key in findings.unnoticed {
        let is_witness = key.parts().last() == Some(&Part::Number(1));
        // Being there is all that these say.
        let is_unread = match &*kind_of(&key) {
            kind::SERIES | kind::SEQUENCE => is_witness,
            other => [kind::BALLAST, kind::FAREWELL].contains(&other),
        };
        assert!(is_unread, "damage to {key} went unnoticed");
    }
}

#[test]
fn a_flipped_bit_gives_corrupt_or_the_right_answer() {
    assert_caught(|bytes| bytes[0] ^= 1);
    assert_caught(|bytes| *bytes.last_mut().unwrap() ^= 0x80);
    assert_caught(|bytes| {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 4;
    });
}

#[test]
fn a_truncated_record_gives_corrupt_or_the_right_answer() {
    assert_caught(|bytes| _ = bytes.pop());
    assert_caught(Vec::clear);
}

#[test]
fn records_that_swapped_places_give_corrupt_or_the_right_answer() {
    // Neighbours are mostly of one kind, so their bodies would decode. A witness has none.
    for distance in [1, 2] {
        let findings = damage_each(|records, key| {
            let others = records.keys().cycle().skip_while(|other| *other != key);
            let other = others.clone().nth(distance).unwrap().clone();
            let displaced = records.insert(other.clone(), records[key].clone());
            records.insert(key.clone(), displaced.unwrap());
        });
        assert_eq!(findings.wrong, BTreeSet::new());
    }
}

#[test]
fn a_deleted_record_never_brings_a_number_back_and_hides_only_what_it_said() {
    let findings = damage_each(|records, key| _ = records.remove(key));
    // Nothing vouches for these records. No question about a next number or a claim is among them.
    let hidden = [
        "nd: audit of invoices",
        "nd: audit of tickets",
        "nd: find a text",
        "nd: find an old text",
        "nd: invoices",
        "nd: repeat a ref",
        "nd: tickets",
        "nk: find a text",
        "nr: repeat a ref",
        "nt: find an old text",
        "nv: audit of invoices",
        "nv: find a text",
        "nv: invoices",
        "qd: add a twin",
        "qg: add to a group",
        "z: recover",
    ];
    assert_eq!(Vec::from_iter(findings.wrong), hidden);
}

#[test]
fn a_newer_format_is_refused_and_left_untouched() {
    let mut records = load(1);
    let mut opened_before = open(&records).unwrap();
    let no_stamps_then_unknown_fields = [0, FORMAT as u8 + 1, 0xff, 0xff];
    records.get_mut(header::key()).unwrap().bytes =
        with_checksum(header::key(), &no_stamps_then_unknown_fields);
    assert_eq!(open(&records).err().unwrap().code, Code::NewerFormat);

    opened_before.records = records.clone();
    for (name, question) in QUESTIONS {
        let error = question(&mut opened_before).unwrap_err();
        assert_eq!(error.code, Code::NewerFormat, "{name}");
    }
    assert_eq!(rows(&opened_before.records), rows(&records));
}

/// Asks the fixture a question after `from` has become `to` in a record, under a good checksum.
fn ask_with_rewritten(key: Key, from: &[u8], to: &[u8], question: &str) -> Answer {
    let mut records = load(1);
    let bytes = &mut records.get_mut(&key).unwrap().bytes;
    let at = bytes
        .windows(from.len())
        .position(|run| run == from)
        .unwrap();
    *bytes = with_checksum(
        &key,
        &[&bytes[..at], to, &bytes[at + from.len()..bytes.len() - 4]].concat(),
    );
    ask_by_name(&records, question)
}

fn ask_by_name(records: &Records, wanted: &str) -> Answer {
    let (_, question) = QUESTIONS
        .into_iter()
        .find(|(name, _)| *name == wanted)
        .unwrap();
    ask(records, question)
}

#[test]
fn a_queue_whose_last_id_is_negative_is_corrupt() {
    let root = Key::new(kind::QUEUE).text("mail");
    // The last id, token and set node.
    let (whole, negative) = (encode(&[8_i64, 3, 0]), encode(&[-3_i64, 3, 0]));
    let answer = ask_with_rewritten(root, &whole, &negative, "add to a group");
    assert_fails(answer, Code::Corrupt, "[q, mail]");
}

#[test]
fn a_counter_with_billions_of_log_segments_is_corrupt() {
    let counter = Key::new(kind::SERIES).text("tickets").text("").number(0);
    // The lag, the segments, the revision and how many ranges are held.
    let (whole, endless) = (encode(&[0_u32, 1, 0, 1]), encode(&[0, u32::MAX, 0, 1]));
    let answer = ask_with_rewritten(counter, &whole, &endless, "audit of tickets");
    assert_fails(answer, Code::Corrupt, "[n, tickets");
}

#[test]
fn a_set_node_that_leads_back_to_itself_is_corrupt() {
    let mut records = load(1);
    let node = Key::new(kind::SET_NODE).text("ranked").number(1);
    // No stamps, the height of its parent, and one item: the set's first member, under node 1.
    let branch = [vec![0, 1, 1], encode(&[-RANKED_JOBS, RANKED_JOBS, 1])].concat();
    records.get_mut(&node).unwrap().bytes = with_checksum(&node, &branch);
    for question in ["ranked", "claim ranked"] {
        assert_fails(
            ask_by_name(&records, question),
            Code::Corrupt,
            &node.to_string(),
        );
    }
}

#[test]
fn extreme_numbers_in_a_queue_overflow_nothing() {
    let kept_set = |count: i64, first_id: i64| {
        [encode(&count), vec![0, 1], encode(&[0, first_id, 8])].concat()
    };
    let clock = |latest_ms: i64| encode(&Some(latest_ms));
    for (from, to, question) in [
        (kept_set(8, 1), kept_set(i64::MAX, 1), "add to a group"),
        (kept_set(8, 1), kept_set(8, i64::MAX), "mail"),
        (clock(1_767_225_600_000), clock(i64::MIN), "claim mail"),
    ] {
        let answer = ask_with_rewritten(Key::new(kind::QUEUE).text("mail"), &from, &to, question);
        assert!(answer.is_ok(), "{question}");
    }
}
