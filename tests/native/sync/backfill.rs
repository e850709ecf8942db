use counterfoil::engine::chain::Append;

use super::support::*;
use crate::chains::support::{Shop, chain_of};

#[test]
fn a_store_from_before_the_tie_asks_to_keep_its_number() {
    for (printed, wanted) in [("7", 7), ("07", 8)] {
        let mut books = till(&["device"]);
        sell(&mut books, &["2"]).unwrap();
        sell(&mut books, &[printed]).unwrap();
        assert_eq!(books.send().1.wanted, Some(wanted));
    }
}

#[test]
fn what_the_store_held_is_sent_with_its_links() {
    let chain = chain_of("journal", &["device"], true, Shop::new().linker);
    let mut books = till(&["device"]);
    books.series = series_by("R", &["device"], Some(&chain));
    sell(&mut books, &["1"]).unwrap();
    books.void("R-1-1", None).unwrap();
    let note = Append {
        key: parts(&["1"]),
        data: value("note"),
        ..Append::default()
    };
    books
        .store
        .run(move |view| chain.append(view, &note))
        .unwrap();
    books.register(1);
    assert_eq!(books.prune("2026-04-01"), 0);
    let expected = [
        "Link #3 (note)",
        "Issue R-1-1 (10) #1",
        "Void R-1-1 (10) void #2",
    ];
    assert_eq!(books.deliver(), expected);
    assert_eq!(books.prune("2026-04-01"), 1);
}

#[test]
fn events_during_the_backfill_are_logged_once_and_after_their_issue() {
    let mut books = till(&["device"]);
    books.fill((0..300).map(|_| sale(&["1"])));
    books.register(1);
    while books.state().length == 0 {
        books.backfill();
    }
    for text in ["R-1-1", "R-1-300"] {
        books.amend(text, "new", None).unwrap();
        books.void(text, None).unwrap();
    }
    books.sell();
    let sent = books.deliver();
    let about = |text: &str| Vec::from_iter(sent.iter().filter(|event| event.contains(text)));
    assert_eq!(
        about("R-1-1 "),
        [
            "Issue R-1-1 (10)",
            "Amend R-1-1 (new)",
            "Void R-1-1 (new) void"
        ]
    );
    assert_eq!(
        about("R-1-300 "),
        ["Issue R-1-300 (new)", "Void R-1-300 (new) void"]
    );
    assert_eq!(sent.len(), 301 + 3);
}
