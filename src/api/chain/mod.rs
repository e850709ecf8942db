//! `Chain`.

pub(crate) mod app_functions;
pub(crate) mod methods;
