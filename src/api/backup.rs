//! The methods behind `counterfoil/backup`. A backup or restore takes several calls, and each call but
//! the last returns the target on which to make the next.

use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::binding::argument::Read;
use super::binding::method::{
    Body, Given, Method, NO_OPTIONS, NOTHING, OptionNames, Replying, Target, rule, task,
};
use super::binding::reply::Reply;
use crate::engine::backup::{self, Backup, Copied, Progress, Restore};
use crate::engine::limits::NAME_LENGTH;
use crate::engine::{Ruling, View};
use crate::platform::store::codec::{key_from_js, key_to_js, stored_from_js, stored_to_js};
use crate::runtime;
use crate::runtime::commit::Access;

pub const METHODS: &[Method] = &[
    READ_WHOLE,
    BEGIN,
    READ,
    END,
    BEGIN_RESTORE,
    PUT,
    FINISH_RESTORE,
];

const READ_WHOLE: Method = Method {
    name: "backup.readWhole",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Rule(Access::Scan, |_| {
        rule(|view| Ok(backup::read_whole(view)?.map_or(JsValue::UNDEFINED, records_to_js)))
    }),
};

const BEGIN: Method = Method {
    name: "backup.begin",
    parameters: &["allowLost"],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let (handle, allows_lost) = (given.handle()?, given.argument("allowLost").boolean()?);
        task(async move {
            let backup = runtime::begin_backup(&handle).await?;
            Ok(Target::of(&handle, backup.allowing_lost(allows_lost)))
        })
    }),
};

const READ: Method = Method {
    name: "backup.read",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Rule(Access::Scan, |given| {
        let (handle, backup, _) = given.parts::<Backup>()?;
        rule(move |view| {
            let portion = backup.read(view)?;
            let next = portion.next.map(|next| Target::of(&handle, next));
            Ok(Reply::new()
                .with("records", records_to_js(portion.records))
                .with(
                    "lost",
                    portion.lost.iter().map(key_to_js).collect::<Array>().into(),
                )
                .with("next", next.unwrap_or_default())
                .with("isBehind", portion.is_behind.into())
                .with("isContended", portion.is_contended.into())
                .into())
        })
    }),
};

const END: Method = Method {
    name: "backup.end",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let (handle, backup, _) = given.parts::<Backup>()?;
        task(async move {
            runtime::end_backup(&handle, backup).await;
            NOTHING
        })
    }),
};

const BEGIN_RESTORE: Method = Method {
    name: "restore.begin",
    parameters: &["fileId"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Scan, |given| {
        let file_id = given.argument("fileId").raw_text(NAME_LENGTH)?;
        restoring(given, Box::new(move |view| Restore::begin(view, &file_id)))
    }),
};

const PUT: Method = Method {
    name: "restore.put",
    parameters: &["records"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Write, |given| {
        let restore = given.subject::<Restore>()?;
        let records = records_from_js(given.argument("records").value.unchecked_ref());
        restoring(given, Box::new(move |view| restore.put(view, &records)))
    }),
};

const FINISH_RESTORE: Method = Method {
    name: "restore.finish",
    parameters: &["madeAt"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Write, |given| {
        let restore = given.subject::<Restore>()?;
        let made_at_ms = given.argument("madeAt").date_ms()?;
        restoring(
            given,
            Box::new(move |view| restore.finish(view, made_at_ms)),
        )
    }),
};

type Advance = Box<dyn Fn(&mut View) -> Ruling<Progress>>;

fn restoring(given: &Given, advance: Advance) -> Read<Replying> {
    let handle = given.handle()?;
    rule(move |view| {
        Ok(match advance(view)? {
            Progress::UnderWay(restore) => Target::of(&handle, restore),
            Progress::Done(receipt) => Reply::new()
                .text("sourceId", &receipt.source_id)
                .date("madeAt", receipt.made_at_ms)
                .with("wasHalted", receipt.was_halted.into())
                .number("documents", receipt.documents)
                .number("jobs", receipt.jobs)
                .into(),
        })
    })
}

/// Makes a flat array in which each key is followed by its record's content.
fn records_to_js(records: Vec<Copied>) -> JsValue {
    let list = Array::new();
    for (key, stored) in records {
        list.push(&key_to_js(&key));
        list.push(&stored.as_ref().map_or(JsValue::UNDEFINED, stored_to_js));
    }
    list.into()
}

fn records_from_js(list: &Array) -> Vec<Copied> {
    let mut records = Vec::new();
    for index in 0..list.length() / 2 {
        let (key, content) = (list.get(2 * index), list.get(2 * index + 1));
        let stored = (!content.is_undefined()).then(|| stored_from_js(content));
        records.push((key_from_js(key), stored));
    }
    records
}
