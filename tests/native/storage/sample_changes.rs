//! A series with one change that a document has used, and one that is still to come.

use counterfoil::engine::Error;
use counterfoil::engine::series::{Change, Issue, Locator, Series};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::time::Period;

use crate::numbering::changes_support::*;

fn series(changes: &[Change]) -> Series {
    let base = options(&["till"], None, "A{till}-{n}");
    Series::new("changed".into(), changed(&base, changes), HOST).unwrap()
}

fn issue(store: &mut MemoryStore, series: Series, dated: &str) -> Result<String, Error> {
    let call = Issue {
        key: key(&["1"]),
        date: date(dated),
        ..Issue::default()
    };
    let issued = store.run(move |view| series.issue(view, &call))?;
    Ok(issued.found.document.text)
}

pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    let coming = Change {
        fiscal_year_start: Some("04-01".into()),
        time_zone: Some("Asia/Tokyo".into()),
        day_starts_at: Some("04:00".into()),
        extras: Some(Vec::new()),
        start: Some(100),
        ..to_period("2026-04-01", Some(Period::FiscalYear), "C{till}-{FY}-{n}")
    };
    let changes = [to_format("2025-12-01", "B{till}-{n}"), coming];
    issue(store, series(&changes), "2025-12-01").map(drop)
}

pub fn assert_held_by(mut store: MemoryStore) {
    let found = store.run(|view| series(&[]).find(view, &Locator::Text("B1-1".into())));
    assert!(found.unwrap().is_some());
    let text = issue(&mut store, series(&[]), "2027-03-31");
    assert_eq!(text.unwrap(), "C1-2026-100");
}
