//! `status`: the stored definitions, and who holds what.

use std::rc::Rc;

use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;

use super::queue_reply::queue_status;
use super::reply::{number, object};
#[cfg(feature = "numbering")]
use crate::engine::header::{self, Kind};
#[cfg(feature = "numbering")]
use crate::engine::numbering::{Period, SequenceOptions, SeriesOptions};
use crate::engine::queue::{self, Summary};
use crate::engine::{Ruling, SessionId, View};
use crate::platform::task::{self, Returned};
use crate::platform::{global, property};
use crate::runtime::commit::{Access, Call};
use crate::runtime::{Handle, session};

pub async fn status(handle: Rc<Handle>, with_numbering: bool) -> Returned {
    let read = Call::new("status", Access::Read, move |view| {
        Ok((
            queue::summaries(view)?,
            with_numbering.then(|| numbering_fields(view)).transpose()?,
        ))
    });
    let (queues, numbering_fields) = handle.committer.run(read).await?;
    let own = handle.session.id();
    let mut sessions = vec![own];
    let holders = queues
        .iter()
        .flat_map(|queue| &queue.claims)
        .map(|&(session, _)| session);
    for session in handle.session.living().await.into_iter().chain(holders) {
        if !sessions.contains(&session) {
            sessions.push(session);
        }
    }
    let mut fields = numbering_fields.unwrap_or_default();
    fields.extend([
        (
            "queues",
            queues.iter().map(queue_status).collect::<Array>().into(),
        ),
        (
            "sessions",
            sessions
                .iter()
                .map(|&id| session_status(own, id, &queues))
                .collect::<Array>()
                .into(),
        ),
        ("webLocks", session::has_lock(own).into()),
        ("persisted", is_persisted().await.into()),
    ]);
    Ok(object(&fields))
}

#[cfg(not(feature = "numbering"))]
fn numbering_fields(_: &mut View) -> Ruling<Vec<(&'static str, JsValue)>> {
    Ok(Default::default())
}

/// The stored definitions, and the halts.
#[cfg(feature = "numbering")]
fn numbering_fields(view: &mut View) -> Ruling<Vec<(&'static str, JsValue)>> {
    let header = header::get(view)?;
    let (sequences, series) = (Array::new(), Array::new());
    let integer = |value: Option<i64>| value.map(number);
    let text = |value: Option<&str>| value.map(JsValue::from);
    let flag = |is_set: bool| is_set.then_some(JsValue::TRUE);
    for definition in header.all(Kind::Sequence) {
        let stored: SequenceOptions = definition.read()?;
        let options = [
            ("start", integer(stored.start)),
            ("step", integer(stored.step)),
            ("min", integer(stored.min)),
            ("max", integer(stored.max)),
            ("cycle", flag(stored.cycle)),
            ("cache", integer(stored.cache)),
        ];
        sequences.push(&definition_status(&definition.name, &stored.by, &options));
    }
    for definition in header.all(Kind::Series) {
        let stored = SeriesOptions::stored(definition)?;
        let extras = || {
            stored
                .extras
                .iter()
                .map(JsValue::from)
                .collect::<Array>()
                .into()
        };
        let options = [
            ("start", integer(stored.start)),
            ("max", integer(stored.max)),
            ("period", text(stored.period.map(Period::name))),
            ("fiscalYearStart", text(stored.fiscal_year_start.as_deref())),
            ("timeZone", text(stored.time_zone.as_deref())),
            ("format", text(stored.format.as_deref())),
            ("maxLength", integer(stored.max_length)),
            ("chronological", flag(stored.chronological)),
            ("ranges", flag(stored.ranges)),
            ("extras", (!stored.extras.is_empty()).then(extras)),
            ("dayStartsAt", text(stored.day_starts_at.as_deref())),
            ("maxDaysAhead", integer(stored.max_days_ahead)),
        ];
        series.push(&definition_status(&definition.name, &stored.by, &options));
    }
    let mut fields = vec![("sequences", sequences.into()), ("series", series.into())];
    let chains = super::chain::definitions(view)?;
    fields.extend((chains.length() > 0).then(|| ("chains", chains.into())));
    super::halt::add_status(view, &mut fields)?;
    Ok(fields)
}

#[cfg(feature = "numbering")]
fn definition_status(name: &str, by: &[String], options: &[(&str, Option<JsValue>)]) -> JsValue {
    let mut fields = vec![("by", by.iter().map(JsValue::from).collect::<Array>().into())];
    for (option, value) in options {
        fields.extend(value.clone().map(|value| (*option, value)));
    }
    object(&[("name", name.into()), ("options", object(&fields))])
}

fn session_status(own: SessionId, session: SessionId, queues: &[Summary]) -> JsValue {
    let claims = Array::new();
    for queue in queues {
        for &(_, id) in queue
            .claims
            .iter()
            .filter(|&&(holder, _)| holder == session)
        {
            claims.push(&object(&[
                ("queue", queue.name.as_str().into()),
                ("id", number(id)),
            ]));
        }
    }
    object(&[
        ("id", format!("{session:013x}").into()),
        ("self", (session == own).into()),
        ("claims", claims.into()),
    ])
}

async fn is_persisted() -> bool {
    let storage = property(&global("navigator"), "storage");
    let persisted: Function = property(&storage, "persisted").unchecked_into();
    task::settled(persisted.call0(&storage))
        .await
        .is_ok_and(|answer| answer.is_truthy())
}
