//! Makes a handle to replace one whose instance of the wasm has crashed.

use std::rc::Rc;

use super::opening::register;
use crate::engine::store::header::Admission;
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
