//! `Series.import`.

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::argument::Argument;
use super::import_row;
use super::promise::call;
use super::reply::{number, object};
use super::series::RawSeries;
use crate::engine::batch::rule;
use crate::engine::limits::{CHUNK_ITEMS, ROWS_IMPORTED};
use crate::engine::numbering::{Import, ImportStep};
use crate::host::time::now_ms;
use crate::host::zones::HostLocale;
use crate::runtime::{Access, Call};

#[wasm_bindgen]
impl RawSeries {
    /// Rows are read before the write is made, so as not to hold the store meanwhile. Later calls
    /// can therefore overtake it.
    #[wasm_bindgen(js_name = importDocuments)]
    pub fn import(&self, docs: JsValue) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let (db, name) = (&this.db, "series.import");
            let mut rows = Vec::new();
            for (item, position) in Argument::new("docs", docs)
                .items(ROWS_IMPORTED)?
                .iter()
                .zip(1..)
            {
                let row = import_row::read(&this.series, item)
                    .map_err(|error| Import::in_row(position, error))?;
                rows.extend(row.map(|row| (position, row)));
            }
            db.check_open()?;
            let zone = || {
                let series = this.series.clone();
                db.run(
                    Call::new(name, Access::Read, move |tx| series.zone(tx)),
                    None,
                )
            };
            let mut import = Import::new(
                this.series.clone(),
                zone().await?,
                now_ms(),
                import_row::is_same_data,
                &HostLocale,
            )?;
            for (count, (position, row)) in (1..).zip(rows) {
                import.push(position, row, &HostLocale)?;
                if count % CHUNK_ITEMS == 0 {
                    // A read ends this task, and unlike a timer it is not slowed in a hidden tab.
                    zone().await?;
                }
            }
            let step = |step: ImportStep| rule(move |tx| step.run(tx));
            let steps = import.steps().into_iter().map(step).collect();
            let counts = db.run(Call::in_steps(name, steps), None).await?;
            let imported = counts
                .iter()
                .filter_map(|count| count.downcast_ref::<i64>())
                .sum();
            Ok(object(&[("imported", number(imported))]))
        })
    }
}
