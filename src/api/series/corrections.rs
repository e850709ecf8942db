//! `Series`: seals and corrections.

use wasm_bindgen::JsValue;

use super::arguments as read;
use super::detach::detach;
use super::methods::{document, enqueue, in_turn, series};
use crate::api::binding::argument::{Argument, Read};
use crate::api::binding::method::{Body, Given, Method, NO_OPTIONS, OptionNames};
use crate::api::numbering_arguments::document_date;
use crate::engine::counters::device;
use crate::engine::series::{Amendment, Series};
use crate::engine::{Error, Part};
use crate::runtime::commit::Access;

pub const METHODS: &[Method] = &[SEAL, UNSEAL, SEALED_THROUGH, AMEND, ERASE];

const SEAL: Method = Method {
    name: "series.seal",
    parameters: &[],
    options: OptionNames::Always(&["through", "key", "confirmDate", "tx"]),
    body: Body::Task(|given| {
        let (series, through) = (
            series(given)?,
            document_date(&given.options.get("through"))?,
        );
        let key = keys(given, &series, &given.options.get("key"))?;
        let is_date_confirmed = given.options.flag("confirmDate")?;
        in_turn(given, Access::Write, move |view| {
            series
                .seal(view, &key, through, is_date_confirmed)
                .map(|()| JsValue::UNDEFINED)
        })
    }),
};

const UNSEAL: Method = Method {
    name: "series.unseal",
    parameters: &[],
    options: OptionNames::Always(&["from", "key", "reason", "tx"]),
    body: Body::Task(|given| {
        let (series, options) = (series(given)?, &given.options);
        let (from, reason) = (
            document_date(&options.get("from"))?,
            read::reason(&options.get("reason"))?,
        );
        let key = keys(given, &series, &options.get("key"))?;
        in_turn(given, Access::Write, move |view| {
            series
                .unseal(view, &key, from, &reason)
                .map(|()| JsValue::UNDEFINED)
        })
    }),
};

const SEALED_THROUGH: Method = Method {
    name: "series.sealedThrough",
    parameters: &["key"],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let series = series(given)?;
        let key = keys(given, &series, &given.argument("key"))?;
        in_turn(given, Access::Read, move |view| {
            let through = series.sealed_through(view, &key)?;
            Ok(through.map_or(JsValue::NULL, |day| format!("{day}").into()))
        })
    }),
};

const AMEND: Method = Method {
    name: "series.amend",
    parameters: &["which"],
    options: OptionNames::Always(&["data", "personal", "reason", "enqueue", "tx"]),
    body: Body::Task(|given| {
        let (series, data) = (series(given)?, given.options.get("data"));
        let which = read::locator(given, &series)?;
        let (reason, enqueue) = (read::reason(&given.options.get("reason"))?, enqueue(given)?);
        let call = Amendment {
            data: data.copy()?,
            personal: given.options.get("personal").copy()?,
            reason,
            enqueue,
            detach: detach(),
        };
        if call.data.is_none() && call.personal.is_none() {
            return Err(data.must_be("the document's new data, unless personal is given"));
        }
        in_turn(given, Access::Write, move |view| {
            Ok(document(&series.amend_with(view, &which, &call)?))
        })
    }),
};

const ERASE: Method = Method {
    name: "series.erase",
    parameters: &["which"],
    options: OptionNames::Always(&["reason", "tx"]),
    body: Body::Task(|given| {
        let (series, reason) = (series(given)?, read::reason(&given.options.get("reason"))?);
        let which = read::locator(given, &series)?;
        in_turn(given, Access::Upkeep, move |view| {
            Ok(document(&series.erase_with(
                view,
                &which,
                &reason,
                &detach(),
            )?))
        })
    }),
};

/// Reads the key of a seal. A field with no value is refused, since it would widen the seal to keys
/// that were not meant.
fn keys(given: &Given, series: &Series, key: &Argument) -> Read<Vec<Part>> {
    let values = given.leading_key(&series.options.by, key)?;
    let count = values.len() - usize::from(device::left_out(&values).is_some());
    match key.is_given() && count < key.field_count() {
        true => Err(Error::invalid(
            "key has a field that is undefined or null. Give it a value, or leave it out.",
        )),
        false => Ok(values),
    }
}
