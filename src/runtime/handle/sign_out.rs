//! `close({ everywhere })`: closing every handle on a store.

use std::rc::Rc;

use crate::engine::limits::{SIGN_OUT_LOOK_MS, SIGN_OUT_WAIT_MS};
use crate::engine::sessions::sign_out;
use crate::engine::{Error, View};
use crate::platform::channel::Channel;
use crate::platform::{Alarm, task, time};
use crate::runtime::Handle;
use crate::runtime::commit::{Access, Call};
use crate::runtime::peers::message::{self, Message};
use crate::runtime::peers::session;

/// Never fails, like `close`.
pub async fn close_everywhere(handle: &Handle) {
    let session = &handle.session;
    // The handle's own channel is gone if it was closed before.
    let channel = Channel::open(&session.database_name, Box::new(|_| {}));
    channel.post(&message::encode(&[Message::SignOut]));
    // Closing waits for this call.
    let note = Call::new("db.close", Access::Upkeep, sign_out::note);
    drop(handle.committer.run(note));
    handle.life.events.promise_news_of_end();
    handle.close().await;

    // A session frees its lock once it has closed. Without locks, nothing tells who is left.
    let (alarm, deadline_ms) = (Alarm::new(), time::deadline_ms(SIGN_OUT_WAIT_MS));
    while time::steady_ms() < deadline_ms
        && !(session::has_lock(session.id()) && session.living().await.is_empty())
    {
        alarm.wait_until(time::deadline_ms(SIGN_OUT_LOOK_MS)).await;
    }
}

/// Closes a handle because another has asked.
pub(crate) fn obey(handle: &Rc<Handle>) {
    let handle = handle.clone();
    handle.life.events.promise_news_of_end();
    task::spawn(async move { handle.close().await });
}

/// A page in the back/forward cache has no channel, so it asks the store when it returns.
pub(crate) async fn obey_if_missed(handle: &Rc<Handle>) -> Result<(), Error> {
    let opened_at_ms = handle.opened_at_ms;
    let is_missed = move |view: &mut View| sign_out::has_happened_since(view, opened_at_ms);
    let call = Call::new("open", Access::Read, is_missed);
    if handle.committer.run(call).await? {
        obey(handle);
    }
    Ok(())
}
