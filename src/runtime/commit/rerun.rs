//! Which calls run again after their transaction rolled back, so that one bad call fails alone.

use super::call::{Access, AnyCall, Sharing};
use crate::engine::{Code, Error};

/// Tells whether the calls run again, and readies each to run alone.
pub(super) fn prepare(calls: &mut [AnyCall], error: &Error) -> bool {
    for call in calls.iter_mut().filter(|call| !call.is_alone()) {
        call.sharing = Sharing::Alone;
    }
    let [only] = calls else { return true };
    let may_pass = match error.code {
        Code::QuotaExceeded => matches!(only.access, Access::Upkeep | Access::MostlyRead),
        Code::Storage | Code::Aborted => true,
        _ => false,
    };
    !std::mem::replace(&mut only.has_failed_alone, true) && may_pass
}
