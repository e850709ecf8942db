//! `Series`: `issueClosing`.

use std::rc::Rc;

use js_sys::{Array, Function, Object, Reflect};
use wasm_bindgen::prelude::*;

use super::arguments as read;
use super::bulk::runs_reply;
use super::methods::{Subject, document, enqueue, issue_rejection, issued_reply, key};
use crate::api::binding::argument::{Argument, Read};
use crate::api::binding::method::{Body, Given, Method, OptionNames, task};
use crate::api::binding::reply::{Reply, number};
use crate::api::numbering_arguments::document_date;
use crate::engine::Error;
use crate::engine::limits::{DEFINITIONS, MAX_SAFE_INTEGER, NAME_LENGTH};
use crate::engine::series::closing::{Amounts, Closing, Report, Totals};
use crate::engine::series::{Found, Issue, Series};
use crate::engine::text::folding::quote;
use crate::platform::value;
use crate::runtime::numbering::{Measure, issue_closing, thrown_by};

pub const METHODS: &[Method] = &[ISSUE_CLOSING];

const ISSUE_CLOSING: Method = Method {
    name: "series.issueClosing",
    parameters: &["seriesOf", "key"],
    options: OptionNames::Always(&["of", "amounts", "through", "ref", "enqueue", "confirmDate"]),
    body: Body::Task(|given| {
        let ((handle, subject, _), options) = (given.parts::<Subject>()?, &given.options);
        let issue = Issue {
            key: key(given)?,
            reference: options.read("ref", read::reference)?,
            enqueue: enqueue(given)?,
            is_date_confirmed: options.flag("confirmDate")?,
            ..Issue::default()
        };
        let of = covered_series(given)?;
        let (function, this) = (options.get("amounts").function()?, options.object().clone());
        let measure: Measure = Rc::new(move |found| amounts(&function, &this, found));
        let closing = Rc::new(Closing {
            series: subject.series.clone(),
            of: of.clone(),
            through: options.read("through", document_date)?,
            issue,
            describe: Box::new(move |report| value::copy(&data(&of, report), &String::new)),
        });
        task(async move {
            for series in closing.of.iter().chain([&closing.series]) {
                handle.import_order.wait(series, None).await?;
            }
            let ranges = subject.source.as_ref().map(|own| (&handle.supplies, own));
            let issued = issue_closing(&handle.committer, closing, measure, ranges).await;
            Ok(issued_reply(&issued.map_err(issue_rejection)?))
        })
    }),
};

fn covered_series(given: &Given) -> Read<Vec<Rc<Series>>> {
    let (of, mut all) = (given.options.get("of"), Vec::new());
    for item in of.items(DEFINITIONS)? {
        let target = given.target_in(&item, "seriesOf", "a series of this store")?;
        all.push(target.subject::<Subject>()?.series.clone());
    }
    Ok(all)
}

fn amounts(function: &Function, this: &JsValue, found: &Found) -> Result<Amounts, Error> {
    let threw = |thrown| thrown_by("amounts", thrown);
    let given = function.call1(this, &document(found)).map_err(threw)?;
    let refuse = |what: &str, value: &JsValue| {
        Error::invalid(format!(
            "amounts gave {} for {} of the series {}. It must give {what}.",
            value::describe(value),
            quote(&found.document.text),
            quote(&found.document.series),
        ))
    };
    // A promise or a Map has no fields, and would count as nothing.
    if !value::is_plain(&given) {
        return Err(refuse("a plain object, at once", &given));
    }
    let mut amounts = Vec::new();
    for name in Reflect::own_keys(&given).map_err(threw)?.iter() {
        let amount = Reflect::get(&given, &name).map_err(threw)?;
        let name = Argument::new("The name of an amount", name).raw_text(NAME_LENGTH)?;
        match amount.as_f64() {
            Some(whole)
                if whole.abs() <= MAX_SAFE_INTEGER as f64 && whole as i64 as f64 == whole =>
            {
                amounts.push((name, whole as i64));
            }
            _ => {
                let what = format!("a whole number, such as cents, as {}", quote(&name));
                return Err(refuse(&what, &amount));
            }
        }
    }
    Ok(amounts)
}

fn data(of: &[Rc<Series>], report: &Report) -> JsValue {
    let sections = Array::new();
    for (series, section) in of.iter().zip(&report.sections) {
        let reply = Reply::new()
            .text("name", &series.name)
            .number("issued", section.issued)
            .number("voided", section.voided)
            .number("erased", section.erased)
            .with("totals", totals(&section.totals))
            .with("runs", runs_reply(series, &section.runs));
        sections.push(&reply);
    }
    Reply::new()
        .text_or_null("through", &report.through.map(|day| day.to_string()))
        .with("totals", totals(&report.totals))
        .with("series", sections.into())
        .into()
}

/// Builds the totals with `Object.fromEntries`, since assigning would lose an amount named
/// `__proto__`.
fn totals(totals: &Totals) -> JsValue {
    let entries = Array::new();
    for (name, sum) in &totals.0 {
        entries.push(&Array::of2(&name.into(), &number(*sum as i64)));
    }
    Object::from_entries(&entries).map_or(JsValue::UNDEFINED, JsValue::from)
}
