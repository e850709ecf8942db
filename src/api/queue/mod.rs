//! The methods of `Queue`, and of its claims and workers.

pub(crate) mod arguments;
pub(crate) mod claims;
pub(crate) mod document;
pub(crate) mod methods;
pub(crate) mod reply;
pub(crate) mod schedules;
