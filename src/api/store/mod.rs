//! The `Counterfoil` handle.

pub(crate) mod methods;
pub(crate) mod status;
