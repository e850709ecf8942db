//! Noticing a rollback, and following halts.

pub(crate) mod mark_keeper;
pub(crate) mod watch;
