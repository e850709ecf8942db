//! Every kind of record that chains write.

use std::rc::Rc;

use counterfoil::engine::Error;
use counterfoil::engine::chain::*;
use counterfoil::engine::queue::{Delay, Spec};
use counterfoil::engine::series::*;
use counterfoil::engine::store::memory::MemoryStore;

use crate::chains::support::*;

pub fn fiscal() -> Rc<Chain> {
    let linker = TextLinker {
        value_of: message,
        calls: Rc::default(),
    };
    chain_of("fiscal", &["till"], true, linker)
}

pub fn receipts() -> Rc<Series> {
    series_in("receipts", Some(&fiscal()))
}

/// A seed, an issue, its void and an append, the last three with a job each.
pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    let enqueue = Enqueue {
        queue: Spec::named("tax office"),
        priority: 0,
        delay: Delay::None,
        group: None,
    };
    let seed = Seed {
        key: key(&["Köln"]),
        seq: 41,
        value: value("the old till's value"),
        doc: value("the old till's receipt"),
        reason: "new till".into(),
    };
    let issue = Issue {
        enqueue: Some(enqueue.clone()),
        ..sale("Köln", "two coffees")
    };
    let append = Append {
        key: key(&["Köln"]),
        data: value("closing"),
        reference: Some("monday".into()),
        enqueue: Some(enqueue.clone()),
        ..Append::default()
    };
    let which = Locator::Text("receipts-Köln-1".into());
    store.run(move |view| fiscal().seed(view, &seed))?;
    store.run(move |view| receipts().issue(view, &issue))?;
    store.run(move |view| receipts().void(view, &which, "wrong table", Some(&enqueue)))?;
    store.run(move |view| fiscal().append(view, &append))?;
    Ok(())
}

/// For a store that holds the sample, whichever release wrote it.
pub fn assert_held_by(mut store: MemoryStore) {
    let query = LinkQuery {
        limit: 10,
        ..LinkQuery::default()
    };
    let listing = LinkListing::new(fiscal(), query);
    let (listing, _) = run_fold(&mut store, listing, |_| {}).unwrap();
    let kinds: Vec<_> = listing.page().0.map(|link| link.kind.name()).collect();
    assert_eq!(kinds, ["seed", "issue", "void", "append"]);
    let issued = store.run(|view| receipts().issue(view, &sale("Köln", "tea")));
    assert_eq!(issued.unwrap().found.document.links.issue.unwrap().seq, 45);
}
