//! `Series.import`: its arguments and its reply.

use std::rc::Rc;

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Read};
use super::import_cell::is_plain;
use super::import_loop::run_import;
use super::import_row::RowReader;
use super::promise::call;
use super::reply::{self, number, object};
use super::same_data::Comparer;
use super::series::RawSeries;
use crate::engine::limits::ROWS_IMPORTED;
use crate::engine::numbering::key_value::named;
use crate::engine::numbering::{
    DateOrder, ImportOptions, Imported, Importer, Place, Problem, Sheet,
};

#[wasm_bindgen]
impl RawSeries {
    /// Rows are read before the write is made, so as not to hold the store meanwhile. Later calls
    /// can therefore overtake it.
    #[wasm_bindgen(js_name = importDocuments)]
    pub fn import(&self, rows: JsValue, options: JsValue) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let mut sheet = Sheet::new(import_options(options)?);
            let mut reader = RowReader::new(&this.series);
            for row in Argument::new("rows", rows).items(ROWS_IMPORTED)? {
                sheet.push(reader.read(row.value))?;
            }
            this.db.check_open()?;
            let comparer = Rc::new(Comparer::default());
            let importer = Importer::new(this.series.clone(), sheet, comparer.clone());
            let imported = run_import(&this.db, importer, async || comparer.read_blobs().await);
            Ok(this.import_reply(&imported.await?))
        })
    }
}

impl RawSeries {
    fn import_reply(&self, imported: &Imported) -> JsValue {
        let mut fields = vec![("imported", number(imported.count))];
        if let Some(findings) = &imported.findings {
            let counter = |(place, last): &(Place, i64)| {
                let key = reply::key(&named(&self.series.options.by, &place.key));
                let period = reply::period(place);
                object(&[("key", key), ("period", period), ("last", number(*last))])
            };
            let problems: Array = findings.problems.iter().map(problem).collect();
            let counters: Array = findings.counters.iter().map(counter).collect();
            fields.extend([("problems", problems.into()), ("counters", counters.into())]);
        }
        object(&fields)
    }
}

fn problem(Problem { row, error }: &Problem) -> JsValue {
    object(&[
        ("row", number(*row as i64)),
        ("code", error.code.as_str().into()),
        ("message", error.message.as_str().into()),
    ])
}

/// What is not a plain object, such as an event or an index from `map`, was not meant as options.
fn import_options(options: JsValue) -> Read<ImportOptions> {
    if !is_plain(&options) {
        return Ok(ImportOptions::default());
    }
    let options = Argument::new("options", options);
    let options = options.fields(&["dateOrder", "dryRun"])?;
    let order = options.read("dateOrder", |order| order.choice(&["DMY", "MDY"]))?;
    Ok(ImportOptions {
        date_order: order.map(|index| match index {
            0 => DateOrder::DayFirst,
            _ => DateOrder::MonthFirst,
        }),
        is_dry_run: options.flag("dryRun")?,
    })
}
