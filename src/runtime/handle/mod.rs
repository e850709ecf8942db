//! One open handle on a store: opening it, holding its parts together, and closing it.

pub(super) mod backups;
pub(super) mod idle;
pub(super) mod opening;
pub(super) mod parts;
pub(super) mod reopening;
pub(super) mod sign_out;
