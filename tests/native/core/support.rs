//! The smallest rules that read and write.

use counterfoil::engine::store::codec::{Codec, Reader};
use counterfoil::engine::store::cohort::{Rule, rule};
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Key, Record, Ruling, View};

pub struct Tally(pub i64);

impl Codec for Tally {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        Self(i64::read(reader))
    }
}

impl Record for Tally {}

pub fn tally_key(number: i64) -> Key {
    Key::new(kind::SEQUENCE)
        .text("tally")
        .number(number)
        .number(0)
}

pub fn raise(view: &mut View, number: i64) -> Ruling<i64> {
    let raised = view
        .get::<Tally>(&tally_key(number))?
        .map_or(1, |tally| tally.0 + 1);
    view.put(tally_key(number), Tally(raised));
    Ok(raised)
}

pub fn raising(number: i64) -> Rule {
    rule(move |view| raise(view, number))
}

pub fn replies(store: &mut MemoryStore, rules: &[Rule]) -> Vec<Result<i64, Code>> {
    let results = store.run_cohort(rules).unwrap();
    results
        .into_iter()
        .map(|result| {
            result
                .map(|reply| *reply.downcast().unwrap())
                .map_err(|error| error.code)
        })
        .collect()
}
