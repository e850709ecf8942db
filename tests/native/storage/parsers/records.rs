//! Stored records under a good checksum. Whatever one holds, a call gives an answer or an error.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::backup::Copied;
use counterfoil::engine::store::codec::{Codec, Reader, encode};
use counterfoil::engine::store::header::FORMAT;
use counterfoil::engine::store::kind;
use counterfoil::engine::store::record::Stored;
use counterfoil::engine::{Code, Key, Part};

use super::Case;
use super::later_questions::LATER_QUESTIONS;
use crate::backup::support::{back_up, halt_in_force, restore};
use crate::storage::damage::{victims, with_checksum};
use crate::storage::fixture::{kind_of, load};
use crate::storage::future::{content, grown, raised};
use crate::storage::questions::{QUESTIONS, Question, Records, ask, open};
use crate::support::store;

pub fn of_format_1() -> Vec<Case> {
    let whole = load(1);
    cases(victims(&whole), whole, &QUESTIONS)
}

pub fn with_additions() -> Vec<Case> {
    let old = raised();
    let whole = grown(&old, &old);
    cases(victims(&whole), whole, &QUESTIONS)
}

pub fn of_later_formats() -> Vec<Case> {
    let of_format =
        |whole: Records| cases(first_of_each_kind(4, whole.keys()), whole, LATER_QUESTIONS);
    [2, FORMAT]
        .map(load)
        .into_iter()
        .flat_map(of_format)
        .collect()
}

/// Up to `most` keys of each kind and name, which stand for the rest.
fn first_of_each_kind<'a>(most: usize, keys: impl Iterator<Item = &'a Key>) -> Vec<Key> {
    let mut counts = BTreeMap::new();
    let is_early = |key: &&Key| {
        let count = counts
            .entry(Vec::from_iter(key.parts().into_iter().take(2)))
            .or_insert(0);
        *count += 1;
        *count <= most
    };
    keys.filter(is_early).cloned().collect()
}

/// A case for each record and each question that reads it, since no other can be upset by it.
fn cases(keys: Vec<Key>, whole: Records, questions: &[(&str, Question)]) -> Vec<Case> {
    for (name, question) in questions {
        assert_eq!(
            ask(&whole, *question)
                .err()
                .map(|error| error.message.clone()),
            None,
            "{name}"
        );
    }
    let (whole, mut cases) = (Rc::new(whole), Vec::new());
    for key in keys.iter().filter(|key| kind_of(key) != kind::BALLAST) {
        let mut emptied = Records::clone(&whole);
        emptied.get_mut(key).unwrap().bytes.clear();
        for &(name, question) in questions {
            if ask(&emptied, question).is_ok() {
                continue;
            }
            let (name, seed) = (
                format!("{name} with the record {key}"),
                content(&whole, key),
            );
            let (key, whole) = (key.clone(), whole.clone());
            cases.push(Case::of_bytes(&name, seed, move |content| {
                let mut records = Records::clone(&whole);
                records.get_mut(&key).unwrap().bytes = with_checksum(&key, content);
                ask(&records, question).is_ok()
            }));
        }
    }
    cases
}

/// Each input holds a key and a body, which take the place of one record of a backup.
pub fn in_a_backup() -> Vec<Case> {
    let mut cases = Vec::new();
    for format in [1, 2, FORMAT] {
        let backup = Rc::new(back_up(&mut open(&load(format)).unwrap()));
        for key in first_of_each_kind(1, backup.iter().map(|(key, _)| key)) {
            let index = backup.iter().position(|(found, _)| *found == key).unwrap();
            let (backup, Some(stored)) = (backup.clone(), backup[index].1.clone()) else {
                continue;
            };
            let name = format!("a restore of format {format} with another record for {key}");
            let seed = [encode(&key.parts()), stored.bytes].concat();
            cases.push(Case::of_bytes(&name, &seed, move |bytes| {
                let mut reader = Reader::new(bytes);
                let key = Key::from_parts(&Vec::<Part>::read(&mut reader));
                reader.rest().is_some_and(|body| {
                    let (mut records, value) = (backup.to_vec(), stored.value.clone());
                    records[index] = (
                        key,
                        Some(Stored {
                            bytes: body.into(),
                            value,
                        }),
                    );
                    check_restore(&records)
                })
            }));
        }
    }
    cases
}

fn check_restore(records: &[Copied]) -> bool {
    let (mut target, refusals) = (store(), [Code::Corrupt, Code::NewerFormat]);
    restore(&mut target, "1-2-3-4", records)
        .inspect(|_| assert!(halt_in_force(&mut target).is_some()))
        .inspect_err(|error| assert!(refusals.contains(&error.code), "{}", error.message))
        .is_ok()
}
