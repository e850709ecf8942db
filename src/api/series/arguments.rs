//! The arguments of a series' methods.

use std::rc::Rc;

use js_sys::{Function, Object, Reflect};
use wasm_bindgen::prelude::*;

use crate::api::binding::argument::{Argument, Fields, Read};
use crate::api::binding::method::Given;
use crate::api::chain::app_functions::draft;
use crate::api::chain::methods::LINK_TIMEOUT_MS;
use crate::api::numbering_arguments::{self as read, date, document_date};
use crate::api::queue::arguments::{job_options, named_queue};
use crate::engine::limits::{NAME_LENGTH, REASON_LENGTH, REF_LENGTH, TEXT_LENGTH};
use crate::engine::series::{Enqueue, ExtrasSource, Filter, Locator, Range, Series, When};
use crate::platform::value::from_opaque;
use crate::platform::zones::HostLocale;
use crate::runtime::Handle;
use crate::runtime::numbering::ask_for_value;

pub fn reference(reference: &Argument) -> Read<String> {
    Series::reference(&reference.label(REF_LENGTH)?, &HostLocale)
}

pub fn reason(reason: &Argument) -> Read<String> {
    reason.raw_text(REASON_LENGTH)
}

pub fn when(series: &Series, options: &Fields) -> Read<When> {
    let date = options.read("date", document_date)?;
    Ok(When {
        date,
        // When a date is given, `period: null` means "no period was given", so the date picks one.
        label: label(series, options)?.filter(|label| !label.is_empty() || date.is_none()),
    })
}

pub fn filter(given: &Given, series: &Series) -> Read<Filter> {
    let options = &given.options;
    Ok(Filter {
        key: given.leading_key(&series.options.by, &options.get("key"))?,
        label: label(series, options)?,
    })
}

pub fn locator(given: &Given, series: &Series) -> Read<Locator> {
    let which = given.argument("which");
    if !which.value.is_object() {
        return text(&which).map(Locator::Text);
    }
    // The app may pass a whole document, so all of a document's fields are accepted here.
    let fields = which.fields(&[
        "key", "period", "number", "ref", "series", "text", "date", "issuedAt", "data", "voided",
        "replayed", "jobId", "link", "extras", "amended", "erased", "personal",
    ])?;
    let parts = match fields.get("ref").is_given() && !fields.get("number").is_given() {
        true => Locator::Ref(reference(&fields.get("ref"))?),
        false => Locator::Parts {
            number: fields.get("number").integer(0)?,
            key: given.key(&series.options.by, &fields.get("key"))?,
            label: match fields.get("period").value.is_null() {
                true => Some(String::new()),
                false => label(series, &fields)?,
            },
        },
    };
    Ok(Locator::Whole {
        parts: Box::new(parts),
        series: fields.read("series", |name| name.label(NAME_LENGTH))?,
        text: fields.read("text", text)?,
    })
}

/// Reads `enqueue`: a queue, its name, or an object with either and the job's options.
pub fn enqueue(handle: &Handle, target_of: &Function, options: &Fields) -> Read<Option<Enqueue>> {
    let enqueue = options.get("enqueue");
    if !enqueue.is_given() {
        return Ok(None);
    }
    let spec = |queue: &Argument| named_queue(handle, target_of, queue);
    let (queue, job) = match spec(&enqueue)? {
        Some(queue) => (queue, Default::default()),
        None => {
            let fields = enqueue.fields(&["queue", "priority", "delayMs", "runAt", "group"])?;
            let queue = fields.get("queue");
            (
                spec(&queue)?.ok_or_else(|| queue.must_be("a queue or its name"))?,
                job_options(&fields)?,
            )
        }
    };
    Ok(Some(Enqueue {
        queue,
        priority: job.priority,
        delay: job.delay,
        group: job.group,
    }))
}

/// Reads `extras`: the values themselves, or a function that gives them for a draft.
pub fn extras(series: &Series, options: &Fields) -> Read<Option<ExtrasSource>> {
    let extras = options.get("extras");
    if !extras.is_given() {
        return Ok(None);
    }
    let names = series.extra_names();
    let Ok(function) = extras.function() else {
        let values = read::given_key(&names, &extras)?;
        return Ok(Some(Rc::new(move |_, _| Ok(values.clone()))));
    };
    let this = options.object().clone();
    Ok(Some(Rc::new(move |view, document| {
        let (function, this, document) = (function.clone(), this.clone(), document.clone());
        let call = Box::new(move || {
            let draft = draft(&document);
            Reflect::delete_property(draft.unchecked_ref::<Object>(), &"text".into())?;
            function.call1(&this, &draft)
        });
        let values = ask_for_value(view, "extras", LINK_TIMEOUT_MS, call)?;
        let values = Argument::new("extras", from_opaque(values.as_ref()));
        Ok(read::given_key(&names, &values)?)
    })))
}

pub fn range(range: &Argument) -> Read<Range> {
    let fields = range.fields(&["from", "to", "expiresAt"])?;
    let from = fields.get("from").integer(0)?;
    Ok(Range {
        from,
        to: fields.get("to").integer(from)?,
        expires: fields.read("expiresAt", date)?,
    })
}

/// Reads a document's text. A text that is all digits may be passed as a number.
pub fn text(text: &Argument) -> Read<String> {
    match text.value.is_string() {
        true => text.raw_text(TEXT_LENGTH),
        false => text.label(TEXT_LENGTH),
    }
}

fn label(series: &Series, options: &Fields) -> Read<Option<String>> {
    // A document from a time when the series had no periods has `period: null`. Null must then pick
    // those days, and not today's period, since a change may have added periods.
    if options.get("period").value.is_null() && series.has_days_without_period() {
        return Ok(Some(String::new()));
    }
    let typed = options.read("period", |period| period.label(NAME_LENGTH))?;
    typed
        .map(|typed| series.label_unchecked(&typed, &HostLocale))
        .transpose()
}
