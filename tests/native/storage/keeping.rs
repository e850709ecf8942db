//! What this build does not know, it keeps.

use std::collections::BTreeSet;

use counterfoil::engine::queue::{self, Failure, OptionsPatch, Settlement, Spec, Wanted};
use counterfoil::engine::sequence::*;
use counterfoil::engine::series::*;
use counterfoil::engine::store::definitions;
use counterfoil::engine::store::header::{self, Creation, Header};
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Error, Key, View};

use super::damage::with_checksum;
use super::fixture::{kind_of, rows};
use super::future::{additions, content, grown, header_of, raised, with_header};
use super::questions::{QUESTIONS, Question, Records, ask, open};
use super::sample::*;
use crate::numbering::support::*;
use crate::support::assert_fails;

/// The writes that [`QUESTIONS`] leave out.
const CHANGES: [(&str, Question); 12] = [
    ("change a sequence's options", |store| {
        let options = SequenceOptions {
            by: names(&["till"]),
            step: Some(5),
            ..SequenceOptions::default()
        };
        let ids = Sequence::new("ids".into(), options)?;
        said(store.run(move |view| ids.advance(view, &key(&["A"]), 500)))
    }),
    ("change a series' options", |store| {
        let options = SeriesOptions {
            max: Some(500),
            ..invoices().options.clone()
        };
        let invoices = Series::new("invoices".into(), options, HOST)?;
        said(store.run(move |view| invoices.issue(view, &invoice(None))))
    }),
    ("change a queue's options and forget jobs", |store| {
        let patch = OptionsPatch {
            keep_done: Some(0),
            ..OptionsPatch::default()
        };
        store.run(|view| queue::cancel(view, &mail(), 6))?;
        store.run(|view| queue::cancel(view, &mail(), 5))?;
        store.run(|view| queue::cancel(view, &mail(), 4))?;
        said(store.run(move |view| queue::pause(view, &Spec::new("mail", patch), None)))
    }),
    ("define a queue", |store| {
        said(store.run(|view| queue::pause(view, &Spec::named("new"), None)))
    }),
    ("end onCreate", |store| {
        said(store.run(|view| {
            let mut running = Header::clone(&*header::get(view)?);
            running.creation = Creation::RunningIn(3);
            view.put(header::key().clone(), running);
            header::end_creation(view, 3, Creation::Abandoned)
        }))
    }),
    ("void and advance", |store| {
        let first = Locator::Text("INV-2026-Köln-001".into());
        store.run(move |view| invoices().void(view, &first, "mistake", None))?;
        let (shop, today) = (key(&["Köln"]), When::default());
        said(store.run(move |view| invoices().advance(view, &shop, 20, &today, None)))
    }),
    ("import into a gap", |store| {
        let zone = store.run(|view| invoices().zone(view))?;
        let mut import = Import::new(invoices(), zone, store.now_ms, |_, _| true, HOST)?;
        let skipped = Row {
            date: date("2026-03-31"),
            ..row("INV-2026-Köln-004")
        };
        import.push(1, skipped, HOST)?;
        let chunks = import.chunks();
        said(store.run(move |view| {
            chunks
                .iter()
                .try_for_each(|chunk| chunk.run(view).map(drop))
        }))
    }),
    ("prune", |store| {
        let pruner = Pruner::new(tickets(), &Filter::default(), date("2027-01-01").unwrap());
        said(run_fold(store, pruner, |_| {}))
    }),
    ("retry", |store| {
        store.run(|view| queue::retry(view, &mail(), 3))?;
        said(store.run(|view| queue::retry_some(view, &mail(), false, 0)))
    }),
    ("fall due", |store| {
        store.now_ms *= 3;
        said(store.run(|view| queue::counts(view, &mail())))
    }),
    ("fail, then complete", |store| {
        settle_next(store, failed())?;
        said(settle_next(
            store,
            Settlement::Complete { result: value("") },
        ))
    }),
    ("pass a dedupe key on", |store| {
        let twin = [job("", |job| {
            (job.dedupe, job.group) = (Some("daily".into()), Some("customer".into()));
        })];
        said(store.run(move |view| queue::add(view, &mail(), &twin)))
    }),
];

fn said<T>(result: Result<T, Error>) -> Result<String, Error> {
    result.map(|_| String::new())
}

fn mail() -> Spec {
    Spec::named("mail")
}

fn failed() -> Settlement {
    Settlement::Fail {
        failure: Failure {
            name: "Error".into(),
            message: "Again".into(),
        },
        details: None,
        retry: true,
        delay_ms: Some(0),
    }
}

fn settle_next(store: &mut MemoryStore, outcome: Settlement) -> Result<(), Error> {
    let claim =
        |view: &mut View| queue::claim(view, &mail(), Wanted::First(1), None, &Default::default());
    let ticket = done(store.run(claim)?)?.claims[0].ticket;
    store.run(move |view| queue::settle(view, &mail(), ticket, &outcome))
}

fn future() -> Records {
    let old = raised();
    grown(&old, &old)
}

#[test]
fn every_rule_keeps_unknown_fields_and_kinds_at_no_cost() {
    let (old, future) = (raised(), future());
    let mut rewritten = BTreeSet::new();
    for (name, call) in QUESTIONS.into_iter().chain(CHANGES) {
        let [mut plain, mut later] = [&old, &future].map(|records| open(records).unwrap());
        (plain.head_bytes, later.head_bytes) = (0, 0);
        let answers = [&mut plain, &mut later].map(|store| call(store).expect(name));
        assert_eq!(answers[0], answers[1], "{name}");
        assert_eq!(plain.cost, later.cost, "{name}");
        let mut expected = grown(&plain.records, &old);
        assert_eq!(header_of(&expected), header_of(&later.records), "{name}");
        // The rest of the two heads differs in their random versions.
        expected.insert(header::key().clone(), later.records[header::key()].clone());
        let (expected, found) = (rows(&expected), rows(&later.records));
        assert_eq!(expected.len(), found.len(), "{name}");
        for (expected, found) in expected.iter().zip(&found) {
            assert_eq!(expected, found, "{name}");
        }
        for (key, stored) in &plain.records {
            let is_changed = old.get(key).is_some_and(|old| old.bytes != stored.bytes);
            rewritten.extend(is_changed.then(|| kind_of(key)));
        }
    }
    // The other kinds are written once, or replaced whole.
    let kinds = ["d", "h", "n", "nl", "q", "qd", "qg", "qj", "qs", "s"];
    assert_eq!(Vec::from_iter(rewritten), kinds);
}

#[test]
fn a_new_payload_or_error_does_not_inherit_the_additions_of_the_old() {
    let mut store = open(&future()).unwrap();
    let (payload, error) = (
        Key::new(kind::PAYLOAD).text("mail").number(6),
        Key::new(kind::LAST_ERROR).text("mail").number(2),
    );
    let twin = [job("newer", |job| {
        (job.dedupe, job.replace) = (Some("daily".into()), queue::Replace::Payload);
    })];
    let read = payload.clone();
    let replace = move |view: &mut View| {
        assert!(!view.additions::<queue::Payload>(&read)?.is_empty());
        queue::add(view, &mail(), &twin)
    };
    store.run(replace).unwrap();
    store.run(|view| queue::retry(view, &mail(), 2)).unwrap();
    settle_next(&mut store, failed()).unwrap();
    for key in [payload, error] {
        assert!(!content(&store.records, &key).ends_with(&additions(&key.to_string())));
    }
}

#[test]
fn additions_that_are_cut_or_followed_by_more_are_corrupt() {
    let counter = Key::new(kind::SEQUENCE).text("ids").text("A").number(0);
    let next: Question = |store| said(store.run(|view| ids().next(view, &key(&["A"]))));
    for key in [counter, definitions::key().clone()] {
        let mut records = future();
        let whole = content(&records, &key).to_vec();
        for damaged in [&whole[..whole.len() - 1], &[&whole[..], &[0]].concat()] {
            records.get_mut(&key).unwrap().bytes = with_checksum(&key, damaged);
            assert_fails(ask(&records, next), Code::Corrupt, &key.to_string());
        }
    }
    let whole = header_of(&future());
    for damaged in [
        whole[..whole.len() - 1].to_vec(),
        [&whole[..], &[0]].concat(),
    ] {
        assert_fails(
            ask(&with_header(&future(), damaged), next),
            Code::Corrupt,
            "[h]",
        );
    }
}
