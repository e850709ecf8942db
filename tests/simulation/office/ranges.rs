//! A till's requests for ranges.

use counterfoil::engine::series::{Place, Range, RangeRequest, When};

use super::fleet::Fleet;
use super::server::whole;
use super::shop::RANGED;
use super::till::Till;
use super::wire;

const SIZE: i64 = 6;

/// A range that is on its way to a till.
pub struct Refill(RangeRequest, Range);

impl Fleet {
    /// Asks for a range, or takes the one that has come.
    pub fn refill(&mut self, till: &mut Till) {
        let series = self.shop.series[RANGED].clone();
        let place = Place {
            key: Vec::new(),
            label: String::new(),
        };
        if let Some(Refill(request, range)) = till.refill.take() {
            let (abandoning, at, asked) = (series.clone(), place.clone(), request.clone());
            // A restored server can grant a range that the store has had, or has passed.
            match till.run(move |view| series.finish_refill(view, &place, &request, range)) {
                Ok(_) => self.count("range taken"),
                Err(_) => till.must(move |view| abandoning.abandon_refill(view, &at, &asked)),
            }
            return;
        }
        let (state, name) = (till.state(), series.name.clone());
        if state.needs_number {
            return;
        }
        if let Some(request) = till.must(move |view| series.begin_refill(view, &place, SIZE)) {
            let answer = self.serve(&wire::range_request(
                &state.contact,
                &name,
                &request.id,
                SIZE,
            ));
            let granted = answer.get("range").filter(|_| !self.is_lost());
            let range =
                granted.map(|granted| range(whole(&granted["from"]), whole(&granted["to"])));
            till.refill = range.map(|range| Refill(request, range));
        }
    }

    /// Gives a store the range that it had from another server before it was connected.
    pub fn grant_old_range(&mut self, till: &mut Till) {
        let (series, from) = (self.shop.series[RANGED].clone(), 100 * till.id as i64);
        let range = range(from, from + SIZE);
        till.must(move |view| series.grant(view, &[], range, &When::default()));
        self.truth.unguarded_ranges.push(range.from..=range.to);
    }
}

fn range(from: i64, to: i64) -> Range {
    let expires = None;
    Range { from, to, expires }
}
