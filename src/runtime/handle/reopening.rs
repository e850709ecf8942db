//! Makes a handle to replace one whose instance of the wasm has crashed, or whose store was wiped.

use std::rc::Rc;

use super::opening::{announce_new_header, new_store_id, register};
use crate::engine::store::header::{self, Admission, Opened};
use crate::engine::{Error, View};
use crate::platform::store::{Connection, Source};
use crate::platform::task;
use crate::runtime::commit::{Access, Call, has_ballast};
use crate::runtime::{Handle, Settings};

/// Returns the new handle at once, so that it can take calls. The calls wait until its session has
/// begun. Each transaction checks the earlier handle's `admission`, so a wipe or a sign-out in between
/// ends this handle too, and no store is ever created here.
///
/// `crash` is reported only once the store has been reached, by when the subscribers have subscribed
/// again.
pub fn reopen(
    source: Source,
    settings: Settings,
    database_name: String,
    admission: Admission,
    crash: Option<Error>,
) -> Rc<Handle> {
    let connection = Connection::new(source, settings.is_strict, settings.busy_timeout_ms);
    connection.forbid_creating();
    let handle = Handle::new(connection, database_name, settings);
    register(&handle);
    handle.mark_keeper.follow(&admission.store_id);
    handle.committer.admit(admission.clone(), true);
    handle.resume_session();
    handle.halt_watch.look();

    let reopened = handle.clone();
    task::spawn(async move {
        let Handle {
            life, committer, ..
        } = &*reopened;
        let look = async || {
            let call = Call::new("open", Access::Scan, |view: &mut View| has_ballast(view));
            committer.admit(admission.clone(), committer.run(call).await?);
            Ok(())
        };
        life.persist(look).await;
        crash.inspect(|crash| life.report_setback(crash));
    });
    handle
}

/// Makes a connected handle's successor on whatever store now has the name, which is created if need be.
/// The handle is returned at once, and its calls run after the one that opens the store. If that fails,
/// the handle ends as the earlier one did, and the package tries again.
pub fn reopen_after_wipe(source: Source, settings: Settings, database_name: String) -> Rc<Handle> {
    let connection = Connection::new(source, settings.is_strict, settings.busy_timeout_ms);
    let handle = Handle::new(connection, database_name, settings);
    register(&handle);
    handle.resume_session();

    let (opening, halt_watch, new_id) = (handle.clone(), handle.halt_watch.clone(), new_store_id());
    let open = move |view: &mut View| {
        let has_ballast = has_ballast(view);
        let opened = header::open(view, &new_id, false)?;
        halt_watch.begin_at(view)?;
        Ok((opened, has_ballast?))
    };
    let call = Call::new("open", Access::Upkeep, open).alone();
    handle.committer.run(call.on_reply(move |opened| {
        let Some((Opened::Admitted(admission), has_ballast)) = opened else {
            return opening.life.end(header::lost());
        };
        // The successor is younger than the app's handle, so any sign-out in it was meant for that too.
        if admission.last_sign_out.is_some() {
            return opening.life.end(header::signed_out());
        }
        opening.mark_keeper.follow(&admission.store_id);
        opening.committer.admit(admission.clone(), *has_ballast);
        announce_new_header(&opening);
    }));
    handle
}
