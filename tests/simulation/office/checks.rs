//! The promises, checked against what the simulator knows to have happened.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use counterfoil::engine::sync::contact::Token;
use counterfoil::engine::sync::state::{Problem, State};
use serde_json::Value;

use super::exchanging::Try;
use super::fleet::Fleet;
use super::server::{Number, Server, is_misdated, number, text, whole};
use super::shop::BY_DEVICE;
use super::till::Till;

/// What has happened on all the tills. Documents go by their refs.
#[derive(Default)]
pub struct Truth {
    pub numbers: BTreeMap<String, Number>,
    /// How many voids, amendments and erasures each document has had, in any store.
    pub changes: BTreeMap<String, usize>,
    /// How often an event with each label has happened.
    pub events: BTreeMap<String, usize>,
    /// The documents that were issued before their store had a complete log.
    pub backfilled: BTreeSet<String>,
    pub pruned: BTreeSet<String>,
    /// The ranges that the server never knew, or has forgotten.
    pub unguarded_ranges: Vec<RangeInclusive<i64>>,
    forgotten_devices: BTreeSet<i64>,
    /// The numbers that the promises say no other careful sale can have, each with its sale.
    guarded: BTreeMap<Number, String>,
    imports: BTreeMap<String, usize>,
    /// The tills whose requests have reached the server under each claim.
    claimants: BTreeMap<Token, BTreeSet<u64>>,
    /// The latest exchange under each claim and number after which a till came to rest, since the last restore.
    rests: BTreeMap<(Token, Option<i64>), Rest>,
    restored_at: u64,
    /// When a till last came back under each claim with turns that a restore had made the server forget.
    returned_at: BTreeMap<Token, u64>,
}

struct Rest {
    till: u64,
    born: u64,
    begun_at: u64,
    ended_at: u64,
}

impl Truth {
    /// A sale `is_rash` in a store with no head office, or in a copy that still has its original's number.
    /// Of two sales with one number, one must be rash, unless a restore made the server forget the number.
    pub fn note_sale(&mut self, doc: &Value, is_rash: bool) {
        let is_forgotten = match doc["key"]["device"].as_i64() {
            Some(device) => self.forgotten_devices.contains(&device),
            None => {
                (self.unguarded_ranges.iter()).any(|range| range.contains(&whole(&doc["number"])))
            }
        };
        if !is_rash && !is_forgotten {
            let earlier = self.guarded.insert(number(doc), text(&doc["ref"]).into());
            assert_eq!(earlier, None, "a number was repeated by {doc}");
        }
    }

    pub fn note_import(&mut self, doc: &Value) {
        *self.imports.entry(text(&doc["ref"]).into()).or_default() += 1;
    }

    pub fn note_arrival(&mut self, sent: &Try) {
        let claimants = self.claimants.entry(sent.request.contact.claim);
        claimants.or_default().insert(sent.till);
    }

    pub fn note_restore(&mut self, server: &Server, backup: &Server, step: u64) {
        let devices = server.devices.keys();
        (self.forgotten_devices)
            .extend(devices.filter(|number| !backup.devices.contains_key(number)));
        for (counter, &last) in &server.granted {
            let kept = backup.granted.get(counter).unwrap_or(&0);
            self.unguarded_ranges.push(kept + 1..=last);
        }
        self.rests.clear();
        self.restored_at = step;
    }
}

impl Fleet {
    /// A till has given up its number as a copy, so another store must have used its claim.
    pub fn assert_is_copy(&mut self, till: &Till, before: &State) {
        let claimants = self.truth.claimants.get(&before.contact.claim);
        let has_rival = claimants
            .into_iter()
            .flatten()
            .any(|&other| other != till.id);
        assert!(
            has_rival,
            "the healthy till {} was taken for a copy",
            till.id
        );
        self.count("copy caught");
    }

    /// A till is back with turns that the server had before its restore. So it came before any copy that has
    /// rested since, and that copy is the one that must give way.
    pub fn note_return(&mut self, sent: &Try) {
        assert!(
            !self.forgotten.is_empty(),
            "till {} is ahead of a server that was never restored",
            sent.till
        );
        let claim = sent.request.contact.claim;
        self.truth.rests.retain(|(other, _), _| *other != claim);
        self.truth.returned_at.insert(claim, self.steps);
    }

    /// A till has come to rest under its claim, so no other may have done so since the two parted.
    pub fn assert_is_alone(&mut self, till: &Till, sent: &Try) {
        let contact = &sent.request.contact;
        let returned_at = self.truth.returned_at.get(&contact.claim);
        if sent.begun_at <= self.truth.restored_at || returned_at > Some(&sent.begun_at) {
            return;
        }
        let rest = Rest {
            till: till.id,
            born: till.born,
            begun_at: sent.begun_at,
            ended_at: self.steps,
        };
        if let Some(other) = self
            .truth
            .rests
            .insert((contact.claim, contact.device), rest)
        {
            let was_first =
                other.born.max(till.born) < other.begun_at && other.ended_at < sent.begun_at;
            assert!(
                other.till == till.id || !was_first,
                "till {} came after till {}, and kept the same number",
                till.id,
                other.till
            );
        }
    }

    /// The server has accepted a request, so it must know of every number that the log then held.
    pub fn assert_all_reported(&mut self, till: &Till, sent: &Try) {
        let Some(count) = sent
            .read
            .events_logged
            .filter(|_| self.forgotten.is_empty())
        else {
            return;
        };
        for (reference, label) in &till.books.events[..count] {
            let Some(number) = reference.as_ref().map(|it| &self.truth.numbers[it]) else {
                continue;
            };
            let is_known = self.server.documents.contains_key(number)
                || (self.server.devices.values()).any(|device| device.drawn.contains(number));
            assert!(
                is_known || !label.starts_with("issue"),
                "{label} was not reported"
            );
        }
    }

    /// A document is about to be pruned, so the server must have it, or have had it before a restore.
    pub fn assert_was_sent(&self, till: &mut Till, reference: &str) {
        let doc = self.read(till, reference);
        let mut servers = self.forgotten.iter().chain([&self.server]);
        let was_sent = servers.any(|server| self.compare(server, till, &doc).is_ok());
        assert!(
            was_sent || self.may_be_lost(reference),
            "till {} pruned the unsent {doc}",
            till.id
        );
    }

    pub fn assert_all_arrived(&mut self, tills: &mut [Till]) {
        for till in tills.iter_mut() {
            for reference in till.books.documents.clone().keys() {
                let doc = self.read(till, reference);
                if let Err(fault) = self.compare(&self.server, till, &doc) {
                    assert!(
                        self.may_be_lost(reference),
                        "till {} has {doc}, but {fault}",
                        till.id
                    );
                }
            }
            self.assert_heard_in_order(till);
        }
        let is_misled = self.server.suspects_restore && self.forgotten.is_empty();
        assert!(
            !is_misled,
            "a till made the server think that it had been restored"
        );
        self.assert_heard_once();
        self.assert_doubles_and_missing(tills);
        let mut numbers = BTreeSet::new();
        for till in tills {
            let state = till.state();
            let number = state.device.unwrap();
            let is_retired = state.problem == Some(Problem::Retired);
            let is_alone = numbers.insert(number);
            assert!(is_alone || is_retired, "two tills are device {number}");
            assert_eq!(
                is_retired, self.server.devices[&number].is_retired,
                "device {number}"
            );
            assert_eq!(
                self.issue(till, BY_DEVICE),
                !is_retired,
                "a sale of till {}",
                till.id
            );
        }
    }

    /// A restored server cannot get back what a store has pruned. That store sends a lost event in its
    /// place, which also stands for the same event of a copy.
    fn may_be_lost(&self, reference: &str) -> bool {
        !self.forgotten.is_empty() && self.truth.pruned.contains(reference)
    }

    /// Whether another store has made or changed the document since the two parted.
    fn is_contested(&self, till: &Till, reference: &str) -> bool {
        let own = till
            .books
            .documents
            .get(reference)
            .map(|entry| entry.changes);
        own != Some(*self.truth.changes.get(reference).unwrap_or(&0))
            || self.truth.imports.get(reference) > Some(&1)
    }

    /// Says how the server differs from a till's document. Where stores have changed a document in
    /// different ways, a void and an erasure must still hold.
    fn compare(&self, server: &Server, till: &Till, doc: &Value) -> Result<(), String> {
        let same_number = server.documents.get(&number(doc)).into_iter().flatten();
        let held: Vec<_> = same_number
            .filter(|held| held.doc["ref"] == doc["ref"])
            .collect();
        let [held] = held[..] else {
            return Err(format!("the server has it {} times", held.len()));
        };
        let held = &held.doc;
        let is_right = if self.is_contested(till, text(&doc["ref"])) {
            let has = |doc: &Value, field| !doc[field].is_null();
            let erased_part = if has(doc, "data") { "personal" } else { "data" };
            has(held, "voided") >= has(doc, "voided")
                && is_misdated(held) >= is_misdated(doc)
                && (!has(doc, "erased") || has(held, "erased") && !has(held, erased_part))
        } else {
            let fields = [
                "text", "date", "data", "personal", "voided", "amended", "erased",
            ];
            fields.iter().all(|field| held[field] == doc[field])
        };
        is_right
            .then_some(())
            .ok_or_else(|| format!("the server has {held}"))
    }

    fn assert_heard_in_order(&self, till: &Till) {
        let heard = || self.server.heard.iter().map(|(_, label)| label);
        let mut rest = heard();
        for (reference, label) in &till.books.events {
            let is_doubtful = |it: &String| self.may_be_lost(it) || self.is_contested(till, it);
            if !reference.as_ref().is_some_and(is_doubtful) {
                // Another store's backfill may have brought the event ahead of its place.
                let is_backfilled = |reference| self.truth.backfilled.contains(reference);
                let is_heard = match reference.as_ref().is_some_and(is_backfilled) {
                    true => heard().any(|heard| heard == label),
                    false => rest.any(|heard| heard == label),
                };
                assert!(
                    is_heard,
                    "onEvent did not hear {label} of till {} in its place",
                    till.id
                );
            }
        }
        for label in &till.books.appends {
            assert!(
                heard().any(|heard| heard == label),
                "onEvent never heard {label}"
            );
        }
    }

    fn assert_heard_once(&self) {
        let mut counts = BTreeMap::new();
        for (_, label) in &self.server.heard {
            *counts.entry(label).or_insert(0) += 1;
        }
        for (label, count) in counts {
            // An issue that a second log brings may be heard as an amendment, beside those of that log.
            let is_in_two_logs = |reference| {
                self.truth.backfilled.contains(reference)
                    || self.truth.imports.get(reference) > Some(&1)
            };
            let factor = 1 + usize::from(label.strip_prefix("amend ").is_some_and(is_in_two_logs));
            assert!(
                count <= factor * self.truth.events[label],
                "onEvent heard {label} {count} times"
            );
        }
    }

    /// Each document under a number must be another sale. A missing number must have been drawn, by a
    /// store that has since lost the document.
    fn assert_doubles_and_missing(&mut self, tills: &[Till]) {
        let mut seen = Vec::new();
        for same_number in self.server.documents.values() {
            let sales: BTreeSet<_> = same_number
                .iter()
                .map(|held| text(&held.doc["ref"]))
                .collect();
            assert_eq!(
                sales.len(),
                same_number.len(),
                "{sales:?} is its own double"
            );
            seen.extend((sales.len() > 1).then_some("double"));
        }
        for missing in (self.server.devices.values()).flat_map(|device| self.server.missing(device))
        {
            let mut sales = self
                .truth
                .numbers
                .iter()
                .filter(|(_, number)| **number == missing);
            let is_gone = |reference: &String| {
                self.may_be_lost(reference)
                    || (tills.iter()).all(|till| !till.books.documents.contains_key(reference))
            };
            assert!(
                sales.any(|(reference, _)| is_gone(reference)),
                "{missing:?} is not missing"
            );
            seen.push("missing number");
        }
        seen.into_iter().for_each(|event| self.count(event));
    }
}
