//! `Queue`.

pub(crate) mod arguments;
pub(crate) mod claims;
pub(crate) mod methods;
pub(crate) mod reply;
pub(crate) mod schedules;
