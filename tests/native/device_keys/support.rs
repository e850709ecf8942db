//! A till whose store is tied to a head office.

use std::rc::Rc;

use counterfoil::engine::chain::Chain;
use counterfoil::engine::counters::device::LEFT_OUT;
pub use counterfoil::engine::series::*;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::sync::tie::{self, Standing, Tie};
use counterfoil::engine::{Error, Part};

pub use crate::chains::support::{same_text, value};
pub use crate::numbering::support::*;

/// Gives the store the device number `device`.
pub fn number(store: &mut MemoryStore, device: i64) {
    tie_as(store, device, Standing::Numbered);
}

pub fn tie_as(store: &mut MemoryStore, device: i64, standing: Standing) {
    let tie = Tie {
        field: "device".into(),
        device,
        standing,
        version: 1,
    };
    store.run(move |view| tie::put(view, &tie)).unwrap();
}

/// A key in which "*" is a device that was left out.
pub fn parts(values: &[&str]) -> Vec<Part> {
    let part = |value: &&str| match *value {
        "*" => LEFT_OUT,
        value => key(&[value]).remove(0),
    };
    values.iter().map(part).collect()
}

/// Its texts look like "R-3-A-1" for the name "R" and the key (3, "A").
pub fn series_by(name: &str, by: &[&str], chain: Option<&Rc<Chain>>) -> Rc<Series> {
    let fields: String = by.iter().map(|field| format!("{{{field}}}-")).collect();
    let options = options(by, None, &format!("{name}-{fields}{{n}}"));
    let mut series = Series::new(name.into(), options, HOST).unwrap();
    chain.inspect(|&chain| series.join(chain.clone()).unwrap());
    Rc::new(series)
}

/// A store with no tie yet, and its series "R". Its clock stands at 10 March 2026.
pub fn till(by: &[&str]) -> Books {
    Books {
        series: series_by("R", by, None),
        ..Books::plain().at("2026-03-10T12:00:00Z")
    }
}

/// A sale of 10 cents.
pub fn sale(values: &[&str]) -> Issue {
    Issue {
        key: parts(values),
        data: value("10"),
        same_data: same_text(),
        ..Issue::default()
    }
}

/// The new document's text.
pub fn sell(books: &mut Books, values: &[&str]) -> Result<String, Error> {
    Ok(books.issue_with(sale(values))?.found.document.text)
}
