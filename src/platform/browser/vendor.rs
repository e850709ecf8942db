//! Which browser this is, for the few things that no feature test can tell.

use js_sys::Error;

use super::property;

/// Whether this browser may be Firefox. False only where the JavaScript engine is clearly Chromium's or
/// WebKit's, so an unknown browser gets Firefox's precautions. A page can set any global and a user can
/// disguise the user agent, so the test looks at the properties of a new `Error`.
pub fn may_be_firefox() -> bool {
    thread_local!(static MAY_BE_FIREFOX: bool = !is_chromium_or_webkit());
    MAY_BE_FIREFOX.with(bool::clone)
}

fn is_chromium_or_webkit() -> bool {
    let error = Error::new("probe");
    let has = |name| !property(&error, name).is_undefined();
    (is_chromium() || has("line")) && !has("lineNumber")
}

pub fn is_chromium() -> bool {
    let stack = property(&Error::new("probe"), "stack").as_string();
    stack.is_some_and(|stack| stack.starts_with("Error: probe"))
}
