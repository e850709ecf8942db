//! Starts and ends a backup's journal. Every commit adds to the journal while it exists, so a journal
//! that has been started must always be ended.

use std::rc::Rc;

use crate::engine::backup::Backup;
use crate::engine::{Error, View};
use crate::platform::task;
use crate::runtime::Handle;
use crate::runtime::commit::{Access, Call};

/// Starts a backup. The call is `Upkeep`, so that a store on a full disk can still be backed up.
pub async fn begin_backup(handle: &Handle) -> Result<Backup, Error> {
    handle.backups_under_way.update(|count| count + 1);
    let call = Call::new("backup.begin", Access::Upkeep, Backup::begin);
    let begun = handle.committer.run(call).await;
    begun.inspect_err(|_| handle.backups_under_way.update(|count| count - 1))
}

/// Ends a backup's journal, and returns after the first try. If that try fails, more follow in the
/// background for as long as the handle is open.
pub async fn end_backup(handle: &Rc<Handle>, backup: Rc<Backup>) {
    if try_to_end(handle, &backup).await.is_err() {
        let handle = handle.clone();
        task::spawn(async move {
            handle
                .life
                .persist(async || try_to_end(&handle, &backup).await)
                .await
        });
    }
}

async fn try_to_end(handle: &Handle, backup: &Rc<Backup>) -> Result<(), Error> {
    let backup = backup.clone();
    let end = move |view: &mut View| backup.end(view);
    let call = Call::new("backup.end", Access::Upkeep, end);
    handle.committer.run(call).await?;
    handle.backups_under_way.update(|count| count - 1);
    Ok(())
}
