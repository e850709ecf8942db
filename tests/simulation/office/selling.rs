//! What a till's app does: it issues, voids, amends, erases, appends, imports and prunes.

use std::cell::RefCell;
use std::rc::Rc;

use counterfoil::engine::chain::Append;
use counterfoil::engine::counters::device::LEFT_OUT;
use counterfoil::engine::series::{
    Amendment, Filter, Found, Import, Issue, Locator, Pruner, Row, Series,
};
use counterfoil::engine::store::{Fold, kind};
use counterfoil::engine::time::Date;
use counterfoil::engine::{Code, Error, Key, Opaque, Part, Ruling, View};
use counterfoil::platform::zones::HostLocale;
use serde_json::Value;

use super::fleet::Fleet;
use super::server::{number, text};
use super::shop::{BY_DEVICE, CHAINED, IMPORTED, RANGED};
use super::till::{Entry, Till};
use super::wire;
use crate::call::wrap;

impl Fleet {
    pub fn serve_customer(&mut self, till: &mut Till) {
        match self.random.u32(..20) {
            0..10 => {
                let series = self.pick(&[BY_DEVICE, BY_DEVICE, CHAINED, RANGED]);
                self.issue(till, series);
            }
            10..16 => self.change(till),
            16 => self.append(till),
            17 => self.import(till),
            _ if self.climate.prunes => self.prune(till),
            _ => {}
        }
    }

    /// Gives whether the store drew a number.
    pub fn issue(&mut self, till: &mut Till, index: usize) -> bool {
        let (series, value) = (self.shop.series[index].clone(), self.new_value());
        let call = Issue {
            key: if index == RANGED {
                Vec::new()
            } else {
                own_key(till)
            },
            reference: Some(format!("s{value}")),
            data: wrap(value),
            personal: wrap(value).filter(|_| self.one_in(2)),
            ..Issue::default()
        };
        let issued = till.run(move |view| series.issue(view, &call));
        let Some(issued) = self.unless_refused(issued) else {
            return false;
        };
        let doc = self.enter(till, index, &issued.found);
        let claim = till.state().contact.claim;
        let is_rash = !till.is_connected() || till.inherited_claim == Some(claim);
        self.truth.note_sale(&doc, is_rash);
        self.count("document issued");
        true
    }

    fn change(&mut self, till: &mut Till) {
        let documents = till.books.documents.iter();
        let Some((reference, entry)) = self.random.choice(documents) else {
            return;
        };
        let (reference, series) = (reference.clone(), self.shop.series[entry.series].clone());
        let (which, value) = (Locator::Text(entry.text.clone()), self.new_value());
        let (kind, reason) = (
            self.pick(&["void", "amend", "amend", "erase"]),
            format!("r{value}"),
        );
        let (is_misdated, is_personal) = (self.one_in(8), self.one_in(3));
        let amendment = Amendment {
            data: wrap(value).filter(|_| !is_personal),
            personal: wrap(value).filter(|_| is_personal),
            reason: reason.clone(),
            ..Amendment::default()
        };
        let before = self.read(till, &reference);
        let changed = till.run(move |view| match kind {
            "void" => series.void_as(view, &which, &reason, None, is_misdated),
            "amend" => series.amend_with(view, &which, &amendment),
            _ => series.erase(view, &which, &reason),
        });
        if self.unless_refused(changed).is_some() && self.read(till, &reference) != before {
            till.books.documents.get_mut(&reference).unwrap().changes += 1;
            *self.truth.changes.entry(reference.clone()).or_default() += 1;
            // `onEvent` does not hear that a document which is void already has been marked as misdated.
            if kind != "void" || before["voided"].is_null() {
                self.note_event(till, Some(&reference), format!("{kind} {reference}"));
            }
            self.count(kind);
        }
    }

    fn append(&mut self, till: &mut Till) {
        let (chain, value) = (self.shop.chain.clone(), self.new_value());
        let call = Append {
            key: own_key(till),
            data: wrap(value),
            ..Append::default()
        };
        let appended = till.run(move |view| chain.append(view, &call));
        if self.unless_refused(appended).is_some() {
            till.books.appends.push(format!("append {value}"));
            self.note_event(till, None, format!("append {value}"));
            self.count("append");
        }
    }

    /// Now and then the rows are more than one step of the backfill takes.
    fn import(&mut self, till: &mut Till) {
        let series = self.shop.series[IMPORTED].clone();
        let is_large = !till.is_connected() && self.one_in(40);
        let first = self.random.u64(1..40);
        let numbers = first..first + if is_large { 300 } else { 2 };
        let numbers: Vec<u64> = numbers
            .filter(|number| !till.books.documents.contains_key(&format!("i{number}")))
            .collect();
        let reading = series.clone();
        let zone = till.must(move |view| reading.zone(view));
        let is_same =
            |one: &Opaque, other: &Opaque| one.downcast_ref::<u64>() == other.downcast_ref();
        let mut import =
            Import::new(series.clone(), zone, self.now_ms, is_same, &HostLocale).unwrap();
        for (index, &number) in numbers.iter().enumerate() {
            let row = Row {
                text: format!("I-{number}"),
                date: Some(day("2025-06-01")),
                reference: Some(format!("i{number}")),
                data: wrap(number),
                voided: (number % 5 == 0).then(|| "void on paper".into()),
                ..Row::default()
            };
            import.push(index + 1, row, &HostLocale).unwrap();
        }
        let chunks = import.chunks();
        let write = move |view: &mut View| {
            chunks
                .iter()
                .try_for_each(|chunk| chunk.run(view).map(drop))
        };
        if self.unless_refused(till.run(write)).is_none() {
            return;
        }
        for number in numbers {
            let found = find(till, &series, &format!("I-{number}"));
            let doc = self.enter(till, IMPORTED, &found);
            self.truth.note_import(&doc);
            if found.document.voided.is_some() {
                self.note_event(till, Some(text(&doc["ref"])), format!("void i{number}"));
            }
            self.count("document imported");
        }
    }

    /// Makes the next transaction of a prune, so that anything can come between its scan and its write.
    fn prune(&mut self, till: &mut Till) {
        let series = self.shop.series[self.random.usize(..self.shop.series.len())].clone();
        let pruner = till.pruner.take().unwrap_or_else(|| {
            let pruner = Pruner::new(series, &Filter::default(), day("2026-06-01"));
            Rc::new(RefCell::new(pruner))
        });
        let (before, deciding) = (till.store.records.clone(), pruner.clone());
        let progress = till.must(move |view| deciding.borrow().decide(view));
        pruner.borrow_mut().absorb(progress);
        let is_done = pruner.borrow().next().is_none();
        till.pruner = (!is_done).then_some(pruner);

        let mut pruned = till.books.documents.clone();
        pruned.retain(|_, entry| !till.store.records.contains_key(&entry.record));
        if pruned.is_empty() {
            return;
        }
        let mut earlier = till.copy(till.id, till.born);
        (earlier.store.records, earlier.store.cache) = (before, Default::default());
        for reference in pruned.keys() {
            if till.is_connected() {
                self.assert_was_sent(&mut earlier, reference);
                self.count("sent document pruned");
            }
            till.books.documents.remove(reference);
            self.truth.pruned.insert(reference.clone());
        }
    }

    /// The document as the store now gives it.
    pub fn read(&self, till: &mut Till, reference: &str) -> Value {
        let entry = till.books.documents[reference].clone();
        wire::document(&find(till, &self.shop.series[entry.series], &entry.text))
    }

    fn enter(&mut self, till: &mut Till, series: usize, found: &Found) -> Value {
        let (document, doc) = (&found.document, wire::document(found));
        let stem = Key::new(kind::DOCUMENT).text(&document.series);
        let stem = (document.key.iter()).fold(stem, |stem, (_, value)| stem.part(value));
        let entry = Entry {
            series,
            text: document.text.clone(),
            record: stem.text("").number(document.number),
            changes: 0,
        };
        assert!(till.store.records.contains_key(&entry.record));
        let reference = text(&doc["ref"]);
        till.books.documents.insert(reference.into(), entry);
        self.truth.numbers.insert(reference.into(), number(&doc));
        self.note_event(till, Some(reference), format!("issue {reference}"));
        doc
    }

    fn note_event(&mut self, till: &mut Till, reference: Option<&str>, label: String) {
        self.trace(|| format!("till {}: {label}", till.id));
        *self.truth.events.entry(label.clone()).or_default() += 1;
        let state = till.state();
        if state.is_backfilling {
            self.count("event during the backfill");
        } else if state.device.is_some() {
            return till.books.events.push((reference.map(Into::into), label));
        }
        self.truth.backfilled.extend(reference.map(Into::into));
    }

    fn unless_refused<T>(&mut self, reply: Result<T, Error>) -> Option<T> {
        let refusals = [
            Code::Halted,
            Code::Unregistered,
            Code::Exhausted,
            Code::Conflict,
        ];
        let refused = |error: &Error| assert!(refusals.contains(&error.code), "{error:?}");
        reply.inspect_err(refused).ok()
    }
}

fn own_key(till: &Till) -> Vec<Part> {
    match till.is_connected() {
        true => vec![LEFT_OUT],
        false => vec![Part::Number(till.books.old_number)],
    }
}

#[track_caller]
fn find(till: &mut Till, series: &Rc<Series>, text: &str) -> Found {
    let (series, which) = (series.clone(), Locator::Text(text.into()));
    let find = move |view: &mut View| -> Ruling<_> { series.find(view, &which) };
    till.must(find).unwrap()
}

fn day(text: &str) -> Date {
    Date::parse("date", text).unwrap()
}
