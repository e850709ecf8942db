use super::support::*;
use crate::ledger::support::upload;

/// The requests of 640 sales, one after another.
fn requests(mut books: Books, device: &str, enqueue: Option<Enqueue>) -> usize {
    let mut sell = |number: usize| {
        let call = Issue {
            reference: Some(format!("order {number}")),
            enqueue: enqueue.clone(),
            ..sale(&[device])
        };
        books.issue_with(call).unwrap();
        books.store.cost.requests
    };
    sell(0);
    (1..=640).map(sell).sum()
}

#[test]
fn a_connected_sale_costs_no_more_requests_than_one_with_enqueue() {
    let connected = requests(connected(), "*", None);
    assert!(connected <= requests(till(&["device"]), "1", upload()));
    assert!(connected <= 640 * 5 + 640 / 64, "{connected}");
}

#[test]
fn an_exchange_costs_the_same_however_long_the_log_is() {
    let costs = [640, 6_400].map(|sales| {
        let mut books = connected();
        books.fill((0..sales).map(|_| sale(&["*"])));
        while !books.deliver().is_empty() {}
        books.fill((0..200).map(|_| sale(&["*"])));
        let read = |view: &mut counterfoil::engine::View| {
            counterfoil::engine::sync::outgoing::read(view, "device", 500)
        };
        assert_eq!(books.store.run(read).unwrap().events.len(), 200);
        books.store.cost.requests
    });
    assert!(costs[0] == costs[1] && costs[0] < 10, "{costs:?}");
}
