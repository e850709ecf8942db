//! `status`: the stored definitions, and who holds what.

use std::rc::Rc;

use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::api::binding::reply::Reply;
use crate::api::binding::reply::{self, number};
use crate::api::queue::reply::queue_status;
use crate::api::series::changes;
use crate::engine::queue::{self, Summary};
use crate::engine::sequence::SequenceOptions;
use crate::engine::series::SeriesOptions;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::time::Period;
use crate::engine::{Ruling, SessionId, View};
use crate::platform::persistence;
use crate::platform::task::Returned;
use crate::runtime::Handle;
use crate::runtime::commit::{Access, Call};
use crate::runtime::peers::session;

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
    let mut add = |session| {
        if !sessions.contains(&session) {
            sessions.push(session);
        }
    };
    handle.session.living().await.into_iter().for_each(&mut add);
    for queue in &queues {
        queue.claims.iter().for_each(|&(session, _)| add(session));
    }
    let sessions: Array = sessions
        .iter()
        .map(|&id| session_status(own, id, &queues))
        .collect();
    let status = numbering_fields
        .unwrap_or_else(Reply::new)
        .with(
            "queues",
            queues.iter().map(queue_status).collect::<Array>().into(),
        )
        .with("sessions", sessions.into())
        .with("webLocks", session::has_lock(own).into());
    let is_persisted = persistence::is_granted().await;
    Ok(status.with("persisted", is_persisted.into()).into())
}

/// The stored definitions, and the halts.
fn numbering_fields(view: &mut View) -> Ruling<Reply> {
    if !crate::api::HAS_NUMBERING {
        return Ok(Reply::new());
    }
    let definitions = definitions::get(view)?;
    let (sequences, series) = (Array::new(), Array::new());
    let integer = |value: Option<i64>| value.map(number);
    let text = |value: Option<&str>| value.map(JsValue::from);
    let flag = |is_set: bool| is_set.then_some(JsValue::TRUE);
    for definition in definitions.all(Kind::Sequence) {
        let stored: SequenceOptions = definition.read()?;
        let options = Reply::new()
            .with("by", reply::texts(&stored.by))
            .maybe("start", integer(stored.start))
            .maybe("step", integer(stored.step))
            .maybe("min", integer(stored.min))
            .maybe("max", integer(stored.max))
            .maybe("cycle", flag(stored.cycle))
            .maybe("cache", integer(stored.cache));
        sequences.push(&definition_status(&definition.name, options));
    }
    for definition in definitions.all(Kind::Series) {
        let stored = SeriesOptions::stored(definition)?;
        let extras = || reply::texts(&stored.extras);
        let changes = || changes::reply(&stored.changes);
        let options = Reply::new()
            .with("by", reply::texts(&stored.by))
            .maybe("start", integer(stored.start))
            .maybe("max", integer(stored.max))
            .maybe("period", text(stored.period.map(Period::name)))
            .maybe("fiscalYearStart", text(stored.fiscal_year_start.as_deref()))
            .maybe("timeZone", text(stored.time_zone.as_deref()))
            .maybe("format", text(stored.format.as_deref()))
            .maybe("maxLength", integer(stored.max_length))
            .maybe("chronological", flag(stored.chronological))
            .maybe("ranges", flag(stored.ranges))
            .maybe("extras", (!stored.extras.is_empty()).then(extras))
            .maybe("dayStartsAt", text(stored.day_starts_at.as_deref()))
            .maybe("maxDaysAhead", integer(stored.max_days_ahead))
            .maybe("changes", (!stored.changes.is_empty()).then(changes));
        series.push(&definition_status(&definition.name, options));
    }
    let chains = crate::api::chain::methods::definitions(view)?;
    let status = Reply::new()
        .with("sequences", sequences.into())
        .with("series", series.into())
        .maybe("chains", (chains.length() > 0).then(|| chains.into()));
    crate::api::halt::add_status(view, status)
}

fn definition_status(name: &str, options: Reply) -> Reply {
    Reply::new()
        .text("name", name)
        .with("options", options.into())
}

fn session_status(own: SessionId, session: SessionId, queues: &[Summary]) -> JsValue {
    let claims = Array::new();
    for queue in queues {
        for &(_, id) in queue
            .claims
            .iter()
            .filter(|&&(holder, _)| holder == session)
        {
            claims.push(&Reply::new().text("queue", &queue.name).number("id", id));
        }
    }
    Reply::new()
        .with("id", format!("{session:013x}").into())
        .with("self", (session == own).into())
        .with("claims", claims.into())
        .into()
}
