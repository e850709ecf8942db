//! The `Counterfoil` handle.

pub(super) mod methods;
pub(super) mod opening;
mod status;
pub(super) mod subscribing;
