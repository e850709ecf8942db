//! A chain with the default `link`, whose documents have personal parts: one amended, with a job that
//! has a copy, and one erased while its job ran. An append names the first.

use std::rc::Rc;

use counterfoil::engine::chain::{Append, Chain, ChainOptions};
use counterfoil::engine::document::Personal;
use counterfoil::engine::queue::{self, Settlement, Spec, Wanted};
use counterfoil::engine::series::*;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Error};

use super::sample::done;
use crate::chains::support::*;
use crate::ledger::support::upload;

const QUEUE: &str = "named sales";

fn linker() -> TextLinker {
    TextLinker {
        value_of: message,
        calls: Rc::default(),
    }
}

fn chain() -> Rc<Chain> {
    let options = ChainOptions {
        by: Vec::new(),
        voids: true,
    };
    Rc::new(Chain::new("plain".into(), options, Box::new(DefaultLinker(linker()))).unwrap())
}

fn sales() -> Rc<Series> {
    series_in("P", Some(&chain()))
}

fn which(number: i64) -> Locator {
    Locator::Text(format!("P-A-{number}"))
}

pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    for name in ["Maier", "Roth"] {
        let enqueue = upload().map(|plain| Enqueue {
            queue: Spec::named(QUEUE),
            ..plain
        });
        let call = Issue {
            personal: value(name),
            enqueue,
            is_date_confirmed: true,
            ..sale("A", "tea")
        };
        store.run(move |view| sales().issue(view, &call))?;
    }
    let amendment = Amendment {
        personal: value("Meyer"),
        reason: "typo".into(),
        ..Amendment::default()
    };
    store.run(move |view| sales().amend_with(view, &which(1), &amendment))?;
    let first = store
        .run(|view| sales().find(view, &which(1)))?
        .unwrap()
        .document;
    let spec = || Spec::named(QUEUE);
    let attempt = store
        .run(move |view| queue::claim(view, &spec(), Wanted::Id(2), None, &Default::default()))?;
    let ticket = done(attempt)?.claims[0].ticket;
    store.run(|view| sales().erase(view, &which(2), "asked to"))?;
    store.run(move |view| queue::settle(view, &spec(), ticket, &Settlement::RELEASE))?;
    let doc = IssuedDocument {
        series: first.series,
        key: first.key,
        period: None,
        number: 1,
        text: first.text,
    };
    let append = Append {
        data: value("corrected"),
        doc: Some(doc),
        ..Append::default()
    };
    store
        .run(move |view| chain().append(view, &append))
        .map(drop)
}

pub fn assert_held_by(mut store: MemoryStore) {
    let [amended, erased] = [1, 2].map(|number| {
        let found = store.run(move |view| sales().find(view, &which(number)));
        found.unwrap().unwrap()
    });
    assert_eq!([text(&amended.data), text(&erased.data)], ["tea", "tea"]);
    assert_eq!(text(&amended.personal.value().cloned()), "Meyer");
    assert!(matches!(erased.personal, Personal::Erased(done) if done.reason == "asked to"));

    let job = store.run(|view| queue::get(view, &Spec::named(QUEUE), 1));
    let carried = done(job.unwrap()).unwrap().unwrap().payload.read().unwrap();
    let (_, personal) = carried.personal.unpack(carried.value, HOST);
    assert_eq!(text(&personal.value().cloned()), "Maier");

    let head = store.run(|view| chain().head(view, &[])).unwrap().unwrap();
    assert_eq!(
        [head.draft.unwrap().0.text, text(&head.data)],
        ["P-A-1", "corrected"]
    );
    let own = chain_of("plain", &[], true, linker());
    let mixed = store.run(move |view| own.append(view, &Append::default()));
    assert_fails(mixed, Code::Conflict, "the default link");
}
