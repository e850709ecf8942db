//! `Chain`, and the options by which a series uses one.

use std::rc::Rc;

use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;

use super::app_functions::{self as app, AppChecker, AppLinker, Callback};
use crate::api::binding::argument::{Argument, Fields, Read};
use crate::api::binding::method::{Body, Given, Method, OptionNames, Target, rule, task};
use crate::api::binding::reply::{self, Reply, number, texts};
use crate::api::numbering_arguments;
use crate::api::queue::arguments::page_limit;
use crate::api::queue::document::issued_document;
use crate::api::series::arguments as read;
use crate::api::series::same_data::same_data;
use crate::api::sync::methods::with_number;
use crate::engine::chain::{
    Append, Chain, ChainDefinition, ChainOptions, Composer, LinkListing, LinkQuery, Seed, Verifier,
};
use crate::engine::counters::device;
use crate::engine::limits::{CURSOR_LENGTH, NAME_LENGTH, TEXT_LENGTH};
use crate::engine::series::Series;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::{Error, Opaque, Part, Ruling, View};
use crate::platform::property;
use crate::platform::value::{from_opaque, is_plain};
use crate::runtime::commit::{Access, Call};
use crate::runtime::numbering::{self, fold, rejection};

pub const METHODS: &[Method] = &[DEFINE, APPEND, HEAD, LIST, SEED, VERIFY];

/// The default timeout of `link` and `compose`. Other calls wait while those functions run, so the
/// timeout is well below the default `busyTimeoutMs`.
pub const LINK_TIMEOUT_MS: i64 = 5_000;

/// The fields of a link. An app may pass a whole link where only some of them are used.
const LINK_FIELDS: &[&str] = &[
    "seq", "value", "doc", "reason", "key", "at", "kind", "data", "replayed",
];
const DRAFT_FIELDS: [&str; 9] = [
    "series", "key", "period", "number", "text", "date", "issuedAt", "ref", "extras",
];

/// The subject of a chain's methods.
struct Subject {
    chain: Rc<Chain>,
    linker: AppLinker,
    /// Gives a new `Target` for a queue's handle.
    target_of: Function,
}

const DEFINE: Method = Method {
    name: "db.chain",
    parameters: &["targetOf", "defaultLink", "defaultCheck", "name"],
    options: OptionNames::Always(&["by", "voids", "link", "timeoutMs"]),
    body: Body::Now(|given| {
        let (name, options) = (given.argument("name").label(NAME_LENGTH)?, &given.options);
        let timeout_ms = options.read("timeoutMs", Argument::timeout_ms)?;
        let default = |name| {
            let (function, this) = (given.argument(name).function()?, JsValue::UNDEFINED);
            Ok::<_, Error>(Callback { function, this })
        };
        let (link, default_check) = match optional_callback(options, "link")? {
            Some(link) => (link, None),
            None => (default("defaultLink")?, Some(default("defaultCheck")?)),
        };
        let linker = AppLinker {
            link,
            default_check,
            timeout_ms: timeout_ms.unwrap_or(LINK_TIMEOUT_MS),
        };
        let options = ChainOptions {
            by: numbering_arguments::by(options)?,
            voids: options.read("voids", Argument::boolean)?.unwrap_or(true),
        };
        let subject = Subject {
            chain: Rc::new(Chain::new(name, options, Box::new(linker.clone()))?),
            linker,
            target_of: given.argument("targetOf").function()?,
        };
        Ok(Target::of(&given.handle()?, subject))
    }),
};

const APPEND: Method = Method {
    name: "chain.append",
    parameters: &["key", "data"],
    options: OptionNames::Always(&["doc", "ref", "enqueue", "tx"]),
    body: Body::Task(|given| {
        let (subject, options) = (given.subject::<Subject>()?, &given.options);
        let append = Append {
            key: key(given)?,
            doc: options.read("doc", issued_document)?,
            reference: options.read("ref", read::reference)?,
            enqueue: read::enqueue(&*given.handle()?, &subject.target_of, options)?,
            data: given.argument("data").copy()?,
            same_data: same_data(),
        };
        let append = Rc::new(move |view: &mut View| {
            let appended = subject.chain.append(view, &append)?;
            let link: Reply = app::link(&appended.link).unchecked_into();
            Ok(link.with("replayed", appended.replayed.into()).into())
        });
        let (handle, joined) = (given.handle()?, given.joined.clone());
        task(async move {
            let add = async || {
                let append = append.clone();
                let call = Call::new(APPEND.name, Access::Write, move |view| append(view));
                handle.committer.run_in(joined.as_ref(), call).await
            };
            let reply = with_number(&handle, joined.is_some(), add).await;
            reply.map_err(rejection)
        })
    }),
};

const HEAD: Method = Method {
    name: "chain.head",
    parameters: &["key"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Read, |given| {
        let (chain, key) = (chain(given)?, key(given)?);
        rule(move |view| {
            let head = chain.head(view, &key)?;
            Ok(head.as_ref().map_or(JsValue::NULL, app::link))
        })
    }),
};

const LIST: Method = Method {
    name: "chain.list",
    parameters: &[],
    options: OptionNames::Always(&["key", "fromSeq", "limit", "after", "reverse"]),
    body: Body::Task(|given| {
        let (handle, chain, options) = (given.handle()?, chain(given)?, &given.options);
        let query = LinkQuery {
            key: given.leading_key(&chain.options.by, &options.get("key"))?,
            from_seq: options.read("fromSeq", |seq| seq.integer(0))?.unwrap_or(0),
            limit: page_limit(options)?,
            after: options.read("after", |after| after.raw_text(CURSOR_LENGTH))?,
            reverse: options.flag("reverse")?,
        };
        let listing = LinkListing::new(chain, query);
        task(async move {
            let listing = fold(&handle.committer, LIST.name, listing).await?;
            let listing = listing.borrow();
            let (links, next) = listing.page();
            Ok(reply::page(links.map(app::link).collect(), next))
        })
    }),
};

const SEED: Method = Method {
    name: "chain.seed",
    parameters: &["key", "last"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Write, |given| {
        let (chain, last) = (chain(given)?, given.argument("last"));
        let ((seq, value), fields) = (known_link(&last)?, last.fields(LINK_FIELDS)?);
        // A seed can never be removed, so refuse a value that the default `link` could not hash when
        // it makes the next link.
        let linker = &given.subject::<Subject>()?.linker;
        let previous = Reply::new().with("value", from_opaque(value.as_ref()));
        let follow = || {
            linker
                .link
                .function
                .call2(&JsValue::UNDEFINED, &Reply::new(), &previous)
        };
        if linker.default_check.is_some() && follow().is_err() {
            return Err(fields.get("value").must_be("a value that JSON keeps"));
        }
        let seed = Seed {
            key: key(given)?,
            seq,
            value,
            doc: fields.read("doc", draft)?.flatten(),
            reason: read::reason(&fields.get("reason"))?,
        };
        rule(move |view| chain.seed(view, &seed).map(|()| JsValue::UNDEFINED))
    }),
};

const VERIFY: Method = Method {
    name: "chain.verify",
    parameters: &["key"],
    options: OptionNames::Always(&["check", "head", "signal"]),
    body: Body::Task(|given| {
        let ((handle, subject, _), options) = (given.parts::<Subject>()?, &given.options);
        let AppLinker {
            link,
            default_check,
            timeout_ms,
        } = subject.linker.clone();
        let check = optional_callback(options, "check")?;
        let (chain, runs_link) = (subject.chain.clone(), check.is_none());
        let check = check.or(default_check);
        let verifier = verifier(given)?;
        let signal = options.read("signal", Argument::signal)?;
        task(async move {
            let (committer, checker) = (&handle.committer, AppChecker { link, check });
            if runs_link {
                let rule = move |view: &mut View| chain.check_linker(view);
                committer
                    .run(Call::new(VERIFY.name, Access::Read, rule))
                    .await?;
            }
            let verdict = numbering::verify(committer, verifier, &checker, timeout_ms, signal);
            let verdict = verdict.await?;
            let seeds: Array = verdict.seeds.iter().map(|&seq| number(seq)).collect();
            Ok(Reply::new()
                .with("ok", verdict.first_bad.is_none().into())
                .number("checked", verdict.checked)
                .number("unchecked", verdict.unchecked)
                .with("seeds", seeds.into())
                .with("firstBad", verdict.first_bad.map_or(JsValue::NULL, number))
                .maybe("key", verdict.bad_key.as_deref().map(reply::key))
                .into())
        })
    }),
};

/// Builds the verifier for `verify`. If the key is left out or is `{}`, every key is checked.
fn verifier(given: &Given) -> Read<Verifier> {
    let (chain, given_key) = (chain(given)?, given.argument("key"));
    let known = given.options.read("head", known_link)?;
    let is_empty = is_plain(&given_key.value) && given_key.field_count() == 0;
    if chain.options.by.is_empty() || given_key.is_given() && !is_empty {
        return Ok(Verifier::new(chain, key_to_verify(given)?, known));
    }
    if known.is_none() {
        return Ok(Verifier::of_every_key(chain));
    }
    let advice = "options.head is a link of one key, so give that key too.";
    let key = key_to_verify(given).map_err(|_| Error::invalid(advice))?;
    Ok(Verifier::new(chain, key, known))
}

/// Reads the key of `verify`. If it leaves out the device, a whole link in `options.head` names that,
/// since the link may date from an earlier number.
fn key_to_verify(given: &Given) -> Read<Vec<Part>> {
    let (key, head) = (key(given)?, given.options.get("head"));
    let Some(index) = device::left_out(&key).filter(|_| head.is_given()) else {
        return Ok(key);
    };
    let of_head = Argument::new("options.head.key", property(&head.value, "key"));
    if !of_head.is_given() {
        return Ok(key);
    }
    let device = given
        .key(&chain(given)?.options.by, &of_head)?
        .remove(index);
    Ok(device::with(&key, index, device))
}

/// Reads the `chain` option of `db.series`, and gives the time that its `compose` may take.
pub fn join(given: &Given, series: &mut Series) -> Read<i64> {
    let chain = given.options.get("chain");
    if !chain.is_given() {
        return Ok(LINK_TIMEOUT_MS);
    }
    let target = given.target_in(&chain, "chainOf", "what db.chain gave for this store")?;
    let subject = target.subject::<Subject>()?;
    series.join(subject.chain.clone())?;
    Ok(subject.linker.timeout_ms)
}

/// Reads the `compose` option of `issue`.
pub fn composer(options: &Fields, timeout_ms: i64) -> Read<Option<Composer>> {
    let Some(Callback { function, this }) = optional_callback(options, "compose")? else {
        return Ok(None);
    };
    if !options.get("data").value.is_undefined() {
        return Err(Error::invalid(
            "Give options.data or options.compose, not both.",
        ));
    }
    let compose = move |draft: &_| function.call1(&this, &app::draft(draft));
    Ok(Some(numbering::composer(timeout_ms, Rc::new(compose))))
}

/// The stored chains, for `status`.
pub fn definitions(view: &mut View) -> Ruling<Array> {
    let chains = Array::new();
    for definition in definitions::get(view)?.all(Kind::Chain) {
        let ChainDefinition { options, series } = definition.read()?;
        let options = Reply::new()
            .with("by", texts(&options.by))
            .with("voids", options.voids.into())
            .into();
        chains.push(
            &Reply::new()
                .text("name", &definition.name)
                .with("options", options)
                .with("series", texts(&series)),
        );
    }
    Ok(chains)
}

fn chain(given: &Given) -> Read<Rc<Chain>> {
    Ok(given.subject::<Subject>()?.chain.clone())
}

fn key(given: &Given) -> Read<Vec<Part>> {
    given.key(&chain(given)?.options.by, &given.argument("key"))
}

fn optional_callback(options: &Fields, name: &'static str) -> Read<Option<Callback>> {
    let (function, this) = (
        options.read(name, Argument::function)?,
        options.object().clone(),
    );
    Ok(function.map(|function| Callback { function, this }))
}

/// Reads the `seq` and the value of a link that is known from elsewhere.
fn known_link(link: &Argument) -> Read<(i64, Option<Opaque>)> {
    let fields = link.fields(LINK_FIELDS)?;
    let (seq, value) = (fields.get("seq").integer(1)?, fields.get("value"));
    // A seed can never be removed, so a link whose value the caller forgot is refused.
    if value.value.is_undefined() {
        return Err(value.must_be("that link's value"));
    }
    Ok((seq, value.copy()?))
}

/// Reads a seed's document, and keeps only the fields of its draft, since nothing can erase a link.
fn draft(doc: &Argument) -> Read<Option<Opaque>> {
    Argument::new("last.doc.text", property(&doc.value, "text")).raw_text(TEXT_LENGTH)?;
    let mut draft = Reply::new();
    for name in DRAFT_FIELDS {
        let value = property(&doc.value, name);
        draft = draft.maybe(name, (!value.is_undefined()).then_some(value));
    }
    Argument::new("last.doc", draft.into()).copy()
}
