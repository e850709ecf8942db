//! `close({ everywhere })`: closing every handle on a store.
//!
//! The header names the latest sign-out, and each transaction compares that with its handle's admission.
//! So once a sign-out is stored, no earlier handle can use the store, even if it missed the broadcast.

use std::rc::Rc;

use super::opening::announce_new_header;
use crate::engine::limits::{SIGN_OUT_LOOK_MS, SIGN_OUT_WAIT_MS};
use crate::engine::sessions::sign_out;
use crate::engine::store::header;
use crate::engine::{Code, Error, SessionId, View, queue};
use crate::platform::{Alarm, task, time};
use crate::runtime::Handle;
use crate::runtime::commit::{Access, Call};
use crate::runtime::life::stage::closed;
use crate::runtime::peers::message::Message;
use crate::runtime::peers::session::{self, Session};

/// Closes every handle on the store, and fails if the sign-out could not be stored. `handle` itself is
/// closed either way, and may already be closed when this is called.
pub async fn close_everywhere(handle: &Rc<Handle>) -> Result<(), Error> {
    // Broadcast first, so that the other handles can finish their pending calls. Once the sign-out is
    // stored, those calls would be refused.
    handle.session.post_in_passing(&[Message::SignOut]);
    handle.life.events.promise_news_of_end();
    handle.close().await;

    let signer = handle.sessionless_twin();
    let stored = store(&signer).await;
    signer.life.end(closed());
    match stored {
        // A store that is gone has no handle left to close.
        Err(error) if error.code == Code::StoreLost => return Ok(()),
        Err(error) if !header::is_signed_out(&error) => return Err(error),
        _ => {}
    }
    announce_new_header(&signer);
    wait_for_others(&handle.session, stored.ok()).await;
    Ok(())
}

/// Closes a handle because another has asked.
pub(super) fn obey(handle: &Rc<Handle>) {
    let handle = handle.clone();
    handle.life.events.promise_news_of_end();
    task::spawn(async move { handle.close().await });
}

/// Stores the sign-out, and returns the sessions that hold claims. Fails with the signed-out error if
/// another tab's sign-out was stored first.
async fn store(signer: &Handle) -> Result<Vec<SessionId>, Error> {
    let committer = &signer.committer;
    let admission = Call::new("db.close", Access::Read, header::present_admission);
    committer.admit(committer.run(admission).await?, true);
    let note = |view: &mut View| {
        let sessions = queue::sessions_to_check(view)?.into_iter();
        sign_out::note(view)?;
        let holders = sessions.filter(|&(_, said_farewell)| !said_farewell);
        Ok(holders.map(|(session, _)| session).collect())
    };
    let note = Call::new("db.close", Access::Upkeep, note).alone();
    committer.run(note).await
}

/// Waits until the other sessions have closed and freed their locks, or until time is up. Until then a
/// session may still start a handler for a job that it claimed just before the sign-out. Its permit to
/// do so expires well within this wait: see `queue::permit`.
///
/// `holders` is the sessions that hold claims, or `None` if they are not known.
async fn wait_for_others(own: &Session, holders: Option<Vec<SessionId>>) {
    let shows_by_lock =
        |&holder: &SessionId| session::has_lock(holder) && session::has_lock(own.id());
    let can_tell = holders.is_some_and(|holders| holders.iter().all(shows_by_lock));
    let (alarm, deadline_ms) = (Alarm::new(), time::deadline_ms(SIGN_OUT_WAIT_MS));
    while time::steady_ms() < deadline_ms && !(can_tell && own.living().await.is_empty()) {
        alarm.wait_until(time::deadline_ms(SIGN_OUT_LOOK_MS)).await;
    }
}
