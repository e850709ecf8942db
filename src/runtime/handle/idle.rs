//! `idle`: waiting until a handle has nothing left to do for now.

use crate::platform::Alarm;
use crate::runtime::Handle;

/// Has every worker look for jobs, again and again, until a round passes in which no call and no
/// handler ends. No timer is set, so this works where an app's test has faked them.
pub async fn idle(handle: &Handle) {
    let (activity, alarm) = (&handle.life.activity, Alarm::new());
    loop {
        let ended = activity.ended();
        handle.life.events.ring_all();
        // A turn at the store lets the workers wake, and the app go on from the calls that ended.
        _ = handle.committer.check_store().await;
        while activity.is_at_work(&alarm) {
            alarm.wait().await;
        }
        if activity.ended() == ended {
            return;
        }
    }
}
