//! One open handle on a store: opening it, holding its parts together, and closing it.

pub(crate) mod idle;
pub(crate) mod opening;
pub(crate) mod parts;
pub(crate) mod sign_out;
