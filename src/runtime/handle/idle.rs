//! `idle`: waiting until a handle has nothing left to do for now.

use crate::platform::Alarm;
use crate::runtime::Handle;

/// Wakes every worker to look for jobs, and repeats that until a round passes in which no call or
/// handler finishes. No timer is used, so this also works in an app's tests with fake timers.
pub async fn idle(handle: &Handle) {
    let (activity, alarm) = (&handle.life.activity, Alarm::new());
    loop {
        let ended = activity.ended();
        handle.life.events.ring_all();
        // Waiting for one transaction gives the workers time to wake, and gives the app time to react to
        // the calls that have finished.
        _ = handle.committer.check_store().await;
        while activity.is_at_work(&alarm) {
            alarm.wait().await;
        }
        if activity.ended() == ended {
            return;
        }
    }
}
