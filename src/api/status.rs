//! `status`: the stored definitions, and who holds what.

use std::rc::Rc;

use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;

use super::numbering_arguments::definitions;
use super::reply::{number, object};
use crate::engine::SessionId;
use crate::engine::queue::{self, Summary};
use crate::host::task::{self, Returned};
use crate::host::{global, property};
use crate::runtime::{Access, Call, Db};
use crate::session;

pub async fn status(db: Rc<Db>) -> Returned {
    db.check_open()?;
    let read = Call::new("status", Access::Read, |tx| {
        Ok((queue::summaries(tx)?, definitions(tx)?))
    });
    let (queues, [sequences, series]) = db.run(read, None).await?;
    let mut sessions = vec![db.session_id()];
    let holders = queues
        .iter()
        .flat_map(|queue| &queue.claims)
        .map(|&(session, _)| session);
    for session in session::living(&db.database_name)
        .await
        .into_iter()
        .chain(holders)
    {
        if !sessions.contains(&session) {
            sessions.push(session);
        }
    }
    Ok(object(&[
        ("sequences", sequences.into()),
        ("series", series.into()),
        (
            "queues",
            queues.iter().map(queue_status).collect::<Array>().into(),
        ),
        (
            "sessions",
            sessions
                .iter()
                .map(|&id| session_status(&db, id, &queues))
                .collect::<Array>()
                .into(),
        ),
        ("webLocks", session::has_lock(db.session_id()).into()),
        ("persisted", is_persisted().await.into()),
    ]))
}

fn queue_status(Summary { name, options, .. }: &Summary) -> JsValue {
    let backoff = object(&[
        ("baseMs", number(options.base_ms)),
        ("maxMs", number(options.max_ms)),
        ("jitter", (options.jitter_millionths as f64 / 1e6).into()),
    ]);
    let options = object(&[
        ("maxAttempts", number(options.max_attempts)),
        ("maxCrashes", number(options.max_crashes)),
        ("backoff", backoff),
        ("keepDone", number(options.keep_done)),
    ]);
    object(&[("name", name.into()), ("options", options)])
}

fn session_status(db: &Db, session: SessionId, queues: &[Summary]) -> JsValue {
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
        ("self", (session == db.session_id()).into()),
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
