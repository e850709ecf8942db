//! What a till's sale costs: an `issue` with a `ref`, `data` and `enqueue`.

use std::rc::Rc;

use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::{Rule, rule};
use counterfoil::engine::store::memory::Cost;
use counterfoil::engine::time::Period;

use super::support::*;
use crate::ledger::support::upload;

struct Till {
    books: Books,
    sales: usize,
}

impl Till {
    /// After its first sales, which also store the definitions.
    fn warm() -> Self {
        let books = Books::new(options(&["type"], Some(Period::Year), "{YYYY}-{type}-{n}"));
        let mut till = Self { books, sales: 0 };
        till.sell(1);
        till.sell(1);
        till
    }

    fn sale(&mut self) -> Rule {
        self.sales += 1;
        let call = Issue {
            key: key(&["A"]),
            reference: Some(format!("order {}", self.sales)),
            data: Some(Rc::new(1250)),
            enqueue: upload(),
            ..Issue::default()
        };
        let series = self.books.series.clone();
        rule(move |view| series.issue(view, &call))
    }

    fn sell(&mut self, callers: usize) -> Cost {
        let sales: Vec<Rule> = (0..callers).map(|_| self.sale()).collect();
        let results = self.books.store.run_cohort(&sales).unwrap();
        assert!(results.iter().all(Result::is_ok));
        self.books.store.cost
    }
}

#[test]
fn a_sale_reads_six_records_in_one_round_and_writes_seven() {
    let cost = Till::warm().sell(1);
    assert_eq!((cost.requests, cost.read_rounds), (7, 1));
}

#[test]
fn sales_that_share_a_commit_share_one_round_and_add_six_requests_each() {
    let mut till = Till::warm();
    for _ in 0..20 {
        // Each such commit also begins a new deck of jobs.
        let cost = till.sell(64);
        assert!(cost.requests <= 8 + 6 * 64 && cost.read_rounds == 1);
    }
}

#[test]
fn after_another_tabs_sale_the_rounds_do_not_grow_with_the_callers() {
    let mut till = Till::warm();
    let own = std::mem::take(&mut till.books.store.cache);
    (0..3).for_each(|_| _ = till.sell(64));
    till.books.store.cache = own;
    assert!(till.sell(64).read_rounds <= 3);
}
