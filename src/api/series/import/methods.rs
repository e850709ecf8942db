//! `Series.import`: its arguments and its reply.

use std::rc::Rc;

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::lines::DataLines;
use super::row::RowReader;
use crate::api::binding::argument::{Fields, Read};
use crate::api::binding::method::{Body, Method, OptionNames, task};
use crate::api::binding::reply::Reply;
use crate::api::series::bulk::place_reply;
use crate::api::series::methods::series;
use crate::api::series::same_data::Comparer;
use crate::engine::limits::{CallText, ROWS_IMPORTED};
use crate::engine::series::{
    DateOrder, ImportOptions, Imported, Importer, Place, Problem, Series, Sheet, SheetRow, Skipped,
};
use crate::runtime::numbering;

pub const METHODS: &[Method] = &[IMPORT];

/// Rows are checked before the write is made, so as not to hold the store meanwhile.
const IMPORT: Method = Method {
    name: "series.import",
    parameters: &["rows"],
    options: OptionNames::IfPlain(&["dateOrder", "dryRun"]),
    body: Body::Task(|given| {
        let (handle, series) = (given.handle()?, series(given)?);
        let (mut sheet, mut reader) = (
            Sheet::new(import_options(&given.options)?),
            RowReader::new(&series),
        );
        let mut text = CallText::new("rows", &series.name);
        for row in given.argument("rows").items(ROWS_IMPORTED)? {
            let row = reader.read(row.value);
            text.add_item(row.as_ref().map_or(0, SheetRow::text_bytes))?;
            sheet.push(row)?;
        }
        let is_dry_run = given.options.flag("dryRun")?;
        let comparer = Rc::new(Comparer::default());
        let importer = Box::new(Importer::new(
            series.clone(),
            sheet,
            comparer.clone(),
            Rc::new(DataLines),
        ));
        task(async move {
            let _under_way = (!is_dry_run).then(|| handle.import_order.begin(&series.name));
            let imported = numbering::import(&handle.committer, importer, async || {
                comparer.read_blobs().await
            });
            Ok(import_reply(&series, &imported.await?))
        })
    }),
};

fn import_reply(series: &Series, imported: &Imported) -> JsValue {
    let mut reply = Reply::new().number("imported", imported.count);
    if let Some(findings) = &imported.findings {
        let counter =
            |(place, last): &(Place, i64)| place_reply(series, place).number("last", *last);
        let problems: Array = findings.problems.iter().map(problem).collect();
        let skipped: Array = findings.skipped.iter().map(skipped).collect();
        let counters: Array = findings.counters.iter().map(counter).collect();
        reply = reply
            .with("problems", problems.into())
            .with("skipped", skipped.into())
            .with("counters", counters.into());
    }
    reply.into()
}

fn problem(Problem { row, error }: &Problem) -> JsValue {
    Reply::new()
        .number("row", *row as i64)
        .text("code", error.code.as_str())
        .text("message", &error.message)
        .into()
}

fn skipped(Skipped { row, reason }: &Skipped) -> JsValue {
    Reply::new()
        .number("row", *row as i64)
        .text("message", reason)
        .into()
}

fn import_options(options: &Fields) -> Read<ImportOptions> {
    let order = options.read("dateOrder", |order| order.choice(&["DMY", "MDY"]))?;
    Ok(ImportOptions {
        date_order: order.map(|index| match index {
            0 => DateOrder::DayFirst,
            _ => DateOrder::MonthFirst,
        }),
        is_dry_run: options.flag("dryRun")?,
    })
}
