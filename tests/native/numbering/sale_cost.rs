//! What a till's sale costs: an `issue` with a `ref`, `data` and `enqueue`.

use std::rc::Rc;

use counterfoil::engine::queue::{self, Spec};
use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::{Rule, rule};
use counterfoil::engine::store::plan::Write;
use counterfoil::engine::store::{definitions, kind};
use counterfoil::engine::time::Period;

use super::support::*;
use crate::ledger::support::upload;

struct Till {
    books: Books,
    sales: usize,
}

/// What one commit asked of IndexedDB.
#[derive(Debug, PartialEq)]
struct Cost {
    /// The requests, without the spills.
    requests: usize,
    spills: usize,
    read_rounds: usize,
}

impl Till {
    /// A till that has sold once from each of so many counters, which also stores the definitions.
    fn with_counters(count: usize) -> Self {
        let books = Books::new(options(&["type"], Some(Period::Year), "{YYYY}-{type}-{n}"));
        let mut till = Self { books, sales: 0 };
        (0..count).for_each(|counter| _ = till.sell(counter, 1));
        till
    }

    fn sale(&mut self, counter: usize) -> Rule {
        self.sales += 1;
        let call = Issue {
            key: key(&[&format!("T{counter}")]),
            reference: Some(format!("order {}", self.sales)),
            data: Some(Rc::new(1250)),
            enqueue: upload(),
            ..Issue::default()
        };
        let series = self.books.series.clone();
        rule(move |view| series.issue(view, &call))
    }

    fn sell(&mut self, counter: usize, callers: usize) -> Cost {
        let sales: Vec<Rule> = (0..callers).map(|_| self.sale(counter)).collect();
        let store = &mut self.books.store;
        let (results, plan) = store.decide(&sales).unwrap();
        assert!(results.iter().all(Result::is_ok));
        let is_spill = |write: &&Write| {
            let kinds = [kind::SERIES, kind::DECK, kind::QUEUE];
            matches!(write, Write::Put(key, _) if kinds.iter().any(|kind| key.is_of_kind(kind)))
        };
        let spills = plan.writes.iter().filter(is_spill).count();
        store.commit(plan).unwrap();
        Cost {
            requests: store.cost.requests - spills,
            spills,
            read_rounds: store.cost.read_rounds,
        }
    }

    /// Sells from each counter in turn, with a rest before each sale. Gives the count of spills.
    #[track_caller]
    fn assert_five_requests(&mut self, counters: usize, sales: usize) -> usize {
        let sell = |sale| {
            self.books.store.now_ms += 3_600_000;
            let cost = self.sell(sale % counters, 1);
            assert_eq!((cost.requests, cost.read_rounds), (5, 1), "sale {sale}");
            cost.spills
        };
        (0..sales).map(sell).sum()
    }
}

#[test]
fn a_sale_takes_five_requests_in_one_round_and_seldom_spills() {
    for counters in [1, 10] {
        let spills = Till::with_counters(counters).assert_five_requests(counters, 640);
        assert!(spills <= 640 / 64, "{spills} spills");
    }
}

#[test]
fn a_sale_costs_the_same_among_more_counters_than_the_head_holds() {
    assert!(Till::with_counters(600).assert_five_requests(600, 1_200) > 600);
}

#[test]
fn a_sale_costs_the_same_among_many_definitions_and_unseals() {
    let mut till = Till::with_counters(1);
    let define = |view: &mut counterfoil::engine::View| {
        (0..500).try_for_each(|name| queue::pause(view, &Spec::named(&name.to_string()), None))
    };
    till.books.store.run(define).unwrap();
    for _ in 0..100 {
        till.books.seal(&[], "2025-12-31").unwrap();
        till.books.unseal(&[], "2025-12-01").unwrap();
    }
    assert!(till.books.store.records[definitions::key()].bytes.len() > 2_000);
    till.sell(0, 1);
    till.books.store.bytes_fetched = 0;
    till.assert_five_requests(1, 100);
    assert!(till.books.store.bytes_fetched < 100 * 2_000);
}

#[test]
fn each_further_sale_in_a_commit_takes_three_requests() {
    let mut till = Till::with_counters(1);
    for callers in [2, 64, 64, 256] {
        let cost = till.sell(0, callers);
        assert_eq!((cost.requests, cost.read_rounds), (2 + 3 * callers, 1));
    }
}

#[test]
fn a_sale_costs_the_same_after_another_tabs_sales() {
    let mut till = Till::with_counters(3);
    let mut other = till.books.store.cache.clone();
    for _ in 0..100 {
        std::mem::swap(&mut till.books.store.cache, &mut other);
        till.assert_five_requests(3, 3);
    }
}
